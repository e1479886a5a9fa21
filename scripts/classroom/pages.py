"""The pages: feedback for each student and assignment, and for the marker one page for each question.

nbgrader's own feedback is the executed notebook, with its hidden tests, tracebacks and any HTML that a student wrote.
Ours is made only of marks, hints, comments, and the student's own answers and plots.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from .assignment import Assignment, Part
from .course import Course
from .markup import markdown, picture, remark
from .records import ADDED, Record
from .storage import write_whole

FOLDER = "marking"
MAX_TEXT = 20_000
_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)
_TEMPLATES.filters["remark"] = remark


@dataclass
class Shown:
    """A cell on a page."""

    kind: str
    whole: str
    attachments: dict[str, Any] = field(default_factory=dict)
    outputs: list[dict[str, Any]] = field(default_factory=list)

    @property
    def source(self) -> str:
        return self.whole if len(self.whole) <= MAX_TEXT else f"{self.whole[:MAX_TEXT]}\n\n[The rest was cut.]"

    @cached_property
    def prose(self) -> Markup:
        return markdown(self.source, self.attachments)

    @property
    def pictures(self) -> Markup:
        return Markup().join(picture(output.get("data"), "What this cell drew") for output in self.outputs)

    @property
    def printed(self) -> str:
        """For the marker only: an error can quote a hidden case."""
        errors = [f"{output['ename']}: {output['evalue']}\n" for output in self.outputs if "ename" in output]
        return "".join([*("".join(output.get("text", "")) for output in self.outputs), *errors])[:MAX_TEXT]


class Item(NamedTuple):
    """One student's mark for one question. `flag` is for the marker only."""

    part: Part
    score: float | None
    hint: str
    comment: str
    flag: str


class Script(NamedTuple):
    """One student's work on one assignment. `answers` and `items` are by question."""

    record: Record
    items: dict[str, Item]
    answers: dict[str, list[Shown]]
    added: list[Shown]


def write(course: Course, marked: Sequence[tuple[Record, list[Item]]]) -> None:
    index = []
    for name, assignment in course.assignments.items():
        scripts = [_script(course, record, items) for record, items in marked if record.assignment == name]
        for script in scripts:
            _write_feedback(course, assignment, script)
        if scripts:
            waiting = {key: _write_question(course, assignment, key, scripts) for key in assignment.graded}
            index.append((assignment, waiting))
    _write(course.folder / FOLDER / "index.html", "index.html", index=index)


def _script(course: Course, record: Record, items: list[Item]) -> Script:
    assignment, path = course.assignments[record.assignment], course.autograded(record.student, record.assignment)
    cells, added = {}, []
    for cell in json.loads(path.read_bytes())["cells"] if path.exists() else ():
        shown = Shown(cell["cell_type"], "".join(cell["source"]), cell.get("attachments", {}), cell.get("outputs", []))
        cells[cell["metadata"].get("nbgrader", {}).get("grade_id")] = shown
        if ADDED in cell["metadata"].get("tags", ()):
            added.append(shown)
    answers = {}
    for key, result in record.results.items():
        if result.answer and key in assignment.graded:
            own = [cells[part.id] for part in assignment.answers_to(key) if part.id in cells]
            answers[key] = own or [Shown(assignment.graded[key].kind, result.answer)]
    return Script(record, {item.part.id: item for item in items}, answers, added)


def _write_feedback(course: Course, assignment: Assignment, script: Script) -> None:
    items = script.items.values()
    _write(
        course.folder / "feedback" / script.record.student / f"{assignment.name}.html",
        "feedback.html",
        assignment=assignment,
        script=script,
        anything=any(item.score is not None or item.comment for item in items),
        earned=sum(item.score or 0 for item in items),
        possible=sum(item.part.points or 0 for item in items),
        waiting=sum(item.part.points or 0 for item in items if item.score is None),
    )


def _write_question(course: Course, assignment: Assignment, key: str, scripts: list[Script]) -> int:
    """Returns how many answers wait for a score."""
    part = assignment.graded[key]
    waiting = sum(script.items[key].score is None for script in scripts if script.record.results)
    solutions = [*assignment.answers_to(key), part] if part.role == "check" else [part]
    _write(
        course.folder / FOLDER / assignment.name / f"{key}.html",
        "question.html",
        assignment=assignment,
        part=part,
        question=[Shown(cell.kind, cell.text) for cell in assignment.question(key)],
        guide=[Shown(cell.kind, cell.solved, cell.attachments) for cell in solutions],
        scripts=[(script, list(_other_answers(script, key))) for script in scripts],
        waiting=waiting,
    )
    return waiting


def _other_answers(script: Script, key: str) -> Iterator[Shown]:
    """An argument may be about the student's own plot or code."""
    seen = {id(cell) for cell in script.answers.get(key, ())}
    for cells in script.answers.values():
        yield from (cell for cell in cells if id(cell) not in seen)
        seen.update(map(id, cells))


def _write(path: Path, template: str, **values: Any) -> None:
    write_whole(path, _TEMPLATES.get_template(template).render(values).encode(errors="replace"))
