"""Where datasets live, what they are called, and the command that builds each."""

import os
import re
import shlex
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from slidedb.dataset.remote import Url
from slidedb.errors import InputError
from slidedb.puzzle.board import Size, board_of_key
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import GOAL_NAMES, goal_name, named_goal

PathLike = str | os.PathLike[str]
Location = Path | Url

_NAME = re.compile(r"(\d{1,3})x(\d{1,3})(?:-([0-9a-z]+))??(-multi)?(?:-depth(\d{1,9}))?")


def location(given: PathLike) -> Location:
    return Url.of(os.fspath(given)) or Path(os.path.expanduser(given))  # noqa: PTH111


def data_folder(data: PathLike | None = None) -> Location:
    """The folder given, else the one in `SLIDEDB_DATA`, else `./data`."""
    return location(data or os.environ.get("SLIDEDB_DATA") or "data")


@dataclass(frozen=True)
class Spec:
    """What a dataset holds."""

    puzzle: Puzzle
    max_depth: int | None = None

    @property
    def name(self) -> str:
        """The folder's name: `SIZE[-GOAL][-multi][-depthN]`."""
        words = [str(self.puzzle.size), self._goal]
        words.append("multi" if self.puzzle.metric == "multi" else None)
        words.append(None if self.max_depth is None else f"depth{self.max_depth}")
        return "-".join(filter(None, words))

    def build_command(self, data: Location, *flags: str) -> str:
        """The shell line that builds this dataset in `data`."""
        words = ["slidedb", "build", str(self.puzzle.size)]
        if self._goal:
            words += ["--goal", self._goal]
        if self.puzzle.metric != "single":
            words += ["--metric", self.puzzle.metric]
        if self.max_depth is not None:
            words += ["--max-depth", str(self.max_depth)]
        usual = data_folder()
        if isinstance(data, Url):  # a build is local, and is published afterwards
            words += ["--data", "data"] * isinstance(usual, Url)
        elif isinstance(usual, Url) or data.resolve() != usual.resolve():
            words += ["--data", str(data)]
        return shlex.join([*words, *flags])

    @property
    def _goal(self) -> str | None:
        name = goal_name(self.puzzle.goal)
        return None if name == "last" else name or self.puzzle.goal.key


@lru_cache(maxsize=1024)
def spec_of_name(name: str) -> Spec | None:
    """The inverse of `Spec.name`. None if no dataset could have the name."""
    if not (match := _NAME.fullmatch(name)):
        return None
    rows, cols, goal, multi, depth = match.groups()
    try:
        size, goal = Size(int(rows), int(cols)), goal or "last"
        board = named_goal(goal, size) if goal in GOAL_NAMES else board_of_key(goal, size)
    except InputError:
        return None
    return Spec(Puzzle(board, "multi" if multi else "single"), int(depth) if depth else None)
