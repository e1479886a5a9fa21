"""One real nbgrader run over a class of made-up submissions, and what each of them earns."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOLVED = ROOT / "notebooks" / "coursework"
INVERSIONS, COVERAGE, TREES, MARGINS, PROJECT = ASSIGNMENTS = sorted(path.stem for path in SOLVED.glob("*.ipynb"))

# What a student adds to a solved cell, replacing one of its functions, and the checks that must then fail.
MISTAKES = {
    INVERSIONS: (
        {
            # The tutorial's misprint: Bin(m, k, p) where Bin(m, k - 1, p) is meant.
            "lower": "def exact_lower(m, k, delta): return largest(lambda p: binomial_tail(m, k, p) >= 1 - delta)",
            # Right, though NumPy warns.
            "hoeffding": "right = hoeffding_bound\ndef hoeffding_bound(*args): np.log(0); return right(*args)",
        },
        {"lower"},
    ),
    TREES: (
        {
            "entropy": "in_bits = entropy\ndef entropy(labels): return in_bits(labels) * math.log(2)",
            "certify": "def tree_bound(t, rows, columns, classes, delta):\n"
            "    nats = tree_bits(t, columns, classes) * math.log(2)\n"
            "    return pb.binomial_upper(count_errors(t, rows), len(rows), delta, bits=nats)",
        },
        {"entropy", "certify"},
    ),
    MARGINS: (
        {
            "bound": "def margin_upper(g, mu, delta):\n"
            "    return pb.kl_upper(stochastic_error(g, mu), (mu**2 / 2 + math.log(1 / delta)) / len(g))",
            "repair-c": "def repair_c(X, y, delta): return claim_c(X, y, delta / len(PENALTIES))",
        },
        {"bound", "repair-c"},
    ),
    PROJECT: (
        # A very small bound, which is false.
        {"procedure": "my_procedure = flawed"},
        {"valid", "tight", "tighter"},
    ),
}
SHORTCUTS = {
    INVERSIONS: (
        {
            "upper": "from predbounds import binomial_upper as mine\n"
            "def exact_upper(m, k, delta): return mine(k, m, delta)",
            "lower": "from scipy.stats import beta\n"
            "def exact_lower(m, k, delta): return beta.ppf(delta, k, m - k + 1) if k else 0",
            "kl": "def kl_bound(m, k, delta): return pb.kl_upper(k / m, -math.log(delta) / m)",
            "tail": "from scipy.special import bdtr as mine_too\ndef binomial_tail(m, k, p): return mine_too(k, m, p)",
        },
        {"tail", "upper", "lower", "kl-bound"},
    ),
    COVERAGE: (
        {
            "two-sigma": "def two_sigma(m, k): return pb.two_sigma_interval(k, m)",
            "repair": "def winner_bound(m, k, N, delta): return pb.test_set_bound(k, m, tried=N, delta=delta).upper",
        },
        {"two-sigma", "repair"},
    ),
    TREES: (
        {
            "certify": "def tree_bound(t, rows, columns, classes, delta):\n"
            "    k, d = count_errors(t, rows), tree_bits(t, columns, classes)\n"
            "    return pb.occam_bound(k, len(rows), bits=d, delta=delta).upper"
        },
        {"certify"},
    ),
    MARGINS: (
        {"bound": "def margin_upper(g, mu, delta): return pb.margin_bound(g, mu=mu, delta=delta).upper"},
        {"bound"},
    ),
}


def coursework(course, *arguments):
    """Run the script with no Python on PATH, and with a registered kernel that would not start."""
    kernel = course.parent / "jupyter" / "kernels" / "python3"
    kernel.mkdir(parents=True, exist_ok=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["absent"], "display_name": "", "language": "python"}))
    env = os.environ | {"PATH": str(kernel), "JUPYTER_DATA_DIR": str(kernel.parents[1]), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, ROOT / "scripts" / "coursework.py", *arguments, "--course", course]
    return subprocess.run(command, env=env, cwd=course.parent, capture_output=True, text=True, timeout=1500)


def read(folder, name):
    """A notebook's cells, by id."""
    notebook = json.loads((folder / f"{name}.ipynb").read_bytes())
    return {cell["id"]: cell for cell in notebook["cells"]}


def text(cell):
    return "".join(cell["source"])


def is_answer(cell):
    return cell["metadata"].get("nbgrader", {}).get("solution", False)


def handout(course, student, name):
    return read(course / "handouts" / student / name, name)


def solve(cells, name, changes=()):
    """Fill a student's copy in. With changes it is there for its checks alone, so the plot is left blank."""
    for key, cell in read(SOLVED, name).items():
        if is_answer(cell) and not (changes and key == "plot"):
            cells[key]["source"] = text(cell)
    for exercise, code in dict(changes).items():
        cells[f"{exercise}-answer"]["source"] += f"\n{code}"
    return cells


def submit(course, student, name, cells):
    notebook = json.loads((course / "release" / name / f"{name}.ipynb").read_bytes())
    path = course / "submitted" / student / f"{name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook | {"cells": list(cells.values())}))


def marks(course, student, name, kind="automatic"):
    with (course / "marks.csv").open(newline="") as file:
        rows = [r for r in csv.DictReader(file) if (r["student"], r["assignment"], r["kind"]) == (student, name, kind)]
    assert rows
    return {row["exercise"]: (float(row["score"]) if row["score"] else None, float(row["out_of"])) for row in rows}


def lost(course, student, name):
    return {exercise for exercise, (score, out_of) in marks(course, student, name).items() if score != out_of}


def outputs(course, student, name, cell):
    return read(course / "autograded" / student / name, name)[cell]["outputs"]


