"""`audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.commands.plot import check_picture_file
from slidedb.cli.reports import Kind, write_report
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination

_COLUMNS: dict[str, Kind] = {
    "size": "string",
    "goal": "goal",
    "metric": "string",
    "boards": "int64",
    "malformed": "int64",
    "unreachable": "int64",
    "solved": "int64",
    "repeated": "int64",
    "fixed_blank": "int64",
    "verdict": "string",
    "cause": "string",
    "faults": "strings",
    "evidence": "json",
}


def audit(
    file: options.File = None,
    column: options.Columns = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the comparison, as .png or .svg.")
    ] = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Say whether a file of dealt boards is solvable and fairly shuffled.

    Above ten cells, true distances count only if --dataset names a complete dataset.

    \b
    Example:
      slidedb shuffle 4x4 -n 2000 --walk 100 | slidedb audit --file -
    """
    if file is None:
        raise InputError("pass --file with the dealt boards, or --file - for standard input")
    destination = Destination(format, output, (file,))
    if plot:
        check_picture_file(plot)
    result = slidedb.audit(
        Path(file), goal, size=size, metric=metric, dataset=dataset, data=data, order=order,
        **options.file_options(column, pairs),
    )  # fmt: skip
    evidence = [asdict(row) | {"suspect": row.suspect} for row in result.evidence]
    write_report([vars(result) | {"evidence": evidence}], _COLUMNS, destination, [result])
    if plot and result.boards > result.malformed + result.unreachable + result.solved:
        slidedb.plot("audit", result, output=plot)
    elif plot:
        options.note(f"{plot} is not drawn: no board is both solvable and unsolved.")
    raise typer.Exit(int(result.verdict in ("broken", "biased")))
