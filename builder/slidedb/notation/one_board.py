"""Sizes, boards and goals as people write them. What has two readings is refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, Protocol, SupportsIndex, TypeAlias

from slidedb.errors import InputError, MalformedBoardError, message_of
from slidedb.notation.block_text import block_arguments, read_blocks
from slidedb.notation.board_cells import (
    Expected,
    Order,
    agreed_size,
    below_size_line,
    board_of_rows,
    numbering_of,
    printed_or_key,
)
from slidedb.notation.board_text import (
    BLANKS,
    MAX_TEXT,
    WordRows,
    content_lines,
    excerpt,
    split_rows,
)
from slidedb.notation.numbering import Numbering, parse_blank
from slidedb.notation.pictures import (
    fitted_goal,
    has_walls,
    is_picture_goal,
    picture_likeness,
    picture_rows,
    read_picture,
    read_walled,
)
from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.puzzle.board import (
    ANY,
    GOAL_NAMES,
    KEY_ALPHABET,
    MAX_SIDE,
    Board,
    Picture,
    Size,
    named_goal,
    named_goal_around,
)

ALMOST = 0.999
"""The likeness of what holds every tile once, but lacks a size or has uneven rows."""

# What may be one cell: `8.0e+00`, `-1`, a word or number, a sign for the blank, or `[]`.
_CELL = re.compile(
    r"\d(?:\.\d++)?e\+0\d|(?<!\w)-1\b|\w++(?:\.0*+(?!\w))?|(?<!\w)[*.□·-](?!\w)|\[ ?\]|[#=?]"
)
_RUN_TOGETHER = re.compile(r"[\w*.#=?-]{3,}+")


class SupportsToList(Protocol):
    """A numpy array, or anything else that converts itself as one does."""

    def tolist(self) -> Any: ...


SizeLike: TypeAlias = Size | str | int | tuple[int, int]
BoardLike: TypeAlias = Board | str | int | Sequence[Any] | SupportsToList

DEFAULT_SIZE = Size(3, 3)
ANY_BOARD = Expected()
# `3`, `3x4`, `3 4`, `3,4`.
_SIZE_TEXT = re.compile(r"\s*+([0-9]{1,9})(?:\.0)?(?:(?:\s*+[xX×*,]\s*+|\s++)([0-9]{1,9}))?\s*+")
_LONGEST_LINE = 100_000  # characters: ten to a cell of the largest board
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


def stated_size(line: str) -> Size | None:
    """The size, if the line gives one and nothing else."""
    with suppress(InputError):
        return _size_of_text(line.strip("\t,;")[:100])
    return None


@lru_cache(maxsize=64)
def _size_of_text(text: str) -> Size | None:
    match = _SIZE_TEXT.fullmatch(text)
    return Size(int(match[1]), int(match[2] or match[1])) if match else None


def parse_board(
    value: BoardLike, size: SizeLike | None = None, *, blank: int | None = None
) -> Board:
    """Read a board from text in any usual form, a flat or nested sequence, or a numpy array.

    >>> parse_board("867254301")
    Board('8 6 7/2 5 4/3 0 1')
    >>> parse_board([1, 2, 3, None, 5, 6, 7, 4], size="2x4")
    Board('1 2 3 0/5 6 7 4')
    >>> parse_board("0 1 2 3 4 5 6 8 7", blank=8)
    Board('1 2 3/4 5 6/7 0 8')

    A board that does not mark its rows needs `size`, unless it is square. Raises
    `MalformedBoardError` for what is no board, has another size, or has two readings.
    """
    given = None if size is None else parse_size(size)
    return read_board(value, Expected(given, blank=parse_blank(blank)))


def parse_goal(value: BoardLike, size: Size | None, blank: int | None = None) -> Board:
    """A goal from its name or any board. Without a size, a name stands for a 3x3 goal."""
    if name := named(value):
        return named_goal(name, size or DEFAULT_SIZE)
    return _parse_goal(value, Expected(size, kind=goal_kind(value, blank), blank=blank))


def parse_board_and_goal(
    board: BoardLike,
    goal: BoardLike = "last",
    size: SizeLike | None = None,
    order: Order = "rows",
    blank: int | None = None,
) -> tuple[Board, Board]:
    """A board and its goal. Either one settles the size of the other, if that is flat."""
    name = named(goal)
    kind = goal_kind(goal, blank)
    if name or size is not None or _marks_rows(board):
        given = None if size is None else parse_size(size)
        start = read_board(board, Expected(given, order=order, kind=kind, blank=blank))
        if name:
            return start, _named_goal_of(name, start)
        end = _parse_goal(goal, Expected(start.size, "the board", order, kind, blank))
    else:
        end = _parse_goal(goal, Expected(order=order, kind=kind, blank=blank))
        start = read_board(board, Expected(end.size, "the goal", order, kind, blank))
    if isinstance(end, Picture):
        return Picture(start.size, start.cells), fitted_goal(end, start)
    return start, end


def goal_kind(goal: object, blank: int | None) -> type[Board]:
    """The class of the goal, which is also that of its boards."""
    if isinstance(goal, Board):
        return type(goal)
    if named(goal):
        return Board
    with suppress(MalformedBoardError):
        text = as_text(goal)
        # The numbers of a size line would pass for repeated tiles.
        has_size_line = stated_size(text.partition("\n")[0]) and not has_walls(text)
        if has_size_line and is_board(text, Expected(blank=blank)):
            return Board
        return Picture if is_picture_goal(text, blank) else Board
    return Board


def _named_goal_of(name: str, board: Board) -> Board:
    if isinstance(board, Picture):
        return named_goal_around(name, board)
    return named_goal(name, board.size)


def named(value: object) -> str | None:
    """The name of a goal, if the value is one."""
    name = value.strip().lower() if isinstance(value, str) else None
    return name if name in GOAL_NAMES else None


def written_numbering(value: object, blank: int) -> Numbering:
    """The numbers in which a board is written."""
    rows = written_rows(as_text(value), without_size=True)
    return numbering_of([word for row in rows for word in row], blank)


def is_board(value: Any, expected: Expected = ANY_BOARD) -> bool:
    """Whether the value reads as a board or a goal."""
    try:
        board = read_board(value, expected)
    except MalformedBoardError:
        return False
    return 0 in board.cells or ANY in board.cells


def split_arguments(arguments: Sequence[str], expected: Expected) -> list[str]:
    """One text for each board. Arguments that make a board only together are joined."""
    if len(arguments) < 2:
        return list(arguments)
    if issubclass(expected.kind, Blocks):
        return block_arguments(arguments, expected.size)
    quoted_rows = any(len(argument.split()) > 1 for argument in arguments)
    joined = ("\n" if quoted_rows else " ").join(arguments)
    has_wall = any(map(has_walls, arguments))
    # An argument that starts with a wall must not pass for a comment on the others.
    if is_board(joined, expected) and not (has_wall and _hides_board(joined, arguments, expected)):
        return [joined]
    # Pieces of one faulty board get one message, and a faulty board does not spoil the others.
    whole = any(_cell_count(argument) >= 4 for argument in arguments)
    return list(arguments) if whole else [joined]


def _hides_board(joined: str, arguments: Sequence[str], expected: Expected) -> bool:
    return len(read_board(joined, expected).cells) < sum(map(_cell_count, arguments))


def _cell_count(text: str) -> int:
    with suppress(MalformedBoardError):
        return sum(map(len, picture_rows(text) if has_walls(text) else written_rows(text)))
    return 0


def _parse_goal(value: object, expected: Expected) -> Board:
    try:
        return read_board(value, expected)
    except MalformedBoardError as error:
        if isinstance(value, str) and not re.search(r"[\d?]", value):
            hint = f"give {', '.join(GOAL_NAMES)} or a board"
            raise MalformedBoardError(f"unknown goal {excerpt(value)}: {hint}") from None
        raise MalformedBoardError("the goal is wrong: " + message_of(error)) from None


def read_board(value: object, expected: Expected) -> Board:
    """`parse_board`, with all that is known of it."""
    if value is None:
        raise MalformedBoardError("there is no board")
    if not isinstance(value, Board):
        text = as_block_text(value) if expected.kind.rules != "tiles" else as_text(value)
        is_usual = expected.order == "rows" and expected.kind is Board and not expected.blank
        plain = printed_or_key(text, expected.size) if is_usual else None
        value = plain or _parse_text(text, expected)
    agreed_size(value.size, expected.size, expected.source)
    return value


def _parse_text(text: str, expected: Expected) -> Board:
    def classic() -> Board:
        return _parse_lines(content_lines(text), expected)

    if issubclass(expected.kind, Blocks):
        return read_blocks(text, expected)
    if expected.kind is Picture:
        return read_picture(text, expected)
    return read_walled(text, expected, classic) if has_walls(text) else classic()


def _parse_lines(lines: list[str], expected: Expected) -> Board:
    """The first line may give the size. No board is valid both with and without that reading."""
    stated = stated_size(lines[0]) if len(lines) > 1 else None
    try:
        return board_of_rows(split_rows(lines), expected)
    except MalformedBoardError:
        if not stated:
            raise
        rows = split_rows(lines[1:])
        if len(lines[0].split()) == len(rows[0]) == 2 and 2 * len(rows) != stated.cells:
            raise  # the first line is a row like the others
    return board_of_rows(rows, below_size_line(stated, rows, expected))


def _marks_rows(value: object) -> bool:
    if isinstance(value, Board):
        return True
    text = as_text(value)
    if "/" in text or text.isalnum():
        return "/" in text
    return len(picture_rows(text) if has_walls(text) else written_rows(text)) > 1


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
    return _sequence_text(value, marks)


def as_block_text(value: object) -> str:
    """The same for blocks and cars, whose rows may be strings that hold walls."""
    if hasattr(value, "as_py") and not isinstance(value, type):
        value = value.as_py()
    if hasattr(value, "tolist") and getattr(value, "size", MAX_SIDE) < MAX_SIDE:
        value = value.tolist()
    if isinstance(value, list | tuple) and len(value) < MAX_SIDE:
        rows = [row for row in value if isinstance(row, str) and len(row) > 1]
        if len(rows) == len(value):
            return "/".join(rows)
    return as_text(value)


def _sequence_text(value: Sequence[Any], marks: str) -> str:
    if not marks:
        raise MalformedBoardError("the lists are nested too deep for a board")
    items = list(islice(value, _MAX_ITEMS + 1))
    rows = [item for item in items if _is_row(item)]
    _limit(len(items) + sum(len(row[: _MAX_ITEMS + 1]) for row in rows))
    if rows:
        mark, inner_marks = marks[0], marks[1:]
    else:
        mark, inner_marks = marks[-1], ""
    words = [as_text(item, inner_marks).strip() or "_" for item in items]
    for word in words:
        if "#" in word and not rows and word != "#":  # as a comment, it would hide the rest
            raise MalformedBoardError(f"{excerpt(word)} is neither a tile nor the blank")
    return mark.join(words)


def _is_row(item: object) -> bool:
    return isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) != 0


def _limit(items: object) -> None:
    if isinstance(items, SupportsIndex) and int(items) > _MAX_ITEMS:
        raise MalformedBoardError("too many cells: the largest board is 100x100")


def written_rows(text: str, without_size: bool = False) -> WordRows:
    """The words of the text by row, whether or not they make a board. Empty if unreadable."""
    try:
        lines = content_lines(text)
        has_size = without_size and len(lines) > 1 and stated_size(lines[0])
        return split_rows(lines[1:] if has_size else lines)
    except MalformedBoardError:
        return []


def cells_in(line: str) -> list[str]:
    """A rough list of the cells of one line, which may be run together."""
    line = line[:_LONGEST_LINE]
    word = line.strip(" ").lower().removesuffix(".0")
    if _RUN_TOGETHER.fullmatch(word) and word.count("-") < 2 and word not in BLANKS:
        return list(word)
    return _CELL.findall(line)


def likeness(text: str, expected: Expected = ANY_BOARD) -> float:
    """1 for a board. Otherwise the share of its cells that hold a tile of their own.

    So `1 2 3/4 5 5/7 8 0` has 8/9, and `5 6 7 8`, a row taken for a 2x2 board, has none.
    """
    if is_board(text, expected):
        return 1
    if expected.kind is not Board:
        return picture_likeness(text, expected)
    size = expected.size
    first, _, rest = text.partition("\n")
    stated = stated_size(first)
    below_size = _own_tiles(rest, size or stated) if stated else 0
    walled = picture_likeness(text, expected) if has_walls(text) else 0
    return min(max(_own_tiles(text, size), below_size, walled), ALMOST)


def _own_tiles(text: str, size: Size | None) -> float:
    """The share of the cells with a tile of their own, if the shape is nearly that of a board."""
    rows = written_rows(text)
    words = ["0" if word in BLANKS or not word else word for row in rows for word in row]
    cells = size.cells if size else len(words)
    if cells < 4 or abs(len(words) - cells) > 1:
        return 0
    if max(map(len, rows)) - min(map(len, rows)) > 1:
        return 0
    highest = cells - 1 if "0" in words else cells  # which then stands for the blank
    tiles = {*map(str, range(highest + 1)), *KEY_ALPHABET[:cells], "x", "b"}
    found = min(len(tiles.intersection(words)), cells)
    return found / max(cells, len(words))
