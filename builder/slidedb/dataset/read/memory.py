"""Small puzzles, worked out in memory when no dataset is at hand."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from slidedb.dataset.read.lookup import DistanceTable, Span
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric
from slidedb.search.assemble import DenseResult
from slidedb.search.dense import search_in_memory

MAX_MEMORY_CELLS = 10


class MemoryStore:
    """A `Store` of one part and one group."""

    def __init__(self, puzzle: Puzzle) -> None:
        result = DenseResult(search_in_memory(puzzle, labels=True))
        blocks = list(result.blocks(0))
        self.puzzle, self.layers = puzzle, tuple(result.layers)
        self.parts: Sequence[Span] = [Span(puzzle.size.states, blocks[0].key(0).decode())]
        self._columns = {
            "rank": np.concatenate([b.pattern.ranks + b.first_permutation for b in blocks]),
            "distance": np.concatenate([b.distances for b in blocks], dtype=np.int16),
            "optimal_moves": np.concatenate([b.optimal for b in blocks]),
        }

    def groups(self, part: int) -> Sequence[Span]:
        return self.parts

    def column(self, part: int, group: int, name: str) -> Array:
        return self._columns[name]


def memory_table(puzzle: Puzzle) -> DistanceTable:
    """The complete table of a puzzle of up to `MAX_MEMORY_CELLS` cells."""
    return DistanceTable(_store(puzzle.size, puzzle.goal.blank, puzzle.metric), puzzle.goal)


@lru_cache(maxsize=24)
def _store(size: Size, blank: int, metric: Metric) -> MemoryStore:
    """One search serves every goal with its blank in this cell."""
    goal = Board(size, (*range(1, blank + 1), 0, *range(blank + 1, size.cells)))
    return MemoryStore(Puzzle(goal, metric))
