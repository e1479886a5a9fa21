"""From records to a table, for JSON and Parquet. Nested keys are joined by dots."""

import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd

from .._messages import either, note
from .._words import some
from .names import fold
from .source import check_size

# Numbers keep their spelling, so that the same rules type every format.
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda c: "" if c == "NaN" else c)
# In one document, a line that ends with a value is followed by punctuation. In JSON Lines it is not.
_LINES = re.compile(r"\s*(//|#|\{.*[^\s\[{,:][ \t]*\n\s*+[^,:\]}])")
_ONE_EACH = "Write one object for each example, as pandas does with orient='records'."


def read_json(text: str) -> pd.DataFrame:
    """JSON Lines, an array of objects, or an object of columns."""
    columns: dict[str, np.ndarray] = {}
    indexes, rows = [], 0
    try:
        # Room for every record is made at once, since joining batches would touch each cell twice more.
        if _LINES.match(text):
            batches, room = _lines(text), text.count("\n", 0, -1) + 1
        else:
            places, records = _document(text)
            batches, room = iter([(places, records)]), len(records)
        for places, records in batches:
            if set(map(type, records)) - {dict}:
                place = places[[type(record) is dict for record in records].index(False)]
                raise ValueError(f"{places.name.title()} {place} is not a JSON object. {_ONE_EACH}")
            found = _columns(records)
            check_size(room, len(columns | found))
            for name, values in found.items():
                if name not in columns:
                    columns[name] = np.full(room, "", dtype=object)
                columns[name][rows : rows + len(records)] = values
            indexes.append(places)
            rows += len(records)
    except RecursionError:
        raise ValueError(f"The JSON is nested too deeply to be a table. {_ONE_EACH}") from None
    index = indexes[0].append(indexes[1:])
    return pd.DataFrame({name: column[:rows] for name, column in columns.items()}, index, dtype=object, copy=False)


def check_no_lists_of_records(table: pd.DataFrame, expected: Sequence[str]) -> None:
    """Refuse a name that points at, or into, a column whose cells are lists of objects, such as metrics."""
    lists = [name for name in table if table[name][:100].str.startswith("[{").any()]
    plain = {fold(name) for name in table if name not in lists}
    if lists and (wanted := [name for name in expected if fold(name) not in plain]):
        raise ValueError(
            f"{wanted[0]!r} is no column of single values. Each record holds a list of objects under {some(lists)}: "
            f"give the value that you want a key of its own in each record. The columns are {some(list(table), 40)}."
        )


def _lines(text: str) -> Iterator[tuple[pd.Index, list[Any]]]:
    """The records and their lines, in batches: to decode them singly is slow, and all at once is large."""
    lines = pd.RangeIndex(1)
    for found in re.finditer(r"(?s).{1,200000}[^\n]*\n?", text):  # whole lines
        batch = found[0].removesuffix("\n")
        lines = pd.RangeIndex(lines.stop, lines.stop + batch.count("\n") + 1, name="line")
        records = []
        with suppress(json.JSONDecodeError):
            records = _JSON.decode("[" + batch.replace("\n", ",") + "]")
        if len(records) == len(lines):
            yield lines, records
        else:  # some line is blank, a comment or broken
            rows = {line: row for line, row in zip(lines, batch.split("\n"), strict=True) if _holds_a_record(row)}
            yield pd.Index(rows, dtype=int, name="line"), [_decode(row, line) for line, row in rows.items()]


def _holds_a_record(line: str) -> bool:
    if comment := line.startswith(("//", "#")):
        note(f"Skipped the comment {line!r:.60}.")
    return bool(line.strip()) and not comment


def _decode(text: str, line: int) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Line {line + error.lineno - 1} is not valid JSON at character {error.colno} ({error.msg}). "
            "Look for a trailing comma, single quotes or a line that was cut short."
        ) from None


