"""From the bit planes of a complete search to rows in key order, with no sort.

A block is the states that share all but their last nine cells. All blocks follow one of four
patterns, so a block's keys are a pattern relabelled, and its answers are slices of the planes,
interleaved as the pattern says.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from math import factorial
from threading import get_ident

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import KEY_ALPHABET, Size
from slidedb.puzzle.classic.island import island, row_parity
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
    """The states that share all but their last nine cells, with their answers, in key order."""

    prefix: bytes  # the characters that all its keys start with
    alphabet: bytes  # the others, in order
    pattern: BlockPattern
    first_permutation: int
    distances: Array  # uint8
    optimal: Array  # masks over `ClassicPuzzle.moves`

    def spell(self, places: Array) -> Array:
        """The characters that these places of the pattern stand for.

        The alphabet has few gaps. Stepping over each is quicker than a table, and frees the GIL.
        """
        characters: Array = places + self.alphabet[0]
        for place, (before, after) in enumerate(pairwise(self.alphabet)):
            if after > before + 1:
                characters += (places > place).view(np.uint8) * (after - before - 1)
        return characters

    def key(self, row: int) -> bytes:
        return self.prefix + bytes(self.alphabet[place] for place in self.pattern.places[row])

    def keys(self) -> Array:
        rows, free = self.pattern.places.shape
        keys = np.empty((rows, len(self.prefix) + free), np.uint8)
        keys[:, : len(self.prefix)] = list(self.prefix)
        keys[:, -free:] = self.spell(self.pattern.places)
        return keys.view(f"S{keys.shape[1]}")[:, 0]


@dataclass(frozen=True)
class _Place:
    """Where a block lies in the planes."""

    prefix: list[int]  # the tiles that its boards start with
    parity: int
    cells: range  # where the blank may be
    words: range  # within each of those cells, counted over all shards


class DenseResult:
    """A `SearchResult` that holds every state. Each thread keeps the labels of one shard."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.layers = labels, labels.layers
        self._puzzle = puzzle = labels.rounds.puzzle
        self._packing = labels.sharding.packing
        self._free = min(puzzle.size.cells, _FREE_CELLS)
        self._block_rows = factorial(self._free) // 2
        self._per_part = PART_ROWS // self._block_rows
        self.parts = -(-puzzle.states // PART_ROWS)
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
        first, last = self._locate(blocks[0]), self._locate(blocks[-1])
        return self._shards_holding(range(first.words.start, last.words.stop))

    def blocks(self, part: int) -> Iterator[Block]:
        alphabet = KEY_ALPHABET[: self._puzzle.size.cells].encode()
        bits = self.labels.distance_bits
        for block in self._block_numbers(part):
            place = self._locate(block)
            prefix = bytes(alphabet[tile] for tile in place.prefix)
            blank_is_free = len(place.cells) > 1
            kind = self._puzzle.size, self._packing.tails, blank_is_free, place.parity
            pattern = _patterns.get(kind, partial(_new_pattern, *kind))
            planes = self._words(place.cells, place.words)
            distances, optimal = _in_key_order(planes[:bits], planes[bits:], pattern)
            yield Block(
                prefix=prefix,
                alphabet=alphabet.translate(None, prefix),
                pattern=pattern,
                first_permutation=block * 2 * self._block_rows,
                distances=distances,
                optimal=optimal,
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
        blocks = range(self._puzzle.states // self._block_rows)
        return blocks[part * self._per_part : (part + 1) * self._per_part]

    def _locate(self, block: int) -> _Place:
        size = self._puzzle.size
        prefix, _ = nth_draw(size.cells, size.cells - self._free, block)
        tiles = [tile - 1 for tile in prefix if tile]
        order = 0  # the rank of those tiles among all draws of as many
        parity = island(self._puzzle.goal)
        for at, tile in enumerate(tiles):
            lehmer_digit = tile - sum(earlier < tile for earlier in tiles[:at])
            order = order * (size.cells - 1 - at) + lehmer_digit
            parity ^= lehmer_digit % 2
        if 0 in prefix:
            blank = prefix.index(0)
            cells = range(blank, blank + 1)
            parity ^= row_parity(size, blank)
        else:
            cells = range(len(prefix), size.cells)
        words = self._block_rows // len(cells) // self._packing.tails
        return _Place(prefix, parity, cells, range(order * words, (order + 1) * words))

    def _shards_holding(self, words: range) -> range:
        return range(words[0] // self._packing.words, words[-1] // self._packing.words + 1)

    def _words(self, cells: range, words: range) -> Array:
        """By plane, these words of each cell in turn. On a small board they span several shards."""
        length = self._packing.words
        pieces: dict[int, list[Array]] = {cell: [] for cell in cells}
        for shard in self._shards_holding(words):  # outermost, since only one is held at a time
            first = shard * length
            own = slice(max(words.start - first, 0), min(words.stop - first, length))
            for cell in cells:
                pieces[cell].append(self._cell(shard, cell)[:, own])
        return np.hstack([piece for cell in cells for piece in pieces[cell]])

    def _cell(self, shard: int, cell: int) -> Array:
        if self._whole:
            return self._whole[cell]
        held_shard, cells = self._held.get(get_ident(), (None, {}))
        if held_shard != shard:
            cells = {}
            self._held[get_ident()] = shard, cells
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


def _in_key_order(distances: Array, moves: Array, pattern: BlockPattern) -> tuple[Array, Array]:
    """From their planes. Reordering costs the same for any width, so the two share a number."""
    masks = _unpack(moves)
    ordered = _joined(_unpack(distances), masks).take(pattern.bits, mode="wrap")
    return ordered.astype(np.uint8), (ordered >> 8).astype(masks.dtype)


def _unpack(planes: Array) -> Array:
    """The numbers whose bits the planes hold."""
    if len(planes) > 8:
        return _joined(_unpack(planes[:8]), _unpack(planes[8:]))
    bits = np.unpackbits(planes.view(np.uint8), bitorder="little").reshape(len(planes), -1)
    weights = 1 << np.arange(len(planes), dtype=np.uint64)
    # One call, so one wait for the GIL. No byte overflows, so it can take eight at a time.
    numbers: Array = np.einsum("p,pw->w", weights, bits.view(np.uint64))
    return numbers.view(np.uint8)


def _joined(low: Array, high: Array) -> Array:
    """Numbers with these lowest bytes, and this above them."""
    numbers = high.astype(f"u{2 * high.itemsize}")
    numbers *= 256
    numbers |= low
    return numbers
