"""Run the notebooks that reproduce the tutorial, and write each figure beside a CSV of its numbers.
If a notebook fails, its earlier figures stay as they were and the exit code is 1.
"""

import argparse

EXAMPLES = (
    "reproduce --profile quick",
    "reproduce trees -p delta 0.01 -p datasets car,table.csv",
    "reproduce 8 --out paper -p formats pdf,tex",
)
PROFILES = ("quick", "paper", "full")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "notebooks",
        nargs="*",
        metavar="NOTEBOOK",
        help="a shipped notebook's number or name, such as 4 or trees, or the path of your own "
        "(default: all the shipped ones)",
    )
    add("--out", default="output", metavar="DIR", help="the folder for figures and tables (default: output)")
    add(
        "--profile",
        choices=PROFILES,
        default="paper",
        help="quick is a small trial run, paper (the default) makes the published figures, "
        "and full repeats them with more seeds",
    )
    add(
        "-p",
        nargs=2,
        action="append",
        default=[],
        dest="parameters",
        metavar=("NAME", "VALUE"),
        help="set a parameter, such as delta, in each notebook that has it; write a list with commas, "
        "and repeat -p to set more",
    )
    add(
        "--executed",
        metavar="DIR",
        help="the folder for copies of the notebooks with their outputs (default: notebooks, inside --out)",
    )


def run(args: argparse.Namespace) -> int:
    from ..experiments.reproduction import reproduce

    if len(dict(args.parameters)) < len(args.parameters):
        raise ValueError("-p sets one name twice. Give it once, with commas between the values of a list.")
    return reproduce(args.notebooks, args.out, args.executed, args.profile, dict(args.parameters))
