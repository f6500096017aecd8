"""A list of moves, and nothing else, as people and language models write it.

A token is a direction (`U`, `R2`), a tile (`7`), or a tile with the way that it goes (`7L`).
"""

import re
from collections.abc import Sequence

from slidedb.errors import IllegalMoveError, MalformedMovesError
from slidedb.notation.board_text import excerpt
from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import Convention, move_name, opposite

Tokens = tuple[str, ...]

_WORDS = {"U": "up", "D": "down", "L": "left", "R": "right"}
_ARROWS = str.maketrans("↑↓←→⬆⬇⬅➡", "udlrudlr")
_MARKUP = re.compile(
    r"```(?:text|json|python)?|\\(?:text\w{0,2}|mathrm|quad|[,; ])|\*\*|[`${}\ufe0f]"
)
_LIST_MARK = re.compile(r"(?<![\w.])(?:step |move )?([0-9]{1,6})[.):](?![0-9])")
_GAP = re.compile(
    r"""[-=]{1,3}>|(?<=\w)-|-(?![0-9])|(?<=[a-z])\.|[,;|>()\[\]"'•]|(?:^| )\* """
    r"|\b(?:then|and|moves?|slide|go|to|the|tiles?|space)\b"
)
_BLANK = re.compile(r"\b(?:blank|empty|gap|hole)\b")
_DIRECTION = re.compile(r"(up|down|left|right|[udlr])(?:(?: ?[x×*^] ?)?([0-9]++))?\s*+")
_TILE_AND_WAY = re.compile(r"([0-9]++)[ :]*+(up|down|left|right|[udlr]) ?")
_MAX_DIGITS = 4  # no board has a tile, or room for a run, with more


def read_list(written: str, convention: Convention) -> Tokens:
    """The tokens of a text in lower case. Raises if it holds anything else."""
    text = " ".join(_MARKUP.sub(" ", written).split()).rstrip(".!").strip()
    text, names_blank = _BLANK.subn(" ", _read_arrows(_unnumber(text)))
    words = _GAP.sub(" ", text).split()
    text = " ".join(words)
    if not words and re.search(r"\w", written):
        raise MalformedMovesError(f"cannot read {excerpt(written.strip())} as moves")
    if all(word.isascii() and word.isdigit() for word in words):
        return tuple(str(_number(word)) for word in words)
    if text[0].isdigit():
        return tuple(f"{_number(m[1])}{m[2][0].upper()}" for m in _matches(_TILE_AND_WAY, text))
    moves = [move_name(m[1][0].upper(), _count(m)) for m in _matches(_DIRECTION, text)]
    # "Move the blank left" means that under any convention.
    return tuple(map(opposite, moves) if names_blank and convention == "tile" else moves)


def blank_move(cells: Sequence[int], size: Size, token: str, convention: Convention) -> str:
    """A token as the blank's move. One that names a tile depends on the board."""
    if not token[0].isdigit():
        return opposite(token) if convention == "tile" else token
    tile, way = int(token.rstrip("UDLR")), token.lstrip("0123456789")
    if not 0 < tile < size.cells:
        raise IllegalMoveError(f"{tile} is no tile of {size}")
    row, col = divmod(cells.index(tile), size.cols)
    blank_row, blank_col = divmod(cells.index(0), size.cols)
    if row == blank_row:
        move = move_name("R" if col > blank_col else "L", abs(col - blank_col))
    elif col == blank_col:
        move = move_name("D" if row > blank_row else "U", abs(row - blank_row))
    else:
        raise IllegalMoveError(f"tile {tile} is not in line with the blank")
    if way not in ("", free := opposite(move[0])):
        raise IllegalMoveError(f"tile {tile} can go {_WORDS[free]}, and not {_WORDS[way]}")
    return move


def _matches(move: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The moves that make up the whole text."""
    found: list[re.Match[str]] = []
    while (at := found[-1].end() if found else 0) < len(text):
        if not (match := move.match(text, at)):
            rest = text[text.rfind(" ", 0, at) + 1 :]
            raise MalformedMovesError(f"cannot read {excerpt(rest)} as moves")
        found.append(match)
    return found


def _unnumber(text: str) -> str:
    """Drop the marks of a list numbered from 1, so that none is taken for a count or a tile."""
    before, *parts = _LIST_MARK.split(text)
    marks, items = list(map(int, parts[::2])), parts[1::2]
    if not before and marks == list(range(1, len(marks) + 1)) and all(items):
        return " ".join(item.strip().rstrip(".") for item in items)
    return text


def _read_arrows(text: str) -> str:
    """Arrows are moves, unless they lead from one written move to the next."""
    text = re.sub(r"\\(?:rightarrow|to)\b", "→", text)
    text = re.sub(r"\\(up|down|left)arrow\b", lambda name: "↑↓←"["udl".index(name[1][0])], text)
    steps = [step.strip() for step in text.split("→")]
    if all(s.isdigit() or _DIRECTION.fullmatch(s) or _TILE_AND_WAY.fullmatch(s) for s in steps):
        return " ".join(steps)
    return text if re.search("[a-z]", text) else text.translate(_ARROWS)


def _count(move: re.Match[str]) -> int:
    if not (count := _number(move[2] or "1")):
        raise MalformedMovesError(f"cannot read {excerpt(move[0])} as moves")
    return count


def _number(digits: str) -> int:
    if len(digits) > _MAX_DIGITS:
        raise MalformedMovesError(f"{excerpt(digits)} is too large for a tile or a count")
    return int(digits)
