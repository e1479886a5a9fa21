"""Predictions in, Certificate out."""
