"""Proven shortest paths for boards that have no table of distances.

The work goes in short rounds on all cores. Between rounds the calling thread hands over what is
finished and fetches pattern databases, so nothing runs once the caller stops asking.
"""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.runtime.progress import Progress, silent
from slidedb.runtime.threads import Workers
from slidedb.solver.bounds import PatternIndex, pattern_databases
from slidedb.solver.ida import DeepeningSearch

MAX_SOLVER_CELLS = 100

_ROUND_SECONDS = 0.25
_SLICE_NODES = 200_000  # between looks at the clock
# Up to so many cells, linear conflicts get so many nodes before pattern databases take over.
# The larger the board, the less these gain. Past the last size they are not used.
_HEAD_STARTS = ((16, 50_000), (25, 2_000_000), (49, 20_000_000))

_Databases = dict[tuple[Size, int], tuple[PatternIndex, Array]]  # by size and the goal's blank


@dataclass(frozen=True)
class Outcome:
    """What the search of one board proved."""

    paths: tuple[tuple[str, ...], ...]
    """The first optimal paths in the order U, D, L, R. Empty if time ran out."""
    solutions: int
    """The optimal paths met, which with `listed_paths` is all of them."""
    lower_bound: int
    """No path is shorter."""
    nodes: int


def solve_boards(
    tasks: Sequence[tuple[Board, Board]],
    *,
    timeout: float | None = None,
    listed_paths: int | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> Iterator[list[Outcome]]:
    """Solve each reachable (board, goal) in the single metric, and yield the outcomes in order.

    `timeout` is the seconds of search for each board, without compiling and building tables.
    With `listed_paths`, all optimal paths are counted, and that many are kept.
    """
    seconds = math.inf if timeout is None else timeout
    unreported = deque(_Job(board, goal, listed_paths, seconds) for board, goal in tasks)
    waiting, databases = unreported.copy(), _Databases()
    with Workers(threads) as workers:
        while unreported:
            paused = _round(waiting, databases, workers)
            waiting.extendleft(reversed(paused))
            finished = []
            while unreported and (outcome := unreported[0].outcome):
                finished.append(outcome)
                unreported.popleft()
            if finished:
                yield finished
            for job in paused:
                if job.wants_tables and job.tables not in databases:
                    databases[job.tables] = pattern_databases(*job.tables, workers.count, progress)
            if paused:
                search = paused[0].search
                progress(f"Searching, at least {search.bound} moves", search.nodes, None)


class _Job:
    """One board's search, with the time that it has left."""

    def __init__(self, board: Board, goal: Board, listed_paths: int | None, seconds: float) -> None:
        self.search = DeepeningSearch(board, goal, listed_paths)
        self.outcome: Outcome | None = None
        self.tables = goal.size, goal.blank
        self._seconds = seconds
        head_starts = (nodes for cells, nodes in _HEAD_STARTS if goal.size.cells <= cells)
        self._switch_at = next(head_starts, math.inf)

    @property
    def wants_tables(self) -> bool:
        return not self.search.solved and self.search.nodes >= self._switch_at

    def run(self, until: float, databases: _Databases) -> None:
        """Search until there is an outcome, the round ends, or tables have to be fetched."""
        search = self.search
        while not self.outcome and (start := time.monotonic()) < until:
            if self.wants_tables:
                if self.tables not in databases:
                    return
                search.use_tables(*databases[self.tables])
                self._switch_at = math.inf
            search.advance(int(min(_SLICE_NODES, self._switch_at - search.nodes)))
            self._seconds -= time.monotonic() - start
            if search.solved:
                paths = tuple(search.paths)
                self.outcome = Outcome(paths, search.solutions, search.bound, search.nodes)
            elif self._seconds <= 0:
                self.outcome = Outcome((), 0, search.bound, search.nodes)


def _round(waiting: deque[_Job], databases: _Databases, workers: Workers) -> list[_Job]:
    """Run the first jobs for a while, and return those that were begun and not finished."""
    until = time.monotonic() + _ROUND_SECONDS
    begun: list[_Job] = []

    def work(_thread: int) -> None:
        while time.monotonic() < until:
            try:
                job = waiting.popleft()
            except IndexError:
                return
            begun.append(job)
            job.run(until, databases)

    workers.run(work, range(min(workers.count, len(waiting))))
    return [job for job in begun if not job.outcome]
