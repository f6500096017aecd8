"""Going through every state of a puzzle, for the questions that need them all."""

from collections.abc import Iterator

import numpy as np

from slidedb.dataset.catalog import MAX_COMPLETE_CELLS, Catalog
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS, memory_table
from slidedb.errors import BeyondDepthError, InputError, MissingDatasetError
from slidedb.puzzle.arrays import Array, blanks
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import route, slide
from slidedb.puzzle.ranking import rank

_SLICE = 1 << 16  # small enough for the cache


def complete_table(catalog: Catalog, puzzle: Puzzle, purpose: str) -> DistanceTable:
    """The table of every state. One with a depth limit is never taken for it."""
    if not catalog.only and puzzle.size.cells <= MAX_MEMORY_CELLS:
        return memory_table(puzzle)
    table = catalog.find(puzzle)
    if table and table.depth_limit is None:
        return table
    if table and catalog.only:
        raise BeyondDepthError(
            f"{purpose} needs every state, and the dataset covers only those within "
            f"{table.depth_limit} moves of the goal"
        )
    if puzzle.size.cells > MAX_COMPLETE_CELLS:
        raise InputError(
            f"{purpose} needs every state, and {puzzle.size} has too many: "
            f"choose a size of at most {MAX_COMPLETE_CELLS} cells"
        )
    raise MissingDatasetError(f"{purpose} needs a complete dataset. {catalog.advice(puzzle)}")


def slices(table: DistanceTable) -> Iterator[tuple[Array, Array]]:
    """The boards and distances of all states, a few at a time."""
    for batch in table.scan():
        for start in range(0, len(batch.ranks), _SLICE):
            rows = slice(start, start + _SLICE)
            yield batch.boards(rows), batch.distances[rows]


def state_numbers(boards: Array) -> Array:
    """Numbers from 0, with no gaps, for the states of one island. Parity fixes two of the tiles."""
    cells = boards.shape[1]
    return _numbers(boards[boards > 0].reshape(-1, cells - 1), blanks(boards))


def neighbour_numbers(boards: Array, numbers: Array, puzzle: Puzzle) -> Array:
    """By move, the number of each board's neighbour, or its own where the move is illegal."""
    size, found = puzzle.size, np.tile(numbers, (len(puzzle.moves), 1))
    blank_cells = numbers % size.cells
    for blank in range(size.cells):
        rows = np.flatnonzero(blank_cells == blank)
        by_cell = np.ascontiguousarray(boards[rows].T)
        for place, move in enumerate(puzzle.moves):
            if not route(size, blank, move):
                continue
            sources = list(range(size.cells))
            end = slide(sources, size, blank, move)
            del sources[end]
            if move[0] in "LR":  # the tiles keep their order
                found[place, rows] += end - blank
            else:
                found[place, rows] = _numbers(by_cell[sources].T, end)
    return found


def _numbers(tiles: Array, blank: Array | int) -> Array:
    count = tiles.shape[1]
    numbers: Array = rank(tiles[:, :-2] - np.uint8(1), count) * (count + 1) + blank
    return numbers
