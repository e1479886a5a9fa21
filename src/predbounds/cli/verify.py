"""Recompute a saved tree's bound from its data, and exit with code 1 if the saved claim does not follow.
Give the same --ignore and file-reading flags that `certify` was given.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from . import options
from .output import FAILED, OK, print_json, print_lines

if TYPE_CHECKING:
    from ..trees.saved import SavedCertificate

EXAMPLES = ("verify claim.json table.csv --ignore id",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="what `predbounds certify --save` wrote")
    parser.add_argument("data", metavar="DATA", help="the table or shipped data set that it was certified on")
    options.add_columns(parser, "the one that FILE names")
    options.add_json(parser)
    options.add_reader(parser, decimal=True)


def run(args: argparse.Namespace) -> int:
    from .._words import some
    from ..datasets.loading import read_dataset
    from ..reading.names import find_column, fold
    from ..trees.saved import RejectedClaim, load_certificate, verify

    saved = load_certificate(args.file)
    target = saved.target if args.target is None else args.target
    reading = options.reader_options(args)
    data = read_dataset(args.data, target=target, ignore=args.ignore, typed_by=saved.tree.schema, **reading)
    data = replace(data, X=data.X.drop(columns=[find_column(data.X, name) for name in args.ignore]))
    try:
        certificate = verify(args.file, data)
    except RejectedClaim as rejection:
        reason = str(rejection)
        if extra := [name for name in data.X if fold(name) not in map(fold, saved.tree.schema.names)]:
            reason += f" The data also has {some(extra)}: if `certify` never saw those, name them in --ignore."
        if args.json:
            print_json({"verified": False, "reason": reason})
        else:
            print_lines(f"Rejected. {reason}")
        return FAILED

    trusted = _taken_on_trust(saved, args.ignore, str(data.y.name))
    if args.json:
        print_json(certificate.to_dict() | {"verified": True, "trusted": trusted})
    else:
        print_lines(f"Verified. {certificate}", "", "Taken on trust:", *(f"- {fact}" for fact in trusted))
    return OK


def _taken_on_trust(saved: SavedCertificate, ignored: list[str], target: str) -> list[str]:
    """What no recomputation can show: that these choices were made before anyone saw the rows."""
    schema = saved.tree.schema
    facts = ["The data is the whole sample: no rows or columns were picked, or put in order, by looking at it."]
    facts.append(f"The rows are independent draws, and {target!r} is the class that the claim is about.")
    facts.append(f"Delta ({saved.certificate.delta:g}) was fixed before the bound was seen.")
    if schema.closed:
        facts.append("The schema is closed: its types and lists were fixed before the sample, and are complete.")
    else:
        facts.append(f"The schema is open: seed {saved.seed} drew its rows, and no seed or type was picked by result.")
    if schema.ordered:
        facts.append(f"The order of the values was fixed beforehand in: {', '.join(schema.ordered)}.")
    if ignored:
        facts.append(f"These columns were left out without looking at the rows: {', '.join(ignored)}.")
    if (tried := saved.certificate.tried) > 1:
        return [*facts, f"This tree is the best of at most {tried:,} runs, all fixed beforehand."]
    return [*facts, "This tree was not picked from runs with several learners or schemas."]
