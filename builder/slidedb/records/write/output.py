"""Arrow batches as text, CSV, TSV, JSON, JSON Lines, Parquet or Excel, written as they come."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.answers.questions import HOLDS_BOARDS
from slidedb.notation.board_columns import print_keys
from slidedb.notation.one_board import parse_size
from slidedb.puzzle.board import MAX_KEY_CELLS
from slidedb.records.column_types import as_values, from_arrow
from slidedb.records.dialect import unique_names
from slidedb.records.workbook import write_workbook
from slidedb.records.write import text_formats
from slidedb.records.write.changing import as_one_table, under_first_header
from slidedb.records.write.destination import Destination
from slidedb.records.write.npz_file import write_npz
from slidedb.records.write.parquet_file import write_changing, write_parquet
from slidedb.records.write.text_table import Columns, Headings, printable, table
from slidedb.runtime.columns import from_lists, from_numpy, rows_per_batch, text_scalar, to_numpy

Describe = Callable[[Columns], Iterable[str]]
"""The words for each record of a batch, in place of a table."""


def write_table(
    fields: pa.Schema, given: Iterable[pa.RecordBatch], destination: Destination
) -> None:
    """Write a table just as it is. A repeated column name gets a number."""
    names = unique_names(fields.names)
    schema = pa.schema(map(pa.Field.with_name, fields, names))
    batches = (
        pa.RecordBatch.from_arrays(batch.columns, schema=schema) for batch in given if len(batch)
    )
    if destination.resolved_format == "parquet":
        with destination.open_binary() as file:
            write_parquet(batches, schema, file)
    else:
        empty = pa.RecordBatch.from_arrays([pa.nulls(0, f.type) for f in schema], schema=schema)
        write_batches(chain([next(batches, empty)], batches), destination)


def write_batches(
    batches: Iterable[pa.RecordBatch], destination: Destination, describe: Describe | None = None
) -> None:
    """There is at least one batch, and later ones may bring more columns."""
    form, rest = destination.resolved_format, iter(batches)
    first = next(rest)
    if form == "parquet":
        with destination.open_binary() as file:
            write_changing(chain([first], rest), file)
        return
    if form == "npz":
        with destination.open_binary() as file:
            write_npz(as_one_table([first, *rest]), file)
        return
    printed = map(with_printed_boards, _in_slices(chain([first], rest)))
    if form == "xlsx":
        with destination.open_binary() as file:
            write_workbook(_rows(under_first_header(printed)), file)
        return
    if form in ("csv", "tsv"):
        pieces = text_formats.delimited(under_first_header(printed), "," if form == "csv" else "\t")
    elif form in ("jsonl", "json"):
        pieces = (text_formats.json_lines if form == "jsonl" else text_formats.json_array)(printed)
    elif describe:
        pieces = _described(map(_columns, printed), describe)
    else:
        of_boards = any(field.metadata == HOLDS_BOARDS for field in first.schema)
        pieces = table(map(_columns, printed), of_boards)
    destination.write(pieces)


def _in_slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        step = rows_per_batch(len(batch), batch.nbytes)
        yield from (batch.slice(start, step) for start in range(0, len(batch) or 1, step))


def _columns(batch: pa.RecordBatch) -> Columns:
    return {field.name: as_values(from_arrow(field, batch[field.name])) for field in batch.schema}


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[Sequence[object]]:
    for number, columns in enumerate(map(_columns, batches)):
        yield from [list(columns)] * (number == 0)
        yield from zip(*columns.values(), strict=True)


def _described(batches: Iterable[Columns], describe: Describe) -> Iterator[str]:
    headings = Headings()
    for columns in batches:
        above = headings.above(columns, len(columns["board"]))
        texts = map(printable, describe(columns))
        yield "".join([f"{heading}{text}\n" for heading, text in zip(above, texts, strict=True)])


def with_printed_boards(batch: pa.RecordBatch) -> pa.RecordBatch:
    for at, field in enumerate(batch.schema):
        if field.metadata == HOLDS_BOARDS and "size" in batch.column_names:
            batch = batch.set_column(at, field, _printed(batch[at], batch["size"]))
    return batch


def _printed(column: Any, sizes: pa.Array) -> pa.Array:
    """Keys become printed boards. A goal's name, or a faulty row, which has no size, stays."""
    if pa.types.is_list(column.type):
        boards = _printed(column.flatten(), sizes.take(column.value_parent_indices()))
        present = to_numpy(column.is_valid())
        counts = np.diff(to_numpy(column.offsets)) * present
        return from_lists(boards, counts).take(from_numpy(np.arange(len(column)), present))
    for text in filter(None, sizes.unique().to_pylist()):
        if (size := parse_size(text)).cells <= MAX_KEY_CELLS:
            is_key = pc.and_(pc.equal(sizes, text_scalar(text)), pc.match_substring(column, "0"))
            is_key = pc.and_kleene(is_key, is_key.is_valid())
            column = pc.replace_with_mask(column, is_key, print_keys(column.filter(is_key), size))
    return column
