"""Verifying a dataset: its manifest, its checksums, and then its rows."""

from pathlib import Path

from slidedb.dataset.folder import file_faults, unchanged
from slidedb.dataset.manifest import MANIFEST, inspect_manifest, rebuild_command
from slidedb.dataset.verify.verification import Fault, Verification
from slidedb.errors import DamagedDatasetError
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers

_MOST_FAULTS = 20


def verify_folder(
    folder: Path, quick: bool, threads: int | None, progress: Progress
) -> Verification:
    """Damage is reported, not raised."""
    with unchanged(folder):
        try:
            manifest, contradictions = inspect_manifest(folder)
        except DamagedDatasetError as error:
            fault = Fault(error.file, error.fault)
            return Verification(folder, quick, None, None, (fault,), error.rebuild)
        faults = [Fault(folder / MANIFEST, message) for message in contradictions]
        faults += [Fault(error.file, error.fault) for error in file_faults(folder, manifest)]
        if not quick and all((folder / part.file).is_file() for part in manifest.parts):
            from slidedb.dataset.verify.proof import Proof  # pyarrow is slow to import

            with Workers(threads) as workers:
                found = Proof(folder, manifest, workers, progress).faults()
            faults += sorted(dict.fromkeys(found), key=lambda fault: fault.file)
    limit = None if manifest.complete else manifest.spec.max_depth
    rebuild = rebuild_command(folder, None if contradictions else manifest)
    return Verification(
        folder, quick, manifest.states, limit, tuple(faults[:_MOST_FAULTS]), rebuild
    )
