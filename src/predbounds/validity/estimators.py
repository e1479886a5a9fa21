"""Signs that an estimator, or the table that it is given, already knows the rows that will be counted."""

import dis
import inspect
import warnings
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.frozen import FrozenEstimator

_MANY = 10  # rows with a column to themselves: fewer can hardly move a bound


def trained_part(copy: Any) -> str | None:
    """In words, a part that has kept its fit through `clone`. If it saw these rows, it certifies 1% on coin flips."""
    waiting, seen = [("estimator", copy)], {}
    while waiting:
        name, part = waiting.pop()
        if id(part) in seen or isinstance(part, type | ModuleType):
            continue
        seen[id(part)] = part  # kept alive, so that its id is not used again
        learned = hasattr(part, "fit") and any(
            key.endswith("_") and key[0] != "_" for key in getattr(part, "__dict__", ())
        )
        if isinstance(part, FrozenEstimator) or learned:
            return f"{name} holds a {type(part).__name__} that is frozen or keeps its fit when cloned"
        if hasattr(part, "get_params"):
            waiting += part.get_params(deep=False).items()
        else:
            waiting += [(name, inner) for inner in _held_by(part)]
    return None


def _held_by(part: Any) -> Iterator[Any]:
    """What a grid lists, whose method this is, or what a function takes from outside itself."""
    if isinstance(part, dict | list | tuple):
        yield from part.values() if isinstance(part, dict) else part
    elif isinstance(part, partial):
        yield from (part.func, part.args, part.keywords)
    elif inspect.ismethod(part):
        yield part.__self__
    elif inspect.isfunction(part):
        names = [step.argval for step in dis.get_instructions(part) if step.opname == "LOAD_GLOBAL"]
        outside = [*inspect.getclosurevars(part).nonlocals.values(), *map(part.__globals__.get, names)]
        yield from (part.__defaults__, part.__kwdefaults__)
        # The functions that it calls are not followed into other modules, which would search whole libraries.
        yield from (value for value in outside if not inspect.isfunction(value) or value.__module__ == part.__module__)


def doubt_categories(training: Any) -> None:
    """Warn if a pandas category lists many values that these rows lack: it was probably made from the test rows too."""
    for name, column in training.select_dtypes("category").items() if isinstance(training, pd.DataFrame) else ():
        if len(column.cat.categories) - column.nunique() >= _MANY:
            warnings.warn(
                f"The dtype of column {name!r} lists many values that no training row holds. If it was made from all "
                "the rows, and the estimator reads its codes or its list, the bound may be too small. Convert the "
                "column with astype(str), and encode it inside the estimator.",
                stacklevel=4,
            )


def doubt_columns(X: Any) -> None:
    """Warn if many rows have a column that is zero in all the others. A new row will have no such column."""
    if isinstance(X, pd.DataFrame):
        filled = X.select_dtypes(["number", "bool"]).ne(0).to_numpy(dtype=bool, na_value=True)
    elif (sparse.issparse(X) or isinstance(X, np.ndarray)) and X.ndim == 2 and X.dtype.kind in "biuf":
        filled = sparse.csr_array(X != 0) if sparse.issparse(X) else np.asarray(X) != 0
    else:
        return
    rows = np.count_nonzero(filled[:, filled.sum(axis=0) == 1].sum(axis=1))
    if rows >= _MANY:
        warnings.warn(
            f"{rows:,} rows each have a column that is zero in every other row. If the columns were made from these "
            "rows, as by get_dummies or CountVectorizer, new rows will have none, and the bound may be too small. "
            "Pass the raw columns, and encode them inside the estimator.",
            stacklevel=3,
        )
