import math
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
import pytest

import predbounds as pb
from predbounds.trees.arithmetic import Reader, Writer
from predbounds.trees.nodes import Leaf, ThresholdSplit, ValueSplit
from predbounds.trees.subsets import subset_bits
from predbounds.trees.thresholds import cheapest_threshold, spell_threshold, threshold_bits


def multiway_trees(sizes, classes):
    yield from ((Leaf(c),) for c in range(classes))
    for j, size in sizes.items():
        below = list(multiway_trees({other: n for other, n in sizes.items() if other != j}, classes))
        for children in product(below, repeat=size):
            yield (ValueSplit(j, tuple((v,) for v in range(size - 1))), *sum(children, ()))


def binary_trees(live, classes):
    """Every binary tree on the live values, including those that the code rules out."""
    yield from ((Leaf(c),) for c in range(classes))
    for j, values in live.items():
        for group in (g for size in range(1, len(values)) for g in combinations(values, size)):
            rest = tuple(v for v in values if v not in group)
            for first, second in product(*(list(binary_trees(live | {j: side}, classes)) for side in (group, rest))):
                yield (ValueSplit(j, (group,)), *first, *second)


def describable(schema, candidates):
    for nodes in candidates:
        try:
            yield pb.Tree(schema, nodes, "subsets")
        except ValueError:
            continue


def lopsided(columns, classes, depth):
    return [2 + i + depth for i in range(len(columns))], 1 + math.log2(len(classes))


@pytest.mark.parametrize("code", [None, lopsided])
@pytest.mark.parametrize("closed", [True, False])
def test_kraft_for_multiway_trees_by_enumeration(code, closed):
    schema = pb.Schema({"a": ["p", "q", "r"][: 2 + closed], "b": ["u", "v"][: 1 + closed]}, [0, 1], closed=closed)
    total = math.fsum(
        2 ** -pb.Tree(schema, nodes, code or "microchoice").bits for nodes in multiway_trees({0: 3, 1: 2}, 2)
    )
    assert total <= 1 + 1e-12
    assert total == pytest.approx(pb.kraft_sum(code, schema))
    assert code or total == pytest.approx(1)


def test_kraft_sum_exposes_a_free_choice_of_column():
    schema = pb.Schema(dict.fromkeys("abc", (0, 1)), [0, 1])
    assert pb.kraft_sum(lambda columns, classes, depth: (1, 2), schema) > 1
    assert pb.kraft_sum(None, pb.Schema({"x": "numeric"}, [0, 1]), max_depth=1) == pytest.approx(2 / 3 + 4 / 27)


def test_unreached_values_are_each_paid_for():
    schema = pb.Schema({"a": list("pqrs"), "constant": ["z"]}, [0, 1])
    shared = pb.Tree(schema, (ValueSplit(0, ((1,),)), Leaf(1), Leaf(0)), "microchoice")
    assert shared.bits == pytest.approx(math.log2(3) + 4)


@pytest.mark.parametrize(
    ("sizes", "classes", "ordered"),
    [((3, 2), 2, ()), ((4,), 3, ()), ((5,), 2, ()), ((3, 2), 2, ("c0",)), ((2, 2), 3, ())],
)
def test_the_subset_code_is_a_complete_prefix_code(sizes, classes, ordered):
    schema = pb.Schema({f"c{j}": range(size) for j, size in enumerate(sizes)}, range(classes), ordered)
    trees = list(describable(schema, binary_trees({j: tuple(range(size)) for j, size in enumerate(sizes)}, classes)))
    assert math.fsum(2**-tree.bits for tree in trees) == pytest.approx(1, abs=1e-12)
    words = [tree.encode() for tree in trees]
    assert all(tree.bits - 1e-9 <= len(word) < tree.bits + 2 for tree, word in zip(trees, words, strict=True))
    assert not any(second.startswith(first) for first, second in pairwise(sorted(words)))
    assert [pb.Tree.decode(word, schema) for word in words[::7]] == trees[::7]


def test_the_search_and_the_code_agree_on_prices():
    schema = pb.Schema({"c": range(12)}, [0, 1])
    for size in range(1, 7):
        tree = pb.Tree(schema, (ValueSplit(0, (tuple(range(size)),)), Leaf(0), Leaf(1)), "subsets")
        assert tree.node_bits[0] == pytest.approx(1 + subset_bits(12)[size])


SHORT_DECIMALS = sorted({float(f"{digits}e{e}") for digits in range(-999, 1000) for e in range(-7, 5)})


def test_kraft_for_thresholds_by_enumeration():
    assert 0.7 < math.fsum(2 ** -threshold_bits(t) for t in SHORT_DECIMALS) <= 1


@pytest.mark.parametrize("threshold", [0.0, 1.0, -0.25, 7000.0, 0.1 + 0.2, 5e-324, -1.7e308, 100.01])
def test_thresholds_survive_the_bit_string(threshold):
    writer = Writer()
    spell_threshold(writer, threshold)
    assert spell_threshold(Reader(writer.finish())) == threshold


def test_cheapest_threshold_against_brute_force():
    rng = np.random.default_rng(0)
    values, bits = np.array(SHORT_DECIMALS), np.array([threshold_bits(t) for t in SHORT_DECIMALS])
    inner = np.flatnonzero((abs(values) > 1e-4) & (abs(values) < 1e5))
    for start in rng.choice(inner, 1500):
        end = min(start + int(10 ** rng.uniform(0, 3.7)), len(values) - 1)
        found = cheapest_threshold(values[start], values[end])
        assert values[start] <= found < values[end]
        assert threshold_bits(found) == pytest.approx(bits[start:end].min())
    assert cheapest_threshold(0.1, np.nextafter(0.1, 1)) == 0.1
    assert cheapest_threshold(950, math.inf) == 1000


def test_nan_takes_the_second_branch():
    tree = pb.Tree(pb.Schema({"x": "numeric"}, ["lo", "hi"]), (ThresholdSplit(0, 2.0), Leaf(0), Leaf(1)), "subsets")
    assert tree.predict(pd.DataFrame({"x": [2, 2.1, np.nan]})).tolist() == ["lo", "hi", "hi"]
    assert "x <= 2: predict lo" in str(tree)
    for broken in (tree.encode()[:3], tree.encode() + "0101", "012"):
        with pytest.raises(ValueError, match="bits"):
            pb.Tree.decode(broken, tree.schema)
