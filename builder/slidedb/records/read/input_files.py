"""Files of boards, in whichever format their content shows."""

import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

from slidedb.errors import InputError
from slidedb.puzzle.board import Size
from slidedb.records.dialect import read_heading
from slidedb.records.read.delimited import find_header, read_table
from slidedb.records.read.entries import Entries
from slidedb.records.read.frames import read_parquet
from slidedb.records.read.gathering import Row, gather
from slidedb.records.read.grids import read_grids
from slidedb.records.read.json_text import may_be_document, read_document
from slidedb.records.read.lines import Lookahead, numbered_lines, text_blocks

_PREAMBLE = re.compile(r"(?:[ \t]*+\n|(?:#|//|```).*+\n)*+")
_BINARY = (b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"%PDF", b"\x89PNG", b"\xff\xd8\xff")


def read_file(path: str, size: Size | None) -> Iterator[Entries]:
    """Stream a file, or standard input for `-`. Raises only if it cannot be read at all."""
    try:
        with ExitStack() as stack:
            if path != "-":
                file = stack.enter_context(Path(path).expanduser().open("rb"))
            elif sys.stdin is None:
                raise InputError("it is closed")
            else:
                file = io.BufferedReader(sys.stdin.buffer)  # type: ignore[arg-type]
                stack.callback(file.detach)
            head = file.peek(4)[:4]
            if head.startswith(_BINARY):
                raise InputError("it is neither text nor Parquet: unpack it, or save it as CSV")
            if head == b"PAR1":
                yield from read_parquet(file if file.seekable() else _spool(file, stack))
            else:
                yield from gather(_read_text(text_blocks(file), size))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        name = "standard input" if path == "-" else repr(path)
        raise InputError(f"cannot read {name}: {cause}") from None


def _read_text(blocks: Iterator[str], size: Size | None) -> Iterator[Row]:
    head = next(blocks, "")
    body = _PREAMBLE.sub(lambda aside: "\n" * aside[0].count("\n"), head, count=1)
    if may_be_document(body):
        rest = "".join(blocks)
        if (rows := read_document((body + rest).rstrip("`\n"))) is not None:
            return iter(rows)
        head += rest
    lines = Lookahead(numbered_lines(chain([head], blocks)))
    settings: dict[str, object] = {}
    if header := find_header(lines, size):
        above, delimiter, names = header
        for line in lines.take(above):
            settings = read_heading(line.text) or settings
        if len(names) > 1:
            return read_table(lines, delimiter, names, settings)
        lines.take(1)
    return read_grids(lines, size, settings)


def _spool(pipe: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """A seekable copy, since Parquet is read from its end."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    return copy
