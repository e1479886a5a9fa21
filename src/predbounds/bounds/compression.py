"""The sample compression bound: Occam's razor, with rows of the sample as the description."""

import math
from dataclasses import replace

from .._checks import check_count, check_errors
from .certificate import Certificate, Theorem
from .test_set import tail_certificate

REBUILT = "The classifier is what a learner that was fixed in advance makes of the compression set alone."
COMPRESSION = Theorem("sample compression", (REBUILT,))


def compression_bound(errors: int, m: int, *, size: int, delta: float = 0.05, tried: int = 1) -> Certificate:
    """Bound the classifier that a fixed learner rebuilds from a few of the training rows.

    Langford (2005), Theorem 6.1: the other m − d rows are a test set, and each set of d rows gets the share
    1/(m·C(m, d)) of δ. The paper prints m for m − d.

    Parameters
    ----------
    errors : int
        Its mistakes on the rows outside the compression set.
    m, size : int
        The number of rows in all, and the number d in the compression set.
    delta : float
        The probability that the bound fails.
    tried : int
        Pays for reporting the best of so many, all fixed before any was scored.

    Returns
    -------
    Certificate
        The bound, with its assumptions.

    Examples
    --------
    >>> print(f"{pb.compression_bound(3, 500, size=12).upper:.4f}")
    0.1426
    """
    k, m = check_errors(errors, m)
    d = check_count("size", size, high=m)
    if k > m - d:
        raise ValueError(f"errors ({k}) exceeds the {m - d} rows outside the compression set. Count only those.")
    log_factorial = math.lgamma(m + 1)
    log_subsets = log_factorial - math.lgamma(d + 1) - math.lgamma(m - d + 1) + 1e-14 * log_factorial  # rounded up
    bits = math.log2(m) + log_subsets / math.log(2)  # name d, then the rows
    certificate = tail_certificate(COMPRESSION, k, m - d or m, delta, tried, False, "exact", bits=bits, size=d)
    return certificate if d < m else replace(certificate, upper=1.0)  # no row is left to test on
