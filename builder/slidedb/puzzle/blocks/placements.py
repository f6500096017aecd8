"""Blocks as bits. A *placement* is a piece in one place, and a state is a placement for each piece.

A set of cells is a 64-bit mask. Interchangeable pieces are of one *kind*, and share placements.
"""

from collections import Counter
from functools import cache, lru_cache
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from slidedb.puzzle.arrays import Array, found_at, random_source
from slidedb.puzzle.blocks.pieces import (
    BOTTOM_END,
    MAX_PIECES,
    RIGHT_END,
    SINGLE,
    Blocks,
    Piece,
    is_across,
)
from slidedb.puzzle.blocks.routes import around, first_routes
from slidedb.puzzle.board import WALL, Size, wall_cells
from slidedb.puzzle.moves import Links, Metric, Words
from slidedb.puzzle.piece_moves import SHIFTS, move_code_table, shift_strides
from slidedb.puzzle.space import Walker

# The letters of keys, without X, which would pass for the target car.
KEY_LETTERS = (ascii_uppercase.replace("X", "") + ascii_lowercase)[:MAX_PIECES]
_ONE = np.uint64(1)
_BATCH = 1 << 16
_SLIDE_BITS = 18  # 36 kinds in 64 places, each going to 64 cells. A code has the other 14
_SAMPLE = 1 << 15  # the partial arrangements from which a count is estimated


