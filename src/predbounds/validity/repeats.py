"""The signs that scored rows are fewer independent draws than they seem: repeated examples, and pooled folds."""

import re

import numpy as np
import pandas as pd

from .._messages import either, suspect
from .._trust import refuse
from .._words import counted, where
from ..bounds._draws import refuse_lookalikes
from ..datasets.labels import label
from ..reading import cells
from ..reading.names import KIND, PERSON, SERIAL, is_id_name, words

# These match the `words` of a name.
_FOLD = re.compile(
    r"((k|cv|test|val|valid|validation|outer|strat) ?)?fold( ?(id|idx|index|no|num|number))?|cv( split)?"
)
_SOURCE = re.compile(f"(?!subject( name)?$)({PERSON})( ({SERIAL}))?")  # in a benchmark, a subject is a topic
_EXAMPLE = re.compile(
    r"(.* )?(question|prompt|problem|query|item|example|patient|image|url|file ?(name)?)"
    r"( (text|path|no|number))?|input|doc"
)
_NO_EXAMPLE = re.compile(  # a class, an answer, a count or a setting, which honest rows share
    rf"\b({KIND}|target|gold|truth|true|pred\w*|answer|choice|option|output|generated|tokens?|usage|len|intent|domain"
    r"|dataset|source|system|template|model|run|seed|batch|shard|worker|gpu|split|version)\b"
)
_SAMPLED_ROWS = 1000


def refuse_repeated_examples(ids: pd.Series, groups: np.ndarray | None, clusters: np.ndarray | None = None) -> None:
    """Refuse an example that would count as two draws, by the ids that the user named. In one cluster it may repeat."""
    if (repeat := _first_repeat(ids, groups, clusters)) is None:
        if ids.dtype.kind == "O":
            named = ids[ids.notna() & (ids != "")].drop_duplicates()
            refuse_lookalikes(repr(ids.name), named.tolist(), lambda i: where(ids, (ids == named.iloc[i]).argmax()))
    elif clusters is None:
        refuse("independence", f"{repeat}. Repeats are not new examples. {_mend(ids.name)}")
    else:
        refuse(
            "independence",
            f"{repeat}. Clusters that share an example are not independent: name the unit that was drawn as the "
            f"cluster. If the ids only number the rows of each cluster, leave out {either('ids=', '--id')}.",
        )


def check_other_columns(
    others: pd.DataFrame, groups: np.ndarray | None, clusters: np.ndarray | None = None, truth: pd.Series | None = None
) -> None:
    """Look for both signs in the columns that are not scored. Of mere suspicions, only the first is told.

    With clusters, a column counts if it has one value in each: it names a larger unit, as a passage does for questions.
    """
    suspicions = []
    draws = slice(None) if clusters is None else np.unique(clusters, return_index=True)[1]
    for name, column in others.items():
        refuse_pooled_folds(column, groups)
        strong = _names_examples(column.iloc[draws], None if groups is None else groups[draws])
        if strong is None or (clusters is not None and _varies_within(column, clusters)):
            continue
        if truth is not None and np.array_equal(pd.factorize(column)[0], pd.factorize(truth)[0]):
            continue  # the classes again, under other names
        if repeat := _first_repeat(column, groups, clusters):
            message = f"{repeat}, and seems to name examples. {_mend(name)}"
            if strong:
                refuse("independence", message)
            else:
                suspicions.append(message)
    if suspicions:
        suspect(suspicions[0])


def refuse_pooled_folds(column: pd.Series, groups: np.ndarray | None) -> None:
    """Each fold's model was trained on the other folds' rows, so their errors are not independent."""
    if _FOLD.fullmatch(words(column.name)) and _varies_within(column, groups):
        apart = either("score_by(..., by=folds)", f"--by {column.name!r}")
        refuse(
            "independence",
            f"{column.name!r} seems to name the folds of a cross-validation. Pooled out-of-fold predictions are no "
            f"test set. Bound each fold's own model with {apart}, or their average with pb.cross_validation_bound.",
        )


def _mend(name: object) -> str:
    average = either("loss_bound(losses, clusters=)", f"--cluster {name!r}")
    return (
        f"If each was drawn once and scored several times, the bound is too small: average its rows with {average}, "
        f"or score the runs apart with {either('score_by', '--by')}."
    )


def _first_repeat(ids: pd.Series, groups: np.ndarray | None, clusters: np.ndarray | None) -> str | None:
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


def _names_examples(column: pd.Series, groups: np.ndarray | None) -> bool | None:
    """Whether this column's repeats are strong evidence of the same example again, or weak, or None at all.

    Without a telling name, most values must recur, equally often or on adjacent rows. A model's answers do not:
    to cluster by those would shrink all its refusals to one error.
    """
    name = words(column.name)
    is_kind = _NO_EXAMPLE.search(name)
    is_id = not is_kind and (is_id_name(str(column.name)) or _SOURCE.fullmatch(name))
    sample = [*map(cells.text, column.iloc[:_SAMPLED_ROWS].unique())]
    numbers = [cells.number(text.replace(",", ".")) for text in sample]
    if (not is_id and any(number and number % 1 > 0 for number in numbers)) or not _may_repeat(column):
        return None
    index, found = pd.factorize(column)
    known = index >= 0
    if column.dtype.kind == "O":
        known &= ~np.isin(index, np.flatnonzero(found.astype(str).str.lower().isin(cells.GAP_WORDS)))
    group = np.zeros_like(index) if groups is None else groups
    keys = pd.factorize((group * len(found) + index)[known])[0]  # a value in two groups counts as two
    copies = np.bincount(keys)
    values = len(copies) / (group.max() + 1)  # in each group
    if values < 3:  # a flag or a setting
        return True if is_id and values > 1 and not re.fullmatch(PERSON, name) else None
    if is_id or (_EXAMPLE.fullmatch(name) and not is_kind):  # a few questions may be alike but for their options
        return bool(is_id or len(copies) <= 0.9 * len(keys))
    usual = np.median(copies)
    even = usual * np.count_nonzero(copies == usual) >= 0.9 * len(column)
    adjacent = None in numbers and values >= usual and (np.diff(keys) >= 0).all()
    if usual < 2 or values < min(usual, 10) or not (even or adjacent):
        return None
    if values >= usual and np.median([len(text.split()) for text in sample]) >= 4:  # sentences, and no categories
        return True
    return None if is_kind else False


def _varies_within(column: pd.Series, parts: np.ndarray | None) -> bool:
    values = pd.Series(pd.factorize(column)[0])
    return bool(values.groupby(np.zeros(len(values)) if parts is None else parts).nunique().max() > 1)


def _may_repeat(column: pd.Series) -> bool:
    """Text is slow to compare, so try 100√m rows. If one row in 1,000 is a repeat, they miss all with chance e^-10."""
    size = int(100 * len(column) ** 0.5)
    if column.dtype.kind != "O" or size > len(column) / 2:
        return not pd.Index(column).is_unique
    rows = np.sort(np.random.default_rng(0).choice(len(column), size, replace=False))
    return len(set(column.iloc[rows].tolist())) < size
