"""From a finished search to distances and optimal moves, a cell of a shard at a time."""

from functools import partial

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.moves import route
from slidedb.search.rounds import Rounds, code, colour, last_flip, plane_bits, plane_name

SHARED_BITS = 2  # the low ones, which tell whether a neighbour is nearer


class Labels:
    def __init__(self, rounds: Rounds, layers: list[int]) -> None:
        self.rounds, self.layers, self.sharding = rounds, layers, rounds.sharding
        self._puzzle, self._last = rounds.puzzle, len(layers) - 1
        self.distance_bits = plane_bits(self._puzzle, self._last).stop

    def of(self, shard: int, cell: int) -> Array:
        """Words in rank order, by plane: each bit of the distance, lowest first, and each move."""
        packing, bits = self.sharding.packing, self.distance_bits
        planes = packing.zeros(bits + len(self._puzzle.moves), packing.blocks)
        if self._puzzle.metric == "single" and colour(self._puzzle, cell):
            np.invert(planes[0], out=planes[0])
        for bit in reversed(plane_bits(self._puzzle, self._last)):
            planes[bit] = self._stored(bit, cell, True, shard)
            if code(self._last) >> bit & 1:
                np.invert(planes[bit], out=planes[bit])
            if SHARED_BITS <= bit < bits - 1:
                planes[bit] ^= planes[bit + 1]  # from Gray code to binary
        for move, nearer in zip(self._puzzle.moves, planes[bits:], strict=True):
            if cells := route(self._puzzle.size, cell, move):
                # Neighbours' distances differ by at most one, so two bits tell which way.
                np.bitwise_xor(self._change(1, cells, shard), planes[0], out=nearer)
                if self._puzzle.metric == "multi":
                    nearer &= self._change(0, cells, shard)
        for plane in planes if cell >= packing.split else ():
            plane[:] = packing.in_rank_order(plane, cell)
        return planes.reshape(len(planes), -1)

    def check_shared(self, shard: int) -> None:
        """Raise if a plane that other shards have read, unchecked, has changed on disk."""
        for bit in range(plane_bits(self._puzzle, self._last).start, SHARED_BITS):
            self.rounds.shelf.get(plane_name(bit), shard, last_flip(bit, self._last))

    def release(self, shard: int) -> None:
        """Drop the planes that no other shard reads."""
        for bit in range(SHARED_BITS, self.distance_bits):
            self.rounds.shelf.release(plane_name(bit), shard)

    def _change(self, bit: int, cells: range, shard: int) -> Array:
        """Where a bit of the distance changes as the blank goes through these cells."""
        changes: Array = self._ahead(bit, cells, shard) ^ self._stored(bit, cells[0], False, shard)
        return changes

    def _ahead(self, bit: int, cells: range, shard: int) -> Array:
        """For each state with its blank in the first cell, the bit of the state at the last."""
        if len(cells) == 1:
            return self._stored(bit, cells[0], False, shard)
        here, there, onward = cells[0], cells[1], partial(self._ahead, bit, cells[1:])
        if self.sharding.leaves_shard(here, there):
            return self.sharding.arrivals(shard, here, there, onward)
        sets = self.rounds.kernels(shard)
        moved: Array = sets.packing.zeros(1, sets.packing.blocks)[0]
        sets.pull({here: moved}, {there: onward(shard)}, {here: [there]})
        return moved

    def _stored(self, bit: int, cell: int, check: bool, shard: int) -> Array:
        """Checked when its own cell is labelled. `check_shared` vouches for other reads."""
        version = last_flip(bit, self._last)
        return self.rounds.shelf.entry(plane_name(bit), shard, version, cell, check)
