"""A paragraph of blocks or cars: which of its lines are titles, and which are rows of which grid.

Any word is also a row of marks. So a line is a title only if it is spelled as words are. One that
would also fit the grid beside it gets a note, or makes that grid a fault.
"""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from slidedb.errors import InputError
from slidedb.notation.block_text import read_blocks, without_remark, words_of
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_text import excerpt
from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.puzzle.board import MAX_PICTURE_CELLS, Size
from slidedb.records.read.lines import Line
from slidedb.records.read.reading import note
from slidedb.wording import option

_USUAL_WORD = re.compile(
    r"(?<![a-z.])(?:easy|hard|medium|normal|expert|master|beginner|advanced|intermediate|bonus"
    r"|intro|levels?|stage|puzzles?|card|board|start|goal|target|test|klotski)(?![a-z])",
    re.IGNORECASE,
)
# A capital and small letters. `o`, `x` and `v` alone are no sign: they lie among capital marks.
_CAPITALIZED = re.compile(r"(?<![A-Za-z.])[A-Z](?=[oxv]*+[^\W\doxv_A-Z])[a-z]++(?![A-Z])")
_ONE_CASE = re.compile(r"(?<![A-Za-z.])(?:[a-z]{3,}+|[A-Z]{3,}+)(?![A-Za-z])")
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\x7f\uff01-\uff5e]")
_EMPTY_CELLS = re.compile(r"\.\.|(?<![^\s,;|])\.(?![^\s,;|])")
_FIGURE = re.compile(r"[#\s]*+[0-9]{1,4}(?:[.):]|\s?[x×*,\s]\s?[0-9]{1,2})?[\s,;]*+")
_CAPTION = re.compile(r"[^:\uff1a]*+[:\uff1a]")
_RULE = re.compile(r"\s*+(?:={3,}+|#{3,}+)\s*+")
_DELIMITER = re.compile(r"[\t,;]")
_NO_PIECE = ".0o_?#=x"
_LONGEST_ROW = MAX_PICTURE_CELLS // 2


class Grid(NamedTuple):
    """The text of a board, or why its lines make none."""

    line: int
    text: str
    fault: str | None = None


def grids_in(paragraph: list[Line], expected: Expected, with_notes: bool) -> list[Grid | str]:
    """The grids and the titles, in order."""
    lines = _apart_from_captions(paragraph)
    sorter = _Sorter(lines, expected.size)
    kept = [(line, sorter.is_title(at)) for at, line in enumerate(lines)]
    runs = [
        (is_title, [line for line, _ in run]) for is_title, run in groupby(kept, lambda x: x[1])
    ]
    parts: list[Grid | str] = []
    for are_titles, run in _rejoined(runs, expected):
        if are_titles:
            parts += [line.text.strip() for line in run if not _RULE.fullmatch(line.text)]
        else:
            parts += _cut(run, expected)
    if with_notes and sorter.guessed:
        line = sorter.guessed[0]
        taken = f"line {line.number}, {excerpt(line.text.strip())}, is taken for a title"
        note(f"{taken}. If it is a row, pass " + option("size"))
    return parts


def are_side_by_side(lines: list[Line]) -> bool:
    """Whether the words of these lines, as many on each, make boards when read downwards."""
    across = [words_of(without_remark(line.text)) for line in lines]
    if len({tuple(sorted("".join(words))) for words in across}) == 1:
        return False  # each line has the same pieces, and so is a board
    if all(has_word(" ".join(words)) for words in across):
        return False  # titles
    grids = ["/".join(column) for column in zip(*across, strict=True)]
    sound = [grid for grid in grids if _is_board(grid, Expected(kind=Blocks))]
    return 2 * len(sound) > len(grids)


def has_word(text: str) -> bool:
    """Whether some of the text is spelled as words are, and as rows seldom are."""
    if _OTHER_SCRIPT.search(text) or _USUAL_WORD.search(text) or _CAPITALIZED.search(text):
        return True
    return any(map(_is_spelled, _ONE_CASE.findall(text)))


def _is_spelled(word: str) -> bool:
    """Pieces cover several cells, and single ones take their marks from near one another."""
    letters = word.lower()
    spread = ord(max(letters)) - ord(min(letters))
    is_doubled = re.search(r"(.)\1", letters)
    return not is_doubled and spread > len(word) + 3 and bool(set(letters) & set("aeiuy"))


def _apart_from_captions(paragraph: list[Line]) -> list[Line]:
    """`Start: BAAC` is two lines, where the rest fits the row below."""
    lines = []
    for line, below in zip(paragraph, [*paragraph[1:], None], strict=True):
        caption = _CAPTION.match(without_remark(line.text))
        rest = line.text[caption.end() :] if caption else ""
        if caption and below and rest.strip() and _fits(rest, below.text) and not has_word(rest):
            lines += [replace(line, text=caption[0]), replace(line, text=rest)]
        else:
            lines.append(line)
    return lines


