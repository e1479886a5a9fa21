"""Hand out and mark the assignments in notebooks/coursework, with nbgrader. See docs/teaching.md."""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zlib
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SOLVED = ROOT / "notebooks" / "coursework"
ASSIGNMENTS = sorted(path.stem for path in SOLVED.glob("*.ipynb"))

CONFIG = """\
c = get_config()
c.CourseDirectory.submitted_directory = "staged"
c.Execute.timeout = 180
# nbgrader gives no marks to a test that writes to stderr. A NumPy warning is not a wrong answer.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "^"
"""


class Mark(NamedTuple):
    """A row of marks.csv. `score` is None for an answer that a person has yet to read."""

    student: str
    assignment: str
    exercise: str
    kind: str
    score: float | None
    out_of: float


def release(course: Path, students: Sequence[str]) -> int:
    """Write copies without solutions: one for everybody, and a seeded one for each student."""
    for student in students:
        _check_id(student)
    for name in ASSIGNMENTS:
        source = course / "source" / name
        source.mkdir(parents=True, exist_ok=True)
        for file in (f"{name}.ipynb", "checks.py"):
            shutil.copyfile(SOLVED / file, source / file)
    (course / "nbgrader_config.py").write_text(CONFIG, encoding="utf-8")
    if not _nbgrader(course, "generate_assignment", "*", "--force"):
        return 1
    print(f"Student copies are in {course / 'release'}")

    for student in students:
        seed = zlib.crc32(student.encode())
        for name in ASSIGNMENTS:
            folder = shutil.copytree(
                course / "release" / name, course / "handouts" / student / name, dirs_exist_ok=True
            )
            _inject_seed(folder / f"{name}.ipynb", seed)
        print(f"{student}: seed {seed}, in {course / 'handouts' / student}")
    return 0


def _inject_seed(path: Path, seed: int) -> None:
    """Add a cell after the parameters, as papermill does. nbgrader would undo an edit to that locked cell."""
    notebook = _read(path)
    metadata = {"tags": ["injected-parameters"], "editable": False, "deletable": False}
    empty: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
    position = [_role(cell) for cell in notebook["cells"]].index("parameters") + 1
    notebook["cells"].insert(position, empty | {"id": "seed", "metadata": metadata, "source": f"seed = {seed}"})
    _write(path, notebook)


def mark(course: Path, assignments: Sequence[str]) -> int:
    """Run what is under submitted/, and write marks.csv. Returns 1 if any file could not be marked."""
    if not (course / "gradebook.db").exists():
        raise ValueError(f"{course} holds no course. Run release first.")
    submitted = course / "submitted"
    files = [path for path in sorted(submitted.rglob("*.ipynb")) if ".ipynb_checkpoints" not in path.parts]
    files = [path for path in files if path.stem in assignments or path.stem not in ASSIGNMENTS]
    if not files:
        raise ValueError(f"There is nothing to mark. Put each student's notebooks in {submitted / 'STUDENT'}.")

    shutil.rmtree(course / "staged", ignore_errors=True)
    work = [(path.relative_to(submitted).parts[0], path.stem) for path in files]
    faults, staged = [], []
    for path, (student, name) in zip(files, work, strict=True):
        try:
            if name not in ASSIGNMENTS or path.parent == submitted:
                raise ValueError("It must keep its assignment's name, and be in its student's folder.")
            _check_id(student)
            _forget(course, student, name)
            if work.count((student, name)) > 1:
                raise ValueError("This student has two notebooks of that name.")
            _stage(course, path, student)
            staged.append((student, name))
        except ValueError as error:
            faults.append(f"{path} was not marked. {error}")

    if staged:
        print(f"Marking {len(staged)} notebooks. Progress is logged in {course / 'nbgrader.log'}", file=sys.stderr)
        _nbgrader(course, "autograde", "*")
    lost = [pair for pair in staged if not _autograded(course, *pair).exists()]
    faults += [f"{name} of {student} was not marked: nbgrader could not run it." for student, name in lost]
    _report(course, _marks(course))
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


def _stage(course: Path, path: Path, student: str) -> None:
    """Copy a submission for nbgrader, with the seed and the cell that uses it as they were handed out."""
    handout = course / "handouts" / student
    issued = _read((handout if handout.exists() else course / "release") / path.stem / path.name)
    try:
        notebook = _read(path)
        cells = [cell for cell in notebook["cells"] if not _role(cell)]
        start = [cell["cell_type"] for cell in cells].index("code")
        for cell in cells:
            cell["metadata"].pop("tags", None)  # a test tagged skip-execution raises nothing, and so would pass
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError("It is not a notebook with code in it.") from None
    notebook["cells"] = [*cells[:start], *filter(_role, issued["cells"]), *cells[start:]]
    _write(course / "staged" / student / path.stem / path.name, notebook)


