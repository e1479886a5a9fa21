"""Writing a figure beside the table of its numbers."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from .._checks import check_count, check_option
from .._files import make_folder, whole_file
from .latex import as_latex, in_float, latex_text
from .style import NotebookFigure
from .tables import as_csv, delta_labels, directions, summary_of_runs


def save(
    name: str,
    figure: Figure | None,
    table: pd.DataFrame,
    *,
    output_dir: str | os.PathLike[str] = "output",
    formats: Sequence[str] = ("png", "csv"),
    caption: str = "",
    alt: str = "",
    paper: pd.DataFrame | None = None,
    digits: int | None = None,
    upper: Collection[str] = (),
    lower: Collection[str] = (),
    best: Collection[str] | bool = (),
    published: Collection[str] = (),
    tex_caption: str = "",
    settings: Mapping[str, Any] | None = None,
) -> Figure | None:
    """Write a figure beside the table of its numbers.

    Parameters
    ----------
    name : str
        The files' name, without an extension.
    figure : matplotlib.figure.Figure or None
        A matplotlib Figure, or None for the table alone.
    table : DataFrame
        A DataFrame, which is always written as CSV.
    output_dir : str or path-like
        The folder, which is made if need be.
    formats : list of str
        Any of "png" and "pdf" for the figure, and "csv" and "tex" for the table. TeX needs booktabs.
    caption, alt : str
        Plain text: shown under the figure and over the TeX table; read to those who cannot see it.
    paper : DataFrame or None
        The few rows and columns that the TeX file shows. By default it shows `table`, or, if that is from `run`, each
        procedure's mean bound on each data set.
    digits : int or None
        The significant digits in the CSV file. None keeps them all.
    upper, lower : list of str
        Columns to round up, and down. By default any number may be a bound, so it is rounded up, unless its column, or
        the one in `table` that it came from, has "lower", "at least" or "accuracy" in its name.
    best : list of str or bool
        The columns of the TeX table among which each row's tightest bound is bold. True means all that hold floats.
    published : list of str
        Columns that keep their digits, neither padded nor rounded. Give "0.10" as text, to keep its zero.
    tex_caption : str
        A caption for the TeX table that is TeX already, and is not escaped.
    settings : dict or None
        Maps names to values, such as δ. Each becomes a column of the CSV file, unless `table` has it.

    Returns
    -------
    matplotlib.figure.Figure or None
        The figure, so that a notebook shows it.

    Examples
    --------
    >>> import os
    >>> table = pd.DataFrame({"errors": range(5), "bound": pb.binomial_upper(range(5), 100)})
    >>> figure = pb.plots.save("mine", pb.plots.curves(table, x="errors", y="bound", title="δ = 0.05"), table)
    >>> sorted(os.listdir("output"))
    ['mine.csv', 'mine.png']
    """
    wanted = [formats] if isinstance(formats, str) else formats
    kinds = [check_option("formats", kind, ("png", "pdf", "csv", "tex")) for kind in wanted]
    digits = digits and check_count("digits", digits, 1, 15)
    table = table.reset_index() if any(table.index.names) else table
    labels = delta_labels(table)
    if paper is None and {"dataset", "procedure", "seed", "upper"} <= set(table):
        paper = summary_of_runs(table, labels)
        upper = [*upper, *paper.columns[1:]]
    paper = table if paper is None else paper.reset_index() if any(paper.index.names) else paper
    best = list(paper.select_dtypes("floating")) if best is True else best or ()
    if unknown := [column for column in (*upper, *lower, *best, *published) if column not in [*table, *paper]]:
        raise ValueError(f"upper, lower, best and published name columns of the table, which has no {unknown[0]!r}.")
    direction = directions(table, paper, upper, lower)
    added = {key: value if pd.api.types.is_scalar(value) else str(value) for key, value in (settings or {}).items()}
    table = table.assign(**{key: value for key, value in added.items() if key not in table})
    caption = " ".join(caption.split())
    if caption and isinstance(figure, NotebookFigure):
        figure.about = {"name": name, "caption": caption, "alt": " ".join((alt or caption).split())}
    kinds = [kind for kind in [*kinds, "csv"] if figure is not None or kind not in ("png", "pdf")]
    paths = {kind: Path(output_dir, f"{name}.{kind}") for kind in kinds}
    make_folder(output_dir)
    with ExitStack() as drafts:  # all are written before any is renamed, or a new figure could stand by an old table
        for kind, path in paths.items():
            draft = drafts.enter_context(whole_file(path))
            if kind == "csv":
                draft.write_bytes(as_csv(table, digits, direction, published).encode())
            elif kind == "tex":
                tex = as_latex(paper, direction, {} if "delta" in paper else labels, best, published)
                above = tex_caption or latex_text(caption)
                draft.write_text(in_float(tex, above, name) if above else tex, encoding="utf-8")
            elif figure is not None:
                # No date in the file, so that a rerun gives the same bytes; Type 42 fonts, as journals ask.
                with mpl.rc_context({"pdf.fonttype": 42}):
                    words = {"Software": None, "Description": caption, "Comment": " ".join(alt.split())}
                    metadata = {"CreationDate": None} if kind == "pdf" else words
                    figure.savefig(draft, format=kind, dpi=150, metadata=metadata)
    return figure
