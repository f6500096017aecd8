"""Small puzzles, worked out in memory when no dataset is at hand."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from math import factorial
from typing import TypeVar

import numpy as np

from slidedb.dataset.read.lookup import RankedTable, Span
from slidedb.dataset.read.table import UNREACHABLE, States, Table
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import Space
from slidedb.runtime.memo import Memo
from slidedb.runtime.progress import Progress, silent
from slidedb.runtime.threads import Workers
from slidedb.search.assemble import DenseResult
from slidedb.search.dense import search_in_memory
from slidedb.search.ranked import BLOCK, Distances, search_space

MAX_MEMORY_CELLS = 10
_MOST_ARRANGEMENTS = factorial(MAX_MEMORY_CELLS)
_MOST_WORKED_OUT = 100_000_000  # of the other puzzles, which takes some seconds
_searched = Memo(2 * _MOST_WORKED_OUT, lambda found: max(found.space.count, 1_000_000))
Result = TypeVar("Result")


def fits_in_memory(puzzle: Puzzle) -> bool:
    """Whether a table takes so little time that it is not worth storing."""
    return puzzle.arrangements is not None and puzzle.arrangements <= _MOST_ARRANGEMENTS


def memory_table(puzzle: Puzzle) -> Table:
    """The complete table of a puzzle that `fits_in_memory`."""
    table = worked_out(puzzle, _MOST_ARRANGEMENTS)
    assert table
    return table


def worked_out(puzzle: Puzzle, most: int = _MOST_WORKED_OUT) -> Table | None:
    """The complete table, unless it is new and has more arrangements than `most`.

    The classic puzzle has a search of its own, and a solver for what does not fit at once.
    """
    if isinstance(puzzle, ClassicPuzzle):
        fits = fits_in_memory(puzzle)
        return RankedTable(_classic_store(puzzle.standard), puzzle) if fits else None
    found = searched(puzzle, most)
    return SpaceTable(puzzle, found) if found else None


def searched(puzzle: Puzzle, most: int, progress: Progress = silent) -> Distances | None:
    """The search behind `worked_out`, for a puzzle that has a `space`."""
    found: Distances | None = _searched.peek(puzzle.standard)
    if found is None and (space := puzzle.standard.space(min(most, _MOST_WORKED_OUT))):
        found = _searched.get(puzzle.standard, partial(_search, space, progress))
    return found


def _search(space: Space, progress: Progress) -> Distances:
    with Workers() as workers:
        return search_space(space, workers, progress)


class MemoryStore:
    """A `Store` of one part and one group."""

    def __init__(self, puzzle: ClassicPuzzle) -> None:
        result = DenseResult(search_in_memory(puzzle, labels=True))
        blocks = list(result.blocks(0))
        self.puzzle: Puzzle = puzzle
        self.layers = tuple(result.layers)
        self.parts: Sequence[Span] = [Span(puzzle.states, blocks[0].key(0).decode())]
        self._columns = {
            "rank": np.concatenate([b.pattern.ranks + b.first_permutation for b in blocks]),
            "distance": np.concatenate([b.distances for b in blocks], dtype=np.int16),
            "optimal_moves": np.concatenate([b.optimal for b in blocks]),
        }

    def groups(self, part: int) -> Sequence[Span]:
        return self.parts

    def column(self, part: int, group: int, name: str) -> Array:
        return self._columns[name]


class SpaceTable(Table):
    """The distance of every rank, for a puzzle of the standard that was searched."""

    def __init__(self, puzzle: Puzzle, found: Distances) -> None:
        self.puzzle, self.layers, self.depth_limit = puzzle, tuple(found.layers), None
        self._found, self._space = found, found.space

    @property
    def space(self) -> Space:
        return self._space

    @property
    def unreachable(self) -> int:
        return self._space.count - sum(self.layers)

    def distances(self, boards: Array) -> Array:
        distances = self._found.by_rank[self._ranks(boards)]
        is_reached = distances != self._found.unreached
        return np.where(is_reached, distances.astype(np.int16), np.int16(UNREACHABLE))

    def numbers(self, boards: Array) -> Array:
        ranks = self._ranks(boards)
        return ranks if sum(self.layers) == self._space.count else self._reached.searchsorted(ranks)

    def scan(
        self, work: Callable[[States], Result], distances: Collection[int] | None = None
    ) -> Iterator[Result]:
        for start in range(0, self._space.count, BLOCK):
            ranks = self._found.reached(start, start + BLOCK)
            if distances is not None:
                ranks = ranks[np.isin(self._found.by_rank[ranks], list(distances))]
            found = self._found.by_rank[ranks].astype(np.int16)
            yield work(States(ranks, found, partial(self._boards, ranks)))

    @cached_property
    def _reached(self) -> Array:
        return self._found.reached(0, self._space.count)

    def _ranks(self, boards: Array) -> Array:
        return self._space.ranks(self.puzzle.keys(boards))

    def _boards(self, ranks: Array, chosen: Array | slice) -> Array:
        return self.puzzle.boards_of_keys(self._space.keys(ranks[chosen]))


_classic_store = lru_cache(maxsize=24)(MemoryStore)
