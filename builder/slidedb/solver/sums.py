"""The guide that adds up pattern databases in each view of the board, and takes the largest."""

import hashlib
import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size, cells_beside
from slidedb.puzzle.one_blank import DIRECTIONS
from slidedb.runtime.threads import Workers
from slidedb.solver.arcs import pruned_arcs
from slidedb.solver.compiling import compiled, inlined
from slidedb.solver.databases import (
    PLACE_BITS,
    Orders,
    Shapes,
    count_bits,
    dark_cells,
    estimated_shapes,
    fill_database,
    orders_of,
    shapes_of,
    words_for,
)
from slidedb.solver.patterns import Group, views, wide
from slidedb.solver.tables import Tables
from slidedb.solver.walk import (
    BLANK,
    ESTIMATE,
    GOING,
    HEADER,
    HISTORY,
    MOVE,
    TOP,
    Guide,
    Walk,
    push,
    take,
)

# A group's entry is `shape << _SHAPE_AT | order << _ORDER_AT | distance`.
_ORDER_AT, _SHAPE_AT = 8, 24
_DISTANCE_MASK, _ORDER_MASK = (1 << _ORDER_AT) - 1, (1 << _SHAPE_AT - _ORDER_AT) - 1
# A row of `groups`. The bit of an entry is at `_START + shape * _WIDTH + order`.
_START, _WIDTH, _TILES, _FIRST_SHAPE, _SHAPE_COUNT, _FIRST_ORDER, _DARK, _IS_ODD = range(8)


class Lookups(NamedTuple):
    """Shapes and orders are numbered on from one number of tiles to the next."""

    bits: Array
    covered: Array  # these three as in `Shapes`
    regions: Array
    edges: Array
    orders: Array  # by order, tile and its new place: the new order. Last comes its own place
    groups: Array
    group_of: Array  # by view and tile
    number_of: Array  # by view and tile: which of its group's it is
    images: Array  # by group and cell
    turns: Array  # by group and the blank's move: the tile's direction in the pattern
    view_of: Array  # by group


