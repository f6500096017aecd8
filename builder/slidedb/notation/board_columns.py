"""Boards to and from text, a column at a time.

The general reader takes the first row of a column. Rows that differ from it only in the order of
their tiles must read the same way, so numpy takes those. What is left goes one row at a time.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from slidedb.errors import InputError
from slidedb.puzzle.arrays import (
    Array,
    are_boards,
    from_characters,
    rows_by_value,
    stack,
    tile_type,
    to_keys,
)
from slidedb.puzzle.board import MAX_KEY_CELLS, Board, Size
from slidedb.runtime.columns import (
    from_lists,
    from_numpy,
    from_texts,
    take,
    text_bytes,
)

Column: TypeAlias = pa.Array | Array | list[Any]
"""Arrow text, numbers with a board to a row, or any Python values."""

_TRIES = 8  # at finding a style among rows of one length, so that junk costs no more than this
_FEW_ROWS = 4
_SEPARATORS = re.compile(r"""[0-9 ,;/|\t\n\[\]()'"]*+""")
_ZERO = np.uint8(ord("0"))


def read_column(
    column: Column, rows: Array, read: Callable[[Any], tuple[Board, Board]]
) -> Iterator[tuple[Array, tuple[Array, Board] | InputError]]:
    """Some of the rows at a time, with their boards and goal, or one row with its error."""
    for left, written in _by_length(column, rows):
        tries = _TRIES
        while len(left):
            try:
                board, goal = read(value_at(column, left[0]))
            except InputError as error:
                yield left[:1], error.with_traceback(None)
            else:
                if tries and written is not None:
                    tries -= 1
                    alike, boards = _read_alike(written, board)
                    if alike[0]:
                        yield left[alike], (boards, goal)
                        left, written = left[~alike], written[~alike]
                        continue
                yield left[:1], (stack([board], board.size), goal)
            left, written = left[1:], None if written is None else written[1:]


def value_at(column: Column, row: int) -> Any:
    value = column[int(row)]
    return value.as_py() if isinstance(column, pa.Array) else value


def stored_column(boards: Array, size: Size) -> pa.Array:
    """`stored_form` of each board."""
    return (
        from_numpy(to_keys(boards)) if size.cells <= MAX_KEY_CELLS else print_column(boards, size)
    )


def cells_column(boards: Array) -> pa.Array:
    """Each board as a list of integers."""
    tiles = from_numpy(boards.astype(np.int16).ravel())
    return from_lists(tiles, np.full(len(boards), boards.shape[1]))


def print_column(boards: Array, size: Size) -> pa.Array:
    """`str` of each board. All have one length, since they hold the same tiles."""
    digits = np.array([b"%d" % tile for tile in range(size.cells)])  # padded with zero bytes
    words = np.empty(boards.shape, [("digits", digits.dtype), ("gap", "S1")])
    words["digits"] = digits.take(boards)
    words["gap"] = [*(([b" "] * (size.cols - 1) + [b"/"]) * size.rows)[:-1], b""]
    characters = words.view(np.uint8)
    length = sum(map(len, digits.tolist())) + size.cells - 1
    return from_numpy(characters[characters > 0].view(f"S{length}"))


def print_keys(keys: pa.Array, size: Size) -> pa.Array:
    """A column of sound keys as printed boards."""
    return print_column(from_characters(text_bytes(keys)[0]).reshape(-1, size.cells), size)


def _by_length(column: Column, rows: Array) -> Iterator[tuple[Array, Array | None]]:
    """Rows that may be in one style, each with its numbers, or with its text as bytes."""
    if len(rows) < _FEW_ROWS:
        yield rows, None
    elif isinstance(column, np.ndarray):
        numbers = column if len(rows) == len(column) else column[rows]
        yield rows, numbers.reshape(len(rows), -1)
    else:
        if isinstance(column, list):
            texts = from_texts(_text_of(column[row]) for row in rows.tolist())
        else:
            texts = take(column, rows)
        lengths = np.diff(text_bytes(texts)[1])
        for same in rows_by_value(lengths):
            characters = text_bytes(take(texts, same))[0]
            length = len(characters) // len(same)
            yield rows[same], characters.view(f"S{length}") if length else None


def _text_of(value: object) -> str:
    """Text whose digits are the value's tiles, if it is a plain board."""
    if isinstance(value, np.ndarray) and value.size <= 10_000:
        value = value.tolist()
    if isinstance(value, str):
        return value
    with suppress(ValueError, RecursionError):
        if type(value) in (Board, list, tuple):
            return str(value)
    return ""


def _read_alike(written: Array, first: Board) -> tuple[Array, Array]:
    """Which rows are written as the first is, given what it says, and their boards."""
    alike = np.zeros(len(written), bool)
    if written.dtype.kind != "S":
        candidates, numbers = ~alike, written
    elif first.size.cells <= MAX_KEY_CELLS and sorted(written[0]) == sorted(first.key.encode()):
        characters = written.view(np.uint8).reshape(len(written), -1)
        candidates = to_keys(from_characters(characters)) == written
        numbers = from_characters(characters)[candidates]
    elif _spells_out(written[0].decode(errors="replace"), first):
        candidates, numbers = _numbers_in(written.view(np.uint8).reshape(len(written), -1))
    else:
        return alike, written[:0]
    alike[candidates] = sound = numbers.shape[1] == first.size.cells and are_boards(numbers)
    boards = (numbers if np.all(sound) else numbers[sound]).astype(tile_type(first.size))
    if alike[0] and tuple(boards[0]) != first.cells:  # the cells are listed column by column
        boards = boards.take(boards[0].argsort().take(first.cells), axis=1)
    return alike, boards


def _spells_out(text: str, board: Board) -> bool:
    """Whether the text is just the board's tiles, as plain numbers, and separators."""
    numbers = sorted(re.findall("[0-9]++", text))
    return bool(_SEPARATORS.fullmatch(text)) and numbers == sorted(map(str, board.cells))


def _numbers_in(characters: Array) -> tuple[Array, Array]:
    """The rows that have the first one's separators between their numbers, and those numbers."""
    is_digit = characters - _ZERO < 10
    values = (characters - _ZERO) * is_digit.astype(np.uint16)
    goes_on = np.zeros_like(is_digit)  # a digit that has another after it
    goes_on[:, :-1] = is_digit[:, :-1] & is_digit[:, 1:]
    carried = values
    while (carried := np.roll(10 * carried * goes_on, 1, axis=1)).any():
        values = values + carried
    # With each number cut to its last digit, rows in one style line up.
    rows = np.flatnonzero(goes_on.sum(axis=1) == goes_on[0].sum())
    kept = ~goes_on[rows]
    marks = np.where(is_digit, _ZERO, characters)[rows][kept].reshape(len(rows), -1)
    alike = (marks == marks[0]).all(axis=1)
    return rows[alike], values[rows][kept].reshape(marks.shape)[alike][:, marks[0] == _ZERO]
