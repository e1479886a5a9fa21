"""A support vector machine that certifies itself with the PAC-Bayes margin bound."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from tqdm import tqdm

from ..bounds.certificate import IID, STOCHASTIC, candidates_fixed
from ..bounds.checks import Floats
from ..bounds.pac_bayes import pac_bayes_bound, stochastic_error
from ..datasets import cells
from ..datasets.schema import Schema
from ..trees.claim import FEATURES_FIXED
from .inputs import TableClassifier, draw_seed, read_labels
from .prior_search import PriorSearch

TWO_CLASSES = "No class can occur but these two."
SHAPED_APART = "Whatever shaped the prior (scaling, kernel, mean) was fixed in advance or learned on rows that were set aside."


class MarginSVC(TableClassifier):
    """A two-class SVM on raw numeric and categorical columns, tuned by its own margin bound.

    `certificate_` bounds the stochastic classifier that draws its weights from N(w, I), as in the
    paper. `certificate_.deterministic()` bounds `predict`.

    Parameters
    ----------
    kernel, degree : "rbf", "linear" or "poly", on features that are scaled by set-aside rows.
    C, gamma : a number, a list to choose from, or None for a built-in grid. Widths are paid for.
    prior : "zero" is the tutorial's N(0, I). "learned" centres it on an SVM fitted to set-aside rows.
    set_aside : the share (a float) or number (an integer) of rows that are not counted. None: about
        2√m under the zero prior, and a paid choice among 1/8, 1/4 and 1/2 under a learned one.
    method : as in `pac_bayes_bound`.
    refine : whether to go on from the SVM's weights and minimise the bound over w directly.
    progress : whether to show a progress bar.
    delta, tried, random_state : as for ID3Classifier. A `schema` gives only the columns' types.

    After `fit`: `certificate_`, `margins_` (normalised, of the counted rows), `set_aside_` (row
    positions) and `schema_`. Under a learned prior, `holdout_certificate_` is the test set bound of
    the best prior SVM on the same rows. Each holds at δ; the smaller of the two only at 2δ.
    """

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        C: Any = None,
        gamma: Any = None,
        degree: int = 3,
        prior: str = "zero",
        set_aside: float | None = None,
        method: str = "maurer",
        refine: bool = True,
        progress: bool = False,
        delta: float = 0.05,
        tried: int = 1,
        schema: Schema | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.prior = prior
        self.set_aside = set_aside
        self.method = method
        self.refine = refine
        self.progress = progress
        self.delta = delta
        self.tried = tried
        self.schema = schema
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the prior and the posterior with the smallest bound, and certify them."""
        frame, labels = self._read_training_set(X, y)
        self.seed_ = draw_seed(self.random_state)
        search = PriorSearch(self, frame, self._signs(labels))
        candidates = list(tqdm(search.screen(), "Trying priors", search.steps, disable=not self.progress))
        finalists = search.finalists(candidates)
        finished = [
            search.finish(c) for c in tqdm(finalists, "Fitting posteriors", disable=not self.progress)
        ]
        best = min(finished, key=lambda c: c.posterior.bound)

        eta, shift = best.posterior.eta, best.posterior.shift
        self._features, self._w = best.features, shift + best.direction * eta if eta else shift
        self.schema_, self.set_aside_ = best.features.schema, search.order[: best.aside]
        margins = search.counted(best).margins(self._w)
        mu = math.sqrt(self._w.dot(self._w) + self._w.rounding())
        self.margins_ = (margins / (mu or 1))[np.argsort(search.order[best.aside :])]
        general = pac_bayes_bound(
            stochastic_error(margins),
            len(margins),
            kl=(shift.dot(shift) + shift.rounding()) / 2,
            delta=self.delta,
            tried=search.tried,
            method=self.method,
        )
        chosen = {"mu": mu, "eta": eta, "C": best.C, "gamma": best.kernel.gamma, "beta": best.kernel.beta}
        setting = {
            "prior": self.prior,
            "kernel": self.kernel,
            "scaling": best.features.scaling,
            "set_aside": best.aside,
        }
        self.certificate_ = replace(
            general,
            theorem="margin",
            ingredients={**general.ingredients, **chosen, **setting},
            assumptions=(
                IID,
                TWO_CLASSES,
                SHAPED_APART,
                FEATURES_FIXED,
                *candidates_fixed(general.tried),
                STOCHASTIC,
            ),
        )
        self.holdout_certificate_ = min(search.holdouts, key=lambda c: c.upper, default=None)
        return self

    def decision_function(self, X: Any) -> Floats:
        """w·x/‖x‖: the stochastic classifier predicts `classes_[1]` with probability Φ of this."""
        frame = self._read_features(X)
        points = self._w.support.kernel.embed(self._features(self.schema_.encode(frame)))
        return self._w.scores(points) / points.lengths

    def predict(self, X: Any) -> np.ndarray:
        """The deterministic classifier, sign(w·x)."""
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def stochastic_error(self, X: Any, y: Any) -> float:
        """The expected error rate, on these rows, of the classifier that `certificate_` speaks of."""
        scores = self.decision_function(X)
        position = cells.positions(read_labels(y, len(scores))[0], self.classes_.tolist())[0]
        return stochastic_error(np.where(position < 2, (2 * position - 1) * scores, -np.inf))

    def _signs(self, labels: pd.Series) -> Floats:
        """The labels as ±1. Every prior here is symmetric in the two, so their order carries no information."""
        if self.schema is not None:
            self.schema.encode_labels(labels)
            if len(self.classes_) == 1 and len(self.schema.classes) == 2:  # the schema names the other
                self.classes_ = read_labels(list(self.schema.classes), 2)[1]
        if (count := len(self.classes_)) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {count} class{'es' * (count > 1)}, and the "
                "margin bound is for two. Merge classes, or use a tree."
            )
        return 2.0 * cells.positions(labels, self.classes_.tolist())[0] - 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
