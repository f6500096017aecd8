"""Counting states."""

from slidedb.api.arguments import checked
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.moves import Metric
from slidedb.runtime.progress import Progress, reporting
from slidedb.runtime.threads import Workers
from slidedb.search.plan import count_layers


@checked
def count(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    metric: Metric = "single",
    max_depth: int | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
) -> list[int]:
    """The number of states at each distance, with nothing stored. Raises `NoRoomError`.

    >>> count("2x2")
    [1, 2, 2, 2, 2, 2, 1]
    """
    puzzle = Settings.of(size, goal, metric).puzzle()
    with reporting(progress) as report, Workers(threads) as workers:
        return count_layers(puzzle, max_depth, workers, report)
