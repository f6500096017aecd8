"""Dealing solvable boards. Any size, with no dataset."""

from collections.abc import Iterator

from slidedb.api.arguments import checked
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle import shuffles as deals
from slidedb.puzzle.board import Board


def shuffle(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    seed: int | None = None,
    walk: int | None = None,
) -> Board:
    """A uniformly random solvable board that is not the goal. The size defaults to 3x3.

    With `walk`, the board after that many random moves instead, none undoing the last. A seed
    gives the same board on every machine and in every release.

    >>> shuffle("2x3", seed=1)
    Board('4 1 5/3 0 2')
    """
    return next(shuffles(size, goal=goal, seed=seed, walk=walk))


@checked
def shuffles(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    seed: int | None = None,
    walk: int | None = None,
) -> Iterator[Board]:
    """An endless stream of independent deals, of which `shuffle` is the first.

    >>> deck = shuffles("2x3", seed=1)
    >>> next(deck) == shuffle("2x3", seed=1)
    True
    """
    end, source = Settings.of(size, goal).puzzle().goal, deals.random_source(seed)
    if walk is None:
        return deals.shuffles(end, source)
    return deals.walks(end, walk, source)
