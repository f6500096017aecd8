"""Exercises for a class: reading them, marking the class's file, and the totals."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.analysis.exercises import MAX_EXERCISES, Exercises, fault_in_exercises, grade_answers
from slidedb.analysis.grading import UNANSWERED, AccuracyCounter
from slidedb.answers.questions import QuestionBatch
from slidedb.api.request import Request
from slidedb.errors import InputError
from slidedb.notation.board_text import excerpt
from slidedb.notation.settings import RENUMBERED
from slidedb.notation.values import to_text
from slidedb.records.answered import passed_names, with_input
from slidedb.records.column_types import as_values
from slidedb.records.read.class_files import Pupil, is_empty, read_class
from slidedb.records.read.entries import Entries
from slidedb.records.read.exercise_names import ExerciseNames, label_text
from slidedb.records.read.reading import role_of
from slidedb.records.read.sources import Source
from slidedb.runtime.columns import from_numpy, from_texts, take
from slidedb.wording import option

_COUNTS = ("correct", "optimal", UNANSWERED, "unreadable")
_NEEDED = {"exercise", "line", "verdict", "correct", "distance", "note"}


def read_exercises(source: Source, request: Request) -> Exercises:
    """Each is numbered by its `id`, or else by its place. Raises for the first bad board."""
    request.settings.check_goal()
    ids: list[str] = []
    lines: list[int] = []
    batches: list[QuestionBatch] = []
    for entries in request.entries(source):
        lines += entries.lines.tolist()
        if len(lines) > MAX_EXERCISES:
            raise InputError(f"there are more than {MAX_EXERCISES:,} exercises, which is the limit")
        batch = entries.questions(request.settings)
        if batch.faults:
            first = min(batch.faults)
            raise fault_in_exercises(entries.lines[first], batch.faults[first])
        batches.append(batch)
        own = (column for name, column in entries.others.items() if role_of(name) == "id")
        ids += map(label_text, as_values(next(own, [None] * len(entries.lines))))
    if not lines:
        raise InputError("the exercises hold no boards")
    return Exercises.joined(_numbers(ids, lines), lines, batches)


def _numbers(ids: list[str], lines: list[int]) -> list[str]:
    if not any(ids):
        return [str(place + 1) for place in range(len(ids))]
    line_of: dict[str, int] = {}
    for name, line in zip(ids, lines, strict=True):
        if not name:
            raise fault_in_exercises(line, "it has no id, though others have")
        if name in line_of:
            raise fault_in_exercises(line, f"line {line_of[name]} has the id {excerpt(name)} too")
        line_of[name] = line
    return ids


def grade_class(source: Source, boards: Source, request: Request) -> pa.RecordBatch:
    """A record for each pupil and exercise. The pupil's own columns come before `exercise`."""
    if all(isinstance(each, str | os.PathLike) and str(each) == "-" for each in (source, boards)):
        raise InputError("the class and the " + option("exercises") + " cannot both be -")
    exercises = read_exercises(boards, request)
    pupils = read_class(source, ExerciseNames(exercises.ids))
    asked = np.array([place for pupil in pupils for place in pupil.answers])
    answers = [_answer(cell) for pupil in pupils for cell in pupil.answers.values()]
    with request.oracle() as oracle:
        graded = grade_answers(oracle, exercises, asked, answers)

    owners = [pupil for pupil in pupils for _ in pupil.answers]
    leading = {
        "exercise": take(from_texts(exercises.ids), asked),
        "moves": from_texts(None if answer is None else to_text(answer) for answer in answers),
    }
    if pupils[0].sheet is not None:
        leading = {"sheet": from_texts(pupil.sheet for pupil in owners), **leading}
    records = graded.records
    for at, (name, column) in enumerate(leading.items()):
        records = records.add_column(at, name, column)
    entries = _entries(owners, is_renumbered=bool(graded.numberings))
    (records,) = with_input(entries, [replace(graded, records=records)], request.settings)

    # Every record keeps its line, which tells two pupils of one name apart.
    names = records.column_names
    last = names.index("line")
    records = records.set_column(last, "line", from_numpy(entries.lines))
    first = names.index("exercise")
    return records.select(names[:first] + names[last + 1 :] + names[first : last + 1])


def _answer(cell: Any) -> Any:
    """None for an empty cell. A number or a date is taken as it is shown."""
    if is_empty(cell):
        return None
    if isinstance(cell, list | tuple | dict | np.ndarray):
        return cell
    text = label_text(cell)
    whole = text.removesuffix(".0")  # as a data frame saves a column of tiles that has a gap
    return whole if whole.isdigit() else text


def _entries(owners: list[Pupil], is_renumbered: bool) -> Entries:
    """The pupils' own columns, with a row for each answer."""
    names = dict.fromkeys(name for pupil in owners for name in pupil.about)
    others: dict[str, Any] = {name: [pupil.about.get(name) for pupil in owners] for name in names}
    lines = np.array([pupil.line for pupil in owners], np.int64)
    settings = {RENUMBERED: pa.nulls(len(owners))} if is_renumbered else {}
    return Entries(lines, [], settings, others, {})


def is_of_class(table: Any) -> bool:
    """Whether it has the columns of `grade_class`, in which `exercise` leads the grade."""
    names = table.column_names if isinstance(table, pa.Table) else []
    return set(names) >= _NEEDED and names.index("exercise") < names.index("verdict")


def marks(graded: pa.Table) -> dict[str, pa.Table]:
    """The totals of what `grade_table` gives with `exercises`: for `pupils`, and for `exercises`.

    >>> graded = grade_table({"name": ["Ann", "Bo"], "Q1": ["R", ""]}, exercises=["123456708"])
    >>> marks(graded)["pupils"].select(["name", "correct", "unanswered"]).to_pylist()
    [{'name': 'Ann', 'correct': 1, 'unanswered': 0}, {'name': 'Bo', 'correct': 0, 'unanswered': 1}]
    """
    if not is_of_class(graded):
        raise InputError("pass the table that `slidedb.grade_table()` gives with `exercises=`")
    about = graded.column_names[: graded.column_names.index("exercise")]
    place = [name for name in ("sheet", "line") if name in graded.column_names]
    return {
        "pupils": _totals(graded, place, ["line", *about], "exercises"),
        "exercises": _totals(graded, ["exercise"], ["exercise", "distance"], "pupils"),
    }


def _totals(graded: pa.Table, by: list[str], shown: list[str], counted: str) -> pa.Table:
    """A row for each value of the columns `by`, with the `shown` columns of its first record."""
    keys = list(zip(*(graded[name].to_pylist() for name in by), strict=True))
    counter = AccuracyCounter()
    counter.add_records(graded, keys)
    totals = counter.totals()
    first_rows: dict[Any, int] = {}
    for row, key in enumerate(keys):
        first_rows.setdefault(key, row)
    sums = _sums([totals[key] for key in first_rows], counted)
    table = take(graded.select(shown), np.array(list(first_rows.values()), np.int64))
    table = table.rename_columns(passed_names(shown, list(sums)))
    for name, column in sums.items():
        table = table.append_column(name, column)
    return table


def _sums(rows: list[Counter[str]], counted: str) -> Mapping[str, pa.Array]:
    sums = {name: np.array([row[name] for row in rows], np.int64) for name in ("answers", *_COUNTS)}
    answers = sums.pop("answers")
    accuracy = from_numpy(sums["correct"] / np.maximum(answers, 1), answers > 0)
    columns = {name: from_numpy(counts) for name, counts in sums.items()}
    return {counted: from_numpy(answers), **columns, "accuracy": accuracy}
