"""Pruning a grown tree: by the bound, or by errors on rows kept back for the purpose.

The bound is Langford (2005), Theorem 4.1.
"""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...trees.nodes import Leaf, Node, children_of, route


class Grown:
    """An unpruned tree, with the class that each node would predict as a leaf."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes, self.children = nodes, children_of(nodes)
        self.splits = [i for i, below in enumerate(self.children) if below]
        self.labels = np.zeros(len(nodes), dtype=int)

    def class_counts(self, columns: Sequence[np.ndarray], y: np.ndarray, rows: np.ndarray, classes: int) -> np.ndarray:
        """How many of `rows` of each class pass through each node. The last column is for unlisted classes."""
        leaves, width = route(self.nodes, self.children, columns, rows), classes + 1
        counts = np.bincount(leaves * width + y[rows], minlength=len(self.nodes) * width).reshape(-1, width)
        end = list(range(1, len(self.nodes) + 1))  # a subtree is a run of the list, so its sum is a difference
        for i in reversed(self.splits):
            end[i] = end[self.children[i][-1]]
        running = np.cumsum(counts, axis=0)
        return running[np.array(end) - 1] - running + counts

    def label_by_majority(self, counts: np.ndarray) -> None:
        """Ties go to the first class. A node that no row reaches takes its parent's class."""
        labels, empty = counts[:, :-1].argmax(axis=1).tolist(), (counts[:, :-1].sum(axis=1) == 0).tolist()
        for i in self.splits:
            for child in self.children[i]:
                if empty[child]:
                    labels[child] = labels[i]
        self.labels = np.array(labels)

    def leaf_errors(self, counts: np.ndarray) -> list[int]:
        return (counts.sum(axis=1) - counts[np.arange(len(counts)), self.labels]).tolist()

    def pruned(self, splits: np.ndarray) -> tuple[Node, ...]:
        """The tree that keeps a split only where `splits` is true."""
        nodes: list[Node] = []
        stack = [0]
        while stack:
            i = stack.pop()
            if splits[i] and self.children[i]:
                nodes.append(self.nodes[i])
                stack += reversed(self.children[i])
            else:
                nodes.append(Leaf(int(self.labels[i])))
        return tuple(nodes)


class Path(NamedTuple):
    """Nested prunings, from a single leaf (step 0) to the whole tree."""

    errors: np.ndarray
    bits: np.ndarray
    opens_at: np.ndarray  # the step from which each node is a split


def pruning_path(tree: Grown, errors: list[int], leaf_bits: list[float], split_bits: list[float]) -> Path:
    """The lower convex hull of all prunings in the (errors, bits) plane.

    The pruning with the smallest Occam bound is on it. A pruning's bound is below p exactly when
    bits·ln 2 + ln Bin(m, errors, p) < ln δ. The left side is concave, since the binomial distribution
    is log-concave, so if any pruning satisfies this, a corner of the hull does.
    """
    saves: dict[int, int] = {}
    costs: dict[int, float] = {}
    joins: dict[int, int] = {}  # a split that opens in the same step as an ancestor
    heaps: dict[int, list[tuple[float, int]]] = {}  # the steps below each node, most errors per bit first

    def rate(i: int) -> float:
        return saves[i] / costs[i] if costs[i] > 0 else math.inf

    for i in reversed(tree.splits):
        below = tree.children[i]
        saves[i] = errors[i] - sum(errors[child] for child in below)
        costs[i] = split_bits[i] + sum(leaf_bits[child] for child in below) - leaf_bits[i]
        *smaller, heap = sorted((heaps.pop(child, []) for child in below), key=len)
        for other in smaller:
            for step in other:
                heapq.heappush(heap, step)
        # A deeper step that pays better than this split cannot come before it, so they go together.
        while heap and -heap[0][0] > rate(i):
            deeper = heapq.heappop(heap)[1]
            saves[i] += saves[deeper]
            costs[i] += costs[deeper]
            joins[deeper] = i
        heapq.heappush(heap, (-rate(i), i))
        heaps[i] = heap

    steps = [i for _, i in sorted(heaps.get(0, []))]
    opens_at = np.zeros(len(tree.nodes), dtype=int)
    opens_at[steps] = np.arange(1, len(steps) + 1)
    for i in sorted(joins):
        opens_at[i] = opens_at[joins[i]]
    errors_at = np.cumsum([errors[0], *(-saves[i] for i in steps)])
    bits_at = np.cumsum([leaf_bits[0], *(costs[i] for i in steps)])
    return Path(errors_at, bits_at, opens_at)


def reduced_error_splits(tree: Grown, errors: list[int]) -> np.ndarray:
    """Quinlan's rule: keep a split only if its subtree makes fewer errors than a leaf would."""
    best, splits = list(errors), np.zeros(len(errors), dtype=bool)
    for i in reversed(tree.splits):
        below = sum(best[child] for child in tree.children[i])
        splits[i], best[i] = below < errors[i], min(below, errors[i])
    return splits
