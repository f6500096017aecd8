"""From the bit planes of a complete search to rows in key order, with no sort.

A block is the states that share all but their last nine cells. All blocks follow one of four
patterns, so a block's keys are a pattern relabelled, and its answers are slices of the planes,
interleaved as the pattern says.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import factorial
from threading import get_ident

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import KEY_ALPHABET, Size
from slidedb.puzzle.parity import island, row_parity
from slidedb.puzzle.ranking import draws, nth_draw, odd_draws
from slidedb.runtime.memo import Memo
from slidedb.runtime.threads import Workers
from slidedb.search.labels import Labels
from slidedb.search.rows import GROUP_ROWS, PART_ROWS, Rows

_FREE_CELLS = 9

_patterns = Memo(4)


@dataclass(frozen=True, eq=False)
class BlockPattern:
    """The reachable orders of a block's free cells."""

    kind: Hashable  # patterns of one kind are equal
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
        endings = np.frombuffer(self.spell(self.pattern.places), np.uint8)
        keys[:, -free:] = endings.reshape(rows, free)
        return keys.view(f"S{keys.shape[1]}")[:, 0]


class DenseResult:
    """A `SearchResult` that holds every state. Each thread keeps the labels of one shard."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.layers = labels, labels.layers
        self._puzzle = puzzle = labels.rounds.puzzle
        self._packing = labels.sharding.packing
        self._free = min(puzzle.size.cells, _FREE_CELLS)
        self._block_rows = factorial(self._free) // 2
        self._per_part = PART_ROWS // self._block_rows
        self.parts = -(-puzzle.size.states // PART_ROWS)
        self._held: dict[int, tuple[int, dict[int, Array]]] = {}  # by thread: a shard's cells
        self._whole: list[Array] = []

    def label_whole(self, workers: Workers) -> None:
        """Label a lone shard once for all threads, and free its planes."""
        self._whole = workers.run(partial(self.labels.of, 0), range(self._puzzle.size.cells))
        self.labels.rounds.shelf.forget()

    def shards_of(self, part: int) -> range:
        blocks = self._block_numbers(part)
        if len(blocks) < self._per_part or self._puzzle.size.cells < _FREE_CELLS + 3:
            return range(self.labels.sharding.count)
        first, last = (self._locate(block)[-1] for block in (blocks[0], blocks[-1]))
        return range(first.start // self._packing.words, (last.stop - 1) // self._packing.words + 1)

    def blocks(self, part: int) -> Iterator[Block]:
        alphabet, bits = KEY_ALPHABET[: self._puzzle.size.cells].encode(), self.labels.distance_bits
        for block in self._block_numbers(part):
            tiles, parity, cells, words = self._locate(block)
            prefix = bytes(alphabet[tile] for tile in tiles)
            kind = self._puzzle.size, self._packing.tails, len(cells) > 1, parity
            pattern = _patterns.get(kind, partial(_new_pattern, *kind))
            planes = self._words(cells, words)
            yield Block(
                prefix=prefix,
                alphabet=alphabet.translate(None, prefix),
                pattern=pattern,
                first_permutation=block * 2 * self._block_rows,
                distances=_unpack(planes[:bits]).take(pattern.bits, mode="wrap"),
                optimal=_unpack(planes[bits:]).take(pattern.bits, mode="wrap"),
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

    def _block_numbers(self, part: int) -> range:
        blocks = range(self._puzzle.size.states // self._block_rows)
        return blocks[part * self._per_part : (part + 1) * self._per_part]

    def _locate(self, block: int) -> tuple[list[int], int, range, range]:
        """The block's prefix and parity, its blank cells, and its words within each of those."""
        size = self._puzzle.size
        prefix = nth_draw(size.cells, size.cells - self._free, block)[0]
        tiles = [tile - 1 for tile in prefix if tile]
        order, parity = 0, island(self._puzzle.goal)
        for at, tile in enumerate(tiles):
            digit = tile - sum(earlier < tile for earlier in tiles[:at])
            order, parity = order * (size.cells - 1 - at) + digit, parity ^ digit % 2
        cells = range(len(prefix), size.cells)
        if 0 in prefix:
            cells = range(prefix.index(0), prefix.index(0) + 1)
            parity ^= row_parity(size, cells.start)
        words = self._block_rows // len(cells) // self._packing.tails
        return prefix, parity, cells, range(order * words, (order + 1) * words)

    def _words(self, cells: range, words: range) -> Array:
        """By plane, these words of each cell in turn. On a small board they span several shards."""
        length, pieces = self._packing.words, []
        for shard in range(words.start // length, (words.stop - 1) // length + 1):
            first = shard * length
            own = slice(max(words.start - first, 0), min(words.stop - first, length))
            pieces.append([self._cell(shard, cell)[:, own] for cell in cells])
        return np.hstack([piece for of_cell in zip(*pieces, strict=True) for piece in of_cell])

    def _cell(self, shard: int, cell: int) -> Array:
        if self._whole:
            return self._whole[cell]
        if self._held.get(get_ident(), (-1,))[0] != shard:
            self._held[get_ident()] = shard, {}
        cells = self._held[get_ident()][1]
        if cell not in cells:
            cells[cell] = self.labels.of(shard, cell)
        return cells[cell]


def _new_pattern(size: Size, tails: int, blank_is_free: bool, parity: int) -> BlockPattern:
    free = min(size.cells, _FREE_CELLS)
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
    word_bits = 8 * np.min_scalar_type((1 << tails) - 1).itemsize
    lanes = np.arange(len(ranks) // tails * word_bits).reshape(-1, word_bits)
    bits = np.empty(len(ranks), np.intp)
    bits[np.argsort(blanks[ranks], kind="stable")] = lanes[:, :tails].ravel()
    return BlockPattern((size, tails, blank_is_free, parity), places, ranks, bits)


def _unpack(planes: Array) -> Array:
    """The numbers whose bits the planes hold."""
    number_type = np.min_scalar_type((1 << len(planes)) - 1)
    unpacked = (np.unpackbits(plane.view(np.uint8), bitorder="little") for plane in planes[::-1])
    numbers = next(unpacked).astype(number_type, copy=False)
    for bits in unpacked:
        numbers += numbers
        numbers |= bits
    return numbers
