"""Tables with a header: CSV, TSV, Markdown and slidedb's own text table."""

import csv
import re
from collections.abc import Iterator
from itertools import count

from slidedb.errors import InputError
from slidedb.notation.board_text import MAX_TEXT, is_rule
from slidedb.notation.settings import SETTINGS
from slidedb.puzzle.board import Size
from slidedb.records.dialect import read_heading, read_table_cells, unguard, unique_names
from slidedb.records.read.entries import Layout
from slidedb.records.read.gathering import Row, faulty_row, is_board
from slidedb.records.read.lines import Line, Lookahead

csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))

_DELIMITERS = "\t,;|"
_MAX_PREAMBLE = 200
_GRID_ROW = re.compile(r"\s*+\d++(?:\s++\d++)++\s*+")


def find_header(lines: Lookahead, size: Size | None) -> tuple[int, str, list[str]] | None:
    """How many lines lie above the header, its delimiter and its names. None if there is none."""
    nameless = None
    for offset in range(_MAX_PREAMBLE):
        line = lines.peek(offset)
        if line is None or _GRID_ROW.fullmatch(line.text) or line.text.lstrip().startswith("{"):
            break
        if is_rule(line.text):
            continue
        if is_board(line.text, size) and not line.text.lstrip().startswith(",0,1"):
            break
        for delimiter in sorted(_DELIMITERS, key=line.text.count, reverse=True):
            names = _names(line.text, delimiter)
            if _is_comment(line.text, names):
                continue
            layout = Layout(names)
            if "board" in layout.named or (layout.cells and _labels_columns(names)):
                return offset, delimiter, _usable(names)
            below = lines.peek(offset + 1)
            if below and delimiter != "|" and _are_words(names):
                values = _split(below.text, delimiter)
                if len(values) == len(names) and any(map(str.isdigit, below.text)):
                    cells = [at for at, name in enumerate(names) if _may_be_cell(name)]
                    if len(cells) >= 4 and is_board([values[at] for at in cells], size):
                        numbered = [f"c{at}" if at in cells else n for at, n in enumerate(names)]
                        return offset, delimiter, _usable(numbered)
                    nameless = nameless or names
    if nameless:
        _usable(nameless)
    return None


def read_table(
    lines: Lookahead, delimiter: str, names: list[str], settings: dict[str, object]
) -> Iterator[Row]:
    """The rows below the header, which is the next line."""
    header, after_gap = next(lines).text, False
    framed = delimiter == "|" and header.lstrip().startswith("|")
    for line in lines:
        text = line.text
        values = _split_record(line, lines, delimiter, len(names))
        if text.startswith("#") and (values is None or len(values) != len(names)):
            settings = read_heading(text) or settings
        elif line.error or values is None:
            yield faulty_row(line.number, line.error or "a quotation mark is never closed")
        elif not any(values) or text in (header, "```") or (framed and is_rule(text)):
            after_gap = True
        elif after_gap and "board" in values and len(values) > 1:
            header, names = text, _usable(_names(text, delimiter))
        else:
            after_gap = False
            values = values[framed:] + [""] * (len(names) + framed - len(values))
            if any(values[len(names) :]):
                error = f"the row has more columns than the header's {len(names)}"
                yield faulty_row(line.number, f"{error}: quote text that holds {delimiter!r}")
            else:
                yield Row(line.number, dict(zip(names, values, strict=False)), settings)


def _usable(names: list[str]) -> list[str]:
    if fault := Layout(names).fault:
        raise InputError(fault)
    return unique_names(name or f"column_{at}" for at, name in enumerate(names, 1))


def _is_comment(text: str, names: list[str]) -> bool:
    """`#` may also be the name of a first column."""
    return text.lstrip().startswith("#") and (names[0] != "#" or len(names) == 1)


def _labels_columns(names: list[str]) -> bool:
    """Whether a row of numbered names is a header. A board has numbers too, but no long words."""
    if not any(name.isdecimal() for name in names):
        return all(re.fullmatch(r"|[^\W\d].*", name) for name in names)
    numbers = [name for name in names if name.isdecimal()]
    counts_up = all(name == str(at) for name, at in zip(numbers, count()))
    return counts_up and (not names[0] or any(len(name) > 1 and name.isalpha() for name in names))


def _are_words(names: list[str]) -> bool:
    return len(names) > 1 and all(re.fullmatch(r"|[^\W\d_][\w ]*+", name) for name in names)


def _may_be_cell(name: str) -> bool:
    return name.lower() not in (*SETTINGS, "moves", "id", "")


def _names(text: str, delimiter: str) -> list[str]:
    names = _split(text.strip().removeprefix("|") if delimiter == "|" else text, delimiter)
    while len(names) > 1 and not names[-1]:
        names.pop()
    return names


def _split(text: str, delimiter: str) -> list[str]:
    if delimiter == "|":
        return read_table_cells(text)
    if '"' not in text and "'" not in text:
        return [cell.strip() for cell in text.split(delimiter)]
    return _clean(next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)))


def _clean(cells: list[str]) -> list[str]:
    return [unguard(cell.strip()) for cell in cells]


def _split_record(first: Line, lines: Lookahead, delimiter: str, width: int) -> list[str] | None:
    """The cells of a row that may run over several lines. An open quote costs only its own."""
    if delimiter == "|" or first.text.count('"') % 2 == 0:
        return _split(first.text, delimiter)

    def continued() -> Iterator[str]:
        line: Line | None = first
        offset = length = 0
        while line and not line.error and (length := length + len(line.text) + 1) <= MAX_TEXT:
            yield line.text + "\n"
            line, offset = lines.peek(offset), offset + 1

    reader = csv.reader(continued(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = _clean(next(reader, []))
    except csv.Error:
        return None
    if not cells or any(cells[width:]):
        return None
    lines.take(reader.line_num - 1)
    return cells
