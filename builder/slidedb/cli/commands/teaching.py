"""Marks and pictures: `grade` and `plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.commands.heuristics import Form, Sql, heuristic_outcomes
from slidedb.cli.notes import prints_to_stderr
from slidedb.cli.options import Flags
from slidedb.cli.reports import check_picture_file
from slidedb.errors import InputError, SlideDBError, message_of

if TYPE_CHECKING:
    from slidedb.api.request import Request
    from slidedb.records.write.destination import Destination


def grade(
    file: options.File = None,
    exercises: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The boards of a sheet. --file then has a row to a pupil and a column to an "
            "exercise.",
        ),
    ] = None,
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
    directions: options.Directions = None,
    by: options.By = None,
    timeout: options.Timeout = None,
    memory: options.Memory = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Grade a file with board and moves columns, or a class's answers.

    \b
    Examples:
      slidedb sample -n 5 --format csv | slidedb grade --file -
      slidedb grade --exercises boards.csv --file class.xlsx --output marks.xlsx
    """
    request = Flags(locals()).request()
    from slidedb.api.batches import grade_rows
    from slidedb.cli.batch import write_answers
    from slidedb.cli.totals import GradeTotals

    if file is None:
        holding = "board and moves columns" if exercises is None else "the class's answers"
        raise InputError(f"pass --file with {holding}, or --file - for standard input")
    destination = options.destination(format, output, file, exercises)
    if exercises is not None:
        _grade_class(Path(file), Path(exercises), request, by, destination)
    totals = GradeTotals(by)
    batches = grade_rows(Path(file), request)
    tally = write_answers(totals.counting(batches), destination)
    totals.write(destination)
    tally.finish()


def _grade_class(
    file: Path, exercises: Path, request: "Request", by: str | None, destination: "Destination"
) -> NoReturn:
    from slidedb.api.classes import grade_class, marks
    from slidedb.cli.batch import Tally
    from slidedb.cli.totals import ClassTotals
    from slidedb.records.column_types import as_one_table
    from slidedb.records.write.output import write_batches, write_with_sheets

    records = grade_class(file, exercises, request)
    table = as_one_table([records])
    sheets = marks(table)
    totals, tally = ClassTotals(by, sheets), Tally()
    batches = list(tally.counting(totals.counting(iter([records]))))
    if destination.resolved_format == "xlsx":
        write_with_sheets(table, sheets, destination)
    else:
        write_batches(batches, destination)
    totals.write(destination)
    tally.finish()


def plot(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help="histogram, heuristic, walk, path or sheet.", show_default=False
        ),
    ],
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="BOARD|HEURISTIC",
            help="The board of a path, or a heuristic. The default heuristic is manhattan.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A .png or .svg file, by default KIND.png. For a sheet a .pdf, by default "
            "sheet.pdf.",
        ),
    ] = None,
    file: options.File = None,
    columns: options.Columns = None,
    pattern: options.Pattern = None,
    pairs: options.Pairs = False,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="The longest walk. The default is 200.")
    ] = None,
    sql: Sql = None,
    form: Form = None,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    rules: options.Rules = None,
    board: options.Pieces = None,
    blank: options.Blank = None,
    metric: options.Metric = None,
    convention: options.Moves = "blank",
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The limit for a board's search, or for a heuristic."),
    ] = None,
    memory: options.Memory = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
) -> None:
    """Draw distances, a heuristic, walks, a solution or a sheet.

    The default size is 3x3.

    \b
    Examples:
      slidedb plot walk --output walk.svg
      slidedb plot path "8 6 7/2 5 4/3 0 1"
      slidedb plot sheet --file boards.csv --output week-1.pdf
    """
    flags = Flags(locals())
    if sql is not None and kind != "heuristic":
        raise InputError("--sql gives a heuristic, so it goes with `plot heuristic`")
    if kind == "sheet" and subject is not None:
        raise InputError("a sheet takes its boards from --file, and from no argument")
    if kind != "sheet" and file is not None:
        raise InputError("--file gives the boards of a sheet, so it goes with `plot sheet`")
    output = output or Path("sheet.pdf" if kind == "sheet" else f"{Path(kind).name}.png")
    check_picture_file(output, kind)
    drawn: Any = subject if file is None else Path(file)
    with prints_to_stderr():
        if sql is not None or (kind == "heuristic" and subject):
            keywords = flags.keywords_for(slidedb.heuristic, boards=None, audience="shell")
            (drawn,) = heuristic_outcomes([subject] if subject else [], timeout, keywords)
            if isinstance(drawn, SlideDBError):
                raise InputError(f"{subject}: " + message_of(drawn))
        elif kind == "path" and subject is not None:
            drawn = flags.call(slidedb.solve, board=subject)
        flags.call(slidedb.plot, subject=drawn, output=output)
    print(output)
