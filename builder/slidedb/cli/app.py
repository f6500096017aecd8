"""The list of commands."""

from typing import Annotated

import typer

from slidedb.cli.commands import (
    apply,
    audit,
    build,
    deal,
    evaluate,
    explore,
    grade,
    heuristic,
    plot,
    query,
    solve,
    verify,
)
from slidedb.version import VERSION

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

# A board may hold -1 for its blank, which looks like an option.
_TAKES_BOARDS = {"ignore_unknown_options": True}

app.command()(build.build)
app.command()(build.count)
app.command()(build.info)
app.command()(verify.verify)
app.command()(query.query)
app.command()(query.sql_files)
app.command(context_settings=_TAKES_BOARDS)(solve.check)
app.command(context_settings=_TAKES_BOARDS)(solve.solve)
app.command()(apply.apply)
app.command()(deal.sample)
app.command()(deal.shuffle)
app.command()(audit.audit)
app.command()(grade.grade)
app.command()(evaluate.evaluate)
app.command()(heuristic.heuristic)
app.command()(plot.plot)
app.command()(explore.serve)
app.command()(explore.export)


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
    """Every state of a sliding-tile puzzle, with its optimal distance.

    \b
    Example:
      slidedb solve "8 6 7/2 5 4/3 0 1"

    Exit status: 0 done, 1 the answer is no, 2 no answer.
    """
