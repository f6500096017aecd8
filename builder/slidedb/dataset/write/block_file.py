"""A part of a complete compact dataset: a row group for each block, and the footer.

The numbers are the field ids of
https://github.com/apache/parquet-format/blob/master/src/main/thrift/parquet.thrift
"""

from collections.abc import Iterable
from typing import Any

from slidedb.dataset.manifest import part_metadata
from slidedb.dataset.seals import SealingFile
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.pages import Chunk, Page, PageEncoding, chunks_of
from slidedb.dataset.write.thrift import Long, struct
from slidedb.search.assemble import Block
from slidedb.version import VERSION

_MAGIC = b"PAR1"
_INT32, _INT64, _BYTE_ARRAY = 1, 2, 6
_REQUIRED, _OPTIONAL = 0, 1
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2
_ZSTD = 6
# The converted type and the logical type.
_TEXT = {6: 0, 10: {1: {}}}
_INT16 = {6: 16}
# SchemaElement: type, repetition_type, name.
_COLUMNS: list[dict[int, Any]] = [
    {1: _BYTE_ARRAY, 3: _REQUIRED, 4: b"board", **_TEXT},
    {1: _INT64, 3: _OPTIONAL, 4: b"rank"},
    {1: _INT32, 3: _REQUIRED, 4: b"distance", **_INT16},
    {1: _BYTE_ARRAY, 3: _OPTIONAL, 4: b"parent_move", **_TEXT},
    {1: _BYTE_ARRAY, 3: _REQUIRED, 4: b"optimal_moves", **_TEXT},
]


def write_blocks(file: SealingFile, blocks: Iterable[Block], spec: Spec) -> None:
    file.write(_MAGIC)
    groups: list[dict[int, Any]] = []
    for block in blocks:
        chunks = [
            _write_chunk(file, *pair)
            for pair in zip(_COLUMNS, chunks_of(block, spec.puzzle), strict=True)
        ]
        groups.append(
            {
                1: chunks,
                2: Long(sum(chunk[3][6] for chunk in chunks)),  # total_byte_size
                3: Long(len(block.distances)),  # num_rows
                4: [{1: 0, 2: False, 3: False}],  # sorted by the first column, ascending
            }
        )
    metadata = part_metadata(spec) | file.seal()
    footer = struct(
        {
            1: 2,  # version
            2: [{3: _REQUIRED, 4: b"schema", 5: len(_COLUMNS)}, *_COLUMNS],
            3: Long(sum(group[3] for group in groups)),
            4: groups,
            5: [{1: key, 2: value} for key, value in metadata.items()],
            6: f"slidedb version {VERSION}".encode(),
            7: [{1: {}}] * len(_COLUMNS),  # column_orders, without which readers ignore statistics
        }
    )
    file.write(footer + len(footer).to_bytes(4, "little") + _MAGIC)


def _write_chunk(file: SealingFile, column: dict[int, Any], chunk: Chunk) -> dict[int, Any]:
    """Write its pages, and return its ColumnChunk."""
    start, pages = file.tell(), list(filter(None, (chunk.dictionary, chunk.data)))
    saved = 0
    for page in pages:
        data_start = file.tell()
        file.write(_header(page, is_data=page is chunk.data) + page.compressed)
        saved += page.length - len(page.compressed)
    metadata = {
        1: column[1],
        2: [PageEncoding.RLE, *(page.encoding for page in pages)],
        3: [column[4]],
        4: _ZSTD,
        5: Long(chunk.data.values),
        6: Long(file.tell() - start + saved),  # total_uncompressed_size
        7: Long(file.tell() - start),
        9: Long(data_start),
        11: Long(start) if chunk.dictionary else None,
        # Statistics: null_count, max_value, min_value, and that both are exact.
        12: chunk.bounds and {3: Long(0), 5: chunk.bounds[1], 6: chunk.bounds[0], 7: True, 8: True},
    }
    return {2: Long(0), 3: metadata}


def _header(page: Page, is_data: bool) -> bytes:
    sizes, described = {2: page.length, 3: len(page.compressed)}, {1: page.values, 2: page.encoding}
    if is_data:
        levels = {3: PageEncoding.RLE, 4: PageEncoding.RLE}
        return struct({1: _DATA_PAGE, **sizes, 5: described | levels})
    return struct({1: _DICTIONARY_PAGE, **sizes, 7: described})
