"""Which means answers a board: parity, else a table, else the solver."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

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
from slidedb.puzzle.arrays import Array, blanks, islands, legal_moves, make_moves, unstack
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.estimates import linear_conflict
from slidedb.puzzle.parity import island
from slidedb.puzzle.sequences import MoveLists
from slidedb.runtime.cluster import Cluster
from slidedb.runtime.progress import Progress, silent
from slidedb.solver.compiling import require_numba
from slidedb.solver.on_cluster import solve_on_cluster
from slidedb.solver.optimal import MAX_SOLVER_CELLS, Outcome, solve_boards
from slidedb.wording import function, option


class Oracle:
    """Errors about a puzzle or a board are returned, so that they cost no other answer."""

    def __init__(
        self,
        catalog: Catalog,
        timeout: float | None = None,
        progress: Progress = silent,
        frugal: bool = False,
        cluster: Cluster | None = None,
    ) -> None:
        """A `frugal` one gives up on any search after about a second's work."""
        if timeout is not None and not timeout >= 0:
            raise InputError(f"the timeout must be 0 seconds or more, not {timeout}")
        self._catalog, self._timeout, self._progress = catalog, timeout, progress
        self._frugal = frugal
        self._solve: Callable[..., Iterator[list[Outcome]]]
        self._solve = partial(solve_on_cluster, cluster) if cluster else solve_boards
        self._found: dict[Puzzle, DistanceTable | InputError | None] = {}

    def table(self, puzzle: Puzzle) -> DistanceTable | None:
        found = self._find(puzzle)
        return None if isinstance(found, InputError) else found

    def wrong_dataset(self, puzzle: Puzzle) -> InputError | None:
        """The error, if the dataset that was named is of another puzzle."""
        found = self._find(puzzle)
        return found if isinstance(found, InputError) else None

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
                f"{option('fast', True)} gives a path up to 20x20, "
                f"and {function('check')} takes any size."
            )
        try:
            require_numba()
        except MissingExtraError as error:
            return error
        return None

    def search(
        self, tasks: Sequence[tuple[Board, Board]], **limits: Any
    ) -> Iterator[list[Outcome]]:
        """The solver's outcome for each (board, goal), in order and as they become known."""
        limits = {"frugal": self._frugal, **limits}
        return self._solve(tasks, timeout=self._timeout, progress=self._progress, **limits)

    def distances(
        self, puzzle: Puzzle, boards: Array, ceilings: Array | None = None
    ) -> tuple[Array, dict[int, SlideDBError]]:
        """Each board's distance, `UNREACHABLE` or `BEYOND_DEPTH`, and the errors by position.

        A board that is shown to lie past its ceiling may be `BEYOND_DEPTH`, which spares a search.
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
        outcomes = self._outcomes(
            puzzle, boards[unknown], None if ceilings is None else ceilings[unknown]
        )
        for place, outcome in zip(places, outcomes, strict=True):
            if outcome.paths:
                distances[place] = outcome.lower_bound
            elif ceilings is None or outcome.lower_bound <= ceilings[place]:
                errors[place] = SolveTimeoutError(outcome.lower_bound)
        return distances, errors

    def first_paths(
        self, puzzle: Puzzle, boards: Array, ceilings: Array
    ) -> tuple[Array, MoveLists]:
        """Which reachable boards lie within their ceilings, and the first shortest path of each.

        Raises where that cannot be told.
        """
        if (table := self.table(puzzle)) and table.depth_limit is None:
            within = table.distances(boards) <= ceilings
            return within, table.paths(boards[within])[1]
        if obstacle := self.why_no_search(puzzle):
            raise obstacle
        within = linear_conflict(boards, puzzle.goal) <= ceilings
        paths: list[tuple[str, ...]] = []
        outcomes = self._outcomes(puzzle, boards[within], ceilings[within])
        for place, outcome in zip(np.flatnonzero(within), outcomes, strict=True):
            if not outcome.paths and outcome.lower_bound <= ceilings[place]:
                raise SolveTimeoutError(outcome.lower_bound)
            within[place] = bool(outcome.paths)
            paths += outcome.paths
        return within, MoveLists.of(paths)

    def optimal_moves(
        self, puzzle: Puzzle, boards: Array, distances: Array
    ) -> tuple[Array, dict[int, SlideDBError]]:
        """By reachable board and move, whether it gets nearer. Errors are by position."""
        table, moves = self.table(puzzle), puzzle.moves
        masks = table.optimal_masks(boards) if table and len(boards) else np.full(len(boards), -1)
        optimal, unknown = masks[:, None] >> np.arange(len(moves)) & 1 == 1, masks < 0
        optimal[unknown] = False
        legal = legal_moves(puzzle.size, moves)[blanks(boards)]
        rows, chosen = np.nonzero(legal & (unknown & (distances > 0))[:, None])
        after = make_moves(boards[rows], puzzle.size, moves, chosen)
        found, errors = self.distances(puzzle, after, distances[rows] - 1)
        optimal[rows, chosen] = found == distances[rows] - 1
        return optimal, {int(rows[place]): error for place, error in errors.items()}

    def _outcomes(self, puzzle: Puzzle, boards: Array, ceilings: Array | None) -> Iterator[Outcome]:
        tasks = [(board, puzzle.goal) for board in unstack(boards, puzzle.size)]
        limits = None if ceilings is None else ceilings.tolist()
        return chain.from_iterable(self.search(tasks, ceilings=limits))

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
