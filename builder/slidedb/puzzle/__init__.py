"""Boards, and the rules of each kind of puzzle, which `rules.Puzzle` lists. Touches no files."""
