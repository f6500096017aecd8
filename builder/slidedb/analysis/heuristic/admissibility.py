"""Testing a heuristic on every state and every move."""

from dataclasses import dataclass, field, replace

import numpy as np

from slidedb.analysis.heuristic.estimators import Estimator
from slidedb.analysis.heuristic.other_forms import ROUNDING, better_form
from slidedb.analysis.printable import Printable
from slidedb.analysis.whole_space import slices
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array, stack, unstack
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.numbering import neighbour_numbers, state_numbers
from slidedb.puzzle.shuffles import random_source, walks
from slidedb.runtime.machine import free_memory, require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers

_EXAMPLES = 10
_PROBES = 100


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


def check_heuristic(
    table: DistanceTable, estimator: Estimator, progress: Progress
) -> HeuristicReport:
    def advice(suspects: list[Board]) -> str | None:
        if not estimator.other_forms:
            return None
        goal, source = table.puzzle.goal, random_source(0)
        probes = [next(walks(goal, steps, source)) for steps in range(_PROBES)]
        boards = stack(suspects + probes, goal.size)
        return better_form(estimator, boards, table.distances(boards))

    try:
        report = _check_every_state(table, estimator, progress)
    except InputError as error:
        if note := advice([]):
            raise InputError(f"{error}. {note}") from error.__cause__
        raise
    suspects = [found.board for found in report.counterexamples]
    return replace(report, note=advice(suspects)) if suspects else report


def _check_every_state(
    table: DistanceTable, estimator: Estimator, progress: Progress
) -> HeuristicReport:
    """Estimate each state once and keep the values, then compare them along each move."""
    puzzle, size = table.puzzle, table.puzzle.size
    kind = np.dtype(np.int8 if estimator.built_in else np.float64)
    require_room(f"a heuristic on {size}", "memory", size.states * kind.itemsize, free_memory())
    estimates = np.zeros(size.states, kind)
    counts = np.zeros((len(table.layers), 2 * len(table.layers) - 1), np.int64)

    def estimate(states: tuple[Array, Array]) -> tuple[Array, float, list[Counterexample]]:
        boards, distances = states
        values = estimator.estimate(boards)
        estimates[state_numbers(boards)] = values
        rounded = np.ceil(values - ROUNDING).clip(0, counts.shape[1] - 1).astype(np.intp)
        places = np.ravel_multi_index((distances, rounded), counts.shape)
        examples = [
            Counterexample(board, int(distances[row]), _plain(values[row]))
            for row, board in _nearest(boards, distances, rounded > distances, size)
        ]
        error = float((abs(values - distances) / size.states).sum())
        return np.bincount(places, minlength=counts.size), error, examples

    def compare(states: tuple[Array, Array]) -> tuple[int, int, list[Drop]]:
        return len(states[0]), *_drops(puzzle, estimates, *states)

    mean_error, inconsistent, done = 0.0, 0, 0
    counterexamples: list[Counterexample] = []
    drops: list[Drop] = []
    with Workers() as workers:
        for tally, error, examples in (workers.map if estimator.built_in else map)(
            estimate, slices(table)
        ):
            counts += tally.reshape(counts.shape)
            mean_error += error
            counterexamples = sorted(counterexamples + examples, key=_order)[:_EXAMPLES]
            progress("Estimating", int(counts.sum()), size.states)
        for states, found, falls in workers.map(compare, slices(table)):
            done, inconsistent = done + states, inconsistent + found
            drops = sorted(drops + falls, key=_order)[:_EXAMPLES]
            progress("Comparing neighbours", done, size.states)
    return HeuristicReport(
        heuristic=estimator.name,
        size=size,
        goal=puzzle.goal,
        metric=puzzle.metric,
        states=done,
        overestimates=int(np.triu(counts, 1).sum()),
        inconsistent=inconsistent,
        mean_error=round(mean_error, 10),
        counterexamples=tuple(counterexamples),
        drops=tuple(drops),
        counts=tuple(map(tuple, counts.tolist())),
    )


def _drops(
    puzzle: Puzzle, estimates: Array, boards: Array, distances: Array
) -> tuple[int, list[Drop]]:
    """How many inconsistent moves start from these boards, and the nearest few."""
    numbers = state_numbers(boards)
    own, around = estimates[numbers], estimates[neighbour_numbers(boards, numbers, puzzle)]
    count, drops = 0, []
    for move, after in zip(puzzle.moves, around, strict=True):
        steep = own - after > 1 + ROUNDING
        count += int(steep.sum())
        drops += [
            Drop(board, int(distances[row]), _plain(own[row]), move, _plain(after[row]))
            for row, board in _nearest(boards, distances, steep, puzzle.size)
        ]
    return count, drops


def _nearest(boards: Array, distances: Array, chosen: Array, size: Size) -> list[tuple[int, Board]]:
    """The first few of the chosen rows, by distance and then by board."""
    rows = np.flatnonzero(chosen)
    rows = rows[np.lexsort((*boards[rows].T[::-1], distances[rows]))[:_EXAMPLES]]
    return list(zip(rows.tolist(), unstack(boards[rows], size), strict=True))


def _order(example: Counterexample | Drop) -> tuple[object, ...]:
    return example.distance, example.board.cells, getattr(example, "move", "")


def _plain(value: float) -> float:
    return int(value) if abs(value) < 2**53 and value == int(value) else float(value)
