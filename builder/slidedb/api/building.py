"""Building a dataset."""

from typing import get_args

from slidedb.api.arguments import checked
from slidedb.api.open_dataset import Dataset
from slidedb.dataset.manifest import Encoding
from slidedb.dataset.remote import Url
from slidedb.dataset.spec import PathLike, Spec, data_folder
from slidedb.dataset.write.builder import BuildOptions, build_dataset
from slidedb.dataset.write.resources import Resources
from slidedb.errors import InputError
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings, choose
from slidedb.puzzle.moves import Metric
from slidedb.runtime.cluster import Scheduler
from slidedb.runtime.machine import parse_memory
from slidedb.runtime.progress import Progress, reporting
from slidedb.wording import option


@checked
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
    memory: int | str | None = None,
    scheduler: Scheduler = None,
) -> Dataset:
    """Write every state, or those within `max_depth`, to a folder in `data`, and open it.

    The size defaults to 3x3. A dataset that exists is checked and kept, unless `force` is set.
    A complete one keeps within `memory`, such as `"2GB"`, and runs on Dask if `scheduler` is an
    address or a client. Raises `NoRoomError` for what cannot fit, and `DatasetError` if the folder
    cannot be written or what it holds is damaged or in another encoding.

    >>> build("2x3").states
    360
    """
    chosen = None if encoding is None else choose(encoding, get_args(Encoding), "encoding")
    depth = None if max_depth is None else int(max_depth)
    spec, root = Spec(Settings.of(size, goal, metric).puzzle(), depth), data_folder(data)
    if isinstance(root, Url):
        raise InputError(
            f"{root} can only be read. Build with {option('data', 'data')}, and upload that"
        )
    with reporting(progress) as report:
        options = BuildOptions(chosen, force, Resources(threads, parse_memory(memory), scheduler))
        written = build_dataset(spec, root, options, report)
    return Dataset(root / spec.name, written)
