"""Files of boards, in whichever format their content shows."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from slidedb.errors import InputError, SlideDBError, message_of
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_text import MAX_TEXT, excerpt
from slidedb.notation.one_board import is_board, read_board
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board
from slidedb.records.dialect import read_heading
from slidedb.records.read.delimited import Header, find_header, read_table, without_padding
from slidedb.records.read.entries import (
    Entries,
    Row,
    as_entries,
    faulty_row,
    gather,
    named_rows,
    with_goals,
)
from slidedb.records.read.frames import read_parquet
from slidedb.records.read.json_text import (
    OBJECT_START,
    may_be_document,
    read_document,
    read_json_line,
)
from slidedb.records.read.leftovers import Remarks
from slidedb.records.read.levels import read_levels
from slidedb.records.read.lines import Line, Lookahead, numbered_lines, text_blocks
from slidedb.records.read.pattern import compiled, read_matches
from slidedb.records.read.plain_text import read_plain
from slidedb.records.read.reading import Reading, complaint, listing, note
from slidedb.records.workbook import read_sheets
from slidedb.runtime.columns import from_texts, to_numpy
from slidedb.wording import option

MAX_UNPACKED_BYTES = 1_000_000_000

# Empty lines, comments and code fences at the top of a file.
_PREAMBLE = re.compile(r"(?:[ \t]*+\n|(?:#|//|```).*+\n)*")
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_PARQUET = b"PAR1"
# How files that we do not read start: gzip within gzip, old Office, PDF, PNG and JPEG.
_BINARY = (_GZIP, b"\xd0\xcf\x11\xe0", b"%PDF", b"\x89PNG", b"\xff\xd8\xff")
_TOO_LARGE = "it unpacks to more than 1 GB, which is the limit: use plain CSV, or Parquet"
# Quotes, captions, formula guards and undecodable bytes are for the general reader.
_NEEDS_CARE = re.compile(r"""["'`|\ufeff\ufffd]""")
_NO_PLAIN_BOARD = re.compile(r"[^0-9a-z#=? ,/\n]")
_FEWEST_LINES = 20
_FEWEST_CHARACTERS = 9  # on a line, or it may be the row of a grid


def read_file(path: str, reading: Reading) -> Iterator[Entries]:
    """Stream a file, or standard input for `-`. Raises only if it cannot be read at all."""
    pattern = None if reading.pattern is None else compiled(reading.pattern)
    with opened_input(path) as (form, file):
        if pattern and form != "text":
            raise InputError("it is a table, and " + option("pattern") + " reads only text")
        if pattern:
            rows = read_matches("".join(text_blocks(file)), pattern, reading)
            yield from gather(with_goals(rows, reading.pairs))
        elif form == "parquet":
            yield from read_parquet(file, reading)
        elif form == "workbook":
            yield from gather(_read_workbook(file, reading))
        else:
            remarks = Remarks(reading)
            blocks = remarks.watching(text_blocks(file))
            yield from remarks.noting(_read_text(blocks, reading))


@contextmanager
def opened_input(path: str) -> Iterator[tuple[Literal["text", "parquet", "workbook"], IO[bytes]]]:
    """The form that its content shows, and the file. An error in the block gets its name."""
    try:
        with ExitStack() as stack:
            file = _opened(path, stack)
            start = file.peek(4)[:4]
            if start.startswith(_BINARY):
                raise InputError("it is not text, Parquet or an .xlsx workbook: save it as CSV")
            if start in (_PARQUET, _ZIP):
                yield "parquet" if start == _PARQUET else "workbook", _seekable(file, stack)
            else:
                yield "text", file
    except (OSError, ValueError, EOFError, zlib.error) as error:
        # The readers say only what is wrong. The file is named here.
        cause = getattr(error, "strerror", None) or message_of(error)
        name = "standard input" if path == "-" else repr(path)
        raise InputError(f"cannot read {name}: " + cause) from None


