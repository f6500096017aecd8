"""Whether a board can be solved, and why. Any size, with no dataset."""

from dataclasses import dataclass

from slidedb.notation.one_board import BoardLike, SizeLike, parse_board_and_goal
from slidedb.puzzle.board import Board
from slidedb.puzzle.goals import GOAL_NAMES, named_goal
from slidedb.puzzle.parity import inversions, island, swap_tiles


@dataclass(frozen=True)
class Check:
    """The outcome of `check`. It is true exactly when the board is reachable."""

    board: Board
    goal: Board
    reachable: bool
    inversions: int
    """The pairs of tiles that are out of numeric order, without the blank."""
    reason: str
    fix: Board | None
    """For an unreachable board, a solvable one that differs by a swap of two tiles."""
    reaches: tuple[str, ...]
    """The named goals that the board can reach."""

    def __bool__(self) -> bool:
        return self.reachable


def is_solvable(
    board: BoardLike, goal: BoardLike = "last", *, size: SizeLike | None = None
) -> bool:
    """Whether any moves lead from the board to the goal. Raises `MalformedBoardError`.

    >>> is_solvable("1 2 3/4 5 6/8 7 0")
    False
    """
    start, end = parse_board_and_goal(board, goal, size)
    return island(start) == island(end)


def check(board: BoardLike, goal: BoardLike = "last", *, size: SizeLike | None = None) -> Check:
    """`is_solvable` with the reason, a repair, and the goals that the board does reach.

    >>> result = check("1 3 4/8 0 2/7 6 5")
    >>> result.reachable, result.reaches, result.fix
    (False, ('spiral',), Board('1 3 4/8 0 2/7 5 6'))
    """
    start, end = parse_board_and_goal(board, goal, size)
    own, count = island(start), inversions(start)
    reachable = own == island(end)
    reaches = tuple(name for name in GOAL_NAMES if island(named_goal(name, start.size)) == own)
    fix = None if reachable else swap_tiles(start)
    return Check(start, end, reachable, count, _reason(start, count, end, reachable), fix, reaches)


def _reason(board: Board, count: int, goal: Board, reachable: bool) -> str:
    cols = board.size.cols

    def evidence(subject: Board, count: int) -> str:
        text, total = f"{count} inversion{'s' * (count != 1)}", count
        if cols % 2 == 0:
            row = subject.blank // cols + 1
            text, total = (
                f"{text} and the blank in row {row} from the top, making {count + row}",
                count + row,
            )
        return f"{text} ({'odd' if total % 2 else 'even'})"

    number = "the inversions are" if cols % 2 else "this sum is"
    verdict = "agree, so the goal can" if reachable else "differ, so the goal cannot"
    return (
        f"The board has {evidence(board, count)}, and the goal has "
        f"{evidence(goal, inversions(goal))}. With {cols} columns, no move changes whether "
        f"{number} odd or even. The two {verdict} be reached."
    )
