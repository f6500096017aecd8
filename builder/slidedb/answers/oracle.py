"""Which means answers a board: parity, else a table, else the solver."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.lookup import BEYOND_DEPTH, UNREACHABLE, DistanceTable
from slidedb.errors import (
    BeyondDepthError,
    InputError,
    MissingDatasetError,
    MissingExtraError,
    SlideDBError,
    SolveTimeoutError,
)
from slidedb.puzzle.arrays import Array, islands, unstack
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.parity import island
from slidedb.runtime.progress import Progress, silent
from slidedb.solver.compiling import require_numba
from slidedb.solver.optimal import MAX_SOLVER_CELLS, Outcome, solve_boards
from slidedb.wording import function, option


class Oracle:
    """Errors about a puzzle or a board are returned, so that they cost no other answer."""

    def __init__(
        self, catalog: Catalog, timeout: float | None = None, progress: Progress = silent
    ) -> None:
        if timeout is not None and not timeout >= 0:
            raise InputError(f"the timeout must be 0 seconds or more, not {timeout}")
        self._catalog, self._timeout, self._progress = catalog, timeout, progress
        self._found: dict[Puzzle, DistanceTable | InputError | None] = {}

    def table(self, puzzle: Puzzle) -> DistanceTable | None:
        found = self._find(puzzle)
        return None if isinstance(found, InputError) else found

    def why_no_search(self, puzzle: Puzzle) -> SlideDBError | None:
        """What keeps the solver from a board that the table lacks."""
        if isinstance(table := self._find(puzzle), InputError):
            return table
        if table and (self._catalog.only or puzzle.metric == "multi"):
            return beyond_depth(table)
        if puzzle.metric == "multi":
            return MissingDatasetError(
                "above ten cells, the multi-tile metric needs a dataset. "
                + self._catalog.advice(puzzle)
            )
        if puzzle.size.cells > MAX_SOLVER_CELLS:
            return InputError(
                f"{puzzle.size} is too large to solve: the limit is {MAX_SOLVER_CELLS} cells. "
                f"{function('check')} takes any size."
            )
        try:
            require_numba()
        except MissingExtraError as error:
            return error
        return None

    def search(
        self, tasks: Sequence[tuple[Board, Board]], listed_paths: int | None = None
    ) -> Iterator[list[Outcome]]:
        """The solver's outcome for each (board, goal), in order and as they become known."""
        return solve_boards(
            tasks, timeout=self._timeout, listed_paths=listed_paths, progress=self._progress
        )

    def distances(
        self, puzzle: Puzzle, boards: Array, ceilings: Array | None = None
    ) -> tuple[Array, dict[int, SlideDBError]]:
        """Each board's distance, `UNREACHABLE` or `BEYOND_DEPTH`, and the errors by position.

        A board that a table shows to lie past its ceiling is `BEYOND_DEPTH` with no search.
        """
        unknown = islands(boards, puzzle.size) == island(puzzle.goal)
        distances = np.where(unknown, BEYOND_DEPTH, UNREACHABLE)
        if unknown.any() and (table := self.table(puzzle)):
            distances[:] = table.distances(boards)
            unknown = distances == BEYOND_DEPTH
            if ceilings is not None:
                unknown &= ceilings >= len(table.layers)
        if not (places := np.flatnonzero(unknown).tolist()):
            return distances, {}
        if obstacle := self.why_no_search(puzzle):
            return distances, dict.fromkeys(places, obstacle)
        errors: dict[int, SlideDBError] = {}
        tasks = [(board, puzzle.goal) for board in unstack(boards[unknown], puzzle.size)]
        for place, outcome in zip(places, chain.from_iterable(self.search(tasks)), strict=True):
            if outcome.paths:
                distances[place] = outcome.lower_bound
            else:
                errors[place] = SolveTimeoutError(outcome.lower_bound)
        return distances, errors

    def _find(self, puzzle: Puzzle) -> DistanceTable | InputError | None:
        if puzzle not in self._found:
            try:
                self._found[puzzle] = self._catalog.find(puzzle)
            except InputError as error:  # the dataset that was named is of another puzzle
                self._found[puzzle] = error
        return self._found[puzzle]


def beyond_depth(table: DistanceTable) -> BeyondDepthError:
    return BeyondDepthError(
        f"the board is reachable, but more than {table.depth_limit} moves from the goal, which is "
        f"the dataset's depth limit. Build one with a larger {option('max_depth')}."
    )
