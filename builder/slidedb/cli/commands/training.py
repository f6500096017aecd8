"""Labels for a model, and its score: `sample` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.options import Flags
from slidedb.errors import InputError


def sample(
    size: options.SizeArgument = None,
    n: options.Count = 10,
    seed: options.Seed = None,
    distance: Annotated[
        str | None,
        typer.Option(
            metavar="N[-M],...",
            help="Exact distances or ranges: 10,20,30-40. Add `unreachable` to mix such boards in.",
        ),
    ] = None,
    per_distance: Annotated[
        bool,
        typer.Option(
            "--per-distance", help="-n boards at each distance, or all if there are fewer."
        ),
    ] = False,
    unreachable: Annotated[
        bool, typer.Option("--unreachable", help="Boards that cannot be solved.")
    ] = False,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=SHARE,...",
            help="Add a column `split`, which depends on the board alone: train=0.8,test=0.2.",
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
        typer.Option(
            metavar="SECONDS",
            help="How long --search may go without finding a board. The default is 60.",
        ),
    ] = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    convention: options.Moves = "blank",
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Draw distinct boards uniformly, with distances and solutions.

    \b
    Example:
      slidedb sample 3x3 -n 5 --distance 20-25 --seed 1
      slidedb sample --distance 5-25,unreachable --with prompt --format jsonl
    """
    flags = Flags(locals())
    from slidedb.records.write.output import write_table

    destination = options.destination(format, output)
    if destination.resolved_format == "npz":  # its arrays are made from these columns
        if any("prompt" in names.lower() for names in extras or ()):
            raise InputError(".npz holds arrays, and no prompts: write .jsonl or .parquet")
        table = flags.call(slidedb.sample, extras="cells,optimal_moves", convention="blank")
    else:
        table = flags.call(slidedb.sample)
    at = table.column_names.index("distance")  # as wide as in the other commands
    table = table.set_column(at, "distance", table[at].cast("int64"))
    write_table(table.schema, table.to_batches(), destination)


def evaluate(
    file: options.File = None,
    columns: options.Columns = None,
    pattern: options.Pattern = None,
    order: options.Order = "rows",
    by: options.By = None,
    size: options.Size = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    convention: options.Moves = "blank",
    directions: options.Directions = None,
    timeout: options.Timeout = None,
    memory: options.Memory = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Score predicted distances and moves against the truth.

    The file has a board column, and predicted_distance, predicted_move or both.

    \b
    Example:
      slidedb sample --format csv |
        slidedb evaluate --file - --column predicted_distance=distance
    """
    request = Flags(locals()).request()
    from slidedb.api.batches import evaluate_rows
    from slidedb.cli.batch import write_answers
    from slidedb.cli.totals import ScoreTotals

    if file is None:
        raise InputError("pass --file with the predictions, or --file - for standard input")
    destination = options.destination(format, output, file)
    totals = ScoreTotals(by)
    batches = evaluate_rows(Path(file), request)
    tally = write_answers(totals.counting(batches), destination)
    totals.write(destination)
    tally.finish()
