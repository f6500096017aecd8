"""Excel workbooks: the cells of each sheet as they are shown, and sheets written from rows."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import chain, islice
from typing import IO, Any

from slidedb.errors import InputError, MissingExtraError
from slidedb.notation.values import to_text

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767

_HEAD_ROWS = 200  # which settle the columns that a sheet uses
_MAX_EXACT = 1e15  # a spreadsheet would round a larger number
# How a workbook spells a control character: `_x001B_`.
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# A control character, or the start of text that would pass for the spelling of one.
_UNSAFE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def require_openpyxl() -> Any:
    try:
        return import_module("openpyxl")
    except ImportError:
        raise MissingExtraError("An Excel workbook", "openpyxl", "excel") from None


def read_sheets(file: IO[bytes], keep_formulas: bool = False) -> dict[str, Iterator[list[str]]]:
    """By name, the rows of each sheet that is not empty.

    A formula that no spreadsheet has worked out has no value. To keep its text takes a second pass.
    """
    openpyxl = require_openpyxl()
    with warnings.catch_warnings(action="ignore"):  # of styles and charts, which are not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        typed = openpyxl.load_workbook(file, read_only=True) if keep_formulas else None
    sheets: dict[str, Iterator[list[str]]] = {}
    for sheet in book.worksheets:
        cells = _cells(sheet)
        if typed:
            cells = map(_with_formulas, cells, _cells(typed[sheet.title]))
        rows = ([_cell_text(cell) for cell in row] for row in cells)
        head = list(islice(rows, _HEAD_ROWS))
        used = {at for row in head for at, text in enumerate(row) if text}
        if used:
            sheets[sheet.title] = _cropped(chain(head, rows), min(used), max(used) + 1)
    return sheets


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs record them wrongly
    yield from sheet.iter_rows()


def _with_formulas(shown: Sequence[Any], typed: Sequence[Any]) -> Sequence[Any]:
    """A formula whose result is empty text has the type of text, and stays empty."""
    pairs = zip(shown, typed, strict=True)
    return [own if cell.value is None and cell.data_type == "n" else cell for cell, own in pairs]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, int) and not cell.number_format.strip("0"):  # it shows leading zeros
        return str(value).zfill(len(cell.number_format))
    return to_text(value)


def _cropped(rows: Iterable[list[str]], left: int, right: int) -> Iterator[list[str]]:
    """Without the empty columns on either side, and padded, since an empty cell may be a blank."""
    width = right - left
    for row in rows:
        if any(row[:left]):
            cells = row
        else:
            cells = row[left:]
            cells += [""] * (width - len(cells))
        while len(cells) > width and not cells[-1]:
            cells.pop()
        yield cells


def write_workbook(sheets: Mapping[str, Iterable[Sequence[object]]], file: IO[bytes]) -> None:
    """By name, the rows of each sheet."""
    book = require_openpyxl().Workbook(write_only=True)
    try:
        for name, rows in sheets.items():
            _write_sheet(book.create_sheet(name), rows)
    except BaseException:
        for sheet in book.worksheets:
            sheet.close()
        raise
    book.save(file)


def _write_sheet(sheet: Any, rows: Iterable[Sequence[object]]) -> None:
    openpyxl = require_openpyxl()
    sheet.freeze_panes = "A2"

    def cell_of(value: object) -> object:
        if value is None or (isinstance(value, int | float) and abs(value) < _MAX_EXACT):
            return value
        text = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", to_text(value))
        if len(text) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"a cell of a workbook holds {MAX_CELL_CHARACTERS:,} characters: use CSV"
            )
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"  # never a formula, even once it is edited
        return cell

    for number, row in enumerate(rows, 1):
        if number > MAX_ROWS:
            raise InputError(f"a workbook holds {MAX_ROWS:,} rows: use CSV or Parquet")
        if len(row) > MAX_COLUMNS:
            raise InputError(f"a workbook holds {MAX_COLUMNS:,} columns: use CSV or Parquet")
        sheet.append(list(map(cell_of, row)))
