"""Drawings: a tree with its bits, and the exchange between a verifier and a learner."""

import textwrap

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from ..trees.tree import Tree
from .style import BLUE, GREY, Size, literal, new_figure, styled

_MOST_LEAVES = 150
_SPLIT_BOX = {"boxstyle": "round,pad=0.3", "facecolor": "#DCECF7", "edgecolor": BLUE}
_LEAF_BOX = {"boxstyle": "square,pad=0.3", "facecolor": "#FDF0D5", "edgecolor": "#B07A00"}


@styled
def tree(tree: Tree, *, title: str = "", size: Size = None) -> Figure:
    """A tree from left to right, with each node's bits.

    Parameters
    ----------
    tree : Tree
        A Tree of at most 150 leaves, such as a learner's `tree_`.
    title : str
        The figure's title.
    size : int
        Width and height, in inches. A column of a two-column paper is about 3.3 wide.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Examples
    --------
    >>> data = pb.synthetic_dataset(500, random_state=0)
    >>> pb.plots.tree(pb.ID3Classifier(schema=data.schema).fit(data.X, data.y).tree_).get_suptitle()
    '2 leaves, 10.50 bits in all'
    """
    if tree.n_leaves > _MOST_LEAVES:
        raise ValueError(f"The tree has {tree.n_leaves} leaves, and at most {_MOST_LEAVES} can be drawn. Print it.")
    lines = list(tree.lines())
    conditions = [textwrap.fill(line.condition, 24, max_lines=3, placeholder=" …") for line in lines]
    outcomes = [textwrap.fill(line.outcome, 24, max_lines=2, placeholder=" …") for line in lines]
    levels = range(max(line.depth for line in lines) + 1)

    def widths(texts: list[str]) -> list[float]:  # in inches, for each depth
        longest = [max(map(len, text.split("\n"))) for text in texts]
        return [0.072 * max(n for n, line in zip(longest, lines, strict=True) if line.depth == d) for d in levels]

    boxes, edges = [max(w, 0.6) + 0.15 for w in widths(outcomes)], [w + 0.25 for w in widths(conditions)]
    x = [sum(boxes[:d]) + sum(edges[1 : d + 1]) for d in levels]
    y = [float(sum(line.is_leaf for line in lines[:i])) for i in range(len(lines))]
    for i in reversed(range(len(lines))):
        if below := tree.children[i]:
            y[i] = (y[below[0]] + y[below[-1]]) / 2

    width = x[-1] + boxes[-1] + 0.2
    margin = max((size[0] - 0.2 if size else 5.8) - width, 0) / 2  # room for the title above a small tree
    figure = new_figure(size, width + 2 * margin + 0.2, 0.9 + 0.55 * tree.n_leaves)
    scale = min(1, figure.get_figwidth() / (width + 0.2), figure.get_figheight() / (0.4 + 0.4 * tree.n_leaves))
    ax = figure.subplots()
    ax.set(xlim=(-0.1 - margin, width - 0.1 + margin), ylim=(tree.n_leaves - 0.5, -0.7))
    ax.set_axis_off()
    for i, line in enumerate(lines):
        box = _LEAF_BOX if line.is_leaf else _SPLIT_BOX
        words = f"{literal(outcomes[i])}\n{line.bits:.2f} bits"
        ax.text(x[line.depth], y[i], words, va="center", size=9 * scale, bbox=box)
        for child in tree.children[i]:
            start, end = x[line.depth], x[line.depth + 1]
            bend = start + boxes[line.depth]
            ax.plot([start, bend, bend, end], [y[i], y[i], y[child], y[child]], color=GREY, linewidth=0.9)
            ax.text(bend + 0.06, y[child] - 0.04, literal(conditions[child]), va="bottom", size=8.5 * scale)
    figure.suptitle(f"{literal(title)}\n{tree.n_leaves} leaves, {tree.bits:.2f} bits in all".strip())
    return figure


@styled
def protocol(steps: pd.DataFrame, *, title: str = "", size: Size = None) -> Figure:
    """A bound as a dialogue, as in Langford (2005), Figures 5, 6, 9 and 12.

    Parameters
    ----------
    steps : DataFrame
        A DataFrame in which each row has a `party`, "verifier" or "learner", and what it `does` and `sends`.
    title : str
        The figure's title.
    size : int
        Width and height, in inches. A column of a two-column paper is about 3.3 wide.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Examples
    --------
    >>> steps = [("learner", "Chooses c", "c"), ("verifier", "Draws m rows", ""), ("verifier", "Counts errors", "")]
    >>> figure = pb.plots.protocol(pd.DataFrame(steps, columns=["party", "does", "sends"]), title="Test set bound")
    """
    figure = new_figure(size, 6.5, 1 + 0.62 * len(steps))
    ax = figure.subplots()
    ax.set(xlim=(-0.42, 1.42), ylim=(len(steps) - 0.4, -1.1))
    ax.set_axis_off()
    side = {"verifier": 0, "learner": 1}
    for party, x in side.items():
        ax.plot([x, x], [-0.65, len(steps) - 0.8], color=GREY, linewidth=1)
        ax.text(x, -0.75, party.capitalize(), ha="center", weight="bold", size=mpl.rcParams["axes.titlesize"])
    for y, step in enumerate(steps.fillna("").itertuples()):
        x = side[step.party]
        label = ax.text(x, y, literal(step.does), ha="center", va="center", bbox=_LEAF_BOX if x else _SPLIT_BOX)
        if step.sends:
            arrow = {"arrowstyle": "-|>", "color": "black", "patchA": label.get_bbox_patch()}
            ax.annotate("", (1 - x, y), (x, y), arrowprops=arrow, zorder=1)
            ax.text(0.66 - 0.32 * x, y - 0.08, literal(step.sends), ha="center", va="bottom")
    figure.suptitle(literal(title))
    return figure
