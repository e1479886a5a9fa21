"""A course folder: its assignments, its students, and where their things are kept."""

import json
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .assignment import Assignment, seed_of
from .cells import read_cells
from .storage import write_json

FORMAT = 1  # raise it with any change to what a course stores, and add a step to migrate.py
SETTINGS = "course.json"
CHAPTERS = "predbounds-chapters"  # in a handout, the folder of its reading
OLD_PROSE = ".old-prose.txt"
LAST_WRITTEN = ".marks.csv"  # a copy of marks.csv, which tells what has been typed into that since


class Course:
    def __init__(self, folder: Path) -> None:
        if not (folder / "gradebook.db").exists():
            raise ValueError(f"{folder} holds no course. Run release first.")
        self.folder = folder
        self.roster = Names(path.name for path in sorted(folder.glob("handouts/*/")))

    @cached_property
    def assignments(self) -> dict[str, Assignment]:
        """As this course released them, whatever has happened to the notebooks since."""
        found = {}
        for source in sorted(self.folder.glob("source/*/")):
            name, handout = source.name, self.folder / "release" / source.name / f"{source.name}.ipynb"
            if handout.exists():
                cells = [read_cells(path.read_bytes()) for path in (handout, source / handout.name)]
                assignment = Assignment.of(name, cells[0], cells[1], (source / "checks.py").read_bytes())
                found[name] = replace(assignment, old_prose=old_prose(self.folder))
        if not found:
            raise ValueError(f"{self.folder} has no assignments in source and release. Run release first.")
        return found

    @cached_property
    def seeds(self) -> dict[int, str]:
        return {seed_for(student): student for student in self.roster.ids}

    def issued_seed(self, student: str, name: str) -> int | None:
        handout = self.folder / "handouts" / student / name / f"{name}.ipynb"
        if student in self.roster.ids and handout.exists():
            return seed_of(read_cells(handout.read_bytes()))
        return None

    def autograded(self, student: str, name: str) -> Path:
        return self.folder / "autograded" / student / name / f"{name}.ipynb"


def read_settings(folder: Path) -> dict[str, Any]:
    """Empty if the folder has no format number. Raises ValueError if a later release has written to it."""
    path = folder / SETTINGS
    if not path.exists():
        return {}
    try:
        settings = json.loads(path.read_bytes())
        later = settings["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged: it gives no format number. Restore it from a copy.") from None
    if later:
        raise ValueError(
            f"{folder} has format {settings['format']}, and this release knows only up to {FORMAT}. Update predbounds."
        )
    return settings


def write_settings(folder: Path, **changes: Any) -> None:
    write_json(folder / SETTINGS, read_settings(folder) | changes | {"format": FORMAT})


def old_prose(folder: Path) -> frozenset[str]:
    path = folder / OLD_PROSE
    return frozenset(path.read_text(encoding="utf-8").splitlines() if path.exists() else ())


def seed_for(student: str) -> int:
    return zlib.crc32(student.encode())


class Names:
    """Ids, to be found again after a person, a file system or a spreadsheet has respelled one."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = dict.fromkeys(ids)
        self._alike = defaultdict(list)
        for student in self.ids:
            self._alike[_plain(student)].append(student)

    def find(self, name: str) -> str | None:
        """The id itself, or the only one that differs from it in case, accents, spacing or leading zeros."""
        alike = self._alike.get(_plain(name), [])
        exact = [s for s in alike if s == name] or [s for s in alike if _composed(s) == _composed(name)]
        return (exact or alike)[0] if len(exact or alike) == 1 else None


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _plain(name: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    letters = "_".join(letters.split())
    return letters.lstrip("0") if letters.isdigit() else letters
