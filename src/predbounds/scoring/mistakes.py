"""Which rows are wrong. Every doubt is settled against the classifier, or refused."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._messages import either, note
from .._words import counted, some, where
from ..datasets.labels import Labels, as_column, fractional_share, labelled, loosely, matches, read_truth
from ..reading import cells
from ..validity.marks import refuse_gap_labels, refuse_upside_down

RIGHT = (1, "true", "t", "yes", "y", "correct", "c", "right", "pass", "passed")
WRONG = (0, "false", "f", "no", "n", "incorrect", "i", "wrong", "fail", "failed")
YES_OR_NO = (1, "true", "t", "yes", "y", 0, "false", "f", "no", "n")  # marks that mean what their column's name says


def mistakes(y_true: Any, predictions: Mapping[Any, Any]) -> dict[Any, np.ndarray]:
    """For each model, the rows on which its prediction is not the true label."""
    column = as_column(y_true, "y_true")
    truth, wrong = read_truth(column), {}
    for model, y_pred in predictions.items():
        predicted = as_column(y_pred, str(model), len(column))
        wrong[model] = _differences(truth, read_predictions(truth, predicted), predicted.name)
        refuse_gap_labels(column, truth, ~wrong[model])
    return wrong


def read_predictions(truth: Labels, predicted: pd.Series) -> Labels:
    guesses = labelled(predicted, codes=truth.codes)
    if fractional_share(guesses) > 0.5 and fractional_share(truth) == 0:
        raise ValueError(
            f"{predicted.name!r} holds scores such as {some(guesses.names, 2)}, not labels. Turn them into labels, "
            "with a threshold that was chosen without these examples."
        )
    if (matches(truth, guesses) < 0).all():
        raise ValueError(
            f"{predicted.name!r} ({some(guesses.names, 3)}) shares no label with the truth ({some(truth.names, 3)}). "
            "Check the columns, and spell the labels alike."
        )
    if "" in guesses.names:
        _note_blanks(predicted, guesses.index_of_row == guesses.names.index(""), "prediction")
    return guesses


def _differences(truth: Labels, guesses: Labels, model: Any) -> np.ndarray:
    (true_index, true_names), (index, names) = truth[:2], guesses[:2]
    wrong = matches(truth, guesses)[index] != true_index
    for pair in np.unique(true_index[wrong] * len(names) + index[wrong])[:10_000]:
        true_name, name = true_names[pair // len(names)], names[pair % len(names)]
        if name and loosely(name) == loosely(true_name):
            note(f"In {model!r}, {name!r:.60} for {true_name!r:.60} counts as an error, though they look alike.")
            break
    return wrong


def holds_results(column: pd.Series) -> bool:
    """Whether this is a column of marks or measurements, which a run that timed out would leave empty."""
    meanings = [loosely(str(cell).strip()) for cell in column.unique()]
    marks = (*RIGHT, *WRONG, *cells.GAP_WORDS)
    return all(m in marks for m in meanings) or any(isinstance(m, float) and m % 1 > 0 for m in meanings)


def marked_wrong(correct: Any, name: str) -> np.ndarray:
    """The rows that a column of right-or-wrong marks does not mark as right."""
    marks = as_column(correct, name)
    index, names = labelled(marks)[:2]
    meanings = [loosely(name) for name in names]
    blank = np.array([name.lower() in cells.GAP_WORDS for name in names])[index]
    right = np.array([meaning in RIGHT for meaning in meanings])[index]
    unclear = ~(blank | right | np.array([meaning in WRONG for meaning in meanings])[index])
    if unclear.any():
        first = unclear.argmax()
        raise ValueError(
            f"{marks.name!r} holds {names[index[first]]!r:.60} at {where(marks, first)}, which is neither "
            "right (1, true, yes) nor wrong (0, false, no). Partial credit is never rounded: write each row's "
            f"credit as a number from 0 to 1, and use {either('loss_bound(1 - credit)', '--credit')}."
        )
    if blank.all():
        raise ValueError(f"{marks.name!r} holds no marks. Check the column.")
    if any(meaning in YES_OR_NO for meaning in meanings):
        for title in (name, marks.name):
            refuse_upside_down(title, "credit")
    if blank.any():
        _note_blanks(marks, blank, "mark")
    return ~right


def _note_blanks(column: pd.Series, blank: np.ndarray, noun: str) -> None:
    blanks = counted(blank.sum(), f"blank {noun}")
    note(f"{column.name!r} has {blanks}, first at {where(column, blank.argmax())}. Each counts as an error.")
