"""Where results go, checked before any work is done."""

import errno
import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from slidedb.dataset.manifest import MANIFEST, PART_FOLDERS, STATES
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
            fault = option("format", self.format) + f" clashes with {self.path}"
            raise InputError(fault + ": drop " + option("format"))
        if not self.format and not implied:
            advice = f"end it in {', '.join(_EXTENSIONS)}, or pass " + option("format")
            raise InputError(f"{self.path} names no format: " + advice)
        with _writing(self.path):
            _check_replaceable(self.path, self.sources)
            _check_permissions(self.path)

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
                file: Any
                with _writing(self.path):
                    if _is_device(self.path):
                        file = stack.enter_context(self.path.open("ab"))
                    else:
                        file = stack.enter_context(atomic_write(self.path.resolve()))
                if self.path.suffix.lower() == ".gz":
                    file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
                if self.path.suffix.lower() == ".gz" and self.resolved_format in ("xlsx", "npz"):
                    # A zip archive goes back to fill in its headers, which gzip cannot do.
                    archive = stack.enter_context(tempfile.TemporaryFile())
                    yield archive
                    archive.seek(0)
                    shutil.copyfileobj(archive, file)
                else:
                    yield file
        except OSError as error:
            # The block also reads and computes, so only a lack of room is laid to this file.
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
    with _writing("to standard output"):
        sys.stdout.write(text)
        sys.stdout.flush()


@contextmanager
def _writing(where: Path | str) -> Iterator[None]:
    """What the system refuses becomes an error that names the place."""
    try:
        yield
    except (OSError, RuntimeError) as error:  # the latter is a loop of links
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot write {where}: {cause}") from None


def _check_replaceable(path: Path, sources: tuple[str, ...]) -> None:
    if path.is_dir():
        raise IsADirectoryError("it is a folder")
    advice = "choose another " + option("output")
    if path.is_file() and any(_is_same_file(path, source) for source in sources):
        raise InputError(f"{path} is also the input: " + advice)
    if _belongs_to_dataset(path.resolve()):
        raise InputError(f"{path} belongs to a dataset: " + advice)


def _is_same_file(path: Path, source: str) -> bool:
    try:
        status = os.fstat(0) if source == "-" else Path(source).stat()
        return os.path.samestat(path.stat(), status)
    except (OSError, ValueError):
        return False


def _belongs_to_dataset(path: Path) -> bool:
    folder = path.parent
    is_manifest = path.name == MANIFEST and (folder / STATES).is_dir()
    return is_manifest or (folder.name in PART_FOLDERS and (folder.parent / MANIFEST).is_file())


def _check_permissions(path: Path) -> None:
    if not _is_device(path):  # a new file is made beside it, and then takes its place
        folder = path.resolve().parent
        if not folder.is_dir():
            raise FileNotFoundError("its folder does not exist")
        if not os.access(folder, os.W_OK):
            raise PermissionError("permission denied")
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError("permission denied")


def _is_device(path: Path) -> bool:
    # /dev/stdout may lead to an ordinary file, which the shell has open.
    return path.exists() and (not path.is_file() or path.absolute().parent in _DEVICE_FOLDERS)
