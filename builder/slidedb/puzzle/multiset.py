"""Ranks of the arrangements of a multiset, in lexicographic order and with no gaps.

A row of symbols is cut into a few chunks, and each chunk is packed into a number. How many
arrangements a chunk passes over depends only on that number and on the symbols that are left, so a
rank is a sum of table entries, one for each chunk.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import factorial, prod

import numpy as np

from slidedb.puzzle.arrays import Array


def count_arrangements(counts: Sequence[int]) -> int:
    """Of so many of each symbol."""
    return factorial(sum(counts)) // prod(map(factorial, counts))


@dataclass(frozen=True)
class _Chunk:
    """An *entry* is a way to fill the chunk from one of the multisets that may be left for it."""

    places: range
    # For ranking, by the chunk's number plus an offset for what is left:
    passed: Array  # the arrangements passed over
    next_offsets: Array
    # For unranking, by entry. The arrangements of each multiset follow those of the one before.
    firsts: Array  # the first arrangement that starts so
    entry_at: Array | None  # by arrangement, where they are few: it spares searching `firsts`
    numbers: Array
    marks: Array
    jumps: Array  # from an arrangement here to the same one among those of the next chunk


class Multiset:
    """The symbols are 0, 1, 2..., and `counts` says how often each occurs. Each has a mark."""

    def __init__(self, counts: Sequence[int], marks: bytes) -> None:
        self._marks = np.frombuffer(marks, np.uint8)
        self.count, self.length = count_arrangements(counts), sum(counts)
        self.bits = max(1, (len(counts) - 1).bit_length())
        self._rank_type = np.int32 if self.count < 1 << 31 else np.int64
        # Larger tables mean fewer chunks, but a small job would not repay them.
        self._table_bits = min(max(self.count.bit_length() - 4, 12), 21)
        # A part of the multiset is numbered by its counts, as digits.
        radices = np.add(counts, 1)
        self._strides = np.append(1, radices.cumprod()[:-1])
        self._counts_of = np.arange(radices.prod())[:, None] // self._strides % radices
        self._ways = np.array(list(map(count_arrangements, self._counts_of.tolist())))
        self._chunks: list[_Chunk] = []
        left, done = np.array([radices.prod() - 1]), 0
        while done < self.length:
            chunk, left = self._chunk(done, left)
            self._chunks.append(chunk)
            done = chunk.places.stop

    def spot(self, place: int) -> tuple[int, int]:
        """The chunk that holds this place of a row, and the shift of its bits."""
        at = next(at for at, chunk in enumerate(self._chunks) if place in chunk.places)
        return at, self.bits * (self._chunks[at].places.stop - 1 - place)

    def pack(self, rows: Array) -> list[Array]:
        """By chunk, its number in each row."""
        packed = [np.zeros(len(rows), np.int32) for _ in self._chunks]
        for place, symbols in enumerate(rows.T):
            chunk, shift = self.spot(place)
            packed[chunk] |= symbols.astype(np.int32) << shift
        return packed

    def rows(self, ranks: Array) -> Array:
        """The arrangements of these ranks, with each symbol as its mark."""
        rows = np.empty((len(ranks), self.length), np.uint8)
        for chunk, entries in zip(self._chunks, self._entries(ranks), strict=True):
            whole = f"V{len(chunk.places)}"  # one copy for each row, and not one for each mark
            marks = rows[:, chunk.places.start : chunk.places.stop].view(whole)
            marks[:, 0] = chunk.marks.view(whole)[:, 0].take(entries)
        return rows

    def rank(self, packed: list[Array]) -> Array:
        index = packed[0]
        ranks: Array = self._chunks[0].passed.take(index)
        for (before, chunk), numbers in zip(pairwise(self._chunks), packed[1:], strict=True):
            is_last = chunk is self._chunks[-1]  # whose number alone tells what was left
            index = numbers if is_last else before.next_offsets.take(index) + numbers
            ranks += chunk.passed.take(index)
        return ranks

    def unrank(self, ranks: Array) -> list[Array]:
        """Packed, as `rank` takes them."""
        pairs = zip(self._chunks, self._entries(ranks), strict=True)
        return [chunk.numbers.take(entries) for chunk, entries in pairs]

    def _entries(self, ranks: Array) -> Iterator[Array]:
        for chunk in self._chunks[:-1]:
            if chunk.entry_at is None:
                entries = chunk.firsts.searchsorted(ranks, "right") - 1
            else:
                entries = chunk.entry_at.take(ranks)
            yield entries
            ranks = ranks + chunk.jumps.take(entries)
        yield ranks  # each entry of the last chunk is a whole arrangement

    def _chunk(self, start: int, left: Array) -> tuple[_Chunk, Array]:
        """The chunk that starts here, given the multisets that may be left, and those after it."""
        places = range(start, start + self._chunk_length(start, len(left)))
        sources, numbers, after = np.arange(len(left)), np.zeros(len(left), np.int32), left
        for _ in places:
            rows, symbols = np.nonzero(self._counts_of[after])
            sources, after = sources[rows], after[rows] - self._strides[symbols]
            numbers = numbers[rows] << self.bits | symbols.astype(np.int32)
        firsts = _starts(self._ways[after])
        next_left, next_sources = np.unique(after, return_inverse=True)
        is_last = places.stop == self.length
        index = numbers if is_last else (sources << self.bits * len(places)) + numbers
        passed = np.zeros(index.max() + 1, self._rank_type)
        passed[index] = firsts - _starts(self._ways[left])[sources]
        next_offsets = np.zeros(len(passed), np.int32)
        next_bits = self.bits * self._chunk_length(places.stop, len(next_left))
        next_offsets[index] = next_sources << next_bits
        jumps = _starts(self._ways[next_left])[next_sources] - firsts
        entry_at = None
        if not is_last and self._ways[left].sum() <= 2 << self._table_bits:
            entry_at = np.arange(len(after), dtype=np.int32).repeat(self._ways[after])
        shifts = self.bits * np.arange(len(places), dtype=np.int32)[::-1]
        marks = self._marks[numbers[:, None] >> shifts & (1 << self.bits) - 1]
        chunk = _Chunk(places, passed, next_offsets, firsts, entry_at, numbers, marks, jumps)
        return chunk, next_left

    def _chunk_length(self, start: int, multisets: int) -> int:
        """As long as its tables allow, but leaving the last chunk full."""
        remaining, longest = self.length - start, self._table_bits // self.bits
        if remaining <= longest:
            return remaining
        fitting = (self._table_bits - (multisets - 1).bit_length()) // self.bits
        return max(1, min(fitting, remaining - longest))


def _starts(lengths: Array) -> Array:
    starts: Array = lengths.cumsum() - lengths
    return starts
