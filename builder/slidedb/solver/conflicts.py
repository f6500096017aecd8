"""The guide that needs no tables: Manhattan distance plus linear conflicts."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.solver.arcs import every_path_arcs
from slidedb.solver.compiling import inlined
from slidedb.solver.walk import BLANK, ESTIMATE, GOING, HEADER, HISTORY, Guide, Walk, push, take


class Lines(NamedTuple):
    rows: int
    cols: int
    row_of: Array  # by cell
    col_of: Array


class Conflicts(Guide):
    """Its nodes hold the tile in each cell."""

    RISE = 2  # every path and every estimate has the parity of the Manhattan distance
    FORK = 10

    def __init__(self, size: Size) -> None:
        self._size, self.kernel = size, descend_by_conflicts
        self.lookups = Lines(size.rows, size.cols, *np.divmod(np.arange(size.cells), size.cols))
        self.first_path_arcs = every_path_arcs(size, "single")

    def root(self, homes: Array, blank: int) -> Array:
        node = np.concatenate([np.zeros(HEADER, np.int64), homes])
        node[ESTIMATE] = linear_conflict(self._size, homes.tolist(), blank)
        return node


def linear_conflict(size: Size, homes: list[int], blank: int) -> int:
    """Manhattan distance, plus two for each tile that must leave its line to let others pass."""
    estimate = 0
    # By line, the homes of the tiles that are in their own, as they stand.
    in_rows: list[list[int]] = [[] for _ in range(size.rows)]
    in_cols: list[list[int]] = [[] for _ in range(size.cols)]
    for cell, home in enumerate(homes):
        if cell == blank:
            continue
        row, col = divmod(cell, size.cols)
        home_row, home_col = divmod(home, size.cols)
        estimate += abs(row - home_row) + abs(col - home_col)
        if row == home_row:
            in_rows[row].append(home)
        if col == home_col:
            in_cols[col].append(home)
    return estimate + 2 * sum(map(_must_leave, in_rows + in_cols))


def _must_leave(line: list[int]) -> int:
    """The tiles outside a longest rising sequence, which patience sorting finds."""
    tops: list[int] = []
    for home in line:
        pile = bisect(tops, home)
        if pile < len(tops):
            tops[pile] = home
        else:
            tops.append(home)
    return len(line) - len(tops)


def descend_by_conflicts(walk: Walk, lines: Lines, node_limit: int) -> int:
    node, homes = walk.node, walk.node[HEADER:]
    while True:
        status = take(walk, node_limit)
        if status != GOING:
            return status
        for arc in walk.arcs[node[HISTORY]]:
            if arc < 0:
                break
            child = walk.stack[push(walk, arc)]
            child[ESTIMATE] += _conflict_change(homes, lines, child[BLANK], node[BLANK])
            child[HEADER + node[BLANK]] = homes[child[BLANK]]


@inlined
def _conflict_change(homes: Array, lines: Lines, source: int, blank: int) -> int:
    """What a move adds to Manhattan distance plus linear conflicts.

    Only the tile's own line can gain or lose a conflict, as the tile joins or leaves it.
    """
    rows, cols, row_of, col_of = lines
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


@inlined
def _deal_card(piles: int, card: int) -> tuple[int, bool]:
    """Patience sorting, with a bit for the top of each pile.

    A card that starts no new pile is a tile that must leave the line.
    """
    higher = piles & -card
    return piles ^ (card | (higher & -higher)), higher != 0
