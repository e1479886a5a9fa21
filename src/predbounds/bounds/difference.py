"""How much higher one model's true error is than another's, from their losses on the same n rows.

Only the first is wrong on x rows, and only the second on y. Then y is binomial in some q. Given y, x is binomial in
some r over the other n − y rows, and the true errors differ by Δ = (1 − q)·r − q. The exact bound is the largest Δ
whose p-value reaches 0.98δ, for any q in an interval that takes the rest of δ.
"""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincc, gammaln, ndtri_exp

from .._checks import Floats, check_delta, check_option, check_tried
from .._messages import option
from .._trust import with_trusted
from .._words import confidence, counted, percent
from ._draws import check_indexes, check_losses
from ._tails import bisect, invert_tail
from .certificate import IID, assuming, candidates_fixed
from .losses import loss_bound
from .test_set import UNSEEN


@dataclass(frozen=True, kw_only=True)
class Difference:
    """With probability at least 1 − delta, lower ≤ the first model's true error minus the second's ≤ upper.

    `difference_bound` and `compare` give it, after Buehler (1957). It prints as one sentence.

    Parameters
    ----------
    value : float
        The difference that was observed. It is negative if the first model did better.
    lower, upper, two_sided
        The claim. `lower` is −1 when one-sided.
    m : int
        The number of independent draws: rows, or clusters.
    delta, tried, method, assumptions
        As in a Certificate. With "betting" the claim is on expected losses.

    Examples
    --------
    >>> print(pb.difference_bound([0] * 100, [1] * 10 + [0] * 90).ends())
    at most -0.0435
    """

    value: float
    lower: float
    upper: float
    two_sided: bool
    m: int
    delta: float
    tried: int
    method: str
    assumptions: tuple[str, ...]

    def ends(self) -> str:
        """The claim in a few words, rounded outward."""
        low, high = percent(self.lower, up=False).scaleb(-2), percent(self.upper, up=True).scaleb(-2)
        return f"between {low:f} and {high:f}" if self.two_sided else f"at most {high:f}"

    def __str__(self) -> str:
        quantity = "true error" if self.method == "exact" else "expected loss"
        return (
            f"With {confidence(self.delta)}, the first model's {quantity} "
            f"minus the second's is {self.ends()}, by the {'two' if self.two_sided else 'one'}-sided {self.method} "
            f"bound ({self.value:+.4g} over {counted(self.m, 'draw')}){assuming(self.assumptions)}."
        )


def difference_bound(
    first: ArrayLike,
    second: ArrayLike,
    *,
    clusters: ArrayLike | None = None,
    delta: float = 0.05,
    tried: int = 1,
    two_sided: bool = False,
    method: str = "exact",
) -> Difference:
    """Bound the first model's true error minus the second's. Both were fixed before they met these examples.

    The exact bound is the construction of Buehler (1957), with an interval for the nuisance as in Berger and Boos
    (1994). The other is `loss_bound`'s betting bound on (1 + first − second)/2.

    Parameters
    ----------
    first, second : array-like
        Each row's loss for the two models, where 0 or False is best.
    clusters, delta, two_sided
        As for `loss_bound`.
    tried : int
        Pays for a choice among so many ordered pairs: N for N candidates against one baseline, on one side or two. If
        both models were picked from N, it is N·(N − 1), or N·(N − 1)/2 when two-sided.
    method : str
        "exact" takes only 0 and 1. "betting" takes anything in [0, 1], and clusters, and holds however often one looks.

    Returns
    -------
    Difference
        A Difference, with `value`, `lower` and `upper`.

    Examples
    --------
    >>> new, old = [1] * 3 + [0] * 197, [0] * 196 + [1] * 4
    >>> print(pb.difference_bound(new, old))
    With 95% confidence (delta = 0.05), the first model's true error minus the second's is at most 0.0206, by the
    one-sided exact bound (-0.005 over 200 draws), assuming that ...
    """
    check_indexes(first=first, second=second, clusters=clusters)
    a, b = check_losses(first, "first"), check_losses(second, "second")
    if len(a) != len(b):
        raise ValueError(f"first has {len(a):,} losses and second {len(b):,}. Compare them on the same examples.")
    delta, tried, n = check_delta(delta), check_tried(tried), len(a)
    if check_option("method", method, ("exact", "betting")) == "betting":
        c = loss_bound((1 + a - b) / 2, clusters=clusters, delta=delta, tried=tried, two_sided=two_sided, method=method)
        value, lower, upper = 2 * c.error_rate - 1, 2 * c.lower - 1, 2 * c.upper - 1
        n, assumptions = c.m, c.assumptions
    elif clusters is not None or ((a > 0) & (a < 1) | (b > 0) & (b < 1)).any():
        raise ValueError(f"The exact bound is for independent losses of 0 and 1. Pass {option('method', 'betting')}.")
    else:
        x, y = np.count_nonzero(a > b), np.count_nonzero(b > a)
        nats = -math.log(delta) + math.log(tried) + bool(two_sided) * math.log(2)
        value, lower, upper = (x - y) / n, -exact_upper(y, x, n, nats) if two_sided else -1, exact_upper(x, y, n, nats)
        assumptions = with_trusted((IID, UNSEEN, *candidates_fixed(tried)))
    claim: dict[str, Any] = {"value": float(value), "lower": float(lower), "upper": upper, "two_sided": bool(two_sided)}
    return Difference(**claim, m=n, delta=delta, tried=tried, method=method, assumptions=assumptions)


