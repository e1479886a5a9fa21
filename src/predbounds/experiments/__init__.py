"""Procedures, the runner and the audit."""
