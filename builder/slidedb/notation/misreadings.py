"""Signs that answers are not written as we read them: cells, counts, or codes of their own."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from slidedb.errors import MalformedMovesError
from slidedb.notation.answer_text import MovesLike, answer_as_text, marked_text, parse_moves
from slidedb.notation.board_text import excerpt
from slidedb.notation.directions import normalized
from slidedb.notation.move_text import ITEM, PLAIN_TILES, Tokens
from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import Convention

# A number alone after a label that may ask how many.
_PLURAL_LABEL = re.compile(r"(?:moves|steps)\W{0,3}[:=][ *]*+([0-9]++)[ .*]*+$", re.MULTILINE)
_NAMES_CELL = re.compile(r"\(|\b(?:slide|move|click|cell|row|position)\b")
# Numbers that only a comma, or only a space, sets apart.
_GROUPS = tuple(re.compile(rf"[0-9]++(?:{gap}[0-9]++)*") for gap in (",", ", ", " "))


def unknown_codes(answers: Iterable[Any], total: int) -> str:
    """The few codes or words, if any, in which over half of the `total` are written."""
    in_digits: list[set[str]] = []
    in_words: list[set[str]] = []
    for answer in answers:
        with suppress(MalformedMovesError):
            text = normalized(answer_as_text(answer))[:200]
            words = set(re.findall(r"-?\w++|[<>^]", text))
            are_digits = bool(re.fullmatch(r"[\W0-3]++", text)) and "-1" not in words
            if words and are_digits:
                in_digits.append(words)
            elif words and not _is_answer(text):
                in_words.append(words)
    if 2 * len(in_digits) > total:
        return "the numbers 0 to 3"
    letters = [set("".join(words)) for words in in_words]
    for spelling in (letters, in_words):
        usual = dict(Counter(word for words in spelling for word in words).most_common(4))
        if 2 * sum(words <= usual.keys() for words in spelling) > total:
            return excerpt(" ".join(sorted(usual)))
    return ""


def _is_answer(text: str) -> bool:
    with suppress(MalformedMovesError):
        parse_moves(text)
        return True
    return False


def why_not_tiles(
    value: MovesLike, tiles: Tokens, size: Size, convention: Convention, in_tags: bool
) -> str:
    """What else these numbers may well be, if anything."""
    if not isinstance(value, str) or PLAIN_TILES.fullmatch(value):
        return ""
    if not "".join(tiles).isdigit():
        return "these numbers seem to count the steps, and are no tiles" if _count_up(tiles) else ""
    text = ITEM.sub("", marked_text(value, last_counts=in_tags)[0])
    if convention != "number" and tiles[0] in _PLURAL_LABEL.findall(text):
        return f"{tiles[0]} may be the number of moves, and is not played as a tile"
    if len(tiles) % 2 or max(map(int, tiles)) > max(size.rows, size.cols):
        return ""
    if _are_paired(text, tiles) and (len(tiles) > 2 or _NAMES_CELL.search(text)):
        return "these numbers seem to be rows and columns, and are not played as tiles"
    return ""


def _count_up(moves: Tokens) -> bool:
    """Whether they are like `1R 2D`, as the rows of a table of steps are."""
    numbers = [move.rstrip("UDLR") for move in moves]
    return len(moves) > 1 and numbers == [str(step + 1) for step in range(len(moves))]


def _are_paired(text: str, tiles: Tokens) -> bool:
    """Whether the text has these numbers two at a time."""
    for group in _GROUPS:
        found = (re.split(", ?| ", numbers) for numbers in group.findall(text))
        paired = [number for numbers in found if len(numbers) == 2 for number in numbers]
        if " ".join(tiles) in " ".join(paired):
            return True
    return False
