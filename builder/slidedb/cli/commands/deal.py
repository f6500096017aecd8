"""`sample` and `shuffle`."""

from itertools import islice
from operator import itemgetter
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.errors import InputError
from slidedb.notation.settings import Settings
from slidedb.records.write.destination import Destination


def sample(
    size: options.SizeArgument = None,
    n: options.Count = 10,
    seed: options.Seed = None,
    distance: Annotated[
        str | None,
        typer.Option(metavar="N[-M],...", help="Exact distances or ranges: 10,20,30-40."),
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
    search: Annotated[
        bool, typer.Option("--search", help="Draw with the solver, and no dataset: 4x4 and beyond.")
    ] = False,
    extras: options.Extras = None,
    trajectories: Annotated[
        bool, typer.Option("--trajectories", help="A row for each state on each path.")
    ] = False,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="How long --search may find no board: 60."),
    ] = None,
    scheduler: options.Scheduler = None,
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
    from slidedb.records.write.output import write_table

    destination = Destination(format, output)
    if destination.resolved_format == "npz":
        extras, moves = ["cells,optimal_moves"], "blank"
    table = slidedb.sample(
        size, n, seed=seed, distance=distance, unreachable=unreachable, per_distance=per_distance,
        split=split, goal=goal, metric=metric, convention=moves, dataset=dataset, data=data,
        search=search, extras=options.joined(extras), trajectories=trajectories, timeout=timeout,
        scheduler=scheduler, progress=options.wants_progress(),
    )  # fmt: skip
    at = table.column_names.index("distance")  # as wide as in the other commands
    table = table.set_column(at, "distance", table[at].cast("int64"))
    write_table(table.schema, table.to_batches(), destination)


def shuffle(
    size: options.SizeArgument = None,
    n: options.Count = 1,
    seed: options.Seed = None,
    walk: Annotated[
        int | None,
        typer.Option(metavar="STEPS", help="Make random moves instead, none undoing the last."),
    ] = None,
    extras: Annotated[
        str | None, typer.Option("--with", metavar="cells", help="Add a column of integers.")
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
    from slidedb.answers.questions import board_records, parse_extras
    from slidedb.records.write.output import write_batches

    if not 0 <= n <= 10**18:
        raise InputError(f"-n must be a whole number, 0 or more and at most 10^18, not {n}")
    destination, end = Destination(format, output), Settings.of(size, goal).puzzle().goal
    boards = islice(slidedb.shuffles(goal=end, seed=seed, walk=walk), n)
    more = parse_extras(extras, ["cells"])
    write_batches(
        board_records(boards, end, more), destination, None if more else itemgetter("board")
    )
