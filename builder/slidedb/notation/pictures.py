"""Boards and goals of tiles that are not the classic puzzle's: with repeats, walls or `?`.

A wall is `#` or `=`. `#` also starts a comment, which is told by the words that follow it.
"""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from math import isqrt

from slidedb.errors import InputWarning, MalformedBoardError
from slidedb.notation.board_cells import (
    Expected,
    agreed_size,
    below_size_line,
    by_rows,
    marked_size,
    tile_of_word,
)
from slidedb.notation.board_text import (
    BLANKS,
    CAPTION,
    MAX_TEXT,
    WordRows,
    content_lines,
    excerpt,
    split_rows,
)
from slidedb.puzzle.board import ANY, MARKS, MAX_KEY_CELLS, MAX_SIDE, WALL, Board, Picture, Size
from slidedb.wording import ask_for_goal, online, option

_STAND_IN = "\u00a7"  # for a wall, while the text goes through the general reader
_PROSE = re.compile(r"(?<![0-9a-z?])(?!(?:none|null|nan|blank)\b)[^\W\d_]{2,}|:", re.IGNORECASE)
_COMMENT_START = re.compile(r"(?<![^\s,;])#")
_RULE_OF_EQUALS = re.compile(r"\s*={2,}\s*")
_WALL = re.compile("[#=]")
# A key, or rows of one, whose letters are tiles: `#ab/10?`. It has a blank or a `?`.
LEADING_KEY = re.compile(r"""\s*+["']?(?=[0-9a-z#=/]*[0?])[0-9a-z#=?/]{4,}+(?![\w:])""")
_ROW_OF_BLANKS = re.compile(r"[\s|]*+[._*](?:[\s|,;]++[._*])+[\s|]*+")
_RUN_OF_CELLS = re.compile(r"\s*+(?=\S*[0-9?])[0-9a-z#=?._*]++\s*+")
_SIZE_LINE = re.compile(r"\s*+([2-9]|[1-3][0-9])(?:[\sx×*,]++([2-9]|[1-3][0-9]))?[\s,;]*+")
_WITHIN_ROWS = re.compile(r"[^#\n]*/\s*#")


def without_comment(line: str) -> str:
    return before_comment(line, _PROSE, otherwise=line)


def before_comment(line: str, prose: re.Pattern[str], otherwise: str) -> str:
    """A comment starts at the last `#` that stands apart before any `prose`.

    A line with no prose is whole. `otherwise` is for one with prose, and no such `#`.
    """
    caption = CAPTION.match(line)
    start = caption.end() if caption and "#" not in caption[0] else 0
    key = LEADING_KEY.match(line, start)
    first = prose.search(line, key.end() if key else start)
    if not first:
        return line
    starts = list(_COMMENT_START.finditer(line, 0, first.start()))
    return line[: starts[-1].start()] if starts else otherwise


def has_walls(text: str) -> bool:
    """Whether it has a mark that may be a wall."""
    return ("#" in text or "=" in text) and _STAND_IN in _with_stand_ins(text)


def picture_rows(text: str) -> WordRows:
    """As `split_rows`, with `#` for each wall."""
    return _rows_of(content_lines(_with_stand_ins(text)))


def _rows_below_size(text: str) -> tuple[WordRows, Size] | None:
    """The other rows, if the first line may give their size."""
    first, *rest = content_lines(_with_stand_ins(text)) or [""]
    stated = _SIZE_LINE.fullmatch(first)
    if not stated or not rest:
        return None
    rows, size = _rows_of(rest), Size(int(stated[1]), int(stated[2] or stated[1]))
    return (rows, size) if sum(map(len, rows)) == size.cells else None


def _rows_of(lines: list[str]) -> WordRows:
    rows = split_rows(lines)
    return [
        row.replace(_STAND_IN, "#")
        if isinstance(row, str)
        else [word.replace(_STAND_IN, "#") for word in row]
        for row in rows
    ]


@lru_cache(maxsize=256)
def is_picture_goal(text: str, blank: int | None) -> bool:
    """Whether it reads as a goal that no classic puzzle has."""
    try:
        sized = _rows_below_size(text)
        rows = sized[0] if sized else picture_rows(text)
        cells = _cells(rows, blank)
    except MalformedBoardError:
        return "?" in text
    if WALL in cells:
        return len(set(map(len, rows))) == 1  # or else the mark starts a comment
    return ANY in cells or (len(cells) >= 4 and len(set(cells)) < len(cells))


def read_picture(text: str, expected: Expected) -> Picture:
    """Any tiles. Whether they suit a goal is for its puzzle to say."""
    try:
        return _picture_of(picture_rows(text), expected)
    except MalformedBoardError:
        sized = _rows_below_size(text)
        if not sized:
            raise
    rows, size = sized
    return _picture_of(rows, below_size_line(size, rows, expected))


def _picture_of(rows: WordRows, expected: Expected) -> Picture:
    cells = _cells(rows, expected.blank)
    if not cells:
        raise MalformedBoardError("there is no board")
    size = size_of_rows(rows, expected)
    cells = by_rows(cells, rows, size, expected.order)
    if sorted(cells) == list(range(1, size.cells + 1)):
        cells = [0 if cell == size.cells else cell for cell in cells]
    return Picture(size, tuple(cells))


