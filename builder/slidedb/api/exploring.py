"""The value of every move."""

from slidedb.answers.oracle import Oracle
from slidedb.answers.positions import Position, position_of
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric


@checked
def explore(
    board: BoardLike,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
) -> Position:
    """The board's distance, and the distance after each legal move, best first. Up to 20x20.

    It never searches for long: a board that is too hard gets bounds in place of distances.

    >>> [(move.tile, move.distance) for move in explore("123456708").moves]
    [(8, 0), (5, 2), (7, 2)]
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, default=catalog.default_puzzle)
    start, end = settings.read(board)
    return position_of(Oracle(catalog, frugal=True), start, Puzzle(end, settings.metric))
