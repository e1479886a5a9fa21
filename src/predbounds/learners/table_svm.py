"""The SVM that PickToLearnClassifier wraps by default: any number of classes, and values that no list names."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from .._checks import Floats
from ..datasets.schema import NUMERIC, Schema
from ..reading import cells
from .features import Features, mean_squared_distance
from .kernels import Kernel, in_blocks


class Encoder:
    """Raw columns as numbers, each row by itself: first the scaled ones, and then a tag for each categorical value.

    It reads only the types, and the set-aside `rows`. A value of an ordered list becomes its position there.
    """

    def __init__(self, types: Schema, rows: pd.DataFrame) -> None:
        self.types = types
        self.tagged = [
            name for name, values in types.columns.items() if values != NUMERIC and name not in types.ordered
        ]
        numbers = self._numbers(rows)
        self.features = Features(Schema(dict.fromkeys(numbers, NUMERIC), types.classes), numbers, "standard")
        self.distance = mean_squared_distance(_Indicators(head := self(rows), len(self.tagged))(head))

    def __call__(self, frame: pd.DataFrame) -> Floats:
        frame, scaled = self.types.align(frame), np.zeros((len(frame), 1))
        if self.features.schema.columns:
            scaled = self.features(self.features.schema.encode(self._numbers(frame)))
        tamed = 3 * np.arcsinh(scaled / 3)  # nearly linear within two standard deviations, and logarithmic far out
        return np.column_stack([tamed, *(_tags(frame[name]) for name in self.tagged)])

    def _numbers(self, frame: pd.DataFrame) -> pd.DataFrame:
        numbers = frame[[name for name in self.types.columns if name not in self.tagged]]
        for name in self.types.ordered:
            places = cells.positions(frame[name], listed := self.types.columns[name])[0]
            numbers = numbers.assign(**{name: np.where(places < len(listed), places, np.nan)})
        return numbers


def _tags(column: pd.Series) -> Floats:
    """A hash of each value's text. Unlike a position in a list, it does not depend on the other rows.

    "01" is tagged as 1, since pandas reads it as text or as a number according to the rest of its column.
    """
    index, values = cells.distinct(column)
    values = [x if isinstance(v, str) and (x := cells.number(v)) is not None and abs(x) < 2**53 else v for v in values]
    return (pd.util.hash_array(np.array([cells.text(v) for v in values], dtype=object)) >> 12).astype(float)[index]


class _Indicators:
    """One indicator for each tag that these rows hold. Any two different values are equally far apart, seen or not."""

    def __init__(self, rows: Floats, tagged: int) -> None:
        self.first, self.tagged = rows.shape[1] - tagged, tagged
        pairs = [(j, tag) for j in range(self.first, rows.shape[1]) for tag in np.unique(rows[:, j])]
        self.columns, self.tags = np.array([j for j, _ in pairs], dtype=int), np.array([tag for _, tag in pairs])

    def __call__(self, X: Floats) -> Floats:
        known = X[:, self.columns] == self.tags
        return np.column_stack([X[:, : self.first], known, np.sqrt(self.tagged - known.sum(axis=1))])


@dataclass(eq=False, repr=False)
class TableSVM(ClassifierMixin, BaseEstimator):
    """scikit-learn's Gaussian SVC on an Encoder's rows. It predicts by matrix products, which are many times faster."""

    C: float = 1.0
    gamma: float = 1.0
    tagged: int = 0

    def fit(self, X: Floats, y: np.ndarray) -> Self:
        self.indicators_ = _Indicators(X, self.tagged)
        self.classes_, labels = np.unique(y, return_inverse=True)
        svc = SVC(kernel="precomputed", C=self.C, max_iter=100 * len(y) + 10**5, random_state=0)
        vectors = self.indicators_(X)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the bound needs no convergence
            self.svc_ = svc.fit(Kernel("rbf", self.gamma).against(vectors)(vectors), labels)
        self.support_ = vectors[svc.support_]
        return self

    def decision_function(self, X: Floats) -> Floats:
        """For each class, the least of its margins against the others."""
        margins = partial(self._least_margins, Kernel("rbf", self.gamma).against(self.support_))
        return in_blocks(margins, X, sum(self.support_.shape) + len(self.classes_) ** 2)

    def predict(self, X: Floats) -> np.ndarray:
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def _least_margins(self, against_support: Callable[[Floats], Floats], X: Floats) -> Floats:
        svc, K = self.svc_, len(self.classes_)
        kernel, cuts = against_support(self.indicators_(X)).T, np.cumsum(svc.n_support_)[:-1]
        # SVC has a machine for each pair of classes. pull[i, j] is what class i's support vectors add to pair (i, j).
        pull, (i, j) = np.zeros((K, K, len(X))), np.triu_indices(K, 1)
        for c, (weights, rows) in enumerate(zip(np.hsplit(svc.dual_coef_, cuts), np.vsplit(kernel, cuts), strict=True)):
            pull[c, np.arange(K) != c] = weights @ rows
        margin = (pull[i, j] + pull[j, i] + svc.intercept_[:, None]) * (-1 if K == 2 else 1)  # SVC flips it for two
        against = np.full(pull.shape, np.inf)
        against[i, j], against[j, i] = margin, -margin
        return np.round(against.min(axis=1).T, 9)  # the last digits of a product can depend on the other rows
