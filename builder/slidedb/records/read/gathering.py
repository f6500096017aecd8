"""Input that comes a row at a time, gathered into batches of columns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from types import MappingProxyType
from typing import Any

import numpy as np

from slidedb.notation.values import to_text
from slidedb.records.read.entries import ColumnRoles, Entries
from slidedb.records.read.reading import ROLES, Reading, note, role_of
from slidedb.runtime.columns import BATCH_BYTES, BATCH_ROWS
from slidedb.wording import option

_STEP = 1024  # a batch grows by this many rows, of which one is weighed


@dataclass(slots=True)
class Row:
    line: int
    values: dict[str, Any]
    stated: Mapping[str, Any]  # settings from around the row, such as a heading's
    fault: str | None = None
    is_goal: bool = False  # by its caption
    has_goal: bool = False


NO_SETTINGS: Mapping[str, Any] = MappingProxyType({})


def row_of(line: int, value: object, stated: Mapping[str, Any] = NO_SETTINGS) -> Row:
    """The row for a value that is a bare board, or else has columns."""
    if isinstance(value, Mapping):
        return Row(line, {str(name): item for name, item in value.items()}, stated)
    return Row(line, {"board": value}, stated)


def faulty_row(line: int, fault: str) -> Row:
    return Row(line, {}, NO_SETTINGS, fault)


def with_goals(rows: Iterable[Row], pairs: bool) -> Iterator[Row]:
    """Each goal joins the board above it. If a goal comes first, each joins the boards below."""
    held: Row | None = None
    leading: Row | None = None
    for row in rows:
        if row.is_goal and (leading or not held):
            leading = row
        elif held and not held.has_goal and (row.is_goal or (pairs and not leading)):
            _set_goal(held, row)
        elif row.is_goal:
            note(f"line {row.line} is skipped: the board above it has a goal already")
        else:
            if held:
                yield held
            held = row
            if leading:
                _set_goal(held, leading)
    if held:
        if pairs and not held.has_goal:
            held.fault = held.fault or f"no goal follows, as {option('pairs', True)} requires"
        yield held


def _set_goal(row: Row, goal: Row) -> None:
    row.stated, row.has_goal = {**row.stated, "goal": goal.values.get("board", "?")}, True


def named_rows(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    """Rows that each have their own keys, as in JSON, under the names that `reading` gives."""
    names_of = lru_cache(maxsize=64)(reading.renamed)
    for number, row in enumerate(rows):
        if not number and not row.fault:
            reading.require_columns(list(row.values))
        if reading.columns or reading.of_moves or len(row.values) > 1:
            row.values = dict(zip(names_of(tuple(row.values)), row.values.values(), strict=True))
        yield row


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


def _entries(rows: list[Row]) -> Entries:
    _match_names(rows)
    values, stated = _columns([row.values for row in rows]), _columns([row.stated for row in rows])
    faults = {at: row.fault for at, row in enumerate(rows) if row.fault}
    lines = np.array([row.line for row in rows])
    moves = (name for name in values if role_of(name) == "moves")
    absent = {name: [at for at, row in enumerate(rows) if name not in row.values] for name in moves}
    return replace(ColumnRoles(list(values)).entries(lines, values, stated, faults), absent=absent)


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
            row.fault = ColumnRoles(list(row.values)).fault
        row.values = renamed
