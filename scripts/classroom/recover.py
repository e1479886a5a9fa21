"""Find a student's own work among the cells of their notebook, however an editor has treated them."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .assignment import Assignment, Part, defined
from .cells import Cell, digest, lines

MAX_CELLS = 2000
HELPERS = (ast.Import, ast.ImportFrom, ast.Try, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
NO_WORK = re.compile(r"seed *= *\d+|[!%] ?(pip|conda) .*|!.*selfcheck\.pyz.*|<a href=.*Open In Colab.*")


@dataclass
class Work:
    answers: dict[str, Cell] = field(default_factory=dict)  # by part; one that was left blank is absent
    added: dict[str, list[Cell]] = field(default_factory=dict)  # by the part that they follow
    notes: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # answer cells that were deleted, or merged into others

    @property
    def extras(self) -> list[Cell]:
        return [cell for cells in self.added.values() for cell in cells]

    def answer(self, parts: Sequence[Part]) -> str:
        return "\n\n".join(self.answers[part.id].source for part in parts if part.id in self.answers)

    def version(self, part: Part | None = None) -> str:
        """Changes when the work does: all of it, or what a mark for this part can rest on."""
        kept = [c for key, c in self.answers.items() if not part or key == part.id or c.kind == part.kind == "code"]
        return digest([(cell.source.strip(), cell.attachments) for cell in (*kept, *self.extras)])


def recognise(cells: Sequence[Cell], assignments: Sequence[Assignment], named: str | None = None) -> Assignment | None:
    """The assignment whose own lines and cell names the notebook has. The file's name decides only between twins."""
    signs = [{sign for part in a.parts for sign in (part.id, *lines(part.text))} for a in assignments]
    present = {sign for cell in cells for sign in (*cell.labels, *lines(cell.source))}
    counts = []
    for own in signs:
        telling = own.difference(*(other for other in signs if other is not own))
        counts.append(sum(not re.fullmatch(r"cell-\d+|(import|from) .*", sign) for sign in telling & present))
    best, second, *_ = sorted([*counts, 0], reverse=True)
    if best >= max(2, 3 * second):
        return assignments[counts.index(best)]
    most = max(len(own & present) for own in signs)
    twins = [a for a, own in zip(assignments, signs, strict=True) if len(own & present) == most > len(own) / 2]
    return next((assignment for assignment in twins if assignment.name == named), None)


def recover(cells: Sequence[Cell], assignment: Assignment) -> Work:
    """Keep all that the student wrote, and nothing of what they were given."""
    if len(cells) > MAX_CELLS:
        raise ValueError(f"It has more than {MAX_CELLS} cells.")
    cells = [cell for cell in cells if cell.source.strip() or cell.labels]
    owners = [_by_label(cell, assignment) for cell in cells]
    labelled = {part.id for part in owners if part}
    owners = [owner or _by_content(cell, assignment) for cell, owner in zip(cells, owners, strict=True)]
    _by_position(cells, owners, assignment)

    work, edited, repeated = _sort_out(cells, owners, assignment)
    present = {part.id for part in owners if part}
    asked = [part.id for part in assignment.parts if part.role in ("answer", "manual")]
    work.missing = [key for key in asked if key not in present]
    for text, keys in (
        ("Recovered by content or position", [key for key in asked if key in present - labelled]),
        ("Answer cells are missing", work.missing),
        ("Answered more than once, and the last one counts", repeated),
        ("Edited cells were put back", edited),
    ):
        if keys:
            work.notes.append(f"{text}: {', '.join(dict.fromkeys(keys))}.")
    return work


def _sort_out(
    cells: Sequence[Cell], owners: Sequence[Part | None], assignment: Assignment
) -> tuple[Work, list[str], list[str]]:
    """The work in the handout's order, the given cells that were edited, and the answers that came more than once."""
    answers: dict[str, Cell] = {}
    added, edited, repeated = defaultdict(list), [], []
    for cell, part, anchor in _changed(cells, owners, assignment):
        if part is None:
            added[anchor.id].append(cell)
        elif part.role in ("answer", "manual"):
            cell = _retyped(cell, part)
            if answers.setdefault(part.id, cell) is not cell:
                added[part.id].append(cell)
                repeated.append(part.id)
        elif lines(cell.source) != lines(part.solved):
            if part.kind == "code" and part.id != "seed":
                edited.append(part.id)
            # A check may need what was typed into it.
            before = assignment.parts[assignment.parts.index(part) - 1] if part.role == "check" else anchor
            for addition in _additions(cell, part, assignment.old_prose):
                added[before.id].append(addition)
    order = [part.id for part in assignment.parts]
    work = Work(
        {key: answers[key] for key in order if key in answers}, {key: added[key] for key in order if key in added}
    )
    return work, edited, repeated


