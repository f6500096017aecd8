"""Which of the two islands a board lies on. No move leads from one to the other."""

from bisect import bisect
from functools import lru_cache

from slidedb.puzzle.board import Board, Size


def inversions(board: Board) -> int:
    """The pairs of tiles that are out of numeric order, read row by row without the blank."""
    earlier: list[int] = []
    count = 0
    for tile in filter(None, board.cells):
        place = bisect(earlier, tile)
        count += len(earlier) - place
        earlier.insert(place, tile)
    return count


def row_parity(size: Size, blank: int) -> int:
    """What the blank's row adds to the parity: a vertical move carries a tile past `cols - 1`."""
    return (size.cols - 1) * (blank // size.cols) % 2


@lru_cache(maxsize=16)  # a batch asks about its goal once for each board
def island(board: Board) -> int:
    """0 or 1. Two boards of one size reach each other exactly when this agrees."""
    return (inversions(board) + row_parity(board.size, board.blank)) % 2
