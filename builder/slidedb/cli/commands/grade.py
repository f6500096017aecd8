"""`grade`."""

from dataclasses import astuple
from pathlib import Path
from typing import Any

import slidedb
from slidedb.analysis.grades import Accuracy, AccuracyCounter
from slidedb.cli import options
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination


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
    from slidedb.cli.batch import Tally

    if file is None:
        raise InputError("pass --file with board and moves columns, or --file - for standard input")
    destination, tally, counter = Destination(format, output, (file,)), Tally(), AccuracyCounter()
    batches = slidedb.grade_table(
        Path(file), goal, size=size, metric=metric, convention=moves, timeout=timeout,
        dataset=dataset, data=data, progress=options.wants_progress(), stream=True,
    )  # fmt: skip
    reversible = 0

    def counted(batch: Any) -> Any:
        nonlocal reversible
        counter.add_records(batch)
        reversible += batch["works_reversed"].true_count
        return batch

    tally.write(map(counted, batches), destination)
    summary = _summary(counter.by_distance(), reversible)
    if destination.is_text and output is None:
        print("".join(f"# {line}".rstrip() + "\n" for line in ["", *summary]), end="")
    else:
        options.note("\n".join(summary))
    tally.finish()


def _summary(rows: list[Accuracy], reversible: int) -> list[str]:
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
