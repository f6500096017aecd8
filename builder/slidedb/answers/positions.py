"""A board with the value of each of its moves, as a tablebase gives it."""

from dataclasses import dataclass

import numpy as np

from slidedb.answers.checking import check_batch
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import read_questions
from slidedb.answers.results import check_of, only, results, solutions
from slidedb.answers.solving import Solving
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric, route, slide
from slidedb.puzzle.parity import island


@dataclass(frozen=True)
class Move:
    """A legal move of the blank. `tile` is the farthest that it slides."""

    move: str
    tile: int
    board: Board
    distance: int | None
    """That of the board that it leads to. None if that is unreachable, or unknown."""


@dataclass(frozen=True)
class Position:
    """The outcome of `explore`."""

    board: Board
    goal: Board
    metric: Metric
    reachable: bool
    distance: int | None
    """None if the board is unreachable, or too hard to prove."""
    moves: tuple[Move, ...]
    """Best first. Where the distance is unknown, the first starts a path of `upper_bound` moves."""
    lower_bound: int | None = None
    upper_bound: int | None = None
    reason: str | None = None
    fix: Board | None = None


def position_of(oracle: Oracle, board: Board, puzzle: Puzzle) -> Position:
    size, goal, metric = puzzle.size, puzzle.goal, puzzle.metric
    around = {}
    for move in (move for move in puzzle.moves if route(size, board.blank, move)):
        slide(cells := list(board.cells), size, board.blank, move)
        around[move] = Board(size, tuple(cells))

    def moves(distances: list[int], best: str = "") -> tuple[Move, ...]:
        listed = (
            Move(move, board.cells[after.blank], after, None if distance < 0 else distance)
            for (move, after), distance in zip(around.items(), distances, strict=True)
        )
        return tuple(
            sorted(listed, key=lambda m: (m.distance is None, m.distance or 0, m.move != best))
        )

    unknown, boards = [-1] * len(around), stack([board, *around.values()], size)
    if island(board) != island(goal):
        why = only(results(check_batch(read_questions([board], Settings.of(size, goal))), check_of))
        listed = moves(unknown)
        return Position(board, goal, metric, False, None, listed, reason=why.reason, fix=why.fix)
    table = oracle.table(puzzle)
    own, *others = table.distances(boards).tolist() if table else [-1, *unknown]
    if min(own, *others) >= 0:
        return Position(board, goal, metric, True, own, moves(others), own, own)
    question = read_questions([board], Settings.of(size, goal, metric))
    found = only(solutions(Solving(oracle, fast=True)(question)))
    if found.optimal and metric == "single":  # a move that does not get nearer gets farther
        ceilings = np.full(len(around), found.length - 1)
        nearer, errors = oracle.distances(puzzle, boards[1:], ceilings)
        others = [
            -1 if at in errors else int(d) if d >= 0 else found.length + 1
            for at, d in enumerate(nearer)
        ]
    listed = moves(others, "".join(found.moves[:1]))
    return Position(
        board, goal, metric, True, found.distance, listed, found.lower_bound, found.length
    )