def _role(cell: dict[str, Any]) -> str | None:
    """The name of a cell that fixes a student's numbers; None for any other cell."""
    names = {cell["metadata"].get("nbgrader", {}).get("grade_id"), *cell["metadata"].get("tags", ())}
    return next((role for role in ("parameters", "injected-parameters", "setup") if role in names), None)


def _forget(course: Path, student: str, name: str) -> None:
    """Clear an earlier run, or a test that has since been deleted from the notebook would keep its score."""
    from nbgrader.api import MissingEntry

    shutil.rmtree(_autograded(course, student, name).parent, ignore_errors=True)
    with _gradebook(course) as book:
        try:
            grades = book.find_submission_notebook(name, name, student).grades
        except MissingEntry:
            return
        for grade in grades:
            grade.auto_score = None
        book.db.commit()


def _marks(course: Path) -> list[Mark]:
    marks = []
    with _gradebook(course) as book:
        for path in sorted(course.glob("autograded/*/*/*.ipynb")):
            student, name = path.parts[-3], path.stem
            submission = book.find_submission_notebook(name, name, student)
            manual = {cell.name for cell in submission.notebook.solution_cells}
            for grade in sorted(submission.grades, key=lambda grade: grade.name):
                kind = "manual" if grade.name in manual else "automatic"
                unread = kind == "manual" and grade.auto_score is None and grade.manual_score is None
                marks.append(Mark(student, name, grade.name, kind, None if unread else grade.score, grade.max_score))
    return marks


def _report(course: Path, marks: Sequence[Mark]) -> None:
    with (course / "marks.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Mark._fields, *marks])
    for (student, name), group in groupby(marks, key=lambda mark: mark[:2]):
        rows = list(group)
        automatic = [row for row in rows if row.kind == "automatic"]
        earned, possible = sum(row.score or 0 for row in automatic), sum(row.out_of for row in automatic)
        unread = sum(row.out_of for row in rows if row.score is None)
        print(f"{student} {name}: {earned:g} of {possible:g} automatic marks, and {unread:g} to mark by hand")
    print(f"Each exercise's mark is in {course / 'marks.csv'}")


def _nbgrader(course: Path, *arguments: str) -> bool:
    """Run nbgrader with this very Python as its kernel, whatever is registered or on PATH."""
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    jupyter, log = course / ".jupyter", course / "nbgrader.log"
    _write(jupyter / "kernels/python3/kernel.json", {"argv": argv, "display_name": "Python 3", "language": "python"})
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])  # nbgrader calls alembic by name
    with log.open("wb") as file:
        status = subprocess.call(
            [sys.executable, "-m", "nbgrader", *arguments],
            cwd=course,
            env=os.environ | {"JUPYTER_PATH": str(jupyter), "PATH": path},
            stdout=file,
            stderr=file,
        )
    if status:
        print(f"nbgrader {arguments[0]} met an error. See {log}", file=sys.stderr)
    return not status


def _gradebook(course: Path) -> Any:
    from nbgrader.api import Gradebook

    return Gradebook(f"sqlite:///{course / 'gradebook.db'}")


def _autograded(course: Path, student: str, name: str) -> Path:
    return course / "autograded" / student / name / f"{name}.ipynb"


def _check_id(student: str) -> None:
    if not re.fullmatch(r"\w[\w.@-]*", student):
        raise ValueError(f"The student id {student!r} must be a word of letters and digits; . _ @ - may follow.")


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _write(path: Path, document: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def main() -> int:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--course", type=Path, default=ROOT / "build/coursework", metavar="DIR", help="default: build/coursework"
    )
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    releasing = commands.add_parser("release", parents=[shared], help="write the student copies")
    releasing.add_argument("students", nargs="*", metavar="STUDENT", help="also write a seeded copy for each id")
    marking = commands.add_parser("mark", parents=[shared], help="mark the notebooks in DIR/submitted/STUDENT")
    marking.add_argument("--only", choices=ASSIGNMENTS, help="mark one assignment, and keep the other marks")
    options = parser.parse_args()
    try:
        if not find_spec("nbgrader"):
            raise ValueError('This needs the coursework extra. In the clone, run: pip install ".[coursework]"')
        if options.command == "release":
            return release(options.course.resolve(), options.students)
        return mark(options.course.resolve(), [options.only] if options.only else ASSIGNMENTS)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
