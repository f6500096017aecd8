"""Columns of any type, in the forms that readers and writers work with, and under one schema."""

import json
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.notation.board_columns import Column
from slidedb.notation.values import to_json, to_text
from slidedb.puzzle.arrays import Array
from slidedb.runtime.columns import from_numpy, from_texts, python_values, to_numpy

HOLDS_JSON = {b"slidedb.holds": b"json"}
"""Marks a column of JSON texts, for values that no one Arrow type holds exactly."""

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def as_arrow(name: str, column: Column) -> tuple[pa.Field, pa.Array]:
    """A column that passes through, with its field."""
    typed = column if isinstance(column, pa.Array) else _typed(list(column))
    return as_json(name, column) if typed is None else (pa.field(name, typed.type), typed)


def _typed(values: list[Any]) -> pa.Array | None:
    """The values in the one Arrow type that holds them all, if there is one."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.nulls(len(values))
    if kinds == {str}:
        return from_texts(values)
    with suppress(pa.ArrowException, ArithmeticError, ValueError, TypeError, RecursionError):
        if kinds in ({int}, {float}, {bool}):
            numbers: Any = np.array([value or 0 for value in values], kinds.pop())
            return from_numpy(numbers, np.array([value is not None for value in values]))
        if len(kinds) == 1 or kinds == {int, float}:
            typed = pa.array(values)
            # Objects would gain each other's keys, and Parquet takes only so much nesting.
            has_objects = "struct" in str(typed.type)
            nesting = str(typed.type).count("<")
            if not has_objects and nesting <= 3:
                return typed
    return None


def as_json(name: str, values: Column) -> tuple[pa.Field, pa.Array]:
    texts = from_texts(None if value is None else to_json(value) for value in values)
    return pa.field(name, pa.string(), metadata=HOLDS_JSON), texts


def from_arrow(field: pa.Field, column: pa.Array) -> Column:
    """The inverse of `as_arrow`. Text of any kind becomes plain strings."""
    if field.metadata == HOLDS_JSON:
        return [text and json.loads(text) for text in column.to_pylist()]
    if isinstance(field.type, _LISTS):
        return column
    if pa.types.is_dictionary(field.type) and field.type.value_type in _TEXTS:
        # Arrow cannot take from the views that Polars uses, so they are cast first.
        return column.dictionary.cast(pa.string()).take(column.indices)
    value_type = getattr(field.type, "value_type", field.type)  # runs of one value have one
    return column.cast(pa.string()) if value_type in _TEXTS else column


def is_text(field: pa.Field) -> bool:
    """Whether the column's strings stand for themselves."""
    return bool(field.type == pa.string() and field.metadata != HOLDS_JSON)


def values_of(field: pa.Field, column: pa.Array) -> list[Any]:
    """What a column of a batch stands for, as Python values."""
    values: list[Any] = as_values(from_arrow(field, column))
    return values


def as_values(column: Column, keep_text: bool = False) -> Any:
    """A list of Python values, or with `keep_text` a column of strings as it is."""
    if isinstance(column, pa.Array):
        return column if keep_text and column.type == pa.string() else python_values(column)
    return column.tolist() if isinstance(column, np.ndarray) else column


def as_boards(column: Column, numbers: bool = False) -> Column:
    """Equally long lists of integers as an array, and with `numbers` plain integers too."""
    if isinstance(column, np.ndarray) and column.ndim > 1 and column.dtype.kind in "iuf":
        return column
    if isinstance(column, list) and _are_rows_of_one_array(column):
        return np.array(column)
    if isinstance(column, pa.Array) and len(column):
        array = _integer_array(column)
        if array is not None and (numbers or array.ndim > 1):
            return array
    values: Column = as_values(column, keep_text=True)
    return values


def _are_rows_of_one_array(values: list[Any]) -> bool:
    """A mapping of columns is read a row at a time, which takes its arrays apart."""
    if not values or not all(type(value) is np.ndarray for value in values):
        return False
    (shape, kind), *others = {(value.shape, value.dtype) for value in values}
    return not others and bool(shape) and kind.kind in "iu"


def _integer_array(column: pa.Array) -> Array | None:
    """With an axis for each level of lists. None if they are uneven, or hold anything else."""
    shape = [len(column)]
    items = column
    while isinstance(items.type, _LISTS) and len(items) and not items.null_count:
        lengths = np.unique(to_numpy(items.value_lengths()))
        if len(lengths) > 1:
            return None
        shape.append(lengths[0])
        items = items.flatten()
    if not pa.types.is_integer(items.type) or items.null_count:
        return None
    return to_numpy(items).reshape(shape)


def as_one_table(batches: list[pa.RecordBatch]) -> pa.Table:
    """For batches whose columns may change from one to the next, as those of JSON do."""
    schema = common_schema([batch.schema for batch in batches])
    return pa.Table.from_batches([fitted(batch, schema) for batch in batches], schema)


def common_schema(schemas: list[pa.Schema]) -> pa.Schema:
    """Every column of any of them. One that has no type, or holds JSON, becomes text."""
    fields: dict[str, pa.Field] = {}
    for field in chain.from_iterable(schemas):
        fields[field.name] = _common_field(fields.get(field.name, field), field)
    for name, field in fields.items():
        if field.type == pa.null() or field.metadata == HOLDS_JSON:
            fields[name] = pa.field(name, pa.string())
    return pa.schema(fields.values())


def _common_field(earlier: pa.Field, later: pa.Field) -> pa.Field:
    if earlier.type == pa.null() or earlier.equals(later, check_metadata=True):
        return later
    if later.type == pa.null():
        return earlier
    if {earlier.type, later.type} == {pa.int64(), pa.float64()}:
        return pa.field(later.name, pa.float64())
    return pa.field(later.name, pa.string())


def fitted(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Columns that the batch lacks are null, and those of another type become text."""
    own = {
        field.name: (field, column)
        for field, column in zip(batch.schema, batch.columns, strict=True)
    }
    columns = [
        _fitted(*own[wanted.name], wanted)
        if wanted.name in own
        else pa.nulls(len(batch), wanted.type)
        for wanted in schema
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _fitted(field: pa.Field, column: pa.Array, wanted: pa.Field) -> pa.Array:
    if wanted.type == pa.string() and not is_text(field):
        values = values_of(field, column)
        return from_texts(None if value is None else to_text(value) for value in values)
    if field.type == wanted.type:
        return column
    return column.cast(wanted.type, safe=False)
