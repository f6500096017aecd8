"""Testing a heuristic on every state and every move."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from slidedb.analysis.heuristic.estimators import Estimator
from slidedb.analysis.heuristic.other_forms import ROUNDING, better_form
from slidedb.analysis.heuristic.report import Counterexample, Drop, HeuristicReport
from slidedb.analysis.whole_space import slices
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array, make_moves, stack, unstack
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.numbering import neighbour_numbers, state_numbers
from slidedb.puzzle.shuffles import random_source, walks
from slidedb.runtime.machine import free_memory, require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers

_EXAMPLES = 10
_PROBES = 100
_ERROR_UNIT = 2.0**40  # so that a sum of huge errors stays finite


def check_heuristic(
    table: DistanceTable, estimator: Estimator, progress: Progress
) -> HeuristicReport:
    """On every state and every move."""

    def probes(suspects: list[Board]) -> tuple[Array, Array]:
        goal, source = table.puzzle.goal, random_source(0)
        near = [next(walks(goal, steps, source)) for steps in range(_PROBES)]
        boards = stack(suspects + near, goal.size)
        return boards, table.distances(boards)

    return _advised(lambda: _check_every_state(table, estimator, progress), estimator, probes)


def check_on_boards(
    puzzle: Puzzle, boards: Array, distances: Array, estimator: Estimator
) -> HeuristicReport:
    """On these reachable boards and the moves from them, which proves nothing of any other."""

    def check() -> HeuristicReport:
        values, layers = estimator.estimate(boards), int(distances.max()) + 1
        counts, error, examples = _compare(boards, distances, values, layers, puzzle.size)
        moved = (
            make_moves(boards, puzzle.size, puzzle.moves, at) for at in range(len(puzzle.moves))
        )
        inconsistent, drops = _drops(
            puzzle, boards, distances, values, map(estimator.estimate, moved)
        )
        return _report(
            estimator, puzzle, counts, error, examples, inconsistent, drops, exhaustive=False
        )

    return _advised(check, estimator, lambda _: (boards[: 10 * _PROBES], distances[: 10 * _PROBES]))


def _advised(
    check: Callable[[], HeuristicReport],
    estimator: Estimator,
    probes: Callable[[list[Board]], tuple[Array, Array]],
) -> HeuristicReport:
    """With advice, if the function fails or overestimates and another form might suit it."""
    try:
        report = check()
    except InputError as error:
        if estimator.other_forms and (note := better_form(estimator, *probes([]))):
            raise InputError(f"{error}. {note}") from error.__cause__
        raise
    if report.admissible or not estimator.other_forms:
        return report
    suspects = [found.board for found in report.counterexamples]
    return replace(report, note=better_form(estimator, *probes(suspects)))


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
        return _compare(boards, distances, values, len(table.layers), size)

    def compare(states: tuple[Array, Array]) -> tuple[int, int, list[Drop]]:
        numbers = state_numbers(states[0])
        around = estimates[neighbour_numbers(states[0], numbers, puzzle)]
        return len(numbers), *_drops(puzzle, *states, estimates[numbers], around)

    total_error, inconsistent, done = 0.0, 0, 0
    counterexamples: list[Counterexample] = []
    drops: list[Drop] = []
    with Workers() as workers:
        each = workers.map if estimator.built_in else map
        for tally, error, examples in each(estimate, slices(table)):
            counts += tally
            total_error += error
            counterexamples = sorted(counterexamples + examples, key=_order)[:_EXAMPLES]
            progress("Estimating", int(counts.sum()), size.states)
        for states, found, falls in workers.map(compare, slices(table)):
            done, inconsistent = done + states, inconsistent + found
            drops = sorted(drops + falls, key=_order)[:_EXAMPLES]
            progress("Comparing neighbours", done, size.states)
    return _report(
        estimator,
        puzzle,
        counts,
        total_error,
        counterexamples,
        inconsistent,
        drops,
        exhaustive=True,
    )


def _report(
    estimator: Estimator,
    puzzle: Puzzle,
    counts: Array,
    total_error: float,
    counterexamples: list[Counterexample],
    inconsistent: int,
    drops: list[Drop],
    *,
    exhaustive: bool,
) -> HeuristicReport:
    return HeuristicReport(
        heuristic=estimator.name,
        size=puzzle.size,
        goal=puzzle.goal,
        metric=puzzle.metric,
        states=int(counts.sum()),
        overestimates=int(np.triu(counts, 1).sum()),
        inconsistent=inconsistent,
        mean_error=round(total_error / int(counts.sum()) * _ERROR_UNIT, 10),
        counterexamples=tuple(counterexamples),
        drops=tuple(sorted(drops, key=_order)[:_EXAMPLES]),
        counts=tuple(map(tuple, counts.tolist())),
        exhaustive=exhaustive,
    )


def _compare(
    boards: Array, distances: Array, values: Array, layers: int, size: Size
) -> tuple[Array, float, list[Counterexample]]:
    """The counts by distance and estimate, the summed error, and the nearest overestimates."""
    shape = layers, max(2 * layers - 1, 2)
    rounded = np.ceil(values - ROUNDING).clip(0, shape[1] - 1).astype(np.intp)
    places = np.ravel_multi_index((distances, rounded), shape)
    examples = [
        Counterexample(board, int(distances[row]), _plain(values[row]))
        for row, board in _nearest(boards, distances, rounded > distances, size)
    ]
    error = float((abs(values - distances) / _ERROR_UNIT).sum())
    return np.bincount(places, minlength=shape[0] * shape[1]).reshape(shape), error, examples


def _drops(
    puzzle: Puzzle, boards: Array, distances: Array, own: Array, around: Iterable[Array]
) -> tuple[int, list[Drop]]:
    """How many inconsistent moves start from these boards, and the nearest few."""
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
