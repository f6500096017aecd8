"""Every arrangement of some blocks or cars, by a sweep over the cells.

At each cell that is still open, either a piece begins or the cell stays empty. What can follow
depends only on the cells covered ahead and on the pieces left: a *front*. So fronts count the
arrangements without listing them, and then list them with no dead ends.
"""

from dataclasses import dataclass
from math import prod

import numpy as np

from slidedb.dataset.verify.rules import Array, boards_of
from slidedb.runtime.machine import free_memory, require_room
from slidedb.wording import option

LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWYZabcdefghijk"
EMPTY, WALL = b".#"
_NO_PIECE = -1
_BATCH = 1 << 16
_BYTES_TO_SORT_A_CHOICE = 120


@dataclass(frozen=True)
class Kind:
    """Pieces that are interchangeable."""

    places: dict[int, list[int]]  # by first cell: the cells that one would cover
    count: int
    letter: int | None  # if the goal shows it


@dataclass(frozen=True)
class _Choices:
    """At one cell: each leads from a front to one of the next cell, and may begin a piece."""

    starts: Array  # ascending
    ends: Array
    kinds: Array
    fronts: int  # how many this cell has

    def only(self, kept: Array) -> "_Choices":
        return _Choices(self.starts[kept], self.ends[kept], self.kinds[kept], self.fronts)


