"""Answers side by side with their input: its lines, and the columns that pass through."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from slidedb.answers.questions import BOARD_FIELDS, ERROR_FIELD, Answers
from slidedb.errors import InputError
from slidedb.notation.settings import SETTINGS, Settings
from slidedb.notation.values import to_text
from slidedb.records.column_types import HOLDS_JSON, as_arrow, as_values, from_arrow
from slidedb.records.read.entries import Entries
from slidedb.records.read.frames import ABOUT_INPUT
from slidedb.records.read.reading import listing, role_of
from slidedb.runtime.columns import from_numpy, from_texts, to_numpy
from slidedb.wording import option


def with_input(entries: Entries, pieces: Iterable[Answers]) -> Iterator[pa.RecordBatch]:
    """The pieces cover the rows in order. Only a record with an error gets its `line`."""
    passed, done = [as_arrow("", column) for column in entries.others.values()], 0
    for piece in pieces:
        records, rows = piece.records, slice(done, done + len(piece.rows))
        failed = to_numpy(records["error"].is_valid())
        lines = from_numpy(entries.lines[rows].astype(np.int64), failed)
        records = records.append_column("line", lines)
        names = _passed_names(list(entries.others), records.column_names)
        for name, (field, column) in zip(names, passed, strict=True):
            records = records.append_column(field.with_name(name), column[rows])
        done = rows.stop
        yield records


def as_read(entries: Entries, settings: Settings) -> pa.RecordBatch:
    """The boards as understood. A setting that the input leaves open stays open."""
    schema, batch = pa.schema([*BOARD_FIELDS, ERROR_FIELD]), entries.questions(settings)
    boards = Answers.join(
        [*batch.unread(schema), *(group.answers(schema) for group in batch.groups)]
    )
    (records,) = with_input(entries, [boards])
    own = dict(entries.settings)
    stated = own.pop("goal", pa.nulls(len(records))).is_valid()
    goals = records["goal"].take(from_numpy(np.arange(len(records)), to_numpy(stated)))
    records = records.set_column(2, records.field(2), goals)
    for at, column in ((3, records["error"]), (4, from_numpy(entries.lines.astype(np.int64)))):
        records = records.set_column(at, records.field(at).with_metadata(ABOUT_INPUT), column)
    for name in sorted(own.keys() - {"size"}):
        records = records.add_column(3, name, own[name])
    return records


def _passed_names(names: list[str], ours: list[str]) -> list[str]:
    """The names, with `input_` in front until each is unique."""
    # Readers would take a column named like a setting for a setting of the board.
    taken, passed = {*ours, *SETTINGS}, {}
    # Names that clash with none of ours go first, and so keep theirs.
    for name in sorted(names, key=lambda name: role_of(name) in taken):
        fresh = name.encode(errors="backslashreplace").decode()
        while role_of(fresh) in taken:
            fresh = f"input_{fresh}"
        taken.add(role_of(fresh))
        passed[name] = fresh
    return [passed[name] for name in names]


def group_column(batch: pa.RecordBatch, by: str) -> pa.Array:
    """The column to give totals by. The user's own comes before ours, `distance` aside."""
    names = {role_of(name): name for name in batch.column_names}
    theirs = None if role_of(by) == "distance" else names.get(f"input_{role_of(by)}")
    if not (name := theirs or names.get(role_of(by))):
        own = batch.column_names[batch.column_names.index("line") + 1 :]
        raise InputError(f"{option('by', by)} names no column: the input has {listing(own)}")
    field, column = batch.field(name), batch[name]
    if field.metadata != HOLDS_JSON and (
        field.type == pa.string() or pa.types.is_integer(field.type)
    ):
        return column
    return from_texts(map(to_text, as_values(from_arrow(field, column))))
