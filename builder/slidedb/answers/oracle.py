"""Exact answers for any board: by parity, else from a table, else by search."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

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
    UnreachableBoardError,
)
from slidedb.puzzle.arrays import Array, islands, stack, unstack
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import goal_label
from slidedb.puzzle.parity import island
from slidedb.runtime.progress import Progress, silent

MAX_LISTED_PATHS = 10_000

Question = tuple[Board, Puzzle]


@dataclass(slots=True)
class Found:
    """A shortest path as the blank's moves. On request, their number and the first of them all."""

    moves: tuple[str, ...]
    solutions: int | None = None
    paths: tuple[tuple[str, ...], ...] | None = None


class Oracle:
    """A board with no answer gets an error in its place, so that it costs no other answer."""

    def __init__(
        self, catalog: Catalog, timeout: float | None = None, progress: Progress = silent
    ) -> None:
        if timeout is not None and not timeout >= 0:
            raise InputError(f"the timeout must be 0 seconds or more, not {timeout}")
        self._catalog, self._timeout, self._progress = catalog, timeout, progress

    def paths(
        self, questions: Sequence[Question], all_paths: bool = False
    ) -> Iterator[Found | SlideDBError]:
        """One answer for each question, in order, each as soon as it is known."""
        answers: dict[int, Found | SlideDBError | None] = {}
        for puzzle, places in places_by_puzzle(puzzle for _, puzzle in questions).items():
            boards = [questions[place][0] for place in places]
            answers.update(zip(places, self._look_up(puzzle, boards, all_paths), strict=True))
        left = [question for place, question in enumerate(questions) if answers[place] is None]
        with closing(self._search(left, all_paths)) as searched:
            for place in range(len(questions)):
                yield answers[place] or next(searched)

    def distances(
        self, puzzle: Puzzle, boards: Array, ceilings: Array | None = None
    ) -> list[int | SlideDBError]:
        """Each board's distance, or `UNREACHABLE`.

        A board that a table shows to lie past its ceiling gets `BEYOND_DEPTH` with no search.
        """
        known = np.full(len(boards), UNREACHABLE)
        open_rows = islands(boards, puzzle.size) == island(puzzle.goal)
        if open_rows.any() and isinstance(table := self._table(puzzle), DistanceTable):
            known = table.distances(boards)
            open_rows = known == BEYOND_DEPTH
            if ceilings is not None:
                open_rows &= ceilings >= len(table.layers)
        distances: list[int | SlideDBError] = known.tolist()
        questions = [(board, puzzle) for board in unstack(boards[open_rows], puzzle.size)]
        for row, found in zip(np.flatnonzero(open_rows), self.paths(questions), strict=True):
            distances[row] = len(found.moves) if isinstance(found, Found) else found
        return distances

    def _table(self, puzzle: Puzzle) -> DistanceTable | InputError | None:
        try:
            return self._catalog.find(puzzle)
        except InputError as error:
            return error

    def _look_up(
        self, puzzle: Puzzle, boards: list[Board], all_paths: bool
    ) -> Iterator[Found | SlideDBError | None]:
        """None where it takes a search."""
        cells = stack(boards, puzzle.size)
        reachable = islands(cells, puzzle.size) == island(puzzle.goal)
        table = self._table(puzzle) if reachable.any() else None
        paths = iter(table.paths(cells[reachable]) if isinstance(table, DistanceTable) else ())
        for board, reaches in zip(boards, reachable.tolist(), strict=True):
            if not reaches:
                goal = goal_label(puzzle.goal)
                yield UnreachableBoardError(f"no moves lead from {board} to the goal {goal}")
            elif isinstance(table, InputError):
                yield table
            elif table and (moves := next(paths)) is not None:
                yield Found(moves, *(table.all_paths(board, MAX_LISTED_PATHS) if all_paths else ()))
            else:
                yield self._why_no_search(puzzle, table)

    def _why_no_search(self, puzzle: Puzzle, table: DistanceTable | None) -> SlideDBError | None:
        from slidedb.solver.optimal import MAX_SOLVER_CELLS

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
                "`slidedb check` takes any size."
            )
        return None

    def _search(
        self, questions: Sequence[Question], all_paths: bool
    ) -> Generator[Found | SlideDBError, None, None]:
        from slidedb.solver.optimal import solve_boards

        rounds = solve_boards(
            [(board, puzzle.goal) for board, puzzle in questions],
            timeout=self._timeout,
            listed_paths=MAX_LISTED_PATHS if all_paths else None,
            progress=self._progress,
        )
        try:
            for outcome in (outcome for finished in rounds for outcome in finished):
                if not outcome.paths:
                    yield SolveTimeoutError(outcome.lower_bound)
                elif all_paths:
                    yield Found(outcome.paths[0], outcome.solutions, outcome.paths)
                else:
                    yield Found(outcome.paths[0])
        except MissingExtraError as error:
            yield from [error] * len(questions)


def beyond_depth(table: DistanceTable) -> BeyondDepthError:
    return BeyondDepthError(
        f"the board is reachable, but more than {table.depth_limit} moves from the goal, which is "
        "the dataset's depth limit. Build one with a larger --max-depth."
    )


def places_by_puzzle(puzzles: Iterable[Puzzle]) -> dict[Puzzle, list[int]]:
    """Where each puzzle occurs, so that its boards can be looked up together."""
    places: dict[Puzzle, list[int]] = defaultdict(list)
    start = 0
    for puzzle, run in groupby(puzzles):  # a run of one puzzle is hashed once
        end = start + len(list(run))
        places[puzzle] += range(start, end)
        start = end
    return places
