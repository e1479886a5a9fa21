"""From text to a table, for CSV and its kin. pandas splits the cells; this file sees that no row is lost or padded."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._messages import note, option, suspect
from .._trust import refuse
from .._words import counted
from .layout import check_not_orange, find_table, first_rows, guess_separator, header_option, may_be_an_example
from .names import fold
from .source import MAX_BYTES, check_size

# Every cell and line as it is written. In chunks, pandas would miss a long row that starts a chunk.
_VERBATIM = {"na_filter": False, "skipinitialspace": True, "skip_blank_lines": False, "low_memory": False}
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|average|mean):?")
_SUM = re.compile(r"[+-]?[\d,.\s%]+([eE][+-]?\d+)?")


def read_delimited(
    text: str,
    sep: str | None,
    header: bool | None,
    expected: Sequence[str],
    labels: Sequence[str] | None,
    is_result: Callable[[pd.Series], bool] | None,
) -> tuple[pd.DataFrame, str]:
    """The cells, indexed by line, and the separator. Given `labels`, the other columns may come as numbers."""
    csv.field_size_limit(MAX_BYTES)  # a cell may hold a whole document
    if hint := re.match(r'"?sep=([,;|:\t])"?[,;\t]*\n', text):  # Excel's way to name the separator
        sep, text = sep or hint[1], text[hint.end() - 1 :]
    sep = sep or guess_separator(text, expected)
    if sep == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    elif sep == "|" and "--" in text[:5000]:  # the rule beneath a Markdown table's header
        text = re.sub(r"(?m)^[|: -]*--[|: -]*$", "", text, count=1)

    rows = first_rows(text, sep)
    if not rows:
        raise ValueError(f"The file's first lines hold no cells. Remove them, or use {option('skip_lines')}.")
    if sep == "\t" and header is None:
        check_not_orange(rows)
    start, has_header = find_table(rows, expected, header)
    first = rows[start]
    names = [first[0].removeprefix("# "), *first[1:]] if has_header else [""] * len(first)
    if titles := [sep.join(row).strip(sep) for line, row in rows.items() if line < start]:
        note(f"Skipped {counted(len(titles), 'line')} above the table, starting {titles[0]!r:.60}.")
    if header is None and not has_header:
        note(
            f"Found no header, so the columns are x0, x1 and so on. If line {start} is one, pass {header_option(True)}."
        )

    types = dict.fromkeys(range(len(first)), "object")
    if labels is not None:  # pandas is fastest with a few labels as categories, and the rest as it finds them
        types = {j: "object" for j, name in enumerate(names) if fold(name or f"x{j}") in map(fold, labels)}
        types |= {j: "category" for j in types if len({tuple(row[j : j + 1]) for row in rows.values()}) <= 280}
    if is_result and not has_header:  # the first runs may have timed out
        above = text.split("\n", start - 1)[:-1]
        while above and sep in above[-1] and not above.pop().replace(sep, "").strip():
            start -= 1
    body = text.split("\n", start - 1)[-1].rstrip("\n")
    table = _split(body, sep, first, start, has_header, types)
    if has_header and first[1:] and (again := body.find("\n" + body[: body.find("\n")] + "\n")) >= 0:
        line = start + 1 + body.count("\n", 0, again)
        raise ValueError(
            f"Line {line} repeats the header. Delete it or, if both are examples, pass {header_option(False)}."
        )
    filled = _without_blank_rows(table)
    if is_result and len(filled) < len(table) and all(is_result(column) for _, column in filled.items()):
        # A run that timed out leaves its row's separators, as a blank line does not.
        lines = text.split("\n")
        filled = table[table.index.isin(filled.index) | [sep in lines[line - 1] for line in table.index]]
    if len(skipped := table.index.difference(filled.index)):
        note(f"Skipped {counted(len(skipped), 'blank row')}, first at line {skipped[0]}.")
    table = filled
    last = table.columns[-1]
    if not has_header and all(str(cell).rstrip().endswith(".") for cell in table[last]):
        note("Removed the full stop that ends each row.")  # as in UCI's older files
        table[last] = table[last].str.rstrip().str[:-1]
    table = _without_totals(table)
    below = [row for line, row in rows.items() if line > start]
    if header is None and has_header and below and may_be_an_example(first, below, expected):
        note(f"Line {start} was taken as the header. If it is an example, pass {header_option(False)}.")
    used = [j for j in table if names[j] or not _is_blank(table[j]).all()]  # trailing separators add none
    return table[used].set_axis([names[j] or f"x{j}" for j in used], axis=1), sep


def _split(body: str, sep: str, first: list[str], start: int, has_header: bool, types: dict[int, str]) -> pd.DataFrame:
    """The rows below the header, indexed by line."""
    lines, width = range(start + has_header, start + body.count("\n") + 1), len(first)
    check_size(len(lines), width)
    needed = max(j + 1 for j, cell in enumerate(first) if cell)  # a row may lack a trailing separator
    # A made-up first row fixes the width. Its letters keep pandas from turning a label 007 into 7.
    content = (sep.join("x" if j in types else "0" for j in range(width)) + "\n" + body).encode()
    options: dict[str, Any] = {"sep": sep, "header": None, "skiprows": [1] * has_header, "dtype": types, **_VERBATIM}

    table = None
    with suppress(pd.errors.ParserError):
        table = pd.read_csv(io.BytesIO(content), **options).iloc[1:]
    # pandas pads a short row, and lets a stray quote swallow lines. Look closer if either may have happened.
    line_each = table is not None and len(table) == len(lines)
    if table is not None and line_each and not _is_blank(table[needed - 1]).any():
        return table.set_axis(lines)
    try:
        starts = _row_starts(body, needed, width, start, delimiter=sep, strict=not line_each)
        if sep == "\t" and len(starts) <= body.count("\n") and _has_width(body, sep, width):
            raise csv.Error  # each line is a row, so the quotes that join lines are stray
    except csv.Error as error:
        if sep != "\t":
            raise ValueError(str(error)) from None
        note("The quotes in this tab-separated file do not pair up, so they were read as ordinary text.")
        table, options["quoting"] = None, csv.QUOTE_NONE
        starts = _row_starts(body, needed, width, start, delimiter=sep, quoting=csv.QUOTE_NONE)
    if table is None:  # any extra cells proved to be blank
        table = pd.read_csv(io.BytesIO(content), usecols=range(width), **options).iloc[1:]
    table = table.set_axis(starts[has_header:])
    if len(spans := np.flatnonzero(np.diff([*starts, lines.stop]) > 1)):
        _check_no_rows_swallowed(table, sep)
        note(f"Quoted cells span lines in {counted(len(spans), 'row')}, first at line {starts[spans[0]]}.")
    return table


def _has_width(lines: str, sep: str, width: int) -> bool:
    return width > 1 and all(line.count(sep) == width - 1 for line in lines.split("\n") if line.strip())


def _check_no_rows_swallowed(table: pd.DataFrame, sep: str) -> None:
    """Refuse a quoted cell whose lines are rows of the table. Prose can have the right width, so more is asked."""
    width = table.shape[1]
    spans = [
        (line, j, sep * j + cell + sep * (width - 1 - j))
        for j in table
        for line, cell in table[j].items()
        if "\n" in str(cell)
    ]
    fitting = [span for span in spans if _has_width(span[2], sep, width)]
    values = [{"", *(str(cell).strip() for cell in table[k].unique())} for k in table] if fitting else []
    for line, j, span in fitting:
        columns = zip(*(map(str.strip, row.split(sep)) for row in span.split("\n") if row.strip()), strict=False)
        familiar = any(k != j and any(column) and {*column} <= values[k] for k, column in enumerate(columns))
        if familiar or (len(fitting) == len(spans) and span.count("\n") > 1):
            refuse(
                "independence",
                f"A quote on line {line} opens a cell that swallows the next lines, though they look like rows of the "
                'table. Delete that quote, or quote its cell and write it as "".',
            )


def _row_starts(body: str, needed: int, width: int, start: int, **dialect: Any) -> list[int]:
    """The line on which each row starts, after refusing any row with too few or too many cells."""
    reader = csv.reader(io.StringIO(body), skipinitialspace=True, **dialect)
    lines = [start]
    try:
        for row in reader:
            if not needed <= len(row) <= width and "".join(row if len(row) < needed else row[width:]).strip():
                raise ValueError(
                    f"Line {lines[-1]} has {counted(len(row), 'cell')}, but line {start} has {width}. Mend the row, "
                    f"quote cells that hold {dialect['delimiter']!r}, or use {option('sep')} or {option('skip_lines')}."
                    + (" If rows start with R's row names, save with row.names=FALSE." if len(row) == width + 1 else "")
                )
            lines.append(start + reader.line_num)
    except csv.Error:
        raise csv.Error(f'Line {lines[-1]} has a quote that does not close. In a quoted cell, write it "".') from None
    return lines[:-1]


def _without_blank_rows(table: pd.DataFrame) -> pd.DataFrame:
    blank = _is_blank(table.iloc[:, -1])
    for j in table:
        blank[blank] = [not str(cell).strip() for cell in table[j][blank]]
    if not blank.any() or table.shape[1] == 1:  # in one column, a blank line is a blank cell, such as a missing mark
        return table
    return table[~blank].copy()


def _without_totals(table: pd.DataFrame) -> pd.DataFrame:
    if len(table) < 2:
        return table
    word, *rest = (str(cell).strip() for cell in table.iloc[-1])
    if _SUMMARY.fullmatch(word) and any(rest) and all(map(_SUM.fullmatch, filter(None, rest))):
        if "" in rest and "total" in word.lower():
            note(f"Skipped line {table.index[-1]}, a row of totals.")
            return table.iloc[:-1]
        suspect(f"Line {table.index[-1]} was kept as an example. If it is a row of totals, delete it.")
    return table


def _is_blank(column: pd.Series) -> np.ndarray:
    return np.array(~column.to_numpy().astype(bool) if column.dtype == object else column == "")
