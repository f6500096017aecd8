"""Which means answers a board: the rules alone, else a table, else the solver."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, repeat
from math import ceil, inf
from typing import Self

import numpy as np

from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.table import BEYOND_DEPTH, UNREACHABLE, Table
from slidedb.errors import (
    BeyondDepthError,
    InputError,
    MissingDatasetError,
    MissingExtraError,
    NoRoomError,
    SlideDBError,
    SolveTimeoutError,
    message_of,
)
from slidedb.puzzle.arrays import Array, marked, places, stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.classic.estimates import linear_conflict, manhattan
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.moves import Metric, MoveLists, Paths, Steps
from slidedb.puzzle.one_blank import move_codes, move_name
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.cluster import Cluster
from slidedb.runtime.progress import Progress, log, silent
from slidedb.search.from_board import paths_from
from slidedb.search.ranked import NoGoalsError
from slidedb.solver.compiling import require_numba
from slidedb.solver.ladder import MAX_SOLVER_CELLS
from slidedb.solver.optimal import Outcome, solve_boards, solve_on_cluster
from slidedb.solver.quick import MAX_QUICK_CELLS, quick_path
from slidedb.wording import function, offline, online, option

Errors = dict[int, SlideDBError]
"""By a board's place in its batch."""
_ARRANGEMENTS_PER_BOARD = 20_000  # listing so many costs about what a search from a board does
_ALWAYS_CHEAP_CELLS = 16
_OR_AT_RANDOM = ': use "Deal at random"'
_HOPELESS_GAP = 24  # between a path and the estimate, which a frugal search will not close


