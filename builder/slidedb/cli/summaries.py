"""The totals below a command's records."""

from collections.abc import Iterable, Sequence
from typing import Any

from slidedb.cli.options import note
from slidedb.errors import InputError
from slidedb.notation.values import to_text
from slidedb.records.column_types import as_values, from_arrow
from slidedb.records.dialect import table_cell
from slidedb.records.read.reading import listing, role_of
from slidedb.records.write.destination import Destination


def groups_of(batch: Any, by: str) -> list[str]:
    """Each record's value in the column that `--by` names. The user's own comes before ours."""
    names = {role_of(name): name for name in batch.column_names}
    if not (name := names.get(f"input_{role_of(by)}") or names.get(role_of(by))):
        own = batch.column_names[batch.column_names.index("line") + 1 :]
        raise InputError(f"--by {by} names no column: the input has {listing(own)}")
    values = as_values(from_arrow(batch.field(name), batch[name]))
    return [table_cell(to_text(value)) or "(empty)" for value in values]


def aligned(rows: Iterable[Sequence[object]]) -> list[str]:
    """A small table, with the first row for its header."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    widths[0] = max(widths[0], len("unreachable"))
    return ["  ".join(map(str.rjust, row, widths)) for row in cells]


def write_summary(lines: list[str], destination: Destination) -> None:
    """As comments below text, and otherwise as a note, which keeps a program's input clean."""
    if destination.is_text and destination.path is None:
        destination.write(f"# {line}".rstrip() + "\n" for line in ["", *lines])
    else:
        note("\n".join(lines))
