"""Put the chapters that a handout links to beside it, so that its links work wherever it goes."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .course import CHAPTERS
from .storage import write_json

BOOK = Path(__file__).resolve().parents[2] / "notebooks"
LINK = re.compile(r"(?<!!)\[((?:[^][]|\[[^][]*\])*)\]\((?!\w+:|#)([\w./-]+)(#[^)\s]*)?\)")
CHAPTER_LINK = re.compile(r"\]\(\.\./(\w+\.ipynb)")


def add_chapters(cells: list[dict[str, Any]], handout: Path) -> None:
    """Aim the links in a handout's cells at copies of the chapters, and write those."""
    prose = [cell for cell in cells if cell["cell_type"] == "markdown"]
    linked = {name for cell in prose for name in CHAPTER_LINK.findall("".join(cell["source"]))}
    names = sorted(name for name in linked if (BOOK / name).exists())
    for cell in prose:
        cell["source"] = "".join(cell["source"])
        for name in names:
            cell["source"] = cell["source"].replace(f"](../{name}", f"]({CHAPTERS}/{name}")
    within_reach = {name: name for name in names} | {f"assignments/{handout.name}": f"../{handout.name}"}
    for name in names:
        chapter = json.loads((BOOK / name).read_bytes())
        for cell in chapter["cells"]:
            if cell["cell_type"] == "markdown":
                cell["source"] = _relinked("".join(cell["source"]), within_reach)
        write_json(handout.parent / CHAPTERS / name, chapter)


def _relinked(text: str, within_reach: Mapping[str, str]) -> str:
    """A link to anything that the handout lacks becomes plain text."""

    def aim(link: re.Match[str]) -> str:
        return f"[{link[1]}]({within_reach[link[2]]}{link[3] or ''})" if link[2] in within_reach else link[1]

    pieces = re.split(r"(?ms)(^```.*?^```|\$\$.*?\$\$)", text)
    return "".join(piece if i % 2 else LINK.sub(aim, piece) for i, piece in enumerate(pieces))
