"""Columns of any type, in the forms that the readers and the writers work with."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.notation.board_columns import Column
from slidedb.notation.values import to_json
from slidedb.runtime.columns import from_numpy, from_texts, python_values, to_numpy

HOLDS_JSON = {b"slidedb.holds": b"json"}
"""Marks a column of JSON texts, for values that no one Arrow type holds exactly."""

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def as_arrow(name: str, column: Column) -> tuple[pa.Field, pa.Array]:
    """A column that passes through, with its field."""
    typed = column if isinstance(column, pa.Array) else _typed(list(column))
    return as_json(name, column) if typed is None else (pa.field(name, typed.type), typed)


def as_json(name: str, values: Column) -> tuple[pa.Field, pa.Array]:
    texts = from_texts(None if value is None else to_json(value) for value in values)
    return pa.field(name, pa.string(), metadata=HOLDS_JSON), texts


def from_arrow(field: pa.Field, column: pa.Array) -> Column:
    """The inverse of `as_arrow`. Text of any kind becomes plain strings."""
    if field.metadata == HOLDS_JSON:
        return [text and json.loads(text) for text in column.to_pylist()]
    is_text = getattr(field.type, "value_type", field.type) in _TEXTS
    return column.cast(pa.string()) if is_text and not isinstance(field.type, _LISTS) else column


def as_values(column: Column, keep_text: bool = False) -> Any:
    """A list of Python values, or with `keep_text` a column of strings as it is."""
    if isinstance(column, pa.Array):
        return column if keep_text and column.type == pa.string() else python_values(column)
    return column.tolist() if isinstance(column, np.ndarray) else column


def as_boards(column: Column, numbers: bool = False) -> Column:
    """Equally long lists of integers as an array, and with `numbers` plain integers too."""
    if isinstance(column, np.ndarray) and column.ndim > 1 and column.dtype.kind in "iuf":
        return column
    if isinstance(column, pa.Array) and len(column):
        shape, items = [len(column)], column
        while isinstance(items.type, _LISTS) and len(items) and not items.null_count:
            if len(lengths := np.unique(to_numpy(items.value_lengths()))) > 1:
                break
            shape, items = [*shape, lengths[0]], items.flatten()
        if pa.types.is_integer(items.type) and not items.null_count and (numbers or shape[1:]):
            return to_numpy(items).reshape(shape)
    values: Column = as_values(column, keep_text=True)
    return values


def _typed(values: list[Any]) -> pa.Array | None:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return from_texts(values) if kinds else pa.nulls(len(values))
    with suppress(pa.ArrowException, ArithmeticError, ValueError, TypeError, RecursionError):
        if kinds in ({int}, {float}, {bool}):
            numbers: Any = np.array([value or 0 for value in values], kinds.pop())
            return from_numpy(numbers, np.array([value is not None for value in values]))
        if len(kinds) == 1 or kinds == {int, float}:
            typed = pa.array(values)
            # Objects would gain each other's keys, and Parquet takes only so much nesting.
            return None if "struct" in str(typed.type) or str(typed.type).count("<") > 3 else typed
    return None
