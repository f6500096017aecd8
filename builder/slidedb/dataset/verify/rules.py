"""The classic rules, written a second time so that a bug in the builder cannot hide itself.

Boards are the columns of a `(cells, n)` array of key characters, which sort as the tiles do.
"""

from collections.abc import Iterator
from math import factorial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_MAX_RANK_CELLS = 20
_ALPHABET = b"0123456789abcdefghijklmnopqrstuvwxyz"
BLANK = _ALPHABET[0]
HEADINGS = (("U", -1, 0), ("D", 1, 0), ("L", 0, -1), ("R", 0, 1))


class Rules:
    """Those of one size and metric. Bit `i` of a mask stands for the move `names[i]`."""

    def __init__(self, rows: int, cols: int, multi: bool) -> None:
        self.rows, self.cols, self.cells = rows, cols, rows * cols
        self.arrangements = factorial(self.cells)
        self.characters = _ALPHABET[: self.cells]
        self.is_ranked = self.cells <= _MAX_RANK_CELLS
        self.names = [
            letter + (str(run) if run > 1 else "")
            for letter, down, _ in HEADINGS
            for run in range(1, (rows if down else cols) if multi else 2)
        ]

    def are_boards(self, boards: Array) -> Array:
        """Whether each holds every tile once."""
        present = [(boards == character).any(axis=0) for character in self.characters]
        valid: Array = np.logical_and.reduce(present)
        return valid

    def ranks(self, boards: Array) -> Array:
        return self.ranks_and_parities(boards)[0]

    def ranks_and_parities(self, boards: Array) -> tuple[Array, Array]:
        """A move is one swap and one step of the blank, so the sum of the two keeps its parity."""
        ranks: Array = np.zeros(boards.shape[1], np.int32 if self.cells <= 12 else np.int64)
        parities = np.zeros(boards.shape[1], np.uint8)
        for cell in range(self.cells):
            smaller_later = (boards[cell + 1 :] < boards[cell]).view(np.uint8).sum(0, np.uint8)
            ranks *= self.cells - cell
            ranks += smaller_later
            parities += smaller_later
            if (cell // self.cols + cell % self.cols) % 2:
                parities += boards[cell] == BLANK
        return ranks, parities & 1

    def by_blank(self, boards: Array) -> Iterator[tuple[int, Array]]:
        """Each blank cell that occurs, with the positions of its boards."""
        for cell in range(self.cells):
            if len(positions := np.flatnonzero(boards[cell] == BLANK)):
                yield cell, positions

    def neighbours(self, boards: Array, blank: int) -> Iterator[tuple[int, Array]]:
        """Each legal move's place in `names`, with the boards after it. Use each at once."""
        for letter, down, right in HEADINGS:
            (row, col), moved = divmod(blank, self.cols), boards.copy()
            for move in (number for number, name in enumerate(self.names) if name[0] == letter):
                here, row, col = row * self.cols + col, row + down, col + right
                if row not in range(self.rows) or col not in range(self.cols):
                    break
                moved[here] = moved[row * self.cols + col]
                moved[row * self.cols + col] = BLANK
                yield move, moved

    def spell(self, mask: int) -> str:
        return " ".join(name for number, name in enumerate(self.names) if mask >> number & 1)

    def mask(self, text: str) -> int:
        """The inverse of `spell`, or -1 for text that it never gives."""
        mask = sum(1 << number for number, name in enumerate(self.names) if name in text.split())
        return mask if self.spell(mask) == text else -1


def keys_of(boards: Array) -> Array:
    return np.ascontiguousarray(boards.T).reshape(-1).view(f"S{len(boards)}")


def boards_of(keys: Array) -> Array:
    return np.ascontiguousarray(keys.view(np.uint8).reshape(len(keys), -1).T)
