"""Boards to and from text, a column at a time.

The general reader takes the first row of a column. Rows that differ from it only in the order of
their tiles must read the same way, so numpy takes those. What is left goes one row at a time.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from slidedb.errors import InputError
from slidedb.notation.numbering import Numbering
from slidedb.notation.one_board import named
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import (
    Array,
    from_characters,
    rows_by_value,
    spelled,
    stack,
    tile_type,
    to_keys,
    unspelled,
)
from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.puzzle.board import ANY, MAX_KEY_CELLS, WALL, Board, Picture, Rules, Size
from slidedb.puzzle.kinds import PICTURES, puzzle_of
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.columns import (
    from_bytes,
    from_lists,
    from_numpy,
    from_texts,
    take,
    text_bytes,
)

Column: TypeAlias = pa.Array | Array | list[Any]
"""Arrow text, numbers with a board to a row, or any Python values."""

Read: TypeAlias = tuple[Array, Board, Numbering | None]
"""Boards, their goal, and the user's numbers for their tiles."""

_TRIES = 8  # at finding a style among rows of one length, so that junk costs no more than this
_FEW_ROWS = 4
_SEPARATORS = re.compile(r"""[0-9 ,;/|\t\n\[\]()'"]*+""")
_GAPS = b" ,;/|\t\n[]()'\""
_MARK = re.compile("[#?]")
_ZERO = np.uint8(ord("0"))


def read_column(
    column: Column, rows: Array, settings: Settings
) -> Iterator[tuple[Array, Read | InputError]]:
    """Some of the rows at a time, with what they hold, or one row with its error."""
    for left, written in _by_length(column, rows, settings):
        tries = _TRIES
        while len(left):
            value = value_at(column, left[0])
            try:
                board, goal = settings.read(value)
            except InputError as error:
                yield left[:1], error.with_traceback(None)
            else:
                numbering = settings.numbering(value, board.size) if type(goal) is Board else None
                if tries and written is not None and _stands_for_others(board, settings):
                    written_in = None if settings.renumbered else numbering
                    tries -= 1
                    alike, boards = _read_alike(
                        written, board, puzzle_of(goal, settings.metric), written_in
                    )
                    if alike[0]:
                        yield left[alike], (boards, goal, numbering)
                        left, written = left[~alike], written[~alike]
                        continue
                yield left[:1], (stack([board], board.size), goal, numbering)
            left = left[1:]
            if written is not None:
                written = written[1:]


def value_at(column: Column, row: int) -> Any:
    value = column[int(row)]
    return value.as_py() if isinstance(column, pa.Array) else value


def _by_length(
    column: Column, rows: Array, settings: Settings
) -> Iterator[tuple[Array, Array | None]]:
    """Rows that may be in one style, each with its numbers, or with its text as bytes."""
    if len(rows) < _FEW_ROWS or (settings.blank and _has_objects(column)):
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


def _has_objects(column: Column) -> bool:
    """A `Board` prints in our numbers, and so would pass for text in the user's."""
    return isinstance(column, list) and Board in map(type, column)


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


def _stands_for_others(board: Board, settings: Settings) -> bool:
    """Whether rows that are written as this one is can be read by its example.

    Equal tiles hide which written cell is which, and may have no name as a move.
    """
    is_plain = settings.order == "rows" and settings.convention != "number" and not settings.blank
    has_own_target = settings.rules == "cars" and named(settings.goal)
    return type(board) is Board or (is_plain and not has_own_target)


