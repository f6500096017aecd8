"""Input that is already in columns: Arrow data, Parquet, data frames and arrays."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.errors import InputError
from slidedb.notation.board_columns import Column
from slidedb.notation.settings import SETTINGS
from slidedb.records.column_types import as_arrow, as_values, from_arrow
from slidedb.records.read.delimited import usable
from slidedb.records.read.entries import Entries, as_entries, first_row
from slidedb.records.read.nested import (
    ABSENT,
    dotted_paths,
    leads_into,
    names_within,
    value_at_path,
)
from slidedb.records.read.reading import Reading, complaint
from slidedb.runtime.columns import BATCH_ROWS, rows_per_batch, to_numpy
from slidedb.wording import option

ABOUT_INPUT = {b"slidedb.holds": b"origin"}
"""Marks the `line` and `error` of `read_boards`, which are no columns of the user's."""

_POLARS_OWN = re.compile("Int128|Categorical|Enum")


def is_frame(source: object) -> bool:
    """Whether it is a table or a column of pandas, Arrow, or a library that speaks Arrow."""
    return hasattr(source, "iloc") or hasattr(source, "__arrow_c_stream__")


def arrow_stream(frame: Any) -> pa.RecordBatchReader:
    """What `is_frame`, as Arrow batches. A lone column is named `board`."""
    if hasattr(frame, "iloc"):
        return _pandas_table(frame).to_reader()
    if type(frame).__module__.startswith("polars."):
        frame = _in_plain_types(frame)
    try:
        return pa.RecordBatchReader.from_stream(frame)
    except pa.ArrowInvalid:
        return pa.table({"board": pa.chunked_array(frame)}).to_reader()


def _in_plain_types(frame: Any) -> Any:
    """Categories become text. So do integers of 128 bits, which Arrow lacks, unless 64 will do."""
    polars = sys.modules["polars"]
    if isinstance(frame, polars.DataFrame):
        return polars.DataFrame([_in_plain_types(series) for series in frame])
    if not isinstance(frame, polars.Series) or not _POLARS_OWN.search(str(frame.dtype)):
        return frame
    try:
        return frame.cast(_narrowed(polars, frame.dtype, polars.Int64))
    except polars.exceptions.PolarsError:
        return frame.cast(_narrowed(polars, frame.dtype, polars.String))


def _narrowed(polars: Any, kind: Any, narrow: Any) -> Any:
    if isinstance(kind, polars.Struct):
        return polars.Struct(
            {field.name: _narrowed(polars, field.dtype, narrow) for field in kind.fields}
        )
    if isinstance(kind, polars.List | polars.Array):
        return polars.List(_narrowed(polars, kind.inner, narrow))
    if isinstance(kind, polars.Categorical | polars.Enum):
        return polars.String
    return narrow if str(kind).endswith("Int128") else kind


def _pandas_table(frame: Any) -> pa.Table:
    """An index becomes a column if it has a name."""
    if frame.ndim == 1:
        frame = frame.to_frame("board").reset_index(drop=True)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    typed = [as_arrow(str(name), _pandas_column(series)) for name, series in frame.items()]
    schema = pa.schema([field for field, _ in typed])
    return pa.Table.from_arrays([column for _, column in typed], schema=schema)


def _pandas_column(series: Any) -> Column:
    """Python objects go as they are, since Arrow would refuse a column for one odd cell."""
    if series.dtype != object:
        with suppress(pa.ArrowException, TypeError):  # nor does it take sparse or complex columns
            column = pa.array(series)
            return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return [
        None if gap else value for value, gap in zip(series.tolist(), series.isna(), strict=True)
    ]


def read_parquet(file: IO[bytes], reading: Reading) -> Iterator[Entries]:
    with opened_parquet(file) as (schema, batches):
        yield from read_arrow(schema, batches, reading)


@contextmanager
def opened_parquet(file: IO[bytes]) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        schema = parquet.schema_arrow.with_metadata(parquet.metadata.metadata or {})
        yield schema, parquet.iter_batches(BATCH_ROWS, use_threads=False)
    except pa.ArrowException as error:
        raise InputError(f"damaged Parquet: {complaint(error, 200)}") from None


def read_arrow(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], reading: Reading
) -> Iterator[Entries]:
    stated = _stated_in(schema)
    if reading.pairs:
        raise InputError("a table gives its goals in a goal column: drop " + option("pairs"))
    paths = dotted_paths(reading, schema.names)
    paths = [path for path in paths if any(leads_into(path, name) for name in schema.names)]
    rest = filter(len, batches)
    first = next(rest, None)
    batches = [] if first is None else chain([first], rest)
    names = usable([*schema.names, *paths], reading, lambda: _first_row(schema, first))
    origin = {field.name for field in schema if field.metadata == ABOUT_INPUT}
    done = 0
    for batch in batches:
        step = rows_per_batch(len(batch), batch.nbytes)
        for start in range(0, len(batch), step):
            part = batch.slice(start, step)
            own = list(map(from_arrow, schema, part.columns))
            inner = [_column_at(path, schema.names, own) for path in paths]
            if paths and not done and not start:
                _require_paths(paths, inner, _first_row(schema, part), reading)
            own += [[None if value is ABSENT else value for value in column] for column in inner]
            columns = dict(zip(names, own, strict=True))
            if "line" in origin:
                lines = to_numpy(columns["line"])
            else:
                lines = np.arange(len(part)) + done + start + 1
            errors = part["error"].to_pylist() if "error" in origin else []
            faults = {row: error for row, error in enumerate(errors) if error}
            theirs = {name: column for name, column in columns.items() if name not in origin}
            settings = {name: [value] * len(part) for name, value in stated.items()}
            yield as_entries(lines, theirs, settings, faults)
        done += len(batch)


def _first_row(schema: pa.Schema, batch: pa.RecordBatch | None) -> dict[str, Any]:
    if batch is None:
        return {}
    columns = map(from_arrow, schema, batch.slice(0, 1).columns)
    return first_row(dict(zip(schema.names, columns, strict=True)))


def _column_at(path: str, names: list[str], columns: list[Column]) -> list[Any]:
    """What lies at the path in each row."""
    near = {
        name: as_values(column)
        for name, column in zip(names, columns, strict=True)
        if leads_into(path, name)
    }
    rows = (dict(zip(near, values, strict=True)) for values in zip(*near.values(), strict=True))
    return [value_at_path(row, path) for row in rows]


def _require_paths(
    paths: list[str], found: list[list[Any]], row: dict[str, Any], reading: Reading
) -> None:
    """A path must lead somewhere in one row at least."""
    sound = [
        path
        for path, column in zip(paths, found, strict=True)
        if any(value is not ABSENT for value in column)
    ]
    reading.require_columns([*names_within(row, paths), *sound])


def _stated_in(schema: pa.Schema) -> dict[str, str]:
    """A dataset's part states its settings in the schema's metadata."""
    metadata = schema.metadata or {}
    given = {name: metadata.get(f"slidedb.{name}".encode()) for name in SETTINGS}
    return {name: value.decode() for name, value in given.items() if value}


def read_array(boards: Any) -> Iterator[Entries]:
    step = rows_per_batch(len(boards), boards.nbytes)
    for start in range(0, len(boards), step):
        part = boards[start : start + step]
        yield as_entries(np.arange(len(part)) + start + 1, {"board": part}, {}, {})
