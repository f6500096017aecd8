"""The batch that goes in, and the batch that comes out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa

from slidedb.errors import InputError, SlideDBError, message_of
from slidedb.notation.board_columns import (
    Column,
    cells_column,
    read_column,
    stored_column,
    value_at,
)
from slidedb.notation.move_columns import WrittenMoves, read_moves, spell_moves
from slidedb.notation.numbering import Numbering
from slidedb.notation.prompts import prompts
from slidedb.notation.settings import Settings, choose
from slidedb.notation.values import to_text
from slidedb.puzzle.arrays import Array, rows_by_value, stack
from slidedb.puzzle.board import Board, Size, goal_name, stored_form
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Convention, Metric, MoveLists
from slidedb.puzzle.one_blank import OneBlankPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.columns import (
    by_value,
    from_numpy,
    from_texts,
    rows_per_batch,
    take,
    text_scalar,
    to_numpy,
)
from slidedb.wording import Audience, worded

HOLDS_BOARDS = {b"slidedb.holds": b"boards"}
"""Marks a column of keys, which the text formats print."""

BOARD_FIELDS = [
    pa.field("board", pa.string(), metadata=HOLDS_BOARDS),
    pa.field("size", pa.string()),
    pa.field("goal", pa.string(), metadata=HOLDS_BOARDS),
]
HOLDS_RULES = {b"slidedb.holds": b"rules"}
_RULES_FIELD = pa.field("rules", pa.string(), metadata=HOLDS_RULES)
MOVE_FIELDS = [pa.field("metric", pa.string()), pa.field("convention", pa.string())]
ERROR_FIELD = pa.field("error", pa.string())
EXTRAS = {
    "cells": pa.field("cells", pa.list_(pa.int16())),
    "optimal_moves": pa.field("optimal_moves", pa.string()),
    "prompt": pa.field("prompt", pa.string()),
}


@dataclass(frozen=True)
class Answers:
    """The records of some rows of a batch. Where one has an `error`, `errors` has it whole."""

    rows: Array
    records: pa.RecordBatch
    errors: Mapping[int, SlideDBError]
    numberings: Mapping[int, Numbering] = field(default_factory=dict)  # by row

    @classmethod
    def of(
        cls,
        schema: pa.Schema,
        rows: Array,
        errors: Mapping[int, SlideDBError],
        audience: Audience = "python",
        **columns: Any,
    ) -> Self:
        """Columns are Arrow's or numpy's, or one text for all rows. Those not given are null."""
        if errors:
            found = map(errors.get, rows.tolist())
            texts = (worded(message_of(error), audience) if error else None for error in found)
            columns["error"] = from_texts(texts)
        arrays = [_as_arrow(columns.get(each.name), each.type, len(rows)) for each in schema]
        return cls(rows, pa.RecordBatch.from_arrays(arrays, schema=schema), errors)

    @classmethod
    def join(cls, pieces: list["Answers"]) -> "Answers":
        """All of them, in the order of their rows."""
        if len(pieces) == 1:
            return pieces[0]
        rows = np.concatenate([piece.rows for piece in pieces])
        records, order = pa.concat_batches([piece.records for piece in pieces]), rows.argsort()
        errors = {row: error for piece in pieces for row, error in piece.errors.items()}
        numberings = {row: own for piece in pieces for row, own in piece.numberings.items()}
        return cls(rows[order], take(records, order), errors, numberings)

    def __getitem__(self, span: slice) -> "Answers":
        return Answers(self.rows[span], self.records[span], self.errors, self.numberings)


@dataclass(frozen=True)
class Questions:
    """Boards that one table can answer: their puzzles have the same standard."""

    rows: Array  # in their batch, rising
    boards: Array
    goals: list[Board]
    goal_of: Array  # by board: a place in `goals`
    metric: Metric
    convention: Convention
    numbering: Numbering | None = None  # in which moves name the tiles
    settings: Settings = field(default_factory=Settings.of)  # how else the moves are written
    names_rules: bool = False  # whether its batch's records have that column

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Array) -> "Questions":
        rows, boards, goal_of = self.rows[chosen], self.boards[chosen], self.goal_of[chosen]
        return replace(self, rows=rows, boards=boards, goal_of=goal_of)

    @property
    def size(self) -> Size:
        return self.goals[0].size

    @property
    def audience(self) -> Audience:
        return self.settings.audience

    @cached_property
    def puzzle(self) -> Puzzle:
        """That of the first goal, which stands for all in `relabelled`."""
        return puzzle_of(self.goals[0], self.metric)

    @cached_property
    def relabelled(self) -> Array:
        """The boards, with their tiles renamed so that each one's goal becomes the first goal."""
        if len(self.goals) == 1:
            return self.boards
        puzzles = (puzzle_of(goal, self.metric) for goal in self.goals)
        labels = np.stack([puzzle.labels_in(self.puzzle) for puzzle in puzzles])
        renamed: Array = labels[self.goal_of[:, None], self.boards]
        return renamed

    def by_row(self, by_place: Mapping[int, SlideDBError]) -> dict[int, SlideDBError]:
        """Errors by their place here, as errors by their row in the batch."""
        return {int(self.rows[place]): error for place, error in by_place.items()}

    def read_moves(self, column: Column) -> WrittenMoves:
        """From a column that has a row for each of the batch's."""
        settings = replace(self.settings, convention=self.convention, renumbered=self.numbering)
        return read_moves(self.puzzle, column, self.rows, self.boards, settings)

    def spell(self, moves: MoveLists) -> pa.Array:
        return spell_moves(self.puzzle, self.boards, moves, self.convention, self.numbering)

    def prompts(self) -> pa.Array:
        goals = list(map(self.goals.__getitem__, self.goal_of.tolist()))
        return from_texts(prompts(self.boards, goals, self.metric, self.convention, self.numbering))

    def notes(self, by_place: Mapping[int, str]) -> pa.Array:
        """A column that is null but for these places."""
        texts = from_texts([None, *(worded(text, self.audience) for text in by_place.values())])
        chosen = np.zeros(len(self), np.int64)
        chosen[list(by_place)] = np.arange(1, len(by_place) + 1)
        return take(texts, chosen)

    def answers(
        self, schema: pa.Schema, errors: Mapping[int, SlideDBError] | None = None, **columns: Any
    ) -> Answers:
        """The columns, after those that repeat the question. The errors are by place."""

        def goal(place: int) -> str:
            return goal_name(self.goals[place]) or stored_form(self.goals[place])

        is_classic = isinstance(self.puzzle, ClassicPuzzle)
        has_blank = isinstance(self.puzzle, OneBlankPuzzle)
        answers = Answers.of(
            _with_rules(schema) if self.names_rules else schema,
            self.rows,
            self.by_row(errors or {}),
            self.audience,
            board=stored_column(self.boards, self.goals[0]),
            size=str(self.size),
            goal=goal(0) if len(self.goals) == 1 else by_value(from_numpy(self.goal_of), goal),
            metric=self.metric,
            convention=self.convention if has_blank else "tile",
            rules=None if is_classic else self.goals[0].rules,
            **columns,
        )
        if self.numbering is None:
            return answers
        return replace(answers, numberings=dict.fromkeys(self.rows.tolist(), self.numbering))


