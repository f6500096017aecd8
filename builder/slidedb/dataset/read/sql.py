"""Running SQL against a dataset, which DuckDB reads through the same checks as any lookup."""

import io
import re
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import get_ident
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from fsspec import AbstractFileSystem

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import MANIFEST
from slidedb.dataset.read.query_files import setup_for
from slidedb.dataset.read.store import CheckedPart, FileStore
from slidedb.errors import (
    BeyondDepthError,
    DatasetError,
    InputError,
    MalformedBoardError,
    MissingDatasetError,
    NoRoomError,
    QueryError,
    SlideDBError,
    UnreachableBoardError,
)
from slidedb.puzzle.board import Board
from slidedb.runtime.machine import free_memory, thread_count
from slidedb.wording import option

_BATCH_ROWS = 1 << 17

# Replacement scans would take this module's Python variables for tables.
_SETTINGS = """
SET autoinstall_known_extensions = false;
SET parquet_metadata_cache = true;
SET python_enable_replacements = false;
"""

# However the SQL names a file, DuckDB's own log tells that it was opened.
_LOG_FILES = """
SET enable_logging = true;
SET logging_level = 'trace';
SET logging_mode = 'ENABLE_SELECTED';
SET enabled_log_types = 'FileSystem';
"""
# An entry only looks like JSON: its path is not escaped. DuckDB 1.3 leaves it a `file:` URL.
_OPENED_FILES = """
SELECT DISTINCT regexp_extract(message, '(?s)"path":"(?:file:(?://localhost)?)?(.*)","op":', 1)
FROM duckdb_logs WHERE contains(message, '"op":"OPEN"')
"""

# DuckDB has one type for every `error()`, so the SQL opens each message with a label.
_ERROR_TYPES: dict[str, type[SlideDBError]] = {
    "Malformed board": MalformedBoardError,
    "Unreachable board": UnreachableBoardError,
    "Beyond the depth limit": BeyondDepthError,
    "Bad value": InputError,
    "Missing dataset": MissingDatasetError,
    "Unknown format": DatasetError,
}
# The first group passes over quoted names and values.
_INEXACT_TYPE = re.compile(
    r"""("[^"]*+"|'[^']*+')|\b(?:UHUGEINT|BIGNUM|VARINT|BIT|TIME WITH TIME ZONE)\b(?! \w)"""
)
_VARIABLE_READ = re.compile(r"getvariable\s*\(\s*'([a-z]\w*)'", re.IGNORECASE | re.ASCII)
ROOT = "slidedb://dataset"


def run_sql(
    store: FileStore,
    sql: str,
    variables: Mapping[str, object],
    check_inputs: Callable[[list[str]], object] | None = None,
) -> Iterator[pa.RecordBatch]:
    """Run `setup.sql` and then `sql`, and stream the last result, in one batch or more.

    An Arrow table among the `variables` is a table of that name, and the SQL reads the others with
    `getvariable('name')`. Every call has its own connection, so several threads may call at once.
    Before the stream ends, `check_inputs` gets the files that the SQL has opened, and may raise.
    """
    if not isinstance(sql, str):
        raise InputError(f"SQL is text, not {type(sql).__name__}")
    tables = {name: value for name, value in variables.items() if isinstance(value, pa.Table)}
    values = {name: value for name, value in variables.items() if name not in tables}
    _check_names(values, tables, sql)
    values |= {"dataset": str(store.folder.absolute), "_files": ROOT}
    assignments = "".join(f'SET VARIABLE "{name}" = {_literal(v)};\n' for name, v in values.items())
    files = CheckedFileSystem(store)
    rules = None if store.manifest.spec.format_version == 1 else store.puzzle.goal.rules
    with _connection() as db, ThreadPoolExecutor(1) as pool:
        db.register_filesystem(files)
        for name, table in tables.items():
            db.register(name, table)
        setup = _SETTINGS + assignments + setup_for(sql, rules)
        if check_inputs:
            setup += _LOG_FILES
        batches = _execute(db, setup, sql)
        # DuckDB does not always notice Ctrl-C, so it works on another thread while this one waits.
        step = pool.submit(next, batches, None)
        try:
            while (batch := step.result()) is not None:
                step = pool.submit(next, batches, None)
                yield batch
            if check_inputs:
                check_inputs([path for (path,) in db.execute(_OPENED_FILES).fetchall()])
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            raise files.failure or _translate(error, store.folder) from None
        finally:
            while not step.done():
                db.interrupt()
                wait([step], timeout=0.01)
            batches.close()


