"""Which rows are wrong. Every doubt is settled against the classifier, or refused."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._words import counted, some
from ..datasets.labels import (
    Labels,
    as_column,
    check_classes,
    fractional_share,
    label,
    labelled,
    loosely,
    matches,
    true_labels,
    where,
)
from ..reading import cells

_RIGHT = (1, "true", "t", "yes", "y", "correct", "c", "right", "pass", "passed")
_WRONG = (0, "false", "f", "no", "n", "incorrect", "i", "wrong", "fail", "failed")
_YES_OR_NO = (1, "true", "t", "yes", "y", 0, "false", "f", "no", "n")  # marks that mean what their column's name says
_NAMES_A_MISTAKE = re.compile(
    r"(?<![a-z])(is|has)?(err(or)?s?|wrong|(in|not.?)correct|mistakes?|loss(es)?|fail(s|ed|ures?)?|miss(es|ed)?"
    r"|mis(class|match|predict)[a-z]*|[wc]er|brier|r?mse|mae|regret)(?![a-z])"
)
_NAMES_CREDIT = re.compile(
    r"(?<![a-z])(is)?(correct(ness)?|right|credit|acc(uracy)?|pass(ed)?|reward|success|match|f1|em|grade|bleu|rouge"
    r"|precision|recall|similarity|iou|dice|ndcg|mrr)(?![a-z])|^scores?$"
)


def named_as_mistakes(name: str) -> bool:
    """Whether a column's name suggests that 1 is bad."""
    return bool(_NAMES_A_MISTAKE.search(_words(name)))


def named_as_credit(name: str) -> bool:
    """Whether a column's name suggests that 1 is good."""
    return bool(_NAMES_CREDIT.search(_words(name)))


def _words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()


def mistakes(y_true: Any, predictions: Mapping[Any, Any]) -> dict[Any, np.ndarray]:
    """For each model, the rows on which its prediction is not the true label."""
    column = as_column(y_true, "y_true")
    truth = true_labels(column)
    check_classes(column, truth)
    if any(len({label(cell, codes=True) for cell in found}) > 1 for found in truth.spellings):
        warnings.warn(f'{column.name!r} has a number with and without its ".0". They count as one label.', stacklevel=4)
    wrong = {}
    for model, y_pred in predictions.items():
        wrong[model] = _differences(truth, as_column(y_pred, str(model), len(column)))
    return wrong


def _differences(truth: Labels, predicted: pd.Series) -> np.ndarray:
    guesses = labelled(predicted, codes=truth.codes)
    (true_index, true_names), (index, names) = truth[:2], guesses[:2]
    if fractional_share(guesses) > 0.5 and fractional_share(truth) == 0:
        raise ValueError(
            f"{predicted.name!r} holds scores such as {some(names, 2)}, not labels. Turn them into labels, "
            "with a threshold that was chosen without these examples."
        )
    found = matches(truth, guesses)
    if (found < 0).all():
        raise ValueError(
            f"{predicted.name!r} ({some(names, 3)}) shares no label with the truth ({some(true_names, 3)}). "
            "Check the columns, and spell the labels alike."
        )
    wrong = found[index] != true_index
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


def holds_results(column: pd.Series) -> bool:
    """Whether this is a column of marks or measurements, which a run that timed out would leave empty."""
    meanings = [loosely(str(cell).strip()) for cell in column.unique()]
    marks = (*_RIGHT, *_WRONG, *cells.GAP_WORDS)
    return all(m in marks for m in meanings) or any(isinstance(m, float) and m % 1 > 0 for m in meanings)


def marked_wrong(correct: Any, name: str) -> np.ndarray:
    """The rows that a column of right-or-wrong marks does not mark as right."""
    marks = as_column(correct, name)
    index, names = labelled(marks)[:2]
    meanings = [loosely(name) for name in names]
    blank = np.array([name.lower() in cells.GAP_WORDS for name in names])[index]
    right = np.array([meaning in _RIGHT for meaning in meanings])[index]
    unclear = ~(blank | right | np.array([meaning in _WRONG for meaning in meanings])[index])
    if unclear.any():
        first = unclear.argmax()
        raise ValueError(
            f"{marks.name!r} holds {names[index[first]]!r:.60} at {where(marks, first)}, which is neither "
            "right (1, true, yes) nor wrong (0, false, no). Partial credit is never rounded: mark each row, or "
            "use --credit (loss_bound in Python)."
        )
    if blank.all():
        raise ValueError(f"{marks.name!r} holds no marks. Check the column.")
    if named_as_mistakes(f"{name} {marks.name}") and any(meaning in _YES_OR_NO for meaning in meanings):
        warnings.warn(
            f"{marks.name!r} is named as if it marked mistakes, but 1, true and yes are read as right. If they mean "
            "wrong, this bounds the accuracy and not the error: reverse the marks, or use --loss (loss_bound in "
            "Python).",
            stacklevel=4,
        )
    if blank.any():
        _warn_of_blanks(marks, blank, "mark")
    return ~right


def _warn_of_blanks(column: pd.Series, blank: np.ndarray, noun: str) -> None:
    warnings.warn(
        f"{column.name!r} has {counted(blank.sum(), f'blank {noun}')}, first at "
        f"{where(column, blank.argmax())}. Each counts as an error.",
        stacklevel=6,
    )
