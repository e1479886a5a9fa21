"""A tree as a flat list of nodes, each parent before its children, so that no depth needs recursion.

Columns, values and classes are positions in the schema's lists.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Leaf(NamedTuple):
    label: int


class ValueSplit(NamedTuple):
    """One child for each group of values, then a last child for all the values that remain."""

    column: int
    groups: tuple[tuple[int, ...], ...]


class ThresholdSplit(NamedTuple):
    """The first child takes x ≤ threshold. The second takes the rest, NaN included."""

    column: int
    threshold: float


Node = Leaf | ValueSplit | ThresholdSplit


def arity(node: Node) -> int:
    return 0 if isinstance(node, Leaf) else len(node.groups) + 1 if isinstance(node, ValueSplit) else 2


def children_of(nodes: Sequence[Node]) -> list[list[int]]:
    """Each node's children, by position in the list."""
    children: list[list[int]] = [[] for _ in nodes]
    waiting = [-1]  # the parent of each child that is still to come
    for i, node in enumerate(nodes):
        if not waiting:
            raise ValueError("The tree has nodes after its last leaf.")
        if (parent := waiting.pop()) >= 0:
            children[parent].append(i)
        waiting += [i] * arity(node)
    if waiting:
        raise ValueError("The tree ends before every split has its children.")
    return children


def route(
    nodes: Sequence[Node], children: list[list[int]], columns: Sequence[np.ndarray], rows: np.ndarray, start: int = 0
) -> np.ndarray:
    """The leaf that each of `rows` reaches from the node `start`."""
    reached = np.full(len(rows), start)
    stack = [(start, np.arange(len(rows)))]
    while stack:
        i, here = stack.pop()
        node = nodes[i]
        if isinstance(node, Leaf) or not len(here):
            continue
        branch = branches(node, columns[node.column][rows[here]])
        reached[here] = np.array(children[i])[branch]
        inner = [(b, child) for b, child in enumerate(children[i]) if not isinstance(nodes[child], Leaf)]
        if len(inner) <= 8:
            stack += [(child, here[branch == b]) for b, child in inner]
        else:  # one sort, so that a column of thousands of values is not scanned once for each
            order = np.argsort(branch, kind="stable")
            ends = np.searchsorted(branch[order], np.arange(len(children[i]) + 1))
            stack += [(child, here[order[ends[b] : ends[b + 1]]]) for b, child in inner]
    return reached


def branches(split: ValueSplit | ThresholdSplit, values: np.ndarray) -> np.ndarray:
    """Which child each value goes to."""
    if isinstance(split, ThresholdSplit):
        return np.where(values <= split.threshold, 0, 1)
    beyond = max(map(max, split.groups)) + 1
    child_of = np.full(beyond + 1, len(split.groups))
    for child, group in enumerate(split.groups):
        child_of[list(group)] = child
    return child_of.take(values, mode="clip")
