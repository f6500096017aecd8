"""The comparisons between dealt boards and a uniform deal, and how likely each is by chance."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import erfc, exp, expm1, log, log1p, sqrt

import numpy as np

from slidedb.analysis.whole_space import slices
from slidedb.dataset.read.table import Table
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import cell_colours, cell_name
from slidedb.puzzle.classic.estimates import manhattan
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.one_blank import blanks
from slidedb.puzzle.rules import Puzzle

_LIMIT = 1 / 8000  # there are at most eight tests, so one fair deal in 1,000 fails any
_ENOUGH_FOR_CURVES = 30
COUNTLESS = 10**100  # stands in for numbers of states that a float cannot hold


@dataclass(frozen=True)
class Evidence:
    """One test of an `Audit`. `chance` says how often a fair deal strays as far.

    For a count it is a proven upper bound. For a mean or a spread it is read off a fitted curve.
    """

    test: str
    measure: str
    observed: float
    expected: float
    chance: float

    @property
    def suspect(self) -> bool:
        """Whether a fair deal would hardly ever do this."""
        return self.chance < _LIMIT


class Comparison(ABC):
    """Reachable boards against a uniform deal, which keeps the blank in one cell if they do.

    A fair deal may or may not hold back the goals, so solved boards are only counted, and the
    others are compared with the states that are no goal.
    """

    blank_counts: Array  # by cell
    fixed_blank: int | None
    _solved_share: float  # of a uniform deal that does not hold them back
    _others: int  # the unsolved states that a uniform deal draws from

    def __init__(self, boards: Array, solved: int, puzzle: Puzzle, table: Table | None) -> None:
        self.boards = boards
        self.count = len(boards)
        self.goal = puzzle.goal
        self._solved = solved
        self._table = table
        self._size = puzzle.size

    @abstractmethod
    def evidence(self) -> Iterator[Evidence]: ...

    @property
    @abstractmethod
    def blank_shares(self) -> Array:
        """By cell, the share of a uniform deal that leaves it empty."""

    @cached_property
    @abstractmethod
    def distances(self) -> tuple[Array, Array] | None:
        """By distance: the boards dealt, and the share of a uniform deal."""

    @property
    def _suits_curves(self) -> bool:
        return self.count >= _ENOUGH_FOR_CURVES

    def _count(self, test: str, measure: str, hits: int, share: float, tried: int) -> Evidence:
        """A count that was picked as the oddest of `tried`, each of which has two sides."""
        chance = min(1.0, 2 * tried * binomial_chance(hits, self.count, share))
        return Evidence(test, measure, int(hits), self.count * share, chance)

    def _solved_boards(self) -> Evidence:
        dealt, share = self.count + self._solved, self._solved_share
        too_many = self._solved > dealt * share
        chance = binomial_chance(self._solved, dealt, share) if too_many else 1.0
        return Evidence("solved", "boards already solved", self._solved, dealt * share, chance)

    def _repeats(self) -> Evidence:
        count, states, seen = self.count, self._others, count_distinct(self.boards)
        missed = count * log1p(-1 / states)  # the log of the chance that a state is never dealt
        if count < states / 10**6:  # the exact formula would lose its digits
            mean = count * (count - 1) / 2 / states
        else:
            mean = count + states * expm1(missed)
        # One event seen from two sides: too many repeats, or too many states never dealt.
        chance = excess_chance(count - seen, mean)
        if count > states:
            chance = min(chance, excess_chance(states - seen, states * exp(missed)))
        return Evidence("repeats", "unsolved boards seen before", count - seen, mean, chance)

    def _distance(self, dealt: Array, shares: Array) -> Evidence:
        """The mean, unless only the number of boards within some distance is suspect."""
        steps = np.arange(len(shares))
        observed = float(dealt @ steps / self.count)
        mean = float(shares @ steps)
        variance = float(shares @ (steps - mean) ** 2)
        chance = mean_chance(observed, mean, variance, self.count)
        chance = min(1.0, 2 * chance) if self._suits_curves else 1.0
        by_mean = Evidence("distance", "mean distance", observed, mean, chance)
        tails = (
            self._count("distance", f"boards within {at} moves", hits, float(share), 2 * len(steps))
            for at, hits, share in zip(steps, dealt.cumsum(), shares.cumsum(), strict=True)
        )
        tail = min(tails, key=oddness)
        return tail if tail.suspect and not by_mean.suspect else by_mean


class ClassicComparison(Comparison):
    """With tests that rely on the boards being permutations, and so need no table."""

    def __init__(
        self, boards: Array, solved: int, puzzle: ClassicPuzzle, table: Table | None
    ) -> None:
        super().__init__(boards, solved, puzzle, table)
        self.blank_counts = np.bincount(blanks(boards), minlength=self._size.cells)
        used: list[int] = np.flatnonzero(self.blank_counts).tolist() or [self.goal.blank]
        self.fixed_blank = used[0] if len(used) == 1 else None

        # The uniform deal: the cells that it fills, and the states that it draws from.
        self._places, states = self._size.cells, puzzle.states
        all_states = min(states, COUNTLESS)
        if self.fixed_blank is not None:  # it takes its cell and itself, tile 0, out of the deal
            self._places -= 1
            states //= self._size.cells
        self._states = min(states, COUNTLESS)
        self._has_goal = self.fixed_blank in (None, self.goal.blank)
        self._others = self._states - 1 if self._has_goal else self._states
        self._solved_share = 1 / (self._states if self._has_goal else all_states)

    def evidence(self) -> Iterator[Evidence]:
        yield self._solved_boards()
        if not self.count:
            return
        yield self._repeats()
        if self.fixed_blank is None:
            yield from (self._blank_cell(), self._blank_colour())
        yield from self._tiles()
        if self._suits_curves:
            mean, variance = self.manhattan_moments
            observed = float(self.manhattans.mean())
            chance = mean_chance(observed, mean, variance, self.count)
            yield Evidence("manhattan", "mean Manhattan distance", observed, mean, chance)
        if self.distances:
            yield self._distance(*self.distances)

    @property
    def blank_shares(self) -> Array:
        return np.full(self._size.cells, 1 / self._size.cells)

    @cached_property
    def manhattans(self) -> Array:
        return manhattan(self.boards, self.goal)

    @cached_property
    def manhattan_moments(self) -> tuple[float, float]:
        """The mean and variance in a uniform deal, by Hoeffding's formula for permutations."""
        rows, cols = np.indices((self._size.rows, self._size.cols)).reshape(2, -1)
        down, down_squared = _gap_sums(self._size.rows)[:, rows]
        across, across_squared = _gap_sums(self._size.cols)[:, cols]

        def gaps_to(cell: int) -> Array:
            gaps: Array = abs(rows - rows[cell]) + abs(cols - cols[cell])
            return gaps

        # From each cell to all cells: the sum of the gaps, and of their squares.
        sums = down * self._size.cols + across * self._size.rows
        squared = down_squared * self._size.cols + across_squared * self._size.rows
        squared += 2 * down * across
        # The blank counts no gap, and no tile lies where it is fixed.
        by_cell, by_tile = sums - gaps_to(self.goal.blank), sums.copy()
        squared -= gaps_to(self.goal.blank) ** 2
        if self.fixed_blank is not None:
            by_tile -= gaps_to(self.fixed_blank)
            by_cell[self.fixed_blank] = squared[self.fixed_blank] = 0
        by_tile[self.goal.blank] = 0
        places, squares = self._places, float(squared.sum())
        mean = float(by_cell.sum()) / places
        margins = float(by_tile @ by_tile + by_cell @ by_cell) / places
        variance = (squares - margins + mean**2) / (places - 1)
        scale = self._states / self._others  # the goal, which is left out, adds to no moment
        return mean * scale, (variance + mean**2) * scale - (mean * scale) ** 2

    @cached_property
    def distances(self) -> tuple[Array, Array] | None:
        if not self._table:
            return None
        layers = np.array(self._table.layers)
        if self.fixed_blank is not None:
            layers[:] = 0
            for boards, found in slices(self._table):
                has_it_there = boards[:, self.fixed_blank] == 0
                layers += np.bincount(found[has_it_there], minlength=len(layers))
        layers[0] = 0  # the goal is left out
        dealt = np.bincount(self._table.distances(self.boards), minlength=len(layers))
        return dealt, layers / layers.sum()

    @property
    def _suits_curves(self) -> bool:
        # The moments assume that two tiles can be in any two cells, which parity forbids on 2x2.
        return super()._suits_curves and self._size.cells > 4

    def _share(self, places: int, as_in_goal: bool) -> float:
        """The share of boards that have a given tile in one of so many cells."""
        held = self._states * places
        if as_in_goal and self._has_goal:  # the goal is one of them, and is left out
            held -= self._places
        return held / (self._others * self._places)

    def _blank_cell(self) -> Evidence:
        # All counts but the goal's have the same mean, so the oddest is one of three.
        counts = self.blank_counts
        cells = [
            self._count(
                "blank cell",
                f"blank in {cell_name(self._size, cell)}",
                counts[cell],
                self._share(1, cell == self.goal.blank),
                self._places,
            )
            for cell in (int(counts.argmax()), int(counts.argmin()), self.goal.blank)
        ]
        return min(cells, key=oddness)

    def _blank_colour(self) -> Evidence:
        same = np.equal(cell_colours(self._size, self.goal.blank), 0)
        hits = self.blank_counts[same].sum()
        share = self._share(int(same.sum()), as_in_goal=True)
        return self._count("blank colour", "blank on its goal's chessboard colour", hits, share, 1)

    def _tiles(self) -> Iterator[Evidence]:
        """The oddest tile and cell, then the tiles and cells taken together."""
        # With the goal's fair share put back, every count has the same mean.
        goals = self.count / self._others if self._has_goal else 0.0
        spots, tried = [], self._places**2
        matches = 0.0  # over all cells: the pairs of boards that have the same tile there
        for cell, tiles in enumerate(np.ascontiguousarray(self.boards.T)):
            if cell == self.fixed_blank:
                continue
            dealt, counts = np.unique(tiles, return_counts=True)
            count_of = dict(zip(dealt.tolist(), counts.tolist(), strict=True))
            home = self.goal.cells[cell]
            for tile in (*_commonest_and_rarest(dealt, counts, self._size.cells), home or 1):
                measure = f"tile {tile} in {cell_name(self._size, cell)}"
                share = self._share(1, tile == home)
                spots.append(self._count("tile cell", measure, count_of.get(tile, 0), share, tried))
            matches += (float(counts @ counts) - self.count) / 2
            matches += goals * (count_of.get(home, 0) + (goals - 1) / 2)
        yield min(spots, key=oddness)
        if self._suits_curves:
            # Two boards agree in one cell on average, with variance 1. Triples add to the skew.
            count = self.count + goals
            pairs = count * (count - 1) / 2
            third_moment = pairs * (1 + 2 * (count - 2) / (self._places - 1))
            chance = skewed_chance(matches - pairs, pairs, third_moment)
            measure = "cells in which two boards agree"
            yield Evidence("tile spread", measure, float(matches / pairs), 1.0, chance)


