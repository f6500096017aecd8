"""Many lists of moves at once, and what they do to their boards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Self

import numpy as np

from slidedb.puzzle.arrays import Array, blanks
from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import DIRECTIONS, move_length, move_name

_LETTERS = "".join(DIRECTIONS)
_DOWN, _RIGHT = np.array(list(DIRECTIONS.values()), np.int32).T


@lru_cache(maxsize=1024)
def move_code(move: str) -> int:
    """0 to 3 for U, D, L and R, and four more for each further tile."""
    return _LETTERS.index(move[0]) + 4 * (move_length(move) - 1)


def move_of_code(code: int) -> str:
    return move_name(_LETTERS[code % 4], code // 4 + 1)


@dataclass(frozen=True)
class MoveLists:
    """The lists lie end to end: `R R` and `U2` are the codes 3, 3, 4 with the counts 2, 1."""

    codes: Array
    counts: Array

    @classmethod
    def of(cls, lists: Iterable[Sequence[str]]) -> Self:
        listed = list(lists)
        codes = np.fromiter(map(move_code, chain.from_iterable(listed)), np.int32)
        return cls(codes, np.fromiter(map(len, listed), np.int64))

    @cached_property
    def starts(self) -> Array:
        """Where each list begins."""
        starts: Array = self.counts.cumsum() - self.counts
        return starts

    def part(self, rows: Array, start: Array | int = 0, stop: Array | None = None) -> "MoveLists":
        """The lists in these rows, each from its `start` and up to its `stop`."""
        counts = (self.counts[rows] if stop is None else stop) - start
        shifts = self.starts[rows] + start - (counts.cumsum() - counts)
        return MoveLists(self.codes[np.arange(counts.sum()) + shifts.repeat(counts)], counts)

    def opposite(self, chosen: Array | bool = True) -> "MoveLists":
        """With every direction reversed in the chosen lists."""
        flips = np.broadcast_to(chosen, len(self.counts)).repeat(self.counts)
        return MoveLists(self.codes ^ flips, self.counts)

    def undone(self) -> "MoveLists":
        """The lists that lead back: each in reverse order, with every direction reversed."""
        mirror = (2 * self.starts + self.counts - 1).repeat(self.counts) - np.arange(
            len(self.codes)
        )
        return MoveLists(self.codes[mirror] ^ 1, self.counts)

    def single_steps(self) -> "MoveLists":
        """With `R2` as `R R`."""
        if self.codes.max(initial=0) < 4:
            return self
        lengths = self.codes // 4 + 1
        before = np.concatenate([[0], lengths.cumsum()])
        counts = before[self.starts + self.counts] - before[self.starts]
        return MoveLists((self.codes & 3).repeat(lengths), counts)

    def running_totals(self, values: Array, initial: Array) -> Array:
        """For each move, its list's initial value plus the values of the moves so far."""
        totals = np.concatenate([[0], values.cumsum()])
        running: Array = totals[1:] + (initial - totals[self.starts]).repeat(self.counts)
        return running


def legal_start(boards: Array, size: Size, moves: MoveLists) -> MoveLists:
    """Each board's moves, up to the first that would take the blank off it."""
    directions, lengths = moves.codes & 3, (moves.codes >> 2) + 1
    first_row, first_col = np.divmod(blanks(boards), size.cols)
    row = moves.running_totals(_DOWN.take(directions) * lengths, first_row)
    col = moves.running_totals(_RIGHT.take(directions) * lengths, first_col)
    off = np.flatnonzero((row < 0) | (row >= size.rows) | (col < 0) | (col >= size.cols))
    next_off = np.append(off, len(moves.codes))[off.searchsorted(moves.starts)]
    return moves.part(np.arange(len(boards)), 0, np.minimum(moves.counts, next_off - moves.starts))


def play(boards: Array, size: Size, moves: MoveLists) -> tuple[Array, Array]:
    """The boards after their legal moves, and for each move the farthest tile that it slides."""
    steps, played = moves.single_steps(), boards.copy()
    cells, ends = played.reshape(-1), blanks(boards) + np.arange(0, played.size, size.cells)
    strides = (_DOWN * size.cols + _RIGHT).take(steps.codes)
    targets = steps.running_totals(strides, ends)
    sources, tiles = targets - strides, np.zeros(len(targets), boards.dtype)
    # All lists take each step together. With the longest first, those still going are a slice.
    places = steps.starts[np.argsort(-steps.counts)]
    for going in (len(boards) - np.bincount(steps.counts).cumsum()[:-1]).tolist():
        places = places[:going]
        cells[sources[places]] = tiles[places] = cells[targets[places]]
        places += 1
    moved = steps.counts > 0
    cells[targets[(steps.starts + steps.counts - 1)[moved]]] = 0
    return played, tiles[((moves.codes >> 2) + 1).cumsum() - 1]


def boards_along(boards: Array, size: Size, moves: MoveLists) -> Array:
    """Each board, followed by the board after each of its moves."""
    along = boards.repeat(moves.counts + 1, axis=0)
    firsts = moves.starts + np.arange(len(boards))
    for step in range(moves.counts.max(initial=0)):
        rows = np.flatnonzero(moves.counts > step)
        one = moves.part(rows, step, np.full(len(rows), step + 1))
        along[firsts[rows] + step + 1] = play(along[firsts[rows] + step], size, one)[0]
    return along
