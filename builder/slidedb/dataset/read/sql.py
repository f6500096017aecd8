"""Finds the files of `queries/` and runs SQL against a dataset."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from slidedb.dataset.folder import Folder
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

if TYPE_CHECKING:
    import duckdb

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the files inside the package. An editable install uses the repository's.
_QUERIES = _PACKAGE / "queries" if (_PACKAGE / "queries").is_dir() else _PACKAGE / "../../queries"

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


def query_names() -> dict[str, str]:
    """The question that each query file answers, by name."""
    return {
        path.stem: _read(path.stem).partition("\n")[0].removeprefix("-- ")
        for path in sorted(_QUERIES.iterdir())
        if path.suffix == ".sql" and path.stem != "setup"
    }


def query_text(name: str) -> str:
    """The SQL of the query with this name."""
    names = query_names()
    if not isinstance(name, str) or name not in names:
        raise InputError(f"no query is named {name!r}. The queries are {', '.join(names)}")
    return _read(name)


def run_sql(
    folder: Path,
    sql: str,
    variables: Mapping[str, object],
    check_files: Callable[[], None] = lambda: None,
) -> pa.Table:
    """Run `setup.sql` and then `sql` on the dataset in `folder`, and return the last result.

    The SQL reads each of `variables` with `getvariable('name')`. Every call has a connection of
    its own, so several threads may call at once. `check_files` runs during the setup, and `sql`
    starts only once it has returned.
    """
    import duckdb

    if not isinstance(sql, str):
        raise InputError(f"SQL is text, not {type(sql).__name__}")
    _check_names(variables, sql)
    limits: dict[str, Any] = {
        "threads": thread_count(),
        "memory_limit": f"{max(free_memory() * 3 // 4, 1 << 26)}B",
    }
    with (
        TemporaryDirectory(prefix="slidedb-") as spill_folder,
        duckdb.connect(config={"temp_directory": spill_folder, **limits}) as db,
        ThreadPoolExecutor(1) as pool,
    ):
        with suppress(duckdb.Error):  # in a notebook without ipywidgets, which has no bar anyway
            db.execute("SET enable_progress_bar = false")
        assignments = "".join(
            f'SET VARIABLE "{name}" = {_literal(value)};\n'
            for name, value in {**variables, "dataset": _in_utf_8(folder, spill_folder)}.items()
        )
        # DuckDB does not always notice Ctrl-C, so it works on another thread while this one waits.
        step: Future[Any] = pool.submit(db.execute, _SETTINGS + assignments + _read("setup"))
        try:
            check_files()
            step.result()
            step = pool.submit(_execute, db, sql)
            return step.result()
        except duckdb.Error as error:
            raise _translate(error, folder) from None
        finally:
            while not step.done():
                db.interrupt()
                wait([step], timeout=0.01)


def _in_utf_8(folder: Path, spare_folder: str) -> Path:
    """The folder by a path that DuckDB can hold."""
    if str(folder := folder.absolute()).isprintable():
        return folder
    (link := Path(spare_folder, "dataset")).symlink_to(folder)
    return link


def _read(name: str) -> str:
    return (_QUERIES / f"{name}.sql").read_text(encoding="utf-8")


def _execute(db: "duckdb.DuckDBPyConnection", sql: str) -> pa.Table:
    statements = db.extract_statements(sql)
    if not statements:
        raise InputError("the SQL holds no statement")
    for statement in statements:  # DuckDB 2 runs no statement while a result is unread
        result = db.sql(statement)
        table = pa.table({}) if result is None else _exact(result)
    return pa.table({}) if _is_status(table.column_names, statement.type.name) else table


def _exact(result: "duckdb.DuckDBPyRelation") -> pa.Table:
    """The types that Arrow would get wrong travel as text. A 128-bit number becomes one again."""
    kinds = list(map(str, result.types))
    safe = [_INEXACT_TYPE.sub(lambda found: found[1] or "VARCHAR", kind) for kind in kinds]
    if safe == kinds:
        return result.to_arrow_table()
    casts = (
        f"#{at}" if old == new else f"#{at}::{new}"
        for at, (old, new) in enumerate(zip(kinds, safe, strict=True), 1)
    )
    texts = result.project(", ".join(casts)).to_arrow_table()
    columns = [
        column.cast(pa.decimal256(39)) if kind == "UHUGEINT" else column
        for column, kind in zip(texts.columns, kinds, strict=True)
    ]
    return pa.Table.from_arrays(columns, result.columns)


def _is_status(columns: list[str], statement_type: str) -> bool:
    """Whether this is only the receipt that DuckDB 2 gives for a statement with no result."""
    return statement_type != "SELECT" and columns in (["Success"], ["Count"])


def _check_names(variables: Mapping[str, object], sql: str) -> None:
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
    raise InputError(f"a variable holds text, a number or a list, not {type(value).__name__}")


def _translate(error: Exception, folder: Path) -> SlideDBError:
    """The error to raise in place of DuckDB's, without its echo of the statement."""
    message = re.split(r"\n+LINE \d+:", str(error))[0].strip()
    if memory := re.search(r"Out of Memory Error: (.*)", message):
        return NoRoomError(f"the query ran out of memory: {memory[1]}")
    if labelled := re.search(r"Invalid Input Error: ([\w ]+): (.*)", message, re.DOTALL):
        label, cause = labelled.groups()
        if label == "Damaged dataset":
            return Folder(folder).damage("", cause, None)
        if label in _ERROR_TYPES:
            return _ERROR_TYPES[label](cause)
    return QueryError(message)