def count_distinct(boards: Array) -> int:
    """The number of different boards."""
    width = boards[:1].nbytes or 1
    as_bytes = np.ascontiguousarray(boards).view(f"V{width}")  # far quicker to sort than rows
    return len(np.unique(as_bytes))


def _gap_sums(side: int) -> Array:
    """For each place along a side: its gaps to all places, summed, and their squares, summed."""
    gaps = abs(np.arange(side, dtype=float)[:, None] - np.arange(side))
    return np.array([gaps.sum(axis=1), (gaps**2).sum(axis=1)])


def _commonest_and_rarest(dealt: Array, counts: Array, cells: int) -> tuple[int, int]:
    """Among all tiles, given the counts of those that were dealt to a cell, in rising order."""
    tiles, counts = dealt[dealt > 0], counts[dealt > 0]
    commonest = int(tiles[counts.argmax()]) if len(tiles) else 1
    if len(tiles) == cells - 1:
        return commonest, int(tiles[counts.argmin()])
    before_first_gap = int((tiles == np.arange(1, len(tiles) + 1)).sum())
    return commonest, before_first_gap + 1  # a tile that was never dealt there


def oddness(evidence: Evidence) -> tuple[float, float]:
    return evidence.chance, -abs(evidence.observed - evidence.expected)


