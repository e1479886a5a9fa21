"""Certificates side by side."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._words import confidence, counted
from ..bounds.certificate import Certificate, bounds_a_loss, printed_ends, quantity
from .style import BLACK, BLUE, GREY, literal, new_figure, styled

_MAX_ROWS = 200


@styled
def intervals(certificates: Mapping[str, Certificate]) -> Figure:
    """One row for each certificate: the range that it leaves for the true error, and the observed error.

    For a certificate of `loss_bound`, those are the expected loss and the mean loss.

    Parameters
    ----------
    certificates : maps names to Certificates, at most 200 of them.

    Returns
    -------
    A matplotlib Figure.

    Examples
    --------
    >>> figure = pb.plots.intervals({"small": pb.test_set_bound(2, 20), "large": pb.test_set_bound(200, 2000)})
    >>> figure.get_suptitle()
    'Bounds on the true error, with 95% confidence (delta = 0.05)'
    """
    if not 1 <= len(certificates) <= _MAX_ROWS:
        raise ValueError(f"A figure shows 1 to {_MAX_ROWS} certificates, not {len(certificates):,}.")
    shown, rows = list(certificates.values()), range(len(certificates))
    figure = new_figure(height=1.6 + 0.32 * len(shown))
    axes = figure.subplots()
    lower, upper = [c.lower for c in shown], [c.upper for c in shown]
    subjects = {quantity(c) for c in shown}
    mixed = len(subjects) > 1
    measure = " or ".join(sorted({"loss" if bounds_a_loss(c) else "error" for c in shown}))
    subject = measure.replace("error", "true error").replace("loss", "expected loss") if mixed else subjects.pop()
    axes.hlines(rows, lower, upper, color=BLUE, linewidth=5, alpha=0.75, label=f"range of the {subject}")
    axes.plot([c.error_rate for c in shown], rows, "o", color=BLACK, ms=5, clip_on=False, label=f"observed {measure}")

    axes.set_yticks(rows, [_name(name, c, mixed) for name, c in certificates.items()])
    axes.set(xlim=(0, min(1.0, 1.05 * max(upper)) or 1), ylim=(len(shown) - 0.5, -0.5), xlabel=measure.capitalize())
    if measure == "error":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
    margin = axes.secondary_yaxis("right")
    margin.set_yticks(rows, [_range(c) for c in shown], color=GREY)
    margin.spines["right"].set_visible(False)
    for side in (axes, margin):
        side.tick_params(axis="y", length=0)

    # Whether they also hold together is not something that the certificates alone can tell.
    deltas = {c.delta for c in shown}
    title = f"with {confidence(*deltas)}" if len(deltas) == 1 else "each at its own delta"
    figure.suptitle(f"Bounds on the {subject}, {title}", wrap=True)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _name(name: object, certificate: Certificate, mixed: bool) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(name))
    text = text if len(text) <= 40 else f"{text[:19]}…{text[-20:]}"
    remarks = ["stochastic"] if certificate.classifier == "stochastic" else []
    if mixed and bounds_a_loss(certificate):
        remarks.append("loss")
    if "clusters" in certificate.ingredients and bounds_a_loss(certificate):
        remarks.append(counted(certificate.m, "cluster"))
    return literal(text) + (f" ({', '.join(remarks)})" if remarks else "")


def _range(certificate: Certificate) -> str:
    low, high, *_ = printed_ends(certificate)
    return f"{low} to {high}" if certificate.two_sided else f"at most {high}"
