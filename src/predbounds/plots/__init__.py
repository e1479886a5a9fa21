"""Data in, Figure out. Nothing here computes a bound."""

from .charts import audits, bounds, curves, tails
from .comparison import intervals
from .diagrams import protocol, tree
from .saving import save

__all__ = ["audits", "bounds", "curves", "intervals", "protocol", "save", "tails", "tree"]
