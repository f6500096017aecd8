"""Arrow batches as text, CSV, TSV, JSON, Parquet, Excel or numpy arrays, written as they come."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, groupby
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from slidedb.answers.questions import HOLDS_BOARDS, HOLDS_RULES
from slidedb.errors import InputError
from slidedb.notation.board_columns import print_keys
from slidedb.notation.one_board import parse_size
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import Array, places, rows_by_value, tile_type, to_keys
from slidedb.puzzle.board import GOAL_NAMES, MAX_KEY_CELLS, WALL
from slidedb.puzzle.one_blank import OneBlankPuzzle, all_moves, blanks, legal_moves
from slidedb.records.column_types import (
    as_one_table,
    common_schema,
    fitted,
    values_of,
)
from slidedb.records.dialect import unique_names
from slidedb.records.read.reading import listing, note
from slidedb.records.workbook import write_workbook
from slidedb.records.write import text_formats
from slidedb.records.write.destination import Destination
from slidedb.records.write.text_table import Columns, Headings, printable, table
from slidedb.runtime.columns import (
    BATCH_BYTES,
    from_lists,
    from_texts,
    only_where,
    rows_per_batch,
    text_scalar,
    to_numpy,
)
from slidedb.wording import function, option

Describe = Callable[[Columns, pa.RecordBatch], Iterable[str]]
"""The words for each record of a batch, in place of a table. It comes printed, and as stored."""

_NPZ_NEEDS = {"cells", "optimal_moves", "distance", "size", "metric", "convention"}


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
            _write_parquet(batches, schema, file)
    else:
        no_rows = [pa.nulls(0, field.type) for field in schema]
        first = next(batches, pa.RecordBatch.from_arrays(no_rows, schema=schema))
        write_batches(chain([first], batches), destination)


def write_batches(
    batches: Iterable[pa.RecordBatch], destination: Destination, describe: Describe | None = None
) -> None:
    """There is at least one batch, and later ones may bring more columns."""
    rest = iter(batches)
    first = next(rest)  # input that cannot be read fails before a file is opened
    batches = chain([first], rest)
    form = destination.resolved_format
    if form in _BINARY_WRITERS:
        with destination.open_binary() as file:
            _BINARY_WRITERS[form](batches, file)
        return

    printed = _printed(batches)
    if form == "csv":
        pieces = text_formats.delimited(_under_first_header(printed), ",")
    elif form == "tsv":
        pieces = text_formats.delimited(_under_first_header(printed), "\t")
    elif form == "jsonl":
        pieces = text_formats.json_lines(printed)
    elif form == "json":
        pieces = text_formats.json_array(printed)
    elif describe:
        pieces = _described(_in_slices(batches), describe)
    else:
        of_boards = any(field.metadata == HOLDS_BOARDS for field in first.schema)
        pieces = table(map(_columns, printed), of_boards)
    destination.write(pieces)


def _printed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return map(with_printed_boards, _in_slices(batches))


def _in_slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Slices whose text is of a bounded size. An empty batch stays, for its columns."""
    for batch in batches:
        step = rows_per_batch(len(batch), batch.nbytes)
        for start in range(0, max(len(batch), 1), step):
            yield batch.slice(start, step)


