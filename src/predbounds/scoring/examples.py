"""Which example a row is: columns must list the examples in one order."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import pandas as pd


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


def index_columns(*columns: Any) -> pd.DataFrame:
    """The named levels of the first pandas index among these columns. They may show that examples repeat."""
    for column in columns:
        if isinstance(column, pd.Series | pd.DataFrame) and (names := [*filter(None, column.index.names)]):
            return column.index.to_frame(index=False)[names]
    return pd.DataFrame()