class Oracle:
    """Errors about a puzzle or a board are returned, so that they cost no other answer.

    An unknown distance is `BEYOND_DEPTH`. A board's *ceiling* is the greatest distance that is of
    interest: one that is shown to lie past it may stay unknown, which spares a search.
    """

    def __init__(
        self,
        catalog: Catalog,
        timeout: float | None = None,
        progress: Progress = silent,
        frugal: bool = False,
        cluster: Cluster | None = None,
        memory: int | None = None,
    ) -> None:
        """A `frugal` one gives up on any search after about a second's work.

        `memory` is the most that the solver's tables may take.
        """
        if timeout is not None and not timeout >= 0:
            raise InputError(f"the timeout must be 0 seconds or more, not {timeout}")
        self.catalog, self._timeout, self._progress = catalog, timeout, progress
        self._frugal, self._has_cluster, self._memory = frugal, cluster is not None, memory
        self._solve: Callable[..., Iterator[list[Outcome]]]
        self._solve = partial(solve_on_cluster, cluster) if cluster else solve_boards
        self._found: dict[Puzzle, Table | InputError | None] = {}

    def table(self, puzzle: Puzzle, boards: int = 1) -> Table | None:
        """The first call settles whether one is worth working out, for so many boards."""
        found = self._find(puzzle, boards)
        return None if isinstance(found, InputError) else found

    def without_table(self, puzzle: Puzzle) -> Self:
        """One like this that searches for all of this puzzle's answers."""
        other = copy(self)
        other._found = {puzzle: None}
        return other

    def look_up(
        self, puzzle: Puzzle, boards: Array, with_paths: bool = False
    ) -> tuple[Array, MoveLists]:
        """The distances that need no search, and if wanted the first shortest path of each."""
        no_paths = MoveLists(np.zeros(0, np.int32), np.zeros(len(boards), np.int64))
        reachable = puzzle.reachable(boards)
        may_reach = np.ones(len(boards), bool) if reachable is None else reachable
        table = self.table(puzzle, len(boards)) if may_reach.any() else None
        if table is None:
            return np.where(may_reach, BEYOND_DEPTH, UNREACHABLE), no_paths
        found, paths = table.paths(boards) if with_paths else (table.distances(boards), no_paths)
        return found.astype(np.int64), paths

    def distances(
        self, puzzle: Puzzle, boards: Array, ceilings: Array | None = None
    ) -> tuple[Array, Errors]:
        """Each board's distance, or `UNREACHABLE`, by whatever means it takes."""
        distances, _ = self.look_up(puzzle, boards)
        searched, errors = self._search_unknown(puzzle, boards, distances, ceilings)
        distances[list(searched)] = list(map(len, searched.values()))
        return distances, errors

    def first_paths(
        self, puzzle: Puzzle, boards: Array, ceilings: Array | None = None
    ) -> tuple[Array, MoveLists]:
        """Which boards have a path within their ceilings, and the first shortest one of each.

        Raises where that cannot be told.
        """
        distances, _ = self.look_up(puzzle, boards)
        searched, errors = self._search_unknown(puzzle, boards, distances, ceilings)
        raise_first(errors)
        within = marked(searched, len(boards)) | (distances >= 0)
        if ceilings is not None:
            within &= distances <= ceilings
        _, paths = self.look_up(puzzle, boards[within], with_paths=True)
        were_searched = np.flatnonzero(distances[within] < 0)
        return within, paths.replacing(were_searched, MoveLists.of(searched.values()))

    def nearer(self, puzzle: Puzzle, boards: Array, distances: Array) -> tuple[Steps, Errors]:
        """The moves that get nearer, from boards that are at these distances."""
        table = self.table(puzzle)
        if table and (distances < len(table.layers)).all():
            return table.nearer(boards), {}
        steps = puzzle.steps(boards)
        steps = steps[distances[steps.rows] > 0]
        wanted = distances[steps.rows] - 1
        found, errors = self.distances(puzzle, steps.boards, wanted)
        return steps[found == wanted], {int(steps.rows[at]): error for at, error in errors.items()}

    def why_no_search(self, puzzle: Puzzle, fast: bool = False) -> SlideDBError | None:
        """What keeps a search from a board that the table lacks."""
        if isinstance(table := self._find(puzzle), InputError):
            return table
        if not isinstance(puzzle, ClassicPuzzle):
            return None
        if not fast:
            return self._why_no_proof(puzzle, table)
        if puzzle.size.cells > MAX_QUICK_CELLS:
            return InputError(
                f"{puzzle.size} is too large to solve: the limit is {MAX_QUICK_CELLS} cells"
            )
        return None

    def search(
        self,
        tasks: Sequence[tuple[Puzzle, Board]],
        listed_paths: int | None = None,
        ceilings: Sequence[int] | None = None,
        frugal: bool = False,
    ) -> Iterator[list[Paths]]:
        """What a search finds for each board, in order and as it becomes known.

        Only here is the solver chosen. Any other puzzle is searched breadth first, on this machine.
        """

        def solver_metric(place: int) -> Metric | None:
            puzzle = tasks[place][0]
            return puzzle.metric if isinstance(puzzle, ClassicPuzzle) else None

        for metric, run in groupby(range(len(tasks)), solver_metric):
            numbers = list(run)
            some = [tasks[number] for number in numbers]
            limits = None if ceilings is None else [ceilings[number] for number in numbers]
            if metric:
                yield from self._by_solver(some, listed_paths, limits, frugal or self._frugal)
                continue
            for (puzzle, board), ceiling in zip(some, limits or repeat(inf), strict=False):
                yield [self._from_board(puzzle, board, listed_paths, ceiling)]

    def quick_path(self, puzzle: Puzzle, board: Board) -> Paths:
        """A path for a board that the table lacks: the shortest, where that is cheap to prove."""
        if not isinstance(puzzle, ClassicPuzzle):
            return self._from_board(puzzle, board)
        table = self.table(puzzle)
        bound = max(len(table.layers) if table else 0, _least_moves(puzzle, board))
        path = _placed_path(puzzle, board) if puzzle.size.cells > _ALWAYS_CHEAP_CELLS else None
        is_hopeless = path is not None and len(path) - bound > _HOPELESS_GAP
        if not is_hopeless and not self.why_no_search(puzzle):
            ((found,),) = self.search([(puzzle, board)], frugal=True)
            if found.listed:
                return found
            bound = max(bound, found.lower_bound)
        if path is None:
            path = _placed_path(puzzle, board)
        if puzzle.alternates:
            bound += (len(path) - bound) % 2  # all paths have one parity
        return Paths([path], 1, bound)

    def _by_solver(
        self,
        tasks: Sequence[tuple[Puzzle, Board]],
        listed_paths: int | None,
        ceilings: Sequence[int] | None,
        frugal: bool,
    ) -> Iterator[list[Paths]]:
        lots = self._solve(
            [(board, puzzle.goal) for puzzle, board in tasks],
            metric=tasks[0][0].metric,
            listed_paths=listed_paths,
            ceilings=ceilings,
            frugal=frugal,
            timeout=self._timeout,
            memory=self._memory,
            progress=self._progress,
        )
        for lot in lots:
            yield [
                Paths(list(map(move_codes, found.paths)), found.solutions, found.lower_bound)
                for found in lot
            ]

    def _from_board(
        self, puzzle: Puzzle, board: Board, listed_paths: int | None = None, ceiling: float = inf
    ) -> Paths:
        if self._has_cluster:
            log.info("Only the classic puzzle is solved on a cluster. This one is searched here.")
            self._has_cluster = False  # once is enough
        seconds = inf if self._timeout is None else self._timeout
        found = paths_from(puzzle, stack([board], board.size)[0], listed_paths, ceiling, seconds)
        if found.obstacle is None:
            return found
        advice = message_of(found.obstacle) + " " + self.catalog.advice(puzzle)
        return replace(found, obstacle=NoRoomError(advice))

    def _search_unknown(
        self, puzzle: Puzzle, boards: Array, distances: Array, ceilings: Array | None
    ) -> tuple[dict[int, Sequence[int]], Errors]:
        """By place, the first shortest path of each board that a lookup has left unknown.

        Those that turn out to have none are marked so in `distances`.
        """
        unknown = distances == BEYOND_DEPTH
        if ceilings is not None and unknown.any() and (table := self.table(puzzle)):
            unknown &= ceilings >= len(table.layers)
        if not unknown.any():
            return {}, {}
        if obstacle := self.why_no_search(puzzle):
            return {}, dict.fromkeys(places(unknown), obstacle)
        limits = None
        if ceilings is not None:
            if isinstance(puzzle, ClassicPuzzle) and puzzle.metric == "single":
                unknown &= linear_conflict(boards, puzzle.goal) <= ceilings
            limits = ceilings[unknown].tolist()
        tasks = [(puzzle, board) for board in puzzle.boards(boards[unknown])]
        outcomes = chain.from_iterable(self.search(tasks, ceilings=limits))
        paths: dict[int, Sequence[int]] = {}
        errors: Errors = {}
        for place, found in zip(places(unknown), outcomes, strict=True):
            if found.listed:
                paths[place] = found.listed[0]
            elif found.is_unreachable:
                distances[place] = UNREACHABLE
            elif ceilings is None or found.lower_bound <= ceilings[place]:
                errors[place] = why_unsolved(found)
        return paths, errors

    def _why_no_proof(self, puzzle: ClassicPuzzle, table: Table | None) -> SlideDBError | None:
        if table and self.catalog.only:
            return beyond_depth(table)
        most_cells = MAX_SOLVER_CELLS[puzzle.metric]
        if puzzle.metric == "multi" and (puzzle.size.cells > most_cells or _missing_numba()):
            if table:
                return beyond_depth(table)
            needs = f"above {most_cells} cells, or above ten without the solver extra, "
            lack = needs + "the multi-tile metric needs a dataset. " + self.catalog.advice(puzzle)
            plain = f"where a move is a run of tiles, {puzzle.size} is too large to work out here"
            return MissingDatasetError(online(lack, player=plain + _OR_AT_RANDOM))
        if puzzle.size.cells > most_cells:
            too_large = f"{puzzle.size} is too large to solve: the limit is {most_cells} cells."
            quick = " " + option("fast", True) + " gives a path up to 20x20, and "
            others = offline(quick + function("check") + " takes any size.")
            plain = f"{puzzle.size} is too large for its distances to be known" + _OR_AT_RANDOM
            return InputError(online(too_large + others, player=plain))
        return _missing_numba()

    def _find(self, puzzle: Puzzle, boards: int = 1) -> Table | InputError | None:
        if puzzle not in self._found:
            try:
                most = puzzle.arrangements or (boards - 1) * _ARRANGEMENTS_PER_BOARD
                self._found[puzzle] = self.catalog.find(puzzle, most)
            except NoGoalsError:  # a search from each board finds it unreachable
                self._found[puzzle] = None
            except InputError as error:  # the dataset that was named is of another puzzle
                self._found[puzzle] = error
        return self._found[puzzle]


