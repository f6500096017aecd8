"""IDA* for one board, a slice at a time."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.moves import DIRECTIONS, opposite, route
from slidedb.solver import kernels
from slidedb.solver.bounds import PatternIndex, linear_conflict
from slidedb.solver.kernels import ARC_BITS, ARRIVAL_BITS, NODES, SOLUTIONS
from slidedb.solver.native import compiled

_MOVES = tuple(DIRECTIONS)
_NO_MOVE = len(_MOVES)
_NO_TABLES = np.zeros(0, np.uint8)
_NO_VIEWS = np.zeros(0, np.int64)


class Search:
    """A search that starts on linear conflicts, and can move on to pattern databases.

    No path is shorter than `bound`, so every path found within it is optimal. A pass meets them
    in the order U, D, L, R whatever the estimate, as an admissible one prunes none of them.
    """

    def __init__(self, board: Board, goal: Board, all_paths: bool, max_paths: int) -> None:
        home_of = {tile: cell for cell, tile in enumerate(goal.cells)}
        homes = [home_of[tile] for tile in board.cells]
        self.bound = linear_conflict(board.size, homes, board.blank)
        self.paths: list[tuple[str, ...]] = []
        self.solved = False
        self._board, self._start = board, np.array(homes, np.uint8)
        self._all_paths, self._wanted = all_paths, max(1, max_paths)
        self._descend: Callable[..., int] = compiled(kernels.descend)
        self._counters = np.zeros(3, np.int64)
        self._root_estimates = [self.bound]
        self._heuristic = (0, _NO_TABLES, _NO_VIEWS, _NO_VIEWS, _NO_VIEWS)
        self._begin_pass()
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

    def use_tables(self, lookup: PatternIndex, tables: Array) -> None:
        """Start the current pass again with pattern databases. The bound stays proven."""
        entries = lookup.entries(self._start)
        self._root_estimates = tables[entries].sum(axis=1).tolist()
        self._heuristic = (len(entries), tables, entries, lookup.groups, lookup.weights)
        self.bound = max(self.bound, *self._root_estimates)
        self._begin_pass()

    def advance(self, nodes: int) -> None:
        """Search until solved, or for this many more nodes."""
        size, limit = self._board.size, self.nodes + nodes
        while not self.solved and self.nodes < limit:
            status = self._descend(
                *(self._homes, self._trail, self._estimates, self._counters),
                *(*_geometry(size), size.rows, size.cols),
                *self._heuristic,
                *(self.bound, limit, self._wanted),
            )
            if status == kernels.FOUND:
                arrivals = self._trail[1 : self.bound + 1] >> ARC_BITS
                directions = (arrivals % (1 << ARRIVAL_BITS)).tolist()
                self.paths.append(tuple(_MOVES[direction] for direction in directions))
                self.solved = not self._all_paths
            elif status == kernels.EXHAUSTED and self.paths:
                self.solved = True
            elif status == kernels.EXHAUSTED:
                # Every path and every estimate has the parity of the Manhattan distance.
                self.bound += 2
                self._begin_pass()

    def _begin_pass(self) -> None:
        self.paths = []
        self._counters[kernels.DEPTH] = self._counters[SOLUTIONS] = 0
        self._homes = self._start.copy()
        self._trail = np.zeros(self.bound + 1, np.int64)
        self._trail[0] = (self._board.blank << ARRIVAL_BITS | _NO_MOVE) << ARC_BITS
        # A row for each depth, and one for the children of a goal.
        self._estimates = np.zeros((self.bound + 2, len(self._root_estimates)), np.int64)
        self._estimates[0] = self._root_estimates


@lru_cache(maxsize=256)
def _geometry(size: Size) -> tuple[Array, Array, Array]:
    """The kernel's `arcs`, and the row and the column of each cell."""
    arcs = np.full((size.cells, 1 << ARRIVAL_BITS, 1 << ARC_BITS), -1, np.int64)
    for cell in range(size.cells):
        for came_by, undo in enumerate((*map(opposite, _MOVES), None)):
            arrivals = [
                visited[1] << ARRIVAL_BITS | direction
                for direction, move in enumerate(_MOVES)
                if move != undo and (visited := route(size, cell, move))
            ]
            arcs[cell, came_by, : len(arrivals)] = arrivals
    return arcs, *np.divmod(np.arange(size.cells, dtype=np.int64), size.cols)
