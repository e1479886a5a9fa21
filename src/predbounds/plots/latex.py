"""A table as TeX that needs only booktabs. The user's text stays text."""

import math
import re
import textwrap
from collections.abc import Collection
from decimal import ROUND_FLOOR, Decimal
from typing import Any

import pandas as pd

from .tables import Direction, rounded

_COLUMN = 50  # the characters that fit across one column of a two-column paper
# Characters that mean something to TeX, or that pdflatex lacks in text.
_TEX = {sign: rf"\{sign}" for sign in "&%$#_{}"} | {sign: f"${sign}$" for sign in "<>|"}
_TEX |= {"\\": r"\textbackslash ", "~": r"\textasciitilde "} | dict.fromkeys("^\u0302", r"\textasciicircum ")
_TEX |= {"\xa0": "~", "\n": " ", "\r": " ", "−": "$-$"}
_GREEK = "α alpha β beta γ gamma δ delta ε varepsilon η eta λ lambda μ mu σ sigma Σ Sigma Φ Phi"
_SYMBOLS = f"{_GREEK} ≤ le ≥ ge ≈ approx √ surd ‖ | → to".split()
_TEX |= {sign: rf"$\{name}$" for sign, name in zip(_SYMBOLS[::2], _SYMBOLS[1::2], strict=True)}


def as_latex(
    table: pd.DataFrame, direction: Direction, labels: dict[Any, str], best: Collection[Any], published: Collection[Any]
) -> str:
    """The tabular. `labels` replace names, in the headings and in the cells."""
    columns = [_column(column, direction, labels, name in published) for name, column in table.items()]
    _mark_best(columns, table, best, direction)
    sides = "".join("r" if kind.kind in "iuf" or name in published else "l" for name, kind in table.dtypes.items())
    rows = [[_heading(labels.get(name, name)) for name in table], *zip(*columns, strict=True)]
    # After the \\ that ends a row, TeX would take a [ or a * for its argument.
    head, *body = (re.sub(r"^(?=\s*[\[*])", "{}", " & ".join(row)) + r" \\" for row in rows)
    lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def in_float(tabular: str, caption: str, name: str) -> str:
    """Under a caption, which is TeX already. A wide table spans both columns of a paper that has two."""
    rows = [map(_printed_length, line.split(" & ")) for line in tabular.splitlines() if line.endswith(r" \\")]
    kind = "table*" if sum(max(lengths) + 2 for lengths in zip(*rows, strict=True)) > _COLUMN else "table"
    label = re.sub(r"[^A-Za-z0-9_-]", "-", name)
    style = r"\centering\small\setlength{\tabcolsep}{4pt}"
    return f"\\begin{{{kind}}}\n{style}\n\\caption{{{caption}}}\n\\label{{tab:{label}}}\n{tabular}\\end{{{kind}}}\n"


def _printed_length(cell: str) -> int:
    return max(len(re.sub(r"\\[a-zA-Z]+|[{}$]", "", line)) for line in cell.split(r"\\"))


def _mark_best(columns: list[list[str]], table: pd.DataFrame, best: Collection[Any], direction: Direction) -> None:
    """Bold for each row's tightest bound, and for any that is printed the same."""
    rivals = {j: pd.to_numeric(cells, errors="coerce") for j, (name, cells) in enumerate(table.items()) if name in best}
    for i in range(len(table)):
        row = {j: float(cells.iloc[i]) for j, cells in rivals.items() if pd.notna(cells.iloc[i])}
        ranked = sorted((-v if direction(table.columns[j], v) == ROUND_FLOOR else v, j) for j, v in row.items())
        for j in [j for j in row if columns[j][i] == columns[ranked[0][1]][i]]:
            columns[j][i] = rf"\textbf{{{columns[j][i]}}}"


def _column(column: pd.Series, direction: Direction, labels: dict[Any, str], published: bool) -> list[str]:
    """Numbers get the same decimals all the way down, so that their points line up."""
    numbers = [abs(v) for v in column if isinstance(v, float) and math.isfinite(v)]
    largest = max(numbers, default=0)
    places = 0 if largest > 1 and all(v.is_integer() for v in numbers) else 4 if largest < 10 else 1

    def cell(value: Any) -> str:
        if isinstance(value, float) and math.isfinite(value):
            number = Decimal(str(value)) if published else rounded(value, places, direction(column.name, value))
            return f"{number:f}".replace("-", "$-$")
        return "" if pd.isna(value) is True else latex_text(labels.get(str(value), value))

    return [cell(value) for value in column]


def _heading(name: Any) -> str:
    """A long heading is stacked, so that it does not set its column's width."""
    lines = [latex_text(line) for line in textwrap.wrap(str(name), 12, break_long_words=False)]
    return r"\shortstack{" + r"\\{}".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def latex_text(text: Any) -> str:
    return str(text).translate(str.maketrans(_TEX))
