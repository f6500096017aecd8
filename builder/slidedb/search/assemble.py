"""From the bit planes of a complete search to rows in key order, with no sort.

A block is the states that share all but their last nine cells. All blocks follow one of four
patterns, so a block's keys are a pattern relabelled, and its answers are slices of the planes,
interleaved as the pattern says.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from math import factorial

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import KEY_ALPHABET
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.parity import island, row_parity
from slidedb.puzzle.ranking import draws, odd_draws, rank
from slidedb.search.dense import Planes
from slidedb.search.packing import Packing
from slidedb.search.rows import GROUP_ROWS, PART_ROWS, Rows

_FREE_CELLS = 9


@dataclass(frozen=True, eq=False)
class BlockPattern:
    """The reachable orders of a block's free cells."""

    places: Array  # by row and free cell: the place of its tile among the free tiles
    ranks: Array  # from the block's first permutation
    bits: Array  # each state's place among the block's unpacked bits


@dataclass(frozen=True)
class Block:
    prefix: bytes  # the characters that all its keys start with
    alphabet: bytes  # the others, in order
    pattern: BlockPattern
    first_permutation: int
    distances: Array  # uint8
    optimal: Array  # masks over `Puzzle.moves`

    def spell(self, places: Array) -> bytes:
        """The characters that these places of the pattern stand for."""
        return places.tobytes().translate(self.alphabet.ljust(256))

    def key(self, row: int) -> bytes:
        return self.prefix + self.spell(self.pattern.places[row])

    def keys(self) -> Array:
        rows, free = self.pattern.places.shape
        keys = np.empty((rows, len(self.prefix) + free), np.uint8)
        keys[:, : len(self.prefix)] = list(self.prefix)
        keys[:, -free:] = np.frombuffer(self.spell(self.pattern.places), np.uint8).reshape(
            rows, free
        )
        return keys.view(f"S{keys.shape[1]}")[:, 0]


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
        self._patterns: dict[tuple[bool, int], BlockPattern] = {}

    def blocks(self, part: int) -> Iterator[Block]:
        size, per_part = self._puzzle.size, PART_ROWS // self._block_rows
        alphabet = KEY_ALPHABET[: size.cells].encode()
        for block in range(part * per_part, min((part + 1) * per_part, len(self._prefixes))):
            pattern, cells, words = self._locate(block)
            prefix = bytes(alphabet[tile] for tile in self._prefixes[block])
            yield Block(
                prefix=prefix,
                alphabet=alphabet.translate(None, prefix),
                pattern=pattern,
                first_permutation=block * 2 * self._block_rows,
                distances=_unpack(self._planes.distance, cells, words).take(
                    pattern.bits, mode="wrap"
                ),
                optimal=_unpack(self._planes.optimal, cells, words).take(pattern.bits, mode="wrap"),
            )

    def groups(self, part: int) -> Iterator[Rows]:
        blocks = self.blocks(part)
        while group := list(islice(blocks, max(1, GROUP_ROWS // self._block_rows))):
            yield Rows(
                np.concatenate([block.keys() for block in group]),
                np.concatenate([block.pattern.ranks + block.first_permutation for block in group]),
                np.concatenate([block.distances for block in group], dtype=np.int16),
                np.concatenate([block.optimal for block in group]),
            )

    def _locate(self, block: int) -> tuple[BlockPattern, slice, slice]:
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
            self._patterns.setdefault((blank_is_free, parity), self._pattern(blank_is_free, parity))
        words = self._block_rows // (cells.stop - cells.start) // self._packing.tails
        return (
            self._patterns[blank_is_free, parity],
            cells,
            slice(order * words, (order + 1) * words),
        )

    def _pattern(self, blank_is_free: bool, parity: int) -> BlockPattern:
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
        places = np.ascontiguousarray(columns.take(ranks, axis=1).T)
        # Within one blank cell, key order is rank order.
        lanes = np.arange(len(ranks) // packing.tails * packing.bits).reshape(-1, packing.bits)
        bits = np.empty(len(ranks), np.intp)
        bits[np.argsort(blanks[ranks], kind="stable")] = lanes[:, : packing.tails].ravel()
        return BlockPattern(places, ranks, bits)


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
