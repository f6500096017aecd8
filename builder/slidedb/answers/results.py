"""Records as objects: a `Solution` for each path, or the error that takes its place."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from slidedb.answers.questions import Answers, QuestionBatch
from slidedb.answers.solving import Solving
from slidedb.errors import SlideDBError, UnreachableBoardError
from slidedb.notation.move_columns import read_moves
from slidedb.notation.numbering import Numbering
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import Board, goal_label
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Convention, Metric

Result = TypeVar("Result")
Record = dict[str, Any]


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
    _numbering: Numbering | None = field(default=None, repr=False, compare=False)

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
        puzzle, start = puzzle_of(self.goal, self.metric), stack([self.board], self.board.size)
        settings = Settings.of(convention=self.convention)
        moves = self.moves
        if self._numbering and self.convention == "number":
            moves = tuple(str(self._numbering.ours(int(tile))) for tile in moves)
        written = read_moves(puzzle, [moves], np.zeros(1, int), start, settings)
        return puzzle.boards(puzzle.boards_along(start, written.moves))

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
    doubt = f", not proven shortest (at least {lower_bound} are needed)" if lower_bound else ""
    count = "1 move" if len(moves) == 1 else f"{len(moves)} moves"
    return f"{count}{doubt}: {' '.join(moves) or 'this is the goal'}"


def results(
    batch: QuestionBatch, answers: Answers, make: Callable[[Record], Result]
) -> Iterator[Result | SlideDBError]:
    """For each record, its error, or what `make` gives once `board` and `goal` are boards."""
    for row, record in zip(answers.rows.tolist(), answers.records.to_pylist(), strict=True):
        if record["error"] is not None:
            yield answers.errors[row]
        else:
            record["board"], record["goal"] = batch.asked[row]
            yield make(record)


def solutions(solving: Solving, batch: QuestionBatch) -> Iterator[Solution | SlideDBError]:
    for answers in solving(batch):
        for row, found in zip(
            answers.rows.tolist(), results(batch, answers, _solution_of), strict=True
        ):
            if row in answers.numberings and isinstance(found, Solution):
                yield replace(found, _numbering=answers.numberings[row])
            else:
                yield found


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
