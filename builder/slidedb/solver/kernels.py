"""The two inner loops. Each does a slice of work and returns, so that it can be stopped.

This is plain Python, which `compiling` hands to numba. Numba's cache notices edits to this file
alone, so the kernels use no function or constant from any other.
"""

from typing import NamedTuple

from slidedb.puzzle.arrays import Array

UNREACHED = 255

# An arrival is `cell << ARRIVAL_BITS | direction`: where the blank is, and how it came there.
# `arcs[arrival << ARC_BITS:]` lists the arrivals that can follow, and ends with -1.
ARRIVAL_BITS = 3
ARC_BITS = 3

# The fields of a search's `counters`, and the reasons for which `descend` returns.
DEPTH, NODES, SOLUTIONS = range(3)
PAUSED, FOUND, EXHAUSTED = range(3)


class Geometry(NamedTuple):
    rows: int
    cols: int
    row_of: Array  # by cell
    col_of: Array
    arcs: Array


class Flood(NamedTuple):
    """A pattern database in the making. A placement's digits, in base `cells`, are its cells."""

    table: Array  # by placement: the fewest moves
    due: Array  # by placement: the depth at which to expand it next
    blanks: Array  # by placement: a bit for each cell (63 at most) where the blank has been
    places: Array  # by tile: its cell in the placement at hand


class Descent(NamedTuple):
    """One depth-first pass of IDA*. A tile is named by its goal cell."""

    bound: int
    wanted: int  # the solutions to report; the others are only counted
    homes: Array  # by cell: its tile
    trail: Array  # by depth: the arc taken
    estimates: Array  # by depth and view
    counters: Array


class PatternSums(NamedTuple):
    """Pattern databases, as `PatternIndex` lays them out. With no views they are not used."""

    tables: Array
    entries: Array  # by group: where the board at hand lies in `tables`
    groups: Array  # by view and tile
    weights: Array  # by view, tile and cell


def expand_layer(flood: Flood, rows: int, cols: int, depth: int, span: tuple[int, int]) -> int:
    """Expand the placements in `span` that are due at `depth`, and count them.

    Each move flips the parity of the tiles' cells, so no placement is both expanded and reached
    in one layer.
    """
    cells = rows * cols
    board = (1 << cells) - 1
    first_col = board // ((1 << cols) - 1)
    inner = board & ~first_col, board & ~(first_col << (cols - 1))  # with a cell left, and right
    expanded = 0
    for placement in range(span[0], span[1]):
        if flood.due[placement] != depth:
            continue
        expanded += 1
        free = board ^ _place_tiles(flood.places, placement, cells)
        region = flood.blanks[placement] = _spread(flood.blanks[placement], free, cols, inner)
        stride = 1
        for cell in flood.places:
            own = 1 << cell
            for step, target in (
                (-cols, own >> cols),
                (cols, own << cols),
                (-1, (own & inner[0]) >> 1),
                (1, (own & inner[1]) << 1),
            ):
                if region & target:
                    _reach(flood, placement + step * stride, own, depth + 1)
            stride *= cells
    return expanded


def _place_tiles(places: Array, placement: int, cells: int) -> int:
    """Fill `places`, and return a bit for each cell that is taken."""
    taken = 0
    for tile in range(len(places)):
        places[tile] = placement % cells
        placement //= cells
        taken |= 1 << places[tile]
    return taken


def _spread(region: int, free: int, cols: int, inner: tuple[int, int]) -> int:
    """The blank passes other tiles at no cost, which is what lets tables be added."""
    before = 0
    while region != before:
        before = region
        sideways = (region & inner[0]) >> 1 | (region & inner[1]) << 1
        region |= (sideways | region >> cols | region << cols) & free
    return region


def _reach(flood: Flood, placement: int, blank: int, depth: int) -> None:
    if not flood.blanks[placement] & blank:
        flood.blanks[placement] |= blank
        flood.due[placement] = depth
        flood.table[placement] = min(flood.table[placement], depth)


