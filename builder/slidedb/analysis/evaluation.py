"""Predicted distances and next moves against the truth, and their totals."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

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
from slidedb.notation.actions import read_choices
from slidedb.notation.answer_text import parse_distance
from slidedb.notation.board_columns import Column
from slidedb.notation.board_text import excerpt
from slidedb.notation.values import from_tensor, is_missing, to_text
from slidedb.puzzle.arrays import Array, marked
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
    """An empty prediction is not scored. One that is null or unreadable is wrong, with a note."""
    columns = [_as_plain(column, len(batch.written)) for column in (distances, moves)]
    texts = _as_texts(columns[0])
    scored = (_evaluate(oracle, questions, texts, columns[1]) for questions in batch.groups)
    return Answers.join([*batch.unread(_SCHEMA), *scored])


def _evaluate(oracle: Oracle, questions: Questions, distances: pa.Array, moves: Column) -> Answers:
    truth, errors = oracle.distances(questions.puzzle, questions.relabelled)
    reachable = truth >= 0
    texts = take(distances, questions.rows)
    predicted = _numbers(texts)
    has_distance = _are_given(texts)
    notes = {
        row: _why_no_distance(texts[row].as_py())
        for row in np.flatnonzero(has_distance & np.isnan(predicted)).tolist()
    }
    with np.errstate(over="ignore"):
        gaps = (predicted - truth).round(9)
    is_optimal, has_move = _judge_moves(oracle, questions, moves, truth, errors, notes)
    is_exact = np.where(reachable, abs(gaps) < 0.5, predicted < 0)  # negative means unreachable
    known = ~marked(errors, len(truth))
    return questions.answers(
        _SCHEMA,
        errors,
        distance=from_numpy(truth, known & reachable),
        distance_error=from_numpy(gaps, known & reachable & np.isfinite(gaps)),
        distance_is_exact=from_numpy(is_exact, known & has_distance),
        move_is_optimal=from_numpy(is_optimal, known & has_move),
        note=questions.notes(notes),
    )


def _why_no_distance(text: str | None) -> str:
    if text is None:
        return "the predicted distance is null or NaN"
    return f"cannot read {excerpt(text)} as a distance"


def _judge_moves(
    oracle: Oracle,
    questions: Questions,
    column: Column,
    truth: Array,
    errors: dict[int, SlideDBError],
    notes: dict[int, str],
) -> tuple[Array, Array]:
    """Whether each move gets nearer, and whether the row has one. Adds to the errors and notes."""
    puzzle, boards = questions.puzzle, questions.relabelled
    settings = replace(questions.settings, convention=questions.convention)
    chosen = read_choices(puzzle, column, questions.rows, settings)
    texts = _as_texts(chosen.others)
    written = questions.read_moves(texts)
    has_move = _are_given(take(texts, questions.rows)) | chosen.are_given
    steps = puzzle.counted(written.moves)
    notes |= dict.fromkeys(np.flatnonzero(steps.counts > 1).tolist(), "this is more than one move")
    notes |= written.doubts | written.unreadable | chosen.unreadable
    notes |= dict.fromkeys(written.nulls, "the predicted move is null or NaN")
    is_move = (steps.counts == 1) & (puzzle.legal_start(boards, steps).counts == 1)
    if questions.convention != "number":  # a model's 0 to 3 for U, D, L, R would pass for tiles
        advice = "give U, D, L or R, or for a tile's number pass " + option("convention", "number")
        advice += ", or for a code " + option("directions")
        notes |= dict.fromkeys(written.lone_numbers, advice)
        is_move[list(written.lone_numbers)] = False
    after = boards.copy()
    after[is_move] = puzzle.play(boards[is_move], steps.part(np.flatnonzero(is_move)))
    if (acts := chosen.actions >= 0).any():
        after[acts], is_move[acts] = puzzle.act(boards[acts], chosen.actions[acts])
    rows = np.flatnonzero(is_move & (truth > 0))
    found, failures = oracle.distances(puzzle, after[rows], truth[rows] - 1)
    errors |= {int(rows[place]): error for place, error in failures.items()}
    is_optimal = np.zeros(len(boards), bool)
    is_optimal[rows] = found == truth[rows] - 1
    return is_optimal, has_move


def _are_given(texts: pa.Array) -> Array:
    """Whether each text is not empty. A null is given, since data frames turn NaN into one."""
    offsets = text_bytes(texts)[1]
    given: Array = (np.diff(offsets) > 0) | to_numpy(texts.is_null())
    return given


def _as_plain(column: Column | None, count: int) -> Column:
    """Arrow's text, or else a list of plain values."""
    if column is None:
        return take(from_texts([""]), np.zeros(count, np.int64))
    if isinstance(column, pa.Array) and column.type == pa.string():
        return column
    return list(map(_plain_value, column.to_pylist() if isinstance(column, pa.Array) else column))


