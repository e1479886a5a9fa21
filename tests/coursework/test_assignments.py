"""The assignments themselves: their form, their links, and what their checks make of right and wrong answers."""

import json
import re
import runpy
import sys
import warnings
from functools import cache
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOLVED = ROOT / "notebooks" / "coursework"
ASSIGNMENTS = sorted(path.stem for path in SOLVED.glob("*.ipynb"))
CHAPTERS = sorted(path.name for path in SOLVED.parent.glob("[0-9]*.ipynb"))
INVERSIONS, COVERAGE, TREES, MARGINS, PROJECT, COMPRESSION = ASSIGNMENTS

CHECKS = ModuleType("checks")
vars(CHECKS).update(runpy.run_path(str(SOLVED / "checks.py")))


@cache
def cells(path):
    return json.loads(path.read_bytes())["cells"]


def prose(path):
    return "\n\n".join("".join(cell["source"]) for cell in cells(path) if cell["cell_type"] == "markdown")


def source(name, key):
    return next("".join(cell["source"]) for cell in cells(SOLVED / f"{name}.ipynb") if cell["id"] == key)


def gradings(name):
    return [cell["metadata"]["nbgrader"] for cell in cells(SOLVED / f"{name}.ipynb") if "nbgrader" in cell["metadata"]]


@pytest.fixture(autouse=True)
def as_in_marking(monkeypatch):
    """checks.py can be imported, and a warning is not a wrong answer."""
    monkeypatch.setitem(sys.modules, "checks", CHECKS)
    with warnings.catch_warnings(action="ignore"):
        yield


def answer_cell(name, exercise):
    keys = [grading["grade_id"] for grading in gradings(name)]
    return next(key for key in keys[keys.index(exercise) :: -1] if key.endswith("-answer"))


@cache
def set_up(name, seed):
    namespace = {"__name__": "__main__", "seed": seed}
    exec(source(name, "setup"), namespace)
    return namespace


def check(name, exercise, answer, seed=0):
    """Run an exercise's check on an answer, after the helpers and the solved functions that come before it."""
    namespace = dict(set_up(name, seed))
    keys = [grading["grade_id"] for grading in gradings(name)]
    for key in keys[: keys.index(answer_cell(name, exercise))]:
        if key == "helpers" or (key.endswith("-answer") and source(name, key).startswith("def ")):
            exec(source(name, key), namespace)
    exec(answer, namespace)
    exec(source(name, exercise), namespace)


