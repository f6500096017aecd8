"""Breadth-first search from the goals, over every arrangement of any puzzle that ranks them.

One array holds each rank's distance. A layer goes through it a block at a time, on all cores. Two
threads may reach the same state, but then both write the same number.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array, places
from slidedb.puzzle.space import Space
from slidedb.runtime.progress import Progress, silent
from slidedb.runtime.threads import Workers

BLOCK = 1 << 22
_BATCH_MOVES = 1 << 18
_SAMPLE = 256
_FARTHEST = np.iinfo(np.int16).max
_PROCESS_BYTES = 150_000_000
_THREAD_BYTES = 150_000_000


class NoGoalsError(InputError):
    """Every board of the puzzle is unreachable, so it has no table."""

    def _message(self) -> str:
        return "no arrangement of these pieces matches the goal"


@dataclass(frozen=True)
class Distances:
    """A finished search."""

    space: Space
    by_rank: Array  # unsigned, with the highest value for a state that reaches no goal
    layers: list[int]

    @classmethod
    def none_reached(cls, space: Space) -> Self:
        return cls(space, np.full(space.count, 255, np.uint8), [])

    @property
    def bytes_held(self) -> int:
        return self.by_rank.nbytes + self.space.bytes_held

    @property
    def unreached(self) -> int:
        return int(np.iinfo(self.by_rank.dtype).max)

    def reached(self, start: int, stop: int) -> Array:
        """The ranks in this range that reach a goal."""
        ranks: Array = np.flatnonzero(self.by_rank[start:stop] != self.unreached) + start
        return ranks


def search_memory(arrangements: int, threads: int) -> int:
    """In bytes. A search that passes 254 moves needs two more for each arrangement."""
    return _PROCESS_BYTES + arrangements + threads * min(_THREAD_BYTES, 500 * arrangements)


def search_space(
    space: Space, workers: Workers, progress: Progress = silent, max_depth: int | None = None
) -> Distances:
    by_rank = Distances.none_reached(space).by_rank
    goals = space.goals()
    if not len(goals):
        raise NoGoalsError
    by_rank[goals] = 0
    blocks = np.unique(goals // BLOCK).tolist()  # those that hold a state of the latest layer
    layers: list[int] = []
    batch = batch_length(space)
    while blocks:
        depth = len(layers)
        if depth + 1 == np.iinfo(by_rank.dtype).max:
            by_rank = _widened(by_rank)
        if depth > _FARTHEST:
            raise InputError(f"some states are over {_FARTHEST:,} moves away, which is the limit")
        expand = partial(_expand, space, batch, by_rank, depth, depth != max_depth)
        counts, reached = zip(*workers.run(expand, blocks), strict=True)
        layers.append(sum(counts))
        blocks = sorted(set().union(*reached))
        progress("Searching", sum(layers), space.count)
    return Distances(space, by_rank, layers)


def batch_length(space: Space) -> int:
    """How many states to take at once, by their moves: a state of blocks may have hundreds."""
    return int(_BATCH_MOVES / max(mean_moves(space), 1))


def mean_moves(space: Space) -> float:
    """That a state has, going by a sample."""
    sample = np.linspace(0, space.count - 1, _SAMPLE).astype(np.int64)
    return len(space.links(sample).ends) / _SAMPLE


def _expand(
    space: Space, batch: int, by_rank: Array, depth: int, goes_on: bool, block: int
) -> tuple[int, set[int]]:
    """How many states of the block are at this depth, and the blocks of their new neighbours."""
    layer = np.flatnonzero(by_rank[block * BLOCK : (block + 1) * BLOCK] == depth) + block * BLOCK
    reached: set[int] = set()
    for at in range(0, len(layer), batch) if goes_on else ():
        ends = space.links(layer[at : at + batch]).ends
        new = ends.compress(by_rank.take(ends) > depth + 1)
        by_rank[new] = depth + 1
        reached.update(places(np.bincount(new // BLOCK)))
    return len(layer), reached


def _widened(by_rank: Array) -> Array:
    wide = by_rank.astype(np.uint16)
    for start in range(0, len(wide), BLOCK):
        block = wide[start : start + BLOCK]
        block[block == 255] = np.iinfo(np.uint16).max
    return wide


def find_islands(space: Space, workers: Workers, progress: Progress = silent) -> Array:
    """For each rank, the lowest that it can reach. It joins islands move by move, in one pass."""
    lower = np.arange(space.count)  # one of the same island. The lowest has itself.

    def lowest(ranks: Array) -> Array:
        while not np.array_equal(below := lower.take(ranks), ranks):
            further = lower.take(below)
            lower[ranks] = further  # which shortens the way for the next time
            ranks = further
        return ranks

    batch = batch_length(space)

    def moves_down(start: int) -> tuple[Array, Array]:
        starts, _, ends = space.links(np.arange(start, min(start + batch, space.count)))
        down = np.flatnonzero(ends < starts + start)
        return starts.take(down) + start, ends.take(down)

    batches = range(0, space.count, batch)
    for start, (ones, others) in zip(batches, workers.map(moves_down, batches), strict=True):
        while len(ones):
            ones, others = lowest(ones), lowest(others)
            apart = np.flatnonzero(ones != others)
            ones, others = ones.take(apart), others.take(apart)
            ones, others = np.maximum(ones, others), np.minimum(ones, others)
            lower[ones] = others  # where several clash, one wins, and the rest try again
        progress("Finding islands", min(start + batch, space.count), space.count)
    return lowest(np.arange(space.count))