def descend(descent: Descent, geometry: Geometry, sums: PatternSums, node_limit: int) -> int:
    """Resume the pass, trying moves in the order U, D, L, R."""
    bound, wanted, homes, trail, estimates, counters = descent
    depth, nodes = counters[DEPTH], counters[NODES]
    arc, status = trail[depth], PAUSED
    while nodes < node_limit:
        blank, arrival = _blank_of(arc), geometry.arcs[arc]
        if arrival < 0:
            if depth == 0:
                status = EXHAUSTED
                break
            depth -= 1
            arc = trail[depth] + 1
            _slide(homes, sums, _blank_of(arc), blank)
            continue

        nodes += 1
        source, allowed = arrival >> ARRIVAL_BITS, bound - depth - 1
        if len(sums.groups):
            move = homes[source], source, blank
            estimate = _largest_sum(sums, move, estimates, depth, allowed)
        else:
            change = _conflict_change(homes, geometry, source, blank)
            estimate = estimates[depth + 1, 0] = estimates[depth, 0] + change
        if estimate > allowed:
            arc += 1
            continue

        _slide(homes, sums, source, blank)
        trail[depth] = arc
        depth += 1
        arc = arrival << ARC_BITS
        if estimate == 0:
            counters[SOLUTIONS] += 1
            if counters[SOLUTIONS] <= wanted:
                status = FOUND
                break
    trail[depth] = arc
    counters[DEPTH], counters[NODES] = depth, nodes
    return status


def _blank_of(arc: int) -> int:
    return arc >> (ARRIVAL_BITS + ARC_BITS)


def _slide(homes: Array, sums: PatternSums, source: int, blank: int) -> None:
    tile = homes[blank] = homes[source]
    for view in range(len(sums.groups)):
        shift = sums.weights[view, tile, blank] - sums.weights[view, tile, source]
        sums.entries[sums.groups[view, tile]] += shift


def _largest_sum(
    sums: PatternSums, move: tuple[int, int, int], estimates: Array, depth: int, allowed: int
) -> int:
    """The estimate after the move, or else the first view's that is more than is allowed."""
    tile, source, blank = move
    largest = 0
    for view in range(len(sums.groups)):
        entry = sums.entries[sums.groups[view, tile]]
        moved = entry + sums.weights[view, tile, blank] - sums.weights[view, tile, source]
        total = estimates[depth, view] - sums.tables[entry] + sums.tables[moved]
        estimates[depth + 1, view] = total
        largest = max(largest, total)
        if largest > allowed:
            break
    return largest


def _conflict_change(homes: Array, geometry: Geometry, source: int, blank: int) -> int:
    """What a move adds to Manhattan distance plus linear conflicts.

    Only the tile's own line can gain or lose a conflict, as the tile joins or leaves it.
    """
    rows, cols, row_of, col_of, _ = geometry
    tile = homes[source]
    if row_of[source] == row_of[blank]:
        line_of, place_of, first, step, length = col_of, row_of, col_of[tile], cols, rows
    else:
        line_of, place_of, first, step, length = row_of, col_of, row_of[tile] * cols, 1, cols
    line = line_of[tile]
    gap_before, gap_after = abs(line_of[source] - line), abs(line_of[blank] - line)
    piles_with = piles_without = conflicts = 0
    if gap_before == 0 or gap_after == 0:
        for place in range(length):
            is_tile = place == place_of[source]
            other = tile if is_tile else homes[first + place * step]
            if line_of[other] == line:
                piles_with, leaves = _deal_card(piles_with, 1 << place_of[other])
                conflicts += leaves
                if not is_tile:
                    piles_without, leaves = _deal_card(piles_without, 1 << place_of[other])
                    conflicts -= leaves
    return int((gap_after - gap_before) * (1 - 2 * conflicts))


def _deal_card(piles: int, card: int) -> tuple[int, bool]:
    """Patience sorting, with a bit for the top of each pile.

    A card that starts no new pile is a tile that must leave the line.
    """
    higher = piles & -card
    return piles ^ (card | (higher & -higher)), higher != 0
