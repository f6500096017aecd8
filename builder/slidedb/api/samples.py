"""Labelled samples."""

from collections.abc import Iterable

import pyarrow as pa

from slidedb.answers.questions import parse_extras
from slidedb.answers.sampling import DistanceLike, Draw, draw_sample
from slidedb.answers.splits import SplitLike
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.moves import Convention, Metric
from slidedb.runtime.cluster import Scheduler, connect
from slidedb.runtime.progress import Progress, reporting


@checked
def sample(
    size: SizeLike | None = None,
    n: int = 10,
    *,
    seed: int | None = None,
    distance: DistanceLike | None = None,
    unreachable: bool = False,
    per_distance: bool = False,
    split: SplitLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    search: bool = False,
    extras: str | Iterable[str] | None = None,
    trajectories: bool = False,
    timeout: float | None = None,
    progress: bool | Progress = False,
    scheduler: Scheduler = None,
) -> pa.Table:
    """`n` distinct boards, drawn uniformly, each with its distance and a shortest path.

    `distance` is a number, a list, or text such as `"10,20-25"`. `per_distance` draws `n` at each
    distance, or all where there are fewer. `split`, such as `{"train": 0.9, "test": 0.1}`, adds a
    column that depends on the board alone. `extras` adds `cells` and `optimal_moves`, and
    `trajectories` gives a row for each state on each path.

    `search` draws with the solver, and needs no dataset. It gives up after `timeout` seconds, by
    default 60, with no new board. Raises `InputError` then, or if fewer than `n` exist.
    With `scheduler`, the address of a Dask scheduler or a client, the searches run there.

    >>> sample("3x3", 2, distance=20, seed=1)["board"].to_pylist()
    ['083267514', '438561027']
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle)
    draw = Draw(
        n, seed, distance, unreachable, per_distance, split,
        extras=parse_extras(extras), trajectories=trajectories, search=search, timeout=timeout,
    )  # fmt: skip
    with reporting(progress) as report, connect(scheduler) as cluster:
        return draw_sample(catalog, settings, draw, report, cluster)
