"""A dataset's files, on a disk or at a URL, and the checks of them against its manifest."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from slidedb.dataset.manifest import MANIFEST, PART_FOLDERS, Manifest, Part, parse_manifest
from slidedb.dataset.remote import Url
from slidedb.dataset.spec import Location, spec_of_name
from slidedb.errors import DamagedDatasetError, DatasetError
from slidedb.runtime.memo import Memo
from slidedb.runtime.threads import Workers
from slidedb.wording import BuildCommand, option

CHANGED = "its checksum does not match the manifest"
_MAX_MANIFEST_BYTES = 1 << 28  # room for the 524,160 parts of sixteen cells
_PIECE_BYTES = 1 << 22  # to a request, so that a slow line stays within the time limit

Stamps = tuple[tuple[object, ...], ...]

_sent_whole = Memo(300_000_000, len)  # parts from servers that ignore ranges


class Folder:
    """Messages name it by `path`. It is read by `absolute`, as the working folder may change."""

    def __init__(self, path: Location) -> None:
        self.path = path
        self.absolute = path if isinstance(path, Url) else path.absolute()

    def shown(self, file: str = "") -> Path | str:
        """A file or the folder as users see it: a path, or a URL without its secrets."""
        place = self.path / file if file else self.path
        return str(place) if isinstance(place, Url) else place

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
            if isinstance(path, Url):
                contents = path.read()
            elif not path.exists():
                contents = None
            elif path.is_file() and path.stat().st_size <= _MAX_MANIFEST_BYTES:
                contents = path.read_bytes()
            else:
                raise ValueError("it is not a manifest")
            if contents is None:
                raise ValueError("it is missing")
            return parse_manifest(contents, self.path / MANIFEST)
        except ValueError as error:
            raise self.damage(MANIFEST, str(error), None) from None
        except OSError as error:
            raise DatasetError(f"cannot read {self.path / MANIFEST}: {error.strerror}") from None

    def listing_faults(self, manifest: Manifest) -> list[DamagedDatasetError]:
        """Files that are missing, added, or not of their recorded length. A server has no list."""
        if isinstance(self.absolute, Url):
            return []
        faults = {}
        for part in manifest.files:
            path = self.absolute / part.file
            if not path.is_file():
                faults[part.file] = "it is missing"
                continue
            length = path.stat().st_size
            if length != part.bytes:
                faults[part.file] = f"it has {length:,} bytes, and should have {part.bytes:,}"
        listed = {part.file for part in manifest.files}
        for file in self._files():
            if file not in listed:
                faults[file] = "it is not in the manifest"
        return [self.damage(file, fault, manifest) for file, fault in faults.items()]

    def file_faults(self, manifest: Manifest) -> list[DamagedDatasetError]:
        """The listing's faults, and the parts whose checksum is wrong."""
        faults = self.listing_faults(manifest)
        known = {fault.file for fault in faults}

        def check(part: Part) -> DamagedDatasetError | None:
            if self.shown(part.file) in known:
                return None
            try:
                is_sound = self.digest(part) == part.sha256
            except DamagedDatasetError as error:
                return error
            return None if is_sound else self.damage(part.file, CHANGED, manifest)

        with Workers() as workers:
            return faults + list(filter(None, workers.run(check, manifest.files)))

    def digest(self, part: Part) -> str:
        whole = hashlib.sha256()
        for piece in self.pieces(part):
            whole.update(piece)
        return whole.hexdigest()

    def contents(self, part: Part) -> bytes:
        """The whole part, unchecked."""
        return self.read(part, 0, part.bytes + 1)

    def pieces(self, part: Part) -> Iterator[bytes]:
        """The whole part, unchecked. One byte more is asked for, which shows if it has grown."""
        for start in range(0, part.bytes, _PIECE_BYTES):
            stop = start + _PIECE_BYTES
            yield self.read(part, start, stop if stop < part.bytes else part.bytes + 1)

    def read(self, part: Part, start: int, stop: int) -> bytes:
        """Unchecked bytes, which may be fewer than were asked for."""
        place = self.absolute / part.file
        if isinstance(place, Url):
            spans = range(start, stop, _PIECE_BYTES)
            return b"".join(
                self._fetch(place, part, at, min(at + _PIECE_BYTES, stop)) for at in spans
            )
        try:
            with place.open("rb") as file:
                file.seek(start)
                return file.read(stop - start)
        except OSError as error:
            cause = f"cannot read {self.path / part.file}: {error.strerror}. "
            advice = "If it was being rebuilt, try again; if it is lost, run its build again with "
            raise DatasetError(cause + advice + option("force", True) + ".") from None

    def stamps(self) -> Stamps:
        """Values that change whenever a file is written, replaced, added or removed."""
        if isinstance(self.absolute, Url):
            return ()
        found = []
        for file in (MANIFEST, *self._files()):
            with suppress(OSError):
                stat = os.stat(f"{self.absolute}/{file}")  # noqa: PTH116 - each lookup does this
                found.append((file, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        return tuple(found)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Discard what the block found, errors included, if the files changed under it."""
        before = self.stamps()
        try:
            yield
        finally:
            if self.stamps() != before:
                raise DatasetError(f"{self.path} changed while it was being read; try again")

    def damage(self, file: str, fault: str, manifest: Manifest | None) -> DamagedDatasetError:
        """The error for a faulty file, with the way to rebuild it."""
        return DamagedDatasetError(self.shown(file), fault, self.rebuild_command(manifest))

    def rebuild_command(self, manifest: Manifest | None) -> BuildCommand:
        """Without a manifest to trust, the folder's name says what it held."""
        data: Location
        if isinstance(self.absolute, Url) or isinstance(self.path, Url):
            name, data = self.absolute.name, self.absolute
        else:
            is_here = self.path.absolute() == self.absolute
            name = self.absolute.resolve().name
            data = (self.path if is_here else self.absolute).parent
        spec = manifest.spec if manifest else spec_of_name(name)
        if spec is None:
            return BuildCommand("SIZE", (("force", True),))
        return spec.build_command(data, force=True)

    def litter(self) -> list[str]:
        """What macOS and Windows leave among the parts. Other programs may trip over it."""
        return [
            f"{folder}/{name}"
            for folder, name in self._names()
            if (name[0] != "." or name.endswith(".parquet")) and not _may_be_part(name)
        ]

    def _fetch(self, url: Url, part: Part, start: int, stop: int) -> bytes:
        key = url, part.sha256
        kept: bytes | None = _sent_whole.peek(key)
        if kept:
            return kept[start:stop]
        sent = url.read(start, stop)
        if sent is None:
            raise self.damage(part.file, "it is missing", None)
        if len(sent) <= min(stop, part.bytes + 1) - start:
            return sent
        # The server ignored the range. A sound part is kept, so that it is sent only once.
        if hashlib.sha256(sent).hexdigest() == part.sha256:
            _sent_whole.get(key, lambda: sent)
        return sent[start:stop]

    def _files(self) -> list[str]:
        return [f"{folder}/{name}" for folder, name in self._names() if _may_be_part(name)]

    def _names(self) -> list[tuple[str, str]]:
        """What lies in each folder of parts."""
        names = []
        for folder in PART_FOLDERS if isinstance(self.absolute, Path) else ():
            with suppress(OSError):
                listed = os.listdir(f"{self.absolute}/{folder}")  # noqa: PTH208
                names += [(folder, name) for name in sorted(listed)]
        return names


def _may_be_part(name: str) -> bool:
    return name[0] != "." and ".parquet" in name.lower()
