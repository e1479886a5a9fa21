"""A seed from a table's content."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from ..reading import cells
from .schema import as_frame


def table_seed(X: Any, y: Any) -> int:
    """A seed that is repeatable, yet picks positions that owe nothing to the rows' order: a hash of the table.

    It reads values and not their spelling, so the file's format, its names and its order of columns do not matter.
    """
    digests = []
    for column in [*(column for _, column in as_frame(X).items()), pd.Series(y)]:
        values, strays = cells.numbers(column)
        if strays and np.isnan(values).mean() > 0.5:  # text counts by the order in which each value first appears
            codes, found = cells.distinct(column)
            words = pd.factorize(np.array([cells.text(cell) for cell in found], dtype=object)[codes])[0]
            values = np.where(np.isnan(values), words, values)
        # Single precision hides the last digit, in which parsers and spreadsheets differ.
        rounded = np.nan_to_num(values, nan=-0.123).clip(-1e38, 1e38).astype("<f4") + np.float32(0)
        digests.append(hashlib.sha256(rounded.tobytes()).digest())
    return int.from_bytes(hashlib.sha256(b"".join(sorted(digests))).digest()[:4])
