"""The writers of text, CSV and JSON. A row maps column names to plain values or boards."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any

from slidedb.cli.dialect import SETTINGS, guard, heading, table_cell
from slidedb.notation.board_text import excerpt

Row = dict[str, Any]

_CSV_LOOKAHEAD = 1000
_TABLE_LOOKAHEAD = 100
_MAX_PADDING = 60
_NOT_PLAIN_CSV = re.compile(r"""[",;\t\r\n]|^['\s=+@-]""")
_PLAIN_CSV = re.compile(r"[0-9A-Za-z /]*+")
_CONTROL = re.compile(r"[\0-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def batches(rows: Iterable[Row], length: int) -> Iterator[list[Row]]:
    """Lists of rows. Those in hand when the source fails or is interrupted still come out."""
    batch: list[Row] = []
    try:
        for row in rows:
            batch.append(row)
            if len(batch) == length:
                yield batch
                batch = []
    except (Exception, KeyboardInterrupt):
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def to_json(value: object) -> str:
    """Strict JSON: what is not finite becomes null, and what JSON lacks becomes text."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))
    except RecursionError:
        return '"(nested too deep)"'


def to_text(value: object) -> str:
    """A value as the content of one cell."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list | tuple | dict):
        return to_json(value)
    return str(_plain(value) if isinstance(value, bytes) else value)


def json_lines(rows: Iterable[Row]) -> Iterator[str]:
    """One object to a line."""
    return (to_json(row) + "\n" for row in rows)


def json_array(rows: Iterable[Row]) -> Iterator[str]:
    """One array, with an object to a line."""
    before = "\n"
    yield "["
    for row in rows:
        yield before + to_json(row)
        before = ",\n"
    yield "\n]\n"


def delimited(rows: Iterable[Row], names: list[str], delimiter: str) -> Iterator[str]:
    """CSV or TSV. The first rows fix the header, and a column that comes later gets a note."""

    def lines(columns: Iterable[list[object]]) -> str:
        cells = zip(*map(_csv_cells, columns), strict=True)
        return "".join([(line or '""') + "\n" for line in map(delimiter.join, cells)])

    known: set[str] = set()
    for batch in batches(rows, _CSV_LOOKAHEAD):
        if not known:
            names = _all_names(names, batch)
            known.update(names)
            yield lines([name] for name in names)
        if late := sorted(set().union(*batch) - known):
            known.update(late)
            print(
                f"note: {', '.join(map(excerpt, late))} first came after the header was written "
                "and is left out: JSON Lines and Parquet keep every column",
                file=sys.stderr,
            )
        yield lines([row.get(name) for row in batch] for name in names)
    if not known:
        yield lines([name] for name in names)


class Headings:
    """States the settings once, and again when they change."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = [name for name in SETTINGS if name in names]
        self._stated: dict[str, Any] = {}

    def above(self, row: Row) -> str:
        """The heading line that the row needs, if any."""
        given = {name: row[name] for name in self.names if row.get(name) is not None}
        if given.items() <= self._stated.items():
            return ""
        self._stated |= given
        return (
            _printable(heading({name: str(value) for name, value in self._stated.items()})) + "\n"
        )


def described(pairs: Iterable[tuple[Row, str]], headings: Headings) -> Iterator[str]:
    """Each row's description, under its heading."""
    for row, description in pairs:
        yield headings.above(row) + _printable(description) + "\n"


def table(rows: Iterable[Row], names: list[str], headings: Headings) -> Iterator[str]:
    """An aligned table. Columns widen as needed, and a new column brings a new header."""
    names = [name for name in names if name not in headings.names]
    # Where there is more to show, the columns of a bad entry wait until one comes.
    waiting = {"error", "line"} if headings.names and len(names) > 3 else set()
    shown: list[str] = []
    widths: dict[str, int] = {}
    for batch in batches(rows, _TABLE_LOOKAHEAD):
        names = [name for name in _all_names(names, batch) if name not in headings.names]
        waiting = {name for name in waiting if all(row.get(name) is None for row in batch)}
        visible = [name for name in names if name not in waiting]
        columns = []
        for name in visible:
            values = [row.get(name) for row in batch]
            cells = [table_cell(name), *[table_cell(to_text(value)) for value in values]]
            width = widths[name] = max(widths.get(name, 0), min(max(map(len, cells)), _MAX_PADDING))
            pad = (
                str.rjust
                if any(type(value) in (int, float, Decimal) for value in values)
                else str.ljust
            )
            columns.append([pad(cell, width) for cell in cells])
        header, *lines = [" | ".join(cells).rstrip() + "\n" for cells in zip(*columns, strict=True)]
        yield headings.above(next((row for row in batch if row.get("size")), batch[0]))
        if visible != shown:
            yield "\n" * bool(shown) + header
            shown = visible
        yield "".join([headings.above(row) + line for row, line in zip(batch, lines, strict=True)])
    if not shown:
        yield " | ".join(map(table_cell, names)) + "\n"


def _all_names(names: list[str], rows: list[Row]) -> list[str]:
    return list(dict.fromkeys([*names, *[name for row in rows for name in row]]))


def _csv_cells(values: list[Any]) -> list[str]:
    """A column's cells. Most repeat a few values or need no quoting, which is quick to see."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        texts = [value or "" for value in values]
        if _PLAIN_CSV.fullmatch("".join(texts)) and " " not in {text[:1] for text in texts}:
            return texts
    elif kinds <= {int} or kinds == {bool}:
        return list(map({value: to_text(value) for value in set(values)}.__getitem__, values))
    return [_csv_cell(to_text(value)) for value in values]


def _csv_cell(text: str) -> str:
    if not _NOT_PLAIN_CSV.search(text):
        return text
    text = guard(text)
    # Semicolons and tabs too: a spreadsheet may split at either, and start a formula there.
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\t\r\n]', text) else text


def _printable(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if math.isfinite(value) and value == int(value) else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode: Callable[[object], str] = json.JSONEncoder(allow_nan=False, default=_plain).encode
