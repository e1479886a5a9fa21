"""Data in, Figure out. Nothing here computes a bound."""

from .charts import audits, bounds, curves
from .comparison import intervals
from .diagrams import protocol, tree
from .layout import canvas
from .paper import tail_stages, upright
from .saving import save
from .style import COLOURS as COLOURS
from .tables import percent

__all__ = [
    "audits",
    "bounds",
    "canvas",
    "curves",
    "intervals",
    "percent",
    "protocol",
    "save",
    "tail_stages",
    "tree",
    "upright",
]
