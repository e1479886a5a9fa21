"""Columns of losses or of partial credit, as people save them."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Floats
from .._words import counted, where
from ..datasets.labels import loosely
from ..reading import cells
from ..validity.marks import refuse_upside_down
from .mistakes import RIGHT, WRONG, YES_OR_NO


def read_losses(column: pd.Series, *, credit: bool) -> Floats:
    """The losses in a column of losses, or of credit = 1 − loss. Nothing is rounded, clipped or filled in."""
    noun = "credit" if credit else "loss"
    values = np.array(pd.to_numeric(column, errors="coerce"), dtype=float)
    if (unread := np.isnan(values)).any():
        index, found = cells.distinct(column[unread])
        values[unread] = np.array([_fraction(cell) for cell in found])[index]
    if (bad := ~((values >= 0) & (values <= 1))).any():
        first = bad.argmax()
        cell, place = cells.text(column.iloc[first]), where(column, first)
        if cell.lower() in cells.GAP_WORDS:
            problem = f"has no {noun} at {place}. Score that row, or give it the worst {noun}, {int(not credit)}"
        elif np.isnan(values[first]):
            problem = f"holds {cell!r:.60} at {place}, which is no number. Write each {noun} as a number from 0 to 1"
            if all(loosely(cells.text(mark)) in (*RIGHT, *WRONG) for mark in column.unique()):
                problem += ", or use --correct"
        else:
            problem = (
                f"holds {cell:.60} at {place}, outside [0, 1]. Rescale or clip the {noun}, by limits that were fixed "
                "without these examples"
            )
        raise ValueError(f"{column.name!r} {problem}. In all, {counted(bad.sum(), 'row')} cannot be used.")

    refuse_upside_down(column.name, noun)
    return 1 - values if credit else values


def _fraction(cell: Any) -> float:
    """A cell such as True, yes, 0,7 or 70% as a number, or NaN. In [0, 1] a comma can only be a decimal mark."""
    word = cells.text(cell).replace(",", ".")
    if (meaning := loosely(word)) in YES_OR_NO:
        return float(meaning in RIGHT)
    value = cells.number(word.removesuffix("%"))
    return math.nan if value is None else value / (100 if word.endswith("%") else 1)
