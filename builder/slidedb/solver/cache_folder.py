"""The cache folder. Its files only save time, so a failure to read or write one is no error."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from slidedb.runtime.atomic import atomic_write

_CHECKSUM_BYTES = 4


def cache_folder() -> Path:
    """`SLIDEDB_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("SLIDEDB_CACHE") or platformdirs.user_cache_dir("slidedb", False))


def load(name: str) -> memoryview | None:
    """What was stored under this name. None if it is missing or damaged."""
    try:
        stored = memoryview((cache_folder() / name).read_bytes())
    except OSError:
        return None
    content = stored[_CHECKSUM_BYTES:]
    return content if stored[:_CHECKSUM_BYTES] == _checksum(name, content) else None


def store(name: str, content: memoryview) -> None:
    """Keep the content for later runs, if the folder will take it."""
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
        with atomic_write(cache_folder() / name) as file:
            file.write(_checksum(name, content))
            file.write(content)


def _checksum(name: str, content: memoryview) -> bytes:
    # Covering the name catches a sound file that sits in another's place.
    return zlib.crc32(content, zlib.crc32(name.encode())).to_bytes(_CHECKSUM_BYTES)
