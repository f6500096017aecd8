"""A table in text: CSV, TSV, Markdown or slidedb's own. Its header may lie below titles."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from slidedb.errors import InputError
from slidedb.notation.block_text import is_whole
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_lines import starts_with_wall
from slidedb.notation.board_text import MAX_TEXT, is_rule
from slidedb.notation.one_board import is_board, likeness
from slidedb.notation.settings import SETTINGS
from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.puzzle.board import Picture
from slidedb.records.dialect import clean_cells, read_heading, split_cells, unique_names
from slidedb.records.read.entries import ColumnRoles, Row, faulty_row
from slidedb.records.read.lines import Line, Lookahead
from slidedb.records.read.reading import Reading, listing, note
from slidedb.wording import column_option, option

DELIMITERS = "\t,;|"
_PADDING = "\t,; "
_ANY_PICTURE = Expected(kind=Picture)
_ANY_BLOCKS = Expected(kind=Blocks)
_WIDEST_GRID = 10  # of blocks, whose rows are no header
_MAX_NOTES = 3  # on quotes, for one table
_MAX_PREAMBLE = 200  # lines above the header
# The row of a grid, or JSON. No header follows either.
_NO_HEADER = re.compile(r"\s*+(?:\d++(?:\s++\d++)+\s*+$|\{)")
# The name of a column, which may be empty: any that starts with no digit, and one of plain words.
_LABEL = re.compile(r"|[^\W\d].*")
_WORDS = re.compile(r"|[^\W\d_][\w ]*+")


@dataclass(frozen=True)
class Header:
    """The line that names a table's columns."""

    above: int  # how many lines come before it
    text: str
    delimiter: str
    names: list[str]  # as `usable` gives them


def find_header(lines: Lookahead[Line], reading: Reading) -> Header | None:
    """The first line that names a board column, or columns that together hold a board.

    Nothing is consumed. Raises for a table in which no column can be told to hold the boards.
    """
    unknown_names = None
    for above, line in enumerate(islice(lines.ahead(), _MAX_PREAMBLE)):
        below = lines.peek(above + 1) or Line(0, "")
        for delimiter, names in _ways_to_split(line):
            if reading.of_moves and "board" not in reading.renamed(names):
                continue
            values = _cells_of(below, delimiter)
            is_short = len(names) <= _WIDEST_GRID and max(map(len, names)) < 2
            if reading.is_of_blocks() and is_short and not reading.columns:  # a row of marks
                continue
            is_counted = len(names) >= 4 and _counts_up(names)
            if is_counted and _is_pandas_header(
                names, _next_row(lines, above, delimiter, len(names)), reading
            ):
                taken = (
                    f"line {line.number} is taken for the header that pandas writes, not a board"
                )
                note(f"{taken}. If it is one, pass " + option("pattern", ".+"))
                return Header(above, line.text, delimiter, usable(names, reading))
            if _names_boards(names, reading):
                return Header(above, line.text, delimiter, usable(names, reading))
            if delimiter == "|" or not _are_words(names) or len(values) != len(names):
                continue
            if numbered := _numbered_as_cells(names, values, reading):
                return Header(above, line.text, delimiter, usable(numbered, reading))
            if (
                not unknown_names
                and _may_be_below_header(values, reading)
                and max(map(len, names)) > 1
            ):
                unknown_names = names
        if line.text.lstrip().startswith("#"):  # a comment, even if it would do for a board
            continue
        is_word = reading.is_of_blocks() and "/" not in line.text  # which may be a board too
        if _NO_HEADER.match(line.text) or (not is_word and is_board(line.text, reading.expected)):
            break
    if unknown_names:
        usable(unknown_names, reading)  # raises, and says what to pass
    return None


def _may_be_below_header(values: list[str], reading: Reading) -> bool:
    if reading.is_of_blocks():
        return any(is_whole(value, None) and is_board(value, _ANY_BLOCKS) for value in values)
    return any(map(str.isdigit, "".join(values)))


def _ways_to_split(line: Line) -> Iterator[tuple[str, list[str]]]:
    """Each delimiter and the names that it gives, the commonest in the line first."""
    if is_rule(line.text):
        return
    is_comment = line.text.lstrip().startswith("#")
    for delimiter in sorted(DELIMITERS, key=line.text.count, reverse=True):
        names = _names_in(line, delimiter)
        has_hash_column = names[0] == "#" and len(names) > 1
        if is_comment and not has_hash_column:
            return
        yield delimiter, names


