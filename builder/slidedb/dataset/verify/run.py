"""Verifying a dataset: its manifest, its checksums, and then its rows."""

from collections.abc import Callable

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import MANIFEST, Manifest
from slidedb.dataset.verify.verification import LITTER, Fault, Verification
from slidedb.errors import DamagedDatasetError

_MOST_FAULTS = 20


def verify_folder(
    folder: Folder, prove: Callable[[Manifest], list[Fault]] | None, sample: int | None = None
) -> Verification:
    """Damage is reported, not raised. Without `prove`, only the checksums are checked.

    With a `sample`, only those of the bytes that its proof reads are.
    """
    path, quick = folder.shown(), prove is None
    with folder.unchanged():
        try:
            manifest, contradictions = folder.inspect_manifest()
        except DamagedDatasetError as error:
            fault = Fault(error.file, error.fault)
            return Verification(path, quick, None, None, (fault,), error.rebuild)
        damage = (folder.listing_faults if sample else folder.file_faults)(manifest)
        faults = [Fault(folder.shown(MANIFEST), message) for message in contradictions]
        faults += [Fault(error.file, error.fault) for error in damage]
        is_readable = not any(sample or fault.message == "it is missing" for fault in faults)
        faults += [Fault(folder.shown(file), LITTER) for file in folder.litter()]
        try:
            if prove and is_readable:
                faults += sorted(dict.fromkeys(prove(manifest)), key=lambda fault: fault.file)
        except DamagedDatasetError as error:
            faults.append(Fault(error.file, error.fault))
    limit = None if manifest.complete else manifest.spec.max_depth
    rebuild = folder.rebuild_command(None if contradictions else manifest)
    shown, sampled = tuple(faults[:_MOST_FAULTS]), sample and min(sample, manifest.states)
    return Verification(path, quick, manifest.states, limit, shown, rebuild, sampled)
