"""Records as the objects that `check` and `solve` return."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from slidedb.answers.questions import Answers
from slidedb.errors import SlideDBError, UnreachableBoardError
from slidedb.notation.move_text import blank_move
from slidedb.notation.one_board import parse_goal, parse_size
from slidedb.puzzle.board import Board, board_of_stored
from slidedb.puzzle.goals import goal_label
from slidedb.puzzle.moves import Convention, Metric, slide

Result = TypeVar("Result")
Record = dict[str, Any]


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


@dataclass(frozen=True, slots=True)
class Solution:
    """`moves` lead from `board` to `goal`, and if it is `optimal` no fewer do.

    They are written in `convention`.
    """

    board: Board
    goal: Board
    metric: Metric
    convention: Convention
    moves: tuple[str, ...]
    solutions: int | None
    """With `all_paths`: the number of shortest paths."""
    paths: tuple[tuple[str, ...], ...] | None = field(repr=False)
    """With `all_paths`: the shortest paths, or the first 10,000 of them."""
    lower_bound: int = field(default=0, repr=False, compare=False)
    """No path is shorter."""
    optimal: bool = field(default=True, repr=False, compare=False)
    """Whether it is proven shortest, as it always is without `fast`."""

    @property
    def length(self) -> int:
        """The number of moves."""
        return len(self.moves)

    @property
    def distance(self) -> int | Any:
        """The fewest moves: its length, or None if it is not proven shortest."""
        return len(self.moves) if self.optimal else None

    @property
    def boards(self) -> list[Board]:
        """Every board along the way, from `board` to `goal`."""
        size, cells, boards = self.board.size, list(self.board.cells), [self.board]
        for move in self.moves:
            slide(cells, size, boards[-1].blank, blank_move(cells, size, move, self.convention))
            boards.append(Board(size, tuple(cells)))
        return boards

    def __str__(self) -> str:
        return moves_in_words(self.moves, self.lower_bound if not self.optimal else None)

    def _repr_html_(self) -> str:
        steps = "".join(
            f"<div>{board._repr_html_()}</div><div>{move}</div>"
            for board, move in zip(self.boards, (*self.moves, ""), strict=True)
        )
        style = "display:flex;flex-wrap:wrap;gap:.6em;align-items:center"
        return f'<p>{self} (convention: {self.convention})</p><div style="{style}">{steps}</div>'


def moves_in_words(moves: Sequence[str], lower_bound: int | None = None) -> str:
    doubt = f", not proven shortest (at least {lower_bound} are needed)" * bool(lower_bound)
    count = f"{len(moves)} move{'s' * (len(moves) != 1)}"
    return f"{count}{doubt}: {' '.join(moves) or 'this is the goal'}"


def results(answers: Answers, make: Callable[[Record], Result]) -> Iterator[Result | SlideDBError]:
    """For each record, its error, or what `make` gives once `board` and `goal` are boards."""
    for row, record in zip(answers.rows.tolist(), answers.records.to_pylist(), strict=True):
        if record["error"] is not None:
            yield answers.errors[row]
        else:
            record["goal"] = goal = _goal(record["goal"], record["size"])
            record["board"] = board_of_stored(record["board"], goal.size)
            yield make(record)


def check_of(record: Record) -> Check:
    return Check(
        board=record["board"],
        goal=record["goal"],
        reachable=record["reachable"],
        inversions=record["inversions"],
        reason=record["reason"],
        fix=record["fix"] and board_of_stored(record["fix"], record["board"].size),
        reaches=tuple(record["reaches"]),
    )


def solutions(pieces: Iterator[Answers]) -> Iterator[Solution | SlideDBError]:
    return chain.from_iterable(results(answers, _solution_of) for answers in pieces)


def _solution_of(record: Record) -> Solution | UnreachableBoardError:
    board, goal, paths = record["board"], record["goal"], record.get("paths")
    if not record["reachable"]:
        return UnreachableBoardError(f"no moves lead from {board} to the goal {goal_label(goal)}")
    return Solution(
        board=board,
        goal=goal,
        metric=record["metric"],
        convention=record["convention"],
        moves=tuple(record["moves"].split()),
        solutions=record.get("solutions"),
        paths=paths and tuple(tuple(path.split()) for path in paths),
        lower_bound=record["lower_bound"] or record["distance"],
        optimal=record["distance"] is not None,
    )


def only(found: Iterator[Result | SlideDBError]) -> Result:
    """The one result, raised if it is an error."""
    (result,) = found
    if isinstance(result, SlideDBError):
        raise result
    return result


@lru_cache(maxsize=64)
def _goal(goal: str, size: str) -> Board:
    return parse_goal(goal, parse_size(size))
