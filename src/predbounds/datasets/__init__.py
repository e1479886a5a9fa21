"""Labelled tables, their schemas, the rule for labels, and the shipped data sets."""
