"""Checking, solving and grading, with an object for each result.

Each function uses `dataset` if one is given, and then takes the size, goal and metric from it.
Otherwise it looks in the data folder, and failing that works the answer out.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from slidedb.analysis.grades import Accuracy, AccuracyCounter, Grade, grade_of
from slidedb.analysis.grading import grade_batch
from slidedb.answers.checking import check_batch
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import (
    read_questions,
)
from slidedb.answers.results import Check, Solution, check_of, only, results, solutions
from slidedb.answers.solving import Solving
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.errors import SlideDBError
from slidedb.notation.answer_text import MovesLike
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.moves import Convention, Metric
from slidedb.records.read.frames import is_frame
from slidedb.records.read.gathering import Row, faulty_row, gather, row_of
from slidedb.records.read.sources import many, read_values
from slidedb.runtime.progress import Progress, reporting


def check(board: BoardLike, goal: BoardLike = "last", *, size: SizeLike | None = None) -> Check:
    """`is_solvable` with the reason, a repair, and the goals that the board does reach.

    >>> result = check("1 3 4/8 0 2/7 6 5")
    >>> result.reachable, result.reaches, result.fix
    (False, ('spiral',), Board('1 3 4/8 0 2/7 5 6'))
    """
    answers = check_batch(read_questions([board], Settings.of(size, goal)))
    return only(results(answers, check_of))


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
) -> Solution:
    """A proven shortest path from the board to the goal, which defaults to `last`.

    With `fast`, any board up to 20x20 gets a path at once, and `optimal` says if it is proven.

    Raises `MalformedBoardError`, `UnreachableBoardError`, `SolveTimeoutError` after `timeout`
    seconds of search, and where no means can answer `BeyondDepthError`, `MissingDatasetError` or
    `MissingExtraError`.

    >>> print(solve("1 3 4/8 0 2/7 6 5", goal="spiral"))
    4 moves: R U L D
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle, order)
    with reporting(progress) as report:
        solving = Solving(Oracle(catalog, timeout, report), all_paths, fast=fast)
        return only(solutions(solving(read_questions([board], settings))))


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
) -> Iterator[Solution | SlideDBError]:
    """`solve` for each board in turn, streamed and on all cores. Errors are yielded, not raised.

    >>> [type(answer).__name__ for answer in solve_many(["123456708", "123456870"])]
    ['Solution', 'UnreachableBoardError']
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle)
    with reporting(progress) as report:
        solving = Solving(Oracle(catalog, timeout, report), all_paths, fast=fast)
        for entries in read_values(boards):
            yield from solutions(solving(entries.questions(settings)))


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
) -> Grade:
    """Judge an answer. A wrong one is a result; only a board with no known distance raises.

    >>> result = grade("1 2 3/4 5 6/0 7 8", "up, down, right, right")
    >>> result.verdict, result.length, result.distance, result.first_wasted
    ('longer', 4, 2, 1)
    """
    grades = grade_many(
        [(board, moves)], goal, size=size, metric=metric, convention=convention,
        timeout=timeout, dataset=dataset, data=data, progress=progress,
    )  # fmt: skip
    return only(grades)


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
) -> Iterator[Grade | SlideDBError]:
    """`grade` for each pair of a board and its moves, streamed. Errors are yielded, not raised.

    >>> [result.verdict for result in grade_many([("123456708", "R"), ("123456708", "D")])]
    ['optimal', 'illegal']
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle)
    batches = (
        read_values(answers) if is_frame(answers) else gather(map(_row_of_pair, many(answers)))
    )
    with reporting(progress) as report:
        oracle = Oracle(catalog, timeout, report)
        for entries in batches:
            yield from results(grade_batch(oracle, *entries.answered(settings)), grade_of)


def accuracy(grades: Iterable[Grade | SlideDBError] | pa.Table) -> list[Accuracy]:
    """How many answers were right at each distance, with the unreachable boards last.

    >>> accuracy(grade_many([("123456708", "R"), ("123456708", "D")]))
    [Accuracy(distance=1, answers=2, correct=1, optimal=1)]
    """
    counter = AccuracyCounter()
    if isinstance(grades, pa.Table):
        counter.add_records(grades)
    else:
        sound = (grade for grade in many(grades) if isinstance(grade, Grade))
        counter.add((g.distance, g.correct, g.verdict, g.note is not None) for g in sound)
    return counter.by_distance()


def _row_of_pair(pair: Any) -> Row:
    try:
        board, moves = [] if isinstance(pair, str | Mapping) else list(pair)
    except (TypeError, ValueError):
        return faulty_row(0, f"this {type(pair).__name__} is not a pair of a board and its moves")
    if isinstance(moves, Solution):
        return row_of(0, {"board": board, "moves": moves.moves, "convention": moves.convention})
    return row_of(0, {"board": board, "moves": moves})
