"""A stored dataset as a `Store`. No byte is used before its checksum has matched.

What has been read is kept for the whole process, so a store is plain data: it pickles, and opening
a dataset again costs little. pyarrow loads on first use, since a table in memory needs none of it.
"""

import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from slidedb.dataset.folder import CHANGED, Folder, Stamps
from slidedb.dataset.manifest import Manifest, Part, part_metadata
from slidedb.dataset.read.lookup import Span
from slidedb.dataset.remote import Url
from slidedb.dataset.seals import Seal, run_digests, sha256
from slidedb.dataset.spec import Location
from slidedb.puzzle.arrays import Array
from slidedb.runtime.memo import Memo
from slidedb.search.rows import mask_type

Loaded = TypeVar("Loaded")


def _weight(value: Any) -> int:
    """Roughly the bytes of an array or a seal, a parsed footer, or a list of row groups."""
    if isinstance(value, list):
        return 200 * len(value)
    return int(getattr(value, "nbytes", 0) or 10 * getattr(value, "serialized_size", 0))


_CACHE_BYTES = 1_000_000_000
_read = Memo(_CACHE_BYTES, _weight)


def open_store(path: Location) -> "FileStore":
    """The store of the dataset as its files are now."""
    folder = Folder(path)
    if isinstance(path, Url):
        return FileStore(folder, hash(path))
    return _open(path, folder.absolute, folder.stamps())


@lru_cache(maxsize=64)
def _open(path: Path, _absolute: Location, stamps: Stamps) -> "FileStore":
    return FileStore(Folder(path), hash(stamps))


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


class FileStore:
    """Reads each column of a row group when it is first needed."""

    def __init__(self, folder: Folder, version: int) -> None:
        self.folder, self._version = folder, version
        self.manifest = manifest = folder.manifest()
        if faults := folder.listing_faults(manifest):
            raise faults[0]
        self.puzzle, self.layers = manifest.spec.puzzle, manifest.layers
        self.parts: Sequence[Span] = [Span(part.rows, part.first_key) for part in manifest.parts]
        # Only scans read a complete dataset's ranks. Kept, they would push out all else.
        self._ranks_overflow = manifest.complete and 8 * manifest.states > _CACHE_BYTES

    def open(self, part: int) -> CheckedPart:
        where = self.folder, self.manifest, self.manifest.files[part]
        return CheckedPart(*where, self._keep(part, "seal", lambda: read_seal(*where)))

    def forget(self) -> None:
        """Free the memory that lookups have used."""
        _read.discard(lambda key: key[0] == self._version)

    def groups(self, part: int) -> Sequence[Span]:
        return self._keep(part, "groups", lambda: self._read_groups(part))

    def column(self, part: int, group: int, name: str) -> Array:
        def read() -> Array:
            reader = self._parquet(part, self._footer(part))
            chunks = reader.read_row_group(group, [name], use_threads=False)[0].chunks
            return np.concatenate([self._to_numpy(chunk, name) for chunk in chunks])

        if name == "rank" and self._ranks_overflow:
            return read()
        return self._keep(part, (group, name), read)

    def _keep(self, part: int, what: object, load: Callable[[], Loaded]) -> Loaded:
        return _read.get((self._version, self.manifest.files[part].sha256, what), load)

    def _footer(self, part: int) -> Any:
        return self._keep(part, "footer", lambda: self._parquet(part, None).metadata)

    def _parquet(self, part: int, footer: Any) -> Any:
        """A reader for one thread."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            return pq.ParquetFile(
                self.open(part),
                metadata=footer,
                read_dictionary=["optimal_moves"],
                pre_buffer=False,
            )
        except pa.ArrowException:
            file = self.manifest.files[part].file
            raise self.folder.damage(file, "it is not Parquet", self.manifest) from None

    def _read_groups(self, part: int) -> list[Span]:
        entry, footer = self.manifest.files[part], self._footer(part)
        ours = part_metadata(self.manifest.spec).items() <= (footer.metadata or {}).items()
        if not ours or footer.num_rows != entry.rows:
            raise self.folder.damage(entry.file, "it is of another dataset", self.manifest)
        groups = map(footer.row_group, range(footer.num_row_groups))
        return [Span(group.num_rows, group.column(0).statistics.min) for group in groups]

    def _to_numpy(self, chunk: Any, name: str) -> Array:
        """A piece of a column, in the form that `Rows` holds it."""
        if name == "board":
            return np.frombuffer(chunk.buffers()[2], f"S{self.puzzle.size.cells}", len(chunk))
        if name == "optimal_moves":
            puzzle = self.manifest.spec.classic
            lists = (text.split() for text in chunk.dictionary.to_pylist())
            masks = [sum(1 << puzzle.moves.index(move) for move in moves) for moves in lists]
            choices = np.frombuffer(chunk.buffers()[1], np.int32, len(chunk))
            return np.array(masks, mask_type(puzzle)).take(choices)
        return np.frombuffer(chunk.buffers()[1], f"i{chunk.type.byte_width}", len(chunk))
