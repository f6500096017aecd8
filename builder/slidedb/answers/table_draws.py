"""Uniform states of a table: those that draw the lowest lots."""

from collections.abc import Sequence

import numpy as np

from slidedb.dataset.read.lookup import DistanceTable, States
from slidedb.puzzle.arrays import Array


def draw_states(
    table: DistanceTable, n: int, source: np.random.PCG64, span: Sequence[int], per_distance: bool
) -> Array:
    """The `n` states with the lowest lots, overall or at each distance.

    A state's lot comes from the seed and its rank alone, so every table gives the same sample.
    """
    expected = sum(min(n, table.layers[at]) for at in span) if per_distance else n
    salts = source.random_raw(2)
    cutoffs = np.full(len(table.layers) if per_distance else 1, np.iinfo(np.uint64).max, np.uint64)
    kept: list[tuple[Array, Array, Array]] = []  # pools, lots, boards
    waiting = 0

    def keep_lowest() -> Array:
        pools, lots, boards = map(np.concatenate, zip(*kept, strict=True))
        order = np.lexsort((lots, pools))
        places = np.arange(len(order)) - pools[order].searchsorted(pools[order])
        last, order = order[places == n - 1], order[places < n]
        cutoffs[pools[last]] = lots[last]
        kept[:] = [(pools[order], lots[order], boards[order])]
        return kept[0][2]

    def low_lots(batch: States) -> tuple[Array, Array, Array]:
        lots = _scramble(_scramble(batch.ranks.view(np.uint64) + salts[0]) ^ salts[1])
        rows = np.flatnonzero(lots <= (cutoffs.take(batch.distances) if per_distance else cutoffs))
        return batch.distances[rows] * per_distance, lots[rows], batch.boards(rows)

    # A cutoff only falls, so a thread that sees an older one keeps a few more and misses none.
    for chunk in table.scan(low_lots, span):
        kept.append(chunk)
        if (waiting := waiting + len(chunk[0])) > expected:
            keep_lowest()
            waiting = 0
    return keep_lowest()


def _scramble(values: Array) -> Array:
    """The output step of SplitMix64, which is one-to-one: no two states draw the same lot."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> shift
        values *= factor
    values ^= values >> 31
    return values
