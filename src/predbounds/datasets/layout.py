"""Guesses from a file's first lines: its separator, where its table starts, and whether it has a header."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest

from . import cells
from .names import fold

Row = list[str]

_SEPARATORS = "\t;|,"  # ties go to the first: a comma is the likeliest to be part of a cell
_COMMENT_MARKS = ("#", "|", "//", "%")


def first_rows(text: str, sep: str) -> dict[int, Row]:
    """The first rows that are not blank, by the line on which each starts."""
    head = text[:1_000_000]
    reader = csv.reader(io.StringIO(head), delimiter=sep, skipinitialspace=True)
    rows, line = {}, 1
    for row in reader:
        if any(cell.strip() for cell in row):
            rows[line] = [cell.strip() for cell in row]
        if len(rows) == 300:
            return rows
        line = reader.line_num + 1
    if len(head) < len(text) and len(rows) > 1:
        rows.popitem()  # it may have been cut short
    return rows


def guess_separator(text: str) -> str:
    """The separator that gives the most rows one width. A space must fit every row."""

    def fit(sep: str) -> float:
        rows = list(first_rows(text, sep).values())
        rows = [row for row in rows if len(row) > 1 or not _is_comment(row)]
        if sep == " ":
            rows = [[cell for cell in row if cell] for row in rows if not _is_comment(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values()) / len(rows) if widths else 0

    fits = {sep: fit(sep) for sep in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best] < 0.5 and fit(" ") == 1:
        return " "
    return best if fits[best] else ","


def find_table(rows: dict[int, Row], expected: Sequence[str], header: bool | None) -> tuple[int, bool]:
    """The line on which the table starts, and whether that line holds the names of its columns."""
    lines, table = list(rows), list(rows.values())
    uncommented = [row for row in table if len(row) > 1 or not _is_comment(row)]
    width = Counter(map(len, reversed(uncommented or table))).most_common(1)[0][0]
    if expected and header is not False:
        for line, row in islice(rows.items(), 30):
            if {*map(fold, expected)} <= {*map(fold, row)} and sum(map(bool, row)) >= min(width, 2):
                return line, True

    start = 0
    while start + 1 < len(table) and _is_title(table[start:], width, lines[start + 1] > lines[start] + 1):
        start += 1
    if header is None:
        header = _is_header(table[start], table[start + 1 :])
    if not header:  # with no header to mark the start, any row of full width is an example
        full = (i for i in range(start) if len(table[i]) == width and not _is_comment(table[i]))
        start = next(full, start)
    return lines[start], header


def _is_comment(row: Row) -> bool:
    return row[0].startswith(_COMMENT_MARKS)


def _is_title(table: list[Row], width: int, blank_follows: bool) -> bool:
    """Whether the first row is a title, a comment or a row of group names, above the table proper."""
    row, following = table[:2]
    if len(row) <= width / 2 or (len(row) != width and _is_comment(row)):
        return True
    if len(row) < width:  # unless it is a header that lacks a name
        full = next((i for i, other in enumerate(table) if len(other) >= width), 0)
        return _is_surely_header(table[full], table[full + 1 :])
    if row[0] and not any(row[1:]) and width > 1:  # spreadsheets pad a title with separators
        return not all(following[1:]) or _is_header(following, table[2:])
    gaps = any(below and not cell for cell, below in zip_longest(row[1:], following[1:]))
    return (
        (gaps or blank_follows or _is_comment(row))
        and _is_surely_header(following, table[2:])
        and (gaps or _header_evidence(following, table[2:]) >= _header_evidence(row, table[2:]))
    )


def _is_surely_header(row: Row, below: list[Row]) -> bool:
    return not any(map(_is_number, row)) and _header_evidence(row, below) > 0


def _is_header(row: Row, below: list[Row]) -> bool:
    if len(row) > 3 and row[:-1] == [str(j) for j in range(len(row) - 1)]:  # pandas's default names
        return True
    evidence = _header_evidence(row, below)
    return evidence > 0 if evidence else not any(map(_is_number, row))


def _header_evidence(row: Row, below: list[Row]) -> int:
    """Cells that stand out from their columns as names do, less those that fit in as values do."""
    filled = [cell for cell in row if cell]
    evidence = -(len(set(filled)) < len(filled))  # names differ from one another
    others = [other for other in below if other != row]  # files that were joined repeat their header
    for cell, column in zip(row, zip_longest(*others, fillvalue=""), strict=False):
        values = [value for value in column if value.lower() not in cells.GAP_WORDS]
        if _is_number(cell):
            evidence -= not cell.isdigit()  # a year may be a name, but hardly 5.1
        elif cell and (cell == cells.MISSING or cell in column):
            evidence -= 1
        elif values and cell.lower() not in cells.GAP_WORDS:
            numeric = sum(map(_is_number, values[:20])) > len(values[:20]) / 2
            evidence += numeric or len(set(values)) <= len(values) / 2
    return evidence


def _is_number(cell: str) -> bool:
    return cell.lower() not in cells.GAP_WORDS and cells.number(cell.replace(",", ".")) is not None
