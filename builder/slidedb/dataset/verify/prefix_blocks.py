"""The rows of a complete classic dataset, a block at a time.

A block is all the reachable boards with one prefix, which is all but the last few cells, the tail.
Name each tile of the tail by its place among them, from 0. Ranks and parities depend only on the
order of the tiles and on where the blank is, so all blocks follow one of four patterns. The rules
work out each pattern once, and the stored keys and ranks are compared with it.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import factorial

import numpy as np

from slidedb.dataset.verify.rules import BLANK, Array, Rules
from slidedb.runtime.memo import Memo

_patterns = Memo(4)


@dataclass(frozen=True, eq=False)
class Pattern:
    """The reachable orders of a tail, in key order."""

    places: Array  # `(n, cells)`: the place of the tile in each cell of the tail, and 0 before it
    ranks: Array  # counted from the order that has the tail sorted


@dataclass(frozen=True)
class Block:
    """The reachable boards that begin with `prefix`."""

    prefix: bytes
    tail: bytes  # the other tiles, sorted. So a blank among them has the place 0
    pattern: Pattern

    def spell(self) -> Array:
        """Its keys, as an `(n, cells)` array of characters."""
        places = self.pattern.places
        lowest = bytearray(self.prefix + self.tail[:1] * len(self.tail))
        keys = np.frombuffer(lowest * len(places), np.uint8).reshape(places.shape)
        keys += places
        # The tail skips few characters, so stepping over them is faster than a table.
        for place, (before, character) in enumerate(pairwise(self.tail), 1):
            if skipped := character - before - 1:
                steps = (places >= place).view(np.uint8)
                if skipped > 1:
                    steps *= np.uint8(skipped)
                keys += steps
        return keys


class Blocks:
    """Recognises the blocks of one puzzle, which must be small enough for ranks."""

    def __init__(self, rules: Rules, goal_parity: int, tail_cells: int) -> None:
        self._rules, self._goal_parity = rules, goal_parity
        self._tail_cells = min(tail_cells, rules.cells)
        self.rows = factorial(self._tail_cells) // 2  # in each

    def recognise(self, keys: Array, ranks: Array) -> Block | None:
        """The block that has exactly these keys, in this order and with these ranks, if any."""
        rules, stored = self._rules, keys.view(np.uint8).reshape(len(keys), -1)
        first = stored[0].tobytes()
        if len(keys) != self.rows or bytes(sorted(first)) != rules.characters:
            return None
        prefix, tail = first[: -self._tail_cells], bytes(sorted(first[-self._tail_cells :]))
        lowest_rank, parity = rules.ranks_and_parities(_as_boards(prefix + tail))
        pattern = self._pattern(BLANK in tail, int(parity[0]) == self._goal_parity)
        block = Block(prefix, tail, pattern)
        has_ranks = np.array_equal(ranks - int(lowest_rank[0]), pattern.ranks)
        return block if has_ranks and np.array_equal(stored, block.spell()) else None

    def _pattern(self, has_blank: bool, is_sorted_reachable: bool) -> Pattern:
        kind = self._tail_cells, has_blank, is_sorted_reachable
        rules = self._rules
        return _patterns.get((rules.rows, rules.cols, *kind), lambda: _work_out(rules, *kind))


def _work_out(rules: Rules, tail_cells: int, has_blank: bool, is_sorted_reachable: bool) -> Pattern:
    """From every order of the tail of one board that stands for all of its kind."""
    start = rules.cells - tail_cells
    characters = rules.characters
    if has_blank:
        characters = characters[tail_cells:] + characters[:tail_cells]
    orders = _orders(tail_cells)
    boards = _as_boards(characters).repeat(orders.shape[1], axis=1)
    for cell, places in enumerate(orders, start):
        boards[cell] = np.frombuffer(characters[start:], np.uint8).take(places)
    ranks, parities = rules.ranks_and_parities(boards)
    is_reachable = (parities == parities[0]) == is_sorted_reachable
    kept = np.flatnonzero(is_reachable)
    places = np.zeros((len(kept), rules.cells), np.uint8)
    places[:, start:] = orders.take(kept, axis=1).T
    return Pattern(places, (ranks.take(kept) - ranks[0]).astype(np.int32))


def _orders(count: int) -> Array:
    """Those of the numbers below `count`, as columns, in lexicographic order."""
    orders = np.zeros((0, 1), np.uint8)
    for length in range(1, count + 1):
        firsts = np.arange(length, dtype=np.uint8).repeat(orders.shape[1])
        rests = np.tile(orders, length)
        orders = np.vstack([firsts, rests + (rests >= firsts)])
    return orders


def _as_boards(key: bytes) -> Array:
    return np.frombuffer(key, np.uint8).reshape(-1, 1)
