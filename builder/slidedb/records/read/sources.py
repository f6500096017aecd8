"""Whatever holds many boards, as batches of entries."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from slidedb.errors import InputError
from slidedb.notation.board_columns import value_at
from slidedb.notation.board_text import excerpt
from slidedb.notation.one_board import is_board, parse_board_and_goal, parse_size
from slidedb.notation.settings import RENUMBERED
from slidedb.notation.values import from_tensor
from slidedb.records.read.entries import Entries, gather, named_rows, row_of, with_goals
from slidedb.records.read.frames import arrow_stream, is_frame, read_array, read_arrow
from slidedb.records.read.input_files import read_file
from slidedb.records.read.leftovers import noting_leftovers
from slidedb.records.read.reading import Reading, note, role_of
from slidedb.wording import option

Source: TypeAlias = Any
"""A path, a data frame, an Arrow table, a mapping of columns, an array, or boards or rows."""

_NOTHING_SAID = Reading()
_MANY = "pass many boards: a path, a data frame, a table, an array or a list"


def read_source(source: Source, reading: Reading) -> Iterator[Entries]:
    """The entries of a file, or of what is in memory."""
    if isinstance(source, str | os.PathLike):
        is_no_file = isinstance(source, str) and not os.path.lexists(source)
        if is_no_file and (is_board(source, reading.expected) or str(source).isdigit()):
            raise InputError(f"{_MANY}, and not one board")
        batches = read_file(os.fspath(source), reading)
    elif reading.pattern is not None:
        raise InputError(option("pattern") + " picks rows out of a text file, and this is no file")
    else:
        batches = read_values(source, reading)
    return noting_leftovers(_noting_overrides(batches, reading), reading)


def read_values(source: Source, reading: Reading = _NOTHING_SAID) -> Iterator[Entries]:
    """The entries of what is in memory."""
    source = from_tensor(source)
    if isinstance(source, pa.Array):
        source = pa.chunked_array([source])
    if is_frame(source):
        stream = arrow_stream(source)
        return read_arrow(stream.schema, stream, reading)
    if isinstance(source, np.ndarray) and source.ndim and not reading.pairs:
        return read_array(source)
    if isinstance(source, Mapping):
        source = as_rows(source)
    items = many(source)
    if reading.of_moves:
        items = (item if isinstance(item, Mapping) else {"moves": item} for item in items)
    rows = named_rows(map(row_of, count(1), items), reading)
    if reading.pairs:
        rows = with_goals(rows, pairs=True)
    return gather(rows)


def as_rows(named: Mapping[Any, Any]) -> list[dict[Any, Any]]:
    # A data frame that stands for one column, as of scores, would give its labels and not its rows.
    given = (np.asarray(each) if hasattr(each, "columns") else each for each in named.values())
    columns = [list(many(from_tensor(column))) for column in given]
    if len(set(map(len, columns))) > 1:
        raise InputError("the columns are not equally long")
    return [dict(zip(named, row, strict=True)) for row in zip(*columns, strict=True)]


def many(items: Any) -> Iterable[Any]:
    """Refuse a lone board, whose characters would each pass for a malformed one."""
    is_lone = isinstance(items, str | bytes) or getattr(items, "ndim", 1) == 0
    if is_lone or not isinstance(items, Iterable):
        raise InputError(f"{_MANY}, and not this {type(items).__name__}")
    return items


def _noting_overrides(batches: Iterator[Entries], reading: Reading) -> Iterator[Entries]:
    """Say once for each option that a row's own setting differs from it, and wins."""
    given = reading.given
    unnoted = set(given)
    if given.get("convention") == "blank":  # which cannot be told from the default
        unnoted.remove("convention")
    for entries in batches:
        for name in sorted(unnoted & entries.settings.keys()):
            if override := _first_override(entries, name, reading):
                unnoted.remove(name)
                note(f"{override}, which overrides " + option(name))
        yield entries


def _first_override(entries: Entries, name: str, reading: Reading) -> str | None:
    column = entries.settings[name]
    for own in column.unique().drop_null():
        text = own.as_py()
        row = column.index(own).as_py()
        if _differ(name, text, entries, row, reading):
            return f"line {entries.lines[row]} has the {name} {excerpt(text)}"
    return None


def _differ(name: str, own: str, entries: Entries, row: int, reading: Reading) -> bool:
    settings = reading.settings
    given, blank = reading.given[name], settings.blank
    with suppress(InputError):  # the row gets an error of its own
        if name == "size":
            return parse_size(own) != parse_size(given)
        if name != "goal":
            return role_of(own) != role_of(given)
        size = value_at(entries.settings["size"], row) if "size" in entries.settings else None
        own_blank = None if RENUMBERED in entries.settings else blank
        written = value_at(entries.boards, row)
        if reading.is_of_blocks():
            return settings.overridden({"goal": own}).read(written) != settings.read(written)
        board, goal = parse_board_and_goal(written, own, size, blank=own_blank)
        return goal != parse_board_and_goal(board, given, blank=blank)[1]
    return False
