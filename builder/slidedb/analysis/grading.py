"""Grading answers: replay the moves, then compare them with the true distance."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np

from slidedb.answers.oracle import Oracle, places_by_puzzle
from slidedb.dataset.read.lookup import UNREACHABLE
from slidedb.errors import IllegalMoveError, MalformedMovesError, SlideDBError
from slidedb.notation.move_text import MovesLike, blank_move, parse_moves
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import DIRECTIONS, Convention, Metric, route

GradeVerdict = Literal["optimal", "longer", "unsolved", "illegal", "unreadable", "impossible"]
Answer = tuple[Board, Puzzle, MovesLike, Convention]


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


@dataclass(slots=True)
class _Replay:
    """What an answer does, before the distance is known."""

    verdict: Literal["solved", "unsolved", "illegal", "unreadable", "no solution"]
    length: int | None = None
    trail: list[tuple[int, ...]] = field(default_factory=list)  # the board after each move
    note: str | None = None


def grade_answers(oracle: Oracle, answers: Sequence[Answer]) -> list[Grade | SlideDBError]:
    """A grade for each answer, or the reason why its board's distance is unknown."""
    grades: dict[int, Grade | SlideDBError] = {}
    for puzzle, places in places_by_puzzle(answer[1] for answer in answers).items():
        group = [answers[place] for place in places]
        distances = oracle.distances(puzzle, stack([answer[0] for answer in group], puzzle.size))
        replays = [
            _replay(answer, distance if isinstance(distance, int) else 0)
            for answer, distance in zip(group, distances, strict=True)
        ]
        sound = _sound_moves(oracle, puzzle, replays, distances)
        for place, replay, distance, moves in zip(places, replays, distances, sound, strict=True):
            if isinstance(distance, SlideDBError):
                grades[place] = distance
            elif isinstance(moves, SlideDBError):
                grades[place] = moves
            else:
                grades[place] = _grade(answers[place], replay, distance, moves)
    return [grades[place] for place in range(len(answers))]


class AccuracyCounter:
    """Sums up grades as they stream past."""

    def __init__(self, grades: Iterable[Grade] = ()) -> None:
        self._counts: Counter[tuple[int | None, bool, bool]] = Counter()
        for grade in grades:
            self.add(grade)

    def add(self, grade: Grade) -> None:
        self._counts[grade.distance, grade.correct, grade.verdict == "optimal"] += 1

    def by_distance(self) -> list[Accuracy]:
        rows = []
        for at in sorted({key[0] for key in self._counts}, key=lambda at: (at is None, at)):
            optimal = self._counts[at, True, True]
            correct = optimal + self._counts[at, True, False]
            rows.append(Accuracy(at, correct + self._counts[at, False, False], correct, optimal))
        return rows


def _replay(answer: Answer, keep: int) -> _Replay:
    """Play the answer, keeping the first `keep` boards: no later move can be the first wasted."""
    board, puzzle, written, convention = answer
    try:
        tokens = parse_moves(written, convention)
    except MalformedMovesError as error:
        return _Replay("unreadable", note=str(error))
    if tokens is None:
        return _Replay("no solution")
    size, single = board.size, puzzle.metric == "single"
    cells, blank, length = list(board.cells), board.blank, 0
    trail: list[tuple[int, ...]] = []
    by_letter = _single_steps(size, convention)
    for token in tokens:
        try:
            visited = by_letter[blank].get(token) or _route(cells, size, token, convention)
        except IllegalMoveError as error:
            return _Replay("illegal", length, trail, f"move {length + 1}: {error}")
        for cell in visited:
            cells[blank], cells[cell], blank = cells[cell], 0, cell
            if single or cell == visited[-1]:
                length += 1
                if length <= keep:
                    trail.append(tuple(cells))
    return _Replay("solved" if tuple(cells) == puzzle.goal.cells else "unsolved", length, trail)


def _route(cells: list[int], size: Size, token: str, convention: Convention) -> tuple[int, ...]:
    """The cells that the move takes the blank to."""
    visited = route(size, cells.index(0), blank_move(cells, size, token, convention))
    if not visited:
        raise IllegalMoveError(f"there is no room for {token}")
    return tuple(visited[1:])


@lru_cache(maxsize=16)
def _single_steps(size: Size, convention: Convention) -> list[dict[str, tuple[int, ...]]]:
    """`_route` for each blank cell and plain letter, which nearly all answers consist of."""
    moves = {letter: blank_move((), size, letter, convention) for letter in DIRECTIONS}
    return [
        {letter: (to[1],) for letter, move in moves.items() if (to := route(size, blank, move))}
        for blank in range(size.cells)
    ]


def _sound_moves(
    oracle: Oracle, puzzle: Puzzle, replays: list[_Replay], distances: list[int | SlideDBError]
) -> list[int | SlideDBError]:
    """How many moves of each answer get nearer before the first that does not.

    Once an answer has left the shortest paths it cannot catch up, so bisection finds the place.
    """
    starts = np.array([distance if isinstance(distance, int) else 0 for distance in distances])
    high = np.array([len(replay.trail) for replay in replays])
    low = high * [replay.trail[-1:] == [puzzle.goal.cells] for replay in replays]
    failures: dict[int, SlideDBError] = {}
    while len(rows := np.flatnonzero(low < high)):
        middle = (low[rows] + high[rows] + 1) // 2
        steps = zip(rows.tolist(), middle.tolist(), strict=True)
        boards = np.array([replays[row].trail[step - 1] for row, step in steps], np.uint8)
        expected = starts[rows] - middle
        found = oracle.distances(puzzle, boards, expected)
        failures |= {
            int(r): f for r, f in zip(rows, found, strict=True) if isinstance(f, SlideDBError)
        }
        on_course = np.array(found, object) == expected
        low[rows[on_course]] = middle[on_course]
        high[rows[~on_course]] = middle[~on_course] - 1
    return [failures.get(row, moves) for row, moves in enumerate(low.tolist())]


def _grade(answer: Answer, replay: _Replay, distance: int, sound: int) -> Grade:
    board, puzzle, written, convention = answer
    asked = (board, puzzle.goal, puzzle.metric, convention)
    length = None if replay.verdict == "illegal" else replay.length
    if distance == UNREACHABLE:
        correct = replay.verdict == "no solution"
        return Grade(*asked, "impossible", correct, length, None, None, False, None)
    verdict: GradeVerdict
    note, reversible = replay.note, False
    if replay.verdict == "solved":
        verdict = "optimal" if length == distance else "longer"
    elif replay.verdict == "no solution":
        verdict, note = "unsolved", "the board has a solution"
    else:
        verdict = replay.verdict
        other: Convention = "tile" if convention == "blank" else "blank"
        if verdict != "unreadable" and convention != "number":
            reversible = _replay((board, puzzle, written, other), 0).verdict == "solved"
        if reversible:
            note = f"works with the directions reversed: try --moves {other}"
    wasted = sound + 1 if verdict == "illegal" or sound < (length or 0) else None
    return Grade(
        *asked, verdict, replay.verdict == "solved", length, distance, wasted, reversible, note
    )
