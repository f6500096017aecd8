"""The two inner loops. Each does a slice of work and returns, so that it can be stopped.

`native.compiled` turns them into machine code, where an array is a bare pointer: no `len`, no
slices, no bounds checks, and no calls to other functions.
"""

from typing import Annotated

import numpy as np

from slidedb.puzzle.arrays import Array

Bytes = Annotated[Array, np.uint8]
Integers = Annotated[Array, np.int64]

UNREACHED = 255

# An arrival is `cell << ARRIVAL_BITS | direction`: where the blank is, and how it came there.
# `arcs[arrival << ARC_BITS:]` lists the arrivals that can follow, and ends with -1.
ARRIVAL_BITS = 3
ARC_BITS = 3

# The fields of a search's `counters`, and the reasons for which `descend` returns.
DEPTH, NODES, SOLUTIONS = range(3)
PAUSED, FOUND, EXHAUSTED = range(3)


def expand_layer(
    table: Bytes,
    due: Bytes,
    blanks: Integers,
    places: Integers,
    tiles: int,
    rows: int,
    cols: int,
    depth: int,
    start: int,
    stop: int,
) -> int:
    """Expand the placements in `range(start, stop)` that are due at `depth`, and count them.

    A placement's digits, in base `rows * cols`, are its tiles' cells. `blanks` holds a bit for
    each cell (63 at most) where the blank has been seen with that placement. Each move flips the
    parity of the tiles' cells, so no placement is both expanded and reached in one layer.
    """
    cells = rows * cols
    board = (1 << cells) - 1
    first_col = board // ((1 << cols) - 1)
    has_left, has_right = board & ~first_col, board & ~(first_col << (cols - 1))
    expanded = 0
    for placement in range(start, stop):
        if due[placement] != depth:
            continue
        expanded += 1
        free, digits = board, placement
        for tile in range(tiles):
            places[tile] = digits % cells
            digits //= cells
            free ^= 1 << places[tile]

        # The blank passes other tiles at no cost, which is what lets tables be added.
        region, before = blanks[placement], 0
        while region != before:
            before = region
            sideways = (region & has_left) >> 1 | (region & has_right) << 1
            region |= (sideways | region >> cols | region << cols) & free
        blanks[placement] = region

        stride = 1
        for tile in range(tiles):
            own = 1 << places[tile]
            for step, target in (
                (-cols, own >> cols),
                (cols, own << cols),
                (-1, (own & has_left) >> 1),
                (1, (own & has_right) << 1),
            ):
                moved = placement + step * stride
                if region & target and not blanks[moved] & own:
                    blanks[moved] |= own
                    due[moved] = depth + 1
                    table[moved] = min(table[moved], depth + 1)
            stride *= cells
    return expanded


def descend(
    homes: Bytes,
    trail: Integers,
    estimates: Integers,
    counters: Integers,
    arcs: Integers,
    row_of: Integers,
    col_of: Integers,
    rows: int,
    cols: int,
    views: int,
    tables: Bytes,
    entries: Integers,
    groups: Integers,
    weights: Integers,
    bound: int,
    node_limit: int,
    wanted: int,
) -> int:
    """Resume one depth-first pass of IDA*, which tries moves in the order U, D, L, R.

    `homes` gives the goal cell of the tile in each cell, and `trail` the arc taken at each
    depth. It returns FOUND for each of the first `wanted` solutions and only counts the others.

    With `views`, the estimate is the largest of that many sums over `tables`, as `PatternIndex`
    describes them. With none, it is Manhattan distance plus linear conflicts.
    """
    cells = rows * cols
    depth, nodes = counters[DEPTH], counters[NODES]
    arc = trail[depth]
    status = PAUSED
    while nodes < node_limit:
        blank = arc >> (ARRIVAL_BITS + ARC_BITS)
        arrival = arcs[arc]
        if arrival < 0:
            if depth == 0:
                status = EXHAUSTED
                break
            depth -= 1
            arc = trail[depth] + 1
            source = arc >> (ARRIVAL_BITS + ARC_BITS)
            tile = homes[blank] = homes[source]
            for view in range(views):
                key = view * cells + tile
                entries[groups[key]] += weights[key * cells + blank] - weights[key * cells + source]
            continue

        nodes += 1
        source = arrival >> ARRIVAL_BITS
        tile = homes[source]
        allowed = bound - depth - 1
        estimate = 0
        if views:
            for view in range(views):
                key = view * cells + tile
                entry = entries[groups[key]]
                moved = entry + weights[key * cells + blank] - weights[key * cells + source]
                total = estimates[depth * views + view] - tables[entry] + tables[moved]
                estimates[(depth + 1) * views + view] = total
                estimate = max(estimate, total)
                if estimate > allowed:
                    break
        else:
            # Only the tile's own line can gain or lose a conflict, as the tile joins or leaves.
            if row_of[source] == row_of[blank]:
                line_of, place_of, first, step, length = col_of, row_of, col_of[tile], cols, rows
            else:
                line_of, place_of = row_of, col_of
                first, step, length = row_of[tile] * cols, 1, cols
            line = line_of[tile]
            gap_before, gap_after = abs(line_of[source] - line), abs(line_of[blank] - line)
            change = gap_after - gap_before
            if gap_before == 0 or gap_after == 0:
                # Patience sorting, with a bit for the top of each pile, with and without the
                # tile. A card that starts no new pile is a tile that must leave the line.
                piles_with = piles_without = conflicts = 0
                for place in range(length):
                    is_tile = place == place_of[source]
                    other = tile if is_tile else homes[first + place * step]
                    if line_of[other] != line:
                        continue
                    card = 1 << place_of[other]
                    higher = piles_with & -card
                    piles_with ^= card | (higher & -higher)
                    conflicts += higher != 0
                    if not is_tile:
                        higher = piles_without & -card
                        piles_without ^= card | (higher & -higher)
                        conflicts -= higher != 0
                change -= 2 * conflicts * change
            estimate = estimates[depth + 1] = estimates[depth] + change
        if estimate > allowed:
            arc += 1
            continue

        homes[blank] = tile
        for view in range(views):
            key = view * cells + tile
            entries[groups[key]] += weights[key * cells + blank] - weights[key * cells + source]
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
