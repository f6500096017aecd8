"""Notes on what the input says and the reading leaves unused, where it could change an answer."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from slidedb.answers.questions import QuestionBatch, read_questions
from slidedb.errors import InputError
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_columns import Column, value_at
from slidedb.notation.board_text import excerpt, is_title
from slidedb.notation.one_board import as_text, is_board, read_board, stated_size, written_rows
from slidedb.notation.settings import Settings
from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.puzzle.board import Board, Picture, Size
from slidedb.records.column_types import as_values
from slidedb.records.dialect import read_heading
from slidedb.records.read.entries import Entries, cell_rows
from slidedb.records.read.nested import leaves
from slidedb.records.read.reading import ROLES, Reading, note, role_of
from slidedb.wording import column_option, option

_ROWS_TRIED = 8  # of a column, for a board
_MAX_TRIES = 5_000  # in a batch, however many columns it has
_MAX_REMARKS = 1_000
_TITLE_LINES = 20
_FEWEST_FOR_A_PATTERN = 3

_COMMENT = re.compile(r"(?:^|(?<=[ \t]))(?:#|//)[^\n]*+", re.MULTILINE)
_SIZE = re.compile(r"(?<![\d.])(\d{1,3}) ?(?:[x×*]|by) ?(\d{1,3})(?!\d)")
# `width: 8`, or `8 columns`.
_SIDE = r"(?<![a-z])(?:{0})\W{{0,4}}(\d{{1,3}})(?!\d)(?! [a-z]+\W*$)|(?<!\d)(\d{{1,3}}) (?:{0})"
_ROWS = re.compile(_SIDE.format("height|rows?|high|tall|h"))
_COLUMNS = re.compile(_SIDE.format("width|columns?|cols?|wide|w"))
_GOAL_WORD = re.compile(r"goal|target|final|solved|end.?state")
_GOAL_IN_WORDS = re.compile(r"\b(?:first|spiral|snail|(?:top|upper).left|cent(?:er|re)|middle)\b")
_CELLS = re.compile(r"[\d_][\d_\s,;/|\[\](){}#-]{2,}")
_PICTURE = re.compile(r"[\d_?#][\d_?#= ,;/]{2,}")
_ROWS_OF_MARKS = re.compile(r"[.?] ?/|/ ?[.?]")
# `3x2:` or a size line, and then the cells.
_SIZED = re.compile(r"\s*+[(\[]?(\d++(?: ?[x×] ?| )\d++)(?:[)\]]:?|:|[ \t]*+\n)(.+)", re.I | re.S)


def noting_leftovers(batches: Iterable[Entries], reading: Reading) -> Iterator[Entries]:
    """One note for a column that may hold goals, and one for a size that may be turned."""
    may_lack_goal = "goal" not in reading.given and not reading.of_moves
    may_be_turned = reading.size is None and not reading.of_moves
    for entries in batches:
        if may_lack_goal and entries.others and "goal" not in entries.settings:
            may_lack_goal = not _note_unused_boards(entries, reading)
        if may_be_turned:
            may_be_turned = not _note_size_labels(entries, reading)
        yield entries


def _board_at(entries: Entries, row: int, reading: Reading) -> Board | None:
    own = {name: value_at(column, row) for name, column in entries.settings.items()}
    with suppress(InputError):
        settings = reading.settings.overridden({name: own[name] for name in own if own[name]})
        return settings.read(value_at(entries.boards, row))[0]
    return None


def _note_unused_boards(entries: Entries, reading: Reading) -> bool:
    used = set(reading.columns.values())
    boards: dict[int, Board | None] = {}
    for row, path, value in islice(_unused_values(entries), _MAX_TRIES):
        if row not in boards:
            boards[row] = _board_at(entries, row, reading)
        board = boards[row]
        if board is None or role_of(path) in used:
            continue
        with suppress(InputError):
            is_of_tiles = not isinstance(board, Blocks)
            kind = Picture if is_of_tiles and _is_partial_goal(value) else type(board)
            expected = replace(reading.expected, size=board.size, kind=kind)
            if is_board(value, expected) and read_board(value, expected) != board:
                is_one_column = path in entries.others or "." in path
                advice = column_option("goal", path) if is_one_column else option("goal")
                unused = f"{excerpt(path)} also holds {board.size} boards, and is not used"
                note(f"{unused}. If it is the goal, pass " + advice)
                return True
    return False


def _is_partial_goal(value: object) -> bool:
    text = as_text(value)
    return "?" in text and any(map(str.isdigit, text))


def _unused_values(entries: Entries) -> Iterator[tuple[int, str, object]]:
    """The first few values of each column that plays no part, with their rows and paths."""
    unused = {name: column for name, column in entries.others.items() if role_of(name) not in ROLES}
    for name, column in unused.items():
        for row, value in _first_values(column):
            for path, leaf in leaves(value, name):
                yield row, path, leaf
    if grid := cell_rows(list(unused)):
        names = [name for row in grid for name in row]
        for row in range(min(len(entries.lines), _ROWS_TRIED)):
            cells = [value_at(unused[name], row) for name in names]
            yield row, f"{names[0]} to {names[-1]}", cells


def _first_values(column: Column) -> Iterator[tuple[int, object]]:
    values = column if isinstance(column, list) else as_values(column[:_ROWS_TRIED])
    filled = ((row, value) for row, value in enumerate(values) if value is not None)
    return islice(filled, _ROWS_TRIED)


def _note_size_labels(entries: Entries, reading: Reading) -> bool:
    """Only a board's own rows tell whether its `3x2` gives the rows first."""
    column = entries.boards
    if isinstance(column, np.ndarray):
        return False
    for row, text in enumerate(column if isinstance(column, list) else as_values(column[:100])):
        found = isinstance(text, str) and _SIZED.match(text)
        if not found:
            continue
        size = stated_size(found[1])
        if not size or size.rows == size.cols or len(written_rows(found[2])) != 1:
            continue
        has_own_size = "size" in entries.settings and value_at(entries.settings["size"], row)
        if not has_own_size and is_board(text, replace(reading.expected, size=size)):
            note_rows_first(int(entries.lines[row]), found[1], size)
            return True
    return False


