"""Files of boards, in whichever format their content shows."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from slidedb.cli.arrow_rows import SLICE_ROWS, python_rows
from slidedb.cli.dialect import SETTINGS, read_heading
from slidedb.cli.entries import Entry, Layout
from slidedb.cli.input_grids import read_boards
from slidedb.cli.input_json import may_be_document, read_document
from slidedb.cli.input_tables import find_header, read_table
from slidedb.cli.lines import Lookahead, numbered_lines
from slidedb.errors import InputError
from slidedb.notation.board_text import MAX_TEXT
from slidedb.puzzle.board import Size

__all__ = ["Entry", "read_entries"]

_ASIDE = re.compile(r"\s*\n|(?:#|//|```).*+\n")
_BINARY = (b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x89PNG", b"\xff\xd8\xff")


def read_entries(path: str, size: Size | None) -> Iterator[Entry]:
    """Stream the entries of a file, or of standard input for `-`.

    `size` helps to cut grids apart. An entry that cannot be read has `error` set, and a file that
    cannot be read at all raises `InputError`.
    """
    try:
        with ExitStack() as stack:
            if path != "-":
                file = stack.enter_context(Path(path).open("rb"))
            elif sys.stdin is None:
                raise InputError("it is closed")
            else:
                file = io.BufferedReader(sys.stdin.buffer)  # type: ignore[arg-type]
                stack.callback(file.detach)
            head = file.peek(4)[:4]
            if head.startswith(_BINARY):
                raise InputError("it is neither text nor Parquet: unpack it, or save it as CSV")
            if head == b"PAR1":
                yield from _read_parquet(file if file.seekable() else _spool(file, stack))
            else:
                text = io.TextIOWrapper(file, *_codec(head))
                stack.callback(text.detach)
                yield from _read_text(text, size)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        name = "standard input" if path == "-" else repr(path)
        raise InputError(f"cannot read {name}: {cause}") from None


def _codec(head: bytes) -> tuple[str, str]:
    """The encoding and its error handler. Bytes that UTF-8 escapes are reported by line."""
    if head in (b"\xff\xfe\0\0", b"\0\0\xfe\xff"):
        return "utf-32", "replace"
    if head[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return "utf-16", "replace"
    if b"\0\0" in (head[::2], head[1::2]):
        return "utf-16-le" if head[0] else "utf-16-be", "replace"
    return "utf-8-sig", "surrogateescape"


def _read_text(file: IO[str], size: Size | None) -> Iterator[Entry]:
    readline = partial(file.readline, MAX_TEXT + 1)
    preamble: list[str] = []
    while _ASIDE.fullmatch(first := readline()) and len(preamble) < 1000:
        preamble.append(first)
    if may_be_document(first):
        text = first + file.read()
        if (entries := read_document("\n" * len(preamble) + text.rstrip("`\n"))) is not None:
            yield from entries
            return
        readline = partial(io.StringIO(text).readline, MAX_TEXT + 1)
        first = readline()
    lines = Lookahead(numbered_lines(chain(preamble, [first], iter(readline, ""))))
    settings: dict[str, object] = {}
    if header := find_header(lines, size):
        above, delimiter, layout = header
        for line in lines.take(above):
            settings = read_heading(line.text) or settings
        if layout.width > 1:
            yield from read_table(lines, delimiter, layout, settings)
            return
        lines.take(1)
    yield from read_boards(lines, size, settings)


def _spool(pipe: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """A seekable copy, since Parquet is read from its end."""
    import shutil
    import tempfile

    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    return copy


def _read_parquet(file: IO[bytes]) -> Iterator[Entry]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        metadata = parquet.metadata.metadata or {}
        stated = {name: metadata.get(f"slidedb.{name}".encode()) for name in SETTINGS}
        settings = {name: value.decode() for name, value in stated.items() if value}
        layout = Layout(parquet.schema_arrow.names)
        if layout.fault:
            raise InputError(layout.fault)
        rows = python_rows(parquet.iter_batches(SLICE_ROWS, use_threads=False))
        for number, row in enumerate(rows, 1):
            yield layout.entry(number, row, settings)
    except pa.ArrowException as error:
        raise InputError(f"damaged Parquet: {ascii(str(error)[:200])[1:-1]}") from None
