"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_FLUSH_BYTES = 2_000_000


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write to a hidden sibling that replaces `path` only if the block succeeds."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # a private file stays private
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def start_flush(file: BinaryIO, start: int) -> int:
    """Have the disk take the file from `start` on, so that the last `fsync` waits for little.

    It is only a hint, which Linux takes. Returns where to start next time.
    """
    end = file.tell()
    if end - start < _FLUSH_BYTES or not hasattr(os, "posix_fadvise"):
        return start
    with suppress(OSError):
        os.posix_fadvise(file.fileno(), start, end - start, os.POSIX_FADV_DONTNEED)
    return end
