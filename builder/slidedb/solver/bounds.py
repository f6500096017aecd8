"""The two admissible estimates, in the form that the search kernel reads."""

from bisect import bisect
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.runtime.progress import Progress
from slidedb.solver.databases import held_tables, joined_tables
from slidedb.solver.patterns import Pattern, views


@dataclass(frozen=True)
class PatternIndex:
    """Where a board's entries lie in the joined tables. A tile is named by its goal cell.

    A group is one pattern in one view. Its entry is its start plus the weights of its tiles.
    """

    patterns: tuple[Pattern, ...]
    starts: Array  # by view and pattern
    groups: Array  # by view and tile: a flat index into `starts`
    weights: Array  # by view, tile and cell

    def entries(self, homes: Array) -> Array:
        """By view and pattern, the entry for the board that has these tiles in its cells."""
        entries = self.starts.copy()
        tile_weights = self.weights[:, homes, np.arange(len(homes))]
        np.add.at(entries.reshape(-1), self.groups[:, homes], tile_weights)
        return entries


_used: dict[tuple[Size, int], PatternIndex] = {}


def pattern_databases(
    size: Size, blank: int, threads: int, progress: Progress
) -> tuple[PatternIndex, Array]:
    """The index and the joined tables for goals with this blank cell."""
    index = _used[size, blank] = _index(size, blank)
    return index, joined_tables(index.patterns, threads, progress)


def held_databases(size: Size, blank: int) -> tuple[PatternIndex, Array] | None:
    """The same, if this process has them already."""
    index = _used.get((size, blank))
    tables = None if index is None else held_tables(index.patterns)
    return None if index is None or tables is None else (index, tables)


def linear_conflict(size: Size, homes: list[int], blank: int) -> int:
    """Manhattan distance, plus two for each tile that must leave its line to let others pass."""
    estimate = 0
    piles: list[list[int]] = [[] for _ in range(size.rows + size.cols)]
    for cell, home in enumerate(homes):
        if cell == blank:
            continue
        (row, col), (home_row, home_col) = divmod(cell, size.cols), divmod(home, size.cols)
        for gap, tops in ((row - home_row, piles[row]), (col - home_col, piles[size.rows + col])):
            if gap:
                estimate += abs(gap)
            elif (pile := bisect(tops, home)) < len(tops):
                tops[pile] = home
                estimate += 2
            else:
                tops.append(home)
    return estimate


@lru_cache(maxsize=256)
def _index(size: Size, blank: int) -> PatternIndex:
    chosen = views(size, blank)
    # Sorted, so that goals which mirror each other share one copy of the tables.
    patterns = tuple(sorted({pattern for view in chosen for pattern in view.patterns}, key=repr))
    ends = accumulate(pattern.placements for pattern in patterns)
    offsets = {each: end - each.placements for each, end in zip(patterns, ends, strict=True)}
    starts = np.array([[offsets[pattern] for pattern in view.patterns] for view in chosen])
    groups = np.zeros((len(chosen), size.cells), np.int64)
    weights = np.zeros((len(chosen), size.cells, size.cells), np.int64)
    for number, view in enumerate(chosen):
        for group, pattern in enumerate(view.patterns, number * starts.shape[1]):
            for home, stride in zip(pattern.homes, pattern.strides, strict=True):
                tile = view.images.index(home)
                groups[number, tile] = group
                weights[number, tile] = np.multiply(view.images, stride)
    return PatternIndex(patterns, starts, groups, weights)