# Each is one change to the solution: the exercise, the text to replace, and its replacement.
SHARE = "(d + 1) * (d + 2) * math.comb(m, d)"
OCCAM = "delta, bits=tree_bits(tree, columns, classes)"
DIVERGENCE = "rel_entr(Q, P).sum()"
MISTAKES = {
    INVERSIONS: {
        "unsafe end": ("upper", "return high", "return low"),
        "coarse search": ("upper", "range(45)", "range(27)"),
        "k left out": ("lower", "m - k, delta", "max(m - k - 1, 0), delta"),
        "both sides of kl": ("kl-bound", "p <= k / m or ", ""),
        "no ceiling": ("hoeffding", "min(1.0,", "min(9.0,"),
    },
    COVERAGE: {
        "clipped above": ("two-sigma", "rate + radius", "min(1, rate + radius)"),
        "open interval": ("coverage", "(p <= high)", "(p < high)"),
        "ties to the last": ("selection", "counts.argmin()", "len(counts) - 1 - counts[::-1].argmin()"),
        "equality fails": ("selection", "] > bound", "] >= bound"),
        "independence": ("repair", "delta / N", "1 - (1 - delta) ** (1 / N)"),
    },
    TREES: {
        "menu never shrinks": ("bits", "tree_bits(child, rest,", "tree_bits(child, columns,"),
        "no silly trees": ("kraft", "repeat=len(values))", "repeat=len(values)) if kids.count(kids[0]) < len(kids)"),
        "unpruned children": ("prune", "min(leaf, (column, kept),", "min(leaf, tree,"),
        "pruned on a full menu": ("prune", "rest, classes, price", "columns, classes, price"),
        "underflow": ("certify", OCCAM, "delta * 2 ** -tree_bits(tree, columns, classes)"),
        "overflow": ("certify", OCCAM, "delta / 2 ** tree_bits(tree, columns, classes)"),
        "underflow hidden": ("certify", OCCAM, "max(1e-300, delta * 2 ** -tree_bits(tree, columns, classes))"),
    },
    MARGINS: {
        "intercept in one norm": ("margins", "norm(X, axis=1)", "norm(X[:, :-1] + 1e-12, axis=1)"),
        "wrong variance": ("stochastic", "-mu *", "-mu / 2**0.5 *"),
        "KL not halved": ("bound", "mu**2 / 2", "mu**2"),
    },
    PROJECT: {
        "v left out": ("convict", "v - 1", "v"),
        "no last resort": ("convict", "(v for v", "(v if v <= draws else math.inf for v"),
    },
    COMPRESSION: {
        "m for m - d": ("compression", "k, m - d,", "k, m,"),
        "no C(m, d)": ("compression", " * math.comb(m, d)", ""),
        "size not paid for": ("compression", SHARE, "math.comb(m, d)"),
        "the book's share": ("compression", SHARE, "m * math.comb(m, d)"),
        "nats for bits": ("compression", "log2", "log"),
        "share rounded up": ("compression", SHARE, f"min(10**300, {SHARE})"),
        "nothing tested": ("compression", "return 1.0", "return 0.0"),
        "refit on all rows": ("certify", "return classifier,", "return learn(X, y),"),
        "fit on all rows": ("certify", "learn(X[kept], y[kept])", "learn(X, y)"),
        "kept rows in k": ("certify", "[~kept]", ""),
        "copies of kept rows not in k": ("certify", "[~kept]", "[~(X[:, None] == X[kept]).all(axis=2).any(axis=1)]"),
        "order kept": ("certify", "X[kept], y[kept]", "X[(r := list(dict.fromkeys(rows)))], y[r]"),
        "repeats kept": ("certify", "X[kept], y[kept]", "X[sorted(rows)], y[sorted(rows)]"),
        "repeats counted": ("certify", "int(kept.sum())", "len(rows)"),
        "d taken off twice": ("certify", "upper(len(y),", "upper(len(y) - int(kept.sum()),"),
        "wrong rows left out": ("pick", "picked + wrong.tolist()", "picked"),
        "picked rows left out": ("pick", "picked + wrong.tolist()", "wrong.tolist()"),
        "listed twice": ("pick", "+ wrong.tolist()", "+ np.flatnonzero(predict(classifier, X) != y).tolist()"),
        "picked twice": ("pick", "!= y), picked)", "!= y), picked if done == rounds else [])"),
        "refit at the end": ("pick", "return classifier,", "return learn(X, y),"),
        "refit on the set": ("pick", "return classifier,", "return learn(X[(r := [*picked, *wrong])], y[r]),"),
        "0 is always wrong": ("pick", "predict(classifier, X) != y", "y * classifier(X) <= 0"),
        "least wrong first": ("pick", "(y * classifier(X))", "(-y * classifier(X))"),
        "ties to the later": ("pick", "(y * classifier(X))", "(y * classifier(X) - np.arange(len(y)) / 1e4)"),
        "batch ignored": ("pick", "[:batch]", "[:1]"),
        "a round short": ("pick", "done == rounds", "done >= rounds - 1"),
        "sum runs to m": ("epsilon", "arange(d, m)", "arange(d, m + 1)"),
        "delta not over m": ("epsilon", "m / delta", "1 / delta"),
        "sum outside logs": (
            "epsilon",
            "logsumexp(log_ratios + (i - m) * math.log1p(-middle))",
            "np.log(np.exp(log_ratios) @ (1 - middle) ** (i - m))",
        ),
        "round not paid for": ("round", "delta / (most + 1)", "delta"),
        "round 0 not paid for": ("round", "/ (most + 1)", "/ max(most, 1)"),
        "only rounds run paid for": ("round", "/ (most + 1)", "/ len({tuple(run[1]) for run in runs})"),
        "last round": ("round", "min(runs,", "min(runs[-1:],"),
        "last round's classifier": ("round", "return classifier,", "return runs[-1][0],"),
        "best round refitted": ("round", "return classifier,", "return learn(X, y),"),
        "prior ignored": ("gibbs", "P[allowed] * ", ""),
        "not rescaled": ("gibbs", " - errors[allowed].min()", ""),
        "rescaled by one ruled out": ("gibbs", "errors[allowed].min()", "errors.min()"),
        "KL in bits": ("pac-bayes", DIVERGENCE, f"{DIVERGENCE} / math.log(2)"),
        "KL reversed": ("pac-bayes", DIVERGENCE, "rel_entr(P, Q).sum()"),
        "0 log 0": ("pac-bayes", DIVERGENCE, "Q @ np.log(Q / P)"),
        "ruled out for free": ("pac-bayes", DIVERGENCE, "rel_entr(Q, P)[P > 0].sum()"),
        "uniform prior assumed": ("pac-bayes", DIVERGENCE, "rel_entr(Q, (P > 0) / (P > 0).sum()).sum()"),
        "best classifier's error": ("pac-bayes", "Q @ errors", "errors.min()"),
        "m for m + 1": ("pac-bayes", "(m + 1) / delta", "m / delta"),
    },
}

