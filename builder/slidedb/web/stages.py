"""A large classic puzzle as a chain of small ones, each of which takes a few more tiles home."""

from collections.abc import Iterator
from math import perm

import numpy as np

from slidedb.puzzle.board import ANY, WALL, Board, Picture

MAX_STAGED_CELLS = 25
_LAST_CELLS = 9
_MOST_ARRANGEMENTS = 600_000  # of a stage, which then takes 150 kB


def stage_goals(goal: Board) -> Iterator[Picture]:
    """Each shows its own tiles, and has walls where the earlier ones lie."""
    cells = np.full(goal.size.cells, ANY)
    for homes in _homes(goal):
        cells[homes] = np.take(goal.cells, homes)
        yield Picture(goal.size, tuple(cells.tolist()))
        cells[homes] = WALL


def _homes(goal: Board) -> Iterator[list[int]]:
    """Peel lines off the sides far from the blank's home, until few cells are left."""
    left = np.arange(goal.size.cells).reshape(goal.size.rows, goal.size.cols)
    while left.size > _LAST_CELLS:
        if left.shape[0] < left.shape[1]:
            left = left.T
        if 2 * np.argwhere(left == goal.blank)[0, 0] < len(left) - 1:
            left = left[::-1]
        line = left[0].tolist()
        if perm(left.size, len(line) + 1) > _MOST_ARRANGEMENTS:
            # The last two of a line go home together: one alone would lie in a dead end.
            yield line[:2]
            line = line[2:]
        yield line
        left = left[1:]
    yield left.ravel().tolist()
