"""Checking, solving and grading, with an object for each result.

Each function uses `dataset` if one is given, and then takes the size, goal and metric from it.
Otherwise it looks in the data folder, and failing that works the answer out.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from slidedb.analysis.grading import Accuracy, AccuracyCounter, Grade, grade_batch, grade_of
from slidedb.answers.checking import Check, check_one
from slidedb.answers.oracle import Oracle
from slidedb.answers.positions import Position, position_of
from slidedb.answers.results import Solution, only, results, solutions
from slidedb.api.arguments import checked
from slidedb.api.batches import solve_one
from slidedb.api.request import Request
from slidedb.dataset.spec import PathLike
from slidedb.errors import SlideDBError
from slidedb.notation.answer_text import MovesLike
from slidedb.notation.board_cells import Order
from slidedb.notation.directions import DirectionsLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.puzzle.board import Rules
from slidedb.puzzle.moves import Convention, Metric
from slidedb.records.read.entries import Row, faulty_row, gather, row_of
from slidedb.records.read.frames import is_frame
from slidedb.records.read.replies import with_replies_as_moves
from slidedb.records.read.sources import many, read_values
from slidedb.runtime.progress import Progress


def check(
    board: BoardLike,
    goal: BoardLike = "last",
    *,
    size: SizeLike | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
) -> Check:
    """`is_solvable` with the reason, a repair, and the goals that the board does reach.

    >>> result = check("1 3 4/8 0 2/7 6 5")
    >>> result.reachable, result.reaches, result.fix
    (False, ('spiral',), Board('1 3 4/8 0 2/7 5 6'))
    """
    request = Request.of(locals())
    with request.oracle() as oracle:
        return check_one(oracle, request.question(board).only())


@checked
def solve(
    board: BoardLike,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    all_paths: bool = False,
    timeout: float | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    order: Order = "rows",
    fast: bool = False,
    blank: int | None = None,
    rules: Rules | None = None,
    memory: int | str | None = None,
) -> Solution:
    """A proven shortest path from the board to the goal, which defaults to `last`.

    With `fast`, any board up to 20x20 gets a path at once, and `optimal` says if it is proven.

    Raises `MalformedBoardError`, `UnreachableBoardError`, `SolveTimeoutError` after `timeout`
    seconds of search, and where no means can answer `BeyondDepthError`, `MissingDatasetError` or
    `MissingExtraError`.

    >>> print(solve("1 3 4/8 0 2/7 6 5", goal="spiral"))
    4 moves: R U L D
    """
    return solve_one(board, Request.of(locals()))


@checked
def solve_many(
    boards: Iterable[BoardLike],
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    all_paths: bool = False,
    timeout: float | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    fast: bool = False,
    blank: int | None = None,
    rules: Rules | None = None,
    memory: int | str | None = None,
) -> Iterator[Solution | SlideDBError]:
    """`solve` for each board in turn, streamed and on all cores. Errors are yielded, not raised.

    >>> [type(answer).__name__ for answer in solve_many(["123456708", "123456870"])]
    ['Solution', 'UnreachableBoardError']
    """
    request = Request.of(locals())
    settings = request.settings
    with request.oracle() as oracle:
        solving = request.solving(oracle)
        for entries in read_values(boards):
            yield from solutions(solving, entries.questions(settings))


@checked
def grade(
    board: BoardLike,
    moves: MovesLike | Solution,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    timeout: float | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    directions: DirectionsLike | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
    memory: int | str | None = None,
) -> Grade:
    """Judge an answer. A wrong one is a result; only a board with no known distance raises.

    >>> result = grade("1 2 3/4 5 6/0 7 8", "up, down, right, right")
    >>> result.verdict, result.length, result.distance, result.first_wasted
    ('longer', 4, 2, 1)
    """
    return only(_grades([(board, moves)], Request.of(locals())))


@checked
def grade_many(
    answers: Iterable[tuple[BoardLike, MovesLike | Solution]],
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    timeout: float | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    directions: DirectionsLike | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
    memory: int | str | None = None,
) -> Iterator[Grade | SlideDBError]:
    """`grade` for each pair of a board and its moves, streamed. Errors are yielded, not raised.

    >>> [result.verdict for result in grade_many([("123456708", "R"), ("123456708", "D")])]
    ['optimal', 'illegal']
    """
    return _grades(answers, Request.of(locals()))


def accuracy(grades: Iterable[Grade | SlideDBError] | pa.Table) -> list[Accuracy]:
    """How many answers were right at each distance, with the unreachable boards last.

    >>> accuracy(grade_many([("123456708", "R"), ("123456708", "D")]))
    [Accuracy(distance=1, answers=2, correct=1, optimal=1)]
    """
    counter = AccuracyCounter()
    if isinstance(grades, pa.Table):
        counter.add_records(grades)
    else:
        counter.add_grades(many(grades))
    return counter.by_distance()


@checked
def explore(
    board: BoardLike,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
) -> Position:
    """The board's distance, and the distance after each legal move, best first. Up to 20x20.

    It never searches for long: a board that is too hard gets bounds in place of distances.

    >>> [(move.tile, move.distance) for move in explore("123456708").moves]
    [(8, 0), (5, 2), (7, 2)]
    """
    request = Request.of(locals())
    question = request.question(board).only()
    return position_of(Oracle(request.catalog, frugal=True), question)


def _grades(answers: Iterable[Any], request: Request) -> Iterator[Grade | SlideDBError]:
    settings = request.settings
    if is_frame(answers):
        batches = with_replies_as_moves(read_values(answers), request.reading)
    else:
        batches = gather(map(_row_of_pair, many(answers)))
    with request.oracle() as oracle:
        for entries in batches:
            batch, moves = entries.answered(settings)
            yield from results(batch, grade_batch(oracle, batch, moves), grade_of)


def _row_of_pair(pair: Any) -> Row:
    try:
        board, moves = [] if isinstance(pair, str | Mapping) else list(pair)
    except (TypeError, ValueError):
        return faulty_row(0, f"this {type(pair).__name__} is not a pair of a board and its moves")
    if isinstance(moves, Solution) and moves._numbering and moves.convention == "number":
        # Its tiles have the numbers of another call, and its boards mean the same in any.
        return row_of(0, {"board": board, "moves": moves.boards, "convention": moves.convention})
    if isinstance(moves, Solution):
        return row_of(0, {"board": board, "moves": moves.moves, "convention": moves.convention})
    return row_of(0, {"board": board, "moves": moves})
