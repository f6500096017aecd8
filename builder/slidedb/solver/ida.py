"""IDA* for one board, a slice at a time."""

from functools import lru_cache

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.moves import DIRECTIONS, opposite, route
from slidedb.solver import kernels
from slidedb.solver.bounds import PatternIndex, linear_conflict
from slidedb.solver.compiling import compiled
from slidedb.solver.kernels import ARC_BITS, ARRIVAL_BITS, NODES, SOLUTIONS

_MOVES = tuple(DIRECTIONS)
_NO_MOVE = len(_MOVES)
_NO_SUMS = kernels.PatternSums(
    tables=np.zeros(0, np.uint8),
    entries=np.zeros(0, np.int64),
    groups=np.zeros((0, 0), np.int64),
    weights=np.zeros((0, 0, 0), np.int64),
)


class DeepeningSearch:
    """A search that starts on linear conflicts, and can move on to pattern databases.

    No path is shorter than `bound`, so every path found within it is optimal. A pass meets them
    in the order U, D, L, R whatever the estimate, as an admissible one prunes none of them.
    """

    def __init__(self, board: Board, goal: Board, listed_paths: int | None, ceiling: float) -> None:
        """With `listed_paths`, it counts all optimal paths and keeps that many."""
        home_of = {tile: cell for cell, tile in enumerate(goal.cells)}
        homes = [home_of[tile] for tile in board.cells]
        self.bound = linear_conflict(board.size, homes, board.blank)
        self.paths: list[tuple[str, ...]] = []
        self.solved, self.ceiling = False, ceiling
        self._blank, self._start = board.blank, np.array(homes, np.uint8)
        self._listed_paths = listed_paths
        self._counters = np.zeros(3, np.int64)
        self._root_estimates = [self.bound]
        self._geometry, self._sums = _geometry(board.size), _NO_SUMS
        self._begin_pass()
        self._descend = compiled(kernels.descend, self._descent, self._geometry, self._sums, 0)
        if board == goal:
            self.paths, self.solved, self._counters[SOLUTIONS] = [()], True, 1

    @property
    def nodes(self) -> int:
        """The boards generated so far, over all passes."""
        return int(self._counters[NODES])

    @property
    def solutions(self) -> int:
        """The optimal paths counted so far."""
        return int(self._counters[SOLUTIONS])

    def use_tables(self, index: PatternIndex, tables: Array) -> None:
        """Start the current pass again with pattern databases. The bound stays proven."""
        entries = index.entries(self._start)
        self._root_estimates = tables[entries].sum(axis=1).tolist()
        self._sums = kernels.PatternSums(tables, entries.reshape(-1), index.groups, index.weights)
        self.bound = max(self.bound, *self._root_estimates)
        self._begin_pass()

    def advance(self, nodes: int) -> None:
        """Search until solved, past the ceiling, or for this many more nodes."""
        limit = self.nodes + nodes
        while not self.solved and self.nodes < limit and self.bound <= self.ceiling:
            status = self._descend(self._descent, self._geometry, self._sums, limit)
            if status == kernels.FOUND:
                arrivals = self._descent.trail[1 : self.bound + 1] >> ARC_BITS
                directions = (arrivals % (1 << ARRIVAL_BITS)).tolist()
                self.paths.append(tuple(_MOVES[direction] for direction in directions))
                self.solved = self._listed_paths is None
            elif status == kernels.EXHAUSTED and self.paths:
                self.solved = True
            elif status == kernels.EXHAUSTED:
                # Every path and every estimate has the parity of the Manhattan distance.
                self.bound += 2
                self._begin_pass()

    def _begin_pass(self) -> None:
        self.paths = []
        self._counters[kernels.DEPTH] = self._counters[SOLUTIONS] = 0
        self._descent = kernels.Descent(
            bound=self.bound,
            wanted=self._listed_paths or 1,
            homes=self._start.copy(),
            trail=np.zeros(self.bound + 1, np.int64),
            # A row for each depth, and one for the children of a goal.
            estimates=np.zeros((self.bound + 2, len(self._root_estimates)), np.int64),
            counters=self._counters,
        )
        self._descent.trail[0] = (self._blank << ARRIVAL_BITS | _NO_MOVE) << ARC_BITS
        self._descent.estimates[0] = self._root_estimates


@lru_cache(maxsize=256)
def _geometry(size: Size) -> kernels.Geometry:
    arcs = np.full((size.cells, 1 << ARRIVAL_BITS, 1 << ARC_BITS), -1, np.int64)
    for cell in range(size.cells):
        for came_by, undo in enumerate((*map(opposite, _MOVES), None)):
            arrivals = [
                visited[1] << ARRIVAL_BITS | direction
                for direction, move in enumerate(_MOVES)
                if move != undo and (visited := route(size, cell, move))
            ]
            arcs[cell, came_by, : len(arrivals)] = arrivals
    row_of, col_of = np.divmod(np.arange(size.cells, dtype=np.int64), size.cols)
    return kernels.Geometry(size.rows, size.cols, row_of, col_of, arcs.reshape(-1))