def _read_alike(
    written: Array, first: Board, puzzle: Puzzle, numbering: Numbering | None
) -> tuple[Array, Array]:
    """Which rows are written as the first is, given what it says, and their boards."""
    alike = np.zeros(len(written), bool)
    candidates, numbers = _numbers_like_first(written, first)
    if numbers.shape[1] != first.size.cells:
        return alike, numbers[:0]
    if numbering:
        numbers = _in_our_numbers(numbers, numbering)
    sound = puzzle.holds(numbers)
    if isinstance(first, Blocks):  # these marks mean one thing or another, by the rest of the board
        doubtful = [cell for cell, mark in enumerate(first.ALPHABET) if mark in "ox2<>^v"]
        sound &= ~np.isin(numbers, doubtful).any(axis=1)
    alike[candidates] = sound
    if not sound.all():
        numbers = numbers[sound]
    boards = numbers.astype(tile_type(first.size))
    if alike[0] and tuple(boards[0]) != first.cells:  # the cells are listed column by column
        place_of_tile = boards[0].argsort()
        boards = boards.take(place_of_tile.take(first.cells), axis=1)
    return alike, boards


def _in_our_numbers(numbers: Array, numbering: Numbering) -> Array:
    """What is neither the blank nor one of its tiles becomes -1, which no board holds."""
    signed = numbers.astype(np.promote_types(numbers.dtype, np.int64))
    tiles = np.where(signed < numbering.first, -1, numbering.ours(signed))
    return np.where(signed == numbering.blank, 0, tiles)


def _numbers_like_first(written: Array, first: Board) -> tuple[Array, Array]:
    """The rows in the first one's style, and their numbers. No rows if that is unusual."""
    if written.dtype.kind != "S":
        return np.ones(len(written), bool), written
    characters = written.view(np.uint8).reshape(len(written), -1)
    if isinstance(first, Picture):
        if written[0] == first.key.encode():
            return np.ones(len(written), bool), _cells_of_keys(written, first.ALPHABET)
        return _cells_like_first(characters, first)
    if first.size.cells <= MAX_KEY_CELLS and sorted(written[0]) == sorted(first.key.encode()):
        tiles = from_characters(characters)
        are_keys = to_keys(tiles) == written
        return are_keys, tiles[are_keys]
    if _spells_out(written[0].decode(errors="replace"), first):
        return _numbers_in(characters)
    return np.zeros(len(written), bool), np.empty((0, 0), np.uint8)


def _cells_like_first(characters: Array, first: Picture) -> tuple[Array, Array]:
    """The same for a picture, whose cells are one character each, or else numbers and marks."""
    text = characters[0].tobytes().decode(errors="replace").replace("=", "#")
    characters = np.where(characters == ord("="), np.uint8(ord("#")), characters)
    words = list(map(first.word, first.cells))
    is_cell = ~np.isin(characters[0], list(_GAPS))
    if list(re.sub(f"[{re.escape(_GAPS.decode())}]", "", text)) == words:
        alike = (characters[:, ~is_cell] == characters[0, ~is_cell]).all(axis=1)
        cell_of = np.full(256, -1, np.int16)
        for cell in range(len(first.ALPHABET)):
            if len(first.word(cell)) == 1:
                cell_of[ord(first.word(cell))] = cell
        return alike, cell_of[characters[alike][:, is_cell]]
    if re.findall("[0-9]++|[#?]", text) != words or not _SEPARATORS.fullmatch(_MARK.sub("", text)):
        return np.zeros(len(characters), bool), np.empty((0, 0), np.uint8)
    # Each mark is read as a 0 and then as a 1 or a 2, so the difference tells where it is.
    is_wall, is_any = characters == ord("#"), characters == ord("?")
    rows, numbers = _numbers_in(np.where(is_wall | is_any, _ZERO, characters))
    with_marks = np.select([is_wall, is_any], [_ZERO + 1, _ZERO + 2], characters)
    marks = _numbers_in(with_marks)[1] - numbers
    is_tile = (marks == 0) & (numbers < MAX_KEY_CELLS)
    is_alone = numbers == 0
    kinds = [is_tile, is_alone & (marks == 1), is_alone & (marks == 2)]
    return rows, np.select(kinds, [numbers.astype(np.int16), WALL, ANY], -1)


