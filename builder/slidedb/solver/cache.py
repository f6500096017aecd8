"""The solver's tables on disk. They only save time, so a failure to read or write is no error."""

import mmap
import os
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from slidedb.puzzle.arrays import Array
from slidedb.runtime.atomic import atomic_write

_FORMAT = 2  # raise it when the bytes of a table change their meaning
_CHECKSUM_BYTES = 4
_ALIGNMENT = 64


def cache_folder() -> Path:
    """`SLIDEDB_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("SLIDEDB_CACHE") or platformdirs.user_cache_dir("slidedb", False))


def is_cached(name: str) -> bool:
    """Whether there is a file, which may yet prove damaged."""
    return os.access(_path(name), os.R_OK)


def store(name: str, arrays: Sequence[Array]) -> None:
    """The file is the arrays in numpy's format, one after another, and then a checksum."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        with atomic_write(_path(name)) as file:
            summing = _Summing(file.write, _first_checksum(name))
            for array in arrays:
                np.lib.format.write_array(summing, array, (1, 0), allow_pickle=False)
                summing.write(bytes(-array.nbytes % _ALIGNMENT))
            file.write(summing.checksum.to_bytes(_CHECKSUM_BYTES))


def load(name: str) -> list[Array] | None:
    """The arrays, mapped, so that processes share them. None if the file is missing or damaged."""
    try:
        with _path(name).open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):  # the latter for an empty file
        return None
    content = memoryview(mapped)[:-_CHECKSUM_BYTES]
    checksum = zlib.crc32(content, _first_checksum(name))
    if mapped[-_CHECKSUM_BYTES:] != checksum.to_bytes(_CHECKSUM_BYTES):
        return None
    arrays = []
    while mapped.tell() < len(content):
        np.lib.format.read_magic(mapped)
        shape, _, dtype = np.lib.format.read_array_header_1_0(mapped)
        array: Array = np.ndarray(shape, dtype, content, mapped.tell())
        mapped.seek(array.nbytes + -array.nbytes % _ALIGNMENT, os.SEEK_CUR)
        arrays.append(array)
    return arrays


class _Summing:
    """Passes on what is written, and keeps its CRC-32."""

    def __init__(self, write: Callable[[bytes], int], checksum: int) -> None:
        self._write, self.checksum = write, checksum

    def write(self, content: bytes) -> int:
        self.checksum = zlib.crc32(content, self.checksum)
        return self._write(content)


def _path(name: str) -> Path:
    return cache_folder() / f"{name}.v{_FORMAT}.pdb"


def _first_checksum(name: str) -> int:
    """Covering the name catches a sound file that sits in another's place."""
    return zlib.crc32(_path(name).name.encode())
