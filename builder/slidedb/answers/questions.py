"""The batch that goes in, and the batch that comes out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa

from slidedb.errors import InputError, SlideDBError
from slidedb.notation.board_columns import (
    Column,
    cells_column,
    read_column,
    stored_column,
    value_at,
)
from slidedb.notation.settings import Settings, choose
from slidedb.notation.values import to_text
from slidedb.puzzle.arrays import Array, islands, rows_by_value, stack
from slidedb.puzzle.board import Board, Size, stored_form
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import goal_name
from slidedb.puzzle.moves import Convention, Metric
from slidedb.puzzle.parity import island
from slidedb.runtime.columns import (
    by_value,
    from_numpy,
    from_texts,
    rows_per_batch,
    take,
    text_scalar,
    to_numpy,
)

HOLDS_BOARDS = {b"slidedb.holds": b"boards"}
"""Marks a column of keys, which the text formats print."""

BOARD_FIELDS = [
    pa.field("board", pa.string(), metadata=HOLDS_BOARDS),
    pa.field("size", pa.string()),
    pa.field("goal", pa.string(), metadata=HOLDS_BOARDS),
]
MOVE_FIELDS = [pa.field("metric", pa.string()), pa.field("convention", pa.string())]
ERROR_FIELD = pa.field("error", pa.string())
EXTRAS = {
    "cells": pa.field("cells", pa.list_(pa.int16())),
    "optimal_moves": pa.field("optimal_moves", pa.string()),
}


@dataclass(frozen=True)
class Answers:
    """The records of some rows of a batch. Where one has an `error`, `errors` has it whole."""

    rows: Array
    records: pa.RecordBatch
    errors: Mapping[int, SlideDBError]

    @classmethod
    def of(
        cls, schema: pa.Schema, rows: Array, errors: Mapping[int, SlideDBError], **columns: Any
    ) -> Self:
        """Columns are Arrow's or numpy's, or one text for all rows. Those not given are null."""
        if errors:
            found = map(errors.get, rows.tolist())
            columns["error"] = from_texts(str(error) if error else None for error in found)
        arrays = [_as_arrow(columns.get(field.name), field.type, len(rows)) for field in schema]
        return cls(rows, pa.RecordBatch.from_arrays(arrays, schema=schema), errors)

    @classmethod
    def join(cls, pieces: list["Answers"]) -> "Answers":
        """All of them, in the order of their rows."""
        if len(pieces) == 1:
            return pieces[0]
        rows = np.concatenate([piece.rows for piece in pieces])
        records, order = pa.concat_batches([piece.records for piece in pieces]), rows.argsort()
        errors = {row: error for piece in pieces for row, error in piece.errors.items()}
        return cls(rows[order], take(records, order), errors)

    def __getitem__(self, span: slice) -> "Answers":
        return Answers(self.rows[span], self.records[span], self.errors)


@dataclass(frozen=True)
class Questions:
    """Boards that one table can answer: of one size and metric, their goals' blanks in one cell."""

    rows: Array  # in their batch, rising
    boards: Array
    goals: list[Board]
    goal_of: Array  # by board: a place in `goals`
    metric: Metric
    convention: Convention

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> "Questions":
        rows, boards, goal_of = self.rows[chosen], self.boards[chosen], self.goal_of[chosen]
        return Questions(rows, boards, self.goals, goal_of, self.metric, self.convention)

    @property
    def size(self) -> Size:
        return self.goals[0].size

    @property
    def puzzle(self) -> Puzzle:
        """That of the first goal, which stands for all in `relabelled`."""
        return Puzzle(self.goals[0], self.metric)

    @cached_property
    def relabelled(self) -> Array:
        """The boards, with their tiles renamed so that each one's goal becomes the first goal."""
        if len(self.goals) == 1:
            return self.boards
        goals = stack(self.goals, self.size)
        renamed: Array = goals[0][goals.argsort(axis=1)][self.goal_of[:, None], self.boards]
        return renamed

    def reachable(self) -> Array:
        same: Array = islands(self.relabelled, self.size) == island(self.goals[0])
        return same

    def answers(
        self, schema: pa.Schema, errors: Mapping[int, SlideDBError] | None = None, **columns: Any
    ) -> Answers:
        """The columns, after those that repeat the question."""

        def goal(place: int) -> str:
            return goal_name(self.goals[place]) or stored_form(self.goals[place])

        return Answers.of(
            schema,
            self.rows,
            errors or {},
            board=stored_column(self.boards, self.size),
            size=str(self.size),
            goal=goal(0) if len(self.goals) == 1 else by_value(from_numpy(self.goal_of), goal),
            metric=self.metric,
            convention=self.convention,
            **columns,
        )


