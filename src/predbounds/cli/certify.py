"""Learn a classifier from a table, and bound its true error from the very rows that it learned from."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from . import options
from .output import OK, aligned, check_output, print_json, print_lines, tell

if TYPE_CHECKING:
    from ..bounds.certificate import Certificate
    from ..datasets.dataset import Dataset
    from ..datasets.schema import Schema

EXAMPLES = (
    "certify votes",
    "certify table.csv --target outcome --ignore id --save claim.json",
    "certify scans.csv --cluster patient",
)
_LEARNERS = {"tree": "OccamTreeClassifier", "id3": "ID3Classifier", "svm": "MarginSVC", "pick": "PickToLearnClassifier"}
_TREES = ("tree", "id3")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        help="a table with one row for each example, a shipped data set such as votes, or - for standard input",
    )
    options.add_columns(parser, "the one called class, label or target, or else the last")
    add(
        "--learner",
        choices=_LEARNERS,
        default="tree",
        help="tree (the default) searches for the decision tree with the smallest bound, id3 is the tutorial's "
        "faster tree, svm is a support vector machine with the margin bound, and pick is one that is fitted on rows "
        "that it picks, for any number of classes",
    )
    add(
        "--closed-schema",
        action="store_true",
        help="vouch that new examples can have no category or class that the file lacks; then every row counts, "
        "and none is set aside to learn the columns' types and values",
    )
    add(
        "--seed",
        type=options.count,
        metavar="N",
        help="draws the rows to set aside or to test on; choose it before you see any result "
        "(default: a hash of the table)",
    )
    add("--save", metavar="FILE", help="write the tree and its bound as JSON, for `predbounds verify` (trees only)")
    options.add_tried(parser, "you will pick the best of N runs, all planned beforehand")
    options.add_delta(parser)
    options.add_json(parser)
    options.add_reader(parser, decimal=True)


def run(args: argparse.Namespace) -> int:
    import predbounds as pb

    from ..validity.rows import check_rows, rows_already_checked

    if args.seed is not None and not 0 <= args.seed < 2**32:
        raise ValueError(f"--seed ({args.seed}) must be between 0 and {2**32 - 1}.")
    if args.save is not None:
        if args.learner not in _TREES:
            raise ValueError("--save is for trees only. Leave it out, or use --learner tree.")
        check_output(args.save, args.file)
    data = pb.load_dataset(args.file, **options.dataset_options(args))
    check_rows(data.X, data.y)
    _point_out_doubts(data)
    if args.seed is None:
        args.seed = data.default_seed()

    settings = {"delta": args.delta, "tried": args.tried, "random_state": args.seed}
    progress = {"progress": sys.stderr.isatty()} if args.learner != "id3" else {}
    kind = getattr(pb, _LEARNERS[args.learner])
    with rows_already_checked():
        learner = kind(schema=_vouched_schema(data, args.closed_schema), **settings, **progress).fit(data.X, data.y)
        certificate = learner.certificate_  # which raises any refusal that `fit` kept
        try:  # with no schema: even a shipped one lists the test rows' values
            holdout = pb.holdout(kind(**settings, **progress), data.X, data.y, **settings).certificate
        except ValueError as error:  # too few rows to split, which the first certificate does not need
            holdout = None
            tell("note", f"There is no 80/20 bound: {error}")

    _compare_with_guessing(data, certificate.deterministic(), holdout)
    if args.save is not None:
        pb.save_certificate(learner, args.save, target=data.y.name)
        tell("note", f"Saved the tree and its claim to {args.save}.")
    if args.json:
        _report_inputs_as_notes(data, learner.schema_)
        extras = {"holdout": holdout and holdout.to_dict(), "model": _model(args, data, learner)}
        print_json(certificate.to_dict() | extras)
    else:
        print_lines(*_inputs(data, learner), "", *_claims(args, learner, holdout))
    return OK


def _vouched_schema(data: Dataset, closed: bool) -> Schema | None:
    """A shipped set's schema, or the one that --closed-schema vouches for. A header is no vouching."""
    from ..datasets.schema import Schema
    from ..validity.schemas import trust_in

    if data.schema is None:
        return Schema.infer(data.X, data.y) if closed else None
    if trust_in(data.schema) == "full":
        return data.schema
    if closed:
        return Schema(**data.schema.to_dict())
    tell(
        "note",
        "The header's lists of values were not used, since most tools write them from the rows. "
        "If they are complete, and were fixed before the sample, add --closed-schema.",
    )
    return None


