"""From a name or a path to a Dataset."""

import os

from .dataset import Dataset
from .shipped import load_shipped


def load_dataset(name_or_path: str | os.PathLike[str], *, target: str | None = None) -> Dataset:
    """A shipped data set by name."""
    return load_shipped(str(name_or_path))