def _marks(text: str) -> str:
    return "".join(words_of(text))


def _fits(text: str, row: str) -> bool:
    return list(map(len, words_of(text))) == list(map(len, words_of(row)))


def _is_comment(line: Line) -> bool:
    return not without_remark(line.text).strip()


def _may_be_title(line: Line) -> bool:
    text = line.text
    if line.error:
        return False
    if _is_comment(line) or _CAPTION.match(text) or _RULE.fullmatch(text):
        return True
    return bool(_FIGURE.fullmatch(text)) or (has_word(text) and not _EMPTY_CELLS.search(text))


def _are_alike(lines: list[Line]) -> bool:
    """Words of one length, each alone on its line, are rows, however they are spelled."""
    texts = [line.text.strip() for line in lines]
    return len(set(map(len, texts))) == 1 and all(
        text.isalpha() and has_word(text) for text in texts
    )


class _Sorter:
    """Tells titles from rows, by the lines around them that can only be rows."""

    def __init__(self, lines: list[Line], size: Size | None) -> None:
        self._lines, self._size = lines, size
        self._are_rows = [not _may_be_title(line) for line in lines]
        for at in range(len(lines) - 2):
            if _are_alike(lines[at : at + 3]):
                self._are_rows[at : at + 3] = [True] * 3
        rows = [line.text for line, is_row in zip(lines, self._are_rows, strict=True) if is_row]
        self._used = set("".join(rows)) - set(_NO_PIECE)
        self._has_small_marks = any(mark.islower() and mark != "v" for mark in self._used)
        self._rows_above = 0  # since the latest title
        self.guessed: list[Line] = []  # the titles that might have been rows

    def is_title(self, at: int) -> bool:
        is_title = not self._are_rows[at] and self._judge(at)
        self._rows_above = 0 if is_title else self._rows_above + 1
        return is_title

    def _judge(self, at: int) -> bool:
        line = self._lines[at]
        text = line.text
        if _is_comment(line) or _CAPTION.match(text):
            return True
        near = self._rows_near(at)
        fits = any(_fits(text, row) for row in near)
        if _RULE.fullmatch(text):  # or else it is part of a frame
            return not fits and not any(_marks(row)[:1] == text.strip()[0] for row in near)
        if _FIGURE.fullmatch(text):
            return self._is_figure(at, near)
        if not fits:
            first = words_of(text)[0]
            is_row_and_more = not has_word(first) and any(_fits(first, row) for row in near)
            is_row_and_more &= any(mark in self._used or mark == "." for mark in first)
            is_sure = _USUAL_WORD.search(text) or _CAPITALIZED.search(text)
            return not is_row_and_more and bool(is_sure or not self._is_joined(at))
        return self._is_fitting_title(at)

    def _is_figure(self, at: int, near: list[str]) -> bool:
        """A number or a size, and no row of numbered pieces, whole or short of a cell."""
        marks = _marks(self._lines[at].text)
        if not near:
            beside = self._lines[max(at - 1, 0) : at] + self._lines[at + 1 : at + 2]
            near = [line.text for line in beside if _FIGURE.fullmatch(line.text)]
        elif not any(map(str.isdigit, self._used)) and not self._rows_above:
            return not any(_fits(self._lines[at].text, row) for row in near)
        slack = 1 if marks.isdigit() else 0
        return not any(abs(len(marks) - len(_marks(row))) <= slack for row in near)

    def _is_fitting_title(self, at: int) -> bool:
        line = self._lines[at]
        marks = _marks(line.text)
        if self._rows_above and at + 1 == len(self._lines) and not _USUAL_WORD.search(marks):
            return False  # nothing follows that it could name
        if _USUAL_WORD.search(marks) or _OTHER_SCRIPT.search(marks):
            return True
        is_unlike = not self._has_small_marks and bool(re.search("[a-np-uwyz]", marks))
        if self._size:
            if self._rows_above % self._size.rows:
                return False
            below = self._rows_from(at + 1)
            return below > 0 and below % self._size.rows == 0
        if is_unlike:
            self.guessed.append(line)
            return True
        if not self._rows_above and not self._is_joined(at):
            line.error = (
                f"{excerpt(marks)} may be a title or a row: put a colon after a title, or pass "
                + option("size")
            )
        return False

    def _rows_from(self, start: int) -> int:
        """How many lines from here on are surely rows, or lie within a grid that such begin."""
        assert self._size
        end = start
        while end < len(self._lines) and (self._are_rows[end] or (end - start) % self._size.rows):
            if not _fits(self._lines[end].text, self._lines[start].text):
                break
            end += 1
        return end - start

    def _rows_near(self, at: int) -> list[str]:
        places = range(max(at - _LONGEST_ROW, 0), min(at + _LONGEST_ROW, len(self._lines)))
        above = [place for place in places if place < at and self._are_rows[place]]
        below = [place for place in places if place > at and self._are_rows[place]]
        return [self._lines[place].text for place in above[-1:] + below[:1]]

    def _is_joined(self, at: int) -> bool:
        """Whether a piece would go on into the line above or below."""
        marks = _marks(self._lines[at].text)
        beside = self._lines[max(at - 1, 0) : at] + self._lines[at + 1 : at + 2]
        rows = [_marks(line.text) for line in beside]
        return any(
            own == other and own not in _NO_PIECE
            for row in rows
            if abs(len(row) - len(marks)) <= 1
            for own, other in zip(marks, row, strict=False)
        )


