"""A stored dataset as a `Store`. No byte is used before its checksum has matched.

What has been read is kept for the whole process, so a store is plain data: it pickles, and opening
a dataset again costs little. pyarrow loads on first use, since a table in memory needs none of it.
"""

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from slidedb.dataset.folder import Folder, Stamps
from slidedb.dataset.manifest import part_metadata
from slidedb.dataset.read.lookup import Span
from slidedb.puzzle.arrays import Array
from slidedb.runtime.memo import Memo
from slidedb.search.rows import mask_type

Loaded = TypeVar("Loaded")

_read = Memo(1_000_000_000, lambda value: getattr(value, "nbytes", sys.getsizeof(value)))


def open_store(path: Path) -> "FileStore":
    """The store of the dataset as its files are now."""
    folder = Folder(path)
    return _open(path, folder.absolute, folder.stamps())


@lru_cache(maxsize=64)
def _open(path: Path, _absolute: Path, stamps: Stamps) -> "FileStore":
    return FileStore(Folder(path), hash(stamps))


class FileStore:
    """Reads each part when it is first needed."""

    def __init__(self, folder: Folder, version: int) -> None:
        self.folder, self._version = folder, version
        self.manifest = manifest = folder.manifest()
        if faults := folder.listing_faults(manifest):
            raise faults[0]
        self.puzzle, self.layers = manifest.spec.puzzle, manifest.layers
        self.parts: Sequence[Span] = [Span(part.rows, part.first_key) for part in manifest.parts]

    def forget(self) -> None:
        """Free the memory that lookups have used."""
        _read.discard(lambda key: key[0] == self._version)

    def groups(self, part: int) -> Sequence[Span]:
        return self._keep(part, "groups", lambda: self._read_groups(part))

    def column(self, part: int, group: int, name: str) -> Array:
        def read() -> Array:
            chunks = self._parquet(part).read_row_group(group, [name], use_threads=False)[0].chunks
            return np.concatenate([self._to_numpy(chunk, name) for chunk in chunks])

        return self._keep(part, (group, name), read)

    def _keep(self, part: int, what: object, load: Callable[[], Loaded]) -> Loaded:
        return _read.get((self._version, self.manifest.parts[part].sha256, what), load)

    def _parquet(self, part: int) -> Any:
        """A reader for one thread."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        entry = self.manifest.parts[part]
        contents = self._keep(part, "file", lambda: self.folder.read_part(entry, self.manifest))
        try:
            return pq.ParquetFile(pa.BufferReader(contents), read_dictionary=["optimal_moves"])
        except pa.ArrowException:
            raise self.folder.damage(entry.file, "it is not Parquet", self.manifest) from None

    def _read_groups(self, part: int) -> list[Span]:
        entry, footer = self.manifest.parts[part], self._parquet(part).metadata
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
            lists = (text.split() for text in chunk.dictionary.to_pylist())
            masks = [sum(1 << self.puzzle.moves.index(move) for move in moves) for moves in lists]
            choices = np.frombuffer(chunk.buffers()[1], np.int32, len(chunk))
            return np.array(masks, mask_type(self.puzzle)).take(choices)
        return np.frombuffer(chunk.buffers()[1], f"i{chunk.type.byte_width}", len(chunk))
