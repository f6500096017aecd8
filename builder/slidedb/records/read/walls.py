"""Whether a `#` in plain text is a wall or starts a comment, which the lines around it tell."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from slidedb.errors import MalformedBoardError
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_lines import first_row_needs_wall, row_shape, with_walls
from slidedb.notation.board_text import is_rule
from slidedb.notation.one_board import is_board, read_board
from slidedb.puzzle.board import MAX_PICTURE_CELLS, WALL, Board, Picture
from slidedb.records.read.lines import Line, Lookahead

_LONGEST_LINE = 20 * MAX_PICTURE_CELLS  # of a board that may have walls
_ROW_OF_MARKS = re.compile(r"[\s|]*+[=._*](?:[\s|,;]++[=._*])+[\s|]*+|\s*+\.{2,}+\s*+")


class Walls:
    """Goes down the lines of a file. With `in_grids` false, only a whole board can have walls."""

    def __init__(self, lines: Lookahead[Line], in_grids: bool) -> None:
        self._lines, self._in_grids = lines, in_grids
        self._latest: list[str] = []  # the characters of the latest line that had walls, sorted
        self.doubtful: int | None = None  # the first line of a comment that may be a grid

    def is_like_latest(self, text: str) -> bool:
        """A shortcut for long files, whose lines differ only in the order of their cells."""
        return 0 < len(text) == len(self._latest) and sorted(text) == self._latest

    def cells_of(self, line: Line, above: str, has_caption: bool, expected: Expected) -> str:
        """The line up to its comment. `above` is the line of cells that it follows, if any."""
        before = line.text.partition("#")[0]
        if len(line.text) > _LONGEST_LINE and "#" not in line.text[:_LONGEST_LINE]:
            return before
        text = with_walls(line.text)
        if "#" not in text:
            return before
        if before.strip():
            has_walls = self._has_later_wall(text, before, above, expected)
        else:
            has_walls = self._starts_with_wall(line, text, above, has_caption, expected)
        if has_walls and text == line.text:
            self._latest = sorted(text)
        return text if has_walls else before

    def is_row_of_marks(self, text: str, above: str, expected: Expected) -> bool:
        """Whether a line such as `= = =` or `. . .` is a row of its grid, and no rule."""
        if not self._in_grids or not _ROW_OF_MARKS.fullmatch(text):
            return False
        if "=" not in text and expected.kind is Board:
            return False
        shape = row_shape(text)
        return shape == row_shape(above) or bool(self._rows_below(shape, 1))

    def _has_later_wall(self, text: str, before: str, above: str, expected: Expected) -> bool:
        if "/" in text[len(before) :]:
            return _is_walled(text, expected) or not is_board(before, expected)
        if "/" in before or row_shape(before)[0] == 1:
            if is_board(before, expected):
                return _is_walled(text, expected)
            if "/" in before:
                return True
        if not self._in_grids:
            return False
        shape, shorter = row_shape(text), row_shape(before)
        if shape == row_shape(above) or self._rows_below(shape, 1) or _is_walled(text, expected):
            return True
        is_row_without = (above and shorter == row_shape(above)) or self._rows_below(shorter, 1)
        return not is_row_without and not is_board(before, expected)

    def _starts_with_wall(
        self, line: Line, text: str, above: str, has_caption: bool, expected: Expected
    ) -> bool:
        if "/" in text:
            return first_row_needs_wall(text) or _is_walled(text, expected)
        shape = row_shape(text)
        if shape <= (1, 1):
            return self._in_grids and shape == row_shape(above) and expected.kind is not Board
        if "/" in above and text.startswith("#   "):  # as `solve` writes its paths and drawings
            return False
        may_be_row = shape[0] == 4 and not expected.size  # as `# 0 1 2` is, which is also a 2x2
        if not may_be_row and _is_walled(text, expected):
            return True
        if not self._in_grids:
            return False
        if shape == row_shape(above) and "/" not in above:
            return True
        below = self._rows_below(shape, MAX_PICTURE_CELLS // 2)
        if not all(row.lstrip().startswith("#") for row in below):
            return True
        if not below:
            return _is_walled(text, expected)
        height = expected.size.rows if expected.size else len(below) + 1
        return self._is_walled_grid(line, [text, *below][:height], has_caption, expected)

    def _is_walled_grid(
        self, line: Line, rows: list[str], has_caption: bool, expected: Expected
    ) -> bool:
        """Every row starts with `#`, as do those of a grid that is commented out."""
        if len(rows) > 1 and has_caption:
            return True
        if len(rows) < 2 or not _is_walled("\n".join(rows), expected):
            return False
        if expected.size or expected.kind is not Board:
            return True
        uncommented = "\n".join(row.lstrip()[1:] for row in rows)
        if "#" in uncommented or not is_board(uncommented, replace(expected, size=None)):
            return True
        self.doubtful = self.doubtful or line.number
        return False

    def _rows_below(self, shape: tuple[int, int], most: int) -> list[str]:
        """The next lines, past any rules, as long as they have this shape."""
        rows: list[str] = []
        for line in islice(self._lines.ahead(), 2 * most):
            text = with_walls(line.text[:_LONGEST_LINE])
            if is_rule(text) and text.strip() and not _ROW_OF_MARKS.fullmatch(text):
                continue
            if "/" in text or row_shape(text) != shape:
                break
            rows.append(text)
        return rows


def _is_walled(text: str, expected: Expected) -> bool:
    with suppress(MalformedBoardError):
        board = read_board(text, expected)
        return isinstance(board, Picture) and WALL in board.cells and is_board(board)
    return False
