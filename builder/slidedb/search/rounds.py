"""The tasks of a complete search. Each is a function of one shard, and may run anywhere, or twice.

The set `seen` grows by a layer at a time. Before a layer, it is flipped into each plane whose bit
of `code` changes at that depth. So a state's planes end as its own code XOR the last layer's.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import ceil
from threading import get_ident
from typing import Any

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size, cell_colours, cells_beside
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.runtime.shelf import Shelf
from slidedb.runtime.threads import Workers
from slidedb.search.bitsets import BitSets, Counts, Sources
from slidedb.search.packing import Sharding

SEEN, SIDEWAYS = "seen", "sideways"

_PAST_ANY_DEPTH = 256

Listed = tuple[Array, Array, Array]
"""Some states of a shard: their numbers within it, their blanks' cells, and their distances."""


def code(depth: Any) -> Any:
    """The two low bits as they are, which give the optimal moves, and then a Gray code.

    Only one of its bits changes in four layers, so its planes can stay on disk.
    """
    low, high = depth & 3, depth >> 2
    gray = high ^ (high >> 1)
    return (gray << 2) | low


def plane_name(bit: int) -> str:
    return f"bit{bit}"


def plane_bits(puzzle: ClassicPuzzle, depth: int) -> range:
    """In the single metric, the lowest bit is the colour of the blank's cell, and needs none."""
    lowest = 1 if puzzle.metric == "single" else 0
    return range(lowest, max(2, depth.bit_length()))


def last_flip(bit: int, depth: int) -> int:
    """The version that a plane has after this layer. 0 if it is still empty."""
    for layer in range(depth, 0, -1):
        changed = code(layer) ^ code(layer - 1)
        if changed & (1 << bit):
            return layer
    return 0


@dataclass(frozen=True)
class _Turn:
    """One shard's part in a round. Its `seen` was read at `version`, and changes in place."""

    shard: int
    version: int
    seen: Array
    sets: BitSets


