"""A board with the value of each of its moves, as a tablebase gives it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from slidedb.answers.checking import check_one
from slidedb.answers.known_paths import KnownPath, known_paths
from slidedb.answers.oracle import Oracle, raise_first
from slidedb.answers.questions import Questions
from slidedb.dataset.read.table import BEYOND_DEPTH, UNREACHABLE
from slidedb.puzzle.arrays import Array, marked
from slidedb.puzzle.board import Board
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.moves import Metric, Steps
from slidedb.puzzle.rules import Puzzle


@dataclass(frozen=True)
class Move:
    """A legal move. `tile` is the farthest that it slides."""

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


def position_of(oracle: Oracle, question: Questions) -> Position:
    puzzle, boards = question.puzzle, question.boards
    board, steps = puzzle.boards(boards)[0], puzzle.steps(boards)
    known = partial(Position, board, puzzle.goal, puzzle.metric)
    distances = _known_distances(oracle, puzzle, np.concatenate([boards, steps.boards]))
    own, around = int(distances[0]), distances[1:]
    if own == UNREACHABLE:
        why = check_one(oracle, question)
        moves = _moves(question, steps, around, own)
        return known(False, None, moves, reason=why.reason, fix=why.fix)
    if own >= 0:
        around[around == BEYOND_DEPTH] = own + 1  # they lie just past the table's depth limit
        return known(True, own, _moves(question, steps, around, own), own, own)
    unknown = around < 0
    if not unknown.all():  # the board itself lies just past it
        own = int(around[~unknown].min()) + 1
        if puzzle.alternates:  # a move that does not get nearer gets farther
            around[unknown] = own + 1
        return known(True, own, _moves(question, steps, around, own), own, own)

    path = _best_known(oracle, puzzle, board)
    length, is_first = len(path.codes), np.isin(steps.codes, path.codes[:1])
    if path.is_proven:
        around[is_first] = length - 1
        around[~is_first] = _nearer_or_farther(oracle, puzzle, steps.boards[~is_first], length)
    moves = _moves(question, steps, around, length, is_first)
    if length:
        known_paths.learn(puzzle, {board: path, moves[0].board: path.rest()})
    return known(True, length if path.is_proven else None, moves, path.lower_bound, length)


def _known_distances(oracle: Oracle, puzzle: Puzzle, boards: Array) -> Array:
    """Of a board, and then its neighbours. Only the classic puzzle may leave some unknown."""
    if isinstance(puzzle, ClassicPuzzle):
        return oracle.look_up(puzzle, boards)[0]
    oracle.table(puzzle, len(boards))  # all of them count towards working one out
    own, errors = oracle.distances(puzzle, boards[:1])
    raise_first(errors)
    if own[0] == UNREACHABLE:  # any move can be undone, so its neighbours are too
        return own.repeat(len(boards))
    around, errors = oracle.distances(puzzle, boards[1:])
    raise_first(errors)
    return np.concatenate([own, around])


def _best_known(oracle: Oracle, puzzle: Puzzle, board: Board) -> KnownPath:
    """For a board that is beyond any table."""
    if obstacle := oracle.why_no_search(puzzle, fast=True):
        raise obstacle
    earlier = known_paths.recall(puzzle, [board]).get(board)
    if earlier and earlier.is_proven:
        return earlier
    found = oracle.quick_path(puzzle, board)
    path = KnownPath(np.array(found.listed[0], np.int32), found.lower_bound)
    return earlier.improved(path) if earlier else path


def _nearer_or_farther(oracle: Oracle, puzzle: Puzzle, neighbours: Array, distance: int) -> Array:
    """The distances around a board at this one, where a short search can tell which they are."""
    ceiling = distance - 1 if puzzle.alternates else distance  # a run may get no nearer
    found, errors = oracle.distances(puzzle, neighbours, np.full(len(neighbours), ceiling))
    found[(found < 0) & ~marked(errors, len(found))] = distance + 1
    return found


def _moves(
    question: Questions, steps: Steps, distances: Array, own: int, is_first: Array | None = None
) -> tuple[Move, ...]:
    """The first of the path, then the nearest. An unknown distance ranks as the board's own."""
    puzzle, before = question.puzzle, question.boards[steps.rows]
    vacated = ((steps.boards == 0) & (before != 0)).argmax(axis=1)
    names, tiles = puzzle.move_names(before, steps.codes), question.boards[0, vacated].tolist()
    values = [None if distance < 0 else distance for distance in distances.tolist()]
    moves = list(map(Move, names, tiles, puzzle.boards(steps.boards), values))
    ranks = np.where(distances < 0, own, distances)
    if is_first is not None:
        ranks[is_first] = -1
    return tuple(moves[at] for at in np.argsort(ranks, kind="stable"))
