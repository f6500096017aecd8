"""Moves of any puzzle, many at once. A move is a code, which only its puzzle can interpret."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, Self

import numpy as np

from slidedb.errors import SlideDBError
from slidedb.puzzle.arrays import Array

Metric = Literal["single", "multi", "piece"]
Convention = Literal["blank", "tile", "number"]
WAY_WORDS = {"U": "up", "D": "down", "L": "left", "R": "right"}


@dataclass(frozen=True)
class Steps:
    """Moves from the boards of a batch. They go by board, and then in the puzzle's order."""

    rows: Array  # the board that each starts from
    codes: Array
    boards: Array  # where each leads

    def __getitem__(self, chosen: Array) -> "Steps":
        return Steps(self.rows[chosen], self.codes[chosen], self.boards[chosen])

    @property
    def turns(self) -> Array:
        """Each one's place among those of its board, from 0."""
        turns: Array = np.arange(len(self.rows)) - self.rows.searchsorted(self.rows)
        return turns

    def by_turn(self, values: Array, own: Array) -> Array:
        """By turn and board, the value of each move. A board's own fills its spare turns."""
        turns = self.turns
        found = np.tile(own, (turns.max(initial=0) + 1, 1))
        found[turns, self.rows] = values
        return found


@dataclass(frozen=True)
class MoveLists:
    """Lists of moves, end to end: `[3, 3]` and `[4]` are the codes 3, 3, 4 and the counts 2, 1."""

    codes: Array
    counts: Array

    @classmethod
    def of(cls, lists: Iterable[Sequence[int]]) -> Self:
        listed = list(lists)
        codes = np.fromiter(chain.from_iterable(listed), np.int32)
        return cls(codes, np.fromiter(map(len, listed), np.int64))

    @classmethod
    def singly(cls, codes: Array) -> Self:
        """A list for each move."""
        return cls(codes, np.ones(len(codes), np.int64))

    @cached_property
    def starts(self) -> Array:
        """Where each list begins."""
        starts: Array = self.counts.cumsum() - self.counts
        return starts

    def part(self, rows: Array, start: Array | int = 0, stop: Array | None = None) -> "MoveLists":
        """The lists in these rows, each from its `start` and up to its `stop`."""
        counts = (self.counts[rows] if stop is None else stop) - start
        shifts = self.starts[rows] + start - (counts.cumsum() - counts)
        return MoveLists(self.codes[np.arange(counts.sum()) + shifts.repeat(counts)], counts)

    def replacing(self, rows: Array, others: "MoveLists") -> "MoveLists":
        """With the other lists in these rows."""
        if not len(rows):
            return self
        both = MoveLists(np.append(self.codes, others.codes), np.append(self.counts, others.counts))
        sources = np.arange(len(self.counts))
        sources[rows] = len(sources) + np.arange(len(rows))
        return both.part(sources)

    def running_totals(self, values: Array, initial: Array) -> Array:
        """For each move, its list's initial value plus the values of the moves so far."""
        totals = np.concatenate([[0], values.cumsum()])
        running: Array = totals[1:] + (initial - totals[self.starts]).repeat(self.counts)
        return running


@dataclass(frozen=True)
class Paths:
    """What is known of one board's shortest paths."""

    listed: Sequence[Sequence[int]]  # the first in the puzzle's order; none if none was found
    count: int  # of those met, which may be more than are listed
    lower_bound: int  # no path is shorter
    is_unreachable: bool = False
    obstacle: SlideDBError | None = None  # why the search stopped, if not for time or a ceiling

    @classmethod
    def through(cls, layers: Iterable["Links"], most: int) -> Self:
        """All the paths from one state through these layers, each of whose links is on one."""
        ways = [1]  # the paths to each state of the latest layer
        paths = [(0, list[int]())]  # the first few, each with its end
        for starts, codes, ends in layers:
            links: list[list[tuple[int, int]]] = [[] for _ in ways]
            onward = [0] * (int(ends.max()) + 1)
            for start, code, end in zip(
                starts.tolist(), codes.tolist(), ends.tolist(), strict=True
            ):
                links[start].append((code, end))
                onward[end] += ways[start]
            paths = [(end, [*path, code]) for at, path in paths for code, end in links[at]][:most]
            ways = onward
        return cls([path for _, path in paths], sum(ways), len(paths[0][1]))


class Links(NamedTuple):
    """Moves between numbered states. Those from one state come in the puzzle's order."""

    starts: Array
    codes: Array
    ends: Array


class Words(NamedTuple):
    """A text for each of many things, with those that repeat held once."""

    texts: Sequence[str]
    chosen: Array  # for each thing, a place in `texts`
