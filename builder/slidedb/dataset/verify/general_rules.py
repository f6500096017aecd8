"""What the proof asks of any puzzle in format version 2. A new kind of puzzle is a new subclass.

As in `rules`, boards are the columns of a `(cells, n)` array of key characters.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from slidedb.dataset.verify.rules import Array


@dataclass(frozen=True)
class Moves:
    """One legal move for each of some boards."""

    chosen: Array  # the positions of those boards, none of them twice
    names: list[str]
    named: Array | int  # for each, or for all: the move's place in `names`
    boards: Array  # after the move. Use them at once


class GeneralRules(ABC):
    """Those of one puzzle. The proof relies on each move having a move that undoes it."""

    cells: int
    arrangements: int
    goals: int  # how many of the arrangements match the goal

    @property
    def is_ranked(self) -> bool:
        return self.arrangements < 1 << 63

    @abstractmethod
    def are_boards(self, boards: Array) -> Array:
        """Whether each is the key of an arrangement. The other methods take only such."""

    @abstractmethod
    def are_goals(self, boards: Array) -> Array: ...

    @abstractmethod
    def ranks(self, boards: Array) -> Array:
        """Each one's place among all arrangements, in key order. Only if `is_ranked`."""

    @abstractmethod
    def moves(self, boards: Array) -> Iterator[Moves]:
        """Every legal move. Those of one board come in the order of `optimal_moves`."""
