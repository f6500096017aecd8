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
from slidedb.errors import InputError
from slidedb.notation.answer_text import MovesLike
from slidedb.notation.board_columns import Column, value_at
from slidedb.notation.move_columns import other_convention
from slidedb.puzzle.arrays import marked, places
from slidedb.puzzle.board import ANY, Board, Picture
from slidedb.puzzle.moves import MoveLists
from slidedb.puzzle.one_blank import OneBlankPuzzle, undone
from slidedb.wording import option

_FORWARD = pa.schema([*BOARD_FIELDS, ERROR_FIELD])
_REVERSE = pa.schema([*BOARD_FIELDS, ("moves", pa.string()), *MOVE_FIELDS, ERROR_FIELD])


def apply_batch(batch: QuestionBatch, moves: Column, reverse: bool) -> Answers:
    """The batch holds the boards to start from, or with `reverse` those to end at."""
    schema = _REVERSE if reverse else _FORWARD
    pieces = _explained(batch, reverse).unread(schema)
    for questions in batch.groups:
        pieces += _Applied(questions, moves, reverse).answers(schema)
    return Answers.join(pieces)


def board_after(batch: QuestionBatch, moves: MovesLike, reverse: bool) -> Board:
    """The same for a batch of one, as a board. Raises what would be its record's error."""
    applied = _Applied(_explained(batch, reverse).only(), [moves], reverse)
    if applied.faults:
        raise InputError(applied.faults[0])
    return applied.puzzle.boards(applied.reached.boards)[0]


def _explained(batch: QuestionBatch, reverse: bool) -> QuestionBatch:
    """A goal of pieces, or one that hides the blank, is many boards. Moves start or end at one."""
    faults = dict(batch.faults)
    for row in faults:
        goal = value_at(batch.written, row)
        if goal is None:
            faults[row] = InputError(
                "the moves need a board to start from: give one with " + option("board")
            )
        elif isinstance(goal, Picture) and ANY in goal.cells and 0 not in goal.cells:
            end = "end" if reverse else "start"
            faults[row] = InputError(
                f"the goal {goal} does not show the blank, so the moves could {end} at several "
                "boards: give one with " + option("board")
            )
    return replace(batch, faults=faults)


class _Applied:
    """What some lists of moves do: `faults` by place, and the boards that the others `reached`."""

    def __init__(self, questions: Questions, column: Column, reverse: bool) -> None:
        self._questions, self._reverse = questions, reverse
        self.puzzle = puzzle = questions.puzzle
        self._written = questions.read_moves(column)
        self._moves = self._played(self._written.moves)
        self.faults = self._faults()
        self._failed = marked(self.faults, len(questions))
        self._sound = np.flatnonzero(~self._failed)
        ends = puzzle.play(questions.boards[self._sound], self._moves.part(self._sound))
        self.reached = replace(questions[self._sound], boards=ends)

    def answers(self, schema: pa.Schema) -> Iterator[Answers]:
        questions, reached = self._questions, self.reached
        errors = questions.by_row({at: InputError(fault) for at, fault in self.faults.items()})
        solutions = self._written.moves.part(self._sound)
        sound = reached.answers(schema, moves=reached.spell(solutions) if self._reverse else None)
        failed = questions.rows[self._failed]
        yield Answers.of(sound.records.schema, failed, errors, questions.audience)
        yield sound

    def _played(self, moves: MoveLists) -> MoveLists:
        if not self._reverse:
            return moves
        OneBlankPuzzle.required(self.puzzle, option("reverse", True))
        return undone(moves)

    def _faults(self) -> dict[int, str]:
        """Of several that apply to a list, the last made here stands."""
        written, boards = self._written, self._questions.boards
        legal = self.puzzle.legal_start(boards, self._moves).counts
        if self._reverse:
            refusal = option("reverse", True) + " takes directions, and not tiles"
            faults: dict[int, str] = dict.fromkeys(places(~written.by_direction), refusal)
        else:
            faults = {at: f"move {legal[at] + 1}: {why}" for at, why in written.stuck.items()}
        other_way = self._played(written.other_way)
        fits_other_way = self.puzzle.legal_start(boards, other_way).counts == other_way.counts
        has_walls = isinstance(self.puzzle, OneBlankPuzzle) and self.puzzle.walls
        mishap = "meets a wall or the edge" if has_walls else "leaves the board"
        for at in places((legal < self._moves.counts) & written.by_direction):
            number = self._moves.counts[at] - legal[at] if self._reverse else legal[at] + 1
            faults[at] = f"move {number} {mishap}" + self._hint(fits_other_way[at])
        faults |= dict.fromkeys(places(written.no_solution), "these are no moves")
        return faults | written.doubts | written.unreadable

    def _hint(self, fits_other_way: bool) -> str:
        if fits_other_way:
            return ". With " + other_convention(self._questions.convention) + " they all fit"
        return "" if self._reverse else ". If they are a solution, pass " + option("reverse", True)
