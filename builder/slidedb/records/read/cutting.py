"""Ways to cut the lines of plain text into entries. Offsets count lines from the next one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from slidedb.notation.board_text import is_title
from slidedb.notation.one_board import is_board, stated_size
from slidedb.puzzle.board import MAX_SIDE, Size
from slidedb.records.read.json_text import OBJECT_START
from slidedb.records.read.lines import Lookahead
from slidedb.records.read.plain_lines import CellLine
from slidedb.records.read.resemblance import cells_in

_MARKS_ROWS = re.compile(r"[^/]*+/\s*+[^/\s]|[^\]})]*+[\]})][\s,]*+[\[{(][^\]})]{3}")
# Before cells that are set apart by tabs and lack a blank, a second tab ends an empty first cell.
_TAB_AND_BLANK = r"\t(?=(?:\t[1-9][0-9]*+){3,}\s*+$)"
_NUMBERED = re.compile(
    rf"\s*+([0-9]{{1,7}})(?:[.):,;]\s*+|{_TAB_AND_BLANK}|\s++)(\t?\S.*)", re.DOTALL
)
_BOARDS_AHEAD = 3  # that must be sound, to be sure where the grids start again after a fault


@dataclass(slots=True)
class Entry:
    lines: list[CellLine]
    text: str
    id: int | None = None


def marks_rows(line: CellLine) -> bool:
    return bool(_MARKS_ROWS.match(line.text) or OBJECT_START.match(line.text))


def _is_whole(line: CellLine) -> bool:
    """Whether the line is an entry in any layout, sound or not."""
    return bool(line.error) or marks_rows(line) or is_title(line.text)


def _is_printed(line: CellLine) -> bool:
    return marks_rows(line) and is_board(line.text)


def by_line(lines: Lookahead[CellLine]) -> Iterator[Entry]:
    return (Entry([line], line.text) for line in lines)


def by_numbered_line(lines: Lookahead[CellLine]) -> Iterator[Entry]:
    for line in lines:
        found = None if line.is_goal or _is_printed(line) else _NUMBERED.match(line.text)
        yield Entry([line], found[2], int(found[1])) if found else Entry([line], line.text)


@dataclass(frozen=True)
class Grids:
    """Grids of `shape`, and of any other that is square or stands apart."""

    shape: Size | None
    size: Size | None  # the one that the user gave
    size_lines: bool = False

    def __call__(self, lines: Lookahead[CellLine]) -> Iterator[Entry]:
        while lines.peek():
            block = lines.take(self._sound_height(lines, 0) or self._faulty_height(lines))
            yield Entry(block, "\n".join([line.text for line in block]))

    def _sound_height(self, lines: Lookahead[CellLine], at: int) -> int:
        """The lines of the board that starts here, or 0 if none does."""
        first = lines.peek(at)
        if first is None or _is_whole(first):
            return 1
        heights = [self._sized_height(lines, at)] if self._states_size(first) else []
        if not heights:
            apart = _paragraph_height(lines, at) if first.starts else 0
            is_column = apart > 3 and len(cells_in(first.text)) == 1
            # Courses also list the cell of each tile in a column, under a caption that says so.
            heights = [0 if is_column and first.has_odd_caption else apart]
            heights += [
                self._grid_height(lines, at),
                int(bool(self.size) or len(cells_in(first.text)) > 5),
            ]
        return next((height for height in heights if self._is_board(lines, at, height)), 0)

    def _faulty_height(self, lines: Lookahead[CellLine]) -> int:
        """The height after which most boards are sound again: a row may be lost or added."""
        first = lines.peek()
        assert first is not None
        is_sized = self._states_size(first)
        usual = self._sized_height(lines, 0) if is_sized else self._grid_height(lines, 0)
        most = _paragraph_height(lines, is_sized) + is_sized

        def sound_boards(at: int) -> int:
            for count in range(_BOARDS_AHEAD):
                line = lines.peek(at)
                if line is None or line.starts:
                    break
                if not (height := self._sound_height(lines, at)):
                    return count
                at += height
            return _BOARDS_AHEAD

        heights = [height for height in (usual, usual - 1, usual + 1, 1, 2) if 0 < height <= most]
        return max(heights, key=sound_boards)

    def _states_size(self, line: CellLine) -> bool:
        return self.size_lines and stated_size(line.text) is not None

    def _sized_height(self, lines: Lookahead[CellLine], at: int) -> int:
        """A size line, and then rows, one flat line, or a cell to a line."""
        first, below = lines.peek(at), lines.peek(at + 1)
        size, width = first and stated_size(first.text), _width(lines, at + 1)
        if not size or not below or (width == 1 and below.has_odd_caption):
            return 1
        if _is_whole(below) or len(cells_in(below.text)) >= size.cells - 1:
            return 2
        return 1 + (size.cells // width if width in (1, size.rows) else size.rows)

    def _grid_height(self, lines: Lookahead[CellLine], at: int) -> int:
        width = _width(lines, at)
        return self.shape.rows if self.shape and (self.size or width == self.shape.cols) else width

    def _is_board(self, lines: Lookahead[CellLine], at: int, height: int) -> bool:
        if not height or not lines.peek(at + height - 1):
            return False
        block = [line for offset in range(height) if (line := lines.peek(at + offset))]
        return is_board("\n".join([line.text for line in block]), self.size)


def _width(lines: Lookahead[CellLine], at: int) -> int:
    """The cells in a row of the grid that starts here. One of its rows may have an empty one."""
    first, second = (
        len(cells_in(line.text)) if line else 0 for line in map(lines.peek, (at, at + 1))
    )
    return second if second == first + 1 else first


def _paragraph_height(lines: Lookahead[CellLine], at: int) -> int:
    """Up to the next line that starts afresh, or to more than a board can take."""
    height, first = 1, lines.peek(at)
    if first is None:
        return 0
    most = MAX_SIDE**2 + 2 if len(cells_in(first.text)) == 1 and first.starts else MAX_SIDE + 2
    while height < most and (line := lines.peek(at + height)):
        if line.starts or _is_whole(line):
            break
        height += 1
    return height
