"""Numbered boards, and the grades of many answers to each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.analysis.grading import UNANSWERED, judge
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import Answers, QuestionBatch, Questions
from slidedb.answers.solving import Solving
from slidedb.errors import InputError, SlideDBError, message_of
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.runtime.columns import from_numpy, only_where, text_scalar

MAX_EXERCISES = 1_000

# What a spreadsheet makes of tile numbers such as `8-5-2`, `8/5`, `8:5`, `8,5` and `8,523`.
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE_OR_NUMBER = re.compile(
    r"\d{4}-\d\d-\d\d(?:[ T][\d:.]++)?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|0\d)|0\d[-/.]\d\d?[-/.]\d\d"
    rf"|\d\d?[-. ]++{_MONTH}(?:[-. ]++\d++)?|{_MONTH}[-. ]++\d++|\d\d?:\d\d(?::\d\d)?(?: [ap]m)?"
    r"|\d++\.\d++|\d[\d.,]*+e\+?\d++|\d{2,}",
    re.IGNORECASE,
)
_CHANGED = (
    "a spreadsheet may have turned this answer into a number or a date: "
    "format the column as text, and type it again"
)


@dataclass(frozen=True)
class Exercises:
    """Boards that are all sound, each with its id and its line in the source."""

    ids: list[str]
    lines: list[int]
    groups: list[Questions]  # whose rows are places in those lists

    @classmethod
    def joined(cls, ids: list[str], lines: list[int], batches: list[QuestionBatch]) -> "Exercises":
        groups, done = [], 0
        names_rules = any(batch.names_rules for batch in batches)
        for batch in batches:
            for group in batch.groups:
                groups.append(replace(group, rows=group.rows + done, names_rules=names_rules))
            done += len(batch.written)
        return cls(ids, lines, groups)

    def batch(self) -> QuestionBatch:
        first = self.groups[0]
        return QuestionBatch(self.ids, self.groups, {}, first.audience, first.names_rules)

    def solutions(self, oracle: Oracle) -> list[str | None]:
        """The first shortest path of each, or None if there is none."""
        moves: list[str | None] = []
        for answers in Solving(oracle)(self.batch()):
            self.require_solved(answers.errors)
            moves += answers.records["moves"].to_pylist()
        return moves

    def require_solved(self, errors: Mapping[int, SlideDBError]) -> None:
        """The errors are by exercise. One with no known distance has no key and no marks."""
        if errors:
            first = min(errors)
            raise fault_in_exercises(self.lines[first], errors[first])


def fault_in_exercises(line: int, fault: object) -> InputError:
    cause = fault if isinstance(fault, str) else message_of(fault)
    return InputError(f"line {line} of the exercises: " + cause)


def grade_answers(
    oracle: Oracle, exercises: Exercises, asked: Array, answers: Sequence[Any]
) -> Answers:
    """A grade for each answer, to the exercise whose place `asked` gives. None is no answer."""
    moves = ["" if _is_no_move(answer) else answer for answer in answers]
    pieces = []
    for group in exercises.groups:
        rows = np.flatnonzero(np.isin(asked, group.rows))
        if not len(rows):
            continue
        used, chosen = np.unique(group.rows.searchsorted(asked[rows]), return_inverse=True)
        once = group[used]
        oracle.table(group.puzzle, len(rows))  # wrong answers are looked up too, so one may pay
        distances, errors = oracle.distances(once.puzzle, once.relabelled)
        exercises.require_solved(once.by_row(errors))

        questions = replace(once[chosen], rows=rows)
        written = questions.read_moves(moves)
        for place, row in enumerate(rows.tolist()):
            if _may_be_changed(moves[row], group.size):
                notes = written.unreadable if place in written.unreadable else written.doubts
                notes[place] = _CHANGED
        pieces.append(judge(oracle, questions, written, distances[chosen], {}))
    graded = Answers.join(pieces)
    is_given = np.array([answer is not None for answer in answers])
    return replace(graded, records=_with_unanswered(graded.records, is_given))


def _is_no_move(answer: object) -> bool:
    """Since an empty cell is no answer, the sheet asks for a dash where a board is solved."""
    return answer is None or (isinstance(answer, str) and answer in ("-", "\u2013", "\u2014"))


def _may_be_changed(answer: object, size: Size) -> bool:
    if not isinstance(answer, str) or not _DATE_OR_NUMBER.fullmatch(answer):
        return False
    return not (len(answer) == 2 and int(answer) < size.cells)  # which is one tile


def _with_unanswered(records: pa.RecordBatch, is_given: Array) -> pa.RecordBatch:
    """An empty cell was graded as no moves, which would be right for a solved board."""
    given = from_numpy(is_given)
    columns = dict(zip(records.column_names, records.columns, strict=True))
    columns["verdict"] = pc.if_else(given, columns["verdict"], text_scalar(UNANSWERED))
    columns["correct"] = pc.and_(given, columns["correct"])
    columns["length"] = only_where(columns["length"], is_given)
    return pa.RecordBatch.from_arrays(list(columns.values()), schema=records.schema)
