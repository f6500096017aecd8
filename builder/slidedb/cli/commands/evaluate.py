"""`evaluate`."""

from pathlib import Path
from typing import Any

import slidedb
from slidedb.cli import options
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination

_SHOWN = {
    "boards": ("boards", ","),
    "mean_absolute_error": ("mean absolute error", ".3f"),
    "exact_share": ("exact", ".1%"),
    "overestimates": ("overestimates", ","),
    "optimal_share": ("optimal moves", ".1%"),
    "unreadable": ("unreadable", ","),
}


def evaluate(
    file: options.File = None,
    column: options.Columns = None,
    order: options.Order = "rows",
    by: options.By = None,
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
    """Score the predicted_distance and predicted_move columns of a file against the truth.

    \b
    Example:
      slidedb sample --format csv | slidedb evaluate --file - --column predicted_distance=distance
    """
    from slidedb.analysis.scores import ScoreCounter
    from slidedb.cli.batch import Tally
    from slidedb.cli.summaries import aligned, by_distance, label, write_summary
    from slidedb.records.answered import group_column

    if file is None:
        raise InputError("pass --file with the predictions, or --file - for standard input")
    destination, tally = Destination(format, output, (file,)), Tally()
    batches = slidedb.evaluate(
        Path(file), goal, size=size, metric=metric, convention=moves, timeout=timeout,
        dataset=dataset, data=data, progress=options.wants_progress(), stream=True,
        columns=options.assignments("--column", column), order=order,
    )  # fmt: skip
    counter, groups = ScoreCounter(), ScoreCounter()

    def counted(batch: Any) -> Any:
        counter.add(batch, batch["distance"])
        if by:
            groups.add(batch, group_column(batch, by))
        return batch

    tally.write(map(counted, batches), destination)
    overall = counter.overall()
    lines = aligned(_rows("distance", by_distance(counter.scores(), overall), overall))
    if by:
        lines += [
            "",
            *aligned(_rows(by, {label(k): v for k, v in groups.scores().items()}, overall)),
        ]
    write_summary(lines, destination)
    tally.finish()


def _rows(
    title: str, totals: dict[str, dict[str, Any]], overall: dict[str, Any]
) -> list[list[str]]:
    """Only the columns that say something."""
    names = [name for name in _SHOWN if overall[name] is not None]
    names = [name for name in names if name != "unreadable" or overall[name]]
    names = [name for name in names if name != "overestimates" or "exact_share" in names]
    rows = [[title, *(_SHOWN[name][0] for name in names)]]
    for key, found in totals.items():
        rows.append(
            [key, *("" if found[n] is None else f"{found[n]:{_SHOWN[n][1]}}" for n in names)]
        )
    return rows
