from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import predbounds as pb
from predbounds.trees.nodes import Leaf, ValueSplit


@cache
def every_tree():
    """All trees of the subset code on two small columns, with each one's prediction for each cell."""

    def trees(live):
        yield from ((Leaf(c),) for c in range(2))
        for j, values in live.items():
            for group in combinations(values, 1) if len(values) == 3 else [values[:1]] * (len(values) == 2):
                rest = tuple(v for v in values if v not in group)
                for first in trees(live | {j: group}):
                    for second in trees(live | {j: rest}):
                        if len(first) > 1 or first != second:
                            yield (ValueSplit(j, (group,)), *first, *second)

    schema = pb.Schema({"a": range(3), "b": range(2)}, [0, 1])
    found = [pb.Tree(schema, nodes, "subsets") for nodes in trees({0: (0, 1, 2), 1: (0, 1)})]
    cells = list(np.indices((3, 2)).reshape(2, -1))
    return schema, np.array([t.bits for t in found]), np.array([t.classify(cells, np.arange(6)) for t in found])


@pytest.mark.parametrize("seed", range(15))
def test_the_search_finds_the_best_of_all_trees_on_a_small_schema(seed):
    schema, bits, predictions = every_tree()
    rng = np.random.default_rng(seed)
    X = rng.integers([3, 2], size=(rng.choice([30, 100, 500]), 2))
    y = (rng.random(len(X)) < rng.choice([0.05, 0.3, 0.7, 0.95], (3, 2))[tuple(X.T)]).astype(int)
    errors = (predictions[:, X @ [2, 1]] != y).sum(axis=1)
    best = pb.binomial_upper(errors, len(y), 0.05, bits=bits).min()
    assert pb.OccamTreeClassifier(schema=schema).fit(X, y).certificate_.upper == pytest.approx(best)


def test_it_recovers_a_planted_rule_that_greed_misses():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"c{v}": rng.choice(list("abcdefghijkl"[:v]), 3000) for v in (2, 3, 5, 12)})
    X["d2"], X["u"] = rng.choice(list("ab"), 3000), rng.random(3000)
    y = ((X["c2"] == X["d2"]) & (X["u"] > 0.37)) | X["c12"].isin(list("adk"))
    tree = pb.OccamTreeClassifier(effort=0.2, schema=pb.Schema.infer(X, y)).fit(X, y)
    assert tree.certificate_.errors == 0
    assert tree.tree_.n_leaves <= 6
    assert "u <= 0.37" in str(tree.tree_)


@pytest.mark.parametrize("name", ["shroom", "balance", "soybean", "pima"])
@pytest.mark.parametrize("closed", [True, False])
def test_the_bit_string_and_the_schema_rebuild_the_predictor(name, closed):
    data = pb.load_dataset(name)
    learner = pb.OccamTreeClassifier(effort=0.02, schema=data.schema if closed else None, random_state=0).fit(
        data.X, data.y
    )
    word = learner.tree_.encode()
    assert len(word) <= learner.bits_ + 2
    wrong = pb.Tree.decode(word, learner.schema_).predict(data.X) != data.y.to_numpy()
    assert np.delete(wrong, learner.set_aside_).sum() == learner.certificate_.errors
    assert (wrong == (learner.predict(data.X) != data.y)).all()


def test_gaps_can_be_split_from_numbers():
    X = pd.DataFrame({"x": [np.nan, 3.0, np.nan, 41.0] * 30, "empty": np.nan})
    for learner in (pb.OccamTreeClassifier, pb.ID3Classifier):
        assert learner(random_state=0).fit(X, X["x"].isna()).certificate_.errors == 0
