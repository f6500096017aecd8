"""Whatever holds many boards, as batches of entries."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from slidedb.errors import InputError
from slidedb.notation.one_board import is_board
from slidedb.records.read.entries import Entries
from slidedb.records.read.frames import arrow_stream, is_frame, read_array, read_arrow
from slidedb.records.read.gathering import gather, named_rows, row_of, with_goals
from slidedb.records.read.input_files import read_file
from slidedb.records.read.overrides import noting_overrides
from slidedb.records.read.reading import Reading

Source: TypeAlias = Any
"""A path, a data frame, an Arrow table, a mapping of columns, an array, or boards or rows."""

_NOTHING_SAID = Reading()
_MANY = "pass many boards: a path, a data frame, a table, an array or a list"


def read_source(source: Source, reading: Reading) -> Iterator[Entries]:
    if not isinstance(source, str | os.PathLike):
        return noting_overrides(read_values(source, reading), reading.given)
    is_missing = isinstance(source, str) and not os.path.lexists(source)
    if is_missing and (is_board(source, reading.size) or str(source).isdigit()):
        raise InputError(f"{_MANY}, and not one board")
    return noting_overrides(read_file(os.fspath(source), reading), reading.given)


def read_values(source: Source, reading: Reading = _NOTHING_SAID) -> Iterator[Entries]:
    """The same for what is in memory."""
    if isinstance(source, pa.Array):
        source = pa.chunked_array([source])
    if is_frame(source):
        stream = arrow_stream(source)
        return read_arrow(stream.schema, stream, reading)
    if isinstance(source, np.ndarray) and source.ndim and not reading.pairs:
        return read_array(source)
    if isinstance(source, Mapping):
        columns = [list(many(column)) for column in source.values()]
        if len(set(map(len, columns))) > 1:
            raise InputError("the columns are not equally long")
        source = [dict(zip(source, row, strict=True)) for row in zip(*columns, strict=True)]
    items = many(source)
    if reading.of_moves:
        items = (item if isinstance(item, Mapping) else {"moves": item} for item in items)
    rows = named_rows(map(row_of, count(1), items), reading)
    return gather(with_goals(rows, True) if reading.pairs else rows)


def many(items: Any) -> Iterable[Any]:
    """Refuse a lone board, whose characters would each pass for a malformed one."""
    is_lone = isinstance(items, str | bytes) or getattr(items, "ndim", 1) == 0
    if is_lone or not isinstance(items, Iterable):
        raise InputError(f"{_MANY}, and not this {type(items).__name__}")
    return items
