"""Writing the parts of a finished search. Each depends on no other.

pyarrow writes those of portable and depth-limited datasets, and `block_file` the others.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.manifest import STATES, Encoding, Part, part_file, part_metadata
from slidedb.dataset.schema import MOVE_COLUMNS, SCHEMA, UNREACHABLE_SCHEMA, schema_of
from slidedb.dataset.seals import SealingFile
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.block_file import write_blocks
from slidedb.dataset.write.ranked_rows import RankedRows
from slidedb.dataset.write.staging import Receipt, Staging
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.runtime.atomic import atomic_write, start_flush
from slidedb.runtime.columns import from_choices, from_numpy, to_numpy
from slidedb.search.assemble import Block, DenseResult
from slidedb.search.rows import Rows, SearchResult, distinct_masks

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


@dataclass(frozen=True)
class _Group:
    """What the manifest needs to know of a row group."""

    first_key: str
    last_key: str
    rows: int
    layers: list[int]  # its rows at each distance


@dataclass(frozen=True)
class PartWriter:
    """Writes parts into the workspace. It pickles, so a task may take it to another machine."""

    staging: Staging
    spec: Spec
    encoding: Encoding

    def write_all(
        self,
        result: SearchResult | RankedRows,
        on_rows: Callable[[int], None] | None,
        numbers: list[int],
    ) -> list[Receipt]:
        """Write the parts, but keep those that an earlier run finished."""
        report = on_rows or (lambda rows: None)
        receipts = []
        for number in numbers:
            file = result.files[number] if isinstance(result, RankedRows) else part_file(number)
            receipt = self.staging.finished_part(number, file)
            if receipt:
                report(sum(receipt.layers))
            else:
                receipt = self._write(result, number, file, report)
                self.staging.record(number, receipt)
            receipts.append(receipt)
        return receipts

    def _write(
        self,
        result: SearchResult | RankedRows,
        number: int,
        name: str,
        on_rows: Callable[[int], None],
    ) -> Receipt:
        path = self.staging.new / name
        path.parent.mkdir(exist_ok=True)
        is_reachable = path.parent.name == STATES
        schema = schema_of(self.spec) if is_reachable else UNREACHABLE_SCHEMA
        written: list[_Group] = []
        flushed = 0

        def note(first_key: bytes, last_key: bytes, rows: int, distances: Array) -> None:
            nonlocal flushed
            flushed = start_flush(file, flushed)
            counts = _rows_at_each(distances)
            written.append(_Group(first_key.decode(), last_key.decode(), rows, counts))
            on_rows(len(distances))

        def tables() -> Iterator[pa.Table]:
            for table in self._tables(result, number):
                yield table
                first, last = (table["board"][row].as_py().encode() for row in (0, -1))
                distances = (
                    to_numpy(table["distance"].chunk(0)) if is_reachable else np.zeros(0, int)
                )
                note(first, last, len(table), distances)

        def blocks(dense: DenseResult) -> Iterator[Block]:
            for block in dense.blocks(number):
                yield block
                note(block.key(0), block.key(-1), len(block.distances), block.distances)

        with atomic_write(path) as file:
            sealing = SealingFile(file)
            if isinstance(result, DenseResult) and self.encoding == "compact":
                write_blocks(sealing, blocks(result), self.spec)
            else:
                write_tables(sealing, tables(), schema, self.spec, self.encoding)
            sha256, footer = sealing.finish()
        layers = total_layers(group.layers for group in written)
        part = Part(
            file=name,
            rows=sum(group.rows for group in written),
            bytes=sealing.tell(),
            first_key=written[0].first_key if written else "",
            last_key=written[-1].last_key if written else "",
            sha256=sha256,
            footer=footer,
            max_distance=len(layers) - 1 if is_reachable else None,
        )
        return Receipt(part, layers)

    def _tables(self, result: SearchResult | RankedRows, number: int) -> Iterator[pa.Table]:
        if isinstance(result, RankedRows):
            return result.tables(number)
        return (to_table(rows, self.spec.classic) for rows in result.groups(number))


def _rows_at_each(distances: Array) -> list[int]:
    """`np.bincount`, which is twice as fast on bytes if it takes them in pairs."""
    if distances.dtype != np.uint8 or len(distances) % 2:
        return list(np.bincount(distances).tolist())
    length = int(distances.max()) + 1
    pairs = np.bincount(distances.view("<u2"), minlength=256 * length).reshape(length, 256)
    return list((pairs.sum(axis=1) + pairs[:, :length].sum(axis=0)).tolist())


def total_layers(counts: Iterable[list[int]]) -> list[int]:
    """The rows at each distance, of several groups or parts together."""
    return [sum(at_distance) for at_distance in zip_longest(*counts, fillvalue=0)]


def write_tables(
    file: SealingFile, tables: Iterable[pa.Table], fields: pa.Schema, spec: Spec, encoding: Encoding
) -> None:
    """Write each table, whose moves are dictionaries, as one row group."""
    moves = pa.dictionary(pa.int32(), pa.string())
    options: dict[str, Any] = _SHARED_OPTIONS | _OPTIONS[encoding]
    if "parent" in fields.names and encoding == "compact":
        options["column_encoding"] = options["column_encoding"] | {"parent": "DELTA_BYTE_ARRAY"}
    schema = pa.schema([f.with_type(moves) if f.name in MOVE_COLUMNS else f for f in fields])
    with pq.ParquetWriter(file, schema, **options) as writer:
        for table in tables:
            writer.write_table(pa.table(table.columns, schema=schema), row_group_size=len(table))
        writer.add_key_value_metadata(part_metadata(spec) | file.seal())


def to_table(rows: Rows, puzzle: ClassicPuzzle) -> pa.Table:
    """The five columns, with the moves as dictionaries."""
    masks, choices = distinct_masks(rows.optimal, len(puzzle.moves))
    move_lists = [puzzle.moves_in(mask) for mask in masks]
    firsts = np.array(
        [puzzle.moves.index(moves[0]) if moves else 0 for moves in move_lists], np.int32
    )
    has_parent = rows.distances > 0 if rows.distances.min() == 0 else None
    columns = [
        from_numpy(rows.keys),
        pa.nulls(len(rows.keys), pa.int64()) if rows.ranks is None else from_numpy(rows.ranks),
        from_numpy(rows.distances),
        from_choices(firsts.take(choices), puzzle.moves, has_parent),
        from_choices(choices, [" ".join(moves) for moves in move_lists]),
    ]
    return pa.table(columns, names=SCHEMA.names)
