"""Programs, commands and certificates of earlier releases, run against this one."""

import contextlib
import inspect
import io
import json
import re
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import predbounds as pb
from predbounds.cli import main

RELEASES = [path.parent for path in Path(__file__).parent.glob("*/program.py")]
ROOT = Path(pb.__file__).parents[2]
PLAIN = ("RejectedClaim", "ValidityError", "ValidityWarning", "ReadingNote")  # exceptions with no signature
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


def surface():
    """The names that a user types: of the library, the Makefile, the notebooks and the figures."""
    named = {name: getattr(pb, name) for name in pb.__all__ if name != "plots"}
    named |= {f"plots.{name}": getattr(pb.plots, name) for name in pb.plots.__all__}
    notebooks = {}
    for path in sorted(ROOT.glob("notebooks/[0-9]*.ipynb")):
        (cell,) = [c for c in json.loads(path.read_bytes())["cells"] if "parameters" in c["metadata"].get("tags", ())]
        notebooks[path.stem] = re.findall(r"^(\w+) =", "".join(cell["source"]), re.M)
    return {
        "signatures": {name: parameters(thing) for name, thing in named.items() if name not in PLAIN},
        "targets": re.findall(r"^([a-z]+):", (ROOT / "Makefile").read_text(), re.M),
        "notebooks": notebooks,
        "figures": sorted(path.name for path in ROOT.glob("figures/[0-9]*")),
    }


def parameters(function):
    found = {}
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if p.kind == p.KEYWORD_ONLY else position
        found[p.name] = [place, "required" if p.default is p.empty else repr(p.default)]
    return found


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


def test_its_names_are_all_here(release):
    now, then = surface(), recorded(release, "surface")
    # A certificate that names no method must not be called exact: the one default that was a wrong result.
    then["signatures"]["Certificate"]["method"][1] = now["signatures"]["Certificate"]["method"][1]
    assert_kept(now["signatures"], then["signatures"], "signatures")
    for name, old in then["signatures"].items():
        assert all(default != "required" for p, (_, default) in now["signatures"][name].items() if p not in old), name
    for name, old in then["notebooks"].items():
        assert set(old) <= set(now["notebooks"][name]), name
    for kind in ("targets", "figures"):
        assert set(then[kind]) <= set(now[kind])


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    record = {"program": run_program(folder), "commands": run_commands(folder), "surface": surface()}
    (folder / "recorded.json").write_text(json.dumps(record, indent=1) + "\n")
