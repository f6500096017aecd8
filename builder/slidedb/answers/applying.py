"""From moves to the board that they lead to, or that they solve."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from slidedb.answers.questions import (
    BOARD_FIELDS,
    ERROR_FIELD,
    MOVE_FIELDS,
    Answers,
    QuestionBatch,
    Questions,
)
from slidedb.errors import InputError, SlideDBError
from slidedb.notation.board_columns import Column
from slidedb.notation.move_columns import read_moves, spell_moves
from slidedb.puzzle.sequences import legal_start, play
from slidedb.wording import option

_FORWARD = pa.schema([*BOARD_FIELDS, ERROR_FIELD])
_REVERSE = pa.schema([*BOARD_FIELDS, ("moves", pa.string()), *MOVE_FIELDS, ERROR_FIELD])


def apply_batch(batch: QuestionBatch, moves: Column, reverse: bool) -> Answers:
    """The batch holds the boards to start from, or with `reverse` those to end at."""
    schema = _REVERSE if reverse else _FORWARD
    pieces = (piece for group in batch.groups for piece in _apply(group, moves, reverse, schema))
    return Answers.join([*batch.unread(schema), *pieces])


def _apply(
    questions: Questions, column: Column, reverse: bool, schema: pa.Schema
) -> Iterator[Answers]:
    size, boards, convention = questions.size, questions.boards, questions.convention
    written = read_moves(column, questions.rows, boards, size, convention)
    moves = written.moves.undone() if reverse else written.moves
    legal = legal_start(boards, size, moves)
    works_opposite = legal_start(boards, size, moves.opposite()).counts == moves.counts
    faults = {row: f"move {legal.counts[row] + 1}: {why}" for row, why in written.stuck.items()}
    if reverse:
        named_tiles = np.flatnonzero(~written.by_direction).tolist()
        faults = dict.fromkeys(
            named_tiles, f"{option('reverse', True)} takes directions, and not tiles"
        )
    for row in np.flatnonzero((legal.counts < moves.counts) & written.by_direction).tolist():
        place = moves.counts[row] - legal.counts[row] if reverse else legal.counts[row] + 1
        other = option("convention", "tile" if convention == "blank" else "blank")
        hint = f". With {other} they all fit" if works_opposite[row] else ""
        if not reverse and not hint:
            hint = f". If they are a solution, pass {option('reverse', True)}"
        faults[row] = f"move {place} leaves the board{hint}"
    faults |= dict.fromkeys(np.flatnonzero(written.no_solution).tolist(), "these are no moves")
    faults |= written.unreadable
    failed = np.isin(np.arange(len(boards)), list(faults))
    errors: dict[int, SlideDBError] = {
        int(questions.rows[r]): InputError(f) for r, f in faults.items()
    }
    yield Answers.of(schema, questions.rows[failed], errors)
    sound = np.flatnonzero(~failed)
    reached = replace(questions[sound], boards=play(boards[sound], size, moves.part(sound))[0])
    text = (
        spell_moves(reached.boards, size, written.moves.part(sound), convention)
        if reverse
        else None
    )
    yield reached.answers(schema, moves=text)
