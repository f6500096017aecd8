"""What the service works out about any puzzle but the classic one, within its limits.

A worker finds a whole table, or else the region around a board, and sends it back. From then on the
service answers by a lookup.
"""

import math
import sys
import time
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from itertools import count
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.memory import SpaceTable, searched
from slidedb.dataset.read.table import BEYOND_DEPTH, States, Table
from slidedb.errors import NoRoomError
from slidedb.puzzle.arrays import Array, found_at, stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import TooManyStatesError
from slidedb.runtime.progress import Progress
from slidedb.search.ranked import Distances, NoGoalsError, mean_moves
from slidedb.search.region import Estimate, Region, region_around
from slidedb.wording import online

Finding = Distances | Region
Result = TypeVar("Result")

# The largest whole tables, which take a second or two. Blocks must be listed first.
MOST_RANKED, MOST_LISTED = 10_000_000, 1_000_000
_MOST_MOVES = 70_000_000  # in the tables of one request
CPU_SECONDS = 4
_KEPT_BYTES, _LEAST_BYTES = 400_000_000, 5_000_000
_MOST_RELAXATIONS, _REGIONS_TRIED = 3, 8


class Findings:
    """Those used last. A puzzle's whole table is its number 0, and its regions count on."""

    def __init__(self) -> None:
        self._kept: LRUCache[tuple[Puzzle, int], Finding] = LRUCache(_KEPT_BYTES, _bytes_of)
        self._numbers = count(1)

    def keep(self, puzzle: Puzzle, finding: Finding) -> None:
        number = next(self._numbers) if isinstance(finding, Region) else 0
        self._kept[puzzle.standard, number] = finding

    def catalog(self, puzzle: Puzzle, board: Board | None) -> Catalog | None:
        """One with the whole table, or else with all that is needed to answer the board."""
        standard = puzzle.standard
        if whole := self._kept.get((standard, 0)):
            return _Holding(whole)
        numbers = sorted((number for of, number in self._kept if of == standard), reverse=True)
        for number in numbers[:_REGIONS_TRIED]:
            region = self._kept[standard, number]
            if (
                board
                and isinstance(region, Region)
                and _RegionTable(puzzle, region).is_inner(board)
            ):
                return _Holding(region)
        return None


class Finder(Catalog):
    """For one request, in a worker: it works out what no dataset has, and keeps the `finding`."""

    def __init__(self, data: str | None, board: Board | None, progress: Progress) -> None:
        super().__init__(data)
        self.finding: Finding | None = None
        self._board, self._progress, self._start = board, progress, time.process_time()

    def find(self, puzzle: Puzzle, most: int = sys.maxsize) -> Table | None:
        if self.finding is None and _has_quick_table(puzzle.standard):
            self.finding = self._searched(puzzle)
        if self.finding is None:
            stored = self.stored(puzzle)
            if self._board is None or (stored and stored.depth_limit is None):
                return stored
            self.finding = self._region(puzzle, self._board)
        return _table_of(puzzle, self.finding)

    def advice(self, puzzle: Puzzle, depth: int | None = None) -> str:
        return "The server has none, and the puzzle is too large to work out at once."

    def _region(self, puzzle: Puzzle, board: Board) -> Region:
        standard = puzzle.standard
        start = puzzle.relabelled(stack([board], board.size), standard)[0]
        try:
            return region_around(standard.walker(), start, self._estimate(standard), self._in_time)
        except TooManyStatesError:
            raise _too_hard("states") from None

    def _estimate(self, puzzle: Puzzle) -> Estimate | None:
        easier = _relaxations(puzzle)
        tables = [SpaceTable(each, found) for each in easier if (found := self._searched(each))]
        self._start = time.process_time()  # those are made once, and leave the search its time
        return partial(_greatest_distances, tables) if tables else None

    def _searched(self, puzzle: Puzzle) -> Distances | None:
        try:
            return searched(puzzle, MOST_RANKED, self._in_time)
        except NoGoalsError:  # a designer's layout, which is lost like any other
            space = puzzle.standard.space(MOST_RANKED)
            return Distances.none_reached(space) if space else None

    def _in_time(self, task: str, done: int, total: int | None) -> None:
        """By the processor's clock, so that a busy machine gives the same answers."""
        self._progress(task, done, total)
        if time.process_time() - self._start > CPU_SECONDS:
            raise _too_hard("time")


class _Holding(Catalog):
    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self._finding = finding

    def find(self, puzzle: Puzzle, most: int = sys.maxsize) -> Table:
        return _table_of(puzzle, self._finding)


class _RegionTable(Table):
    """Only for looking up its inner boards, their neighbours and their paths."""

    def __init__(self, puzzle: Puzzle, region: Region) -> None:
        self.puzzle, self.layers, self.depth_limit, self._region = puzzle, (), 0, region

    def is_inner(self, board: Board) -> bool:
        (place,) = self.numbers(stack([board], board.size))
        return bool(place >= 0 and self._region.are_inner[place])

    def distances(self, boards: Array) -> Array:
        places = self.numbers(boards)
        return np.where(places < 0, BEYOND_DEPTH, self._region.distances[places])

    def numbers(self, boards: Array) -> Array:
        standard = self.puzzle.standard
        states = standard.walker().states(self.puzzle.relabelled(boards, standard))
        return found_at(self._region.tags, standard.walker().tags(states))

    def scan(
        self, work: Callable[[States], Result], distances: Collection[int] | None = None
    ) -> Iterator[Result]:
        raise TypeError("a region holds no whole layer")


def _table_of(puzzle: Puzzle, finding: Finding) -> Table:
    if isinstance(finding, Region):
        return _RegionTable(puzzle, finding)
    return SpaceTable(puzzle, finding)


@lru_cache(maxsize=64)
def _has_quick_table(puzzle: Puzzle) -> bool:
    return _moves_in(puzzle) <= _MOST_MOVES


@lru_cache(maxsize=64)
def _relaxations(puzzle: Puzzle) -> list[Puzzle]:
    """The largest whose tables are quick."""
    choices = (puzzle.relaxations(most)[:_MOST_RELAXATIONS] for most in (MOST_RANKED, MOST_LISTED))
    return next((some for some in choices if sum(map(_moves_in, some)) <= _MOST_MOVES), [])


def _moves_in(puzzle: Puzzle) -> float:
    space = puzzle.space(MOST_RANKED if puzzle.arrangements else MOST_LISTED)
    return space.count * mean_moves(space) if space else math.inf


def _greatest_distances(tables: list[SpaceTable], boards: Array) -> Array:
    greatest: Array = np.max([table.distances(boards) for table in tables], axis=0).clip(0)
    return greatest


def _bytes_of(finding: Finding) -> int:
    return min(_KEPT_BYTES, _LEAST_BYTES + finding.bytes_held)


def _too_hard(lacking: str) -> NoRoomError:
    return NoRoomError(
        online(
            f"the search ran out of {lacking} before it had the distances of the moves",
            player="this board has too many ways to move for its distance to be worked out here. "
            "Try one that is nearer the goal, or has fewer gaps or more walls",
        )
    )