OTHER_WAYS = {
    "compression": """
def compression_upper(m, k, d, delta):
    from scipy.optimize import brentq
    if k == m - d:
        return 1
    def log_choose(n, j):
        return gammaln(n + 1) - gammaln(j + 1) - gammaln(n - j + 1)
    j, target = np.arange(k + 1), math.log(delta / (d + 1) / (d + 2)) - log_choose(m, d)
    def gap(p):
        return logsumexp(log_choose(m - d, j) + j * np.log(p) + (m - d - j) * np.log1p(-p)) - target
    return brentq(gap, 1e-12, 1 - 1e-15)
""",
    "certify": """
def certify_rows(learn, X, y, rows, delta):
    rows[:] = sorted(set(rows))
    f = learn(X[rows], y[rows])
    k = sum(predict(f, X[[i]])[0] != y[i] for i in range(len(X)) if i not in rows)
    return [lambda Z: f(Z), compression_upper(len(X), k, len(rows), delta)]
""",
    "pick": """
def pick_to_learn(learn, X, y, rounds, batch=1):
    chosen = np.zeros(len(y), bool)
    f = learn(X[:0], y[:0])
    for _ in range(rounds):
        badness = np.where((predict(f, X) != y) & ~chosen, -y * f(X), -np.inf)
        for _ in range(min(batch, np.isfinite(badness).sum())):
            worst = badness.argmax()
            chosen[worst], badness[worst] = True, -np.inf
        f = learn(X[chosen], y[chosen])
    return f, np.flatnonzero(chosen | (predict(f, X) != y))
""",
    "epsilon": """
def pick_upper(m, d, delta):
    from scipy.optimize import brentq
    if d == m:
        return 1
    i = np.arange(m, d, -1)
    def gap(e):
        return np.logaddexp.reduce(np.cumsum(np.log((i - d) / i / (1 - e)))) + math.log(delta / m)
    return brentq(gap, 0, 1 - 1e-15, xtol=1e-9)
""",
    "round": """
def best_round(learn, X, y, most, delta):
    best = None, 2
    for rounds in reversed(range(most + 1)):
        f, rows = pick_to_learn(learn, X, y, rounds, batch=1)
        bound = pick_upper(len(y), len(rows), delta / (1 + most))
        best = (f, bound) if bound < best[1] else best
    return best
""",
    "gibbs": """
from scipy.special import softmax
def gibbs(P, errors, lam):
    return list(softmax(np.log(P) - lam * errors))
""",
    "pac-bayes": """
from scipy.stats import entropy
def pac_bayes_upper(Q, P, errors, m, delta):
    budget = (entropy(Q, P) + np.log(m + 1) - np.log(delta)) / m
    return pb.kl_upper(np.average(errors, weights=Q) / m, budget) if budget < np.inf else 1
""",
}
SHORTCUTS = {
    "compression": "def compression_upper(m, k, d, delta):\n"
    f"    return pb.occam_bound(k, m - d, bits=math.log2({SHARE}), delta=delta).upper if d < m else 1",
    "epsilon": "def pick_upper(m, d, delta): return pb.pick_to_learn_bound(d, m, delta=delta).upper",
    "pac-bayes": "def pac_bayes_upper(Q, P, errors, m, delta):\n"
    f"    return pb.pac_bayes_bound(Q @ errors / m, m, kl=min(1e9, {DIVERGENCE}), delta=delta).upper",
}
SLIPS = [(name, mistake) for name in MISTAKES for mistake in MISTAKES[name]]


