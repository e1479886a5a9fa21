"""A notebook's parameter `datasets`, as tables."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..datasets.dataset import Dataset
from ..datasets.shipped import manifest
from ..validity.loading import load_dataset

Source = str | os.PathLike[str]

_PUBLISHED_ONLY = ("boston", "dig1", "dig2")  # problems of the paper that are no shipped set


def load_datasets(sources: Source | Iterable[Source], reading: Mapping[Any, Any] | None = None) -> list[Dataset]:
    """Load the tables that a notebook's parameter names, each under a name of its own.

    JupyterLab starts a kernel in the notebook's folder, though it uploads to the project's root. So from a folder
    just under that root, a file is looked for in both. A file that is named like a published problem becomes
    "your votes", say, so that it never meets that problem's published bounds.

    Parameters
    ----------
    sources : str, path-like or list
        Shipped sets' names and paths, or just one.
    reading : dict or None
        Maps a source to its arguments for `load_dataset`, as in `{"ward.csv": {"target": "outcome"}}`.

    Returns
    -------
    list of Dataset
        A list of Datasets, in the order given.

    Examples
    --------
    >>> pd.DataFrame({"won": ["no", "yes"], "spent": [31, 64]}).to_csv("votes.csv", index=False)
    >>> pb.load_datasets(["votes", "votes.csv"], {"votes.csv": {"target": "won"}})
    [<Dataset votes: 435 rows, 16 columns, 2 classes>, <Dataset your votes: 2 rows, 1 columns, 2 classes>]
    """
    reading = reading or {}
    if not all(isinstance(arguments, Mapping) for arguments in reading.values()):
        raise ValueError('reading must map each file to a dictionary, as in {"ward.csv": {"target": "outcome"}}.')
    options = {_locate(source): arguments for source, arguments in reading.items()}
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    typed = {_locate(source): str(source) for source in listed}
    loaded = {place: load_dataset(place, **options.get(place, {})) for place in typed}
    files = {place: data for place, data in loaded.items() if isinstance(place, Path)}
    for place, data in files.items():
        name = typed[place] if sum(other.name == data.name for other in files.values()) > 1 else data.name
        loaded[place] = replace(data, name=f"your {name}" if name in (*manifest(), *_PUBLISHED_ONLY) else name)
    return list(loaded.values())


def _locate(source: Source) -> str | Path:
    if isinstance(source, str) and source in manifest():
        return source
    here = Path.cwd()
    in_project = here.name == "notebooks" or (here.parent / "src" / "predbounds").is_dir()
    folders = [here, here.parent] if in_project else [here]
    places = dict.fromkeys(folder / Path(source).expanduser() for folder in folders)
    found = [place for place in places if place.is_file()]
    if not found:
        shipped = "" if Path(source).suffix else f" The shipped data sets are {', '.join(manifest())}."
        raise FileNotFoundError(f"There is no file at {' or at '.join(map(str, places))}.{shipped}")
    if not found[0].samefile(found[-1]):
        raise ValueError(f"{source} could mean {found[0]} or {found[1]}. Give one of these in full.")
    return found[0]
