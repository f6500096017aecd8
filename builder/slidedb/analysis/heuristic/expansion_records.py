"""The counts of expansions for a batch of boards, as records that say what they mean."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.analysis.heuristic.estimators import Estimator
from slidedb.analysis.heuristic.expansions import Expansions, count_expansions
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import BOARD_FIELDS, ERROR_FIELD, Answers, QuestionBatch, Questions
from slidedb.errors import InputError, NoRoomError, SlideDBError
from slidedb.puzzle.arrays import rows_by_value
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.columns import from_numpy, from_texts
from slidedb.runtime.progress import Progress

_FIGURES = {
    "reachable": np.bool_,
    "distance": np.int64,
    "surely_expanded": np.int64,
    "possibly_expanded": np.int64,
    "at_least": np.int64,
    "at_most": np.int64,
    "admissible": np.bool_,
    "consistent": np.bool_,
    "exhaustive": np.bool_,
}
_SCHEMA = pa.schema(
    [
        *BOARD_FIELDS,
        ("metric", pa.string()),
        ("heuristic", pa.string()),
        *((name, pa.from_numpy_dtype(kind)) for name, kind in _FIGURES.items()),
        ("note", pa.string()),
        ERROR_FIELD,
    ]
)


class ExpansionCounter:
    """Answers batches with one heuristic. Its failure on one puzzle costs no other."""

    def __init__(
        self,
        name: str,
        estimator_for: Callable[[Puzzle], AbstractContextManager[Estimator]],
        progress: Progress,
    ) -> None:
        self._name, self._estimator_for, self._progress = name, estimator_for, progress
        self._done = 0
        self._has_loaded = False
        self._failure: SlideDBError | None = None

    def answers(self, oracle: Oracle, batch: QuestionBatch) -> Answers:
        pieces = [
            _records(questions, self._counts(oracle, questions)) for questions in _by_goal(batch)
        ]
        return _joined(batch, self._name, pieces)

    def require_estimator(self) -> None:
        """Afterwards. A heuristic that suits no puzzle at all is one error, and not one a row."""
        if self._failure and not self._has_loaded:
            raise self._failure

    def _counts(self, oracle: Oracle, questions: Questions) -> list[Expansions]:
        puzzle = puzzle_of(questions.goals[questions.goal_of[0]], questions.metric)
        found, missing = {}, Expansions()
        try:
            with self._estimator_for(puzzle) as estimator:
                self._has_loaded = True
                counted = count_expansions(puzzle, questions.boards, estimator.estimate, oracle)
                for place, counts in counted:
                    found[place] = counts
                    self._done += 1
                    self._progress("Counting", self._done, None)
        except (InputError, NoRoomError) as error:
            self._failure = self._failure or error
            missing = Expansions(error=error)
        return [found.get(place, missing) for place in range(len(questions))]


def failed_batch(name: str, error: SlideDBError, oracle: Oracle, batch: QuestionBatch) -> Answers:
    """The records of a heuristic that gave no answers."""
    failed = Expansions(error=error)
    pieces = [_records(questions, [failed] * len(questions)) for questions in batch.groups]
    return _joined(batch, name, pieces)


def _by_goal(batch: QuestionBatch) -> Iterator[Questions]:
    """A heuristic sees the tiles' own numbers, so no board is relabelled for another goal."""
    for group in batch.groups:
        yield from map(group.__getitem__, rows_by_value(group.goal_of))


def _joined(batch: QuestionBatch, name: str, pieces: list[Answers]) -> Answers:
    """With the faulty rows, which name the heuristic too."""
    joined = Answers.join([*batch.unread(_SCHEMA), *pieces])
    at = joined.records.column_names.index("heuristic")
    records = joined.records.set_column(at, "heuristic", from_texts([name] * len(joined.rows)))
    return Answers(joined.rows, records, joined.errors, joined.numberings)


def _records(questions: Questions, found: list[Expansions]) -> Answers:
    columns = {
        name: _column([getattr(counts, name) for counts in found], kind)
        for name, kind in _FIGURES.items()
    }
    errors = {place: counts.error for place, counts in enumerate(found) if counts.error}
    return questions.answers(_SCHEMA, errors, note=from_texts(map(_note, found)), **columns)


def _column(values: list[Any], kind: type) -> pa.Array:
    present = np.array([value is not None for value in values])
    return from_numpy(np.array([value or 0 for value in values], kind), present)


def _note(counts: Expansions) -> str | None:
    """What the figures mean, where that is not the usual."""
    if counts.distance is None:
        return None
    faults = []
    if not counts.admissible:
        faults.append("not admissible")
    if not counts.consistent:
        faults.append("not consistent")
    if not counts.zero_at_goals:
        faults.append("not 0 at a goal")
    sentences = []
    if faults:
        sentences += [
            f"The heuristic is {' and '.join(faults)}, "
            "so surely_expanded and possibly_expanded are no bounds on A*.",
            "If A* reopens states, at_least and at_most bound the distinct ones that it expands.",
        ]
    if not counts.consistent:
        sentences.append("It may expand a state more than once.")
    if not counts.admissible or not counts.zero_at_goals:
        sentences.append("Its path may not be a shortest one.")
    if not counts.exhaustive:
        searched = "Only the states that A* could meet were searched, so "
        if counts.consistent:
            doubt = "surely_expanded and possibly_expanded are exact only if the heuristic is "
            sentences.append(searched + doubt + "consistent on the others too.")
        else:
            sentences.append(searched + "surely_expanded and possibly_expanded may be too low.")
    return " ".join(sentences) or None
