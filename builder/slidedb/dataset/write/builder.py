"""Building a dataset: search, write the parts, publish."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import factorial
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import STATES, Encoding, Manifest, Part, identity
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.parts import PartWriter, total_layers
from slidedb.dataset.write.ranked_rows import RankedRows
from slidedb.dataset.write.resources import Resources, check_spec, explained, require_disk
from slidedb.dataset.write.staging import Receipt, Staging, own_files
from slidedb.errors import DatasetError, InputError
from slidedb.runtime.cluster import Executor, connect
from slidedb.runtime.machine import free_disk, require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search.assemble import DenseResult
from slidedb.search.dense import DenseSearch
from slidedb.search.ranked import find_islands, search_space
from slidedb.search.rows import SearchResult
from slidedb.search.sparse import label_to_depth
from slidedb.version import VERSION
from slidedb.wording import function, option

_MOST_PORTABLE = factorial(10)  # arrangements

_Built = tuple[list[int], list[Part]]  # the layers and the parts


@dataclass(frozen=True)
class BuildOptions:
    """How to build, as against what. None of it changes a row."""

    encoding: Encoding | None  # None takes the default, or accepts what is already built
    force: bool
    resources: Resources


def build_dataset(spec: Spec, data: Path, options: BuildOptions, progress: Progress) -> bool:
    """Make sure that the dataset is in `data`, and say whether it had to be built."""
    check_spec(spec, options.resources)
    if spec.format_version == 2 and spec.max_depth is not None:
        raise InputError(
            "a dataset of this puzzle holds every state: drop "
            + option("max_depth")
            + ", which only "
            + function("count")
            + " takes for it"
        )
    folder = data / spec.name
    with explained(data, spec.name):
        staging = Staging(folder)
        # Confirming a finished dataset takes no lock, so it works in a read-only folder.
        if not options.force and staging.is_clear and _is_built(folder, spec, options):
            return False
        staging.folder.parent.mkdir(parents=True, exist_ok=True)
        with staging.locked(progress):
            if _is_built(folder, spec, options):
                return False
            encoding = options.encoding or _usual_encoding(spec)
            versions = {"slidedb": VERSION, "numpy": np.__version__, "pyarrow": pa.__version__}
            staging.begin({**identity(spec), "encoding": encoding, **versions})
            staging.require_replaceable()
            writer = PartWriter(staging, spec, encoding)
            layers, parts = _builder_of(spec)(writer, options.resources, progress)
            states = tuple(part for part in parts if part.file.startswith(STATES))
            others = tuple(parts[len(states) :])
            staging.publish(Manifest(spec, encoding, tuple(layers), states, others))
            return True


def _usual_encoding(spec: Spec) -> Encoding:
    count = spec.puzzle.arrangements
    return "portable" if count is None or count <= _MOST_PORTABLE else "compact"


def _builder_of(spec: Spec) -> Callable[[PartWriter, Resources, Progress], _Built]:
    if spec.format_version == 2:
        return _build_ranked
    return _build_complete if spec.max_depth is None else _build_limited


def _is_built(folder: Path, spec: Spec, options: BuildOptions) -> bool:
    """Whether there is nothing to do. Raises if what is there can be neither kept nor replaced."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return False
    if not own_files(folder):
        raise DatasetError(
            f"{folder} is not a slidedb dataset. Move it, or pass another " + option("data") + "."
        )
    if options.force:
        return False
    manifest = Folder(folder).manifest()
    if faults := Folder(folder).file_faults(manifest):
        raise faults[0]
    force = option("force", True)
    if manifest.spec != spec:
        raise DatasetError(
            f"{folder} holds {manifest.spec.name}. Pass " + force + " to replace it."
        )
    if options.encoding not in (None, manifest.encoding):
        advice = "Pass " + force + f" to rebuild it as {options.encoding}."
        raise DatasetError(f"{folder} is built in the {manifest.encoding} encoding. " + advice)
    return True


def _build_ranked(writer: PartWriter, resources: Resources, progress: Progress) -> _Built:
    spec = writer.spec
    space, threads = resources.ranked_plan(spec.puzzle)
    if spec.puzzle.mixes_freely:
        _check_disk(writer, space.count)  # every state will have a row, so a refusal need not wait
    with Workers(threads) as workers:
        found = search_space(space, workers, progress)
        _check_disk(writer, space.count if spec.has_islands else sum(found.layers))
        islands = find_islands(space, workers, progress) if spec.has_islands else None
        result = RankedRows(spec.puzzle, found, islands)
        return _write_each(writer, result, workers, progress)


