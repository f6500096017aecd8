"""A dataset as DuckDB reads it: through the same checks as any lookup."""

import io
from datetime import UTC, datetime
from typing import Any

from fsspec import AbstractFileSystem

from slidedb.dataset.manifest import MANIFEST
from slidedb.dataset.read.files import FileStore
from slidedb.errors import SlideDBError

ROOT = "slidedb://dataset"


class CheckedFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """DuckDB turns an exception into text, so `failure` keeps the first as it was."""

    protocol = "slidedb"
    cachable = False

    def __init__(self, store: FileStore) -> None:
        super().__init__()
        self.failure: SlideDBError | None = None
        self._store, self._manifest = store, store.manifest.text().encode()
        self._numbers = {part.file: number for number, part in enumerate(store.manifest.parts)}

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        number = self._number(path)
        size = len(self._manifest) if number is None else self._store.manifest.parts[number].bytes
        return {"name": path, "size": size, "type": "file"}

    def glob(self, path: str, **options: Any) -> list[str]:
        return [path]  # there are no patterns, and DuckDB asks about every part at every mention

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1, tzinfo=UTC)  # long ago, so that DuckDB keeps what it has read

    def open(self, path: str, mode: str = "rb", **options: Any) -> Any:
        number = self._number(path)
        return io.BytesIO(self._manifest) if number is None else _Watched(self, self._store, number)

    def _number(self, path: str) -> int | None:
        file = path.partition("dataset/")[2]
        if file != MANIFEST and file not in self._numbers:
            raise FileNotFoundError(path)
        return self._numbers.get(file)


class _Watched:
    """A part that is opened by its first read, since DuckDB opens many that it never reads."""

    def __init__(self, files: CheckedFileSystem, store: FileStore, number: int) -> None:
        self._files, self._store, self._number = files, store, number
        self._part: Any = None
        self._position = 0

    def seek(self, position: int) -> int:
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> bytes:
        try:
            self._part = self._part or self._store.open(self._number)
            self._part.seek(self._position)
            data: bytes = self._part.read(size)
        except SlideDBError as error:
            self._files.failure = self._files.failure or error
            raise
        self._position += len(data)
        return data

    def close(self) -> None:
        self._part = None