def _opened(path: str, stack: ExitStack) -> Any:
    """The bytes, unpacked if they are gzipped, in a file that can `peek`."""
    file: Any
    if path != "-":
        file = stack.enter_context(Path(path).expanduser().open("rb"))
    elif sys.stdin is None:
        raise InputError("it is closed")
    else:
        file = io.BufferedReader(sys.stdin.buffer)
        stack.callback(file.detach)
    if file.peek(2).startswith(_GZIP):
        return _unpacked(_seekable(file, stack))
    return file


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


def _read_text(blocks: Iterator[str], reading: Reading) -> Iterator[Entries]:
    """A JSON document, or else lines: a table if the first block has a header, or plain text."""
    head = next(blocks, "")
    body = _PREAMBLE.sub(lambda aside: "\n" * aside[0].count("\n"), head, count=1)
    if may_be_document(body):
        rest = "".join(blocks)
        rows = read_document((body + rest).rstrip("`\n"), reading)
        if rows is not None:
            yield from gather(with_goals(named_rows(rows, reading), reading.pairs))
            return
        head += rest
    # A header and its first row must be whole, however wide they are.
    while head.count("\n") < _FEWEST_LINES and len(head) < 3 * MAX_TEXT:
        block = next(blocks, None)
        if block is None:
            break
        head += block

    top = Lookahead(numbered_lines(iter([head])))
    header = find_header(top, reading)
    stated = _pass_header(top, header)
    passed = header.above + 1 if header else 0
    below_header = "".join(head.split("\n", passed)[passed:])
    blocks = chain([below_header], blocks)
    line = passed + 1

    if _may_be_regular(header, reading):
        blocks, line = yield from _read_regular(blocks, line, header, stated, reading)
    lines = Lookahead(numbered_lines(blocks, line))
    yield from gather(_read_lines(lines, header, stated, reading))


def _pass_header(lines: Lookahead[Line], header: Header | None) -> Mapping[str, object]:
    """Consume the lines down to the header. Returns what the last heading among them states."""
    if header:
        for line in reversed(lines.take(header.above + 1)):
            if stated := read_heading(line.text):
                return stated
    return {}


