"""Moving whole sets of states, one bit a state."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.classic.island import row_parity
from slidedb.runtime.threads import Workers
from slidedb.search.packing import Packing, unbuffered

_CHUNK_BYTES = 700_000  # small enough for the cache
_SHARED_CHUNKS = 4  # at once for each of several threads, which then wait less often for the GIL

Sources = Mapping[int, Sequence[int]]
"""For each blank cell, the neighbouring blank cells whose states move to it."""


Cells = Array | Mapping[int, Array]
"""A set of states, or some cells of one."""

Counts = dict[tuple[int, int], int]
"""How many states a set holds, by cell and by the first block of a chunk."""


class BitSets:
    """Operations within one shard. Each runs chunk by chunk on threads.

    `parity` is that of the order of its own tiles, where the blank is in the first row.
    """

    def __init__(self, packing: Packing, parity: int, workers: Workers) -> None:
        self.packing, self._parity, self._workers = packing, parity, workers
        size = packing.size
        self._odd_heads = packing.odd_heads()
        step = _blocks_to_a_chunk(packing, workers.count)
        self._chunks = [slice(at, at + step) for at in range(0, packing.blocks, step)]
        self._scratch = [packing.zeros(3, step) for _ in self._chunks[: workers.count]]
        self._mirrors = packing.zeros(size.cols, packing.blocks)  # cells in the other packing
        self._tables: dict[tuple[int, int], list[Array]] = {}  # by target and source
        for upper in range(packing.fixed, size.cells - size.cols):
            lower = upper + size.cols
            self._tables[upper, lower] = self._new_tables(upper, target=upper, turn=1)
            self._tables[lower, upper] = self._new_tables(upper, target=lower, turn=-1)

    def empty_set(self) -> Array:
        """No states. All threads write to it, since first touching memory is slow."""
        states = self.packing.empty_set()
        self._each_chunk(lambda chunk, _: states[:, chunk].fill(0))
        return states

    def pull(
        self,
        into: Cells,
        states: Cells,
        sources: Sources,
        *,
        afresh: bool = False,
        counts: Counts | None = None,
    ) -> None:
        """Add `states` to `into`, with the blank moved one cell as `sources` says.

        The two may be one array, so long as no cell is both a source and a target. `afresh` says
        that the targets hold nothing that the moves do not bring, so they need not be read.

        With the `counts` of `into`, it skips each chunk that they show to be full, and counts the
        others anew while they are in the cache.
        """
        split = self.packing.split
        # A cell in head lanes that feeds one in tail lanes is first copied into that packing.
        crossing = {cell for to, cells in sources.items() for cell in cells if to < split <= cell}
        mirrors = dict(zip(crossing, self._mirrors, strict=False))

        def mirror(chunk: slice, scratch: Array) -> None:
            for cell, copy in mirrors.items():
                copy[chunk] = states[cell][chunk]
                self.packing.transpose(copy[chunk], scratch[0])

        def arrivals(
            target: int, cells: Sequence[int], chunk: slice, scratch: Array
        ) -> Iterator[Array]:
            """In the target's packing. Each lasts until the next is asked for."""
            crossed: Array | None = None  # what arrives in tail lanes, to be transposed once
            for cell in cells:
                tables = self._tables.get((target, cell), [])
                if target < split:
                    whole = mirrors.get(cell, states[cell])
                    yield _move_tail_lanes(whole, tables, chunk, scratch[0])
                elif cell >= split:
                    odd = self._odd_heads[chunk]
                    yield _move_head_lanes(states[cell][chunk], tables, odd, scratch)
                elif crossed is None:
                    crossed = scratch[2]
                    crossed[:] = _move_tail_lanes(states[cell], tables, chunk, crossed)
                else:
                    crossed |= _move_tail_lanes(states[cell], tables, chunk, scratch[0])
            if crossed is not None:
                self.packing.transpose(crossed, scratch[0])
                yield crossed

        # A source that needs no moving can stand in for what the target held.
        stand_ins = {
            target: cell
            for target, cells in sources.items()
            for cell in cells
            if afresh and len(cells) > 1 and self._is_as_it_lies(target, cell)
        }

        def move(chunk: slice, scratch: Array) -> None:
            room = self.packing.states_in(chunk)
            for target, cells in sources.items():
                if counts and counts.get((target, chunk.start)) == room:
                    continue
                result = so_far = into[target][chunk]
                if target in stand_ins:
                    so_far = states[stand_ins[target]][chunk]
                others = [cell for cell in cells if cell != stand_ins.get(target)]
                for moved in arrivals(target, others, chunk, scratch):
                    so_far = np.bitwise_or(so_far, moved, out=result)
                if counts is not None:
                    counts[target, chunk.start] = _count_bits(result)

        if mirrors:
            self._each_chunk(mirror)
        self._each_chunk(move)

    def count(self, states: Array) -> int:
        return self._each_chunk(lambda chunk, _: sum(map(_count_bits, states[:, chunk])))

    def combine(self, operation: np.ufunc, into: Array, other: Array) -> None:
        """`into = operation(into, other)`, on all threads."""

        def combine_chunk(chunk: slice, scratch: Array) -> None:
            operation(into[:, chunk], other[:, chunk], out=into[:, chunk])

        self._each_chunk(combine_chunk)

    def _is_as_it_lies(self, target: int, source: int) -> bool:
        """Whether this move leaves every bit in its place."""
        split = self.packing.split
        return (target, source) not in self._tables and (target < split) == (source < split)

    def _new_tables(self, upper: int, target: int, turn: int) -> list[Array]:
        """For a vertical move. Where there are two, the second is for heads of odd parity."""
        packing = self.packing
        start = upper - packing.fixed
        if upper < packing.split:
            return [packing.tail_lane_table(start, turn)]
        parity = self._parity ^ row_parity(packing.size, target)
        tables = [packing.head_lane_table(start, turn, parity)]
        # Parity matters only to rotations that reach the last two tiles.
        reaches_end = start + packing.size.cols > packing.tiles - 2
        if reaches_end and packing.head:
            tables.append(packing.head_lane_table(start, turn, parity ^ 1))
        return tables

    def _each_chunk(self, work: Callable[[slice, Array], int | None]) -> int:
        """Do the work on every chunk, and add up what it returns."""
        chunks = iter(self._chunks)  # shared: a thread takes the next chunk when it is free

        def drain(scratch: Array) -> int:
            total = 0
            with unbuffered():
                for chunk in chunks:
                    if self._workers.stopping.is_set():
                        break
                    blocks_left = self.packing.blocks - chunk.start  # the last chunk may be short
                    total += work(chunk, scratch[:, :blocks_left]) or 0
            return total

        return sum(self._workers.run(drain, self._scratch))


