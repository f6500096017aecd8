"""A table of distances for any rules, and what follows from one: optimal moves and paths."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.moves import Links, MoveLists, Paths, Steps
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import Space

Result = TypeVar("Result")
UNREACHABLE = -1
BEYOND_DEPTH = -2


@dataclass(frozen=True)
class States:
    """Some states of a scan."""

    ranks: Array
    distances: Array
    boards: Callable[[Array | slice], Array]  # the chosen rows' boards, made only on demand


class Table(ABC):
    """The states of `puzzle` that reach a goal: all, or those within `depth_limit` moves."""

    puzzle: Puzzle
    layers: tuple[int, ...]  # how many it holds at each distance
    depth_limit: int | None

    @abstractmethod
    def distances(self, boards: Array) -> Array:
        """Each board's distance, or `UNREACHABLE`, or `BEYOND_DEPTH`."""

    @abstractmethod
    def numbers(self, boards: Array) -> Array:
        """In a complete table, each reachable board's place among them all."""

    @abstractmethod
    def scan(
        self, work: Callable[[States], Result], distances: Collection[int] | None = None
    ) -> Iterator[Result]:
        """What `work` makes, on any thread, of every state or of those at these distances."""

    @property
    def space(self) -> Space | None:
        """The puzzle's, which may have to be listed."""
        return self.puzzle.space(sys.maxsize)

    @property
    def unreachable(self) -> int | None:
        """How many arrangements a complete table lacks. None if only a listing would tell."""
        count = self.puzzle.arrangements
        return None if count is None else count - sum(self.layers)

    def neighbours(self, boards: Array, numbers: Array) -> Array:
        """By turn and board, the numbers of its neighbours. Its own fills the spare turns."""
        steps = self.puzzle.steps(boards)
        return steps.by_turn(self.numbers(steps.boards), numbers)

    def nearer(self, boards: Array) -> Steps:
        """The moves that get nearer, from boards that it holds."""
        steps = self.puzzle.steps(boards)
        before, after = np.split(self.distances(np.vstack([boards, steps.boards])), [len(boards)])
        return steps[after == before[steps.rows] - 1]

    def nearer_actions(self, boards: Array) -> Array:
        """`nearer`, by board and action."""
        return self.puzzle.as_actions(self.nearer(boards), len(boards))

    def paths(self, boards: Array) -> tuple[Array, MoveLists]:
        """`distances`, and the first shortest path of each board, which is empty if it has none."""
        distances = self.distances(boards)
        lengths = distances.clip(0).astype(np.int64)
        paths = MoveLists(np.zeros(lengths.sum(), np.int32), lengths)
        walking = np.flatnonzero(lengths)
        current = boards[walking]
        for done in range(lengths.max(initial=0)):
            steps = self.nearer(current)
            first = steps[steps.turns == 0]
            walking, current = walking[first.rows], first.boards
            paths.codes[paths.starts[walking] + done] = first.codes
        return distances, paths

    def all_paths(self, board: Array, most: int) -> Paths:
        """How many shortest paths a board that it holds has, and the first `most` of them."""
        layer, links = board[None], []
        while len((steps := self.nearer(layer)).rows):
            keys = self.puzzle.keys(steps.boards)
            _, firsts, ends = np.unique(keys, return_index=True, return_inverse=True)
            layer = steps.boards[firsts]
            links.append(Links(steps.rows, steps.codes, ends))
        return Paths.through(links, most)
