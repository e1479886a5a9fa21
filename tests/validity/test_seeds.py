"""A fixed seed must not pick fixed positions among sorted rows."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import binom
from sklearn.dummy import DummyClassifier

import predbounds as pb
from predbounds.cli import main
from predbounds.datasets.hashing import table_seed
from predbounds.protocols.inputs import seed_for_rows


def sorted_table(ones, m=658):
    return pb.Dataset(pd.DataFrame({"x": ["same"] * m}), pd.Series([0] * (m - ones) + [1] * ones, name="class"))


def test_every_seed_splits_sorted_tables_at_random():
    """Always guessing class 0 errs at the rate p. Sum the chance of each table on which the bound falls below it."""
    worst = {}
    tables = {ones: sorted_table(ones) for ones in range(40, 330)}
    seeds = {"raw": lambda data: 0, "default": pb.Dataset.default_seed, "given": lambda d: seed_for_rows(0, d.X, d.y)}
    for name, seed in seeds.items():
        tested = [np.random.default_rng(seed(data)).permutation(658)[:131] for data in tables.values()]
        uppers = pb.binomial_upper([(rows >= 658 - ones).sum() for ones, rows in zip(tables, tested, strict=True)], 131)
        worst[name] = max(binom.pmf(list(tables), 658, p) @ (uppers < p) for p in np.linspace(0.12, 0.42, 61))
    assert worst["default"] < 0.15 and worst["given"] < 0.15 and worst["raw"] > 0.5


def test_a_given_seed_keeps_its_split_unless_the_rows_are_sorted_by_class():
    rng = np.random.default_rng(0)
    X, y = np.sort(rng.normal(size=(100, 1)), axis=0), rng.integers(2, size=100)
    errors = pb.holdout(DummyClassifier(strategy="constant", constant=0), X, y, random_state=7).certificate.errors
    assert errors == y[np.random.default_rng(7).permutation(100)[:20]].sum()
    assert seed_for_rows(7, X, y) == 7 != seed_for_rows(7, X, np.sort(y)) == seed_for_rows(7, X, np.sort(y))


@pytest.mark.parametrize("learner", [pb.ID3Classifier(), pb.MarginSVC(gamma=1), pb.PickToLearnClassifier()])
@pytest.mark.parametrize("by", ["feature", "class"])
def test_two_sorted_samples_get_other_positions(learner, by):
    def set_aside(sample):
        rng = np.random.default_rng(sample)
        X, y = np.sort(rng.normal(size=(60, 1)), axis=0), rng.integers(2, size=60)
        np.random.seed(42)  # noqa: NPY002
        learner.set_params(random_state=0 if by == "class" else None).fit(X, np.sort(y) if by == "class" else y)
        return learner.set_aside_.tolist()

    assert set_aside(0) == set_aside(0) != set_aside(1)


@pytest.mark.parametrize(
    "form",
    [
        lambda word: pd.DataFrame({"x": ["a", "b", word]}),
        lambda word: pd.DataFrame({"x": [1, 2, word]}),
        lambda word: ["a", "b", word],
        lambda word: [["a"], ["b", "b"], [word]],
        lambda word: sparse.csr_array(np.diag([1, 2, ord(word)])),
        lambda word: np.full((3, 2, 2), ord(word)),
    ],
)
def test_the_hash_reads_what_every_cell_says(form):
    assert table_seed(form("c"), [0, 0, 1]) == table_seed(form("c"), [0, 0, 1]) != table_seed(form("d"), [0, 0, 1])


def test_certify_gives_one_result_in_any_format(tmp_path, capsys):
    def certify(*words):
        assert main(["certify", *map(str, words), "--learner", "id3", "--target", "y", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    data = sorted_table(200)
    data.X.assign(y=data.y).to_csv(tmp_path / "a.csv", index=False)
    data.X.assign(y=data.y).iloc[:, ::-1].to_json(tmp_path / "b.jsonl", orient="records", lines=True)
    report = certify(tmp_path / "a.csv")
    assert report["model"]["seed"] == data.default_seed() and certify(tmp_path / "b.jsonl") == report
    assert 20 < report["holdout"]["errors"] < 60  # equal rows fall on both sides
