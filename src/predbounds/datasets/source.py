"""From a path to text: standard input, compression, encodings, and the limits on size."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import unicodedata
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

MAX_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000

_UNPACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_OTHER_FORMATS = {
    b"PAR1": "a Parquet file",
    b"ARROW1": "an Arrow file",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file",
    b"\x93NUMPY": "a NumPy file",
    b"%PDF": "a PDF file",
    b"<!DOCTYPE": "a web page",
    b"version https://git-lfs": "a Git LFS pointer",
}
_BYTE_ORDER_MARKS = {  # UTF-32's begins with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def note(message: str) -> None:
    """Tell the user what the reader did. The commands print these on standard error."""
    warnings.warn(message, stacklevel=2)


def check_size(rows: int, columns: int) -> None:
    sizes = {
        "rows": (rows, MAX_ROWS),
        "columns": (columns, MAX_COLUMNS),
        "cells": (rows * columns, MAX_CELLS),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise ValueError(f"The table has {size:,} {what}, and the limit is {limit:,}. Pass a part of it.")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file, or of standard input for "-", unpacked if it is compressed."""
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise ValueError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        content = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        file = Path(path).expanduser()
        if file.is_dir():
            raise IsADirectoryError(f"{file} is a folder. Name a file in it.")
        if not file.exists():
            raise FileNotFoundError(f"There is no file {file}. Check the path.")
        _check_bytes(file.stat().st_size)
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)  # a pipe has no size to check beforehand
    _check_bytes(len(content))
    try:
        content = _unpack(content)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise ValueError(f"Cannot unpack the file ({error}). Save or copy it again.") from None
    _check_bytes(len(content))
    return content


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"The file holds more than the limit of {MAX_BYTES:,} bytes. Pass a part of it.")


def _unpack(content: bytes) -> bytes:
    for magic, unpacker in _UNPACKERS.items():
        if re.match(magic, content):
            with unpacker(io.BytesIO(content)) as stream:
                return stream.read(MAX_BYTES + 1)
    if not is_zip(content):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_bytes(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not (name.endswith("/") or "__MACOSX" in name)]
        if "xl/workbook.xml" in names:
            return content
        if len(names) != 1:
            raise ValueError(f"The file is an archive of {len(names)} files. Pass one table, as CSV or xlsx.")
        return archive.read(names[0])


def is_zip(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def decode(content: bytes, encoding: str | None) -> str:
    """The text, with one kind of line end and one spelling of each accent. Lines keep their numbers."""
    for magic, kind in _OTHER_FORMATS.items():
        if content.startswith(magic):
            raise ValueError(f"This is {kind}, which cannot be read. Save the table as CSV or xlsx.")
    try:
        text = content.decode(encoding) if encoding else _decode_by_guess(content)
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    except UnicodeError as error:
        raise ValueError(f"Cannot decode the file ({error}). Name its encoding with --encoding.") from None
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # pandas would cut a cell short at a NUL. DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").replace("\0", "").removesuffix("\x1a")
    if "```" in text[:100]:
        text = re.sub(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", r"\1\2", text, flags=re.DOTALL)
    if not text or text.isspace():
        raise ValueError("The file is empty. Check the program that wrote it.")
    return unicodedata.normalize("NFC", text)


def _decode_by_guess(content: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return content.decode(encoding)
    start = content[:2000]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 4:  # in UTF-16, every other byte of ASCII is zero
        return content.decode("utf-16-le" if odd > even else "utf-16-be")
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50:
        raise ValueError("The file is not text. Save the table as CSV or xlsx.")
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        note("The file is not UTF-8, so it was read as Western European. --encoding names another encoding.")
    try:
        return content.decode("cp1252")
    except UnicodeDecodeError:
        return content.decode("latin-1")  # every byte is a letter, so distinct labels stay distinct
