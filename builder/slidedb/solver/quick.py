"""A valid path for any reachable board, with no promise that it is shortest. It needs no numba.

Placing solves an edge at a time, and always succeeds. Beam search is breadth first, but each layer
keeps only the boards that look nearest. It finds shorter paths, or none.
"""

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from slidedb.dataset.read.memory import memory_table
from slidedb.puzzle.arrays import Array, stack
from slidedb.puzzle.board import Board, Size, cells_beside
from slidedb.puzzle.classic.estimates import manhattan
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.one_blank import DIRECTIONS, move_of_code, opposite

MAX_QUICK_CELLS = 400

_TABLE_CELLS = 9
_BEAM_CELLS = 25
_BEAM_WIDTH = 1500
_NEAR = 60  # a Manhattan distance that a beam can often close on a board of any size
_MOVES = tuple(DIRECTIONS)
_HASH_SLOTS = 1 << 23


class _Shortcut(NamedTuple):
    """A beam search to try, from the board that some opening moves lead to."""

    opening: list[str]
    start: Board
    end: Board
    most_moves: int


def quick_path(board: Board, goal: Board) -> list[str]:
    """Edges are placed until a table can finish. A beam search, from where it can cope, may win."""
    placing = Placing(board, goal)
    shortcuts = []
    gap = int(manhattan(stack([board], board.size), goal)[0])
    if board.size.cells > _BEAM_CELLS and gap <= _NEAR:
        shortcuts.append(_Shortcut([], board, goal, 3 * gap + 30))
    while placing.open_cells.size > _BEAM_CELLS:
        placing.place_edge()
    shortcuts.append(_Shortcut(placing.moves.copy(), *placing.rest(), 10 * _BEAM_CELLS))
    while placing.open_cells.size > _TABLE_CELLS:
        placing.place_edge()
    rest, its_goal = placing.rest()
    _, ending = memory_table(ClassicPuzzle(its_goal)).paths(stack([rest], rest.size))
    best = _without_undoing([*placing.moves, *map(move_of_code, ending.codes.tolist())])
    for opening, start, end, most in shortcuts:
        to_beat_it = len(best) - len(opening) - 1
        found = beam_path(start, end, _BEAM_WIDTH, min(most, to_beat_it))
        if found is not None:
            return _without_undoing(opening + found)
    return best


def _without_undoing(moves: list[str]) -> list[str]:
    kept: list[str] = []
    for move in moves:
        if kept and kept[-1] == opposite(move):
            kept.pop()
        else:
            kept.append(move)
    return kept


class Placing:
    """A board on its way to the goal. `open_cells` is the rectangle that is still to be solved."""

    def __init__(self, board: Board, goal: Board) -> None:
        size = board.size
        self.moves: list[str] = []
        self.open_cells: Array = np.arange(size.cells).reshape(size.rows, size.cols)
        self._cells, self._goal, self._cols = list(board.cells), goal, size.cols
        self._place_of = {tile: cell for cell, tile in enumerate(board.cells)}
        self._fixed: set[int] = set()
        self._beside = [{cell: way for way, cell in ways.items()} for ways in cells_beside(size)]

    def rest(self) -> tuple[Board, Board]:
        """The open cells as a puzzle of their own, with a board and its goal."""
        size, cells = Size(*self.open_cells.shape), self.open_cells.ravel().tolist()
        names = {tile: name for name, tile in enumerate(sorted(self._cells[at] for at in cells))}
        board = Board(size, tuple(names[self._cells[at]] for at in cells))
        goal = Board(size, tuple(names[self._goal.cells[at]] for at in cells))
        return board, goal

    def place_edge(self) -> None:
        """Solve a shorter edge of the open cells: the one farther from the goal's blank."""
        is_wide = self.open_cells.shape[1] > self.open_cells.shape[0]
        lines = self.open_cells.T if is_wide else self.open_cells
        line_of_blank, _ = np.argwhere(lines == self._goal.blank)[0]
        way = 1 if 2 * line_of_blank >= len(lines) else -1
        inwards = lines[::way]  # the edge to solve comes first
        *first, before_last, last = inwards[0].tolist()
        for cell in first:
            self._bring(self._goal.cells[cell], cell)
            self._fixed.add(cell)
        self._place_pair(before_last, last, inwards[:3, -2:].ravel().tolist())
        self._fixed |= {before_last, last}
        rest = inwards[1:][::way]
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
        places = self._place_of[tiles[0]], self._place_of[tiles[1]]
        self._move_blank(window, avoiding=places)
        self._follow(self._way_within(window, places, homes=(one, corner)))

    def _way_within(
        self, window: list[int], places: tuple[int, ...], homes: tuple[int, ...]
    ) -> list[int]:
        """The blank's cells on a shortest way to bring the tiles at `places` to `homes`."""
        ways: dict[tuple[tuple[int, ...], int], list[int]] = {(places, self._place_of[0]): []}
        queue = deque(ways)
        while True:
            places, blank = queue.popleft()
            if places == homes:
                return ways[places, blank]
            for cell in self._beside[blank]:
                after = tuple(blank if at == cell else at for at in places)
                if cell in window and (after, cell) not in ways:
                    ways[after, cell] = [*ways[places, blank], cell]
                    queue.append((after, cell))

    def _bring(self, tile: int, home: int, near_enough: Collection[int] = ()) -> None:
        """Each step goes whichever way the blank can open first, which makes a cheap zigzag."""
        cell = self._place_of[tile]
        while cell != home and cell not in near_enough:
            gap = self._gap(cell, home)
            nearer = [at for at in self._beside[cell] if self._gap(at, home) < gap]
            self._move_blank(nearer, avoiding=(cell,))
            self._follow([cell])
            cell = self._place_of[tile]

    def _move_blank(self, targets: Collection[int], avoiding: Collection[int]) -> None:
        """To the nearest of the targets, by breadth-first search."""
        cell = self._place_of[0]
        came_from = {cell: -1}
        queue: deque[int] = deque()
        while cell not in targets:
            for other in self._beside[cell]:
                if other not in came_from and other not in self._fixed and other not in avoiding:
                    came_from[other] = cell
                    queue.append(other)
            cell = queue.popleft()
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
        row, col = divmod(one, self._cols)
        other_row, other_col = divmod(other, self._cols)
        return abs(row - other_row) + abs(col - other_col)


