"""An answer: moves that may be marked within prose, or the claim that there is no solution."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from slidedb.errors import MalformedMovesError
from slidedb.notation.board_text import CAPTION, MAX_TEXT
from slidedb.notation.move_text import Tokens, read_list
from slidedb.notation.one_board import SupportsToList
from slidedb.puzzle.moves import DIRECTIONS, Convention
from slidedb.wording import option

Answer = TypeVar("Answer")
MovesLike: TypeAlias = str | int | Sequence[Any] | SupportsToList | None

# No group here repeats possessively, which Python 3.11.0 to 3.11.4 get wrong.
_THOUGHT = re.compile(r"(</?think(?:ing)?>)")
_WRAPPERS = (
    re.compile(r"<answer>((?:[^<]|<[^/a]|</[^a])*)</answer>"),
    re.compile(r"\\boxed\s?\{((?:[^{}]|\{[^{}]*+\})*)\}"),
)
_NAME = "(?:answer|solution|moves|path|route|steps|sequence|directions|actions|plan|result|output)"
_LABEL_END = r"[*_ ]*+(?:\([\w ]++\))?[*_ ]*+(?:(?:is|are)\b:?|[:=]|\n)"
# Ways to mark the moves, the surest first. Each ends where they begin.
_MARKS = (
    re.compile(rf"\bfinal {_NAME}{_LABEL_END}"),
    re.compile(rf"""["']{_NAME}["']\s*+:"""),
    re.compile(rf"\banswer{_LABEL_END}"),
    re.compile(rf"(?<!of )(?<!total )(?<!le )(?<!legal )(?<!valid )\b{_NAME}{_LABEL_END}"),
    re.compile(r"```(?:[a-z]{3,}+\n)?(?=[^`]*+```)"),
    re.compile(r"^[ *#]*+(?=(?:step |move )?1[.):])", re.MULTILINE),
)
_PIECE = re.compile(r"\s*+(?:[^\n`\]}.]|(?<=[0-9])\.)*[\n\]}.]?")  # a line, a sentence or a list
_ITEM = re.compile(r"^[ *#]*+(?:step |move )?[0-9]++[.):]", re.MULTILINE)
_LENGTH = re.compile(r"\s*+([0-9]{1,4})(?: moves?| steps?)?[:\t ]*+\n")
_MOST_MARKS = 100

_NO_SOLUTION = re.compile(
    r"\b(?:unsolvable|insoluble|unreachable|impossible)"
    r"|\bno[ _](?:\w+ ){0,3}?(?:solution|path|sequence)"
    r"|(?:not|n't|never) (?:be |possible to |have an? )?(?:solvable|solved?|solution|reach)"
)
_HEDGE = re.compile(r"\b(?:if|whether|unless|may|might|perhaps|fewer|less|shorter|within|i)\b|\?")
_DENIAL = re.compile(
    r"(?:not|n't|never|hardly) (?:\w+ )?(?:unsolvable|impossible|unreachable)"
    r"|\b(?:is|are|it's) solvable|\bcan be solved|\bnot true\b"
)
_SOME_MOVES = re.compile(r"\b(?:up|down|left|right|[udlr])[ ,>-]++(?:up|down|left|right|[udlr])\b")


def parse_moves(value: MovesLike, convention: Convention = "blank") -> Tokens | None:
    """The moves as tokens, or None for the answer "no solution".

    Letters stay as written, whichever way they point: `blank_move` applies the convention.
    """
    text = _as_text(value)
    tokens = tuple(text.split())
    moves = tokens if DIRECTIONS.keys() >= set(tokens) else _read(text, convention)
    if moves and convention == "number" and not moves[0][0].isdigit():
        raise MalformedMovesError(
            "these moves are directions, not tile numbers: "
            f"pass {option('convention', 'blank')} or {option('convention', 'tile')}"
        )
    return moves


def may_state_length(value: MovesLike, tiles: Tokens) -> bool:
    """Whether the first tile has a line to itself, and is also the number of the others."""
    stated = _LENGTH.match(_as_text(value))
    return bool(stated) and tiles[0] == str(len(tiles) - 1)


