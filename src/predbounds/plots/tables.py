"""A table as text, for a spreadsheet or for a paper. However few its digits, no bound comes out too tight."""

import math
import re
import textwrap
from collections.abc import Callable, Collection
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

import pandas as pd

from .. import _words

Direction = Callable[[Any, float], str]  # from a column's name and a number in it to a rounding mode

_LOWER = re.compile(r"(?!.*(upper|at most)).*(?<![a-z])(lower|at least|accuracy)", re.I)
# Characters that mean something to TeX, or that pdflatex lacks in text.
_TEX = {sign: rf"\{sign}" for sign in "&%$#_{}"}
_TEX |= {"\\": r"\textbackslash ", "~": r"\textasciitilde ", "^": r"\textasciicircum ", "\n": " ", "\r": " "}
_TEX |= {sign: f"${sign}$" for sign in "<>|"} | {"−": "$-$", "√": r"$\surd$", "\u0302": r"\textasciicircum "}
_SYMBOLS = (
    "α alpha β beta γ gamma δ delta ε varepsilon η eta λ lambda μ mu σ sigma Σ Sigma Φ Phi ≤ le ≥ ge ≈ approx ‖ | → to"
)
_TEX |= {sign: rf"$\{name}$" for sign, name in zip(_SYMBOLS.split()[::2], _SYMBOLS.split()[1::2], strict=True)}


def percent(bound: float, *, up: bool = True) -> str:
    """A bound as a percentage for a title or a sentence, rounded outward.

    Parameters
    ----------
    bound : a probability.
    up : False for a lower bound.

    Returns
    -------
    Text with two decimals, or three significant digits if that is finer.

    Examples
    --------
    >>> pb.plots.percent(0.051947), pb.plots.percent(0.0000123456, up=False)
    ('5.20%', '0.00123%')
    """
    return f"{_words.percent(bound, up=up)}%"


def directions(table: pd.DataFrame, paper: pd.DataFrame, upper: Collection[str], lower: Collection[str]) -> Direction:
    """Which way a cell is rounded: as the caller says, or else down for a lower bound and up for all the rest."""
    if unknown := [name for name in (*upper, *lower) if name not in [*table, *paper]]:
        raise ValueError(f"upper and lower must name columns of the table, which has no {unknown[0]!r}.")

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


def as_csv(table: pd.DataFrame, digits: int | None, direction: Direction) -> str:
    """With `digits` significant digits, or all of them, and with no text that a spreadsheet would run."""

    def cell(value: Any, name: Any = None) -> Any:
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return f"'{value}"
        if digits and name is not None and isinstance(value, float) and math.isfinite(value):
            places = max(digits - 1 - Decimal(repr(float(value))).adjusted(), 0)
            return float(_rounded(value, places, direction(name, value)))
        return value

    rows = [list(map(cell, row, table)) for row in table.astype(object).to_numpy().tolist()]
    return str(
        pd.DataFrame(rows, dtype=object, columns=table.columns.map(cell)).to_csv(index=False, lineterminator="\n")
    )


def as_latex(table: pd.DataFrame, direction: Direction, caption: str, label: str) -> str:
    """A booktabs table, inside a float if it has a caption."""
    columns = [_latex_column(column, direction) for _, column in table.items()]
    sides = "".join("r" if kind.kind in "iuf" else "l" for kind in table.dtypes)
    # After the \\ that ends a row, TeX would take a [ or a * for its argument.
    head, *body = (
        re.sub(r"^(?=\s*[\[*])", "{}", " & ".join(row)) + r" \\"
        for row in [[_latex_heading(name) for name in table], *zip(*columns, strict=True)]
    )
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    if caption:
        named = r"\label{tab:" + re.sub(r"[^A-Za-z0-9_-]", "-", label) + "}"
        lines = [
            r"\begin{table}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_latex_text(caption)}}}",
            named,
            *lines,
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def summary_of_runs(table: pd.DataFrame) -> pd.DataFrame:
    """What a paper shows of a table from `run`: each procedure's mean bound on each data set."""
    return table.pivot_table("upper", "dataset", "procedure", sort=False).rename_axis(columns=None).reset_index()


def _rounded(value: float, places: int, rounding: str) -> Decimal:
    exact = Decimal(f"{value:.15g}")  # the last bit of 0.1 + 0.2 is noise, and must not make it 0.3001
    return exact if exact.adjusted() > 15 else exact.quantize(Decimal(1).scaleb(-places), rounding)


def _latex_column(column: pd.Series, direction: Direction) -> list[str]:
    """Numbers get the same decimals all the way down, so that their points line up."""
    numbers = [abs(v) for v in column if isinstance(v, float) and math.isfinite(v)]
    largest = max(numbers, default=0)
    places = 0 if largest > 1 and all(v.is_integer() for v in numbers) else 4 if largest < 10 else 1

    def cell(value: Any) -> str:
        if isinstance(value, float) and math.isfinite(value):
            return f"{_rounded(value, places, direction(column.name, value)):f}".replace("-", "$-$")
        return "" if pd.isna(value) is True else _latex_text(value)

    return [cell(value) for value in column]


def _latex_heading(name: Any) -> str:
    """A long heading is stacked, so that it does not set its column's width."""
    lines = [_latex_text(line) for line in textwrap.wrap(str(name), 12, break_long_words=False)]
    return r"\shortstack{" + r"\\{}".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def _latex_text(text: Any) -> str:
    return str(text).translate(str.maketrans(_TEX))
