"""Results for people: an aligned table, or a description of each record, under headings."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from slidedb.notation.settings import SETTINGS
from slidedb.notation.values import to_text
from slidedb.records.dialect import heading, table_cell

Columns = dict[str, list[Any]]

_MAX_PADDING = 60
_CONTROL = re.compile(r"[\0-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Headings:
    """States the settings once, and again when they change."""

    def __init__(self) -> None:
        self._stated: dict[str, str] = {}

    def above(self, columns: Columns, count: int) -> list[str]:
        """For each row, the heading line that it needs, or nothing."""
        names, lines, latest = [name for name in SETTINGS if name in columns], [""] * count, None
        for row, values in enumerate(zip(*map(columns.__getitem__, names), strict=True)):
            if values != latest and (latest := values)[0] is not None:
                given = dict(zip(names, map(str, values), strict=True))
                lines[row] = "" if given == self._stated else printable(heading(given)) + "\n"
                self._stated = given
        return lines


def table(batches: Iterable[Columns], of_boards: bool = False) -> Iterator[str]:
    """Columns widen as needed, and a new column brings a new header.

    In a table of boards the settings go in headings, and the columns of a bad entry wait for one.
    """
    headings, shown, widths = Headings(), None, dict[str, int]()
    hidden = {*SETTINGS, "error", "line"} if of_boards else set()
    for columns in batches:
        hidden -= {"error", "line"} if any(columns.get("error", ())) else set()
        names, padded = [name for name in columns if name not in hidden], []
        for name in names:
            kinds = set(map(type, columns[name]))
            cells = [table_cell(name), *_cells(columns[name], kinds)]
            widths[name] = max(widths.get(name, 0), min(max(map(len, cells)), _MAX_PADDING))
            pad = str.rjust if kinds & {int, float, Decimal} else str.ljust
            padded.append([pad(cell, widths[name]) for cell in cells])
        header, *lines = [" | ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True)] or [
            "\n"
        ]
        above = headings.above(columns if of_boards else {}, len(lines))
        if names != shown:
            first = next((row for row, line in enumerate(above) if line), None)
            yield "\n" * bool(shown) + ("" if first is None else above[first]) + header
            above = ["" if row == first else line for row, line in enumerate(above)]
            shown = names
        yield "".join(map(str.__add__, above, lines))


def printable(text: str) -> str:
    """With whatever would upset a terminal escaped."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def _cells(values: list[Any], kinds: set[type]) -> Iterable[str]:
    if kinds - {type(None)} in ({str}, {int}, {bool}, set()):  # most repeat a few values
        return map({value: table_cell(to_text(value)) for value in set(values)}.__getitem__, values)
    return (table_cell(to_text(value)) for value in values)
