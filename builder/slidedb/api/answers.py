"""Solving, sampling and grading, by whichever means are at hand.

Each function uses `dataset` if one is given, and then takes the size, goal and metric from it.
Otherwise it looks in the data folder, and failing that works the answer out.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from slidedb.analysis.grading import Accuracy, AccuracyCounter, Answer, Grade, grade_answers
from slidedb.answers.oracle import Oracle
from slidedb.api.arguments import (
    around_errors,
    attempt,
    in_batches,
    many,
    only,
    parse_puzzle,
    question_reader,
)
from slidedb.api.datasets import catalog_for
from slidedb.api.solution import Request, Solution, solutions
from slidedb.dataset.spec import PathLike
from slidedb.errors import SlideDBError
from slidedb.notation.move_text import MovesLike
from slidedb.notation.one_board import BoardLike, SizeLike, parse_convention
from slidedb.puzzle.moves import Convention, Metric
from slidedb.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    import pyarrow as pa

    from slidedb.answers.sampling import DistanceLike, SplitLike
    from slidedb.api.dataset import Dataset


def solve(
    board: BoardLike,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    all_paths: bool = False,
    timeout: float | None = None,
    dataset: Dataset | PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
) -> Solution:
    """A proven shortest path from the board to the goal, which defaults to `last`.

    Raises `MalformedBoardError`, `UnreachableBoardError`, `SolveTimeoutError` after `timeout`
    seconds of search, and where no means can answer `BeyondDepthError`, `MissingDatasetError` or
    `MissingExtraError`.

    >>> print(solve("1 3 4/8 0 2/7 6 5", goal="spiral"))
    4 moves: R U L D
    """
    answers = solve_many(
        [board], goal, size=size, metric=metric, convention=convention, all_paths=all_paths,
        timeout=timeout, dataset=dataset, data=data, progress=progress,
    )  # fmt: skip
    return only(answers)


def solve_many(
    boards: Iterable[BoardLike],
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    all_paths: bool = False,
    timeout: float | None = None,
    dataset: Dataset | PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
) -> Iterator[Solution | SlideDBError]:
    """`solve` for each board in turn, streamed and on all cores. Errors are yielded, not raised.

    >>> [type(answer).__name__ for answer in solve_many(["123456708", "123456870"])]
    ['Solution', 'UnreachableBoardError']
    """
    catalog, spelling = catalog_for(dataset, data), parse_convention(convention)
    question = question_reader(size, goal, metric, catalog.default_puzzle)

    def request(board: BoardLike) -> Request:
        return (*question(board), spelling)

    with reporting(progress) as report:
        answer = partial(solutions, Oracle(catalog, timeout, report), all_paths=all_paths)
        for batch in in_batches(many(boards)):
            yield from around_errors([attempt(request, board) for board in batch], answer)


def sample(
    size: SizeLike | None = None,
    n: int = 10,
    *,
    seed: int | None = None,
    distance: DistanceLike | None = None,
    unreachable: bool = False,
    per_distance: bool = False,
    split: SplitLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    dataset: Dataset | PathLike | None = None,
    data: PathLike | None = None,
) -> pa.Table:
    """`n` distinct boards, drawn uniformly, each with its distance and a shortest path.

    `distance` is a number or a range such as `"20-25"`. `per_distance` draws `n` at each distance,
    or all where there are fewer. `split`, such as `{"train": 0.9, "test": 0.1}`, adds a column that
    depends on the board alone. Raises `InputError` if fewer than `n` exist.

    >>> sample("3x3", 2, distance=20, seed=1)["board"].to_pylist()
    ['083267514', '438561027']
    """
    from slidedb.api.samples import Draw, draw_sample

    catalog = catalog_for(dataset, data)
    draw = Draw(n, seed, distance, unreachable, per_distance, split, convention)
    return draw_sample(catalog, parse_puzzle(size, goal, metric, catalog.default_puzzle), draw)


def grade(
    board: BoardLike,
    moves: MovesLike | Solution,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    timeout: float | None = None,
    dataset: Dataset | PathLike | None = None,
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


def grade_many(
    answers: Iterable[tuple[BoardLike, MovesLike | Solution]],
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    timeout: float | None = None,
    dataset: Dataset | PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
) -> Iterator[Grade | SlideDBError]:
    """`grade` for each pair of a board and its moves, streamed. Errors are yielded, not raised.

    >>> [result.verdict for result in grade_many([("123456708", "R"), ("123456708", "D")])]
    ['optimal', 'illegal']
    """
    catalog, spelling = catalog_for(dataset, data), parse_convention(convention)
    question = question_reader(size, goal, metric, catalog.default_puzzle)

    def read(pair: tuple[BoardLike, MovesLike | Solution]) -> Answer:
        board, moves = pair
        if isinstance(moves, Solution):
            return (*question(board), moves.moves, moves.convention)
        return (*question(board), moves, spelling)

    with reporting(progress) as report:
        judge = partial(grade_answers, Oracle(catalog, timeout, report))
        for batch in in_batches(many(answers)):
            yield from around_errors([attempt(read, pair) for pair in batch], judge)


def accuracy(grades: Iterable[Grade | SlideDBError]) -> list[Accuracy]:
    """How many answers were right at each distance, with the unreachable boards last.

    >>> accuracy(grade_many([("123456708", "R"), ("123456708", "D")]))
    [Accuracy(distance=1, answers=2, correct=1, optimal=1)]
    """
    return AccuracyCounter(item for item in grades if isinstance(item, Grade)).by_distance()
