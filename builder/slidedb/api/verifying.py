"""Verifying a dataset."""

import os
from pathlib import Path

from slidedb.api.arguments import checked
from slidedb.dataset.catalog import locate
from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import MANIFEST, Manifest
from slidedb.dataset.read.files import open_store
from slidedb.dataset.spec import PathLike
from slidedb.dataset.verify.run import verify_folder
from slidedb.dataset.verify.verification import Fault, Verification
from slidedb.dataset.write.resources import Resources
from slidedb.errors import InputError
from slidedb.runtime.cluster import Scheduler, connect
from slidedb.runtime.machine import parse_memory, thread_count
from slidedb.runtime.progress import Progress, reporting
from slidedb.runtime.threads import Workers
from slidedb.wording import option


@checked
def verify(
    dataset: PathLike = "3x3",
    *,
    quick: bool = False,
    threads: int | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    sample: int | None = None,
    seed: int = 0,
    memory: int | str | None = None,
    scheduler: Scheduler = None,
) -> Verification:
    """Prove every row of a dataset right, or with `quick` check only its checksums.

    With `sample`, prove that many states against their neighbours, which `seed` picks. `memory` and
    `scheduler` are as in `build`. Damage is reported in the result, not raised.

    >>> verify("3x3").faults
    ()
    """
    if quick and sample:
        raise InputError(f"pass {option('quick', True)} or {option('sample')}, and not both")
    folder = Folder(locate(dataset, data))
    usable = Resources(memory=parse_memory(memory)).usable_memory()
    if quick:
        return verify_folder(folder, None)
    # Only a proof needs pyarrow.
    from slidedb.dataset.verify.memory_plan import threads_and_index
    from slidedb.dataset.verify.part_rows import PartRows
    from slidedb.dataset.verify.proof import prove
    from slidedb.dataset.verify.sampled import prove_sample

    def faults(manifest: Manifest) -> list[Fault]:
        if sample:
            rows = PartRows(folder, manifest, Workers(1), report)
            return prove_sample(rows, open_store(folder.path), int(sample), seed or 0, report)
        count, index_bytes = threads_and_index(manifest, usable, thread_count(threads))
        with Workers(count) as workers:
            if cluster and isinstance(folder.absolute, Path):
                cluster.require_file(folder.absolute / MANIFEST, os.R_OK)
            rows = PartRows(folder, manifest, workers, report)
            return prove(rows, cluster or workers, index_bytes, report)

    with reporting(progress) as report, connect(scheduler) as cluster:
        return verify_folder(folder, faults, sample)
