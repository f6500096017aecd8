"""The verdict on one answer, and the totals of many."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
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
    unreadable: int = field(default=0, repr=False, compare=False)
    """Those of the wrong answers that could not be read, which may be no fault of theirs."""


def grade_of(record: dict[str, Any]) -> Grade:
    return Grade(**{name: record[name] for name in Grade.__match_args__})


class AccuracyCounter:
    """Sums up grades as they stream past, under a key such as the distance or a student's name."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[Any, bool, str, bool]] = Counter()

    def add(self, grades: Iterable[tuple[Hashable, bool, str, bool]]) -> None:
        """Each grade is its key, whether it is correct, its verdict, and whether it has a note."""
        self._counts.update(grades)

    def add_records(self, records: Any, keys: list[Any] | None = None) -> None:
        """The same for an Arrow batch or table. A record with an error has no verdict."""
        keys = records["distance"].to_pylist() if keys is None else keys
        columns = records["correct"], records["verdict"], records["note"].is_valid()
        grades = zip(keys, *(column.to_pylist() for column in columns), strict=True)
        self.add(grade for grade in grades if grade[2])

    def totals(self) -> dict[Any, Counter[str]]:
        """For each key, in the order met, the counts that `Accuracy` names."""
        totals: dict[Any, Counter[str]] = defaultdict(Counter)
        for (key, correct, verdict, noted), count in self._counts.items():
            # The answer to an unreachable board has a note only if it cannot be read.
            unreadable = verdict == "unreadable" or (verdict == "impossible" and noted)
            totals[key].update(
                answers=count,
                correct=count * correct,
                optimal=count * (verdict == "optimal"),
                unreadable=count * unreadable,
            )
        return totals

    def by_distance(self) -> list[Accuracy]:
        totals = self.totals()
        return [Accuracy(at, **totals[at]) for at in sorted(totals, key=lambda d: (d is None, d))]
