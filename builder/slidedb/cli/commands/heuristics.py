"""The command `heuristic`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.notes import for_shell, note
from slidedb.cli.options import Flags
from slidedb.cli.reports import Kind, write_report
from slidedb.errors import InputError, SlideDBError, message_of

if TYPE_CHECKING:
    from slidedb.records.write.destination import Destination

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
_HEURISTIC_COLUMNS: dict[str, Kind] = {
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
            metavar="NAME|DATASET|FILE.py[:FUNCTION]...",
            help="misplaced, manhattan, linear-conflict, a dataset, or your function of a board.",
            show_default=False,
        ),
    ] = None,
    sql: Sql = None,
    form: Form = None,
    expansions: Annotated[
        bool,
        typer.Option(
            "--expansions", help="For each board of --file, count what A* must and may expand."
        ),
    ] = False,
    file: options.File = None,
    columns: options.Columns = None,
    pattern: options.Pattern = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="The limit for each heuristic. For a file, the default is 60 on 3x3.",
        ),
    ] = None,
    size: options.Size = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Test whether heuristics are admissible and consistent.

    It tests every state and every move, or with --file only those boards. The default size is 3x3.
    With --expansions, it gives the bounds on the node count of A* for each board.

    \b
    Examples:
      slidedb heuristic linear-conflict
      slidedb heuristic --sql "manhattan(board) * 1.1"
      slidedb heuristic manhattan --expansions --file boards.csv
    """
    flags = Flags(locals())
    from slidedb.analysis.heuristic.estimators import split_reference
    from slidedb.api.batches import read_rows

    names = estimates or []
    scripts = [split_reference(name)[0] for name in names]
    destination = options.destination(format, output, *scripts, file)
    if expansions:
        if sql is not None:
            raise InputError("--sql reads a dataset, so it cannot take --expansions")
        _count_expansions(names, file, timeout, flags, destination)
    boards = None
    if file is not None:
        # The test applies the goal and the metric, which may be those of a dataset.
        boards = read_rows(Path(file), flags.request(goal=None, metric=None, dataset=None))
    keywords = flags.keywords_for(slidedb.heuristic, boards=boards, audience="shell")
    outcomes = heuristic_outcomes(names, timeout, keywords)
    _write_heuristics(names or [""], outcomes, destination)


def heuristic_outcomes(
    names: list[str], timeout: float | None, keywords: dict[str, Any]
) -> "list[slidedb.HeuristicReport | SlideDBError]":
    """A user's code never runs in this process, which it could end or hold for ever."""
    from slidedb.api.heuristics import heuristic_report, heuristics_apart

    if names and keywords["sql"] is None and _needs_limits(names, timeout):
        return heuristics_apart(names, timeout, keywords)
    return [heuristic_report(names[0] if names else None, keywords)]


def _needs_limits(names: list[str], timeout: float | None) -> bool:
    from slidedb.analysis.heuristic.estimators import names_file

    return len(names) > 1 or timeout is not None or any(map(names_file, names))


def _count_expansions(
    names: list[str],
    file: str | None,
    timeout: float | None,
    flags: Flags,
    destination: "Destination",
) -> NoReturn:
    from slidedb.api.heuristics import expansion_batches, expansions_apart
    from slidedb.cli.batch import Tally
    from slidedb.cli.expansion_table import expansion_table
    from slidedb.records.write.output import write_batches

    if not names:
        raise InputError("give a heuristic: a name such as manhattan, or FILE.py:FUNCTION")
    if file is None:
        raise InputError("--expansions counts from each board of a file: give --file")
    read = list(flags.request().entries(Path(file)))
    keywords = flags.keywords_for(slidedb.expansions, audience="shell")
    if _needs_limits(names, timeout):
        batches = expansions_apart(names, read, timeout, keywords)
    else:
        batches = expansion_batches(names[0], read, keywords)
    tally = Tally(verdict="admissible")
    counted = tally.counting(iter(batches))
    if destination.is_text:
        destination.write(expansion_table(list(counted)))
    else:
        write_batches(counted, destination)
    tally.finish()


def _write_heuristics(
    names: list[str],
    outcomes: "list[slidedb.HeuristicReport | SlideDBError]",
    destination: "Destination",
) -> None:
    """Write a report or an error for each, and exit."""
    records, words, reports = [], [], []
    for name, outcome in zip(names, outcomes, strict=True):
        record = dict.fromkeys(_HEURISTIC_COLUMNS)
        if isinstance(outcome, SlideDBError):
            error = for_shell(message_of(outcome))
            record.update(heuristic=name, error=error)
            words.append(f"{name}: error: {error}")
        else:
            record = {column: getattr(outcome, column, None) for column in record}
            record["counterexamples"] = list(map(vars, outcome.counterexamples))
            record["drops"] = list(map(vars, outcome.drops))
            words.append(str(outcome))
            reports.append(outcome)
        records.append(record)
    write_report(records, _HEURISTIC_COLUMNS, destination, words)
    failures = len(outcomes) - len(reports)
    if len(outcomes) == 1 and isinstance(outcomes[0], SlideDBError):
        raise outcomes[0]
    if failures:
        note(f"error: no answer for {failures:,} of {len(outcomes):,} heuristics.")
        raise typer.Exit(2)
    raise typer.Exit(0 if all(report.admissible for report in reports) else 1)
