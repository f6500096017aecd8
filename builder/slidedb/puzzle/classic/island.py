"""Parity for one board. It needs no numpy, so a game that only asks `is_solvable` loads none."""

from bisect import bisect
from functools import lru_cache

from slidedb.puzzle.board import Board, Size


@lru_cache(maxsize=16)  # a batch asks about its goal again and again
def island(board: Board) -> int:
    """0 or 1. Two boards of one size reach each other exactly when this agrees."""
    earlier: list[int] = []
    inversions = 0
    for tile in filter(None, board.cells):
        place = bisect(earlier, tile)
        inversions += len(earlier) - place
        earlier.insert(place, tile)
    return (inversions + row_parity(board.size, board.blank)) % 2


def row_parity(size: Size, blank: int) -> int:
    """What the blank's row adds to the parity: a vertical move carries a tile past `cols - 1`."""
    return (size.cols - 1) * (blank // size.cols) % 2
