"""Whether a board can be solved. It loads no other package."""

from slidedb.notation.one_board import BoardLike, SizeLike, parse_board_and_goal
from slidedb.puzzle.parity import island


def is_solvable(
    board: BoardLike, goal: BoardLike = "last", *, size: SizeLike | None = None
) -> bool:
    """Whether any moves lead from the board to the goal. Raises `MalformedBoardError`.

    >>> is_solvable("1 2 3/4 5 6/8 7 0")
    False
    """
    start, end = parse_board_and_goal(board, goal, size)
    return island(start) == island(end)
