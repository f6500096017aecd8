"""Walks from the goal that never undo a move, each as likely as any other.

Cells differ in their neighbours, so a step is weighed by the walks that can follow it. A seed gives
the same walks in every release, however many are drawn at a time.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np

from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.moves import DIRECTIONS, route
from slidedb.puzzle.sequences import MoveLists

_AT_START = 4  # in place of the last move. A state of a walk is 5 * cell + its last move.


def count_walks(goal: Board, length: int) -> int:
    return _counts(goal.size, length)[length][5 * goal.blank + _AT_START]


class WalkDraws:
    """Draws among all the walks of these lengths."""

    def __init__(self, goal: Board, lengths: Sequence[int], source: np.random.PCG64) -> None:
        self._start, self._source = 5 * goal.blank + _AT_START, source
        self._lengths = np.array(lengths)
        self._length_borders = np.array(
            _borders([count_walks(goal, n) for n in lengths]), np.uint64
        )
        onward = _onward(goal.size)
        self._onward = np.array(onward)
        self._borders = np.array(  # by the steps left after this one, state and move
            [
                [_borders([0 if to < 0 else counts[to] for to in states]) for states in onward]
                for counts in _counts(goal.size, max(lengths))
            ],
            np.uint64,
        )

    def draw(self, count: int) -> MoveLists:
        longest = int(self._lengths.max())
        lots = self._source.random_raw((count, longest + 1)) >> np.uint64(1)
        lengths = self._lengths[self._length_borders.searchsorted(lots[:, 0], "right")]
        codes, states = np.zeros((count, longest), np.int32), np.full(count, self._start)
        for step in range(longest):
            borders = self._borders[np.maximum(lengths - step - 1, 0), states]
            codes[:, step] = (borders <= lots[:, step + 1, None]).sum(axis=1)
            states = self._onward[states, codes[:, step]]
        return MoveLists(codes[np.arange(longest) < lengths[:, None]], lengths)


def _borders(weights: list[int]) -> list[int]:
    """A lot of 63 bits picks the first whose border is above it."""
    return [(total << 63) // max(sum(weights), 1) for total in accumulate(weights)]


@lru_cache(maxsize=8)
def _onward(size: Size) -> list[list[int]]:
    """By state and move, the next state, or -1."""
    return [
        [
            5 * step[1] + move if (step := route(size, cell, way)) and move != last ^ 1 else -1
            for move, way in enumerate(DIRECTIONS)
        ]
        for cell in range(size.cells)
        for last in range(5)
    ]


@lru_cache(maxsize=256)
def _counts(size: Size, longest: int) -> list[list[int]]:
    """By length and state, the walks that can follow."""
    if longest == 0:
        return [[1] * 5 * size.cells]
    shorter = _counts(size, longest - 1)
    return [
        *shorter,
        [sum(shorter[-1][to] for to in states if to >= 0) for states in _onward(size)],
    ]