@dataclass(frozen=True)
class QuestionBatch:
    """Every row of a column of boards: in one of the groups, or else among the faults."""

    written: Column
    groups: list[Questions]
    faults: dict[int, SlideDBError]
    audience: Audience
    names_rules: bool  # whether any puzzle but the classic one may be asked about

    @classmethod
    def of(cls, boards: Array, puzzle: Puzzle, settings: Settings) -> Self:
        """For boards of our own making, which need no reading."""
        rows, names_rules = np.arange(len(boards)), not isinstance(puzzle, ClassicPuzzle)
        group = _group([(rows, boards, puzzle.goal)], puzzle.metric, settings.convention, settings)
        groups = [replace(group, names_rules=names_rules)] if len(boards) else []
        return cls(boards, groups, {}, settings.audience, names_rules)

    def schema(self, usual: pa.Schema) -> pa.Schema:
        return _with_rules(usual) if self.names_rules else usual

    @cached_property
    def asked(self) -> dict[int, tuple[Board, Board]]:
        """By row that is no fault, its board and its goal."""
        asked: dict[int, tuple[Board, Board]] = {}
        for group in self.groups:
            boards = group.puzzle.boards(group.boards)
            goals = map(group.goals.__getitem__, group.goal_of.tolist())
            asked |= dict(zip(group.rows.tolist(), zip(boards, goals, strict=True), strict=True))
        return asked

    def only(self) -> Questions:
        """The question of a batch of one. Raises its fault."""
        if self.faults:
            raise self.faults[0]
        return self.groups[0]

    def unread(self, schema: pa.Schema) -> list[Answers]:
        """The records of the faulty rows, if any, which repeat what was written."""
        if not self.faults and self.groups:
            return []
        rows = np.array(sorted(self.faults), np.intp)
        values = (value_at(self.written, row) for row in rows)
        written = from_texts(None if value is None else to_text(value) for value in values)
        return [Answers.of(self.schema(schema), rows, self.faults, self.audience, board=written)]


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
            used = settings.overridden(own) if own else settings
        except InputError as error:
            errors |= dict.fromkeys(rows.tolist(), error)
            continue
        for some, result in read_column(written, rows, used):
            if isinstance(result, InputError):
                errors[int(some[0])] = result
            else:
                boards, goal, numbering = result
                standard = puzzle_of(goal, used.metric).standard
                found[standard, used.convention, numbering].append((some, boards, goal))
    names_rules = (
        "rules" in (own_settings or {})
        or not settings.is_classic
        or not all(isinstance(standard, ClassicPuzzle) for standard, _, _ in found)
    )
    groups = []
    for (standard, convention, numbering), parts in found.items():
        group = _group(parts, standard.metric, convention, settings)
        groups.append(replace(group, numbering=numbering, names_rules=names_rules))
    return QuestionBatch(written, groups, errors, settings.audience, names_rules)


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
        questions = Questions(
            rows, some, [goal], 0 * rows, "single", "blank", names_rules=type(goal) is not Board
        )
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
    combinations = np.zeros(len(rows), np.int64)
    for column in own.values():
        if combinations.max(initial=0) >> 32:  # another column might overflow them
            combinations = np.unique(combinations, return_inverse=True)[1]
        encoded = column.dictionary_encode(null_encoding="encode")
        combinations = combinations * len(encoded.dictionary) + to_numpy(encoded.indices)[rows]
    for same in rows_by_value(combinations):
        texts = {name: value_at(column, rows[same[0]]) for name, column in own.items()}
        yield {name: text for name, text in texts.items() if text is not None}, rows[same]


def _group(
    parts: list[tuple[Array, Array, Board]], metric: Metric, way: Convention, settings: Settings
) -> Questions:
    all_rows, all_boards, goals = zip(*parts, strict=True)
    places = {goal: place for place, goal in enumerate(dict.fromkeys(goals))}
    goal_of = np.repeat([places[goal] for goal in goals], list(map(len, all_rows)))
    rows, boards = np.concatenate(all_rows), np.concatenate(all_boards)
    questions = Questions(rows, boards, list(places), goal_of, metric, way, settings=settings)
    return questions if len(parts) == 1 else questions[rows.argsort()]


def _with_rules(schema: pa.Schema) -> pa.Schema:
    return schema.insert(len(BOARD_FIELDS), _RULES_FIELD)


def _as_arrow(column: Any, kind: pa.DataType, count: int) -> pa.Array:
    if column is None:
        return pa.nulls(count, kind)
    if isinstance(column, str):
        return pa.repeat(text_scalar(column), count)
    return column if isinstance(column, pa.Array) else from_numpy(column)
