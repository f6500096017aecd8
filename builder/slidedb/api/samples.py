"""Labelled samples."""

import pyarrow as pa

from slidedb.answers.sampling import DistanceLike, Draw, SplitLike, draw_sample
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.moves import Convention, Metric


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
) -> pa.Table:
    """`n` distinct boards, drawn uniformly, each with its distance and a shortest path.

    `distance` is a number or a range such as `"20-25"`. `per_distance` draws `n` at each distance,
    or all where there are fewer. `split`, such as `{"train": 0.9, "test": 0.1}`, adds a column that
    depends on the board alone. Raises `InputError` if fewer than `n` exist.

    >>> sample("3x3", 2, distance=20, seed=1)["board"].to_pylist()
    ['083267514', '438561027']
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle)
    return draw_sample(catalog, settings, Draw(n, seed, distance, unreachable, per_distance, split))
