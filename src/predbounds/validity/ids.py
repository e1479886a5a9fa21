"""The signs in a column that names things: it numbers the rows, or it gives several rows one source."""

import math
import re

import numpy as np
import pandas as pd
from scipy.special import betaln, rel_entr

from .._messages import either
from .._trust import refuse
from ..reading import cells
from ..reading.names import KIND, PERSON, SERIAL, is_id_name, words
from .copies import value_codes
from .seeds import sorted_by_class

_MANY = 10  # repeated rows: fewer can hardly move a bound
_CHANCE = 1e-6  # that independent draws give any one piece of evidence
_FIRST, _LAST = 9e8, 22e8  # Unix times, from 1998 to 2039
# These match the `words` of a name.
_ROW = re.compile(r"unnamed \d+|level 0|(row|record|serial|sample|case|sr?)( code)? ?(no|nr|num|number)|row")
_PERSON_ID = re.compile(f"id|mrn|ptid|u?({PERSON}) ?(id|no|nr|nbr|num|number)|id ({PERSON})")
_TIME = re.compile(r"\b(date|datetime|timestamp)\b")
_UNIT = re.compile(  # a source in one table, and a feature in the next
    "(name|e ?mail|eid|case|animal|mouse|family|household|account|device|session|visit|group|cluster|lesion|video"
    f"|recording|slide|document)( ?({SERIAL}))?"
)


def may_name_things(name: str, column: pd.Series) -> bool:
    """A quick way past most columns: measurements or a few values, under no telling name, show none of these signs."""
    if _PERSON_ID.fullmatch(word := words(name)) or _TIME.search(word):
        return True
    if column.dtype.kind == "f":
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return bool(_ticks(values) or (values > _FIRST).any() or not (values[:100] > np.floor(values[:100])).any())
    return bool(value_codes(column).max() + 1 >= _MANY)