class Rounds:
    """A layer takes one round, or a few in the multi-tile metric. All shards finish each.

    Each round reads one version of `seen` from the shelf, and puts the next one there. With
    `labels` the planes are kept too, and without it states are only counted.
    """

    def __init__(
        self, puzzle: ClassicPuzzle, sharding: Sharding, shelf: Shelf, labels: bool
    ) -> None:
        self.puzzle, self.sharding, self.shelf, self.labels = puzzle, sharding, shelf, labels
        self._column_rounds = _column_rounds(puzzle.size, sharding.packing.fixed)
        self.per_layer = 1 if puzzle.metric == "single" else len(self._column_rounds)
        self._kernels: dict[tuple[int, int], BitSets] = {}  # by thread and parity
        self._counts: dict[int, Counts] = {}  # of `seen`, by shard

    def version(self, depth: int) -> int:
        """That of `seen` once this layer is finished."""
        return (depth + 1) * self.per_layer

    def version_before(self, depth: int, number: int) -> int:
        """That of `seen` as this round of the layer begins."""
        return self.version(depth - 1) + number

    def kernels(self, shard: int, workers: Workers | None = None) -> BitSets:
        """Each thread has its own. A lone shard is given all the `workers`."""
        thread = 0 if workers else get_ident()
        parity = self.sharding.parity(shard)
        if (thread, parity) not in self._kernels:
            sets = BitSets(self.sharding.packing, parity, workers or Workers(1))
            self._kernels[thread, parity] = sets
        return self._kernels[thread, parity]

    def forget_kernels(self) -> None:
        self._kernels.clear()

    def unneeded_cells(self, depth: int) -> list[int]:
        """Those of `seen` that the next layer fills afresh, if no plane reads them before that."""
        if self.labels or self.puzzle.metric != "single":
            return []
        return self._cells_of_layer(depth + 1)

    def seed(self, depth: int, workers: Workers | None, task: tuple[int, Listed]) -> None:
        """Start a shard as the layers up to `depth` would leave it."""
        shard, (numbers, blanks, distances) = task
        sets = self.kernels(shard, workers)
        self.shelf.put(SEEN, shard, self.version(depth), _set_of(sets, numbers, blanks))
        if not self.labels:
            return
        flips = code(distances) ^ code(depth)
        for bit in plane_bits(self.puzzle, depth):
            if version := last_flip(bit, depth):
                has_bit = (flips & (1 << bit)) != 0
                plane = _set_of(sets, numbers[has_bit], blanks[has_bit])
                self.shelf.put(plane_name(bit), shard, version, plane)

    def advance(self, depth: int, number: int, workers: Workers | None, shard: int) -> int:
        """One round. A layer's last counts the states seen, in the cells that it may change."""
        version = self.version_before(depth, number)
        seen = self.shelf.get(SEEN, shard, version)
        turn = _Turn(shard, version, seen, self.kernels(shard, workers))
        if number == 0 and self.labels:
            self._flip_planes(turn, depth)
        if self.puzzle.metric == "single":
            counted = self._move_one_tile(turn, depth)
        else:
            counted = self._move_along_lines(turn, depth, number)
        self.shelf.put(SEEN, shard, version + 1, seen)
        return counted

    def _flip_planes(self, turn: _Turn, depth: int) -> None:
        for bit in plane_bits(self.puzzle, depth):
            name = plane_name(bit)
            if last_flip(bit, depth) != depth:
                continue
            if self.shelf.newest(name, turn.shard) >= depth:
                continue  # after a restart, a plane on disk may be ahead of `seen`
            if earlier := last_flip(bit, depth - 1):
                plane = self.shelf.get(name, turn.shard, earlier)
            else:
                plane = self.sharding.packing.empty_set()
            turn.sets.combine(np.bitwise_xor, plane, turn.seen)
            self.shelf.put(name, turn.shard, depth, plane)
            if name not in self.shelf.kept:
                self.shelf.prune(name, turn.shard, range(depth, _PAST_ANY_DEPTH))

    def _cells_of_layer(self, depth: int) -> list[int]:
        """Where the blank can be, in the single metric."""
        colours = cell_colours(self.puzzle.size, self.puzzle.goal.blank)
        return [cell for cell, colour in enumerate(colours) if colour == depth % 2]

    def _move_one_tile(self, turn: _Turn, depth: int) -> int:
        """A layer reads one colour and writes the other, so it needs no frontier."""
        beside = cells_beside(self.puzzle.size)
        sources = {cell: list(beside[cell].values()) for cell in self._cells_of_layer(depth)}
        inside = self._pull_from_other_shards(turn, sources)
        # Each state of this colour that was seen is a move from one of the other that was.
        afresh = inside == sources
        # A task that reads from disk may run twice, so it trusts no count but its own.
        counts = self._counts.setdefault(turn.shard, {}) if SEEN in self.shelf.kept else {}
        turn.sets.pull(turn.seen, turn.seen, inside, afresh=afresh, counts=counts)
        return sum(count for (cell, _), count in counts.items() if cell in sources)

    def _move_along_lines(self, turn: _Turn, depth: int, number: int) -> int:
        """A multi-tile move takes the blank anywhere along its row or its column.

        The moves along rows are made on a copy, which joins `seen` only in the last round.
        Otherwise one move could turn a corner.
        """
        size, sets = self.puzzle.size, turn.sets
        if number == 0:
            sideways = turn.seen.copy()
            columns = [range(col, size.cells, size.cols) for col in range(size.cols)]
            for step in _there_and_back(columns):
                sets.pull(sideways, sideways, step)
            self.shelf.put(SIDEWAYS, turn.shard, depth, sideways)
        for step in self._column_rounds[number]:
            sets.pull(turn.seen, turn.seen, self._pull_from_other_shards(turn, step))
        if number < self.per_layer - 1:
            return 0
        sets.combine(np.bitwise_or, turn.seen, self.shelf.get(SIDEWAYS, turn.shard, depth))
        return sets.count(turn.seen)

    def _pull_from_other_shards(self, turn: _Turn, sources: Sources) -> Sources:
        """Add to `seen` what they bring by these moves, and return the moves within this one."""
        inside: dict[int, list[int]] = {target: [] for target in sources}
        for target, cells in sources.items():
            for cell in cells:
                if self.sharding.leaves_shard(target, cell):
                    read = partial(self.shelf.entry, SEEN, version=turn.version, index=cell)
                    turn.seen[target] |= self.sharding.arrivals(turn.shard, target, cell, read)
                else:
                    inside[target].append(cell)
        return inside


def _set_of(sets: BitSets, numbers: Array, blanks: Array) -> Array:
    states = sets.empty_set()
    for cell in range(len(states)):
        sets.packing.add(states, numbers[blanks == cell], cell)
    return states


def _column_rounds(size: Size, fixed: int) -> list[list[Sources]]:
    """The steps of a sweep up the board and down again, by round.

    A step that leaves the shard reads other shards, so it is a round of its own. Those are the
    steps at the top, where the fixed tiles lie. The first round and the last have the others.
    """
    rows = [range(first, first + size.cols) for first in range(0, size.cells, size.cols)]
    steps = _there_and_back(rows)
    staying = max(0, size.rows - 1 - ceil(fixed / size.cols))  # on each of the two ways
    leaving = steps[staying : len(steps) - staying]
    return [steps[:staying], *([step] for step in leaving), steps[len(steps) - staying :]]


def _there_and_back(lines: list[range]) -> list[Sources]:
    """The steps from the last line to the first, and back. Each line ends with all the states."""
    there = [_step(line, into=earlier) for earlier, line in pairwise(lines)]
    back = [_step(line, into=later) for line, later in pairwise(lines)]
    return there[::-1] + back


def _step(line: range, into: range) -> Sources:
    return {target: [cell] for target, cell in zip(into, line, strict=True)}
