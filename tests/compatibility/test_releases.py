"""Programs, commands and certificates of earlier releases, run against this one."""

import contextlib
import io
import json
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from predbounds.cli import main

RELEASES = [path.parent for path in Path(__file__).parent.glob("*/program.py")]
# A later release may warn where an earlier one kept quiet.
pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name),
]


def run_program(release):
    with tempfile.TemporaryDirectory() as folder:
        parts = runpy.run_path(str(release / "program.py"))["PARTS"]
        return json.loads(json.dumps({part.__name__: part(folder) for part in parts}))


def run_commands(release):
    outcomes = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(shutil.copytree(release / "files", f"{folder}/a")):
        for line in (release / "commands.txt").read_text().splitlines():
            with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()):
                status = main(line.split())
            outcomes[line] = {"status": status, "json": json.loads(out.getvalue()) if "--json" in line else None}
    return outcomes


def recorded(release, part):
    return json.loads((release / "recorded.json").read_text())[part]


def assert_kept(now, then, where, rel=1e-9):
    """Everything that was there still is. Dictionaries may gain keys, and sentences may be reworded."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, f"{where} lacks {key}"
            if key not in ("assumptions", "trusted"):
                assert_kept(now[key], then[key], f"{where}/{key}", 0.02 if key == "searched" else rel)
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for i, (a, b) in enumerate(zip(now, then, strict=True)):
            assert_kept(a, b, f"{where}/{i}", rel)
    else:
        assert now == (pytest.approx(then, rel=rel, abs=1e-15) if isinstance(then, float) else then), where


def test_its_program_gives_the_same_results(release):
    assert_kept(run_program(release), recorded(release, "program"), "program")


def test_its_commands_give_the_same_results_and_its_certificates_verify(release):
    assert_kept(run_commands(release), recorded(release, "commands"), "commands")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    record = {"program": run_program(folder), "commands": run_commands(folder)}
    (folder / "recorded.json").write_text(json.dumps(record, indent=1) + "\n")