def _read_lines(
    lines: Lookahead[Line], header: Header | None, stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    """The lines below the header, if there is one."""
    if header and len(header.names) > 1:
        rows = read_table(lines, header, stated, reading)
        return with_goals(rows, pairs=True) if reading.pairs else rows
    # A lone column is plain text, since its cells may hold commas or run over several lines.
    if header:
        # The header has named the column, and says that each entry is a board and no goal.
        reading = replace(reading, columns={}, given={"goal": None})
        lines = Lookahead(without_padding(lines, header))
    if reading.of_moves:
        return named_rows(_move_lines(lines, stated, reading), reading)
    return _read_sections(lines, stated, reading)


def _read_sections(
    lines: Lookahead[Line], stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    """Tiles have one reader, and blocks another. Each stops at a heading that is for the other."""
    while True:
        read = read_levels if reading.is_of_blocks(stated) else read_plain
        yield from read(lines, stated, reading)
        heading = next(lines, None)
        if heading is None:
            return
        stated = read_heading(heading.text) or {}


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
    with opened_workbook(file) as sheets:
        if not sheets:
            return
        chosen, header = _choose_sheet(sheets, reading)
        if others := [name for name in sheets if name != chosen]:
            note(f"the sheet {excerpt(chosen)} is read, and not {listing(others)}")
        lines = sheets[chosen]
        header = header or find_header(lines, reading)  # raises if its columns are unknown
        stated = _pass_header(lines, header)
        yield from _read_lines(lines, header, stated, reading)


@contextmanager
def opened_workbook(
    file: IO[bytes], keep_formulas: bool = False
) -> Iterator[dict[str, Lookahead[Line]]]:
    """By name, the lines of each sheet that is not empty."""
    try:
        members = zipfile.ZipFile(file).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(_TOO_LARGE)
        sheets = read_sheets(file, keep_formulas)
        yield {name: Lookahead(_sheet_lines(rows)) for name, rows in sheets.items()}
    except SlideDBError:
        raise
    except Exception as error:  # openpyxl has no one type for a file that it cannot read
        cause = complaint(error, 100)
        raise InputError(f"it is no sound .xlsx workbook ({cause}): save it as CSV") from None


def _sheet_lines(rows: Iterator[list[str]]) -> Iterator[Line]:
    """A table is read from the cells, and a grid from the text. A lone cell may be pasted CSV."""
    for number, cells in enumerate(rows, 1):
        yield Line(number, "\t".join(cells), cells=cells if len(cells) > 1 else None)


def _choose_sheet(
    sheets: Mapping[str, Lookahead[Line]], reading: Reading
) -> tuple[str, Header | None]:
    """The first sheet that has a table of boards, with its header, or else the first."""
    for name, lines in sheets.items():
        with suppress(InputError):
            if header := find_header(lines, reading):
                return name, header
    return next(iter(sheets)), None


def _may_be_regular(header: Header | None, reading: Reading) -> bool:
    """Whether each line can be an entry by itself, with no option that needs the general reader."""
    is_table = header and len(header.names) > 1
    if reading.pairs or (reading.is_of_blocks() and not is_table):
        return False
    return bool(header) or not (reading.columns or reading.of_moves)


def _read_regular(
    blocks: Iterator[str],
    line: int,
    header: Header | None,
    stated: Mapping[str, object],
    reading: Reading,
) -> Generator[Entries, None, tuple[Iterator[str], int]]:
    """A shortcut for long files that a program wrote: whole blocks, while they need no care.

    Returns the text that is left for the general reader, and the number of its first line.
    """
    text = next(blocks, "")
    for block in blocks:
        # The last whole line waits, since a goal may follow it.
        end = text.rfind("\n", 0, text.rfind("\n"))
        if not 0 < end < MAX_TEXT:
            columns = None
        elif header and len(header.names) > 1:
            columns = _regular_table(text[:end], header)
        else:
            columns = _regular_boards(text[:end], reading.expected)
        if columns is None:
            return chain([text, block], blocks), line
        rows = len(next(iter(columns.values())))
        settings = {name: [value] * rows for name, value in stated.items()}
        yield as_entries(np.arange(rows) + line, columns, settings, {})
        text = text[end + 1 :] + block
        line += rows
    return iter([text]), line


def _regular_table(text: str, header: Header) -> dict[str, pa.Array] | None:
    """The columns, if each line is a full row."""
    repeats_header = f"\n{header.text}\n" in f"\n{text}\n"
    if repeats_header or _NEEDS_CARE.search(text):
        return None
    data = f"{text}\n".encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=header.names, block_size=len(data), use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=header.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(header.names, pa.string())),
        )
    except pa.ArrowInvalid:  # a row has too many cells, or too few
        return None
    columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
    row_lengths = np.sum([_lengths(column) for column in columns], axis=0)
    if not row_lengths.all():
        return None
    return dict(zip(header.names, columns, strict=True))


def _regular_boards(text: str, expected: Expected) -> dict[str, pa.Array] | None:
    """The one column, if the lines are equally long and the first few are boards."""
    if _NO_PLAIN_BOARD.search(text):
        return None
    lines = pc.split_pattern(from_texts([text]), "\n").flatten()
    lengths = _lengths(lines)
    if lengths.min() < _FEWEST_CHARACTERS or lengths.min() != lengths.max():
        return None
    first = lines[:3].to_pylist()
    if not all(is_board(line, expected) for line in first):
        return None
    if "#" in text or "=" in text:
        # A comment or a caption would not have the walls and the gaps of a board.
        if type(read_board(first[0], expected)) is Board:
            return None
        if any(len(pc.count_substring(lines, mark).unique()) > 1 for mark in "#= ,/"):
            return None
    return {"board": lines}


def _lengths(texts: pa.Array) -> Array:
    return to_numpy(pc.binary_length(texts))
