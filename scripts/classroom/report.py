"""Put automatic and hand marks together: marks.csv, the totals and the summary."""

import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from . import byhand, gradebook, pages
from .collect import Fault
from .course import LAST_WRITTEN, Course, Names
from .gradebook import Entered, Key
from .records import Record, Records, Result
from .sheets import as_id, as_text, write_sheet
from .storage import draft_of, write_whole


class Mark(NamedTuple):
    """A row of marks.csv. `score` is None for an answer that a person has yet to read."""

    student: str
    assignment: str
    exercise: str
    kind: str
    score: float | None
    out_of: float


def hand_marks(course: Course, records: Records, students: Sequence[str] = ()) -> dict[Key, byhand.Entry]:
    """What hand-marks.csv holds, with any score that was typed into marks.csv instead."""
    names = Names([*course.roster.ids, *(student for student, _ in records), *students])
    entries, elsewhere = byhand.read(course, names), gradebook.entered(course)
    table, copy = course.folder / "marks.csv", course.folder / LAST_WRITTEN
    if table.exists() and not (copy.exists() and copy.read_bytes() == table.read_bytes()):
        _take_over(course, names, entries, records, elsewhere)
    byhand.update(course, entries, records, elsewhere)
    return entries


def _take_over(
    course: Course, names: Names, entries: dict[Key, byhand.Entry], records: Records, elsewhere: Entered
) -> None:
    """Move what was typed into marks.csv to the entries. A score that we put there ourselves was not typed."""
    written = byhand.read(course, names, LAST_WRITTEN)
    for key, typed in byhand.read(course, names, "marks.csv").items():
        result = records.get(key[:2], Record(*key[:2])).results.get(key[2], Result(None))
        ours = [written[key].score] if key in written else [result.score, elsewhere.get(key, (None, ""))[0]]
        entry = entries.get(key, byhand.Entry())
        if typed.score not in (None, *ours):
            if entry.score not in (None, typed.score, *ours):
                raise ValueError(f"marks.csv and {byhand.FILE} differ on {' '.join(key)}. Clear one of the scores.")
            entry.score = typed.score
            print(f"{' '.join(key)}: {typed.score:g} in marks.csv is now a mark by hand.", file=sys.stderr)
        entry.comment, entry.more = entry.comment or typed.comment, typed.more | entry.more
        if entry.typed:
            entries[key] = entry


def save_hand_marks(course: Course, entries: Mapping[Key, byhand.Entry]) -> None:
    byhand.write(course, entries)
    if (course.folder / "marks.csv").exists():  # whatever was typed there has been taken over
        write_whole(course.folder / LAST_WRITTEN, (course.folder / "marks.csv").read_bytes())


def report(course: Course, records: Records, faults: Sequence[Fault]) -> None:
    entries = hand_marks(course, records, [fault.student for fault in faults if fault.student])
    save_hand_marks(course, entries)
    elsewhere = gradebook.entered(course)
    marks, notes, listed, marked = {}, {}, {}, []
    for key in sorted(records.keys() | {key[:2] for key in entries}):
        record = records.get(key, Record(*key, "not handed in", "No notebook was found."))
        items = _items(course, record, entries, elsewhere)
        marked.append((record, items))
        marks[key] = [_row(record, item) for item in items]
        notes[key] = _notes(record, marks[key], entries)
        if record.status == "marked" or any(item.score is not None for item in items):
            listed[key] = marks[key]

    table = [row._replace(student=as_text(row.student)) for rows in listed.values() for row in sorted(rows)]
    for file in ("marks.csv", LAST_WRITTEN):
        write_sheet(course.folder / file, [Mark._fields, *table], "utf-8")
    _totals(course, marks, notes, faults)
    pages.write(course, marked)
    _summarise(course, listed, notes)


def _items(course: Course, record: Record, entries: Mapping[Key, byhand.Entry], elsewhere: Entered) -> list[pages.Item]:
    """Each exercise's mark: the one in hand-marks.csv, or else in the gradebook, or else the automatic one."""
    items = []
    for exercise, part in course.assignments[record.assignment].graded.items():
        key, result = (record.student, record.assignment, exercise), record.results.get(exercise, Result(None))
        entry, (given, comment) = entries.get(key, byhand.Entry()), elsewhere.get(key, (None, ""))
        score = next((s for s in (entry.score, given, result.score) if s is not None), None)
        hint = result.hint if score == result.score else ""
        items.append(pages.Item(part, score, hint, entry.comment or comment, entry.flag))
    return items


