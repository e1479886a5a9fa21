import io

import pytest

import predbounds as pb
from predbounds.plots.comparison import intervals


def test_each_row_spans_its_certificate():
    certificates = {"a": pb.test_set_bound(7, 250, two_sided=True), "b": pb.test_set_bound(30, 250)}
    axes = intervals(certificates).axes[0]
    spans = [segment[:, 0].tolist() for segment in axes.collections[0].get_segments()]
    assert spans == [[c.lower, c.upper] for c in certificates.values()]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]


def test_a_users_dollar_signs_are_not_mathematics():
    figure = intervals({r"$\oops{$ <b>": pb.test_set_bound(1, 10)})
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert figure.axes[0].get_yticklabels()[0].get_text() == r"\$\oops{\$ <b>"


def test_a_stochastic_bound_and_mixed_deltas_are_declared():
    figure = intervals({"svm": pb.pac_bayes_bound(0.1, 99, kl=1), "b": pb.test_set_bound(1, 9, delta=0.1)})
    assert figure.axes[0].get_yticklabels()[0].get_text() == "svm (stochastic, δ = 0.05)"
    assert "its own delta" in figure.get_suptitle()


def test_there_must_be_something_to_draw():
    with pytest.raises(ValueError, match="1 to 200"):
        intervals({})


def test_a_loss_is_not_called_an_error():
    by_question = pb.loss_bound([0.25] * 200, clusters=[*range(100)] * 2)
    figure = intervals({"a": by_question})
    (axes,) = figure.axes
    assert figure.get_suptitle().startswith("Bounds on the expected loss on a new cluster,")
    assert (axes.get_xlabel(), axes.get_yticklabels()[0].get_text()) == ("Loss", "a (100 clusters)")
    assert axes.child_axes[0].get_yticklabels()[0].get_text() == "at most 0.3645"
    mixed = intervals({"a": pb.loss_bound([0.5]), "b": pb.test_set_bound(1, 9)})
    assert "true error or expected loss" in mixed.get_suptitle()
    assert [label.get_text() for label in mixed.axes[0].get_yticklabels()] == ["a (loss)", "b"]
