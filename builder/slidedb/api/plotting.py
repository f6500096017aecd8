"""Pictures. matplotlib is loaded only when one is drawn."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from slidedb.analysis.auditing import Audit
from slidedb.analysis.heuristic.estimators import Function
from slidedb.analysis.heuristic.report import HeuristicReport
from slidedb.answers.results import Solution
from slidedb.api.arguments import checked
from slidedb.api.batches import solve_one
from slidedb.api.classes import read_exercises
from slidedb.api.heuristics import report_on_every_state
from slidedb.api.request import Request
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError, MissingExtraError
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.puzzle.board import Rules
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Convention, Metric
from slidedb.records.read.sources import Source
from slidedb.records.write.destination import Destination
from slidedb.runtime.atomic import atomic_write
from slidedb.runtime.progress import Progress
from slidedb.wording import either, function, option

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The shell has the last as an option.
_KINDS = ("histogram", "heuristic", "walk", "path", "sheet", "audit")
_MAX_STEPS = 10_000


@checked
def plot(
    kind: str,
    subject: BoardLike | Solution | Function | HeuristicReport | Audit | Source | None = None,
    *,
    output: PathLike | None = None,
    steps: int | None = None,
    size: SizeLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
    convention: Convention = "blank",
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
    pattern: str | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
) -> Figure:
    """A matplotlib figure, also written to `output` if that names a `.png` or `.svg` file.

    - `histogram`: the states at each distance.
    - `walk`: the distance that random walks reach in up to `steps` moves, by default 200.
    - `heuristic`: estimates against the truth. The subject is a `HeuristicReport` or what
      `heuristic` takes, by default `manhattan`.
    - `path`: a shortest solution. The subject is a board or a `Solution`.
    - `sheet`: numbered boards to print, and then a key. The subject is what `solve_table` takes,
      `output` names a `.pdf` file, and the figure is only its first page.
    - `audit`: a deal against a uniform one. The subject is an `Audit`.

    Raises `MissingExtraError` without matplotlib.

    >>> len(plot("histogram").axes[0].patches)
    32
    """
    request = Request.of(locals())
    if kind not in _KINDS:
        kinds = either(python=", ".join(_KINDS), shell=", ".join(_KINDS[:-1]))
        raise InputError(f"unknown plot {kind!r}: choose from " + kinds)
    if steps is not None and kind != "walk":
        raise InputError(f"only a walk has steps, and not the plot {kind}")
    check_picture(output, kind)
    if kind == "sheet":
        return _sheet(subject, output, request)
    if kind == "heuristic":
        figure = _heuristic_figure(subject, request)
    elif kind == "path":
        figure = _path_figure(subject, request)
    elif kind == "audit":
        figure = _audit_figure(subject)
    elif subject is None:
        figure = _table_figure(kind, 200 if steps is None else steps, request)
    else:
        raise InputError(f"the plot {kind} takes no subject: choose with " + option("size"))
    if output is not None:
        with _saving(Path(output)) as file:
            figure.savefig(file, format=Path(output).suffix[1:].lower())
    return figure


def check_picture(output: PathLike | None, kind: str | None = None) -> None:
    """Raise before any work is done if a picture of this name cannot be made."""
    suffix = None if output is None else Path(output).suffix.lower()
    if kind == "sheet" and suffix not in (None, ".pdf"):
        raise InputError(f"a sheet has several pages, which {output} cannot hold: end it in .pdf")
    if kind != "sheet" and suffix not in (None, ".png", ".svg"):
        raise InputError(f"{output} names no picture format: end it in .png or .svg")
    try:
        import_module("matplotlib")
    except ImportError:
        raise MissingExtraError("drawing", "matplotlib", "plot") from None


def _heuristic_figure(subject: Any, request: Request) -> Figure:
    from slidedb.analysis import figures

    if not isinstance(subject, HeuristicReport):
        estimate = "manhattan" if subject is None else subject
        subject = report_on_every_state(request, estimate, None, None)
    return figures.heuristic_figure(subject)


def _path_figure(subject: Any, request: Request) -> Figure:
    from slidedb.analysis import figures

    if subject is None:
        raise InputError('a path needs a board, such as "8 6 7/2 5 4/3 0 1"')
    found = subject if isinstance(subject, Solution) else solve_one(subject, request)
    puzzle = puzzle_of(found.goal, found.metric)
    return figures.path_figure(found.boards, found.moves, puzzle, found.convention)


def _audit_figure(subject: Any) -> Figure:
    from slidedb.analysis import figures

    if not isinstance(subject, Audit):
        how = either(python="", shell=": pass it --plot FILE")
        raise InputError("this plot draws the result of " + function("audit") + how)
    comparison = subject._comparison
    if not (comparison and comparison.count and subject.goal and subject.metric):
        raise InputError("there is nothing to draw: no board is both solvable and unsolved")
    puzzle = puzzle_of(subject.goal, subject.metric)
    return figures.audit_figure(comparison, subject.verdict, puzzle)


def _table_figure(kind: str, steps: int, request: Request) -> Figure:
    from slidedb.analysis import figures

    if steps > _MAX_STEPS:
        raise InputError(f"a walk is drawn for at most {_MAX_STEPS:,} steps, not {steps:,}")
    puzzle = request.puzzle()
    table = request.catalog.require(puzzle, f"drawing {puzzle.size}")
    return figures.walk_figure(table, steps) if kind == "walk" else figures.histogram_figure(table)


def _sheet(source: Source, output: PathLike | None, request: Request) -> Figure:
    """The first page, once all are written."""
    from slidedb.analysis import paper, sheets

    if source is None:
        how = either(python="a path, a table or a list", shell="--file")
        raise InputError("a sheet needs boards: pass " + how)
    if output is not None:
        read = [str(Path(source).expanduser())] if isinstance(source, str | os.PathLike) else []
        Destination("text", Path(output).expanduser(), tuple(read))  # which checks it
    exercises = read_exercises(source, request)
    with paper.plain_style():
        printable = sheets.printable_exercises(exercises)
        with request.oracle() as oracle:
            solutions = exercises.solutions(oracle)
        pages = sheets.sheet_figures(printable, solutions)
        first = next(pages)
        if output is not None:
            with _saving(Path(output)) as file:
                paper.write_pdf(chain([first], pages), file)
    return first


@contextmanager
def _saving(path: Path) -> Iterator[IO[bytes]]:
    try:
        with atomic_write(path.expanduser().resolve()) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