def with_printed_boards(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The keys in slidedb's own columns of boards become printed boards."""
    if "size" not in batch.column_names:
        return batch
    kinds = batch["size"]
    if "rules" in batch.column_names and batch.field("rules").metadata == HOLDS_RULES:
        rules = pc.coalesce(batch["rules"], text_scalar(""))
        kinds = pc.binary_join_element_wise(kinds, rules, text_scalar(" "))
    for at, field in enumerate(batch.schema):
        if field.metadata == HOLDS_BOARDS:
            printer = _print_paths if pa.types.is_list(field.type) else _print_boards
            batch = batch.set_column(at, field, printer(batch[at], kinds))
    return batch


def _print_paths(paths: pa.Array, kinds: pa.Array) -> pa.Array:
    """Lists of keys are taken apart, printed as one column, and put together again."""
    kind_of_each_key = kinds.take(paths.value_parent_indices())
    boards = _print_boards(paths.flatten(), kind_of_each_key)
    has_path = to_numpy(paths.is_valid())
    lengths = np.where(has_path, np.diff(to_numpy(paths.offsets)), 0)
    return only_where(from_lists(boards, lengths), has_path)


def _print_boards(column: pa.Array, kinds: pa.Array) -> pa.Array:
    """A kind is a size and any rules. A faulty row has none, and stays as it is."""
    is_name = pc.is_in(column, from_texts(GOAL_NAMES))
    for kind in filter(None, kinds.unique().to_pylist()):
        size_text, _, rules = kind.partition(" ")
        size = parse_size(size_text)
        if size.cells > MAX_KEY_CELLS and not rules:  # these have no keys, and are printed already
            continue
        is_key = pc.and_not(pc.equal(kinds, text_scalar(kind)), is_name)
        is_key = pc.and_kleene(is_key, pc.and_(is_key.is_valid(), column.is_valid()))  # never null
        printed = print_keys(column.filter(is_key), size, rules or None)
        column = pc.replace_with_mask(column, is_key, printed)
    return column


def _under_first_header(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """With the columns of the first batch. One that comes later gets a note."""
    names: list[str] = []
    noted: set[str] = set()
    for batch in batches:
        names = names or batch.column_names
        if late := sorted(set(batch.column_names) - set(names) - noted):
            noted.update(late)
            note(
                f"{listing(late)} first came after the header was written "
                "and is left out: JSON Lines and Parquet keep every column"
            )
        if batch.column_names == names:
            yield batch
        else:
            own = {field.name: field for field in batch.schema}
            fields = [own.get(name, pa.field(name, pa.string())) for name in names]
            lacking = pa.nulls(len(batch), pa.string())
            columns = [batch[name] if name in own else lacking for name in names]
            yield pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields))


def _columns(batch: pa.RecordBatch) -> Columns:
    pairs = zip(batch.schema, batch.columns, strict=True)
    return {field.name: values_of(field, column) for field, column in pairs}


def _described(batches: Iterable[pa.RecordBatch], describe: Describe) -> Iterator[str]:
    headings = Headings()
    for batch in batches:
        columns = _columns(with_printed_boards(batch))
        above = headings.above(columns, len(columns["board"]))
        texts = map(printable, describe(columns, batch))
        yield "".join([f"{heading}{text}\n" for heading, text in zip(above, texts, strict=True)])


def write_with_sheets(
    records: pa.Table, more: Mapping[str, pa.Table], destination: Destination
) -> None:
    """A workbook of the records, and then of other tables, each on a sheet of its name."""
    with destination.open_binary() as file:
        _write_xlsx(records.to_batches(), file, **more)


def _write_xlsx(batches: Iterable[pa.RecordBatch], file: IO[bytes], **more: pa.Table) -> None:
    sheets = {"slidedb": _under_first_header(_printed(batches))}
    sheets |= {name: iter(other.to_batches()) for name, other in more.items()}
    write_workbook({name: _rows(parts) for name, parts in sheets.items()}, file)


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[Sequence[object]]:
    """The header, and then the values of each record."""
    for number, columns in enumerate(map(_columns, batches)):
        if number == 0:
            yield list(columns)
        yield from zip(*columns.values(), strict=True)


def _write_parquet(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
    """Small batches are held back, to make row groups of a useful size."""
    schema = pa.schema([field.remove_metadata() for field in schema])
    held = []
    try:
        with pq.ParquetWriter(file, schema) as writer:
            for batch in batches:
                held.append(fitted(batch, schema))
                if len(held) > 1000 or sum(piece.nbytes for piece in held) > BATCH_BYTES:
                    writer.write_table(pa.Table.from_batches(held))
                    held = []
            writer.write_table(pa.Table.from_batches(held, schema))
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"Parquet cannot hold a column, so cast it to VARCHAR: {error}") from None


