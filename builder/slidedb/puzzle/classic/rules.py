"""The classic puzzle's answers, and the one numbering of its reachable states."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from slidedb.puzzle.arrays import Array, stack, tile_type
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.classic import estimates, parity
from slidedb.puzzle.classic.island import island
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.one_blank import OneBlankPuzzle, blanks, route, slide
from slidedb.puzzle.ranking import rank, unrank
from slidedb.puzzle.rules import Explanation, Puzzle

# Of the six orders of the last three cells, three are reachable. These are their places among the
# three, where the blank lies earlier and where it lies among them.
_PLACE_IN_SIX = np.array([[0, 0, 1, 1, 2, 2], [0, 0, 1, 2, 1, 2]])


@dataclass(frozen=True)
class ClassicPuzzle(OneBlankPuzzle):
    """Every tile differs, so a board is a permutation, and half of them reach the one goal."""

    DESCRIPTION = "the classic puzzle, with distinct tiles, one blank and a full goal"

    @property
    def arrangements(self) -> int:
        return 2 * self.states

    @property
    def states(self) -> int:
        """Those that reach the goal."""
        return self.size.states

    def goal_boards(self) -> Array:
        return stack([self.goal], self.size)

    def are_goals(self, boards: Array) -> Array:
        same: Array = (boards == self.goal_boards()).all(axis=1)
        return same

    def holds(self, rows: Array) -> Array:
        return parity.are_permutations(rows)

    def reachable(self, boards: Array) -> Array:
        same: Array = parity.islands(boards, self.size) == island(self.goal)
        return same

    def explain(self, boards: Array, goals: Array, goal_of: Array) -> Explanation:
        return parity.explain(boards, self.size, goals, goal_of)

    @property
    def alternates(self) -> bool:
        """A single move changes the colour of the blank's cell."""
        return self.metric == "single"

    def ranks(self, boards: Array) -> Array:
        """Their places among all permutations. Above 20 cells they are modulo 2**64."""
        return rank(boards)

    def boards_of_ranks(self, ranks: Array) -> Array:
        return unrank(ranks, self.size.cells)

    def numbers(self, boards: Array) -> Array:
        """Each reachable board's place among them all, in key order: its row in a full dataset.

        Parity fixes the order of the last two tiles, so half of any run of ranks is reachable.
        """
        ranks = rank(boards)
        sixes = ranks // 6
        blank_is_late = (boards[:, -1] == 0) | (boards[:, -2] == 0) | (boards[:, -3] == 0)
        numbers: Array = 3 * sixes + _PLACE_IN_SIX.take(6 * (blank_is_late - sixes) + ranks)
        return numbers

    def neighbour_numbers(self, boards: Array, numbers: Array) -> Array:
        """By move, the number of each board's neighbour, or its own where the move is illegal."""
        size, blank_cells = self.size, blanks(boards)
        found = np.tile(numbers, (len(self.moves), 1))
        for blank in range(size.cells):
            rows = np.flatnonzero(blank_cells == blank)
            by_cell = np.ascontiguousarray(boards[rows].T)
            for place, move in enumerate(self.moves):
                if route(size, blank, move):
                    sources = list(range(size.cells))  # the cell that each one's tile comes from
                    sources[slide(sources, size, blank, move)] = blank
                    found[place, rows] = self.numbers(by_cell[sources].T)
        return found

    @property
    def standard(self) -> "ClassicPuzzle":
        """Renaming the tiles keeps every distance, so only the cell of the goal's blank matters."""
        return _standard(self.size, self.goal.blank, self.metric)

    def labels_in(self, other: Puzzle) -> Array:
        labels = np.empty(self.size.cells, tile_type(self.size))
        labels[list(self.goal.cells)] = other.goal.cells
        return labels

    @property
    def estimates(self) -> Mapping[str, Callable[[Array], Array]]:
        return {name: partial(of, goal=self.goal) for name, of in estimates.BUILT_IN.items()}


def numbers_within_cell(boards: Array, blank: int) -> Array:
    """The order of `numbers`, among only the states that have their blank where these do."""
    return rank(np.delete(boards, blank, axis=1) - 1) >> 1


@lru_cache(maxsize=256)
def _standard(size: Size, blank: int, metric: Metric) -> ClassicPuzzle:
    tiles = (*range(1, blank + 1), 0, *range(blank + 1, size.cells))
    return ClassicPuzzle(Board(size, tiles), metric)
