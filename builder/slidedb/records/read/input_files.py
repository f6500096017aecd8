"""Files of boards, in whichever format their content shows."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from slidedb.errors import InputError, SlideDBError
from slidedb.notation.board_text import excerpt
from slidedb.records.dialect import read_heading
from slidedb.records.read.delimited import read_table
from slidedb.records.read.entries import Entries
from slidedb.records.read.frames import read_parquet
from slidedb.records.read.gathering import Row, faulty_row, gather, named_rows, with_goals
from slidedb.records.read.header import Header, find_header
from slidedb.records.read.json_text import (
    OBJECT_START,
    may_be_document,
    read_document,
    read_json_line,
)
from slidedb.records.read.layouts import read_plain
from slidedb.records.read.lines import Line, Lookahead, numbered_lines, text_blocks
from slidedb.records.read.reading import Reading, listing, note
from slidedb.records.read.regular import RegularText
from slidedb.records.workbook import read_sheets

MAX_UNPACKED_BYTES = 1_000_000_000

_PREAMBLE = re.compile(r"(?:[ \t]*+\n|(?:#|//|```).*+\n)*")
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_BINARY = (_GZIP, b"\xd0\xcf\x11\xe0", b"%PDF", b"\x89PNG", b"\xff\xd8\xff")
_TOO_LARGE = "it unpacks to more than 1 GB, which is the limit: use plain CSV, or Parquet"


def read_file(path: str, reading: Reading) -> Iterator[Entries]:
    """Stream a file, or standard input for `-`. Raises only if it cannot be read at all."""
    try:
        with ExitStack() as stack:
            file: Any
            if path != "-":
                file = stack.enter_context(Path(path).expanduser().open("rb"))
            elif sys.stdin is None:
                raise InputError("it is closed")
            else:
                file = io.BufferedReader(sys.stdin.buffer)
                stack.callback(file.detach)
            if file.peek(2).startswith(_GZIP):
                file = _unpacked(_seekable(file, stack))
            head = file.peek(4)[:4]
            if head.startswith(_BINARY):
                raise InputError("it is not text, Parquet or an .xlsx workbook: save it as CSV")
            if head == b"PAR1":
                yield from read_parquet(_seekable(file, stack), reading)
            elif head == _ZIP:
                yield from gather(_read_workbook(_seekable(file, stack), reading))
            else:
                yield from _read_text(text_blocks(file), reading)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        name = "standard input" if path == "-" else repr(path)
        raise InputError(f"cannot read {name}: {cause}") from None


def _read_text(blocks: Iterator[str], reading: Reading) -> Iterator[Entries]:
    head = next(blocks, "")
    body = _PREAMBLE.sub(lambda aside: "\n" * aside[0].count("\n"), head, count=1)
    if may_be_document(body):
        rest = "".join(blocks)
        if (rows := read_document((body + rest).rstrip("`\n"), reading)) is not None:
            yield from gather(with_goals(named_rows(rows, reading), reading.pairs))
            return
        head += rest
    top = Lookahead(numbered_lines(iter([head])))
    header = find_header(top, reading)
    above = top.take(header.above + 1) if header else []
    stated, line = _stated_in(above), len(above) + 1
    blocks = chain(["".join(head.split("\n", len(above))[len(above) :])], blocks)
    if not reading.pairs and (header or not (reading.columns or reading.of_moves)):
        regular = RegularText(
            header if header and len(header.names) > 1 else None, stated, reading.size
        )
        blocks, line = yield from regular.read(blocks, line)
    yield from gather(_read_lines(Lookahead(numbered_lines(blocks, line)), header, stated, reading))


def _stated_in(lines: list[Line]) -> Mapping[str, object]:
    return next(filter(None, (read_heading(line.text) for line in reversed(lines))), {})


def _read_lines(
    lines: Lookahead[Line], header: Header | None, stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    """The lines below the header, if there is one."""
    if reading.of_moves and (not header or len(header.names) == 1):
        return named_rows(
            _move_lines(lines, stated, reading), replace(reading, columns={}) if header else reading
        )
    if not header:
        return read_plain(lines, stated, reading)
    if len(header.names) == 1:  # its cells may hold commas, or run over several lines
        return read_plain(lines, stated, Reading(reading.size, {}, reading.pairs, {"goal": None}))
    rows = read_table(lines, header, stated, reading)
    return with_goals(rows, True) if reading.pairs else rows


def _move_lines(
    lines: Iterator[Line], stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    for line in lines:
        if line.error:
            yield faulty_row(line.number, line.error)
        elif OBJECT_START.match(line.text):
            yield from read_json_line(line.number, line.text, stated, reading)
        elif text := line.text.partition("#")[0].strip():
            yield Row(line.number, {"moves": text}, stated)


def _read_workbook(file: IO[bytes], reading: Reading) -> Iterator[Row]:
    """The first sheet that has a table of boards, or else the first."""
    try:
        members = zipfile.ZipFile(file).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(_TOO_LARGE)
        sheets = {
            name: Lookahead(map(Line, count(1), rows)) for name, rows in read_sheets(file).items()
        }
        chosen, header = next(iter(sheets), None), None
        for name, lines in sheets.items():
            with suppress(InputError):
                if header := find_header(lines, reading):
                    chosen = name
                    break
        if chosen is None:
            return
        if others := [name for name in sheets if name != chosen]:
            note(f"the sheet {excerpt(chosen)} is read, and not {listing(others)}")
        lines = sheets[chosen]
        header = header or find_header(lines, reading)  # raises if its columns are unknown
        stated = _stated_in(lines.take(header.above + 1) if header else [])
        yield from _read_lines(lines, header, stated, reading)
    except SlideDBError:
        raise
    except Exception as error:  # openpyxl has no one type for a file that it cannot read
        cause = ascii(str(error)[:100])[1:-1]
        raise InputError(f"it is no sound .xlsx workbook ({cause}): save it as CSV") from None


def _unpacked(file: IO[bytes]) -> gzip.GzipFile:
    """It is measured first, so that a file that is too large or cut short costs no answers."""
    unpacked = gzip.GzipFile(fileobj=file, mode="rb")
    while unpacked.read(1 << 22):
        if unpacked.tell() > MAX_UNPACKED_BYTES:
            raise InputError(_TOO_LARGE)
    unpacked.rewind()
    return unpacked


def _seekable(file: IO[bytes], stack: ExitStack) -> IO[bytes]:
    if file.seekable():
        return file
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy
