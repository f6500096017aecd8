"""JSON documents and JSON Lines."""

import json
import re
from collections.abc import Iterator

from slidedb.errors import InputError
from slidedb.records.read.gathering import Row, faulty_row, is_board, row_of
from slidedb.records.read.lines import Line

OBJECT_START = re.compile(r'\s*+\{\s*+(?:"[^"]*+(?:"\s*+:|"?$)|\}|$)')
_ARRAY_START = re.compile(r'\s*+\[\s*+(?:[\[{"\]]|[0-9]{4}|$)')
_RECORDS_START = re.compile(r'\s*+\[\s*+\{\s*+"')
_CELL = re.compile(r"\d(?:\.\d++)?e\+0\d|-1|\w++(?:\.0*+(?!\w))?|[*.-]")
_SPACE = re.compile(r"\s*+")


def may_be_document(head: str) -> bool:
    """Whether the text may open JSON that needs more than its first line."""
    first_line = head.lstrip("\n").partition("\n")[0]
    opened = first_line.count("[") + first_line.count("{")
    closed = first_line.count("]") + first_line.count("}")
    starts = OBJECT_START.match(first_line) or _ARRAY_START.match(first_line)
    return bool(starts) and opened > closed


def read_document(text: str) -> list[Row] | None:
    """The entries of JSON values that follow one another, or None if the text is not that."""
    entries, at, line, counted = [], 0, 1, 0
    decoder = json.JSONDecoder()
    try:
        while (space := _SPACE.match(text, at)) and (start := space.end()) < len(text):
            value, at = decoder.raw_decode(text, start)
            line, counted = line + text.count("\n", counted, start), start
            boards = _boards_in(value)
            entries += [row_of(line, value)] if boards is None else _numbered(boards)
    except (ValueError, RecursionError) as error:
        if _RECORDS_START.match(text):
            raise InputError(_broken(error)) from None
        return None
    return entries


def read_json_line(line: Line) -> Iterator[Row]:
    """The entries of a line that starts with a bracket. It need not be JSON to be a board."""
    try:
        value = json.loads(line.text)
    except (ValueError, RecursionError) as error:
        if OBJECT_START.match(line.text) or _RECORDS_START.match(line.text):
            yield faulty_row(line.number, _broken(error).replace("line 1 ", ""))
        else:
            yield row_of(line.number, line.text)
        return
    if (boards := _boards_in(value)) is not None:
        yield from _numbered(boards)
    else:
        yield row_of(line.number, value if isinstance(value, dict) else line.text)


def tiles_in(text: str) -> list[str]:
    """A rough list of the cells in some text, good enough to tell rows from whole boards."""
    words = _CELL.findall(text)
    return list(words[0].removesuffix(".0")) if len(words) == 1 else words


def _numbered(boards: list[object]) -> list[Row]:
    return [row_of(row, board) for row, board in enumerate(boards, 1)]


def _broken(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"broken JSON at line {error.lineno} column {error.colno}: {error.msg}"
    return "the JSON is nested too deep, or holds too long a number"


def _boards_in(value: object) -> list[object] | None:
    """The items, if the value lists boards and is not one itself."""
    if isinstance(value, dict):
        if len(value) != 1 or next(iter(value)).strip().lower() == "board":
            return None
        (value,) = value.values()  # a wrapper such as {"boards": [...]}
    if not isinstance(value, list):
        return None
    if not value or any(isinstance(item, dict) for item in value):
        return value
    # The rows of one board share next to no tiles, and whole boards share them all.
    items = [tiles_in(str(item)) for item in value[:100] if not _is_deep(item)]
    large = [tiles for tiles in items if len(tiles) >= 4]
    if len(value) == 1:
        return value if large else None
    shared = sum(map(len, large)) - len({tile for tiles in large for tile in tiles})
    printed = any("/" in item for item in value if isinstance(item, str))
    return value if printed or (shared > 2 and not is_board(value)) else None


def _is_deep(item: object) -> bool:
    return isinstance(item, list) and any(
        isinstance(cell, list | dict) for row in item if isinstance(row, list) for cell in row
    )
