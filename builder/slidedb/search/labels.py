"""From a finished search to distances and optimal moves, a cell of a shard at a time."""

from functools import partial

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import cell_colours
from slidedb.puzzle.one_blank import route
from slidedb.search.rounds import Rounds, code, last_flip, plane_bits, plane_name

SHARED_BITS = 2  # the low ones, which tell whether a neighbour is nearer


class Labels:
    """A finished search: the size of each layer, and the planes that its rounds left."""

    def __init__(self, rounds: Rounds, layers: list[int]) -> None:
        self.rounds, self.layers, self.sharding = rounds, layers, rounds.sharding
        self._puzzle, self._last = rounds.puzzle, len(layers) - 1
        self.distance_bits = plane_bits(self._puzzle, self._last).stop

    def of(self, shard: int, cell: int) -> Array:
        """Words in rank order, by plane: each bit of the distance, lowest first, and each move."""
        packing, bits = self.sharding.packing, self.distance_bits
        planes = packing.zeros(bits + len(self._puzzle.moves), packing.blocks)
        self._fill_distances(planes[:bits], shard, cell)
        varying = [planes[bit] for bit in plane_bits(self._puzzle, self._last)]
        for move, nearer in zip(self._puzzle.moves, planes[bits:], strict=True):
            if cells := route(self._puzzle.size, cell, move):
                # Neighbours' distances differ by at most one, so two bits tell which way: a step
                # down changes bit 1 from an even distance, and keeps it from an odd one.
                self._change(1, cells, shard, out=nearer)
                nearer ^= planes[0]
                if self._puzzle.metric == "multi":  # where a move may keep the distance
                    nearer &= self._change(0, cells, shard, out=np.zeros_like(nearer))
                varying.append(nearer)
        if cell >= packing.split:
            for plane in varying:
                packing.transpose_all(plane)
        return planes.reshape(len(planes), -1)

    def release(self, shard: int) -> None:
        """Drop the planes that no other shard reads."""
        for bit in range(SHARED_BITS, self.distance_bits):
            self.rounds.shelf.release(plane_name(bit), shard)

    def _fill_distances(self, planes: Array, shard: int, cell: int) -> None:
        """The stored planes hold each state's code XOR the last layer's."""
        colours = cell_colours(self._puzzle.size, self._puzzle.goal.blank)
        if self._puzzle.metric == "single" and colours[cell]:
            np.invert(planes[0], out=planes[0])
        for bit in reversed(plane_bits(self._puzzle, self._last)):
            planes[bit] = self._stored(bit, cell, shard)
            if code(self._last) & (1 << bit):
                np.invert(planes[bit], out=planes[bit])
            if SHARED_BITS <= bit < len(planes) - 1:
                planes[bit] ^= planes[bit + 1]  # from Gray code to binary

    def _change(self, bit: int, cells: range, shard: int, out: Array) -> Array:
        """Where a bit of the distance changes as the blank goes through these cells."""
        ahead = self._ahead(bit, cells, shard, out)
        np.bitwise_xor(ahead, self._stored(bit, cells[0], shard), out=out)
        return out

    def _ahead(self, bit: int, cells: range, shard: int, empty: Array | None = None) -> Array:
        """For each state with its blank in the first cell, the bit of the state at the last.

        It may use the `empty` cell for the result, which spares it fresh memory.
        """
        if len(cells) == 1:
            return self._stored(bit, cells[0], shard)
        here, there = cells[0], cells[1]
        onward = partial(self._ahead, bit, cells[1:])
        if self.sharding.leaves_shard(here, there):
            return self.sharding.arrivals(shard, here, there, onward)
        sets = self.rounds.kernels(shard)
        moved: Array = sets.packing.zeros(1, sets.packing.blocks)[0] if empty is None else empty
        sets.pull({here: moved}, {there: onward(shard)}, {here: [there]})
        return moved

    def _stored(self, bit: int, cell: int, shard: int) -> Array:
        return self.rounds.shelf.entry(plane_name(bit), shard, last_flip(bit, self._last), cell)
