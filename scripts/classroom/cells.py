"""Read the cells of a notebook, whichever editor saved it. Nothing else in the file is trusted, or needed."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any

from bs4 import UnicodeDammit


@dataclass(frozen=True)
class Cell:
    kind: str
    source: str
    labels: tuple[str, ...] = ()  # whatever names the cell still has, the most telling first
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    pictures: tuple[str, ...] = ()  # saved PNG outputs, in base 64


def read_cells(content: bytes) -> list[Cell]:
    """Raises ValueError, with the likely cause, if this is not a whole notebook."""
    text = decode(content).strip()
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if not text:
            raise ValueError("The file is empty.") from None
        if re.search(r"^<{7} ", text, re.MULTILINE):
            raise ValueError("It holds an unresolved merge conflict.") from None
        if text.startswith("{"):
            raise ValueError("Its JSON is cut short or broken.") from None
        raise ValueError("It is another kind of file under a notebook's name.") from None
    try:
        sheets = notebook.get("worksheets") or [notebook]  # nbformat 3 has worksheets
        return [_cell(cell) for sheet in sheets for cell in sheet["cells"]]
    except (KeyError, TypeError, AttributeError):
        raise ValueError("It is JSON, but its cells are missing or malformed.") from None


def _cell(cell: dict[str, Any]) -> Cell:
    metadata = _mapping(cell.get("metadata"))
    # Colab keeps a cell's id in its metadata. Some versions of VS Code move the metadata under "custom".
    inner = _mapping(_mapping(metadata.get("custom")).get("metadata")) | metadata
    labels = (_mapping(inner.get("nbgrader")).get("grade_id"), cell.get("id"), inner.get("id"))
    source = "".join(cell["input"] if "input" in cell else cell["source"])
    if cell.get("cell_type") == "heading":
        source = f"{'#' * cell.get('level', 1)} {source}"
    outputs = cell.get("outputs")
    shown = [_mapping(_mapping(output).get("data")) for output in outputs] if isinstance(outputs, list) else []
    return Cell(
        "code" if cell.get("cell_type") == "code" else "markdown",
        source.replace("\r\n", "\n").encode(errors="replace").decode(),  # JSON can hold half of an emoji
        tuple(label for label in labels if isinstance(label, str)),
        metadata,
        _mapping(cell.get("attachments")),
        tuple("".join(data["image/png"]) for data in shown if data.get("image/png")),
    )


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def decode(content: bytes) -> str:
    if not content:  # it would be logged as undecodable
        return ""
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def lines(source: str) -> list[str]:
    """The lines that say something, without the spacing that editors change."""
    return [" ".join(line.split()) for line in source.splitlines() if line.strip()]


def digest(*values: Any) -> str:
    """A short fingerprint. It starts with a letter, so that no spreadsheet takes it for a number."""
    return "v" + hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]
