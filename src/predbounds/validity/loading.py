"""A data set that is fit to certify."""

import os
from collections.abc import Sequence

from ..datasets.dataset import Dataset
from ..datasets.labels import labelled
from ..datasets.loading import read_dataset
from .marks import refuse_gap_labels


def load_dataset(
    name_or_path: str | os.PathLike[str],
    *,
    target: str | None = None,
    ignore: Sequence[str] = (),
    sep: str | None = None,
    header: bool | None = None,
    skip_lines: int = 0,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Load a shipped data set by its name, or features and labels from any file that `read_table` reads.

    A target with a missing label is refused, and so is one that is continuous or an id.

    Parameters
    ----------
    name_or_path : a name from `list_datasets`, a file, or "-" for standard input.
    target : the column of classes. By default, the one called class, label or target, and else the last.
    ignore : columns to leave out. Choose them by what they mean: the bound has not paid for a choice by how they
        predict.
    sep, header, skip_lines, decimal, encoding, sheet : as for `read_table`.

    Returns
    -------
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
    reading = {"sep": sep, "header": header, "skip_lines": skip_lines, "decimal": decimal, "encoding": encoding}
    data = read_dataset(name_or_path, target=target, ignore=ignore, sheet=sheet, **reading)
    refuse_gap_labels(data.y, labelled(data.y))
    return data
