"""JSON documents and JSON Lines."""

import json
import re
from collections.abc import Mapping
from statistics import fmean

from slidedb.errors import InputError, MalformedBoardError
from slidedb.notation.one_board import as_text
from slidedb.puzzle.board import MAX_SIDE
from slidedb.records.read.gathering import Row, faulty_row, row_of
from slidedb.records.read.reading import Reading, role_of
from slidedb.records.read.resemblance import likeness

OBJECT_START = re.compile(r'\s*+\{\s*+(?:"[^"]*+(?:"\s*+:|"?$)|\}|$)')
_ARRAY_START = re.compile(r'\s*+\[\s*+(?:[\[{"\]]|[0-9]{4}|$)')
_RECORDS_START = re.compile(r'\s*+\[\s*+\{\s*+"')
_SPACE = re.compile(r"\s*+")


def may_be_document(head: str) -> bool:
    """Whether the text may open JSON that needs more than its first line."""
    first_line = head.lstrip("\n").partition("\n")[0]
    opened = first_line.count("[") + first_line.count("{")
    closed = first_line.count("]") + first_line.count("}")
    starts = OBJECT_START.match(first_line) or _ARRAY_START.match(first_line)
    return bool(starts) and opened > closed


def read_document(text: str, reading: Reading) -> list[Row] | None:
    """The entries of JSON values that follow one another, or None if the text is not that."""
    entries, at, line, counted = [], 0, 1, 0
    decoder = json.JSONDecoder()
    try:
        while (space := _SPACE.match(text, at)) and (start := space.end()) < len(text):
            value, at = decoder.raw_decode(text, start)
            line, counted = line + text.count("\n", counted, start), start
            boards = _boards_in(value, reading)
            entries += [row_of(line, value)] if boards is None else _numbered(boards, {})
    except (ValueError, RecursionError) as error:
        if _RECORDS_START.match(text):
            raise InputError(_broken(error)) from None
        return None
    return entries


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
        if len(value) != 1 or role_of(*reading.renamed(list(value))) == "board":
            return None
        (value,) = value.values()  # a wrapper such as {"boards": [...]}
    if not isinstance(value, list):
        return None
    if not value or any(isinstance(item, dict) for item in value):
        return value
    if isinstance(value[0], int) and value[0] < MAX_SIDE**2:
        return None
    as_items = [_likeness(item) for item in value[:MAX_SIDE]]
    return value if len(value) > MAX_SIDE or fmean(as_items) > _likeness(value) else None


def _likeness(value: object) -> float:
    try:
        return likeness(as_text(value), None)
    except MalformedBoardError:
        return 0
