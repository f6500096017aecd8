"""A part as a file from which no unchecked byte can be read."""

import hashlib
import io
from contextlib import suppress
from typing import Any

from slidedb.dataset.folder import CHANGED, Folder
from slidedb.dataset.manifest import Manifest, Part
from slidedb.dataset.seals import Seal, run_digests, sha256


def read_seal(folder: Folder, manifest: Manifest, part: Part) -> Seal:
    """From the footer. Where the manifest vouches for none, the whole part is read once."""
    if part.footer and 0 < part.footer.bytes <= part.bytes:
        footer = folder.read(part, part.bytes - part.footer.bytes, part.bytes)
        with suppress(ValueError):
            is_sound = sha256(footer) == part.footer.sha256
            if is_sound and (seal := Seal.in_footer(footer, part.bytes)):
                return seal
    whole, digests = hashlib.sha256(), bytearray()
    for piece in folder.pieces(part):
        whole.update(piece)
        digests += run_digests(piece)
    if whole.hexdigest() != part.sha256:
        raise folder.damage(part.file, CHANGED, manifest)
    return Seal(b"", part.bytes, bytes(digests))


class CheckedPart(io.RawIOBase):
    """For one thread at a time."""

    def __init__(self, folder: Folder, manifest: Manifest, part: Part, seal: Seal) -> None:
        self._folder, self._manifest, self._part, self._seal = folder, manifest, part, seal
        self._position, self._held_from, self._held = 0, 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._part.bytes)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        stop = self._part.bytes if size < 0 else min(start + size, self._part.bytes)
        if start >= stop:
            return b""
        if start < self._held_from or stop > self._held_from + len(self._held):
            found = self._seal.read(start, stop, lambda a, b: self._folder.read(self._part, a, b))
            if found is None:
                raise self._folder.damage(self._part.file, CHANGED, self._manifest)
            self._held_from, self._held = found
        self._position = stop
        return self._held[start - self._held_from : stop - self._held_from]

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
