"""Where each state's bit lies, and the tables that move bits.

A state is its blank cell and the order of its tiles. That order splits into a head, a middle and a
tail, and one cell's states fill an array of `(blocks, word bits, middles)` words in two ways:

    tail lanes:  [head // bits, head % bits, middle], one bit for each tail (this is rank order)
    head lanes:  [head // bits, tail,        middle], one bit for each head % bits

A vertical move rotates `cols` neighbouring tiles. It moves whole words in the packing whose lanes
it does not touch. A bit transpose turns either packing into the other.
"""

from math import factorial, perm

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.puzzle.numbering import numbers_within_cell
from slidedb.puzzle.ranking import draws, odd_draws, rank

_CACHE_LINE = 64
_BLOCK_TILES = 8  # middle and tail together: a block of 8!/2 words stays in the cache


class Packing:
    """The shape of the bit arrays for one size. Cells below `head` are kept in tail lanes."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self.tiles = size.cells - 1
        # Wide rotations leave little room, and a shorter tail gives some of it to the head.
        tail = min(self.tiles, 5 if size.cols <= 4 else 4)
        self.head = max(0, self.tiles - max(_BLOCK_TILES, tail + size.cols - 1))
        self.tails = factorial(tail) // 2  # parity fixes the order of the last two tiles
        self.word = np.min_scalar_type((1 << self.tails) - 1)
        self.bits = 8 * self.word.itemsize
        self.heads = perm(self.tiles, self.head)
        self.middles = perm(self.tiles - self.head, self.tiles - self.head - tail)
        self.blocks = -(-self.heads // self.bits)
        self.block_words = self.bits * self.middles
        self.cell_bytes = self.blocks * self.block_words * self.word.itemsize

    def empty_set(self) -> Array:
        """No states, as `(cells, blocks, block words)`."""
        return self.zeros(self.size.cells, self.blocks)

    def zeros(self, count: int, blocks: int) -> Array:
        """Empty blocks that start on a cache line, so that no vector load straddles two."""
        length = count * blocks * self.block_words * self.word.itemsize
        memory = np.zeros(length + _CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % _CACHE_LINE
        return memory[start : start + length].view(self.word).reshape(count, blocks, -1)

    def add(self, states: Array, boards: Array, blank: int) -> None:
        """Set the bits of these boards, which all have their blank in this cell."""
        words, tails = np.divmod(numbers_within_cell(boards, blank), self.tails)
        heads, middles = np.divmod(words, self.middles)
        blocks, lanes = np.divmod(heads, self.bits)
        rows, bits = (lanes, tails) if blank < self.head else (tails, lanes)
        places = blocks * self.block_words + rows * self.middles + middles
        np.bitwise_or.at(states[blank].reshape(-1), places, 1 << bits.astype(self.word))

    def transpose(self, blocks: Array, scratch: Array) -> None:
        """Turn whole blocks into the other packing, in place."""
        shift = self.bits // 2
        mask = (1 << shift) - 1
        while shift:
            pairs = blocks.reshape(-1, 2, shift * self.middles)
            low, high = pairs[:, 0], pairs[:, 1]
            swap = scratch.reshape(-1)[: low.size].reshape(low.shape)
            np.right_shift(low, shift, out=swap)
            swap ^= high
            swap &= mask
            high ^= swap
            swap <<= shift
            low ^= swap
            shift //= 2
            mask ^= mask << shift

    def odd_heads(self) -> Array:
        """For each block in head lanes, the lanes whose head has odd parity."""
        odd = np.zeros(self.blocks * self.bits, bool)
        odd[: self.heads] = odd_draws(self.tiles, self.head)
        return np.packbits(odd, bitorder="little").view(self.word)[:, None]

    def tail_lane_table(self, start: int, turn: int) -> Array:
        """For each block, the runs of words that a rotation at `start` brings to it."""
        length = max(self.head, start + self.size.cols)
        table = _rotated(self.tiles, length, start, self.size.cols, turn)
        padded = len(table) // self.heads * self.blocks * self.bits
        return np.concatenate([table, np.arange(len(table), padded)]).reshape(self.blocks, -1)

    def head_lane_table(self, start: int, turn: int, parity: int) -> Array:
        """The word that a rotation brings to each word of a block, given the non-head parity."""
        rest = self.tiles - self.head
        rotated = _rotated(rest, rest, start - self.head, self.size.cols, turn)
        sources = rotated[np.flatnonzero(odd_draws(rest, rest) == parity)] >> 1
        table = np.arange(self.block_words)
        words = table.reshape(self.bits, self.middles)[: self.tails].T
        words[:] = words.reshape(-1)[sources].reshape(words.shape)
        return table

    def table_bytes(self) -> int:
        """An upper bound on the memory of all the tables."""
        ends = (max(self.head, start + self.size.cols) for start in range(self.head))
        entries = sum(perm(self.tiles, end) for end in ends) + 2 * self.tiles * self.block_words
        return 2 * 8 * entries


def _rotated(items: int, length: int, start: int, width: int, turn: int) -> Array:
    """The rank of each of `draws(items, length)` once a window of it is rotated.

    Only the window's own Lehmer digits change, so a small table covers it.
    """
    window = rank(np.roll(draws(items - start, width), turn, axis=1), items - start)
    ranks = np.arange(perm(items, length)).reshape(perm(items, start), len(window), -1)
    return ranks.take(window, axis=1).reshape(-1)
