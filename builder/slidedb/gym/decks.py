"""Uniform starting boards for episodes.

A seed gives the same boards in every release. So the method follows from the arguments alone, and
never from which datasets are at hand, and every lot derives from PCG64's raw output.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from slidedb.answers.oracle import Oracle
from slidedb.answers.sample_options import DistanceLike, parse_distances
from slidedb.answers.search_draws import FARTHEST, Quota, SearchDraws
from slidedb.answers.table_draws import LayerSizes, draw_with_repeats, mix_bits
from slidedb.dataset.read.memory import fits_in_memory
from slidedb.dataset.read.table import Table
from slidedb.errors import BeyondDepthError, InputError
from slidedb.puzzle.arrays import Array, random_source, rows_by_value, stack
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.classic.shuffles import uniform_boards
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.progress import silent
from slidedb.wording import option

_MOST_LISTED = 4_000_000
_SCANNED_AT_ONCE = 1 << 16
_SEARCHED_AT_ONCE = 1 << 10

_Pool = tuple[int, ...]
"""Some distances. A deal picks a pool, and then any of its boards, each with equal chances."""
_Draw = Callable[[_Pool, int, np.random.PCG64], Array]
"""Uniform boards of a pool: about so many, and perhaps none."""


class Deck(ABC):
    @abstractmethod
    def deal(self, lots: Array) -> tuple[Array, Array | None]:
        """A board for each random number, and their distances if it knows them."""

    def restart(self) -> None:  # noqa: B027 - most decks remember nothing
        """Forget the deals so far, since there is a new seed."""


def deck_of(
    oracle: Oracle,
    puzzle: Puzzle,
    distance: DistanceLike | None,
    per_distance: bool,
    patience: float,
) -> Deck:
    """For boards at these distances, or at any. None is a goal."""
    listed, has_unreachable = parse_distances(distance)
    if has_unreachable:
        raise InputError("an episode needs a solvable board: give only numbers as the distance")
    asked = None if listed is None else [at for at in listed if at]
    if asked == []:
        raise InputError("a board at distance 0 is solved: pass a larger " + option("distance"))
    table = oracle.table(puzzle)
    if table and table.depth_limit is not None and oracle.why_no_search(puzzle):
        _require_within(table, asked)
    is_searched = isinstance(puzzle, ClassicPuzzle) and not fits_in_memory(puzzle)
    if table and (oracle.catalog.only or not is_searched):
        if len(table.layers) < 2:
            raise InputError("there is nothing to deal: no board is a move or more from a goal")
        sizes = LayerSizes(table.layers, len(table.layers) - 1)
        span = sizes.checked(asked or range(1, len(table.layers)), 1, per_distance)
        if sum(table.layers[at] for at in span) <= _MOST_LISTED:
            return _ListedDeck(table, _pools(span, per_distance))
        if not is_searched:
            return _DrawnDeck(puzzle, _pools(span, per_distance), partial(_scanned, table))
    assert isinstance(puzzle, ClassicPuzzle)  # no other is played without a table
    return _searched_deck(oracle, puzzle, asked, per_distance, patience)


def _require_within(table: Table, asked: list[int] | None) -> None:
    if asked is None or asked[-1] >= len(table.layers):
        raise BeyondDepthError(
            f"the dataset covers only the states within {table.depth_limit} moves of the goal: "
            "pass a " + option("distance") + " of at most that, or build a deeper one"
        )


def _pools(span: Sequence[int], per_distance: bool) -> list[_Pool]:
    return [(at,) for at in span] if per_distance else [tuple(span)]


def _searched_deck(
    oracle: Oracle,
    puzzle: ClassicPuzzle,
    asked: list[int] | None,
    per_distance: bool,
    patience: float,
) -> Deck:
    if asked is None and not per_distance:
        return _DrawnDeck(puzzle, [()], partial(_shuffled, puzzle))
    if asked is None or asked[-1] > FARTHEST:
        nearer = option("distance", "1-30")
        raise InputError("the farthest boards are out of reach: pass " + nearer + ", say")
    sizes = LayerSizes.without_table(puzzle, _SEARCHED_AT_ONCE)
    pools = _pools(sizes.checked(asked, 1, per_distance), per_distance)
    return _DrawnDeck(puzzle, pools, partial(_searched, oracle, puzzle, sizes, patience))


def _searched(
    oracle: Oracle,
    puzzle: ClassicPuzzle,
    sizes: LayerSizes,
    patience: float,
    pool: _Pool,
    count: int,
    source: np.random.PCG64,
) -> Array:
    """The boards of one search are distinct, so it is asked for no more than there are."""
    most = sum(sizes.at(at, _SEARCHED_AT_ONCE) for at in pool)
    return SearchDraws(oracle, puzzle, source, patience, silent).boards(
        [Quota(pool, min(count, most))]
    )


def _shuffled(puzzle: ClassicPuzzle, _pool: _Pool, _count: int, source: np.random.PCG64) -> Array:
    boards = np.concatenate(list(islice(uniform_boards(puzzle.goal, source, True), 3)))
    unsolved: Array = boards[~puzzle.are_goals(boards)]
    return unsolved


def _scanned(table: Table, pool: _Pool, _count: int, source: np.random.PCG64) -> Array:
    """Many at once, since each call reads the whole table."""
    return draw_with_repeats(table, pool, source, _SCANNED_AT_ONCE)


class _ListedDeck(Deck):
    """Holds every board, by distance and then by rank. A lot alone picks one."""

    def __init__(self, table: Table, pools: list[_Pool]) -> None:
        span = [at for pool in pools for at in pool]
        parts = table.scan(lambda some: (some.ranks, some.distances, some.boards(np.s_[:])), span)
        ranks, distances, boards = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((ranks, distances))
        self._boards, self._distances = boards.take(order, axis=0), distances.take(order)
        self._sizes = np.array([sum(table.layers[at] for at in pool) for pool in pools], np.uint64)
        self._starts = self._sizes.cumsum() - self._sizes

    def deal(self, lots: Array) -> tuple[Array, Array]:
        lots, pools = np.divmod(lots, len(self._sizes))
        rows = self._starts[pools] + lots % self._sizes[pools]
        return self._boards[rows], self._distances[rows]


class _DrawnDeck(Deck):
    """Draws boards as they are needed, and keeps what is left over for the next deal."""

    def __init__(self, puzzle: Puzzle, pools: list[_Pool], draw: _Draw) -> None:
        self._none, self._pools, self._draw = stack([], puzzle.size), pools, draw
        self._spare: dict[_Pool, Array] = {}

    def restart(self) -> None:
        self._spare.clear()

    def deal(self, lots: Array) -> tuple[Array, None]:
        boards = np.empty((len(lots), self._none.shape[1]), self._none.dtype)
        chosen = (lots % len(self._pools)).astype(np.intp)
        for rows in rows_by_value(chosen):
            pool, source = self._pools[chosen[rows[0]]], random_source(lots[rows[0]])
            ready = self._spare.get(pool, self._none)
            while len(ready) < len(rows):
                ready = np.concatenate([ready, self._draw(pool, len(rows) - len(ready), source)])
            boards[rows], self._spare[pool] = ready[: len(rows)], ready[len(rows) :]
        return boards, None


class Lots:
    """A stream of random numbers for each episode's place, which no other place disturbs."""

    _STRIDE = np.uint64(0x9E3779B97F4A7C15)  # that of SplitMix64

    def __init__(self, count: int) -> None:
        self._states = random_source(None).random_raw(count)

    def seed(self, place: int, seed: int) -> None:
        self._states[place] = random_source(seed).random_raw()

    def next(self, places: Array) -> Array:
        self._states[places] += self._STRIDE
        return mix_bits(self._states[places])
