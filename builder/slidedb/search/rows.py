"""What a search hands to the writer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.classic.rules import ClassicPuzzle

GROUP_ROWS = 907_200
PART_GROUPS = 22
PART_ROWS = GROUP_ROWS * PART_GROUPS  # the twelve-cell states that share their first cell


@dataclass(frozen=True)
class Rows:
    """Consecutive states, in key order."""

    keys: Array  # fixed-width byte strings
    ranks: Array | None  # int64; None above 20 cells
    distances: Array  # int16
    optimal: Array  # masks over `ClassicPuzzle.moves`


class SearchResult(Protocol):
    """A finished search. Each part is a key range that can be produced on its own."""

    layers: list[int]
    parts: int

    def groups(self, part: int) -> Iterator[Rows]:
        """The part's states, at most `GROUP_ROWS` at a time."""


def mask_type(puzzle: ClassicPuzzle) -> np.dtype[np.generic]:
    """The narrowest unsigned type with a bit for each move."""
    return np.min_scalar_type((1 << len(puzzle.moves)) - 1)


def distinct_masks(masks: Array, bits: int) -> tuple[Sequence[int], Array]:
    """A list that holds every mask in use, and each row's place in it."""
    if bits <= 4:
        return range(1 << bits), masks
    if bits <= 16:
        masks = masks.astype(np.intp)
        used = np.bincount(masks) > 0
        places = (used.cumsum() - 1).astype(np.min_scalar_type(used.sum()))
        return np.flatnonzero(used).tolist(), places.take(masks, mode="wrap")
    values, places = np.unique(masks, return_inverse=True)
    return values.tolist(), places
