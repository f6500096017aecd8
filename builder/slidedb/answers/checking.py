"""Whether each board of a batch can be solved, and why."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import (
    BOARD_FIELDS,
    ERROR_FIELD,
    HOLDS_BOARDS,
    Answers,
    QuestionBatch,
    Questions,
)
from slidedb.errors import SlideDBError
from slidedb.notation.board_columns import stored_column
from slidedb.puzzle.arrays import marked, stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.rules import Explanation
from slidedb.runtime.columns import from_lists, from_numpy, from_texts, only_where

_SCHEMA = pa.schema(
    [
        *BOARD_FIELDS,
        ("reachable", pa.bool_()),
        ("inversions", pa.int64()),
        pa.field("fix", pa.string(), metadata=HOLDS_BOARDS),
        ("reaches", pa.list_(pa.string())),
        ("reason", pa.string()),
        ERROR_FIELD,
    ]
)


NO_WAY = "A search finds that no moves lead from this board to the goal."


@dataclass(frozen=True)
class Check:
    """The outcome of `check`. It is true exactly when the board is reachable."""

    board: Board
    goal: Board
    reachable: bool
    inversions: int
    """The pairs of tiles that are out of numeric order, without the blank."""
    reason: str
    fix: Board | None
    """For an unreachable board, a solvable one that differs by a swap of two tiles."""
    reaches: tuple[str, ...]
    """The named goals that the board can reach."""

    def __bool__(self) -> bool:
        return self.reachable


def check_batch(oracle: Oracle, batch: QuestionBatch) -> Answers:
    checked = (_records(oracle, questions) for questions in batch.groups)
    return Answers.join([*batch.unread(_SCHEMA), *checked])


def check_one(oracle: Oracle, question: Questions) -> Check:
    why, errors = _explain(oracle, question)
    if errors:
        raise errors[0]
    puzzle, reachable = question.puzzle, bool(why.reachable[0])
    inversions: Any = None if why.inversions is None else int(why.inversions[0])
    return Check(
        board=puzzle.boards(question.boards)[0],
        goal=puzzle.goal,
        reachable=reachable,
        inversions=inversions,
        reason=why.reasons[why.reason_of[0]],
        fix=None if reachable or why.fixes is None else puzzle.boards(why.fixes)[0],
        reaches=tuple(why.named_goals[why.reason_of[0]]),
    )


def _explain(oracle: Oracle, questions: Questions) -> tuple[Explanation, dict[int, SlideDBError]]:
    """By the rules alone, if they tell. The errors are by place."""
    puzzle, goals = questions.puzzle, stack(questions.goals, questions.size)
    if why := puzzle.explain(questions.boards, goals, questions.goal_of):
        return why, {}
    distances, errors = oracle.distances(puzzle, questions.relabelled)
    found, reason_of = np.unique(distances, return_inverse=True)
    reasons = [_by_search(distance, puzzle.metric) for distance in found.tolist()]
    return Explanation(distances >= 0, reason_of, reasons, [()] * len(reasons)), errors


def _by_search(distance: int, metric: str) -> str:
    if distance < 0:
        return NO_WAY
    moves = "1 move" if distance == 1 else f"{distance} moves"
    return f"A search finds a way to the goal: {moves}, in the {metric} metric."


def _records(oracle: Oracle, questions: Questions) -> Answers:
    why, errors = _explain(oracle, questions)
    known = ~marked(errors, len(questions))
    reason_of = from_numpy(why.reason_of, known)
    names = from_texts(chain.from_iterable(why.named_goals))
    named_goals = from_lists(names, np.array(list(map(len, why.named_goals))))
    fixes = None
    if why.fixes is not None:
        fixes = only_where(stored_column(why.fixes, questions.goals[0]), ~why.reachable)
    return questions.answers(
        _SCHEMA,
        errors,
        reachable=from_numpy(why.reachable, known),
        inversions=why.inversions,
        fix=fixes,
        reaches=named_goals.take(reason_of),
        reason=from_texts(why.reasons).take(reason_of),
    )
