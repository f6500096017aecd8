"""Finding the dataset that a name stands for, or the table that can answer a puzzle."""

import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from math import factorial, inf
from pathlib import Path
from typing import Self

from slidedb.dataset.manifest import MANIFEST, STATES
from slidedb.dataset.read.lookup import Store, StoredTable, stored_table
from slidedb.dataset.read.memory import fits_in_memory, worked_out
from slidedb.dataset.read.store import open_store
from slidedb.dataset.read.table import Table
from slidedb.dataset.remote import RefusedError, Url
from slidedb.dataset.spec import (
    Location,
    PathLike,
    Spec,
    data_folder,
    is_dataset_name,
    location,
    spec_of_name,
)
from slidedb.dataset.write.staging import Staging
from slidedb.errors import DatasetError, InputError, InputWarning, MissingDatasetError
from slidedb.puzzle.board import GOAL_NAMES, MAX_KEY_CELLS, named_goal
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.tiles import MAX_ARRANGEMENTS
from slidedb.search.sparse import quick_depth
from slidedb.wording import BuildCommand, Message, online

MAX_SHORT_JOB_CELLS = 12
TOO_MANY_LAYOUTS = (
    "these pieces have too many layouts to deal from. Paste a board, or try a smaller puzzle"
)
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")


def is_short_job(puzzle: Puzzle) -> bool:
    """Whether a complete search takes only seconds."""
    count = puzzle.arrangements
    return count is not None and count <= factorial(MAX_SHORT_JOB_CELLS)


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
        message += " Build it with: " + Message(_suggestion(spec).build_command(wanted.parent))
    elif names := [folder.name for folder in dataset_folders(data)]:
        message += f" These are built: {', '.join(names)}"
    else:
        message += " Build one with: " + Message(BuildCommand("3x3"))
    raise MissingDatasetError(message)


def dataset_folders(data: PathLike | None = None) -> list[Location]:
    """Every dataset in the data folder."""
    root = data_folder(data)
    return [root / name for name in _names_in(root) if _holds_dataset(root / name)]


class Catalog:
    """Picks a table for each puzzle: the one given, else from the data folder, else in memory."""

    def __init__(self, data: PathLike | None = None, table: StoredTable | None = None) -> None:
        self.only = table
        self.default_puzzle = table.puzzle if table else None
        self._data = data

    @classmethod
    def of(cls, dataset: PathLike | None, data: PathLike | None) -> Self:
        """Where the public `dataset` and `data` arguments say to look."""
        if dataset is None:
            return cls(data)
        return cls(data, stored_table(open_store(locate(dataset, data))))

    def find(self, puzzle: Puzzle, most: int = sys.maxsize) -> Table | None:
        """The table that covers most of the puzzle. It may have a depth limit.

        Where there is no dataset, one of more arrangements than `most` is not worked out.
        """
        if self.only:
            return _for_puzzle(self.only.store, puzzle)
        return self.stored(puzzle) or worked_out(puzzle, most)

    def stored(self, puzzle: Puzzle) -> Table | None:
        """The best dataset of the data folder."""
        is_small = fits_in_memory(puzzle)  # and so is better worked out than read in part
        for folder in _candidates(data_folder(self._data), puzzle, whole=is_small):
            store = open_store(folder)
            # A renamed folder may hold something other than its name says.
            if _serves(store.puzzle, puzzle) and (store.manifest.complete or not is_small):
                return _for_puzzle(store, puzzle)
        return None

    def require(self, puzzle: Puzzle, purpose: str, depth: int | None = None) -> Table:
        """Like `find`, but with no table it raises, giving a build that reaches `depth`."""
        if table := self.find(puzzle):
            return table
        lack = f"{purpose} needs a dataset. " + self.advice(puzzle, depth)
        raise MissingDatasetError(online(lack, player=TOO_MANY_LAYOUTS))

    def advice(self, puzzle: Puzzle, depth: int | None = None) -> str:
        """A sentence on how to build a dataset for the puzzle."""
        spec = Spec.of(puzzle)
        if isinstance(puzzle, ClassicPuzzle):
            if puzzle.size.cells > MAX_KEY_CELLS:
                return f"Datasets hold at most {MAX_KEY_CELLS} cells."
            spec = _suggestion(spec, depth)
        elif (puzzle.arrangements or 0) > MAX_ARRANGEMENTS:
            return (
                f"The puzzle has {puzzle.arrangements:,} arrangements, "
                f"and a dataset holds at most {MAX_ARRANGEMENTS:,}."
            )
        build = "Build one with: " + Message(spec.build_command(data_folder(self._data)))
        return online(build, web="The server has none.", player="")


