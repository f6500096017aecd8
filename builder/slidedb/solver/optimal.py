"""Proven shortest paths for boards that have no table of distances."""

import math
import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass

from slidedb.errors import InputError, UnreachableBoardError
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.parity import island
from slidedb.runtime.machine import thread_count
from slidedb.runtime.progress import Progress, silent
from slidedb.solver import kernels
from slidedb.solver.bounds import pattern_databases
from slidedb.solver.crew import in_order
from slidedb.solver.ida import Search
from slidedb.solver.native import prepare

MAX_SOLVER_CELLS = 100

_SLICE_NODES = 200_000  # between looks at the clock and at Ctrl-C
# Up to so many cells, linear conflicts get so many nodes before pattern databases take over.
# The larger the board, the less these gain. Past the last size they are not used.
_HEAD_STARTS = ((16, 50_000), (25, 2_000_000), (49, 20_000_000))


@dataclass(frozen=True)
class Outcome:
    """What the search of one board proved."""

    moves: tuple[str, ...] | None
    """The first optimal path in the order U, D, L, R. None if time ran out."""
    lower_bound: int
    """No path is shorter. It equals `len(moves)` when solved."""
    nodes: int
    solutions: int | None = None
    """With `all_paths`: the exact number of optimal paths."""
    paths: tuple[tuple[str, ...], ...] | None = None
    """With `all_paths`: the first `max_paths` of them."""


def solve_boards(
    tasks: Sequence[tuple[Board, Board]],
    *,
    timeout: float | None = None,
    all_paths: bool = False,
    max_paths: int = 10_000,
    threads: int | None = None,
    progress: Progress = silent,
) -> Generator[Outcome, None, None]:
    """Solve each (board, goal) in the single metric, and yield the outcomes in order.

    `timeout` is the seconds of search for each board, without compiling and building tables.
    Closing the generator stops all work. InputError, UnreachableBoardError and MissingExtraError
    are raised by this call, before any search.
    """
    workers = thread_count(threads)
    if timeout is not None and not timeout >= 0:
        raise InputError(f"the timeout must be at least 0 seconds, not {timeout}")
    if max_paths < 0:
        raise InputError(f"max_paths must be at least 0, not {max_paths}")
    for board, goal in tasks:
        _check(board, goal)
    if tasks:
        prepare(kernels.descend, kernels.expand_layer)  # here, where Ctrl-C can interrupt it

    def solve(task: tuple[Board, Board], report: Progress) -> Outcome:
        board, goal = task
        search = Search(board, goal, all_paths, max_paths)
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        switch_at = _nodes_before_tables(goal.size)
        while not search.solved:
            if search.nodes >= switch_at:
                paused = time.monotonic()
                search.use_tables(*pattern_databases(goal.size, goal.blank, workers, report))
                deadline += time.monotonic() - paused
                switch_at = math.inf
            search.advance(int(min(_SLICE_NODES, switch_at - search.nodes)))
            if not search.solved and time.monotonic() >= deadline:
                return Outcome(None, search.bound, search.nodes)
            report(f"Searching, at least {search.bound} moves", search.nodes, None)
        every = (search.solutions, tuple(search.paths[:max_paths])) if all_paths else (None, None)
        return Outcome(search.paths[0], search.bound, search.nodes, *every)

    return in_order(solve, tasks, workers, progress)


def _nodes_before_tables(size: Size) -> float:
    return next((nodes for cells, nodes in _HEAD_STARTS if size.cells <= cells), math.inf)


def _check(board: Board, goal: Board) -> None:
    if board.size != goal.size:
        raise InputError(f"a {board.size} board cannot reach a {goal.size} goal")
    if board.size.cells > MAX_SOLVER_CELLS:
        raise InputError(
            f"a {board.size} board has {board.size.cells} cells, "
            f"and the solver takes at most {MAX_SOLVER_CELLS}"
        )
    if island(board) != island(goal):
        raise UnreachableBoardError(f"no moves lead from {board} to {goal}")
