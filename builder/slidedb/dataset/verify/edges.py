"""A proof that neighbours agree, in one pass and with no index, for the single metric.

There a move always changes the distance by one, so each row says what every neighbour's distance
is, and which of the two is nearer. Each such claim is hashed, added from one end of its move and
subtracted from the other. The sum is zero if all agree. The hash has a fresh random key, so
otherwise it is zero with a chance of about 2**-64.
"""

import numpy as np

from slidedb.dataset.verify.rules import Array, Rules

MAX_CELLS = 16  # a board is four bits to a cell


class EdgeSum:
    def __init__(self, rules: Rules) -> None:
        random = np.random.default_rng()
        self._rules = rules
        self._salts = random.integers(1 << 64, size=(2, 1024), dtype=np.uint64)  # by axis and claim
        self._factors = random.integers(1 << 64, size=2, dtype=np.uint64) | np.uint64(1)
        row, col = np.divmod(np.arange(rules.cells), rules.cols)
        self._legal = np.array([row > 0, row < rules.rows - 1, col > 0, col < rules.cols - 1])

    def of(self, tiles: Array, distances: Array, optimal: Array) -> int | None:
        """These rows' share of the sum. None if one lists a move that leaves the board."""
        codes, blanks = np.zeros(len(distances), np.uint64), np.zeros(len(distances), np.uint8)
        for cell, column in enumerate(tiles):
            blanks += (column == 0).view(np.uint8) * np.uint8(cell)
        for cell in reversed(range(0, len(tiles), 2)):
            codes <<= np.uint64(8)
            is_pair = cell + 1 < len(tiles)
            codes |= tiles[cell] + tiles[cell + 1] * np.uint8(16) if is_pair else tiles[cell]
        shifts, cells = (blanks * np.uint8(4)).astype(np.uint64), blanks.astype(np.intp)
        if (optimal & ~((1, 2, 4, 8) @ self._legal).astype(np.uint8).take(cells)).any():
            return None
        total = 0
        for axis, gap in enumerate(np.uint64(4) * np.array([self._rules.cols, 1], np.uint64)):
            # A move is named by its end with the earlier blank: here, the board after U or L.
            tile = (codes >> shifts - gap & np.uint64(15)) << shifts - gap
            before = codes + tile * ((np.uint64(1) << gap) - np.uint64(1))
            back, forth = (optimal >> 2 * axis + way & 1 for way in (0, 1))
            # A claim is twice the lower distance, plus one if the earlier blank has it.
            total += self._hashed(codes, 2 * distances + 1 - 3 * forth, axis, 1, cells)
            total -= self._hashed(before, 2 * distances - back, axis, 0, cells)
        return total

    def _hashed(self, moves: Array, claims: Array, axis: int, way: int, blanks: Array) -> int:
        mixed = self._salts[axis].take(claims, mode="wrap")
        mixed ^= moves
        mixed *= self._factors[0]
        mixed ^= mixed >> np.uint64(32)
        mixed *= (self._factors[1] * self._legal[2 * axis + way]).take(blanks, mode="wrap")
        mixed ^= mixed >> np.uint64(29)
        return int(mixed.sum())
