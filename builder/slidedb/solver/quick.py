"""A valid path for any reachable board, with no promise that it is shortest. It needs no numba."""

from slidedb.dataset.read.memory import memory_table
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.estimates import manhattan
from slidedb.puzzle.moves import opposite
from slidedb.puzzle.sequences import move_of_code
from slidedb.solver.beam import beam_path
from slidedb.solver.placing import Placing

MAX_QUICK_CELLS = 400

_TABLE_CELLS = 9
_BEAM_CELLS = 25
_BEAM_WIDTH = 1500
_NEAR = 60  # a Manhattan distance that a beam can often close on a board of any size


def quick_path(board: Board, goal: Board) -> list[str]:
    """Edges are placed until a table can finish. A beam search, from where it can cope, may win."""
    placing = Placing(board, goal)
    shortcuts: list[tuple[list[str], Board, Board, int]] = []  # opening, start, end, most moves
    gap = int(manhattan(stack([board], board.size), goal)[0])
    if board.size.cells > _BEAM_CELLS and gap <= _NEAR:
        shortcuts.append(([], board, goal, 3 * gap + 30))
    while placing.open_cells.size > _BEAM_CELLS:
        placing.place_edge()
    shortcuts.append((placing.moves.copy(), *placing.rest(), 10 * _BEAM_CELLS))
    while placing.open_cells.size > _TABLE_CELLS:
        placing.place_edge()
    rest, its_goal = placing.rest()
    ending = memory_table(Puzzle(its_goal)).paths(stack([rest], rest.size))[1]
    best = _without_undoing([*placing.moves, *map(move_of_code, ending.codes.tolist())])
    for opening, start, end, most in shortcuts:
        found = beam_path(start, end, _BEAM_WIDTH, min(most, len(best) - len(opening) - 1))
        if found is not None:
            return _without_undoing(opening + found)
    return best


def _without_undoing(moves: list[str]) -> list[str]:
    kept: list[str] = []
    for move in moves:
        if kept and kept[-1] == opposite(move):
            kept.pop()
        else:
            kept.append(move)
    return kept
