"""The two forms of figure that the tutorial draws again and again."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .layout import finish, panels, series
from .style import BLACK, GREY, LOOKS, Size, literal, new_figure, styled
from .tables import name_deltas


@styled
def upright(table: pd.DataFrame, *, title: str = "", label: str = "true error", size: Size = None) -> Figure:
    """Upright intervals, side by side for each problem, as in Figures 4, 8, 10, 11 and 13 of Langford (2005).

    Parameters
    ----------
    table : DataFrame
        The columns `dataset`, `procedure` and `upper`. Optional ones are `lower` (by default 0), `error` (a cross) and
        `published` (a hollow diamond). Rows that repeat a pair are averaged.
    title, label : str
        The text above, and that of the upright axis.
    size : int
        Width and height, in inches. A column of a two-column paper is about 3.3 wide.

    Returns
    -------
    matplotlib.figure.Figure
        The figure. What lies outside [0, 1] is shaded.

    Examples
    --------
    >>> table = pd.DataFrame({"dataset": "votes", "procedure": ["80/20", "100/0"], "upper": [0.10, 0.11]})
    >>> len(pb.plots.upright(table).axes)
    1
    """
    table = name_deltas(table, "dataset", "procedure")
    problems, names = list(table["dataset"].unique()), list(table["procedure"].unique())
    table = table.reindex(columns=["procedure", "dataset", "lower", "upper", "error", "published"])
    means = table.fillna({"lower": 0}).groupby(["procedure", "dataset"]).mean()
    figure = new_figure(size, max(7.5, 0.2 * len(problems) * (len(names) + 1)), 4.8)
    ax = figure.subplots()
    step = 0.7 / max(len(names), 2)
    places = {name: np.arange(len(problems)) + (i - (len(names) - 1) / 2) * step for i, name in enumerate(names)}
    for name, (colour, dashes, _) in zip(names, cycle(LOOKS)):
        part, x = means.loc[name].reindex(problems), places[name]
        ax.vlines(x, part["lower"], part["upper"], color=colour, linestyle=[dashes], linewidth=2, label=series(name))
        ax.plot(np.r_[x, x], np.r_[part["lower"], part["upper"]], "_", color=colour, markersize=9, mew=2)
    for column, marker, legend in (("error", "x", "observed error"), ("published", "D", "published bound")):
        if means[column].notna().any():
            heights = np.concatenate([means.loc[name].reindex(problems)[column] for name in names])
            ax.plot(np.concatenate(list(places.values())), heights, marker, color=BLACK, ms=5, mfc="none", label=legend)
    low, high = ax.get_ylim()
    for start, end, reached in ((1, high, means["upper"].max() > 1), (low, 0, means["lower"].min() < 0)):
        if reached:
            ax.axhspan(start, end, color="#EEEEEE", linewidth=0, zorder=0, label="no error rate lies here")
    ax.set(ylim=(low, high), xlim=(-0.6, len(problems) - 0.4))
    crowded = len(problems) > min(8, figure.get_figwidth() * 1.1)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(problems)), [literal(name) for name in problems], **slant)
    ax.grid(True, axis="y")
    return finish(figure, title, "learning problem", label)


@styled
def tail_stages(table: pd.DataFrame, *, observed: float, title: str = "", size: Size = None) -> Figure:
    """The argument for a bound, panel by panel, as in Figures 2 and 7 of Langford (2005).

    Parameters
    ----------
    table : DataFrame
        The columns `panel`, `case` (one curve), `rate` (an observed error rate), `probability` and `in_tail`.
    observed : float
        The error rate that was seen, marked in every panel but the first.
    title : str
        The text above.
    size : int
        Width and height, in inches. A column of a two-column paper is about 3.3 wide.

    Returns
    -------
    matplotlib.figure.Figure
        The figure. Each case keeps its colour and its dashes from panel to panel, and its cut tail is filled.

    Examples
    --------
    >>> one = pd.DataFrame({"case": "p = 0.5", "rate": [0, 0.5, 1], "probability": [0.25, 0.5, 0.25]})
    >>> table = pd.concat([one.assign(panel="before", in_tail=False), one.assign(panel="cut", in_tail=one.rate == 0)])
    >>> len(pb.plots.tail_stages(table, observed=0.5).axes)
    2
    """
    figure, stages = panels(table, "panel", size)
    looks = dict(zip(table["case"].unique(), cycle(LOOKS)))
    visible = table.loc[table["probability"] > 1e-3 * table["probability"].max(), "rate"]
    for number, (ax, rows) in enumerate(stages):
        for case, curve in rows.groupby("case", sort=False):
            (colour, dashes, _), rate, height = looks[case], curve["rate"].to_numpy(), curve["probability"].to_numpy()
            edges = np.r_[rate, 2 * rate[-1] - rate[-2]] - (rate[1] - rate[0]) / 2
            ax.stairs(height, edges, color=colour, linestyle=dashes, linewidth=1.4, label=series(case))
            ax.stairs(height * curve["in_tail"].to_numpy(), edges, color=colour, fill=True, alpha=0.6)
        if rows["in_tail"].any():
            ax.fill([], [], color=GREY, alpha=0.6, label="a tail that is cut")
        if number:
            ax.axvline(observed, color=BLACK, linewidth=1.2, label="observed error")
        ax.set(xlim=(visible.min() - 0.02, visible.max() + 0.02), ylim=(0, 1.05 * table["probability"].max()))
    return finish(figure, title, "observed error rate k/m", "probability")
