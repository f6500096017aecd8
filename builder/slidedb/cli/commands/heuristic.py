"""`heuristic`."""

from functools import partial
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.isolation import in_own_process, prints_to_stderr
from slidedb.cli.reports import Kind, write_report
from slidedb.errors import SlideDBError
from slidedb.records.write.destination import Destination
from slidedb.runtime.threads import Workers

Sql = Annotated[
    str | None,
    typer.Option("--sql", metavar="EXPRESSION", help="A heuristic in SQL, over the key `board`."),
]
Form = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="FORM",
        help="How your function gets a board: tuple (default), list, array (numpy), "
        "grid (a list of rows) or matrix (numpy rows).",
    ),
]

_STATES_PER_SECOND = 3024  # a minute for 3x3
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
    "exhaustive": "bool",
    "note": "string",
    "error": "string",
}


def heuristic(
    estimates: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME|FILE.py[:FUNCTION]...",
            help="misplaced, manhattan, linear-conflict, or your function of a board.",
            show_default=False,
        ),
    ] = None,
    sql: Sql = None,
    form: Form = None,
    file: options.File = None,
    column: options.Columns = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="For each heuristic. With several, 60 on 3x3."),
    ] = None,
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Test heuristics on every state and every move. The default size is 3x3.

    \b
    Examples:
      slidedb heuristic linear-conflict
      slidedb heuristic --sql "manhattan(board) * 1.1"
    """
    from slidedb.analysis.heuristic.user_code import split_reference

    names = estimates or []
    sources = [split_reference(name)[0] for name in names] + ([file] if file else [])
    destination, boards = Destination(format, output, tuple(sources)), None
    if file is not None:
        how = options.file_options(column, pairs)
        boards = slidedb.read_boards(Path(file), size=size, order=order, **how)
    test = partial(
        slidedb.heuristic, sql=sql, form=form, size=size, goal=goal, metric=metric,
        boards=boards, dataset=dataset, data=data,
    )  # fmt: skip
    if not names or sql is not None or (len(names) == 1 and timeout is None):
        with prints_to_stderr():
            reports: list[Any] = [test(*names[:1], progress=options.wants_progress())]
    else:
        started = monotonic()
        states = test("misplaced").states  # a fault of the puzzle is one error, and not one each
        usual = max(60, states // _STATES_PER_SECOND, round(10 * (monotonic() - started)))
        seconds = usual if timeout is None else timeout
        with Workers() as workers:
            run = partial(in_own_process, seconds=seconds, stop=workers.stopping)
            reports = workers.run(run, [partial(test, name) for name in names])
    records = list(map(_record, names or [""], reports))
    words = (
        f"{record['heuristic']}: error: {report}" if record["error"] else report
        for record, report in zip(records, reports, strict=True)
    )
    write_report(records, _COLUMNS, destination, words)
    if failed := sum(bool(record["error"]) for record in records):
        options.note(f"error: no answer for {failed:,} of {len(records):,} heuristics.")
    raise typer.Exit(2 if failed else int(not all(report.admissible for report in reports)))


def _record(name: str | None, report: Any) -> dict[str, Any]:
    if isinstance(report, SlideDBError):
        return dict.fromkeys(_COLUMNS) | {"heuristic": name, "error": str(report)}
    record = {name: getattr(report, name, None) for name in _COLUMNS}
    return record | {
        name: list(map(vars, getattr(report, name))) for name in ("counterexamples", "drops")
    }
