"""The options that several commands share, and the way from a command's flags to its function."""

import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from slidedb.errors import InputError

if TYPE_CHECKING:
    from slidedb.api.request import Request
    from slidedb.records.write.destination import Destination

Result = TypeVar("Result")


class Flags:
    """A command's arguments, as the keywords of the public functions.

    A command names its parameters as those functions do, and starts with `Flags(locals())`.
    """

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._keywords = dict(arguments)
        self._keywords["columns"] = assignments("--column", arguments.get("columns"))
        if arguments.get("extras"):  # each --with may name several
            self._keywords["extras"] = ",".join(arguments["extras"])
        self._keywords["progress"] = sys.stderr.isatty()

    def keywords_for(self, function: Callable[..., Any], **instead: Any) -> dict[str, Any]:
        """Those that the function takes."""
        taken = inspect.signature(function).parameters
        return {name: value for name, value in self._keywords.items() if name in taken} | instead

    def call(self, function: Callable[..., Result], **instead: Any) -> Result:
        return function(**self.keywords_for(function, **instead))

    def request(self, **instead: Any) -> "Request":
        from slidedb.api.request import Request  # it takes a while to load

        return self.call(Request, audience="shell", **instead)


def destination(
    format: str | None = None, output: Path | None = None, *sources: str | None
) -> "Destination":
    """Where the results go, which may be none of the files that the command reads."""
    from slidedb.records.write.destination import Destination

    return Destination(format, output, tuple(source for source in sources if source))


def assignments(flag: str, texts: list[str] | None) -> dict[str, str]:
    """The values of a repeatable option that takes NAME=VALUE."""
    values = {}
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"{flag} takes name=value, not {text!r}")
        name, value = text.split("=", 1)
        values[name] = value
    return values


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
        "--goal",
        "GOAL",
        "The solved board: last (default), first, spiral, or a picture in which ? is anything.",
        "last",
        "first",
        "spiral",
    ),
]
Rules = Annotated[
    str | None,
    _option(
        "--rules",
        "RULES",
        "tiles (default), blocks (Klotski) or cars (Rush Hour).",
        "tiles",
        "blocks",
        "cars",
    ),
]
Pieces = Annotated[
    str | None,
    _option(
        "--board", "BOARD", "A board that gives the pieces and walls, where the goal does not."
    ),
]
Metric = Annotated[
    str | None,
    _option(
        "--metric",
        "METRIC",
        "single: a move is one cell, the default for tiles. multi: any run of tiles in a line. "
        "piece: one piece going any distance, the default for blocks and cars.",
        "single",
        "multi",
        "piece",
    ),
]
Moves = Annotated[
    str,
    _option(
        "--moves",
        "CONVENTION",
        "blank (default): the way the blank goes. tile: the way the tile goes. number: which tile.",
        "blank",
        "tile",
        "number",
    ),
]
Directions = Annotated[
    str | None,
    _option(
        "--directions", "U,D,L,R", "Your codes or words for up, down, left and right: 0,2,3,1."
    ),
]
Data = Annotated[
    str | None,
    _option(
        "--data",
        "DIR",
        "The folder or URL of datasets. The default is $SLIDEDB_DATA, or else ./data.",
    ),
]
# A script may pass --data to every command, even those that read no dataset.
UnusedData = Annotated[Path | None, typer.Option("--data", hidden=True)]
Dataset = Annotated[
    str | None, _option("--dataset", "DATASET", "A name in the data folder, a path or a URL.")
]
File = Annotated[
    str | None,
    _option(
        "--file",
        "FILE",
        "Read text, CSV, JSON, Parquet or Excel, gzipped or not. - is standard input.",
    ),
]
Columns = Annotated[
    list[str] | None,
    _option(
        "--column",
        "KIND=NAME",
        "Which column holds the board, goal, moves and so on: board=Puzzle, or a path such as "
        "board=state.grid. Repeatable.",
    ),
]
Pattern = Annotated[
    str | None,
    _option(
        "--pattern",
        "REGEX",
        "Read only what matches in the file. Named groups are columns: (?P<board>...).",
    ),
]
Blank = Annotated[
    int | None,
    _option("--blank", "N", "The number that is the blank. Beside it, 0 is the first tile."),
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
    _option("--with", "COLUMNS", "More columns: any of cells,optimal_moves,prompt."),
]
By = Annotated[
    str | None, _option("--by", "COLUMN", "Totals for each value, such as each student or model.")
]
Format = Annotated[
    str | None,
    _option(
        "--format",
        "FORMAT",
        "Write text (default), csv, jsonl or json.",
        "text",
        "csv",
        "jsonl",
        "json",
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
Threads = Annotated[
    int | None, _option("--threads", "N", "How many threads. The default is one for each core.")
]
Memory = Annotated[
    str | None,
    _option("--memory", "AMOUNT", "The most to use, such as 2GB. The default is all that is free."),
]
Scheduler = Annotated[
    str | None, _option("--scheduler", "ADDRESS", "Run on the Dask cluster of this scheduler.")
]
Timeout = Annotated[
    float | None, _option("--timeout", "SECONDS", "The longest search for a board.")
]
Seed = Annotated[int | None, _option("--seed", "N", "The same seed gives the same boards.")]
Count = Annotated[int, typer.Option("-n", metavar="N", help="How many boards.")]
