"""Random boards that need no table.

A seed gives the same boards in every release. So everything here derives from PCG64's raw output,
which numpy never changes, and uses it in an order that does not depend on how many are asked for.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from slidedb.puzzle.arrays import Array, tile_type
from slidedb.puzzle.board import Board, Size, cells_beside
from slidedb.puzzle.classic.island import island
from slidedb.puzzle.classic.parity import islands, swap_last_tiles
from slidedb.puzzle.moves import Metric, MoveLists
from slidedb.puzzle.one_blank import OneBlankPuzzle, all_moves, move_code, route

_BATCH_NUMBERS = 1 << 18
_AT_START = 4  # in place of the last move. A state of a walk is 5 * cell + its last move.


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
        dealt = (Board(goal.size, tuple(cells)) for cells in boards.tolist())
        yield from (board for board in dealt if board != goal)


def walks(goal: Board, steps: int, source: np.random.PCG64) -> Iterator[Board]:
    """Endless boards, each `steps` random moves from the goal, no move undoing the last."""
    size = goal.size
    beside = [list(ways.values()) for ways in cells_beside(size)]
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


def count_walks(puzzle: OneBlankPuzzle, length: int) -> int:
    return _counts(puzzle.size, puzzle.metric, length)[length][5 * puzzle.goal.blank + _AT_START]


class WalkDraws:
    """Draws evenly among the walks of these lengths that leave the goal and never undo a move.

    Runs of tiles change their axis at each move. Cells differ in their neighbours, so a step is
    weighed by the walks that can follow it.
    """

    def __init__(
        self, puzzle: OneBlankPuzzle, lengths: Sequence[int], source: np.random.PCG64
    ) -> None:
        self._start, self._source = 5 * puzzle.goal.blank + _AT_START, source
        self._lengths, self._codes = np.array(lengths), puzzle.codes
        self._length_borders = np.array(
            _borders([count_walks(puzzle, n) for n in lengths]), np.uint64
        )
        onward = _onward(puzzle.size, puzzle.metric)
        self._onward = np.array(onward)
        self._borders = np.array(  # by the steps left after this one, state and move
            [
                [_borders([0 if to < 0 else counts[to] for to in states]) for states in onward]
                for counts in _counts(puzzle.size, puzzle.metric, max(lengths))
            ],
            np.uint64,
        )

    def draw(self, count: int) -> MoveLists:
        longest = int(self._lengths.max())
        lots = self._source.random_raw((count, longest + 1)) >> np.uint64(1)
        lengths = self._lengths[self._length_borders.searchsorted(lots[:, 0], "right")]
        chosen, states = np.zeros((count, longest), np.int32), np.full(count, self._start)
        for step in range(longest):
            borders = self._borders[np.maximum(lengths - step - 1, 0), states]
            chosen[:, step] = (borders <= lots[:, step + 1, None]).sum(axis=1)
            states = self._onward[states, chosen[:, step]]
        return MoveLists(self._codes[chosen[np.arange(longest) < lengths[:, None]]], lengths)


def _borders(weights: list[int]) -> list[int]:
    """A lot of 63 bits picks the first whose border is above it."""
    return [(total << 63) // max(sum(weights), 1) for total in accumulate(weights)]


@lru_cache(maxsize=8)
def _onward(size: Size, metric: Metric) -> list[list[int]]:
    """By state and move, the next state, or -1."""

    def after(cell: int, last: int, move: str) -> int:
        visited, direction = route(size, cell, move), move_code(move) % 4
        is_barred = direction == last ^ 1 or (metric == "multi" and direction == last)
        return -1 if visited is None or is_barred else 5 * visited[-1] + direction

    moves = all_moves(size, metric)
    states = np.ndindex(size.cells, 5)
    return [[after(cell, last, move) for move in moves] for cell, last in states]


@lru_cache(maxsize=256)
def _counts(size: Size, metric: Metric, longest: int) -> list[list[int]]:
    """By length and state, the walks that can follow."""
    if longest == 0:
        return [[1] * 5 * size.cells]
    shorter = _counts(size, metric, longest - 1)
    return [
        *shorter,
        [sum(shorter[-1][to] for to in states if to >= 0) for states in _onward(size, metric)],
    ]
