"""Margins of a user's own SVC, and MarginSVC on features as they come."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC, LinearSVC

import predbounds as pb

rng = np.random.default_rng(0)
X = rng.normal(0.5, 1, size=(120, 4))
X[0] = 0
Y = np.where(X[:, 0] + rng.normal(size=120) > 0, 1, -1)
KERNELS = [
    ({"kernel": "linear"}, lambda A, B: A @ B.T),
    ({"gamma": 0.3}, lambda A, B: np.exp(-0.3 * cdist(A, B, "sqeuclidean"))),
    ({"gamma": "auto", "class_weight": "balanced"}, lambda A, B: np.exp(-cdist(A, B, "sqeuclidean") / 4)),
    ({"kernel": "poly", "gamma": 0.3}, lambda A, B: (0.3 * A @ B.T) ** 3),
    ({"kernel": "poly", "gamma": 0.3, "coef0": 2, "degree": 2}, lambda A, B: (0.3 * A @ B.T + 2) ** 2),
]


def by_the_formula(svc, k, X, beta=1):
    alpha, b, S = sparse.csr_array(svc.dual_coef_).toarray()[0], svc.intercept_[0], X[svc.support_]
    lengths = (alpha @ k(S, S) @ alpha + b**2 / beta**2) * (np.diag(k(X, X)) + beta**2)
    return Y * (k(X, S) @ alpha + b) / np.sqrt(lengths)


def test_the_check_value():
    X, y = [[1]] * 50 + [[3]] * 50, [-1] * 50 + [1] * 50
    margins = pb.svm_margins(SVC(kernel="linear").fit(X, y), X, y)
    assert margins == pytest.approx([0.3162278] * 50 + [0.1414214] * 50, abs=1e-7)
    assert pb.margin_bound(margins, mu=3).upper == pytest.approx(0.493994, abs=1e-6)
    assert pb.margin_bound(margins).upper == pytest.approx(0.441384, abs=1e-5)


@pytest.mark.parametrize(("settings", "k"), KERNELS)
@pytest.mark.parametrize("fitted_on", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("given", [np.asarray, sparse.coo_array])
def test_each_kernel_dense_or_sparse(settings, k, fitted_on, given):
    svc = SVC(**settings).fit(fitted_on(X), Y)
    margins = pb.svm_margins(svc, given(X), Y, beta=0.5)
    assert margins == pytest.approx(by_the_formula(svc, k, X, 0.5), rel=1e-8)
    assert ((margins < 0) == (svc.predict(fitted_on(X)) != Y)).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_rows_far_from_the_origin_keep_their_digits(form):
    far = X + 1e7
    svc = SVC(gamma=0.3).fit(form(far), Y)
    assert pb.svm_margins(svc, form(far), Y) == pytest.approx(by_the_formula(svc, KERNELS[1][1], far), rel=1e-8)


def test_a_weight_vector_of_length_zero_certifies_nothing():
    X, y = np.zeros((10, 1)), [0, 1] * 5
    assert pb.margin_bound(pb.svm_margins(SVC(kernel="linear").fit(X, y), X, y)).upper > 0.5


def test_columns_go_by_name_and_labels_by_the_one_rule():
    frame = pd.DataFrame(X, columns=list("abcd"))
    svc = SVC(gamma=0.3).fit(frame, (Y > 0).astype(int))
    expected = by_the_formula(svc, KERNELS[1][1], X)
    for y in (Y > 0, np.where(Y > 0, "1.0", "0.0"), pd.Series(Y > 0, index=range(120, 0, -1)).astype(float)):
        assert pb.svm_margins(svc, frame[list("dcba")], y) == pytest.approx(expected)
    for y, message in [(Y, "y holds -1, which is not"), ([None, *(Y[1:] > 0)], "no label"), (Y[1:], "119 labels")]:
        with pytest.raises(ValueError, match=message):
            pb.svm_margins(svc, frame, y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SVC(), "gamma='scale'.*gamma='auto'"),
        (SVC(kernel="poly"), "gamma='scale'"),
        (SVC(kernel="sigmoid", gamma=1), "not positive semidefinite"),
        (SVC(kernel="poly", gamma=1, coef0=-1), "coef0 = -1 is not positive"),
        (SVC(kernel=lambda A, B: A @ B.T), "cannot be checked"),
        (make_pipeline(StandardScaler(), SVC(gamma=1)), "pipeline.*MarginSVC"),
        (GridSearchCV(SVC(), {"gamma": [1, 2]}, cv=2), "tried=N"),
        (LinearSVC(), r"not LinearSVC.*SVC\(kernel='linear'\)"),
    ],
)
def test_what_the_theorem_does_not_cover_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        pb.svm_margins(model.fit(X, Y), X, Y)


def test_other_misuse_is_named():
    with pytest.raises(NotFittedError):
        pb.svm_margins(SVC(gamma=1), X, Y)
    with pytest.raises(ValueError, match="cannot be checked"):
        pb.svm_margins(SVC(kernel="precomputed").fit(X @ X.T, Y), X @ X.T, Y)
    with pytest.raises(ValueError, match="3 classes"):
        pb.svm_margins(SVC(gamma=1).fit(X, np.arange(120) % 3), X, Y)
    with pytest.raises(ValueError, match="changed after fit"):
        pb.svm_margins(SVC().fit(X, Y).set_params(gamma=1), X, Y)
    with pytest.raises(pb.ValidityError, match="120 of the 360 rows are distinct"):
        pb.svm_margins(SVC(gamma=1).fit(X, Y), np.tile(X, (3, 1)), np.tile(Y, 3))


def test_no_matrix_of_all_rows_by_all_support_vectors_is_held():
    rng = np.random.default_rng(1)
    rows, y = rng.normal(size=(10_000, 2)), rng.integers(2, size=10_000)
    svc = SVC(gamma=1).fit(rows[:1000], y[:1000])
    tracemalloc.start()
    pb.svm_margins(svc, rows, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(rows) * len(svc.support_) / 10


def embeddings(m, rng):
    """Unit vectors in which a few coordinates carry the class, and many carry faint noise."""
    y = rng.choice([-1, 1], m)
    rows = rng.normal(size=(m, 128)) * np.r_[[0.3] * 2, [0.03] * 126]
    rows[:, :2] += y[:, None]
    return normalize(rows), y


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_unit_length_embeddings_are_best_left_alone(kernel):
    rng = np.random.default_rng(0)
    sample, fresh = embeddings(500, rng), embeddings(2000, rng)
    scaled, alone = (pb.MarginSVC(kernel=kernel, scale=s, random_state=0).fit(*sample) for s in (True, False))
    assert alone.stochastic_error(*fresh) < alone.certificate_.upper < scaled.certificate_.upper / 3
    assert (alone.certificate_.tried, alone.certificate_.ingredients["scaling"]) == (
        1 if kernel == "linear" else 4,
        "none",
    )


@pytest.mark.parametrize(
    ("kernel", "k"),
    [("linear", KERNELS[0][1]), ("rbf", KERNELS[1][1]), ("poly", lambda A, B: (0.3 * A @ B.T + 1) ** 3)],
)
def test_without_scaling_it_is_the_plain_svc(kernel, k):
    rows = X * [1, 0.1, 2, 0.5]
    model = pb.MarginSVC(kernel=kernel, C=1, gamma=0.3, scale=False, refine=False, random_state=0).fit(rows, Y)
    plain = SVC(kernel="precomputed").fit(k(rows, rows), Y)
    assert (model.predict(rows) == plain.predict(k(rows, rows))).all()
    gap, mean = rows[:1].copy(), rows[:1].copy()
    gap[0, 0], mean[0, 0] = np.nan, rows[model.set_aside_, 0].mean()
    assert model.decision_function(gap) == pytest.approx(model.decision_function(mean))


def test_without_scaling_huge_numbers_are_refused():
    with pytest.raises(ValueError, match=r"'x0' holds a number beyond.*scale=True"):
        pb.MarginSVC(scale=False).fit(X * 1e9, Y)
    with pytest.raises(ValueError, match="True or False"):
        pb.MarginSVC(scale="no").fit(X, Y)
