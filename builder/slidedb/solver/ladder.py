"""Which guides a puzzle has, and when the work at hand repays a stronger one."""

import math
from dataclasses import dataclass
from functools import lru_cache

from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import Metric
from slidedb.solver import cache
from slidedb.solver.colours import MAX_COLOURED_CELLS, ColourTables
from slidedb.solver.conflicts import Conflicts
from slidedb.solver.sums import SumTables
from slidedb.solver.tables import Tables
from slidedb.solver.walk import Guide

MAX_SOLVER_CELLS: dict[Metric, int] = {"single": 100, "multi": MAX_COLOURED_CELLS}

# Up to so many cells: the nodes that linear conflicts get first, and the most tiles in a small
# database and in a large one. The larger the board, the less these gain.
_DATABASES = (
    (12, 50_000, 6, 0),
    (16, 50_000, 6, 8),
    (25, 2_000_000, 5, 6),
    (27, 20_000_000, 5, 0),
    (49, 20_000_000, 4, 0),
)
_COLOURS = ((12, 4, 0), (MAX_COLOURED_CELLS, 3, 4))  # the same, for the colours of a table
_FRUGAL_NODES_ON_FEW_COLOURS = 2_000_000
_FORESIGHT = 15  # boards differ so much that the first few tell of only so many more
_LOADING_SHARE = 0.01  # of the time that building takes


@dataclass(eq=False)
class Ladder:
    """The guides for one size, metric and cell of the goal's blank, from the weakest up."""

    start: Guide | None  # which needs no tables
    head_start: float = math.inf  # the nodes that it gets for each board
    small: Tables | None = None
    large: Tables | None = None
    frugal_nodes_on_small: float = math.inf  # fixed, as how far such a search gets must not vary
    nodes_on_tables: int = 0  # so far, in this process

    def strongest_held(self) -> Guide | None:
        """Of those whose tables this process has already."""
        return (self.large and self.large.held) or (self.small and self.small.held) or None

    def repays_large(self, nodes_to_come: float) -> bool:
        """Whether the small tables will have cost as much as it costs to get the large ones."""
        assert self.large
        price = self.large.entries * self.large.NODES_PER_ENTRY
        if cache.is_cached(self.large.name):
            price *= _LOADING_SHARE
        foreseen = min(nodes_to_come, _FORESIGHT * self.nodes_on_tables)
        return self.nodes_on_tables + foreseen >= price


@lru_cache(maxsize=256)
def ladder_of(size: Size, blank: int, metric: Metric) -> Ladder:
    if metric == "multi":
        few, many = next(row[1:] for row in _COLOURS if size.cells <= row[0])
        return Ladder(
            start=None,
            small=ColourTables(size, blank, few),
            large=ColourTables(size, blank, many) if many else None,
            frugal_nodes_on_small=_FRUGAL_NODES_ON_FEW_COLOURS,
        )
    for cells, head_start, few, many in _DATABASES:
        if size.cells <= cells:
            large = SumTables(size, blank, many, pruning=10) if many else None
            return Ladder(Conflicts(size), head_start, SumTables(size, blank, few, 8), large)
    return Ladder(Conflicts(size))
