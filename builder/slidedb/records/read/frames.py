"""Input that is already in columns: Arrow data, Parquet, data frames and arrays."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.errors import InputError
from slidedb.notation.board_columns import Column
from slidedb.notation.settings import SETTINGS
from slidedb.records.column_types import as_arrow, from_arrow
from slidedb.records.read.entries import ColumnRoles, Entries
from slidedb.records.read.header import usable
from slidedb.records.read.reading import Reading
from slidedb.runtime.columns import BATCH_ROWS, rows_per_batch, to_numpy
from slidedb.wording import option

ABOUT_INPUT = {b"slidedb.holds": b"origin"}
"""Marks the `line` and `error` of `read_boards`, which are no columns of the user's."""


def is_frame(source: object) -> bool:
    """Whether it is a table or a column of pandas, Arrow, or a library that speaks Arrow."""
    return hasattr(source, "iloc") or hasattr(source, "__arrow_c_stream__")


def arrow_stream(frame: Any) -> pa.RecordBatchReader:
    """What `is_frame`, as Arrow batches. A lone column is named `board`."""
    if hasattr(frame, "iloc"):
        frame = frame.to_frame("board").reset_index(drop=True) if frame.ndim == 1 else frame
        named = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
        typed = [as_arrow(str(name), _pandas_column(series)) for name, series in named.items()]
        schema = pa.schema([field for field, _ in typed])
        return pa.Table.from_arrays([column for _, column in typed], schema=schema).to_reader()
    try:
        return pa.RecordBatchReader.from_stream(frame)
    except pa.ArrowInvalid:
        return pa.table({"board": pa.chunked_array(frame)}).to_reader()


def read_parquet(file: IO[bytes], reading: Reading) -> Iterator[Entries]:
    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        schema = parquet.schema_arrow.with_metadata(parquet.metadata.metadata or {})
        yield from read_arrow(schema, parquet.iter_batches(BATCH_ROWS, use_threads=False), reading)
    except pa.ArrowException as error:
        raise InputError(f"damaged Parquet: {ascii(str(error)[:200])[1:-1]}") from None


def read_arrow(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], reading: Reading
) -> Iterator[Entries]:
    """A dataset's part states its settings in the schema's metadata."""
    given = {name: (schema.metadata or {}).get(f"slidedb.{name}".encode()) for name in SETTINGS}
    stated = {name: value.decode() for name, value in given.items() if value}
    if reading.pairs:
        raise InputError(f"a table gives its goals in a goal column: drop {option('pairs')}")
    names = usable(schema.names, reading)
    origin = [field.name for field in schema if field.metadata == ABOUT_INPUT]
    done = 0
    for batch in batches:
        step = rows_per_batch(len(batch), batch.nbytes)
        for start in range(0, len(batch), step):
            part = batch.slice(start, step)
            columns = dict(zip(names, map(from_arrow, schema, part.columns), strict=True))
            lines = np.arange(len(part)) + done + start + 1
            lines = to_numpy(columns.pop("line")) if "line" in origin else lines
            errors = part["error"].to_pylist() if "error" in origin else []
            faults = {row: error for row, error in enumerate(errors) if error}
            yield _entries(
                lines, {n: c for n, c in columns.items() if n not in origin}, stated, faults
            )
        done += len(batch)


def read_array(boards: Any) -> Iterator[Entries]:
    step = rows_per_batch(len(boards), boards.nbytes)
    for start in range(0, len(boards), step):
        part = boards[start : start + step]
        yield _entries(np.arange(len(part)) + start + 1, {"board": part}, {}, {})


def _entries(
    lines: Any, columns: Mapping[str, Column], stated: Mapping[str, str], faults: dict[int, str]
) -> Entries:
    settings = {name: [value] * len(lines) for name, value in stated.items()}
    return ColumnRoles(list(columns)).entries(lines, columns, settings, faults)


def _pandas_column(series: Any) -> Column:
    """Python objects go as they are, since Arrow would refuse a column for one odd cell."""
    if series.dtype == object:
        return [None if gap else value for value, gap in zip(series, series.isna(), strict=True)]
    column = pa.array(series)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
