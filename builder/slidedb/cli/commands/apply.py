"""`apply`."""

import re
from functools import partial
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination

_ONE_MOVE = re.compile(r"(?:up|down|left|right|[udlr]\d*|\d+[udlr]?),?", re.IGNORECASE)


def apply(
    lists: Annotated[
        list[str] | None,
        typer.Argument(metavar="MOVES", help="Such as LLUR or R2UL2.", show_default=False),
    ] = None,
    file: options.File = None,
    column: options.Columns = None,
    board: Annotated[
        str | None,
        typer.Option("--board", metavar="BOARD", help="Start here, and not at the goal."),
    ] = None,
    reverse: Annotated[
        bool, typer.Option("--reverse", help="Give the board that the moves solve.")
    ] = False,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    moves: options.Moves = "blank",
    format: options.Format = None,
    output: options.Output = None,
    data: options.UnusedData = None,
) -> None:
    """Turn moves into a board. The default size is 3x3.

    \b
    Example:
      slidedb apply R2D2LU --size 4x4 --moves tile
    """
    from slidedb.cli.batch import Tally, arguments_then_file

    if not lists and file is None:
        raise InputError("give moves, such as LLUR, or --file")
    destination, tally = Destination(format, output, (file,) if file else ()), Tally()
    answer = partial(
        slidedb.apply_table, board=board, size=size, goal=goal, metric=metric, convention=moves,
        reverse=reverse, order=order, stream=True,
    )  # fmt: skip
    given = [" ".join(lists)] if lists and all(map(_ONE_MOVE.fullmatch, lists)) else lists or []
    columns = {"columns": options.assignments("--column", column)}
    tally.write(arguments_then_file(answer, given, file, columns, destination), destination)
    tally.finish()
