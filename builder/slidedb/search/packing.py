"""Where each state's bit lies, and the tables that move bits.

A state is its blank cell and the order of its tiles. That order splits into a head, a middle and a
tail, and one cell's states fill an array of `(blocks, word bits, middles)` words in two ways:

    tail lanes:  [head // bits, head % bits, middle], one bit for each tail (this is rank order)
    head lanes:  [head // bits, tail,        middle], one bit for each head % bits

A vertical move rotates `cols` neighbouring tiles. It moves whole words in the packing whose lanes
it does not touch. A bit transpose turns either packing into the other.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import factorial, perm

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.classic.island import island
from slidedb.puzzle.ranking import draws, nth_draw, odd_draws, rank

_CACHE_LINE = 64
_BLOCK_TILES = 8  # middle and tail together: a block of 8!/2 words stays in the cache
_BUFFER_WORDS = 256
_TRANSPOSED_BYTES = 700_000


@contextmanager
def unbuffered() -> Iterator[None]:
    """numpy copies rows shorter than its buffer before it works on them, which is slower here."""
    with np.errstate():  # restores the buffer size
        np.setbufsize(_BUFFER_WORDS)
        yield


class Packing:
    """The shape of a shard's bit arrays. Cells below `split` are kept in tail lanes.

    A shard has its first `fixed` tiles in common, and orders the others.
    """

    def __init__(self, size: Size, fixed: int = 0) -> None:
        self.size, self.fixed = size, fixed
        self.tiles = size.cells - 1 - fixed
        self.head, tail = _head_and_tail(self.tiles, size.cols, fixed)
        self.split = fixed + self.head
        self.tails = factorial(tail) // 2  # parity fixes the order of the last two tiles
        self.word = np.min_scalar_type((1 << self.tails) - 1)
        self.bits = 8 * self.word.itemsize
        self.heads = perm(self.tiles, self.head)
        self.middles = perm(self.tiles - self.head, self.tiles - self.head - tail)
        self.blocks = -(-self.heads // self.bits)
        self.block_words = self.bits * self.middles
        self.words = self.heads * self.middles  # in rank order, before the padding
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

    def states_in(self, blocks: slice) -> int:
        """How many these blocks of one cell have room for."""
        heads = min(blocks.stop * self.bits, self.heads) - blocks.start * self.bits
        return int(heads * self.middles * self.tails)

    def add(self, states: Array, numbers: Array, blank: int) -> None:
        """Set the bits of the states that have these numbers within the shard and this cell."""
        words, tails = np.divmod(numbers, self.tails)
        heads, middles = np.divmod(words, self.middles)
        blocks, lanes = np.divmod(heads, self.bits)
        rows, bits = (lanes, tails) if blank < self.split else (tails, lanes)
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
            # Exchange the upper bits of `low` with the lower bits of `high`.
            np.right_shift(low, shift, out=swap)
            swap ^= high
            swap &= mask
            high ^= swap
            swap <<= shift
            low ^= swap
            shift //= 2
            mask ^= mask << shift

    def in_rank_order(self, words: Array, cell: int) -> Array:
        """A cell's blocks in tail lanes, copied if need be. It is its own inverse."""
        if cell < self.split:
            return words
        turned = words.copy()
        self.transpose_all(turned)
        return turned

    def transpose_all(self, blocks: Array) -> None:
        """`transpose` any number of blocks, a few at a time."""
        step = max(1, _TRANSPOSED_BYTES // blocks[0].nbytes)
        scratch = np.empty_like(blocks[:step])
        with unbuffered():
            for at in range(0, len(blocks), step):
                self.transpose(blocks[at : at + step], scratch)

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
        """The runs of words that a rotation brings to a block, given the non-head parity."""
        rest = self.tiles - self.head
        rotated = _rotated(rest, rest, start - self.head, self.size.cols, turn)
        sources = rotated[np.flatnonzero(odd_draws(rest, rest) == parity)] >> 1
        table = np.arange(self.block_words)
        words = table.reshape(self.bits, self.middles)[: self.tails].T
        words[:] = words.reshape(-1)[sources].reshape(words.shape)
        # The longest runs that stay together. Among the tails, those are whole rows of middles.
        breaks = np.flatnonzero(np.diff(table) != 1) + 1
        run = int(np.gcd.reduce(breaks, initial=len(table)))
        return table[::run] // run

    def table_bytes(self) -> int:
        """An upper bound on the memory of all the tables."""
        ends = (max(self.head, start + self.size.cols) for start in range(self.head))
        in_head_lanes = max(0, self.tiles - self.head - self.size.cols + 3)  # some have two tables
        entries = sum(perm(self.tiles, end) for end in ends) + in_head_lanes * self.block_words
        return 2 * 8 * entries


def most_fixed(size: Size) -> int:
    """A rotation that starts among the fixed tiles must leave the last two alone."""
    return max(0, size.cells - size.cols - 2)


class Sharding:
    """Shards: the states whose first `fixed` tiles, read in order, are the same.

    Inside, a shard is a smaller puzzle. Only a vertical move from or to one of the first cells
    leaves it, since only that rotates one of the fixed tiles. It carries whole runs of words.
    """

    def __init__(self, goal: Board, fixed: int) -> None:
        self.goal, self.packing = goal, Packing(goal.size, fixed)
        self.count = perm(goal.size.cells - 1, fixed)

    def parity(self, shard: int) -> int:
        """What `BitSets` takes for this shard."""
        _, inversions = self._fixed_tiles(shard)
        return island(self.goal) ^ (inversions % 2)

    def leaves_shard(self, target: int, source: int) -> bool:
        """Whether the move of the blank between these neighbouring cells does."""
        is_vertical = abs(target - source) > 1
        return is_vertical and min(target, source) < self.packing.fixed

    def arrivals(self, shard: int, target: int, source: int, read: Callable[[int], Array]) -> Array:
        """What such a move brings to the shard. `read` gives any shard's source cell."""
        packing, cols = self.packing, self.goal.size.cols
        upper = min(target, source)
        # The words of a run agree in every tile up to the last that the move rotates.
        starts = self._run_starts(shard, upper + cols)
        window = starts[:, upper : upper + cols]
        window[:] = np.roll(window, 1 if target == upper else -1, axis=1)
        # With the move undone, a run's rank says where it comes from.
        shards, runs = np.divmod(rank(starts, self.goal.size.cells - 1), len(starts))
        arrived = packing.zeros(1, packing.blocks)[0]
        by_run = arrived.reshape(-1)[: packing.words].reshape(len(starts), -1)
        for other in np.unique(shards).tolist():
            theirs = packing.in_rank_order(read(other), source).reshape(-1)[: packing.words]
            is_theirs = shards == other
            by_run[is_theirs] = theirs.reshape(by_run.shape)[runs[is_theirs]]
        return packing.in_rank_order(arrived, target)

    def _run_starts(self, shard: int, length: int) -> Array:
        """The fixed tiles, followed by each way to bring them up to `length`, in rank order."""
        fixed, _ = self._fixed_tiles(shard)
        others = [tile for tile in range(self.goal.size.cells - 1) if tile not in fixed]
        loose = max(0, length - len(fixed))
        endings = np.array(others, np.uint8)[draws(len(others), loose)]
        beginnings = np.tile(np.array(fixed, np.uint8), (len(endings), 1))
        return np.hstack([beginnings, endings])

    def _fixed_tiles(self, shard: int) -> tuple[list[int], int]:
        return nth_draw(self.goal.size.cells - 1, self.packing.fixed, shard)


def _head_and_tail(tiles: int, cols: int, fixed: int) -> tuple[int, int]:
    """How many tiles each has. No rotation may touch both, nor the tail and a fixed tile."""
    # Wide rotations leave little room, and a shorter tail gives some of it to the head.
    longest = 5 if cols <= 4 else 4
    out_of_reach = tiles - (cols - 1) if fixed else tiles  # of rotations among the fixed tiles
    longest = min(longest, out_of_reach)
    usual_head = max(0, tiles - max(_BLOCK_TILES, longest + cols - 1))
    if not fixed:
        return usual_head, longest

    def padded_bits(head: int, tail: int) -> int:
        bits = max(8, 1 << (factorial(tail) // 2).bit_length())
        blocks = -(-perm(tiles, head) // bits)
        middles = perm(tiles - head, tiles - head - tail)
        return blocks * bits * middles * bits

    # A small shard may have too few heads to fill a word.
    options = [
        (head, tail)
        for tail in range(longest, 1, -1)
        for head in range(usual_head, tiles - tail - cols + 2)
    ]
    least = min(padded_bits(*option) for option in options)
    return next(option for option in options if padded_bits(*option) <= 1.2 * least)


def _rotated(items: int, length: int, start: int, width: int, turn: int) -> Array:
    """The rank of each of `draws(items, length)` once a window of it is rotated.

    Only the window's own Lehmer digits change, so a small table covers it.
    """
    window = rank(np.roll(draws(items - start, width), turn, axis=1), items - start)
    ranks = np.arange(perm(items, length)).reshape(perm(items, start), len(window), -1)
    return ranks.take(window, axis=1).reshape(-1)
