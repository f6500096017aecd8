"""Where datasets live, what they are called, and the command that builds each."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from slidedb.dataset.remote import Url
from slidedb.errors import InputError
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import GOAL_NAMES, Size, board_of_key, goal_name, named_goal
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.kinds import METRICS
from slidedb.puzzle.rules import Puzzle
from slidedb.wording import BuildCommand

PathLike = str | os.PathLike[str]
Location = Path | Url

_NAME = re.compile(r"(\d{1,3})x(\d{1,3})(?:-([0-9a-z]+))??(-multi)?(?:-depth(\d{1,9}))?")
_HASH_DIGITS = 8
_HASHED_NAME = re.compile(rf"\d+x\d+-[a-z]+-[0-9a-f]{{{_HASH_DIGITS}}}")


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

    @classmethod
    def of(cls, puzzle: Puzzle, max_depth: int | None = None) -> Self:
        """A classic dataset keeps its own goal. Any other is stored in its standard's marks."""
        return cls(puzzle if isinstance(puzzle, ClassicPuzzle) else puzzle.standard, max_depth)

    @property
    def format_version(self) -> int:
        return 1 if isinstance(self.puzzle, ClassicPuzzle) else 2

    @property
    def has_islands(self) -> bool:
        """Whether rows name their island, and the states that reach no goal are stored too."""
        return self.puzzle.goal.rules != "tiles"

    @property
    def classic(self) -> ClassicPuzzle:
        """The puzzle, where the format is known to be version 1."""
        assert isinstance(self.puzzle, ClassicPuzzle)
        return self.puzzle

    @property
    def pieces(self) -> str:
        """The key of one arrangement, which shows the pieces and the walls."""
        shown = self.puzzle.pieces
        board = stack([shown], shown.size) if shown else self.puzzle.goal_boards()[:1]
        return bytes(self.puzzle.keys(board)[0]).decode()

    @property
    def name(self) -> str:
        """The folder's name: `SIZE[-GOAL][-multi][-depthN]`, or in version 2 `SIZE-RULES-HASH`."""
        if self.format_version == 2:
            puzzle = self.puzzle
            facts = f"{puzzle.size} {puzzle.goal.key} {self.pieces} {puzzle.metric}"
            digest = hashlib.sha256(facts.encode()).hexdigest()
            return f"{puzzle.size}-{puzzle.goal.rules}-{digest[:_HASH_DIGITS]}"
        words = [str(self.puzzle.size), self._goal]
        words.append("multi" if self.puzzle.metric == "multi" else None)
        words.append(None if self.max_depth is None else f"depth{self.max_depth}")
        return "-".join(filter(None, words))

    def build_command(self, data: Location, force: bool = False) -> BuildCommand:
        """The way to build this dataset in `data`."""
        options: dict[str, str | int] = {}
        rules = self.puzzle.goal.rules
        if self.puzzle.pieces:
            options |= {"rules": rules, "board": str(self.puzzle.pieces)}
        if self._goal:
            options["goal"] = self._goal
        if self.puzzle.metric != METRICS[rules][0]:
            options["metric"] = self.puzzle.metric
        if self.max_depth is not None:
            options["max_depth"] = self.max_depth
        usual = data_folder()
        if isinstance(data, Url):
            if isinstance(usual, Url):  # a build is local, and is published afterwards
                options["data"] = "data"
        elif isinstance(usual, Url) or data.resolve() != usual.resolve():
            options["data"] = str(data)
        if force:
            options["force"] = True
        return BuildCommand(str(self.puzzle.size), tuple(options.items()))

    @property
    def _goal(self) -> str | None:
        if self.format_version == 2:
            return str(self.puzzle.goal)
        name = goal_name(self.puzzle.goal)
        return None if name == "last" else name or self.puzzle.goal.key


def is_dataset_name(name: str) -> bool:
    return bool(spec_of_name(name) or _HASHED_NAME.fullmatch(name))


@lru_cache(maxsize=1024)
def spec_of_name(name: str) -> Spec | None:
    """The inverse of `Spec.name`. None if no classic dataset could have the name."""
    if not (match := _NAME.fullmatch(name)):
        return None
    rows, cols, goal, multi, depth = match.groups()
    try:
        size, goal = Size(int(rows), int(cols)), goal or "last"
        board = named_goal(goal, size) if goal in GOAL_NAMES else board_of_key(goal, size)
    except InputError:
        return None
    return Spec(ClassicPuzzle(board, "multi" if multi else "single"), int(depth) if depth else None)
