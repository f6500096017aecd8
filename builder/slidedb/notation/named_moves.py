"""Moves that name a block, a car or one of several tiles, freed from the text around them."""

import re
from collections.abc import Sequence

from slidedb.errors import MalformedMovesError
from slidedb.notation.leftovers import Leftovers

_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "once": 1, "twice": 2}
_COUNT = rf"[1-9][0-9]?|{'|'.join(_COUNTS)}"
_WAY = "up|down|left|right"
_UNIT = "(?: (?:cells?|spaces?|squares?|steps?|units?))?"
# `B down`, `B down by 2 cells`. After a numbered piece, a number and a way are the next move.
_SPELLED = re.compile(
    rf"(?<![\w:])(?P<piece>r\d++c\d++|(?P<digit>\d)|[a-z])[: ]++(?:to the )?(?P<way>{_WAY})\b"
    rf"(?:(?: by)? (?P<count>{_COUNT})\b(?![:+-]\w)(?(digit)(?![: ]++(?:{_WAY}))){_UNIT})?",
    re.IGNORECASE,
)
# `BD1`, `XRR`. What is only directions, such as `RRD`, names no piece.
_RUN_TOGETHER = re.compile(r"(?<![\w:])(?![UDLR]++\b)([A-Za-z])((?:[UDLR][1-9]?)+)(?![\w:])")
_LIST_MARK = re.compile(
    r"(?:^[ *#]*+(?:step |move )(\d++)[.):]|(?<!\S)(\d++)[.)])(?=[ \t]++\S)", re.I | re.M
)
_MARKUP = re.compile(
    r"</?(?:action|move|step)>|```(?:text|json)?|^####|^ *+- |\b(?:car|truck|block)\b", re.I | re.M
)
_LABEL = re.compile(
    r"\b(?:solution|moves|path|sequence|plan)(?: is| are)?\W{0,3}:|```|^####", re.I | re.M
)
_FIRST_STEP = re.compile(r"^(?=[ *#]*+(?:step |move )?1[.):] )", re.I | re.M)
_LENGTH_LABEL = re.compile(r"\A\s*+(\d{1,4}) moves?:")
_LENGTH_LINE = re.compile(r"\A\s*+(\d{1,4})(?: moves?)?[ \t\r]*+\n(?=\s*+\S)")
_LENGTH_LAST = re.compile(r"\((\d{1,4}) moves?\)\W*+\Z")
_SENTENCE = re.compile(r"\s*+[A-Z][a-z']++(?: [a-z',]++){2,}[.!]\s*+")
_MAY_MOVE = re.compile(
    rf"\b(?:{_WAY}|back|again|repeat|then|first|after|before)\b|\w[:+-][udlr\d]++\b"
    r"|\d:? ?(?:[udlr]|(?-i:[UDLR]++))\b",  # `5d` and `5 DD`, but not `3rd`
    re.IGNORECASE,
)


def unwrapped(text: str, may_have_prose: bool) -> str:
    """The text without what surely is no move. All else stays, and so makes it unreadable."""
    text = text.replace("\u2212", "-")
    return _MARKUP.sub(" ", _unnumbered(_without_prose(text) if may_have_prose else text))


def without_length(text: str) -> tuple[str, int | None]:
    """The text without the number of moves that it states, and that number."""
    for form in (_LENGTH_LABEL, _LENGTH_LINE, _LENGTH_LAST):
        if stated := form.search(text):
            return text[: stated.start()] + text[stated.end() :], int(stated[1])
    return text, None


def check_length(stated: int | None, words: Sequence[str]) -> None:
    moves = len(re.findall(r"\w[:+-]\w", " ".join(words)))
    if stated not in (None, moves):
        raise MalformedMovesError(f"the answer says {stated} moves, and gives {moves}")


def with_colons(text: str) -> str:
    """The moves of blocks and cars in the form `B:D2`."""
    return _RUN_TOGETHER.sub(r"\1:\2", _SPELLED.sub(_as_letters, text))


def _as_letters(move: re.Match[str]) -> str:
    count = move["count"] or ""
    return f"{move['piece']}:{move['way'][0].upper()}{_COUNTS.get(count.lower(), count)}"


def _unnumbered(text: str) -> str:
    """Drop the marks of a list that counts from 1, so that none is taken for a count of cells."""
    marks = list(_LIST_MARK.finditer(text))
    is_list = [int(mark[1] or mark[2]) for mark in marks] == list(range(1, len(marks) + 1))
    if marks and is_list and not _MAY_MOVE.search(text, 0, marks[0].start()):
        return _LIST_MARK.sub(",", text)
    return text


def _without_prose(text: str) -> str:
    """Words before a label or a list, and a sentence below the moves, if they speak of no move."""
    label = _LABEL.search(text) or _FIRST_STEP.search(text)
    if label and not _may_move(text[: label.start()]) and not _LENGTH_LABEL.match(text):
        labelled = text[label.start() if label[0] == "```" else label.end() :]
        if re.search(r"\w", labelled):  # or else the words are the answer, such as "no solution"
            text = labelled
    moves, _, last = text.rstrip().rpartition("\n")
    if _may_move(moves) and _SENTENCE.fullmatch(last) and not _may_move(last):
        Leftovers((), None).check_after(last.lower(), is_final=True)
        return moves
    return text


def _may_move(text: str) -> bool:
    return bool(_MAY_MOVE.search(text) or _RUN_TOGETHER.search(text))
