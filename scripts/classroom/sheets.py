"""Read and write CSV files that pass through spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .cells import decode
from .storage import write_whole

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_FORMULA = re.compile(r"\s*[=+\-@]|'")
_VALUE = re.compile(rf"[\W\d]|(true|false)$|({_MONTHS})[a-z]*\W*\d", re.IGNORECASE)


def as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def as_id(student: str) -> str:
    """As `as_text`, and also for an id that would become a number or a date, such as 007 or mar3."""
    return f"'{student}" if _VALUE.match(student) else student


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and (_FORMULA.match(text[1:]) or _VALUE.match(text[1:])) else text


def write_sheet(path: Path, rows: Iterable[Sequence[object]], encoding: str = "utf-8-sig") -> None:
    """Excel needs the byte order mark to read accents."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    write_whole(path, text.getvalue().encode(encoding, errors="replace"))


def read_sheet(path: Path, needed: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The rows under the header, with their line numbers, whatever the separator and the order of the columns."""
    text = decode(path.read_bytes())
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=False)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error:
            continue
        for i, (_, row) in enumerate(rows):
            header = ["_".join(cell.lower().split()) for cell in row]
            if set(needed) <= set(header):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise ValueError(f"{path} has two columns named {twice[0]}. Rename or delete one.")
                if swallowed := re.search(rf'(?m)(^|[{separator}])"(?:[^"]|"")*+\Z', _unquoted(text, separator)):
                    raise ValueError(f"{path} has a quotation mark that is never closed: {swallowed[0][1:40]!r}")
                body = [(line, cells) for line, cells in rows[i + 1 :] if any(cells) and cells != row]
                return [(line, _named(header, cells, f"{path}, line {line}")) for line, cells in body]
    raise ValueError(f"{path} needs a header with the columns {', '.join(needed)}. Save it as CSV.")


def _unquoted(text: str, separator: str) -> str:
    return re.sub(rf'(?m)(^|(?<=[{separator}]))"(?:[^"]|"")*+"(?=[ \r]*(?:[{separator}]|$))', "", text)


def _named(header: list[str], cells: list[str], place: str) -> dict[str, str]:
    row = dict.fromkeys(filter(None, header), "")
    for i, cell in enumerate(cells):
        if i < len(header) and header[i]:
            row[header[i]] = cell
        elif cell and i >= len(header):
            raise ValueError(f"{place}: {cell!r} is under no heading. Put text that has a comma in double quotes.")
        elif cell:
            row[f"column_{i + 1}"] = cell
    return row
