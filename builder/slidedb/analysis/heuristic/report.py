"""What a test of a heuristic finds."""

from dataclasses import dataclass, field

from slidedb.analysis.printable import Printable
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric


@dataclass(frozen=True)
class Counterexample:
    """A state whose estimate is above its distance."""

    board: Board
    distance: int
    estimate: float


@dataclass(frozen=True)
class Drop:
    """A move of the blank along which the estimate falls by more than one."""

    board: Board
    distance: int
    estimate: float
    move: str
    next_estimate: float


@dataclass(frozen=True)
class HeuristicReport(Printable):
    """How a heuristic compares with the true distances."""

    heuristic: str
    size: Size
    goal: Board
    metric: Metric
    states: int
    overestimates: int
    """The states whose estimate is above their distance."""
    inconsistent: int
    """The moves along which the estimate drops by more than one."""
    mean_error: float
    """The mean gap between estimate and distance, whichever is larger."""
    counterexamples: tuple[Counterexample, ...]
    """The ten overestimated states nearest the goal. Ties go in board order."""
    drops: tuple[Drop, ...]
    """The ten inconsistent moves that start nearest the goal."""
    counts: tuple[tuple[int, ...], ...] = field(repr=False)
    """The states by distance, then by estimate: rounded up, from 0 to twice the top distance."""
    note: str | None = None
    """Advice, where the function does better if it is given the board in another form."""
    exhaustive: bool = True
    """Whether every state was tested. If not, a pass is no proof."""

    @property
    def admissible(self) -> bool:
        """Whether it never overestimates."""
        return not self.overestimates

    @property
    def consistent(self) -> bool:
        """Whether no move lowers it by more than one."""
        return not self.inconsistent

    def __str__(self) -> str:
        verdict = f"{'not ' * (not self.admissible)}admissible, "
        verdict += f"{'not ' * (not self.consistent)}consistent"
        if not self.exhaustive:
            verdict += " on these boards. That is not a proof: other boards were not tested"
        lines = [
            f"{self.heuristic}: {verdict}",
            f"  puzzle         {Puzzle(self.goal, self.metric)}",
            f"  overestimates  {self.overestimates:,} of {self.states:,} states",
            f"  inconsistent   {self.inconsistent:,} moves lower the estimate by more than one",
            f"  mean error     {self.mean_error:.4g} moves",
        ]
        lines += [f"  note           {self.note}"] * bool(self.note)
        if self.counterexamples:
            lines += ["", "Overestimates nearest the goal:"]
            lines += [
                f"  {found.board}  distance {found.distance}, estimate {found.estimate:.12g}"
                for found in self.counterexamples
            ]
        if self.drops:
            lines += ["", "Drops nearest the goal:"]
            lines += [
                f"  {drop.board}  the blank moves {drop.move}, and the estimate falls "
                f"from {drop.estimate:.12g} to {drop.next_estimate:.12g}"
                for drop in self.drops
            ]
        return "\n".join(lines)
