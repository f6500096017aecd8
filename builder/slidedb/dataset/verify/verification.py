"""Verifying a dataset: its manifest, its checksums, and then its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import MANIFEST, Manifest
from slidedb.errors import DamagedDatasetError

LITTER = "it is no part of the dataset, and may confuse other programs: delete it"
_MOST_FAULTS = 20


@dataclass(frozen=True)
class Fault:
    """Something wrong in `file`. `board` is the key of the state at fault, where there is one."""

    file: Any  # a `Path`, or a URL as text
    message: str
    board: str | None = None

    def __str__(self) -> str:
        state = f"state {self.board}: " if self.board else ""
        return f"{self.file}: {state}{self.message}"


@dataclass(frozen=True)
class Verification:
    """The outcome of `slidedb.verify`. It is true exactly when there are no faults."""

    path: Any
    quick: bool
    states: int | None  # None if the manifest cannot be read
    depth_limit: int | None  # None unless the dataset covers only part of the puzzle
    faults: tuple[Fault, ...]  # the first few
    rebuild: str  # the command that builds the dataset again
    sample: int | None = None  # the states proven, if the proof is partial

    @property
    def ok(self) -> bool:
        """Whether the dataset passed."""
        return not self.faults

    def __bool__(self) -> bool:
        return self.ok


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
        damage = folder.listing_faults(manifest) if sample else folder.file_faults(manifest)
        faults = [Fault(folder.shown(MANIFEST), message) for message in contradictions]
        faults += [Fault(error.file, error.fault) for error in damage]
        if sample:  # it reads as lookups do, which trust the manifest
            is_readable = not faults
        else:
            is_readable = all(fault.message != "it is missing" for fault in faults)
        faults += [Fault(folder.shown(file), LITTER) for file in folder.litter()]
        try:
            if prove and is_readable:
                faults += sorted(dict.fromkeys(prove(manifest)), key=lambda fault: fault.file)
        except DamagedDatasetError as error:
            faults.append(Fault(error.file, error.fault))
    return Verification(
        path=path,
        quick=quick,
        states=manifest.states,
        depth_limit=None if manifest.complete else manifest.spec.max_depth,
        faults=tuple(faults[:_MOST_FAULTS]),
        rebuild=str(folder.rebuild_command(None if contradictions else manifest)),
        sample=None if sample is None else min(sample, manifest.states),
    )
