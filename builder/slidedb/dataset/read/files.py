"""A stored dataset as a `Store`. No byte is used before its checksum has matched."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.folder import listing_faults, read_part
from slidedb.dataset.manifest import damage, read_manifest
from slidedb.dataset.read.lookup import Span
from slidedb.dataset.write.parts import open_part, part_metadata, read_column
from slidedb.puzzle.arrays import Array

_FILE_CACHE_BYTES = 500_000_000
_COLUMN_CACHE_BYTES = 500_000_000


class FileStore:
    """Reads each part when it is first needed, and keeps what it used last in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = manifest = read_manifest(folder)
        if faults := listing_faults(folder, manifest):
            raise faults[0]
        self.puzzle, self.layers = manifest.spec.puzzle, manifest.layers
        self.parts: Sequence[Span] = [Span(part.rows, part.first_key) for part in manifest.parts]
        self._footers: dict[int, tuple[pq.FileMetaData, list[Span]]] = {}
        self.absolute_folder = folder.absolute()  # the working folder may change later
        self.forget()

    def forget(self) -> None:
        """Free the memory that lookups have used."""
        self._files = _Cache(_FILE_CACHE_BYTES, len)
        self._columns = _Cache(_COLUMN_CACHE_BYTES, lambda column: column.nbytes)

    def groups(self, part: int) -> Sequence[Span]:
        return self._footer(part)[1]

    def column(self, part: int, group: int, name: str) -> Array:
        def read() -> Array:
            file = open_part(self._contents(part), self._footer(part)[0])
            return read_column(file, group, name, self.puzzle)

        column: Array = self._columns.get((part, group, name), read)
        return column

    def _contents(self, part: int) -> bytes:
        read = partial(read_part, self.absolute_folder, self.manifest.parts[part], self.manifest)
        contents: bytes = self._files.get(part, read)
        return contents

    def _footer(self, part: int) -> tuple[pq.FileMetaData, list[Span]]:
        if part not in self._footers:
            entry = self.manifest.parts[part]
            try:
                footer = open_part(self._contents(part)).metadata
            except pa.ArrowException:
                raise damage(self.folder, entry.file, "it is not Parquet", self.manifest) from None
            ours = part_metadata(self.manifest.spec).items() <= (footer.metadata or {}).items()
            if not ours or footer.num_rows != entry.rows:
                raise damage(self.folder, entry.file, "it is of another dataset", self.manifest)
            groups = map(footer.row_group, range(footer.num_row_groups))
            spans = [Span(group.num_rows, group.column(0).statistics.min) for group in groups]
            self._footers[part] = footer, spans
        return self._footers[part]


class _Cache:
    """Drops the values used longest ago. Threads that want one value load it once."""

    def __init__(self, capacity: int, weigh: Callable[[Any], int]) -> None:
        self._room, self._weigh = capacity, weigh
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = Lock()
        self._loading: defaultdict[Hashable, Lock] = defaultdict(Lock)

    def get(self, key: Hashable, load: Callable[[], Any]) -> Any:
        with self._lock:
            loading = self._loading[key]
        with loading:
            with self._lock:
                if key in self._values:
                    self._values.move_to_end(key)
                    return self._values[key]
            value = load()
            with self._lock:
                self._values[key] = value
                self._room -= self._weigh(value)
                while self._room < 0 and len(self._values) > 1:
                    self._room += self._weigh(self._values.popitem(last=False)[1])
            return value