def _rejoined(
    runs: list[tuple[bool, list[Line]]], expected: Expected
) -> list[tuple[bool, list[Line]]]:
    """Rows that make one board together are one, whatever stands between them."""
    grids = [at for at, (are_titles, _) in enumerate(runs) if not are_titles]
    if len(grids) < 2:
        return runs
    first, last = grids[0], grids[-1]
    if not _is_sound([line for at in grids for line in runs[at][1]], expected):
        return runs
    lines = [line for _, run in runs[first : last + 1] for line in run if not _is_comment(line)]
    return [*runs[:first], (False, lines), *runs[last + 1 :]]


def _cut(rows: list[Line], expected: Expected) -> list[Grid]:
    """Only a size tells where a grid ends, if the next one touches it."""
    size, first = expected.size, rows[0].number
    if faulty := next((row for row in rows if row.error), None):
        return [Grid(faulty.number, _text(rows), faulty.error)]
    if _has_unwritten_cells(rows):
        return [_filled(rows, size)]
    if len(rows) == 1:
        fault = "one row is no board: put / between its rows, or no empty line"
        return [Grid(first, rows[0].text.strip(), fault)]
    if size and len(rows) > size.rows:
        if len(rows) % size.rows == 0:
            return [Grid(grid[0].number, _text(grid)) for grid in _in_turn(rows, size.rows)]
        fault = f"these {len(rows):,} rows make no whole number of {size} grids"
        return [Grid(first, _text(rows[: size.rows]), fault)]
    if not size and (height := _height_of_several(rows, expected)):
        several = option("size", f"{height}x{len(_marks(rows[0].text))}")
        fault = "these rows seem to be several boards: put empty lines between them, or pass "
        return [Grid(first, _text(rows[:height]), fault + several)]
    return [Grid(first, _text(rows))]


def _has_unwritten_cells(rows: list[Line]) -> bool:
    """Whether the empty cells are those of a spreadsheet, with no mark."""
    if set(".0o_?") & set(_text(rows)):
        return False
    return any(not cell.strip() for row in rows for cell in _DELIMITER.split(row.text))


def _filled(rows: list[Line], size: Size | None) -> Grid:
    """An empty row or column at the edge would not show, so the size must be known."""
    cells = [[cell.strip() or "." for cell in _DELIMITER.split(row.text)] for row in rows]
    widths = [len("".join(row).rstrip(".")) for row in cells]
    if size and (len(rows), max(widths)) == (size.rows, size.cols):
        padded = ("".join(row).ljust(size.cols, ".")[: size.cols] for row in cells)
        return Grid(rows[0].number, "/".join(padded))
    fault = "empty cells do not show where the board ends: write . in them"
    return Grid(
        rows[0].number, _text(rows), fault if size else fault + ", or pass " + option("size")
    )


def _height_of_several(rows: list[Line], expected: Expected) -> int:
    if len(rows) < 6 or _is_sound(rows, expected):
        return 0
    for height in range(min(len(rows) // 2, _LONGEST_ROW), 2, -1):
        first_two = _in_turn(rows[: 2 * height], height)
        if len(rows) % height == 0 and all(_is_sound(grid, expected) for grid in first_two):
            return height
    return 0


def _in_turn(rows: list[Line], height: int) -> list[list[Line]]:
    return [rows[at : at + height] for at in range(0, len(rows), height)]


def _text(rows: list[Line]) -> str:
    return "\n".join(row.text for row in rows)


def _is_sound(rows: list[Line], expected: Expected) -> bool:
    return _is_board(_text(rows), expected)


def _is_board(text: str, expected: Expected) -> bool:
    """Whether it can be read, as a board or as a goal."""
    for is_goal in (False, True):
        with suppress(InputError):
            read_blocks(text, expected, is_goal)
            return True
    return False