def _read(answer: str, convention: Convention) -> Tokens | None:
    text = unicodedata.normalize("NFKC", answer).lower().replace("\u2019", "'").replace("\r", "")
    text = _unwrap(_without_thoughts(text))
    try:
        return _bare(text, convention)
    except MalformedMovesError:
        for mark in _MARKS:
            places = [found.end() for found in mark.finditer(text)][-_MOST_MARKS:]
            if answers := list(_marked(text, places, convention)):
                # A lone number beside a list of moves is their count.
                lists = [moves for moves in answers if not moves or not "".join(moves).isdigit()]
                return _only(lists or [m for m in answers if m and len(m) > 1] or answers)
        if _denies_solution(text):
            return None
        raise


def _bare(text: str, convention: Convention) -> Tokens | None:
    """The text is the answer alone, after a label or its length at most."""
    if (caption := CAPTION.match(text)) and not re.search(r"\d|\bof\b|\. ", caption[0]):
        text = text[caption.end() :] or text
    short = re.sub(r"""[*`"'\[\].!\s]++|\\text|[{}$]""", " ", text).strip()
    if short == "-1" or _NO_SOLUTION.fullmatch(short):
        return None
    if length := _LENGTH.match(text):
        with suppress(MalformedMovesError):
            moves = read_list(rest := text[length.end() :], convention)
            one_to_a_line = len(rest.strip().splitlines()) == len(moves)
            # Among tiles, the first number may be one too.
            is_their_count = len(moves) == int(length[1]) and not one_to_a_line
            if moves and (not moves[0].isdigit() or is_their_count):
                return moves
    return read_list(text, convention)


def _marked(text: str, places: list[int], convention: Convention) -> Iterator[Tokens | None]:
    """For each place, the longest run of lines or sentences from there that is an answer."""
    for start in places:
        end = start
        while (piece := _PIECE.match(text, end)) and piece.end() > end:
            label = CAPTION.match(piece[0]) if end > start else None
            if label and not _ITEM.match(label[0].lstrip()):
                break
            try:
                _bare(_ITEM.sub("", piece[0]), convention)
            except MalformedMovesError:
                break
            end = piece.end()
            if piece[0][-1] in "]}":
                break
        with suppress(MalformedMovesError):
            moves = _bare(text[start:end], convention)
            # A list that goes on in other words is not all read, and a board has a 0.
            is_cut_short = _ITEM.match(text[end:].lstrip("\n")) and _ITEM.search(text[start:end])
            if not is_cut_short and (moves is None or (moves and "0" not in moves)):
                yield moves


def _denies_solution(text: str) -> bool:
    claims = [part for part in re.split(r"(?<=[.!?\n])", text) if not _HEDGE.search(part)]
    if _SOME_MOVES.search(text) or any(map(_DENIAL.search, claims)):
        return False
    return any(map(_NO_SOLUTION.search, claims))


def _without_thoughts(text: str) -> str:
    """A thought may lack its opening tag, or be cut off before its closing one."""
    first, *rest = _THOUGHT.split(text)
    tags, parts = rest[::2], rest[1::2]
    kept = [part for tag, part in zip(tags, parts, strict=True) if "/" in tag]
    said = "\n".join(kept if tags and "/" in tags[0] else [first, *kept])
    if tags and not said.strip():
        raise MalformedMovesError("no answer follows the thinking")
    return said


def _unwrap(text: str) -> str:
    for wrapper in _WRAPPERS:
        if answers := [answer.strip() for answer in wrapper.findall(text)]:
            text = _only(answers)
    return text


def _only(answers: Iterable[Answer]) -> Answer:
    first, *others = dict.fromkeys(answers)
    if others:
        raise MalformedMovesError(f"the text marks {len(others) + 1} different answers")
    return first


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
    if isinstance(value, dict) and may_be_list and "moves" in value:
        return _as_text(value["moves"])
    if isinstance(value, list | tuple) and may_be_list:
        return _as_text(" ".join([_as_text(item, may_be_list=False) for item in value]))
    raise MalformedMovesError(f"this {type(value).__name__} cannot be read as moves")
