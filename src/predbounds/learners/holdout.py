"""The test set protocol, for any classifier."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing, indexable

from ..bounds.certificate import Certificate
from ..bounds.checks import check_delta, check_number, check_tried
from ..bounds.combined import train_test_bound
from ..bounds.occam import test_set_bound
from .inputs import draw_seed, read_labels, seeded_clone


class Certified(NamedTuple):
    """A fitted classifier, and the certificate that speaks of it."""

    estimator: Any
    certificate: Certificate


def holdout(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    test_size: float = 0.2,
    delta: float = 0.05,
    tried: int = 1,
    random_state: Any = None,
) -> Certified:
    """Fit a clone on some rows, and bound its true error from floor(m * test_size) others.

    The split is never stratified, which would break independence. The certificate is for the
    returned estimator: one refitted on all the rows is a different classifier.
    """
    delta, tried, seed = check_delta(delta), check_tried(tried), draw_seed(random_state)
    X, y = labelled_rows(X, y)
    train, test = split_rows(len(y), test_size, seed)
    fitted = seeded_clone(estimator, seed).fit(take(X, train), y[train])
    errors = count_errors(fitted, take(X, test), y[test])
    return Certified(fitted, test_set_bound(errors, len(test), delta=delta, tried=tried))


def train_and_test(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    test_size: float = 0.2,
    delta: float = 0.05,
    tried: int = 1,
    random_state: Any = None,
) -> Certified:
    """As `holdout`, for a learner with an Occam certificate: one bound from the errors on both parts."""
    fitted, test = holdout(estimator, X, y, test_size=test_size, delta=delta, random_state=random_state)
    train = getattr(fitted, "certificate_", None)
    if train is None or train.theorem != "Occam's razor":
        raise ValueError("estimator must give itself an Occam's razor certificate, as ID3Classifier does.")
    combined = train_test_bound(
        train.errors,
        train.m,
        test.errors or 0,
        test.m,
        bits=train.ingredients["bits"],
        delta=delta,
        tried=check_tried(tried) * train.tried,
    )
    assumptions = tuple(dict.fromkeys(combined.assumptions + train.assumptions))
    return Certified(fitted, replace(combined, assumptions=assumptions))


def labelled_rows(X: Any, y: Any) -> tuple[Any, np.ndarray]:
    """X in a form that `take` can index, and y as an array of checked class labels."""
    (X,) = indexable(X)
    return X, read_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))[0].to_numpy()


def take(X: Any, rows: np.ndarray) -> Any:
    return _safe_indexing(X, rows)


def split_rows(m: int, test_size: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Random positions for training, and floor(m * test_size) for testing."""
    share = check_number("test_size", test_size, 0, 1)
    size = math.floor(m * Fraction(share).limit_denominator(10**6))  # 0.29·100 is 29, though floats say 28.99…
    if not 0 < size < m:
        raise ValueError(f"test_size ({share:g}) leaves {size} of {m} rows for testing. Both parts need a row.")
    order = np.random.default_rng(seed).permutation(m)
    return order[size:], order[:size]


def count_errors(fitted: Any, X: Any, y: np.ndarray) -> int:
    predicted = np.asarray(fitted.predict(X))
    if predicted.shape not in (y.shape, (*y.shape, 1)):
        raise ValueError(f"The estimator must predict one label for each row, not an array of shape {predicted.shape}.")
    return int(np.count_nonzero(predicted.ravel() != y))
