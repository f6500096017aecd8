"""How many states A* must and may expand, from one board with one heuristic.

A state's *f* is its distance from the board plus its estimate. The plain counts compare each f with
the board's distance, and bound A* if the heuristic is consistent and 0 at the goals.

For any other, paths are what matter (Dechter and Pearl, 1985). A path's *peak* is the highest sum
of moves so far and estimate along it, and a state's peak is the lowest of any path to it. A* that
reopens states expands all whose peak is below the lowest of a goal, and none whose peak is above.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from math import inf

import numpy as np

from slidedb.analysis.heuristic.estimators import ROUNDING
from slidedb.analysis.heuristic.state_graph import StateGraph
from slidedb.answers.oracle import Oracle
from slidedb.dataset.read.memory import fits_in_memory
from slidedb.dataset.read.table import BEYOND_DEPTH, UNREACHABLE
from slidedb.errors import NoRoomError, SlideDBError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import TooManyStatesError

MOST_STATES = 2_000_000
_SMALL_ISLAND = 20_000  # is quick to rule out, where walls may have cut one from a large puzzle
_DRIFT = ROUNDING * MOST_STATES  # the most that rounding lowers a consistent f along a path
_SHORT_STRIDES = 40  # after so many searches for a goal, each raises the ceiling twice as far


@dataclass(frozen=True)
class Expansions:
    """What is known of one board. The verdicts on the heuristic are of the states that were met."""

    reachable: bool | None = None
    distance: int | None = None
    surely_expanded: int | None = None
    possibly_expanded: int | None = None
    at_least: int | None = None
    at_most: int | None = None
    admissible: bool | None = None
    consistent: bool | None = None
    zero_at_goals: bool | None = None
    exhaustive: bool | None = None
    error: SlideDBError | None = None


def count_expansions(
    puzzle: Puzzle, boards: Array, estimate: Callable[[Array], Array], oracle: Oracle
) -> Iterator[tuple[int, Expansions]]:
    """For each board, by its place and in no order. A failure of the heuristic is raised."""
    reachable = puzzle.reachable(boards)
    waiting = np.arange(len(boards))
    if reachable is not None:
        yield from ((place, Expansions(reachable=False)) for place in waiting[~reachable].tolist())
        waiting = waiting[reachable]
    is_small = puzzle.arrangements is None or fits_in_memory(puzzle)  # as most blocks' islands are
    if reachable is not None and not is_small:  # the goal's island is half of the puzzle, or all
        for place in waiting.tolist():
            yield place, _count_nearby(puzzle, boards[place], estimate, oracle)
        return
    limit = MOST_STATES if is_small else _SMALL_ISLAND
    while len(waiting):
        states, island = _island_of(puzzle, boards[waiting], estimate, limit)
        are_in = states >= 0
        for place, state in zip(waiting[are_in].tolist(), states[are_in].tolist(), strict=True):
            if island:
                yield place, island.count(state)
            else:
                yield place, _count_nearby(puzzle, boards[place], estimate, oracle)
        waiting, island = waiting[~are_in], None  # one island at a time is in memory


def _island_of(
    puzzle: Puzzle, boards: Array, estimate: Callable[[Array], Array], limit: int
) -> "tuple[Array, _Island | None]":
    """The first board's island, unless it is too large, and the states of those seen in it."""
    graph = StateGraph(puzzle, boards[0], estimate, limit)
    try:
        graph.open_all()
    except TooManyStatesError:
        return graph.numbers(boards), None
    return graph.numbers(boards), _Island(graph)


class _Island:
    """All the states that some boards can reach, which makes every count and verdict exact."""

    def __init__(self, graph: StateGraph) -> None:
        self._graph = graph
        self._verdict = Expansions(reachable=False)
        if graph.are_goals.any():
            self._distances = _distances_to_goals(graph)
            self._verdict = replace(_judged(graph, self._distances), exhaustive=True)

    def count(self, state: int) -> Expansions:
        graph, verdict = self._graph, self._verdict
        if not verdict.reachable:
            return verdict
        distance = int(self._distances[state])
        # Unless it is consistent, a state with a low f may lie behind any number of high ones.
        floor = None if verdict.consistent else graph.estimates.min()
        plain = _around(_f_values(graph, state, distance, floor), distance)
        if verdict.consistent and verdict.zero_at_goals:
            return _counted(verdict, distance, plain, plain)
        ceiling = distance + _DRIFT if verdict.admissible else inf
        peaks, lowest, _ = _peaks(graph, state, ceiling)
        return _counted(verdict, distance, plain, _around(peaks, lowest))


