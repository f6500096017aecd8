"""The rows of a table in text: CSV, TSV, Markdown and slidedb's own text table."""

import csv
from collections.abc import Iterator, Mapping
from itertools import chain

from slidedb.notation.board_text import MAX_TEXT, is_rule
from slidedb.records.dialect import clean_cells, read_heading, split_cells
from slidedb.records.read.gathering import Row, faulty_row
from slidedb.records.read.header import Header, names_in, usable
from slidedb.records.read.lines import Line, Lookahead
from slidedb.records.read.reading import Reading
from slidedb.records.read.resemblance import likeness


def read_table(
    lines: Lookahead[Line], header: Header, stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    """The rows below the header, which has been read."""
    delimiter, names = header.delimiter, header.names
    heading, after_gap = header.text, False
    framed = delimiter == "|" and heading.lstrip().startswith("|")
    for line in lines:
        text = line.text
        values = _split_record(line, lines, delimiter, len(names))
        if text.startswith("#") and not _is_row(values, len(names)):
            stated = read_heading(text) or stated
        elif line.error or values is None:
            yield faulty_row(line.number, line.error or "a quotation mark is never closed")
        elif not any(values) or text in (heading, "```") or (framed and is_rule(text)):
            after_gap = True
        elif after_gap and "board" in values and len(values) > 1:
            heading, names = text, usable(names_in(text, delimiter), reading)
        else:
            after_gap = False
            values = values[framed:] + [""] * (len(names) + framed - len(values))
            if any(values[len(names) :]):
                error = f"the row has more columns than the header's {len(names)}"
                yield faulty_row(line.number, f"{error}: quote text that holds {delimiter!r}")
            else:
                yield Row(line.number, dict(zip(names, values, strict=False)), stated)


def _split_record(
    first: Line, lines: Lookahead[Line], delimiter: str, width: int
) -> list[str] | None:
    """The cells of a row that may run over several lines. An open quote costs only its own."""
    if delimiter == "|" or '"' not in first.text:
        return split_cells(first.text, delimiter)

    def is_row(line: Line | None) -> bool:
        """Whether it is a whole row if its quotation marks are mere characters, as dittos are."""
        cells = line.text.split(delimiter) if line else []
        return len(cells) == width and _holds_board([cell for cell in cells if '"' not in cell])

    cells, taken = _quoted_record(first, lines, delimiter)
    is_sound = cells is not None and not any(cells[width:])
    merges = not is_sound or (is_row(lines.peek()) if taken else len(cells or ()) < width)
    if merges and is_row(first) and (taken or not is_sound or f'"{delimiter}"' in first.text):
        return clean_cells(first.text.split(delimiter))
    if taken and not is_sound:
        return None
    lines.take(taken)
    return cells


def _quoted_record(
    first: Line, lines: Lookahead[Line], delimiter: str
) -> tuple[list[str] | None, int]:
    """The cells as CSV has them, and how many more lines they take."""
    if first.text.count('"') % 2 == 0:
        return split_cells(first.text, delimiter), 0

    def continued() -> Iterator[str]:
        length = 0
        for line in chain([first], lines.ahead()):
            if line.error or (length := length + len(line.text) + 1) > MAX_TEXT:
                return
            yield line.text + "\n"

    reader = csv.reader(continued(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return clean_cells(next(reader, [])) or None, max(reader.line_num - 1, 0)
    except csv.Error:
        return None, 0


def _is_row(values: list[str] | None, columns: int) -> bool:
    """`#2,123456708` is a row with an id, even if it lacks its last cells."""
    return values is not None and (len(values) == columns or _holds_board(values[1:]))


def _holds_board(cells: list[str]) -> bool:
    return any(likeness(cell, None) > 1 / 2 for cell in cells)
