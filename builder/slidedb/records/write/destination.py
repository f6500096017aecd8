"""Where results go, checked before any work is done."""

import errno
import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from slidedb.dataset.manifest import MANIFEST, STATES
from slidedb.errors import InputError, NoRoomError
from slidedb.records.workbook import require_openpyxl
from slidedb.runtime.atomic import atomic_write
from slidedb.wording import option

_FORMATS = ("text", "csv", "jsonl", "json")
_EXTENSIONS = {".txt": "text"} | {
    f".{name}": name for name in ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "npz")
}
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


@dataclass(frozen=True)
class Destination:
    """A file, or standard output if `path` is None. It is never one of the `sources`."""

    format: str | None = None
    path: Path | None = None
    sources: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.format not in (None, *_FORMATS):
            raise InputError(f"unknown format {self.format!r}: choose from {', '.join(_FORMATS)}")
        if self.path is None:
            return
        implied = _EXTENSIONS.get(self._suffix)
        if implied == "xlsx":
            require_openpyxl()
        if self.format and implied and implied != self.format:
            raise InputError(
                f"{option('format', self.format)} clashes with {self.path}: drop {option('format')}"
            )
        if not self.format and not implied:
            choices = ", ".join(_EXTENSIONS)
            raise InputError(
                f"{self.path} names no format: end it in {choices}, or pass {option('format')}"
            )
        try:
            _check_writable(self.path, self.sources)
        except (OSError, RuntimeError) as error:  # the latter is a loop of links
            raise _unwritable(self.path, error) from None

    @property
    def resolved_format(self) -> str:
        """One of text, csv, tsv, jsonl, json, parquet, xlsx and npz."""
        return self.format or _EXTENSIONS.get(self._suffix, "text")

    @property
    def _suffix(self) -> str:
        return Path(str(self.path).lower().removesuffix(".gz")).suffix

    @property
    def is_text(self) -> bool:
        """Whether the output is for people."""
        return self.resolved_format == "text"

    @contextmanager
    def open_binary(self) -> Iterator[BinaryIO]:
        """The file, which appears only if the block succeeds."""
        assert self.path is not None
        try:
            with ExitStack() as stack:
                try:
                    file: Any
                    direct = _is_device(self.path)
                    file = stack.enter_context(
                        self.path.open("ab") if direct else atomic_write(self.path.resolve())
                    )
                except OSError as error:
                    raise _unwritable(self.path, error) from None
                if self.path.suffix.lower() == ".gz":
                    file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
                yield file
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise NoRoomError(f"cannot write {self.path}: {error.strerror}") from None
            raise

    def write(self, pieces: Iterable[str]) -> None:
        """Write text as it comes. What the encoding lacks is escaped."""
        if self.path is None:
            for text in pieces:
                _write_stdout(text)
        else:
            with self.open_binary() as file:
                file.writelines(text.encode(errors="backslashreplace") for text in pieces)


def _write_stdout(text: str) -> None:
    if not text.isascii():
        encoding = sys.stdout.encoding or "utf-8"
        text = text.encode(encoding, "backslashreplace").decode(encoding)
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None


def _is_device(path: Path) -> bool:
    # /dev/stdout may lead to an ordinary file, which the shell has open.
    return path.exists() and (not path.is_file() or path.absolute().parent in _DEVICE_FOLDERS)


def _check_writable(path: Path, sources: tuple[str, ...]) -> None:
    if path.is_dir():
        raise IsADirectoryError("it is a folder")
    for source in sources if path.is_file() else ():
        same = False
        with suppress(OSError, ValueError):
            same = os.path.samestat(
                path.stat(), os.fstat(0) if source == "-" else Path(source).stat()
            )
        if same:
            raise InputError(f"{path} is also the input: choose another {option('output')}")
    folder = path.resolve().parent
    is_manifest = path.resolve().name == MANIFEST and (folder / STATES).is_dir()
    if is_manifest or (folder.name == STATES and (folder.parent / MANIFEST).is_file()):
        raise InputError(f"{path} belongs to a dataset: choose another {option('output')}")
    needed = [path] * path.exists() + [folder] * (not _is_device(path))
    if folder in needed and not folder.is_dir():
        raise FileNotFoundError("its folder does not exist")
    if not all(os.access(place, os.W_OK) for place in needed):
        raise PermissionError("permission denied")


def _unwritable(path: Path, error: Exception) -> InputError:
    return InputError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}")
