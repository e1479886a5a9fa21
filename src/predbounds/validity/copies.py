"""The sign that rows are copies. Independent draws repeat too, so it looks for repeats that no table explains."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .._trust import refuse
from ..datasets.hashing import any_frame

_MOST_COLUMNS = 256  # that the search reads
_MANY = 20  # rows that recur: fewer may do so by chance, and can hardly move a bound


def refuse_copies(X: Any, labels: np.ndarray, rows: str = "rows") -> None:
    if distinct := _distinct_if_copied(as_table(X), labels):
        refuse(
            "independence",
            f"Only {distinct:,} of the {len(labels):,} {rows} are distinct, and they repeat in a way that independent "
            "draws do not. Copies make the bound too small. If they come from oversampling or a join, go back to the "
            "table before that step, or keep one of each.",
        )


def as_table(X: Any) -> pd.DataFrame:
    """Whatever an estimator takes, as a few columns."""
    if hasattr(X, "toarray"):
        X = X.tocsr()
        X = X[:, np.sort(np.argsort(-np.bincount(X.indices))[:_MOST_COLUMNS])].toarray()
    frame = any_frame(X)
    return frame.iloc[:, :: math.ceil(frame.shape[1] / _MOST_COLUMNS)] if frame.shape[1] > _MOST_COLUMNS else frame


def _distinct_if_copied(frame: pd.DataFrame, labels: np.ndarray) -> int | None:
    """The number of distinct rows, if they show one of four patterns of repeats that draws do not."""
    m = len(labels)
    # If a fiftieth of the rows are copies, 25√m of them are all but sure to hold two alike.
    some = np.sort(np.random.default_rng(0).choice(m, min(m, math.ceil(25 * math.sqrt(m))), replace=False))
    if m < 2 * _MANY or pd.Index(row_hashes(codes := column_codes(frame.iloc[some]), labels[some])).is_unique:
        return None
    codes = column_codes(frame) if len(some) < m else codes
    _, first, counts = np.unique(row_hashes(codes, labels), return_index=True, return_counts=True)
    if (len(counts) >= _MANY and np.gcd.reduce(counts) > 1) or _is_oversampled(counts, labels[first]):
        return len(counts)
    recurs = counts > 1
    if recurs.sum() < _MANY or m - len(counts) < m / 50:
        return None
    keys = [column for _, column in frame.iloc[first].items() if value_codes(column).max() >= 0.9 * len(counts)]
    if len(counts) < m / 5 and any(column.dtype.kind == "O" for column in keys):
        return None  # a few named things, such as cities, each with its facts
    if any(_is_measurement(column, alone=frame.shape[1] < 3) for column in keys):
        return len(counts)
    isolated = recurs & ~_has_near_twin([code[first] for code in (*codes, labels)])
    many = isolated.sum() >= max(_MANY, 0.8 * recurs.sum()) and (counts[isolated] - 1).sum() >= m / 10
    return len(counts) if many else None


def _is_oversampled(counts: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a class whose rows mostly recur has just as many rows as one whose rows hardly ever do."""
    rows, distinct, recurring = (np.bincount(labels, weights) for weights in (counts, None, counts > 1))
    filled = (rows >= 2 * _MANY) & (recurring >= np.maximum(5, 0.6 * distinct))
    return bool(np.isin(rows[filled], rows[distinct >= 0.9 * rows]).any())


def _has_near_twin(codes: list[np.ndarray]) -> np.ndarray:
    """Which of these distinct rows differ from another in one column only.

    Where draws often agree in every column, they agree in all but one more often still. Copies do not. Columns that
    determine each other count as one.
    """
    columns = list({code.tobytes(): code for code in (pd.factorize(code)[0] for code in codes)}.values())
    parts = [pd.util.hash_array(code * len(columns) + j) for j, code in enumerate(columns)]
    whole = np.sum(parts, axis=0)
    return np.any([pd.Series(whole - part).duplicated(keep=False) for part in parts], axis=0)


def column_codes(frame: pd.DataFrame) -> list[np.ndarray]:
    """A number for each cell's value. Ids are left out, and a run of one-hot columns counts as one column."""
    codes: list[np.ndarray] = []
    one_hot = False
    for _, column in frame.items():
        code = value_codes(column)
        if code.max() == len(column) - 1 and column.dtype.kind != "f":
            continue
        if indicator := code.max() < 2:  # it is set where it holds 1, or else where it holds its rarer value
            binary = column.dtype.kind in "biuf" and column.isin((0, 1)).all()
            code = (column.to_numpy() if binary else code != round(code.mean())).astype(np.intp)
        if indicator and one_hot and not (code * codes[-1]).any():
            codes[-1] = codes[-1] + code * (codes[-1].max() + 1)
        else:
            codes.append(code)
        one_hot = indicator
    return codes


def value_codes(column: pd.Series) -> np.ndarray:
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # cells that are lists, dictionaries or arrays
        return pd.factorize(column.map(repr))[0]


def row_hashes(codes: list[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """64 bits that tell each distinct row apart."""
    rows = labels.astype(np.uint64)
    for code in codes:
        rows = pd.util.hash_array(rows) + code.astype(np.uint64)
    return rows


def _is_measurement(column: pd.Series, *, alone: bool) -> bool:
    """Numbers that should hardly ever recur. Rounded ones do, such as prices, if they stand nearly alone in a row."""
    if column.dtype.kind != "f":
        return False
    values = np.unique(column.to_numpy(dtype=float, na_value=np.nan))
    values = values[np.isfinite(values)]
    gaps, rounded = np.diff(values), np.allclose(values, values.round(6), rtol=0, atol=1e-12)
    return bool(len(gaps) >= _MANY and np.median(gaps) > 10 * gaps.min() and not (alone and rounded))
