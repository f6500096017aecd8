"""The verdict on one answer, and the totals of many."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import Convention, Metric

GradeVerdict = Literal["optimal", "longer", "unsolved", "illegal", "unreadable", "impossible"]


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


def grade_of(record: dict[str, Any]) -> Grade:
    return Grade(**{name: record[name] for name in Grade.__match_args__})


class AccuracyCounter:
    """Sums up grades as they stream past."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int | None, bool, str]] = Counter()

    def add(self, grades: Iterable[tuple[int | None, bool, str]]) -> None:
        """Each grade is its distance, whether it is correct, and its verdict."""
        self._counts.update(grades)

    def add_records(self, records: Any) -> None:
        """The same for an Arrow batch or table. A record with an error has no verdict."""
        columns = (records[name].to_pylist() for name in ("distance", "correct", "verdict"))
        self.add(grade for grade in zip(*columns, strict=True) if grade[2])

    def by_distance(self) -> list[Accuracy]:
        answers, correct, optimal = (Counter[int | None]() for _ in range(3))
        for (distance, is_correct, verdict), count in self._counts.items():
            answers[distance] += count
            correct[distance] += count * is_correct
            optimal[distance] += count * (verdict == "optimal")
        distances = sorted(answers, key=lambda at: (at is None, at))
        return [Accuracy(at, answers[at], correct[at], optimal[at]) for at in distances]
