"""The bound on the expected loss, for columns of losses or of credit, and for rows that come in clusters."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._checks import Floats, check_tried
from .._words import counted
from ..bounds.certificate import IID, candidates_fixed
from ..bounds.losses import DRAWN_WHOLE, IID_CLUSTERS, LOSS_FIXED, loss_bound
from ..bounds.test_set import UNSEEN
from ..datasets.labels import where
from ..reading import cells
from .certificates import Comparison
from .examples import check_ids
from .groups import BY_GROUP, GROUPING_FIXED, GROUPS_COMPLETE, Groups
from .mistakes import named_as_credit, named_as_mistakes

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
            problem = f"holds {cell!r:.60} at {place}, which is no number. For right-or-wrong marks, use --correct"
        else:
            problem = (
                f"holds {cell:.60} at {place}, outside [0, 1]. Rescale or clip the {noun}, by limits that were fixed "
                "without these examples"
            )
        raise ValueError(f"{column.name!r} {problem}. In all, {counted(bad.sum(), 'row')} cannot be used.")

    name = str(column.name)
    if named_as_mistakes(name) if credit else (named_as_credit(name) and not named_as_mistakes(name)):
        meant, read_as, other = ("worst", "best", "loss") if credit else ("best", "worst", "credit")
        warnings.warn(
            f"{name!r} is named as if 1 were {meant}, but --{noun} reads 1 as {read_as}. If so, use --{other}.",
            stacklevel=2,
        )
    return 1 - values if credit else values


def _fraction(cell: Any) -> float:
    """A cell such as True, 0,7 or 70% as a number, or NaN. In [0, 1] a comma can only be a decimal mark."""
    word = cells.text(cell).replace(",", ".")
    value = {"True": 1.0, "False": 0.0}.get(word, cells.number(word.removesuffix("%")))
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
        check_ids(ids, groups.index_of_row, clusters)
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
