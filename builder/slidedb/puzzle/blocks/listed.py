"""Ranks for blocks, which have no formula: every state is listed, and found by its tag."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from slidedb.puzzle.arrays import Array, random_source
from slidedb.puzzle.blocks.placements import Placements
from slidedb.puzzle.moves import Links
from slidedb.puzzle.space import Space

_BATCH = 1 << 12  # so few that their moves stay in the processor's cache
_INDEX_BYTES = 20  # for each state, at most


class BlockSpace(Space):
    """Every state, listed in the order of its key."""

    def __init__(self, placements: Placements, states: Array) -> None:
        self._placements, self.count = placements, len(states)
        keys = np.concatenate(list(map(placements.keys, _batches(states))))
        order = keys.argsort()
        self._keys, self._states = keys.take(order), states.take(order, axis=0)
        del keys, order  # before the index needs their room
        self._index = _TagIndex(np.concatenate(list(map(placements.tags, _batches(self._states)))))
        self.bytes_held = self._keys.nbytes + self._states.nbytes + _INDEX_BYTES * self.count

    def keys(self, ranks: Array) -> Array:
        return self._keys.take(ranks)

    def ranks(self, keys: Array) -> Array:
        ranks: Array = self._keys.searchsorted(keys)
        return ranks

    def goals(self) -> Array:
        return np.flatnonzero(self._placements.are_goals(self._states))

    def links(self, ranks: Array) -> Links:
        found = []
        for number, some in enumerate(_batches(ranks)):
            starts, codes, tags = self._placements.links(self._states.take(some, axis=0))
            found.append((starts + number * _BATCH, codes, self._index.places(tags)))
        return Links(*map(np.concatenate, zip(*found, strict=True)))


class _TagIndex:
    """Tags in the order of their hashes, whose first bits say where to start looking.

    No two of them share a hash, so the answer is exact for any that is listed.
    """

    def __init__(self, tags: Array) -> None:
        for seed in count():
            self._factor = np.uint64(random_source(seed).random_raw() | 1)
            hashes = self._hashed(tags)
            self._places = hashes.argsort().astype(np.int32)
            hashes.sort()
            if (hashes[1:] != hashes[:-1]).all():
                break
        self._hashes, self._shift = hashes, 64 - len(tags).bit_length()
        self._starts = np.zeros((1 << 64 - self._shift) + 1, np.int32)
        for some in _batches(hashes):
            np.add.at(self._starts, self._buckets(some) + 1, np.int32(1))
        self._starts.cumsum(out=self._starts)

    def places(self, tags: Array) -> Array:
        hashes = self._hashed(tags)
        at = self._starts.take(self._buckets(hashes)).astype(np.intp)
        early = np.flatnonzero(self._hashes.take(at) < hashes)
        while len(early):
            at[early] += 1
            early = early.compress(self._hashes.take(at.take(early)) < hashes.take(early))
        return self._places.take(at).astype(np.intp)

    def _buckets(self, hashes: Array) -> Array:
        return (hashes >> self._shift).view(np.int64)

    def _hashed(self, tags: Array) -> Array:
        hashes = np.zeros(len(tags), np.uint64)
        for words in tags.view(np.uint64).reshape(-1, tags.itemsize // 8).T:
            hashes ^= words
            hashes *= self._factor
            hashes ^= hashes >> 32
            hashes *= self._factor
            hashes ^= hashes >> 32
        return hashes


def _batches(rows: Array) -> Iterator[Array]:
    """At least one, though it be empty."""
    return (rows[at : at + _BATCH] for at in range(0, len(rows) or 1, _BATCH))
