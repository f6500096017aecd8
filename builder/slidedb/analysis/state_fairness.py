"""Dealt boards against a uniform deal of the solvable states, for any rules."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np

from slidedb.analysis.fairness import COUNTLESS, Comparison, Evidence, oddness
from slidedb.analysis.whole_space import slices
from slidedb.dataset.read.table import Table
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import ANY, MARKS, Picture, Size, cell_colours, cell_name
from slidedb.puzzle.rules import Puzzle


@dataclass(frozen=True)
class _Uniform:
    """What a uniform deal draws from. The shares are among the states that are no goal."""

    goals: int
    others: int
    contents: Array  # by cell and mark: the share that has it there
    odd: float  # the share that has an odd number of empty cells on the dark squares
    layers: Array | None = None  # by distance


class StateComparison(Comparison):
    """Boards count as their states, so it does not matter how interchangeable pieces are marked.

    Every share is exact: counted in the table, or with none worked out for free permutations.
    """

    def __init__(self, boards: Array, solved: int, puzzle: Puzzle, table: Table | None) -> None:
        super().__init__(puzzle.boards_of_keys(puzzle.keys(boards)), solved, puzzle, table)
        self._contents = _contents(self.boards)
        self.blank_counts = self._contents[:, 0]
        used: list[int] = np.flatnonzero(self.blank_counts).tolist()
        self.fixed_blank = used[0] if len(used) == 1 else None
        if table:
            self._uniform = _counted(table, self.fixed_blank)
            self._solved_share = table.layers[0] / sum(table.layers)
        else:
            self._uniform = _permutations(puzzle, self.fixed_blank)
            self._solved_share = len(puzzle.goal_boards()) / (puzzle.arrangements or COUNTLESS)
        goals, self._others = self._uniform.goals, self._uniform.others
        self._solved_share = max(self._solved_share, goals / (goals + self._others))

    def evidence(self) -> Iterator[Evidence]:
        yield self._solved_boards()
        if not self.count or self._others < 2:
            return
        yield self._repeats()
        if self.fixed_blank is None:
            yield from self._oddest("blank cell", range(1))
            measure = "an odd number of blanks on dark cells"
            hits = _count_odd(self.boards, self._size)
            yield self._count("blank colour", measure, hits, self._uniform.odd, 1)
        marks = set(range(1, len(MARKS)))
        if self.goal.rules != "tiles":  # the letters of other pieces are not the user's
            marks &= set(self.goal.cells)
        yield from self._oddest("tile cell", marks)
        if self.distances:
            yield self._distance(*self.distances)

    @property
    def blank_shares(self) -> Array:
        return self._uniform.contents[:, 0]

    @cached_property
    def distances(self) -> tuple[Array, Array] | None:
        layers = self._uniform.layers
        if not self._table or layers is None:
            return None
        dealt = np.bincount(self._table.distances(self.boards), minlength=len(layers))
        return dealt, layers / layers.sum()

    @property
    def as_in_goal(self) -> tuple[Array, Array]:
        """By cell that the goal shows: the boards that match it, and a uniform deal's share."""
        goal = np.array(self.goal.cells)
        shown = np.flatnonzero(goal != ANY)
        return self._contents[shown, goal[shown]], self._uniform.contents[shown, goal[shown]]

    def _oddest(self, test: str, marks: Container[int]) -> Iterator[Evidence]:
        """Among these marks in every cell, if any of them can vary."""
        shares = self._uniform.contents
        varying = np.argwhere((shares > 0) & (shares < 1)).tolist()
        tried = [(cell, mark) for cell, mark in varying if mark in marks]
        counts = (
            self._count(
                test,
                f"{self._called(mark)} in {cell_name(self._size, cell)}",
                self._contents[cell, mark],
                float(shares[cell, mark]),
                len(tried),
            )
            for cell, mark in tried
        )
        if tried:
            yield min(counts, key=oddness)

    def _called(self, mark: int) -> str:
        word = self.goal.word if isinstance(self.goal, Picture) else str
        kind = "tile" if self.goal.rules == "tiles" else "piece"
        return f"{kind} {word(mark)}" if mark else "blank"


def _counted(table: Table, fixed_blank: int | None) -> _Uniform:
    size = table.puzzle.size
    layers, odd = np.zeros(len(table.layers), np.int64), 0
    contents = np.zeros((size.cells, len(MARKS)), np.int64)
    for boards, distances in slices(table):
        is_dealt = np.ones(len(boards), bool)
        if fixed_blank is not None:
            is_dealt = boards[:, fixed_blank] == 0
        layers += np.bincount(distances[is_dealt], minlength=len(layers))
        unsolved = boards[is_dealt & (distances > 0)]
        contents += _contents(unsolved)
        odd += _count_odd(unsolved, size)
    goals, others = int(layers[0]), int(layers[1:].sum())
    layers[0] = 0
    return _Uniform(goals, others, contents / max(others, 1), odd / max(others, 1), layers)


def _permutations(puzzle: Puzzle, fixed_blank: int | None) -> _Uniform:
    """For a puzzle that `mixes_freely`: any piece is as likely in one cell as in another."""
    size, goals = puzzle.size, puzzle.goal_boards()
    states, pieces = puzzle.arrangements or COUNTLESS, np.bincount(goals[0], minlength=len(MARKS))
    contents = np.tile(pieces / size.cells, (size.cells, 1))
    dark, empty = sum(cell_colours(size)), int(pieces[0])
    odd_ways = (comb(dark, k) * comb(size.cells - dark, empty - k) for k in range(1, empty + 1, 2))
    odd = sum(odd_ways) / comb(size.cells, empty)
    if fixed_blank is not None:  # it takes itself and its cell out of the deal
        states //= size.cells
        goals = goals[goals[:, fixed_blank] == 0]
        contents[:] = pieces / (size.cells - 1)
        contents[fixed_blank] = contents[:, 0] = 0
        contents[fixed_blank, 0] = 1
    others = states - len(goals)
    scale, each = states / max(others, 1), 1 / max(others, 1)  # the goals are left out
    contents = (contents * scale - _contents(goals) * each).round(12).clip(0, 1)
    return _Uniform(len(goals), others, contents, odd * scale - _count_odd(goals, size) * each)


def _contents(boards: Array) -> Array:
    """By cell and mark, the boards that have it there."""
    return np.array([np.bincount(marks, minlength=len(MARKS)) for marks in boards.T])


def _count_odd(boards: Array, size: Size) -> int:
    """The boards with an odd number of empty dark cells. A tile's step changes that number by 1."""
    on_dark = boards.compress(cell_colours(size), axis=1)
    return int(((on_dark == 0).sum(axis=1) % 2).sum())
