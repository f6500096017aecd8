"""Building a dataset: search, write the parts on threads, publish."""

import errno
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Encoding, Manifest, Part, identity
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.part_writer import PartWriter
from slidedb.dataset.write.staging import Staging, own_files
from slidedb.errors import DatasetError, NoRoomError
from slidedb.runtime.machine import free_disk, require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search.plan import check_size, label_states
from slidedb.version import VERSION
from slidedb.wording import option

_PORTABLE_CELLS = 10


@dataclass(frozen=True)
class BuildOptions:
    encoding: Encoding | None = None  # None takes the default, or accepts what is already built
    threads: int | None = None
    force: bool = False


def build_dataset(spec: Spec, data: Path, options: BuildOptions, progress: Progress) -> bool:
    """Make sure that the dataset is in `data`, and say whether it had to be built."""
    check_size(spec.puzzle.size)
    folder = data / spec.name
    try:
        staging = Staging(folder)
        # Confirming a finished dataset takes no lock, so it works in a read-only folder.
        if not options.force and staging.is_clear and _is_built(folder, spec, options):
            return False
        staging.folder.parent.mkdir(parents=True, exist_ok=True)
        with staging.locked(progress):
            if _is_built(folder, spec, options):
                return False
            _build(spec, staging, options, progress)
            return True
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NoRoomError(
                f"the disk that holds {data} is full. Free some space and run the same command: "
                "it keeps the parts already written."
            ) from None
        blocked = isinstance(error, FileExistsError | NotADirectoryError)
        reason = "a file is in the way" if blocked else error.strerror or error
        raise DatasetError(f"cannot write to {data}: {reason}") from None
    except MemoryError:
        raise NoRoomError(f"ran out of memory while building {spec.name}") from None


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


def _build(spec: Spec, staging: Staging, options: BuildOptions, progress: Progress) -> None:
    small = spec.puzzle.size.cells <= _PORTABLE_CELLS
    encoding: Encoding = options.encoding or ("portable" if small else "compact")
    versions = {"slidedb": VERSION, "numpy": np.__version__, "pyarrow": pa.__version__}
    staging.begin({**identity(spec), "encoding": encoding, **versions})
    staging.require_replaceable()

    def check_disk(rows: int) -> None:
        needed = int(rows * _bytes_per_row(spec, encoding)) - staging.staged_bytes()
        job = f"{spec.name}, with about {rows:,} states,"
        require_room(job, "disk", needed, free_disk(staging.folder.parent))

    with Workers(options.threads) as workers:
        result = label_states(spec.puzzle, spec.max_depth, workers, progress, check_disk)
        writer, written, counting = PartWriter(staging.new, spec, encoding), 0, Lock()

        def on_rows(rows: int) -> None:
            nonlocal written
            if workers.stopping.is_set():
                raise CancelledError
            with counting:
                written += rows
                progress("Writing", written, sum(result.layers))

        def finish_part(number: int) -> Part:
            if part := staging.finished_part(number):
                on_rows(part.rows)
                return part
            part = writer.write(result, number, on_rows)
            staging.record(number, part)
            return part

        parts = workers.run(finish_part, range(result.parts))
    staging.publish(Manifest(spec, encoding, tuple(result.layers), tuple(parts)))


def _bytes_per_row(spec: Spec, encoding: Encoding) -> float:
    """A little above the measured sizes. Depth-limited keys lie far apart, and compress less."""
    if spec.max_depth is None:
        return 13 if encoding == "portable" else 1.8
    return spec.puzzle.size.cells / 4 + (14 if encoding == "portable" else 6)
