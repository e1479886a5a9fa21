"""The signs in a column that names things: it numbers the rows, or it gives several rows one source."""

import math
import re

import numpy as np
import pandas as pd
from scipy.special import betaln, rel_entr

from .._messages import either
from .._trust import refuse
from ..reading import cells
from ..reading.names import is_id_name
from .copies import value_codes

_MANY = 10  # repeated rows: fewer can hardly move a bound
_CHANCE = 1e-6  # that independent draws give any one piece of evidence
_SUBJECTS = "patient|participant|subject|person|user|customer|client|speaker|student"


def numbers_rows(name: str, column: pd.Series) -> bool:
    """Whether these are whole numbers, nearly all different, and named as ids or too close together to be draws.

    They are read as a learner reads them, so 007 is a number, and a few gaps or repeats hide nothing.
    """
    if len(column) < _MANY or column.dtype.kind not in "iufO" or not any(map(_is_whole, column.iloc[:100])):
        return False
    values = np.unique(cells.numbers(column)[0])
    values = values[~np.isnan(values)]
    if len(values) < 0.95 * len(column) or not (np.abs(values) < 2**63).all() or (values % 1).any():
        return False
    steps = (values - values.min()).astype(np.uint64)
    places = float(steps.max() // np.gcd.reduce(steps)) + 1
    # No distribution on so many places gives draws that all differ as often as the uniform one does.
    log_chance = np.log1p(-np.arange(len(values)).clip(max=places - 1) / places).sum()
    log_chance -= math.log(len(column) + 1) + betaln(len(values) + 1, len(column) - len(values) + 1)  # C(m, d) ways
    return bool(is_id_name(name) or log_chance < math.log(_CHANCE))


def _is_whole(cell: object) -> bool:
    return np.isscalar(cell) and (cells.number(cell) or 0.5) % 1 == 0


def refuse_numbering(name: str, column: pd.Series, labels: np.ndarray) -> None:
    """A row's number is harmless unless it tells of the class, since new rows will not be numbered that way."""
    if not numbers_rows(name, column):
        return
    m, in_order = len(labels), labels[np.argsort(cells.numbers(column)[0])]
    common = in_order == np.bincount(labels).argmax()
    drift = np.abs(np.cumsum(common - common.mean())).max()  # Kolmogorov and Smirnov's statistic
    if 2 * drift**2 > m * common.var() * math.log(2 / _CHANCE) or _agree(in_order[1:], in_order[:-1]):
        refuse(
            "columns",
            f"Column {name!r} numbers the rows, in an order that tells of their class. A model can read the class "
            "from it, which it cannot do for a new row. Leave that column out.",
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
    word = re.sub(r"[\W_]+", "", name.lower())
    certain = re.fullmatch(f"id|mrn|({_SUBJECTS})(id|no|nr|nbr|number)", word)
    named = certain or is_id_name(name) or re.fullmatch(_SUBJECTS, word)
    if column.dtype.kind == "f" and not named:
        return False
    known = column.notna().to_numpy()
    ids, labels = value_codes(column[known]), labels[known]
    sizes = np.bincount(ids)
    if len(ids) - len(sizes) < min(_MANY, len(column) / 4) or len(sizes) < 2:
        return False
    many = len(sizes) >= max(_MANY, math.sqrt(len(ids)))
    too_even = len(sizes) >= 2 * _MANY and sizes.var() < sizes.mean() / 10  # drawn values' counts vary as Poisson's do
    if certain or not (named or (many and too_even)):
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
