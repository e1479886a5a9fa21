"""Mark what is new or changed under submitted, several notebooks at a time."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version
from pathlib import Path

from tqdm import tqdm

from . import gradebook
from .attempts import time_limits
from .cells import digest
from .collect import Fault, Submission, collect
from .course import Course
from .judge import judge
from .records import Record, Records, load_records
from .report import hand_marks, report, save_hand_marks
from .session import CANCELLED
from .storage import write_json

GONE = "Its file is no longer under submitted."


def mark(folder: Path, only: Sequence[str], again: bool, timeout: float | None, jobs: int) -> int:
    """Returns 1 if any file could not be marked."""
    course = Course(folder)
    for name in only:
        if name not in course.assignments:
            raise ValueError(f"This course has no assignment {name!r}. Choose from {', '.join(course.assignments)}.")
    wanted = only or list(course.assignments)
    found, all_faults = collect(course)
    submissions = [submission for submission in found if submission.assignment in wanted]
    faults = [fault for fault in all_faults if fault.assignment in (None, *wanted)]
    if not submissions and not faults:
        raise ValueError(f"There is nothing to mark. Put each student's notebooks in {folder / 'submitted/STUDENT'}.")

    # Hand marks are tied to the work that was read before any of it is replaced. A typo in them stops us early.
    records = load_records(course)
    students = [s.student for s in found] + [fault.student for fault in all_faults if fault.student]
    save_hand_marks(course, hand_marks(course, records, students))

    faults += _mark_changed(course, records, submissions, again, timeout, jobs)
    _note_files(course, records, submissions, faults, wanted)
    report(course, records, all_faults)
    for fault in faults:
        print(f"{folder / 'submitted' / fault.file} was not marked ({fault.status}). {fault.reason}", file=sys.stderr)
    return int(bool(faults))


def _mark_changed(
    course: Course, records: Records, submissions: Sequence[Submission], again: bool, timeout: float | None, jobs: int
) -> list[Fault]:
    """Replace each record that no longer stands, and save it at once. Returns the work that could not be run."""
    inputs = {(s.student, s.assignment): _inputs(course, s) for s in submissions}
    due = [s for s in submissions if again or not _stands(records.get((s.student, s.assignment)), inputs, timeout)]
    print(f"Marking {len(due)} notebooks; {len(submissions) - len(due)} are unchanged.", file=sys.stderr)
    faults = []
    for submission, record in _run(course, due, timeout, jobs):
        key = record.student, record.assignment
        if record.status == "marked":
            record.inputs, record.timeout = inputs[key], timeout
        else:
            faults.append(Fault(*key, submission.file, record.status, record.reason))
        records[key] = record
        record.save(course)
        gradebook.store(course, [record])
    return faults


def _note_files(
    course: Course, records: Records, submissions: Sequence[Submission], faults: Sequence[Fault], wanted: Sequence[str]
) -> None:
    """Record the state of submitted: the notes on each file, the files at fault, and those that are gone."""
    submitted = {(s.student, s.assignment): s for s in submissions}
    for key, submission in submitted.items():
        beside = [f"{f.file} is {f.status}." for f in faults if f[:2] == key and f.file != submission.file]
        records[key].notes = submission.notes + beside
    for student, name, _, status, reason in reversed(faults):
        if student and name and (student, name) not in submitted:
            records[student, name] = Record(student, name, status, reason)
            gradebook.store(course, [records[student, name]])
    present = submitted.keys() | {fault[:2] for fault in faults}
    for key, record in records.items():
        if record.assignment in wanted:
            if key not in present:
                record.notes = [GONE]
            record.save(course)


def report_only(folder: Path) -> int:
    course = Course(folder)
    report(course, load_records(course), collect(course)[1])
    return 0


def _stands(record: Record | None, inputs: dict[tuple[str, str], str], timeout: float | None) -> bool:
    """Whether a mark can be kept. A new time limit matters only to work that was stopped."""
    if record is None or record.inputs != inputs[record.student, record.assignment]:
        return False
    return timeout in (None, record.timeout) or not any(event.startswith("Stopped") for event in record.events)


def _inputs(course: Course, submission: Submission) -> str:
    assignment, work = course.assignments[submission.assignment], submission.work
    tests = [(part.id, part.solved, part.points) for part in assignment.parts if part.role != "prose"]
    cells = {key: [(c.kind, c.source, c.attachments) for c in cells] for key, cells in work.added.items()}
    own = work.version(), list(work.answers), cells, submission.seed, submission.other_files
    return digest(own, tests, assignment.helpers.hex(), version("predbounds"))


def _run(
    course: Course, due: Sequence[Submission], timeout: float | None, jobs: int
) -> Iterator[tuple[Submission, Record]]:
    CANCELLED.clear()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            names = sorted({submission.assignment for submission in due})
            limits = {name: pool.submit(time_limits, course.assignments[name], timeout) for name in names}
            running = {
                pool.submit(lambda s: judge(s, course.assignments[s.assignment], limits[s.assignment].result()), s): s
                for s in due
            }
            for done in tqdm(as_completed(running), total=len(due), unit="notebook", disable=not due, mininterval=1):
                submission = running.pop(done)
                try:
                    record, notebook = done.result()
                    write_json(course.autograded(record.student, record.assignment), notebook)
                except Exception as error:  # whatever one notebook does, the others are marked
                    record = Record(submission.student, submission.assignment, "could not run", str(error))
                yield submission, record
        finally:
            CANCELLED.set()
            pool.shutdown(cancel_futures=True)
            CANCELLED.clear()