def _count_nearby(
    puzzle: Puzzle, board: Array, estimate: Callable[[Array], Array], oracle: Oracle
) -> Expansions:
    """From only the states that A* could meet. The solver comes last, as it has no limit."""
    (known,), _ = oracle.look_up(puzzle, board[None])
    if known == UNREACHABLE:
        return Expansions(reachable=False)
    if known == BEYOND_DEPTH and (obstacle := oracle.why_no_search(puzzle)):
        return Expansions(error=obstacle)
    graph = StateGraph(puzzle, board, estimate, MOST_STATES)
    try:
        bounds = _bounds_by_deepening(graph)
        if bounds is None:
            return Expansions(reachable=False)
        distances, errors = oracle.distances(puzzle, board[None])
        if errors:
            return Expansions(error=errors[0])
        distance = int(distances[0])
        plain = _around(_f_values(graph, 0, distance, floor=None), distance)
    except TooManyStatesError:
        too_many = (
            f"A* may meet more than {MOST_STATES:,} states from this board, which is the limit: "
            "try a nearer board, or a heuristic that is closer to the distance"
        )
        return Expansions(error=NoRoomError(too_many))
    at_most_so_far = _distances_to_goals(graph)
    at_most_so_far[0] = distance
    verdict = replace(_judged(graph, at_most_so_far), exhaustive=False)
    return _counted(verdict, distance, plain, bounds)


def _judged(graph: StateGraph, distances: Array) -> Expansions:
    return Expansions(
        reachable=True,
        admissible=bool((graph.estimates - ROUNDING <= distances).all()),
        consistent=bool(graph.steepest_move() <= 1 + ROUNDING),
        zero_at_goals=bool((abs(graph.estimates[graph.are_goals]) <= ROUNDING).all()),
    )


def _counted(
    verdict: Expansions, distance: int, plain: tuple[int, int], bounds: tuple[int, int]
) -> Expansions:
    return replace(
        verdict,
        distance=distance,
        surely_expanded=plain[0],
        possibly_expanded=plain[1],
        at_least=bounds[0],
        at_most=bounds[1],
    )


def _around(values: Array, bound: float) -> tuple[int, int]:
    """How many are below it, and how many are at most it."""
    return int((values < bound - ROUNDING).sum()), int((values <= bound + ROUNDING).sum())


def _distances_to_goals(graph: StateGraph) -> Array:
    """By the moves that are known, so in part of an island they may be too high."""
    distances = np.full(graph.states, inf)
    layer, depth = np.flatnonzero(graph.are_goals), 0
    while len(layer):
        distances[layer] = depth
        _, ends = graph.moves(layer)
        layer, depth = _without_repeats(ends[distances[ends] == inf]), depth + 1
    return distances


def _f_values(graph: StateGraph, start: int, distance: int, floor: float | None) -> Array:
    """Those of the states that a breadth-first search meets, before f can only pass the distance.

    `floor` is the lowest estimate. Without it, f is taken never to fall along a path.
    """
    are_met = np.zeros(graph.limit, bool)
    layer, found = np.array([start]), list[Array]()
    while len(layer):
        are_met[layer] = True
        depth = len(found)
        found.append(depth + graph.estimates[layer])
        if floor is None:
            layer = layer[found[-1] <= distance + _DRIFT]
        elif depth + floor > distance:
            break
        graph.open(layer)
        _, ends = graph.moves(layer)
        layer = _without_repeats(ends[~are_met[ends]])
    return np.concatenate(found)


def _bounds_by_deepening(graph: StateGraph) -> tuple[int, int] | None:
    """From state 0, under a ceiling that rises until a goal is met. None if there is no goal."""
    ceiling, searches = graph.estimates[0], count(1)
    while ceiling < inf:
        peaks, lowest, next_peak = _peaks(graph, 0, ceiling)
        if lowest < inf:
            return _around(peaks, lowest)
        ceiling = max(next_peak, ceiling + 2.0 ** max(0, next(searches) - _SHORT_STRIDES))
    return None


def _peaks(graph: StateGraph, start: int, ceiling: float) -> tuple[Array, float, float]:
    """The states' peaks, the lowest of a goal, and the lowest that the ceiling has cut off.

    Paths grow a move at a time. A longer one to the same state goes on only if its peak is lower.
    """
    peaks = np.full(graph.states, inf)
    peaks[start] = graph.estimates[start]
    layer, depth, lowest, next_peak = np.array([start]), 0, inf, inf
    while len(layer):
        lowest = peaks[layer[graph.are_goals[layer]]].min(initial=lowest)
        graph.open(layer)
        if len(peaks) < graph.states:
            peaks = np.pad(peaks, (0, graph.states), constant_values=inf)
        counts, ends = graph.moves(layer)
        depth += 1
        reached = np.maximum(peaks[layer].repeat(counts), depth + graph.estimates[ends])
        is_lower = reached < peaks[ends]
        is_cut = reached > min(ceiling, lowest) + ROUNDING
        next_peak = reached[is_lower & is_cut].min(initial=next_peak)
        kept = is_lower & ~is_cut
        np.minimum.at(peaks, ends[kept], reached[kept])
        layer = _without_repeats(ends[kept])
    return peaks, lowest, next_peak


def _without_repeats(states: Array) -> Array:
    """Several times as quick as `np.unique`, which hashes."""
    ordered = np.sort(states)
    return ordered[np.diff(ordered, prepend=-1) > 0]