def _changed(
    cells: Sequence[Cell], owners: Sequence[Part | None], assignment: Assignment
) -> Iterator[tuple[Cell, Part | None, Part]]:
    """Each cell that is not as it was handed out, once, with its part and the last part at or above it."""
    seen: set[tuple[str, str]] = set()
    anchor = first = assignment.preamble[-1]
    for cell, part in zip(cells, owners, strict=True):
        own = lines(cell.source)
        if part is None:
            if any(line not in assignment.old_prose and not NO_WORK.fullmatch(line) for line in own):
                yield cell, None, anchor
            continue
        anchor = first if part in assignment.preamble else part
        given = own in ([], lines(part.text)) or digest(own) in assignment.old_prose
        if not given and (part.id, cell.source) not in seen:
            yield cell, part, anchor
        seen.add((part.id, cell.source))


def _by_label(cell: Cell, assignment: Assignment) -> Part | None:
    """Prose has only numbered ids, which an editor may deal out again."""
    parts = {part.id: part for part in assignment.parts if part.role != "prose" and not part.id.startswith("cell-")}
    part = next((parts[label] for label in cell.labels if label in parts), None)
    # Splitting or copying a given cell, and typing over it, leaves its label on the student's own work.
    if part and part.role in ("given", "check") and not set(lines(cell.source)) & set(lines(part.text)):
        return part if defined(cell.source) & defined(part.text) else None
    return part


def _by_content(cell: Cell, assignment: Assignment) -> Part | None:
    own, names = lines(cell.source), defined(cell.source)
    if not own:
        return None
    same = [part for part in assignment.parts if own == lines(part.text)]
    if len(same) == 1:
        return same[0]
    for part in assignment.parts:
        if part.role == "answer" and cell.kind == "code" and names & defined(part.text):
            return part
    for part in assignment.parts:
        given = set(lines(part.text))
        if part.role in ("given", "check") and 2 * len(given.intersection(own)) > len(given):
            return part
        if part.role == "prose" and own[:1] == lines(part.text)[:1]:
            return part
    return None


def _by_position(cells: Sequence[Cell], owners: list[Part | None], assignment: Assignment) -> None:
    """Give an answer that is still lost the first stray cell of its kind after the cell that it should follow."""
    for before, part in zip(assignment.parts, assignment.parts[1:], strict=False):
        if part.role in ("answer", "manual") and part not in owners and before in owners:
            start = end = owners.index(before) + 1
            while end < len(cells) and owners[end] in (None, before):
                end += 1
            strays = [i for i in range(start, end) if owners[i] is None and cells[i].source.strip()]
            if strays:
                owners[min(strays, key=lambda i: cells[i].kind != part.kind)] = part


def _retyped(cell: Cell, part: Part) -> Cell:
    """One key turns code into Markdown or back, so the assignment decides which an answer is."""
    if cell.kind == part.kind or cell.attachments or cell.pictures:
        return cell
    source = re.sub(r"(?m)^```.*$", "", cell.source) if part.kind == "code" else cell.source
    return replace(cell, kind=part.kind, source=source)


def _additions(cell: Cell, part: Part, old_prose: frozenset[str]) -> Iterator[Cell]:
    """What was typed into a given cell. Helpers that replace nothing of ours will run; the rest is to be read."""
    given = old_prose.union(lines(part.text))
    own = [line for line in cell.source.splitlines() if set(lines(line)) - given and not NO_WORK.fullmatch(line)]
    if part.kind == "code":
        ours = {ast.dump(s) for source in (part.text, part.solved) for s in _statements(source)}
        statements = _statements(cell.source)
        new = [s for s in statements if ast.dump(s) not in ours]
        code = [ast.unparse(s) for s in new if isinstance(s, HELPERS)]
        if code := [source for source in code if not defined(source) & defined(part.solved)]:
            yield Cell("code", "\n".join(code))
        if own and (not statements or len(code) < len(new)):
            yield Cell("markdown", "\n".join([f"Typed into `{part.id}`:", "```python", *own, "```"]))
    elif own:
        yield replace(cell, kind=part.kind, source="\n".join(own), pictures=())


def _statements(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
