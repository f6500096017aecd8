"""A list of moves, and nothing else, as people and language models write it.

A token is a direction (`U`, `R2`), a tile (`7`), or a tile with the way that it goes (`7L`).
"""

import re
from collections.abc import Sequence

from slidedb.errors import IllegalMoveError, MalformedMovesError
from slidedb.notation.board_text import excerpt
from slidedb.notation.directions import Directions
from slidedb.notation.numbering import OUR_NUMBERS, Numbering
from slidedb.puzzle.board import ANY, WALL, Size
from slidedb.puzzle.moves import WAY_WORDS, Convention
from slidedb.puzzle.one_blank import move_name, opposite, route

Tokens = tuple[str, ...]

# The mark of an item in a numbered list, at the start of a line: `2.`, `step 2:`.
ITEM = re.compile(r"^[ *#]*+(?:step |move )?([0-9]{1,9})[.):](?![0-9])", re.MULTILINE)
# Tiles as slidedb writes them, which need no general reader.
PLAIN_TILES = re.compile(r"[1-9][0-9]?(?: [1-9][0-9]?)*")

_ARROWS = str.maketrans("↑↓←→⬆⬇⬅➡", "udlrudlr")
_LATEX_RIGHT = re.compile(r"\\(?:rightarrow|to)\b")
_LATEX_ARROW = re.compile(r"\\(up|down|left)arrow\b")
_ARROW_OF_WORD = {"up": "↑", "down": "↓", "left": "←"}
# Markdown and LaTeX that may surround moves.
_MARKUP = re.compile(
    r"```(?:text|json|python)?|\\(?:text\w{0,2}|mathrm|quad|[,; ])|\*\*|[`${}\ufe0f]"
)
# `2.`, `2)` or `step 2:`, in a numbered list.
_LIST_MARK = re.compile(r"(?<![\w.])(?:step |move )?([0-9]{1,6})[.):](?![0-9])")
# Punctuation and filler words, which only set moves apart.
_GAP = re.compile(
    r"""[-=]{1,3}>|(?<=\w)-|-(?![0-9])|(?<=[a-z])\.|[,;|>()\[\]"'•、。]|(?:^| )\* """
    r"|\b(?:then|and|moves?|slide|go|to|the|tiles?|space)\b"
)
_BLANK = re.compile(r"\b(?:blank|empty|gap|hole)\b")
# A direction and any count: `r`, `right2`, `r x 2`.
_DIRECTION = re.compile(r"(up|down|left|right|[udlr])(?:(?: ?[x×*^] ?)?([0-9]++))?\s*+")
# `7l`, `7: left`.
_TILE_AND_WAY = re.compile(r"([0-9]++)[ :]*+(up|down|left|right|[udlr]) ?")
_SPACE_AFTER_WORD = re.compile(r"(?<=[a-z]) (?=[0-9.])")  # where a code had a count or a stop
_POINT_ZERO = re.compile(r"(?<=[0-9])\.0++(?![0-9])")  # as a column of floats is written
_FRACTION = re.compile(r"[0-9]\.[0-9]++")
_MAX_DIGITS = 4  # no board has a tile, or room for a run, with more


def read_list(written: str, convention: Convention, directions: Directions | None = None) -> Tokens:
    """The tokens of a text in lower case. Raises if it holds anything else."""
    text = " ".join(_MARKUP.sub(" ", written).split())
    text = text.rstrip(".!").strip()
    text = _unnumber(text)
    text = _read_arrows(_decoded(text, directions) if directions else text)
    text, names_blank = _BLANK.subn(" ", text)
    words = _GAP.sub(" ", text).split()
    if not words and re.search(r"\w", written):
        raise MalformedMovesError(f"cannot read {excerpt(written.strip())} as moves")
    if all(word.isascii() and word.isdigit() for word in words):
        return tuple(str(_number(word)) for word in words)
    text = " ".join(words)
    if text[0].isdigit():
        return tuple(map(_tile_token, _matches(_TILE_AND_WAY, text)))
    moves = tuple(map(_direction_token, _matches(_DIRECTION, text)))
    if names_blank and convention == "tile":  # "move the blank left" means that in any convention
        return tuple(map(opposite, moves))
    return moves


