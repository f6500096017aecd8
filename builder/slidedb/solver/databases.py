"""Additive pattern databases, at one bit for each entry.

An entry is a *shape* and an *order*. The shape is the cells that a pattern's tiles cover, and the
region of the others where the blank is. The order is that in which the tiles are read. The blank
passes other tiles at no cost, which is what lets databases be added.

Each move of a pattern's tile takes its distance up or down by exactly one, and the two differ in
their second lowest bit. So that bit is all that is stored.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from slidedb.puzzle.arrays import Array, random_source
from slidedb.puzzle.board import Size, cell_colours
from slidedb.puzzle.ranking import draws, rank
from slidedb.runtime.threads import Workers
from slidedb.solver.compiling import compiled, inlined
from slidedb.solver.patterns import Pattern

PLACE_BITS = 3  # an edge is `shape << PLACE_BITS | place`
_SAMPLE = 512
_WORDS_TO_A_TASK = 1 << 19


class Shapes(NamedTuple):
    """Those of some number of tiles, in the order of their cells."""

    covered: Array  # by shape: a bit for each cell
    regions: Array  # the same, for where the blank may be
    edges: Array  # by shape, a tile's place in the order, and its direction: where it gets, or -1


class Orders(NamedTuple):
    """The permutations of some number of tiles, by rank."""

    places: Array  # by order and tile
    shifts: Array  # by a tile's place, its new place, and the order: the new order


class Flood(NamedTuple):
    """A database in the making. Its sets have a row for each shape, and a bit for each order."""

    edges: Array
    shifts: Array
    bits: Array
    seen: Array
    latest: Array  # the entries at the greatest distance yet
    has_latest: Array  # by shape


def shapes_of(size: Size, tiles: int) -> Shapes:
    cells = np.array(list(combinations(range(size.cells), tiles)))
    masks = (1 << cells).sum(axis=1)
    owners, regions = _regions(size, masks)
    by_cells = np.argsort(masks[owners], kind="stable")
    cells, covered, regions = cells[owners[by_cells]], masks[owners[by_cells]], regions[by_cells]
    edges = np.full((len(covered), tiles, 4), -1, np.int32)
    for place in range(tiles):
        own = 1 << cells[:, place]
        for direction, target in enumerate(_steps(size, own)):
            movers = np.flatnonzero(target & regions)
            left, entered = own[movers], target[movers]
            after = covered.searchsorted(covered[movers] ^ left ^ entered)
            while (elsewhere := regions[after] & left == 0).any():
                after += elsewhere
            passed = np.bitwise_count(covered[after] & entered - 1)
            edges[movers, place, direction] = after << PLACE_BITS | passed
    return Shapes(covered, regions, edges)


@lru_cache(maxsize=256)
def estimated_shapes(size: Size, tiles: int) -> int:
    """From the regions in a sample."""
    lots = random_source(0).random_raw((_SAMPLE, size.cells))
    masks = (1 << lots.argsort(axis=1)[:, :tiles]).sum(axis=1)
    return math.comb(size.cells, tiles) * len(_regions(size, masks)[0]) // _SAMPLE


def orders_of(tiles: int) -> Orders:
    every = draws(tiles, tiles)
    shifts = np.zeros((tiles, tiles, len(every)), np.uint16)
    for old, new in np.ndindex(tiles, tiles):
        sources = np.insert(np.delete(np.arange(tiles), old), new, old)
        shifts[old, new] = rank(every[:, sources])
    return Orders(every.argsort(axis=1), shifts)


def words_for(tiles: int) -> int:
    """In the row of one shape."""
    return -(-math.factorial(tiles) // 64)


def dark_cells(size: Size) -> int:
    """A bit for every other cell, as on a chessboard."""
    return sum(colour << cell for cell, colour in enumerate(cell_colours(size)))


def are_odd(size: Size, covered: Array, homes: Sequence[int]) -> Array:
    """Whether each shape's distances are odd. A move changes the colour of one tile's cell."""
    at_home = sum(1 << cell for cell in homes)
    odd: Array = np.bitwise_count((covered ^ at_home) & dark_cells(size)) % 2 == 1
    return odd


def fill_database(
    bits: Array,
    size: Size,
    pattern: Pattern,
    shapes: Shapes,
    orders: Orders,
    workers: Workers,
    on_layer: Callable[[int], None],
) -> None:
    """Breadth first from the goal. `on_layer` is told how many entries each distance has."""
    is_goal = shapes.covered == sum(1 << cell for cell in pattern.homes)
    if pattern.blank >= 0:
        is_goal &= shapes.regions >> pattern.blank & 1 == 1
    seen, latest = np.zeros(bits.shape, np.int64), np.zeros(bits.shape, np.int64)
    seen[is_goal, 0] = latest[is_goal, 0] = 1
    flood = Flood(shapes.edges, orders.shifts, bits, seen, latest, is_goal)
    is_odd = are_odd(size, shapes.covered, pattern.homes)
    step = _WORDS_TO_A_TASK // max(bits.shape[1], 16)
    # A layer reads the shapes of one parity and writes those of the other, so tasks never meet.
    by_parity = [np.flatnonzero(is_odd == parity) for parity in (False, True)]
    tasks = [np.split(some, range(step, len(some), step)) for some in by_parity]
    spread = compiled(spread_layer, flood, 0, by_parity[0])
    for depth in count(1):
        reached = sum(workers.run(partial(spread, flood, depth), tasks[depth % 2]))
        if not reached:
            return
        on_layer(reached)


def spread_layer(flood: Flood, depth: int, shapes: Array) -> int:
    """Find the entries of these shapes that lie at this depth, and count them."""
    reached, marked = 0, -(depth >> 1 & 1)
    for shape in shapes:
        row, seen, bits = flood.latest[shape], flood.seen[shape], flood.bits[shape]
        if flood.has_latest[shape]:
            for at in range(len(row)):
                row[at] = 0
        before = reached
        if _gather(flood, shape, row):
            for at in range(len(row)):
                row[at] &= ~seen[at]
                seen[at] |= row[at]
                bits[at] |= row[at] & marked
                reached += count_bits(row[at])
        flood.has_latest[shape] = reached > before
    return reached


@inlined
def _gather(flood: Flood, shape: int, row: Array) -> bool:
    """Set the orders that a move reaches from the latest layer, and say if any may be."""
    has_any = False
    for place in range(flood.edges.shape[1]):
        for edge in flood.edges[shape, place]:
            if edge < 0 or not flood.has_latest[edge >> PLACE_BITS]:
                continue
            has_any = True
            other, other_place = flood.latest[edge >> PLACE_BITS], edge & (1 << PLACE_BITS) - 1
            if other_place == place:  # most moves keep the order
                for at in range(len(row)):
                    row[at] |= other[at]
                continue
            shifted = flood.shifts[other_place, place]
            for at in range(len(row)):
                word = other[at]
                while word:
                    order = shifted[at * 64 + lowest_bit(word)]
                    row[order >> 6] |= 1 << (order & 63)
                    word &= word - 1
    return has_any


@inlined
def lowest_bit(word: int) -> int:
    return count_bits((word & -word) - 1)


@inlined
def count_bits(word: int) -> int:
    pairs = word - (word >> 1 & 0x5555555555555555)
    fours = (pairs & 0x3333333333333333) + (pairs >> 2 & 0x3333333333333333)
    return (fours + (fours >> 4) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56 & 127


def _regions(size: Size, masks: Array) -> tuple[Array, Array]:
    """Each connected set of cells that a mask leaves free, with the place of that mask."""
    owners, free, found = np.arange(len(masks)), ~masks & (1 << size.cells) - 1, []
    while len(owners):
        region = free & -free
        while not np.array_equal(grown := _around(size, region) & free, region):
            region = grown
        found.append((owners, region))
        owners, free = owners[free != region], (free ^ region)[free != region]
    every_owner, every_region = map(np.concatenate, zip(*found, strict=True))
    return every_owner, every_region


def _around(size: Size, cells: Array) -> Array:
    up, down, left, right = _steps(size, cells)
    around: Array = cells | up | down | left | right
    return around


def _steps(size: Size, cells: Array) -> list[Array]:
    """The cells moved up, down, left and right."""
    first_col = sum(1 << cell for cell in range(0, size.cells, size.cols))
    has_below = cells & (1 << size.cells - size.cols) - 1
    has_left, has_right = cells & ~first_col, cells & ~(first_col << size.cols - 1)
    return [cells >> size.cols, has_below << size.cols, has_left >> 1, has_right << 1]