def scratch_bytes(packing: Packing, threads: int) -> int:
    """What the threads of one `BitSets` work in."""
    return 3 * threads * _blocks_to_a_chunk(packing, threads) * packing.cell_bytes // packing.blocks


def _blocks_to_a_chunk(packing: Packing, threads: int) -> int:
    wanted = _CHUNK_BYTES if threads == 1 else _SHARED_CHUNKS * _CHUNK_BYTES
    fair_share = -(-packing.blocks // threads)
    return min(fair_share, max(1, wanted * packing.blocks // packing.cell_bytes))


def _count_bits(blocks: Array) -> int:
    counts = np.bitwise_count(blocks.view(np.uint64))
    return int(counts.astype(np.uint32).sum(dtype=np.uint32))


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
    moved = _take_runs(blocks, tables[0], scratch[0])
    if len(tables) == 2:  # the lanes of odd heads take their bits from the second table
        changes = _take_runs(blocks, tables[1], scratch[1])
        changes ^= moved
        changes &= odd_heads
        moved ^= changes
    return moved


def _take_runs(blocks: Array, runs: Array, out: Array) -> Array:
    shape = len(blocks), len(runs), -1
    blocks.reshape(shape).take(runs, axis=1, out=out.reshape(shape), mode="wrap")
    return out
