"""A part of a complete compact dataset: a row group for each block, and the footer.

The structs, their field ids and the enums are those of
https://github.com/apache/parquet-format/blob/master/src/main/thrift/parquet.thrift
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from slidedb.dataset.manifest import part_metadata
from slidedb.dataset.seals import SealingFile
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.pages import Chunk, Page, PageEncoding, chunks_of
from slidedb.dataset.write.thrift import Byte, Encoded, Long, Struct
from slidedb.search.assemble import Block
from slidedb.version import VERSION

_MAGIC = b"PAR1"

_INT32, _INT64, _BYTE_ARRAY = 1, 2, 6  # Type
_UTF8, _INT_16 = 0, 16  # ConvertedType
_REQUIRED, _OPTIONAL = 0, 1  # FieldRepetitionType
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2  # PageType
_ZSTD = 6  # CompressionCodec

FileMetaData = Struct(
    version=1,
    schema=2,
    num_rows=3,
    row_groups=4,
    key_value_metadata=5,
    created_by=6,
    column_orders=7,
)
SchemaElement = Struct(
    type=1, repetition_type=3, name=4, num_children=5, converted_type=6, logical_type=10
)
LogicalType = Struct(string=1, integer=10)
IntType = Struct(bit_width=1, is_signed=2)
KeyValue = Struct(key=1, value=2)
ColumnOrder = Struct(type_order=1)
RowGroup = Struct(columns=1, total_byte_size=2, num_rows=3, sorting_columns=4)
SortingColumn = Struct(column_idx=1, descending=2, nulls_first=3)
ColumnChunk = Struct(file_offset=2, meta_data=3)
ColumnMetaData = Struct(
    type=1,
    encodings=2,
    path_in_schema=3,
    codec=4,
    num_values=5,
    total_uncompressed_size=6,
    total_compressed_size=7,
    data_page_offset=9,
    dictionary_page_offset=11,
    statistics=12,
)
Statistics = Struct(
    null_count=3, max_value=5, min_value=6, is_max_value_exact=7, is_min_value_exact=8
)
PageHeader = Struct(
    type=1,
    uncompressed_page_size=2,
    compressed_page_size=3,
    data_page_header=5,
    dictionary_page_header=7,
)
DataPageHeader = Struct(
    num_values=1, encoding=2, definition_level_encoding=3, repetition_level_encoding=4
)
DictionaryPageHeader = Struct(num_values=1, encoding=2)

_EMPTY = Struct()()
_BY_BOARD = SortingColumn(column_idx=0, descending=False, nulls_first=False)

# The format asks for both annotations: the logical type, and the converted one for old readers.
_LOGICAL_TYPES: dict[int | None, Encoded] = {
    _UTF8: LogicalType(string=_EMPTY),
    _INT_16: LogicalType(integer=IntType(bit_width=Byte(16), is_signed=True)),
}


@dataclass(frozen=True)
class _Column:
    """A column as the schema describes it."""

    name: bytes
    type: int
    repetition: int
    converted_type: int | None = None

    def element(self) -> Encoded:
        return SchemaElement(
            type=self.type,
            repetition_type=self.repetition,
            name=self.name,
            converted_type=self.converted_type,
            logical_type=_LOGICAL_TYPES.get(self.converted_type),
        )


_COLUMNS = [
    _Column(b"board", _BYTE_ARRAY, _REQUIRED, _UTF8),
    _Column(b"rank", _INT64, _OPTIONAL),
    _Column(b"distance", _INT32, _REQUIRED, _INT_16),
    _Column(b"parent_move", _BYTE_ARRAY, _OPTIONAL, _UTF8),
    _Column(b"optimal_moves", _BYTE_ARRAY, _REQUIRED, _UTF8),
]


def write_blocks(file: SealingFile, blocks: Iterable[Block], spec: Spec) -> None:
    file.write(_MAGIC)
    groups, rows = [], 0
    for block in blocks:
        groups.append(_write_group(file, chunks_of(block, spec.classic), len(block.distances)))
        rows += len(block.distances)
    footer = _file_metadata(groups, rows, part_metadata(spec) | file.seal())
    file.write(footer + len(footer).to_bytes(4, "little") + _MAGIC)


def _write_group(file: SealingFile, chunks: list[Chunk], rows: int) -> Encoded:
    """Write its chunks, and return what the footer says of them."""
    columns, uncompressed = [], 0
    for column, chunk in zip(_COLUMNS, chunks, strict=True):
        described, size = _write_chunk(file, column, chunk)
        columns.append(described)
        uncompressed += size
    return RowGroup(
        columns=columns,
        total_byte_size=Long(uncompressed),
        num_rows=Long(rows),
        sorting_columns=[_BY_BOARD],
    )


def _write_chunk(file: SealingFile, column: _Column, chunk: Chunk) -> tuple[Encoded, int]:
    """Write its pages. Return what the footer says of them, and their size before compression."""
    start, pages = file.tell(), []
    if chunk.dictionary:
        file.write(_dictionary_header(chunk.dictionary) + chunk.dictionary.compressed)
        pages.append(chunk.dictionary)
    data_start = file.tell()
    file.write(_data_header(chunk.data))
    file.write(chunk.data.compressed)
    pages.append(chunk.data)
    written = file.tell() - start
    uncompressed = written + sum(page.length - len(page.compressed) for page in pages)
    metadata = ColumnMetaData(
        type=column.type,
        encodings=[PageEncoding.RLE, *(page.encoding for page in pages)],
        path_in_schema=[column.name],
        codec=_ZSTD,
        num_values=Long(chunk.data.values),
        total_uncompressed_size=Long(uncompressed),
        total_compressed_size=Long(written),
        data_page_offset=Long(data_start),
        dictionary_page_offset=Long(start) if chunk.dictionary else None,
        statistics=_statistics(*chunk.bounds) if chunk.bounds else None,
    )
    return ColumnChunk(file_offset=Long(0), meta_data=metadata), uncompressed


@lru_cache(maxsize=256)
def _dictionary_header(page: Page) -> bytes:
    return PageHeader(
        type=_DICTIONARY_PAGE,
        uncompressed_page_size=page.length,
        compressed_page_size=len(page.compressed),
        dictionary_page_header=DictionaryPageHeader(num_values=page.values, encoding=page.encoding),
    )


def _data_header(page: Page) -> bytes:
    return PageHeader(
        type=_DATA_PAGE,
        uncompressed_page_size=page.length,
        compressed_page_size=len(page.compressed),
        data_page_header=_data_page_header(page.values, page.encoding),
    )


@lru_cache(maxsize=16)
def _data_page_header(values: int, encoding: PageEncoding) -> Encoded:
    return DataPageHeader(
        num_values=values,
        encoding=encoding,
        definition_level_encoding=PageEncoding.RLE,
        repetition_level_encoding=PageEncoding.RLE,
    )


def _statistics(least: bytes, greatest: bytes) -> Encoded:
    return Statistics(
        null_count=Long(0),
        max_value=greatest,
        min_value=least,
        is_max_value_exact=True,
        is_min_value_exact=True,
    )


def _file_metadata(groups: list[Encoded], rows: int, metadata: dict[bytes, bytes]) -> Encoded:
    root = SchemaElement(repetition_type=_REQUIRED, name=b"schema", num_children=len(_COLUMNS))
    return FileMetaData(
        version=2,
        schema=[root, *(column.element() for column in _COLUMNS)],
        num_rows=Long(rows),
        row_groups=groups,
        key_value_metadata=[KeyValue(key=key, value=value) for key, value in metadata.items()],
        created_by=f"slidedb version {VERSION}".encode(),
        # Without these, readers ignore the statistics.
        column_orders=[ColumnOrder(type_order=_EMPTY) for _ in _COLUMNS],
    )
