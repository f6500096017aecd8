"""Boards, goals, moves, parity, numbering, estimates and shuffles. Touches no files."""