@dataclass(frozen=True)
class QuestionBatch:
    """Every row of a column of boards: in one of the groups, or else among the faults."""

    written: Column
    groups: list[Questions]
    faults: dict[int, SlideDBError]

    def unread(self, schema: pa.Schema) -> list[Answers]:
        """The records of the faulty rows, if any, which repeat what was written."""
        if not self.faults and self.groups:
            return []
        rows = np.array(sorted(self.faults), np.intp)
        values = (value_at(self.written, row) for row in rows)
        written = from_texts(None if value is None else to_text(value) for value in values)
        return [Answers.of(schema, rows, self.faults, board=written)]


def read_questions(
    written: Column,
    settings: Settings,
    own_settings: Mapping[str, pa.Array] | None = None,
    faults: Mapping[int, str] | None = None,
) -> QuestionBatch:
    """Parse the boards, but for those with `faults`. A row's own settings override `settings`."""
    errors: dict[int, SlideDBError] = {row: InputError(f) for row, f in (faults or {}).items()}
    found = defaultdict(list)
    sound = np.ones(len(written), bool)
    sound[list(errors)] = False
    for own, rows in _by_settings(own_settings or {}, np.flatnonzero(sound)):
        try:
            used = Settings.of(**vars(settings) | own) if own else settings
        except InputError as error:
            errors |= dict.fromkeys(rows.tolist(), error)
            continue
        for some, result in read_column(written, rows, used.read):
            if isinstance(result, InputError):
                errors[int(some[0])] = result
            else:
                goal = result[1]
                found[goal.size, goal.blank, used.metric, used.convention].append((some, *result))
    return QuestionBatch(written, [_group(found[key], *key[2:]) for key in found], errors)


def parse_extras(
    extras: str | Iterable[str] | None, choices: Iterable[str] = EXTRAS
) -> tuple[str, ...]:
    """The names of more columns, from `cells,optimal_moves` or a list, in their fixed order."""
    names = extras.replace("-", "_").split(",") if isinstance(extras, str) else extras or ()
    chosen = {choose(name, tuple(choices), "extra column") for name in names}
    return tuple(name for name in EXTRAS if name in chosen)


def board_records(
    boards: Iterator[Board], goal: Board, extras: tuple[str, ...]
) -> Iterator[pa.RecordBatch]:
    """Just the boards with their size and goal, in one batch or more."""
    while True:
        some = stack(list(islice(boards, rows_per_batch(1, 8 * goal.size.cells))), goal.size)
        rows = np.arange(len(some))
        questions = Questions(rows, some, [goal], 0 * rows, "single", "blank")
        schema = pa.schema([*BOARD_FIELDS, *map(EXTRAS.get, extras)])
        yield questions.answers(schema, cells=cells_column(some) if extras else None).records
        if not len(some):
            return


def _by_settings(
    own: Mapping[str, pa.Array], rows: Array
) -> Iterator[tuple[dict[str, Any], Array]]:
    """Each combination of settings that occurs, with its rows."""
    if not own:
        yield {}, rows
        return
    combinations = np.zeros(len(rows), np.int64)  # four places in a batch fit in 64 bits
    for column in own.values():
        encoded = column.dictionary_encode(null_encoding="encode")
        combinations = combinations * len(encoded.dictionary) + to_numpy(encoded.indices)[rows]
    for same in rows_by_value(combinations):
        texts = {name: value_at(column, rows[same[0]]) for name, column in own.items()}
        yield {name: text for name, text in texts.items() if text is not None}, rows[same]


def _group(parts: list[tuple[Array, Array, Board]], metric: Metric, way: Convention) -> Questions:
    all_rows, all_boards, goals = zip(*parts, strict=True)
    places = {goal: place for place, goal in enumerate(dict.fromkeys(goals))}
    goal_of = np.repeat([places[goal] for goal in goals], list(map(len, all_rows)))
    rows, boards = np.concatenate(all_rows), np.concatenate(all_boards)
    questions = Questions(rows, boards, list(places), goal_of, metric, way)
    return questions if len(parts) == 1 else questions[rows.argsort()]


def _as_arrow(column: Any, kind: pa.DataType, count: int) -> pa.Array:
    if column is None:
        return pa.nulls(count, kind)
    if isinstance(column, str):
        return pa.repeat(text_scalar(column), count)
    return column if isinstance(column, pa.Array) else from_numpy(column)
