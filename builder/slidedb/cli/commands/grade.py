"""`grade`."""

from collections import Counter
from pathlib import Path
from typing import Any

import slidedb
from slidedb.analysis.grades import AccuracyCounter
from slidedb.cli import options
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination


def grade(
    file: options.File = None,
    column: options.Columns = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    moves: options.Moves = "blank",
    by: options.By = None,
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
    from slidedb.cli.batch import Tally
    from slidedb.cli.summaries import aligned, by_distance, label, write_summary
    from slidedb.records.answered import group_column

    if file is None:
        raise InputError("pass --file with board and moves columns, or --file - for standard input")
    destination, tally, counter = Destination(format, output, (file,)), Tally(), AccuracyCounter()
    batches = slidedb.grade_table(
        Path(file), goal, size=size, metric=metric, convention=moves, timeout=timeout,
        dataset=dataset, data=data, progress=options.wants_progress(), stream=True,
        order=order, **options.file_options(column, pairs),
    )  # fmt: skip
    groups, reversible = AccuracyCounter(), 0

    def counted(batch: Any) -> Any:
        nonlocal reversible
        counter.add_records(batch)
        if by:
            groups.add_records(batch, list(map(label, group_column(batch, by).to_pylist())))
        reversible += batch["works_reversed"].true_count
        return batch

    tally.write(map(counted, batches), destination)
    totals = counter.totals()
    overall = sum(totals.values(), Counter[str]())
    lines = ["No answer could be graded."]
    if totals:
        lines = aligned(_rows("distance", by_distance(totals, overall), overall))
        lines += ["", *aligned(_rows(by, groups.totals(), overall))] if by else []
    if overall["unreadable"]:
        lines.append(
            f"Unreadable answers: {overall['unreadable']:,}. "
            "They count as wrong, but may be right: see their notes."
        )
    if reversible:
        lines.append(f"Wrong answers that work with the directions reversed: {reversible:,}.")
        lines.append("--moves says whether letters give the way of the blank or of the tile.")
    write_summary(lines, destination)
    tally.finish()


def _rows(title: str, totals: dict[str, Counter[str]], overall: Counter[str]) -> list[list[object]]:
    names, apart = ["answers", "correct", "optimal"], ["unreadable"] * bool(overall["unreadable"])
    rows: list[list[object]] = [[title, *names, "accuracy", *apart]]
    for key, counts in totals.items():
        share = f"{counts['correct'] / counts['answers']:.1%}"
        rows.append(
            [key, *(counts[name] for name in names), share, *(counts[name] for name in apart)]
        )
    return rows
