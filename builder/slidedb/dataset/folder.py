"""A dataset's files, and the checks of them against its manifest."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from slidedb.dataset.manifest import MANIFEST, STATES, Manifest, Part, parse_manifest
from slidedb.dataset.spec import spec_of_name
from slidedb.errors import DamagedDatasetError, DatasetError
from slidedb.runtime.threads import Workers
from slidedb.wording import option

_MAX_MANIFEST_BYTES = 1 << 26
_CHANGED = "its checksum does not match the manifest"

Stamps = tuple[tuple[object, ...], ...]


class Folder:
    """Messages name it by `path`. It is read by `absolute`, as the working folder may change."""

    def __init__(self, path: Path) -> None:
        self.path, self.absolute = path, path.absolute()

    def manifest(self) -> Manifest:
        """The manifest, which must be sound."""
        manifest, faults = self.inspect_manifest()
        if faults:
            raise self.damage(MANIFEST, faults[0], None)
        return manifest

    def inspect_manifest(self) -> tuple[Manifest, list[str]]:
        """A well-formed manifest, and the ways in which it contradicts itself."""
        path = self.absolute / MANIFEST
        try:
            if not path.is_file() or path.stat().st_size > _MAX_MANIFEST_BYTES:
                raise ValueError("it is not a manifest" if path.exists() else "it is missing")
            return parse_manifest(path.read_bytes(), self.path / MANIFEST)
        except ValueError as error:
            raise self.damage(MANIFEST, str(error), None) from None
        except OSError as error:
            raise DatasetError(f"cannot read {self.path / MANIFEST}: {error.strerror}") from None

    def listing_faults(self, manifest: Manifest) -> list[DamagedDatasetError]:
        """Files that are missing, added, or not of their recorded length. Reads no file."""
        faults = {}
        for part in manifest.parts:
            path = self.absolute / part.file
            if not path.is_file():
                faults[part.file] = "it is missing"
            elif (length := path.stat().st_size) != part.bytes:
                faults[part.file] = f"it has {length:,} bytes, and should have {part.bytes:,}"
        listed = {part.file for part in manifest.parts}
        faults |= {
            file: "it is not in the manifest" for file in self._files() if file not in listed
        }
        return [self.damage(file, fault, manifest) for file, fault in faults.items()]

    def file_faults(self, manifest: Manifest) -> list[DamagedDatasetError]:
        """The listing's faults, and the parts whose checksum is wrong."""
        faults = self.listing_faults(manifest)
        known = {fault.file for fault in faults}
        parts = [part for part in manifest.parts if self.path / part.file not in known]
        with Workers() as workers:
            sound = workers.run(lambda part: self.digest(part.file) == part.sha256, parts)
        changed = [part for part, matches in zip(parts, sound, strict=True) if not matches]
        return faults + [self.damage(part.file, _CHANGED, manifest) for part in changed]

    def read_part(self, part: Part, manifest: Manifest) -> bytes:
        """The checked bytes. Reading from these, and not the file, leaves no gap for a change."""
        with self.open(part.file) as file:
            contents = file.read()
        if hashlib.sha256(contents).hexdigest() != part.sha256:
            raise self.damage(part.file, _CHANGED, manifest)
        return contents

    def digest(self, file: str) -> str:
        with self.open(file) as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()

    @contextmanager
    def open(self, file: str) -> Iterator[BufferedReader]:
        try:
            with (self.absolute / file).open("rb") as opened:
                yield opened
        except OSError as error:
            raise DatasetError(
                f"cannot read {self.path / file}: {error.strerror}. If it was being rebuilt, try "
                f"again; if it is lost, run its build again with {option('force', True)}."
            ) from None

    def stamps(self) -> Stamps:
        """Values that change whenever a file is written, replaced, added or removed."""
        found = []
        for file in (MANIFEST, *self._files()):
            with suppress(OSError):
                stat = os.stat(f"{self.absolute}/{file}")  # noqa: PTH116 - each lookup does this
                found.append((file, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        return tuple(found)

    @contextmanager
    def unchanged(self) -> Iterator[Stamps]:
        """Discard what the block found, errors included, if the files changed under it."""
        before = self.stamps()
        try:
            yield before
        finally:
            if self.stamps() != before:
                raise DatasetError(f"{self.path} changed while it was being read; try again")

    def damage(self, file: str, fault: str, manifest: Manifest | None) -> DamagedDatasetError:
        """The error for a faulty file, with the way to rebuild it."""
        return DamagedDatasetError(self.path / file, fault, self.rebuild_command(manifest))

    def rebuild_command(self, manifest: Manifest | None) -> str:
        """Without a manifest to trust, the folder's name says what it held."""
        spec = manifest.spec if manifest else spec_of_name(self.absolute.resolve().name)
        if spec is None:
            return "slidedb build SIZE --force"
        is_here = self.path.absolute() == self.absolute
        return spec.build_command((self.path if is_here else self.absolute).parent, "--force")

    def litter(self) -> list[str]:
        """What macOS and Windows leave among the parts. Other programs may trip over it."""
        harmless = [
            name for name in self._names() if name[0] == "." and not name.endswith(".parquet")
        ]
        return [f"{STATES}/{n}" for n in self._names() if not _may_be_part(n) and n not in harmless]

    def _files(self) -> list[str]:
        return [f"{STATES}/{name}" for name in self._names() if _may_be_part(name)]

    def _names(self) -> list[str]:
        try:
            return sorted(os.listdir(f"{self.absolute}/{STATES}"))  # noqa: PTH208
        except OSError:
            return []


def _may_be_part(name: str) -> bool:
    return name[0] != "." and ".parquet" in name.lower()
