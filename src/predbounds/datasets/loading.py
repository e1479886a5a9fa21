"""The reader's last step: from typed columns, or a shipped set's name, to a Dataset."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._messages import note
from .._words import some
from ..reading import cells
from ..reading.names import find_column, fold
from ..reading.reader import read_cells, typed_columns
from .dataset import Dataset
from .labels import check_classes, lookalikes, one_spelling, true_labels
from .schema import NUMERIC, Schema
from .shipped import load_shipped, manifest

_TARGET_NAMES = ("class", "label", "target")


@dataclass(frozen=True, eq=False, repr=False)
class _WithErrors(Dataset):
    """A data set that keeps, for `with_listed_errors`, the text of columns that hold a spreadsheet's error."""

    written: pd.DataFrame = field(default_factory=pd.DataFrame)


def read_dataset(
    name_or_path: str | os.PathLike[str],
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    sep: str | None = None,
    header: bool | None = None,
    skip_lines: int = 0,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """The table as it stands, with no look for signs. The arguments are those of `load_dataset`."""
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    if isinstance(name_or_path, str) and name_or_path in manifest():
        if Path(name_or_path).is_file():
            note(f"{name_or_path} is a shipped data set. For the file of that name, write ./{name_or_path}.")
        return _shipped(name_or_path, target, ignore)
    path = Path(name_or_path)
    if path.name == name_or_path != "-" and not path.suffix and not path.exists():
        raise ValueError(f"{name_or_path!r} is neither a file nor a shipped data set: {', '.join(manifest())}.")

    expected = [] if target is None else [target]
    file = read_cells(
        name_or_path, expected, sep=sep, header=header, skip_lines=skip_lines, encoding=encoding, sheet=sheet
    )
    features, target = _roles(list(file.table), target, ignore)
    hint = "" if expected else f" If {target!r} is not the target, name that with --target."
    y = _labels(file.table[target], isinstance(file.declared.get(target), list), hint)
    X, written = typed_columns(file, features, decimal)
    for name, column in X.items():
        if column.dtype.kind == "O":
            _note_lookalikes(name, column.dropna().unique()[:1000])
    name = "stdin" if name_or_path == "-" else path.name.partition(".")[0] or path.name
    schema = _declared_schema(file.declared, features, target) if file.declared else None
    return Dataset(X, y, schema, name=name) if written.empty else _WithErrors(X, y, schema, name=name, written=written)


def with_listed_errors(data: Dataset, schema: Schema) -> tuple[Dataset, list[str]]:
    """The data as a saved schema saw it: where that lists an error such as #DIV/0!, the column is categorical.

    Also the names of those columns in which a learner would take the error for a gap.
    """
    lists = {fold(name): values for name, values in schema.columns.items() if not cells.ERRORS.isdisjoint(values)}
    written = data.written if isinstance(data, _WithErrors) and len(data.written) == len(data) else data.X
    columns, retyped = {}, []
    for name in (name for name in data.X if fold(name) in lists):
        text = written.get(name, data.X[name])
        unmoved = np.array_equal(cells.numbers(text)[0], cells.numbers(data.X[name])[0], equal_nan=True)
        columns[name] = pd.Categorical(text if unmoved else data.X[name])
        if None not in map(cells.number, lists[fold(name)]) or not data.X[name].isin(cells.ERRORS).any():
            retyped.append(name)
    return replace(data, X=data.X.assign(**columns)) if columns else data, retyped


def _roles(names: list[str], target: str | None, ignore: list[str]) -> tuple[list[str], str]:
    """The feature columns and the target."""
    ignored = {find_column(names, name) for name in ignore}
    if target is not None and (target := find_column(names, target)) in ignored:
        raise ValueError(f"Column {target!r} is the target, so it cannot be ignored.")
    names = [name for name in names if name not in ignored]
    if len(names) < 2:
        raise ValueError(
            f"A data set needs a target and a feature, but its columns are only [{some(names)}]. "
            "If the separator was misjudged, use --sep."
        )
    if target is None:
        named = [name for name in names if fold(name) in _TARGET_NAMES]
        target = named[0] if len(named) == 1 else names[-1]
        if target != names[-1]:
            note(f"Took {target!r} as the target, because of its name. --target names another.")
    return [name for name in names if name != target], target


def _labels(column: pd.Series, declared: bool, hint: str) -> pd.Series:
    """The target: whole numbers if every label is one, and else text."""
    try:
        truth = true_labels(column)
    except ValueError as error:
        raise ValueError(f"{error}{hint}") from None
    check_classes(column, truth._replace(names=[name.replace(",", ".") for name in truth.names]))
    index, names = truth.index_of_row, one_spelling(truth) if declared else truth.names
    if len(names) > max(20, len(index) / 2):
        raise ValueError(
            f"{column.name!r} has {len(names):,} values in {len(index):,} rows, so it is continuous or an "
            "id, not a class. Name a column of classes with --target, or bin this one."
        )
    _note_lookalikes(column.name, names)
    whole = all(n.removeprefix("-").isdecimal() and len(n) < 16 and str(int(n)) == n for n in names)
    if whole and not declared and len(names) > 20:
        note(f"Each of the {len(names):,} numbers in {column.name!r} is taken as a class of its own.")
    classes = pd.Series([int(name) for name in names] if whole and not declared else names, name=column.name)
    return classes.iloc[index]


def _note_lookalikes(name: Any, values: Sequence[str]) -> None:
    if pair := lookalikes(values):
        note(f"Column {name!r} holds both {pair[0]!r:.60} and {pair[1]!r:.60}, which count as different.")


def _declared_schema(declared: dict[str, Any], features: list[str], target: str) -> Schema | None:
    unlisted = [name for name in features if declared[name] is None]
    if unlisted := unlisted + [target] * (not isinstance(declared[target], list)):
        note(f"The file lists no values for {some(unlisted)}, so it gives no schema.")
        return None
    # ARFF allows ? anywhere. To list it only where it occurs would read the prior off the rows.
    lists = {name: [*dict.fromkeys([*v, cells.MISSING])] for name, v in declared.items() if isinstance(v, list)}
    classes = [value for value in lists[target] if value != cells.MISSING]
    return Schema({name: lists.get(name, NUMERIC) for name in features}, classes, origin="file")


def _shipped(name: str, target: str | None, ignore: list[str]) -> Dataset:
    data = load_shipped(name)
    if (target is None and not ignore) or data.schema is None:
        return data
    table = pd.concat([data.X, data.y], axis=1)
    features, target = _roles(list(table), str(data.y.name) if target is None else target, ignore)
    listed = {**data.schema.columns, str(data.y.name): data.schema.classes}
    if listed[target] == NUMERIC:
        raise ValueError(f"{target!r} is continuous, and these bounds are for classes. Name another target.")
    ordered = [column for column in data.schema.ordered if column in features]
    schema = Schema({column: listed[column] for column in features}, listed[target], ordered)
    return Dataset(table[features], table[target], schema, data.credit, name)
