"""The hidden workspace that lets a dataset appear whole or not at all.

.NAME.lock           held by the one build of NAME that may run
.NAME.build/new/     the dataset being written
.NAME.build/notes/   the plan, and a receipt for each finished part
.NAME.build/scratch/ the sets of the search, and its checkpoint
.NAME.build/old/     the dataset being replaced, between the two renames that swap them
"""

import errno
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import MANIFEST, PART_FOLDERS, STATES, Manifest, Part
from slidedb.errors import DatasetError
from slidedb.runtime.notes import read_note, write_note
from slidedb.runtime.progress import Progress
from slidedb.runtime.shelf import LostScratchError
from slidedb.search.checkpoint import Checkpoint
from slidedb.wording import option

SET_ASIDE = "set-aside"
_PART_NAME = re.compile(r"part-\d{5,}\.parquet")


@dataclass(frozen=True)
class Receipt:
    """A finished part, and how many rows were written to it at each distance."""

    part: Part
    layers: list[int]


class Staging:
    """The workspace of the dataset at `folder`. Hold `locked` to call anything but `restore`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()  # through a link, so that renames stay on one disk
        self._lock = self.folder.with_name(f".{self.folder.name}.lock")
        self._work = self.folder.with_name(f".{self.folder.name}.build")
        self.new = self._work / "new"
        self._notes = self._work / "notes"
        self._old = self._work / "old"
        self.scratch = self._work / "scratch"
        self._plan = ""

    @property
    def is_clear(self) -> bool:
        """Whether no build is running, and none has left anything behind."""
        return not (self._work.exists() or self._lock.exists())

    @contextmanager
    def locked(self, progress: Progress | None) -> Iterator[None]:
        """Wait for the lock, or with no `progress` raise TimeoutError if another holds it."""
        from filelock import FileLock

        lock = FileLock(self._lock)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.2 if progress else 0)
            except TimeoutError:
                if not progress:
                    raise
                progress("Waiting for another build of this dataset", 0, None)
        try:
            self._settle()
            yield
        except LostScratchError:
            self.clear_scratch()  # the parts stay, since all that went into them was checked
            raise
        finally:
            with suppress(OSError):
                self._tidy()
                self._lock.unlink()  # filelock notices a lock file that was unlinked under it
            lock.release()

    def restore(self) -> None:
        """Undo or finish a swap that a killed build left half done."""
        if self._old.exists():
            try:
                with self.locked(None):
                    pass
            except OSError:
                if not self.folder.exists():
                    raise DatasetError(f"{self.folder} is being replaced; try again") from None

    def begin(self, plan: dict[str, object]) -> None:
        """Keep earlier parts only if they were written to the same plan."""
        self._plan = json.dumps(plan)
        plan_file, text = self._notes / "plan.json", self._plan.encode()
        if not (plan_file.is_file() and plan_file.read_bytes() == text):
            self.discard()
            self._notes.mkdir(parents=True)
            plan_file.write_bytes(text)
        (self.new / STATES).mkdir(parents=True, exist_ok=True)

    def require_replaceable(self) -> None:
        """Try now the rename that publishing needs, and not after all the work."""
        try:
            if self.folder.exists():
                self.folder.rename(self._old)
        except OSError as error:
            advice = {
                errno.EXDEV: "it lies in a read-only layer of the container. Delete it first",
                errno.EBUSY: "it is a mount point. Mount the folder above it instead",
            }.get(error.errno or 0, str(error.strerror))
            raise DatasetError(
                f"cannot replace {self.folder}: {advice}, or pass another " + option("data") + "."
            ) from None
        finally:
            self._settle()

    def staged_bytes(self) -> int:
        files = chain(self.new.glob("*/part-*"), self.scratch.glob("*/*"))
        return sum(path.stat().st_size for path in files)

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def discard(self) -> None:
        """Drop all the work so far."""
        if self._work.exists():
            shutil.rmtree(self._work)

    def finished_part(self, number: int, file: str) -> Receipt | None:
        """Its receipt, if an earlier run of the same plan finished it and both are intact."""
        receipt = read_note(self._notes / f"{number}.json", self._plan, Receipt)
        if receipt and receipt.part.file == file and self._is_intact(receipt.part):
            return receipt
        return None

    def record(self, number: int, receipt: Receipt) -> None:
        write_note(self._notes / f"{number}.json", self._plan, receipt)

    def require_intact(self, part: Part) -> None:
        if not self._is_intact(part):
            raise LostScratchError(
                f"{self.new / part.file} has changed since it was written. "
                "Run the same again to write it afresh."
            )

    def publish(self, manifest: Manifest) -> None:
        """Put the new dataset in place of any old one."""
        with (self.new / MANIFEST).open("wb") as file:
            file.write(manifest.text().encode())
            file.flush()
            os.fsync(file.fileno())
        listed = {self.new / part.file for part in manifest.files}
        folders = {path.parent for path in listed}
        for folder in folders:
            for stray in set(folder.iterdir()) - listed:  # such as a killed task's draft
                stray.unlink(missing_ok=True)
        _sync_folders(*folders, self.new)
        try:
            if self.folder.exists():
                self.folder.rename(self._old)
            self.new.rename(self.folder)
            _sync_folders(self.folder.parent)
        finally:
            self._settle()
        self.clear_scratch()

    def _is_intact(self, part: Part) -> bool:
        try:
            return Folder(self.new).digest(part) == part.sha256
        except (OSError, DatasetError):
            return False

    def _settle(self) -> None:
        """Put the old dataset back if nothing took its place, and otherwise delete it."""
        if not self._old.exists():
            return
        if not self.folder.exists():
            self._old.rename(self.folder)
            return
        for path in own_files(self._old):
            path.unlink()
        # What is left is the user's. It moves to the new dataset, but never among the parts.
        folders = [self._old / name for name in PART_FOLDERS]
        for folder in folders:
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        for path in list(self._old.iterdir()):
            name = SET_ASIDE if path in folders else path.name
            path.rename(_unused_path(self.folder, name))
        self._old.rmdir()

    def _tidy(self) -> None:
        """Remove the workspace, unless it holds something that the next run needs."""
        has_parts = any((self.new / STATES).glob("part-*"))
        is_needed = self._old.exists() or has_parts or Checkpoint(self.scratch).exists()
        if self._work.exists() and not is_needed:
            shutil.rmtree(self._work)


def own_files(folder: Path) -> list[Path]:
    """The files in `folder` that slidedb wrote, with the manifest last."""
    folders = (folder / name for name in PART_FOLDERS)
    parts = (path for each in folders if not each.is_symlink() for path in each.glob("*"))
    files = [path for path in parts if _PART_NAME.fullmatch(path.name)]
    try:
        listed = {folder / part.file for part in Folder(folder).manifest().files}
        files = [path for path in files if path in listed]
    except DatasetError:
        if not files and not _looks_like_ours(folder / MANIFEST):
            return []
    return [path for path in (*files, folder / MANIFEST) if path.is_file()]


def _unused_path(folder: Path, name: str) -> Path:
    """`name`, or else `name-1`, `name-2` and so on."""
    path, number = folder / name, 0
    while os.path.lexists(path):
        number += 1
        path = folder / f"{name}-{number}"
    return path


def _looks_like_ours(manifest: Path) -> bool:
    return manifest.is_file() and b'"states/part-' in manifest.read_bytes()


def _sync_folders(*folders: Path) -> None:
    """Make the folders' entries survive a power cut, where the system can."""
    for folder in folders:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
