"""Many boards at once, as the rows of an `(n, cells)` array."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.moves import DIRECTIONS, move_length, route

Array = NDArray[Any]

MAX_RANK_CELLS = 20  # 21! does not fit in an int64
_FEW_CELLS = 64  # up to here, comparing every pair of cells beats cleverer ways
_CACHED_CELLS = 1 << 17
_LETTER_GAP = ord("a") - ord("0") - 10


def tile_type(size: Size) -> np.dtype[Any]:
    """The narrowest unsigned type that holds the tiles."""
    return np.min_scalar_type(size.cells - 1)


def stack(boards: Sequence[Board], size: Size) -> Array:
    """The boards as the rows of an array."""
    tiles = chain.from_iterable([board.cells for board in boards])
    return np.fromiter(tiles, tile_type(size), len(boards) * size.cells).reshape(-1, size.cells)


def unstack(boards: Array, size: Size) -> list[Board]:
    """The inverse of `stack`."""
    return [Board(size, tuple(cells)) for cells in boards.tolist()]


def rows_by_value(values: Array) -> Iterator[Array]:
    """For each distinct value, the rows that hold it."""
    order = np.argsort(values, kind="stable")
    if len(order):
        yield from np.split(order, np.flatnonzero(np.diff(values[order])) + 1)


def to_characters(boards: Array) -> Array:
    """The ASCII codes of the boards' keys."""
    characters: Array = (boards > 9).view(np.uint8) * np.uint8(_LETTER_GAP)
    characters += boards
    characters += ord("0")
    return characters


def from_characters(characters: Array) -> Array:
    """The inverse of `to_characters`."""
    boards: Array = characters - np.uint8(ord("0"))
    boards -= (boards > 9).view(np.uint8) * np.uint8(_LETTER_GAP)
    return boards


def to_keys(boards: Array) -> Array:
    """The boards' keys, as fixed-width byte strings."""
    return np.ascontiguousarray(to_characters(boards)).view(f"S{boards.shape[1]}")[:, 0]


def from_keys(keys: Array) -> Array:
    """The inverse of `to_keys`."""
    return from_characters(np.ascontiguousarray(keys).view(np.uint8).reshape(-1, keys.itemsize))


def blanks(boards: Array) -> Array:
    """The blank's cell in each board."""
    cells: Array = boards.argmin(axis=1)
    return cells


def are_boards(rows: Array) -> Array:
    """Whether each row of numbers holds every tile once."""
    cells = rows.shape[1]
    if cells > _FEW_CELLS or rows.dtype.kind == "f":
        in_order: Array = (np.sort(rows, axis=1) == np.arange(cells)).all(axis=1)
        return in_order
    narrow = rows.astype(np.uint8)
    seen = np.zeros(len(rows), np.min_scalar_type((1 << cells) - 1))
    for column in np.ascontiguousarray(narrow.T):
        seen |= seen.dtype.type(1) << column
    whole: Array = seen == (1 << cells) - 1
    if rows.min(initial=0) < 0 or rows.max(initial=0) >= cells:
        whole &= (narrow == rows).all(axis=1)
    return whole


def count_inversions(boards: Array) -> Array:
    """`parity.inversions` of each board."""
    count, cells = boards.shape
    if cells > _FEW_CELLS:
        step = max(1, _CACHED_CELLS // cells)
        parts = [_inversions_by_halves(boards[at : at + step]) for at in range(0, count, step)]
        total = np.concatenate([np.zeros(0, np.int64), *parts])
    else:
        columns, total = np.ascontiguousarray(boards.T), np.zeros(count, np.int16)
        for cell in range(cells - 1):
            total += (columns[cell + 1 :] < columns[cell]).view(np.uint8).sum(0, np.uint8)
    # That counted the blank as smaller than every tile before it.
    tiles_alone: Array = total - blanks(boards)
    return tiles_alone


def _inversions_by_halves(boards: Array) -> Array:
    """Part the low tiles from the high ones, count the pairs that cross, and repeat in each half.

    Tiles added in order at the end make no inversion, and let every group be halved evenly.
    """
    count, cells = boards.shape
    half = 1 << (cells - 1).bit_length()
    groups = np.tile(np.arange(half, dtype=np.uint16), (count, 1))
    groups[:, :cells] = boards
    total = np.zeros(count, np.int64)
    while half := half // 2:
        low, high = (np.flatnonzero((groups & half) == side) for side in (0, half))
        # A low tile has passed as many high ones as it lies beyond its place among the low.
        passed = (low & (2 * half - 1)).reshape(count, -1, half) - np.arange(half)
        total += passed.sum(axis=(1, 2))
        groups = np.hstack([groups.take(side).reshape(-1, half) for side in (low, high)])
    return total


def islands(boards: Array, size: Size) -> Array:
    """`parity.island` of each board."""
    sums: Array = count_inversions(boards) + (size.cols - 1) * (blanks(boards) // size.cols)
    return sums & 1


def swap_last_tiles(boards: Array) -> Array:
    """The boards with their last two tiles swapped, which pairs one island with the other."""
    swapped, rows = boards.copy(), np.arange(len(boards))
    second = boards.shape[1] - 1 - (boards[:, -1] == 0)
    first = second - 1 - (boards[rows, second - 1] == 0)
    swapped[rows, first], swapped[rows, second] = boards[rows, second], boards[rows, first]
    return swapped


def make_moves(boards: Array, size: Size, moves: tuple[str, ...], chosen: Array | int) -> Array:
    """Each board after `moves[chosen]`. A board on which its move is illegal stays as it is."""
    moved, blank = boards.copy(), blanks(boards)
    steps, lengths = _runs(size, moves)
    cells, here = moved.reshape(-1), blank + np.arange(0, moved.size, size.cells)
    step, left = steps[chosen], lengths[chosen] * legal_moves(size, moves)[blank, chosen]
    for done in range(left.max(initial=0)):
        there = here + step * (left > done)
        cells[here] = cells[there]
        here = there
    cells[here] = 0
    return moved


@lru_cache(maxsize=16)
def legal_moves(size: Size, moves: tuple[str, ...]) -> Array:
    """A boolean table, by blank cell and move, of the moves that stay on the board."""
    return np.array([[bool(route(size, at, move)) for move in moves] for at in range(size.cells)])


@lru_cache(maxsize=16)
def _runs(size: Size, moves: tuple[str, ...]) -> tuple[Array, Array]:
    """For each move, the cells that the blank goes forward at each step, and the steps."""
    headings = np.array([DIRECTIONS[move[0]] for move in moves])
    return headings @ (size.cols, 1), np.array([move_length(move) for move in moves])