def _candidates(root: Location, puzzle: Puzzle, whole: bool) -> Iterator[Location]:
    """The datasets whose names say that they serve, the best first."""
    if isinstance(root, Url):
        return _candidates_on_server(root, puzzle, whole)
    folders = (root / name for name in _best_first(_names_in(root), puzzle, whole))
    return filter(_holds_dataset, folders)


def _candidates_on_server(root: Url, puzzle: Puzzle, whole: bool) -> Iterator[Url]:
    """A server may list nothing, so the usual names are tried too.

    Hosts refuse a wrong guess in many ways, so a refusal counts only if nothing is found.
    """
    try:
        listed = root.names()
    except RefusedError:
        listed = []
    refusals = []
    for name in _best_first({*listed, *_usual_names(puzzle)}, puzzle, whole):
        is_guess = name not in listed
        try:
            if _holds_dataset(root / name, is_guess):
                yield root / name
        except RefusedError as refusal:
            if not is_guess:
                raise
            refusals.append(refusal)
    for error in refusals:
        if not error.may_mean_missing:
            raise error
    if refusals:
        doubt = "Either there is no such dataset, or the credentials are wrong"
        warnings.warn(f"{refusals[0]}. {doubt}: going on without it.", InputWarning, stacklevel=1)


def _usual_names(puzzle: Puzzle) -> list[str]:
    if not isinstance(puzzle, ClassicPuzzle):
        return [Spec.of(puzzle).name]
    if puzzle.size.cells > MAX_KEY_CELLS:
        return []
    goals = [puzzle.goal, *(named_goal(name, puzzle.size) for name in GOAL_NAMES)]
    return [Spec(ClassicPuzzle(goal, puzzle.metric)).name for goal in goals]


def _best_first(names: Iterable[str], puzzle: Puzzle, whole: bool) -> list[str]:
    """The names that say that they serve: the deepest first, and then the puzzle's own goal."""
    if not isinstance(puzzle, ClassicPuzzle):
        alike = {name for name in names if name.startswith(f"{puzzle.size}-{puzzle.goal.rules}-")}
        return list(alike and alike & {Spec.of(puzzle).name})
    choices = []
    for name in names:
        spec = spec_of_name(name)
        if spec and _serves(spec.puzzle, puzzle) and (spec.max_depth is None or not whole):
            depth = inf if spec.max_depth is None else spec.max_depth
            choices.append((depth, spec.puzzle == puzzle, name))
    return [name for *_, name in sorted(choices, reverse=True)]


def _suggestion(spec: Spec, depth: int | None = None) -> Spec:
    """The spec, with a depth limit where a complete build would be a long job."""
    if spec.max_depth is not None or is_short_job(spec.puzzle):
        return spec
    return Spec(spec.puzzle, depth if depth is not None else quick_depth(spec.puzzle))


def _serves(stored: Puzzle, wanted: Puzzle) -> bool:
    return stored.standard == wanted.standard


def _for_puzzle(store: Store, puzzle: Puzzle) -> Table:
    held = store.puzzle
    if _serves(held, puzzle):
        return stored_table(store, puzzle)
    if isinstance(held, ClassicPuzzle):
        raise InputError(
            f"the dataset is for {held.size}, the {held.metric} metric and goals with the blank "
            f"where {held.goal} has it, not for {puzzle.size}, {puzzle.metric} and {puzzle.goal}"
        )
    raise InputError(f"the dataset is for other pieces, or another goal or metric: {held}")


def _names_in(root: Location) -> list[str]:
    """What is not hidden in a data folder, once any swap that was cut short has been settled."""
    if isinstance(root, Url):
        try:
            return sorted(filter(is_dataset_name, set(root.names())))
        except RefusedError as refusal:
            if refusal.may_mean_missing:
                return []
            raise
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


def _holds_dataset(folder: Location, is_guess: bool = False) -> bool:
    """Some hosts send a page of their own in place of any file that they do not have."""
    if isinstance(folder, Path):
        return (folder / MANIFEST).exists() or (folder / STATES).exists()
    contents = (folder / MANIFEST).read()
    if contents is None or _WEB_PAGE.match(contents):
        return False
    return not is_guess or b'"format_version"' in contents
