"""A certificate that can be handed to a sceptic: saving it, and checking it with no learner.

These are the two sides of the Occam's razor protocol in Langford (2005), Figure 6.
"""

import json
import math
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import check_count
from .._files import whole_file
from .._messages import suspect
from .._words import some
from ..bounds.certificate import Certificate
from ..datasets.dataset import Dataset
from ..datasets.loading import read_dataset
from ..datasets.schema import NUMERIC, Schema, draw_set_aside, open_schema
from ..reading import cells
from ..reading.names import fold
from ..validity.rows import check_rows
from ..validity.schemas import check_lists
from .claim import certify_tree
from .tree import Tree

FORMAT = "predbounds certificate"
VERSION = 1
_TOLERANCE = 1e-11  # relative: platforms round differently, and a bound moves outward by about 1e-12


class RejectedClaim(ValueError):
    """The ValueError from `verify` when a file is well formed, but its claim does not follow from the data.

    Examples
    --------
    >>> data = pb.synthetic_dataset(500, random_state=0)
    >>> pb.save_certificate(pb.ID3Classifier(schema=data.schema).fit(data.X, data.y), "tree.json")
    >>> try:
    ...     pb.verify("tree.json", data.take(range(400)))
    ... except pb.RejectedClaim as rejection:
    ...     print(rejection)
    The certificate claims m = 500, but the tree and the data give 400.
    """


@dataclass(frozen=True)
class SavedCertificate:
    """A file's contents, unchecked. `seed` drew the set-aside rows; it is None under a closed schema."""

    tree: Tree
    certificate: Certificate
    target: str | None
    seed: int | None


