"""A data set that is fit to certify."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._messages import note
from .._trust import trusted
from .._words import fold, where
from ..bounds._draws import number_clusters
from ..datasets.dataset import Dataset
from ..datasets.labels import labelled
from ..datasets.loading import read_dataset
from ..reading import cells
from ..reading.names import find_column
from .ids import numbers_rows, refuse_repeated_ids
from .marks import refuse_gap_labels


def load_dataset(
    name_or_path: str | os.PathLike[str],
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    cluster: str | None = None,
    sep: str | None = None,
    header: bool | None = None,
    skip_lines: int = 0,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Load a shipped data set by its name, or features and labels from any file that `read_table` reads.

    A target with a missing label is refused, and so is one that is continuous or an id. A column that numbers the
    rows is left out. An id that repeats raises ValidityError, even if it is ignored, unless it is the `cluster`.

    Parameters
    ----------
    name_or_path : str or path-like
        A name from `list_datasets`, a file, or "-" for standard input.
    target : str or None
        The column of classes. By default, the one called class, label or target, and else the last.
    ignore : list of str
        Columns to leave out. Choose them by what they mean: the bound has not paid for a choice by how they predict.
    cluster : str or None
        The column that names each row's source, such as its patient. One row of each is drawn and kept, so that every
        learner and protocol is valid on the result. The column itself is left out.
    sep, header, skip_lines, decimal, encoding, sheet
        As for `read_table`.

    Returns
    -------
    Dataset
        A Dataset, with `X`, `y` and `schema`. Only a shipped set or an ARFF file has a schema.

    Examples
    --------
    >>> pb.load_dataset("votes")
    <Dataset votes: 435 rows, 16 columns, 2 classes>
    >>> pd.DataFrame({"id": [1, 2], "sick": ["no", "yes"], "age": [31, 64]}).to_csv("ward.csv", index=False)
    >>> data = pb.load_dataset("ward.csv", target="sick", ignore=["id"])
    >>> list(data.X), list(data.y)
    (['age'], ['no', 'yes'])
    """
    reading: dict[str, Any] = {"sep": sep, "header": header, "skip_lines": skip_lines, "decimal": decimal}
    reading |= {"encoding": encoding, "sheet": sheet}
    return read_and_screen(name_or_path, target=target, ignore=ignore, cluster=cluster, **reading)


def read_and_screen(
    source: Any, *, ignore: Sequence[str] = (), cluster: str | None, seed: int | None = None, **reading: Any
) -> Dataset:
    """`load_dataset`. For a saved certificate it also takes the `seed` of its draw, and its schema as `typed_by`."""
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    data, lines = read_dataset(source, ignore=ignore if cluster is None else [*ignore, cluster], **reading)
    keep = reading["typed_by"].names if "typed_by" in reading else list(data.X) if "columns" in trusted() else []
    return screen(data, lines, ignore, keep, cluster=cluster, seed=seed)


def screen(
    data: Dataset, lines: Any = None, ignore: Any = (), keep: Any = (), *, cluster: str | None, seed: int | None
) -> Dataset:
    """What `read_dataset` gave, mended or refused. X.attrs carries to each certificate what was drawn and trusted.

    The columns to `keep` stay even if they number the rows.
    """
    refuse_gap_labels(data.y, labelled(data.y))
    left_out = {find_column(data.X, name) for name in ignore}
    attributes: dict[str, object] = {"trusted": trusted()} if trusted() else {}
    kept = data
    if cluster is not None:
        cluster = find_column(data.X, cluster)
        left_out.add(cluster)
        seed = data.default_seed() if seed is None else seed
        names = data.X[cluster] if lines is None else data.X[cluster].set_axis(lines)
        kept = data.take(one_row_each(number_clusters(repr(cluster), names.tolist(), partial(where, names)), seed))
        attributes["cluster"] = {"column": cluster, "seed": seed, "rows": len(data)}
        note(f"Kept one random row for each {cluster!r}: {len(kept):,} rows stay, and {len(data) - len(kept):,} go.")
    labels, features = cells.distinct(kept.y)[0], set(map(fold, keep))
    for name, column in kept.X.items():
        refuse_repeated_ids(name, column, labels)
        called = "index" if name == "x0" and "x1" not in (*data.X, data.y.name) else name  # its header was blank
        if name not in left_out and fold(name) not in features and numbers_rows(called, data.X[name]):
            note(f"Left out column {name!r}, which numbers the rows and so says nothing of a new one.")
            left_out.add(name)
    kept = _without(kept, left_out)
    kept.X.attrs.update(attributes)
    return kept


def one_row_each(clusters: np.ndarray, seed: int) -> np.ndarray:
    """Saved certificates rely on this draw. RandomState's stream is the one that NumPy never changes."""
    order = np.random.RandomState(seed).permutation(len(clusters))
    return np.sort(order[np.unique(clusters[order], return_index=True)[1]])


def _without(data: Dataset, names: set[str]) -> Dataset:
    if len(names) == data.X.shape[1]:
        raise ValueError("No feature is left, since the other columns only number the rows. Add one.")
    schema = data.schema and replace(
        data.schema,
        columns={name: values for name, values in data.schema.columns.items() if name not in names},
        ordered=[name for name in data.schema.ordered if name not in names],
    )
    return replace(data, X=data.X.drop(columns=list(names)), schema=schema)
