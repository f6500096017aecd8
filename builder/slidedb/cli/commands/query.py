"""`query`."""

import os
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.dataset_names import coverage, dataset_named
from slidedb.cli.reports import write_report
from slidedb.dataset.read.query_files import query_names, query_text
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination

_BY_PARITY = ("islands", "reachable", "unreachable_sample")  # these cover the whole puzzle


def query(
    what: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME|FILE|SQL",
            help="A built-in query, a .sql file or SQL text. With none, the names are listed.",
            show_default=False,
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A variable of the query. Repeatable."),
    ] = None,
    dataset: options.Dataset = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Run SQL on a dataset, whose rows are the view `states`. The default is 3x3.

    \b
    Examples:
      slidedb query distance --set board=867254301
      slidedb query "SELECT avg(distance) FROM states"
    """

    from slidedb.records.write.output import write_table

    destination, names = Destination(format, output, (what,) if what else ()), query_names()
    if what is None:
        records = [{"name": name, "question": question} for name, question in names.items()]
        write_report(records, {"name": "string", "question": "string"}, destination)
        return
    variables = options.assignments("--set", settings)
    sql = _sql_of(what, list(names))
    db = slidedb.open(dataset_named(dataset, goal, metric), data=data)
    with closing(db.sql_batches(sql, **variables)) as batches:
        first = next(batches)
        write_table(first.schema, chain([first], batches), destination)
    if not db.complete and destination.is_text and what not in _BY_PARITY:
        options.note(coverage(len(db.layers) - 1))


def sql_files(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where to put them.", show_default=False)
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    data: options.UnusedData = None,
) -> None:
    """Copy the SQL files, to run them in your own DuckDB.

    \b
    Example:
      slidedb sql-files queries
    """
    Destination().write(f"{path}\n" for path in slidedb.sql_files(folder, force=force))


def _sql_of(what: str, names: list[str]) -> str:
    if what in names:
        return query_text(what)
    if what == "-":
        try:
            return sys.stdin.read()
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot read standard input: {error}") from None
    if os.path.isfile(what):  # noqa: PTH113 - unlike pathlib, it is just false for long SQL
        try:
            return Path(what).read_text("utf-8-sig")
        except UnicodeError:
            raise InputError(f"{what} is not UTF-8 text") from None
    if len(what.split()) > 1 and not what.endswith(".sql"):
        return what
    name = what.removesuffix(".sql")
    if name not in names and (name != what or "/" in what):
        raise InputError(f"there is no file {what}")
    return query_text(name)
