from functools import partial

import numpy as np
import pytest
from scipy.stats import binom, binomtest
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

import predbounds as pb

NOISY = pb.synthetic_dataset(500, 6, noise=0.1, random_state=0)
NUMERIC = pb.synthetic_dataset(500, 2, noise=0.05, numeric=True, random_state=0)
NOISE = pb.synthetic_dataset(500, 100, noise=0.5, random_state=0)
STUMP = DecisionTreeClassifier(max_depth=1)


def own(learner, **settings):
    return pb.train_set_procedure(learner(delta=0.5, **settings))


def around(protocol, estimator, data, seed):
    return protocol(estimator, data.X, data.y, delta=0.5, random_state=seed)


def test_the_violation_rate_matches_the_exact_sum():
    always_one = DummyClassifier(strategy="constant", constant=1)
    found = pb.audit(pb.holdout_procedure(always_one, delta=0.5), NOISY, 100, draws=300, random_state=0)
    truth = np.mean(NOISY.y != 1)
    exact = binom.pmf(np.arange(21), 20, truth)[pb.binomial_upper(np.arange(21), 20, 0.5) < truth].sum()
    assert binomtest(found.violations, 300, exact).pvalue > 0.001
    assert found.interval == pytest.approx(tuple(binomtest(found.violations, 300).proportion_ci()))
    assert (found.results["true_error"] == truth).all()
    assert found.mean_slack == pytest.approx(found.results["upper"].mean() - truth)


@pytest.mark.parametrize(
    ("procedure", "population", "m"),
    [
        (own(pb.ID3Classifier), NOISY, 60),
        (own(pb.OccamTreeClassifier, effort=0.002), NUMERIC, 60),
        (own(pb.MarginSVC, C=1, gamma=0.3), NUMERIC, 100),
        (own(pb.MarginSVC, kernel="linear", prior="learned"), NUMERIC, 100),
        (own(pb.ConjunctionClassifier, tests=1, bound="shell"), NOISY, 200),
        (own(pb.ConjunctionClassifier, tests=1, bound="vc"), NOISY, 1000),
        (own(pb.NearestNeighborClassifier), NUMERIC, 300),
        (own(pb.SeegerGPC), NUMERIC, 100),
        (
            own(pb.CompressionSVC, kernel="linear"),
            pb.synthetic_dataset(500, 2, noise=0, numeric=True, random_state=0),
            100,
        ),
        (partial(around, pb.k_fold, STUMP), NUMERIC, 100),
        (partial(around, pb.progressive_validation, STUMP), NUMERIC, 100),
        (partial(around, pb.train_and_test, pb.ID3Classifier()), NOISY, 100),
    ],
)
def test_certificates_hold(procedure, population, m):
    assert pb.audit(procedure, population, m, draws=15, random_state=0).verdict == "holds"


def as_if_tested(c):
    return pb.test_set_bound(c.errors, c.m, delta=0.1)


def two_sigma(c):
    return pb.Certificate(**c.to_dict() | {"upper": min(pb.two_sigma_interval(c.errors, c.m)[1], 1), "delta": 0.023})


def free_columns(c):
    return pb.occam_bound(c.errors, c.m, bits=(2 * c.ingredients["leaves"] - 1) * np.log2(3), delta=0.1)


@pytest.mark.parametrize(
    ("base", "cheat", "population", "m"),
    [
        (pb.holdout_procedure(STUMP, test_size=0.1), two_sigma, NUMERIC, 100),
        (own(pb.ID3Classifier, pruning="none"), as_if_tested, NOISY, 40),
        (own(pb.ConjunctionClassifier, tests=1), as_if_tested, NOISE, 50),
        (own(pb.ID3Classifier, pruning="none"), free_columns, NOISE, 60),
    ],
)
def test_negative_controls_are_caught(base, cheat, population, m):
    def procedure(data, seed):
        estimator, certificate = base(data, seed)
        return pb.Certified(estimator, cheat(certificate))

    assert pb.audit(procedure, population, m, draws=40, random_state=0).verdict == "broken"


def test_a_vacuous_bound_is_untested_and_a_stochastic_one_needs_its_own_error():
    assert pb.audit(own(pb.ID3Classifier), NOISE, 10, draws=12, random_state=0).verdict == "untested"
    assert pb.audit(own(pb.ID3Classifier), NOISY, 200, draws=2, random_state=0).verdict == "untested"
    with pytest.raises(ValueError, match="stochastic_error"):
        pb.audit(lambda data, seed: pb.Certified(STUMP, pb.progressive_bound(0, 9)), NOISY, 9, draws=1)


def test_occams_bound_is_attained():
    prior, m, k, delta = np.full(20, 1 / 20), 50, 5, 0.3
    true_errors = pb.binomial_upper(k, m, delta * prior)
    reached = (np.random.default_rng(0).binomial(m, true_errors, (20_000, 20)) <= k).any(axis=1)
    assert reached.mean() == pytest.approx(1 - np.prod(1 - delta * prior), abs=0.012)
