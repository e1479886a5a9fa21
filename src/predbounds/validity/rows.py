"""Signs that rows are not the independent draws that every bound assumes. Each is a warning, never a refusal."""

import hashlib
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.hashing import table_seed
from ..datasets.schema import NUMERIC, Schema
from ..reading import cells

_checked = ContextVar("rows_already_checked", default=False)
_MOST_COLUMNS = 256  # that the search for copies reads
_MANY = 10  # repeated rows, or values that occur once: fewer can hardly move a bound


@contextmanager
def rows_already_checked() -> Iterator[None]:
    """For fits on part of a table that has been checked whole, and on rows that the library itself drew."""
    token = _checked.set(True)
    try:
        yield
    finally:
        _checked.reset(token)


def doubt_rows(X: Any, y: Any, seed: Any = None) -> None:
    """Warn of copied rows, and of sorted ones if a fixed `seed` is about to pick positions among them."""
    if _checked.get():
        return
    labels = cells.distinct(pd.Series(y))[0]
    if seed is not None and _sorted_by_class(labels) and not (isinstance(X, pd.DataFrame) and seed == table_seed(X, y)):
        warnings.warn(
            "The rows are sorted by class, and a fixed seed picks fixed positions. That is no random draw, so the "
            "bound may be too small. Leave the seed out, or shuffle the rows first.",
            stacklevel=3,
        )
    if distinct := _distinct_if_copied(_as_table(X), labels):
        warnings.warn(_copies(distinct, f"{len(labels):,} rows"), stacklevel=3)


def _copies(distinct: int, rows: str) -> str:
    return (
        f"Only {distinct:,} of the {rows} are distinct: they repeat far more than their columns "
        "can explain. Copies are not new draws, and make the bound too small. If these are copies, from "
        "oversampling or a join, keep one of each."
    )


