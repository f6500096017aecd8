"""`check` and `solve`."""

from functools import partial
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.records.write.destination import Destination

Boards = Annotated[
    list[str] | None,
    typer.Argument(metavar="BOARD", help="In any usual form.", show_default=False),
]


def check(
    boards: Boards = None,
    file: options.File = None,
    column: options.Columns = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    format: options.Format = None,
    output: options.Output = None,
    data: options.UnusedData = None,
) -> None:
    """Say whether boards can be solved, and why. Any size, no dataset.

    \b
    Example:
      slidedb check "1 2 3/4 5 6/8 7 0"
    """
    from slidedb.cli.batch import Tally, arguments_then_file, board_arguments
    from slidedb.cli.descriptions import describe_checks

    destination, tally = Destination(format, output, (file,) if file else ()), Tally()
    answer = partial(slidedb.check_table, goal=goal, size=size, order=order, stream=True)
    texts, how = board_arguments(boards, file, size), options.file_options(column, pairs)
    tally.write(
        arguments_then_file(answer, texts, file, how, destination), destination, describe_checks
    )
    tally.finish()


def solve(
    boards: Boards = None,
    file: options.File = None,
    column: options.Columns = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    moves: options.Moves = "blank",
    all_paths: Annotated[
        bool, typer.Option("--all", help="Count the optimal solutions, and list up to 10,000.")
    ] = False,
    show: Annotated[bool, typer.Option("--show", help="Draw the boards along the way.")] = False,
    fast: Annotated[
        bool, typer.Option("--fast", help="A path at once, up to 20x20, that may not be shortest.")
    ] = False,
    extras: options.Extras = None,
    timeout: options.Timeout = None,
    scheduler: options.Scheduler = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Find a proven shortest solution for each board.

    \b
    Example:
      slidedb solve "8 6 7/2 5 4/3 0 1" --show
    """
    from slidedb.cli.batch import Tally, arguments_then_file, board_arguments
    from slidedb.cli.descriptions import describe_solutions

    destination, tally = Destination(format, output, (file,) if file else ()), Tally()
    answer = partial(
        slidedb.solve_table, goal=goal, size=size, metric=metric, convention=moves,
        all_paths=all_paths, show=show, timeout=timeout, dataset=dataset, data=data,
        order=order, fast=fast, extras=options.joined(extras),
        scheduler=scheduler, progress=options.wants_progress(), stream=True,
    )  # fmt: skip
    if boards and dataset and not size:  # it settles which arguments make one board
        size = str(slidedb.open(dataset, data=data).size)
    texts, how = board_arguments(boards, file, size), options.file_options(column, pairs)
    tally.write(
        arguments_then_file(answer, texts, file, how, destination), destination, describe_solutions
    )
    tally.finish()
