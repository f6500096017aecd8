"""What fixes the meaning of a board and its moves: size, goal, metric and convention."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar, cast, get_args

from slidedb.errors import InputError, MalformedBoardError, message_of
from slidedb.notation.block_text import marked_cells, other_rules, read_blocks
from slidedb.notation.board_cells import Expected, Order, agreed_size
from slidedb.notation.board_text import excerpt
from slidedb.notation.directions import Directions
from slidedb.notation.numbering import Numbering, parse_blank
from slidedb.notation.one_board import (
    BoardLike,
    as_block_text,
    goal_kind,
    named,
    parse_board,
    parse_board_and_goal,
    parse_goal,
    parse_size,
    written_numbering,
)
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.blocks.pieces import Blocks
from slidedb.puzzle.board import ANY, MARKS, WALL, Board, Rules, Size
from slidedb.puzzle.kinds import METRICS, PICTURES, puzzle_of
from slidedb.puzzle.moves import Convention, Metric
from slidedb.puzzle.one_blank import OneBlankPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.wording import Audience, online, option

Choice = TypeVar("Choice", bound=str)

SETTINGS = ("size", "goal", "metric", "convention", "rules")
RENUMBERED = "renumbered"
STATED = (*SETTINGS, RENUMBERED)  # what a row or a heading may say of its boards


class _Usual(str):
    """It reads as `single`, the usual metric of tiles, but leaves other rules their own."""


USUAL_METRIC = cast(Metric, _Usual("single"))


@dataclass(frozen=True)
class Settings:
    """The goal stays as it was given, since a board may have to settle its size."""

    size: Size | None
    goal: BoardLike
    metric: Metric
    convention: Convention
    order: Order
    audience: Audience = "python"  # of the errors and notes in the records
    blank: int | None = None
    renumbered: Numbering | None = None  # of a record: its board is ours, and its moves the user's
    directions: Directions | None = None
    rules: Rules = "tiles"
    is_usual_metric: bool = False  # whether it was left to the rules, which a row may change
    in_tags: bool = False  # whether the answers were asked for in <answer> tags

    @classmethod
    def of(
        cls,
        size: Any = None,
        goal: Any = None,
        metric: object = None,
        convention: object = "blank",
        default: Puzzle | None = None,
        order: object = "rows",
        audience: Audience = "python",
        blank: object = None,
        renumbered: object = None,
        directions: Any = None,
        rules: object = None,
    ) -> Self:
        """What is not given comes from `default`, or else is `last` and `single`."""
        if rules is None:
            owner = default.goal if default else goal
            rules = owner.rules if isinstance(owner, Board) else "tiles"
        kind = choose(rules, get_args(Rules), "rules")
        if default and default.goal.rules != kind:
            raise InputError(f"the dataset is for {default.goal.rules}: drop " + option("rules"))
        if goal is None:
            goal = default.goal if default else "last"
        if metric is USUAL_METRIC:
            metric = None
        is_usual_metric = metric is None and default is None
        if metric is None:
            metric = default.metric if default else METRICS[kind][0]
        if size is None and default:
            size = default.size
        return cls(
            size=None if size is None else parse_size(size),
            goal=goal,
            metric=choose(
                metric, METRICS[kind], "metric" if kind == "tiles" else f"metric for {kind}"
            ),
            convention=choose(convention, get_args(Convention), "move convention"),
            order=choose(order, get_args(Order), "order"),
            audience=audience,
            blank=parse_blank(blank),
            renumbered=None if renumbered is None else Numbering.stated(renumbered),
            directions=None if directions is None else Directions.of(directions),
            rules=kind,
            is_usual_metric=is_usual_metric,
        )

    def overridden(self, own: Mapping[str, Any]) -> Self:
        """With what a row says of itself."""
        merged = vars(self) | dict(own)
        del merged["in_tags"]  # no row says that
        if merged.pop("is_usual_metric") and "metric" not in own:
            merged["metric"] = None
        if RENUMBERED in own and "goal" in own:  # nothing is left in the user's numbers
            merged["blank"] = None
        return self.of(**merged)

    def puzzle(self, board: BoardLike | None = None) -> Puzzle:
        """The puzzle. A `board` gives the pieces and the walls. With none, the size is 3x3."""
        if board is not None:
            return puzzle_of(self.read(board)[1], self.metric)
        if self.rules != "tiles":
            return puzzle_of(self._goal_of_blocks(), self.metric)
        return puzzle_of(parse_goal(self.goal, self.size, self.blank), self.metric)

    def check_goal(self) -> None:
        """Make a bad goal one error, and not one for each board. A flat one waits for its size."""
        is_name = isinstance(self.goal, str) and not re.search(r"[\d?]", self.goal)
        if self.rules != "tiles":
            if self.size or named(self.goal):
                self._picture_of_blocks(self.size)
        elif self.size or is_name:
            self.puzzle()

    def read(self, board: Any) -> tuple[Board, Board]:
        """The board and its goal."""
        if self.rules != "tiles":
            return self._read_blocks(board)
        if isinstance(board, Blocks):
            raise MalformedBoardError(
                f"this is a board of {board.rules}: pass " + option("rules", board.rules)
            )
        if self.renumbered:
            board = parse_board(board, self.size)
        elif not isinstance(board, str) and self.blank is None and not named(self.goal):
            board = self._with_marks(board)
        try:
            start, end = parse_board_and_goal(board, self.goal, self.size, self.order, self.blank)
            if type(start) is not Board or type(end) is not Board:  # which check themselves
                self._require_fit(start, end)
        except MalformedBoardError as error:
            # The rules are never guessed, but the board may be meant for others.
            advice = ""
            with suppress(MalformedBoardError):
                advice = other_rules(as_block_text(board))
            lead = "read as tiles, " if advice else ""
            raise MalformedBoardError(lead + message_of(error) + advice) from None
        return start, end

    @property
    def is_classic(self) -> bool:
        """Whether nothing but a board's own walls could make the puzzle any other."""
        return self.rules == "tiles" and goal_kind(self.goal, self.blank) is Board

    def _with_marks(self, board: Any) -> Any:
        """Against a picture, a wall and `?` may be the numbers that `Board.cells` has for them."""
        marked = marked_cells(board, {WALL: MARKS[WALL], ANY: MARKS[ANY]})
        return board if not isinstance(marked, list) or self.is_classic else marked

    def _read_blocks(self, value: Any) -> tuple[Board, Board]:
        if self.blank:
            raise InputError(f"{self.rules} have . or 0 for an empty cell: drop " + option("blank"))
        board = self._blocks(value, self.size)
        picture = self._picture_of_blocks(board.size)
        if picture is None:
            return board, board.usual_goal()
        if picture.pieces:  # a whole puzzle's, such as a dataset's, whose marks may not be ours
            with suppress(MalformedBoardError):
                usual = board.usual_goal()
                if puzzle_of(usual).standard == puzzle_of(picture).standard:
                    return board, usual
        return board, board.goal_from(picture)

    def _goal_of_blocks(self) -> Blocks:
        """With no board, the goal has all the pieces."""
        picture = self._picture_of_blocks(self.size)
        if picture is None:
            lack = f"{self.rules} need a " + option("board") + " that shows the pieces"
            raise InputError(online(lack, player=f"paste a board of {self.rules} first"))
        return picture if picture.pieces else picture.goal_from(picture)

    def _picture_of_blocks(self, size: Size | None) -> Blocks | None:
        """The goal as it was written, or None for the usual one."""
        if name := named(self.goal):
            if name != "last":
                raise InputError(f"{self.rules} have no goal named {name}: give a picture")
            return None
        try:
            return self._blocks(self.goal, size, is_goal=True)
        except MalformedBoardError as error:
            raise MalformedBoardError("the goal is wrong: " + message_of(error)) from None

    def _blocks(self, value: Any, size: Size | None, is_goal: bool = False) -> Blocks:
        kind = PICTURES[self.rules]
        source = "the board" if is_goal and not self.size else "the size expected"
        if type(value) is kind and isinstance(value, Blocks):
            agreed_size(value.size, size, source)
            return value
        if value is None:
            raise MalformedBoardError("there is no board")
        text = str(value) if isinstance(value, Board) else as_block_text(marked_cells(value))
        return read_blocks(text, Expected(size, source, self.order, kind), is_goal)

    def _require_fit(self, board: Board, goal: Board) -> None:
        if type(goal) is Board:
            raise MalformedBoardError(f"the board has walls, and the goal, {goal}, has none")
        puzzle = puzzle_of(goal, self.metric)
        if not puzzle.holds(stack([board], board.size))[0]:
            raise MalformedBoardError(puzzle.misfit(board))
        self.require_move_names(board, puzzle)

    def require_move_names(self, board: Board, puzzle: Puzzle) -> None:
        """For a picture, whose tiles may be too much alike for the convention."""
        if self.convention == "number" and isinstance(puzzle, OneBlankPuzzle):
            tiles = [cell for cell in board.cells if cell != WALL]
            if ANY in tiles or len(set(tiles)) < len(tiles):
                raise MalformedBoardError(
                    "the board's tiles repeat, so a number names no move"
                    + online(": pass " + option("convention", "blank"), player="")
                )

    def numbering(self, board: Any, size: Size) -> Numbering | None:
        """The user's numbers for the tiles of a board that has been read, if they may differ."""
        if self.renumbered or self.blank is None:
            return self.renumbered
        for written in (board, self.goal):
            if not isinstance(written, Board) and not named(written):
                return written_numbering(written, self.blank)
        return Numbering(self.blank, first=0 if 0 < self.blank < size.cells else 1)


def choose(value: object, choices: tuple[Choice, ...], what: str) -> Choice:
    """One of the choices, in any letter case."""
    name = value.strip().lower() if isinstance(value, str) else f"<{type(value).__name__}>"
    if name not in choices:
        raise InputError(f"unknown {what} {excerpt(name)}: choose from {', '.join(choices)}")
    return choices[choices.index(name)]


def puzzle_asked(arguments: Mapping[str, Any]) -> Puzzle:
    """From the arguments, by name, of a function that takes a puzzle and no board to answer."""
    names = "size", "goal", "metric", "blank", "rules"
    given: dict[str, Any] = {name: arguments.get(name) for name in names}
    return Settings.of(**given).puzzle(arguments.get("board"))
