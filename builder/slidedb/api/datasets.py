"""Building, counting, opening and verifying datasets."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, get_args

from slidedb.api.arguments import parse_puzzle, whole_number
from slidedb.dataset.catalog import Catalog, dataset_folders, locate, open_table
from slidedb.dataset.manifest import Encoding
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.dataset.spec import PathLike, Spec, data_folder
from slidedb.errors import InputError
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.puzzle.moves import Metric
from slidedb.runtime.progress import Progress, reporting
from slidedb.runtime.threads import Workers
from slidedb.search.plan import count_layers

if TYPE_CHECKING:  # these load pyarrow, which `count` does without
    from slidedb.api.dataset import Dataset
    from slidedb.dataset.verify.verification import Verification


def build(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    metric: Metric = "single",
    max_depth: int | None = None,
    encoding: Encoding | None = None,
    threads: int | None = None,
    force: bool = False,
    data: PathLike | None = None,
    progress: bool | Progress = False,
) -> Dataset:
    """Write every state, or those within `max_depth`, to a folder in `data`, and open it.

    The size defaults to 3x3. A dataset that exists is checked and kept, unless `force` is set.
    Raises `NoRoomError` for what cannot fit, and `DatasetError` if the folder cannot be written or
    what it holds is damaged or in another encoding.

    >>> build("2x3").states
    360
    """
    from slidedb.api.dataset import Dataset
    from slidedb.dataset.write.build import BuildOptions, build_dataset

    if encoding not in (None, *get_args(Encoding)):
        raise InputError(f"unknown encoding {encoding!r}: choose from portable, compact")
    spec, root = Spec(parse_puzzle(size, goal, metric), _depth(max_depth)), data_folder(data)
    with reporting(progress) as report:
        written = build_dataset(spec, root, BuildOptions(encoding, threads, force), report)
    return Dataset(root / spec.name, written)


def count(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    metric: Metric = "single",
    max_depth: int | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> list[int]:
    """The number of states at each distance, with nothing stored. Raises `NoRoomError`.

    >>> count("2x2")
    [1, 2, 2, 2, 2, 2, 1]
    """
    puzzle = parse_puzzle(size, goal, metric)
    with reporting(progress) as report, Workers(threads) as workers:
        return count_layers(puzzle, _depth(max_depth), workers, report)


def open(dataset: PathLike = "3x3", *, data: PathLike | None = None) -> Dataset:
    """Open a dataset, given its name in the data folder or its path.

    Raises `MissingDatasetError` or `DamagedDatasetError`.

    >>> with open("3x3") as db:
    ...     db.states
    181440
    """
    from slidedb.api.dataset import Dataset

    return Dataset(locate(dataset, data))


def list_datasets(data: PathLike | None = None) -> list[Path]:
    """The folders of the datasets that are built.

    >>> "3x3" in [path.name for path in list_datasets()]
    True
    """
    return dataset_folders(data)


def verify(
    dataset: PathLike = "3x3",
    *,
    quick: bool = False,
    threads: int | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
) -> Verification:
    """Prove every row of a dataset right, or with `quick` check only its checksums.

    Damage is reported in the result, not raised.

    >>> verify("3x3").faults
    ()
    """
    from slidedb.dataset.verify.run import verify_folder

    with reporting(progress) as report:
        return verify_folder(locate(dataset, data), quick, threads, report)


def catalog_for(dataset: Dataset | PathLike | None, data: PathLike | None) -> Catalog:
    """Where the `dataset` and `data` arguments say to look for tables."""
    if dataset is None:
        return Catalog(data)
    opened: DistanceTable | None = getattr(
        dataset, "_table", None
    )  # an open dataset keeps its caches
    return Catalog(data, opened or open_table(locate(dataset, data)))


def _depth(max_depth: int | None) -> int | None:
    return None if max_depth is None else whole_number(max_depth, "the depth limit")