@lru_cache(1024)  # small groups share their counts
def exact_upper(x: int, y: int, n: int, nats: float) -> float:
    """The bound on Δ at ln(1/δ) = nats."""
    low, high = (invert_tail(y, n, -nats - math.log(100), upper=side) for side in (False, True))
    q = np.linspace(low, high, 101)
    # By Bernstein's inequality, the counts j of the second's own errors that lie further out have under 2e-9·δ.
    reach = math.sqrt(2 * n * (nats + 21) * min(q[-1], 1 - q[0], 0.25)) + nats + 21
    j = np.arange(max(0, math.floor(n * q[0] - reach)), min(n, math.ceil(n * q[-1] + reach)) + 1)
    level = 0.98 * math.exp(-nats - 1e-8 - 1e-13 * n)  # less that mass, and the rounding of the log-factorials

    # Outcomes are ordered by T(a, j) = a − j + z·sqrt(a + j + z²). Solve T(k, j) = T(x, y) for that square root.
    z = max(-float(ndtri_exp(-nats)), 0.001)  # any positive z is valid
    observed = x - y + z * math.sqrt(x + y + z**2) + 1e-9 + 1e-14 * n
    root = np.sqrt(np.maximum(1.25 * z**2 + 2 * j + observed, 0)) - z / 2
    k = np.maximum(np.floor(np.maximum(root, 0) ** 2 - j - z**2), -1)
    weights = _binomial_mass(j, n)(q[1:, None])
    # From one j to the next, Bin(n − j, k, r) loses a trial, and k may gain 1.
    same, gained = _binomial_mass(k[:-1], n - j[1:]), _binomial_mass(k[:-1] + 1, n - j[1:])

    def p_value(difference: float, i: Any) -> Floats:  # for q between q[i] and q[i + 1]
        r = np.maximum((difference + q[i, None]) / (1 - q[i, None]), 0)
        start = betaincc(k[0] + 1, n - j[0] - k[0], r) if 0 <= k[0] < n - j[0] else np.full_like(r, k[0] >= 0)
        tails = np.cumsum(np.hstack([start, r * same(r) + np.diff(k) * gained(r)]), axis=1)
        return np.where(r[:, 0] < 1, (weights[i] * tails).sum(axis=1), -1)

    def rejects(difference: float, i: Any) -> bool:
        return bool(p_value(difference, i)[0] < level)

    # Raise the bound past the step of q that is furthest from rejecting it, until every step does.
    upper, left = (x - y) / n, np.arange(100)
    while (p := p_value(upper, left)).max() >= level:
        worst, left = left[[p.argmax()]], left[p >= level]
        upper = bisect(partial(rejects, i=worst), upper, 1 + 1e-10)
    return float(min(upper, 1))


def _binomial_mass(k: Any, n: Any) -> Any:
    """Pr[Binomial(n, p) = k], as a function of p. The log-factorials are taken once."""
    log_choose = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return lambda p: np.exp(log_choose + k * np.log(p := np.clip(p, 1e-300, 1 - 2**-53)) + (n - k) * np.log1p(-p))
