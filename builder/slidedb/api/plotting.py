"""Drawing pictures, with the `plot` extra."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slidedb.analysis.audit.findings import Audit
from slidedb.analysis.heuristic.report import HeuristicReport
from slidedb.analysis.heuristic.user_code import Function
from slidedb.answers.results import Solution
from slidedb.api.arguments import checked
from slidedb.api.heuristic_tests import heuristic
from slidedb.api.single_boards import solve
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError, MissingExtraError
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric
from slidedb.runtime.atomic import atomic_write
from slidedb.runtime.progress import Progress
from slidedb.wording import function, is_shell, option

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = ("histogram", "heuristic", "walk", "path", "audit")
_MAX_STEPS = 10_000


@checked
def plot(
    kind: str,
    subject: BoardLike | Solution | Function | HeuristicReport | Audit | None = None,
    *,
    output: PathLike | None = None,
    steps: int | None = None,
    size: SizeLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
) -> Figure:
    """A matplotlib figure, also written to `output` if that names a `.png` or `.svg` file.

    - `histogram`: the states at each distance.
    - `walk`: the distance that random walks reach in up to `steps` moves, by default 200.
    - `heuristic`: estimates against the truth. The subject is a `HeuristicReport` or what
      `heuristic` takes, by default `manhattan`.
    - `path`: a shortest solution. The subject is a board or a `Solution`.
    - `audit`: a deal against a uniform one. The subject is an `Audit`.

    Raises `MissingExtraError` without matplotlib.

    >>> len(plot("histogram").axes[0].patches)
    32
    """
    if kind not in _KINDS:
        kinds = [name for name in _KINDS if name != "audit" or not is_shell()]
        raise InputError(f"unknown plot {kind!r}: choose from {', '.join(kinds)}")
    if steps is not None and kind != "walk":
        raise InputError(f"only a walk has steps, and not the plot {kind}")
    check_picture(output)
    from slidedb.analysis import figures

    given: Any = subject
    where: dict[str, Any] = {"size": size, "goal": goal, "metric": metric, "dataset": dataset}
    where |= {"data": data, "progress": progress}
    if kind == "heuristic":
        if not isinstance(given, HeuristicReport):
            given = heuristic("manhattan" if given is None else given, **where)
        figure = figures.heuristic_figure(given)
    elif kind == "path":
        if given is None:
            raise InputError('a path needs a board, such as "8 6 7/2 5 4/3 0 1"')
        found = given if isinstance(given, Solution) else solve(given, **where)
        puzzle = Puzzle(found.goal, found.metric)
        figure = figures.path_figure(found.boards, found.moves, puzzle, found.convention)
    elif kind == "audit":
        if not isinstance(given, Audit):
            how = ": pass it --plot FILE" * is_shell()
            raise InputError(f"this plot draws the result of {function('audit')}{how}")
        if not (given._comparison and given._comparison.count and given.goal and given.metric):
            raise InputError("there is nothing to draw: no board is both solvable and unsolved")
        puzzle = Puzzle(given.goal, given.metric)
        figure = figures.audit_figure(given._comparison, given.verdict, puzzle)
    else:
        if given is not None:
            raise InputError(f"the plot {kind} takes no subject: choose with {option('size')}")
        length = 200 if steps is None else steps
        if length > _MAX_STEPS:
            raise InputError(f"a walk is drawn for at most {_MAX_STEPS:,} steps, not {length:,}")
        catalog = Catalog.of(dataset, data)
        puzzle = Settings.of(size, goal, metric, default=catalog.default_puzzle).puzzle()
        table = catalog.require(puzzle, f"drawing {puzzle.size}")
        is_walk = kind == "walk"
        figure = figures.walk_figure(table, length) if is_walk else figures.histogram_figure(table)
    if output is not None:
        _save(figure, Path(output))
    return figure


def check_picture(output: PathLike | None) -> None:
    """Raise before any work is done if a picture of this name cannot be made."""
    if output is not None and Path(output).suffix.lower() not in (".png", ".svg"):
        raise InputError(f"{output} names no picture format: end it in .png or .svg")
    try:
        import_module("matplotlib")
    except ImportError:
        raise MissingExtraError("drawing", "matplotlib", "plot") from None


def _save(figure: Figure, path: Path) -> None:
    try:
        with atomic_write(path.expanduser().resolve()) as file:
            figure.savefig(file, format=path.suffix[1:].lower())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
