"""Predicted distances and next moves against the truth."""

import math
from contextlib import suppress

import numpy as np
import pyarrow as pa

from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import (
    BOARD_FIELDS,
    ERROR_FIELD,
    MOVE_FIELDS,
    Answers,
    QuestionBatch,
    Questions,
)
from slidedb.errors import MalformedMovesError, SlideDBError
from slidedb.notation.answer_text import parse_moves
from slidedb.notation.board_columns import Column
from slidedb.notation.board_text import excerpt
from slidedb.notation.move_columns import read_moves
from slidedb.notation.values import to_text
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.sequences import legal_start, play
from slidedb.runtime.columns import from_numpy, from_texts, take, text_bytes, to_numpy
from slidedb.wording import option

_SCHEMA = pa.schema(
    [
        *BOARD_FIELDS,
        ("distance", pa.int64()),
        ("distance_error", pa.float64()),
        ("distance_is_exact", pa.bool_()),
        ("move_is_optimal", pa.bool_()),
        ("note", pa.string()),
        *MOVE_FIELDS,
        ERROR_FIELD,
    ]
)
_NO_SOLUTION = -math.inf  # said in words


def evaluate_batch(
    oracle: Oracle, batch: QuestionBatch, distances: Column | None, moves: Column | None
) -> Answers:
    """A prediction that is missing is not scored. One that cannot be read is wrong, with a note."""
    texts = [_as_texts(column, len(batch.written)) for column in (distances, moves)]
    scored = (_evaluate(oracle, questions, *texts) for questions in batch.groups)
    return Answers.join([*batch.unread(_SCHEMA), *scored])


def _evaluate(
    oracle: Oracle, questions: Questions, distances: pa.Array, moves: pa.Array
) -> Answers:
    truth, errors = oracle.distances(questions.puzzle, questions.relabelled)
    reachable, texts = truth >= 0, take(distances, questions.rows)
    predicted, has_distance = _numbers(texts), np.diff(text_bytes(texts)[1]) > 0
    notes = {
        row: f"cannot read {excerpt(texts[row].as_py())} as a distance"
        for row in np.flatnonzero(has_distance & np.isnan(predicted)).tolist()
    }
    gaps = (predicted - truth).round(9)
    is_optimal, has_move = _judge_moves(oracle, questions, moves, truth, errors, notes)
    known = ~np.isin(np.arange(len(truth)), list(errors))
    places = np.zeros(len(truth), np.int64)
    places[list(notes)] = np.arange(1, len(notes) + 1)
    return questions.answers(
        _SCHEMA,
        {int(questions.rows[place]): error for place, error in errors.items()},
        distance=from_numpy(truth, known & reachable),
        distance_error=from_numpy(gaps, known & reachable & np.isfinite(gaps)),
        distance_is_exact=from_numpy(
            np.where(reachable, abs(gaps) < 0.5, predicted < 0), known & has_distance
        ),
        move_is_optimal=from_numpy(is_optimal, known & has_move),
        note=take(from_texts([None, *notes.values()]), places),
    )


def _judge_moves(
    oracle: Oracle,
    questions: Questions,
    column: pa.Array,
    truth: Array,
    errors: dict[int, SlideDBError],
    notes: dict[int, str],
) -> tuple[Array, Array]:
    """Whether each move gets nearer, and whether the row has one. Adds to the errors and notes."""
    puzzle, boards = questions.puzzle, questions.relabelled
    written = read_moves(
        column, questions.rows, questions.boards, puzzle.size, questions.convention
    )
    has_move = np.diff(text_bytes(column)[1])[questions.rows] > 0
    steps = written.moves.single_steps() if puzzle.metric == "single" else written.moves
    notes |= dict.fromkeys(np.flatnonzero(steps.counts > 1).tolist(), "this is more than one move")
    notes |= written.unreadable
    if questions.convention != "number":  # a model's 0 to 3 for U, D, L, R would pass for tiles
        advice = f"give U, D, L or R, or for a tile's number pass {option('convention', 'number')}"
        notes |= dict.fromkeys(written.lone_numbers, advice)
    is_legal = legal_start(boards, puzzle.size, steps).counts == 1
    is_move = (steps.counts == 1) & is_legal & (truth > 0)
    if questions.convention != "number":
        is_move[list(written.lone_numbers)] = False
    rows = np.flatnonzero(is_move)
    after = play(boards[rows], puzzle.size, steps.part(rows))[0]
    found, failures = oracle.distances(puzzle, after, truth[rows] - 1)
    errors |= {int(rows[place]): error for place, error in failures.items()}
    is_move[rows] = found == truth[rows] - 1
    return is_move, has_move


def _as_texts(column: Column | None, count: int) -> pa.Array:
    """With "" for what is missing."""
    if column is None:
        return take(from_texts([""]), np.zeros(count, np.int64))
    if isinstance(column, pa.Array) and column.type == pa.string() and not column.null_count:
        return column
    values = column.to_pylist() if isinstance(column, pa.Array) else column
    return from_texts("" if value != value else to_text(value) for value in values)


def _numbers(texts: pa.Array) -> Array:
    """NaN for what is missing or is no number."""
    encoded = texts.dictionary_encode()
    values: Array = np.array(list(map(_number, encoded.dictionary.to_pylist())), float)
    return values.take(to_numpy(encoded.indices))


def _number(text: str) -> float:
    with suppress(ValueError):
        number = float(text.replace(",", "."))
        return number if math.isfinite(number) else math.nan
    with suppress(MalformedMovesError):  # a number is marked within prose as a tile would be
        found = parse_moves(text)
        if found is None:
            return _NO_SOLUTION
        if len(found) == 1 and found[0].isdigit():
            return int(found[0])
    return math.nan