class SumTables(Tables):
    """The databases for goals that have this blank cell."""

    NODES_PER_ENTRY = 0.04

    def __init__(self, size: Size, blank: int, most_tiles: int, pruning: int) -> None:
        """`pruning` is the length of the longest needless sequences that the search avoids."""
        self.size, self._pruning = size, pruning
        self.views = views(size, blank, most_tiles)
        self.patterns = sorted({group.pattern for view in self.views for group in view})
        self.counts = sorted({len(pattern.homes) for pattern in self.patterns})

    @cached_property
    def name(self) -> str:
        tiles = "-".join(map(str, sorted(len(group.tiles) for group in self.views[0])))
        digest = hashlib.sha256(repr([self.patterns, self._pruning]).encode()).hexdigest()
        return f"{self.size}-{tiles}-{digest[:8]}"

    @property
    def entries(self) -> int:
        return sum(self._entries(len(pattern.homes)) for pattern in self.patterns)

    @property
    def bytes_held(self) -> int:
        shapes = sum(estimated_shapes(self.size, tiles) for tiles in self.counts)
        return self.entries // 8 + 16 * (self.counts[-1] + 1) * shapes

    @property
    def bytes_to_build(self) -> int:
        shapes = estimated_shapes(self.size, self.counts[-1])
        return self.bytes_held + max(2 * self._entries(self.counts[-1]) // 8, 400 * shapes)

    def build(self, workers: Workers, on_entries: Callable[[int], None]) -> list[Array]:
        size = wide(self.size)
        shapes = {tiles: shapes_of(size, tiles) for tiles in self.counts}
        orders = {tiles: orders_of(tiles) for tiles in self.counts}
        rows = [len(shapes[len(pattern.homes)].covered) for pattern in self.patterns]
        words = np.multiply(rows, [words_for(len(pattern.homes)) for pattern in self.patterns])
        bits = np.zeros(words.sum(), np.int64)
        for pattern, own in zip(self.patterns, np.split(bits, words.cumsum()), strict=False):
            tiles = len(pattern.homes)
            own_rows = own.reshape(-1, words_for(tiles))
            fill_database(
                own_rows, size, pattern, shapes[tiles], orders[tiles], workers, on_entries
            )
        shape_counts = np.array([len(own.covered) for own in shapes.values()])
        arcs = pruned_arcs(self.size, "single", self._pruning)
        joined = *_joined_shapes(list(shapes.values())), _joined_orders(list(orders.values()))
        return [bits, *joined, shape_counts, arcs]

    def guide(self, arrays: list[Array]) -> Guide:
        bits, covered, regions, edges, orders, shape_counts, arcs = arrays
        groups = [group for view in self.views for group in view]
        group_of, number_of = np.zeros((2, len(self.views), self.size.cells), np.int64)
        group_of[:] = -1  # for the blank
        view_of = np.array([at for at, view in enumerate(self.views) for _ in view])
        for at, (view, group) in enumerate(zip(view_of, groups, strict=True)):
            for tile in group.tiles:
                group_of[view, tile] = at
                number_of[view, tile] = group.pattern.homes.index(group.images[tile])
        layouts = self._layouts(shape_counts.tolist())
        rows = np.array([layouts[self.patterns.index(group.pattern)] for group in groups])
        images = np.array([group.images for group in groups])
        turns = np.array(list(map(self._turns, groups)))
        stored = bits, covered, regions, edges, orders
        return Sums(Lookups(*stored, rows, group_of, number_of, images, turns, view_of), arcs)

    def _entries(self, tiles: int) -> int:
        return estimated_shapes(self.size, tiles) * math.factorial(tiles)

    def _layouts(self, shape_counts: list[int]) -> list[list[int]]:
        """By pattern, its row of `Lookups.groups`."""
        size, layouts, start = wide(self.size), [], 0
        dark = dark_cells(size)
        for pattern in self.patterns:
            tiles = len(pattern.homes)
            at, width = self.counts.index(tiles), 64 * words_for(tiles)
            first_shape = sum(shape_counts[:at])
            first_order = sum(map(math.factorial, self.counts[:at]))
            is_odd = sum(dark >> cell & 1 for cell in pattern.homes) % 2
            own_start = start - first_shape * width - first_order
            layouts.append(
                [own_start, width, tiles, first_shape, shape_counts[at], first_order, dark, is_odd]
            )
            start += shape_counts[at] * width
        return layouts

    def _turns(self, group: Group) -> list[int]:
        beside, in_pattern = cells_beside(self.size), cells_beside(wide(self.size))
        turns = []
        for way in DIRECTIONS:
            blank = next(cell for cell, ways in enumerate(beside) if way in ways)
            ways = in_pattern[group.images[beside[blank][way]]]
            turned = next(way for way, cell in ways.items() if cell == group.images[blank])
            turns.append(list(DIRECTIONS).index(turned))
        return turns


def _joined_shapes(every: list[Shapes]) -> Shapes:
    """Those of more tiles come later."""
    covered = np.concatenate([shapes.covered for shapes in every])
    edges = np.full((len(covered), *every[-1].edges.shape[1:]), -1, np.int32)
    first = 0
    for own in (shapes.edges for shapes in every):
        count, tiles, _ = own.shape
        edges[first : first + count, :tiles] = np.where(own < 0, own, own + (first << PLACE_BITS))
        first += count
    return Shapes(covered, np.concatenate([shapes.regions for shapes in every]), edges)


def _joined_orders(every: list[Orders]) -> Array:
    """As `Lookups` has them: all that a move of one tile needs lies side by side."""
    most = len(every[-1].shifts)
    joined = np.zeros((sum(len(orders.places) for orders in every), most, most + 1), np.uint16)
    first = 0
    for places, shifts in every:
        count, tiles = places.shape
        own = joined[first : first + count, :tiles]
        own[..., :tiles] = shifts[places, :, np.arange(count)[:, None]] + first
        own[..., most] = places
        first += count
    return joined


class Sums(Guide):
    """Its nodes hold the tile in each cell, the sum of each view, and the entry of each group."""

    RISE = 2
    FORK = 10

    def __init__(self, lookups: Lookups, arcs: Array) -> None:
        self.kernel, self.lookups, self.first_path_arcs = descend_by_sums, lookups, arcs

    def root(self, homes: Array, blank: int) -> Array:
        lookups = self.lookups
        node = np.zeros(HEADER + len(homes) + len(lookups.group_of) + len(lookups.groups), np.int64)
        node[BLANK], node[HEADER : HEADER + len(homes)] = blank, homes
        compiled(estimate_root, node, lookups)(node, lookups)
        return node


def descend_by_sums(walk: Walk, lookups: Lookups, node_limit: int) -> int:
    view_count, cells = lookups.group_of.shape
    node, sums_at, entries_at = walk.node, HEADER + cells, HEADER + cells + view_count
    while True:
        status = take(walk, node_limit)
        if status != GOING:
            return status
        first = walk.counters[TOP]
        for arc in walk.arcs[node[HISTORY]]:
            if arc < 0:
                break
            child = walk.stack[push(walk, arc)]
            tile = child[HEADER + node[BLANK]] = node[HEADER + child[BLANK]]
            for view in range(view_count):
                group, number = lookups.group_of[view, tile], lookups.number_of[view, tile]
                direction = lookups.turns[group, child[MOVE]]
                child[entries_at + group] = _moved(
                    lookups, node[entries_at + group], number, direction
                )
        # The bits lie far apart in memory. Read close together, they are fetched together.
        for top in range(first, walk.counters[TOP]):
            child = walk.stack[top]
            tile, estimate = child[HEADER + node[BLANK]], 0
            for view in range(view_count):
                group = lookups.group_of[view, tile]
                change = _change(lookups, group, child[entries_at + group])
                child[entries_at + group] += change
                child[sums_at + view] += change
                estimate = max(estimate, child[sums_at + view])
            child[ESTIMATE] = estimate


def estimate_root(node: Array, lookups: Lookups) -> int:
    """Fill in a node that has its tiles and its blank."""
    view_count, cells = lookups.group_of.shape
    homes, sums_at, entries_at = node[HEADER:], HEADER + cells, HEADER + cells + view_count
    for view in range(view_count):
        for cell in range(cells):  # for now, an entry is the cells that its group covers
            group = lookups.group_of[view, homes[cell]]
            if group >= 0:
                node[entries_at + group] |= 1 << lookups.images[group, cell]
    for group, view in enumerate(lookups.view_of):
        covered = node[entries_at + group]
        shape = _shape_of(lookups, group, covered, lookups.images[group, node[BLANK]])
        order = _order_of(lookups, view, group, covered, homes)
        is_odd = count_bits(covered & lookups.groups[group, _DARK]) + lookups.groups[group, _IS_ODD]
        entry = shape << _SHAPE_AT | order << _ORDER_AT
        distance = _walk_home(lookups, group, entry, is_odd & 1)
        node[entries_at + group] = entry | distance
        node[sums_at + view] += distance
        node[ESTIMATE] = max(node[ESTIMATE], node[sums_at + view])
    return 0


@inlined
def _moved(lookups: Lookups, entry: int, tile: int, direction: int) -> int:
    """The entry after a move, still with its old distance. Negative if the move has no room."""
    order, last = entry >> _ORDER_AT & _ORDER_MASK, lookups.orders.shape[2] - 1
    edge = lookups.edges[entry >> _SHAPE_AT, lookups.orders[order, tile, last], direction]
    new_order = lookups.orders[order, tile, min(edge & (1 << PLACE_BITS) - 1, last)]
    return int(edge >> PLACE_BITS << _SHAPE_AT | new_order << _ORDER_AT | entry & _DISTANCE_MASK)


@inlined
def _change(lookups: Lookups, group: int, moved: int) -> int:
    """1 or -1: what the move does to the distance."""
    return 1 - ((_bit(lookups, group, moved) << 1 ^ moved + 1) & 2)


@inlined
def _bit(lookups: Lookups, group: int, entry: int) -> int:
    row = lookups.groups[group, _START] + (entry >> _SHAPE_AT) * lookups.groups[group, _WIDTH]
    at = row + (entry >> _ORDER_AT & _ORDER_MASK)
    return int(lookups.bits[at >> 6] >> (at & 63) & 1)


@inlined
def _shape_of(lookups: Lookups, group: int, covered: int, blank: int) -> int:
    low = lookups.groups[group, _FIRST_SHAPE]
    high = low + lookups.groups[group, _SHAPE_COUNT]
    while low < high:
        middle = (low + high) // 2
        if lookups.covered[middle] < covered:
            low = middle + 1
        else:
            high = middle
    while not lookups.regions[low] >> blank & 1:
        low += 1
    return int(low)


@inlined
def _order_of(lookups: Lookups, view: int, group: int, covered: int, homes: Array) -> int:
    """From the first order, bring each tile in turn to its place."""
    order = int(lookups.groups[group, _FIRST_ORDER])
    for place in range(lookups.groups[group, _TILES]):
        lowest = covered & -covered
        covered ^= lowest
        for cell in range(lookups.images.shape[1]):
            if 1 << lookups.images[group, cell] == lowest:
                order = int(lookups.orders[order, lookups.number_of[view, homes[cell]], place])
    return order


@inlined
def _walk_home(lookups: Lookups, group: int, entry: int, is_odd: int) -> int:
    """An entry's distance: how often a move can lower it. Its two low bits are enough to tell."""
    ample = _DISTANCE_MASK - 7 + 2 * _bit(lookups, group, entry) + is_odd
    entry, before = entry | ample, -1
    while entry != before:
        before = entry
        for tile in range(lookups.groups[group, _TILES]):
            for direction in range(4):
                moved = _moved(lookups, entry, tile, direction)
                if moved >= 0 and _change(lookups, group, moved) < 0:
                    entry = moved - 1
    return ample - (entry & _DISTANCE_MASK)