def _names_in(line: Line, delimiter: str) -> list[str]:
    if delimiter == "|":
        names = split_cells(line.text.strip().removeprefix("|"), delimiter)
    else:
        names = _cells_of(line, delimiter)
    while len(names) > 1 and not names[-1]:
        names.pop()
    return names


def _cells_of(line: Line, delimiter: str) -> list[str]:
    if not line.cells or delimiter == "|":
        return split_cells(line.text, delimiter)
    # A sheet quotes nothing, and its cells may hold line ends.
    return clean_cells(line.cells if delimiter == "\t" else line.text.split(delimiter))


def usable(
    names: list[str], reading: Reading, first_row: Callable[[], Mapping[str, Any]] = dict
) -> list[str]:
    """The names that a table's columns get. Raises if none of them holds the boards."""
    reading.require_columns(names)
    names = reading.renamed(names)
    if reading.of_moves and "board" not in names:
        fault = f"no column is named moves: found {listing(names)}"
        raise InputError(fault + ". Pass " + column_option("moves"))
    roles = ColumnRoles(names, first_row)
    if roles.fault:
        raise InputError(roles.fault)
    return unique_names(name or f"column_{at}" for at, name in enumerate(names, 1))


def _next_row(lines: Lookahead[Line], above: int, delimiter: str, width: int) -> list[str]:
    """Without the empty line that doubled line ends leave, or the empty cells that pad a row."""
    below = lines.peek(above + 1)
    if below and not below.text.strip():
        below = lines.peek(above + 2)
    cells = _cells_of(below, delimiter) if below else []
    return cells if any(cells[width:]) else cells[:width]


def _is_pandas_header(names: list[str], below: list[str], reading: Reading) -> bool:
    """`0,1,2,...` is also a board. Above a row that is none, it starts a grid."""
    if len(below) != len(names):
        return False
    return is_board(below, reading.expected) or sorted(below) == sorted(names)


def _names_boards(names: list[str], reading: Reading) -> bool:
    """Whether the names alone say where the boards are."""
    roles = ColumnRoles(reading.renamed(names))
    return "board" in roles.named or (bool(roles.cells) and _are_labels(names))


def _are_labels(names: list[str]) -> bool:
    """Whether numbered names are a header. A board has numbers too, but no long words."""
    numbers = [name for name in names if name.isdecimal()]
    if not numbers:
        return all(map(_LABEL.fullmatch, names))
    has_index_column = not names[0]
    has_word = any(len(name) > 1 and name.isalpha() for name in names)
    return _counts_up(numbers) and (has_index_column or has_word)


def _counts_up(names: list[str]) -> bool:
    return all(name == str(at) for at, name in enumerate(names))


def _are_words(names: list[str]) -> bool:
    return len(names) > 1 and all(map(_WORDS.fullmatch, names))


def _numbered_as_cells(names: list[str], below: list[str], reading: Reading) -> list[str] | None:
    """`c0, c1, ...` for names like `top_left, top, ...`, if the values below make a board."""
    other_parts = (*SETTINGS, "moves", "id", "")
    cells = [at for at, name in enumerate(names) if name.lower() not in other_parts]
    if len(cells) < 4 or not any(map(str.isdigit, below)):
        return None
    if not is_board([below[at] for at in cells], reading.expected):
        return None
    return [name if name.lower() in other_parts else f"c{at}" for at, name in enumerate(names)]


def without_padding(lines: Iterator[Line], header: Header) -> Iterator[Line]:
    """The lines of a lone column, without the empty cells that follow its name too."""
    padding = header.text[len(header.text.rstrip(_PADDING)) :].replace(" ", "")
    if not padding:
        return lines
    return (replace(line, text=line.text.rstrip(" ").removesuffix(padding)) for line in lines)


def has_frame(text: str, delimiter: str) -> bool:
    """Whether the line opens with a bar, so that no cell lies before it."""
    return delimiter == "|" and text.lstrip().startswith("|")


