"""Boards of blocks and of cars in plain text, where a row of marks may look like a word.

1. A line that holds a whole board is an entry, with its name.
2. Other lines gather into paragraphs, which `grids_in` parts into titles and grids.
3. A title names the board below it, or makes it a goal.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile

from slidedb.errors import InputError
from slidedb.notation.block_text import is_whole, other_rules, without_remark, words_of
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_text import CAPTION, excerpt
from slidedb.notation.one_board import parse_size
from slidedb.notation.settings import Settings
from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.records.dialect import read_heading
from slidedb.records.read.entries import Row, faulty_row, named_rows, with_goals
from slidedb.records.read.grids import Grid, are_side_by_side, grids_in, has_word
from slidedb.records.read.json_text import OBJECT_START, read_json_line
from slidedb.records.read.lines import Line, Lookahead
from slidedb.records.read.reading import Reading

_HEAD_LINES = 60  # that are searched for boards of other rules
_LONGEST_LINE = 10_000
_TALLEST_GRID, _WIDEST_GRID = 32, 16
_SIDE_BY_SIDE = (
    "grids seem to stand side by side: put each below the last, or / between the rows of a board"
)

_GOAL = re.compile(
    r"\W*+(?:(?:goal|target)(?: ?#?\d++)?|(?:goal|target|final|end)(?:[ _]?(?:state|board|position)"
    r"|(?=:)))\W*+",
    re.IGNORECASE,
)
_START = re.compile(
    r"\W*+(?:start|starting|initial|board)(?:[ _](?:state|board|position))?\W*+", re.IGNORECASE
)
_GAP = re.compile(r"""[-*~\s,;"'\[\]()]*+|```.*""")
_FRAME = re.compile(r"[-+=|:\s\u2500-\u257f]*+")
_JSON_LIST = re.compile(r"""\s*+\[\s*+["\[].*\]\s*+""")
_NUMBER_FIRST = re.compile(r"\s*+[0-9]{1,7}[.):]\s")
_LABEL = re.compile(r"\s*+[^:\uff1a/]{1,100}+[:\uff1a](?!//)")
_AROUND_SLASH = re.compile(r" ?/ ?")
# Rows between slashes, or all of a board run together.
_BOARD_WORD = re.compile(
    r"""(?<![^\s,;|"'])(?:[^\s,;|"'/:]{2,}+(?:/[^\s,;|"'/]{2,}+)+/?|[\w.#=<>^?]{16,}+)"""
    r"""(?![^\s,;|"'])""",
    re.ASCII,
)
_AROUND_NAME = " \t#,;:\uff1a=|\"'*-"


