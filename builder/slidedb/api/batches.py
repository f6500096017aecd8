"""A source and a request in, batches of records out. Tables, commands and the service use these."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from slidedb.analysis.evaluation import evaluate_batch
from slidedb.analysis.grading import grade_batch
from slidedb.answers.applying import apply_batch, board_after
from slidedb.answers.checking import check_batch
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import Answers, QuestionBatch, read_questions
from slidedb.answers.results import Solution, only, solutions
from slidedb.api.request import Request
from slidedb.errors import InputError
from slidedb.notation.answer_text import MovesLike
from slidedb.notation.board_columns import Column
from slidedb.notation.misreadings import unknown_codes
from slidedb.notation.one_board import BoardLike, named, parse_goal, parse_size
from slidedb.notation.settings import Settings
from slidedb.puzzle.board import Board
from slidedb.records.answered import as_read, with_input
from slidedb.records.column_types import as_one_table, as_values
from slidedb.records.read.entries import Entries
from slidedb.records.read.leftovers import HighestAsBlank
from slidedb.records.read.reading import listing, note, role_of
from slidedb.records.read.replies import with_replies_as_moves
from slidedb.records.read.sources import Source, read_source
from slidedb.wording import column_option, option

Batches: TypeAlias = Iterator[pa.RecordBatch]

_SAMPLE = 300  # answers, which show how a file is written


def read_rows(source: Source, request: Request) -> pa.Table:
    batches = _at_least_one(request.entries(source))
    return as_one_table([as_read(entries, request.settings) for entries in batches])


def check_rows(source: Source, request: Request) -> Batches:
    def answer(oracle: Oracle, entries: Entries) -> list[Answers]:
        return [check_batch(oracle, entries.questions(request.settings))]

    return _answered(_noting_blank(source, request), request, answer)


def solve_rows(source: Source, request: Request) -> Batches:
    def answer(oracle: Oracle, entries: Entries) -> Iterator[Answers]:
        return request.solving(oracle)(entries.questions(request.settings))

    return _answered(_noting_blank(source, request), request, answer)


def grade_rows(source: Source, request: Request) -> Batches:
    hint = _DirectionsHint(request.settings)

    def answer(oracle: Oracle, entries: Entries) -> list[Answers]:
        batch, moves = entries.answered(request.settings)
        graded = grade_batch(oracle, batch, moves)
        hint.consider(moves, graded.records["correct"])
        return [graded]

    entries = with_replies_as_moves(request.entries(source), request.reading)
    return _answered(entries, request, answer)


def evaluate_rows(source: Source, request: Request) -> Batches:
    hint = _DirectionsHint(request.settings)

    def answer(oracle: Oracle, entries: Entries) -> list[Answers]:
        others = {role_of(name): _empty_where_absent(entries, name) for name in entries.others}
        distances, moves = others.get("predicted_distance"), others.get("predicted_move")
        if distances is None and moves is None and len(entries.lines) > len(entries.faults):
            found = listing(["board", *entries.others])
            raise InputError(
                f"no column is named predicted_distance or predicted_move: found {found}. Pass "
                + column_option("predicted_distance")
            )
        scored = evaluate_batch(oracle, entries.questions(request.settings), distances, moves)
        if moves is not None:
            hint.consider_predictions(moves, scored.records["move_is_optimal"])
        return [scored]

    return _answered(request.entries(source), request, answer)


def apply_rows(source: Source, request: Request, board: BoardLike | None, reverse: bool) -> Batches:
    """Here the moves are read in the place of the boards, and a row's board is where it starts."""
    settings, start = _with_start(request.settings, board, reverse)
    hint = _DirectionsHint(settings)

    def start_of(own: Any, own_size: str | None, own_goal: str | None) -> Any:
        if not reverse and own is not None and own != "":
            return own
        return usual_start(own_size, own_goal)

    @lru_cache(maxsize=256)
    def usual_start(own_size: str | None, own_goal: str | None) -> Any:
        if settings.rules != "tiles":  # whose goal is many boards
            return start
        try:
            shape = parse_size(own_size) if own_size else settings.size
            end = own_goal or settings.goal
            if start is None and settings.blank is not None and not named(end):
                return end  # as it is written, which tells how the moves number the tiles
            return parse_goal(end, shape) if start is None else start
        except InputError:
            return settings.puzzle().goal  # the row's setting is refused when it is read

    def answer(oracle: Oracle, entries: Entries) -> list[Answers]:
        nothing = [None] * len(entries.lines)
        boards = as_values(entries.others.get("input_board", nothing))
        sizes = as_values(entries.settings.get("size", nothing))
        goals = as_values(entries.settings.get("goal", nothing))
        starts = list(map(start_of, boards, sizes, goals))
        batch = read_questions(starts, settings, entries.settings, entries.faults)
        moves = entries.boards
        if isinstance(moves, np.ndarray):  # lists of tiles, which happen to be equally long
            moves = moves.tolist()
        applied = apply_batch(batch, moves, reverse)
        hint.consider(moves, applied.records["error"].is_null())
        return [applied]

    entries = read_source(source, replace(request.reading, of_moves=True))
    return _answered(entries, request, answer)


