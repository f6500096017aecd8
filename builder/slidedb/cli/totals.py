"""The totals below the records of `grade` and `evaluate`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import pyarrow as pa

from slidedb.analysis.evaluation import ScoreCounter
from slidedb.analysis.grading import UNANSWERED, AccuracyCounter
from slidedb.cli.notes import note
from slidedb.notation.values import to_text
from slidedb.records.answered import group_column
from slidedb.records.dialect import table_cell
from slidedb.records.write.destination import Destination
from slidedb.runtime.columns import python_values

Sums = TypeVar("Sums")

_WIDEST_CELL = 40

# The heading and the format of each score.
_SCORES = {
    "boards": ("boards", ","),
    "mean_absolute_error": ("mean absolute error", ".3f"),
    "exact_share": ("exact", ".1%"),
    "overestimates": ("overestimates", ","),
    "optimal_share": ("optimal moves", ".1%"),
    "unreadable": ("unreadable", ","),
}
# For each share or mean, the count of the boards that are not in it.
_LEFT_OUT_OF = {
    "mean_absolute_error": "without_distance_error",
    "exact_share": "without_distance",
    "optimal_share": "without_move",
}


class Totals(ABC):
    """Sums up records as they stream past: by distance, and by the column that `by` names."""

    def __init__(self, by: str | None) -> None:
        self._by = by

    def counting(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """The same batches, each added as it passes."""
        for batch in batches:
            self._add(batch)
            yield batch

    def write(self, destination: Destination) -> None:
        """As comments below text, and otherwise as a note, which keeps a program's input clean."""
        lines = self._lines()
        if destination.is_text and destination.path is None:
            destination.write(f"# {line}".rstrip() + "\n" for line in ["", *lines])
        else:
            note("\n".join(lines))

    @abstractmethod
    def _add(self, batch: pa.RecordBatch) -> None: ...

    @abstractmethod
    def _lines(self) -> list[str]: ...


class GradeTotals(Totals):
    """How many answers are correct and optimal, and how many may only have been misread."""

    def __init__(self, by: str | None) -> None:
        super().__init__(by)
        self._by_distance = AccuracyCounter()
        self._by_group = AccuracyCounter()
        self._reversible = 0

    def _add(self, batch: pa.RecordBatch) -> None:
        self._by_distance.add_records(batch)
        if self._by:
            keys = group_column(batch, self._by).to_pylist()
            self._by_group.add_records(batch, list(map(_label, keys)))
        self._reversible += batch["works_reversed"].true_count

    def _lines(self) -> list[str]:
        totals = self._by_distance.totals()
        left_out = _counted("Rows left out, since they have an error", self._by_distance.left_out)
        if not totals:
            return ["No answer could be graded.", *left_out]
        overall = sum(totals.values(), Counter[str]())
        lines = self._tables(_in_order(totals, overall), overall)
        if self._by:
            lines += ["", *_grade_table(self._by, self._by_group.totals(), overall)]
        if overall["unreadable"]:
            lines.append(
                f"Unreadable answers: {overall['unreadable']:,}. "
                "They count as wrong, but may be right: see their notes."
            )
        lines += left_out
        if self._reversible:
            lines += [
                f"Wrong answers that work with the directions reversed: {self._reversible:,}.",
                "--moves says whether letters give the way of the blank or of the tile.",
            ]
        return lines

    def _tables(self, by_distance: dict[str, Counter[str]], overall: Counter[str]) -> list[str]:
        return _grade_table("distance", by_distance, overall)


class ClassTotals(GradeTotals):
    """The same for a class, with the tables of `marks` in place of the one by distance."""

    def __init__(self, by: str | None, marks: Mapping[str, pa.Table]) -> None:
        super().__init__(by)
        self._marks = marks

    def _tables(self, by_distance: dict[str, Counter[str]], overall: Counter[str]) -> list[str]:
        pupils, exercises = (_marks_table(table, overall) for table in self._marks.values())
        return [*pupils, "", *exercises]


