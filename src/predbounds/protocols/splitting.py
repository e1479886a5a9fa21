"""What every protocol does: split the rows, fit a clone that knows only its part, and count its errors."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags, indexable

from .._checks import check_number
from ..bounds.certificate import Certificate
from ..datasets.labels import as_column, wrong_rows
from ..datasets.schema import Schema
from ..scoring.examples import check_order
from ..scoring.groups import clusters_of, groups_of
from ..validity.estimators import check_categories, check_one_hot_columns, check_unfitted
from ..validity.rows import check_rows, rows_already_checked
from ..validity.schemas import for_training_rows
from .inputs import read_labels, seed_for_rows, seeded_clone

Split = tuple[np.ndarray, np.ndarray]  # positions to train on, and to test on


class Certified(NamedTuple):
    """A fitted classifier, and the certificate that speaks of it. It unpacks as a pair.

    These are the two results of each protocol in Langford (2005), Figures 5, 6, 9 and 12.

    Parameters
    ----------
    estimator : the classifier. If the certificate is stochastic, `stochastic_error(X, y)` measures what it bounds.
    certificate : its Certificate.

    Examples
    --------
    >>> data = pb.synthetic_dataset(500, random_state=0)
    >>> learner = pb.ID3Classifier(schema=data.schema).fit(data.X, data.y)
    >>> estimator, certificate = pb.Certified(learner, learner.certificate_)
    >>> certificate.theorem
    "Occam's razor"
    """

    estimator: Any
    certificate: Certificate


def rows_to_split(
    estimator: Any, X: Any, y: Any, random_state: Any, clusters: pd.Series | None = None
) -> tuple[Any, np.ndarray, int]:
    """The checked rows, and the seed that will split them."""
    check_unfitted(estimator)
    X, y = labelled_rows(X, y)
    check_rows(X, y, clusters)
    return X, y, seed_for_rows(random_state, X, y)


def read_clusters(clusters: Any, X: Any) -> pd.Series | None:
    """Each row's cluster, counted from 0, by the same rule as `score`."""
    if clusters is None:
        return None
    check_order({"X": X, "clusters": clusters})
    column = as_column(clusters, "clusters", X.shape[0] if hasattr(X, "shape") else len(X))
    return pd.Series(clusters_of(column, groups_of()), name=column.name)


def count_draws(y: np.ndarray, clusters: pd.Series | None) -> int:
    """How many independent draws there are to split. Clusters are dealt by their number, and never by their sizes."""
    return len(y) if clusters is None else clusters.nunique()


def fit_on(estimator: Any, X: Any, y: np.ndarray, rows: np.ndarray, seed: int, *, keep_schema: bool = False) -> Any:
    """A clone that is fitted on these rows. It is refused if the columns' encoding tells it of the others."""
    fitted = fit_clone(estimator, X, y, rows, seed, keep_schema=keep_schema)
    check_categories(X, fitted, rows)
    check_one_hot_columns(X, fitted, rows)
    return fitted


def fit_clone(estimator: Any, X: Any, y: np.ndarray, rows: np.ndarray, seed: int, *, keep_schema: bool = False) -> Any:
    """A clone that is fitted on these rows, and whose schema knows nothing of the others."""
    copy, part = seeded_clone(estimator, seed), take(X, rows)
    schemas = {name: value for name, value in copy.get_params().items() if isinstance(value, Schema)}
    if schemas and not keep_schema:
        copy.set_params(**{name: for_training_rows(schema, part) for name, schema in schemas.items()})
    fitted = copy
    if hasattr(copy, "__sklearn_tags__") and get_tags(copy).input_tags.pairwise:
        if np.shape(X) != (len(y), len(y)):
            raise ValueError(f"A precomputed kernel must be square, {len(y)} by {len(y)}, not {np.shape(X)}.")
        fitted = make_pipeline(FunctionTransformer(_take_columns, kw_args={"columns": rows}), copy)
    with rows_already_checked():
        fitted = fitted.fit(part, y[rows])
    if schemas:  # a refit by the user is no part of the protocol
        copy.set_params(**schemas)
    return fitted


def _take_columns(kernel: Any, columns: np.ndarray) -> Any:
    """A precomputed kernel has a column for every row, and the estimator wants those of its training rows."""
    return kernel[:, columns] if hasattr(kernel, "toarray") else np.asarray(kernel)[:, columns]


def labelled_rows(X: Any, y: Any) -> tuple[Any, np.ndarray]:
    """X in a form that `take` can index, and y as an array of checked class labels."""
    (X,) = indexable(X)
    return X, read_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))[0].to_numpy()


def take(X: Any, rows: np.ndarray) -> Any:
    """These rows of a data frame, an array, a sparse matrix or a list."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows]


def split_rows(m: int, test_size: float, seed: int, unit: str = "row") -> Split:
    """Random positions for training, and floor(m * test_size) for testing."""
    share = check_number("test_size", test_size, 0, 1)
    size = math.floor(m * Fraction(share).limit_denominator(10**6))  # 0.29·100 is 29, though floats say 28.99…
    if not 0 < size < m:
        raise ValueError(f"test_size ({share:g}) leaves {size} of {m} {unit}s for testing. Both parts need one.")
    order = np.random.default_rng(seed).permutation(m)
    return order[size:], order[:size]


def count_errors(fitted: Any, X: Any, y: np.ndarray, rows: np.ndarray | None = None) -> int:
    return int(np.count_nonzero(mistakes(fitted, X, y, rows)))


def mistakes(fitted: Any, X: Any, y: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """Which of these rows, by default all, it gets wrong, by the same rule as `score`."""
    X, truth = (X, y) if rows is None else (take(X, rows), y[rows])
    return wrong_rows(truth, predictions(fitted, X, len(truth)), among=y)


def predictions(fitted: Any, X: Any, m: int) -> np.ndarray:
    """One predicted label for each of the m rows."""
    predicted = np.asarray(fitted.predict(X))
    if predicted.shape not in ((m,), (m, 1)):
        raise ValueError(f"The estimator must predict one label for each row, not an array of shape {predicted.shape}.")
    return predicted.ravel()
