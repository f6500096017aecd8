"""A board as text, and as pixels."""

from collections.abc import Callable, Iterator
from colorsys import hls_to_rgb
from importlib import import_module
from typing import Any

import numpy as np

from slidedb.analysis.shapes import cells_of_pieces
from slidedb.errors import MissingExtraError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.blocks.pieces import SINGLE, Blocks
from slidedb.puzzle.board import ANY, Board, Picture, draw, wall_cells, words_of

_CELL, _GAP, _FONT = 64, 3, 32  # in pixels. Video encoders want sides that are multiples of 16
_GROUND, _INK, _NAMELESS = (245, 245, 245), (25, 25, 25), (200, 200, 200)
_GOLDEN_TURN = 0.381966  # of the colour wheel, which keeps the hues of any few marks apart


def as_text(board: Board) -> str:
    return "\n".join(draw(board)) + "\n"


def as_pixels(board: Board) -> Array:
    """By row, column and colour. Each piece has its mark, and a colour that goes with it."""
    try:
        image, drawing, fonts = (import_module(f"PIL.Image{name}") for name in ("", "Draw", "Font"))
    except ImportError:
        raise MissingExtraError("Rendering pixels", "pillow", "gym") from None
    cols = board.size.cols
    picture = image.new("RGB", (cols * _CELL, board.size.rows * _CELL), _GROUND)
    pen, font = drawing.Draw(picture), fonts.load_default(_FONT)
    words = [word for row in words_of(board, empty="") for word in row]

    def box(first: int, last: int, gap: int) -> tuple[int, ...]:
        (top, left), (bottom, right) = divmod(first, cols), divmod(last, cols)
        far = _CELL - 1 - gap
        return left * _CELL + gap, top * _CELL + gap, right * _CELL + far, bottom * _CELL + far

    for cell in wall_cells(board):
        pen.rectangle(box(cell, cell, 0), _INK)
    for piece in cells_of_pieces(board):
        mark = board.cells[piece[0]]
        for first, last in _rectangles(piece, cols):
            pen.rectangle(box(first, last, _GAP), _colour(board, mark))
        if not isinstance(board, Blocks) or mark <= SINGLE:  # half of `<>` is no name
            left, top, right, bottom = box(piece[0], piece[0], 0)
            pen.text(((left + right) / 2, (top + bottom) / 2), words[piece[0]], _INK, font, "mm")
    return np.array(picture)


def _rectangles(piece: list[int], cols: int) -> Iterator[tuple[int, int]]:
    """Their first and last cells. They overlap, and so fill the gaps between the piece's cells."""
    for cell in piece:
        right = cell + 1 if (cell + 1) % cols and cell + 1 in piece else cell
        below = cell + cols if cell + cols in piece else cell
        is_square = right != cell != below and below + 1 in piece
        yield from [(cell, below + 1)] if is_square else [(cell, right), (cell, below)]


def _colour(board: Board, mark: int) -> tuple[int, ...]:
    if isinstance(board, Picture) and mark == ANY:
        return _NAMELESS
    return tuple(round(255 * part) for part in hls_to_rgb(mark * _GOLDEN_TURN % 1, 0.76, 0.6))


RENDERERS: dict[str, Callable[[Board], Any]] = {"ansi": as_text, "rgb_array": as_pixels}
