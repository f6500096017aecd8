"""Batches whose columns change from one to the next, as those of JSON may, under one schema."""

from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa

from slidedb.notation.values import to_text
from slidedb.records.column_types import HOLDS_JSON, as_values, from_arrow
from slidedb.records.read.reading import listing, note
from slidedb.runtime.columns import from_texts


def as_one_table(batches: list[pa.RecordBatch]) -> pa.Table:
    schema = common_schema([batch.schema for batch in batches])
    return pa.Table.from_batches([fitted(batch, schema) for batch in batches], schema)


def under_first_header(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """With the columns of the first batch. One that comes later gets a note."""
    names: list[str] = []
    known: set[str] = set()
    for batch in batches:
        names = names or batch.column_names
        if late := sorted(set(batch.column_names) - {*names, *known}):
            known.update(late)
            note(
                f"{listing(late)} first came after the header was written "
                "and is left out: JSON Lines and Parquet keep every column"
            )
        for name in set(names) - set(batch.column_names):
            batch = batch.append_column(name, pa.nulls(len(batch), pa.string()))
        yield batch.select(names)


def fitted(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Columns that the batch lacks are null, and those of another type become text."""
    return pa.RecordBatch.from_arrays([_fitted(batch, field) for field in schema], schema=schema)


def common_schema(schemas: list[pa.Schema]) -> pa.Schema:
    fields: dict[str, pa.Field] = {}
    for field in chain.from_iterable(schemas):
        earlier = fields.get(field.name, field)
        if {earlier.type, field.type} == {pa.int64(), pa.float64()}:
            field = pa.field(field.name, pa.float64())
        elif earlier.type == pa.null() or field.type == pa.null():
            field = field if earlier.type == pa.null() else earlier
        elif not earlier.equals(field, check_metadata=True):
            field = pa.field(field.name, pa.string())
        fields[field.name] = field
    as_text = (f for f in fields.values() if f.type == pa.null() or f.metadata == HOLDS_JSON)
    return pa.schema((fields | {f.name: pa.field(f.name, pa.string()) for f in as_text}).values())


def _fitted(batch: pa.RecordBatch, wanted: pa.Field) -> pa.Array:
    if wanted.name not in batch.column_names:
        return pa.nulls(len(batch), wanted.type)
    field, column = batch.field(wanted.name), batch[wanted.name]
    if wanted.type != pa.string() or (field.type == pa.string() and field.metadata != HOLDS_JSON):
        return column if field.type == wanted.type else column.cast(wanted.type, safe=False)
    values = as_values(from_arrow(field, column))
    return from_texts(None if value is None else to_text(value) for value in values)
