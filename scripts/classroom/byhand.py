"""hand-marks.csv: the one place where a marker types scores and comments. Nothing typed there is ever dropped."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from .course import Course, Names
from .gradebook import Entered, Key
from .records import Records, Result
from .sheets import as_id, as_text, read_sheet, unescaped, write_sheet
from .storage import write_whole

FILE = "hand-marks.csv"
NUMBER = "exercise_number"  # only to be read by the marker
COLUMNS = ("student", "assignment", NUMBER, "exercise", "out_of", "score", "comment", "flag", "version")
CHANGED = "The work has changed since it was marked. Read it again, then delete its version."


@dataclass
class Entry:
    score: float | None = None
    comment: str = ""
    version: str = ""  # of the work that was read
    flag: str = ""
    more: dict[str, str] = field(default_factory=dict)  # the marker's own columns

    @property
    def typed(self) -> bool:
        return self.score is not None or bool(self.comment or self.more)


def read(course: Course, students: Names, file: str = FILE) -> dict[Key, Entry]:
    """Raises ValueError, naming the line, rather than guess at a mark."""
    path, entries = course.folder / file, dict[Key, Entry]()
    names = Names(course.assignments)
    for line, row in read_sheet(path, ("student", "assignment", "exercise", "score")) if path.exists() else ():
        try:
            more = {name: unescaped(text) for name, text in row.items() if text and name not in (*COLUMNS, "kind")}
            entry = Entry(_score(row["score"]), unescaped(row.get("comment", "")), row.get("version", "").lower())
            entry.more = more
            student, name = students.find(unescaped(row["student"])), names.find(unescaped(row["assignment"]))
            graded = course.assignments[name].graded if name else {}
            exercise = Names(graded).find(unescaped(row["exercise"]))
            if not (student and name and exercise):
                column = "student" if not student else "assignment" if not name else "exercise"
                if entry.typed or (row.get(NUMBER) and not row["exercise"]):  # as when a row is a column out
                    raise ValueError(f"{row[column]!r} is no {column} of this course. Correct it, or delete the row.")
                continue
            if entry.score is not None and entry.score > (graded[exercise].points or 0):
                raise ValueError(f"the score {row['score']} is more than the {graded[exercise].points:g} on offer.")
            other = entries.get((student, name, exercise), Entry())
            if entry.typed and other.typed and entry != other:
                raise ValueError(f"{exercise} of {student} is marked twice, and differently. Delete one row.")
            entries[student, name, exercise] = other if other.typed else entry
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    return entries


def _score(text: str) -> float | None:
    text = text.removeprefix("'")
    if not text:
        return None
    if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text):
        raise ValueError(f"the score {text!r} must be a number such as 2 or 2.5, or empty.")
    return float(text.replace(",", "."))


def update(
    course: Course,
    entries: dict[Key, Entry],
    records: Records,
    elsewhere: Entered,
) -> None:
    """Give each answer that needs a person a row, and flag those whose work has changed under their mark."""
    for (student, name), record in records.items():
        for exercise, part in course.assignments[name].graded.items():
            key, result = (student, name, exercise), record.results.get(exercise)
            if key in elsewhere or (result and (part.role == "manual" or result.score is None)):
                entries.setdefault(key, Entry())
    for key, entry in list(entries.items()):
        result = records[key[:2]].results.get(key[2]) if key[:2] in records else None
        if result is None and not entry.typed and key not in elsewhere:
            del entries[key]
            continue
        version = result.version if result else "none"
        if not entry.version or not (entry.score is not None or entry.comment or key in elsewhere):
            entry.version = version
        flags = [CHANGED] if entry.version != version else []
        flags.append(result.flag if result else "No notebook was marked.")
        if entry.score is None:
            flags.append(_standing(result, elsewhere.get(key, (None, ""))[0]))
        entry.flag = " ".join(filter(None, flags))


def _standing(result: Result | None, from_gradebook: float | None) -> str:
    """What an answer gets if no score is typed."""
    if from_gradebook is not None:
        return f"It has {from_gradebook:g} from nbgrader's gradebook, unless you type a score."
    if result is None or result.score is None:
        return ""
    standing = f"It has {result.score:g}, unless you type a score."
    return standing if result.answer else f"No answer. {standing}"


def write(course: Course, entries: Mapping[Key, Entry]) -> None:
    """One exercise is listed for the whole class before the next, as that is the fair order to read in."""
    path, more = course.folder / FILE, list(dict.fromkeys(name for entry in entries.values() for name in entry.more))
    rows: list[list[str]] = [[*COLUMNS, *map(as_text, more)]]

    def place(key: Key) -> tuple[str, int, str]:
        student, name, exercise = key
        return name, list(course.assignments[name].graded).index(exercise), student

    for student, name, exercise in sorted(entries, key=place):
        assignment, entry = course.assignments[name], entries[student, name, exercise]
        numbers = [f"{assignment.graded[exercise].points:g}", "" if entry.score is None else f"{entry.score:.15g}"]
        texts = [entry.comment, entry.flag, entry.version, *(entry.more.get(column, "") for column in more)]
        rows.append([as_id(student), name, assignment.number(exercise), exercise, *numbers, *map(as_text, texts)])
    if path.exists():
        write_whole(path.with_suffix(".bak"), path.read_bytes())
    write_sheet(path, rows)
