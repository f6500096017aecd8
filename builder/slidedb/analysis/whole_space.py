"""Going through every state of a puzzle, for the questions that need them all."""

from collections.abc import Iterator

from slidedb.dataset.catalog import MAX_SHORT_JOB_CELLS, Catalog
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS, memory_table
from slidedb.errors import BeyondDepthError, InputError, MissingDatasetError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.definition import Puzzle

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
    if puzzle.size.cells > MAX_SHORT_JOB_CELLS:
        raise InputError(
            f"{purpose} needs every state, and {puzzle.size} has too many: "
            f"choose a size of at most {MAX_SHORT_JOB_CELLS} cells"
        )
    raise MissingDatasetError(f"{purpose} needs a complete dataset. {catalog.advice(puzzle)}")


def slices(table: DistanceTable) -> Iterator[tuple[Array, Array]]:
    """The boards and distances of all states, a few at a time."""
    for batch in table.scan(lambda states: states):
        for start in range(0, len(batch.ranks), _SLICE):
            rows = slice(start, start + _SLICE)
            yield batch.boards(rows), batch.distances[rows]
