"""How a board is cut into patterns, and which symmetries show a goal to them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from slidedb.puzzle.board import Size

# Korf and Felner's blocks for 5x5 turn round the middle cell, which joins the blank's block.
_PINWHEEL = ({0, 1, 2, 5, 6, 7}, {3, 4, 8, 9, 13, 14}, {17, 18, 19, 22, 23, 24})
_PINWHEEL_SIZE, _MIDDLE = Size(5, 5), 12

Images = tuple[int, ...]
"""A symmetry, as the image of each cell."""


class Pattern(NamedTuple):
    """A set of tiles, named by their goal cells.

    `blank` is the blank's goal cell, or -1 if it may end anywhere, which lets one table serve many
    groups.
    """

    homes: tuple[int, ...]
    blank: int


@dataclass(frozen=True)
class Group:
    """Some of a goal's tiles, and the symmetry that makes them a pattern."""

    tiles: frozenset[int]
    images: Images
    pattern: Pattern


def wide(size: Size) -> Size:
    """The size on which patterns lie, so that a board shares them with its transpose."""
    return Size(*sorted((size.rows, size.cols)))


def views(size: Size, blank: int, most_tiles: int) -> list[list[Group]]:
    """Each way to group the tiles of a goal with this blank cell, the strongest first."""
    turns = symmetries(size, wide(size))
    found: dict[frozenset[frozenset[int]], list[Group]] = {}
    for images in turns:
        blocks = _blocks(wide(size), most_tiles, images[blank])
        groups = [_group(set(map(images.index, block)), blank, turns) for block in blocks]
        groups = [group for group in groups if group.tiles]
        found.setdefault(frozenset(group.tiles for group in groups), groups)
    return sorted(found.values(), key=lambda view: -sum(len(group.tiles) ** 2 for group in view))


def symmetries(size: Size, onto: Size) -> list[Images]:
    """Every way to lay `size` on `onto` by turning and flipping it."""
    spots = [divmod(cell, size.cols) for cell in range(size.cells)]
    turns = [spots] if size == onto else []
    if size.rows == onto.cols:
        turns.append([(col, row) for row, col in spots])
    rows, cols = range(onto.rows), range(onto.cols)
    return [
        tuple(row_order[row] * onto.cols + col_order[col] for row, col in turn)
        for turn in turns
        for row_order in (rows, rows[::-1])
        for col_order in (cols, cols[::-1])
    ]


def _group(block: set[int], blank: int, turns: list[Images]) -> Group:
    """Blocks that mirror each other settle on the same pattern."""
    tiles = frozenset(block - {blank})

    def pattern(images: Images) -> Pattern:
        homes = tuple(sorted(images[tile] for tile in tiles))
        return Pattern(homes, images[blank] if blank in block else -1)

    images = min(turns, key=pattern)
    return Group(tiles, images, pattern(images))


def _blocks(size: Size, most_tiles: int, blank: int) -> list[set[int]]:
    """Compact blocks, cut from a snake that runs through bands of two or three rows."""
    if (size, most_tiles) == (_PINWHEEL_SIZE, 6):
        blocks = [*_PINWHEEL, set(range(size.cells)).difference({_MIDDLE}, *_PINWHEEL)]
        return [block | {_MIDDLE} if blank in block else block for block in blocks]
    tops = [*range(0, size.rows - 1, 2), size.rows]
    snake, cols = [], range(size.cols)
    for top, bottom in pairwise(tops):
        snake += [row * size.cols + col for col in cols for row in range(top, bottom)]
        cols = cols[::-1]
    return [set(snake[at : at + most_tiles]) for at in range(0, size.cells, most_tiles)]