def salt_if_sorted(X: Any, y: Any) -> int:
    """31 bits that change from one sample to the next, if the rows are sorted by class, and else 0."""
    labels = cells.distinct(pd.Series(y))[0]
    if not _sorted_by_class(labels):
        return 0
    sketch = _as_table(X).iloc[:: len(labels) // 50 + 1].to_csv(index=False) + str(np.bincount(labels).tolist())
    return int.from_bytes(hashlib.sha256(sketch.encode(errors="replace")).digest()[:4]) >> 1


def doubt_lists(schema: Schema, X: pd.DataFrame) -> None:
    """Tell whoever rests a certificate on this closed schema what they vouch for, if they may not know."""
    column = column_of_rare_values(schema, X)
    if column:
        warnings.warn(
            f"Many values of column {column!r} occur only once. If the schema's list was read off these rows, new "
            "rows will bring values that it lacks, and the certificate is false: you vouch that the lists are complete "
            "and were fixed before the sample. With no schema, one is inferred safely.",
            stacklevel=4,
        )
    elif schema.origin == "file" and any(schema.sizes):
        warnings.warn(
            "This schema is a file's header, and most tools write a header from the rows. By passing it you vouch "
            "that its lists are complete and were fixed before the sample; if not, the certificate can be false. "
            "Pass schema=None to infer one safely, or Schema(**schema.to_dict()) to vouch for it.",
            stacklevel=4,
        )


def column_of_rare_values(schema: Schema, X: pd.DataFrame) -> str | None:
    """A listed column in which many values occur once. Their share estimates the chance of a new one (Good, 1953)."""
    for name, listed in schema.columns.items():
        if listed != NUMERIC and len(listed) >= _MANY and name in X and (X[name].value_counts() == 1).sum() >= _MANY:
            return name
    return None


def _sorted_by_class(labels: np.ndarray) -> bool:
    """Whether the class changes from one row to the next a third as often as it would in a shuffled table."""
    m, counts = len(labels), np.bincount(labels).astype(float)
    expected = m - counts @ counts / max(m, 1)
    return bool(expected >= 9 and np.count_nonzero(np.diff(labels)) < expected / 3)


def _as_table(X: Any) -> pd.DataFrame:
    """Whatever an estimator takes, be it texts, images or a sparse matrix, as a few columns."""
    if hasattr(X, "toarray"):
        X = X.tocsr()
        X = X[:, np.sort(np.argsort(-np.bincount(X.indices))[:_MOST_COLUMNS])].toarray()
    elif not isinstance(X, pd.DataFrame):
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
        X = X.reshape(len(X), -1)
    frame = pd.DataFrame(X, copy=False)
    return frame.iloc[:, :: math.ceil(frame.shape[1] / _MOST_COLUMNS)] if frame.shape[1] > _MOST_COLUMNS else frame


def _distinct_if_copied(frame: pd.DataFrame, labels: np.ndarray) -> int | None:
    """The number of distinct rows, if it is far below what columns like these would give."""
    m, rng = len(labels), np.random.default_rng(0)
    # If a tenth of the rows are copies, 8√m of them are all but sure to hold two alike.
    some = rng.choice(m, min(m, math.ceil(8 * math.sqrt(m))), replace=False)
    if m < 2 * _MANY or _multiplicities(_codes(frame.iloc[some]), labels[some]).max() == 1:
        return None
    codes = _codes(frame)
    counts = _multiplicities(codes, labels)
    if m - len(counts) < _MANY:
        return None
    if len(counts) >= 2 * _MANY:
        measured = (counts > 1).sum() >= max(_MANY, len(counts) / 10) and any(
            _is_measurement(column) for _, column in frame.items()
        )
        if measured or np.gcd.reduce(counts) > 1:
            return len(counts)
    # Shuffling each column within each class keeps what the columns explain, and breaks up copies.
    by_class = np.argsort(labels, kind="stable")
    shuffled = [column[np.lexsort((rng.random(m), labels))] for column in codes]
    explained = len(_multiplicities(shuffled, labels[by_class]))
    many_unexplained = m - len(counts) > max(m / 8, 20 * (m - explained))
    return len(counts) if len(counts) <= 2 / 3 * explained or many_unexplained else None


def _codes(frame: pd.DataFrame) -> list[np.ndarray]:
    """A number for each cell's value. Ids are left out, and a run of one-hot columns counts as one column."""
    codes: list[np.ndarray] = []
    one_hot = False
    for _, column in frame.items():
        try:
            code, values = pd.factorize(column.array)
        except TypeError:  # cells that are lists, dictionaries or arrays
            code, values = pd.factorize(column.map(repr).array)
        if len(values) == len(column) and column.dtype.kind != "f":
            continue
        indicator = column.dtype.kind in "biuf" and len(values) <= 2 and code.min() == 0 and set(values) <= {0, 1}
        if indicator:
            code = column.to_numpy(dtype=np.intp)
        if indicator and one_hot and not (code * codes[-1]).any():
            codes[-1] = codes[-1] + code * (codes[-1].max() + 1)
        else:
            codes.append(code + (not indicator))
        one_hot = indicator
    return codes


def _multiplicities(codes: list[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """How often each distinct row occurs."""
    return np.unique(_row_hashes(codes, labels), return_counts=True)[1]


def _row_hashes(codes: list[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """64 bits that tell each distinct row apart."""
    rows = labels.astype(np.uint64)
    for code in codes:
        rows = pd.util.hash_array(rows) + code.astype(np.uint64)
    return rows


def _is_measurement(column: pd.Series) -> bool:
    """Numbers that lie on no grid, and so should hardly ever recur."""
    if column.dtype.kind != "f":
        return False
    gaps = np.diff(np.unique(column.to_numpy(dtype=float, na_value=np.nan)))
    gaps = gaps[np.isfinite(gaps)]
    return bool(len(gaps) >= 2 * _MANY and np.median(gaps) > 10 * gaps.min())
