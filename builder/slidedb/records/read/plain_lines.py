"""The lines of plain text that hold cells, each with what the lines above it say."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from slidedb.notation.board_text import CAPTION, is_rule, is_title
from slidedb.puzzle.board import MAX_SIDE
from slidedb.records.dialect import read_heading
from slidedb.records.read.json_text import OBJECT_START
from slidedb.records.read.lines import Line, Lookahead

_GOAL = re.compile(
    r"\W*+(?:goal(?![a-z])|(?:target|final|end)[ _]?(?:state|board|position|config\w*+)?\W*+$)",
    re.IGNORECASE,
)
_USUAL_CAPTION = re.compile(
    r"\W*+(?:start|initial|input|goal|target|final|end|board|puzzle|case)"
    r"(?:ing)?(?: state| board| position| ?#?\d++)?\W*+",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"[0-9][0-9 ,/]*+|[0-9][0-9a-z]{8,}+")  # a shortcut for long files
_COLUMN_NAMES = re.compile(r"\s*+(?:\|\s*+(?:[^\W\d_][\w ]*+)?){3,}")  # above a Markdown rule
_LONGEST_BOARD = MAX_SIDE * (MAX_SIDE + 3)  # in lines


@dataclass(slots=True)
class CellLine:
    number: int
    text: str
    stated: Mapping[str, object]  # by the latest heading
    starts: bool  # whether it comes first, or after an empty line or a caption
    caption: str = ""
    error: str | None = None

    @property
    def is_goal(self) -> bool:
        return bool(self.caption and _GOAL.match(self.caption))

    @property
    def has_odd_caption(self) -> bool:
        return bool(self.caption) and not _USUAL_CAPTION.fullmatch(self.caption)


def cell_lines(lines: Lookahead[Line], stated: Mapping[str, object]) -> Iterator[CellLine]:
    """Without titles, comments and drawing. Brackets that span lines make one line."""
    starts, caption = True, ""
    for line in lines:
        text = line.text
        if not _PLAIN.fullmatch(text) and not OBJECT_START.match(text):
            text, _, comment = text.partition("#")
            label = CAPTION.match(text)
            if comment and not text.strip():
                stated = read_heading(line.text) or stated
                if _USUAL_CAPTION.fullmatch(comment):
                    starts, caption = True, comment
                continue
            if not text.strip(' \t,;"') or text.startswith(("```", "//")):
                starts = True
                continue
            if (starts or label or _USUAL_CAPTION.fullmatch(text)) and is_title(text):
                starts, caption = True, text
                continue
            if (is_rule(text) and len(text.strip()) > 2) or _names_columns(text, lines.peek()):
                continue
            if label:  # spaces keep the first row above the others
                starts, caption, text = True, label[0], " " * label.end() + text[label.end() :]
            text = "\n".join([text, *(more.text for more in _to_closing_bracket(text, lines))])
        yield CellLine(line.number, text, stated, starts, caption, line.error)
        starts, caption = False, ""


def _names_columns(text: str, below: Line | None) -> bool:
    return bool(below and "--" in below.text and _COLUMN_NAMES.fullmatch(text))


def _to_closing_bracket(text: str, lines: Lookahead[Line]) -> list[Line]:
    """The lines that close the brackets that `text` leaves open, if any do."""
    depth, opener = _depth(text), text.lstrip()[:2]
    for offset in range(_LONGEST_BOARD if depth > 0 else 0):
        line = lines.peek(offset)
        is_next_board = line and opener in ("[[", "{{") and line.text.startswith(opener)
        if not line or is_next_board or (depth := depth + _depth(line.text)) > 4:
            break
        if depth <= 0:
            return lines.take(offset + 1)
        if len(line.text) > 8 and not re.search(r"[\[{(\]})]|^\s", line.text):
            break
    return []


def _depth(text: str) -> int:
    return sum(map(text.count, "[{(")) - sum(map(text.count, "]})"))