def read_levels(
    lines: Lookahead[Line], stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    """A row for each board, up to a heading that states the rules of tiles."""
    rows = _Levels(stated, reading).rows(lines)
    return with_goals(named_rows(rows, reading), reading.pairs)


def rules_advice(lines: Lookahead[Line]) -> str:
    """For text that holds no board of tiles: the rules that suit it, if any do."""
    head = [line for line in islice(lines.ahead(), _HEAD_LINES) if len(line.text) < _LONGEST_LINE]
    if any(read_heading(line.text) or OBJECT_START.match(line.text) for line in head):
        return ""  # these may state their own rules
    levels = _Levels({}, Reading(Settings.of(rules="blocks")), is_trial=True)
    boards = [row.values.get("board") for row in levels.rows(Lookahead(iter(head)))]
    advice = list(filter(None, map(other_rules, boards)))
    # Blocks can be of any shape, so their rules also suit cars.
    return max(advice, key=len) if 2 * len(advice) > len(boards) else ""


class _Levels:
    """Goes down the lines, and keeps what those above say of the next board."""

    def __init__(
        self, stated: Mapping[str, object], reading: Reading, is_trial: bool = False
    ) -> None:
        self._stated, self._reading, self._is_trial = stated, reading, is_trial
        self._paragraph: list[Line] = []
        self._titles: list[str] = []
        self._widths: list[int] = []  # of the rows on the latest line
        self._is_goal = False
        self._has_entry = False
        self._may_be_answer = False  # whether only comments have followed a board on one line

    def rows(self, lines: Lookahead[Line]) -> Iterator[Row]:
        for line in lines:
            heading = read_heading(line.text)
            if heading:
                yield from self._grids()
                if not self._reading.is_of_blocks(heading):
                    lines.put_back(line)
                    return
                self._stated, self._titles, self._may_be_answer = heading, [], False
            elif "\n" in line.text and not line.cells:  # a workbook's cell holds a paragraph
                for text in ["", *line.text.splitlines(), ""]:
                    yield from self._read(Line(line.number, text))
            elif below := self._rest_of_grids_abreast(line, lines):
                yield from self._grids(is_above_board=True)
                lines.take(below)
                yield self._titled(faulty_row(line.number, _SIDE_BY_SIDE))
            else:
                yield from self._read(line)
        yield from self._grids()
        if self._titles and not self._has_entry and not self._is_trial:
            words = excerpt(self._titles[0])
            raise InputError(f"it holds only words, such as {words}, and no board")

    def _rest_of_grids_abreast(self, line: Line, lines: Lookahead[Line]) -> int:
        """How many more lines belong to grids that begin side by side on this one, if any do."""
        widths_above, self._widths = self._widths, _widths_of_rows(line)
        if len(self._widths) < 2 or self._widths == widths_above:
            return 0
        ahead = islice(lines.ahead(), _TALLEST_GRID)
        below = list(takewhile(lambda other: _widths_of_rows(other) == self._widths, ahead))
        return len(below) if below and are_side_by_side([line, *below]) else 0

    def _read(self, line: Line) -> Iterator[Row]:
        if self._may_be_answer and line.text.startswith("#  "):  # as `solve --show` draws boards
            return
        if line.text.strip() == "#":
            return
        self._may_be_answer = False
        is_json = OBJECT_START.match(line.text) or _JSON_LIST.fullmatch(line.text)
        text = line.text if is_json else without_remark(line.text[:_LONGEST_LINE])
        if line.error or (len(line.text) > _LONGEST_LINE and text.strip() and not is_json):
            # It may be any row of the paragraph, so no part of that is read.
            self._paragraph.append(replace(line, error=line.error or "the line is too long"))
        elif line.text.strip() and not text.strip():
            if "size" not in self._stated:  # slidedb's own comments name nothing
                self._paragraph.append(line)
        elif _GAP.fullmatch(text):
            yield from self._grids()
        elif _FRAME.fullmatch(text) and set(text) - set("=| \t"):
            return
        elif is_json and (OBJECT_START.match(text) or is_whole(text, self._expected.size)):
            yield from self._grids()
            for row in read_json_line(line.number, text, self._stated, self._reading):
                yield self._titled(row)
        elif whole := self._on_one_line(line.number, text):
            yield from self._grids(is_above_board=True)
            yield self._titled(whole)
            self._may_be_answer = True
        else:
            yield from self._add(replace(line, text=text))

    def _add(self, line: Line) -> Iterator[Row]:
        """Quotes and brackets may set grids apart, as an empty line does."""
        text = line.text.strip()
        if text.startswith("[[") or (text.startswith('"') and text.count('"') == 1):
            yield from self._grids(is_above_board=True)
        self._paragraph.append(line)

    @property
    def _expected(self) -> Expected:
        size = self._reading.expected.size
        if "size" in self._stated:
            with suppress(InputError):  # each row gets that error
                size = parse_size(str(self._stated["size"]))
        return Expected(size, kind=Blocks)

    def _on_one_line(self, number: int, text: str) -> Row | None:
        """The entry, if the line holds a whole board, perhaps between its name and a remark."""
        label = _NUMBER_FIRST.match(text) or _LABEL.match(text) or CAPTION.match(text)
        if label and not label[0].endswith((" ", ":", "\uff1a")) and " =" not in label[0]:
            label = None  # its `=` is a wall
        name = label[0] if label else ""
        rest = _AROUND_SLASH.sub("/", text[len(name) :])
        if "\n" in rest:  # a workbook's cell, with others beside it
            found = list(re.finditer(r"[^\t\n]*+\n[^\t]*+", rest))
        else:
            found = [word for word in _BOARD_WORD.finditer(rest) if _may_be_board(word[0], rest)]
        if found and found[-1][0].endswith("/"):
            return faulty_row(number, "the board ends with /: put all of it on one line")
        if len(found) > 1:
            return faulty_row(number, "the line holds several boards: give each a line or a column")
        if found:
            board = found[0]
            return self._row(number, board[0], name + rest[: board.start()], rest[board.end() :])
        words = words_of(rest)
        is_title = has_word(rest) and sum(len(word) == 1 for word in words) < 6
        is_grid = len(words) > 2 and len(set(map(len, words))) == 1 and "." in rest[:-1]
        if (is_grid or not is_title) and is_whole(rest, self._expected.size):
            return self._row(number, rest.strip(), name, "")
        return None

    def _row(self, number: int, board: str, before: str, after: str) -> Row:
        is_goal = bool(_GOAL.fullmatch(before))
        name, remark = before.strip(_AROUND_NAME), after.strip(_AROUND_NAME)
        values: dict[str, object] = {"board": board}
        if _is_number(name) and _is_number(remark):  # as the Rush Hour database has them
            values |= {"distance": int(name), "island_states": int(remark)}
            return Row(number, values, self._stated)
        if _is_number(name.rstrip(".)")):
            values["id"] = int(name.rstrip(".)"))
        elif name and not _START.fullmatch(name):
            values["name"] = name
        if remark:
            values["remark"] = remark
        return Row(number, values, self._stated, is_goal=is_goal)

    def _grids(self, is_above_board: bool = False) -> Iterator[Row]:
        """The entries of the paragraph that has ended."""
        paragraph, self._paragraph = self._paragraph, []
        if not paragraph:
            return
        parts = grids_in(paragraph, self._expected, with_notes=not self._is_trial)
        titles: list[str] = []
        for part in parts:
            if isinstance(part, Grid):
                self._take_titles(titles)
                titles = []
                yield self._titled(Row(part.line, {"board": part.text}, self._stated, part.fault))
            else:
                titles.append(part)
        if not is_above_board:
            # Words that end a grid's paragraph, and a comment that stands apart, name nothing.
            is_remark = len(titles) < len(parts) or all(title[0] in "#/" for title in titles)
            titles = [title for title in titles if not is_remark or _GOAL.fullmatch(title)]
        self._take_titles(titles)

    def _take_titles(self, titles: list[str]) -> None:
        self._is_goal = self._is_goal or any(map(_GOAL.fullmatch, titles))
        names = [title for title in titles if not (_START.fullmatch(title) or _GOAL.match(title))]
        self._titles = names or self._titles

    def _titled(self, row: Row) -> Row:
        row.is_goal = row.is_goal or self._is_goal
        if self._titles and "name" not in row.values:
            names = (title.strip(_AROUND_NAME + "/") for title in self._titles)
            row.values["name"] = ", ".join(filter(None, names))
        self._titles, self._is_goal, self._has_entry = [], False, True
        return row


def _widths_of_rows(line: Line) -> list[int]:
    """Of its words, if each may be a row of marks that are run together."""
    text = without_remark(line.text[:_LONGEST_LINE])
    widths = list(map(len, words_of(text)))
    are_rows = "/" not in text and all(1 < width < _WIDEST_GRID for width in widths)
    return widths if are_rows else []


def _may_be_board(word: str, line: str) -> bool:
    """Among other words, a date or a pair of words is none, nor is a long word or a rule."""
    if len(set(word)) == 1:
        return False
    if word == line.strip() or ".." in word:
        return True
    if "/" not in word:
        return bool(re.search(r"(.)\1", word)) and not re.search("[a-np-wyz]{4}", word)
    rows = word.rstrip("/").split("/")
    is_date = re.fullmatch(r"\d\d/\d\d(?:/\d{4})?|\d{4}/\d\d/\d\d", word)
    return not is_date and (len(rows) > 2 or not has_word(word))


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10
