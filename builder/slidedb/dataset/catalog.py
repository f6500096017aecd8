"""Finding the dataset that a name stands for, or the table that can answer a puzzle."""

import os
from pathlib import Path

from slidedb.dataset.manifest import MANIFEST, STATES
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS, memory_table
from slidedb.dataset.spec import PathLike, Spec, data_folder, spec_of_name
from slidedb.dataset.write.staging import Staging, restore_all
from slidedb.errors import DatasetError, InputError, MissingDatasetError
from slidedb.puzzle.board import MAX_KEY_CELLS
from slidedb.puzzle.definition import Puzzle
from slidedb.search.plan import quick_depth

MAX_COMPLETE_CELLS = 12


def locate(dataset: PathLike, data: PathLike | None = None) -> Path:
    """The folder of a dataset, given as a name in the data folder or as a path."""
    given = Path(os.path.expanduser(dataset))  # noqa: PTH111
    is_name = os.fspath(dataset) == given.name
    candidates = [data_folder(data) / given, given] if is_name else [given]
    try:
        for folder in candidates:
            Staging(folder).restore()
            if _holds_dataset(folder):
                return folder
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "it is not a usable path"
        raise DatasetError(f"cannot read {str(given)[:200]!r}: {reason}") from None
    wanted = candidates[0]
    message = f"there is no dataset at {wanted}."
    if spec := spec_of_name(wanted.name):
        message += f" Build it with: {_suggestion(spec).build_command(wanted.parent)}"
    elif names := [folder.name for folder in dataset_folders(data)]:
        message += f" These are built: {', '.join(names)}"
    else:
        message += " Build one with: slidedb build 3x3"
    raise MissingDatasetError(message)


def dataset_folders(data: PathLike | None = None) -> list[Path]:
    """Every dataset in the data folder."""
    root = data_folder(data)
    try:
        restore_all(root)
        return [folder for folder in sorted(root.glob("[!.]*")) if _holds_dataset(folder)]
    except OSError as error:
        raise DatasetError(f"cannot read {root}: {error.strerror}") from None


def open_table(folder: Path) -> DistanceTable:
    """The table of the dataset in this folder."""
    from slidedb.dataset.read.files import FileStore  # pyarrow is slow to import

    return DistanceTable(FileStore(folder))


class Catalog:
    """Picks a table for each puzzle: the one given, else from the data folder, else in memory."""

    def __init__(self, data: PathLike | None = None, table: DistanceTable | None = None) -> None:
        self.only = table
        self.default_puzzle = table.puzzle if table else None
        self._data = data
        self._specs: dict[Path, Spec] | None = None
        self._opened: dict[Path, DistanceTable] = {}

    def find(self, puzzle: Puzzle) -> DistanceTable | None:
        """The table that covers most of the puzzle. It may have a depth limit."""
        if self.only:
            return _for_puzzle(self.only, puzzle)
        if self._specs is None:
            named = ((folder, spec_of_name(folder.name)) for folder in dataset_folders(self._data))
            self._specs = {folder: spec for folder, spec in named if spec}
        small = puzzle.size.cells <= MAX_MEMORY_CELLS
        choices = [
            (spec.max_depth is None, spec.max_depth or 0, spec.puzzle == puzzle, folder)
            for folder, spec in self._specs.items()
            if _serves(spec.puzzle, puzzle) and (spec.max_depth is None or not small)
        ]
        for *_, folder in sorted(choices, reverse=True):
            if folder not in self._opened:
                self._opened[folder] = open_table(folder)
            table = self._opened[folder]
            # A renamed folder may hold something other than its name says.
            if _serves(table.puzzle, puzzle) and (table.depth_limit is None or not small):
                return _for_puzzle(table, puzzle)
        return memory_table(puzzle) if small else None

    def require(self, puzzle: Puzzle, purpose: str, depth: int | None = None) -> DistanceTable:
        """Like `find`, but with no table it raises, giving a build that reaches `depth`."""
        if table := self.find(puzzle):
            return table
        raise MissingDatasetError(f"{purpose} needs a dataset. {self.advice(puzzle, depth)}")

    def advice(self, puzzle: Puzzle, depth: int | None = None) -> str:
        """A sentence on how to build a dataset for the puzzle."""
        if puzzle.size.cells > MAX_KEY_CELLS:
            return f"Datasets hold at most {MAX_KEY_CELLS} cells."
        spec = _suggestion(Spec(puzzle), depth)
        return f"Build one with: {spec.build_command(data_folder(self._data))}"


def _suggestion(spec: Spec, depth: int | None = None) -> Spec:
    """The spec, with a depth limit where no ordinary machine could do without one."""
    if spec.max_depth is not None or spec.puzzle.size.cells <= MAX_COMPLETE_CELLS:
        return spec
    return Spec(spec.puzzle, depth if depth is not None else quick_depth(spec.puzzle))


def _serves(stored: Puzzle, wanted: Puzzle) -> bool:
    same_shape = (stored.size, stored.metric) == (wanted.size, wanted.metric)
    return same_shape and stored.goal.blank == wanted.goal.blank


def _for_puzzle(table: DistanceTable, puzzle: Puzzle) -> DistanceTable:
    if not _serves(table.puzzle, puzzle):
        held = table.puzzle
        raise InputError(
            f"the dataset is for {held.size}, the {held.metric} metric and goals with the blank "
            f"where {held.goal} has it, not for {puzzle.size}, {puzzle.metric} and {puzzle.goal}"
        )
    return DistanceTable(table.store, puzzle.goal)


def _holds_dataset(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / STATES).exists()
