"""Uniform states of a table, and how many there are to draw from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slidedb.dataset.catalog import is_short_job
from slidedb.dataset.read.table import States, Table
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.runtime.threads import Workers
from slidedb.search import dense, sparse
from slidedb.wording import online, option

NONE_UNREACHABLE = "every board of these pieces can reach the goal: none is unreachable"
# From a goal with the blank in a corner: Brüngger and others, and Norskog and Davidson.
_FARTHEST_ON_4X4 = {"single": 80, "multi": 43}


@dataclass(frozen=True)
class LayerSizes:
    """Past the counted layers, each is taken to hold enough."""

    counted: Sequence[int]
    deepest: int | None

    @classmethod
    def without_table(cls, puzzle: ClassicPuzzle, n: int) -> "LayerSizes":
        """All of them on small boards, and otherwise those up to the first with `n` states."""
        with Workers() as workers:
            if is_short_job(puzzle):
                counted = dense.search_in_memory(puzzle, labels=False).layers
                return cls(counted, len(counted) - 1)
            counted, layers = [], sparse.search(puzzle, workers)
            while max(counted, default=0) < n:
                counted.append(sparse.layer_size(next(layers)))
        is_known = puzzle.size == Size(4, 4) and puzzle.goal.blank in (0, 3, 12, 15)
        return cls(counted, _FARTHEST_ON_4X4[puzzle.metric] if is_known else None)

    def at(self, distance: int, n: int) -> int:
        """`n`, or all that there are."""
        return min(n, self.counted[distance]) if distance < len(self.counted) else n

    def checked(self, asked: Sequence[int], n: int, per_distance: bool) -> list[int]:
        """The distances that hold any state. Raises if they hold too few."""
        held = [at for at in asked if self.deepest is None or at <= self.deepest]
        where = f"at distance {asked[0]}"
        if len(asked) > 1:
            is_run = len(asked) == asked[-1] - asked[0] + 1
            where += f" to {asked[-1]}" if is_run else " and the others"
        if not held:
            none = f"there are 0 states {where}: the farthest are at {self.deepest}"
            plain = f"no board is that far: choose a distance of at most {self.deepest}"
            raise InputError(online(none, player=plain))
        available = sum(self.at(distance, n) for distance in held)
        if n > available and not per_distance:
            count = "is only 1 state" if available == 1 else f"are only {available:,} states"
            few = f"there {count} {where}, not {n:,}. Lower " + option("n") + "."
            plain = f"too few boards are {where}: choose another distance"
            raise InputError(online(few, player=plain))
        return held


def draw_states(
    table: Table, n: int, source: np.random.PCG64, span: Sequence[int], per_distance: bool
) -> Array:
    """The `n` states with the lowest lots, overall or at each distance.

    A state's lot comes from the seed and its rank alone, so every table gives the same sample.
    """
    expected = sum(min(n, table.layers[at]) for at in span) if per_distance else n
    salts = source.random_raw(2)
    lowest = _LowestLots(n, pools=len(table.layers) if per_distance else 1)

    def candidates(states: States) -> _Candidates:
        # A cutoff only falls, so a thread that sees an older one keeps a few more and misses none.
        cutoffs = lowest.cutoffs.take(states.distances) if per_distance else lowest.cutoffs
        lots = mix_bits(mix_bits(states.ranks.view(np.uint64) + salts[0]) ^ salts[1])
        rows = np.flatnonzero(lots <= cutoffs)
        pools = states.distances[rows] if per_distance else np.zeros(len(rows), np.int16)
        return _Candidates(pools, lots[rows], states.boards(rows))

    waiting = 0
    for found in table.scan(candidates, span):
        lowest.held.append(found)
        waiting += len(found.lots)
        if waiting > expected:
            lowest.thin_out()
            waiting = 0
    return lowest.thin_out().boards


def draw_with_repeats(
    table: Table, distances: Collection[int], source: np.random.PCG64, count: int
) -> Array:
    """Uniform boards at these distances. Each lot is a place among them, in the order of rank."""
    places = (source.random_raw(count) % sum(table.layers[at] for at in distances)).astype(np.int64)
    order = places.argsort()
    rising, boards = places[order], np.zeros((len(places), table.puzzle.size.cells), np.uint8)
    passed = 0
    for states in table.scan(lambda states: states, distances):
        first, last = rising.searchsorted([passed, passed + len(states.ranks)])
        if first < last:
            boards[order[first:last]] = states.boards(rising[first:last] - passed)
        passed += len(states.ranks)
    return boards


def draw_unreachable(table: Table, n: int, source: np.random.PCG64, or_all: bool = False) -> Array:
    """Distinct, uniform arrangements among those that a complete table lacks."""
    space = table.space
    assert space
    count = space.count - sum(table.layers)
    if or_all and count:
        n = min(n, count)
    if n > count:
        few = f"the puzzle has only {count:,} unreachable boards, not {n:,}"
        plain = "every board of these pieces can be won"
        raise InputError(few if count else online(NONE_UNREACHABLE, player=plain))
    drawn: dict[int, None] = {}
    while len(drawn) < n:
        drawn |= dict.fromkeys((source.random_raw(n) % count).tolist())
    ranks = _ranks_lacked(table, np.fromiter(drawn, np.int64, n))
    return table.puzzle.boards_of_keys(space.keys(ranks))


def _ranks_lacked(table: Table, places: Array) -> Array:
    """The ranks at these places among those that it lacks: each place, plus the states before."""
    order = places.argsort()
    rising, states_before = places[order], np.full(len(places), sum(table.layers))
    passed = first = 0
    for ranks in filter(len, table.scan(lambda states: states.ranks)):
        lacked_before = ranks - np.arange(passed, passed + len(ranks))
        last = rising.searchsorted(lacked_before[-1])
        here = lacked_before.searchsorted(rising[first:last], "right")
        states_before[order[first:last]] = passed + here
        passed, first = passed + len(ranks), last
    lacked: Array = places + states_before
    return lacked


class _Candidates(NamedTuple):
    pools: Array
    lots: Array
    boards: Array


class _LowestLots:
    """The states that may be among the `n` lowest of their pool, and the lot to beat in each."""

    def __init__(self, n: int, pools: int) -> None:
        self._n = n
        self.cutoffs = np.full(pools, np.iinfo(np.uint64).max, np.uint64)
        self.held: list[_Candidates] = []

    def thin_out(self) -> _Candidates:
        """Keep only the lowest, by pool and then by lot."""
        pools, lots, boards = map(np.concatenate, zip(*self.held, strict=True))
        order = np.lexsort((lots, pools))
        place_in_pool = np.arange(len(order)) - pools[order].searchsorted(pools[order])
        last, kept = order[place_in_pool == self._n - 1], order[place_in_pool < self._n]
        self.cutoffs[pools[last]] = lots[last]
        self.held = [_Candidates(pools[kept], lots[kept], boards[kept])]
        return self.held[0]


def mix_bits(values: Array) -> Array:
    """The output step of SplitMix64, which is one-to-one: no two states draw the same lot."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> shift
        values *= factor
    values ^= values >> 31
    return values
