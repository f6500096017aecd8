"""Named arrays, one for each shard: in memory if their name is kept there, and otherwise on disk.

A file is `SHARD/NAME.VERSION`, and never changes once it is there. So a task may run twice, or die.
Nothing is read from a file unchecked.
"""

import os
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slidedb.errors import DatasetError

_CHECKSUM_BYTES = 4


class LostScratchError(DatasetError):
    """What a search left on disk cannot be relied on."""


class _Held(NamedTuple):
    """An array in memory."""

    version: int
    array: NDArray[Any]


class Shelf:
    """All arrays have one shape. A file ends with a checksum for each entry of the first axis.

    `owner` says whose sets they are, so that the files of another search do not pass for them.
    """

    def __init__(
        self,
        folder: Path | None,
        owner: str,
        shape: tuple[int, ...],
        kind: np.dtype[Any],
        kept: Collection[str],
    ) -> None:
        self.folder, self.kept = folder, kept
        self._owner, self._shape, self._kind = owner, shape, kind
        self._entry_bytes = int(np.prod(shape[1:])) * kind.itemsize
        self._held: dict[tuple[str, int], _Held] = {}  # by name and shard

    def put(self, name: str, shard: int, version: int, array: NDArray[Any]) -> None:
        if name in self.kept:
            self._held[name, shard] = _Held(version, array)
        else:
            self._save(name, shard, version, array)

    def get(self, name: str, shard: int, version: int) -> NDArray[Any]:
        """One that is in memory is given as it is now, and may be changed in place."""
        if held := self._held.get((name, shard)):
            return held.array
        return self._load(name, shard, version, range(self._shape[0]))

    def entry(self, name: str, shard: int, version: int, index: int) -> NDArray[Any]:
        if held := self._held.get((name, shard)):
            return np.asarray(held.array[index])
        return np.asarray(self._load(name, shard, version, range(index, index + 1))[0])

    def newest(self, name: str, shard: int) -> int:
        """The latest version, or 0 if there is none."""
        held = self._held.get((name, shard))
        return held.version if held else max(self._versions(name, shard), default=0)

    def flush(self, name: str, shard: int, unneeded: Collection[int] = ()) -> None:
        """Make sure that the disk has what memory has. `unneeded` entries may become zeros."""
        held = self._held.get((name, shard))
        if held and held.version not in self._versions(name, shard):
            self._save(name, shard, held.version, held.array, unneeded)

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
        if self.folder is None:
            return []
        try:
            files = os.listdir(self.folder / str(shard))  # noqa: PTH208
        except FileNotFoundError:
            return []
        endings = (file.removeprefix(f"{name}.") for file in files if file.startswith(f"{name}."))
        return [int(ending) for ending in endings if ending.isdecimal()]

    def _path(self, name: str, shard: int, version: int) -> Path:
        assert self.folder
        return self.folder / str(shard) / f"{name}.{version}"

    def _save(
        self,
        name: str,
        shard: int,
        version: int,
        array: NDArray[Any],
        unneeded: Collection[int] = (),
    ) -> None:
        path = self._path(name, shard, version)
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f"draft-{os.urandom(6).hex()}")
        entries = list(array)
        for index in unneeded:  # zeros that are only read take no memory
            entries[index] = np.zeros(self._shape[1:], self._kind)
        try:
            with draft.open("wb") as file:
                for index, entry in enumerate(entries):
                    if index in unneeded:
                        file.seek(self._entry_bytes, os.SEEK_CUR)  # leaves a hole
                    else:
                        file.write(entry.data)
                file.write(self._checksums(name, shard, version, 0, entries))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _load(self, name: str, shard: int, version: int, entries: range) -> NDArray[Any]:
        path = self._path(name, shard, version)
        array = np.empty((len(entries), *self._shape[1:]), self._kind)
        with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
            file.seek(entries.start * self._entry_bytes)
            file.readinto(array.data)
            file.seek(self._shape[0] * self._entry_bytes + _CHECKSUM_BYTES * entries.start)
            recorded = file.read(_CHECKSUM_BYTES * len(entries))
            if recorded == self._checksums(name, shard, version, entries.start, array):
                return array
        raise LostScratchError(
            f"the scratch file {path} is missing or damaged. Run the same again to start afresh."
        )

    def _checksums(
        self, name: str, shard: int, version: int, first: int, entries: Iterable[NDArray[Any]]
    ) -> bytes:
        """The CRC-32 of each entry's place and content, so that a sound one fails elsewhere."""
        checksums = bytearray()
        for index, entry in enumerate(entries, first):
            place = f"{self._owner}/{shard}/{name}.{version}/{index}"
            checksum = zlib.crc32(entry.data, zlib.crc32(place.encode()))
            checksums += checksum.to_bytes(_CHECKSUM_BYTES, "little")
        return bytes(checksums)
