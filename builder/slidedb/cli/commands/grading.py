"""`grade`."""

from dataclasses import astuple
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from slidedb.cli import options
from slidedb.cli.batch import (
    BOARD_COLUMNS,
    ERROR_COLUMNS,
    MOVES_COLUMNS,
    Batch,
    Record,
    Settings,
    moves_record,
)
from slidedb.cli.inputs import Entry
from slidedb.cli.outputs import Destination, Kind, write_records
from slidedb.errors import InputError, SlideDBError
from slidedb.notation.board_text import excerpt
from slidedb.runtime.progress import reporting

if TYPE_CHECKING:
    from slidedb.analysis.grading import Accuracy, Answer, Grade

_VERDICT_COLUMNS: dict[str, Kind] = {
    "verdict": "text",
    "correct": "bool",
    "length": "int",
    "distance": "int",
    "first_wasted": "int",
    "works_reversed": "bool",
    "note": "text",
}
_verdict_values = attrgetter(*_VERDICT_COLUMNS)


def grade(
    file: options.File = None,
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    moves: options.Moves = "blank",
    timeout: options.Timeout = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Grade the answers in a file that has board and moves columns.

    \b
    Example:
      slidedb sample -n 5 --format csv | slidedb grade --file -
    """
    from slidedb.analysis.grading import AccuracyCounter, grade_answers
    from slidedb.answers.oracle import Oracle
    from slidedb.api.datasets import catalog_for

    if file is None:
        raise InputError("pass --file with board and moves columns, or --file - for standard input")
    destination, catalog = Destination(format, output, (file,)), catalog_for(dataset, data)
    settings = Settings(size, goal, metric, moves, catalog.default_puzzle)
    batch, counter, reversible = Batch(file, destination.is_text), AccuracyCounter(), 0

    def read(entry: Entry) -> "Answer":
        board, puzzle, convention = settings.read(entry)
        if "moves" not in entry.fields:
            found = excerpt(", ".join(["board", *entry.extra]))
            raise InputError(f"there is no moves column, only {found}")
        written: Any = entry.fields["moves"]
        return board, puzzle, written, convention

    def to_record(answer: "Answer", result: "Grade | SlideDBError") -> Record:
        nonlocal reversible
        board, puzzle, _, convention = answer
        record = moves_record(board, puzzle, convention)
        if isinstance(result, SlideDBError):
            return record | {"error": str(result)}
        counter.add(result)
        reversible += result.works_reversed
        record.update(zip(_VERDICT_COLUMNS, _verdict_values(result), strict=True))
        return record

    # The answers themselves pass through as they were written, in the input's own moves column.
    columns = {**BOARD_COLUMNS, **_VERDICT_COLUMNS, **MOVES_COLUMNS, **ERROR_COLUMNS}
    del columns["moves"]
    with reporting(options.wants_progress()) as report:
        judge = partial(grade_answers, Oracle(catalog, timeout, report))
        records = batch.records(settings.entries(None, file), read, judge, to_record)
        write_records(records, columns, destination)
    summary = _summary(counter.by_distance(), reversible)
    if destination.is_text and output is None:
        print("".join(f"# {line}".rstrip() + "\n" for line in ["", *summary]), end="")
    else:
        options.note("\n".join(summary))
    batch.finish()


def _summary(rows: "list[Accuracy]", reversible: int) -> list[str]:
    if not rows:
        return ["No answer could be graded."]
    counts = {"unreachable" if r.distance is None else r.distance: astuple(r)[1:] for r in rows}
    counts["all"] = tuple(map(sum, zip(*counts.values(), strict=True)))
    lines = ["   distance  answers  correct  optimal  accuracy"]
    lines += [
        f"{name:>11}{answers:>9,}{correct:>9,}{optimal:>9,}{correct / answers:>10.1%}"
        for name, (answers, correct, optimal) in counts.items()
    ]
    if reversible:
        lines.append(f"Wrong answers that work with the directions reversed: {reversible:,}.")
        lines.append("--moves says whether letters give the way of the blank or of the tile.")
    return lines
