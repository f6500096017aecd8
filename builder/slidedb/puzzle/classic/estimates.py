"""The built-in heuristics, each for many boards at once."""

from collections.abc import Callable

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board


def misplaced(boards: Array, goal: Board) -> Array:
    """The tiles that are not in their goal cell. The blank is no tile."""
    counts: Array = ((boards != np.array(goal.cells, boards.dtype)) & (boards > 0)).sum(axis=1)
    return counts


def manhattan(boards: Array, goal: Board) -> Array:
    """The rows and columns between each tile and its goal cell, summed."""
    total, by_cell = np.zeros(len(boards), np.int32), np.ascontiguousarray(boards.T)
    for place in np.indices((goal.size.rows, goal.size.cols), np.int8).reshape(2, -1):
        gaps = abs(place[np.argsort(goal.cells)].take(by_cell) - place[:, None])
        total += (gaps * (by_cell > 0)).sum(axis=0, dtype=np.int32)
    return total


def linear_conflict(boards: Array, goal: Board) -> Array:
    """Manhattan distance, plus two for each tile that must leave its line to let others pass.

    Of the tiles that are in their goal row or column, the longest increasing run can stay.
    """
    total, by_cell = manhattan(boards, goal), np.ascontiguousarray(boards.T)
    grid = np.arange(goal.size.cells).reshape(goal.size.rows, -1)
    for line in (*grid, *grid.T):
        place_of = np.zeros(goal.size.cells, np.uint8)  # from 1; 0 for what belongs elsewhere
        place_of[np.array(goal.cells)[line]] = range(1, len(line) + 1)
        place_of[0] = 0
        places = place_of.take(by_cell[line])
        runs = np.zeros_like(places)  # the longest that ends at each cell
        for at, place in enumerate(places):
            before = (runs[:at] * (places[:at] < place)).max(axis=0, initial=0)
            runs[at] = (before + 1) * (place > 0)
        total += 2 * ((places > 0).sum(axis=0, dtype=np.uint8) - runs.max(axis=0))
    return total


BUILT_IN: dict[str, Callable[..., Array]] = {
    "misplaced": misplaced,
    "manhattan": manhattan,
    "linear-conflict": linear_conflict,
}
