"""Checking a dataset's files against its manifest."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from slidedb.dataset.manifest import MANIFEST, STATES, Manifest, Part, damage
from slidedb.errors import DamagedDatasetError, DatasetError
from slidedb.runtime.threads import Workers


def listing_faults(folder: Path, manifest: Manifest) -> list[DamagedDatasetError]:
    """Files that are missing, added, or not of their recorded length. Reads no file."""
    faults = {}
    for part in manifest.parts:
        path = folder / part.file
        if not path.is_file():
            faults[part.file] = "it is missing"
        elif (length := path.stat().st_size) != part.bytes:
            faults[part.file] = f"it has {length:,} bytes, and should have {part.bytes:,}"
    listed = {part.file for part in manifest.parts}
    for path in sorted((folder / STATES).glob("*")):
        name = f"{STATES}/{path.name}"
        # File managers drop hidden files everywhere, and Parquet readers pass over them.
        if name not in listed and (path.suffix == ".parquet" or not path.name.startswith(".")):
            faults[name] = "it is not in the manifest"
    return [damage(folder, file, fault, manifest) for file, fault in faults.items()]


def file_faults(folder: Path, manifest: Manifest) -> list[DamagedDatasetError]:
    """The listing's faults, and the parts whose checksum is wrong."""
    faults = listing_faults(folder, manifest)
    known = {fault.file for fault in faults}
    parts = [part for part in manifest.parts if folder / part.file not in known]
    with Workers() as workers:
        digests = workers.run(lambda part: file_digest(folder / part.file), parts)
    changed = [part for part, digest in zip(parts, digests, strict=True) if digest != part.sha256]
    return faults + [_changed(folder, part, manifest) for part in changed]


def read_part(folder: Path, part: Part, manifest: Manifest) -> bytes:
    """The part's checked bytes. Reading from these, not the file, leaves no gap for a change."""
    with reading(folder / part.file) as file:
        contents = file.read()
    if hashlib.sha256(contents).hexdigest() != part.sha256:
        raise _changed(folder, part, manifest)
    return contents


def file_digest(path: Path) -> str:
    with reading(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamps(folder: Path) -> list[object]:
    """Values that change whenever a file of the dataset is written, replaced, added or removed."""
    found: list[object] = []
    for path in (folder / MANIFEST, *sorted((folder / STATES).glob("*.parquet"))):
        with suppress(OSError):
            stat = path.stat()
            found.append((path.name, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return found


@contextmanager
def unchanged(folder: Path) -> Iterator[list[object]]:
    """Discard what the block found, errors included, if the files changed while it read them."""
    before = stamps(folder)
    try:
        yield before
    finally:
        if stamps(folder) != before:
            raise DatasetError(f"{folder} changed while it was being read; try again")


@contextmanager
def reading(path: Path) -> Iterator[BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise DatasetError(
            f"cannot read {path}: {error.strerror}. If it was being rebuilt, try again; "
            "if it is lost, run its build again with --force."
        ) from None


def _changed(folder: Path, part: Part, manifest: Manifest) -> DamagedDatasetError:
    return damage(folder, part.file, "its checksum does not match the manifest", manifest)
