"""A table as text, for a spreadsheet or for a paper. However few its digits, no bound comes out too tight."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

import pandas as pd

from .. import _words

Direction = Callable[[Any, float], str]  # from a column's name and a number in it to a rounding mode

_LOWER = re.compile(r"(?!.*(upper|at most)).*(?<![a-z])(lower|at least|accuracy)", re.I)


def percent(bound: float, *, up: bool = True) -> str:
    """A bound as a percentage for a title or a sentence, rounded outward.

    Parameters
    ----------
    bound : float
        A probability.
    up : bool
        False for a lower bound.

    Returns
    -------
    str
        Text with two decimals, or three significant digits if that is finer.

    Examples
    --------
    >>> pb.plots.percent(0.051947), pb.plots.percent(0.0000123456, up=False)
    ('5.20%', '0.00123%')
    """
    return f"{_words.percent(bound, up=up)}%"


def name_deltas(table: pd.DataFrame, *columns: str | None) -> pd.DataFrame:
    """If δ varies, add it to the names in the first of these columns that decides it, or else in the last."""
    present = [column for column in columns if column]
    if "delta" not in table or table["delta"].nunique() < 2 or "delta" in present or not present:
        return table
    column = next((c for c in present if table.groupby(c)["delta"].nunique().max() == 1), present[-1])
    pairs = zip(table[column], table["delta"], strict=True)
    return table.assign(**{column: [n if "δ" in str(n) or pd.isna(d) else f"{n} (δ\xa0=\xa0{d:g})" for n, d in pairs]})


def delta_labels(table: pd.DataFrame) -> dict[Any, str]:
    """For a `paper` that was pivoted from a table of runs: the label of each name that has a δ of its own."""
    keys = [key for key in ("dataset", "procedure") if key in table]
    named = name_deltas(table, *keys)
    labels = {(name, label) for key in keys for name, label in zip(table[key], named[key], strict=True)}
    counts = Counter(name for name, _ in labels)
    return {name: label for name, label in labels if counts[name] == 1 and label != name}


def directions(table: pd.DataFrame, paper: pd.DataFrame, upper: Collection[str], lower: Collection[str]) -> Direction:
    """Which way a cell is rounded: as the caller says, or else down for a lower bound and up for all the rest."""

    def by_name(name: Any) -> str:
        down = name in lower or (name not in upper and _LOWER.match(str(name)))
        return ROUND_FLOOR if down else ROUND_CEILING

    # A pivot renames the columns, so a number in `paper` goes the way of the column that it came from.
    sources = [table.select_dtypes("floating")]
    if {"dataset", "procedure"} <= set(table):
        sources += [table.groupby(keys)[list(sources[0])].mean() for keys in ("procedure", ["dataset", "procedure"])]
    origin = {value: by_name(name) for part in sources for name, column in part.items() for value in column}

    def direction(name: Any, value: float) -> str:
        return by_name(name) if name in [*upper, *lower, *table] else origin.get(value, by_name(name))

    return direction


def as_csv(table: pd.DataFrame, digits: int | None, direction: Direction, published: Collection[Any]) -> str:
    """With `digits` significant digits, or all of them, and with no text that a spreadsheet would run."""

    def cell(value: Any, name: Any = None) -> Any:
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return f"'{value}"
        if digits and name not in (None, *published) and isinstance(value, float) and math.isfinite(value):
            places = max(digits - 1 - Decimal(repr(float(value))).adjusted(), 0)
            return float(rounded(value, places, direction(name, value)))
        return value

    rows = [list(map(cell, row, table)) for row in table.astype(object).to_numpy().tolist()]
    return pd.DataFrame(rows, dtype=object, columns=table.columns.map(cell)).to_csv(index=False, lineterminator="\n")


def summary_of_runs(table: pd.DataFrame, labels: dict[Any, str]) -> pd.DataFrame:
    """What a paper shows of a table from `run`: each procedure's mean bound on each data set, at each δ."""
    named = name_deltas(table, "dataset", "procedure")[["dataset", "procedure", "upper"]]
    named = named.replace({label: name for name, label in labels.items()})  # so that `best` can name them
    return named.pivot_table("upper", "dataset", "procedure", sort=False).rename_axis(columns=None).reset_index()


def rounded(value: float, places: int, rounding: str) -> Decimal:
    exact = Decimal(f"{value:.15g}")  # the last bit of 0.1 + 0.2 is noise, and must not make it 0.3001
    return exact if exact.adjusted() > 15 else exact.quantize(Decimal(1).scaleb(-places), rounding)
