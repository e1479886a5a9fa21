"""What marking found for one student and assignment. It is kept beside the executed notebook."""

import json
from dataclasses import asdict, dataclass, field

from .course import Course
from .storage import write_json

ADDED = "added-by-student"  # the tag of such a cell in the executed notebook


@dataclass
class Result:
    """A score of None waits for a person. `hint` may be shown to the student, and `flag` only to the marker."""

    score: float | None
    hint: str = ""
    flag: str = ""
    version: str = ""
    answer: str = ""


@dataclass
class Record:
    student: str
    assignment: str
    status: str = "marked"
    reason: str = ""  # why it was not
    inputs: str = ""  # a digest of all that the results depend on
    timeout: float | None = None
    results: dict[str, Result] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # on the file
    events: list[str] = field(default_factory=list)  # in the run

    def save(self, course: Course) -> None:
        notebook = course.autograded(self.student, self.assignment)
        if self.status != "marked":
            notebook.unlink(missing_ok=True)
        write_json(notebook.with_name("marks.json"), asdict(self))

    @classmethod
    def load(cls, course: Course, student: str, name: str) -> "Record | None":
        path = course.autograded(student, name).with_name("marks.json")
        if not path.exists():
            return None
        fields = json.loads(path.read_bytes()) | {"student": student}
        return cls(**fields | {"results": {key: Result(**value) for key, value in fields["results"].items()}})


Records = dict[tuple[str, str], Record]  # by student and assignment


def load_records(course: Course) -> Records:
    """All that is under autograded. Work that was marked before its student was given a handout moves to that id."""
    records = {}
    for folder in sorted(course.folder.glob("autograded/*/*/")):
        student, name = folder.parts[-2:]
        record = Record.load(course, student, name) if name in course.assignments else None
        if record is None:
            continue
        record.student = course.roster.find(student) or student
        home = course.autograded(record.student, name).parent
        if not home.exists():
            home.parent.mkdir(exist_ok=True)
            folder.rename(home)
        if record.student == student or (record.student, name) not in records:
            records[record.student, name] = record
    return records
