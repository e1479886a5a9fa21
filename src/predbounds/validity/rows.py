"""Whether a table's rows can be the independent draws that every bound assumes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import pandas as pd

from .._trust import TRUSTED, refuse, trust
from ..bounds.certificate import Certificate
from ..datasets.labels import as_column, labelled
from ..reading import cells
from .copies import as_table, refuse_copies
from .ids import may_name_things, refuse_numbering, refuse_repeated_ids
from .marks import refuse_gap_labels

ONE_ROW_EACH = "Each cluster was drawn as one unit, and the claim is about a random row of a new cluster."

checked: ContextVar[str | None] = ContextVar("rows_already_checked", default=None)


@contextmanager
def rows_already_checked(*, clustered: bool = False) -> Iterator[None]:
    """For fits on part of a table that has been checked whole, and on rows that the library itself drew."""
    token = checked.set("clustered" if clustered else checked.get() or "independent")
    try:
        yield
    finally:
        checked.reset(token)


def check_rows(X: Any, y: Any, clusters: pd.Series | None = None) -> None:
    """Refuse gaps as labels, copies, repeated ids and row numbers. Within a cluster, rows may be alike."""
    if checked.get() == "clustered":
        refuse("independence", "This was fitted on whole clusters, so only the protocol's certificate holds.")
    if checked.get():
        return
    table, labels = as_table(X), cells.distinct(pd.Series(y))[0]
    first = slice(None) if clusters is None else ~clusters.duplicated().to_numpy()
    with trust(*provenance(X).get("trusted", ())):
        refuse_gap_labels(truth := as_column(y, "y"), labelled(truth))
        for name, column in table.items():
            if not may_name_things(str(name), column):
                continue
            refuse_numbering(str(name), column, labels)
            # `holdout` tests whether a model reads the clusters' own column. Any other may number them.
            if clusters is not None and not (isinstance(X, pd.DataFrame) and name == clusters.name):
                refuse_numbering(str(name), column.iloc[first], labels[first])
            refuse_repeated_ids(str(name), column.iloc[first], labels[first])
        for name in filter(None, table.index.names):  # as after set_index("patient_id")
            refuse_repeated_ids(str(name), pd.Series(table.index.get_level_values(name)[first]), labels[first])
        refuse_copies(table.iloc[first], labels[first])


def with_provenance(certificate: Certificate, X: Any) -> Certificate:
    """The certificate, assuming also what `load_dataset` did in making X."""
    more = [TRUSTED[sign] for sign in provenance(X).get("trusted", ())]
    if "cluster" in provenance(X):
        more.append(ONE_ROW_EACH)
    assumptions = tuple(dict.fromkeys([*certificate.assumptions, *more]))
    return replace(certificate, assumptions=assumptions) if more else certificate


def provenance(X: Any) -> dict[Any, Any]:
    """What `load_dataset` trusted, and its draw from clusters."""
    return X.attrs if isinstance(X, pd.DataFrame) else {}
