"""Which example a row is: columns must list the examples in one order, and each example once."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .._words import counted
from ..bounds._draws import warn_of_lookalikes
from ..datasets.labels import label
from ..reading import cells
from ..reading.cells import where
from ..reading.names import fold, is_id_name

_NAMES_AN_EXAMPLE = re.compile(r"(.*[\W_])?(question|prompt|problem|query|item|example|patient|image|file(name)?)")
_FEWEST_EXAMPLES = 3  # a column with fewer values is a flag or a setting
_SAMPLED_ROWS = 1000


def check_order(columns: Mapping[str, Any]) -> None:
    """Refuse pandas columns whose indexes show that their rows are in different orders.

    To align them would be a guess: the index 0, 1, 2, … may name the examples, or merely count the rows.
    """
    indexes: dict[str, pd.Index] = {}
    for name, column in columns.items():
        if isinstance(column, pd.Series | pd.DataFrame) and not any(map(column.index.equals, indexes.values())):
            indexes[name] = column.index.to_flat_index()
    for (first, ours), (second, theirs) in combinations(indexes.items(), 2):
        if len(ours) != len(theirs):
            continue  # refused later, with the lengths
        shared = ours.isin(theirs)
        if any(index.equals(pd.RangeIndex(len(index))) for index in (ours, theirs)):
            # A count of the rows overlaps a test set's index by chance. Only a full match means anything.
            reordered = shared.all() and theirs.isin(ours).all()
        else:
            reordered = (ours[shared].to_numpy() != theirs[shared].to_numpy()).any()
        if reordered:
            raise ValueError(
                f"{second} has the index of {first} in another order. If the index names the examples, align them "
                "with .reindex(). If the rows are in the right order as they stand, pass .to_numpy()."
            )


def check_ids(ids: pd.Series, groups: np.ndarray | None, clusters: np.ndarray | None = None) -> None:
    """Refuse an example that would count as two draws. Within one cluster it may repeat."""
    if (repeat := first_repeat(ids, groups, clusters)) is None:
        if ids.dtype.kind == "O":
            named = ids[ids.notna() & (ids != "")].drop_duplicates()
            warn_of_lookalikes(repr(ids.name), named.tolist(), lambda i: where(ids, (ids == named.iloc[i]).argmax()))
        return
    if clusters is not None:
        raise ValueError(
            f"{repeat}. Clusters that share an example are not independent: give --cluster the unit that was drawn. "
            "If the ids only number the rows of each cluster, leave out --id."
        )
    raise ValueError(
        f"{repeat}. Repeats are not new examples: keep one row for each, average them with --cluster {ids.name!r} "
        "(loss_bound in Python), or score the runs apart with --by (score_by)."
    )


def first_repeat(ids: pd.Series, groups: np.ndarray | None, clusters: np.ndarray | None = None) -> str | None:
    """In words, the first id that occurs twice in one group, or in two of its clusters. Blank ids identify nothing."""
    if ids.dtype.kind == "O" and ".0" in "".join(map(str, ids.to_numpy())):  # 7.0 is 7
        ids = ids.map(label)
    if pd.Index(ids).is_unique:
        return None
    keys = ids if groups is None else pd.DataFrame({"id": ids.array, "group": groups}, index=ids.index)
    repeats = keys.duplicated().to_numpy()
    if clusters is not None:
        repeats = repeats & ~pd.DataFrame({"id": ids.array, "cluster": clusters}).duplicated().to_numpy()
    if repeats.any():
        repeats = repeats & (ids.notna() & (ids != "")).to_numpy(dtype=bool)
    if not repeats.any():
        return None
    first = repeats.argmax()
    return (
        f"{ids.name!r} repeats {'' if clusters is None else 'across clusters '}in {counted(repeats.sum(), 'row')}, "
        f"first with {cells.text(ids.iloc[first])!r:.60} at {where(ids, first)}"
    )


def unnoticed_repeats(
    columns: Iterable[pd.Series], groups: np.ndarray | None, clusters: np.ndarray | None
) -> Iterator[tuple[Any, str]]:
    """The name and the first repeat of each column that suggests fewer draws than were counted.

    With clusters, that is a column with one value in each: it names a larger unit, as a passage does for its questions.
    """
    if clusters is None:
        for column in columns:
            if may_name_examples(column, groups) and (repeat := first_repeat(column, groups)):
                yield column.name, repeat
        return
    firsts = np.unique(clusters, return_index=True)[1]
    for column in columns:
        if may_name_examples(column.iloc[firsts], None if groups is None else groups[firsts]):
            values = pd.factorize(column)[0]
            if (values == values[firsts][clusters]).all() and (repeat := first_repeat(column, groups, clusters)):
                yield column.name, repeat


def may_name_examples(column: pd.Series, groups: np.ndarray | None) -> bool:
    """Whether a repeat in this column suggests the same example again, and not a shared category or measurement."""
    if is_id_name(str(column.name)) or _NAMES_AN_EXAMPLE.fullmatch(fold(str(column.name))):
        return _may_repeat(column)
    values = map(cells.text, column.iloc[:_SAMPLED_ROWS].unique())
    sample = [text for text in values if text.lower() not in cells.GAP_WORDS]
    numbers = [cells.number(text.replace(",", ".")) for text in sample]
    if not sample or (None not in numbers and any(number and number % 1 for number in numbers)):
        return False  # blanks, or scores
    if not _may_repeat(column):
        return False
    index, found = pd.factorize(column, use_na_sentinel=False)
    # Groups are bounded apart, so a value in two groups counts as two.
    keys = index if groups is None else pd.factorize(groups * len(found) + index)[0]
    copies = np.bincount(keys)
    each_group = len(copies) / (1 if groups is None else groups.max() + 1)
    if each_group < _FEWEST_EXAMPLES:
        return False
    many = each_group >= copies.mean()  # more values than copies of each: too many for categories
    usual = np.bincount(copies).argmax()
    if usual > 1 and np.mean(copies == usual) >= 0.8 and (many or each_group >= 10):  # each was run k times
        return True
    if None not in numbers:  # ages and counts repeat by chance, but seldom on adjacent rows
        return bool(many and np.count_nonzero(np.diff(keys) == 0) > (len(keys) - len(copies)) / 2)
    return bool(many or np.median([len(text) for text in sample]) >= 20)


def _may_repeat(column: pd.Series) -> bool:
    """Text is slow to compare, so try 100√m rows. If one row in 1,000 is a repeat, they miss all with chance e^-10."""
    size = int(100 * len(column) ** 0.5)
    if column.dtype.kind != "O" or size > len(column) / 2:
        return True
    rows = np.sort(np.random.default_rng(0).choice(len(column), size, replace=False))
    return len(set(column.iloc[rows].tolist())) < size
