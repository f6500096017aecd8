"""The totals below a command's records."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from slidedb.cli.options import note
from slidedb.notation.values import to_text
from slidedb.records.dialect import table_cell
from slidedb.records.write.destination import Destination

Totals = TypeVar("Totals")


def label(key: object) -> str:
    """A value of the column that `--by` names, as a cell."""
    return table_cell(to_text(key)) or "(empty)"


def by_distance(totals: Mapping[int | None, Totals], overall: Totals) -> dict[str, Totals]:
    """In order, with the unreachable boards and then all of them last."""
    ordered = sorted(totals, key=lambda at: (at is None, at))
    return {"unreachable" if at is None else str(at): totals[at] for at in ordered} | {
        "all": overall
    }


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