def beam_path(board: Board, goal: Board, width: int, most_moves: int) -> list[str] | None:
    """A short path, or None if there is no luck."""
    beam = _Beam(board, goal, width)
    while not beam.is_solved.any():
        if beam.depth >= most_moves or beam.is_empty:
            return None
        beam.advance()
    return beam.path_to(int(beam.is_solved.argmax()))


class _Beam:
    """The boards of the latest layer, a row each. A tile is named by its goal cell.

    Scores and hashes count from the first board, so that a move need only add its own change.
    """

    def __init__(self, board: Board, goal: Board, width: int) -> None:
        cells = board.size.cells
        self._width, self._hole = width, goal.blank
        self._estimate = _Estimate(goal)
        # By the blank's cell and the move: its next cell, or -1 off the board.
        self._beside = np.array(
            [[ways.get(move, -1) for move in _MOVES] for ways in cells_beside(board.size)]
        )
        self._keys = np.random.PCG64(0).random_raw((cells, cells)).view(np.int64)  # by tile, cell
        self._homes = np.argsort(goal.cells).astype(np.int16)[np.array([board.cells])]
        self._blanks = np.array([board.blank])
        self._scores = np.zeros(1, int)
        self._hashes = np.zeros(1, np.int64)
        self._goal_hash = np.int64(0)
        for cell, tile in enumerate(self._homes[0]):
            if tile != self._hole:
                self._goal_hash ^= self._keys[tile, cell] ^ self._keys[tile, tile]
        self._seen = np.zeros(_HASH_SLOTS, bool)
        self._layers: list[tuple[Array, Array]] = []  # by row: its parent's row, and the move

    @property
    def depth(self) -> int:
        return len(self._layers)

    @property
    def is_empty(self) -> bool:
        return not len(self._homes)

    @property
    def is_solved(self) -> Array:
        solved: Array = self._hashes == self._goal_hash
        return solved

    def advance(self) -> None:
        """Make every move, in which a tile slides from a source to a target. Keep the best."""
        parents, moves = np.nonzero(self._beside[self._blanks] >= 0)
        targets = self._blanks[parents]
        sources = self._beside[targets, moves]
        tiles = self._homes[parents, sources]
        hashes = self._hashes[parents] ^ self._keys[tiles, sources] ^ self._keys[tiles, targets]

        slots = hashes & (_HASH_SLOTS - 1)
        _, distinct = np.unique(slots, return_index=True)
        # Another board may have taken the goal's slot.
        fresh = distinct[~self._seen[slots[distinct]] | (hashes[distinct] == self._goal_hash)]
        change = self._estimate.change(self._homes, parents[fresh], sources[fresh], targets[fresh])
        scores = self._scores[parents[fresh]] + change
        best = np.argsort(scores, kind="stable")[: self._width]
        kept = fresh[best]

        self._seen[slots[kept]] = True
        self._scores = scores[best]
        self._hashes = hashes[kept]
        self._blanks = sources[kept]
        self._homes = self._homes[parents[kept]]
        rows = np.arange(len(kept))
        self._homes[rows, targets[kept]] = tiles[kept]
        self._homes[rows, self._blanks] = self._hole
        self._layers.append((parents[kept], moves[kept]))

    def path_to(self, row: int) -> list[str]:
        backwards = []
        for parents, moves in reversed(self._layers):
            backwards.append(_MOVES[moves[row]])
            row = parents[row]
        return backwards[::-1]


class _Estimate:
    """Manhattan distance, plus two for each pair that is reversed within its goal line."""

    def __init__(self, goal: Board) -> None:
        cells = np.arange(goal.size.cells)
        self._grid, self._hole = cells.reshape(goal.size.rows, -1), goal.blank
        self._places = np.divmod(cells, goal.size.cols)

    def change(self, homes: Array, rows: Array, sources: Array, targets: Array) -> Array:
        """What it gains as the tile of each of these rows slides from source to target."""
        tiles, total = homes[rows, sources], np.zeros(len(rows), int)
        for line_of, lines in zip(self._places, (self._grid, self._grid.T), strict=True):
            before = abs(line_of[sources] - line_of[tiles])
            after = abs(line_of[targets] - line_of[tiles])
            total += after - before
            crossing = np.flatnonzero(before + after == 1)  # it joins its goal line, or leaves it
            tile = tiles[crossing, None]
            cell = np.where(after == 0, targets, sources)[crossing, None]
            line = lines[line_of[tile[:, 0]]]
            others = homes[rows[crossing, None], line]
            rivals = (line_of[others] == line_of[tile]) & (others != self._hole)
            is_reversed = (others > tile) != (line > cell)
            reversed_pairs = (rivals & is_reversed).sum(axis=1)
            total[crossing] += 2 * reversed_pairs * (before - after)[crossing]
        return total
