"""The rules of any tile puzzle, written a second time from the description of the format."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from math import factorial, prod

import numpy as np

from slidedb.dataset.verify.general_rules import GeneralRules, Moves
from slidedb.dataset.verify.rules import BLANK, HEADINGS, Array

_WALL, _ANY = b"#?"
_MOST_TABLE_ENTRIES = 1 << 19
_MOST_CELLS_TO_A_STEP = 4


class TileRules(GeneralRules):
    """`goal` and `pieces` are keys, as in the manifest."""

    def __init__(self, cols: int, goal: str, pieces: str, multi: bool) -> None:
        self.cells, self._cols, self._multi = len(pieces), cols, multi
        marks = dict(enumerate(pieces.encode()))
        self._walls = [cell for cell, mark in marks.items() if mark == _WALL]
        self._open = [cell for cell, mark in marks.items() if mark != _WALL]
        self._counts = Counter(marks[cell] for cell in self._open)
        self._shown = {cell: mark for cell, mark in enumerate(goal.encode()) if mark != _ANY}
        self.arrangements = _orders(self._counts.values())
        placed = Counter(mark for cell, mark in self._shown.items() if cell in self._open)
        self.goals = _orders((self._counts - placed).values()) if placed <= self._counts else 0

    def are_boards(self, boards: Array) -> Array:
        valid: Array = (boards[self._walls] == _WALL).all(axis=0)
        for mark, count in self._counts.items():
            valid &= (boards == mark).view(np.uint8).sum(0, np.uint8) == count
        return valid

    def are_goals(self, boards: Array) -> Array:
        matches = np.ones(boards.shape[1], bool)
        for cell, mark in self._shown.items():
            matches &= boards[cell] == mark
        return matches

    def ranks(self, boards: Array) -> Array:
        return self._ranking.of(boards[self._open] if self._walls else boards)

    def moves(self, boards: Array) -> Iterator[Moves]:
        if self._counts[BLANK] == 1:
            return self._moves_of_the_blank(boards)
        return self._moves_of_tiles(boards)

    @cached_property
    def _ranking(self) -> "_Ranking":
        return _Ranking(self._counts)

    def _moves_of_the_blank(self, boards: Array) -> Iterator[Moves]:
        for blank in self._open:
            chosen = np.flatnonzero(boards[blank] == BLANK)
            if not len(chosen):
                continue
            before = boards.take(chosen, axis=1)
            for letter, down, right in HEADINGS:
                moved, here = before.copy(), blank
                for run, there in enumerate(self._line(blank, down, right), 1):
                    moved[here] = moved[there]
                    moved[there] = BLANK
                    here = there
                    yield Moves(chosen, [letter + (str(run) if run > 1 else "")], 0, moved)

    def _moves_of_tiles(self, boards: Array) -> Iterator[Moves]:
        is_blank = boards == BLANK
        single = [mark for mark, count in self._counts.items() if count == 1 and mark != _ANY]
        name_of_mark = np.zeros(256, np.intp)  # 0 for a tile that goes by its cell
        name_of_mark[single] = range(1, len(single) + 1)
        numbers = [str(int(chr(mark), 36)) for mark in single]
        for cell, (letter, down, right) in product(self._open, HEADINGS):
            row, col = divmod(cell, self._cols)
            names = [f"{tile}:{letter}" for tile in (f"r{row + 1}c{col + 1}", *numbers)]
            for there in self._line(cell, down, right):
                chosen = np.flatnonzero(is_blank[there] & ~is_blank[cell])
                if len(chosen):
                    moved = boards.take(chosen, axis=1)
                    moved[there] = moved[cell]
                    moved[cell] = BLANK
                    yield Moves(chosen, names, name_of_mark.take(moved[there]), moved)

    def _line(self, cell: int, down: int, right: int) -> Iterator[int]:
        """The cells that one move can reach in this heading, the nearest first."""
        row, col = divmod(cell, self._cols)
        while True:
            row, col = row + down, col + right
            if col not in range(self._cols) or row * self._cols + col not in self._open:
                return
            yield row * self._cols + col
            if not self._multi:
                return


class _Ranking:
    """A rank is a sum over the cells: the orders of what is left that begin with a smaller mark.

    Two tables give that, and what is left afterwards, for several cells at a step. Both go by what
    is left, numbered in the mixed radix of the counts, and then by the marks of those cells.
    """

    def __init__(self, counts: Counter[int]) -> None:
        self._marks = sorted(counts)
        passed, after = _tables_for_one_cell([counts[mark] for mark in self._marks])
        all_passed, all_after, self._width = passed, after, 1
        while self._width < _MOST_CELLS_TO_A_STEP:
            if all_after.size * len(counts) > _MOST_TABLE_ENTRIES:
                break
            all_passed = (all_passed[..., None] + passed[all_after]).reshape(len(after), -1)
            all_after = after[all_after].reshape(len(after), -1)
            self._width += 1
        self._passed = all_passed.ravel()
        self._after = all_after.ravel() * all_after.shape[1]
        self._start = (len(after) - 1) * all_after.shape[1]

    def of(self, boards: Array) -> Array:
        steps, count = -(-len(boards) // self._width), boards.shape[1]
        # The last step is filled up with the least mark, which passes nothing.
        digits = np.zeros((steps * self._width, count), np.uint8)
        for mark in self._marks[1:]:
            digits[: len(boards)] += (boards >= mark).view(np.uint8)
        codes = digits[:: self._width].astype(np.uint16)
        for place in range(1, self._width):
            codes *= np.uint16(len(self._marks))
            codes += digits[place :: self._width]
        ranks, entries = np.zeros(count, np.int64), np.full(count, self._start)
        for code in codes:
            entries += code
            ranks += self._passed.take(entries, mode="clip")
            entries = self._after.take(entries, mode="clip")
        return ranks


def _tables_for_one_cell(counts: list[int]) -> tuple[Array, Array]:
    """By what is left and by the next mark: the orders passed over, and what is left then."""
    shape = [count + 1 for count in counts]
    left = np.indices(shape, np.uint8).reshape(len(shape), -1).T
    strides = [prod(shape[mark + 1 :]) for mark in range(len(shape))]
    after = np.where(left > 0, np.arange(len(left))[:, None] - strides, 0)
    orders = np.array([_orders(some) for some in left.tolist()], np.int64)
    beginning_so = np.where(left > 0, orders[after], 0)
    return beginning_so.cumsum(axis=1) - beginning_so, after


def _orders(counts: Iterable[int]) -> int:
    """The ways to put so many marks of each kind in a row."""
    counts = list(counts)
    return factorial(sum(counts)) // prod(map(factorial, counts))
