"""IDA* for one board, a slice at a time, on one thread or on several."""

import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.one_blank import move_of_code
from slidedb.solver.arcs import every_path_arcs
from slidedb.solver.compiling import compiled
from slidedb.solver.walk import (
    BLANK,
    COUNTERS,
    ESTIMATE,
    EXHAUSTED,
    FOUND,
    HISTORY,
    NEEDS_TICKET,
    NODES,
    SOLUTIONS,
    TICKET,
    TOP,
    Guide,
    Walk,
)

_WORTH_SHARING = 300_000  # nodes in one pass. The next has several times as many

Path = tuple[str, ...]


@dataclass
class Lane:
    """One thread's share of a pass."""

    walk: Walk
    found: list[tuple[int, Path]] = field(default_factory=list)  # each with its ticket
    is_done: bool = False


class DeepeningSearch:
    """No path is shorter than `bound`, so every path found within it is optimal.

    A pass meets them in the order U, D, L, R whatever the guide, as an admissible estimate prunes
    none of them. A long pass has several lanes. All walk down to the fork, where the nodes are
    numbered in that order, and each goes on below only those whose ticket it draws.
    """

    def __init__(
        self, board: Board, goal: Board, metric: Metric, listed_paths: int | None, threads: int
    ) -> None:
        """With `listed_paths`, it counts all optimal paths and keeps that many."""
        home_of = {tile: cell for cell, tile in enumerate(goal.cells)}
        self._homes = np.array([home_of[tile] for tile in board.cells])
        self._board, self._metric = board, metric
        self._listed_paths, self._threads = listed_paths, threads
        self.guide: Guide | None = None
        self.lanes: list[Lane] = []
        self.bound = 0
        self.paths: list[Path] = []  # once it is solved
        self.solutions = 0
        self.nodes = 0  # the boards generated over all passes, as of the last `settle`
        self._past_nodes = 0
        self._first_solved: float = math.inf  # the lowest ticket that has led to a path

    def follow(self, guide: Guide) -> None:
        """Start the current pass again with this guide. The bound stays proven."""
        self.guide = guide
        self._root = guide.root(self._homes, self._board.blank)
        self._root[BLANK] = self._root[HISTORY] = self._board.blank
        self.bound = max(self.bound, int(self._root[ESTIMATE]))
        self._begin_pass(guide)
        self._descend = compiled(guide.kernel, self.lanes[0].walk, guide.lookups, 0)

    def advance(self, nodes: int, ceiling: float) -> None:
        """Search alone for this many more nodes, or until solved, past the ceiling, or shared."""
        limit = self.nodes + nodes
        while len(self.lanes) == 1 and self.bound <= ceiling and self.nodes < limit:
            self.advance_lane(self.lanes[0], limit - self.nodes)
            self.settle()

    def advance_lane(self, lane: Lane, nodes: int) -> None:
        """Different threads may do this at once for different lanes."""
        assert self.guide
        walk, counters = lane.walk, lane.walk.counters
        limit = int(counters[NODES]) + nodes
        while not lane.is_done and counters[TICKET] < self._first_solved:
            status = self._descend(walk, self.guide.lookups, limit)
            if status == NEEDS_TICKET:
                counters[TICKET] = next(self._tickets)
            elif status == FOUND:
                path = tuple(map(move_of_code, walk.trail[1:].tolist()))
                lane.found.append((int(counters[TICKET]), path))
                if not self._listed_paths:
                    self._first_solved = min(self._first_solved, counters[TICKET])
                    break
            elif status == EXHAUSTED:
                break
            else:
                return
        lane.is_done = True

    def settle(self) -> None:
        """Count the lanes' nodes. If all are done, keep what they found, or begin the next pass."""
        assert self.guide
        self.nodes = self._past_nodes + sum(int(lane.walk.counters[NODES]) for lane in self.lanes)
        if not all(lane.is_done for lane in self.lanes):
            return
        found = sorted((each for lane in self.lanes for each in lane.found), key=lambda f: f[0])
        if not found:
            self.bound += self.guide.RISE
            self._begin_pass(self.guide)
            return
        self.paths = [path for _, path in found[: self._listed_paths or 1]]
        counted = sum(int(lane.walk.counters[SOLUTIONS]) for lane in self.lanes)
        self.solutions = counted if self._listed_paths else 1
        self.lanes = []

    def _begin_pass(self, guide: Guide) -> None:
        is_long = self.nodes - self._past_nodes >= _WORTH_SHARING and self.bound > guide.FORK
        lanes = self._threads if is_long else 1
        self._past_nodes = self.nodes
        self._tickets, self._first_solved = count(), math.inf
        fork = guide.FORK if lanes > 1 else -1
        self.lanes = [Lane(self._walk(guide, fork)) for _ in range(lanes)]

    def _walk(self, guide: Guide, fork: int) -> Walk:
        arcs = guide.first_path_arcs
        if self._listed_paths:
            arcs = every_path_arcs(self._board.size, self._metric)
        stack = np.empty(((self.bound + 1) * arcs.shape[1], len(self._root)), np.int64)
        stack[0] = self._root
        counters = np.zeros(COUNTERS + 16, np.int64)  # spaced, so that lanes share no cache line
        counters[TOP], counters[TICKET] = 1, -1
        trail = np.zeros(self.bound + 1, np.int64)
        wanted = self._listed_paths or 1
        return Walk(self.bound, wanted, fork, arcs, stack, self._root.copy(), trail, counters)
