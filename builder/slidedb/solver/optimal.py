"""Proven shortest paths for boards that have no table of distances.

The work goes in short rounds on all cores. Between rounds the calling thread hands over what is
finished and fetches tables, so nothing runs once the caller stops asking.
"""

import math
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from threading import Event
from typing import Any

from slidedb.errors import NoRoomError
from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import Metric
from slidedb.runtime.cluster import Cluster
from slidedb.runtime.progress import Progress, silent
from slidedb.runtime.threads import Workers
from slidedb.solver.ida import DeepeningSearch, Lane
from slidedb.solver.ladder import Ladder, ladder_of
from slidedb.solver.walk import Guide

_ROUND_SECONDS = 0.25
_FIRST_ROUND_SECONDS = 0.02  # on new tables, which soon shows whether larger ones are repaid
_SHORT_NODES = 1000  # searches with fewer are mostly Python, where threads only get in the way
_SLICE_NODES = 100_000  # between looks at the clock
_FRUGAL_NODES = ((16, 20_000_000), (math.inf, 1_800_000))  # the latter needs no databases
_MOST_TO_A_TASK = 64  # of the boards that go to a cluster

_Lot = tuple[Sequence[tuple[Board, Board]], Sequence[int] | None]  # tasks and their ceilings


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
    metric: Metric = "single",
    timeout: float | None = None,
    listed_paths: int | None = None,
    ceilings: Sequence[int] | None = None,
    frugal: bool = False,
    threads: int | None = None,
    memory: int | None = None,
    progress: Progress = silent,
) -> Iterator[list[Outcome]]:
    """Solve each reachable (board, goal), and yield the outcomes in order.

    `timeout` is the seconds of search for each board, without compiling and building tables.
    With `listed_paths`, all optimal paths are counted, and that many are kept. A search stops once
    its lower bound passes the board's ceiling, or if `frugal` after about a second's nodes.
    """
    with Workers(threads) as workers:
        lanes, seconds = 1 if frugal else workers.count, math.inf if timeout is None else timeout
        unreported = deque(
            _Job(
                DeepeningSearch(board, goal, metric, listed_paths, lanes),
                ladder_of(goal.size, goal.blank, metric),
                seconds,
                ceiling,
                _most_nodes(goal) if frugal else math.inf,
            )
            for (board, goal), ceiling in zip(tasks, ceilings or repeat(math.inf), strict=False)
        )
        batch = _Batch(unreported.copy(), workers, frugal, memory, progress)
        while unreported:
            batch.run_round()
            if finished := _take_finished(unreported):
                yield finished
            batch.prepare_round()


