"""Proven shortest paths for boards that have no table of distances.

The work goes in short rounds on all cores. Between rounds the calling thread hands over what is
finished and fetches pattern databases, so nothing runs once the caller stops asking.
"""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.runtime.progress import Progress, silent
from slidedb.runtime.threads import Workers
from slidedb.solver.bounds import PatternIndex, held_databases, pattern_databases
from slidedb.solver.ida import DeepeningSearch

MAX_SOLVER_CELLS = 100

_ROUND_SECONDS = 0.25
_SLICE_NODES = 200_000  # between looks at the clock
# Up to so many cells, linear conflicts get so many nodes before pattern databases take over.
# The larger the board, the less these gain. Past the last size they are not used.
_HEAD_STARTS = ((16, 50_000), (25, 2_000_000), (49, 20_000_000))
_FRUGAL_NODES = ((16, 20_000_000), (MAX_SOLVER_CELLS, 1_800_000))  # the latter needs no databases

_Databases = dict[tuple[Size, int], tuple[PatternIndex, Array]]  # by size and the goal's blank


@dataclass(frozen=True)
class Outcome:
    """What the search of one board proved."""

    paths: tuple[tuple[str, ...], ...]
    """The first optimal paths in the order U, D, L, R. Empty if the search was stopped."""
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
    ceilings: Sequence[int] | None = None,
    frugal: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Iterator[list[Outcome]]:
    """Solve each reachable (board, goal) in the single metric, and yield the outcomes in order.

    `timeout` is the seconds of search for each board, without compiling and building tables.
    With `listed_paths`, all optimal paths are counted, and that many are kept. A search stops once
    its lower bound passes the board's ceiling, or if `frugal` after about a second's nodes.
    """
    seconds = math.inf if timeout is None else timeout
    unreported = deque(
        _Job(DeepeningSearch(board, goal, listed_paths, ceiling), goal, seconds, frugal)
        for (board, goal), ceiling in zip(tasks, ceilings or repeat(math.inf), strict=False)
    )
    # Databases that are in memory cost nothing, but how far a frugal search gets must not vary.
    wanted = set() if frugal else {job.tables for job in unreported}
    databases: _Databases = {key: held for key in wanted if (held := held_databases(*key))}
    waiting = unreported.copy()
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

    def __init__(self, search: DeepeningSearch, goal: Board, seconds: float, frugal: bool) -> None:
        self.search = search
        self.outcome: Outcome | None = None
        self.tables = goal.size, goal.blank
        self._seconds = seconds
        head_starts = (nodes for cells, nodes in _HEAD_STARTS if goal.size.cells <= cells)
        self._switch_at = next(head_starts, math.inf)
        frugal_nodes = next(nodes for cells, nodes in _FRUGAL_NODES if goal.size.cells <= cells)
        self._most_nodes = frugal_nodes if frugal else math.inf

    @property
    def wants_tables(self) -> bool:
        return not self.search.solved and self.search.nodes >= self._switch_at

    def run(self, until: float, databases: _Databases) -> None:
        """Search until there is an outcome, the round ends, or tables have to be fetched."""
        search = self.search
        while not self.outcome and (start := time.monotonic()) < until:
            if self.tables in databases and self._switch_at < math.inf and not search.solved:
                search.use_tables(*databases[self.tables])
                self._switch_at = math.inf
            elif self.wants_tables:
                return
            search.advance(int(min(_SLICE_NODES, self._switch_at - search.nodes)))
            self._seconds -= time.monotonic() - start
            if search.solved:
                paths = tuple(search.paths)
                self.outcome = Outcome(paths, search.solutions, search.bound, search.nodes)
            elif (
                self._seconds <= 0
                or search.bound > search.ceiling
                or search.nodes >= self._most_nodes
            ):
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
