"""What a test of a heuristic finds."""

from dataclasses import dataclass, field
from html import escape

from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.one_blank import OneBlankPuzzle


@dataclass(frozen=True)
class Counterexample:
    """A state whose estimate is above its distance."""

    board: Board
    distance: int
    estimate: float


@dataclass(frozen=True)
class Drop:
    """A move along which the estimate falls by more than one."""

    board: Board
    distance: int
    estimate: float
    move: str
    next_estimate: float


@dataclass(frozen=True)
class HeuristicReport:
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
        verdict = "admissible" if self.admissible else "not admissible"
        verdict += ", consistent" if self.consistent else ", not consistent"
        if not self.exhaustive:
            verdict += " on these boards. That is not a proof: other boards were not tested"
        puzzle = puzzle_of(self.goal, self.metric)
        lines = [
            f"{self.heuristic}: {verdict}",
            f"  puzzle         {puzzle}",
            f"  overestimates  {self.overestimates:,} of {self.states:,} states",
            f"  inconsistent   {self.inconsistent:,} moves lower the estimate by more than one",
            f"  mean error     {self.mean_error:.4g} moves",
        ]
        if self.note:
            lines.append(f"  note           {self.note}")
        if self.counterexamples:
            lines += ["", "Overestimates nearest the goal:"]
            lines += [
                f"  {found.board}  distance {found.distance}, estimate {found.estimate:.12g}"
                for found in self.counterexamples
            ]
        if self.drops:
            lines += ["", "Drops nearest the goal:"]
            mover = "the blank moves" if isinstance(puzzle, OneBlankPuzzle) else "the move is"
            lines += [
                f"  {drop.board}  {mover} {drop.move}, and the estimate falls "
                f"from {drop.estimate:.12g} to {drop.next_estimate:.12g}"
                for drop in self.drops
            ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """A notebook shows it as the terminal does."""
        return f"<pre>{escape(str(self))}</pre>"
