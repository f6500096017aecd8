"""`heuristic`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.reports import Kind, write_report
from slidedb.records.write.destination import Destination

Sql = Annotated[
    str | None,
    typer.Option("--sql", metavar="EXPRESSION", help="A heuristic in SQL, over the key `board`."),
]

_COLUMNS: dict[str, Kind] = {
    "heuristic": "string",
    "size": "string",
    "goal": "goal",
    "metric": "string",
    "states": "int64",
    "admissible": "bool",
    "consistent": "bool",
    "overestimates": "int64",
    "inconsistent": "int64",
    "mean_error": "double",
    "counterexamples": "json",
    "drops": "json",
}


def heuristic(
    estimate: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME|FILE.py:FUNCTION",
            help="misplaced, manhattan, linear-conflict, or your function of a tuple of cells.",
            show_default=False,
        ),
    ] = None,
    sql: Sql = None,
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Test a heuristic on every state and every move. The default size is 3x3.

    \b
    Examples:
      slidedb heuristic linear-conflict
      slidedb heuristic --sql "manhattan(board) * 1.1"
    """
    destination = Destination(format, output, (estimate.rpartition(":")[0],) if estimate else ())
    with prints_to_stderr():
        report = slidedb.heuristic(
            estimate,
            sql=sql,
            size=size,
            goal=goal,
            metric=metric,
            dataset=dataset,
            data=data,
            progress=options.wants_progress(),
        )
    record = {name: getattr(report, name) for name in _COLUMNS}
    record |= {name: list(map(vars, record[name])) for name in ("counterexamples", "drops")}
    write_report([record], _COLUMNS, destination, [report])
    raise typer.Exit(0 if report.admissible else 1)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep what the user's code prints out of the results, even from a child process."""
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)
