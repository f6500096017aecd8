"""Excel workbooks, read as lines of tab-separated text, and written from batches."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain, islice
from typing import IO, Any

from slidedb.errors import InputError, MissingExtraError
from slidedb.notation.values import to_text

MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767

_HEAD_ROWS = 200
# A workbook spells a control character as `_x001B_`, so text of that shape is escaped in turn.
_UNSAFE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def require_openpyxl() -> Any:
    try:
        return import_module("openpyxl")
    except ImportError:
        raise MissingExtraError("An Excel workbook", "openpyxl", "excel") from None


def read_sheets(file: IO[bytes]) -> dict[str, Iterator[str]]:
    """By name, the rows of each sheet that is not empty."""
    openpyxl = require_openpyxl()
    with warnings.catch_warnings(action="ignore"):  # of styles and charts, which are not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    sheets = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly
        rows = ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())
        head = list(islice(rows, _HEAD_ROWS))
        if used := {at for row in head for at, text in enumerate(row) if text}:
            sheets[sheet.title] = _lines(chain(head, rows), min(used), max(used) + 1)
    return sheets


def write_workbook(rows: Iterable[Sequence[object]], file: IO[bytes]) -> None:
    openpyxl = require_openpyxl()
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("slidedb")
    sheet.freeze_panes = "A2"

    def cell_of(value: object) -> object:
        if value is None or (isinstance(value, int | float) and abs(value) < 1e15):
            return value
        text = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", to_text(value))
        if len(text) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"a cell of a workbook holds {MAX_CELL_CHARACTERS:,} characters: use CSV"
            )
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"  # never a formula, even once it is edited
        return cell

    try:
        for number, row in enumerate(rows, 1):
            if number > MAX_ROWS:
                raise InputError(f"a workbook holds {MAX_ROWS:,} rows: use CSV or Parquet")
            sheet.append(list(map(cell_of, row)))
    except BaseException:
        sheet.close()
        raise
    book.save(file)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return re.sub("_x([0-9A-Fa-f]{4})_", lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, int) and not cell.number_format.strip("0"):  # it shows leading zeros
        return str(value).zfill(len(cell.number_format))
    return to_text(value)


def _lines(rows: Iterable[list[str]], left: int, right: int) -> Iterator[str]:
    """Without the empty columns on the left, and padded, since an empty cell may be a blank."""
    for row in rows:
        cells = row if any(row[:left]) else row[left:] + [""] * (right - max(len(row), left))
        while len(cells) > right - left and not cells[-1]:
            cells.pop()
        if len(cells) == 1:
            yield cells[0]
        else:
            csv.writer(line := io.StringIO(), delimiter="\t").writerow(cells)
            yield line.getvalue().removesuffix("\r\n")
