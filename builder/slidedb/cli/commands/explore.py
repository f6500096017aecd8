"""`serve` and `export`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.errors import InputError, MissingExtraError
from slidedb.records.write.destination import Destination


def serve(
    host: Annotated[
        str, typer.Option("--host", metavar="HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")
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
        Destination().write([f"{address}\n"])
        options.note(
            f"The explorer is at that address, and the API at {address}/docs. Ctrl-C stops it."
        )

    listen(host, port, allow_origin or [], data, announce)


def export(
    size: options.SizeArgument = None,
    goal: options.Goal = None,
    metric: Annotated[str, typer.Option(hidden=True)] = "single",
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="A .html page, or a .js or .mjs module.")
    ] = Path("play.html"),
    data: options.UnusedData = None,
) -> None:
    """Write a page or a JavaScript module that holds every answer. Up to ten cells.

    \b
    Example:
      slidedb export 3x3 --output hints.js
    """
    if metric.lower() != "single":
        raise InputError("only the single metric can be exported")
    slidedb.export(output, size, goal=goal)
    Destination().write([f"{output}\n"])
