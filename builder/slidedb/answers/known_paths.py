"""The paths that hints have started, so that the next hint can carry on.

A bounded search from the next board may find only a longer path, which may begin by going back.
With the rest of the last path to beat, each hint has a shorter path than the one before.
"""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from threading import Lock

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board
from slidedb.puzzle.rules import Puzzle

_MOST_BOARDS = 4096


@dataclass(frozen=True)
class KnownPath:
    """The codes of the moves from a board to the goal, and a length that no path is below."""

    codes: Array
    lower_bound: int

    @property
    def is_proven(self) -> bool:
        return len(self.codes) == self.lower_bound

    def rest(self) -> "KnownPath":
        """That of the board after the first move."""
        return KnownPath(self.codes[1:], self.lower_bound - 1)

    def improved(self, other: "KnownPath") -> "KnownPath":
        codes = min(self.codes, other.codes, key=len)
        return KnownPath(codes, max(self.lower_bound, other.lower_bound))


class KnownPaths:
    """The best path yet of each of the latest boards. Threads may share it."""

    def __init__(self) -> None:
        self._paths: OrderedDict[tuple[Puzzle, Board], KnownPath] = OrderedDict()
        self._lock = Lock()

    def recall(self, puzzle: Puzzle, boards: Iterable[Board]) -> dict[Board, KnownPath]:
        """The paths of those boards that have one."""
        with self._lock:
            held = [board for board in boards if (puzzle, board) in self._paths]
            return {board: self._paths[puzzle, board] for board in held}

    def learn(self, puzzle: Puzzle, paths: Mapping[Board, KnownPath]) -> None:
        with self._lock:
            for board, path in paths.items():
                earlier = self._paths.pop((puzzle, board), path)
                self._paths[puzzle, board] = earlier.improved(path)
            while len(self._paths) > _MOST_BOARDS:
                self._paths.popitem(last=False)


known_paths = KnownPaths()
