"""Placing a board's tiles an edge at a time, as people do. It never fails."""

from collections import deque
from collections.abc import Collection

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.moves import DIRECTIONS, route


class Placing:
    """A board on its way to the goal. `open_cells` is the rectangle that is still to be solved."""

    def __init__(self, board: Board, goal: Board) -> None:
        size = board.size
        self.moves: list[str] = []
        self.open_cells: Array = np.arange(size.cells).reshape(size.rows, size.cols)
        self._cells, self._goal, self._cols = list(board.cells), goal, size.cols
        self._place_of = {tile: cell for cell, tile in enumerate(board.cells)}
        self._fixed: set[int] = set()
        self._beside = [
            {step[1]: way for way in DIRECTIONS if (step := route(size, cell, way))}
            for cell in range(size.cells)
        ]

    def rest(self) -> tuple[Board, Board]:
        """The open cells as a puzzle of their own, with a board and its goal."""
        size, cells = Size(*self.open_cells.shape), self.open_cells.ravel().tolist()
        names = {tile: name for name, tile in enumerate(sorted(self._cells[at] for at in cells))}
        board, goal = (
            Board(size, tuple(names[tiles[at]] for at in cells))
            for tiles in (self._cells, self._goal.cells)
        )
        return board, goal

    def place_edge(self) -> None:
        """Solve a shorter edge of the open cells: the one farther from the goal's blank."""
        is_wide = self.open_cells.shape[1] > self.open_cells.shape[0]
        lines = self.open_cells.T if is_wide else self.open_cells
        way = 1 if 2 * np.argwhere(lines == self._goal.blank)[0, 0] >= len(lines) else -1
        *first, before_last, last = lines[::way][0].tolist()
        for cell in first:
            self._bring(self._goal.cells[cell], cell)
            self._fixed.add(cell)
        self._place_pair(before_last, last, lines[::way][:3, -2:].ravel().tolist())
        self._fixed |= {before_last, last}
        rest = lines[::way][1:][::way]
        self.open_cells = rest.T if is_wide else rest

    def _place_pair(self, one: int, corner: int, window: list[int]) -> None:
        """The last two tiles go in together. Any order can be reached within two cells by three."""
        tiles = self._goal.cells[one], self._goal.cells[corner]
        if (self._cells[one], self._cells[corner]) == tiles:
            return
        if not all(self._place_of[tile] in window for tile in (*tiles, 0)):
            self._bring(tiles[0], corner)
            self._fixed.add(corner)
            self._bring(tiles[1], window[3], near_enough=window)
            self._fixed.remove(corner)
        a, b = (self._place_of[tile] for tile in tiles)
        self._move_blank(window, avoiding=(a, b))
        ways: dict[tuple[int, ...], list[int]] = {(a, b, self._place_of[0]): []}
        queue = deque(ways)
        while (state := queue.popleft())[:2] != (one, corner):
            for cell in filter(window.__contains__, self._beside[state[2]]):
                after = (*(state[2] if at == cell else at for at in state[:2]), cell)
                if after not in ways:
                    ways[after] = [*ways[state], cell]
                    queue.append(after)
        self._follow(ways[state])

    def _bring(self, tile: int, home: int, near_enough: Collection[int] = ()) -> None:
        """Each step goes whichever way the blank can open first, which makes a cheap zigzag."""
        while (cell := self._place_of[tile]) != home and cell not in near_enough:
            gap = self._gap(cell, home)
            self._move_blank(
                [at for at in self._beside[cell] if self._gap(at, home) < gap], (cell,)
            )
            self._follow([cell])

    def _move_blank(self, targets: Collection[int], avoiding: Collection[int]) -> None:
        came_from = {self._place_of[0]: -1}
        queue = deque(came_from)
        while (cell := queue.popleft()) not in targets:
            for other in self._beside[cell]:
                if other not in came_from and other not in self._fixed and other not in avoiding:
                    came_from[other] = cell
                    queue.append(other)
        backwards = []
        while came_from[cell] >= 0:
            backwards.append(cell)
            cell = came_from[cell]
        self._follow(backwards[::-1])

    def _follow(self, cells: list[int]) -> None:
        for cell in cells:
            blank, tile = self._place_of[0], self._cells[cell]
            self.moves.append(self._beside[blank][cell])
            self._cells[blank], self._cells[cell] = tile, 0
            self._place_of[tile], self._place_of[0] = blank, cell

    def _gap(self, one: int, other: int) -> int:
        return abs(one // self._cols - other // self._cols) + abs(
            one % self._cols - other % self._cols
        )
