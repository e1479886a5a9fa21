"""The signs that labels or marks do not mean what they are read as."""

import numpy as np
import pandas as pd

from .._gaps import GAP_LABELS
from .._messages import either
from .._scales import named_as
from .._trust import refuse
from .._words import counted, where
from ..datasets.labels import Labels


def refuse_upside_down(name: object, read_as: str) -> None:
    """Refuse a column that is read as "loss" or as "credit", and is named as the other."""
    if (meant := named_as(name)) in (None, read_as):
        return
    ends = {"loss": "worst", "credit": "best"}
    mend = either('Pass (marks == 0).rename("correct"), or just rename it if 1 is right.', f"Use --{meant} {name!r}.")
    refuse(
        "labels",
        f"{name!r} is named as if 1 were {ends[str(meant)]}, but 1, true and yes would be read as {ends[read_as]}. "
        f"That bounds the accuracy in place of the error. {mend}",
    )


def refuse_gap_labels(column: pd.Series, truth: Labels, right: np.ndarray | bool = True) -> None:
    """Refuse a true label such as NA in a row that counts as `right`. For a learner, any row may."""
    # Python prints a gap as None. Spelt otherwise, that word is an ordinary class.
    gaps = [name.lower() in GAP_LABELS and name not in ("", "none", "NONE") for name in truth.names]
    if any(gaps) and (rows := np.array(gaps)[truth.index_of_row] & right).any():
        first = rows.argmax()
        refuse(
            "labels",
            f"{column.name!r} holds {truth.names[truth.index_of_row[first]]!r} at {where(column, first)}. That may be "
            f"a gap, and to predict a gap would count as right in {counted(rows.sum(), 'row')}. Label those rows, or "
            "delete them and bound the error on labelled examples only.",
        )
