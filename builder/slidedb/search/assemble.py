"""From the bit planes of a complete search to rows in key order, with no sort.

A block is the states that share all but their last nine cells. All blocks follow one of four
patterns, so a block's keys are a pattern relabelled, and its answers are slices of the planes,
interleaved as the pattern says.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import factorial

import numpy as np

from slidedb.puzzle.arrays import Array, to_characters
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.parity import island, row_parity
from slidedb.puzzle.ranking import draws, odd_draws, rank
from slidedb.search.dense import Planes
from slidedb.search.packing import Packing
from slidedb.search.rows import GROUP_ROWS, PART_ROWS, Rows, mask_type

_FREE_CELLS = 9


@dataclass(frozen=True)
class _Pattern:
    boards: Array  # flat; each free cell holds the place of its tile among the free tiles
    ranks: Array  # from the block's first permutation
    bits: Array  # each state's place among the block's unpacked bits


class DenseResult:
    """A `SearchResult` that holds every state."""

    def __init__(self, puzzle: Puzzle, planes: Planes) -> None:
        self.layers = planes.layers
        self.parts = -(-puzzle.size.states // PART_ROWS)
        self._puzzle, self._planes = puzzle, planes
        self._packing = Packing(puzzle.size)
        self._free = min(puzzle.size.cells, _FREE_CELLS)
        self._block_rows = factorial(self._free) // 2
        self._prefixes = draws(puzzle.size.cells, puzzle.size.cells - self._free)
        self._patterns: dict[tuple[bool, int], _Pattern] = {}

    def groups(self, part: int) -> Iterator[Rows]:
        size = self._puzzle.size
        end = min(size.states, (part + 1) * PART_ROWS)
        for start in range(part * PART_ROWS, end, GROUP_ROWS):
            count = min(GROUP_ROWS, end - start)
            shape = (count // self._block_rows, self._block_rows)
            keys = np.empty(shape, f"S{size.cells}")
            ranks, distances = np.empty(shape, np.int64), np.empty(shape, np.int16)
            optimal = np.empty(shape, mask_type(self._puzzle))
            for at in range(len(keys)):
                block = start // self._block_rows + at
                pattern, cells, words = self._locate(block)
                self._spell(block, pattern, keys[at].view(np.uint8))
                np.add(pattern.ranks, block * 2 * self._block_rows, out=ranks[at])
                distances[at] = _unpack(self._planes.distance, cells, words).take(pattern.bits)
                optimal[at] = _unpack(self._planes.optimal, cells, words).take(pattern.bits)
            yield Rows(keys.ravel(), ranks.ravel(), distances.ravel(), optimal.ravel())

    def _locate(self, block: int) -> tuple[_Pattern, slice, slice]:
        """The block's pattern, its blank cells, and its words within each of those cells."""
        size, prefix = self._puzzle.size, self._prefixes[block].tolist()
        tiles = [tile - 1 for tile in prefix if tile]
        order = int(rank(np.array([tiles]), size.cells - 1)[0])
        inversions = sum(tile - sum(t < tile for t in tiles[:at]) for at, tile in enumerate(tiles))
        parity = island(self._puzzle.goal) ^ inversions % 2
        blank_is_free = 0 not in prefix
        if blank_is_free:
            cells = slice(len(prefix), size.cells)
        else:
            cells = slice(prefix.index(0), prefix.index(0) + 1)
            parity ^= row_parity(size, cells.start)
        if (blank_is_free, parity) not in self._patterns:
            self._patterns[blank_is_free, parity] = self._pattern(blank_is_free, parity)
        words = self._block_rows // (cells.stop - cells.start) // self._packing.tails
        return (
            self._patterns[blank_is_free, parity],
            cells,
            slice(order * words, (order + 1) * words),
        )

    def _pattern(self, blank_is_free: bool, parity: int) -> _Pattern:
        size, free, packing = self._puzzle.size, self._free, self._packing
        columns, odd = draws(free, free).T, odd_draws(free, free)
        blanks = np.zeros(len(odd), np.uint8)
        if blank_is_free:
            for place, column in enumerate(columns):
                here = column == 0
                blanks += here * np.uint8(place)
                # The blank's own inversions, one for each free cell before it, do not count.
                if (place + row_parity(size, size.cells - free + place)) % 2:
                    odd ^= here
        ranks = np.flatnonzero(odd == parity)
        boards = np.zeros((len(ranks), size.cells), np.uint8)
        boards[:, size.cells - free :] = columns.take(ranks, axis=1).T
        # Within one blank cell, key order is rank order.
        lanes = np.arange(len(ranks) // packing.tails * packing.bits).reshape(-1, packing.bits)
        bits = np.empty(len(ranks), np.intp)
        bits[np.argsort(blanks[ranks], kind="stable")] = lanes[:, : packing.tails].ravel()
        return _Pattern(boards.ravel(), ranks, bits)

    def _spell(self, block: int, pattern: _Pattern, characters: Array) -> None:
        """Write the block's keys. Adding at each gap in its alphabet beats a lookup per byte."""
        prefix, cells = self._prefixes[block], self._puzzle.size.cells
        rest = np.array([tile for tile in range(cells) if tile not in prefix], np.uint8)
        alphabet = to_characters(rest).tolist()
        np.add(pattern.boards, alphabet[0], out=characters)
        for place in range(1, len(alphabet)):
            if gap := alphabet[place] - alphabet[place - 1] - 1:
                beyond = (pattern.boards >= place).view(np.uint8)
                characters += beyond if gap == 1 else np.multiply(beyond, gap, out=beyond)
        for cell, character in enumerate(to_characters(prefix)):
            characters[cell::cells] = character


def _unpack(planes: list[Array], cells: slice, words: slice) -> Array:
    """The numbers whose bits the planes hold."""
    number_type = np.min_scalar_type((1 << len(planes)) - 1)
    numbers: Array | None = None
    for plane in reversed(planes):
        packed = plane.reshape(len(plane), -1)[cells, words].ravel().view(np.uint8)
        bits = np.unpackbits(packed, bitorder="little")
        if numbers is None:
            numbers = bits.astype(number_type, copy=False)
        else:
            numbers += numbers
            numbers |= bits
    assert numbers is not None
    return numbers