class Placements(Walker):
    """The tables of one puzzle. A state is a row of placements, in the order of `goal.pieces`."""

    most_states = 20_000_000

    def __init__(self, goal: Blocks, metric: Metric) -> None:
        self._size, self._goal, self._metric = goal.size, goal, metric
        kinds = Counter(goal.pieces)
        self._kinds, self._counts = list(kinds), list(kinds.values())
        self._slots = np.arange(len(kinds)).repeat(self._counts)  # by piece: its kind
        self._shown = sum(bool(piece.mark) for piece in goal.pieces)
        self._walls = sum(1 << cell for cell in wall_cells(goal))
        firsts = [
            [cell for cell, mask in _places_of(kind, goal.size) if not mask & self._walls]
            for kind in kinds
        ]
        # By kind: its cells as steps from its first, and the first cells that it may have.
        longest = max(len(kind.shape) for kind in kinds)
        shapes = [np.resize(np.array(kind.shape) @ (self._size.cols, 1), longest) for kind in kinds]
        self._offsets = np.array(shapes, np.uint64)
        self._anchors = np.array([sum(1 << cell for cell in cells) for cells in firsts], np.uint64)
        # By placement:
        self._kind = np.arange(len(kinds)).repeat(list(map(len, firsts)))
        self._first = np.concatenate(firsts)
        cells = self._offsets[self._kind] + self._first.astype(np.uint64)[:, None]
        self._masks = np.bitwise_or.reduce(_ONE << cells, axis=1)
        self._weights = _weights(self._counts, list(map(len, firsts)))
        self._at = np.full((len(kinds), self._size.cells), -1, np.int16)  # by kind and first cell
        self._at[self._kind, self._first] = np.arange(len(self._kind))
        # By *slide*, which is a placement times the count of cells, plus the first cell after it:
        self._slide_codes = move_code_table(self._size)[self._first].astype(np.int64).ravel()
        gains = self._weights[self._at[self._kind]] - self._weights[:, None]
        self._slide_gains = gains.reshape(len(self._slide_codes), -1)
        in_goal = [goal.cells.index(piece.mark) for piece in goal.pieces[: self._shown]]
        self._in_goal = self._at[np.arange(self._shown), in_goal]

    def states(self, boards: Array) -> Array:
        """A row that is no board of the puzzle becomes -1."""
        first_cells, count = piece_firsts(boards, self._size), len(self._slots)
        is_first = first_cells == np.arange(self._size.cells)
        states = np.full((len(boards), count), -1, np.int16)
        sound = np.flatnonzero(is_first.sum(axis=1) == count)
        rows, firsts = np.nonzero(is_first[sound])
        masks = _masks_by_first(first_cells[sound])[rows, firsts]
        found = self._placed(masks, firsts, boards[sound[rows], firsts]).reshape(-1, count)
        found.sort(axis=1)
        is_whole = (found[:, 0] >= 0) & (self._kind[found] == self._slots).all(axis=1)
        states[sound[is_whole]] = found[is_whole]
        return states

    def keys(self, states: Array) -> Array:
        """The pieces that the goal shows are A, B... and the others follow by first appearance."""
        firsts = self._first[states]
        order = firsts[:, self._shown :].argsort(axis=1).argsort(axis=1) + self._shown
        letters = np.hstack([np.tile(np.arange(self._shown), (len(states), 1)), order])
        characters = np.frombuffer(KEY_LETTERS.encode(), np.uint8)[letters]
        empty = b"".join(b"#" if mark == WALL else b"." for mark in self._goal.cells)
        keys = np.tile(np.frombuffer(empty, np.uint8), len(states))
        firsts += np.arange(0, len(keys), self._size.cells)[:, None]
        for offsets in self._offsets[self._slots].T.astype(np.intp):
            keys[firsts + offsets] = characters
        return keys.view(f"S{self._size.cells}")

    def cells(self, states: Array) -> Array:
        """By state and piece, its cells. A small piece repeats them."""
        cells: Array = self._first[states][..., None] + self._offsets[self._slots].astype(np.intp)
        return cells

    def tags(self, states: Array) -> Array:
        return _as_tags(self._sums(states))

    def are_goals(self, states: Array) -> Array:
        at_goal: Array = (states[:, : self._shown] == self._in_goal).all(axis=1)
        return at_goal

    def links(self, states: Array) -> Links:
        movers, reach = self._reach(states)
        rows, before = movers // states.shape[1], states.take(movers).astype(np.intp)
        chosen, cells = _set_bits(reach, self._size)
        slides = (before * self._size.cells).take(chosen) + cells
        # Its row, code and slide make each move one number, and numbers sort quickly.
        moves = rows.take(chosen) << 32 | self._slide_codes.take(slides) << _SLIDE_BITS | slides
        moves.sort()
        rows, slides = moves >> 32, moves & (1 << _SLIDE_BITS) - 1
        sums = self._sums(states).take(rows, axis=0) + self._slide_gains.take(slides, axis=0)
        return Links(rows, self._slide_codes.take(slides).astype(np.int16), _as_tags(sums))

    def routes(self, pieces: Array, room: Array, strides: Array) -> Words:
        """How each piece goes so many cells on, within its room. Both are masks."""
        by_mask = self._masks.argsort()
        placements = by_mask.take(self._masks[by_mask].searchsorted(pieces))
        kinds, starts = self._kind.take(placements), self._first.take(placements)
        fits = room & self._anchors.take(kinds)
        for offsets in self._offsets.T[1:]:
            fits &= room >> offsets.take(kinds)
        return first_routes(self._size, fits, starts, starts + strides)

    def after(self, states: Array, codes: Array) -> Array:
        firsts, chosen = np.divmod(codes, SHIFTS)
        is_moved = self._first[states] == firsts[:, None]
        moved = states.copy()
        cells = firsts + shift_strides(self._size)[chosen]
        moved[is_moved] = self._at[self._kind[states[is_moved]], cells]
        return moved

    def every_state(self, most: int) -> Array | None:
        """In no order. None if there are more than `most`."""
        if self._listing(_SAMPLE)[2] > 2 * max(most, _SAMPLE):
            return None
        states = self._listing(None)[0]
        return states if len(states) <= most else None

    def packed_state(self) -> Array:
        """A batch of one state. Cell by cell, it has the first kind of piece that leaves a way.

        The first free cell is always either empty or some piece's first, so dead ends show early.
        """
        area = sum(len(piece.shape) for piece in self._goal.pieces)
        masks, at = self._masks.tolist(), self._at.T.tolist()

        @cache
        def fill(taken: int, left: tuple[int, ...], empties: int) -> tuple[int, ...] | None:
            if not any(left):
                return ()
            cell = (~taken & taken + 1).bit_length() - 1
            for kind, placement in enumerate(at[cell]):
                if left[kind] and placement >= 0 and not masks[placement] & taken:
                    fewer = (*left[:kind], left[kind] - 1, *left[kind + 1 :])
                    if (rest := fill(taken | masks[placement], fewer, empties)) is not None:
                        return placement, *rest
            return fill(taken | 1 << cell, left, empties - 1) if empties else None

        empties = self._size.cells - self._walls.bit_count() - area
        found = fill(self._walls, tuple(self._counts), empties)
        assert found is not None, "the pieces came from a board"
        return np.array([sorted(found)], np.int16)

    def estimated_count(self) -> int:
        states, scale, _ = self._listing(_SAMPLE)
        return round(len(states) * scale)

    def _placed(self, masks: Array, firsts: Array, marks: Array) -> Array:
        """The placement of each piece that has these cells and this mark, or -1."""
        unshown = np.flatnonzero(self._kind >= self._shown)
        unshown = unshown[self._masks[unshown].argsort()]
        placements = np.append(unshown, -1)[found_at(self._masks[unshown], masks)]
        for kind, piece in enumerate(self._kinds[: self._shown]):
            placements[marks == piece.mark] = self._at[kind, firsts[marks == piece.mark]]
        return np.where(self._masks[placements] == masks, placements, -1).astype(np.int16)

    def _sums(self, states: Array) -> Array:
        sums: Array = self._weights.take(states.T, axis=0).sum(axis=0)
        return sums

    def _reach(self, states: Array) -> tuple[Array, Array]:
        """The pieces that can move, as flat places in `states`, and the first cells they reach."""
        by_piece = states.T.astype(np.intp, order="C")  # numpy is quicker along long rows
        masks = self._masks.take(by_piece)
        free = ~(np.bitwise_or.reduce(masks) ^ masks)
        fits = free & self._anchors[self._slots, None]
        for offsets in self._offsets[self._slots].T[1:]:
            fits &= free >> offsets[:, None]
        fits, own = fits.T.ravel(), _ONE << self._first.take(states).ravel().astype(np.uint64)
        reach = around(own, self._size) & fits
        movers = np.flatnonzero(reach != 0)
        fits, own, reach = fits.take(movers), own.take(movers), reach.take(movers)
        while self._metric == "piece":
            grown = reach | around(reach, self._size) & fits
            if np.array_equal(grown, reach):
                break
            reach = grown
        return movers, reach & ~own

    def _listing(self, sample: int | None) -> tuple[Array, float, float]:
        """Place one piece after another, keeping at most a `sample` of the ways at each turn.

        It gives the states, how many each stands for, and the most ways that any turn had.
        """
        states, taken = np.zeros((1, 0), np.int16), np.zeros(1, np.uint64)
        scale = widest = 1.0
        for slot in range(len(self._slots)):
            batches = (slice(at, at + _BATCH) for at in range(0, len(states) or 1, _BATCH))
            grown = (self._with_next(slot, states[some], taken[some]) for some in batches)
            states, taken = map(np.concatenate, zip(*grown, strict=True))
            widest = max(widest, len(states) * scale)
            if sample and len(states) > sample:
                scale *= len(states) / sample
                kept = random_source(0).random_raw(len(states)).argpartition(sample)[:sample]
                states, taken = states[kept], taken[kept]
        return states, scale, widest

    def _with_next(self, slot: int, states: Array, taken: Array) -> tuple[Array, Array]:
        """Pieces of one kind are placed in order, leaving room for those still to come."""
        kind = self._slots[slot]
        options = np.flatnonzero(self._kind == kind).astype(np.int16)
        fits = taken[:, None] & self._masks[options] == 0
        if slot and self._slots[slot - 1] == kind:
            fits &= options > states[:, -1:]
        if to_come := int((self._slots[slot + 1 :] == kind).sum()):
            fits &= fits[:, ::-1].cumsum(axis=1, dtype=np.uint8)[:, ::-1] > to_come
        rows, chosen = np.nonzero(fits)
        placed = options[chosen]
        return np.column_stack([states[rows], placed]), taken[rows] | self._masks[placed]