def read_walled(text: str, expected: Expected, classic: Callable[[], Board]) -> Board:
    """Distinct tiles around walls, or else a `classic` board if the marks start a comment."""
    rows = picture_rows(text)
    if len(rows) == 1 and len(rows[0]) > 1 and not expected.size:
        is_grid = isqrt(len(rows[0])) ** 2 == len(rows[0])
    else:
        is_grid = len(set(map(len, rows))) == 1
    try:
        picture = read_picture(text, expected)
        _require_distinct(picture)
    except MalformedBoardError as error:
        if _WITHIN_ROWS.match(text):
            raise
        try:
            board = classic()
        except MalformedBoardError:
            if is_grid or re.search("#[^\n]*/", text):
                raise error from None
            raise
        if is_grid and len(rows) > 1:
            doubt = "# is taken to start a comment, since as a wall it makes no board"
            warnings.warn(doubt, InputWarning, stacklevel=1)
        return board
    return picture


def picture_likeness(text: str, expected: Expected) -> float:
    """For what is no board: the share of its cells that are sound, if its shape is nearly right."""
    try:
        rows = picture_rows(text)
        cells = _cells(rows, expected.blank)
    except MalformedBoardError:
        return 0
    if not cells or (len(rows) == 1 and not expected.size):
        return 0
    wanted = expected.size.cells if expected.size else len(cells)
    if wanted < 4 or abs(len(cells) - wanted) > 1 or max(map(len, rows)) > min(map(len, rows)) + 1:
        return 0
    if expected.kind is Board:  # whose tiles are distinct
        return (len(set(cells) - {WALL}) + cells.count(WALL) - 1) / max(wanted, len(cells))
    return (wanted - 1) / wanted


def fitted_goal(goal: Picture, board: Board) -> Picture:
    """With the board's walls wherever the goal allows anything."""
    pairs = zip(goal.cells, board.cells, strict=True)
    cells = tuple(WALL if (own, mark) == (ANY, WALL) else own for own, mark in pairs)
    return goal if cells == goal.cells else Picture(goal.size, cells)


def size_of_rows(rows: WordRows, expected: Expected) -> Size:
    """The size that the rows mark, or else the one expected, or else a square."""
    if len(rows) > 1:
        return agreed_size(marked_size(rows), expected.size, expected.source)
    count, side = len(rows[0]), isqrt(len(rows[0]))
    if expected.size and expected.size.cells != count:
        size = expected.size
        raise MalformedBoardError(
            f"this has {count} cells, and {expected.source} is {size}, with {size.cells}"
        )
    if not expected.size and (side < 2 or side * side != count or side > MAX_SIDE):
        raise MalformedBoardError(
            f"{count} cells make no square: put / between the rows"
            + online(", or pass " + option("size"), player="")
        )
    return expected.size or Size(side, side)


def _with_stand_ins(text: str) -> str:
    if len(text) > MAX_TEXT:
        return text  # which the general reader refuses
    written, lines = list(map(without_comment, text.splitlines())), []
    widths = {len(line.strip()) for line in written if _RUN_OF_CELLS.fullmatch(line)}
    for line in written:
        caption = CAPTION.match(line)
        start = caption.end() if caption else 0
        is_run_of_dots = set(line.strip()) == {"."} and len(line.strip()) in widths
        if is_run_of_dots or _ROW_OF_BLANKS.fullmatch(line):  # or it would be taken for a rule
            lines.append(re.sub("[._*]", "0", line))
        elif not _RULE_OF_EQUALS.fullmatch(line):
            lines.append(line[:start] + _WALL.sub(_STAND_IN, line[start:]))
    return "\n".join(lines)


def _cells(rows: WordRows, blank: int | None) -> list[int]:
    """Letters are tiles only in a key, whose cells are run together."""
    words = [(word, isinstance(row, str)) for row in rows for word in row]
    if len(words) > MAX_SIDE**2:
        raise MalformedBoardError(f"too many cells: the largest board is {MAX_SIDE}x{MAX_SIDE}")
    written = {word for word, _ in words}
    if blank and str(blank) in written and "0" in written:
        raise MalformedBoardError("in this puzzle the tiles count from 1: there can be no tile 0")
    return [0 if word == str(blank) else _cell(word, in_key) for word, in_key in words]


def _cell(word: str, in_key: bool) -> int:
    if word in ("#", "?"):
        return MARKS.index(word)
    if word == "x" and not in_key:
        return 0
    if word.isalpha() and not in_key and word not in BLANKS:
        raise MalformedBoardError(f"{excerpt(word)} is neither a tile nor the blank")
    tile = tile_of_word(word)
    if not 0 <= tile < MAX_KEY_CELLS:
        raise MalformedBoardError(
            f"{tile} is no tile: outside the classic puzzle, they go from 1 to {MAX_KEY_CELLS - 1}"
        )
    return tile


def _require_distinct(board: Picture) -> None:
    """As a named goal has them."""
    tiles = sorted(cell for cell in board.cells if cell != WALL)
    if tiles != list(range(len(tiles))) or not tiles:
        raise MalformedBoardError(
            f"around its walls this board must hold the blank and 1 to {len(tiles) - 1}, once "
            "each. For other tiles, " + ask_for_goal()
        )