def solve_on_cluster(
    cluster: Cluster,
    tasks: Sequence[tuple[Board, Board]],
    *,
    progress: Progress,
    ceilings: Sequence[int] | None = None,
    **limits: Any,
) -> Iterator[list[Outcome]]:
    """`solve_boards`, with the same outcomes in the same order."""
    step = max(1, min(_MOST_TO_A_TASK, len(tasks) // (4 * cluster.count)))
    spans = (slice(start, start + step) for start in range(0, len(tasks), step))
    lots = ((tasks[span], ceilings[span] if ceilings else None) for span in spans)
    done = 0
    for outcomes in cluster.map(partial(_solve_lot, limits), lots):
        done += len(outcomes)
        progress("Searching", done, None)
        yield outcomes


def _solve_lot(limits: dict[str, Any], lot: _Lot) -> list[Outcome]:
    tasks, ceilings = lot
    return list(chain.from_iterable(solve_boards(tasks, ceilings=ceilings, threads=1, **limits)))


@dataclass
class _Job:
    """One board's search, with its limits."""

    search: DeepeningSearch
    ladder: Ladder
    seconds: float  # that it has left
    ceiling: float
    most_nodes: float
    outcome: Outcome | None = None

    @property
    def is_shared(self) -> bool:
        return len(self.search.lanes) > 1

    def wants_tables(self, guide: Guide | None) -> bool:
        return guide is None or self.search.nodes >= self._nodes_allowed(guide)

    def _nodes_allowed(self, guide: Guide | None) -> float:
        """Before the next guide must take over. Only a frugal search has a limit on tables."""
        if guide is self.ladder.start:
            return self.ladder.head_start
        is_on_small = self.ladder.large is not None and guide is not self.ladder.large.held
        if self.most_nodes < math.inf and is_on_small:
            return self.ladder.frugal_nodes_on_small
        return math.inf

    def run(self, guide: Guide | None, until: float) -> None:
        """Search alone, until there is an outcome, the round ends, or that is not enough."""
        search = self.search
        if guide and guide is not search.guide:
            search.follow(guide)
        while not (self.outcome or self.is_shared or self.wants_tables(guide)):
            start, nodes = time.monotonic(), search.nodes
            search.advance(int(min(_SLICE_NODES, self._nodes_allowed(guide) - nodes)), self.ceiling)
            self._account(start, nodes)
            if time.monotonic() >= until:
                return

    def run_shared(self, workers: Workers, until: float) -> None:
        """Search on all threads, until the round or the pass ends."""
        search, start, nodes = self.search, time.monotonic(), self.search.nodes
        until = min(until, start + self.seconds)

        def work(lane: Lane) -> None:
            search.advance_lane(lane, _SLICE_NODES)
            while not lane.is_done and time.monotonic() < until:
                search.advance_lane(lane, _SLICE_NODES)

        workers.run(work, search.lanes)
        search.settle()
        self._account(start, nodes)

    def _account(self, start: float, nodes_before: int) -> None:
        search, nodes = self.search, self.search.nodes
        self.seconds -= time.monotonic() - start
        if search.guide is not self.ladder.start:
            self.ladder.nodes_on_tables += nodes - nodes_before
        must_stop = self.seconds <= 0 or search.bound > self.ceiling or nodes >= self.most_nodes
        if search.paths or must_stop:
            self.outcome = Outcome(tuple(search.paths), search.solutions, search.bound, nodes)
            search.lanes = []


class _Batch:
    """The jobs that wait, and the guides that they have so far."""

    def __init__(
        self,
        waiting: deque[_Job],
        workers: Workers,
        frugal: bool,
        memory: int | None,
        progress: Progress,
    ) -> None:
        self._waiting, self._workers, self._frugal = waiting, workers, frugal
        self._memory, self._progress = memory, progress
        self._unfinished = Counter(job.ladder for job in waiting)
        # Tables that are in memory cost nothing, but how far a frugal search gets must not vary.
        self._guides = {
            ladder: ladder.start if frugal else ladder.strongest_held() or ladder.start
            for ladder in self._unfinished
        }
        self._without_room: set[Ladder] = set()  # for their large tables
        self._begun: list[_Job] = []  # in the last round
        self._are_short = True  # whether those were, as the first are taken to be
        self._seconds = _FIRST_ROUND_SECONDS

    def run_round(self) -> None:
        """Give all threads to the first job if it is long, and else one to each job."""
        until, first = time.monotonic() + self._seconds, self._waiting[0]
        self._begun, self._seconds = [], _ROUND_SECONDS
        if first.is_shared and first.search.guide is self._guides[first.ladder]:
            self._begun.append(self._waiting.popleft())
            first.run_shared(self._workers, until)
        else:
            threads = 1 if self._are_short else min(self._workers.count, len(self._waiting))
            self._workers.run(partial(self._run_jobs, until, Event()), range(threads))
        nodes = sum(job.search.nodes for job in self._begun)
        self._are_short = nodes < _SHORT_NODES * len(self._begun)
        self._unfinished.subtract(job.ladder for job in self._begun if job.outcome)
        self._waiting.extendleft(job for job in reversed(self._begun) if not job.outcome)

    def prepare_round(self) -> None:
        """Fetch the tables that the last round has shown a need for."""
        by_ladder: dict[Ladder, list[_Job]] = {}
        for job in self._begun:
            by_ladder.setdefault(job.ladder, []).append(job)
        for ladder, jobs in by_ladder.items():
            if self._unfinished[ladder] and ladder not in self._without_room:
                self._climb(ladder, jobs)
        if paused := [job.search for job in self._begun if not job.outcome and job.search.nodes]:
            self._progress(f"Searching, at least {paused[0].bound} moves", paused[0].nodes, None)

    def _run_jobs(self, until: float, needs_tables: Event, _thread: int) -> None:
        while not needs_tables.is_set():
            try:
                job = self._waiting.popleft()
            except IndexError:
                return
            self._begun.append(job)
            guide = self._guides[job.ladder]
            job.run(guide, until)
            if not job.outcome and job.wants_tables(guide):
                needs_tables.set()
            if time.monotonic() >= until:
                return

    def _climb(self, ladder: Ladder, jobs: list[_Job]) -> None:
        guide, means = self._guides[ladder], (self._workers, self._progress, self._memory)
        wanting = [job for job in jobs if not job.outcome and job.wants_tables(guide)]
        if guide is ladder.start:
            if wanting and ladder.small:
                self._guides[ladder] = ladder.small.fetch(*means)
                self._seconds = _FIRST_ROUND_SECONDS
            return
        if ladder.large is None or guide is ladder.large.held:
            return
        mean_nodes = sum(job.search.nodes for job in jobs) / len(jobs)
        nodes_to_come = mean_nodes * (self._unfinished[ladder] - 1)
        if wanting or (not self._frugal and ladder.repays_large(nodes_to_come)):
            try:
                self._guides[ladder] = ladder.large.fetch(*means)
            except NoRoomError:
                if wanting:
                    raise
                self._without_room.add(ladder)


def _most_nodes(goal: Board) -> int:
    return next(nodes for cells, nodes in _FRUGAL_NODES if goal.size.cells <= cells)


def _take_finished(jobs: deque[_Job]) -> list[Outcome]:
    """From the front, up to the first that is not."""
    finished = []
    while jobs and jobs[0].outcome:
        finished.append(jobs[0].outcome)
        jobs.popleft()
    return finished