# The first two chances are proven upper bounds at any sample size. The others fit a curve.


def binomial_chance(hits: float, trials: int, share: float) -> float:
    """Chernoff's bound on a count this far from its mean, on the side where it lies."""
    surprise = 0.0
    for seen, expected in ((hits, trials * share), (trials - hits, trials * (1 - share))):
        if seen:
            surprise += seen * log(seen / max(expected, 1e-300))
    return min(1.0, exp(-surprise))


def excess_chance(count: float, mean: float) -> float:
    """Chernoff's bound on a count this high, for any sum of independent yes-or-no events."""
    if count <= mean:
        return 1.0
    return exp(count - mean - count * log(count / max(mean, 1e-300)))


def mean_chance(observed: float, mean: float, variance: float, trials: int) -> float:
    """The chance of a sample mean this far to either side, by the normal curve."""
    # The floor covers a quantity that cannot vary.
    return erfc(abs(observed - mean) * sqrt(trials / max(variance, 1e-9) / 2))


def skewed_chance(excess: float, variance: float, third_moment: float) -> float:
    """The chance of lying this far above the mean, by Wilson and Hilferty's gamma curve."""
    shape = 4 * variance**3 / third_moment**2
    root = max(0.0, 1 + excess / sqrt(variance * shape)) ** (1 / 3)
    return erfc((root - 1 + 1 / (9 * shape)) * sqrt(9 * shape / 2)) / 2
