"""Moves as people and language models write them."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

from slidedb.errors import IllegalMoveError, MalformedMovesError
from slidedb.notation.board_text import MAX_TEXT, excerpt
from slidedb.notation.one_board import SupportsToList
from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import DIRECTIONS, Convention, move_name, opposite
from slidedb.wording import option

MovesLike: TypeAlias = str | int | Sequence[Any] | SupportsToList | None

_ARROWS = str.maketrans("↑↓←→⬆⬇⬅➡", "udlrudlr")
_WRAPPERS = (
    re.compile(r"<answer>((?:(?!</?answer>).)*+)</answer>", re.DOTALL),
    re.compile(r"\\boxed\s?\{((?:[^{}]|\{[^{}]*+\})*+)\}"),
)
_MARKUP = re.compile(
    r"```(?:text|json|python)?|\\(?:text\w{0,2}|mathrm|quad|[,; ])|\*\*|[`${}\ufe0f]"
)
_CAPTION = re.compile(r"^(?:the )?(?:final )?(?:answer|solution|moves|path)(?: is:?| ?[:=])")
_NO_SOLUTION = re.compile(
    r"(?:(?:it|this|(?:the|this) (?:puzzle|board)|there) is )?"
    r"(?:unsolvable|not solvable|impossible|unreachable|no[ _]solution(?: exists)?|-1)"
)
_LIST_MARK = re.compile(r"(?<![\w.])(?:step |move )?([0-9]{1,6})[.):](?![0-9])")
_GAP = re.compile(r"""[-=]{1,3}>|\b(?:then|and|move)\b|(?<=\w)-|-(?![0-9])|[,;|>()\[\]"']""")
_DIRECTION = re.compile(r"(up|down|left|right|[udlr])(?:(?: ?[x×*^] ?)?([0-9]++))?\s*+")
_MAX_DIGITS = 4  # no board has a tile, or room for a run, with more


def parse_moves(value: MovesLike, convention: Convention = "blank") -> tuple[str, ...] | None:
    """The moves as tokens such as `U`, `R2` or `7`, or None for the answer "no solution".

    Letters stay as written, whichever way they point: `blank_move` applies the convention.
    """
    text = _as_text(value)
    tokens = tuple(text.split())
    moves = tokens if DIRECTIONS.keys() >= set(tokens) else _read(text)
    if moves and convention == "number" and not moves[0].isdigit():
        raise MalformedMovesError(
            "these moves are directions, not tile numbers: "
            f"pass {option('convention', 'blank')} or {option('convention', 'tile')}"
        )
    return moves


def blank_move(cells: Sequence[int], size: Size, token: str, convention: Convention) -> str:
    """A token of `parse_moves` as the blank's move. A tile's number depends on the board."""
    if not token.isdigit():
        return opposite(token) if convention == "tile" else token
    if not 0 < int(token) < size.cells:
        raise IllegalMoveError(f"{token} is no tile of {size}")
    row, col = divmod(cells.index(int(token)), size.cols)
    blank_row, blank_col = divmod(cells.index(0), size.cols)
    if row == blank_row:
        return move_name("R" if col > blank_col else "L", abs(col - blank_col))
    if col == blank_col:
        return move_name("D" if row > blank_row else "U", abs(row - blank_row))
    raise IllegalMoveError(f"tile {token} is not in line with the blank")


def _as_text(value: object, may_be_list: bool = True) -> str:
    if isinstance(value, str):
        if len(value) > MAX_TEXT:
            raise MalformedMovesError("the answer is over 1 MB")
        return value
    is_missing = value is None or (isinstance(value, float) and value != value)
    if is_missing and may_be_list:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9:
        return str(value).removesuffix(".0")
    if hasattr(value, "tolist") and not isinstance(value, type):
        return _as_text(value.tolist(), may_be_list)
    if hasattr(value, "as_py") and not isinstance(value, type):  # a cell of an Arrow column
        return _as_text(value.as_py(), may_be_list)
    if isinstance(value, list | tuple) and may_be_list:
        return _as_text(" ".join([_as_text(item, may_be_list=False) for item in value]))
    raise MalformedMovesError(f"this {type(value).__name__} cannot be read as moves")


def _read(answer: str) -> tuple[str, ...] | None:
    text = " ".join(_MARKUP.sub(" ", _unwrap(answer.lower())).split())
    text = _CAPTION.sub("", text).rstrip(".!").strip()
    if _NO_SOLUTION.fullmatch(text.strip("[]\"'. ")):
        return None
    words = _GAP.sub(" ", _read_arrows(_unnumber(text))).split()
    if all(word.isascii() and word.isdigit() for word in words):
        return tuple(str(_number(word)) for word in words)
    text, at, moves = " ".join(words), 0, []
    while at < len(text):
        move = _DIRECTION.match(text, at)
        if not move or (count := _number(move[2] or "1")) == 0:
            rest = text[text.rfind(" ", 0, at) + 1 :]
            raise MalformedMovesError(f"cannot read {excerpt(rest)} as moves")
        moves.append(move_name(move[1][0].upper(), count))
        at = move.end()
    return tuple(moves)


def _unwrap(text: str) -> str:
    for wrapper in _WRAPPERS:
        answers = {answer.strip() for answer in wrapper.findall(text)}
        if len(answers) > 1:
            raise MalformedMovesError(f"the text marks {len(answers)} different answers")
        text = answers.pop() if answers else text
    return text


def _unnumber(text: str) -> str:
    """Drop the marks of a list numbered from 1, so that none is taken for a count or a tile."""
    before, *parts = _LIST_MARK.split(text)
    marks, items = list(map(int, parts[::2])), parts[1::2]
    if not before and marks == list(range(1, len(marks) + 1)) and all(items):
        return " ".join(items)
    return text


def _read_arrows(text: str) -> str:
    """Arrows are moves, unless they lead from one written move to the next."""
    text = re.sub(r"\\(?:rightarrow|to)\b", "→", text)
    text = re.sub(r"\\(up|down|left)arrow\b", lambda name: "↑↓←"["udl".index(name[1][0])], text)
    if not re.search("[a-z]", text) and not re.match(r"[\[( ]*+[0-9]", text):
        return text.translate(_ARROWS)
    steps = text.split("→")
    single = all(step.strip().isdigit() or _DIRECTION.fullmatch(step.strip()) for step in steps)
    return " ".join(steps) if single else text


def _number(digits: str) -> int:
    if len(digits) > _MAX_DIGITS:
        raise MalformedMovesError(f"{excerpt(digits)} is too large for a tile or a count")
    return int(digits)
