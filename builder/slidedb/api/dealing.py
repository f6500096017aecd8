"""Dealing solvable boards. A table is needed only where no rule tells which they are."""

from collections.abc import Iterator

from slidedb.answers.dealing import deals
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import random_source
from slidedb.puzzle.board import Board, Rules


def shuffle(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    seed: int | None = None,
    walk: int | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
    data: PathLike | None = None,
) -> Board:
    """A uniformly random solvable board that is not the goal. The size defaults to 3x3.

    With `walk`, the board after that many random moves instead, none undoing the last. A seed
    gives the same board on every machine and in every release. Tiles that the goal does not show
    get the numbers that `board` has, or else the lowest unused.

    >>> shuffle("2x3", seed=1)
    Board('4 1 5/3 0 2')
    """
    return next(shuffles(**locals()))


@checked
def shuffles(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    seed: int | None = None,
    walk: int | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
    data: PathLike | None = None,
) -> Iterator[Board]:
    """An endless stream of independent deals, of which `shuffle` is the first.

    >>> deck = shuffles("2x3", seed=1)
    >>> next(deck) == shuffle("2x3", seed=1)
    True
    """
    settings = Settings.of(size, goal, blank=blank, rules=rules)  # a `Request` would load pyarrow
    like = None if board is None else settings.read(board)[0]
    return deals(settings.puzzle(board), like, walk, random_source(seed), Catalog(data))
