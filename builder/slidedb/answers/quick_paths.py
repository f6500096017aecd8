"""A path for every board: the shortest where that is cheap to prove, and otherwise a good one."""

from itertools import groupby

from slidedb.answers.oracle import Oracle
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.estimates import linear_conflict, manhattan
from slidedb.puzzle.moves import move_name
from slidedb.solver.optimal import Outcome
from slidedb.solver.quick import quick_path

_ALWAYS_CHEAP_CELLS = 16
_HOPELESS_GAP = 24  # between a path and the estimate, which a frugal search will not close


def quick_outcome(oracle: Oracle, board: Board, puzzle: Puzzle) -> Outcome:
    """Its path is proven shortest if it is as long as its lower bound."""
    boards, goal, size = stack([board], board.size), puzzle.goal, board.size
    table = oracle.table(puzzle)
    bound = len(table.layers) if table else 0  # the board is not in it
    if puzzle.metric == "multi":
        runs = tuple(
            move_name(way, len(list(run))) for way, run in groupby(quick_path(board, goal))
        )
        steps = -(-int(manhattan(boards, goal)[0]) // (max(size.rows, size.cols) - 1))
        return Outcome((runs,), 1, max(bound, steps), 0)
    bound, path = max(bound, int(linear_conflict(boards, goal)[0])), None
    if size.cells > _ALWAYS_CHEAP_CELLS:
        path = quick_path(board, goal)
    if (path is None or len(path) - bound <= _HOPELESS_GAP) and not oracle.why_no_search(puzzle):
        ((outcome,),) = oracle.search([(board, goal)], frugal=True)
        if outcome.paths:
            return outcome
        bound = max(bound, outcome.lower_bound)
    path = quick_path(board, goal) if path is None else path
    return Outcome(
        (tuple(path),), 1, bound + (len(path) - bound) % 2, 0
    )  # all paths have one parity
