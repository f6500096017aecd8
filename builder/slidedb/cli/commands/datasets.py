"""Build and query datasets: `build`, `count`, `info`, `verify`, `query` and `sql-files`."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.notes import note
from slidedb.cli.options import Flags
from slidedb.cli.reports import Kind, write_report
from slidedb.dataset.read.query_files import query_names, query_text
from slidedb.errors import DatasetError, InputError, message_of
from slidedb.runtime.machine import format_bytes

if TYPE_CHECKING:
    from slidedb.puzzle.rules import Puzzle

DatasetArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="DATASET", help="A name in the data folder, a path or a URL.", show_default=False
    ),
]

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
_VERIFY_COLUMNS: dict[str, Kind] = {
    "path": "string",
    "ok": "bool",
    "quick": "bool",
    "states": "int64",
    "depth_limit": "int64",
    "faults": "strings",
    "sample": "int64",
}
_BY_PARITY = ("islands", "reachable", "unreachable_sample")  # these cover the whole puzzle


def build(
    size: options.SizeArgument = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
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
    flags = Flags(locals())
    destination = options.destination(format, output)
    db = flags.call(slidedb.build)
    if not db.newly_built:
        note(f"{db.path} is already built. Pass --force to build it again.")
    words = _describe(db) + _next_steps(db, data)
    write_report([_record(db)], _INFO_COLUMNS, destination, [words])


def count(
    size: options.SizeArgument = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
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
    flags = Flags(locals())
    from slidedb.notation.settings import puzzle_asked

    destination = options.destination(format, output)
    puzzle = puzzle_asked(locals())
    layers = flags.call(slidedb.count)
    records = [{"distance": distance, "states": states} for distance, states in enumerate(layers)]
    write_report(records, {"distance": "int64", "states": "int64"}, destination)
    if not _is_whole(puzzle, layers, max_depth):
        note(f"{sum(layers):,} states. {_coverage(len(layers) - 1)}")


def info(
    dataset: DatasetArgument = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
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
    from slidedb.dataset.spec import Spec, data_folder
    from slidedb.notation.settings import Settings

    destination = options.destination(format, output)
    if dataset or goal or metric or rules or board:
        opened = [slidedb.open(_dataset_named(locals()), data=data)]
        failed = False
    else:
        opened, failed = _open_all(data)
    if not opened and not failed:
        command = Spec.of(Settings.of().puzzle()).build_command(data_folder(data))
        note(f"Nothing is built in {data_folder(data)}. Start with: {command}")
    write_report(list(map(_record, opened)), _INFO_COLUMNS, destination, map(_describe, opened))
    raise typer.Exit(2 if failed else 0)


def verify(
    dataset: DatasetArgument = None,
    quick: Annotated[bool, typer.Option("--quick", help="Check only the checksums.")] = False,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Prove only N states, which is quick.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Picks the states of --sample.")] = 0,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    threads: options.Threads = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Prove every row of a dataset right.

    The default dataset is 3x3.

    \b
    Example:
      slidedb verify 3x3
    """
    flags = Flags(locals())
    destination = options.destination(format, output)
    result = flags.call(slidedb.verify, dataset=_dataset_named(locals()))
    record = {**vars(result), "ok": result.ok, "faults": list(map(str, result.faults))}
    write_report([record], _VERIFY_COLUMNS, destination, _verdict_lines(result))
    raise typer.Exit(0 if result.ok else 1)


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
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Run SQL on a dataset, whose rows are the view `states`.

    The default dataset is 3x3.

    \b
    Examples:
      slidedb query distance --set board=867254301
      slidedb query "SELECT avg(distance) FROM states"
    """
    from slidedb.records.write.output import write_table

    destination = options.destination(format, output, what)
    names = query_names()
    if what is None:
        records = [{"name": name, "question": question} for name, question in names.items()]
        write_report(records, {"name": "string", "question": "string"}, destination)
        return
    variables = options.assignments("--set", settings)
    sql = _sql_of(what, list(names))
    db = slidedb.open(_dataset_named(locals()), data=data)

    def spare_inputs(files: list[str]) -> None:
        options.destination(format, output, *files)  # it refuses to be one of them

    replaces_file = output is not None and output.is_file()
    with closing(db._stream(sql, variables, spare_inputs if replaces_file else None)) as batches:
        first = next(batches)
        write_table(first.schema, chain([first], batches), destination)
    if not db.complete and destination.is_text and what not in _BY_PARITY:
        note(_coverage(len(db.layers) - 1))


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
    options.destination().write(f"{path}\n" for path in slidedb.sql_files(folder, force=force))


def _dataset_named(flags: Mapping[str, Any]) -> str:
    """The dataset meant, where the flags of a puzzle may stand for its name or the rest of it."""
    from slidedb.dataset.spec import Spec, location, spec_of_name
    from slidedb.notation.settings import Settings, puzzle_asked

    dataset = re.sub(r"^(\d+)[X×*](\d+)", r"\1x\2", flags["dataset"] or "3x3")
    if not any(flags[name] for name in ("goal", "metric", "rules", "board")):
        return dataset
    spec = spec_of_name(dataset)
    if spec is None:
        raise InputError(
            f"{location(dataset)} has its own goal and metric: drop --goal and --metric"
        )
    if not flags["dataset"]:
        return Spec.of(puzzle_asked(flags)).name
    given = {name: flags[name] for name in ("goal", "metric", "rules", "blank")}
    puzzle = Settings.of(**given, default=spec.puzzle).puzzle(flags["board"])
    return Spec.of(puzzle, spec.max_depth).name


def _open_all(data: str | None) -> "tuple[list[slidedb.Dataset], bool]":
    """Those that open, and whether any does not. Each of those gets a note."""
    opened, failed = [], False
    for folder in slidedb.list_datasets(data):
        try:
            opened.append(slidedb.open(Path(folder).name, data=data))
        except DatasetError as error:
            note("error: " + message_of(error))
            failed = True
    return opened, failed


def _is_whole(puzzle: "Puzzle", layers: list[int], max_depth: int | None) -> bool:
    """Whether the layers hold every state that reaches the goal."""
    from slidedb.puzzle.classic.rules import ClassicPuzzle

    if max_depth is None or len(layers) <= max_depth:
        return True  # the search ran out of states
    # The limit may be the greatest distance, which only a total known beforehand can show.
    return isinstance(puzzle, ClassicPuzzle) and sum(layers) == puzzle.states


def _coverage(depth: int) -> str:
    return f"This covers only part of the puzzle: the states within {depth} moves of the goal."


def _record(db: "slidedb.Dataset") -> dict[str, Any]:
    return {
        **vars(db),
        "max_distance": len(db.layers) - 1,
        "mean_distance": _mean_distance(db),
    }


def _mean_distance(db: "slidedb.Dataset") -> float:
    return sum(distance * states for distance, states in enumerate(db.layers)) / db.states


def _describe(db: "slidedb.Dataset") -> str:
    from slidedb.puzzle.kinds import puzzle_of

    puzzle = puzzle_of(db.goal, db.metric)
    greatest = len(db.layers) - 1
    if db.complete:
        others = db.arrangements - db.states
        how_many = "as many" if others == db.states else f"{others:,}"
        states = f"{db.states:,} reachable, and {how_many} that are not"
    else:
        states = f"{db.states:,}. {_coverage(greatest)}"
    farthest = "1 state" if db.layers[-1] == 1 else f"{db.layers[-1]:,} states"
    lines = [
        str(db.path),
        f"  puzzle    {puzzle}",
        f"  states    {states}",
        f"  distance  mean {_mean_distance(db):.2f}, at most {greatest} ({farthest})",
        f"  files     {format_bytes(db.bytes)} of Parquet, {db.encoding} encoding",
    ]
    return "\n".join(lines)


def _next_steps(db: "slidedb.Dataset", data: str | None) -> str:
    # Under make, the command is in an environment that is not on the PATH.
    program = sys.argv[0] if sys.argv[0].startswith(".") else "slidedb"
    where = []
    if db.path.name != "3x3":
        where += ["--dataset", db.path.name]
    if data:
        where += ["--data", data]
    example = _example_key(db)
    histogram = shlex.join([program, "query", "histogram", *where])
    path = shlex.join([program, "query", "path", "--set", f"board={example}", *where])
    return f"\n\nTry next:\n  {histogram}\n  {path}"


def _example_key(db: "slidedb.Dataset") -> str:
    """A board that is near enough to lie within any depth limit."""
    moves = min(len(db.layers) - 1, 12)
    if type(db.goal) is slidedb.Board:
        return slidedb.shuffle(goal=db.goal, seed=0, walk=moves).key
    from slidedb.analysis.whole_space import sample_walks
    from slidedb.puzzle.kinds import puzzle_of

    puzzle = puzzle_of(db.goal, db.metric)
    if puzzle.arrangements is None:  # its goals would have to be listed
        return str(db.sample(1, seed=0, distance=moves)["board"][0])
    *_, boards = sample_walks(puzzle, 1, moves, undoing=False)
    return bytes(puzzle.keys(boards)[0]).decode()


def _verdict_lines(result: "slidedb.Verification") -> list[str]:
    from slidedb.dataset.verify.verification import LITTER

    if result.faults:
        lines = [f"{result.path}: FAILED", *map(str, result.faults)]
        if any(fault.message != LITTER for fault in result.faults):
            lines.append(f"Rebuild it with: {result.rebuild}")
        return lines
    if result.sample:
        found = f"a partial proof of {result.sample:,} of the {result.states:,} states"
    elif result.quick:
        found = "every checksum matches"
    else:
        found = f"states proven: {result.states:,}"
    lines = [f"{result.path}: ok, {found}."]
    if result.depth_limit is not None:
        lines.append(_coverage(result.depth_limit))
    return lines


def _sql_of(what: str, names: list[str]) -> str:
    """The SQL that a name, `-`, a file or the text itself stands for."""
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
