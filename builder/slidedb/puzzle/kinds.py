"""Which rules a goal is played by. Its class tells, so a result that has a goal has them too."""

from functools import singledispatch

from slidedb.puzzle.blocks.pieces import Blocks, Cars
from slidedb.puzzle.blocks.rules import block_puzzle
from slidedb.puzzle.board import Board, Picture, Rules, Size
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.tiles import tile_puzzle

PICTURES: dict[Rules, type[Picture]] = {"tiles": Picture, "blocks": Blocks, "cars": Cars}
"""By rules, the class of their boards."""
METRICS: dict[Rules, tuple[Metric, ...]] = {
    "tiles": ("single", "multi"),
    "blocks": ("piece", "single"),
    "cars": ("piece", "single"),
}
"""By rules, the usual one first."""


@singledispatch
def puzzle_of(goal: Board, metric: Metric = "single") -> Puzzle:
    """Another kind of puzzle registers its own subclass of `Board` here."""
    return ClassicPuzzle(goal, metric)


puzzle_of.register(Picture, tile_puzzle)
puzzle_of.register(Blocks, block_puzzle)


def stored_goal(rules: Rules, size: Size, goal: str, pieces: str) -> Picture:
    """The goal of a dataset, from the keys in its manifest. Raises ValueError for anything else."""
    kind = PICTURES[rules]
    picture, board = (kind(size, tuple(map(kind.ALPHABET.index, key))) for key in (goal, pieces))
    if isinstance(board, Blocks) and isinstance(picture, Blocks):
        return board.goal_from(picture)
    return picture
