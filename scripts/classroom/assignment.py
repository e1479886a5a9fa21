"""An assignment as it was handed out: its cells, what each is for, and how they group into exercises."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from .cells import Cell

Role = Literal["prose", "given", "answer", "check", "manual"]
HEADING = re.compile(r"(?m)^#+ (.+)")


@dataclass(frozen=True)
class Part:
    """One cell. An `answer` is code that checks judge; a `manual` one is read by a person."""

    id: str
    role: Role
    kind: str
    text: str  # as the student got it
    solved: str  # with its solution or hidden tests
    points: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)  # pictures in the solved cell


@dataclass
class Exercise:
    """Answer cells, and the checks that follow them."""

    answers: list[Part] = field(default_factory=list)
    checks: list[Part] = field(default_factory=list)


@dataclass(frozen=True)
class Assignment:
    name: str
    parts: tuple[Part, ...]
    helpers: bytes  # checks.py
    old_prose: frozenset[str] = frozenset()  # earlier releases' lines of prose, and digests of their code cells

    @classmethod
    def of(cls, name: str, handout: Sequence[Cell], solved: Sequence[Cell], helpers: bytes) -> "Assignment":
        parts = []
        for i, cell in enumerate(handout):
            grading = cell.metadata.get("nbgrader", {})
            role: Role = "given" if cell.kind == "code" else "prose"
            if grading.get("solution"):
                role = "answer" if cell.kind == "code" and not grading.get("grade") else "manual"
            elif grading.get("grade") or grading.get("task"):
                role = "check" if cell.kind == "code" and grading.get("grade") else "manual"
            points = float(grading["points"]) if grading.get("grade") or grading.get("task") else None
            full = solved[i] if i < len(solved) else cell  # the handout has a closing cell of its own
            label = cell.labels[0] if cell.labels else f"cell-{i}"
            parts.append(
                Part(label, role, cell.kind, cell.source, full.source, points, cell.metadata, full.attachments)
            )
        return cls(name, tuple(parts), helpers)

    def seeded(self, seed: int) -> "Assignment":
        if not seed:
            return self
        after = 1 + [is_parameters(part.metadata) for part in self.parts].index(True)
        cell = seed_cell(seed)
        part = Part(cell["id"], "given", "code", cell["source"], cell["source"], None, cell["metadata"])
        return replace(self, parts=(*self.parts[:after], part, *self.parts[after:]))

    @cached_property
    def graded(self) -> dict[str, Part]:
        return {part.id: part for part in self.parts if part.points is not None}

    @cached_property
    def preamble(self) -> list[Part]:
        """The cells before the first answer. They fix the student's numbers, and the checks' tools."""
        roles = [part.role in ("prose", "given") for part in self.parts]
        return list(self.parts[: [*roles, False].index(False)])

    @cached_property
    def exercises(self) -> list[Exercise]:
        exercises = [Exercise()]
        for part in self.parts:
            if part.role == "answer":
                if exercises[-1].checks:
                    exercises.append(Exercise())
                exercises[-1].answers.append(part)
            elif part.role == "check":
                exercises[-1].checks.append(part)
        return [exercise for exercise in exercises if exercise.checks]

    def answers_to(self, graded: str) -> list[Part]:
        """The cells that hold the answer for which a graded cell gives marks."""
        part = self.graded[graded]
        return next((exercise.answers for exercise in self.exercises if part in exercise.checks), [part])

    def question(self, wanted: str) -> list[Part]:
        """The prose above a cell, from its heading on."""
        above = self.parts[: [part.id for part in self.parts].index(wanted)]
        prose = [part for part in above if part.role == "prose"]
        return prose[max((i for i, part in enumerate(prose) if HEADING.search(part.text)), default=0) :]

    def heading(self, wanted: str) -> str:
        """The title that a student sees above a cell."""
        titles = [title for part in self.question(wanted) for title in HEADING.findall(part.text)]
        return re.sub(r" \(\d+ marks?\)|[$\\]", "", titles[-1]) if titles else wanted

    def number(self, wanted: str) -> str:
        """The 8 of "Exercise 8. Explain it". Empty if a cell's heading has no number."""
        found = re.match(r"(?:\w+ )?(\d+)\b", self.heading(wanted))
        return found[1] if found else ""

    @property
    def title(self) -> str:
        return self.heading(self.parts[1].id)


def is_parameters(metadata: dict[str, Any]) -> bool:
    return "parameters" in (metadata.get("nbgrader", {}).get("grade_id"), *metadata.get("tags", ()))


def seed_cell(seed: int) -> dict[str, Any]:
    """It goes after the parameters, as papermill's does."""
    metadata = {"tags": ["injected-parameters"], "editable": False, "deletable": False}
    empty: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
    return empty | {"id": "seed", "metadata": metadata, "source": f"seed = {seed}"}


def seed_of(cells: Sequence[Cell]) -> int:
    """The seed that a notebook's own cells set."""
    found = [re.fullmatch(r"seed *= *(\d{1,20})", cell.source.strip()) for cell in cells if cell.kind == "code"]
    return next((int(match[1]) for match in reversed(found) if match), 0)


def defined(source: str) -> set[str]:
    """The names that a cell defines at its top level. The code need not parse."""
    return {"".join(names) for names in re.findall(r"(?m)^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))", source)}
