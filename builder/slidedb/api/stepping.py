"""One move for each of an array of boards."""

from contextlib import suppress
from dataclasses import replace
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slidedb.errors import InputError, MalformedBoardError, message_of
from slidedb.notation.actions import read_actions
from slidedb.notation.one_board import BoardLike, SizeLike, named
from slidedb.notation.settings import Settings
from slidedb.notation.values import from_tensor
from slidedb.puzzle.arrays import Array, tile_type
from slidedb.puzzle.board import WALL, Picture, Rules, Size
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.rules import Puzzle
from slidedb.wording import function, option


def step(
    cells: ArrayLike,
    moves: ArrayLike,
    size: SizeLike | None = None,
    *,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
) -> NDArray[Any]:
    """The cells after one move each, in a new array of the same shape and type.

    `cells` holds one board or many, each flat or as rows. A move is a place in the `moves` of an
    `.npz` file, which are U, D, L and R for the blank, or such a letter. A lone move serves every
    board, and an illegal one leaves its board as it is. Raises `MalformedBoardError`, or
    `InputError` for what is no move.

    >>> step([[1, 2, 3, 4, 0, 5], [1, 2, 3, 4, 0, 5]], [3, 1], size="2x3").tolist()
    [[1, 2, 3, 4, 5, 0], [1, 2, 3, 4, 0, 5]]
    """
    given = _as_numbers(cells)
    puzzle = _puzzle_of(given, Settings.of(size, goal, metric, rules=rules), board)
    boards = _as_boards(given, puzzle)
    after, _ = puzzle.act(boards, read_actions(puzzle, moves, len(boards)))
    return after.astype(given.dtype, copy=False).reshape(given.shape)


def _as_numbers(cells: ArrayLike) -> Array:
    with suppress(ValueError):  # for rows of different lengths
        given = np.asarray(from_tensor(cells))
        if given.dtype.kind in "iuf" and 1 <= given.ndim <= 3:
            return given
    raise MalformedBoardError(
        "the cells must be an array of numbers, with one board or many. For a board in any other "
        "form, use " + function("apply")
    )


def _puzzle_of(given: Array, settings: Settings, board: BoardLike | None) -> Puzzle:
    """Where no keyword gives the size or the walls, the cells do."""
    if board is not None or settings.rules != "tiles" or not named(settings.goal):
        return settings.puzzle(board)
    size = settings.size or _size_of(given)
    first = given.reshape(-1)[: size.cells].tolist()
    if len(first) == size.cells <= WALL and WALL in first and np.isin(first, range(WALL + 1)).all():
        board = Picture(size, tuple(map(int, first)))
    return replace(settings, size=size).puzzle(board)


def _size_of(given: Array) -> Size:
    is_one_grid = given.ndim == 2 and len(given) > 1 and np.count_nonzero(given == 0) == 1
    if given.ndim == 3 or (is_one_grid and given.max() >= given.shape[1]):
        return Size(*given.shape[-2:])
    side = isqrt(given.shape[-1])
    if side < 2 or side * side != given.shape[-1]:
        raise InputError(f"{given.shape[-1]} cells make no square board: pass " + option("size"))
    return Size(side, side)


def _as_boards(given: Array, puzzle: Puzzle) -> Array:
    size = puzzle.size
    is_flat = given.ndim < 3 and given.shape[-1] == size.cells
    if not is_flat and given.shape[-2:] != (size.rows, size.cols):
        raise MalformedBoardError(
            f"an array of shape {given.shape} holds no {size} boards, which have {size.cells} cells"
        )
    rows = given.reshape(-1, size.cells)
    with np.errstate(invalid="ignore"):  # NaN is refused like any other number that is no tile
        is_sound = puzzle.holds(rows)
    if not is_sound.all():
        row = int(is_sound.argmin())
        where = f"row {row}: " if len(rows) > 1 else ""
        raise MalformedBoardError(where + _fault(rows[row], puzzle))
    return rows.astype(tile_type(size), copy=False)


def _fault(cells: Array, puzzle: Puzzle) -> str:
    if not (np.isfinite(cells) & (cells == cells.round())).all():
        return "a cell holds no whole number"
    try:
        return puzzle.misfit(puzzle.boards(cells[None].astype(np.int64))[0])
    except MalformedBoardError as error:
        return message_of(error)
