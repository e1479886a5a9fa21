"""The bound on the expected loss, for columns of losses or of credit, and for rows that come in clusters."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Floats, check_tried
from .._words import counted
from ..bounds.certificate import IID, candidates_fixed
from ..bounds.losses import DRAWN_WHOLE, IID_CLUSTERS, LOSS_FIXED, loss_bound
from ..bounds.test_set import UNSEEN
from ..datasets.labels import loosely, where
from ..reading import cells
from ..validity.marks import refuse_upside_down
from ..validity.repeats import refuse_repeated_examples
from .certificates import Comparison
from .groups import BY_GROUP, GROUPING_FIXED, GROUPS_COMPLETE, Groups
from .mistakes import RIGHT, WRONG, YES_OR_NO

CLUSTERS_IN_GROUP = "A group's bound is on a new cluster that has rows in that group, and counts only those rows."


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


def certify_losses(
    losses: dict[Any, np.ndarray],
    groups: Groups,
    clusters: np.ndarray | None,
    ids: pd.Series | None,
    *,
    delta: float,
    tried: int,
    two_sided: bool,
    method: str,
) -> dict[Any, Comparison]:
    """For each group, the models' certificates. McNemar's test needs independent marks, so there are no pairs."""
    if ids is not None:
        refuse_repeated_examples(ids, groups.index_of_row, clusters)
    candidates = check_tried(tried) * len(losses)
    sampling: tuple[str, ...] = (IID,) if clusters is None else (IID_CLUSTERS, DRAWN_WHOLE)
    if groups.index_of_row is not None:
        by_cluster = (*sampling, CLUSTERS_IN_GROUP, GROUPS_COMPLETE.format("cluster"), GROUPING_FIXED)
        sampling = BY_GROUP if clusters is None else by_cluster
    assumptions = (*sampling, UNSEEN, LOSS_FIXED, *candidates_fixed(candidates))
    shares = candidates * len(groups.rows)

    results = {}
    for group, rows in groups.rows.items():
        units = None if clusters is None else clusters[rows]
        bounds = {
            model: loss_bound(loss[rows], clusters=units, delta=delta, tried=shares, two_sided=two_sided, method=method)
            for model, loss in losses.items()
        }
        results[group] = Comparison({model: replace(c, assumptions=assumptions) for model, c in bounds.items()}, ())
    return results