def _cells_of_keys(keys: Array, alphabet: str) -> Array:
    """A character that is no mark becomes -1, which no board holds."""
    cells = unspelled(keys, alphabet.encode())
    is_sound = spelled(cells, alphabet.encode()) == keys
    return np.where(is_sound[:, None], cells, np.int16(-1))


def _spells_out(text: str, board: Board) -> bool:
    """Whether the text is just the board's tiles, as plain numbers, and separators."""
    numbers = sorted(re.findall("[0-9]++", text))
    return bool(_SEPARATORS.fullmatch(text)) and numbers == sorted(map(str, board.cells))


def _numbers_in(characters: Array) -> tuple[Array, Array]:
    """The rows that have the first one's separators between their numbers, and those numbers."""
    digits = characters - _ZERO  # anything below "0" wraps round
    is_digit = digits < 10
    goes_on = np.zeros_like(is_digit)  # a digit that has another after it
    goes_on[:, :-1] = is_digit[:, :-1] & is_digit[:, 1:]

    # Carry each digit to the right, ten times larger, until a number's last digit holds it all.
    values = carried = digits * is_digit.astype(np.uint16)
    while True:
        carried = np.roll(10 * carried * goes_on, 1, axis=1)
        if not carried.any():
            break
        values = values + carried

    # With each number cut to its last digit, and that shown as 0, rows in one style are equal.
    rows = np.flatnonzero(goes_on.sum(axis=1) == goes_on[0].sum())
    kept = ~goes_on[rows]
    styles = np.where(is_digit, _ZERO, characters)[rows][kept].reshape(len(rows), -1)
    values = values[rows][kept].reshape(styles.shape)
    alike = (styles == styles[0]).all(axis=1)
    is_number = styles[0] == _ZERO
    return rows[alike], values[alike][:, is_number]


def stored_column(boards: Array, goal: Board) -> pa.Array:
    """`stored_form` of each board, which is of the goal's kind."""
    if isinstance(goal, Picture):
        return from_numpy(spelled(boards, goal.ALPHABET.encode()))
    if goal.size.cells <= MAX_KEY_CELLS:
        return from_numpy(to_keys(boards))
    return print_column(boards, goal.size)


def cells_column(boards: Array) -> pa.Array:
    """Each board as a list of integers."""
    tiles = from_numpy(boards.astype(np.int16).ravel())
    return from_lists(tiles, np.full(len(boards), boards.shape[1]))


def print_column(boards: Array, size: Size, kind: type[Board] = Board) -> pa.Array:
    """`str` of each board."""
    # Each cell gets a slot of one width: its digits, padded with zero bytes, and what follows.
    highest = int(boards.max(initial=0))
    written = kind if issubclass(kind, Picture) else None
    word, gap = (written.word, written.GAP) if written else (str, " ")
    digits = np.array([word(cell) for cell in range(highest + 1)], "S")
    gaps = np.full((size.rows, size.cols), gap, "S1")
    gaps[:, -1] = b"/"
    gaps[-1, -1] = b""
    slots = np.empty(boards.shape, [("digits", digits.dtype), ("gap", "S1")])
    slots["digits"] = digits.take(boards)
    slots["gap"] = gaps.ravel()

    characters = slots.view(np.uint8)
    is_printed = characters > 0
    if digits.itemsize == 1:
        lengths = np.full(len(boards), size.cells + np.count_nonzero(gaps))
    else:
        lengths = is_printed.sum(axis=1)
    return from_bytes(characters[is_printed], lengths)


def print_keys(keys: pa.Array, size: Size, rules: Rules | None) -> pa.Array:
    """A column of sound keys as printed boards. The classic puzzle's name no rules."""
    characters = text_bytes(keys)[0]
    if rules is None:
        return print_column(from_characters(characters).reshape(-1, size.cells), size)
    kind = PICTURES[rules]
    cells = unspelled(characters.view(f"S{size.cells}"), kind.ALPHABET.encode())
    return print_column(cells, size, kind)
