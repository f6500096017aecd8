"""Testing a heuristic, on every state and every move or on the boards that a user gives."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from math import fsum
from threading import Lock

import numpy as np

from slidedb.analysis.heuristic.estimators import ROUNDING, Estimator
from slidedb.analysis.heuristic.report import Counterexample, Drop, HeuristicReport
from slidedb.analysis.whole_space import sample_walks, slices
from slidedb.answers.oracle import Oracle, raise_first
from slidedb.answers.questions import QuestionBatch
from slidedb.dataset.read.table import Table
from slidedb.errors import InputError, InputWarning, message_of
from slidedb.puzzle.arrays import Array, stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.machine import free_memory, require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.wording import option

_EXAMPLES = 10
_PROBES = 100
_ERROR_UNIT = 2.0**40  # so that a sum of huge errors stays finite


def check_heuristic(table: Table, estimator: Estimator, progress: Progress) -> HeuristicReport:
    """On every state and every move."""

    def probes(suspects: list[Board]) -> tuple[Array, Array]:
        walks = sample_walks(table.puzzle, _PROBES, _PROBES - 1, undoing=False)
        near = [boards[steps] for steps, boards in enumerate(walks)]  # one walk of each length
        boards = np.vstack([stack(suspects, table.puzzle.size), *near])
        return boards, table.distances(boards)

    return _advised(lambda: _check_every_state(table, estimator, progress), estimator, probes)


def check_on_boards(
    puzzle: Puzzle, boards: Array, distances: Array, estimator: Estimator
) -> HeuristicReport:
    """On these reachable boards and the moves from them, which proves nothing of any other."""

    def check() -> HeuristicReport:
        findings = _Findings(puzzle, int(distances.max()) + 1)
        values = estimator.estimate(boards)
        findings.add_states(boards, distances, values)
        steps = puzzle.steps(boards)
        around = steps.by_turn(estimator.estimate(steps.boards), values)
        findings.add_moves(boards, distances, values, around, estimator.estimate)
        return findings.report(estimator.name, exhaustive=False)

    def probes(suspects: list[Board]) -> tuple[Array, Array]:
        return boards[: 10 * _PROBES], distances[: 10 * _PROBES]

    return _advised(check, estimator, probes)


def labelled_boards(
    batches: Iterable[tuple[Array, QuestionBatch]], oracle: Oracle
) -> tuple[Puzzle, Array, Array]:
    """Each batch comes with the lines of its rows. Unreachable boards are left out, with a note."""
    puzzles, pieces = set(), []
    for lines, batch in batches:
        if batch.faults:
            row = min(batch.faults)
            raise InputError(f"line {lines[row]}: " + message_of(batch.faults[row]))
        puzzles |= {puzzle_of(goal, group.metric) for group in batch.groups for goal in group.goals}
        pieces += [group.boards for group in batch.groups]
    if len(puzzles) != 1:
        raise InputError(f"a heuristic is tested on one puzzle, and the input has {len(puzzles)}")
    puzzle, boards = puzzles.pop(), np.concatenate(pieces)
    distances, errors = oracle.distances(puzzle, boards)
    raise_first(errors)
    reachable = distances >= 0
    if not reachable.any():
        raise InputError("no board can reach the goal")
    if not reachable.all():
        text = f"{len(boards) - reachable.sum():,} unreachable boards are left out"
        warnings.warn(text, InputWarning, stacklevel=1)
    return puzzle, boards[reachable], distances[reachable]


def _advised(
    check: Callable[[], HeuristicReport],
    estimator: Estimator,
    probes: Callable[[list[Board]], tuple[Array, Array]],
) -> HeuristicReport:
    """With advice, if the function fails or overestimates and another form might suit it.

    `probes` gives the boards to try the forms on, with their distances, given the counterexamples.
    """
    try:
        report = check()
    except InputError as error:
        note = _better_form(estimator, *probes([])) if estimator.other_forms else None
        if note:
            raise InputError(message_of(error) + ". " + note) from error.__cause__
        raise
    if report.admissible or not estimator.other_forms:
        return report
    suspects = [found.board for found in report.counterexamples]
    return replace(report, note=_better_form(estimator, *probes(suspects)))


def _better_form(estimator: Estimator, boards: Array, distances: Array) -> str | None:
    """Advice, if the function fails or overestimates less on these boards in another form."""
    overestimates = {}
    for form, estimate in {"tuple": estimator.estimate, **estimator.other_forms}.items():
        with suppress(InputError):
            values = estimate(boards)
            if values.any() or form == "tuple":  # comparing rows with tiles may count nothing
                overestimates[form] = int((values - ROUNDING > distances).sum())
    best = min(overestimates, key=overestimates.__getitem__, default="tuple")
    if best == "tuple":
        return None
    return "It was given a tuple, and does better with " + option("form", best) + "."


def _check_every_state(table: Table, estimator: Estimator, progress: Progress) -> HeuristicReport:
    """Estimate each state once and keep the values, then compare them along each move."""
    puzzle, states = table.puzzle, sum(table.layers)
    kind = np.dtype(estimator.whole_type or np.float64)
    require_room(f"a heuristic on {puzzle.size}", "memory", states * kind.itemsize, free_memory())
    estimates = np.zeros(states, kind)
    findings = _Findings(puzzle, len(table.layers))

    def estimate(some: tuple[Array, Array]) -> int:
        boards, distances = some
        values = estimator.estimate(boards)
        estimates[table.numbers(boards)] = values
        findings.add_states(boards, distances, values)
        return len(boards)

    def kept(boards: Array) -> Array:
        values: Array = estimates[table.numbers(boards)]
        return values

    def compare(some: tuple[Array, Array]) -> int:
        boards, distances = some
        numbers = table.numbers(boards)
        around = estimates[table.neighbours(boards, numbers)]
        findings.add_moves(boards, distances, estimates[numbers], around, kept)
        return len(boards)

    with Workers() as workers:
        each = workers.map if estimator.whole_type else map  # a user's code keeps to one thread
        for done in accumulate(each(estimate, slices(table))):
            progress("Estimating", done, states)
        for done in accumulate(workers.map(compare, slices(table))):
            progress("Comparing neighbours", done, states)
    return findings.report(estimator.name, exhaustive=True)


class _Findings:
    """What a test has found so far. Any thread may add to it."""

    def __init__(self, puzzle: Puzzle, layers: int) -> None:
        self._puzzle, self._lock = puzzle, Lock()
        self._counts = np.zeros((layers, max(2 * layers - 1, 2)), np.int64)  # by distance, estimate
        self._errors: list[float] = []
        self._inconsistent = 0
        self._counterexamples: list[Counterexample] = []
        self._drops: list[Drop] = []

    def add_states(self, boards: Array, distances: Array, values: Array) -> None:
        shape = self._counts.shape
        rounded = np.ceil(values - ROUNDING).clip(0, shape[1] - 1).astype(np.intp)
        cells = np.ravel_multi_index((distances, rounded), shape)
        counts = np.bincount(cells, minlength=self._counts.size).reshape(shape)
        error = float((abs(values - distances) / _ERROR_UNIT).sum())
        rows = _nearest(boards, distances, rounded > distances)
        examples = [
            Counterexample(board, int(distances[row]), _plain(values[row]))
            for row, board in zip(rows, self._puzzle.boards(boards[rows]), strict=True)
        ]
        with self._lock:
            self._counts += counts
            self._errors.append(error)
            self._counterexamples = sorted(self._counterexamples + examples, key=_order)[:_EXAMPLES]

    def add_moves(
        self,
        boards: Array,
        distances: Array,
        values: Array,
        around: Array,
        estimate: Callable[[Array], Array],
    ) -> None:
        """`around` has the neighbours' values by turn and board. `estimate` gives any of them."""
        steep: Array = values - around > 1 + ROUNDING
        if not steep.any():
            return
        rows = _nearest(boards, distances, steep.sum(axis=0) > 0)
        steps = self._puzzle.steps(boards[rows])
        starts = rows[steps.rows]
        after = estimate(steps.boards)
        objects = self._puzzle.boards(boards[starts])
        names = self._puzzle.move_names(boards[starts], steps.codes)
        drops = [
            Drop(board, int(distances[row]), _plain(values[row]), name, _plain(value))
            for row, board, name, value in zip(starts, objects, names, after, strict=True)
            if values[row] - value > 1 + ROUNDING
        ]
        with self._lock:
            self._inconsistent += int(steep.sum())
            self._drops = sorted(self._drops + drops, key=_order)[:_EXAMPLES]

    def report(self, name: str, exhaustive: bool) -> HeuristicReport:
        states = int(self._counts.sum())
        return HeuristicReport(
            heuristic=name,
            size=self._puzzle.size,
            goal=self._puzzle.goal,
            metric=self._puzzle.metric,
            states=states,
            overestimates=int(np.triu(self._counts, 1).sum()),
            inconsistent=self._inconsistent,
            mean_error=round(fsum(self._errors) / states * _ERROR_UNIT, 10),
            counterexamples=tuple(self._counterexamples),
            drops=tuple(self._drops),
            counts=tuple(map(tuple, self._counts.tolist())),
            exhaustive=exhaustive,
        )


def _nearest(boards: Array, distances: Array, chosen: Array) -> Array:
    """The first few of the chosen rows, by distance and then by board."""
    rows = np.flatnonzero(chosen)
    cells_backwards = boards[rows].T[::-1]  # the last key of a lexsort counts most
    order = np.lexsort((*cells_backwards, distances[rows]))
    return rows[order[:_EXAMPLES]]


def _order(example: Counterexample | Drop) -> tuple[object, ...]:
    return example.distance, example.board.cells, getattr(example, "move", "")


def _plain(value: float) -> float:
    return int(value) if abs(value) < 2**53 and value == int(value) else float(value)
