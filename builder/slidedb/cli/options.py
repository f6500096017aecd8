"""The options that several commands share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from slidedb.errors import InputError


def _option(name: str, metavar: str, text: str, *choices: str) -> Any:
    complete = (lambda: list(choices)) if choices else None
    return typer.Option(
        name, metavar=metavar, help=text, show_default=False, autocompletion=complete
    )


SizeArgument = Annotated[
    str | None,
    typer.Argument(metavar="SIZE", help="Rows x columns. The default is 3x3.", show_default=False),
]
Size = Annotated[str | None, _option("--size", "SIZE", "Rows x columns, such as 2x4.")]
Goal = Annotated[
    str | None,
    _option(
        "--goal", "GOAL", "last (default), first, spiral or a board.", "last", "first", "spiral"
    ),
]
Metric = Annotated[
    str | None,
    _option(
        "--metric",
        "METRIC",
        "single (default): a move is one tile. multi: a move is any run of tiles in a line.",
        *("single", "multi"),
    ),
]
Moves = Annotated[
    str,
    _option(
        "--moves",
        "CONVENTION",
        "blank (default): the way the blank goes. tile: the way the tile goes. number: the tile.",
        *("blank", "tile", "number"),
    ),
]
Data = Annotated[
    str | None,
    _option("--data", "DIR", "The folder or URL of datasets. Else SLIDEDB_DATA, else ./data."),
]
# A script may pass --data to every command, even those that read no dataset.
UnusedData = Annotated[Path | None, typer.Option("--data", hidden=True)]
Dataset = Annotated[
    str | None, _option("--dataset", "DATASET", "A name in the data folder, a path or a URL.")
]
File = Annotated[
    str | None,
    _option(
        "--file", "FILE", "Text, CSV, JSON, Parquet or Excel, gzipped or not. - is standard input."
    ),
]
Columns = Annotated[
    list[str] | None,
    _option("--column", "KIND=NAME", "Which column holds the board, goal, moves and so on."),
]
Pairs = Annotated[
    bool, typer.Option("--pairs", help="In the file, each board is followed by its goal.")
]
Order = Annotated[
    str,
    _option(
        "--order",
        "ORDER",
        "rows (default) or columns: how a flat board lists its cells.",
        "rows",
        "columns",
    ),
]
Extras = Annotated[
    list[str] | None,
    _option("--with", "COLUMNS", "More columns: cells, optimal_moves or cells,optimal_moves."),
]
By = Annotated[
    str | None, _option("--by", "COLUMN", "Totals for each value, such as each student or model.")
]
Format = Annotated[
    str | None,
    _option(
        "--format", "FORMAT", "text (default), csv, jsonl or json.", "text", "csv", "jsonl", "json"
    ),
]
Output = Annotated[
    Path | None,
    _option(
        "--output",
        "FILE",
        "Write here. The extension picks the format: also .parquet, .xlsx, .csv.gz.",
    ),
]
MaxDepth = Annotated[
    int | None, _option("--max-depth", "N", "Only the states within N moves of the goal.")
]
Threads = Annotated[int | None, _option("--threads", "N", "The default is one for each core.")]
Memory = Annotated[
    str | None, _option("--memory", "AMOUNT", "Such as 2GB. The default is all that is free.")
]
Scheduler = Annotated[
    str | None, _option("--scheduler", "ADDRESS", "Run on the Dask cluster of this scheduler.")
]
Timeout = Annotated[
    float | None, _option("--timeout", "SECONDS", "The longest search for a board.")
]
Seed = Annotated[int | None, _option("--seed", "N", "The same seed gives the same boards.")]
Count = Annotated[int, typer.Option("-n", metavar="N", help="How many boards.")]


def assignments(flag: str, texts: list[str] | None) -> dict[str, str]:
    """The values of a repeatable option that takes NAME=VALUE."""
    if bad := [text for text in texts or () if "=" not in text]:
        raise InputError(f"{flag} takes name=value, not {bad[0]!r}")
    return dict(text.split("=", 1) for text in texts or ())


def joined(texts: list[str] | None) -> str | None:
    return ",".join(texts) if texts else None


def file_options(columns: list[str] | None, pairs: bool) -> dict[str, Any]:
    """The keywords that say how to read a file."""
    return {"columns": assignments("--column", columns), "pairs": pairs}


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(text, file=sys.stderr)


def wants_progress() -> bool:
    return sys.stderr.isatty()