def read_table(
    lines: Lookahead[Line], header: Header, stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    """The rows below the header, which has been read."""
    delimiter, names, header_text = header.delimiter, header.names, header.text
    is_framed = has_frame(header_text, delimiter)
    after_gap = False
    notes = 0
    for line in lines:
        text = line.text
        values, more = split_record(line, lines, delimiter, len(names))
        if more and notes < _MAX_NOTES and _may_swallow(more, values or [], delimiter, len(names)):
            notes += 1
            note(
                f"lines {line.number} to {more[-1].number} are one row, since a quotation mark "
                "opens a cell that swallows the rest. If they are rows, remove it"
            )
        is_comment = text.startswith("#") and not _is_row(values, len(names))
        if is_comment and not starts_with_wall(text, delimiter):
            stated = read_heading(text) or stated
        elif line.error or values is None:
            yield faulty_row(line.number, line.error or "a quotation mark is never closed")
        elif not any(values) or text in (header_text, "```") or (is_framed and is_rule(text)):
            after_gap = True
        elif after_gap and "board" in values and len(values) > 1:  # another table starts
            header_text = text
            names = usable(_names_in(line, delimiter), reading)
        else:
            after_gap = False
            if is_framed:
                del values[0]
            if any(values[len(names) :]):
                error = f"the row has more columns than the header's {len(names)}"
                yield faulty_row(line.number, f"{error}: quote text that holds {delimiter!r}")
            else:
                values += [""] * (len(names) - len(values))
                yield Row(line.number, dict(zip(names, values, strict=False)), stated)


def split_record(
    first: Line, lines: Lookahead[Line], delimiter: str, width: int
) -> tuple[list[str] | None, list[Line]]:
    """The cells of the row at `first` (None if a quotation is never closed), and its other lines.

    In CSV a quoted cell may hold delimiters and line ends. But people also type `"` as a mere
    character, a ditto for instance, and to read that as CSV would swallow other cells or rows.
    So where the CSV reading is suspect, and the line is a whole row as it stands, it stands.
    """
    if first.cells or delimiter == "|" or '"' not in first.text:
        return _cells_of(first, delimiter), []

    cells, more_lines = _quoted_record(first, lines, delimiter)
    fits = cells is not None and not any(cells[width:])
    if cells is None or not fits:
        is_suspect = True
    elif more_lines:  # it may have swallowed the next row
        is_suspect = _is_row_as_it_stands(lines.peek(), delimiter, width)
    else:  # two dittos side by side make one quoted delimiter
        is_suspect = len(cells) < width and f'"{delimiter}"' in first.text

    if is_suspect and _is_row_as_it_stands(first, delimiter, width):
        return clean_cells(first.text.split(delimiter)), []
    if more_lines and not fits:
        return None, []  # the lines below are left, so an open quotation costs only its own row
    return cells, lines.take(more_lines)


def _may_swallow(more: list[Line], cells: list[str], delimiter: str, width: int) -> bool:
    """Whether a line within a quoted cell looks like a row, and not like a grid or prose."""
    grids = [cell for cell in cells if "\n" in cell]
    if grids and all(map(_is_grid, grids)):
        return False
    for line in more:
        own = line.text.split(delimiter)
        is_prose = delimiter != "\t" and f"{delimiter} " in line.text
        # The cells after the closing mark belong to the row itself.
        is_last_cells = line is more[-1] and '"' in own[0]
        if len(own) == width and not is_last_cells and (not is_prose or _holds_board(own)):
            return True
    return False


def _is_grid(cell: str) -> bool:
    return _holds_board([cell]) or is_board(cell, _ANY_PICTURE) or is_board(cell, _ANY_BLOCKS)


def _is_row_as_it_stands(line: Line | None, delimiter: str, width: int) -> bool:
    """Whether the line is a whole row, if its quotation marks are mere characters."""
    if line is None:
        return False
    cells = line.text.split(delimiter)
    unquoted = [cell for cell in cells if '"' not in cell]
    return len(cells) == width and _holds_board(unquoted)


def _quoted_record(
    first: Line, lines: Lookahead[Line], delimiter: str
) -> tuple[list[str] | None, int]:
    """The cells as CSV has them, and how many more lines they take. Nothing is consumed."""
    if first.text.count('"') % 2 == 0:
        return split_cells(first.text, delimiter), 0

    def continued() -> Iterator[str]:
        length = 0
        for line in chain([first], lines.ahead()):
            length += len(line.text) + 1
            if line.error or length > MAX_TEXT:
                return
            yield line.text + "\n"

    reader = csv.reader(continued(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except (csv.Error, StopIteration):
        return None, 0
    return clean_cells(cells), reader.line_num - 1


def _is_row(values: list[str] | None, columns: int) -> bool:
    """`#2,123456708` is a row with an id, even if it lacks its last cells."""
    return values is not None and (len(values) == columns or _holds_board(values[1:]))


def _holds_board(cells: list[str]) -> bool:
    return any(likeness(cell) > 1 / 2 for cell in cells)
