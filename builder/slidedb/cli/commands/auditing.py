"""`audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import slidedb
from slidedb.api.arguments import attempt, parse_puzzle
from slidedb.cli import options
from slidedb.cli.batch import Settings
from slidedb.cli.commands.plotting import check_picture_file
from slidedb.cli.inputs import Entry
from slidedb.cli.outputs import Destination, Kind, write_records
from slidedb.errors import InputError
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle

_COLUMNS: dict[str, Kind] = {
    "size": "text",
    "goal": "goal",
    "metric": "text",
    "boards": "int",
    "malformed": "int",
    "unreachable": "int",
    "solved": "int",
    "repeated": "int",
    "fixed_blank": "int",
    "verdict": "text",
    "cause": "text",
    "faults": "texts",
    "evidence": "json",
}


def audit(
    file: options.File = None,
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
    from slidedb.analysis.audit.findings import audit_deal
    from slidedb.api.datasets import catalog_for

    if file is None:
        raise InputError("pass --file with the dealt boards, or --file - for standard input")
    destination, catalog = Destination(format, output, (file,)), catalog_for(dataset, data)
    if plot:
        check_picture_file(plot)
    # A bad goal is an error here, or else it would pass for a fault of every board.
    parse_puzzle(size, goal, metric, catalog.default_puzzle)
    settings = Settings(size, goal, metric, default=catalog.default_puzzle)

    def read(entry: Entry) -> tuple[Board, Puzzle]:
        return settings.read(entry)[:2]

    entries = ((entry.line, attempt(read, entry)) for entry in settings.entries(None, file))
    result = audit_deal(entries, catalog)
    evidence = [asdict(row) | {"suspect": row.suspect} for row in result.evidence]
    # The report states the puzzle itself, so text needs no columns.
    columns = {} if destination.is_text else _COLUMNS
    record = vars(result) | {"evidence": evidence}
    write_records([record], columns, destination, lambda _: str(result))
    if plot and result.boards > result.malformed + result.unreachable + result.solved:
        slidedb.plot("audit", result, output=plot)
    elif plot:
        options.note(f"{plot} is not drawn: no board is both solvable and unsolved.")
    raise typer.Exit(int(result.verdict in ("broken", "biased")))
