"""Shards: the states whose first few tiles, read in order, are the same.

Inside, a shard is a smaller puzzle. Only a vertical move from or to one of the first cells leaves
it, since only that rotates one of the fixed tiles. It carries whole runs of words.
"""

from collections.abc import Callable
from math import perm

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.parity import island
from slidedb.puzzle.ranking import draws, nth_draw, rank
from slidedb.search.packing import Packing


def most_fixed(size: Size) -> int:
    """A rotation that starts among the fixed tiles must leave the last two alone."""
    return max(0, size.cells - size.cols - 2)


class Sharding:
    def __init__(self, goal: Board, fixed: int) -> None:
        self.goal, self.packing = goal, Packing(goal.size, fixed)
        self.count = perm(goal.size.cells - 1, fixed)

    def parity(self, shard: int) -> int:
        """What `BitSets` takes for this shard."""
        return island(self.goal) ^ self._fixed_tiles(shard)[1] % 2

    def leaves_shard(self, target: int, source: int) -> bool:
        """Whether the move of the blank between these neighbouring cells does."""
        return abs(target - source) > 1 and min(target, source) < self.packing.fixed

    def arrivals(self, shard: int, target: int, source: int, read: Callable[[int], Array]) -> Array:
        """What such a move brings to the shard. `read` gives any shard's source cell."""
        packing, cols = self.packing, self.goal.size.cols
        upper, tiles = min(target, source), self.goal.size.cells - 1
        fixed, loose = self._fixed_tiles(shard)[0], max(0, upper + cols - packing.fixed)
        others = np.array([tile for tile in range(tiles) if tile not in fixed], np.uint8)
        endings = others[draws(packing.tiles, loose)]
        starts = np.hstack([np.tile(np.array(fixed, np.uint8), (len(endings), 1)), endings])
        window = starts[:, upper : upper + cols]
        window[:] = np.roll(window, 1 if target == upper else -1, axis=1)
        shards, runs = np.divmod(rank(starts, tiles), len(starts))
        arrived = packing.zeros(1, packing.blocks)[0]
        by_run = arrived.reshape(-1)[: packing.words].reshape(len(starts), -1)
        for other in np.unique(shards).tolist():
            theirs = packing.in_rank_order(read(other), source).reshape(-1)[: packing.words]
            by_run[shards == other] = theirs.reshape(by_run.shape)[runs[shards == other]]
        return packing.in_rank_order(arrived, target)

    def _fixed_tiles(self, shard: int) -> tuple[list[int], int]:
        return nth_draw(self.goal.size.cells - 1, self.packing.fixed, shard)
