"""The two commands that take numbers, and what all the commands share."""

import subprocess
import sys

import pytest

import predbounds as pb


@pytest.mark.parametrize(
    ("words", "lower", "upper"),
    [
        ("0 40 --two-sided", 0, 0.088097),
        ("40 40 --two-sided", 0.911903, 1),
        ("7 250", 0, 0.051947),
        ("50 500 --tried 20 --two-sided", 0.063755, 0.146800),
    ],
)
def test_known_bounds(cli, words, lower, upper):
    result = cli("bound --json", words).json
    assert (result["lower"], result["upper"]) == pytest.approx((lower, upper), abs=1e-6)


def test_the_sentence_gives_its_sides_and_rounds_outward(cli):
    one, two = cli("bound 7 250"), cli("bound 7 250 --two-sided")
    assert "one-sided" in one.out and "at most 5.20%" in one.out and "at least 94.80%" in one.out
    assert "two-sided" in two.out and "and 5.69%" in two.out
    assert (one.status, one.err, one.out.count("\n")) == (0, "", 1)


def test_json_is_the_certificate(cli):
    result = cli("bound 19 1,000 --bits 16.43 --delta 10% --json").json
    assert pb.Certificate.from_dict(result) == pb.occam_bound(19, 1000, bits=16.43, delta=0.1)


def test_a_confidence_given_as_delta_gets_one_plain_note(cli):
    result = cli("bound 7 250 --delta 0.95")
    assert result.status == 0
    assert result.err.startswith("note: delta (0.95) is the failure probability")
    assert result.err.count("\n") == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "COMMAND"),
        ("bond 1 2", "invalid choice"),
        ("bound 7 250 --delta 95", "failure probability"),
        ("bound 7 250 --delta nan", "delta"),
        ("bound 250 7", "exceeds m"),
        ("bound 0.05 100", "not a count"),
        ("bound -1 100", "errors"),
        ("bound 1 100 --tried 0", "tried"),
        ("bound 1 100 --two", "unrecognized"),
        ("bound 1 100 --tried 20 --tried 1", "--tried is given twice"),
        ("bound 1 100 --delta=0.01 --delta 0.05", "--delta is given twice"),
        ("plan --error 0 --bound 0.1 --bound 0.2", "--bound is given twice"),
        ("certify votes --seed 1 --seed 2", "--seed is given twice"),
        ("verify a.json votes --sep , --sep ;", "--sep is given twice"),
        ("reproduce --out a --out b", "--out is given twice"),
        ("reproduce -p delta 0.1 -p delta 0.2", "sets one name twice"),
        ("plan --error 0.1 --bound 0.05", "must exceed"),
        ("plan --error 5 --bound 10", "between 0 and 1"),
    ],
)
def test_bad_input_gets_one_line(cli, words, cause):
    assert cause in cli(words).refusal


def test_plan(cli):
    assert "Test on 299 examples" in cli("plan --error 0 --bound 1%").out
    expected = {
        "m": 142,
        "errors": 8,
        "error_rate": 0.05,
        "bound": 0.1,
        "delta": 0.05,
        "power": pytest.approx(0.719, abs=1e-3),
    }
    assert cli("plan --error 0.05 --bound 0.1 --json").json == expected
    text = cli("plan --error 5% --bound 10% --power 80%").out
    assert "Test on 203 examples. If at most 13 of" in text and "chance 85.88%" in text and "at least 80%" in text


def test_version(cli):
    assert cli("--version") == (0, f"predbounds {pb.__version__}\n", "")


@pytest.mark.parametrize("command", ["", "bound", "score", "plan", "certify", "verify", "reproduce"])
def test_help(cli, command):
    result = cli(command, "--help")
    assert result.status == 0 and result.out.startswith("usage: predbounds")


@pytest.mark.parametrize("module", ["numpy", "scipy"])  # before the arguments are read, and after
def test_ctrl_c_prints_no_traceback(module):
    program = f"""
import runpy, signal, sys
sys.addaudithook(lambda event, args: event == "import" and args[0] == {module!r} and signal.raise_signal(signal.SIGINT))
runpy.run_module("predbounds", run_name="__main__")
"""
    result = subprocess.run([sys.executable, "-c", program, "bound", "1", "9"], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (130, "", "")


def test_bound_loads_nothing_heavy():
    program = (
        "import sys; from predbounds.cli import main; main(['bound', '1', '9']);"
        "print(sorted({'pandas', 'sklearn', 'matplotlib', 'scipy.stats', 'papermill'} & {*sys.modules}))"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.endswith("\n[]\n")