def _row(record: Record, item: pages.Item) -> Mark:
    kind = "manual" if item.part.role == "manual" else "automatic"
    return Mark(record.student, record.assignment, item.part.id, kind, item.score, item.part.points or 0)


def _notes(record: Record, rows: Sequence[Mark], entries: Mapping[Key, byhand.Entry]) -> list[str]:
    notes = [*record.notes, *record.events]
    if record.status != "marked":
        notes.insert(0, f"{record.status.capitalize()}: {record.reason}")
    if held := [row.exercise for row in rows if row.kind == "automatic" and row.score is None and record.results]:
        notes.append(f"These checks need a person: {', '.join(held)}.")
    if changed := [row.exercise for row in rows if byhand.CHANGED in entries.get(row[:3], byhand.Entry()).flag]:
        notes.append(f"Changed since it was marked by hand: {', '.join(changed)}.")
    return notes


def _summarise(
    course: Course, marks: Mapping[tuple[str, str], list[Mark]], notes: Mapping[tuple[str, str], list[str]]
) -> None:
    for (student, name), rows in marks.items():
        automatic = [row for row in rows if row.kind == "automatic"]
        earned, possible = sum(row.score or 0 for row in automatic), sum(row.out_of for row in automatic)
        unread = sum(row.out_of for row in rows if row.score is None)
        print(f"{student} {name}: {earned:g} of {possible:g} automatic marks, and {unread:g} to mark by hand")
    print(f"Each exercise's mark is in {course.folder / 'marks.csv'}")
    print(f"Read the answers at {course.folder / pages.FOLDER / 'index.html'}", file=sys.stderr)
    print(f"Type your marks in {byhand.FILE}. Beside it are totals.csv, and the feedback folder.", file=sys.stderr)
    for student, name in marks:
        if notes[student, name]:
            print(f"Note on {name} of {student}: {' '.join(notes[student, name])}", file=sys.stderr)


def _totals(
    course: Course,
    marks: Mapping[tuple[str, str], list[Mark]],
    notes: Mapping[tuple[str, str], list[str]],
    faults: Sequence[Fault],
) -> None:
    """A row for each student. A cell is empty, and never 0, where nothing has been marked."""
    names = sorted({name for _, name in marks})
    students = {*course.roster.ids, *(student for student, _ in marks), *(f.student for f in faults if f.student)}
    header = ["student", *names, "total", "out_of", "still_to_mark", "notes"]
    out_of = sum(part.points or 0 for name in names for part in course.assignments[name].graded.values())
    rows: list[list] = []
    for student in sorted(students):
        own = [marks.get((student, name), []) for name in names]
        totals = [_sum([row.score for row in assignment]) for assignment in own]
        waiting = sum(row.out_of for assignment in own for row in assignment if row.score is None)
        said = [f"{name}: {' '.join(n)}" for name in names if (n := notes.get((student, name), ["Not handed in."]))]
        said += [f"{f.file}: {f.status}." for f in faults if f.student == student and not f.assignment]
        rows.append([student, *totals, _sum(totals), out_of, waiting, " ".join(said)])
    plain = [[as_id(r[0]), *("" if x is None else f"{x:g}" for x in r[1:-1]), as_text(r[-1])] for r in rows]
    write_sheet(course.folder / "totals.csv", [header, *plain])
    if find_spec("openpyxl"):  # the xlsx extra
        _workbook(course.folder / "totals.xlsx", [header, *rows])


def _sum(scores: list[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return round(sum(known), 9) if known else None


def _workbook(path: Path, rows: list[list]) -> None:
    from openpyxl import Workbook

    book = Workbook()
    sheet = book.worksheets[0]
    for row in rows:
        sheet.append(["".join(filter(str.isprintable, x)) if isinstance(x, str) else x for x in row])
    for column in sheet.columns:
        sheet.column_dimensions[column[0].column_letter].width = 16
        for cell in column:
            if isinstance(cell.value, str):
                cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes = "B2"
    with draft_of(path) as draft:
        book.save(draft)
