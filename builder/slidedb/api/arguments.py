"""From the loose arguments of the public functions to the types used inside."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import index
from typing import SupportsIndex, TypeVar

from slidedb.errors import InputError, SlideDBError
from slidedb.notation.board_cells import printed_or_key
from slidedb.notation.one_board import (
    BoardLike,
    SizeLike,
    named,
    parse_board,
    parse_board_and_goal,
    parse_goal,
    parse_metric,
    parse_size,
)
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle

_BATCH = 8192

Item = TypeVar("Item")
Result = TypeVar("Result")


def parse_puzzle(
    size: SizeLike | None, goal: BoardLike | None, metric: object, default: Puzzle | None = None
) -> Puzzle:
    """What is not given comes from `default`, or else is 3x3, `last` and `single`."""
    size, goal, metric = _with_defaults(size, goal, metric, default)
    return Puzzle(
        parse_goal(goal, None if size is None else parse_size(size)), parse_metric(metric)
    )


def question_reader(
    size: SizeLike | None, goal: BoardLike | None, metric: object, default: Puzzle | None = None
) -> Callable[[BoardLike], tuple[Board, Puzzle]]:
    """A function from a board to itself and its puzzle. The board may settle the size."""
    size, given_goal, metric = _with_defaults(size, goal, metric, default)
    known_size, known_metric = None if size is None else parse_size(size), parse_metric(metric)
    goal_settles_size = known_size is None and not named(given_goal)
    latest: Puzzle | None = None  # in a long file, nearly every board has the puzzle of the last

    def read(board: BoardLike) -> tuple[Board, Puzzle]:
        nonlocal latest
        if latest and not goal_settles_size:
            quick = printed_or_key(board, known_size) if type(board) is str else None
            start = quick or parse_board(board, known_size)
            if start.size is latest.goal.size or start.size == latest.goal.size:
                return start, latest
        start, end = parse_board_and_goal(board, given_goal, known_size)
        latest = Puzzle(end, known_metric)
        return start, latest

    return read


def many(boards: Iterable[Item]) -> Iterable[Item]:
    """Refuse a lone board, whose characters would each pass for a malformed one."""
    if isinstance(boards, str | bytes) or not isinstance(boards, Iterable):
        raise InputError('pass many boards, such as a list or a table\'s column ["board"]')
    return boards


def whole_number(value: SupportsIndex, name: str, least: int = 0) -> int:
    try:
        if index(value) >= least:
            return index(value)
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")


def attempt(parse: Callable[[Item], Result], item: Item) -> Result | SlideDBError:
    """The result, or the error in its place."""
    try:
        return parse(item)
    except InputError as error:
        return error


def around_errors(
    items: list[Item | SlideDBError], answer: Callable[[list[Item]], Iterable[Result]]
) -> Iterator[Result | SlideDBError]:
    """Answer the good items together, and keep each error in its place among the answers."""
    answers = iter(answer([item for item in items if not isinstance(item, SlideDBError)]))
    return (item if isinstance(item, SlideDBError) else next(answers) for item in items)


def only(answers: Iterable[Result | SlideDBError]) -> Result:
    """The one answer, raised if it is an error."""
    (answer,) = answers
    if isinstance(answer, SlideDBError):
        raise answer
    return answer


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Enough at a time for numpy to pay, and few enough that any number can be streamed."""
    iterator = iter(items)
    while batch := list(islice(iterator, _BATCH)):
        yield batch


def _with_defaults(
    size: SizeLike | None, goal: BoardLike | None, metric: object, default: Puzzle | None
) -> tuple[SizeLike | None, BoardLike, object]:
    if size is None and default:
        size = default.size
    if goal is None:
        goal = default.goal if default else "last"
    if metric is None:
        metric = default.metric if default else "single"
    return size, goal, metric
