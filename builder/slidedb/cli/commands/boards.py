"""`check` and `solve`."""

import shutil
import textwrap
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.batch import (
    BOARD_COLUMNS,
    ERROR_COLUMNS,
    MOVES_COLUMNS,
    Batch,
    Record,
    Settings,
    describe_failure,
    moves_record,
)
from slidedb.cli.dialect import table_cell
from slidedb.cli.output_text import to_text
from slidedb.cli.outputs import Destination, Kind, write_records
from slidedb.errors import SlideDBError, SolveTimeoutError, UnreachableBoardError
from slidedb.puzzle.board import draw
from slidedb.runtime.progress import reporting

if TYPE_CHECKING:
    from slidedb.api.solution import Request

Boards = Annotated[
    list[str] | None,
    typer.Argument(metavar="BOARD", help="In any usual form.", show_default=False),
]

_CHECK_COLUMNS: dict[str, Kind] = {
    **BOARD_COLUMNS,
    "reachable": "bool",
    "inversions": "int",
    "fix": "board",
    "reaches": "texts",
    "reason": "text",
    **ERROR_COLUMNS,
}


def check(
    boards: Boards = None,
    file: options.File = None,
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
    destination = Destination(format, output, (file,) if file else ())
    settings, batch = Settings(size, goal), Batch(file, destination.is_text)

    def answer(requests: "list[Request]") -> "list[slidedb.Check]":
        return [slidedb.check(board, puzzle.goal) for board, puzzle, _ in requests]

    def to_record(request: "Request", result: "slidedb.Check | SlideDBError") -> Record:
        batch.said_no |= not result
        return {**vars(result), "size": str(request[0].size)}

    records = batch.records(settings.entries(boards, file), settings.read, answer, to_record)
    write_records(records, _CHECK_COLUMNS, destination, _describe_check)
    batch.finish()


def solve(
    boards: Boards = None,
    file: options.File = None,
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    moves: options.Moves = "blank",
    all_paths: Annotated[
        bool, typer.Option("--all", help="Count the optimal solutions, and list up to 10,000.")
    ] = False,
    show: Annotated[bool, typer.Option("--show", help="Draw the boards along the way.")] = False,
    timeout: options.Timeout = None,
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
    from slidedb.answers.oracle import Oracle
    from slidedb.api.datasets import catalog_for
    from slidedb.api.solution import solutions

    destination = Destination(format, output, (file,) if file else ())
    catalog = catalog_for(dataset, data)
    settings = Settings(size, goal, metric, moves, catalog.default_puzzle)
    batch = Batch(file, destination.is_text)
    columns: dict[str, Kind] = {**BOARD_COLUMNS, "reachable": "bool", "distance": "int"}
    columns |= MOVES_COLUMNS
    if all_paths:
        columns |= {"solutions": "int", "paths": "texts"}
    if show:
        columns["boards"] = "texts"

    def to_record(request: "Request", result: "slidedb.Solution | SlideDBError") -> Record:
        board, puzzle, convention = request
        record = moves_record(board, puzzle, convention)
        record["reachable"] = True
        if not isinstance(result, SlideDBError):
            record["solution"] = result
            record["distance"], record["moves"] = len(result.moves), " ".join(result.moves)
            if result.paths:
                record.update(solutions=result.solutions, paths=list(map(" ".join, result.paths)))
            if show:
                record["boards"] = result.boards
        elif isinstance(result, UnreachableBoardError):
            record.update(reachable=False, solutions=0, paths=[])
            batch.said_no = True
        else:
            record["error"] = str(result)
            if isinstance(result, SolveTimeoutError):
                record["lower_bound"] = result.lower_bound
        return record

    with reporting(options.wants_progress()) as report:
        answer = partial(solutions, Oracle(catalog, timeout, report), all_paths=all_paths)
        records = batch.records(settings.entries(boards, file), settings.read, answer, to_record)
        columns |= {"lower_bound": "int", **ERROR_COLUMNS}
        write_records(records, columns, destination, _describe_solve)
    batch.finish()


# Everything but the board goes behind `#`, so that text output reads back as a file of boards.


def _describe_check(record: Record) -> str:
    if "error" in record:
        return _describe_error(record)
    lines = [f"{record['board']}  # {'solvable' if record['reachable'] else 'unreachable'}"]
    lines += textwrap.wrap(record["reason"], 76)
    if not record["reachable"]:
        lines.append(f"Swapping two tiles makes it solvable: {record['fix']}")
        lines += [f"As it is, it can be solved with --goal {name}" for name in record["reaches"]]
    return _commented(lines, record)


def _describe_solve(record: Record) -> str:
    if "error" in record:
        return _describe_error(record)
    if not record["reachable"]:
        return _describe_check(record | vars(slidedb.check(record["board"], record["goal"])))
    lines = [f"{record['board']}  # {record['solution']}"]
    if count := record.get("solutions"):
        listed = "" if count == len(record["paths"]) else f", the first {len(record['paths']):,}"
        lines += [f"{count:,} optimal solution{'s' * (count > 1)}{listed}:", *record["paths"]]
    if "boards" in record:
        lines += _film_strip(record["solution"])
    return _commented(lines, record)


def _commented(lines: list[str], record: Record) -> str:
    """The board's line, then the columns that pass through, then the other lines."""
    if extra := record["extra"]:
        cells = (f"{table_cell(name)}: {table_cell(to_text(extra[name]))}" for name in extra)
        lines.insert(1, ", ".join(cells))
    return "\n".join([lines[0], *[f"#   {line}".rstrip() for line in lines[1:]]])


def _describe_error(record: Record) -> str:
    shown = f"{record['board']}  " if "size" in record else ""
    return f"{shown}# {describe_failure(record)}"


def _film_strip(solution: "slidedb.Solution") -> list[str]:
    """The boards side by side, each under the move that led to it."""
    captions = ["start", *(f"{step}: {move}" for step, move in enumerate(solution.moves, 1))]
    frames = [[text, *draw(board)] for text, board in zip(captions, solution.boards, strict=True)]
    width = max(len(line) for frame in frames for line in frame) + 3
    across = max(1, (shutil.get_terminal_size().columns - 4) // width)
    lines = []
    for at in range(0, len(frames), across):
        rows = zip(*frames[at : at + across], strict=True)
        lines += ["", *("".join(line.ljust(width) for line in row) for row in rows)]
    return lines
