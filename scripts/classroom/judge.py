"""Run one submission, and say what each exercise earns, or why a person must look."""

import re
from typing import Any

from .assignment import Assignment, Exercise, Part, defined
from .attempts import Examiner, Key, Run
from .cells import Cell
from .collect import Submission
from .records import ADDED, Record, Result
from .recover import Work
from .session import Outcome

# Errors that may come from a package, a version of one or a file that the student had, and this machine has not.
LACKING = re.compile(r"(ModuleNotFound|Import|FileNotFound)Error|AttributeError (module '|`np\.)")

Error = dict[str, Any]


def judge(submission: Submission, assignment: Assignment, limits: dict[str, float]) -> tuple[Record, dict[str, Any]]:
    """Returns the submission's record, and the executed notebook."""
    work, assignment = submission.work, assignment.seeded(submission.seed)
    examiner = Examiner(assignment, work, limits)
    run = examiner.examine()
    record = Record(submission.student, assignment.name, events=_events(work, assignment, run.errors))
    for exercise in assignment.exercises:
        for check in exercise.checks:
            result = Result(check.points)
            if (check.id, 0) in run.errors:
                result = _failed(check, exercise, submission, run, examiner.is_blank(exercise))
            result.version, result.answer = work.version(check), work.answer(exercise.answers)
            record.results[check.id] = result
    for part in assignment.graded.values():
        if part.role == "manual":
            record.results[part.id] = _to_be_read(part, submission, run.errors.get((part.id, 0)))
    return record, _executed(submission, assignment, run)


def _failed(check: Part, exercise: Exercise, submission: Submission, run: Run, blank: bool) -> Result:
    """A failed check earns 0, unless the answer may be elsewhere, or the fault may not be the student's."""
    work, error = submission.work, run.errors[check.id, 0]
    undefined = error["ename"] == "NameError"
    scripts = [file for file in submission.other_files if file.lower().endswith(".py") or not work.answers]
    if scripts and (blank or undefined):
        return Result(None, flag=f"The answer may be in {', '.join(scripts[:3])}.")
    if blank:
        return _unanswered(exercise, work)

    # If the answer cell itself broke, the check sees only that a name is missing.
    own = [run.errors[part.id, 0] for part in exercise.answers if (part.id, 0) in run.errors]
    hint = (own[0] if own and undefined else error)["hint"]
    if check.id in run.faulty:
        return Result(None, hint, "The solution fails this check too, in this notebook.")
    if cause := _lacking([*run.errors.values()] if undefined else [error]):
        return Result(None, hint, f"{cause}. Give a mark, or install what it needs and mark --again.")
    return Result(0.0, hint)


def _unanswered(exercise: Exercise, work: Work) -> Result:
    names = {name for part in exercise.answers for name in defined(part.solved)}
    if any(names & defined(cell.source) for cell in work.extras):
        return Result(None, flag="The answer may be in a cell of text.")
    return Result(0.0, "No answer.")


def _lacking(errors: list[Error]) -> str | None:
    """What the first of these errors that this machine may be to blame for says."""
    for error in errors:
        if LACKING.match(f"{error['ename']} {error['evalue']}"):
            return error["evalue"].partition("\n")[0].rstrip(".") or error["ename"]
    return None


def _to_be_read(part: Part, submission: Submission, error: Error | None) -> Result:
    """A plot or an argument waits for a person, unless it is blank and there is nowhere else to look."""
    work = submission.work
    cell = work.answers.get(part.id)
    result = Result(None, version=work.version(part), answer=cell.source if cell else "")
    places = ["the added cells"] if work.extras else []
    places += submission.other_files[:3]
    if places:
        result.flag = f"{'Also read' if cell else 'The given cell is blank: read'} {', '.join(places)}."
    elif part.id in work.missing:
        result.flag = "Its cell is missing: look for the answer in the others."
    elif not cell and not part.metadata["nbgrader"].get("task"):
        result.score, result.hint = 0.0, "No answer."
    if cell and error:
        result.flag = f"{result.flag} It stopped with {error['ename']}.".strip()
    return result


def _events(work: Work, assignment: Assignment, errors: dict[Key, Error]) -> list[str]:
    events = []
    if work.extras and any(p.role == "manual" and p.id not in work.answers for p in assignment.graded.values()):
        events.append("An answer cell is blank, and there are added cells to read.")
    for (key, added), error in errors.items():
        if error["ename"] == "Stopped":
            place = f"a cell after {key}" if added else key
            events.append(f"Stopped in {place}. {error['hint']}")
    return events


def _executed(submission: Submission, assignment: Assignment, run: Run) -> dict[str, Any]:
    """The handout with the student's answers, every cell that they added, and what each one gave."""
    cells, work = [], submission.work
    for part in assignment.parts:
        blank = part.text if part.role in ("answer", "manual") else part.solved
        cells.append(_cell(part.id, work.answers.get(part.id, Cell(part.kind, blank)), run.outcomes.get((part.id, 0))))
        cells[-1]["metadata"] = _metadata(part, cells[-1]["cell_type"])
        for n, cell in enumerate(work.added.get(part.id, ()), 1):
            cells.append(_cell(f"added-{len(cells)}", cell, run.outcomes.get((part.id, n))))
            cells[-1]["metadata"] = {"tags": [ADDED]}
    if run.corrected:
        text = f"Later cells ran on the solutions of: {', '.join(part.id for part in run.corrected)}."
        cells.insert(0, {"cell_type": "raw", "id": "corrections", "metadata": {}, "source": text})
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def _metadata(part: Part, kind: str) -> dict[str, Any]:
    grading = {"nbgrader": part.metadata["nbgrader"] | {"cell_type": kind}} if "nbgrader" in part.metadata else {}
    return part.metadata | grading


def _cell(label: str, cell: Cell, outcome: Outcome | None) -> dict[str, Any]:
    written: dict[str, Any] = {"cell_type": cell.kind, "id": label, "source": cell.source}
    if cell.kind != "code":
        return written | ({"attachments": cell.attachments} if cell.attachments else {})
    outputs = list(outcome.outputs) if outcome else []
    if cell.pictures and not any("data" in output for output in outputs):
        outputs.append({"output_type": "stream", "name": "stdout", "text": "[As saved by the student:]\n"})
        outputs += [{"output_type": "display_data", "data": {"image/png": p}, "metadata": {}} for p in cell.pictures]
    if outcome and outcome.error:
        outputs.append({"output_type": "error"} | {key: outcome.error[key] for key in ("ename", "evalue", "traceback")})
    return written | {"execution_count": None, "outputs": outputs}
