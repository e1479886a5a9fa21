"""Bound the true error or the expected loss of one model or several, from a file of predictions, marks or losses."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING, Any

from . import options
from . import score_notes as notes
from .output import FAILED, OK, check_output, tell
from .score_report import report

if TYPE_CHECKING:
    import pandas as pd

    from ..scoring import Comparison

EXAMPLES = (
    "score results.csv --truth label --predicted guess",
    "score results.csv --truth label --predicted old new --plot bounds.png",
    "score marks.csv --correct passed --by topic --fail-above 10%",
    "score answers.jsonl --credit f1 --cluster question --method betting",
)
_PLOT_FORMATS = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table with one row for each example, or - for standard input")
    add("--truth", metavar="COL", help="the column of true labels")
    add(
        "--predicted",
        metavar="COL",
        nargs="+",
        action="extend",
        help="the column of predictions; name several to compare models",
    )
    add(
        "--correct",
        metavar="COL",
        action="append",
        help="instead of --truth and --predicted: a column that marks each row right or wrong (such as 1/0); "
        "repeat the flag to compare models",
    )
    add(
        "--loss",
        metavar="COL",
        action="append",
        help="instead of those: a column of losses from 0 (best) to 1 (worst); repeat the flag for several models",
    )
    add("--credit", metavar="COL", action="append", help="as --loss, for partial credit from 0 (worst) to 1 (best)")
    add(
        "--cluster",
        metavar="COL",
        help="the column that names the unit that was drawn, such as a question with several answers: its rows "
        "are averaged, and count once",
    )
    add(
        "--method",
        choices=("kl", "betting"),
        help="the bound for --loss, --credit and --cluster: kl (the default) suits losses near 0 and 1, and betting "
        "those that vary little; choose before you see either",
    )
    add("--id", metavar="COL", help="the column that names each example: repeats are refused, unless in one cluster")
    add(
        "--by",
        metavar="COL",
        action="append",
        default=[],
        help="give a bound for each value of this column; all hold at once; repeat the flag to cross columns",
    )
    options.add_tried(parser, "each model is the best of N, all fixed before any was scored")
    options.add_two_sided(parser)
    add(
        "--fail-above",
        type=options.fraction,
        metavar="X",
        help="exit with code 1 if any upper bound exceeds X, as 0.1 or 10%%; X is a loss, with --credit too",
    )
    add("--plot", metavar="FILE", help="draw the bounds in FILE, which ends in .png, .pdf or .svg")
    options.add_delta(parser)
    options.add_trust(parser)
    options.add_json(parser)
    options.add_reader(parser, decimal=False)


def run(args: argparse.Namespace) -> int:
    _check(args)
    results = _score(args, _read(args))
    report(args, results)
    worst = max(c.upper for result in results.values() for c in result.certificates.values())
    if args.fail_above is not None and worst > args.fail_above:
        tell("failed", f"The bound {worst!r} exceeds --fail-above {args.fail_above!r}.")
        return FAILED
    return OK


def refuse_second_file(args: argparse.Namespace, second: str) -> None:
    from ..reading.names import is_id_name
    from ..reading.reader import read_cells

    ids = args.id or next(filter(is_id_name, read_cells(args.file, **options.reader_options(args)).table), "id")
    raise ValueError(
        "score reads one file. To compare two runs, join them by their ids in Python, and name each run's column: "
        f"pb.read_table({args.file!r}).merge(pb.read_table({second!r}), on={ids!r}, how='outer', validate='1:1')"
        ".to_csv('both.csv', index=False)"
    )


def _check(args: argparse.Namespace) -> None:
    given = [flag for flag in (args.predicted, args.correct, args.loss, args.credit) if flag is not None]
    if len(given) != 1 or (args.truth is None) != (args.predicted is None):
        from .._words import some
        from ..reading.reader import read_cells

        columns = list(read_cells(args.file, **options.reader_options(args)).table)
        raise ValueError(
            "Give either --truth and --predicted, or one of --correct, --loss and --credit. "
            f"The columns are {some(columns, 40)}."
        )
    if args.method is not None and not (args.loss or args.credit or args.cluster is not None):
        raise ValueError("--method is for --loss, --credit and --cluster. Independent marks get the exact bound.")
    if args.fail_above is not None and not 0 <= args.fail_above <= 1:
        raise ValueError(
            f"--fail-above ({args.fail_above:g}) must be an error rate or a loss between 0 and 1, or such as 5%."
        )
    if args.plot is not None:
        if os.path.splitext(args.plot)[1].lower() not in _PLOT_FORMATS:
            raise ValueError(f"--plot ({args.plot}) must end in one of {', '.join(_PLOT_FORMATS)}.")
        check_output(args.plot, args.file)


def _read(args: argparse.Namespace) -> pd.DataFrame:
    """Every column, since any may show that examples repeat. Labels keep their spelling."""
    from ..reading.reader import read_cells
    from ..scoring.mistakes import holds_results

    marks = args.predicted or args.correct or []
    labels = [name for name in (args.truth, *marks, *args.by, args.cluster) if name is not None]
    others = [name for name in (*(args.loss or args.credit or []), args.id) if name is not None]
    is_result = None if args.truth or args.id or args.by or args.cluster else holds_results
    return read_cells(args.file, labels + others, labels, is_result=is_result, **options.reader_options(args)).table


def _score(args: argparse.Namespace, table: pd.DataFrame) -> dict[Any, Comparison]:
    from ..reading.names import find_column
    from ..scoring.certificates import certify_mistakes
    from ..scoring.groups import clusters_of, groups_of
    from ..scoring.losses import certify_losses, read_losses
    from ..scoring.mistakes import marked_wrong, mistakes
    from ..validity.repeats import check_other_columns

    flags = args.truth, args.id, args.cluster
    truth, ids, cluster = (None if name is None else find_column(table, name) for name in flags)
    by = [*dict.fromkeys(find_column(table, name) for name in args.by)]
    graded = args.loss or args.credit
    models = [find_column(table, name) for name in args.predicted or args.correct or graded]
    if len({truth, *models}) <= len(models):
        raise ValueError("The same column is named twice. The truth and each model need a column of their own.")
    if cluster is not None and cluster in (truth, *by, *models):
        raise ValueError(f"{cluster!r} is named twice. --cluster takes the unit that was drawn, such as a question.")

    if graded:
        losses = {model: read_losses(table[model], credit=args.loss is None) for model in models}
    elif truth is None:
        losses = {model: marked_wrong(table[model], model) for model in models}
    else:
        losses = mistakes(table[truth], {model: table[model] for model in models})
    groups = groups_of(*(table[name] for name in by))
    clusters = None if cluster is None else clusters_of(table[cluster], groups)
    settings = {"delta": args.delta, "tried": args.tried, "two_sided": args.two_sided or len(models) > 1}
    if graded or clusters is not None:
        results = certify_losses(losses, groups, clusters, table.get(ids), method=args.method or "kl", **settings)
    else:
        results = certify_mistakes(losses, groups, table.get(ids), **settings)

    others = table.columns.difference([truth, ids, *by, cluster, *models], sort=False)
    check_other_columns(table[others], groups.index_of_row, clusters, table.get(truth))
    notes.tallies(table, losses, clusters)
    if truth is not None:
        notes.baselines(table[truth], results, groups, clusters)
    return results
