"""Named arrays, one for each shard: in memory if their name is kept there, and otherwise on disk.

A file is `SHARD/NAME.VERSION`, and never changes once it is there. So a task may run twice, or die.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slidedb.errors import DatasetError


class LostScratchError(DatasetError):
    """A scratch file is missing or changed."""


class Shelf:
    """All arrays have one shape. A file ends with a checksum for each entry of the first axis."""

    def __init__(
        self,
        folder: Path | None,
        shape: tuple[int, ...],
        kind: np.dtype[Any],
        kept: Collection[str],
    ) -> None:
        self.folder, self.kept = folder, kept
        self._shape, self._kind = shape, kind
        self._entry_bytes = int(np.prod(shape[1:])) * kind.itemsize
        self._held: dict[tuple[str, int], tuple[int, NDArray[Any]]] = {}

    def put(self, name: str, shard: int, version: int, array: NDArray[Any]) -> None:
        if name in self.kept:
            self._held[name, shard] = version, array
        else:
            self._save(name, shard, version, array)

    def get(self, name: str, shard: int, version: int) -> NDArray[Any]:
        """One that is in memory is given as it is now, and may be changed in place."""
        if held := self._held.get((name, shard)):
            return held[1]
        return self._load(name, shard, version, range(self._shape[0]))

    def entry(self, name: str, shard: int, version: int, index: int, check: bool) -> NDArray[Any]:
        """Unchecked, only the pages that are used are read."""
        entry: NDArray[Any]
        if held := self._held.get((name, shard)):
            entry = held[1][index]
        elif check:
            entry = self._load(name, shard, version, range(index, index + 1))[0]
        else:
            path = self._path(name, shard, version)
            try:
                entry = np.memmap(path, self._kind, "r", index * self._entry_bytes, self._shape[1:])
            except (FileNotFoundError, ValueError):
                raise LostScratchError(f"{path} is missing or cut short") from None
        return np.asarray(entry)

    def newest(self, name: str, shard: int) -> int:
        """The latest version, or 0 if there is none."""
        held = self._held.get((name, shard))
        return held[0] if held else max(self._versions(name, shard), default=0)

    def flush(self, name: str, shard: int) -> None:
        """Make sure that the disk has what memory has."""
        if (held := self._held.get((name, shard))) and held[0] not in self._versions(name, shard):
            self._save(name, shard, *held)

    def prune(self, name: str, shard: int, keep: Collection[int]) -> None:
        """Delete the files of other versions."""
        for version in set(self._versions(name, shard)) - set(keep):
            self._path(name, shard, version).unlink(missing_ok=True)

    def forget(self) -> None:
        """Free the memory, and keep the files."""
        self._held.clear()

    def release(self, name: str, shard: int) -> None:
        """Free its memory and its files."""
        self._held.pop((name, shard), None)
        self.prune(name, shard, ())

    def _versions(self, name: str, shard: int) -> list[int]:
        with suppress(FileNotFoundError):
            files = os.listdir(self.folder / str(shard)) if self.folder else []  # noqa: PTH208
            return [int(file.partition(".")[2]) for file in files if file.partition(".")[0] == name]
        return []

    def _path(self, name: str, shard: int, version: int) -> Path:
        assert self.folder
        return self.folder / str(shard) / f"{name}.{version}"

    def _save(self, name: str, shard: int, version: int, array: NDArray[Any]) -> None:
        path = self._path(name, shard, version)
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f"draft-{os.urandom(6).hex()}")
        try:
            with draft.open("wb") as file:
                file.writelines([array.data, _checksums(array).data])
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _load(self, name: str, shard: int, version: int, entries: range) -> NDArray[Any]:
        path = self._path(name, shard, version)
        array = np.empty((len(entries), *self._shape[1:]), self._kind)
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(entries.start * self._entry_bytes)
            file.readinto(array.data)
            file.seek(self._shape[0] * self._entry_bytes + 8 * entries.start)
            if file.read(8 * len(entries)) == _checksums(array).tobytes():
                return array
        raise LostScratchError(f"{path} is missing or damaged")


def _checksums(array: NDArray[Any]) -> NDArray[np.uint64]:
    """A sum, which keeps up with a disk. It starts at one, so that a file of zeros fails."""
    sums: NDArray[np.uint64] = array.reshape(len(array), -1).view(np.uint64).sum(axis=1, initial=1)
    return sums
