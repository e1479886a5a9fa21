"""`score` on recall and its kin, on the difference of two models, and by betting on marks."""

from pathlib import Path

import pandas as pd
import pytest

import predbounds as pb

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
SCREENING = "score", INPUTS / "screening.csv", "--truth label --predicted guess"
SCORED = "q;site;y;a;b;p\n" + "".join(
    f"q{i // 2};{'ns'[i % 2]};{int(i % 3 > 0)};{int(i % 4 > 0)};1;0,{i % 7}5\n" for i in range(40)
)


@pytest.mark.parametrize(
    ("metric", "lower", "upper"),
    [("recall", 0.614333, 0.922864), ("precision", 0.525219, 0.849016), ("f1", 0.604587, 0.858024)],
)
def test_known_values(cli, metric, lower, upper):
    (row,) = cli(*SCREENING, "--positive spam --json --metric", metric).json["metrics"]
    assert (row["metric"], row["lower"], row["upper"]) == pytest.approx((metric, lower, upper), abs=1e-6)


def test_grouping_by_the_prediction(cli, tmp_path):
    assert "guessing" not in cli(*SCREENING, "--by guess").err
    words = *SCREENING, "--positive spam --metric precision --by guess"
    assert cli(*words, "--json").json["metrics"][1] == {
        "group": "ham", "column": "guess", "metric": "precision", "value": None, "lower": 0, "upper": 1, "m": 0,
    }  # fmt: skip
    text = cli(*words, "--plot", tmp_path / "p.svg").out
    assert " ".join(text.splitlines()[1].split()).startswith("spam guess precision 34 70.59% 50.09% to")
    assert 0.5009 < pb.binomial_lower(24, 34, 0.05 / 4) < 0.501
    assert "spam: guess: precision" in (tmp_path / "p.svg").read_text()


def test_models_groups_measures_and_tries_all_share_delta(cli, file):
    words = "--truth y --predicted a b --scores p --positive 1 --by site --tried 3 --json"
    result = cli("score", file(SCORED), words).json
    north = pd.read_csv(file(SCORED), sep=";", decimal=",").query("site == 'n'")
    expected = pb.score_metrics(north["y"], positive=1, scores=north["p"], tried=54).loc["auc"].to_dict()
    assert (result["tried"], len(result["metrics"])) == (54, 18)
    assert result["metrics"][8] == {"group": "n", "column": "p", "metric": "auc", **expected}


def test_a_cluster_gives_one_row_though_it_spans_groups(cli, file):
    words = (
        "score",
        file(SCORED),
        "--truth y --predicted b --positive 1 --metric precision --cluster q --by site --json",
    )
    result = cli(*words).json
    assert sum(row["m"] for row in result["metrics"]) == 20 and result == cli(*words).json
    assert any("forms the groups" in assumption for assumption in result["assumptions"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--truth y --scores p", "need --positive"),
        ("--correct a --positive 1", "needs --truth"),
        ("--truth y --predicted a --positive 1 --fail-above 0.1", "no --method or --fail-above"),
        ("--truth y --predicted a --positive yes", "'yes' never occurs"),
        ("--truth y --predicted a --positive 1 --metric auc", "AUC needs --scores"),
        ("--truth y --scores site --positive 1", "no number, at line 2"),
        ("--truth y --predicted a --positive 1 --id q", "not new examples"),
    ],
)
def test_bad_input_gets_one_line(cli, file, words, cause):
    assert cause in cli("score", file(SCORED), words).refusal


def test_no_worse_than(cli):
    words = "score", INPUTS / "no-worse-than.csv", "--correct new --correct old --delta 0.1"
    (gap,) = cli(*words, "--json").json["differences"]
    assert (gap["first"], gap["value"], gap["upper"]) == pytest.approx(("new", -0.005, 0.0205061), abs=1e-7)
    assert "and 0.0206 (-0.005 observed)" in cli(*words).out


def test_clusters_get_a_difference_and_no_test(cli):
    result = cli("score", INPUTS / "paired-repeats.csv", "--correct old --correct new --cluster q --json").json
    table = pd.read_csv(INPUTS / "paired-repeats.csv")
    same = pb.compare(correct=table[["old", "new"]], clusters=table["q"])
    (gap,) = result["differences"]
    assert (gap["value"], gap["m"], gap["method"]) == (0.125, 40, "betting") and gap["lower"] < 0.125 < gap["upper"]
    assert result["comparisons"] == list(same.pairs) == [] and same.differences["old", "new"].upper == gap["upper"]


def test_every_pair_that_might_have_been_picked_is_paid_for(cli, file):
    gap, _ = cli("score", file(SCORED), "--loss a --loss b --by site --tried 2 --json").json["differences"]
    expected = pb.difference_bound([0, 1] * 10, [1] * 20, method="betting", delta=0.05 / (2 * 4 * 3))
    assert gap["upper"] == pytest.approx(expected.upper)


def test_betting_on_marks_allows_any_number_of_looks_but_not_by_group(cli, file):
    result = cli("score", INPUTS / "stop-early.csv", "--correct correct --method betting")
    assert "true error is at most 8.88%" in result.out and "3 errors in 150" in result.out
    assert "however often one looks" in result.out
    assert "however often" not in cli("score", file(SCORED), "--correct a --method betting --by site").out
