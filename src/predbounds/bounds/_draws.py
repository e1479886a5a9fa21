"""From a caller's rows to the independent draws that losses.py needs: checks, and each cluster's mean."""

from collections.abc import Callable, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any

import numpy as np

from .._checks import Floats, check_numbers
from .._gaps import GAP_LABELS
from .._messages import suspect
from .._scales import named_as
from .._trust import refuse
from .._words import fold
from ._tails import round_down, round_up


def check_indexes(**columns: Any) -> None:
    """Rows are paired by position, so pandas columns must share their index."""
    indexes = {name: column.index for name, column in columns.items() if hasattr(column, "iloc")}
    if not all(ours.equals(theirs) for ours, theirs in pairwise(indexes.values())):
        raise ValueError(
            f"{' and '.join(indexes)} have different indexes, or the same in another order. If the index names the "
            "examples, align them with .reindex(). If the rows are in the right order as they stand, pass .to_numpy()."
        )


def check_losses(losses: Any, name: str = "losses") -> Floats:
    """One loss in [0, 1] for each row. True and False are 1 and 0."""
    values = np.asarray(losses.tolist() if isinstance(losses, np.ma.MaskedArray) else losses)
    if values.ndim != 1 or not len(values):
        raise ValueError(f"{name} must list one loss for each example, not have shape {values.shape}.")
    if values.dtype.kind not in "biufO":
        check_numbers(name, values)
    if values.dtype.kind == "O":  # None, pandas' NA and text are refused below, by position
        values = np.array([value if hasattr(value, "__float__") else np.nan for value in values])
    values = values.astype(float, copy=False)
    if (bad := ~((values >= 0) & (values <= 1))).any():
        first = bad.argmax()
        if np.isnan(values[first]):
            raise ValueError(f"{name} has no number at position {first}. Score that row, or give it the worst loss, 1.")
        raise ValueError(
            f"{name} holds {values[first]} at position {first}, outside [0, 1]. Rescale or clip the loss, by limits "
            "that were fixed without these examples."
        )
    # Only a suspicion, since 1 − credit keeps the name of its column.
    if named_as(title := getattr(losses, "name", "")) == "credit" and values.mean() < 0.5:
        suspect(f"{name} is named {title!r}, as if 1 were best. Pass 1 − credit, and rename it if you have done so.")
    return values


def cluster_means(losses: Floats, clusters: Any) -> tuple[Floats, Floats, Floats]:
    """Each cluster's mean loss: as computed, rounded down, and rounded up."""
    index = _cluster_index(clusters, len(losses))
    sizes = np.bincount(index)
    means, error = np.bincount(index, losses) / sizes, (sizes + 1) * np.finfo(float).eps
    return means, round_down(means, error), round_up(means, error)


def _cluster_index(clusters: Any, rows: int) -> np.ndarray:
    """Each row's cluster, counted from 0."""
    listed = hasattr(clusters, "__len__") and not isinstance(clusters, str | bytes | Mapping | Set)
    if not listed or getattr(clusters, "ndim", 1) != 1:
        raise ValueError(f"clusters must list one name for each loss, in their order, not be {clusters!r:.60}.")
    if len(clusters) != rows:
        raise ValueError(f"clusters has {len(clusters):,} names for {rows:,} losses. Give one for each.")
    if type(clusters) is np.ndarray and clusters.dtype.kind in "iu":
        return np.unique(clusters, return_inverse=True)[1]
    names = clusters.tolist() if hasattr(clusters, "tolist") else clusters
    return number_clusters("clusters", names, "position {}".format)


def number_clusters(subject: str, names: Sequence[Any], place: Callable[[Any], str]) -> np.ndarray:
    """Each row's cluster, counted from 0, once the names are checked. `place` says where a row is."""
    numbers: dict[Any, int] = {}
    try:
        index = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    except TypeError:
        raise ValueError("clusters must hold names, such as numbers, strings or tuples, and not lists.") from None
    check_cluster_names(subject, list(numbers), lambda number: place((index == number).argmax()))
    return index


def check_cluster_names(subject: str, names: Sequence[Any], place: Callable[[int], str]) -> None:
    """Refuse a gap. To make each such row a cluster might split one draw, and to pool them might merge several."""
    for number, name in enumerate(names):
        for part in name if isinstance(name, tuple) else [name]:
            if (word := _text(part).strip()).lower() in GAP_LABELS or word == "NaT":  # Nat is somebody's name
                rename = f" If {word!r} is a cluster's name, rename it." if word and isinstance(part, str) else ""
                raise ValueError(
                    f"{subject} names no cluster at {place(number)}. Fill it in: a row that was drawn alone needs a "
                    f"name of its own.{rename}"
                )
    if len({isinstance(name, str) for name in names}) > 1:
        raise ValueError(f"{subject} mixes text with other names, so 7 and '7' would be two clusters. Use one type.")
    refuse_lookalikes(subject, names, place)


def refuse_lookalikes(subject: str, names: Sequence[Any], place: Callable[[int], str]) -> None:
    """Refuse distinct names that may be one draw, spelt in two ways. To merge them could be as wrong as to split it."""
    text = "\0".join(map(_text, names))  # all at once, which is several times faster
    keys = fold(text).replace(" \0", "\0").replace("\0 ", "\0").split("\0")
    if not (alike := len(keys) - len(set(keys))):
        return
    seen: dict[str, int] = {}
    j = next(j for j, key in enumerate(keys) if seen.setdefault(key, j) != j)
    i = seen[keys[j]]
    message = (
        f"{subject} holds {names[i]!r:.60} at {place(i)} and {names[j]!r:.60} at {place(j)}. If they are one name, "
        "to count two draws makes the bound too small: spell them alike."
    )
    if alike * 100 < len(keys):  # among many random names, a few look alike by chance
        suspect(message)
    else:
        refuse("independence", message)


def _text(name: Any) -> str:
    if isinstance(name, tuple):
        return "|".join(_text(part).strip() for part in name)
    return (name.decode(errors="backslashreplace") if isinstance(name, bytes) else str(name)).replace("\0", "")
