"""A dataset as a heuristic: its distances are the estimates, as a pattern database's are."""

import numpy as np

from slidedb.analysis.heuristic.estimators import Estimator
from slidedb.dataset.read.table import BEYOND_DEPTH, UNREACHABLE, Table
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.rules import Puzzle
from slidedb.wording import option


def pattern_estimator(name: str, pattern: Table, puzzle: Puzzle) -> Estimator:
    """For the boards of `puzzle`. The goals need not agree: the test will show what that costs."""
    marked = _marked_as(pattern.puzzle, puzzle)
    _require_fit(name, pattern.puzzle, puzzle, marked)

    def estimate(boards: Array) -> Array:
        distances = pattern.distances(puzzle.relabelled(boards, marked))
        stuck = boards[distances == UNREACHABLE]
        if len(stuck):
            raise InputError(
                f"the dataset {name} has no estimate for the board {puzzle.boards(stuck[:1])[0]}, "
                f"which cannot reach its goal, {pattern.puzzle.goal}"
            )
        distances[distances == BEYOND_DEPTH] = len(pattern.layers)  # it is at least so far
        return distances

    return Estimator(name, estimate, whole_type=np.int16)


def _marked_as(pattern: Puzzle, puzzle: Puzzle) -> Puzzle:
    """A dataset letters blocks and cars in its own way, while a tile's number is its meaning."""
    if puzzle.goal.rules == "tiles" or pattern.goal.rules != puzzle.goal.rules:
        return puzzle
    theirs = puzzle_of(pattern.goal, puzzle.metric)
    return theirs if theirs.standard == puzzle.standard else puzzle


def _require_fit(name: str, pattern: Puzzle, puzzle: Puzzle, marked: Puzzle) -> None:
    refusal = f"the dataset {name} cannot estimate {puzzle}: "
    if pattern.size != puzzle.size:
        raise InputError(refusal + "it needs " + option("size", str(pattern.size)))
    if pattern.goal.rules != puzzle.goal.rules:
        raise InputError(refusal + f"its rules are {pattern.goal.rules}")
    example = marked.goal_boards()[:1]
    if not pattern.holds(example)[0]:
        misfit = pattern.misfit(puzzle.boards(example)[0])
        raise InputError(refusal + f"its goal is {pattern.goal}, and {misfit}")
