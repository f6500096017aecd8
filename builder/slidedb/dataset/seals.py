"""Checksums at a fine grain, so that a reader checks what it reads and no more.

A part's footer lists a checksum for each run of 32 kB before it. The manifest has the footer's.
"""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO

from slidedb.dataset.manifest import Footer

RUN_BYTES = 1 << 15
_DIGEST_BYTES = 8
_HELD_BYTES = 1 << 20  # few large calls, since each hands the GIL over
_KEY, _LABEL = b"slidedb.checksums", b"sha256-64/32768:"


class SealingFile(io.RawIOBase):
    """Works out a part's checksums as it is written. It is complete once `finish` has returned."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._whole = hashlib.sha256()
        self._length = 0
        self._pending = bytearray()  # written to us, and not yet passed on
        self._digests = bytearray()
        self._is_sealed = False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._length

    def write(self, data: Any) -> int:
        self._pending += data
        self._length += len(data)
        if not self._is_sealed and len(self._pending) >= _HELD_BYTES:
            whole_runs = len(self._pending) // RUN_BYTES
            self._digests += run_digests(self._pass_on(whole_runs * RUN_BYTES))
        return len(data)

    def seal(self) -> dict[bytes, bytes]:
        """The entry for the Parquet metadata. What is written from now on is the footer."""
        self._digests += run_digests(self._pass_on(len(self._pending)))
        self._is_sealed = True
        return {_KEY: _LABEL + self._digests.hex().encode()}

    def finish(self) -> tuple[str, Footer]:
        """The checksums of the whole and of the footer."""
        footer = self._pass_on(len(self._pending))
        return self._whole.hexdigest(), Footer(len(footer), sha256(footer))

    def _pass_on(self, length: int) -> bytearray:
        data, self._pending = self._pending, self._pending[length:]
        del data[length:]
        self._whole.update(data)
        self._file.write(data)
        return data


@dataclass(frozen=True)
class Seal:
    """What lets any bytes of a part be checked: its end, known to be sound, and the digests."""

    end: bytes
    start_of_end: int
    digests: bytes

    @classmethod
    def in_footer(cls, footer: bytes, length: int) -> "Seal | None":
        start = length - len(footer)
        _, _, after_label = footer.partition(_LABEL)
        hex_digits = 2 * _DIGEST_BYTES * _runs_in(start)
        listed = after_label[:hex_digits]
        return cls(footer, start, bytes.fromhex(listed.decode())) if listed else None

    @property
    def nbytes(self) -> int:
        return len(self.end) + len(self.digests)

    def read(
        self, start: int, stop: int, fetch: Callable[[int, int], bytes]
    ) -> tuple[int, bytes] | None:
        """Checked bytes that cover the span, and where they start. None if any is wrong."""
        if start >= self.start_of_end:
            return self.start_of_end, self.end
        first = start // RUN_BYTES
        past = _runs_in(min(stop, self.start_of_end))
        runs = fetch(first * RUN_BYTES, min(past * RUN_BYTES, self.start_of_end))
        if run_digests(runs) != self.digests[first * _DIGEST_BYTES : past * _DIGEST_BYTES]:
            return None
        if stop > self.start_of_end:
            runs += self.end
        return first * RUN_BYTES, runs


def _runs_in(length: int) -> int:
    """The last may be short."""
    return -(-length // RUN_BYTES)


def run_digests(data: bytes | bytearray) -> bytes:
    view = memoryview(data)
    runs = (view[at : at + RUN_BYTES] for at in range(0, len(data), RUN_BYTES))
    return b"".join([hashlib.sha256(run).digest()[:_DIGEST_BYTES] for run in runs])


def sha256(data: bytes | bytearray) -> str:
    return hashlib.sha256(data).hexdigest()