class Sweep:
    """`bare` is the key of the board with nothing but its walls."""

    def __init__(self, bare: bytes, kinds: list[Kind]) -> None:
        self._bare, self._kinds = bare, kinds
        # The pieces left are a number, in the mixed radix of the counts.
        self._units = [prod(kind.count + 1 for kind in kinds[:at]) for at in range(len(kinds))]
        all_pieces = sum(kind.count * unit for kind, unit in zip(kinds, self._units, strict=True))
        covered = np.array([bits_of([at for at, mark in enumerate(bare) if mark == WALL])], "u8")
        left = np.array([all_pieces])
        self._choices: list[_Choices] = []
        for cell in range(len(bare)):
            choices, covered, left = self._advance(cell, covered, left)
            self._choices.append(choices)
        self.count = self._drop_dead_ends(left == 0)

    def keys(self) -> Array:
        """All of them, in order."""
        rows = np.frombuffer(self._bare, np.uint8)[None]
        fronts = np.zeros(1, np.int32)
        shown = sum(kind.letter is not None for kind in self._kinds)
        lettered = np.full(1, shown, np.uint8)  # by row: the letters used
        for cell, choices in enumerate(self._choices):
            offered = np.bincount(choices.starts, minlength=choices.fronts)
            copies = offered[fronts]
            taken = (offered.cumsum()[fronts] - copies.cumsum()).repeat(copies)
            taken += np.arange(len(taken))
            rows, lettered = rows.repeat(copies, axis=0), lettered.repeat(copies)
            fronts, begun = choices.ends[taken], choices.kinds[taken]
            for number, kind in enumerate(self._kinds):
                if cell not in kind.places:
                    continue
                chosen = np.flatnonzero(begun == number)
                letters: Array | int | None = kind.letter
                if letters is None:
                    letters = np.frombuffer(LETTERS, np.uint8)[lettered[chosen], None]
                    lettered[chosen] += 1
                rows[chosen[:, None], kind.places[cell]] = letters
        keys: Array = rows.reshape(-1).view(f"S{len(self._bare)}")
        keys.sort()
        return keys

    def _advance(self, cell: int, covered: Array, left: Array) -> tuple[_Choices, Array, Array]:
        """The choices at this cell, and the next fronts. Bit 0 of `covered` is the cell itself."""
        open_cells = len(self._bare) - cell - np.bitwise_count(covered).astype(np.int64)
        options = [(_NO_PIECE, 0, 0)]  # the kind, the cells that it covers, and its unit
        usable, needed_cells = [], np.zeros(len(left), np.int64)
        is_alive = np.ones(len(left), bool)
        for number, (kind, unit) in enumerate(zip(self._kinds, self._units, strict=True)):
            remaining = left // unit % (kind.count + 1)
            is_alive &= remaining <= sum(first >= cell for first in kind.places)
            needed_cells += remaining * max(map(len, kind.places.values()))
            if cell in kind.places:
                mask = bits_of(kind.places[cell]) >> cell
                options.append((number, mask, unit))
                usable.append((remaining > 0) & (covered & np.uint64(mask) == 0))
        is_alive &= needed_cells <= open_cells
        starts, taken = np.nonzero(np.stack([is_alive, *usable], axis=1) & is_alive[:, None])
        needed = len(starts) * _BYTES_TO_SORT_A_CHOICE
        advice = option("quick", True) + " needs almost none."
        require_room("counting the arrangements", "memory", needed, free_memory(), advice)
        kinds, masks, units = zip(*options, strict=True)
        covered = (covered[starts] | np.array(masks, np.uint64)[taken]) >> np.uint64(1)
        fronts, left = len(left), left[starts] - np.array(units)[taken]
        order = np.lexsort((covered, left))
        covered, left = covered[order], left[order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = (covered[1:] != covered[:-1]) | (left[1:] != left[:-1])
        ends = np.empty(len(order), np.int32)
        ends[order] = is_new.cumsum() - 1
        choices = _Choices(starts.astype(np.int32), ends, np.array(kinds, np.int8)[taken], fronts)
        return choices, covered[is_new], left[is_new]

    def _drop_dead_ends(self, is_finished: Array) -> int:
        """Returns the count. Floats cannot wrap round, and are exact for any that can be stored."""
        ways: Array = is_finished.astype(np.float64)  # by front: the ways to finish from it
        for cell in reversed(range(len(self._choices))):
            choices = self._choices[cell]
            self._choices[cell] = choices.only(ways[choices.ends] > 0)
            ways = np.bincount(choices.starts, ways[choices.ends], choices.fronts)
        return int(ways[0])


class KeyIndex:
    """Finds the rank of a key by its hash. No two keys share one, or other factors are drawn."""

    def __init__(self, keys: Array) -> None:
        hashes = np.empty(len(keys), np.uint64)
        while True:
            self._factors = np.random.default_rng().integers(1 << 64, size=16, dtype=np.uint64)
            for at in range(0, len(keys), _BATCH):
                hashes[at : at + _BATCH] = self._hashed(boards_of(keys[at : at + _BATCH]))
            self._ranks = hashes.argsort().astype(np.min_scalar_type(len(keys)))
            hashes.sort()
            if (hashes[1:] != hashes[:-1]).all():
                break
        self._hashes = hashes
        # Hashes that begin with the same bits are a bucket, of about one key.
        bits = len(keys).bit_length()
        self._shift = np.uint64(64 - bits)
        self._bucket_starts = np.empty(1 << bits, self._ranks.dtype)
        for at in range(0, 1 << bits, _BATCH):
            buckets = np.arange(at, min(at + _BATCH, 1 << bits), dtype=np.uint64)
            self._bucket_starts[at : at + _BATCH] = hashes[:-1].searchsorted(buckets << self._shift)

    def ranks(self, boards: Array) -> Array:
        """A board that is not listed gets the rank of some other."""
        wanted = np.minimum(self._hashed(boards), self._hashes[-1])
        places = self._bucket_starts.take((wanted >> self._shift).view(np.int64)).astype(np.int64)
        early = np.flatnonzero(self._hashes.take(places) < wanted)
        while len(early):
            places[early] += 1
            early = early.compress(self._hashes.take(places.take(early)) < wanted.take(early))
        ranks: Array = self._ranks.take(places).astype(np.int64)
        return ranks

    def _hashed(self, boards: Array) -> Array:
        """Each four cells are a number, which has a factor of its own."""
        hashes = np.zeros(boards.shape[1], np.uint64)
        for first in range(0, len(boards), 4):
            four = np.zeros(boards.shape[1], np.uint32)
            for marks in boards[first : first + 4]:
                four <<= 8
                four |= marks
            hashes += four * self._factors[first // 4]
        return hashes


def bits_of(cells: list[int]) -> int:
    return sum(1 << cell for cell in cells)
