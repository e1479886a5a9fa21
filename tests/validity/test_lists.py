"""A closed schema whose lists were read off the rows."""

import numpy as np
import pandas as pd
import pytest
import sklearn

import predbounds as pb


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("learner", [pb.ID3Classifier, pb.OccamTreeClassifier, pb.ConjunctionClassifier])
def test_a_list_of_strings_that_never_recur_is_refused(learner, by_hand):
    X, y = pd.DataFrame({"word": ["a", "b"] * 50 + [f"u{i}" for i in range(30)]}), [0, 1] * 50 + [1] * 30
    fitted = learner(schema=pb.Schema({"word": list(X.word.unique())}, [0, 1]) if by_hand else pb.Schema.infer(X, y))
    with pytest.raises(pb.ValidityError, match=r"30 values of column 'word' occur only once.*schema=None"):
        _ = fitted.fit(X, y).certificate_


@pytest.mark.parametrize(("values", "m"), [(300, 100), (300, 600), (1000, 60)])
def test_a_long_complete_list_is_never_refused(values, m):
    schema = pb.Schema({"zip": list(range(values))}, [0, 1])
    for rng in map(np.random.default_rng, range(10)):
        X, y = pd.DataFrame({"zip": rng.integers(values, size=m)}), rng.integers(2, size=m)
        with pytest.warns(pb.ValidityWarning, match="occur only once"):
            assert pb.ConjunctionClassifier(tests=1, schema=schema).fit(X, y).certificate_.m == m


@pytest.mark.parametrize("output", ["polars", "pandas"])
@pytest.mark.parametrize("learner", [pb.PickToLearnClassifier, pb.MarginSVC, pb.SeegerGPC, pb.CompressionSVC])
def test_scikit_learns_output_setting_changes_no_certificate(learner, output):
    X = pd.DataFrame({"colour": ["red", "blue", "green"] * 20, "size": np.arange(60) * 0.37 % 5})
    expected = learner(random_state=0).fit(X, X["colour"] == "red").certificate_
    with sklearn.config_context(transform_output=output):
        assert learner(random_state=0).fit(X, X["colour"] == "red").certificate_ == expected
