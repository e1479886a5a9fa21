"""Cells that look alike must never let a certificate speak of one classifier while `predict` runs another."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process.kernels import ExpSineSquared
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import predbounds as pb

X = pd.DataFrame({"x": ["a", "b"] * 300})


@pytest.mark.parametrize("learner", [pb.ID3Classifier, pb.OccamTreeClassifier])
@pytest.mark.parametrize(("common", "stray"), [("None", "n/a"), ("None", "none"), ("1.1", "1.10")])
def test_lookalike_classes_stay_apart(learner, common, stray):
    y = pd.Series([stray, "Flu"] + [common, "Flu"] * 299)
    fitted = learner(random_state=0).fit(X, y)
    with pb.trust("labels"):  # n/a and None may be gaps
        assert fitted.certificate_.errors == (fitted.predict(X) != y).sum() == 1
    with pytest.raises(ValueError, match="does not list"):
        learner(schema=pb.Schema({"x": ["a", "b"]}, [common, "Flu"])).fit(X, y)


def test_learners_protocols_and_score_agree_on_which_labels_are_one():
    y = pd.Series(["1.0", "Flu", "1", "Flu", " 1", "Flu"] * 100)
    with pytest.warns(UserWarning, match="count as one"):
        fitted, held = pb.ID3Classifier(random_state=0).fit(X, y), pb.holdout(pb.ID3Classifier(), X, y)
        assert fitted.certificate_.errors == held.certificate.errors == pb.score(y, fitted.predict(X)).errors == 0


@pytest.mark.parametrize("y", [["", "?"], ["a", np.nan], ["a", 1], [True, 1, 0]])
def test_blank_and_mixed_labels_are_refused(y):
    with pytest.raises(ValueError, match=r"has no label|y mixes"):
        pb.ID3Classifier().fit(X, y * (600 // len(y)))


def test_a_schema_does_not_merge_two_labels():
    with pytest.raises(ValueError, match="two ways"):
        pb.Schema({}, ["?"]).encode_labels(["", "?"])


def test_true_and_one_are_read_alike_whichever_comes_first():
    mixed, y = pd.DataFrame({"x": pd.Series([True, 1, "no", "no"] * 100, dtype=object)}), np.array([1, 1, 0, 0] * 100)
    id3 = pb.ID3Classifier(random_state=2).fit(mixed, y)
    assert (id3.score(mixed, y), id3.score(mixed[1:], y[1:])) == (1, 1)


@pytest.mark.parametrize("names", [[1, 0], [0, 1], pd.MultiIndex.from_tuples([("a", "b"), ("a", "c")])])
def test_columns_are_matched_by_any_kind_of_name(names):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=names)
    id3 = pb.ID3Classifier(random_state=0).fit(frame, frame.iloc[:, 0] > 0)
    assert (id3.predict(frame.iloc[:, ::-1]) == id3.predict(frame)).all()
    assert (id3.predict(frame.to_numpy()) == id3.predict(frame)).all()


def test_frozen_estimators_cannot_slip_into_a_holdout():
    rows, y = np.arange(40.0)[:, None], np.arange(40) % 2
    with pytest.raises(ValueError, match="frozen"):
        pb.holdout(FrozenEstimator(DecisionTreeClassifier().fit(rows, y)), rows, y)
    with pytest.raises(pb.ValidityError, match="frozen"):
        pb.holdout(make_pipeline(FrozenEstimator(StandardScaler().fit(rows)), DecisionTreeClassifier()), rows, y)


def test_the_sample_does_not_pick_the_two_classes():
    with pytest.raises(ValueError, match="schema has 3 classes"):
        pb.ConjunctionClassifier(schema=pb.Schema({"x": ["a", "b"]}, [0, 1, 2])).fit(X, [0, 1] * 300)
    one_class = pb.ConjunctionClassifier(schema=pb.Schema({"x": ["a", "b", "c"]}, [0, 1])).fit(X, [1] * 600)
    assert one_class.score(X, [1] * 600) == 1


def test_a_kernel_that_is_no_covariance_is_refused():
    rows = np.random.default_rng(0).normal(size=(100, 8))
    with pytest.raises(ValueError, match="positive semidefinite"):
        pb.SeegerGPC(kernel=ExpSineSquared(1, 2), random_state=0).fit(rows, rows[:, 0] > 0)
