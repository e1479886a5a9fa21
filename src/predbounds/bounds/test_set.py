"""The test set bound. A fixed classifier's errors are binomial, so its true error is at most the tail's inversion."""

import math
from typing import Any

from .._checks import check_inputs, check_option
from ._tails import invert_tail, round_up
from .certificate import Certificate, Theorem
from .kl import relaxed_side

UNSEEN = "The classifier, its features and its settings were fixed without these examples."
TEST_SET = Theorem("test set", (UNSEEN,))


def test_set_bound(
    errors: int,
    m: int,
    *,
    delta: float = 0.05,
    tried: int = 1,
    two_sided: bool = False,
    method: str = "exact",
) -> Certificate:
    """Bound the true error of a classifier that was fixed before it made `errors` mistakes in `m`.

    Langford (2005), Theorem 3.3: with probability at least 1 − δ, the true error is at most max{p : Bin(m, k, p) ≥ δ}.
    Theorem 3.9 is the lower bound.

    Parameters
    ----------
    errors, m : int
        k mistakes among m independent examples.
    delta : float
        The probability that the bound fails.
    tried : int
        Pays for reporting the best of so many, all fixed before any was scored.
    two_sided : bool
        Whether to bound the error from below too, with δ/2 on each side.
    method : str
        "exact", or a looser closed form: "realizable" for no errors (Corollary 3.4), "kl" (Corollary 3.7) or
        "hoeffding" (Corollary 3.8).

    Returns
    -------
    Certificate
        The bound, with its assumptions.

    Examples
    --------
    >>> print(f"{pb.test_set_bound(7, 250).upper:.4f}")
    0.0519
    >>> best_of_20 = pb.test_set_bound(50, 500, tried=20, two_sided=True)
    >>> print(f"{best_of_20.lower:.4f} to {best_of_20.upper:.4f}")
    0.0638 to 0.1468
    """
    return tail_certificate(TEST_SET, errors, m, delta, tried, two_sided, method)


test_set_bound.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it from users' imports


def tail_certificate(
    theorem: Theorem, errors: int, m: int, delta: float, tried: int, two_sided: bool, method: str, **ingredients: Any
) -> Certificate:
    """Theorem 3.3 at δ·2^-bits / tried. Each bound that shares δ out among classifiers is this, with its own `bits`."""
    k, m, delta, tried = check_inputs(errors, m, delta, tried)
    check_option("method", method, ("exact", "kl", "hoeffding", "realizable"))
    if method == "realizable" and k > 0:
        raise ValueError(f"method='realizable' needs errors = 0, not {k}. Use method='exact'.")
    halvings = ingredients.get("bits", 0) + bool(two_sided)
    nats = -math.log(delta) + math.log(tried) + halvings * math.log(2)  # ln(1/δ), for this side's share of δ

    def side(upper: bool) -> float:
        if method == "exact":  # Theorems 3.3 and 3.9
            return float(invert_tail(k, m, -nats, upper=upper))
        if method == "realizable":  # Corollary 3.4
            return float(round_up(nats / m)) if upper else 0.0
        return relaxed_side(k / m, nats / m, pinsker=method == "hoeffding", upper=upper)  # Corollaries 3.7 and 3.8

    upper, lower = side(upper=True), side(upper=False) if two_sided else 0.0
    return theorem.certify(
        upper, m, delta, tried, lower=lower, two_sided=two_sided, errors=k, method=method, ingredients=ingredients
    )
