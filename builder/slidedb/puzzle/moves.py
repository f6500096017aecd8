"""Moves. Inside slidedb a move is always the blank's direction: `U`, or `U2` for a run of two."""

from functools import lru_cache
from typing import Literal

from slidedb.errors import IllegalMoveError
from slidedb.puzzle.board import Size

Metric = Literal["single", "multi"]
Convention = Literal["blank", "tile", "number"]

DIRECTIONS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
_OPPOSITES = str.maketrans("UDLR", "DURL")


def move_name(direction: str, length: int) -> str:
    """`U` for one tile, `U2` for two."""
    return direction if length == 1 else f"{direction}{length}"


def move_length(move: str) -> int:
    """How many tiles the move slides."""
    return int(move[1:] or 1)


def opposite(move: str) -> str:
    """The move that undoes this one, which is also the way its tiles travel."""
    return move.translate(_OPPOSITES)


@lru_cache(maxsize=256)
def all_moves(size: Size, metric: Metric) -> tuple[str, ...]:
    """Every move of the puzzle, in the order U, D, L, R and shorter first."""
    sides = {"U": size.rows, "D": size.rows, "L": size.cols, "R": size.cols}
    return tuple(
        move_name(direction, length)
        for direction, side in sides.items()
        for length in range(1, side if metric == "multi" else 2)
    )


@lru_cache(maxsize=1 << 16)
def route(size: Size, blank: int, move: str) -> range | None:
    """The cells that the blank visits, its own first. None if it would leave the board."""
    (down, right), length = DIRECTIONS[move[0]], move_length(move)
    row, col = divmod(blank, size.cols)
    if not (0 <= row + down * length < size.rows and 0 <= col + right * length < size.cols):
        return None
    step = down * size.cols + right
    return range(blank, blank + step * (length + 1), step)


def slide(cells: list[int], size: Size, blank: int, move: str) -> int:
    """Make the move in place, and return the blank's new cell."""
    visited = route(size, blank, move)
    if visited is None:
        raise IllegalMoveError(f"{move} takes the blank off the board")
    for cell in visited[1:]:
        cells[blank], blank = cells[cell], cell
    cells[blank] = 0
    return blank
