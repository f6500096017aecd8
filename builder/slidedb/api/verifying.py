"""Verifying a dataset."""

from slidedb.api.arguments import checked
from slidedb.dataset.catalog import locate
from slidedb.dataset.folder import Folder
from slidedb.dataset.spec import PathLike
from slidedb.dataset.verify.run import verify_folder
from slidedb.dataset.verify.verification import Verification
from slidedb.runtime.progress import Progress, reporting
from slidedb.runtime.threads import Workers


@checked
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
    folder = Folder(locate(dataset, data))
    if quick:
        return verify_folder(folder, None)
    from slidedb.dataset.verify.part_rows import PartRows  # only a proof needs pyarrow
    from slidedb.dataset.verify.proof import Proof

    with reporting(progress) as report, Workers(threads) as workers:
        return verify_folder(
            folder, lambda found: Proof(PartRows(folder, found, workers, report)).faults()
        )