def _point_out_doubts(data: Dataset) -> None:
    from .._words import some

    if names := data.likely_ids():
        tell("note", f"Kept {some(names)}, which may be ids. If they only name rows, leave them out with --ignore.")
    if data.y.nunique() == 1:
        tell("note", f"Every row has the same class. Is {data.y.name!r} the right target?")


def _compare_with_guessing(data: Dataset, own: Certificate, holdout: Certificate | None) -> None:
    from ..datasets.labels import true_labels
    from ..scoring.baseline import baseline_note

    bounds = {"the 100/0 bound on the model's own predictions": own, "the 80/20 bound": holdout}
    if note := baseline_note(true_labels(data.y), {name: c.upper for name, c in bounds.items() if c is not None}):
        tell("note", note)


def _report_inputs_as_notes(data: Dataset, schema: Schema) -> None:
    numeric = schema.sizes.count(0)
    kinds = f"{numeric:,} numeric and {len(schema.sizes) - numeric:,} categorical"
    tell("note", f"Read {len(data):,} rows. The target is {data.y.name!r}, and the columns are {kinds}.")


def _inputs(data: Dataset, learner: Any) -> list[str]:
    """The target, and how the learner typed each column."""
    from .._words import counted, some
    from ..datasets.schema import NUMERIC
    from ..reading import cells
    from ..validity.schemas import trust_in

    schema = learner.schema_

    def kind(name: str, values: Any) -> str:
        if values == NUMERIC:
            return NUMERIC
        listed = some([cells.text(value) for value in values]) + ("" if schema.closed else ", or other")
        return f"{'ordered' if name in schema.ordered else 'categorical'}: {listed}"

    source = f"inferred from {counted(len(learner.set_aside_), 'row')} set aside and not counted"
    if schema.closed:
        shipped = trust_in(data.schema) == "full"
        source = "declared with the data" if shipped else "listed from the file, which you vouch is complete"
    classes = some(cells.listing(data.y), 10)
    return [
        f"Read {counted(len(data), 'row')}. The target is {data.y.name!r}, with classes {classes}.",
        f"Columns, as {source}:",
        *(f"  {line}" for line in aligned([[n, kind(n, v)] for n, v in schema.columns.items()], left=2)),
    ]


def _claims(args: argparse.Namespace, learner: Any, holdout: Certificate | None) -> list[object]:
    certificate = learner.certificate_
    lines: list[object]
    if args.learner == "svm":
        lines = ["100/0, the SVM's stochastic classifier:", certificate, ""]
        lines += ["100/0, the SVM's own predictions:", certificate.deterministic()]
    elif args.learner == "pick":
        rows = f"the {len(learner.set_aside_):,} rows set aside and {len(learner.picked_):,} that it picked"
        lines = [f"100/0, an SVM fitted on {rows}:", certificate]
    else:
        lines = [*str(learner.tree_).splitlines(), "", "100/0, this tree:", certificate]
    if holdout is not None:
        lines += [
            "",
            "80/20, another classifier, learned from 80% of the rows and tested on the rest:",
            holdout,
        ]
        lines += [
            "",
            f"The 100/0 and 80/20 bounds each hold at delta = {args.delta:g}. Picking the smaller holds only "
            f"at {min(2 * args.delta, 1):g}.",
        ]
    return lines


def _model(args: argparse.Namespace, data: Dataset, learner: Any) -> dict[str, Any]:
    is_tree = args.learner in _TREES
    return {
        "learner": args.learner,
        "target": data.y.name,
        "seed": args.seed,
        "schema": learner.schema_.to_dict(),
        "tree": learner.tree_.to_dict() if is_tree else None,
        "deterministic": learner.certificate_.deterministic().to_dict(),
    }