def _missing_numba() -> MissingExtraError | None:
    try:
        require_numba()
    except MissingExtraError as error:
        return error
    return None


def _least_moves(puzzle: ClassicPuzzle, board: Board) -> int:
    boards = stack([board], board.size)
    if puzzle.metric == "single":
        return int(linear_conflict(boards, puzzle.goal)[0])
    longest_run = max(board.size.rows, board.size.cols) - 1
    return ceil(int(manhattan(boards, puzzle.goal)[0]) / longest_run)


def _placed_path(puzzle: ClassicPuzzle, board: Board) -> list[int]:
    steps = quick_path(board, puzzle.goal)
    if puzzle.metric == "single":
        return move_codes(steps)
    return move_codes(move_name(way, len(list(run))) for way, run in groupby(steps))


def raise_first(errors: Errors) -> None:
    if errors:
        raise errors[min(errors)]


def why_unsolved(found: Paths) -> SlideDBError:
    """For a search that stopped with no path, and no proof that there is none."""
    return found.obstacle or SolveTimeoutError(found.lower_bound)


def beyond_depth(table: Table) -> BeyondDepthError:
    beyond = (
        f"the board is reachable, but more than {table.depth_limit} moves from the goal, which is "
        "the dataset's depth limit."
        + offline(" Build one with a larger " + option("max_depth") + ".")
    )
    plain = f"this server knows distances up to {table.depth_limit} only" + _OR_AT_RANDOM
    return BeyondDepthError(online(beyond, player=plain))