def rows_answered_by(
    answer: Callable[[Oracle, QuestionBatch], Answers], read: Iterable[Entries], request: Request
) -> Batches:
    """For a source that is read once, and then answered in several ways."""

    def answers(oracle: Oracle, entries: Entries) -> list[Answers]:
        return [answer(oracle, entries.questions(request.settings))]

    return _answered(iter(read), request, answers)


def solve_one(board: BoardLike, request: Request) -> Solution:
    with request.oracle() as oracle:
        return only(solutions(request.solving(oracle), request.question(board)))


def apply_one(moves: MovesLike, request: Request, board: BoardLike | None, reverse: bool) -> Board:
    settings, start = _with_start(request.settings, board, reverse)
    if start is None and settings.rules == "tiles":
        start = settings.puzzle().goal
    return board_after(read_questions([start], settings), moves, reverse)


class _DirectionsHint:
    """Names the option once, if the first answers of a source seem to be in codes of their own."""

    def __init__(self, settings: Settings) -> None:
        self._is_due = settings.directions is None and settings.rules == "tiles"
        self._is_python = settings.audience == "python"

    def consider_predictions(self, moves: Column, are_right: pa.Array) -> None:
        """From Python, numbers are places or scores, and no codes, however poor the model."""
        sample = as_values(moves[:_SAMPLE])
        if not self._is_python or any(isinstance(move, str) for move in sample):
            self.consider(sample, are_right)

    def consider(self, moves: Column, are_right: pa.Array) -> None:
        if not self._is_due:
            return
        self._is_due = False
        verdicts = zip(as_values(moves[:_SAMPLE]), are_right[:_SAMPLE].to_pylist(), strict=False)
        judged = [(answer, is_right) for answer, is_right in verdicts if is_right is not None]
        wrong = [answer for answer, is_right in judged if not is_right]
        if codes := unknown_codes(wrong, len(judged)):
            advice = (
                ". If those are codes for up, down, left and right, give them in that order to "
            )
            note(f"most answers use only {codes}" + advice + option("directions"))


def _empty_where_absent(entries: Entries, name: str) -> Column:
    """A JSON object that lacks the key predicts nothing, which is not the same as a null."""
    column = entries.others[name]
    if absent := set(entries.absent.get(name, ())):
        return ["" if row in absent else value for row, value in enumerate(as_values(column))]
    return column


def _noting_blank(source: Source, request: Request) -> Iterator[Entries]:
    """The entries, and then a note if the whole of a file looks as if it has another blank."""
    batches = request.entries(source)
    if not isinstance(source, str | os.PathLike):
        return batches
    other_blank = HighestAsBlank(request.settings)

    def watched() -> Iterator[Entries]:
        yield from other_blank.watching(batches)
        if advice := other_blank.advice():
            note("some boards are unreachable as read. " + advice)

    return watched()


def _with_start(
    settings: Settings, board: BoardLike | None, reverse: bool
) -> tuple[Settings, BoardLike | None]:
    """The board that was given, which in reverse is the goal."""
    if reverse and settings.rules != "tiles":
        raise InputError(
            option("reverse", True) + f" is not for {settings.rules}, whose goal is many boards"
        )
    if board is None:
        return settings, None
    start = settings.read(board)[0]
    if reverse:
        settings = replace(settings, goal=start)
    # With a blank of the user's, the moves number the tiles as the board was written.
    return settings, start if settings.blank is None else board


def _answered(
    read: Iterator[Entries],
    request: Request,
    answer: Callable[[Oracle, Entries], Iterable[Answers]],
) -> Batches:
    """A bad goal is refused at once. All else waits for the first batch to be asked for."""
    request.settings.check_goal()

    def batches() -> Batches:
        with request.oracle() as oracle:
            for entries in _at_least_one(read):
                yield from with_input(entries, answer(oracle, entries), request.settings)

    return batches()


def _at_least_one(batches: Iterator[Entries]) -> Iterator[Entries]:
    """An empty source still gets its columns."""
    yield next(batches, Entries(np.zeros(0, int), [], {}, {}, {}))
    yield from batches
