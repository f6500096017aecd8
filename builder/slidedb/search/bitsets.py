"""Moving whole sets of states, one bit a state."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.parity import row_parity
from slidedb.runtime.threads import Workers
from slidedb.search.packing import Packing

# Small enough for the cache, and large enough that threads seldom wait for the GIL.
_CHUNK_BYTES = 700_000
# numpy copies rows shorter than its buffer before it works on them, which is slower here.
_BUFFER_WORDS = 256

Sources = Mapping[int, Sequence[int]]
"""For each blank cell, the neighbouring blank cells whose states move to it."""


Cells = Array | Mapping[int, Array]
"""A set of states, or some cells of one."""


class BitSets:
    """Operations within one shard. Each runs chunk by chunk on threads.

    `parity` is that of the order of its own tiles, where the blank is in the first row.
    """

    def __init__(self, packing: Packing, parity: int, workers: Workers) -> None:
        self.packing, self._workers = packing, workers
        size, self._odd_heads = packing.size, packing.odd_heads()
        step = min(packing.blocks, max(1, _CHUNK_BYTES * packing.blocks // packing.cell_bytes))
        self._chunks = [slice(at, at + step) for at in range(0, packing.blocks, step)]
        self._scratch = [packing.zeros(3, step) for _ in self._chunks[: workers.count]]
        self._mirrors = packing.zeros(size.cols, packing.blocks)
        self._tables: dict[tuple[int, int], list[Array]] = {}
        for upper in range(packing.fixed, size.cells - size.cols):
            start, lower = upper - packing.fixed, upper + size.cols
            for target, source, turn in ((upper, lower, 1), (lower, upper, -1)):
                if upper < packing.split:
                    tables = [packing.tail_lane_table(start, turn)]
                else:
                    own = parity ^ row_parity(size, target)
                    # Parity matters only to rotations that reach the last two tiles.
                    reaches_end = start + size.cols > packing.tiles - 2
                    heads = (0, 1) if reaches_end and packing.head else (0,)
                    tables = [packing.head_lane_table(start, turn, own ^ odd) for odd in heads]
                self._tables[target, source] = tables

    def pull(self, into: Cells, states: Cells, sources: Sources) -> None:
        """Add `states` to `into`, with the blank moved one cell as `sources` says.

        The two may be one array, so long as no cell is both a source and a target.
        """
        head = self.packing.split
        crossing = {cell for target in sources for cell in sources[target] if target < head <= cell}
        mirrors = dict(zip(crossing, self._mirrors, strict=False))

        def mirror(chunk: slice, scratch: Array) -> None:
            for cell, copy in mirrors.items():
                copy[chunk] = states[cell][chunk]
                self.packing.transpose(copy[chunk], scratch[0])

        def move(chunk: slice, scratch: Array) -> None:
            for target, cells in sources.items():
                result = into[target][chunk]
                crossed: Array | None = None  # what arrives in tail lanes, bound for head lanes
                for cell in cells:
                    tables = self._tables.get((target, cell), [])
                    if min(cell, target) >= head:
                        odd = self._odd_heads[chunk]
                        result |= _move_head_lanes(states[cell][chunk], tables, odd, scratch)
                        continue
                    whole = mirrors.get(cell, states[cell])
                    moved = _move_tail_lanes(whole, tables, chunk, scratch[0])
                    if target < head:
                        result |= moved
                    else:
                        other = moved if crossed is None else crossed
                        crossed = np.bitwise_or(moved, other, out=scratch[2])
                if crossed is not None:
                    self.packing.transpose(crossed, scratch[0])
                    result |= crossed

        if mirrors:
            self._each_chunk(mirror)
        self._each_chunk(move)

    def count(self, states: Array, cells: Sequence[int]) -> int:
        """How many of the states have their blank in one of these cells."""

        def count_chunk(chunk: slice, scratch: Array) -> int:
            words = (states[cell, chunk].view(np.uint64) for cell in cells)
            return sum(int(np.bitwise_count(part).sum(dtype=np.uint32)) for part in words)

        return self._each_chunk(count_chunk)

    def combine(self, operation: np.ufunc, into: Array, other: Array) -> None:
        """`into = operation(into, other)`, on all threads."""

        def combine_chunk(chunk: slice, scratch: Array) -> None:
            operation(into[:, chunk], other[:, chunk], out=into[:, chunk])

        self._each_chunk(combine_chunk)

    def _each_chunk(self, work: Callable[[slice, Array], int | None]) -> int:
        """Do the work on every chunk, and add up what it returns."""
        chunks = iter(self._chunks)  # shared: a thread takes the next chunk when it is free

        def drain(scratch: Array) -> int:
            total = 0
            with np.errstate():  # restores the buffer size
                np.setbufsize(_BUFFER_WORDS)
                for chunk in chunks:
                    if self._workers.stopping.is_set():
                        break
                    total += work(chunk, scratch[:, : self.packing.blocks - chunk.start]) or 0
            return total

        return sum(self._workers.run(drain, self._scratch))


# A horizontal move keeps the order of the tiles, so it has no table. Every index is in range, and
# mode="wrap" spares `take` the buffered copy that it makes in its default mode.


def _move_tail_lanes(cell: Array, tables: list[Array], chunk: slice, out: Array) -> Array:
    if not tables:
        return cell[chunk]
    runs = tables[0][chunk].reshape(-1)
    length = out.size // len(runs)
    cell.reshape(-1, length).take(runs, axis=0, out=out.reshape(-1, length), mode="wrap")
    return out


def _move_head_lanes(blocks: Array, tables: list[Array], odd_heads: Array, scratch: Array) -> Array:
    if not tables:
        return blocks
    moved: Array = blocks.take(tables[0], axis=1, out=scratch[0], mode="wrap")
    if len(tables) == 2:
        changes = blocks.take(tables[1], axis=1, out=scratch[1], mode="wrap")
        changes ^= moved
        changes &= odd_heads
        moved ^= changes
    return moved
