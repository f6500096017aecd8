"""Solve boards: `check`, `solve` and `apply`."""

import re
from functools import partial
from typing import Annotated

import typer

from slidedb.cli import options
from slidedb.cli.options import Flags
from slidedb.errors import InputError

Boards = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="BOARD",
        help='Such as "8 6 7/2 5 4/3 0 1" or 867254301, with 0 for the blank.',
        show_default=False,
    ),
]

_ONE_MOVE = re.compile(
    r"(?:up|down|left|right|[udlr]\d*|\d+[udlr]?|\w+:[udlr][udlr\d]*|[a-z][-+]\d+),?", re.IGNORECASE
)


def check(
    boards: Boards = None,
    file: options.File = None,
    columns: options.Columns = None,
    pattern: options.Pattern = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    blank: options.Blank = None,
    format: options.Format = None,
    output: options.Output = None,
    data: options.UnusedData = None,
) -> None:
    """Say whether boards can be solved, and why.

    It takes any size, and needs no dataset.

    \b
    Example:
      slidedb check "1 2 3/4 5 6/8 7 0"
    """
    request = Flags(locals()).request()
    from slidedb.api.batches import check_rows
    from slidedb.cli.batch import arguments_then_file, board_arguments, write_answers
    from slidedb.cli.descriptions import describe_checks

    destination = options.destination(format, output, file)
    texts = board_arguments(boards, file, request)
    batches = arguments_then_file(check_rows, texts, file, request, destination)
    write_answers(batches, destination, describe_checks).finish()


def solve(
    boards: Boards = None,
    file: options.File = None,
    columns: options.Columns = None,
    pattern: options.Pattern = None,
    pairs: options.Pairs = False,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    convention: options.Moves = "blank",
    all_paths: Annotated[
        bool, typer.Option("--all", help="Count the optimal solutions, and list up to 10,000.")
    ] = False,
    show: Annotated[bool, typer.Option("--show", help="Draw the boards along the way.")] = False,
    fast: Annotated[
        bool, typer.Option("--fast", help="A path at once, up to 20x20, that may not be shortest.")
    ] = False,
    extras: options.Extras = None,
    timeout: options.Timeout = None,
    memory: options.Memory = None,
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
    request = Flags(locals()).request()
    from slidedb.api.batches import solve_rows
    from slidedb.cli.batch import arguments_then_file, board_arguments, write_answers
    from slidedb.cli.descriptions import describe_solutions

    destination = options.destination(format, output, file)
    texts = board_arguments(boards, file, request)
    batches = arguments_then_file(solve_rows, texts, file, request, destination)
    write_answers(batches, destination, describe_solutions).finish()


def apply(
    lists: Annotated[
        list[str] | None,
        typer.Argument(metavar="MOVES", help="Such as LLUR or R2UL2.", show_default=False),
    ] = None,
    file: options.File = None,
    columns: options.Columns = None,
    pattern: options.Pattern = None,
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
    rules: options.Rules = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    convention: options.Moves = "blank",
    directions: options.Directions = None,
    format: options.Format = None,
    output: options.Output = None,
    data: options.UnusedData = None,
) -> None:
    """Play moves, and give the board that they lead to.

    They start at --board, or for tiles at the goal. The default size is 3x3.

    \b
    Example:
      slidedb apply R2D2LU --size 4x4 --moves tile
    """
    request = Flags(locals()).request()
    from slidedb.api.batches import apply_rows
    from slidedb.cli.batch import arguments_then_file, write_answers

    texts = lists or []
    if not texts and file is None:
        raise InputError("give moves, such as LLUR, or --file")
    destination = options.destination(format, output, file)
    if texts and all(map(_ONE_MOVE.fullmatch, texts)):  # one list, typed without quotes
        texts = [" ".join(texts)]
    answer = partial(apply_rows, board=board, reverse=reverse)
    batches = arguments_then_file(answer, texts, file, request, destination)
    write_answers(batches, destination).finish()
