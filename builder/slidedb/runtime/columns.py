"""Arrow columns made from, and read as, numpy arrays and lists of text.

They cross as raw buffers, because `pyarrow.array` and `to_numpy` import pandas wherever it is
installed, which would double the time of a small command.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

BATCH_ROWS = 1 << 15
BATCH_BYTES = 1 << 24


def rows_per_batch(rows: int, total_bytes: int) -> int:
    """Enough for numpy to pay, and few enough that any number can be streamed."""
    return max(1, min(BATCH_ROWS, BATCH_BYTES * rows // max(total_bytes, 1)))


def from_numpy(values: NDArray[Any], present: NDArray[Any] | None = None) -> pa.Array:
    """Numbers, booleans or text that fills a fixed width. Null where not `present`."""
    if values.dtype.kind == "S":
        ends = _even_offsets(len(values), values.itemsize)
        return _array(pa.string(), len(values), present, ends, values)
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    return _array(pa.from_numpy_dtype(values.dtype), len(values), present, data)


def to_numpy(column: pa.Array) -> NDArray[Any]:
    """A column of integers or booleans that has no nulls."""
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(bool)
    sign = "i" if pa.types.is_signed_integer(column.type) else "u"
    values = np.frombuffer(column.buffers()[1] or b"", np.uint8)
    width = column.type.byte_width
    return values[column.offset * width :][: len(column) * width].view(f"{sign}{width}")


def from_texts(texts: Iterable[str | None]) -> pa.Array:
    """A column of strings. What UTF-8 cannot hold is escaped."""
    listed = list(texts)
    encoded = [text.encode(errors="backslashreplace") if text else b"" for text in listed]
    present = np.array([text is not None for text in listed]) if None in listed else None
    ends = np.cumsum([0, *map(len, encoded)])
    data = np.frombuffer(b"".join(encoded), np.uint8)
    return _array(pa.string(), len(listed), present, _offsets(ends), data)


def from_bytes(data: NDArray[np.uint8], lengths: NDArray[Any]) -> pa.Array:
    """A column of strings, which take so many of the bytes each."""
    return _array(pa.string(), len(lengths), None, _offsets(np.append(0, lengths.cumsum())), data)


def from_choices(
    chosen: NDArray[Any], texts: Iterable[str], present: NDArray[Any] | None = None
) -> pa.Array:
    """A dictionary column: for each row, a place among the texts."""
    indices = from_numpy(chosen.astype(np.int32, copy=False), present)
    return pa.DictionaryArray.from_arrays(indices, from_texts(texts), safe=False)


def text_bytes(column: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """A string column's bytes, and the places at which its rows start and the last one ends."""
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    return np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0]


def from_lists(items: pa.Array, counts: NDArray[Any]) -> pa.Array:
    """A column of lists, which take so many of the items each."""
    ends = _offsets(np.concatenate([[0], np.cumsum(counts)]))
    return pa.ListArray.from_arrays(from_numpy(ends), items)


@lru_cache(maxsize=256)
def text_scalar(text: str) -> pa.Scalar:
    """What Arrow's functions take in place of a `str`."""
    return from_texts([text])[0]


def take(column: pa.Array, rows: NDArray[Any]) -> pa.Array:
    return column.take(from_numpy(rows))


def only_where(column: pa.Array, present: NDArray[Any]) -> pa.Array:
    """With the other rows null."""
    return column.take(from_numpy(np.arange(len(column)), present))


def by_value(column: pa.Array, spell: Callable[[Any], str | None]) -> pa.Array:
    """The text that `spell` gives for each row, worked out once for each distinct value."""
    encoded = column.dictionary_encode(null_encoding="encode")
    return from_texts(map(spell, python_values(encoded.dictionary))).take(encoded.indices)


def python_values(column: pa.Array) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # a time that Python cannot hold, such as infinity
        cells = (column.slice(at, 1) for at in range(len(column)))
        return [None if cell.null_count else str(cell).strip("[]\n ") for cell in cells]


@lru_cache(maxsize=4)
def _even_offsets(count: int, width: int) -> NDArray[np.int32]:
    return _offsets(np.arange(0, (count + 1) * width, width))


def _offsets(ends: NDArray[Any]) -> NDArray[np.int32]:
    if ends[-1] >= 1 << 31:
        raise MemoryError("a column of a batch holds more than 2 GB")
    return ends.astype(np.int32)


def _array(
    kind: pa.DataType, count: int, present: NDArray[Any] | None, *data: NDArray[Any]
) -> pa.Array:
    valid = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [pa.py_buffer(np.ascontiguousarray(part)) for part in data]
    return pa.Array.from_buffers(kind, count, [valid, *buffers])
