"""nbgrader's gradebook. It gets the automatic scores, and what was entered in it still counts."""

import warnings
from collections.abc import Iterable
from typing import Any

from .course import Course
from .records import Record, Result

Key = tuple[str, str, str]  # student, assignment, exercise
Entered = dict[Key, tuple[float | None, str]]  # a score and a comment


def opened(course: Course) -> Any:
    from nbgrader.api import Gradebook

    warnings.filterwarnings("ignore", "Object of type .* not in session")  # nbgrader adds each to it a moment later
    return Gradebook(f"sqlite:///{course.folder / 'gradebook.db'}")


def entered(course: Course) -> Entered:
    """The scores and comments that a person gave through nbgrader."""
    from nbgrader.api import Comment, Grade

    def key(row: Any) -> Key:
        return course.roster.find(row.student.id) or row.student.id, row.assignment.name, row.name

    with opened(course) as book:
        scores = {key(row): row.manual_score for row in book.db.query(Grade).filter(Grade.manual_score.is_not(None))}
        comments = {key(row): row.manual_comment for row in book.db.query(Comment).filter(Comment.manual_comment != "")}
    # nbgrader hangs a comment on the answer cell, and the marks on the check after it.
    for (student, name, cell), comment in list(comments.items()):
        for exercise in course.assignments[name].exercises if name in course.assignments else ():
            if any(part.id == cell for part in exercise.answers):
                comments[student, name, exercise.checks[0].id] = comment
    return {key: (scores.get(key), comments.get(key, "")) for key in scores.keys() | comments.keys()}


def store(course: Course, records: Iterable[Record]) -> None:
    with opened(course) as book:
        for record in records:
            book.update_or_create_student(record.student)
            for notebook in book.update_or_create_submission(record.assignment, record.student).notebooks:
                for grade in notebook.grades:
                    grade.auto_score = record.results.get(grade.name, Result(None)).score
                    grade.needs_manual_grade = grade.auto_score is None and grade.manual_score is None
            book.db.commit()
