"""Predictions in, Certificate out."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binom, binomtest

import predbounds as pb


def test_score_is_the_test_set_bound_on_the_count_of_mistakes():
    settings = {"delta": 0.1, "tried": 3, "two_sided": True}
    assert pb.score(list("abcab"), list("abcba"), **settings) == pb.test_set_bound(2, 5, **settings)


@pytest.mark.parametrize(
    "y_pred",
    [
        [1.0, 0.0, 0.0],
        ["1", " 0", "0.0"],
        ["1.000e+00", "0", "0"],
        [True, False, False],
        np.array([[1], [0], [0]]),
        pd.Series([1, 0, 0], dtype="Int64", index=[7, 8, 9]),
        pd.Categorical([1, 0, 0]),
        pd.DataFrame({"p": [1, 0, 0]}),
    ],
)
def test_a_label_is_the_same_in_any_container_or_type(y_pred):
    assert pb.score([1, 0, 1], y_pred).errors == 1


@pytest.mark.parametrize(("truth", "prediction"), [("007", "7"), ("1.10", "1.1"), ("cat", "Cat."), ("1e3", "1000")])
def test_labels_that_only_look_alike_count_as_errors(truth, prediction):
    with pytest.warns(UserWarning, match="counts as an error"):
        assert pb.score([truth, "x"], [prediction, "x"]).errors == 1


@pytest.mark.parametrize("blank", [None, math.nan, "", " ", pd.NA, "?", "#N/A"])
def test_a_missing_prediction_is_an_error(blank):
    with pytest.warns(UserWarning, match="1 blank prediction, first at position 1"):
        certificate = pb.score(["a", "None", "b"], ["a", blank, "b"])
    assert (certificate.errors, certificate.m) == (1, 3)


def test_marks_may_be_numbers_booleans_or_words():
    assert pb.score(correct=[1, 0.0, True, "FALSE", "yes", "Incorrect", "1,0"]).errors == 3
    with pytest.warns(UserWarning, match="2 blank marks"):
        assert pb.score(correct=[1, None, "NA"]).errors == 2


@pytest.mark.parametrize("index", [[0, 1, 2], [2, 0, 1], ["p", "q", "r"], [5, 5, 6], [("p", 1), ("p", 2), ("q", 1)]])
@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: pb.score(a, b),
        lambda a, b: pb.score(b, a),
        lambda a, b: pb.score(a.to_frame(), b.to_frame()),
        lambda a, b: pb.score(a, a, ids=b.cumsum()),
        lambda a, b: pb.score(correct=b, ids=a.cumsum()),
        lambda a, b: pb.score_by(list(a), a, by=b),
        lambda a, b: pb.score_by(correct=a, by=b),
        lambda a, b: pb.compare(a, pd.DataFrame({"p": b, "q": b})),
        lambda a, b: pb.compare(list(a), {"p": a, "q": b}),
        lambda a, b: pb.compare(correct={"p": a, "q": b}),
        lambda a, b: pb.compare(correct={"p": a, "q": a}, ids=b.cumsum()),
    ],
)
def test_series_in_another_order_are_never_paired_by_position(call, index):
    column = pd.Series([0, 1, 1], index=pd.Index(index))
    with pytest.raises(ValueError, match="in another order"):
        call(column, column.iloc[::-1])


def test_the_ways_out_of_another_order_work():
    truth = pd.Series(["a", "b", "b"])
    assert pb.score(truth, truth[::-1].reindex(truth.index)).errors == 0
    assert pb.score(truth, truth[::-1].to_numpy()).errors == 2


def test_indexes_that_overlap_are_refused_unless_one_only_counts_the_rows():
    truth = pd.Series(["a", "b", "b"], index=[2, 9, 0])
    assert pb.score(truth, pd.Series(["a", "b", "a"])).errors == 1
    with pytest.raises(ValueError, match="in another order"):
        pb.score(truth, pd.Series(["a", "b", "a"], index=[9, 2, 7]))


@pytest.mark.parametrize("name", ["error", "Errors", "is_wrong", "hasError", "incorrect", "0/1 loss", "misclassified"])
def test_marks_that_are_named_as_mistakes_are_refused(name):
    marks = pd.Series([False, False, True], name=name)
    with pytest.raises(pb.ValidityError, match=r"marks == 0\).rename"):
        pb.score(correct=marks)
    assert pb.score(correct=(marks == 0).rename("correct")).errors == 1
    with pytest.raises(pb.ValidityError, match="named as if 1 were worst"):
        pb.compare(correct={name: [0, 1], "other": [1, 1]})


def test_marks_that_leave_no_doubt_are_not():
    assert pb.score(correct=pd.Series([1, 0], name="terrier_gloss")).errors == 1
    assert pb.score(correct=pd.Series(["pass", "fail"], name="pass_or_fail")).errors == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"y_true": ["yes", "no"], "y_pred": [1, 0]}, "shares no label"),
        ({"y_true": [1, 0], "y_pred": [1]}, "1 values for 2"),
        ({"y_true": [], "y_pred": []}, "empty"),
        ({"y_true": [1, None], "y_pred": [1, None]}, "no label in 1 row"),
        ({"y_true": [0.1, 0.25, 0.3], "y_pred": [0.1, 0.2, 0.3]}, "continuous"),
        ({"y_true": [1, 0, 1], "y_pred": [1.0, 0.2, 0.7]}, "scores"),
        ({"y_true": [1, 0], "y_pred": np.eye(2)}, "shape"),
        ({"y_true": [1, 0]}, "either"),
        ({"y_true": [1], "y_pred": [1], "correct": [1]}, "either"),
        ({"correct": [1, 0.7]}, "'0.7' at position 1"),
        ({"correct": [1, 1, 0], "ids": [4, 5, 4]}, "not new examples"),
    ],
)
def test_what_cannot_be_scored_is_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        pb.score(**arguments)


def test_groups_share_delta_through_tried():
    groups = pb.score_by(list("aabba"), list("abbbb"), by=[1, 1, 2, 2, None], delta=0.1, tried=5)
    assert {name: (c.errors, c.m) for name, c in groups.items()} == {1: (1, 2), 2: (0, 2), "?": (1, 1)}
    plain = pb.test_set_bound(0, 2, delta=0.1, tried=15)
    assert replace(groups[2], assumptions=plain.assumptions) == plain
    assert any("forms the groups was fixed" in assumption for assumption in groups[2].assumptions)


def test_groups_that_share_examples_must_all_be_paid_for():
    # Nine examples in ten are right and have one of 200 tags. The tenth is wrong and has them all.
    true_error = 0.1 / (0.1 + 0.9 / 200)
    seen, paid = (pb.score_by(correct=[True], by=["tag"], tried=tried)["tag"] for tried in (1, 200))
    assert seen.upper < true_error < paid.upper  # on nine samples in ten, though each group's rows are independent
    assert "no example can be in two groups, or every group that can occur" in str(seen)


def test_an_id_may_recur_in_another_group():
    assert len(pb.score_by(correct=[1, 1], by=["a", "b"], ids=[0, 0])) == 2


def marks(only_a, only_b, both_wrong=3, both_right=20):
    return {
        "a": [0] * only_a + [1] * only_b + [0] * both_wrong + [1] * both_right,
        "b": [1] * only_a + [0] * only_b + [0] * both_wrong + [1] * both_right,
    }


@pytest.mark.parametrize(("a", "b", "better"), [(1, 9, "a"), (9, 1, "b"), (3, 7, None), (4, 4, None), (0, 2000, "a")])
def test_the_paired_test_is_the_exact_sign_test(a, b, better):
    (pair,) = pb.compare(correct=marks(a, b)).pairs
    assert (pair.only_first_wrong, pair.only_second_wrong, pair.better) == (a, b, better)
    assert pair.p_value == pytest.approx(binomtest(a, a + b).pvalue, rel=1e-9)


def test_models_that_never_disagree_are_not_told_apart():
    (pair,) = pb.compare(correct=marks(0, 0)).pairs
    assert (pair.p_value, pair.better) == (1, None)


def test_equal_models_are_told_apart_with_probability_at_most_delta():
    n, delta = 24, 0.2
    verdicts = [pb.compare(correct=marks(a, n - a), delta=delta).pairs[0].better for a in range(n + 1)]
    assert 0.1 < sum(binom.pmf(a, n, 0.5) for a, better in enumerate(verdicts) if better) <= delta


def test_every_model_and_every_pair_is_paid_for():
    predictions = pd.DataFrame(marks(1, 9)).assign(c=1)
    result = pb.compare([1] * len(predictions), predictions, tried=2)
    assert result.certificates["a"] == pb.test_set_bound(4, 33, tried=6, two_sided=True)
    assert len(result.pairs) == 3
    assert result.pairs[0].adjusted_p_value == pytest.approx(15 * result.pairs[0].p_value)
    assert result.pairs[0].better is None


@pytest.mark.parametrize("correct", [[1, 0], {"a": [1]}, {"a": [1], "b": [1, 0]}])
def test_a_comparison_needs_two_models_on_the_same_rows(correct):
    with pytest.raises(ValueError, match="models"):
        pb.compare(correct=correct)


def test_codes_that_spell_one_number_stay_apart():
    with pytest.warns(UserWarning) as notes:
        assert pb.score(["250.0", "250.00"] * 5, ["250.00", "250.0"] * 5).errors == 10
    assert "read as codes" in str(notes[0].message)


def test_polars_frames_give_what_pandas_frames_do():
    table = {"truth": list("aabb"), "p": list("abbb"), "q": list("bbab"), "site": [1, 1, 2, 2], "day": list("xyxx")}
    ours, theirs = pd.DataFrame(table), pl.DataFrame(table)
    for call in (
        lambda t: pb.compare(t["truth"], t[["p", "q"]]),
        lambda t: pb.score(t[["truth"]], t["p"]),
        lambda t: pb.score_by(t["truth"], t["p"], by=t[["site", "day"]]),
        lambda t: pb.loss_bound(t["truth"] != t["p"], clusters=t["day"]),
    ):
        assert call(theirs) == call(ours)
    with pytest.raises(pb.ValidityError, match="'is_error' is named"):
        pb.score(correct=pl.Series("is_error", [0, 1]))


def test_a_frame_of_groups_is_crossed():
    groups = pb.score_by(correct=[1, 0, 1], by=pd.DataFrame({"a": ["x/y", "x", "x"], "b": ["z", "y/z", "y/z"]}))
    assert {name: c.m for name, c in groups.items()} == {("x/y", "z"): 1, ("x", "y/z"): 2}


def test_an_index_that_names_examples_or_folds_is_a_sign():
    marks = pd.Series([1, 0] * 6, index=[i // 3 for i in range(12)])
    assert pb.score(correct=marks).m == 12
    for name, cause in ("question_id", "repeats in 8 rows"), ("fold", "out-of-fold"):
        with pytest.raises(pb.ValidityError, match=cause):
            pb.score(correct=marks.rename_axis(name))
    assert len(pb.score_by(correct=marks.rename_axis("fold"), by=marks.index)) == 4


def test_a_masked_prediction_is_an_error():
    with pytest.warns(UserWarning, match="blank"):
        assert pb.score([0, 1] * 5, np.ma.array([0, 1] * 5, mask=[1] * 7 + [0] * 3)).errors == 7
