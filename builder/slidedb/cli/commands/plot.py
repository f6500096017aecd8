"""`plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.commands.heuristic import Form, Sql
from slidedb.cli.isolation import prints_to_stderr
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination


def plot(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help="histogram, heuristic, walk or path.", show_default=False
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
        typer.Option(metavar="FILE", help="A .png or .svg file. The default is KIND.png."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="The longest walk. The default is 200.")
    ] = None,
    sql: Sql = None,
    form: Form = None,
    order: options.Order = "rows",
    size: options.Size = None,
    goal: options.Goal = None,
    metric: options.Metric = None,
    moves: options.Moves = "blank",
    timeout: options.Timeout = None,
    dataset: options.Dataset = None,
    data: options.Data = None,
) -> None:
    """Draw distances, a heuristic, random walks or a solution. The default size is 3x3.

    \b
    Examples:
      slidedb plot walk --output walk.svg
      slidedb plot path "8 6 7/2 5 4/3 0 1"
    """
    if sql is not None and kind != "heuristic":
        raise InputError("--sql gives a heuristic, so it goes with `plot heuristic`")
    output = output or Path(f"{Path(kind).name}.png")
    check_picture_file(output)
    where: dict[str, Any] = {"size": size, "goal": goal, "metric": metric, "dataset": dataset}
    where |= {"data": data, "progress": options.wants_progress()}
    drawn: Any = subject
    with prints_to_stderr():
        if sql is not None or (kind == "heuristic" and subject):
            drawn = slidedb.heuristic(subject, sql=sql, form=form, **where)
        elif kind == "path" and subject is not None:
            drawn = slidedb.solve(subject, convention=moves, timeout=timeout, order=order, **where)
        slidedb.plot(kind, drawn, output=output, steps=steps, **where)
    print(output)


def check_picture_file(path: Path) -> None:
    """Raise now, and not after the work, if the picture cannot be written."""
    from slidedb.api.plotting import check_picture

    check_picture(path)
    Destination("text", path)
