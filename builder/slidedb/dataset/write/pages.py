"""A block's five columns as compressed Parquet pages, with no row ever spelled out.

The encodings are those of https://parquet.apache.org/docs/file-format/data-pages/encodings/
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa

from slidedb.dataset.write.thrift import varint, zigzag
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.runtime.memo import Memo
from slidedb.search.assemble import Block, BlockPattern
from slidedb.search.budget import MOST_PAGE_BYTES
from slidedb.search.rows import distinct_masks

_DELTAS_PER_BLOCK, _MINIBLOCKS = 1024, 4
_ZSTANDARD = pa.Codec("zstd", 1)

# Blocks that differ only in their prefix share their first two pages, but for a gap.
_stencils = Memo(MOST_PAGE_BYTES, lambda stencil: stencil.nbytes)


class PageEncoding(IntEnum):
    PLAIN = 0
    RLE = 3
    DELTA_BINARY_PACKED = 5
    DELTA_BYTE_ARRAY = 7
    RLE_DICTIONARY = 8


@dataclass(frozen=True)
class Page:
    """A page without its header."""

    encoding: PageEncoding
    values: int
    length: int  # before compression
    compressed: bytes


@dataclass(frozen=True)
class Chunk:
    """One column of a row group."""

    data: Page
    dictionary: Page | None = None
    bounds: tuple[bytes, bytes] | None = None  # the least and the greatest value


def chunks_of(block: Block, puzzle: ClassicPuzzle) -> list[Chunk]:
    return [_board(block), _rank(block), _distance(block), *_moves(block, puzzle)]


def _board(block: Block) -> Chunk:
    """DELTA_BYTE_ARRAY: what each key shares with the last, what it adds, and those bytes."""

    def stencil() -> _Stencil:
        lengths, added = _key_changes(block.pattern, len(block.prefix))
        return _Stencil(lengths, len(block.prefix), block.spell(added).tobytes())

    shared = _stencils.get((block.pattern.kind, block.alphabet), stencil)
    page = shared.page(PageEncoding.DELTA_BYTE_ARRAY, len(block.distances), block.prefix)
    return Chunk(page, bounds=(block.key(0), block.key(-1)))


def _rank(block: Block) -> Chunk:
    ranks = block.pattern.ranks
    first, last = (block.first_permutation + int(ranks[row]) for row in (0, -1))
    start = zigzag(first)

    def stencil() -> _Stencil:
        return _Stencil(_levels(len(ranks)) + _delta_header(len(ranks)), len(start), _deltas(ranks))

    shared = _stencils.get((block.pattern.kind, len(start)), stencil)
    page = shared.page(PageEncoding.DELTA_BINARY_PACKED, len(ranks), start)
    return Chunk(page, bounds=(first.to_bytes(8, "little"), last.to_bytes(8, "little")))


def _distance(block: Block) -> Chunk:
    """The dictionary counts up from 0, so each distance is its own index."""
    least, greatest = int(block.distances.min()), int(block.distances.max())
    return Chunk(
        _indices(block.distances, 256, len(block.distances)),
        _numbers(greatest + 1),
        (least.to_bytes(4, "little"), greatest.to_bytes(4, "little")),
    )


def _moves(block: Block, puzzle: ClassicPuzzle) -> tuple[Chunk, Chunk]:
    names, count = puzzle.moves, len(block.optimal)
    masks, choices = distinct_masks(block.optimal, len(names))
    lists = tuple(map(_speller(puzzle), masks))
    up_to_lowest_bit = block.optimal ^ (block.optimal - 1)
    firsts = np.bitwise_count(up_to_lowest_bit) - 1
    # Only the goal has no optimal move. Its parent move is null, and takes no value in the page.
    goal = None if block.optimal.all() else int(block.optimal.argmin())
    parents = firsts if goal is None else np.delete(firsts, goal)
    return (
        Chunk(_indices(parents, len(names), count, _levels(count, goal)), _texts(names)),
        Chunk(_indices(choices, len(lists), count), _texts(lists)),
    )


@lru_cache(maxsize=1)
def _speller(puzzle: ClassicPuzzle) -> Callable[[int], str]:
    return cache(lambda mask: " ".join(puzzle.moves_in(mask)))


class _Stencil:
    """One Zstandard frame, with a gap of a few bytes that can be filled in after compression.

    Flushed on their own, so few bytes are stored as they are. They stand in as values that the
    rest never holds, so nothing later refers back to them.
    """

    def __init__(self, before: bytes, gap: int, after: bytes) -> None:
        stand_in, sink = bytes(range(256 - gap, 256)), pa.BufferOutputStream()
        with pa.CompressedOutputStream(sink, "zstd") as stream:
            for piece in (before, stand_in):
                stream.write(piece)
                stream.flush()
            end = sink.tell()
            stream.write(after)
        frame = sink.getvalue().to_pybytes()
        assert frame[end - gap : end] == stand_in
        self._before, self._after = frame[: end - gap], frame[end:]
        self.nbytes = len(frame)
        self._length = len(before) + gap + len(after)

    def page(self, encoding: PageEncoding, values: int, filling: bytes) -> Page:
        return Page(encoding, values, self._length, self._before + filling + self._after)


@lru_cache(maxsize=4)
def _key_changes(pattern: BlockPattern, prefix: int) -> tuple[bytes, Array]:
    """The two streams of lengths, and the places that each row adds to the one before."""
    places = pattern.places
    rows, free = places.shape
    first_changes = (places[1:] != places[:-1]).argmax(axis=1)
    same = np.append(0, first_changes)  # the free cells that a row shares with the one before
    shared = prefix + same
    shared[0] = 0
    added = prefix + free - shared
    streams = [_delta_header(rows) + zigzag(int(n[0])) + _deltas(n) for n in (shared, added)]
    is_added = np.arange(free) >= same[:, None]
    return b"".join(streams), places[is_added]


def _delta_header(count: int) -> bytes:
    """DELTA_BINARY_PACKED opens with this, and then the first value."""
    return varint(_DELTAS_PER_BLOCK) + varint(_MINIBLOCKS) + varint(count)


def _deltas(values: Array) -> bytes:
    """The blocks that follow. A delta takes a byte, which Zstandard packs better than bits."""
    deltas = np.diff(values)
    least = int(deltas.min())
    head = zigzag(least) + bytes([8] * _MINIBLOCKS)  # the bits to a delta, in each miniblock
    padding = bytes(-len(deltas) % (_DELTAS_PER_BLOCK // _MINIBLOCKS))
    packed = (deltas - least).astype(np.uint8).tobytes() + padding
    starts = range(0, len(packed), _DELTAS_PER_BLOCK)
    return b"".join(head + packed[at : at + _DELTAS_PER_BLOCK] for at in starts)


def _levels(count: int, null: int | None = None) -> bytes:
    """The definition levels of a column that may hold nulls, as runs of ones round a zero."""
    runs = [(count, 1)] if null is None else [(null, 1), (1, 0), (count - null - 1, 1)]
    encoded = b"".join(varint(length << 1) + bytes([level]) for length, level in runs if length)
    return len(encoded).to_bytes(4, "little") + encoded


def _indices(indices: Array, entries: int, rows: int, levels: bytes = b"") -> Page:
    """Places in a dictionary, as one bit-packed run of 2, 4, 8 or 16 bits each."""
    width = next(width for width in (2, 4, 8, 16) if entries <= 1 << width)
    packed = indices.astype("<u2" if width == 16 else np.uint8, copy=False)
    if len(packed) % 8:
        packed = np.pad(packed, (0, -len(packed) % 8))
    eights = len(packed) // 8
    head = bytes([width]) + varint((eights << 1) | 1)  # the low bit marks a bit-packed run
    filled = width  # the bits in use in each byte
    while filled < 8:  # join each two bytes into one
        pairs = packed.view("<u2")
        packed = (pairs | (pairs >> (8 - filled))).astype(np.uint8)
        filled *= 2
    return _page(PageEncoding.RLE_DICTIONARY, rows, b"".join([levels, head, packed.data]))


@cache
def _numbers(count: int) -> Page:
    return _page(PageEncoding.PLAIN, count, np.arange(count, dtype="<i4").tobytes())


@lru_cache(maxsize=256)
def _texts(texts: Sequence[str]) -> Page:
    plain = b"".join(len(text).to_bytes(4, "little") + text.encode() for text in texts)
    return _page(PageEncoding.PLAIN, len(texts), plain)


def _page(encoding: PageEncoding, values: int, content: bytes) -> Page:
    return Page(encoding, values, len(content), _ZSTANDARD.compress(content, asbytes=True))
