"""Files with no header: boards one to a line or drawn as grids, and JSON Lines."""

import re
from collections.abc import Iterator

from slidedb.notation.board_text import BLANKS, CAPTION, MAX_NESTING, is_rule
from slidedb.notation.one_board import SIZE_TEXT, written_rows
from slidedb.puzzle.board import MAX_SIDE, Size
from slidedb.records.dialect import read_heading
from slidedb.records.read.gathering import Row, faulty_row, is_board, row_of
from slidedb.records.read.json_text import OBJECT_START, read_json_line, tiles_in
from slidedb.records.read.lines import Line, Lookahead

_TITLE = re.compile(r"(?:start|initial|goal|board|puzzle|case)(?: state| board| ?\d++)?", re.I)
_GOAL = re.compile(r"\W*+(?:goal|target|final|end)(?![a-z])", re.I)
_AS_WRITTEN = re.compile(r"[0-9 ]++/[0-9][0-9 /]*+|[0-9][0-9a-z]{8,}+")  # a shortcut for long files
_ONE_LINE = re.compile(r"[^/]*+/\s*+[^/\s]|\s*+[0-9a-z]{9,}+\s*+$")
_MARKDOWN_HEADER = re.compile(r"\s*+(?:\|\s*+(?:[^\W\d_][\w ]*+)?){3,}+")
_MAX_BRACKETED_LINES = MAX_SIDE * (MAX_SIDE + 3)


def read_grids(lines: Lookahead, size: Size | None, settings: dict[str, object]) -> Iterator[Row]:
    """The entries. One captioned as a goal belongs to the board above, or else to those below."""
    held: Row | None = None
    leading_goal: object = None
    for is_goal, entry in _Splitter(lines, size, settings).entries():
        if is_goal and (held is None or leading_goal is not None):
            leading_goal = entry.values.get("board")
        elif is_goal and held is not None:
            held.stated = {**held.stated, "goal": entry.values.get("board")}
        else:
            if held is not None:
                yield held
            held = entry
            if leading_goal is not None:
                held.stated = {**held.stated, "goal": leading_goal}
    if held is not None:
        yield held


def _without_drawing(lines: Lookahead) -> Iterator[Line]:
    """Drop rules and comments, so that the rows of a grid are neighbours."""
    for line in lines:
        if _AS_WRITTEN.fullmatch(line.text):
            yield line
            continue
        text, _, comment = line.text.partition("#")
        if line.text.lstrip().startswith(("{", '[{"')) or (line.error and not comment):
            yield line
        elif comment and not text.strip():
            if read_heading(line.text):
                yield line
        elif not text.strip(' \t,;"') or text.startswith(("```", "//")):
            yield Line(line.number, "")
        elif _MARKDOWN_HEADER.fullmatch(text) or (is_rule(text) and len(text.strip()) > 2):
            continue
        else:
            yield Line(line.number, text) if comment else line


