"""Rows to Parquet through pyarrow, for portable and depth-limited datasets."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.manifest import Encoding, part_metadata
from slidedb.dataset.schema import MOVE_COLUMNS, SCHEMA
from slidedb.dataset.seals import SealingFile
from slidedb.dataset.spec import Spec
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.definition import Puzzle
from slidedb.runtime.columns import from_numpy, from_texts
from slidedb.search.rows import Rows, distinct_masks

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


def write_tables(
    file: SealingFile, tables: Iterable[pa.Table], spec: Spec, encoding: Encoding
) -> None:
    """Write each table of `to_table` as one row group."""
    moves = pa.dictionary(pa.int32(), pa.string())
    schema = pa.schema([f.with_type(moves) if f.name in MOVE_COLUMNS else f for f in SCHEMA])
    with pq.ParquetWriter(file, schema, **_SHARED_OPTIONS, **_OPTIONS[encoding]) as writer:
        for table in tables:
            writer.write_table(pa.table(table.columns, schema=schema), row_group_size=len(table))
        writer.add_key_value_metadata(part_metadata(spec) | file.seal())


def to_table(rows: Rows, puzzle: Puzzle) -> pa.Table:
    """The five columns, with the moves as dictionaries."""
    masks, choices = distinct_masks(rows.optimal, len(puzzle.moves))
    move_lists = [puzzle.moves_in(mask) for mask in masks]
    firsts = np.array([puzzle.moves.index(m[0]) if m else 0 for m in move_lists], np.int32)
    has_parent = rows.distances > 0 if rows.distances.min() == 0 else None
    columns = [
        from_numpy(rows.keys),
        pa.nulls(len(rows.keys), pa.int64()) if rows.ranks is None else from_numpy(rows.ranks),
        from_numpy(rows.distances),
        _dictionary(firsts.take(choices), puzzle.moves, has_parent),
        _dictionary(choices, [" ".join(moves) for moves in move_lists], None),
    ]
    return pa.table(columns, names=SCHEMA.names)


def _dictionary(choices: Array, texts: Sequence[str], present: Array | None) -> pa.Array:
    indices = from_numpy(choices.astype(np.int32), present)
    return pa.DictionaryArray.from_arrays(indices, from_texts(texts), safe=False)
