"""JSON documents and JSON Lines."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from slidedb.errors import InputError, MalformedBoardError
from slidedb.notation.block_text import is_whole
from slidedb.notation.one_board import as_block_text, as_text, likeness
from slidedb.puzzle.board import MAX_SIDE, Board
from slidedb.records.read.entries import Row, faulty_row, row_of
from slidedb.records.read.nested import leads_into
from slidedb.records.read.reading import Reading, role_of

# A brace and then a key, a closing brace or the end of the line. `{1, 2, 3}` is no JSON.
OBJECT_START = re.compile(r'\s*+\{\s*+(?:"[^"]*+(?:"\s*+:|"?$)|\}|$)')
# A bracket and then anything but a tile, which would make it one flat board.
_ARRAY_START = re.compile(r'\s*+\[\s*+(?:[\[{"\]]|[0-9]{4}|$)')
# An array of objects, which can be nothing but JSON.
_RECORDS_START = re.compile(r'\s*+\[\s*+\{\s*+"')
_NOT_SPACE = re.compile(r"\S")


def may_be_document(head: str) -> bool:
    """Whether the text may open JSON that needs more than its first line."""
    first_line = head.lstrip("\n").partition("\n")[0]
    opened = first_line.count("[") + first_line.count("{")
    closed = first_line.count("]") + first_line.count("}")
    starts = OBJECT_START.match(first_line) or _ARRAY_START.match(first_line)
    return bool(starts) and opened > closed


def read_document(text: str, reading: Reading) -> list[Row] | None:
    """The entries of JSON values that follow one another, or None if the text is not that."""
    decoder = json.JSONDecoder()
    rows: list[Row] = []
    line, start, end = 1, 0, 0  # of the latest value
    try:
        while found := _NOT_SPACE.search(text, end):
            line += text.count("\n", start, found.start())
            start = found.start()
            value, end = decoder.raw_decode(text, start)
            boards = _boards_in(value, reading)
            rows += [row_of(line, value)] if boards is None else _numbered(boards, {})
    except (ValueError, RecursionError) as error:
        if _RECORDS_START.match(text):
            raise InputError(_broken(error)) from None
        return None
    return rows


def read_json_line(
    number: int, text: str, stated: Mapping[str, object], reading: Reading
) -> list[Row]:
    """The entries of a line that starts with a bracket. It need not be JSON to be a board."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        if OBJECT_START.match(text) or _RECORDS_START.match(text):
            return [faulty_row(number, _broken(error).replace("line 1 ", ""))]
        return [row_of(number, text, stated)]
    if (boards := _boards_in(value, reading)) is not None:
        return _numbered(boards, stated)
    return [row_of(number, value if isinstance(value, dict) else text, stated)]


def _numbered(boards: list[object], stated: Mapping[str, object]) -> list[Row]:
    return [row_of(row, board, stated) for row, board in enumerate(boards, 1)]


def _broken(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"broken JSON at line {error.lineno} column {error.colno}: {error.msg}"
    return "the JSON is nested too deep, or holds too long a number"


def _boards_in(value: object, reading: Reading) -> list[object] | None:
    """The items, if the value lists boards and is not one itself."""
    if isinstance(value, dict):
        if len(value) != 1:
            return None
        (key,) = reading.renamed(list(value))
        has_path = any(leads_into(path, key) for path in reading.columns.values())
        if has_path or role_of(key) == "board":
            return None
        (value,) = value.values()  # a wrapper such as {"boards": [...]}
    if not isinstance(value, list):
        return None
    if not value or any(isinstance(item, dict) for item in value):
        return value
    if isinstance(value[0], int) and value[0] < MAX_SIDE**2:  # a tile, and no key
        return None
    if len(value) > MAX_SIDE:  # too many for the rows of one board
        return value
    if reading.is_of_blocks():
        return value if any(_is_whole(item, reading) for item in value) else None
    as_many = fmean([_likeness(item, reading) for item in value])
    return value if as_many > _likeness(value, reading) else None


def _is_whole(value: object, reading: Reading) -> bool:
    try:
        return is_whole(as_block_text(value), reading.expected.size)
    except MalformedBoardError:
        return False


def _likeness(value: object, reading: Reading) -> float:
    expected = reading.expected
    if expected.kind is Board:  # any rows make a picture, so that needs its size
        expected = replace(expected, size=None)
    try:
        return likeness(as_text(value), expected)
    except MalformedBoardError:
        return 0
