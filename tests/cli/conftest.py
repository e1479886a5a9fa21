import json
from typing import NamedTuple

import pytest

from predbounds.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line with which bad input was refused."""
        errors = [line for line in self.err.splitlines() if not line.startswith("note: ")]
        assert (self.status, self.out, len(errors)) == (2, "", 1)
        assert errors[0].startswith("error: ") and "Unexpected" not in errors[0]
        return errors[0]


@pytest.fixture
def cli(capsys):
    """Run the program. Strings are split into words, and paths are passed whole."""

    def run(*parts):
        words = [word for part in parts for word in (part.split() if isinstance(part, str) else [str(part)])]
        return Outcome(main(words), *capsys.readouterr())

    return run


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
