"""Verifying a dataset."""

from functools import partial

from slidedb.api.arguments import checked
from slidedb.dataset.catalog import locate
from slidedb.dataset.folder import Folder
from slidedb.dataset.spec import PathLike
from slidedb.dataset.verify.verification import Verification, verify_folder
from slidedb.errors import InputError
from slidedb.runtime.cluster import Scheduler, connect
from slidedb.runtime.machine import parse_memory, usable_memory
from slidedb.runtime.progress import Progress, reporting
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
        both = option("quick", True) + " or " + option("sample")
        raise InputError("pass " + both + ", and not both")
    folder = Folder(locate(dataset, data))
    usable = usable_memory(parse_memory(memory))
    if quick:
        return verify_folder(folder, None)
    from slidedb.dataset.verify.proof import prove_all, prove_sample  # only a proof needs pyarrow

    with reporting(progress) as report, connect(scheduler) as cluster:
        if sample:
            proof = partial(prove_sample, folder, int(sample), seed or 0, usable, report)
        else:
            proof = partial(prove_all, folder, threads, usable, cluster, report)
        return verify_folder(folder, proof, sample)
