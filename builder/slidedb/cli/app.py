"""The list of commands, by the user's job."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from slidedb.cli.commands.boards import apply, check, solve
from slidedb.cli.commands.datasets import build, count, info, query, sql_files, verify
from slidedb.cli.commands.games import audit, export, serve, shuffle
from slidedb.cli.commands.heuristics import heuristic
from slidedb.cli.commands.teaching import grade, plot
from slidedb.cli.commands.training import evaluate, sample
from slidedb.version import VERSION

Command = Callable[..., None]

_JOBS: dict[str, list[Command]] = {
    "Build and query datasets": [build, count, info, verify, query, sql_files],
    "Solve boards": [check, solve, apply],
    "Make a game": [shuffle, audit, serve, export],
    "Teach and measure": [sample, grade, evaluate, heuristic, plot],
}


class _ByJob(TyperGroup):
    """Its help lists the commands under their jobs, each with the whole first line of its own."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, commands in _JOBS.items():
            rows = []
            for name in map(_name_of, commands):
                summary = str(self.commands[name].help).partition("\n")[0]
                rows.append((name.ljust(width), summary))
            with formatter.section(job):
                formatter.write_dl(rows)


def _name_of(command: Command) -> str:
    return command.__name__.replace("_", "-")


app = typer.Typer(
    cls=_ByJob, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for commands in _JOBS.values():
    for command in commands:
        # A board may hold -1 for its blank, which looks like an option.
        settings = {"ignore_unknown_options": command in (check, solve)}
        app.command(_name_of(command), context_settings=settings)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"slidedb {VERSION}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100})
def main(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Every state of a puzzle of sliding tiles, blocks or cars, with its optimal distance.

    \b
    Example:
      slidedb solve "8 6 7/2 5 4/3 0 1"

    `slidedb COMMAND --help` gives a command's options, with an example.

    Exit status: 0 done, 1 the answer is no, 2 no answer.
    """