class _Splitter:
    """Cuts lines into boards. Offsets count lines from the next one."""

    def __init__(self, lines: Lookahead, size: Size | None, settings: dict[str, object]) -> None:
        self.lines = Lookahead(_without_drawing(lines))
        self.size, self.settings = size, settings
        self.heights = {size.cols: size.rows} if size else {}  # by width, as first seen
        self.size_lines: bool | None = None  # whether the latest grid had one

    def entries(self) -> Iterator[tuple[bool, Row]]:
        """Each entry, and whether its caption calls it a goal."""
        is_goal = False
        while line := self.lines.peek():
            if not is_goal and _AS_WRITTEN.fullmatch(line.text):
                yield False, Row(next(self.lines).number, {"board": line.text}, self.settings)
                continue
            text = line.text.strip()
            caption = CAPTION.match(text) or _TITLE.fullmatch(text)
            is_goal = bool(_GOAL.match(text)) if caption else is_goal
            if not text or text[0] == "#" or (caption and caption.end() == len(text)):
                self.settings = read_heading(text) or self.settings
                self.lines.take(1)
                continue
            block = self.lines.take(1 if line.error else self._height())
            if line.error:
                yield False, faulty_row(line.number, line.error)
            elif len(block) == 1 and text[0] in "[{" and not is_goal:
                for entry in read_json_line(line):
                    entry.stated = self.settings
                    yield False, entry
            else:
                board = "\n".join([row.text for row in block]) if len(block) > 1 else text
                if is_goal and caption and len(block) == 1:
                    board = text[caption.end() :].strip()  # it may be a name
                yield is_goal, row_of(line.number, board, self.settings)
            is_goal = False

    def _height(self) -> int:
        """How many lines the next entry takes."""
        if (first := self._row(0)) is None:
            return 1
        if first.count("[") > first.count("]") or first.count("{") > first.count("}"):
            return self._bracketed_height()
        if height := self._sized_height() or self._spaced_height():
            return height
        if self._row(1) is None or self._stands_alone(0):
            return 1
        width, height = len(self._tiles(0)), self._grid_height(0)
        # The top of a faulty grid may pass for a lower one, so what follows must fit too.
        if height and (height == self.heights.get(width, width) or self._starts_entry(height)):
            self.heights.setdefault(width, height)
            self.size_lines = False
            return height
        return self._faulty_height(0)

    def _row(self, offset: int) -> str | None:
        """The line's text, if it can be part of a grid."""
        line = self.lines.peek(offset)
        if line is None or line.error or not line.text or line.text.lstrip().startswith("#"):
            return None
        if _ONE_LINE.match(line.text) or OBJECT_START.match(line.text):
            return None
        if caption := CAPTION.match(line.text) or _TITLE.fullmatch(line.text.strip()):
            return None if offset else " " * caption.end() + line.text[caption.end() :]
        return line.text

    def _tiles(self, offset: int) -> list[str]:
        return tiles_in(self._row(offset) or "")

    def _text(self, start: int, height: int) -> str:
        return "\n".join([self._row(at) or "?" for at in range(start, start + height)])

    def _stands_alone(self, offset: int) -> bool:
        """Whether the line is a whole board, sound or not: two rows of a grid share few tiles."""
        tiles, below = self._tiles(offset), self._tiles(offset + 1)
        if len(tiles) < 4:
            return False
        if abs(len(tiles) - len(below)) > 1 + len(tiles) // 4:
            return len(tiles) > 5 or is_board(self._text(offset, 1))
        if len({*tiles, *below}) <= 1.5 * len(tiles) or not any(map(str.isdigit, "".join(below))):
            return not self._grid_height(offset) if len({*tiles} & {*below}) < 2 else True
        return len(tiles) == (self.size.cells if self.size else 9) and not self._grid_height(offset)

    def _grid_height(self, start: int) -> int:
        """The height of the sound grid that starts here, or 0. It ends before a tile repeats."""
        seen: set[str] = set()
        height, width = 0, len(self._tiles(start))
        while height < MAX_SIDE and (tiles := self._tiles(start + height)):
            if not seen.isdisjoint(tiles) or abs(len(tiles) - width) > 1:
                break
            seen.update(tiles)
            height += 1
        for candidate in (height, min(height, self.heights.get(width, width))):
            if candidate > 1 and is_board(self._text(start, candidate)):
                return candidate
        return 0

    def _sized_height(self) -> int:
        """The height of a size line and its board, or 0 if the next line is no size line."""
        if not (stated := SIZE_TEXT.fullmatch(self._row(0) or "")):
            return 0
        rows, cols, width = int(stated[1]), int(stated[2] or stated[1]), len(self._tiles(1))
        if not (1 < rows <= MAX_SIDE and 1 < cols <= MAX_SIDE):
            return 0
        if width == 2 and stated[2] and self.size_lines is False:
            return 0  # in a file without size lines, `3 2` is a row
        if width == rows * cols:
            return 2
        if is_board(self._text(0, rows + 1)):
            self.size_lines = True
            return rows + 1
        if self._row(rows) and width == cols and (cols > 2 or self.size_lines):
            # Rows of two look like size lines, so there only the stated height can be trusted.
            return 1 + (rows if cols == 2 else self._faulty_height(1, rows))
        return 0

    def _spaced_height(self) -> int:
        """The height of a sound grid that has empty lines between its rows, or 0."""
        width = len(self._tiles(0))
        wanted = self.heights.get(width, width if width <= 6 else 0)
        rows: list[str] = []
        for offset in range(3 * wanted):
            if row := self._row(offset):
                rows.append(row)
            elif (line := self.lines.peek(offset)) is None or line.text:
                break
            if len(rows) == wanted:
                return offset + 1 if offset >= wanted and is_board("\n".join(rows)) else 0
        return 0

    def _starts_entry(self, offset: int) -> bool:
        row = self._row(offset)
        if row is None or not re.search(r"\d", row) or self._grid_height(offset):
            return True
        if len(self._tiles(offset)) < 3 and SIZE_TEXT.fullmatch(row):
            return len(self._tiles(offset + 1)) > len(row.split())
        return len(self._tiles(offset)) > 4 and is_board(row, self.size)

    def _faulty_height(self, start: int, expected: int = 0) -> int:
        """The expected height if an entry starts below it, or else up to the first that does."""
        if not re.search(r"\d", self._row(start) or "") or self._is_stray(start):
            return 1
        width = max(len(self._tiles(start)), len(self._tiles(start + 1)))
        expected = min(expected or self.heights.get(width, max(width, 2)), MAX_SIDE)
        if all(self._row(start + at) for at in range(expected)) and self._starts_entry(
            start + expected
        ):
            return expected
        for at in range(1, expected + 2):
            unlike = abs(len(self._tiles(start + at)) - len(self._tiles(start))) > 2
            if unlike or self._starts_entry(start + at):
                return at
        return expected

    def _is_stray(self, offset: int) -> bool:
        """Whether the line is prose, with no more cells than other words."""
        words = [word for row in written_rows(self._text(offset, 1)) for word in row]
        return 2 * sum(word.isdigit() or word in BLANKS for word in words) <= len(words)

    def _bracketed_height(self) -> int:
        """Up to the bracket that closes the first one. If none does, the first line is alone."""
        depth = 0
        opener = (self._row(0) or "").strip()[:2]
        for offset in range(_MAX_BRACKETED_LINES):
            row = self._row(offset)
            if row is None or (offset and opener in ("[[", "{{") and row.startswith(opener)):
                return offset if opener in ("[[", "{{") else 1
            depth += sum(map(row.count, "[{(")) - sum(map(row.count, "]})"))
            if depth <= 0:
                return offset + 1
            if depth > MAX_NESTING:
                break
            if offset and row[0] in "[{" and len(self._tiles(offset)) > 5 and is_board(row):
                break
        return 1
