"""Boards of blocks and of cars, as they are published: a character to a cell, and case counts."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from slidedb.errors import InputError, MalformedBoardError
from slidedb.notation.board_cells import Expected, by_rows
from slidedb.notation.board_text import CAPTION, excerpt
from slidedb.notation.pictures import size_of_rows
from slidedb.puzzle.blocks.pieces import COURSE_FORM, Blocks, Cars
from slidedb.puzzle.board import ANY, MARKS, MAX_PICTURE_CELLS, WALL, Size
from slidedb.wording import ask_for_rules

_MEANINGS = (
    {mark: MARKS.index(mark) for mark in MARKS}
    | dict.fromkeys(".0o_", 0)
    | dict.fromkeys("#=x", WALL)
)
# No piece has the number of `o` or `x`, which are an empty cell and a wall.
_MARK_OF_NUMBER = {number: mark for number, mark in enumerate(Blocks.ALPHABET) if mark not in "ox?"}
_LONE_HASH = re.compile(r"(?<!\S)#{1,6}(?=\s)")
# What no cell is: two characters together, or one that is no mark.
_NO_CELL = re.compile(r"""[^\s,;|/\[\]()"'`]{2}|[^\s,;|/\[\]()"'`\w.#=<>^?]|[^\x00-\x7f]""")
_UNWRITTEN_CELL = re.compile(r"[^\s,;|] *+([,;|\t]) *+\1[\s,;|]*+[^\s,;|]")
_NAME_AND_EQUALS = re.compile(r".*[a-z]{3} =")  # any other `=` is a wall
_FEWEST_FLAT = 16  # cells on a line that is a board, and no row
_FROM_DATABASE = re.compile(r"\s*[0-9]+\s+(\S{36})(?:\s+[0-9]+)?\s*")  # moves, board, island
_BETWEEN_ROWS = re.compile(r"[/\n]|[\])][\s,]*[\[(]")
_BETWEEN_CELLS = re.compile(r"""[\s,;|\u2502\u2551\[\]()"'`\ufeff]+""")
_LONGEST = 10_000
_LOOKS_LIKE_BLOCKS = re.compile(r"[A-Za-z<>^]|([1-9])\W*+\1")


def read_blocks(text: str, expected: Expected, is_goal: bool = False) -> Blocks:
    """One of `expected.kind`. In a goal, an empty cell or `?` is anything."""
    kind = expected.kind
    assert issubclass(kind, Blocks)
    rows = block_rows(text)
    if not rows:
        raise MalformedBoardError("there is no board")
    size = size_of_rows(rows, expected)
    marks = "".join(rows)
    meanings = _MEANINGS | {"?": 0} if is_goal else _MEANINGS
    if kind.rules == "blocks" and _is_course_form(marks, meanings, is_goal):
        meanings = meanings | COURSE_FORM
    if strays := [mark for mark in marks if meanings.get(mark, ANY) == ANY]:
        raise MalformedBoardError(
            f"{excerpt(strays[0])} is no mark of a piece: use the letters A to Z and a to z, "
            "or digits, with . for an empty cell and # for a wall"
        )
    cells = by_rows([meanings[mark] for mark in marks], rows, size, expected.order)
    board = kind(size, tuple(cells))
    board.cells_of_pieces()
    return board


def marked_cells(
    value: object, marks: Mapping[int, str] = _MARK_OF_NUMBER, depth: int = 2
) -> object:
    """Lists and arrays of numbers, as in `Board.cells`, with a mark for each. All else stays."""
    if hasattr(value, "tolist") and getattr(value, "size", None) in range(MAX_PICTURE_CELLS + 1):
        value = value.tolist()
    if isinstance(value, list | tuple) and depth and len(value) <= MAX_PICTURE_CELLS:
        return [marked_cells(item, marks, depth - 1) for item in value]
    return marks.get(value, value) if type(value) is int else value


def block_rows(text: str) -> list[str]:
    """The marks of each row. A board that does not mark its rows comes back as a single row."""
    if len(text) > _LONGEST:
        raise MalformedBoardError(f"the text is too long for a board of {MAX_PICTURE_CELLS} cells")
    lines = [without_remark(line) for line in text.splitlines() if not line.startswith("```")]
    text = "\n".join(lines).strip()
    caption = CAPTION.match(text)
    if caption and (not caption[0].endswith("=") or _NAME_AND_EQUALS.fullmatch(caption[0])):
        text = text[caption.end() :]
    if listed := _FROM_DATABASE.fullmatch(text):
        return [listed[1]]
    written = _BETWEEN_ROWS.split(text)
    if any(map(_UNWRITTEN_CELL.search, written)):
        raise MalformedBoardError("a cell has no mark: write . for an empty one")
    rows = [words for words in map(words_of, written) if words]
    if len(rows) == 1 and min(map(len, rows[0])) > 1:
        return rows[0]  # only spaces set them apart
    for words in rows:
        if len(words) > 1 and max(map(len, words)) > 1:
            word = excerpt(max(words, key=len))
            raise MalformedBoardError(f"{word} is no cell: a piece's mark is one character")
    return ["".join(words) for words in rows]


def words_of(text: str) -> list[str]:
    """What the signs between cells set apart."""
    return _BETWEEN_CELLS.sub(" ", text).split()


def without_remark(line: str) -> str:
    """The line up to its comment. A `#` that only cells follow is a wall."""
    if line.lstrip().startswith("//"):
        return ""
    first = _LONE_HASH.search(line)
    if not first:
        return line
    before = line[: first.start()]
    if _NO_CELL.search(before.rpartition(":")[2]):  # its cells run together, and this stands apart
        return before
    word = _NO_CELL.search(line, first.end())
    if not word:
        return line
    return line[: list(_LONE_HASH.finditer(line, 0, word.start()))[-1].start()]


def is_whole(text: str, size: Size | None) -> bool:
    """Whether the text is written as all of a board, sound or not, and not as one row."""
    rows = [words for words in map(words_of, _BETWEEN_ROWS.split(text)) if words]
    if len(rows) != 1:
        return len(rows) > 1
    lengths = list(map(len, rows[0]))
    if len(lengths) > 1 and min(lengths) == max(lengths) > 1:
        # Two words, or words far apart, are more likely the rows of grids side by side.
        is_of_size = size is not None and (len(lengths), lengths[0]) == (size.rows, size.cols)
        return is_of_size or (len(lengths) > 2 and "  " not in text.strip())
    is_flat = max(lengths) == 1 or (len(lengths) == 1 and len(set(rows[0][0])) > 1)
    return is_flat and sum(lengths) >= min(size.cells if size else _FEWEST_FLAT, _FEWEST_FLAT)


def block_arguments(arguments: Sequence[str], size: Size | None) -> list[str]:
    """One text for each board. With no whole board among them, they are the parts of one."""
    is_listed = _FROM_DATABASE.fullmatch(" ".join(arguments))
    if not is_listed and any(len(word) > 3 and is_whole(word, size) for word in arguments):
        return list(arguments)
    are_rows = any(len(words_of(argument)) > 1 for argument in arguments)
    return [("\n" if are_rows else " ").join(arguments)]


def other_rules(text: object) -> str:
    """Advice for text that is no board of tiles, if other rules would make sense of it."""
    if not isinstance(text, str) or not _LOOKS_LIKE_BLOCKS.search(text):
        return ""
    for kind in (Cars, Blocks):
        with suppress(InputError):
            board = read_blocks(text, Expected(kind=kind))
            largest = max(map(len, board.cells_of_pieces()), default=0)
            # Digits that repeat are more often a slip, or the colours of tiles.
            has_letters = re.search("[A-Za-z<>^]", text)
            is_klotski = largest == 4 and board.cells.count(0) > 1 and board.size.cells >= 20
            if (has_letters and largest > 1) or is_klotski:
                what = "cars" if kind is Cars else "sliding blocks"
                return f". If these are {what}, " + ask_for_rules(kind.rules)
    return ""


def _is_course_form(marks: str, meanings: Mapping[str, int], is_goal: bool) -> bool:
    """`1` for the goal block, `2` for each single cell, and `<>` or `^` over `v` for long ones."""
    used = {mark for mark in marks if meanings.get(mark) not in (0, WALL)}
    if used & set("<>^"):
        return True
    # A goal may show just 1 and 2 of a board's many numbered pieces.
    return not is_goal and used == {"1", "2"} and marks.count("1") == 4
