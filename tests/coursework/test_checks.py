"""The helpers that students get beside each assignment."""

import runpy
import sys
from pathlib import Path

import pytest

CHECKS = runpy.run_path(str(Path(__file__).resolve().parents[2] / "notebooks" / "coursework" / "checks.py"))
close, safely_above, unaided = CHECKS["close"], CHECKS["safely_above"], CHECKS["unaided"]


def answer(code):
    """The function `f` that a notebook cell defines."""
    namespace = {"__name__": "__main__"}
    exec(f"import functools, importlib, numpy as np, scipy.special, scipy.stats, predbounds as pb\n{code}", namespace)
    return namespace["f"]


@pytest.mark.parametrize(
    "code",
    [
        "f = pb.binomial_upper",
        "from predbounds.bounds.binomial import binomial_upper as g\ndef f(k, m): return g(k, m)",
        "def f(k, m): return getattr(importlib.import_module('predbounds'), 'binomial_' + 'upper')(k, m)",
        "def f(k, m): return pb.test_set_bound(k, m).upper",
        "def f(k, m): return scipy.stats.beta.ppf(0.95, k + 1, m - k)",
        "def f(k, m): return scipy.stats.binomtest(k, m).proportion_ci().high",
        "def f(k, m): return scipy.special.betaincinv(k + 1, m - k, 0.95)",
        "def f(k, m):\n    from scipy.special import bdtri as g\n    return g(k, m, 0.05)",
        "g = scipy.special.betainccinv\ndef f(k, m): return g(k + 1, m - k, 0.05)",
        "def f(k, m, g=scipy.special.bdtri): return g(k, m, 0.05)",
        "g = {'mine': functools.partial(scipy.special.bdtri)}\ndef f(k, m): return g['mine'](k, m, 0.05)",
        "def f(k, m):\n    try: return pb.binomial_upper(k, m)\n    except Exception: return 1",
    ],
)
def test_a_library_is_noticed_under_any_name(code):
    f = answer(code)
    with pytest.raises(AssertionError, match="Build this one yourself"), unaided():
        f(3, 20)


def test_building_blocks_and_allowed_functions_pass_and_the_tracer_is_restored():
    f = answer("def f(k, m): return scipy.special.gammaln(m) + np.log(k) + pb.binomial_upper(k, m)")
    tracer = sys.gettrace()
    with unaided("binomial_upper"):
        traced = f(3, 20)
    assert traced == f(3, 20)
    assert sys.gettrace() is tracer


def test_an_allowed_package_is_no_cover_for_one_of_our_learners():
    f = answer(
        "from sklearn.pipeline import make_pipeline\n"
        "model = make_pipeline(pb.ID3Classifier(random_state=0))\n"
        "def f(): model.fit([[0], [1]] * 20, [0, 1] * 20)"
    )
    with pytest.raises(AssertionError, match=r"uses predbounds\."), unaided("sklearn"):
        f()


@pytest.mark.parametrize("wrong", [0.3, float("nan"), None, [0.4321, 0.4321]])
def test_a_failed_comparison_keeps_the_reference_secret(wrong):
    with pytest.raises(AssertionError) as failure:
        close(wrong, 0.4321, "Think again.")
    assert "4321" not in str(failure.value)


def test_a_bound_may_be_slightly_loose_but_not_slightly_small():
    safely_above(0.25 + 1e-9, 0.25, "")
    with pytest.raises(AssertionError, match="Round away"):
        safely_above(0.25 - 1e-9, 0.25, "")
