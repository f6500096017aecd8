"""The guide of the multi-tile metric, where tiles move together and databases do not add.

With its tiles in a few colours, a board is no farther from its goal than it was. A table has the
exact distance of every such board. One view colours by rows and one by columns, and the estimate is
the larger.

A board is a word with two bits for each cell, the blank's being 0. Without the blank, the colours
are an *order*, which a sideways move keeps. A table has a word for each order, with two bits for
each cell of the blank: the distance modulo 3, which a move changes by one at most.
"""

import hashlib
from collections.abc import Callable
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.puzzle.multiset import count_arrangements
from slidedb.puzzle.one_blank import all_moves, move_code, route
from slidedb.runtime.threads import Workers
from slidedb.solver.arcs import pruned_arcs
from slidedb.solver.compiling import compiled, inlined
from slidedb.solver.databases import count_bits, lowest_bit
from slidedb.solver.patterns import Images, symmetries
from slidedb.solver.tables import Tables
from slidedb.solver.walk import (
    BLANK,
    ESTIMATE,
    GOING,
    HEADER,
    HISTORY,
    MOVE,
    Guide,
    Walk,
    push,
    take,
)

MAX_COLOURED_CELLS = 16
_PRUNING = 6  # the longest needless sequences that the search avoids
_VIEWS = 2
_PLANES = _VIEWS + 2  # the last two spell each tile's name, to tell the goal from its likes
_DISTANCES = HEADER + _PLANES
_BLANKS = (1 << MAX_COLOURED_CELLS) - 1  # numba makes a word that is masked by it a signed one
_LOW_BITS = 16
_LOW_MASK = (1 << _LOW_BITS) - 1
# A row of `runs`: the bits of the tiles that move, how far they shift, and the blank's new cell.
_TILES, _LEFT, _RIGHT, _TARGET = range(4)


class Colouring(NamedTuple):
    """A goal in colours."""

    size: Size
    colours: tuple[int, ...]  # by cell
    blank: int


class Ranks(NamedTuple):
    """An order's rank is the sum of two numbers, one for its high bits and one for its low."""

    high: Array
    low: Array


class Lookups(NamedTuple):
    ranks: Ranks
    distances: Array  # by table and order
    table_of: Array  # by view
    images: Array  # by plane and cell
    runs: Array  # by plane, the blank's cell on the real board, and move
    goal: Array  # by plane


class Flood(NamedTuple):
    """A table in the making. Its sets have a bit for each cell of the blank, by order."""

    ranks: Ranks
    orders: Array
    runs: Array  # by the blank's cell and move
    latest: Array


