"""Predictions in, Certificate out."""

from .certificates import Comparison, compare, score, score_by
from .paired import PairedTest

__all__ = ["Comparison", "PairedTest", "compare", "score", "score_by"]
