"""`heuristic --expansions` for people: a table, and below it each note once."""

from collections.abc import Iterator
from textwrap import wrap

import pyarrow as pa

from slidedb.records.column_types import as_one_table, values_of
from slidedb.records.write.output import with_printed_boards
from slidedb.records.write.text_table import Columns, printable, table

_NOTE_WIDTH = 96


def expansion_table(batches: list[pa.RecordBatch]) -> Iterator[str]:
    (records,) = as_one_table(list(map(with_printed_boards, batches))).combine_chunks().to_batches()
    columns = {field.name: values_of(field, records[field.name]) for field in records.schema}
    notes = dict.fromkeys(zip(columns["heuristic"], columns.pop("note"), strict=True))
    for name in _needless(columns):
        del columns[name]
    yield from table([columns], of_boards=True)
    for heuristic, note in notes:
        if note:
            lines = wrap(printable(f"{heuristic}: {note}"), _NOTE_WIDTH)
            yield "\n" + "".join(f"# {line}\n" for line in lines)


def _needless(columns: Columns) -> Iterator[str]:
    """The columns that tell nothing in the usual case."""
    if len(set(columns["heuristic"])) == 1:
        yield "heuristic"
    yield from (name for name in ("reachable", "exhaustive") if False not in columns[name])
    plain = columns["surely_expanded"], columns["possibly_expanded"]
    is_sound = False not in columns["consistent"] + columns["admissible"]
    if is_sound and plain == (columns["at_least"], columns["at_most"]):
        yield from ("at_least", "at_most")