@pytest.mark.parametrize(("name", "exercise"), sorted({(name, MISTAKES[name][slip][0]) for name, slip in SLIPS}))
def test_the_solution_passes(name, exercise):
    check(name, exercise, source(name, answer_cell(name, exercise)))


@pytest.mark.parametrize(("name", "mistake"), SLIPS)
def test_a_mistake_fails_with_a_hint(name, mistake):
    exercise, old, new = MISTAKES[name][mistake]
    solution = source(name, answer_cell(name, exercise))
    assert solution.count(old) == 1
    with pytest.raises(AssertionError, match=r"^(?!Build this one yourself)\S+ \S+"):
        check(name, exercise, "import math\n" + solution.replace(old, new))


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_every_hidden_test_names_its_kind_of_case(name):
    for grading in gradings(name):
        if grading["grade"] and not grading["solution"]:
            assert re.search(r"\b_case( =|,)", source(name, grading["grade_id"]).partition("BEGIN HIDDEN TESTS")[2])


@pytest.mark.parametrize("exercise", OTHER_WAYS)
def test_a_right_answer_written_another_way_passes(exercise):
    check(COMPRESSION, exercise, OTHER_WAYS[exercise], seed=1)


@pytest.mark.parametrize("exercise", SHORTCUTS)
def test_the_library_may_not_do_the_work(exercise):
    with pytest.raises(AssertionError, match="Build this one yourself"):
        check(COMPRESSION, exercise, SHORTCUTS[exercise])


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_marks_agree_with_the_headings_and_the_manual(name):
    graded = [grading for grading in gradings(name) if grading["grade"]]
    automatic, by_hand = (sum(g["points"] for g in graded if g["solution"] == manual) for manual in (False, True))
    headings = re.findall(r"^## Exercise .*\((\d+) marks?\)$", prose(SOLVED / f"{name}.ipynb"), flags=re.MULTILINE)
    assert automatic + by_hand == sum(map(int, headings)) == 20
    manual = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    assert re.search(rf"^\| `{name}` \|.*\| {automatic} \| {by_hand} \|$", manual, flags=re.MULTILINE)


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_handout_says_how_to_install_and_never_by_bare_name(name):
    targets = re.findall(r"pip install ([^`\n]+)", prose(SOLVED / f"{name}.ipynb"))
    assert targets
    assert all(re.fullmatch(r'"(\.|\S+\.whl)\[notebooks\]"', target) for target in targets)


def chapters_of(name):
    """The text of each link from an assignment to a chapter, by the chapter's file."""
    return {
        file: text for text, file in re.findall(r"\[([^]]+)\]\(\.\./(\w+\.ipynb)\)", prose(SOLVED / f"{name}.ipynb"))
    }


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_an_assignment_names_its_chapters_by_number_and_title(name):
    assert chapters_of(name)
    for file, text in chapters_of(name).items():
        assert text == "Chapter " + prose(SOLVED.parent / file).splitlines()[0].removeprefix("# ")


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_links_back_to_its_assignments(chapter):
    exercises = prose(SOLVED.parent / chapter).partition("## Exercises")[2]
    linked = set(re.findall(r"\]\(assignments/(\w+)\.ipynb\)", exercises))
    assert linked == {name for name in ASSIGNMENTS if chapter in chapters_of(name)}
