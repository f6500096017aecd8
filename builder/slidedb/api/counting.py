"""Counting states."""

from pathlib import Path

from slidedb.api.arguments import checked
from slidedb.dataset.spec import PathLike, Spec, data_folder
from slidedb.dataset.write.counter import count_layers
from slidedb.dataset.write.resources import Resources
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import USUAL_METRIC, puzzle_asked
from slidedb.puzzle.board import Rules
from slidedb.puzzle.moves import Metric
from slidedb.runtime.cluster import Scheduler
from slidedb.runtime.machine import parse_memory
from slidedb.runtime.progress import Progress, reporting


@checked
def count(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    metric: Metric = USUAL_METRIC,
    max_depth: int | None = None,
    threads: int | None = None,
    progress: bool | Progress = False,
    memory: int | str | None = None,
    scheduler: Scheduler = None,
    data: PathLike | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
) -> list[int]:
    """The number of states at each distance, with nothing stored. Raises `NoRoomError`.

    `memory` and `scheduler` are as in `build`. Any scratch files lie in `data` while it runs.

    >>> count("2x2")
    [1, 2, 2, 2, 2, 2, 1]
    """
    puzzle = puzzle_asked(locals())
    root = data_folder(data)
    scratch = root if isinstance(root, Path) else Path("data")  # a URL can only be read
    resources = Resources(threads, parse_memory(memory), scheduler)
    with reporting(progress) as report:
        return count_layers(Spec.of(puzzle, max_depth), scratch, resources, report)