def _decoded(text: str, directions: Directions) -> str:
    """An answer keeps to the user's codes or to the usual forms, since a letter may be in both."""
    if directions.are_numbers:
        text = _POINT_ZERO.sub("", text)
        if fraction := _FRACTION.search(text):
            raise MalformedMovesError(f"{excerpt(fraction[0])} is no code for a direction")
    rest = directions.removed(text)
    words = _GAP.sub(" ", _BLANK.sub(" ", rest))
    has_other_word = rest != text and re.search("[a-wyz]", words)  # `x` may lead a count
    has_other_number = directions.are_numbers and re.search("[0-9]", words)
    if has_other_word or has_other_number:
        codes = ",".join(directions.codes)
        raise MalformedMovesError(f"{excerpt(words.strip())} is none of the directions {codes}")
    spelled = _SPACE_AFTER_WORD.sub("", directions.spelled(text)) if rest != text else text
    return " ".join(spelled.split())


def _unnumber(text: str) -> str:
    """Drop the marks of a list numbered from 1, so that none is taken for a count or a tile."""
    before, *parts = _LIST_MARK.split(text)
    marks, items = list(map(int, parts[::2])), parts[1::2]
    if not before and marks == list(range(1, len(marks) + 1)) and all(items):
        return " ".join(item.strip().rstrip(".") for item in items)
    return text


def _read_arrows(text: str) -> str:
    """Arrows are moves, unless they lead from one written move to the next."""
    text = _LATEX_RIGHT.sub("→", text)
    text = _LATEX_ARROW.sub(lambda found: _ARROW_OF_WORD[found[1]], text)
    steps = [step.strip() for step in text.split("→")]
    if all(map(_is_one_move, steps)):
        return " ".join(steps)
    return text if re.search("[a-z]", text) else text.translate(_ARROWS)


def _is_one_move(text: str) -> bool:
    return text.isdigit() or bool(_DIRECTION.fullmatch(text) or _TILE_AND_WAY.fullmatch(text))


def _matches(move: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The moves that make up the whole text."""
    found = []
    at = 0
    while at < len(text):
        match = move.match(text, at)
        if not match:
            start_of_word = text.rfind(" ", 0, at) + 1
            raise MalformedMovesError(f"cannot read {excerpt(text[start_of_word:])} as moves")
        found.append(match)
        at = match.end()
    return found


def _tile_token(move: re.Match[str]) -> str:
    tile, way = move.groups()
    return f"{_number(tile)}{way[0].upper()}"


def _direction_token(move: re.Match[str]) -> str:
    direction, digits = move.groups(default="1")
    count = _number(digits)
    if count == 0:
        raise MalformedMovesError(f"cannot read {excerpt(move[0])} as moves")
    return move_name(direction[0].upper(), count)


def _number(digits: str) -> int:
    if len(digits) > _MAX_DIGITS:
        raise MalformedMovesError(f"{excerpt(digits)} is too large for a tile or a count")
    return int(digits)


def move_towards(size: Size, blank: int, cell: int) -> str | None:
    """The move that takes the blank to another cell, if the two are in line."""
    row, col = divmod(cell, size.cols)
    blank_row, blank_col = divmod(blank, size.cols)
    if cell == blank:
        return None
    if row == blank_row:
        return move_name("R" if col > blank_col else "L", abs(col - blank_col))
    if col == blank_col:
        return move_name("D" if row > blank_row else "U", abs(row - blank_row))
    return None


def blank_move(
    cells: Sequence[int],
    size: Size,
    token: str,
    convention: Convention,
    numbering: Numbering = OUR_NUMBERS,
) -> str:
    """A token as the blank's move. One that names a tile depends on the board."""
    if not token[0].isdigit():
        return opposite(token) if convention == "tile" else token
    tile, way = int(token.rstrip("UDLR")), token.lstrip("0123456789")
    ours = numbering.ours(tile)
    is_picture = sum(cells) != sum(range(size.cells)) or len(set(cells)) < len(cells)
    is_mark = is_picture and ours in (WALL, ANY)
    if tile == numbering.blank or ours <= 0 or is_mark or ours not in cells:
        raise IllegalMoveError(f"{tile} is no tile of {size}")
    if cells.count(ours) > 1:
        raise IllegalMoveError(f"several tiles are {tile}, so give the way that the blank goes")
    blank = cells.index(0)
    move = move_towards(size, blank, cells.index(ours))
    if move is None:
        raise IllegalMoveError(f"tile {tile} is not in line with the blank")
    if is_picture and any(cells[cell] == WALL for cell in route(size, blank, move) or ()):
        raise IllegalMoveError(f"a wall lies between tile {tile} and the blank")
    free = opposite(move[0])
    if way and way != free:
        raise IllegalMoveError(f"tile {tile} can go {WAY_WORDS[free]}, and not {WAY_WORDS[way]}")
    return move
