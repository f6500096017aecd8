"""Pieces as shapes to draw, in a terminal or in a figure."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.puzzle.board import Board, wall_cells

Spot = tuple[int, int]  # row and column

# By the lines that meet at a corner: 1 for up, 2 for down, 4 for left and 8 for right.
_CORNERS = " │││─┘┐┤─└┌├─┴┬┼"
_SHADE, _WALL, _EMPTY, _PLACE = "░", "█", "·", "○"
IN_ASCII = str.maketrans(_CORNERS + _SHADE + _WALL + _EMPTY + _PLACE, " |||-+++-+++-+++:#.o")
LEGEND = (
    f"{_SHADE} a piece of the goal, {_PLACE} its place, [ ] the piece that moved, {_WALL} a wall"
)


class Shape(NamedTuple):
    """One piece, where it lies."""

    spots: list[Spot]
    mark: str
    is_in_goal: bool  # whether the goal shows it
    has_moved: bool

    @property
    def centre(self) -> tuple[float, float]:
        """The row and column for its mark: the middle, or the nearest cell if that is outside."""
        rows, cols = zip(*self.spots, strict=True)
        row, col = (min(rows) + max(rows)) / 2, (min(cols) + max(cols)) / 2
        if len(self.spots) == len(set(rows)) * len(set(cols)):
            return row, col
        return min(self.spots, key=lambda spot: abs(spot[0] - row) + abs(spot[1] - col))


def cells_of_pieces(board: Board) -> list[list[int]]:
    """By first appearance. Each tile is a piece."""
    if isinstance(board, Blocks):
        return board.cells_of_pieces()
    walls = wall_cells(board)
    return [[cell] for cell, mark in enumerate(board.cells) if mark and cell not in walls]


def shapes_of(board: Board, goal: Board, before: Board | None = None) -> list[Shape]:
    """The pieces of a board of blocks or cars, which a move may have made from `before`."""
    assert isinstance(board, Blocks)
    unmoved = (before if isinstance(before, Blocks) else board).cells_of_pieces()
    shapes = []
    for cells in board.cells_of_pieces():
        mark = board.cells[cells[0]]
        spots = [divmod(cell, board.size.cols) for cell in cells]
        shapes.append(Shape(spots, board.word(mark), mark in goal.cells, cells not in unmoved))
    return shapes


def walls_of(board: Board) -> list[Spot]:
    return [divmod(cell, board.size.cols) for cell in wall_cells(board)]


def outlines(spots: Sequence[Spot], inset: float) -> Iterator[list[tuple[float, float]]]:
    """Closed lines of (x, y), a little inside the cells: one round them, and one for each hole."""
    squares = set(_covered(spots))
    next_corner = {}
    for row, col in squares:
        corners = (row, col), (row, col + 1), (row + 1, col + 1), (row + 1, col), (row, col)
        beyond = (row - 1, col), (row, col + 1), (row + 1, col), (row, col - 1)
        for side, square in enumerate(beyond):
            if square not in squares:
                next_corner[corners[side]] = corners[side + 1]

    def place(line: int) -> float:
        return line // 2 + (inset if line % 2 else -inset)

    while next_corner:
        loop = [min(next_corner)]
        while loop[-1] in next_corner:
            loop.append(next_corner.pop(loop[-1]))
        yield [(place(col), place(row)) for row, col in loop]


def boxed(board: Board, goal: Board, before: Board | None = None) -> list[str]:
    """The board in box-drawing characters. A cell is three wide, between lines that it shares."""
    rows, cols = board.size.rows, board.size.cols
    shapes, walls = shapes_of(board, goal, before), walls_of(board)
    owner = dict.fromkeys(product(range(rows), range(cols)), "empty") | dict.fromkeys(walls, "wall")
    for shape in shapes:
        owner |= dict.fromkeys(shape.spots, str(shape.spots[0]))
    canvas = _borders(owner, rows, cols)

    def fill(spots: Sequence[Spot], ink: str) -> None:
        for row, col in _covered(spots):
            columns = range(2 * col - 1, 2 * col + 2) if col % 2 else [2 * col]
            for column in columns:
                canvas[row][column] = ink

    for cell, mark in enumerate(board.cells):
        row, col = divmod(cell, cols)
        if not mark:
            canvas[2 * row + 1][4 * col + 2] = _PLACE if goal.cells[cell] else _EMPTY
    fill(walls, _WALL)
    for shape in shapes:
        if shape.is_in_goal:
            fill(shape.spots, _SHADE)
        line, column = int(2 * shape.centre[0]) + 1, int(4 * shape.centre[1]) + 2
        canvas[line][column - 1 : column + 2] = (
            f"[{shape.mark}]" if shape.has_moved else f" {shape.mark} "
        )
    return list(map("".join, canvas))


def _borders(owner: dict[Spot, str], rows: int, cols: int) -> list[list[str]]:
    """Lines of characters, with a border wherever two cells differ in their owner."""
    canvas = [[" "] * (4 * cols + 1) for _ in range(2 * rows + 1)]
    for row, col in product(range(rows + 1), range(cols + 1)):
        around = product((row - 1, row), (col - 1, col))
        north_west, north_east, south_west, south_east = map(owner.get, around)
        up, down = north_west != north_east, south_west != south_east
        left, right = north_west != south_west, north_east != south_east
        canvas[2 * row][4 * col] = _CORNERS[up + 2 * down + 4 * left + 8 * right]
        if right:
            canvas[2 * row][4 * col + 1 : 4 * col + 4] = "───"
        if down:
            canvas[2 * row + 1][4 * col] = "│"
    return canvas


def _covered(spots: Sequence[Spot]) -> Iterator[Spot]:
    """On a grid whose odd rows and columns are the cells: these, and the gaps between them."""
    for (row, col), down, right in product(spots, (0, 1), (0, 1)):
        if all(spot in spots for spot in product((row, row + down), (col, col + right))):
            yield 2 * row + 1 + down, 2 * col + 1 + right
