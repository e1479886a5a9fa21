"""`difference_bound` against its definition, and its coverage summed over the trinomial."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import beta, binom, multinomial, norm

import predbounds as pb


def difference(x, y, n, **settings):
    return pb.difference_bound(np.arange(n) < x, np.arange(n) >= n - y, **settings)


def by_definition(x, y, n, delta):
    """The construction word for word: every j, a search for each k, and a root for each q."""
    z, j = norm.isf(delta), np.arange(n + 1)
    order = j[:, None] - j + z * np.sqrt(j[:, None] + j + z**2)
    k = np.minimum((order <= order[x, y] + 1e-9).sum(axis=0) - 1, n - j)
    low, high = beta.ppf(delta / 100, y, n - y + 1) if y else 0, beta.isf(delta / 100, y + 1, n - y)
    q, ends = np.linspace(low, high, 101), []
    for i in range(1, 101):

        def excess(r, weights=binom.pmf(j, n, q[i])):  # noqa: B008
            return weights @ binom.cdf(k, n - j, r) - 0.98 * delta

        if excess(0) > 0:
            ends.append((1 - q[i - 1]) * (1 if excess(1) >= 0 else brentq(excess, 0, 1)) - q[i - 1])
    return max(ends)


@pytest.mark.parametrize(
    ("x", "y", "n", "upper"), [(3, 4, 200, 0.0205061), (20, 45, 1200, -0.0093074), (0, 0, 100, 0.0297328)]
)
def test_known_values(x, y, n, upper):
    d = difference(x, y, n)
    assert (d.value, d.lower, d.upper, d.m) == pytest.approx(((x - y) / n, -1, upper, n), abs=1e-7)


@pytest.mark.parametrize(
    ("x", "y", "n", "delta"), [(1, 2, 3, 0.3), (0, 19, 20, 0.05), (17, 0, 20, 0.05), (150, 260, 700, 1e-9)]
)
def test_it_is_just_outside_its_definition(x, y, n, delta):
    assert 0 <= difference(x, y, n, delta=delta).upper - by_definition(x, y, n, delta) < 1e-7


def test_two_sides_and_tries_share_delta():
    d = difference(20, 45, 1200, two_sided=True, tried=3)
    ends = -difference(45, 20, 1200, delta=0.05 / 6).upper, difference(20, 45, 1200, delta=0.05 / 6).upper
    assert (d.lower, d.upper) == pytest.approx(ends)
    assert difference(20, 45, 1200, tried=10**400).upper == pytest.approx(1)


def worst_failure(outcomes, uppers, n):
    """The largest exact chance of too small a bound. It peaks where the truth is just above one of the bounds."""
    counts = np.c_[outcomes, n - outcomes.sum(axis=1)]
    worst = 0
    for truth in np.unique(uppers[np.abs(uppers) < 0.999]) + 1e-9:
        only_second = np.linspace(max(0, -truth), (1 - truth) / 2, 30)
        chances = np.c_[only_second + truth, only_second, 1 - 2 * only_second - truth].clip(0)
        chances /= chances.sum(axis=1, keepdims=True)
        worst = max(worst, multinomial.pmf(counts[uppers < truth][:, None], n, chances).sum(axis=0).max(initial=0))
    return worst


@pytest.mark.parametrize(("n", "delta"), [(4, 0.3), (14, 0.05)])
def test_coverage_summed_exactly_where_the_normal_interval_fails(n, delta):
    outcomes = np.array([(x, y) for x in range(n + 1) for y in range(n + 1 - x)])
    exact, betting = (
        np.array([difference(x, y, n, delta=delta, method=method).upper for x, y in outcomes])
        for method in ("exact", "betting")
    )
    x, y = outcomes.T
    normal = (x - y + norm.isf(delta) * np.sqrt(x + y - (x - y) ** 2 / n)) / n
    assert 0.9 * delta < worst_failure(outcomes, exact, n) <= delta
    assert worst_failure(outcomes, betting, n) <= delta
    assert worst_failure(outcomes, normal, n) > 2 * delta


def test_clusters_and_graded_losses_are_bet_on():
    first, second, clusters = np.array([0.5, 1, 0, 0.25] * 9), np.array([0.5, 0, 1, 1] * 9), np.arange(36) // 2
    d = pb.difference_bound(first, second, clusters=clusters, method="betting", two_sided=True)
    c = pb.loss_bound([0.75, 0.0625] * 9, method="betting", two_sided=True)
    assert (d.value, d.lower, d.upper, d.m) == pytest.approx((-0.1875, 2 * c.lower - 1, 2 * c.upper - 1, 18))
    assert "expected loss minus the second's is between" in str(d) and "however often one looks" in str(d)


def test_the_sentence_rounds_outward_and_lists_what_is_trusted():
    with pb.trust("independence"):
        sentence = str(difference(20, 45, 1200))
    assert "at most -0.00930," in sentence and "trusted: independence" in sentence and "looks" not in sentence


@pytest.mark.parametrize(
    ("first", "second", "settings", "cause"),
    [
        ([0, 0.5], [0, 1], {}, "method='betting'"),
        ([0, 1], [0, 1], {"clusters": [1, 1]}, "method='betting'"),
        ([0, 1], [0], {}, "same examples"),
        ([0, 1], [0, None], {}, "second has no number at position 1"),
        ([0, 1], [0, 1], {"method": "kl"}, "'exact', 'betting'"),
        (pd.Series([0, 1]), pd.Series([0, 1], index=[1, 0]), {}, "another order"),
    ],
)
def test_bad_input_is_refused(first, second, settings, cause):
    with pytest.raises(ValueError, match=cause):
        pb.difference_bound(first, second, **settings)