def _marks_table(table: pa.Table, overall: Counter[str]) -> list[str]:
    columns = []
    for name in table.column_names:
        if name == "unreadable" and not overall[name]:
            continue
        values = python_values(table[name])
        if name == "accuracy":
            cells = ["" if share is None else f"{share:.1%}" for share in values]
        elif name == "distance":
            cells = ["unreachable" if value is None else str(value) for value in values]
        else:
            cells = [_shortened(to_text(value)) for value in values]
        columns.append([_shortened(name), *cells])
    return _aligned(list(map(list, zip(*columns, strict=True))), narrowest=0)


def _shortened(text: str) -> str:
    """A remark in the class file must not widen every line. The records have all of it."""
    return table_cell(text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 3]}...")


class ScoreTotals(Totals):
    """How near the predicted distances are, and how often the predicted moves are optimal."""

    def __init__(self, by: str | None) -> None:
        super().__init__(by)
        self._by_distance = ScoreCounter()
        self._by_group = ScoreCounter()

    def _add(self, batch: pa.RecordBatch) -> None:
        self._by_distance.add(batch, batch["distance"])
        if self._by:
            self._by_group.add(batch, group_column(batch, self._by))

    def _lines(self) -> list[str]:
        overall = self._by_distance.overall()
        scores = self._by_distance.scores()
        by_distance = {distance: row for distance, row in scores.items() if row["boards"]}
        lines = _score_table("distance", _in_order(by_distance, overall), overall)
        if self._by:
            groups = {_label(key): scores for key, scores in self._by_group.scores().items()}
            lines += ["", *_score_table(self._by, groups, overall)]
        return lines + _what_scores_leave_out(overall)


def _what_scores_leave_out(overall: dict[str, Any]) -> list[str]:
    lines = _counted(
        "Unreadable, null or infinite predictions, counted as wrong", overall["unreadable"]
    )
    lines += _counted("Rows left out, with an error or no prediction", overall["left_out"])
    for score, count in _LEFT_OUT_OF.items():
        if overall[score] is not None:
            lines += _counted(f"Boards left out of '{_SCORES[score][0]}'", overall[count])
    return lines


def _counted(what: str, count: int) -> list[str]:
    """A line, unless there is nothing to tell."""
    return [f"{what}: {count:,}."] if count else []


def _grade_table(title: str, totals: dict[str, Counter[str]], overall: Counter[str]) -> list[str]:
    names = ["answers", "correct", "optimal", "accuracy"]
    names += [name for name in (UNANSWERED, "unreadable") if overall[name]]
    rows = [[title, *names]]
    for key, counts in totals.items():
        cells = {name: f"{counts[name]:,}" for name in names}
        cells["accuracy"] = f"{counts['correct'] / counts['answers']:.1%}"
        rows.append([key, *cells.values()])
    return _aligned(rows)


def _score_table(
    title: str, totals: dict[str, dict[str, Any]], overall: dict[str, Any]
) -> list[str]:
    """Only the columns that say something."""
    shown = {name: column for name, column in _SCORES.items() if overall[name] is not None}
    if not overall["unreadable"]:
        del shown["unreadable"]
    if "exact_share" not in shown:  # no distance was predicted
        del shown["overestimates"]
    rows = [[title, *(heading for heading, _ in shown.values())]]
    for key, scores in totals.items():
        row = [key]
        for name, (_, form) in shown.items():
            row.append("" if scores[name] is None else format(scores[name], form))
        rows.append(row)
    return _aligned(rows)


def _in_order(by_distance: Mapping[int | None, Sums], overall: Sums) -> dict[str, Sums]:
    """Labelled, with the unreachable boards and then all of them last."""
    distances = sorted(distance for distance in by_distance if distance is not None)
    rows = {str(distance): by_distance[distance] for distance in distances}
    if None in by_distance:
        rows["unreachable"] = by_distance[None]
    rows["all"] = overall
    return rows


def _label(key: object) -> str:
    """A value of the column that `--by` names, as a cell."""
    return table_cell(to_text(key)) or "(empty)"


def _aligned(rows: list[list[str]], narrowest: int = len("unreachable")) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    widths[0] = max(widths[0], narrowest)
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]
