"""Finding the dataset that a name stands for, or the table that can answer a puzzle."""

import os
from pathlib import Path
from typing import Self

from slidedb.dataset.manifest import MANIFEST, STATES
from slidedb.dataset.read.files import open_store
from slidedb.dataset.read.lookup import DistanceTable, Store
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS, memory_table
from slidedb.dataset.remote import Url
from slidedb.dataset.spec import Location, PathLike, Spec, data_folder, location, spec_of_name
from slidedb.dataset.write.staging import Staging
from slidedb.errors import DatasetError, InputError, MissingDatasetError
from slidedb.puzzle.board import MAX_KEY_CELLS
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import GOAL_NAMES, named_goal
from slidedb.search.limited import quick_depth
from slidedb.wording import build_advice

MAX_SHORT_JOB_CELLS = 12  # a complete search of so many takes seconds


def locate(dataset: PathLike, data: PathLike | None = None) -> Location:
    """The folder of a dataset, given as a name in the data folder, a path or a URL."""
    given = location(dataset)
    is_name = os.fspath(dataset) == given.name
    candidates = [data_folder(data) / given.name, given] if is_name else [given]
    try:
        for folder in candidates:
            if isinstance(folder, Path):
                Staging(folder).restore()
            if _holds_dataset(folder):
                return folder
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        reason = getattr(error, "strerror", None) or "it is not a usable path"
        raise DatasetError(f"cannot read {str(given)[:200]!r}: {reason}") from None
    wanted = candidates[0]
    message = f"there is no dataset at {wanted}."
    if isinstance(wanted, Url):
        message += f" The server has no {wanted / MANIFEST}."
    elif spec := spec_of_name(wanted.name):
        message += f" Build it with: {build_advice(_suggestion(spec).build_command(wanted.parent))}"
    elif names := [folder.name for folder in dataset_folders(data)]:
        message += f" These are built: {', '.join(names)}"
    else:
        message += f" Build one with: {build_advice('slidedb build 3x3')}"
    raise MissingDatasetError(message)


def dataset_folders(data: PathLike | None = None) -> list[Location]:
    """Every dataset in the data folder."""
    root = data_folder(data)
    return [root / name for name in _names_in(root) if _holds_dataset(root / name)]


class Catalog:
    """Picks a table for each puzzle: the one given, else from the data folder, else in memory."""

    def __init__(self, data: PathLike | None = None, table: DistanceTable | None = None) -> None:
        self.only = table
        self.default_puzzle = table.puzzle if table else None
        self._data = data

    @classmethod
    def of(cls, dataset: PathLike | None, data: PathLike | None) -> Self:
        """Where the public `dataset` and `data` arguments say to look."""
        if dataset is None:
            return cls(data)
        return cls(data, DistanceTable(open_store(locate(dataset, data))))

    def find(self, puzzle: Puzzle) -> DistanceTable | None:
        """The table that covers most of the puzzle. It may have a depth limit."""
        if self.only:
            return _for_puzzle(self.only.store, puzzle)
        root, small = data_folder(self._data), puzzle.size.cells <= MAX_MEMORY_CELLS
        choices = [
            (spec.max_depth is None, spec.max_depth or 0, spec.puzzle == puzzle, name)
            for name in _names_in(root, puzzle)
            if (spec := spec_of_name(name))
            and _serves(spec.puzzle, puzzle)
            and (spec.max_depth is None or not small)
        ]
        for *_, name in sorted(choices, reverse=True):
            if _holds_dataset(folder := root / name):
                store = open_store(folder)
                # A renamed folder may hold something other than its name says.
                if _serves(store.puzzle, puzzle) and (store.manifest.complete or not small):
                    return _for_puzzle(store, puzzle)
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
        return f"Build one with: {build_advice(spec.build_command(data_folder(self._data)))}"


def _suggestion(spec: Spec, depth: int | None = None) -> Spec:
    """The spec, with a depth limit where a complete build would be a long job."""
    if spec.max_depth is not None or spec.puzzle.size.cells <= MAX_SHORT_JOB_CELLS:
        return spec
    return Spec(spec.puzzle, depth if depth is not None else quick_depth(spec.puzzle))


def _serves(stored: Puzzle, wanted: Puzzle) -> bool:
    same_shape = (stored.size, stored.metric) == (wanted.size, wanted.metric)
    return same_shape and stored.goal.blank == wanted.goal.blank


def _for_puzzle(store: Store, puzzle: Puzzle) -> DistanceTable:
    if not _serves(held := store.puzzle, puzzle):
        raise InputError(
            f"the dataset is for {held.size}, the {held.metric} metric and goals with the blank "
            f"where {held.goal} has it, not for {puzzle.size}, {puzzle.metric} and {puzzle.goal}"
        )
    return DistanceTable(store, puzzle.goal)


def _names_in(root: Location, wanted: Puzzle | None = None) -> list[str]:
    """What is not hidden in a data folder, once any swap that was cut short has been settled.

    A server may list nothing, so there the usual names for the puzzle wanted are tried too.
    """
    if isinstance(root, Url):
        if wanted is None:
            return sorted(filter(spec_of_name, set(root.names())))
        goals = [wanted.goal, *(named_goal(name, wanted.size) for name in GOAL_NAMES)]
        usual = [
            Spec(Puzzle(goal, wanted.metric)).name
            for goal in goals
            if wanted.size.cells <= MAX_KEY_CELLS
        ]
        return sorted({*usual, *root.names()})
    try:
        names = os.listdir(root)  # noqa: PTH208 - each lookup does this
        if builds := [name for name in names if name[0] == "." and name.endswith(".build")]:
            for name in builds:
                Staging(root / name[1:].removesuffix(".build")).restore()
            names = os.listdir(root)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise DatasetError(f"cannot read {root}: {error.strerror}") from None
    return sorted(name for name in names if name[0] != ".")


def _holds_dataset(folder: Location) -> bool:
    if isinstance(folder, Url):
        return (folder / MANIFEST).read() is not None
    return (folder / MANIFEST).exists() or (folder / STATES).exists()
