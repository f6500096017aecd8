"""Building a dataset: search, write the parts, publish."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Encoding, Manifest, Part, identity
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.part_writer import PartWriter
from slidedb.dataset.write.resources import Resources, explained, require_disk
from slidedb.dataset.write.staging import Staging, own_files
from slidedb.errors import DatasetError
from slidedb.runtime.cluster import Executor, connect
from slidedb.runtime.machine import free_disk, require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search.assemble import DenseResult
from slidedb.search.dense import DenseSearch
from slidedb.search.limited import check_size, label_to_depth
from slidedb.search.rows import SearchResult
from slidedb.version import VERSION
from slidedb.wording import option

_PORTABLE_CELLS = 10

_Built = tuple[list[int], list[Part]]  # the layers and the parts


@dataclass(frozen=True)
class BuildOptions:
    encoding: Encoding | None  # None takes the default, or accepts what is already built
    force: bool
    resources: Resources


def build_dataset(spec: Spec, data: Path, options: BuildOptions, progress: Progress) -> bool:
    """Make sure that the dataset is in `data`, and say whether it had to be built."""
    check_size(spec.puzzle.size)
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
            small = spec.puzzle.size.cells <= _PORTABLE_CELLS
            encoding: Encoding = options.encoding or ("portable" if small else "compact")
            versions = {"slidedb": VERSION, "numpy": np.__version__, "pyarrow": pa.__version__}
            staging.begin({**identity(spec), "encoding": encoding, **versions})
            staging.require_replaceable()
            build = _build_complete if spec.max_depth is None else _build_limited
            layers, parts = build(PartWriter(staging, spec, encoding), options.resources, progress)
            staging.publish(Manifest(spec, encoding, tuple(layers), tuple(parts)))
            return True


def _is_built(folder: Path, spec: Spec, options: BuildOptions) -> bool:
    """Whether there is nothing to do. Raises if what is there can be neither kept nor replaced."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return False
    if not own_files(folder):
        raise DatasetError(
            f"{folder} is not a slidedb dataset. Move it, or pass another {option('data')}."
        )
    if options.force:
        return False
    manifest = Folder(folder).manifest()
    if faults := Folder(folder).file_faults(manifest):
        raise faults[0]
    force = option("force", True)
    if manifest.spec != spec:
        raise DatasetError(f"{folder} holds {manifest.spec.name}. Pass {force} to replace it.")
    if options.encoding not in (None, manifest.encoding):
        raise DatasetError(
            f"{folder} is built in the {manifest.encoding} encoding. "
            f"Pass {force} to rebuild it as {options.encoding}."
        )
    return True


def _build_limited(writer: PartWriter, resources: Resources, progress: Progress) -> _Built:
    spec, staging = writer.spec, writer.staging
    assert spec.max_depth is not None
    resources.require_local()

    def check_disk(rows: int) -> None:
        needed = int(rows * _bytes_per_row(spec, writer.encoding)) - staging.staged_bytes()
        job = f"{spec.name}, with about {rows:,} states,"
        require_room(job, "disk", needed, free_disk(staging.folder.parent))

    with Workers(resources.threads) as workers:
        memory = resources.usable_memory()
        result = label_to_depth(spec.puzzle, spec.max_depth, workers, progress, memory, check_disk)
        groups = [[number] for number in range(result.parts)]
        return result.layers, [
            part for _, part in _write(writer, result, groups, workers, progress)
        ]


def _build_complete(writer: PartWriter, resources: Resources, progress: Progress) -> _Built:
    spec, staging = writer.spec, writer.staging
    with connect(resources.scheduler) as cluster:
        budget = resources.budget(spec.puzzle, True, cluster)
        stored = int(spec.puzzle.size.states * _bytes_per_row(spec, writer.encoding))
        require_disk(budget, stored, staging.folder.parent, staging.staged_bytes())
        if cluster:
            cluster.require_folder(staging.new)
        with Workers(budget.threads) as workers:
            executor = cluster or workers
            result = DenseResult(DenseSearch(budget, executor, staging.scratch, progress).run())
            if budget.is_in_memory:
                result.label_whole(workers)
            parts = _write_shards(writer, result, executor, progress)
            if not budget.is_in_memory:
                executor.run(result.labels.check_shared, range(budget.shards))
    return result.layers, parts


def _write_shards(
    writer: PartWriter, result: DenseResult, executor: Executor, progress: Progress
) -> list[Part]:
    """The parts of a shard go to one task, which labels it once. Then its planes are deleted."""
    needs = [result.shards_of(number) for number in range(result.parts)]
    groups: dict[range | int, list[int]] = defaultdict(list)
    for number, shards in enumerate(needs):
        needs_all = len(shards) == result.labels.sharding.count
        groups[number if needs_all else shards].append(number)
    readers, written = Counter(chain.from_iterable(needs)), dict[int, Part]()
    for number, part in _write(writer, result, list(groups.values()), executor, progress):
        written[number] = part
        readers.subtract(needs[number])
        for shard in needs[number]:
            if not readers[shard] and len(written) < result.parts:
                result.labels.release(shard)
    return [written[number] for number in range(result.parts)]


def _write(
    writer: PartWriter,
    result: SearchResult,
    groups: list[list[int]],
    executor: Executor,
    progress: Progress,
) -> Iterator[tuple[int, Part]]:
    """Each part with its number. A group of them is one task."""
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
    for numbers, parts in zip(groups, executor.map(task, groups), strict=True):
        if not is_local:
            on_rows(sum(part.rows for part in parts))
        yield from zip(numbers, parts, strict=True)


def _bytes_per_row(spec: Spec, encoding: Encoding) -> float:
    """A little above the measured sizes. Depth-limited keys lie far apart, and compress less."""
    if spec.max_depth is not None:
        return spec.puzzle.size.cells / 4 + (14 if encoding == "portable" else 6)
    if encoding == "portable":
        return 13
    return 1.2 if spec.puzzle.metric == "single" else 1.7
