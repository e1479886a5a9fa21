"""The seed that picks among a table's rows. A fixed seed picks fixed positions, which in sorted rows is no draw."""

from typing import Any

import numpy as np
import pandas as pd

from ..datasets.hashing import table_seed
from ..reading import cells


def safe_seed(seed: int, X: Any, y: Any, *, given: bool) -> int:
    """The seed with the table's hash mixed in, unless the user gave it and the rows are not sorted by class.

    After np.random.seed even a seed that nobody gave is a fixed one. A fresh seed stays uniform whatever is added.
    """
    if given and not sorted_by_class(cells.distinct(pd.Series(y))[0]):
        return seed
    content = table_seed(X, y)
    return seed if seed == content else (seed + content) % 2**31


def sorted_by_class(labels: np.ndarray) -> bool:
    """Whether the class changes from one row to the next a third as often as it would in a shuffled table."""
    m, counts = len(labels), np.bincount(labels).astype(float)
    expected = m - counts @ counts / max(m, 1)
    return bool(expected >= 9 and np.count_nonzero(np.diff(labels)) < expected / 3)