class ColourTables(Tables):
    """The tables for goals that have this blank cell."""

    NODES_PER_ENTRY = 1.0

    def __init__(self, size: Size, blank: int, colours: int) -> None:
        self.size, self._blank = size, blank
        self._tally = [len(run) for run in np.array_split(range(size.cells - 1), colours)]
        self._views = [self._view(blank, is_turned) for is_turned in (False, True)]
        self._colourings = sorted({colouring for _, colouring in self._views}, key=repr)

    @cached_property
    def name(self) -> str:
        digest = hashlib.sha256(repr([self._colourings, _PRUNING]).encode()).hexdigest()
        return f"{self.size}-multi-{'-'.join(map(str, self._tally))}-{digest[:8]}"

    @property
    def entries(self) -> int:
        return self._orders * self.size.cells * len(self._colourings)

    @property
    def bytes_held(self) -> int:
        return 4 * self._orders * len(self._colourings)

    @property
    def bytes_to_build(self) -> int:
        return self.bytes_held + 16 * self._orders

    def build(self, workers: Workers, on_entries: Callable[[int], None]) -> list[Array]:
        ranks, orders = _orders_of(self._tally)
        distances = np.zeros((len(self._colourings), len(orders)), np.uint32)
        for colouring, table in zip(self._colourings, distances, strict=True):
            _fill(table, colouring, ranks, orders, workers, on_entries)
        return [*ranks, distances, pruned_arcs(self.size, "multi", _PRUNING)]

    def guide(self, arrays: list[Array]) -> Guide:
        high, low, distances, arcs = arrays
        cells = np.arange(self.size.cells)
        images = np.array([*(images for images, _ in self._views), cells, cells])
        by_view = [np.take(colouring.colours, images) for images, colouring in self._views]
        colours = np.array([*by_view, cells % 4, cells // 4])
        colours[:, self._blank] = 0
        lookups = Lookups(
            ranks=Ranks(high, low),
            distances=distances,
            table_of=np.array([self._colourings.index(own) for _, own in self._views]),
            images=images,
            runs=np.array([_runs(self.size, own) for own in images]),
            goal=(colours << 2 * images).sum(axis=1),
        )
        return Colours(lookups, colours, arcs)

    @property
    def _orders(self) -> int:
        return count_arrangements(self._tally)

    def _view(self, blank: int, is_turned: bool) -> tuple[Images, Colouring]:
        """Flipped to put the blank late, so that goals which mirror each other share a table."""
        size = Size(self.size.cols, self.size.rows) if is_turned else self.size
        turns = symmetries(self.size, size)
        images = max(turns[-4:] if is_turned else turns[:4], key=lambda images: images[blank])
        colours = np.arange(len(self._tally)).repeat(self._tally).tolist()
        colours.insert(images[blank], 0)
        return images, Colouring(size, tuple(colours), images[blank])


class Colours(Guide):
    """Its nodes hold the board of each plane, and the distance in each view."""

    RISE = 1
    FORK = 6

    def __init__(self, lookups: Lookups, colours: Array, arcs: Array) -> None:
        """`colours` is by plane and tile."""
        self.kernel, self.lookups, self.first_path_arcs = descend_by_colours, lookups, arcs
        self._colours = colours

    def root(self, homes: Array, blank: int) -> Array:
        node = np.zeros(_DISTANCES + _VIEWS, np.int64)
        node[BLANK] = blank
        node[HEADER:_DISTANCES] = (self._colours[:, homes] << 2 * self.lookups.images).sum(axis=1)
        compiled(estimate_root, node, self.lookups)(node, self.lookups)
        return node


def descend_by_colours(walk: Walk, lookups: Lookups, node_limit: int) -> int:
    node = walk.node
    while True:
        status = take(walk, node_limit)
        if status != GOING:
            return status
        for arc in walk.arcs[node[HISTORY]]:
            if arc < 0:
                break
            child = walk.stack[push(walk, arc)]
            for plane in range(_PLANES):
                run = lookups.runs[plane, node[BLANK], child[MOVE]]
                child[HEADER + plane] = _slid(node[HEADER + plane], run)
            for view in range(_VIEWS):
                remainder = _remainder(lookups, view, child[HEADER + view], child[BLANK])
                child[_DISTANCES + view] = _nearest(node[_DISTANCES + view], remainder)
            _set_estimate(child, lookups)


def estimate_root(node: Array, lookups: Lookups) -> int:
    """Fill in a node that has its boards. A distance is how often a move can lower it."""
    for view in range(_VIEWS):
        board, blank, move = node[HEADER + view], node[BLANK], 0
        remainder = _remainder(lookups, view, board, blank)
        while move < lookups.runs.shape[2]:
            run = lookups.runs[view, blank, move]
            move += 1
            if _remainder(lookups, view, _slid(board, run), run[_TARGET]) == (remainder + 2) % 3:
                board, blank, move = _slid(board, run), run[_TARGET], 0
                remainder = (remainder + 2) % 3
                node[_DISTANCES + view] += 1
    _set_estimate(node, lookups)
    return 0


@inlined
def _set_estimate(node: Array, lookups: Lookups) -> None:
    estimate = 0
    for plane in range(_VIEWS, _PLANES):
        estimate |= node[HEADER + plane] != lookups.goal[plane]
    for view in range(_VIEWS):
        estimate = max(estimate, node[_DISTANCES + view])
    node[ESTIMATE] = estimate


@inlined
def _nearest(distance: int, remainder: int) -> int:
    """The number within one of `distance` that has this remainder."""
    return distance + 1 - (distance + 4 - remainder) % 3


@inlined
def _remainder(lookups: Lookups, view: int, board: int, blank: int) -> int:
    cell = lookups.images[view, blank]
    word = lookups.distances[lookups.table_of[view], _rank(lookups.ranks, board, cell)]
    return int(word >> 2 * cell & 3)


@inlined
def _slid(board: int, run: Array) -> int:
    tiles = board & run[_TILES]
    return int(board ^ tiles | tiles << run[_LEFT] >> run[_RIGHT])


@inlined
def _rank(ranks: Ranks, board: int, blank: int) -> int:
    before = board & (1 << 2 * blank) - 1
    order = before | (board ^ before) >> 2
    return int(ranks.high[order >> _LOW_BITS] + ranks.low[order & _LOW_MASK])


def _runs(size: Size, images: Array) -> Array:
    """By the blank's cell and the move's code. A move that has no room changes nothing."""
    moves = all_moves(size, "multi")
    runs = np.zeros((size.cells, max(map(move_code, moves)) + 1, 4), np.int64)
    for blank in range(size.cells):
        runs[blank, :, _TARGET] = blank
        for move in moves:
            if visited := route(size, blank, move):
                tiles = sum(3 << 2 * int(images[cell]) for cell in visited[1:])
                shift = 2 * (images[blank] - images[visited[1]])
                runs[blank, move_code(move)] = tiles, max(shift, 0), max(-shift, 0), visited[-1]
    return runs


def _orders_of(tally: list[int]) -> tuple[Ranks, Array]:
    """Every order that has so many of each colour, rising, and the means to rank them."""
    low_tiles = min(_LOW_BITS // 2, sum(tally))
    lows, highs = _tallies(low_tiles), _tallies(sum(tally) - low_tiles)
    whole = sum(tiles << 8 * colour for colour, tiles in enumerate(tally))
    lows_of = {key: np.flatnonzero(lows == key).astype(np.int32) for key in set(lows.tolist())}
    low_ranks = np.zeros(len(lows), np.int32)
    for some in lows_of.values():
        low_ranks[some] = np.arange(len(some))
    nothing = np.zeros(0, np.int32)
    orders = [
        high << _LOW_BITS | lows_of.get(whole - key, nothing)
        for high, key in enumerate(highs.tolist())
    ]
    high_ranks = np.cumsum([0, *map(len, orders)], dtype=np.int32)
    return Ranks(high_ranks, low_ranks), np.concatenate(orders)


def _tallies(tiles: int) -> Array:
    """For each word of so many tiles, a byte for each colour that counts it."""
    colours = np.arange(4**tiles)[:, None] >> 2 * np.arange(tiles) & 3
    tallies: Array = (1 << 8 * colours).sum(axis=1)
    return tallies


def _fill(
    table: Array,
    colouring: Colouring,
    ranks: Ranks,
    orders: Array,
    workers: Workers,
    on_entries: Callable[[int], None],
) -> None:
    """Breadth first from the goal."""
    size, colours, blank = colouring
    latest, seen = np.zeros((2, len(orders)), np.uint16)
    goal = _rank(ranks, sum(colour << 2 * cell for cell, colour in enumerate(colours)), blank)
    latest[goal] = seen[goal] = 1 << blank
    flood = Flood(ranks, orders, _runs(size, np.arange(size.cells)), latest)
    # Each thread marks a set of its own, since two may reach the same word.
    reached = np.zeros((min(workers.count, 2), len(orders)), np.uint16)
    spread = compiled(spread_runs, flood, reached, 0)
    settle = compiled(settle_layer, reached, latest, seen, table, 0)
    for depth in count(1):
        workers.run(partial(spread, flood, reached), range(len(reached)))
        if not (entries := settle(reached, latest, seen, table, depth % 3)):
            return
        on_entries(entries)


def spread_runs(flood: Flood, sets: Array, share: int) -> int:
    """Mark all that a move reaches from this share of the latest layer."""
    reached, step = sets[share], 1024
    for start in range(share * step, len(reached), len(sets) * step):
        for rank in range(start, min(start + step, len(reached))):
            order, blanks = flood.orders[rank], flood.latest[rank] & _BLANKS
            while blanks:
                blank = lowest_bit(blanks)
                blanks &= blanks - 1
                before = order & (1 << 2 * blank) - 1
                board = before | (order ^ before) << 2
                for move in range(flood.runs.shape[1]):
                    run = flood.runs[blank, move]
                    after = rank
                    if run[_TILES] and move & 2 == 0:  # it goes up or down
                        after = _rank(flood.ranks, _slid(board, run), run[_TARGET])
                    reached[after] |= 1 << run[_TARGET]
    return 0


def settle_layer(sets: Array, latest: Array, seen: Array, table: Array, remainder: int) -> int:
    """Make what is new the latest layer, and count it."""
    entries = 0
    for rank in range(len(table)):
        new = (sets[0, rank] | sets[len(sets) - 1, rank]) & ~seen[rank] & _BLANKS
        latest[rank] = new
        seen[rank] |= new
        entries += count_bits(new)
        spaced = (new | new << 8) & 0x00FF00FF  # each bit moves to twice its place
        spaced = (spaced | spaced << 4) & 0x0F0F0F0F
        spaced = (spaced | spaced << 2) & 0x33333333
        table[rank] |= ((spaced | spaced << 1) & 0x55555555) * remainder
    return entries
