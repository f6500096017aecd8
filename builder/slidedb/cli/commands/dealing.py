"""`sample` and `shuffle`."""

from itertools import islice
from typing import Annotated

import typer

import slidedb
from slidedb.api.arguments import parse_puzzle, whole_number
from slidedb.cli import options
from slidedb.cli.batch import BOARD_COLUMNS, MOVES_COLUMNS, Record, board_record
from slidedb.cli.outputs import Destination, Kind, write_records
from slidedb.notation.one_board import parse_board_and_goal, parse_convention


def sample(
    size: options.SizeArgument = None,
    n: options.Count = 10,
    seed: options.Seed = None,
    distance: Annotated[
        str | None, typer.Option(metavar="N[-M]", help="An exact distance, or a range.")
    ] = None,
    per_distance: Annotated[
        bool, typer.Option("--per-distance", help="N at each distance, or all if there are fewer.")
    ] = False,
    unreachable: Annotated[
        bool, typer.Option("--unreachable", help="Boards that cannot be solved.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=SHARE,...", help="Add a column that depends on the board alone."
        ),
    ] = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    moves: options.Moves = "blank",
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Draw distinct boards uniformly, with distances and solutions.

    \b
    Example:
      slidedb sample 3x3 -n 5 --distance 20-25 --seed 1
    """
    destination = Destination(format, output)
    table = slidedb.sample(
        size,
        n,
        seed=seed,
        distance=distance,
        unreachable=unreachable,
        per_distance=per_distance,
        split=split,
        goal=goal,
        metric=options.metric_of(metric),
        convention=parse_convention(moves),
        dataset=dataset,
        data=data,
    )

    def with_boards(row: Record) -> Record:
        return row | board_record(*parse_board_and_goal(row["board"], row["goal"], row["size"]))

    columns: dict[str, Kind] = {**BOARD_COLUMNS, "reachable": "bool", "distance": "int"}
    columns |= MOVES_COLUMNS | ({} if split is None else {"split": "text"})
    rows = (row for batch in table.to_batches(8192) for row in batch.to_pylist())
    write_records(map(with_boards, rows), columns, destination)


def shuffle(
    size: options.SizeArgument = None,
    n: options.Count = 1,
    seed: options.Seed = None,
    walk: Annotated[
        int | None,
        typer.Option(metavar="STEPS", help="Make random moves instead, none undoing the last."),
    ] = None,
    goal: options.Goal = None,
    format: options.Format = None,
    output: options.Output = None,
    data: options.UnusedData = None,
) -> None:
    """Deal uniformly random solvable boards. Any size, no dataset.

    \b
    Example:
      slidedb shuffle 4x4 -n 3 --seed 1
    """
    destination, end = Destination(format, output), parse_puzzle(size, goal, None).goal
    boards = islice(slidedb.shuffles(goal=end, seed=seed, walk=walk), whole_number(n, "-n"))
    records = (board_record(board, end) for board in boards)
    write_records(records, BOARD_COLUMNS, destination, lambda record: str(record["board"]))