def _document(text: str) -> tuple[pd.Index, list[Any]]:
    """The records of an array, of an object of columns, or of an object that is one record."""
    records = whole = _decode(text, 1)
    if isinstance(whole, dict):
        flat = pd.json_normalize(whole).to_dict("records")[0]  # nested keys are joined by dots
        lists = {key: value for key, value in flat.items() if isinstance(value, list)}
        holders = [key for key, v in lists.items() if v and all(type(r) is dict for r in v)]
        if holders and holders == list(whole) and len(whole) == 1:
            records = whole[holders[0]]
        elif _are_columns(whole):
            records = pd.DataFrame(whole, dtype=object).to_dict("records")
        elif holders:
            longest = max(holders, key=lambda key: len(lists[key]))
            raise ValueError(f"The records are under the key {longest!r:.60}, not at the top. Save that list alone.")
        elif (listed := [key for key in whole if len(lists.get(key, ())) > 1]) and "columns" not in whole:
            raise ValueError(
                f"The file is one object, with lists under {some(listed)}, and not a table. {_ONE_EACH} If they list "
                f"the ids that passed or failed, give their counts to {either('pb.test_set_bound or ', '')}"
                "`predbounds bound`."
            )
        elif all(isinstance(value, list | dict) for value in whole.values()):
            raise ValueError(
                f"The object's entries are not a table's columns (orient='index' or 'split'?). {_ONE_EACH}"
            )
        else:
            records = [whole]
    return pd.RangeIndex(1, len(records) + 1, name="record"), records


def _are_columns(whole: dict[str, Any]) -> bool:
    """Whether the entries are lists of one length, or objects keyed by row numbers, as pandas writes by default."""
    listed = all(isinstance(v, list) or (isinstance(v, dict) and all(map(str.isdigit, v))) for v in whole.values())
    return listed and len({*map(len, whole.values())}) <= 1 and not {"columns", "data"} <= set(whole)


def read_parquet(content: bytes) -> pd.DataFrame:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ValueError("Reading Parquet needs pyarrow: pip install pyarrow (the parquet extra).") from None
    try:
        shape = pyarrow.parquet.read_metadata(io.BytesIO(content))
        check_size(shape.num_rows, shape.num_columns)
        frame = pd.read_parquet(io.BytesIO(content))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"Cannot read the Parquet file ({error}). Save or copy it again.") from None
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)  # a named index is a column
    columns: list[pd.Series] = []
    for name, column in frame.items():
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
            columns.append(column.rename(str(name).strip()))
        else:
            records = [{str(name): value} for value in column.astype(object).where(column.notna(), None)]
            columns += [pd.Series(values, name=key, dtype=object) for key, values in _columns(records).items()]
    return pd.concat(columns, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1, name="record"))


def _columns(records: list[dict[str, Any]], prefix: str = "") -> dict[str, list[str]]:
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(len(records), len(keys))
    found: list[tuple[str, list[str]]] = []
    for key in keys:
        values: list[Any] = [*map(dict.get, records, repeat(key))]
        kinds = set(map(type, values))
        if dict in kinds:
            found += _columns([value if type(value) is dict else {} for value in values], f"{prefix}{key}.").items()
            if all(type(record.get(key, {})) is dict for record in records):
                continue
        if kinds != {str} or not "".join(values).isascii():
            values = [*map(_cell, values)]
        if len(set(values[:100])) < 50:  # let equal cells share their memory
            values = [*map(dict[str, str]().setdefault, values, values)]
        found.append((prefix + key.strip(), values))
    columns: dict[str, list[str]] = {}
    for name, values in found:  # "a" and " a" are one column
        columns[name] = [a or b for a, b in zip(values, columns[name], strict=True)] if name in columns else values
    return columns


def _cell(value: Any) -> str:
    if isinstance(value, str | bool):
        return unicodedata.normalize("NFC", str(value))
    if isinstance(value, list | np.ndarray):  # harnesses wrap a lone answer in a list
        lone = len(value) == 1 and not isinstance(value[0], dict)
        return _cell(value[0]) if lone else json.dumps(list(value), ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None or value != value or isinstance(value, dict) else str(value)
