"""The PAC-Bayes bound: Occam's razor for a distribution Q over classifiers, with KL(Q‖P) in place of the bits."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Floats, check_count, check_delta, check_number, check_option, check_tried
from .certificate import Certificate, Theorem
from .kl import kl_upper, pinsker_radius, relaxed_side
from .occam import PRIOR_FIXED

PAC_BAYES = Theorem("PAC-Bayes", (PRIOR_FIXED,), "stochastic")
METHODS = ("langford", "maurer", "hoeffding")


def pac_bayes_bound(
    error_rate: float,
    m: int,
    *,
    kl: float,
    delta: float = 0.05,
    tried: int = 1,
    two_sided: bool = False,
    method: str = "langford",
) -> Certificate:
    """Bound the stochastic classifier that draws from Q, from its training error rate and KL(Q‖P).

    Langford (2005), Theorem 5.1: with probability at least 1 − δ, every Q has kl(Q̂‖Q_D) ≤ (KL(Q‖P) + ln((m + 1)/δ))/m,
    where Q̂ and Q_D are its training and true error.

    Parameters
    ----------
    error_rate, m
        Q̂, on m training examples.
    kl : float
        KL(Q‖P) in nats, for a prior P that was fixed before the sample.
    delta : float
        The probability that the bound fails.
    tried : int
        Pays for reporting the best of so many, all fixed before any was scored.
    two_sided : bool
        Whether to give the lower end too. The theorem bounds both at once, so it costs nothing.
    method : str
        "langford" is the theorem, "maurer" puts the smaller 2√m for m + 1 (Maurer 2004), and "hoeffding" relaxes the
        first to a square root.

    Returns
    -------
    Certificate
        A Certificate for the stochastic classifier.

    Examples
    --------
    >>> print(f"{pb.pac_bayes_bound(0.05, 1000, kl=10).upper:.4f}")
    0.1056
    """
    rate, m, kl = check_number("error_rate", error_rate, 0, 1), check_count("m", m, 1), check_number("kl", kl)
    delta, tried = check_delta(delta), check_tried(tried)
    budget, pinsker = float(kl_budget(kl, m, delta=delta, tried=tried, method=method)), method == "hoeffding"
    upper = relaxed_side(rate, budget, pinsker=pinsker, upper=True)
    lower = relaxed_side(rate, budget, pinsker=pinsker, upper=False) if two_sided else 0.0
    return PAC_BAYES.certify(
        upper, m, delta, tried, lower=lower, two_sided=two_sided, error_rate=rate, method=method, ingredients={"kl": kl}
    )


def kl_budget(kl: Floats | float, m: int, *, delta: float, tried: int, method: str) -> Floats | float:
    """The theorem's right-hand side: (KL(Q‖P) + ln((m + 1)/δ))/m. The m + 1 comes from Lemma 5.2."""
    moment = 2 * math.sqrt(m) if check_option("method", method, METHODS) == "maurer" else m + 1
    return (kl + (math.log(moment) - math.log(delta) + math.log(tried))) / m


def relaxed_upper(rate: ArrayLike, budget: ArrayLike, method: str) -> Floats:
    """The bound as a bare array, for searches. The square-root form is left unclipped, so that it keeps a slope."""
    return np.add(rate, pinsker_radius(budget)) if method == "hoeffding" else kl_upper(rate, budget)
