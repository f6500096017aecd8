"""Grading answers: replay the moves, compare them with the true distance, and sum up."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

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
from slidedb.dataset.read.table import UNREACHABLE
from slidedb.errors import SlideDBError
from slidedb.notation.board_columns import Column
from slidedb.notation.move_columns import WrittenMoves, other_convention
from slidedb.puzzle.arrays import Array, marked
from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import Convention, Metric, MoveLists
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.columns import from_numpy, from_texts, only_where
from slidedb.wording import function

GradeVerdict = Literal["optimal", "longer", "unsolved", "illegal", "unreadable", "impossible"]
_VERDICTS = get_args(GradeVerdict)
UNANSWERED = "unanswered"  # the verdict on an empty cell of a class file
_NULL = 'the answer is null, which may mean no moves, "no solution" or no reply'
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


@dataclass(frozen=True, slots=True)
class Grade:
    """The verdict on one answer. Moves are counted in `metric`."""

    board: Board
    goal: Board
    metric: Metric
    convention: Convention
    verdict: GradeVerdict
    correct: bool
    length: int | None
    """The number of moves. None unless the answer is a list of legal moves."""
    distance: int | None
    """The fewest moves possible. None for an unreachable board."""
    first_wasted: int | None
    """The first move, from 1, that is illegal or does not get nearer."""
    works_reversed: bool
    """Whether a wrong answer solves the board once every letter is read the other way."""
    note: str | None


@dataclass(frozen=True)
class Accuracy:
    """The answers to the boards at one distance, or for None to the unreachable ones."""

    distance: int | None
    answers: int
    correct: int
    optimal: int
    unreadable: int = field(default=0, repr=False, compare=False)
    """Those of the wrong answers that could not be read, which may be no fault of theirs."""
    left_out: int = field(default=0, repr=False, compare=False)
    """The rows of the whole input with an error and no grade: the same at each distance."""
    unanswered: int = field(default=0, repr=False, compare=False)
    """Those of the wrong answers that are empty cells of a class file."""


def grade_of(record: dict[str, Any]) -> Grade:
    return Grade(**{name: record[name] for name in Grade.__match_args__})


def grade_batch(oracle: Oracle, batch: QuestionBatch, moves: Column) -> Answers:
    """A grade for each answer, or the reason why its board's distance is unknown."""
    graded = (_grade(oracle, questions, moves) for questions in batch.groups)
    return Answers.join([*batch.unread(_SCHEMA), *graded])


class _Replay:
    """What a list of moves does to each board. Moves are counted in the puzzle's metric."""

    def __init__(self, puzzle: Puzzle, boards: Array, moves: MoveLists) -> None:
        self.puzzle, self.boards = puzzle, boards
        self.legal = puzzle.legal_start(boards, moves)
        self.steps = puzzle.counted(self.legal)
        self.leaves_board = self.legal.counts < moves.counts

    def after(self, rows: Array, counts: Array) -> Array:
        """These boards, each after so many of its moves."""
        return self.puzzle.play(self.boards[rows], self.steps.part(rows, 0, counts))

    def at_goal(self, chosen: Array, counts: Array) -> Array:
        """For all boards, whether one is chosen and is the goal after so many moves."""
        rows, found = np.flatnonzero(chosen), np.zeros(len(chosen), bool)
        found[rows] = self.puzzle.are_goals(self.after(rows, counts[rows]))
        return found

    def solves(self, chosen: Array) -> Array:
        return self.at_goal(chosen & ~self.leaves_board, self.steps.counts)


def _grade(oracle: Oracle, questions: Questions, column: Column) -> Answers:
    written = questions.read_moves(column)
    distances, errors = oracle.distances(questions.puzzle, questions.relabelled)
    return judge(oracle, questions, written, distances, errors)


