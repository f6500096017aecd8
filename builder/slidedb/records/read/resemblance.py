"""How much some text resembles a board, for choosing between two ways to read a file."""

import re

from slidedb.notation.board_text import BLANKS
from slidedb.notation.one_board import is_board, stated_size, written_rows
from slidedb.puzzle.board import KEY_ALPHABET, Size

ALMOST = 0.999
"""The likeness of what holds every tile once, but lacks a size or has uneven rows."""

_CELL = re.compile(
    r"\d(?:\.\d++)?e\+0\d|(?<!\w)-1\b|\w++(?:\.0*+(?!\w))?|(?<!\w)[*.□·-](?!\w)|\[ ?\]"
)


def cells_in(line: str) -> list[str]:
    """A rough list of the cells of one line, which may be run together."""
    word = line.strip(" ").lower().removesuffix(".0")
    if re.fullmatch(r"[\w*.-]{3,}+", word) and word.count("-") < 2 and word not in BLANKS:
        return list(word)
    return _CELL.findall(line)


def likeness(text: str, size: Size | None) -> float:
    """1 for a board. Otherwise the share of its cells that hold a tile of their own.

    So `1 2 3/4 5 5/7 8 0` has 8/9, and `5 6 7 8`, a row taken for a 2x2 board, has none.
    """
    if is_board(text, size):
        return 1
    first, _, rest = text.partition("\n")
    stated = stated_size(first)
    below_size = _own_tiles(rest, size or stated) if stated else 0
    return min(max(_own_tiles(text, size), below_size), ALMOST)


def _own_tiles(text: str, size: Size | None) -> float:
    rows = written_rows(text)
    words = ["0" if word in BLANKS else word or "0" for row in rows for word in row]
    cells = size.cells if size else len(words)
    if cells < 4 or abs(len(words) - cells) > 1 or max(map(len, rows)) - min(map(len, rows)) > 1:
        return 0
    tiles = {*map(str, range(cells + ("0" not in words))), *KEY_ALPHABET[:cells], "x", "b"}
    return min(len(tiles.intersection(words)), cells) / max(cells, len(words))
