"""Many boards at once, as the rows of an `(n, cells)` array."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slidedb.puzzle.board import Board, Size

Array = NDArray[Any]

MAX_RANK_CELLS = 20  # 21! does not fit in an int64
_MOST_COUNTED = 1 << 16  # up to here, counting every value beats sorting
_LETTER_GAP = ord("a") - ord("0") - 10


def tile_type(size: Size) -> np.dtype[Any]:
    """The narrowest unsigned type that holds the tiles."""
    return np.min_scalar_type(size.cells - 1)


def stack(boards: Sequence[Board], size: Size) -> Array:
    """The boards as the rows of an array."""
    tiles = chain.from_iterable([board.cells for board in boards])
    return np.fromiter(tiles, tile_type(size), len(boards) * size.cells).reshape(-1, size.cells)


def rows_by_value(values: Array) -> Iterator[Array]:
    """For each distinct value, the rows that hold it."""
    order = np.argsort(values, kind="stable")
    if len(order):
        yield from np.split(order, np.flatnonzero(np.diff(values[order])) + 1)


def to_characters(boards: Array) -> Array:
    """The ASCII codes of the boards' keys."""
    characters: Array = (boards > 9).view(np.uint8) * np.uint8(_LETTER_GAP)
    characters += boards
    characters += ord("0")
    return characters


def from_characters(characters: Array) -> Array:
    """The inverse of `to_characters`."""
    boards: Array = characters - np.uint8(ord("0"))
    boards -= (boards > 9).view(np.uint8) * np.uint8(_LETTER_GAP)
    return boards


def to_keys(boards: Array) -> Array:
    """The boards' keys, as fixed-width byte strings."""
    return np.ascontiguousarray(to_characters(boards)).view(f"S{boards.shape[1]}")[:, 0]


def from_keys(keys: Array) -> Array:
    """The inverse of `to_keys`."""
    return from_characters(np.ascontiguousarray(keys).view(np.uint8).reshape(-1, keys.itemsize))


def places(marks: Array) -> list[int]:
    """Where the marks are true."""
    found: list[int] = np.flatnonzero(marks).tolist()
    return found


def marked(chosen: Iterable[int], count: int) -> Array:
    """The inverse of `places`."""
    marks = np.zeros(count, bool)
    marks[list(chosen)] = True
    return marks


def random_source(seed: int | None) -> np.random.PCG64:
    """The stream of a seed, which may be any integer, or a fresh stream for None."""
    if seed is None:
        seed = secrets.randbits(128)
    return np.random.PCG64(int.from_bytes(hashlib.sha256(b"%d" % int(seed)).digest()))


def spelled(boards: Array, alphabet: bytes) -> Array:
    """Keys in which each cell's character is at its place in the alphabet."""
    characters = boards.astype(np.uint8, copy=False).tobytes().translate(alphabet.ljust(256))
    return np.frombuffer(characters, f"S{boards.shape[1]}")


def unspelled(keys: Array, alphabet: bytes) -> Array:
    """The inverse of `spelled`. Where a character stands twice, the first place counts."""
    meanings = bytes.maketrans(alphabet[::-1], bytes(reversed(range(len(alphabet)))))
    cells = bytearray(keys.tobytes().translate(meanings))
    return np.frombuffer(cells, np.uint8).reshape(-1, keys.itemsize)


def distinct(values: Array) -> tuple[list[int], Array]:
    """The values in use, rising, and each one's place among them. They are not negative."""
    if values.max(initial=0) > _MOST_COUNTED:
        used, chosen = np.unique(values, return_inverse=True)
        return used.tolist(), chosen
    is_used = np.bincount(values) > 0
    return places(is_used), (is_used.cumsum() - 1).take(values)


def found_at(ordered: Array, wanted: Array) -> Array:
    """Where each wanted value lies in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    rows = ordered.searchsorted(wanted)
    return np.where(ordered.take(rows, mode="clip") == wanted, rows, -1)
