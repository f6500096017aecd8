"""What fixes the meaning of a board and its moves: size, goal, metric and convention."""

import re
from dataclasses import dataclass
from typing import Any, Self, TypeVar, get_args

from slidedb.errors import InputError
from slidedb.notation.board_cells import Order
from slidedb.notation.board_text import excerpt
from slidedb.notation.one_board import BoardLike, parse_board_and_goal, parse_goal, parse_size
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Convention, Metric

Choice = TypeVar("Choice", bound=str)

SETTINGS = ("size", "goal", "metric", "convention")


@dataclass(frozen=True)
class Settings:
    """The goal stays as it was given, since a board may have to settle its size."""

    size: Size | None
    goal: BoardLike
    metric: Metric
    convention: Convention
    order: Order

    @classmethod
    def of(
        cls,
        size: Any = None,
        goal: Any = None,
        metric: object = None,
        convention: object = "blank",
        default: Puzzle | None = None,
        order: object = "rows",
    ) -> Self:
        """What is not given comes from `default`, or else is `last` and `single`."""
        if goal is None:
            goal = default.goal if default else "last"
        if metric is None:
            metric = default.metric if default else "single"
        return cls(
            size=parse_size(size) if size is not None else default.size if default else None,
            goal=goal,
            metric=choose(metric, get_args(Metric), "metric"),
            convention=choose(convention, get_args(Convention), "move convention"),
            order=choose(order, get_args(Order), "order"),
        )

    def puzzle(self) -> Puzzle:
        """The puzzle, where there is no board to settle it. The size defaults to 3x3."""
        return Puzzle(parse_goal(self.goal, self.size), self.metric)

    def check_goal(self) -> None:
        """Make a bad goal one error, and not one for each board. A flat one waits for its size."""
        if self.size or (isinstance(self.goal, str) and not re.search(r"\d", self.goal)):
            self.puzzle()

    def read(self, board: Any) -> tuple[Board, Board]:
        """The board and its goal."""
        return parse_board_and_goal(board, self.goal, self.size, self.order)


def choose(value: object, choices: tuple[Choice, ...], what: str) -> Choice:
    """One of the choices, in any letter case."""
    name = value.strip().lower() if isinstance(value, str) else f"<{type(value).__name__}>"
    if name not in choices:
        raise InputError(f"unknown {what} {excerpt(name)}: choose from {', '.join(choices)}")
    return choices[choices.index(name)]