def save_certificate(estimator: Any, path: str | os.PathLike[str], *, target: str | None = None) -> None:
    """Write a fitted tree learner's tree, schema and claim as versioned JSON, for `verify` to check.

    The file is what the learner sends to the verifier in Langford (2005), Figure 6.

    Parameters
    ----------
    estimator : a fitted ID3Classifier or OccamTreeClassifier, in one of the library's own codes.
    path : the file to write.
    target : the label column's name, so that `verify` can find it in a file.

    Examples
    --------
    >>> data = pb.synthetic_dataset(500, random_state=0)
    >>> learner = pb.ID3Classifier(schema=data.schema).fit(data.X, data.y)
    >>> pb.save_certificate(learner, "tree.json", target="class")
    >>> pb.load_certificate("tree.json").certificate == learner.certificate_
    True
    """
    tree = getattr(estimator, "tree_", None)
    if not isinstance(tree, Tree):
        raise ValueError("estimator must be a fitted ID3Classifier or OccamTreeClassifier: only trees can be saved.")
    if not isinstance(tree.code, str):
        raise ValueError("A tree in your own code cannot be saved, as a verifier could not recompute its bits.")
    if estimator.schema is not None and tree.schema.sizes != estimator.schema.sizes:
        raise ValueError("This tree was fitted by a protocol, and has no Occam bound of its own. Fit it yourself.")
    saved = SavedCertificate(tree, estimator.certificate_, target, None if tree.schema.closed else estimator.seed_)
    with whole_file(path) as draft:
        draft.write_text(json.dumps(_document(saved), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _document(saved: SavedCertificate) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": saved.target,
        "seed": saved.seed,
        "certificate": saved.certificate.to_dict(),
        "schema": saved.tree.schema.to_dict(),
        "tree": saved.tree.to_dict(),
    }


def load_certificate(path: str | os.PathLike[str]) -> SavedCertificate:
    """Read a saved certificate without checking its claim, which only `verify` does.

    Parameters
    ----------
    path : a file from `save_certificate` or `predbounds certify --save`.

    Returns
    -------
    An object with the file's `tree`, `certificate`, `target` and `seed`, which is None under a closed schema.

    Examples
    --------
    >>> data = pb.synthetic_dataset(500, random_state=0)
    >>> pb.save_certificate(pb.ID3Classifier(schema=data.schema).fit(data.X, data.y), "tree.json")
    >>> pb.load_certificate("tree.json").tree
    <Tree: 2 leaves, 10.50 bits>
    """
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a saved certificate. Make one with `predbounds certify --save`.")
    if document.get("version") != VERSION:
        raise ValueError(
            f"{path} has format version {document.get('version')!r}, and this release reads {VERSION}. "
            "Upgrade predbounds."
        )
    try:
        schema = Schema(**document["schema"])
        return SavedCertificate(
            Tree.from_dict(document["tree"], schema),
            Certificate.from_dict(document["certificate"]),
            None if document["target"] is None else str(document["target"]),
            None if schema.closed else check_count("seed", document["seed"], high=2**32 - 1),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as fault:
        cause = f"It lacks the field {fault}." if isinstance(fault, KeyError) else fault
        raise ValueError(f"{path} is damaged; save it again. {cause}") from None


def verify(path: str | os.PathLike[str], data: Dataset | str | os.PathLike[str]) -> Certificate:
    """Recompute a saved certificate's bits, errors and bound from the data, with no learner.

    This is the verifier of Langford (2005), Figure 6 and Theorem 4.1. It raises RejectedClaim, a ValueError, if the
    saved claim does not follow.

    Parameters
    ----------
    path : a file from `save_certificate` or `predbounds certify --save`.
    data : the training rows in their original order, as a Dataset, a path or a shipped set's name.

    Returns
    -------
    The recomputed Certificate.

    Examples
    --------
    >>> data = pb.synthetic_dataset(500, random_state=0)
    >>> pb.save_certificate(pb.ID3Classifier(schema=data.schema).fit(data.X, data.y), "tree.json")
    >>> print(f"{pb.verify('tree.json', data).upper:.3f}")
    0.156
    """
    saved = load_certificate(path)
    schema, claim = saved.tree.schema, saved.certificate
    dataset = data if isinstance(data, Dataset) else read_dataset(data, target=saved.target, typed_by=schema)
    try:
        dataset = _matched_by_name(dataset, schema)
        counted = _counted_rows(saved, dataset)
        columns, labels = schema.encode(dataset.X, strict=True), schema.encode_labels(dataset.y)
    except ValueError as fault:
        raise RejectedClaim(f"The schema does not fit the data. {fault}") from None
    actual = certify_tree(saved.tree, columns, labels, counted, claim.delta, claim.tried)

    # The file must say just what we would write, though it may claim a weaker bound.
    expected = _document(replace(saved, certificate=replace(actual, upper=claim.upper)))
    written = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
    expected["target"] = written["target"]  # a name, which may be a number
    if difference := next(_differences(written, expected, "file"), None):
        raise RejectedClaim(difference)
    if claim.upper < actual.upper * (1 - _TOLERANCE):
        raise RejectedClaim(f"The certificate claims a bound of {claim.upper!r}, but only {actual.upper!r} follows.")

    if saved.target is not None and dataset.y.name is not None and fold(str(dataset.y.name)) != fold(saved.target):
        warnings.warn(
            f"The file names its target {saved.target!r}. That was not checked: the labels used are those of "
            f"{dataset.y.name!r}.",
            stacklevel=2,
        )
    inferred = open_schema(dataset.X.drop(counted), dataset.y.drop(counted)) if saved.seed is not None else schema
    if retyped := [name for name in schema.names if inferred.columns[name] == NUMERIC != schema.columns[name]]:
        suspect(
            f"The file lists numbers as the categories of {some(retyped)}, where a learner would see a numeric column. "
            "That typing was taken on trust: the bound holds only if it was not picked for its result."
        )
    check_rows(dataset.X, dataset.y)
    if schema.closed:
        check_lists(schema, dataset.X)
    return actual


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A reader sees the first of two equal keys, and Python keeps the last."""
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise RejectedClaim(f"The file gives {repeated[0]!r} twice.")
    return dict(pairs)


def _differences(written: Any, expected: Any, name: str) -> Iterator[str]:
    """A sentence for each place where the file departs from what the tree and the data give."""
    if isinstance(written, dict) and isinstance(expected, dict):
        for key in expected | written:
            if key not in expected:
                yield f"The field {key!r} is no part of a saved certificate, and cannot be checked. Remove it."
            elif key not in written:
                yield f"The file leaves out {key!r}."
            else:
                yield from _differences(written[key], expected[key], key)
    elif isinstance(written, list) and isinstance(expected, list):
        for a, b in zip_longest(written, expected):
            yield from _differences(a, b, name)
    elif written != expected or isinstance(written, bool) != isinstance(expected, bool):
        numbers = isinstance(written, float) and isinstance(expected, float)
        if not (numbers and math.isclose(written, expected, rel_tol=_TOLERANCE)):
            yield f"The certificate claims {name} = {written!r:.120}, but the tree and the data give {expected!r:.120}."


def _counted_rows(saved: SavedCertificate, dataset: Dataset) -> np.ndarray:
    """The rows that count, once the schema is known to be the one that the protocol allows."""
    schema, rows = saved.tree.schema, np.arange(len(dataset))
    if saved.seed is None:
        if dataset.schema is not None and dataset.schema.closed:
            _check_against(schema, dataset.schema)
        return rows
    aside = draw_set_aside(len(dataset), saved.seed)
    categories = {name: "category" for name, values in schema.columns.items() if values != NUMERIC}
    expected = open_schema(dataset.X.iloc[aside].astype(categories), dataset.y.iloc[aside])
    if _lists(schema) != _lists(expected) or schema.ordered:
        raise ValueError(f"It is not the one that seed {saved.seed}'s set-aside rows give. Were the rows moved?")
    return np.delete(rows, aside)


def _check_against(schema: Schema, declared: Schema) -> None:
    """Fewer values, another type or an order would make splits cheaper than the data's own schema allows."""
    ours = _lists(schema)
    for name, values in _lists(declared).items():
        reordered = name in schema.ordered and (name not in declared.ordered or ours[name] != values)
        if reordered or not set(values) <= set(ours[name]) or bool(values) != bool(ours[name]):
            raise ValueError(
                f"Its {'classes differ' if name is None else f'column {name!r} differs'} from the data's own."
            )


def _lists(schema: Schema) -> dict[str | None, list[str]]:
    """Each column's values as text, none for a numeric column, and the classes under the key None."""
    listed = [*schema.columns.items(), (None, schema.classes)]
    return {name: [] if values == NUMERIC else [cells.text(v) for v in values] for name, values in listed}


def _matched_by_name(data: Dataset, schema: Schema) -> Dataset:
    """The data, and any schema that it declares, under the saved names and order. No tree's bits depend on those."""
    saved = {fold(name): name for name in schema.names}
    names = [name if name in schema.columns else saved.get(fold(name), name) for name in data.X]
    X = schema.align(data.X.set_axis(names, axis=1))
    if data.schema is None:
        return replace(data, X=X[schema.names])
    renamed = dict(zip(data.schema.align(data.X).columns, X.columns, strict=True))
    columns = {renamed[name]: values for name, values in data.schema.columns.items()}
    declared = replace(data.schema, columns=columns, ordered=[renamed[name] for name in data.schema.ordered])
    return replace(data, X=X[schema.names], schema=declared)