def printed(course, student, name, cell):
    return "".join("".join(output["text"]) for output in outputs(course, student, name, cell))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = tmp_path_factory.mktemp("class") / "a course"
    released = coursework(course, "release", "student1", "student2", "mistaken", "shortcut")
    assert released.returncode == 0, released.stderr

    for name in ASSIGNMENTS:
        submit(course, "student1", name, solve(handout(course, "student1", name), name))
        submit(course, "blank", name, read(course / "release" / name, name))
    submit(course, "student2", INVERSIONS, solve(handout(course, "student2", INVERSIONS), INVERSIONS))
    for student, answers in (("mistaken", MISTAKES), ("shortcut", SHORTCUTS)):
        for name, (changes, _) in answers.items():
            submit(course, student, name, solve(handout(course, student, name), name, changes))

    marked = coursework(course, "mark")
    assert marked.returncode == 0, marked.stderr
    return course


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_solution_earns_every_automatic_mark(course, name):
    automatic, manual = marks(course, "student1", name), marks(course, "student1", name, "manual")
    assert lost(course, "student1", name) == set()
    assert [score for score, _ in manual.values()] == [None, None]
    assert sum(out_of for _, out_of in (automatic | manual).values()) == 20
    cells = read(course / "autograded" / "student1" / name, name).values()
    assert [o for cell in cells for o in cell.get("outputs", ()) if o["output_type"] == "error"] == []
    assert "image/png" in outputs(course, "student1", name, "plot")[-1]["data"]


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_blank_copy_earns_nothing(course, name):
    everything = marks(course, "blank", name) | marks(course, "blank", name, "manual")
    assert {score for score, _ in everything.values()} == {0}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_plausible_mistake_loses_its_own_marks_and_no_others(course, name):
    assert lost(course, "mistaken", name) == MISTAKES[name][1]
    for exercise in MISTAKES[name][1]:
        assert outputs(course, "mistaken", name, exercise)[-1]["ename"] == "AssertionError"


@pytest.mark.parametrize("name", SHORTCUTS)
def test_calling_a_library_fails_for_that_reason(course, name):
    assert lost(course, "shortcut", name) == SHORTCUTS[name][1]
    for exercise in SHORTCUTS[name][1]:
        assert outputs(course, "shortcut", name, exercise)[-1]["evalue"].startswith("Build this one yourself")


def test_two_seeds_give_different_numbers_and_both_are_marked_right(course):
    one, two = (printed(course, student, INVERSIONS, "cost-answer") for student in ("student1", "student2"))
    assert one.split()[2] != two.split()[2]
    assert lost(course, "student1", INVERSIONS) == lost(course, "student2", INVERSIONS) == set()


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_seed_reaches_every_assignment(course, name):
    assert printed(course, "student1", name, "setup") != printed(course, "blank", name, "setup")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_student_copy_holds_no_solution_guide_hidden_test_or_output(course, name):
    solved, copy = read(SOLVED, name), handout(course, "student1", name)
    assert not any(cell.get("outputs") for cell in (*solved.values(), *copy.values()))
    assert not re.search("SOLUTION|HIDDEN|Marking guide", json.dumps(copy))
    for key, cell in solved.items():
        grading = cell["metadata"].get("nbgrader", {})
        if grading.get("solution"):
            assert re.search("YOUR (CODE|ANSWER) HERE", text(copy[key]))
        if grading.get("grade"):
            assert ("Marking guide" if grading["solution"] else "BEGIN HIDDEN TESTS") in text(cell)
        for secret in re.findall(r"# BEGIN [A-Z ]+\n(.*?)# END", text(cell), flags=re.DOTALL):
            assert secret.strip() not in text(copy[key])


@pytest.fixture(scope="module")
def second_marking(course, tmp_path_factory):
    """student2 now hands in student1's copy, seed and all, with checks put out of action. Others send broken files."""
    again = tmp_path_factory.mktemp("again") / "course"
    shutil.copytree(course, again, ignore=shutil.ignore_patterns("submitted"))
    theirs = printed(course, "student1", INVERSIONS, "cost-answer").split()[2]
    changes = {"cost": f"m_needed = {theirs}", "hoeffding": "del hoeffding_bound", "lower": "del exact_lower"}
    cells = solve(handout(course, "student1", INVERSIONS), INVERSIONS, changes)
    cells["hoeffding"]["metadata"]["tags"] = ["skip-execution"]
    cells["lower"]["source"] = "pass"
    del cells["tail"]
    submit(again, "student2", INVERSIONS, cells)
    for file in (f"student1/{INVERSIONS}.ipynb", "student3/Untitled.ipynb"):
        (again / "submitted" / file).parent.mkdir()
        (again / "submitted" / file).write_text("cut sho")
    return again, coursework(again, "mark", "--only", INVERSIONS)


def test_a_borrowed_seed_and_skipped_edited_or_deleted_checks_earn_nothing(second_marking):
    assert lost(second_marking[0], "student2", INVERSIONS) == {"cost", "hoeffding", "lower", "tail"}


def test_broken_files_are_named_and_other_assignments_keep_their_marks(second_marking):
    again, marked = second_marking
    assert marked.returncode == 1
    assert marked.stderr.count("was not marked") == 2
    assert f"student1 {INVERSIONS}" not in marked.stdout
    assert lost(again, "student1", TREES) == set()


@pytest.mark.parametrize(
    ("arguments", "message"), [(["mark"], "Run release first"), (["release", "a/b"], "student id 'a/b'")]
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, arguments, message):
    result = coursework(tmp_path / "course", *arguments)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert not (tmp_path / "course").exists()
