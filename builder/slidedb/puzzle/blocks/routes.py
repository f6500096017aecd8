"""The routes of many pieces at once. A piece is its first cell, and a set of cells is a mask."""

from functools import lru_cache

import numpy as np

from slidedb.puzzle.arrays import Array, distinct
from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import Words

_WAYS = "UDLR"
_ONE = np.uint64(1)


def around(cells: Array, size: Size) -> Array:
    """The cells beside these. Some may lie below the last row."""
    up, down, left, right = _stepped(cells, size)
    beside: Array = up | down | left | right
    return beside


def first_routes(size: Size, fits: Array, starts: Array, ends: Array) -> Words:
    """The first shortest in the order U, D, L, R, through the cells at which each piece fits.

    The texts are in the order in which they are first used.
    """
    here = _ONE << starts.astype(np.uint64)
    texts, chosen = [""], np.zeros(len(starts), np.intp)
    for rows, nearer in reversed(_rings(size, fits, here, _ONE << ends.astype(np.uint64))):
        steps = np.stack(_stepped(here.take(rows), size)) & nearer
        ways = (steps != 0).argmax(axis=0)
        here[rows] = steps[ways, np.arange(len(rows))]
        pairs, places = distinct(chosen.take(rows) * len(_WAYS) + ways)
        chosen[rows] = len(texts) + places
        texts += [texts[pair // len(_WAYS)] + _WAYS[pair % len(_WAYS)] for pair in pairs]
    return _by_first_use(texts, chosen)


def _rings(size: Size, fits: Array, starts: Array, ends: Array) -> list[tuple[Array, Array]]:
    """For 0, 1, 2... steps: the rows whose start is further from the end, and the cells so far."""
    rings = []
    rows, ring, unseen = np.arange(len(starts)), ends, fits & ~ends
    while len(going := np.flatnonzero(ring & starts.take(rows) == 0)):
        rows, ring, unseen = rows.take(going), ring.take(going), unseen.take(going)
        assert ring.all(), "every move is legal"
        rings.append((rows, ring))
        ring = around(ring, size) & unseen
        unseen ^= ring
    return rings


def _by_first_use(texts: list[str], chosen: Array) -> Words:
    """Each text once, and only those in use."""
    first_rows = np.full(len(texts), len(chosen))
    np.minimum.at(first_rows, chosen, np.arange(len(chosen)))
    used = first_rows.argsort()[: np.count_nonzero(first_rows < len(chosen))]
    place_of: dict[str, int] = {}
    places = np.zeros(len(texts), np.intp)
    places[used] = [place_of.setdefault(texts[at], len(place_of)) for at in used.tolist()]
    return Words(list(place_of), places.take(chosen))


def _stepped(cells: Array, size: Size) -> tuple[Array, Array, Array, Array]:
    """The cells after a step in each of the ways."""
    has_left, has_right = _inner_columns(size)
    return cells >> size.cols, cells << size.cols, (cells & has_left) >> 1, (cells & has_right) << 1


@lru_cache(maxsize=64)
def _inner_columns(size: Size) -> tuple[np.uint64, np.uint64]:
    """The cells that have one to their left, and those that have one to their right."""
    first_column = sum(1 << cell for cell in range(0, size.cells, size.cols))
    return ~np.uint64(first_column), ~np.uint64(first_column << size.cols - 1)
