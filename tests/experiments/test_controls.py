"""Notebook 10's cases. Each honest procedure runs where the same one, less a single charge, is seen to fail."""

import json
from pathlib import Path

import numpy as np
import pytest

import predbounds as pb

NOTEBOOK = {"tables": [pb.load_dataset("votes")]}  # the chapter loads these in a cell that also runs an audit
for cell in json.loads((Path(__file__).parents[2] / "notebooks/10_audit.ipynb").read_bytes())["cells"]:
    if {"parameters", "cases"} & set(cell["metadata"].get("tags", ())):
        exec("".join(cell["source"]), NOTEBOOK)
CONTROLS, UNSEEN = NOTEBOOK["controls"], NOTEBOOK["unseen"]
NAMES = list(CONTROLS)
DELTA, ODDS = 0.1, 1000


def audited(case, draws):
    return NOTEBOOK["audit_one"]("", *case, DELTA, draws)


def passed(case):
    """Wald's sequential test, of a violation rate of δ against one of 1/2. It gives the audit if it finds for δ.

    It errs either way with probability at most 1/ODDS, and needs only twelve draws if none is a violation.
    """
    for draws in (12, 20, 40, 160):
        found = audited(case, draws)
        odds = (0.5 / DELTA) ** found["violations"] * (0.5 / (1 - DELTA)) ** (draws - found["violations"])
        if not 1 / ODDS < odds < ODDS:
            break
    return found if odds <= 1 / ODDS else None


@pytest.mark.parametrize(("honest", "faulty"), list(zip(NAMES[::2], NAMES[1::2], strict=True)))
def test_a_certificate_survives_the_draws_that_break_its_control(honest, faulty):
    enough = next((n for n in (4, 16, 40, 120) if audited(CONTROLS[faulty], n)["verdict"] == "broken"), None)
    assert enough, "The control escaped."
    found = passed(CONTROLS[honest])
    assert found and found["mean_bound"] < 0.5
    assert enough <= found["draws"] or audited(CONTROLS[honest], enough)["verdict"] not in ("broken", "suspect")


@pytest.mark.parametrize("name", UNSEEN)
def test_values_that_never_recur_break_no_learner(name):
    assert passed(UNSEEN[name])


@pytest.mark.parametrize(("rate", "passes"), [(DELTA / 2, True), (0.5, False)])
def test_a_learner_that_is_false_half_the_time_is_caught(rate, passes):
    population = NOTEBOOK["of_losses"]("constant", [0.25])
    for salt in range(20):

        def procedure(data, seed, salt=salt):
            upper = 0.2 if np.random.default_rng([seed, salt]).random() < rate else 0.3
            return pb.Certified(None, pb.Certificate(upper=upper, delta=DELTA, m=1, errors=0, theorem="coin"))

        assert bool(passed((lambda delta: procedure, population, 1))) == passes