def numbers_rows(name: str, column: pd.Series) -> bool:
    """Whether these are whole numbers, nearly all different, and named as ids or too close together to be draws.

    They are read as a learner reads them, so 007 is a number, and a few gaps or repeats hide nothing.
    """
    if column.dtype.kind == "f" and _ticks(column.to_numpy(dtype=float, na_value=np.nan)):
        return True
    if len(column) < _MANY or column.dtype.kind not in "iufO" or not any(map(_is_whole, column.iloc[:100])):
        return False
    numbers = cells.numbers(column)[0]
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) < len(column) / 2 or not (np.abs(values) < 2**63).all() or (values % 1).any():
        return False
    if len(values) > 2 * _MANY and np.mean(np.diff(numbers) == 1) > 0.9:  # it may start again, as after pd.concat
        return True
    if len(values) < 0.95 * len(column):
        return False
    steps = (values - values.min()).astype(np.uint64)
    places = float(steps.max() // np.gcd.reduce(steps)) + 1
    # No distribution on so many places gives draws that all differ as often as the uniform one does.
    log_chance = np.log1p(-np.arange(len(values)).clip(max=places - 1) / places).sum()
    log_chance -= math.log(len(column) + 1) + betaln(len(values) + 1, len(column) - len(values) + 1)  # C(m, d) ways
    return bool(is_id_name(name) or _ROW.fullmatch(words(name)) or log_chance < math.log(_CHANCE))


def _ticks(values: np.ndarray) -> bool:
    """Whether the first rows go by equal steps, as the seconds of a recording do."""
    steps = np.diff(np.nan_to_num(values[: 4 * _MANY]).clip(-1e300, 1e300))
    return bool(len(steps) > 2 * _MANY and np.ptp(steps) < abs(steps[0]) / 20)


def _is_whole(cell: object) -> bool:
    return np.isscalar(cell) and (cells.number(cell) or 0.5) % 1 == 0


def _is_clock(name: str, column: pd.Series) -> bool:
    """Times that a model can use. As text they are mere categories, which tell it nothing unless they recur."""
    if "birth" in words(name) or column.isna().all():
        return False
    timed = column.dtype.kind == "M" or _TIME.search(words(name))
    if column.dtype.kind not in "Miuf":
        return bool(timed and _MANY <= column.astype(str).nunique() <= len(column) / 2)
    unix = not timed and any(_FIRST * unit < column.min() <= column.max() < _LAST * unit for unit in (1, 1e3, 1e6, 1e9))
    return bool((timed or unix) and column.nunique() >= _MANY)


def _in_order_of(column: pd.Series) -> np.ndarray:
    """Positions. Ties are shuffled, so that the table's own order shows no pattern."""
    times = column if column.dtype.kind in "Miuf" else column.astype(str)
    return times.reset_index(drop=True).sample(frac=1, random_state=0).sort_values(kind="stable").index.to_numpy()


def refuse_numbering(name: str, column: pd.Series, labels: np.ndarray) -> None:
    """A row's number or time is harmless unless it tells of the class, since new rows will not be numbered that way."""
    if numbers_rows(name, column):
        m, in_order = len(labels), labels[np.argsort(cells.numbers(column)[0])]
        common = in_order == np.bincount(labels).argmax()
        drift = np.abs(np.cumsum(common - common.mean())).max()  # Kolmogorov and Smirnov's statistic
        tells = 2 * drift**2 > m * common.var() * math.log(2 / _CHANCE) or _agree(in_order[1:], in_order[:-1])
        evidence = "numbers the rows, in an order that tells of their class"
    else:
        tells = _is_clock(name, column) and sorted_by_class(labels[_in_order_of(column)])
        evidence = "holds times, by which the classes come one after another"
    if tells:
        refuse(
            "columns",
            f"Column {name!r} {evidence}. A model can read the class from it, which it cannot do for a new row. "
            "Leave that column out.",
        )


def refuse_repeated_ids(name: str, column: pd.Series, labels: np.ndarray) -> None:
    """Refuse a column that gives several rows one source."""
    if _names_sources(name, column, labels):
        mend = either(
            f"Pass cluster={name!r} to load_dataset, or give holdout that column as clusters=, and not as a feature.",
            f"Add --cluster {name!r}.",
        )
        refuse(
            "independence",
            f"Column {name!r} has {column.nunique():,} values in {len(labels):,} rows, so several rows seem to come "
            "from one source. Those are one draw, with or without the column, and to count each makes the bound too "
            f"small. {mend}",
        )


def _names_sources(name: str, column: pd.Series, labels: np.ndarray) -> bool:
    """A feature such as a shop's id repeats too. So the less its name says, the more its rows must show."""
    word = words(name)
    certain = _PERSON_ID.fullmatch(word)
    kind = re.search(rf"\b({KIND}|item)\b", word)  # among scored rows, though, an item is an example
    named = not kind and (is_id_name(name) or re.fullmatch(f"({PERSON})( ?({SERIAL}))?", word))
    if column.dtype.kind == "f" and not certain and (column.iloc[:100] % 1 > 0).any():
        return False
    known = column.notna().to_numpy()
    ids, labels = value_codes(column[known]), labels[known]
    sizes = np.bincount(ids)
    if len(ids) - len(sizes) < min(_MANY, len(column) / 4) or len(sizes) < 2:
        return False
    many = len(sizes) >= max(_MANY, math.sqrt(len(ids)))
    too_even = len(sizes) >= 2 * _MANY and sizes.var() < (sizes.mean() - 1) / 5  # drawn counts vary as Poisson's do
    if certain or not (named or (many and (too_even or _UNIT.fullmatch(word)))):
        return bool(certain)
    order = np.argsort(ids, kind="stable")
    same_id = np.diff(ids[order]) == 0
    first, second = labels[order[:-1][same_id]], labels[order[1:][same_id]]
    one_class_each = len(sizes) >= _MANY and np.mean(first == second) > 0.95
    return bool(((named and many) or one_class_each) and _agree(first, second))


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether paired rows share a class far more often than any two rows do, by a Chernoff bound."""
    shares = np.bincount(np.r_[first, second]) / (2 * len(first))
    chance, seen = float(shares @ shares), float(np.mean(first == second))
    nats = len(first) * rel_entr([seen, 1 - seen], [chance, 1 - chance]).sum()
    return bool(seen > chance and nats > -math.log(_CHANCE))
