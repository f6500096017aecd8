"""The one numbering of an island's states: from 0 and with no gaps, in the order of their keys.

It is the row number in a complete dataset. Parity fixes the order of the last two tiles, so half
of any run of permutations lies on the island.
"""

import numpy as np

from slidedb.puzzle.arrays import Array, blanks
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import route, slide
from slidedb.puzzle.ranking import rank

# Of the six orders of the last three cells, three are reachable. These are their places among the
# three, where the blank lies earlier and where it lies among them.
_PLACE_IN_SIX = np.array([[0, 0, 1, 1, 2, 2], [0, 0, 1, 2, 1, 2]])


def state_numbers(boards: Array) -> Array:
    """Each board's place among all the states of its island."""
    ranks = rank(boards)
    sixes = ranks // 6
    blank_is_late = (boards[:, -1] == 0) | (boards[:, -2] == 0) | (boards[:, -3] == 0)
    numbers: Array = 3 * sixes + _PLACE_IN_SIX.take(6 * (blank_is_late - sixes) + ranks)
    return numbers


def numbers_within_cell(boards: Array, blank: int) -> Array:
    """The same order among only the states that, like all these boards, have the blank here."""
    return rank(np.delete(boards, blank, axis=1) - 1) >> 1


def neighbour_numbers(boards: Array, numbers: Array, puzzle: Puzzle) -> Array:
    """By move, the number of each board's neighbour, or its own where the move is illegal."""
    size, found = puzzle.size, np.tile(numbers, (len(puzzle.moves), 1))
    blank_cells = blanks(boards)
    for blank in range(size.cells):
        rows = np.flatnonzero(blank_cells == blank)
        by_cell = np.ascontiguousarray(boards[rows].T)
        for place, move in enumerate(puzzle.moves):
            if route(size, blank, move):
                sources = list(range(size.cells))
                sources[slide(sources, size, blank, move)] = blank
                found[place, rows] = state_numbers(by_cell[sources].T)
    return found
