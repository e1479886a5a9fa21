"""What `score` says beside its result: what it read, and what should make the user look again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .output import tell

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ..scoring import Comparison
    from ..scoring.groups import Groups

_MOST_NOTES = 3  # of one kind


def tallies(table: pd.DataFrame, losses: dict[str, np.ndarray], clusters: np.ndarray | None) -> None:
    """Say what was counted. A model's losses are True and False if it was marked right or wrong."""
    import numpy as np

    from .._words import counted
    from ..datasets.labels import label

    def tally(model: str) -> str:
        if losses[model].dtype != bool:
            return f"{model!r} gives a mean loss of {losses[model].mean():.4g} a row"
        blanks = sum(n for cell, n in table[model].value_counts(dropna=False).items() if not label(cell))
        return f"{model!r} has {counted(losses[model].sum(), 'error')} and {counted(blanks, 'blank')}"

    tell("note", f"Read {counted(len(table), 'row')}: {'; '.join(map(tally, losses))}.")
    if clusters is not None and np.ptp(sizes := np.bincount(clusters)):
        tell(
            "note",
            f"The clusters have {sizes.min():,} to {sizes.max():,} rows, and each counts once. So the bound is on a "
            "new cluster's mean loss, and a new row's expected loss may be higher.",
        )


def baselines(column: pd.Series, results: dict[Any, Comparison], groups: Groups, clusters: np.ndarray | None) -> None:
    """Compare each group's bounds with a guess of that group's commonest class."""
    from .._words import counted
    from ..datasets.labels import true_labels
    from ..scoring.baseline import baseline_note

    truth, found = true_labels(column), []
    for group, rows in groups.rows.items():
        classes = truth.index_of_row[rows]
        if group is not None and classes.min() == classes.max():
            continue  # grouped by class, for each class's error: a guess that knows the group knows the answer
        bounds = {f"the bound for {model!r}": c.upper for model, c in results[group].certificates.items()}
        if note := baseline_note(
            truth._replace(index_of_row=classes), bounds, None if clusters is None else clusters[rows]
        ):
            found.append(note if group is None else f"In {group}: {note}")
    for note in found[:_MOST_NOTES]:
        tell("note", note)
    if found[_MOST_NOTES:]:
        tell("note", f"Guessing also does as well as a bound in {counted(len(found) - _MOST_NOTES, 'other group')}.")
