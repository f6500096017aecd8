"""A puzzle: a goal, and a way to count the moves to it."""

from dataclasses import dataclass

from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.goals import goal_label
from slidedb.puzzle.moves import Metric, all_moves


@dataclass(frozen=True, slots=True)
class Puzzle:
    """Everything that fixes the distance of a board."""

    goal: Board
    metric: Metric = "single"

    def __str__(self) -> str:
        return f"{self.size}, goal {goal_label(self.goal)}, metric {self.metric}"

    @property
    def size(self) -> Size:
        return self.goal.size

    @property
    def moves(self) -> tuple[str, ...]:
        """Every move in its fixed order. Bit `i` of a move mask stands for `moves[i]`."""
        return all_moves(self.size, self.metric)

    def moves_in(self, mask: int) -> list[str]:
        """The moves whose bits are set in `mask`."""
        return [move for bit, move in enumerate(self.moves) if mask >> bit & 1]
