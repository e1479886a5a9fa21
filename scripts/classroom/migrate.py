"""Bring a course folder from an earlier release to today's format. No other module knows of the earlier ones.

Two kinds of folder have no format number. In those of 9b95a94, nbgrader marked the work, kept the scores in its
gradebook and filled marks.csv. Those of 5a72f45 have our own records. One folder may hold both, and a migration may be
interrupted, so each step looks for what is missing.
"""

import json
import sys
import zipfile
from pathlib import Path
from typing import Any

from . import byhand, gradebook
from .assignment import Assignment
from .cells import read_cells
from .course import FORMAT, LAST_WRITTEN, Course, Names, read_settings, write_settings
from .records import ADDED, Record, Result, load_records
from .recover import Work, recover
from .sheets import as_text, read_sheet, write_sheet
from .storage import draft_of, write_json

BACKUP = f"before-format-{FORMAT}.zip"
MARKS = ("autograded", "feedback", "gradebook.db", "hand-marks.*", "marks.csv", LAST_WRITTEN, "totals.*")


def migrate(folder: Path) -> None:
    """Does nothing to a folder that is up to date, or holds no course. Raises ValueError for a later format."""
    if read_settings(folder) or not (folder / "gradebook.db").exists():
        return
    if not (folder / BACKUP).exists():  # that of an interrupted migration is the true one
        _back_up(folder)
    course = Course(folder)
    _free_number_column(folder / byhand.FILE)
    _record_nbgraders_scores(course)
    if (folder / "marks.csv").exists() and not (folder / LAST_WRITTEN).exists():
        _disown_nbgraders_zeros(course)
    write_settings(folder)
    print(f"The course was brought to format {FORMAT}. Its marks as they were are in {BACKUP}.", file=sys.stderr)


def _back_up(folder: Path) -> None:
    tops = [path for pattern in MARKS for path in folder.glob(pattern)]
    with (
        draft_of(folder / BACKUP) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for path in sorted(path for top in tops for path in (top, *top.rglob("*")) if path.is_file()):
            archive.write(path, path.relative_to(folder))


def _free_number_column(path: Path) -> None:
    """A column of the marker's own, under the name that ours has taken, would be overwritten."""
    rows = [row for _, row in read_sheet(path, ("student", "assignment", "exercise"))] if path.exists() else []
    if rows and byhand.NUMBER in rows[0]:
        columns = list(dict.fromkeys(name for row in rows for name in row))
        header = [f"my_{name}" if name == byhand.NUMBER else name for name in columns]
        write_sheet(path, [header, *([row.get(name, "") for name in columns] for row in rows)])


def _record_nbgraders_scores(course: Course) -> None:
    from nbgrader.api import MissingEntry

    with gradebook.opened(course) as book:
        for notebook in sorted(course.folder.glob("autograded/*/*/*.ipynb")):
            student, name = notebook.parts[-3:-1]
            if notebook.stem != name or name not in course.assignments or Record.load(course, student, name):
                continue
            try:
                grades = book.find_submission_notebook(name, name, student).grades
            except MissingEntry:  # it was never marked
                continue
            work = recover(read_cells(notebook.read_bytes()), course.assignments[name])
            _tag_added_cells(notebook, work)
            Record(student, name, results=_results(work, course.assignments[name], grades)).save(course)


def _tag_added_cells(path: Path, work: Work) -> None:
    notebook, added = json.loads(path.read_bytes()), {cell.source for cell in work.extras}
    for cell in notebook["cells"]:
        if "nbgrader" not in cell["metadata"] and "".join(cell["source"]) in added:
            cell["metadata"]["tags"] = [ADDED]
    write_json(path, notebook)


def _results(work: Work, assignment: Assignment, grades: list[Any]) -> dict[str, Result]:
    results = {}
    for grade in grades:
        part = assignment.graded[grade.name]
        answer = work.answer(assignment.answers_to(part.id))
        result = results[part.id] = Result(grade.auto_score, version=work.version(part), answer=answer)
        if part.role == "manual" and work.extras:
            result.score, result.flag = None, "Also read the added cells."
        elif part.role == "check" and grade.auto_score is None:
            result.flag = "nbgrader did not find this check. Run mark."
    return results


def _disown_nbgraders_zeros(course: Course) -> None:
    """It gave 0 to a check that it did not find, and to a blank cell whatever came after it. Nobody typed those."""
    records = load_records(course)
    typed = byhand.read(course, Names([*course.roster.ids, *(student for student, _ in records)]), "marks.csv")
    rows = [["student", "assignment", "exercise", "score"]]
    for (student, name), record in records.items():
        for exercise, result in record.results.items():
            if result.flag and typed.get((student, name, exercise), byhand.Entry()).score == 0:
                rows.append([as_text(student), name, exercise, "0"])
    write_sheet(course.folder / LAST_WRITTEN, rows, "utf-8")
