"""What a reader of lines asks of the notation: which boards to expect, and where walls may be."""

import re
from contextlib import suppress

from slidedb.errors import InputError
from slidedb.notation.block_text import without_remark
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_text import CAPTION
from slidedb.notation.pictures import LEADING_KEY, before_comment
from slidedb.notation.settings import Settings
from slidedb.puzzle.kinds import PICTURES

# A letter that is no name for the blank, or a sign that no board is written with.
_NO_CELL = re.compile(
    r"""(?<![a-z])(?!(?:none|null|nan|blank|x)\b)[a-z]"""
    r"""|[^a-z0-9#=?\s_*.,;:/|\[\](){}"'\u2500-\u257f□·-]""",
    re.IGNORECASE,
)
_MARKS_IN_ROWS = re.compile(r"(?=.*[A-Z.<])(?:[\w.#=<>^ ]++/){2,}[\w.#=<>^ ]++|[A-Zox.#=]{16,}+")
_WORD = re.compile(r"[\w#=?*.□·-]++")


def expected_by(settings: Settings) -> Expected:
    """A picture for the goal settles the kind and the size of its boards."""
    if settings.is_classic:
        return Expected(settings.size, blank=settings.blank)
    with suppress(InputError):  # which is reported when a board is read
        goal = settings.puzzle().goal
        return Expected(goal.size, kind=type(goal), blank=settings.blank)
    return Expected(settings.size, kind=PICTURES[settings.rules], blank=settings.blank)


def with_walls(line: str) -> str:
    """The line up to its comment, if every `#` that only cells follow is a wall."""
    return before_comment(line, _NO_CELL, otherwise=line.partition("#")[0])


def row_shape(text: str) -> tuple[int, int]:
    """What the rows of one grid share: their number of words, and the length of a lone word."""
    caption = CAPTION.match(text)
    words = _WORD.findall(text, caption.end() if caption else 0)
    return len(words), len(words[0]) if len(words) == 1 else 0


def first_row_needs_wall(text: str) -> bool:
    """Whether rows lie between slashes, and the first is as long as another with its `#`."""
    first, *others = map(row_shape, text.split("/"))
    return first in others and first > (1, 1)


def starts_with_wall(line: str, delimiter: str) -> bool:
    """Whether the first cell of a table's row is a wall, or a board that starts with one."""
    cell, _, rest = line.partition(delimiter)
    if cell.strip() == "#":
        return bool(rest.strip()) and not _NO_CELL.search(rest.partition(delimiter)[0])
    if _MARKS_IN_ROWS.fullmatch(cell) and without_remark(cell) == cell:
        return True
    is_all_cells = with_walls(cell) == cell
    return is_all_cells and (first_row_needs_wall(cell) or bool(LEADING_KEY.fullmatch(cell)))
