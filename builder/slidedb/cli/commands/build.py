"""`build`, `count` and `info`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.dataset_names import DatasetArgument, coverage, dataset_named
from slidedb.cli.reports import Kind, write_report
from slidedb.dataset.spec import Spec, data_folder
from slidedb.errors import DatasetError
from slidedb.notation.settings import Settings
from slidedb.puzzle.definition import Puzzle
from slidedb.records.write.destination import Destination
from slidedb.runtime.machine import format_bytes

_INFO_COLUMNS: dict[str, Kind] = {
    "path": "string",
    "size": "string",
    "goal": "goal",
    "metric": "string",
    "max_depth": "int64",
    "complete": "bool",
    "states": "int64",
    "max_distance": "int64",
    "mean_distance": "double",
    "encoding": "string",
    "bytes": "int64",
}


def build(
    size: options.SizeArgument = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    max_depth: options.MaxDepth = None,
    encoding: Annotated[
        str | None,
        typer.Option(
            metavar="portable|compact",
            help="portable (default up to ten cells) opens everywhere. compact is far smaller.",
        ),
    ] = None,
    threads: options.Threads = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing dataset.")] = False,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Work out every state and write it to Parquet.

    \b
    Example:
      slidedb build 3x3 --goal spiral
    """
    destination = Destination(format, output)
    db = slidedb.build(
        size, goal=goal, metric=metric, max_depth=max_depth, encoding=encoding, threads=threads,
        memory=memory, scheduler=scheduler, force=force, data=data,
        progress=options.wants_progress(),
    )  # fmt: skip
    if not db.newly_built:
        options.note(f"{db.path} is already built. Pass --force to build it again.")
    _write_info([db], destination, _next_steps(db, data))


def count(
    size: options.SizeArgument = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    max_depth: options.MaxDepth = None,
    threads: options.Threads = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    format: options.Format = None,
    output: options.Output = None,
    data: options.Data = None,
) -> None:
    """Count the states at each distance, storing nothing.

    \b
    Example:
      slidedb count 2x4 --metric multi
    """
    destination, puzzle = Destination(format, output), Settings.of(size, goal, metric).puzzle()
    layers = slidedb.count(
        goal=puzzle.goal,
        metric=puzzle.metric,
        max_depth=max_depth,
        threads=threads,
        memory=memory,
        scheduler=scheduler,
        data=data,
        progress=options.wants_progress(),
    )
    records = [{"distance": distance, "states": states} for distance, states in enumerate(layers)]
    write_report(records, {"distance": "int64", "states": "int64"}, destination)
    if sum(layers) < puzzle.size.states:
        options.note(f"{sum(layers):,} states. {coverage(len(layers) - 1)}")


def info(
    dataset: DatasetArgument = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Describe a dataset, or all that are built.

    \b
    Example:
      slidedb info
    """
    destination, opened, failed = Destination(format, output), [], False
    if dataset or goal or metric:
        opened.append(slidedb.open(dataset_named(dataset, goal, metric), data=data))
    else:
        for folder in slidedb.list_datasets(data):
            try:
                opened.append(slidedb.open(Path(folder).name, data=data))
            except DatasetError as error:
                options.note(f"error: {error}")
                failed = True
    if not opened and not failed:
        command = Spec(Settings.of().puzzle()).build_command(data_folder(data))
        options.note(f"Nothing is built in {data_folder(data)}. Start with: {command}")
    _write_info(opened, destination)
    raise typer.Exit(2 if failed else 0)


def _write_info(found: "list[slidedb.Dataset]", destination: Destination, footer: str = "") -> None:
    def record_of(db: "slidedb.Dataset") -> dict[str, Any]:
        mean = sum(distance * states for distance, states in enumerate(db.layers)) / db.states
        return {**vars(db), "max_distance": len(db.layers) - 1, "mean_distance": mean, "db": db}

    def describe(record: dict[str, Any]) -> str:
        db, far = record["db"], record["max_distance"]
        facts = {
            "puzzle": Puzzle(db.goal, db.metric),
            "states": f"{db.states:,} reachable, and as many that are not",
            "distance": f"mean {record['mean_distance']:.2f}, at most {far} "
            f"({db.layers[-1]:,} state{'s' * (db.layers[-1] > 1)})",
            "files": f"{format_bytes(db.bytes)} of Parquet, {db.encoding} encoding",
        }
        if not db.complete:
            facts["states"] = f"{db.states:,}. {coverage(far)}"
        lines = (f"  {name:<9} {fact}" for name, fact in facts.items())
        return "\n".join([str(db.path), *lines]) + footer

    records = list(map(record_of, found))
    write_report(records, _INFO_COLUMNS, destination, map(describe, records))


def _next_steps(db: "slidedb.Dataset", data: str | None) -> str:
    # Under make, the command is in an environment that is not on the PATH.
    program = sys.argv[0] if sys.argv[0].startswith(".") else "slidedb"
    where = [] if db.path.name == "3x3" else ["--dataset", db.path.name]
    where += ["--data", str(data)] if data else []
    example = slidedb.shuffle(goal=db.goal, seed=0, walk=min(len(db.layers) - 1, 12))
    commands = (["histogram"], ["path", "--set", f"board={example.key}"])
    lines = (shlex.join([program, "query", *command, *where]) for command in commands)
    return "\n\nTry next:\n" + "\n".join(f"  {line}" for line in lines)
