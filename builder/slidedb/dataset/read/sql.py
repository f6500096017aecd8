"""Running SQL against a dataset."""

import re
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from slidedb.dataset.folder import Folder
from slidedb.dataset.read.checked_filesystem import ROOT, CheckedFileSystem
from slidedb.dataset.read.files import FileStore
from slidedb.dataset.read.query_files import file_text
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


def run_sql(
    store: FileStore, sql: str, variables: Mapping[str, object]
) -> Iterator[pa.RecordBatch]:
    """Run `setup.sql` and then `sql`, and stream the last result, in one batch or more.

    An Arrow table among the `variables` is a table of that name, and the SQL reads the others with
    `getvariable('name')`. Every call has its own connection, so several threads may call at once.
    """
    if not isinstance(sql, str):
        raise InputError(f"SQL is text, not {type(sql).__name__}")
    tables = {name: value for name, value in variables.items() if isinstance(value, pa.Table)}
    values = {name: value for name, value in variables.items() if name not in tables}
    _check_names(values, tables, sql)
    values |= {"dataset": str(store.folder.absolute), "_files": ROOT}
    assignments = "".join(f'SET VARIABLE "{name}" = {_literal(v)};\n' for name, v in values.items())
    files = CheckedFileSystem(store)
    with _connection() as db, ThreadPoolExecutor(1) as pool:
        db.register_filesystem(files)
        for name, table in tables.items():
            db.register(name, table)
        batches = _execute(db, _SETTINGS + assignments + file_text("setup"), sql)
        # DuckDB does not always notice Ctrl-C, so it works on another thread while this one waits.
        step = pool.submit(next, batches, None)
        try:
            while (batch := step.result()) is not None:
                step = pool.submit(next, batches, None)
                yield batch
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
            ", ".join(f"#{at}" + f"::{new}" * (new != old) for at, (old, new) in pairs)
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
            raise InputError(f"dataset is no variable: choose it with {option('dataset')}")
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