def _plain_value(value: Any) -> Any:
    """Any library's row of numbers as a list, less any axis of one."""
    if isinstance(value, str | int | float | np.floating):
        return value
    if isinstance(value, pa.Scalar):
        value = value.as_py()
    elif hasattr(value, "__array__"):
        array = np.asanyarray(from_tensor(value))
        if hasattr(array, "filled") and array.size > 1 and array.dtype.kind in "biuf":
            array = np.ma.filled(array.astype(float), -math.inf)  # a masked move is ruled out
        value = array.tolist()
    is_lone = isinstance(value, list | tuple) and len(value) == 1
    return _plain_value(value[0]) if is_lone and _holds_numbers(value) else value


def _holds_numbers(row: Any) -> bool:
    first = row[0][0] if isinstance(row[0], list) and row[0] else row[0]
    return isinstance(first, Real)


def _as_texts(column: Column) -> pa.Array:
    """With null for None and NaN."""
    if isinstance(column, pa.Array):
        return column
    return from_texts(None if is_missing(value) else to_text(value) for value in column)


def _numbers(texts: pa.Array) -> Array:
    """NaN for what is missing or is no number."""
    with suppress(pa.ArrowInvalid):  # unless all are plain numbers
        numbers = _floats(texts, math.nan)
        return np.where(np.isfinite(numbers), numbers, math.nan)
    encoded = texts.dictionary_encode(null_encoding="encode")
    distinct = encoded.dictionary.to_pylist()
    values: Array = np.array([_number(text or "") for text in distinct], float)
    return values.take(to_numpy(encoded.indices))


def _floats(column: pa.Array, for_null: float) -> Array:
    """The buffer is read directly, since Arrow's own way loads pandas."""
    column = column.cast(pa.float64())
    numbers = np.frombuffer(column.buffers()[1] or b"", float, len(column), 8 * column.offset)
    return np.where(to_numpy(column.is_valid()), numbers, for_null)


def _number(text: str) -> float:
    with suppress(ValueError):
        number = float(text.replace(",", "."))
        return number if math.isfinite(number) else math.nan
    with suppress(MalformedMovesError):  # a number is marked within prose as a tile would be
        found = parse_distance(text)
        if found is None:
            return _NO_SOLUTION
        if len(found) == 1 and found[0].isdigit():
            return int(found[0])
    return math.nan


class ScoreCounter:
    """Sums up records as they stream past, under a key such as the distance or a model's name."""

    def __init__(self) -> None:
        self._sums: dict[Any, Counter[str]] = defaultdict(Counter)

    def add(self, records: pa.RecordBatch, keys: pa.Array) -> None:
        encoded = keys.dictionary_encode("encode")
        distinct, key_of = encoded.dictionary.to_pylist(), to_numpy(encoded.indices)
        for name, term in _terms(records).items():
            sums = np.bincount(key_of, term, len(distinct))
            for key, total in zip(distinct, sums.tolist(), strict=True):
                self._sums[key][name] += total

    def scores(self) -> dict[Any, dict[str, Any]]:
        """For each key, in the order met. A share is None where nothing was predicted."""
        return {key: _scores(sums) for key, sums in self._sums.items()}

    def overall(self) -> dict[str, Any]:
        return _scores(sum(self._sums.values(), Counter()))


def _terms(records: pa.RecordBatch) -> dict[str, Array]:
    """What each record adds to each sum."""

    def present(name: str) -> Array:
        return to_numpy(records[name].is_valid())

    def values(name: str) -> Array:
        return _floats(records[name], 0)

    gaps = values("distance_error")
    return {
        "boards": ~present("error"),
        "left_out": ~(present("distance_is_exact") | present("move_is_optimal")),
        "gaps": abs(gaps),
        "measured": present("distance_error"),
        "overestimates": gaps > 1e-9,
        "unreadable": present("note"),
        "exact": values("distance_is_exact"),
        "distances": present("distance_is_exact"),
        "optimal": values("move_is_optimal"),
        "moves": present("move_is_optimal"),
    }


def _scores(sums: Counter[str]) -> dict[str, Any]:
    def share(part: str, whole: str) -> float | None:
        return sums[part] / sums[whole] if sums[whole] else None

    return {
        "boards": int(sums["boards"]),
        "mean_absolute_error": share("gaps", "measured"),
        "exact_share": share("exact", "distances"),
        "overestimates": int(sums["overestimates"]),
        "optimal_share": share("optimal", "moves"),
        "unreadable": int(sums["unreadable"]),
        "left_out": int(sums["left_out"]),
        "without_distance": int(sums["boards"] - sums["distances"]),
        "without_move": int(sums["boards"] - sums["moves"]),
        "without_distance_error": int(sums["boards"] - sums["measured"]),
    }
