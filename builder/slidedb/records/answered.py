"""Answers side by side with their input: its lines, and the columns that pass through."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from slidedb.answers.questions import BOARD_FIELDS, ERROR_FIELD, Answers
from slidedb.errors import InputError
from slidedb.notation.settings import RENUMBERED, SETTINGS, Settings
from slidedb.notation.values import to_text
from slidedb.records.column_types import (
    as_arrow,
    is_text,
    values_of,
)
from slidedb.records.read.entries import Entries
from slidedb.records.read.frames import ABOUT_INPUT
from slidedb.records.read.reading import listing, role_of
from slidedb.runtime.columns import from_numpy, from_texts, only_where, to_numpy
from slidedb.wording import option


def with_input(
    entries: Entries, pieces: Iterable[Answers], settings: Settings
) -> Iterator[pa.RecordBatch]:
    """The pieces cover the rows in order. Only a record with an error gets its `line`."""
    passed = [as_arrow("", column) for column in entries.others.values()]
    done = 0
    for piece in pieces:
        rows = slice(done, done + len(piece.rows))
        failed = to_numpy(piece.records["error"].is_valid())
        lines = from_numpy(entries.lines[rows].astype(np.int64), failed)
        records = piece.records
        if settings.blank is not None or RENUMBERED in entries.settings:
            records = records.append_column(RENUMBERED, _numberings(piece))
        records = records.append_column("line", lines)
        names = passed_names(list(entries.others), records.column_names)
        fields = [field.with_name(name) for name, (field, _) in zip(names, passed, strict=True)]
        columns = [*records.columns, *(column[rows] for _, column in passed)]
        done = rows.stop
        yield pa.RecordBatch.from_arrays(columns, schema=pa.schema([*records.schema, *fields]))


def _numberings(piece: Answers) -> pa.Array:
    found = map(piece.numberings.get, piece.rows.tolist())
    return from_texts(None if numbering is None else str(numbering) for numbering in found)


def as_read(entries: Entries, settings: Settings) -> pa.RecordBatch:
    """The boards as understood. A setting that the input leaves open stays open."""
    schema = pa.schema([*BOARD_FIELDS, ERROR_FIELD])
    batch = entries.questions(settings)
    understood = [group.answers(schema) for group in batch.groups]
    boards = Answers.join([*batch.unread(schema), *understood])
    (records,) = with_input(entries, [boards], settings)

    own_goals = entries.settings.get("goal", pa.nulls(len(records)))
    goals = only_where(records["goal"], to_numpy(own_goals.is_valid()))
    records = _with_column(records, "goal", goals)
    records = _with_column(records, "error", records["error"], ABOUT_INPUT)
    records = _with_column(records, "line", from_numpy(entries.lines.astype(np.int64)), ABOUT_INPUT)
    for name in sorted(entries.settings.keys() - {"size", "goal", "rules", RENUMBERED}):
        records = records.add_column(len(BOARD_FIELDS), name, entries.settings[name])
    return records


def _with_column(
    records: pa.RecordBatch, name: str, column: pa.Array, mark: dict[bytes, bytes] | None = None
) -> pa.RecordBatch:
    field = records.field(name)
    if mark:
        field = field.with_metadata(mark)
    return records.set_column(records.column_names.index(name), field, column)


def passed_names(names: list[str], ours: list[str]) -> list[str]:
    """The names, with `input_` in front until each is unique."""
    # Readers would take a column named like a setting for a setting of the board.
    taken = {*ours, *SETTINGS}
    passed = {}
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
    wanted = role_of(by)
    if wanted != "distance" and f"input_{wanted}" in names:
        wanted = f"input_{wanted}"
    name = names.get(wanted)
    if not name:
        every = batch.column_names
        theirs = every[: every.index("board")] + every[every.index("line") + 1 :]
        raise InputError(option("by", by) + f" names no column: the input has {listing(theirs)}")
    field, column = batch.field(name), batch[name]
    if is_text(field) or pa.types.is_integer(field.type):
        return column
    return from_texts(map(to_text, values_of(field, column)))
