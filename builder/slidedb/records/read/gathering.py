"""Input that comes a row at a time, gathered into batches of columns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from types import MappingProxyType
from typing import Any

import numpy as np

from slidedb.errors import MalformedBoardError
from slidedb.notation.one_board import parse_board
from slidedb.notation.values import to_text
from slidedb.puzzle.board import Size
from slidedb.records.read.entries import ROLES, Entries, Layout, role_of
from slidedb.runtime.columns import BATCH_BYTES, BATCH_ROWS

_STEP = 1024  # a batch grows by this many rows, of which one is weighed


@dataclass(slots=True)
class Row:
    line: int
    values: dict[str, Any]
    stated: Mapping[str, Any]  # settings from around the row, such as a heading's
    fault: str | None = None


NO_SETTINGS: Mapping[str, Any] = MappingProxyType({})


def row_of(line: int, value: object, stated: Mapping[str, Any] = NO_SETTINGS) -> Row:
    """The row for a value that is a bare board, or else has columns."""
    if isinstance(value, Mapping):
        return Row(line, {str(name): item for name, item in value.items()}, stated)
    return Row(line, {"board": value}, stated)


def faulty_row(line: int, fault: str) -> Row:
    return Row(line, {}, NO_SETTINGS, fault)


def gather(rows: Iterable[Row]) -> Iterator[Entries]:
    batch: list[Row] = []
    rest, weight = iter(rows), 0
    while more := list(islice(rest, _STEP)):
        batch += more
        weight += _STEP * len(to_text(more[-1].values))
        if len(batch) >= BATCH_ROWS or weight >= BATCH_BYTES:
            yield _entries(batch)
            batch, weight = [], 0
    if batch:
        yield _entries(batch)


def is_board(value: Any, size: Size | None = None) -> bool:
    """Whether the value reads as a board."""
    try:
        parse_board(value, size)
    except MalformedBoardError:
        return False
    return True


def _entries(rows: list[Row]) -> Entries:
    _match_names(rows)
    values, stated = _columns([row.values for row in rows]), _columns([row.stated for row in rows])
    faults = {at: row.fault for at, row in enumerate(rows) if row.fault}
    lines = np.array([row.line for row in rows])
    moves = (name for name in values if role_of(name) == "moves")
    absent = {name: [at for at, row in enumerate(rows) if name not in row.values] for name in moves}
    return replace(Layout(list(values)).entries(lines, values, stated, faults), absent=absent)


def _columns(rows: list[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(filter(None, rows)))
    return {name: [row.get(name) for row in rows] for name in names}


def _match_names(rows: list[Row]) -> None:
    """Where one object says `board` and another `Board`, make them one column."""
    first: dict[str, str] = {}
    names = dict.fromkeys(chain.from_iterable([row.values for row in rows]))
    same = {name: first.setdefault(role_of(name), name) for name in names if role_of(name) in ROLES}
    for row in rows if len(same) > len(first) else ():
        renamed = {same.get(name, name): value for name, value in row.values.items()}
        if len(renamed) < len(row.values):
            row.fault = Layout(list(row.values)).fault
        row.values = renamed
