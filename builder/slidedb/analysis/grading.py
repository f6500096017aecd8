"""Grading answers: replay the moves, then compare them with the true distance."""

from collections.abc import Iterable
from typing import get_args

import numpy as np
import pyarrow as pa

from slidedb.analysis.grades import GradeVerdict
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import (
    BOARD_FIELDS,
    ERROR_FIELD,
    MOVE_FIELDS,
    Answers,
    QuestionBatch,
    Questions,
)
from slidedb.dataset.read.lookup import UNREACHABLE
from slidedb.errors import SlideDBError
from slidedb.notation.board_columns import Column
from slidedb.notation.move_columns import WrittenMoves, read_moves
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.sequences import MoveLists, legal_start, move_of_code, play
from slidedb.runtime.columns import from_numpy, from_texts
from slidedb.wording import function, option

_VERDICTS = get_args(GradeVerdict)
_SCHEMA = pa.schema(
    [
        *BOARD_FIELDS,
        ("verdict", pa.string()),
        ("correct", pa.bool_()),
        ("length", pa.int64()),
        ("distance", pa.int64()),
        ("first_wasted", pa.int64()),
        ("works_reversed", pa.bool_()),
        ("note", pa.string()),
        *MOVE_FIELDS,
        ERROR_FIELD,
    ]
)


def grade_batch(oracle: Oracle, batch: QuestionBatch, moves: Column) -> Answers:
    """A grade for each answer, or the reason why its board's distance is unknown."""
    graded = (_grade(oracle, questions, moves) for questions in batch.groups)
    return Answers.join([*batch.unread(_SCHEMA), *graded])


class _Replay:
    """What a list of moves does to each board. Moves are counted in the puzzle's metric."""

    def __init__(self, puzzle: Puzzle, boards: Array, moves: MoveLists) -> None:
        self.puzzle, self.boards = puzzle, boards
        self.legal = legal_start(boards, puzzle.size, moves)
        self.steps = self.legal.single_steps() if puzzle.metric == "single" else self.legal
        self.leaves_board = self.legal.counts < moves.counts

    def after(self, rows: Array, counts: Array) -> Array:
        """These boards, each after so many of its moves."""
        return play(self.boards[rows], self.puzzle.size, self.steps.part(rows, 0, counts))[0]

    def at_goal(self, chosen: Array, counts: Array) -> Array:
        """For all boards, whether one is chosen and is the goal after so many moves."""
        rows, found = np.flatnonzero(chosen), np.zeros(len(chosen), bool)
        found[rows] = (self.after(rows, counts[rows]) == self.puzzle.goal.cells).all(axis=1)
        return found

    def solves(self, chosen: Array) -> Array:
        return self.at_goal(chosen & ~self.leaves_board, self.steps.counts)


def _grade(oracle: Oracle, questions: Questions, column: Column) -> Answers:
    puzzle, boards, count = questions.puzzle, questions.relabelled, len(questions)
    written = read_moves(
        column, questions.rows, questions.boards, puzzle.size, questions.convention
    )
    distances, errors = oracle.distances(puzzle, boards)
    replay, reachable = _Replay(puzzle, boards, written.moves), distances >= 0
    lengths, unreadable = replay.steps.counts, _marked(written.unreadable, count)
    illegal = replay.leaves_board | _marked(written.stuck, count)
    is_list = ~(illegal | unreadable | written.no_solution)
    solved = replay.solves(is_list & reachable)
    optimal, impossible = solved & (lengths == distances), distances == UNREACHABLE
    reverse = _Replay(puzzle, boards, written.moves.opposite())
    reversible = reverse.solves(written.by_direction & reachable & ~solved)
    sound = _sound_moves(oracle, replay, np.where(optimal, 0, distances.clip(0)), errors)
    wasted = reachable & ~optimal & (illegal | (sound < lengths))

    cases = {
        "impossible": impossible,
        "optimal": optimal,
        "longer": solved,
        "illegal": illegal,
        "unreadable": unreadable,
    }
    verdicts = np.select(
        [*cases.values()], [*map(_VERDICTS.index, cases)], _VERDICTS.index("unsolved")
    )
    graded = ~_marked(errors, count)
    notes = _notes(questions, written, replay, reversible)
    for row, number in written.lone_numbers.items():
        if number == distances[row] and not solved[row]:
            notes[row] = (
                f"{number} is read as a tile, but it is the distance: "
                f"{function('evaluate')} scores lengths"
            )
    noted = from_numpy(np.arange(count), graded & (reachable | unreadable))
    return questions.answers(
        _SCHEMA,
        {int(questions.rows[place]): error for place, error in errors.items()},
        verdict=from_texts(_VERDICTS).take(from_numpy(verdicts, graded)),
        correct=from_numpy(solved | (impossible & written.no_solution), graded),
        length=from_numpy(lengths, graded & is_list),
        distance=from_numpy(distances, graded & reachable),
        first_wasted=from_numpy(sound + 1, graded & wasted),
        works_reversed=from_numpy(reversible, graded),
        note=from_texts(notes).take(noted),
    )


def _sound_moves(
    oracle: Oracle, replay: _Replay, distances: Array, errors: dict[int, SlideDBError]
) -> Array:
    """How many moves of each answer get nearer before the first that does not.

    Once an answer has left the shortest paths it cannot catch up, so bisection finds the place.
    """
    high = np.minimum(replay.steps.counts, distances)
    low: Array = high * replay.at_goal(high == distances, high)
    while len(rows := np.flatnonzero(low < high)):
        middle = (low[rows] + high[rows] + 1) // 2
        expected = distances[rows] - middle
        found, failures = oracle.distances(replay.puzzle, replay.after(rows, middle), expected)
        errors |= {int(rows[place]): error for place, error in failures.items()}
        on_course = found == expected
        low[rows[on_course]] = middle[on_course]
        high[rows[~on_course]] = middle[~on_course] - 1
    return low


def _notes(
    questions: Questions, written: WrittenMoves, replay: _Replay, reversible: Array
) -> list[str | None]:
    """Of several that apply to an answer, the last made here stands."""
    notes = dict.fromkeys(np.flatnonzero(written.no_solution).tolist(), "the board has a solution")
    notes |= written.unreadable
    off = np.flatnonzero(replay.leaves_board)
    codes = written.moves.codes[(written.moves.starts + replay.legal.counts)[off]]
    letters = map(move_of_code, (codes ^ (questions.convention == "tile")).tolist())
    no_room = (f"there is no room for {letter}" for letter in letters)
    made = replay.steps.counts.tolist()
    for row, why in (written.stuck | dict(zip(off.tolist(), no_room, strict=True))).items():
        notes[row] = f"move {made[row] + 1}: {why}"
    other = option("convention", "tile" if questions.convention == "blank" else "blank")
    advice = f"works with the directions reversed: try {other}"
    notes |= dict.fromkeys(np.flatnonzero(reversible).tolist(), advice)
    return list(map(notes.get, range(len(questions))))


def _marked(rows: Iterable[int], count: int) -> Array:
    marks = np.zeros(count, bool)
    marks[list(rows)] = True
    return marks