def _write_changing_parquet(batches: Iterable[pa.RecordBatch], file: IO[bytes]) -> None:
    """A file has one schema, and a later batch may bring a new column or type.

    So each run of like batches goes to a scratch file, until the common schema is known.
    """
    with ExitStack() as stack:
        runs, schemas = [], []
        for schema, run in groupby(batches, lambda batch: batch.schema):
            scratch = stack.enter_context(tempfile.SpooledTemporaryFile(1 << 20))
            _write_parquet(run, common_schema([schema]), scratch)
            runs.append(scratch)
            schemas.append(schema)
        if len(runs) == 1:
            runs[0].seek(0)
            shutil.copyfileobj(runs[0], file)
        else:
            again = chain.from_iterable(pq.ParquetFile(run).iter_batches() for run in runs)
            _write_parquet(again, common_schema(schemas), file)


def _write_npz(batches: Iterable[pa.RecordBatch], file: IO[bytes]) -> None:
    """A labelled sample, as arrays that load without pickle. An unreachable board is at -1."""
    sample = as_one_table(list(batches))
    columns = {name: sample[name].combine_chunks() for name in sample.column_names}
    puzzle = _puzzle_of_sample(columns)
    moves = all_moves(puzzle.size, puzzle.metric)
    tiles = to_numpy(columns["cells"].flatten()).astype(tile_type(puzzle.size))
    boards = tiles.reshape(-1, puzzle.size.cells)
    may_have_walls = "rules" in columns and columns["rules"].null_count < len(boards)
    distances = [-1 if found is None else found for found in columns["distance"].to_pylist()]
    arrays: dict[str, Any] = {
        "cells": boards,
        "distance": np.array(distances, np.int16),
        "optimal": _marks(columns["optimal_moves"], moves),
        "legal": _legal(puzzle, boards, (boards == WALL) & may_have_walls),
        "moves": np.array(moves),
    }
    for name in ("split", "path_id", "step"):
        if name in columns:
            arrays[name] = np.array(columns[name].to_pylist())
    np.savez_compressed(file, **arrays)


def _puzzle_of_sample(columns: Mapping[str, pa.Array]) -> OneBlankPuzzle:
    """Any table may be passed to `write`, so its puzzle is read from its columns."""
    has_errors = "error" in columns and any(columns["error"].to_pylist())
    if has_errors or not columns.keys() >= _NPZ_NEEDS:
        sample = function("sample") + " with " + option("extras", "cells,optimal_moves")
        raise InputError(".npz holds the result of " + sample)
    sizes = columns["size"].unique().to_pylist()
    metrics = columns["metric"].unique().to_pylist()
    conventions = columns["convention"].unique().to_pylist()
    empty_cells = np.count_nonzero(to_numpy(columns["cells"].flatten()) == 0)
    if empty_cells > len(columns["cells"]):
        raise InputError(
            ".npz has a column for each move of the blank, so it needs one blank: write .parquet"
        )
    if len(sizes) != 1 or len(metrics) != 1 or conventions != ["blank"]:
        raise InputError(
            ".npz holds one board or more, of one size and metric, with moves of the blank"
        )
    settings = Settings.of(size=parse_size(sizes[0]), metric=metrics[0])
    return OneBlankPuzzle.required(settings.puzzle(), ".npz")


def _legal(puzzle: OneBlankPuzzle, boards: Array, is_wall: Array) -> Array:
    """For each board and each move, whether there is room for it. Each has walls of its own."""
    legal = puzzle.legal_actions(boards)
    if is_wall.any():
        layouts = np.unique(to_keys(is_wall.view(np.uint8)), return_inverse=True)[1]
        for rows in rows_by_value(layouts):
            walls = frozenset(places(is_wall[rows[0]]))
            legal[rows] = legal_moves(puzzle.size, puzzle.moves, walls)[blanks(boards[rows])]
    return legal


def _marks(lists: pa.Array, moves: Sequence[str]) -> Array:
    """For each row and each move, whether the row lists it. Each distinct list is read once."""
    encoded = lists.dictionary_encode("encode")
    marks = []
    for text in encoded.dictionary.to_pylist():
        listed = text.split() if text else []
        marks.append([move in listed for move in moves])
    return np.array(marks).take(to_numpy(encoded.indices), axis=0)


_BINARY_WRITERS = {"xlsx": _write_xlsx, "parquet": _write_changing_parquet, "npz": _write_npz}
