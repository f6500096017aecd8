"""The note of how far a search has come, which lies beside the shelf's files."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from slidedb.runtime.notes import read_note, write_note


@dataclass(frozen=True)
class _Reached:
    """The size of each layer that is finished."""

    layers: list[int]


class Checkpoint:
    """It names the layers whose sets are all on disk in `folder`. Write the sets first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / "checkpoint.json"

    def exists(self) -> bool:
        return self._path.exists()

    def write(self, search: str, layers: list[int]) -> None:
        write_note(self._path, search, _Reached(layers))

    def read(self, search: str) -> list[int] | None:
        """The size of each layer. None unless the same search noted them, and they are intact."""
        reached = read_note(self._path, search, _Reached)
        return reached.layers if reached else None

    def start_afresh(self) -> None:
        """Leave the folder empty: sets that no checkpoint vouches for are of no use."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True, exist_ok=True)
