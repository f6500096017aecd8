"""Results for people: an aligned table, or a description of each record, under headings."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from slidedb.notation.settings import STATED
from slidedb.notation.values import to_text
from slidedb.records.dialect import heading, table_cell

Columns = dict[str, list[Any]]

_MAX_PADDING = 60
# Control characters but the line end, and those that break a line or turn its direction.
_CONTROL = re.compile(r"[\0-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Headings:
    """States the settings once, and again when they change."""

    def __init__(self) -> None:
        self._stated: dict[str, str] = {}

    def above(self, columns: Columns, count: int) -> list[str]:
        """For each row, the heading line that it needs, or nothing."""
        names = [name for name in STATED if name in columns]
        lines = [""] * count
        previous = None
        for row, values in enumerate(zip(*(columns[name] for name in names), strict=True)):
            if values == previous or values[0] is None:  # a faulty row has no size
                continue
            previous = values
            pairs = zip(names, values, strict=True)
            given = {name: str(value) for name, value in pairs if value is not None}
            if given != self._stated:
                lines[row] = printable(heading(given)) + "\n"
                self._stated = given
        return lines


def table(batches: Iterable[Columns], of_boards: bool = False) -> Iterator[str]:
    """Columns widen as needed, and a new column brings a new header.

    In a table of boards the settings go in headings, and the columns of a bad entry wait for one.
    """
    headings = Headings()
    hidden = {*STATED, "error", "line"} if of_boards else set()
    widths: dict[str, int] = {}
    names_shown = None
    for columns in batches:
        if any(columns.get("error", ())):
            hidden -= {"error", "line"}
        shown = {name: values for name, values in columns.items() if name not in hidden}
        header, *lines = _aligned(shown, widths)
        above = headings.above(columns if of_boards else {}, len(lines))
        if list(shown) != names_shown:
            gap = "\n" if names_shown else ""
            yield gap + _take_first(above) + header
            names_shown = list(shown)
        yield "".join(map(str.__add__, above, lines))


def _aligned(columns: Columns, widths: dict[str, int]) -> list[str]:
    """The header, and a line for each row. `widths` grows to fit them."""
    if not columns:
        return ["\n"]
    padded = []
    for name, values in columns.items():
        kinds = set(map(type, values))
        cells = [table_cell(name), *_cells(values, kinds)]
        needed = min(max(map(len, cells)), _MAX_PADDING)
        widths[name] = max(widths.get(name, 0), needed)
        pad = str.rjust if kinds & {int, float, Decimal} else str.ljust
        padded.append([pad(cell, widths[name]) for cell in cells])
    return [" | ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True)]


def _cells(values: list[Any], kinds: set[type]) -> list[str]:
    if kinds - {type(None)} in ({str}, {int}, {bool}, set()):  # most repeat a few values
        cell_of = {value: table_cell(to_text(value)) for value in set(values)}
        return [cell_of[value] for value in values]
    return [table_cell(to_text(value)) for value in values]


def _take_first(headings: list[str]) -> str:
    """Remove the first heading from above its row, so that it can go above the header."""
    for row, line in enumerate(headings):
        if line:
            headings[row] = ""
            return line
    return ""


def printable(text: str) -> str:
    """With whatever would upset a terminal escaped."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
