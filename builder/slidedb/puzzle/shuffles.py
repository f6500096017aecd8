"""Random boards that need no table.

A seed gives the same boards in every release. So everything here derives from PCG64's raw output,
which numpy never changes, and uses it in an order that does not depend on how many are asked for.
"""

import hashlib
import secrets
from collections.abc import Iterator

import numpy as np

from slidedb.puzzle.arrays import Array, islands, swap_last_tiles, tile_type, unstack
from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import DIRECTIONS, route
from slidedb.puzzle.parity import island

_BATCH_NUMBERS = 1 << 18


def random_source(seed: int | None) -> np.random.PCG64:
    """The stream of a seed, which may be any integer, or a fresh stream for None."""
    if seed is None:
        seed = secrets.randbits(128)
    return np.random.PCG64(int.from_bytes(hashlib.sha256(b"%d" % int(seed)).digest()))


def uniform_boards(goal: Board, source: np.random.PCG64, reachable: bool) -> Iterator[Array]:
    """Endless batches of boards, uniform over one island: permute, then mend the parity."""
    size, count = goal.size, 1
    while True:
        lots = source.random_raw((count, size.cells))
        boards = lots.argsort(axis=1, kind="stable").astype(tile_type(size))
        wrong = (islands(boards, size) == island(goal)) != reachable
        boards[wrong] = swap_last_tiles(boards[wrong])
        yield boards
        count = min(8 * count, max(1, _BATCH_NUMBERS // size.cells))


def shuffles(goal: Board, source: np.random.PCG64) -> Iterator[Board]:
    """Endless uniform solvable boards, none of them the goal."""
    for boards in uniform_boards(goal, source, reachable=True):
        yield from (board for board in unstack(boards, goal.size) if board != goal)


def walks(goal: Board, steps: int, source: np.random.PCG64) -> Iterator[Board]:
    """Endless boards, each `steps` random moves from the goal, no move undoing the last."""
    size = goal.size
    beside = [
        [step[1] for direction in DIRECTIONS if (step := route(size, cell, direction))]
        for cell in range(size.cells)
    ]
    onward = {
        (last, cell): [other for other in beside[cell] if other != last]
        for cell in range(size.cells)
        for last in (-1, *beside[cell])
    }
    while True:
        cells, last, blank = list(goal.cells), -1, goal.blank
        for done in range(0, steps, _BATCH_NUMBERS):
            for lot in source.random_raw(min(_BATCH_NUMBERS, steps - done)).tolist():
                choices = onward[last, blank]
                last, blank = blank, choices[lot % len(choices)]
                cells[last] = cells[blank]
        cells[blank] = 0
        yield Board(size, tuple(cells))
