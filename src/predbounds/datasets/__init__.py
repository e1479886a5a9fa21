"""Schemas, the shipped data sets, and the reader for users' files."""
