"""Dealing boards of any puzzle. The classic one has its own ways, in `puzzle/classic/shuffles.py`.

A seed gives the same boards in every release, so the size of each round, the order in which lots
are drawn and the rule that picks the method must not change.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from slidedb.answers.table_draws import draw_with_repeats
from slidedb.dataset.catalog import Catalog
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board
from slidedb.puzzle.classic import shuffles as classic
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.search.ranked import NoGoalsError

_FIRST_ROUND, _LARGEST_ROUND = 64, 1 << 17
_Draw = Callable[[int], Array]


def deals(
    puzzle: Puzzle, like: Board | None, walk: int | None, source: np.random.PCG64, catalog: Catalog
) -> Iterator[Board]:
    """Endless solvable boards, with the marks of `like`: uniform and no goal, or after a walk."""
    if isinstance(puzzle, ClassicPuzzle):
        if walk is None:
            return classic.shuffles(puzzle.goal, source)
        return classic.walks(puzzle.goal, walk, source)
    if walk is None:
        draw = _uniform_draw(puzzle, source, catalog)
    else:
        draw = partial(_walked, puzzle, puzzle.goal_boards(), walk, source)
    return _in_rounds(puzzle, like, source, draw)


def random_walks(
    puzzle: Puzzle, boards: Array, source: np.random.PCG64, undoing: bool
) -> Iterator[Array]:
    """The boards after 0, 1, 2... random moves. Unless `undoing`, only a dead end turns back."""
    before = boards
    while True:
        yield boards
        moves = puzzle.steps(boards)
        lots = source.random_raw(len(moves.rows))
        if not undoing:
            lots[(moves.boards == before[moves.rows]).all(axis=1)] = 0  # the last resort
        by_lot = moves[np.lexsort((~lots, moves.rows))]  # each board's highest lot first
        chosen = by_lot[by_lot.turns == 0]
        before, boards = boards, boards.copy()
        boards[chosen.rows] = chosen.boards


def _in_rounds(
    puzzle: Puzzle, like: Board | None, source: np.random.PCG64, draw: _Draw
) -> Iterator[Board]:
    count = _FIRST_ROUND
    while True:
        states = draw(count)
        yield from puzzle.boards(puzzle.named(states, like, source.random_raw(states.shape)))
        count = min(8 * count, _LARGEST_ROUND)


def _uniform_draw(puzzle: Puzzle, source: np.random.PCG64, catalog: Catalog) -> _Draw:
    if puzzle.mixes_freely:
        has_unsolved = puzzle.arrangements != len(puzzle.goal_boards())
        draw = partial(_permuted, puzzle, source)
    else:
        table = catalog.require(puzzle, "no rule tells which boards can be solved, so a deal")
        if not table.layers:
            raise NoGoalsError
        has_unsolved = len(table.layers) > 1
        draw = partial(draw_with_repeats, table, range(1, len(table.layers)), source)
    if not has_unsolved:
        raise InputError("there is nothing to deal: every solvable board is already solved")
    return draw


def _permuted(puzzle: Puzzle, source: np.random.PCG64, count: int) -> Array:
    lots = source.random_raw((count, puzzle.size.cells))
    boards: Array = puzzle.goal_boards()[0][lots.argsort(axis=1, kind="stable")]
    unsolved: Array = boards[~puzzle.are_goals(boards)]
    return unsolved


def _walked(puzzle: Puzzle, goals: Array, steps: int, source: np.random.PCG64, count: int) -> Array:
    starts = goals[source.random_raw(count) % len(goals)]
    walks = random_walks(puzzle, starts, source, undoing=False)
    for _ in range(steps):
        next(walks)
    return next(walks)
