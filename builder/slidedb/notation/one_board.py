"""Sizes, boards and goals as people write them. What has two readings is refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, Protocol, SupportsIndex, TypeAlias

from slidedb.errors import InputError, MalformedBoardError
from slidedb.notation.board_cells import Order, agreed_size, board_of_rows, printed_or_key
from slidedb.notation.board_text import MAX_TEXT, WordRows, content_lines, excerpt, split_rows
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.goals import GOAL_NAMES, named_goal


class SupportsToList(Protocol):
    """A numpy array, or anything else that converts itself as one does."""

    def tolist(self) -> Any: ...


SizeLike: TypeAlias = Size | str | int | tuple[int, int]
BoardLike: TypeAlias = Board | str | int | Sequence[Any] | SupportsToList

DEFAULT_SIZE = Size(3, 3)
_SIZE_TEXT = re.compile(r"\s*+([0-9]{1,9})(?:\.0)?(?:(?:\s*+[xX×*,]\s*+|\s++)([0-9]{1,9}))?\s*+")
_MAX_ITEMS = 20_000  # twice the largest board, so that a near miss gets a precise message


def parse_size(value: SizeLike) -> Size:
    """A size from `3x4`, `3X4`, `3×4`, `3*4`, `(3, 4)`, or `3` for a square."""
    if isinstance(value, Size):
        return value
    text = ""
    with suppress(MalformedBoardError):
        text = as_text(value)
    if size := _size_of_text(text[:100]):
        return size
    shown = excerpt(text) if text else "that"
    raise InputError(f"{shown} is not a size: write rows x columns, as in 3x4, or 3 for a square")


def parse_board(value: BoardLike, size: SizeLike | None = None) -> Board:
    """Read a board from text in any usual form, a flat or nested sequence, or a numpy array.

    >>> parse_board("867254301")
    Board('8 6 7/2 5 4/3 0 1')
    >>> parse_board([1, 2, 3, None, 5, 6, 7, 4], size="2x4")
    Board('1 2 3 0/5 6 7 4')

    A board that does not mark its rows needs `size`, unless it is square. Raises
    `MalformedBoardError` for what is no board, has another size, or has two readings.
    """
    return _parse(value, None if size is None else parse_size(size), "the size expected", "rows")


def parse_goal(value: BoardLike, size: Size | None) -> Board:
    """A goal from its name or any board. Without a size, a name stands for a 3x3 goal."""
    if name := named(value):
        return named_goal(name, size or DEFAULT_SIZE)
    return _parse_goal(value, size, "the size expected", "rows")


def parse_board_and_goal(
    board: BoardLike, goal: BoardLike = "last", size: SizeLike | None = None, order: Order = "rows"
) -> tuple[Board, Board]:
    """A board and its goal. Either one settles the size of the other, if that is flat."""
    name = named(goal)
    if name or size is not None or _marks_rows(board):
        start = _parse(
            board, None if size is None else parse_size(size), "the size expected", order
        )
        if name:
            return start, named_goal(name, start.size)
        return start, _parse_goal(goal, start.size, "the board", order)
    end = _parse_goal(goal, None, "", order)
    return _parse(board, end.size, "the goal", order), end


def is_board(value: Any, size: Size | None = None) -> bool:
    """Whether the value reads as a board."""
    try:
        parse_board(value, size)
    except MalformedBoardError:
        return False
    return True


def split_arguments(arguments: Sequence[str], size: Size | None) -> list[str]:
    """One text for each board. Arguments that make a board only together are joined."""
    if len(arguments) < 2:
        return list(arguments)
    quoted_rows = any(len(argument.split()) > 1 for argument in arguments)
    joined = ("\n" if quoted_rows else " ").join(arguments)
    if is_board(joined, size):
        return [joined]
    # Pieces of one faulty board get one message, and a faulty board does not spoil the others.
    whole = any(sum(map(len, written_rows(argument))) >= 4 for argument in arguments)
    return list(arguments) if whole else [joined]


def written_rows(text: str) -> WordRows:
    """The words of the text by row, whether or not they make a board. Empty if unreadable."""
    try:
        return split_rows(content_lines(text))
    except MalformedBoardError:
        return []


def as_text(value: object, marks: str = "/,") -> str:
    """A Python value as the text that means the same. `marks` join rows, and cells."""
    if isinstance(value, str):
        return value
    if value is None:
        return "_"
    if isinstance(value, bytes):
        return value[: MAX_TEXT + 1].decode(errors="replace")
    if isinstance(value, float) or (type(value) is int and value.bit_length() < 200):
        return str(value)
    if hasattr(value, "tolist") and not isinstance(value, type):
        _limit(getattr(value, "size", 0))
        return as_text(value.tolist(), marks)
    if hasattr(value, "as_py") and not isinstance(value, type):  # a cell of an Arrow column
        return as_text(value.as_py(), marks)
    if not isinstance(value, Sequence):
        raise MalformedBoardError(f"this {type(value).__name__} is neither a board nor a tile")
    if not marks:
        raise MalformedBoardError("the lists are nested too deep for a board")
    items: list[Any] = list(islice(value, _MAX_ITEMS + 1))
    rows = [item for item in items if _is_row(item)]
    _limit(len(items) + sum(len(row[: _MAX_ITEMS + 1]) for row in rows))
    inner = marks[1:] if rows else ""
    words = [as_text(item, inner).strip() or "_" for item in items]
    if note := next((word for word in words if "#" in word), None):  # it would hide the rest
        raise MalformedBoardError(f"{excerpt(note)} is neither a tile nor the blank")
    return marks[0 if rows else -1].join(words)


def _is_row(item: object) -> bool:
    return isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) != 0


def _limit(items: object) -> None:
    if isinstance(items, SupportsIndex) and int(items) > _MAX_ITEMS:
        raise MalformedBoardError("too many cells: the largest board is 100x100")


@lru_cache(maxsize=64)
def _size_of_text(text: str) -> Size | None:
    match = _SIZE_TEXT.fullmatch(text)
    return Size(int(match[1]), int(match[2] or match[1])) if match else None


def _parse(value: object, size: Size | None, source: str, order: Order) -> Board:
    """`source` says where the size came from, for the message on a mismatch."""
    if value is None:
        raise MalformedBoardError("there is no board")
    if not isinstance(value, Board):
        text = as_text(value)
        plain = printed_or_key(text, size) if order == "rows" else None
        value = plain or _parse_lines(content_lines(text), size, source, order)
    agreed_size(value.size, size, source)
    return value


def _parse_lines(lines: list[str], size: Size | None, source: str, order: Order) -> Board:
    """The first line may give the size. No board is valid both with and without that reading."""
    stated = stated_size(lines[0]) if len(lines) > 1 else None
    try:
        return board_of_rows(split_rows(lines), size, source, order)
    except MalformedBoardError:
        if not stated:
            raise
        rows = split_rows(lines[1:])
        if len(lines[0].split()) == len(rows[0]) == 2 and 2 * len(rows) != stated.cells:
            raise  # the first line is a row like the others
    # Some write the columns first. The size expected, or else the rows themselves, tell.
    turned = Size(stated.cols, stated.rows)
    is_turned = size == turned if size else len(rows) == turned.rows
    return board_of_rows(rows, turned if is_turned else stated, "its size line", order)


def stated_size(line: str) -> Size | None:
    """The size, if the line gives one and nothing else."""
    with suppress(InputError):
        return _size_of_text(line.strip("\t,;")[:100])
    return None


def _marks_rows(value: object) -> bool:
    if isinstance(value, Board):
        return True
    text = as_text(value)
    return "/" in text or (not text.isalnum() and len(written_rows(text)) > 1)


def named(value: object) -> str | None:
    """The name of a goal, if the value is one."""
    name = value.strip().lower() if isinstance(value, str) else None
    return name if name in GOAL_NAMES else None


def _parse_goal(value: object, size: Size | None, source: str, order: Order) -> Board:
    try:
        return _parse(value, size, source, order)
    except MalformedBoardError as error:
        if isinstance(value, str) and not re.search(r"\d", value):
            hint = f"give {', '.join(GOAL_NAMES)} or a board"
            raise MalformedBoardError(f"unknown goal {excerpt(value)}: {hint}") from None
        raise MalformedBoardError(f"the goal is wrong: {error}") from None
