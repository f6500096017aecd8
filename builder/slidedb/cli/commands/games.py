"""Make a game: `shuffle`, `audit`, `serve` and `export`."""

from dataclasses import asdict
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.notes import note
from slidedb.cli.options import Flags
from slidedb.cli.reports import Kind, check_picture_file, write_report
from slidedb.errors import InputError, MissingExtraError

_AUDIT_COLUMNS: dict[str, Kind] = {
    "size": "string",
    "goal": "goal",
    "metric": "string",
    "boards": "int64",
    "malformed": "int64",
    "unreachable": "int64",
    "solved": "int64",
    "repeated": "int64",
    "fixed_blank": "int64",
    "verdict": "string",
    "cause": "string",
    "faults": "strings",
    "evidence": "json",
}


def shuffle(
    size: options.SizeArgument = None,
    n: options.Count = 1,
    seed: options.Seed = None,
    walk: Annotated[
        int | None,
        typer.Option(metavar="STEPS", help="Make so many random moves from the goal instead."),
    ] = None,
    extra: Annotated[
        str | None,
        typer.Option("--with", metavar="cells", help="Add each board as a list of integers."),
    ] = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
    format: options.Format = None,
    output: options.Output = None,
    data: options.Data = None,
) -> None:
    """Deal uniformly random solvable boards.

    The classic puzzle may have any size, and needs no dataset.

    \b
    Example:
      slidedb shuffle 4x4 -n 3 --seed 1
    """
    flags = Flags(locals())
    from slidedb.answers.questions import board_records, parse_extras
    from slidedb.cli.descriptions import describe_deals
    from slidedb.notation.settings import puzzle_asked
    from slidedb.records.write.output import write_batches

    if not 0 <= n <= 10**18:
        raise InputError(f"-n must be a whole number, 0 or more and at most 10^18, not {n}")
    destination = options.destination(format, output)
    puzzle = puzzle_asked(locals())
    boards = islice(flags.call(slidedb.shuffles), n)
    extras = parse_extras(extra, ["cells"])
    batches = board_records(boards, puzzle.goal, extras)
    write_batches(batches, destination, None if extras else describe_deals)


def audit(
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
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the comparison, as .png or .svg.")
    ] = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Say whether dealt boards are solvable and fairly shuffled.

    Above ten cells, true distances count only if --dataset names a complete dataset.

    \b
    Example:
      slidedb shuffle 4x4 -n 2000 --walk 100 | slidedb audit --file -
    """
    request = Flags(locals()).request()
    from slidedb.api.auditing import audit_source

    if file is None:
        raise InputError("pass --file with the dealt boards, or --file - for standard input")
    destination = options.destination(format, output, file)
    if plot:
        check_picture_file(plot)
    result = audit_source(Path(file), request)
    evidence = [asdict(row) | {"suspect": row.suspect} for row in result.evidence]
    write_report([vars(result) | {"evidence": evidence}], _AUDIT_COLUMNS, destination, [result])
    compared = result.boards - result.malformed - result.unreachable - result.solved
    if plot and compared:
        slidedb.plot("audit", result, output=plot)
    elif plot:
        note(f"{plot} is not drawn: no board is both solvable and unsolved.")
    raise typer.Exit(1 if result.verdict in ("broken", "biased") else 0)


def serve(
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port. 0 takes any that is free.")
    ] = 8000,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="A site whose pages may call the service. Repeatable."),
    ] = None,
    data: options.Data = None,
) -> None:
    """Serve the explorer, and a service that gives hints.

    \b
    Example:
      slidedb serve --port 8080
    """
    if not all(map(find_spec, ("fastapi", "fastapi_offline", "uvicorn"))):
        raise MissingExtraError("Serving", "fastapi-offline uvicorn", "web")
    from slidedb.web.listening import listen

    def announce(address: str) -> None:
        options.destination().write([f"{address}\n"])
        note(f"The explorer is at that address, and the API at {address}/docs. Ctrl-C stops it.")

    listen(host, port, allow_origin or [], data, announce)


def export(
    size: options.SizeArgument = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="A .html page, or a .js or .mjs module.")
    ] = Path("play.html"),
    data: options.UnusedData = None,
) -> None:
    """Write a page or a JavaScript module that gives hints.

    It needs no server. The classic puzzle gets optimal hints up to ten cells, and valid ones up to
    5x5. Any other gets optimal hints, up to six million arrangements.

    \b
    Example:
      slidedb export 4x4 --output hints.js
    """
    Flags(locals()).call(slidedb.export)
    options.destination().write([f"{output}\n"])
