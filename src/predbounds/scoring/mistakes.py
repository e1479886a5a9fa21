"""Which rows are wrong. Every doubt is settled against the classifier, or refused."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..datasets import cells
from ..datasets.labels import are_codes, check_labels, fractional_share, label, loosely, where
from ..datasets.names import counted, some

_BOOLEANS = {"True": "1", "TRUE": "1", "true": "1", "False": "0", "FALSE": "0", "false": "0"}
_RIGHT = (1, "true", "t", "yes", "y", "correct", "c", "right", "pass", "passed")
_WRONG = (0, "false", "f", "no", "n", "incorrect", "i", "wrong", "fail", "failed")


def as_column(values: Any, name: str, rows: int | None = None) -> pd.Series:
    """One value for each example, under a name for messages. Rows are matched by position."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()  # a masked cell becomes None
    if not isinstance(values, pd.Series):
        # NumPy would turn the NaN in a list of strings into the label "nan".
        array = np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
        array = array[:, 0] if array.shape[1:] == (1,) else array
        if array.ndim != 1:
            raise ValueError(
                f"{name} must hold one value for each example, not have shape {array.shape}. "
                "Turn probabilities or one-hot rows into labels first."
            )
        values = pd.Series(array, dtype=object if array.dtype.kind in "OSU" else None)
    if values.empty:
        raise ValueError(f"{name} is empty. A bound needs at least one example.")
    if rows is not None and len(values) != rows:
        raise ValueError(f"{name} has {len(values):,} values for {rows:,} examples. Give one for each.")
    return values if isinstance(values.name, str) else values.rename(name)


def labelled(column: pd.Series, *, codes: bool = False) -> tuple[np.ndarray, list[str]]:
    """Each row's index among the column's distinct labels, and those labels. A blank is ""."""
    try:
        index, found = cells.distinct(column)
    except TypeError:
        raise ValueError(f"{column.name!r} holds lists. Give one label for each example.") from None
    position: dict[str, int] = {}
    merged = [position.setdefault(label(cell, codes=codes), len(position)) for cell in found]
    return np.array(merged)[index], list(position)


def mistakes(y_true: Any, predictions: Mapping[Any, Any]) -> dict[Any, np.ndarray]:
    """For each model, the rows on which its prediction is not the true label."""
    truth = as_column(y_true, "y_true")
    index, names = labelled(truth, codes=True)
    codes = are_codes(truth.name, names)
    if not codes:
        merged, found = pd.factorize(np.array([label(name) for name in names], dtype=object))
        if len(found) < len(names):
            warnings.warn(
                f'{truth.name!r} has a number with and without its ".0". They count as one label.', stacklevel=4
            )
        index, names = merged[index], list(found)
    check_labels(truth, index, names)
    gaps = [name for name in names if name.lower() in cells.GAP_WORDS]
    if 0 < len(gaps) < len(names) and all(cells.number(name) is not None for name in names):
        warnings.warn(f"{truth.name!r} holds {gaps[0]!r} among numbers. It counts as a label.", stacklevel=4)

    wrong = {}
    for model, y_pred in predictions.items():
        predicted = as_column(y_pred, str(model), len(truth))
        if isinstance(y_true, pd.Series) and isinstance(y_pred, pd.Series):
            _warn_if_reordered(truth, predicted)
        wrong[model] = _differences(index, names, predicted, codes)
    return wrong


def _warn_if_reordered(truth: pd.Series, predicted: pd.Series) -> None:
    default = pd.RangeIndex(len(truth))  # such an index says nothing about which example a row is
    ours, theirs = truth.index, predicted.index
    if not (ours.equals(theirs) or theirs.equals(default)) and ours.isin(theirs).all():
        warnings.warn(
            f"{predicted.name!r} has the labels' index in another order, but rows are matched by position.",
            stacklevel=5,
        )


def _differences(true_index: np.ndarray, true_names: list[str], predicted: pd.Series, codes: bool) -> np.ndarray:
    index, names = labelled(predicted, codes=codes)
    if fractional_share(index, names) > 0.5 and fractional_share(true_index, true_names) == 0:
        raise ValueError(
            f"{predicted.name!r} holds scores such as {some(names, 2)}, not labels. Turn them into labels, "
            "with a threshold that was chosen without these examples."
        )
    # True is 1, as in Python, unless the true labels themselves tell the two apart.
    same = _BOOLEANS if len({_BOOLEANS.get(n, n) for n in true_names}) == len(true_names) else {}
    position = {same.get(name, name): i for i, name in enumerate(true_names)}
    matches = np.array([position.get(same.get(name, name), -1) for name in names])
    if (matches < 0).all():
        raise ValueError(
            f"{predicted.name!r} ({some(names, 3)}) shares no label with the truth ({some(true_names, 3)}). "
            "Check the columns, and spell the labels alike."
        )
    wrong = matches[index] != true_index
    if "" in names:
        _warn_of_blanks(predicted, index == names.index(""), "prediction")
    for pair in np.unique(true_index[wrong] * len(names) + index[wrong])[:10_000]:
        true_name, name = true_names[pair // len(names)], names[pair % len(names)]
        if name and loosely(name) == loosely(true_name):
            warnings.warn(
                f"In {predicted.name!r}, {name!r:.60} for {true_name!r:.60} counts as an error, though they "
                "differ only in case or spelling.",
                stacklevel=5,
            )
            break
    return wrong


def marked_wrong(correct: Any, name: str) -> np.ndarray:
    """The rows that a column of right-or-wrong marks does not mark as right."""
    marks = as_column(correct, name)
    index, names = labelled(marks)
    meanings = [loosely(name) for name in names]
    blank = np.array([name.lower() in cells.GAP_WORDS for name in names])[index]
    right = np.array([meaning in _RIGHT for meaning in meanings])[index]
    unclear = ~(blank | right | np.array([meaning in _WRONG for meaning in meanings])[index])
    if unclear.any():
        first = unclear.argmax()
        raise ValueError(
            f"{marks.name!r} holds {names[index[first]]!r:.60} at {where(marks, first)}, which is neither "
            "right (1, true, yes) nor wrong (0, false, no). Partial credit is never rounded: mark each row."
        )
    if blank.all():
        raise ValueError(f"{marks.name!r} holds no marks. Check the column.")
    if blank.any():
        _warn_of_blanks(marks, blank, "mark")
    return ~right


def _warn_of_blanks(column: pd.Series, blank: np.ndarray, noun: str) -> None:
    warnings.warn(
        f"{column.name!r} has {counted(blank.sum(), f'blank {noun}')}, first at "
        f"{where(column, blank.argmax())}. Each counts as an error.",
        stacklevel=6,
    )


def first_repeat(ids: pd.Series, groups: np.ndarray | None) -> str | None:
    """In words, the first id that occurs twice in one group. Blank ids identify nothing."""
    if ids.dtype.kind == "O" and ".0" in "".join(map(str, ids.to_numpy())):  # 7.0 is 7
        ids = ids.map(label)
    if pd.Index(ids).is_unique:
        return None
    keys = ids if groups is None else pd.DataFrame({"id": ids.array, "group": groups}, index=ids.index)
    repeats = keys.duplicated().to_numpy()
    if repeats.any():
        repeats = repeats & (ids.notna() & (ids != "")).to_numpy(dtype=bool)
    if not repeats.any():
        return None
    first = repeats.argmax()
    return (
        f"{ids.name!r} repeats in {counted(repeats.sum(), 'row')}, first with "
        f"{cells.text(ids.iloc[first])!r:.60} at {where(ids, first)}"
    )
