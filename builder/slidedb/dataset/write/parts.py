"""Rows to Parquet and back.

Arrays cross between numpy and Arrow as raw buffers. That copies nothing, and `pyarrow.array` would
import pandas wherever it is installed.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.manifest import Encoding, identity
from slidedb.dataset.spec import Spec
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.definition import Puzzle
from slidedb.search.rows import Rows, mask_type

MOVE_COLUMNS = ["parent_move", "optimal_moves"]
SCHEMA = pa.schema(
    [
        pa.field("board", pa.string(), nullable=False),
        pa.field("rank", pa.int64()),
        pa.field("distance", pa.int16(), nullable=False),
        pa.field("parent_move", pa.string()),
        pa.field("optimal_moves", pa.string(), nullable=False),
    ]
)

_SHARED_OPTIONS = {
    "data_page_version": "1.0",
    "store_schema": False,  # readers then see the move columns as plain strings
    "write_statistics": ["board", "rank", "distance"],
    "sorting_columns": [pq.SortingColumn(0)],
}
_OPTIONS: dict[Encoding, dict[str, Any]] = {
    "portable": {"compression": "snappy", "use_dictionary": ["distance", *MOVE_COLUMNS]},
    "compact": {
        "compression": "zstd",
        "use_dictionary": ["distance", *MOVE_COLUMNS],
        "column_encoding": {"board": "DELTA_BYTE_ARRAY", "rank": "DELTA_BINARY_PACKED"},
    },
}


def part_metadata(spec: Spec) -> dict[bytes, bytes]:
    """What lets a part explain itself when it is copied alone."""
    return {
        f"slidedb.{name}".encode(): b"" if value is None else str(value).encode()
        for name, value in identity(spec).items()
    }


def write_tables(
    file: BinaryIO, tables: Iterable[pa.Table], spec: Spec, encoding: Encoding
) -> None:
    """Write each table of `to_table` as one row group."""
    moves = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema([f.with_type(moves) if f.name in MOVE_COLUMNS else f for f in SCHEMA])
    with pq.ParquetWriter(file, schema, **_SHARED_OPTIONS, **_OPTIONS[encoding]) as writer:
        writer.add_key_value_metadata(part_metadata(spec))
        for table in tables:
            writer.write_table(pa.table(table.columns, schema=schema), row_group_size=len(table))


def to_table(rows: Rows, puzzle: Puzzle) -> pa.Table:
    """The five columns, with the moves as dictionaries."""
    count, width = len(rows.keys), rows.keys.itemsize
    masks, choices = _distinct(rows.optimal, len(puzzle.moves))
    move_lists = [puzzle.moves_in(mask) for mask in masks]
    firsts = np.array([puzzle.moves.index(m[0]) if m else 0 for m in move_lists], np.int32)
    has_parent = None
    if rows.distances.min() == 0:
        has_parent = np.packbits(rows.distances > 0, bitorder="little")
    columns = [
        _array(pa.string(), count, None, _offsets(count, width), rows.keys),
        pa.nulls(count, pa.int64())
        if rows.ranks is None
        else _array(pa.int64(), count, None, rows.ranks),
        _array(pa.int16(), count, None, rows.distances),
        _dictionary(firsts.take(choices), puzzle.moves, has_parent),
        _dictionary(choices, [" ".join(moves) for moves in move_lists], None),
    ]
    return pa.table(columns, names=SCHEMA.names)


def open_part(contents: bytes, metadata: pq.FileMetaData | None = None) -> pq.ParquetFile:
    """A reader for one thread."""
    return pq.ParquetFile(
        pa.BufferReader(contents), metadata=metadata, read_dictionary=MOVE_COLUMNS
    )


def read_column(part: pq.ParquetFile, group: int, name: str, puzzle: Puzzle) -> Array:
    """One column of a row group, in the form that `Rows` holds it."""
    chunks = part.read_row_group(group, [name], use_threads=False).column(0).chunks
    return np.concatenate([_to_numpy(chunk, name, puzzle) for chunk in chunks])


def _to_numpy(chunk: pa.Array, name: str, puzzle: Puzzle) -> Array:
    if name == "board":
        return np.frombuffer(chunk.buffers()[2], f"S{puzzle.size.cells}", len(chunk))
    if name == "optimal_moves":
        lists = (text.split() for text in chunk.dictionary.to_pylist())
        masks = [sum(1 << puzzle.moves.index(move) for move in moves) for moves in lists]
        choices = np.frombuffer(chunk.buffers()[1], np.int32, len(chunk))
        return np.array(masks, mask_type(puzzle)).take(choices)
    return np.frombuffer(chunk.buffers()[1], f"i{chunk.type.byte_width}", len(chunk))


def _distinct(masks: Array, bits: int) -> tuple[Sequence[int], Array]:
    """A list that holds every mask in use, and each row's place in it."""
    if bits <= 4:
        return range(1 << bits), masks.astype(np.int32)
    if bits <= 16:
        used = np.bincount(masks) > 0
        return np.flatnonzero(used).tolist(), (used.cumsum(dtype=np.int32) - 1).take(masks)
    values, places = np.unique(masks, return_inverse=True)
    return values.tolist(), places.astype(np.int32)


def _dictionary(choices: Array, texts: Sequence[str], valid: Array | None) -> pa.Array:
    offsets = np.array([0, *accumulate(map(len, texts))], np.int32)
    values = _array(pa.string(), len(texts), None, offsets, "".join(texts).encode())
    indices = _array(pa.int32(), len(choices), valid, choices)
    return pa.DictionaryArray.from_arrays(indices, values, safe=False)


@lru_cache(maxsize=1)
def _offsets(count: int, width: int) -> Array:
    return np.arange(0, (count + 1) * width, width, dtype=np.int32)


def _array(kind: pa.DataType, count: int, *buffers: Array | bytes | None) -> pa.Array:
    return pa.Array.from_buffers(
        kind, count, [b if b is None else pa.py_buffer(b) for b in buffers]
    )