def piece_firsts(boards: Array, size: Size) -> Array:
    """By board and cell, the first cell of the piece that covers it, or -1."""
    rows, cells = np.arange(len(boards))[:, None], np.arange(size.cells, dtype=np.int8)
    by_mark = np.full((len(boards), len(Blocks.ALPHABET)), size.cells, np.int8)
    np.minimum.at(by_mark, (rows, boards), np.broadcast_to(cells, boards.shape))
    by_mark[:, [0, WALL]] = -1
    firsts: Array = by_mark[rows, boards]
    if boards.max(initial=0) < SINGLE:
        return firsts
    back = (boards == RIGHT_END) + (boards == BOTTOM_END) * size.cols
    return np.where(boards >= SINGLE, cells - back, firsts)


@lru_cache(maxsize=4096)
def _places_of(kind: Piece, size: Size) -> list[tuple[int, int]]:
    """Its first cell and its mask, wherever it lies on the board and in its lane."""
    found = []
    for cell in range(size.cells):
        row, col = divmod(cell, size.cols)
        spots = [(row + down, col + right) for down, right in kind.shape]
        in_lane = kind.lane is None or kind.lane == (row if is_across(kind) else col)
        if in_lane and all(r < size.rows and 0 <= c < size.cols for r, c in spots):
            found.append((cell, sum(1 << r * size.cols + c for r, c in spots)))
    return found