@contextmanager
def _connection() -> Iterator[duckdb.DuckDBPyConnection]:
    memory = max(free_memory() * 3 // 4, 1 << 26)
    limits: dict[str, Any] = {"threads": thread_count(), "memory_limit": f"{memory}B"}
    with (
        TemporaryDirectory(prefix="slidedb-") as spill_folder,
        duckdb.connect(config={"temp_directory": spill_folder, **limits}) as db,
    ):
        with suppress(duckdb.Error):  # in a notebook without ipywidgets, which has no bar anyway
            db.execute("SET enable_progress_bar = false")
        yield db


def _execute(
    db: duckdb.DuckDBPyConnection, setup: str, sql: str
) -> Generator[pa.RecordBatch, None, None]:
    db.execute(setup)
    statements = db.extract_statements(sql)
    if not statements:
        raise InputError("the SQL holds no statement")
    for statement in statements[:-1]:
        if (earlier := db.sql(statement)) is not None:
            earlier.to_arrow_table()  # DuckDB 2 runs no statement while a result is unread
    result = db.sql(statements[-1])
    if result is None or _is_status(result.columns, statements[-1].type.name):
        if result is not None:
            result.fetchall()
        yield pa.record_batch({})
    else:
        yield from _exact(result)


def _exact(result: duckdb.DuckDBPyRelation) -> Iterator[pa.RecordBatch]:
    """The types that Arrow would get wrong travel as text. A 128-bit number becomes one again."""
    names, kinds = result.columns, list(map(str, result.types))
    safe = [_INEXACT_TYPE.sub(lambda found: found[1] or "VARCHAR", kind) for kind in kinds]
    if safe != kinds:
        pairs = enumerate(zip(kinds, safe, strict=True), 1)
        result = result.project(
            ", ".join(f"#{at}" if new == old else f"#{at}::{new}" for at, (old, new) in pairs)
        )
    # The name changed in DuckDB 1.5.
    method = "to_arrow_reader" if hasattr(type(result), "to_arrow_reader") else "record_batch"
    reader = getattr(result, method)(_BATCH_ROWS)
    nothing = pa.RecordBatch.from_arrays(
        [pa.nulls(0, field.type) for field in reader.schema], schema=reader.schema
    )
    for batch in chain([next(reader, nothing)], reader):
        columns = zip(batch.columns, kinds, strict=True)
        exact = [c.cast(pa.decimal256(39)) if kind == "UHUGEINT" else c for c, kind in columns]
        yield pa.RecordBatch.from_arrays(exact, names)


def _is_status(columns: list[str], statement_type: str) -> bool:
    """Whether this is only the receipt that DuckDB 2 gives for a statement with no result."""
    return statement_type != "SELECT" and columns in (["Success"], ["Count"])


def _check_names(variables: Mapping[str, object], tables: Mapping[str, object], sql: str) -> None:
    if "states" in map(str.lower, tables):
        raise InputError("states is the dataset's own table: give yours another name")
    known = sorted({name.lower() for name in _VARIABLE_READ.findall(sql)} - {"dataset"})
    for name in variables:
        if name.lower() == "dataset":
            raise InputError("dataset is no variable: choose it with " + option("dataset"))
        if name.lower() not in known:
            reads = f"It reads {', '.join(known)}" if known else "It has no getvariable('name')"
            raise InputError(f"the query reads no variable named {name!r}. {reads}")


def _literal(value: object) -> str:
    """The value as an SQL constant. Binding it as a parameter would make DuckDB import pandas."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return f"'{float(value)}'::DOUBLE"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str | Path | Board):
        # Hex digits cannot end the quotes, whatever the text holds.
        return f"decode(unhex('{str(value).encode(errors='replace').hex()}'))"
    raise InputError(
        f"a variable holds text, a number, a list or a table, not {type(value).__name__}"
    )


def _translate(error: Exception, folder: Folder) -> SlideDBError:
    """The error to raise in place of DuckDB's, without its echo of the statement."""
    message = re.split(r"\n+LINE \d+:", str(error))[0].strip()
    if memory := re.search(r"Out of Memory Error: (.*)", message):
        return NoRoomError(f"the query ran out of memory: {memory[1]}")
    if labelled := re.search(r"Invalid Input Error: ([\w ]+): (.*)", message, re.DOTALL):
        label, cause = labelled.groups()
        if label == "Damaged dataset":
            return folder.damage("", cause, None)
        if label in _ERROR_TYPES:
            return _ERROR_TYPES[label](cause)
    return QueryError(message)


class CheckedFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """DuckDB turns an exception into text, so `failure` keeps the first as it was."""

    protocol = "slidedb"
    cachable = False

    def __init__(self, store: FileStore) -> None:
        super().__init__()
        self.failure: SlideDBError | None = None
        self._store, self._manifest = store, store.manifest.text().encode()
        self._numbers = {part.file: number for number, part in enumerate(store.manifest.files)}

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        number = self._number(path)
        size = len(self._manifest) if number is None else self._store.manifest.files[number].bytes
        return {"name": path, "size": size, "type": "file"}

    def glob(self, path: str, **options: Any) -> list[str]:
        return [path]  # there are no patterns, and DuckDB asks about every part at every mention

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1, tzinfo=UTC)  # long ago, so that DuckDB keeps what it has read

    def open(self, path: str, mode: str = "rb", **options: Any) -> Any:
        number = self._number(path)
        return io.BytesIO(self._manifest) if number is None else _Watched(self, self._store, number)

    def _number(self, path: str) -> int | None:
        file = path.partition("dataset/")[2]
        if file != MANIFEST and file not in self._numbers:
            raise FileNotFoundError(path)
        return self._numbers.get(file)


class _Watched:
    """A part that is opened by its first read, since DuckDB opens many that it never reads.

    DuckDB's threads share it, and one may seek between another's seek and read. So each thread
    has a position and a reader of its own.
    """

    def __init__(self, files: CheckedFileSystem, store: FileStore, number: int) -> None:
        self._files, self._store, self._number = files, store, number
        self._parts: dict[int, CheckedPart] = {}
        self._positions: dict[int, int] = {}

    def seek(self, position: int) -> int:
        self._positions[get_ident()] = position
        return position

    def tell(self) -> int:
        return self._positions.get(get_ident(), 0)

    def read(self, size: int = -1) -> bytes:
        thread, start = get_ident(), self.tell()
        try:
            if thread not in self._parts:
                self._parts[thread] = self._store.open(self._number)
            self._parts[thread].seek(start)
            data = self._parts[thread].read(size)
        except SlideDBError as error:
            self._files.failure = self._files.failure or error
            raise
        self._positions[thread] = start + len(data)
        return data

    def close(self) -> None:
        self._parts.clear()
