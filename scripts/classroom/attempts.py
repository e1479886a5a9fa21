"""Decide which checks a student's work passes, so that a mistake costs the exercise that it is in and no other."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .assignment import Assignment, Exercise, Part, defined
from .cells import Cell
from .recover import Work
from .session import Outcome, Session, Step

MIN_SECONDS, MAX_SECONDS, TIMES_THE_SOLUTION = 20, 180, 50

Key = tuple[str, int]  # a part and 0, or the nth cell that was added after it


@dataclass
class Run:
    outcomes: dict[Key, Outcome] = field(default_factory=dict)
    corrected: list[Part] = field(default_factory=list)  # answers that later cells saw the solution of
    faulty: set[str] = field(default_factory=set)  # checks that the solution fails as well

    @property
    def errors(self) -> dict[Key, dict[str, Any]]:
        return {key: outcome.error for key, outcome in self.outcomes.items() if outcome.error}

    def failed(self, exercise: Exercise) -> list[Part]:
        return [check for check in exercise.checks if self.outcomes[check.id, 0].error]


def time_limits(assignment: Assignment, timeout: float | None) -> dict[str, float]:
    """Seconds for each cell, from a run of the solution. That run also shows that this machine can mark at all."""
    limits = {}
    with Session(assignment.helpers) as session:
        for part in assignment.parts:
            if part.kind == "code" and part.role != "manual":
                outcome = session.run(Step(_mode(part, assignment), part.solved, MAX_SECONDS))
                if outcome.error:
                    raise ValueError(f"The solution itself fails in cell {part.id}: {outcome.error['traceback'][-1]}")
                limits[part.id] = timeout or min(max(TIMES_THE_SOLUTION * outcome.seconds, MIN_SECONDS), MAX_SECONDS)
    return limits


def _mode(part: Part, assignment: Assignment) -> str:
    return "check" if part.role == "check" else "preamble" if part in assignment.preamble else "cell"


class Examiner:
    """Runs one student's work. `limits` is from `time_limits`; a cell that it lacks gets the longest."""

    def __init__(self, assignment: Assignment, work: Work, limits: Mapping[str, float]) -> None:
        self.assignment, self.work = assignment, work
        self.limits = defaultdict(lambda: max(limits.values()), limits)
        self.stopped: set[Key] = set()
        self.body = assignment.parts[len(assignment.preamble) - 1 :]

    def examine(self) -> Run:
        """Run from the top, putting each failed exercise right for those after it. Then give failures two more tries.

        A right answer may lean on the student's own form of an earlier one, or on a cell further down. It may also
        be let down by an earlier one that passed its check.
        """
        run = self.from_the_top()
        exercises, order = self.assignment.exercises, [part.id for part in self.assignment.parts]

        def open_cases() -> list[Exercise]:
            return [exercise for exercise in exercises if run.failed(exercise) and not self.is_blank(exercise)]

        def has_code_below(exercise: Exercise) -> bool:
            below = order[order.index(exercise.checks[0].id) :]
            return any(cell.kind == "code" for key in below for cell in self.work.added.get(key, ()))

        tried = [part for part in run.corrected if part.id in self.work.answers]
        if cases := [e for e in open_cases() if has_code_below(e) or self._uses(e, tried)]:
            self._as_written(run, cases)
        passed = [part for e in exercises for part in e.answers if part not in run.corrected]
        if cases := [e for e in open_cases() if self._uses(e, passed)]:
            self._on_solutions(run, cases)
        return run

    def is_blank(self, exercise: Exercise) -> bool:
        return bool(exercise.answers) and not any(map(self._is_answered, exercise.answers))

    def _is_answered(self, part: Part) -> bool:
        """In its own cell, or in any other."""
        code = "\n".join(
            cell.source for cell in (*self.work.answers.values(), *self.work.extras) if cell.kind == "code"
        )
        names = defined(code).union(re.findall(r"(?:def|as|import) +(\w+)", code))
        return part.id in self.work.answers or bool(names & defined(part.solved))

    def from_the_top(self, correct: bool = True) -> Run:
        run, exercises = Run(), self.assignment.exercises
        ends = {exercise.checks[-1].id: exercise for exercise in exercises}
        with Session(self.assignment.helpers) as session:
            self._prepare(session, run)
            for part in self.body:
                self._play(session, run, part)
                exercise = ends.get(part.id)
                if correct and exercise and run.failed(exercise):
                    stopped = any(run.outcomes[check.id, 0].stopped for check in exercise.checks)
                    # After the last exercise come only plots, which should show the student's own work if they can.
                    if exercise is not exercises[-1] or (self._plots_use(exercise) and stopped):
                        self._correct(session, run, exercise)
        return run

    def _as_written(self, run: Run, cases: list[Exercise]) -> None:
        """All of the student's code with no corrections, and the checks at the end."""
        again = Run()
        with Session(self.assignment.helpers) as session:
            self._prepare(session, again)
            for part in self.body:
                self._play(session, again, part, itself=part.role in ("given", "answer"))
            for check in (check for exercise in cases for check in exercise.checks):
                self._run(session, again, (check.id, 0), "check", check.solved)
        self._keep_passes(run, again, cases)

    def _on_solutions(self, run: Run, cases: list[Exercise]) -> None:
        """Each exercise on the solutions of all those before it."""
        again = Run()
        ends = {exercise.checks[-1].id: exercise for exercise in self.assignment.exercises}
        wanted = [check for exercise in cases for check in exercise.checks]
        with Session(self.assignment.helpers) as session:
            self._prepare(session, again)
            for part in self.body[: self.body.index(wanted[-1]) + 1]:
                self._play(session, again, part, itself=part.role in ("given", "answer") or part in wanted)
                if part.id in ends and part != wanted[-1]:
                    self._solve(session, ends[part.id])
        self._keep_passes(run, again, cases)

    @staticmethod
    def _keep_passes(run: Run, again: Run, cases: list[Exercise]) -> None:
        """One try counts for a whole exercise, as its checks may build on each other."""
        for exercise in cases:
            if {check.id for check in again.failed(exercise)} < {check.id for check in run.failed(exercise)}:
                run.outcomes |= {(check.id, 0): again.outcomes[check.id, 0] for check in exercise.checks}

    def _prepare(self, session: Session, run: Run) -> None:
        for part in self.assignment.preamble:
            if part.kind == "code":
                outcome = run.outcomes[part.id, 0] = session.run(Step("preamble", part.solved, MAX_SECONDS))
                if outcome.error:
                    raise ValueError(f"The given cell {part.id} fails: {outcome.error['traceback'][-1]}")

    def _play(self, session: Session, run: Run, part: Part, itself: bool = True) -> None:
        """Run a part, and the cells that the student added after it."""
        if itself and part.kind == "code" and part not in self.assignment.preamble:
            if part.role in ("given", "check"):
                self._run(session, run, (part.id, 0), _mode(part, self.assignment), part.solved)
            elif (cell := self.work.answers.get(part.id)) is None:
                if not (self.work.extras or self._is_answered(part)):  # a blank would undo an answer above it
                    self._run(session, run, (part.id, 0), "cell", part.text)
            elif cell.kind == "code":
                self._run(session, run, (part.id, 0), "cell", cell.source)
        for n, cell in enumerate(self.work.added.get(part.id, ()), 1):
            if cell.kind == "code" and (part.id, n) not in self.stopped:
                self._run(session, run, (part.id, n), "cell", cell.source)

    def _run(self, session: Session, run: Run, key: Key, mode: str, source: str) -> None:
        limit = self.limits["" if key[1] else key[0]]
        # One endless loop can be reached from many cells. Only an exercise's first try is owed the whole wait.
        if key in self.stopped or (self.stopped and key[1]) or (mode == "check" and self._has_looped(run, key[0])):
            limit /= 5
        run.outcomes[key] = session.run(Step(mode, source, limit))
        if run.outcomes[key].stopped:
            self.stopped.add(key)

    def _has_looped(self, run: Run, check: str) -> bool:
        """Whether code that was stopped in another check is still in use."""
        for exercise in self.assignment.exercises:
            if any((part.id, 0) in self.stopped for part in exercise.checks) and not any(
                part in run.corrected for part in exercise.answers
            ):
                return True
            if any(part.id == check for part in exercise.checks):
                break
        return False

    def _correct(self, session: Session, run: Run, exercise: Exercise) -> None:
        if not self.is_blank(exercise):  # a wrong answer may have changed the data that its check gave it
            sources = [check.solved for check in exercise.checks]
            session.undo([step for step in session.history if step.source in sources])
        run.corrected += exercise.answers
        run.faulty |= self._solve(session, exercise)

    def _solve(self, session: Session, exercise: Exercise) -> set[str]:
        """Run the solution, and its checks for the variables that they set. Returns those that fail."""
        for part in exercise.answers:
            session.run(Step("cell", part.solved, MAX_SECONDS))
        outcomes = {part.id: session.run(Step("check", part.solved, self.limits[part.id])) for part in exercise.checks}
        return {key for key, outcome in outcomes.items() if outcome.error}

    def _uses(self, exercise: Exercise, answers: list[Part]) -> bool:
        """Whether an exercise can depend on those of these answers that come before it."""
        earlier = self.assignment.parts[: self.assignment.parts.index((exercise.answers or exercise.checks)[0])]
        own = [self.work.answers.get(part.id) for part in exercise.answers]
        code = [cell.source for cell in (*own, *self.work.extras) if cell] + [part.solved for part in exercise.checks]
        return _mentions(code, [part for part in answers if part in earlier], self.work.answers)

    def _plots_use(self, exercise: Exercise) -> bool:
        later = self.assignment.parts[self.assignment.parts.index(exercise.checks[-1]) + 1 :]
        code = [self.work.answers.get(part.id, Cell("code", part.text)).source for part in later if part.kind == "code"]
        return _mentions(code, exercise.answers, {})


def _mentions(code: list[str], answers: list[Part], own: Mapping[str, Cell]) -> bool:
    sources = [part.solved for part in answers] + [own[part.id].source for part in answers if part.id in own]
    return not set(re.findall(r"\w+", "\n".join(code))).isdisjoint(defined("\n".join(sources)))
