"""What a label is, for scoring and for learning alike."""

import math
import re
import unicodedata
import warnings
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from . import cells
from .names import counted, fold

_MANY_CLASSES = 20
_POINT_OR_EXPONENT = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d*|\.\d+[eE][+-]?\d\d?)")


def label(cell: Any, *, codes: bool = False) -> str:
    """A label's name, or "" if it is missing. 1.0 is "1", but codes such as 007 and 1.10 stay as they are."""
    if not isinstance(cell, str):
        return "" if (name := cells.text(cell)) == cells.MISSING else name
    name = unicodedata.normalize("NFC", cell.strip())
    if (
        "." in name
        and not codes
        and _POINT_OR_EXPONENT.fullmatch(name)
        and Decimal(name) == (whole := int(Decimal(name)))
    ):
        return str(whole)
    return name


def are_codes(column: Any, spellings: Iterable[Any]) -> bool:
    """Whether true labels hold two decimal spellings of one number, as 250.0 and 250.00: then none is respelled."""
    dotted = {cell.strip() for cell in spellings if isinstance(cell, str) and "." in cell}
    codes = len(set(map(label, dotted))) < len({label(cell, codes=True) for cell in dotted})
    if codes:
        warnings.warn(f"{column!r} spells a number in two ways, so its labels are read as codes.", stacklevel=2)
    return codes


def loosely(name: str) -> Any:
    """What a label has in common with its likely misspellings: Cat and cat., or 07 and 7."""
    value = cells.number(name.replace(",", "."))
    return fold(name).rstrip(".") if value is None or math.isnan(value) else value


def lookalikes(names: Iterable[str]) -> tuple[str, str] | None:
    """Two labels that differ only in their spelling, if there are any."""
    seen: dict[Any, str] = {}
    for name in names:
        if (other := seen.setdefault(loosely(name), name)) != name:
            return other, name
    return None


def fractional_share(index: np.ndarray, names: list[str]) -> float:
    """The share of rows whose label is a number with a fraction."""
    values = [cells.number(name) if "." in name or "e-" in name else None for name in names]
    return float(np.array([value is not None and value % 1 > 0 for value in values])[index].mean())


def check_labels(column: pd.Series, index: np.ndarray, names: list[str], missing: Iterable[str] = ("",)) -> None:
    """Refuse true labels that are blank or continuous. Row i has the label names[index[i]]."""
    blank = np.isin(np.array(names, dtype=object), list(missing))[index]
    if blank.any():
        raise ValueError(
            f"{column.name!r} has no label in {counted(blank.sum(), 'row')}, first at "
            f"{where(column, blank.argmax())}. Fill them in, or delete rows that are not examples, such as "
            "units or totals."
        )
    if len(names) > min(_MANY_CLASSES, max(len(index) / 2, 2)) and fractional_share(index, names) > 0.5:
        raise ValueError(
            f"{column.name!r} is continuous, with {len(names):,} values such as {names[0]:.20}, and these "
            "bounds are for classes. Bin it, or name a column of classes with --target or --truth."
        )


def where(column: pd.Series, position: Any) -> str:
    """A row as its owner knows it: by its line if it came from a file, and else by its position."""
    if column.index.name in ("line", "record"):
        return f"{column.index.name} {column.index[position]}"
    return f"position {position}"
