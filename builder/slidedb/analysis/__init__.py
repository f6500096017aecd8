"""Grading, audits, heuristic tests and plots."""
