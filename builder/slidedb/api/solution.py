"""A proven shortest path."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from slidedb.answers.oracle import Found, Oracle
from slidedb.errors import SlideDBError
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Convention, Metric, replay, spell

Request = tuple[Board, Puzzle, Convention]


@dataclass(frozen=True, slots=True)
class Solution:
    """`moves` lead from `board` to `goal`, and no fewer do. They are written in `convention`."""

    board: Board
    goal: Board
    metric: Metric
    convention: Convention
    moves: tuple[str, ...]
    solutions: int | None
    """With `all_paths`: the number of shortest paths."""
    paths: tuple[tuple[str, ...], ...] | None = field(repr=False)
    """With `all_paths`: the shortest paths, or the first 10,000 of them."""
    _blank_moves: tuple[str, ...] = field(repr=False)

    @property
    def distance(self) -> int:
        """The number of moves."""
        return len(self.moves)

    @property
    def boards(self) -> list[Board]:
        """Every board along the way, from `board` to `goal`."""
        return replay(self.board, self._blank_moves)

    def __str__(self) -> str:
        if not self.moves:
            return "0 moves: this is the goal"
        return f"{self.distance} move{'s' * (self.distance > 1)}: {' '.join(self.moves)}"

    def _repr_html_(self) -> str:
        steps = "".join(
            f"<div>{board._repr_html_()}</div><div>{move}</div>"
            for board, move in zip(self.boards, (*self.moves, ""), strict=True)
        )
        style = "display:flex;flex-wrap:wrap;gap:.6em;align-items:center"
        return f'<p>{self} (convention: {self.convention})</p><div style="{style}">{steps}</div>'


def solutions(
    oracle: Oracle, requests: list[Request], all_paths: bool
) -> Iterator[Solution | SlideDBError]:
    """For each request in turn, its solution or the reason why it has none."""
    answers = oracle.paths([request[:2] for request in requests], all_paths)
    for (board, puzzle, convention), found in zip(requests, answers, strict=True):
        if not isinstance(found, Found):
            yield found
            continue
        moves = spell(board, found.moves, convention)
        paths = found.paths and tuple(spell(board, path, convention) for path in found.paths)
        yield Solution(
            board,
            puzzle.goal,
            puzzle.metric,
            convention,
            moves,
            found.solutions,
            paths,
            found.moves,
        )
