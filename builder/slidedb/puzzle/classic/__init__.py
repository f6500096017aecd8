"""Distinct tiles, one blank and a full goal: parity, numbering, estimates and shuffles."""