def judge(
    oracle: Oracle,
    questions: Questions,
    written: WrittenMoves,
    distances: Array,
    errors: dict[int, SlideDBError],
) -> Answers:
    """The grades, once the answers are read and the boards' distances, or errors, are known."""
    puzzle, boards, count = questions.puzzle, questions.relabelled, len(questions)
    reachable = distances >= 0
    impossible = distances == UNREACHABLE

    replay = _Replay(puzzle, boards, written.moves)
    lengths = replay.steps.counts
    illegal = replay.leaves_board | marked(written.stuck, count)
    is_list = ~(illegal | marked(written.unreadable, count) | written.no_solution)
    solved = replay.solves(is_list & reachable)
    # A doubtful reading stands only if it solves the board, which it would not do by chance.
    doubts = written.doubts | dict.fromkeys(written.nulls, _NULL)
    unread = {row: why for row, why in doubts.items() if not solved[row]} | written.unreadable
    unreadable = marked(unread, count)
    illegal &= ~unreadable
    is_list &= ~unreadable
    optimal = solved & (lengths == distances)

    reverse = _Replay(puzzle, boards, written.other_way)
    reversible = reverse.solves(written.by_direction & reachable & ~solved)
    to_follow = np.where(reachable & ~optimal, distances, 0)  # the others have no wasted move
    sound = _sound_moves(oracle, replay, to_follow, errors)
    wasted = reachable & ~optimal & ~unreadable & (illegal | (sound < lengths))

    cases = {
        "impossible": impossible,
        "optimal": optimal,
        "longer": solved,
        "illegal": illegal,
        "unreadable": unreadable,
    }
    codes = [_VERDICTS.index(verdict) for verdict in cases]  # the first that holds is taken
    verdicts = np.select(list(cases.values()), codes, default=_VERDICTS.index("unsolved"))
    graded = ~marked(errors, count)
    notes = _notes(questions, written, replay, reversible) | unread
    for row, number in written.lone_numbers.items():
        if number == distances[row] and not solved[row]:
            advice = function("evaluate") + " scores lengths"
            notes[row] = f"{number} is read as a tile, but it is the distance: " + advice
    return questions.answers(
        _SCHEMA,
        errors,
        verdict=from_texts(_VERDICTS).take(from_numpy(verdicts, graded)),
        correct=from_numpy(solved | (impossible & written.no_solution), graded),
        length=from_numpy(lengths, graded & is_list),
        distance=from_numpy(distances, graded & reachable),
        first_wasted=from_numpy(sound + 1, graded & wasted),
        works_reversed=from_numpy(reversible, graded),
        note=only_where(questions.notes(notes), graded & (reachable | unreadable)),
    )


def _sound_moves(
    oracle: Oracle, replay: _Replay, distances: Array, errors: dict[int, SlideDBError]
) -> Array:
    """How many moves of each answer get nearer before the first that does not.

    Once an answer has left the shortest paths it cannot catch up, so bisection finds the place.
    """
    high = np.minimum(replay.steps.counts, distances)
    arrives = replay.at_goal(high == distances, high)  # then all moves up to there are sound
    low: Array = np.where(arrives, high, 0)
    while (low < high).any():
        rows = np.flatnonzero(low < high)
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
) -> dict[int, str]:
    """Of several that apply to an answer, the last made here stands."""
    notes = dict.fromkeys(np.flatnonzero(written.no_solution).tolist(), "the board has a solution")
    off = np.flatnonzero(replay.leaves_board)
    first_illegal = written.moves.starts[off] + replay.legal.counts[off]
    codes = written.moves.codes[first_illegal]
    letters = questions[off].spell(MoveLists.singly(codes)).to_pylist()
    stuck = dict(written.stuck)
    for row, letter in zip(off.tolist(), letters, strict=True):
        stuck[row] = f"there is no room for {letter}"
    made = replay.steps.counts.tolist()
    for row, why in stuck.items():
        notes[row] = f"move {made[row] + 1}: " + why
    advice = "works with the directions reversed: try " + other_convention(questions.convention)
    notes |= dict.fromkeys(np.flatnonzero(reversible).tolist(), advice)
    return notes


class AccuracyCounter:
    """Sums up grades as they stream past, under a key such as the distance or a student's name."""

    def __init__(self) -> None:
        # By key, whether it is correct, the verdict, and whether it has a note.
        self._counts: Counter[tuple[Any, bool, str, bool]] = Counter()
        self.left_out = 0  # the rows with an error

    def add_grades(self, grades: Iterable[Grade | SlideDBError]) -> None:
        """Objects, by distance."""
        for grade in grades:
            if isinstance(grade, Grade):
                noted = grade.note is not None
                self._counts[grade.distance, grade.correct, grade.verdict, noted] += 1
            else:
                self.left_out += 1

    def add_records(
        self, records: pa.RecordBatch | pa.Table, keys: list[Any] | None = None
    ) -> None:
        """Records, by distance or by `keys`. One with an error has no verdict."""
        keys = records["distance"].to_pylist() if keys is None else keys
        columns = records["correct"], records["verdict"], records["note"].is_valid()
        grades = zip(keys, *(column.to_pylist() for column in columns), strict=True)
        self._counts.update(grade for grade in grades if grade[2])
        self.left_out += records["verdict"].null_count

    def totals(self) -> dict[Any, Counter[str]]:
        """For each key, in the order met, the counts that `Accuracy` names."""
        totals: dict[Any, Counter[str]] = defaultdict(Counter)
        for (key, correct, verdict, noted), count in self._counts.items():
            # The answer to an unreachable board has a note only if it cannot be read.
            unreadable = verdict == "unreadable" or (verdict == "impossible" and noted)
            totals[key].update(
                answers=count,
                correct=count if correct else 0,
                optimal=count if verdict == "optimal" else 0,
                unreadable=count if unreadable else 0,
                unanswered=count if verdict == UNANSWERED else 0,
            )
        return totals

    def by_distance(self) -> list[Accuracy]:
        totals = self.totals()
        unreachable_last = sorted(totals, key=lambda distance: (distance is None, distance))
        return [
            Accuracy(distance, **totals[distance], left_out=self.left_out)
            for distance in unreachable_last
        ]