def _build_limited(writer: PartWriter, resources: Resources, progress: Progress) -> _Built:
    spec = writer.spec
    assert spec.max_depth is not None
    resources.require_local()
    check_disk = partial(_check_disk, writer, is_estimate=True)
    with Workers(resources.threads) as workers:
        memory = resources.usable_memory()
        result = label_to_depth(spec.classic, spec.max_depth, workers, progress, memory, check_disk)
        return _write_each(writer, result, workers, progress)


def _build_complete(writer: PartWriter, resources: Resources, progress: Progress) -> _Built:
    spec, staging = writer.spec, writer.staging
    with connect(resources.scheduler) as cluster:
        budget = resources.budget(spec.classic, True, cluster)
        stored = int(spec.classic.states * _bytes_per_row(spec, writer.encoding))
        require_disk(budget, stored, staging.folder.parent, staging.staged_bytes())
        if cluster:
            cluster.require_folder(staging.new)
        with Workers(budget.threads) as workers:
            executor = cluster or workers
            result = DenseResult(DenseSearch(budget, executor, staging.scratch, progress).run())
            if budget.is_in_memory:
                result.label_whole(workers)
            receipts = _write_shards(writer, result, executor, progress)
            return _checked(staging, result.layers, receipts, executor)


def _checked(
    staging: Staging, layers: list[int], receipts: list[Receipt], executor: Executor
) -> _Built:
    """Raise unless the rows written are those that the search counted, and are all still there."""
    if total_layers(receipt.layers for receipt in receipts) != layers:
        staging.discard()  # there is no telling which part is wrong
        raise DatasetError(
            "the rows that were written do not add up to the layers of the search, "
            "so nothing was published. Run the same again to start afresh."
        )
    parts = [receipt.part for receipt in receipts]
    executor.run(staging.require_intact, parts)
    return layers, parts


def _write_each(
    writer: PartWriter, result: SearchResult | RankedRows, workers: Workers, progress: Progress
) -> _Built:
    """Each part is a task of its own."""
    groups = [[number] for number in range(result.parts)]
    receipts = [receipt for _, receipt in _write(writer, result, groups, workers, progress)]
    return _checked(writer.staging, result.layers, receipts, workers)


def _write_shards(
    writer: PartWriter, result: DenseResult, executor: Executor, progress: Progress
) -> list[Receipt]:
    """The parts of a shard go to one task, which labels it once. Then its planes are deleted."""
    needs = [result.shards_of(number) for number in range(result.parts)]
    groups: dict[range | int, list[int]] = defaultdict(list)
    for number, shards in enumerate(needs):
        # A part that reads every shard shares no labels with another, and is a task of its own.
        needs_all = len(shards) == result.labels.sharding.count
        groups[number if needs_all else shards].append(number)
    readers = Counter(chain.from_iterable(needs))  # by shard: the parts that still need it
    written: dict[int, Receipt] = {}
    for number, receipt in _write(writer, result, list(groups.values()), executor, progress):
        written[number] = receipt
        readers.subtract(needs[number])
        for shard in needs[number]:
            if not readers[shard] and len(written) < result.parts:
                result.labels.release(shard)
    return [written[number] for number in range(result.parts)]


def _write(
    writer: PartWriter,
    result: SearchResult | RankedRows,
    groups: list[list[int]],
    executor: Executor,
    progress: Progress,
) -> Iterator[tuple[int, Receipt]]:
    """Each part's receipt, with its number. A group of them is one task."""
    written, counting = 0, Lock()

    def on_rows(rows: int) -> None:
        nonlocal written
        if isinstance(executor, Workers) and executor.stopping.is_set():
            raise CancelledError
        with counting:
            written += rows
            progress("Writing", written, sum(result.layers))

    is_local = isinstance(executor, Workers)
    task = partial(writer.write_all, result, on_rows if is_local else None)
    for numbers, receipts in zip(groups, executor.map(task, groups), strict=True):
        if not is_local:
            on_rows(sum(receipt.part.rows for receipt in receipts))
        yield from zip(numbers, receipts, strict=True)


def _check_disk(writer: PartWriter, rows: int, is_estimate: bool = False) -> None:
    spec, staging = writer.spec, writer.staging
    needed = int(rows * _bytes_per_row(spec, writer.encoding)) - staging.staged_bytes()
    job = f"{spec.name}, with {'about ' if is_estimate else ''}{rows:,} states,"
    require_room(job, "disk", needed, free_disk(staging.folder.parent))


def _bytes_per_row(spec: Spec, encoding: Encoding) -> float:
    """A little above the measured sizes. Depth-limited keys lie far apart, and compress less."""
    if spec.format_version == 2:
        return spec.puzzle.size.cells / 2 + 14 if encoding == "portable" else 5
    if spec.max_depth is not None:
        return spec.puzzle.size.cells / 4 + (14 if encoding == "portable" else 6)
    if encoding == "portable":
        return 13
    return 1.2 if spec.puzzle.metric == "single" else 1.7
