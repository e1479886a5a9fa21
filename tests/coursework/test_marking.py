"""The assignments, marked for a class of made-up students, and what each of them earns."""

import html
import json
import re
from pathlib import Path

import nbformat
import pytest

SOLVED = Path(__file__).resolve().parents[2] / "notebooks" / "coursework"
ASSIGNMENTS = sorted(path.stem for path in SOLVED.glob("*.ipynb"))
INVERSIONS, COVERAGE, TREES, MARGINS, PROJECT = "1_inversions", "2_coverage", "3_trees", "4_margins", "5_project"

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


@pytest.fixture(scope="module")
def course(released, tmp_path_factory):
    course = released.copy(tmp_path_factory.mktemp("marking"))
    for name in ASSIGNMENTS:
        course.submit(f"student1/{name}.ipynb", course.solved("student1", name, plot=True))
        course.submit(f"blank/{name}.ipynb", course.cells("release", name))
    course.submit(f"student2/{INVERSIONS}.ipynb", course.solved("student2", INVERSIONS))
    for student, answers in (("mistaken", MISTAKES), ("shortcut", SHORTCUTS)):
        for name, (changes, _) in answers.items():
            course.submit(f"{student}/{name}.ipynb", course.solved(student, name, changes))
    marked = course.run("mark")
    assert marked.returncode == 0, marked.stderr
    assert f"student1 {INVERSIONS}: 12 of 12 automatic marks, and 8 to mark by hand\n" in marked.stdout
    return course


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_solution_earns_every_automatic_mark(course, name):
    automatic, manual = course.marks("student1", name), course.marks("student1", name, "manual")
    assert course.lost("student1", name) == set()
    assert {score for score, _ in manual.values()} == {None}
    assert sum(out_of for _, out_of in (automatic | manual).values()) == 20
    cells = course.cells("autograded", "student1", name).values()
    assert [o for cell in cells for o in cell.get("outputs", ()) if o["output_type"] == "error"] == []
    plot = course.outputs("student1", name, "plot")[-1]["data"]["image/png"].strip()
    assert plot in course.page("student1", name) and plot in course.question(name, "plot")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_blank_copy_earns_nothing(course, name):
    everything = course.marks("blank", name) | course.marks("blank", name, "manual")
    assert {score for score, _ in everything.values()} == {0}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_plausible_mistake_loses_its_own_marks_and_no_others(course, name):
    assert course.lost("mistaken", name) == MISTAKES[name][1]
    for exercise in MISTAKES[name][1]:
        assert course.outputs("mistaken", name, exercise)[-1]["ename"] == "AssertionError"


@pytest.mark.parametrize("name", SHORTCUTS)
def test_calling_a_library_fails_for_that_reason(course, name):
    assert course.lost("shortcut", name) == SHORTCUTS[name][1]
    for exercise in SHORTCUTS[name][1]:
        assert course.outputs("shortcut", name, exercise)[-1]["evalue"].startswith("Build this one yourself")


def test_two_seeds_give_different_numbers_and_both_are_marked_right(course):
    one, two = (course.printed(student, INVERSIONS, "cost-answer") for student in ("student1", "student2"))
    assert one.split()[2] != two.split()[2]
    assert course.lost("student1", INVERSIONS) == course.lost("student2", INVERSIONS) == set()


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_seed_reaches_every_assignment(course, name):
    assert course.printed("student1", name, "setup") != course.printed("blank", name, "setup")


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_student_copy_holds_no_solution_guide_hidden_test_or_output(released, name):
    solved, copy = released.cells("source", name), released.handout("student1", name)
    assert not any(cell.get("outputs") for cell in (*solved.values(), *copy.values()))
    assert not re.search("SOLUTION|HIDDEN|Marking guide", json.dumps(copy))
    for key, cell in solved.items():
        grading = cell["metadata"].get("nbgrader", {})
        if grading.get("solution"):
            assert re.search("YOUR (CODE|ANSWER) HERE", copy[key]["source"])
        if grading.get("grade"):
            assert ("Marking guide" if grading["solution"] else "BEGIN HIDDEN TESTS") in cell["source"]
        for secret in re.findall(r"# BEGIN [A-Z ]+\n(.*?)# END", cell["source"], flags=re.DOTALL):
            assert secret.strip() not in copy[key]["source"]


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_feedback_holds_no_line_of_a_solution_or_hidden_test(course, name):
    source = "\n".join(cell["source"] for cell in course.cells("source", name).values())
    hidden = "\n".join(re.findall(r"# BEGIN HIDDEN TESTS\n(.*?)# END", source, flags=re.DOTALL))
    solutions = "\n".join(re.findall(r"# BEGIN SOLUTION\n(.*?)# END", source, flags=re.DOTALL))
    for student, secret in [("blank", hidden + solutions), *[("mistaken", hidden)] * (name in MISTAKES)]:
        page = html.unescape(course.page(student, name))
        page = re.sub(r"(?s)<pre>.*?</pre>", "", page) if student == "mistaken" else page  # their own code
        assert [line for line in secret.splitlines() if len(line.strip()) > 25 and line.strip() in page] == []
        assert "Traceback" not in page


def test_handouts_and_executed_notebooks_are_valid(course):
    paths = [*course.folder.glob("autograded/*/*/*.ipynb"), *course.folder.glob("handouts/007/*/*.ipynb")]
    assert len(paths) > 3 * len(ASSIGNMENTS)
    for path in paths:
        nbformat.validate(json.loads(path.read_bytes()))
