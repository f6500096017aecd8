"""The replies as `/docs` describes them. The routes send plain data, which no model slows down."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from slidedb.puzzle.board import Rules
from slidedb.puzzle.moves import Convention, Metric


def _about(description: str, example: Any) -> Any:
    return Field(description=description, examples=[example])


_Board = Annotated[str, _about("Rows between slashes, in your own marks", "1 2 3/4 5 6/7 0 8")]
_Size = Annotated[str, _about("Rows x columns", "3x3")]
_Goal = Annotated[str, _about("A name or a picture, which can be sent back as `goal`", "last")]
_Metric = Annotated[Metric, _about("What counts as one move", "single")]
_Rules = Annotated[Rules, _about("Left out for the classic puzzle", "tiles")]
_Reachable = Annotated[bool, _about("Whether any moves lead to the goal", True)]
_Distance = Annotated[
    int | None, _about("The fewest moves to the goal. Null if unreachable, or not proven", 1)
]
_LowerBound = Annotated[int | None, _about("No path is shorter", 1)]


class _Reply(BaseModel):
    """A field that has a default may be left out."""

    model_config = ConfigDict(extra="forbid")


class Move(_Reply):
    """A legal move, and where it leads."""

    move: Annotated[str, _about("The blank's way, or a piece and its route, as in `B:DL`", "R")]
    tile: Annotated[int, _about("The farthest tile that slides. Not for blocks or cars", 8)]
    board: Annotated[str, _about("After the move", "1 2 3/4 5 6/7 8 0")]
    distance: Annotated[int | None, _about("Of that board. Null if unreachable, or not proven", 0)]


class Position(_Reply):
    """A board, with the value of each move."""

    board: _Board
    size: _Size
    goal: _Goal
    goal_board: Annotated[str, _about("The goal as a picture", "1 2 3/4 5 6/7 8 0")]
    metric: _Metric
    rules: _Rules = "tiles"
    reachable: _Reachable
    distance: _Distance
    moves: Annotated[list[Move], Field(description="Every legal move, best first")]
    lower_bound: _LowerBound
    upper_bound: Annotated[int | None, _about("The length of the best path that is known", 1)]
    reason: Annotated[str | None, _about("Why the board is unreachable", None)]
    fix: Annotated[str | None, _about("A solvable board that differs by one swap", None)]
    pieces: Annotated[
        list[list[int]],
        _about("Each piece's cells, row by row from 0. Left out for the classic puzzle", [[0, 1]]),
    ] = []


class Sample(_Reply):
    """A board with a shortest path."""

    board: _Board
    size: _Size
    goal: _Goal
    rules: _Rules = "tiles"
    reachable: _Reachable
    distance: _Distance
    moves: Annotated[str | None, _about("The path, with spaces between its moves", "R")]
    metric: _Metric
    convention: Annotated[Convention, _about("What a move names", "blank")]


class Solution(Sample):
    """A board with a path."""

    length: Annotated[int | None, _about("Of the path. Only with `fast`", 1)] = None
    optimal: Annotated[bool | None, _about("Whether it is proven. Only with `fast`", True)] = None
    lower_bound: _LowerBound
    error: Annotated[str | None, _about("Why a reachable board has no path here", None)]
    plain: Annotated[str | None, _about("The same for a player. Only with an error", None)] = None
    line: Annotated[None, _about("Null, as the board came from no file", None)]


class Deal(_Reply):
    """A board that can be solved."""

    board: _Board


class Histogram(_Reply):
    """How the arrangements of the pieces are spread."""

    layers: Annotated[
        list[int] | None,
        _about("How many lie at each distance. Null with no whole table", [1, 2, 2, 2, 2, 2, 1]),
    ]
    unreachable: Annotated[int | None, _about("How many cannot be won. Null if unknown", 12)]


class Error(_Reply):
    """Why there is no answer."""

    error: Annotated[str, Field(description="For programmers")]
    plain: Annotated[str, Field(description="For players, with advice that they can take")]


_ERRORS = {
    400: (
        "Bad input, or a puzzle past the service's limits",
        "8 cells could be 2x4 or 4x2: pass size=",
        "8 cells could be 2x4 or 4x2: put / between the rows",
    ),
    403: (
        "The request came from a page of another site",
        "this server does not allow requests from other origins: see its --allow-origin",
        "this server does not answer the pages of other sites",
    ),
    500: (
        "A damaged dataset, or a fault in the service",
        "the service failed: see its log",
        "something went wrong on the server. Tell whoever runs it",
    ),
    503: (
        "Too much hard work is waiting",
        "too many hard boards are waiting: try again shortly",
        "the server is busy. Try again in a moment",
    ),
}


def responses(model: Any) -> dict[int | str, dict[str, Any]]:
    """Of a route that answers with this model."""
    described: dict[int | str, dict[str, Any]] = {200: {"model": model}}
    for status, (description, error, plain) in _ERRORS.items():
        content = {"application/json": {"example": {"error": error, "plain": plain}}}
        described[status] = {"model": Error, "description": description, "content": content}
    return described


def without_validation_errors(openapi: dict[str, Any]) -> dict[str, Any]:
    """FastAPI describes a status 422, where the service sends 400."""
    for path in openapi["paths"].values():
        path["get"]["responses"].pop("422", None)
    for name in ("HTTPValidationError", "ValidationError"):
        openapi["components"]["schemas"].pop(name, None)
    return openapi
