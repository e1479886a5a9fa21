"""A page for each student and assignment.

nbgrader's own page is the executed notebook, with its hidden tests, tracebacks and any HTML that a student wrote.
This one is made only of marks, hints, comments and the student's answers, all as text.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from .assignment import Part
from .course import Course
from .records import Record
from .storage import write_whole

_PAGE = jinja2.Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)


class Item(NamedTuple):
    part: Part
    score: float | None
    hint: str
    comment: str
    answer: str


def write(course: Course, record: Record, items: Sequence[Item]) -> None:
    assignment = course.assignments[record.assignment]
    page = _PAGE.render(
        title=assignment.heading(assignment.parts[1].id),
        record=record,
        items=[(assignment.heading(item.part.id), item) for item in items],
        anything=any(item.score is not None or item.comment for item in items),
        earned=sum(item.score or 0 for item in items),
        possible=sum(item.part.points or 0 for item in items),
        waiting=sum(item.part.points or 0 for item in items if item.score is None),
    )
    write_whole(course.folder / "feedback" / record.student / f"{assignment.name}.html", page.encode(errors="replace"))
