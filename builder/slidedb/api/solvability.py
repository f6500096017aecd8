"""Whether a board can be solved. For the classic puzzle it loads no other package."""

from slidedb.notation.numbering import parse_blank
from slidedb.notation.one_board import BoardLike, SizeLike, parse_board_and_goal
from slidedb.puzzle.board import Board, Rules
from slidedb.puzzle.classic.island import island


def is_solvable(
    board: BoardLike,
    goal: BoardLike = "last",
    *,
    size: SizeLike | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
) -> bool:
    """Whether any moves lead from the board to the goal. Raises `MalformedBoardError`.

    >>> is_solvable("1 2 3/4 5 6/8 7 0")
    False
    """
    if rules is None:
        start, end = parse_board_and_goal(board, goal, size, blank=parse_blank(blank))
        if type(start) is type(end) is Board:
            return island(start) == island(end)
    from slidedb.api.boards import check

    return check(board, goal, size=size, blank=blank, rules=rules).reachable