def _masks_by_first(firsts: Array) -> Array:
    """By board and cell, the mask of the piece that starts there."""
    rows, cells = np.nonzero(firsts >= 0)
    masks = np.zeros(firsts.size, np.uint64)
    np.add.at(masks, rows * firsts.shape[1] + firsts[rows, cells], _ONE << cells.astype(np.uint64))
    return masks.reshape(firsts.shape)


def _weights(counts: list[int], options: list[int]) -> Array:
    """By placement, a few words. A state's sum is its own, whichever of equal pieces lies where.

    A lone piece has a field for the number of its place. Equal pieces have a bit for each place.
    """
    entries, word, used = [], 0, 0
    for count, places in zip(counts, options, strict=True):
        values = [1 << place for place in range(places)] if count > 1 else list(range(places))
        width = values[-1].bit_length()
        if used + width > 64:
            word, used = word + 1, 0
        entries += [(word, value << used) for value in values]
        used += width
    weights = np.zeros((len(entries), word + 1), np.uint64)
    for placement, (at, value) in enumerate(entries):
        weights[placement, at] = value
    return weights


def _as_tags(sums: Array) -> Array:
    """Rows of words as single values. Integers sort far faster than text."""
    return sums[:, 0] if sums.shape[1] == 1 else sums.view(f"S{8 * sums.shape[1]}")[:, 0]


def _set_bits(masks: Array, size: Size) -> tuple[Array, Array]:
    """For each bit that is set, the place of its mask and its cell."""
    narrow = masks.astype(np.min_scalar_type((1 << size.cells) - 1), copy=False)
    found = np.flatnonzero(np.unpackbits(narrow.view(np.uint8), bitorder="little").view(bool))
    last_bit = 8 * narrow.itemsize - 1
    return found >> last_bit.bit_length(), found & last_bit