def note_rows_first(line: int, written: str, size: Size) -> None:
    reading = f"line {line}: {excerpt(written)} is read as {size.rows} rows of {size.cols}"
    note(f"{reading}. If the width comes first, pass " + option("size", Size(size.cols, size.rows)))


class Remarks:
    """The comments and titles of a text, gathered as it is read, that seem to give a setting."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._open = {"size", "goal"} - reading.given.keys()  # neither stated nor noted yet
        self._remarks: list[tuple[int, str]] = []  # by line. Adjacent comments are one remark
        self._left = _MAX_REMARKS

    def watching(self, blocks: Iterable[str]) -> Iterator[str]:
        line = 1
        for block in blocks:
            if line == 1:
                self._add_titles(block)
            if self._open and self._left and ("#" in block or "//" in block):
                self._add_comments(block, line)
            line += block.count("\n")
            yield block

    def noting(self, batches: Iterable[Entries]) -> Iterator[Entries]:
        board = None
        for entries in batches:
            self._open -= entries.settings.keys()
            if self._open and self._remarks:
                rows = range(min(len(entries.lines), _ROWS_TRIED))
                boards = (_board_at(entries, row, self._reading) for row in rows)
                board = next(filter(None, boards), board)
            if board:
                self._note(board.size)
            yield entries

    def _add_titles(self, block: str) -> None:
        for line, text in enumerate(block.split("\n", _TITLE_LINES)[:_TITLE_LINES], 1):
            if "#" not in text and len(text) < 300 and is_title(text):
                self._remarks.append((line, text))

    def _add_comments(self, block: str, line: int) -> None:
        counted, previous = 0, -1
        for found in islice(_COMMENT.finditer(block), self._left):
            self._left -= 1
            line += block.count("\n", counted, found.start())
            counted = found.start()
            text = found[0][:1000]
            if read_heading(text):
                continue
            if line == previous + 1 and len(self._remarks[-1][1]) < 1000:
                first, above = self._remarks.pop()
                self._remarks.append((first, f"{above}\n{text}"))
            else:
                self._remarks.append((line, text))
            previous = line

    def _note(self, size: Size) -> None:
        expected = replace(self._reading.expected, size=size)
        for line, text in self._remarks:
            start = f"line {line}, {excerpt(text)}, seems to give"
            other = _other_size(text.lower(), size) if "size" in self._open else None
            if other:
                self._open.remove("size")
                note(f"{start} another size than {size}: if so, pass " + option("size", other))
            if "goal" in self._open and _gives_goal(text.lower(), expected):
                self._open.remove("goal")
                note(f"{start} a goal, which is not used: if so, pass " + option("goal"))
        self._remarks.clear()


def _other_size(text: str, size: Size) -> Size | None:
    """Another shape for the same cells, if the text names one and not this."""
    named = [(int(rows), int(cols)) for rows, cols in _SIZE.findall(text)]
    heights = [int("".join(found)) for found in _ROWS.findall(text)]
    widths = [int("".join(found)) for found in _COLUMNS.findall(text)]
    named += [(rows, size.cells // rows) for rows in heights if rows]
    named += [(size.cells // cols, cols) for cols in widths if cols]
    if (size.rows, size.cols) in named:
        return None
    for rows, cols in named:
        if rows * cols == size.cells:
            with suppress(InputError):
                return Size(rows, cols)
    return None


def _gives_goal(text: str, expected: Expected) -> bool:
    word = _GOAL_WORD.search(text)
    if not word:
        return False
    if issubclass(expected.kind, Blocks):
        return bool(_ROWS_OF_MARKS.search(text, word.end()))
    pictures = (span.strip() for span in _PICTURE.findall(text, word.end()))
    any_picture = replace(expected, kind=Picture)
    if any(_is_partial_goal(span) and is_board(span, any_picture) for span in pictures):
        return True
    rest = text[word.end() :].replace("//", " ").replace("#", " ")
    if _GOAL_IN_WORDS.search(rest.partition("\n")[0]):
        return True
    # Loosely, since the cells may follow any words, or be a key.
    spans = [*_CELLS.findall(rest), *rest.split()[:20]]
    flat = (re.sub(r"[^\w]+", " ", span) for span in spans)
    return any(is_board(span, expected) for span in flat)


class HighestAsBlank:
    """Watches for entries that are not all reachable as read, and are with the highest as blank."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._may_be = settings.blank is None and settings.rules == "tiles"
        self._highest: int | None = None
        self._boards = 0
        self._fails_as_read = False

    def watching(self, batches: Iterable[Entries]) -> Iterator[Entries]:
        for entries in batches:
            # Nearly any other file is ruled out by its first rows.
            self._may_be = self._may_be and self._fits(entries, 16) and self._fits(entries, None)
            self._boards += len(entries.lines)
            yield entries

    def advice(self) -> str | None:
        """Once all have passed."""
        if not self._may_be or not self._fails_as_read or self._boards < _FEWEST_FOR_A_PATTERN:
            return None
        finding = f"All can be solved if {self._highest} is the blank and the tiles count from 0"
        return f"{finding}: if so, pass " + option("blank", self._highest) + "."

    def _fits(self, entries: Entries, rows: int | None) -> bool:
        boards = entries.boards[:rows]
        own = {name: column[:rows] for name, column in entries.settings.items()}
        as_read = read_questions(boards, self._settings, own)
        if not as_read.groups:
            return True  # there is no board to judge by
        if any(type(group.goals[0]) is not Board for group in as_read.groups):
            return False  # only in the classic puzzle is the highest number known
        self._highest = self._highest or as_read.groups[0].size.cells - 1
        other = read_questions(boards, replace(self._settings, blank=self._highest), own)
        is_alike = other.faults.keys() == as_read.faults.keys()
        self._fails_as_read |= not _all_reachable(as_read)
        return is_alike and _all_reachable(other)


def _all_reachable(batch: QuestionBatch) -> bool:
    """As far as the rules tell, with no search."""
    found = (group.puzzle.reachable(group.relabelled) for group in batch.groups)
    return all(reachable is None or reachable.all() for reachable in found)
