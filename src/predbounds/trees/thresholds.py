"""The code for a numeric threshold: sign, decimal exponent, number of digits, digits.

It is fixed in advance and knows nothing of the sample's range. Round numbers are cheap.
"""

import math
from decimal import ROUND_CEILING, Context, Decimal
from functools import lru_cache

from .arithmetic import Counter


def spell_threshold(channel: Counter, threshold: float = 0.0) -> float:
    """Pass a threshold through the channel."""
    if not math.isfinite(threshold):
        raise ValueError("A threshold must be finite.")
    decimal = Decimal(repr(float(threshold))).normalize(Context())
    digits, exponent = decimal.as_tuple().digits, decimal.adjusted()
    sign = channel.choose((1, 2, 1), (threshold > 0) + 2 * (threshold < 0))  # zero, positive, negative
    if not sign:
        return 0.0

    # Exponents in the order 0, 1, −1, 2, …, with a heavy tail so that no unit of measure costs much.
    wanted, rank = 2 * exponent - 1 if exponent > 0 else -2 * exponent, 0
    while channel.choose((2, rank + 6), rank < wanted):
        rank += 1
    length = 1
    while channel.choose(2, length < len(digits)):
        length += 1
    spelled = ""
    for i in range(length):
        least = int(i in (0, length - 1))  # a number neither starts nor ends with 0
        spelled += str(least + channel.choose(10 - least, digits[i % len(digits)] - least))
    exponent = (rank + 1) // 2 if rank % 2 else -rank // 2
    return float(f"{'-' * (sign == 2)}{spelled[0]}.{spelled[1:]}e{exponent}")


@lru_cache(maxsize=65536)
def threshold_bits(threshold: float) -> float:
    counter = Counter()
    spell_threshold(counter, threshold)
    return counter.bits


def cheapest_threshold(low: float, high: float) -> float:
    """The t with the fewest bits such that low ≤ t < high. `high` may be infinite."""
    if low <= 0 < high:
        return 0.0
    start = Decimal(repr(float(low)))
    rounded = (float(Context(prec=n, rounding=ROUND_CEILING).plus(start)) for n in range(1, 18))
    candidates = [next(t for t in rounded if t < high)]
    # An interval that spans several powers of ten may hold a cheaper exponent than that of `low`.
    exponents = {start.adjusted(), Decimal(repr(float(high))).adjusted()}
    if len(exponents) > 1 or high in (0, math.inf):
        exponents |= {0, *(e + 1 for e in exponents), *(e - 1 for e in exponents)}
        candidates += [float(f"{digit}e{e}") for e in sorted(exponents) for digit in (1, -1, -9)]
    return min((t for t in candidates if low <= t < high), key=threshold_bits)
