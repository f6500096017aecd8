"""The tasks of a complete search. Each is a function of one shard, and may run anywhere, or twice.

The set `seen` grows by a layer at a time. Before a layer, it is flipped into each plane whose bit
of `code` changes at that depth. So a state's planes end as its own code XOR the last layer's.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from threading import get_ident
from typing import Any

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import DIRECTIONS, route
from slidedb.runtime.shelf import Shelf
from slidedb.runtime.threads import Workers
from slidedb.search.bitsets import BitSets, Sources
from slidedb.search.sharding import Sharding

SEEN, SIDEWAYS = "seen", "sideways"

Listed = tuple[Array, Array, Array]
"""Some states of a shard: their numbers within it, their blanks' cells, and their distances."""


def code(depth: Any) -> Any:
    """The two low bits as they are, which give the optimal moves, and then a Gray code.

    Only one of its bits changes in four layers, so its planes can stay on disk.
    """
    return depth & 3 | (depth >> 2 ^ depth >> 3) << 2


def plane_name(bit: int) -> str:
    return f"bit{bit}"


def plane_bits(puzzle: Puzzle, depth: int) -> range:
    """In the single metric, the lowest bit is the colour of the blank's cell, and needs none."""
    return range(puzzle.metric == "single", max(2, depth.bit_length()))


def last_flip(bit: int, depth: int) -> int:
    """The version that a plane has after this layer. 0 if it is still empty."""
    return next((at for at in range(depth, 0, -1) if (code(at) ^ code(at - 1)) >> bit & 1), 0)


def colour(puzzle: Puzzle, cell: int) -> int:
    """0 or 1, as on a chessboard, where the goal's blank has 0."""
    cols = puzzle.size.cols
    return (sum(divmod(cell, cols)) + sum(divmod(puzzle.goal.blank, cols))) % 2


@dataclass
class Rounds:
    """A layer takes one round, or a few in the multi-tile metric. All shards finish each."""

    puzzle: Puzzle
    sharding: Sharding
    shelf: Shelf
    labels: bool  # whether to keep the planes, or only count
    _kernels: dict[tuple[int, int], BitSets] = field(default_factory=dict)

    @property
    def per_layer(self) -> int:
        return 1 if self.puzzle.metric == "single" else 2 + len(self._sweeps()[1])

    def version(self, depth: int, rounds_left: int = 0) -> int:
        """That of `seen`, with so many rounds of this layer to go."""
        return (depth + 1) * self.per_layer - rounds_left

    def kernels(self, shard: int, workers: Workers | None = None) -> BitSets:
        """Each thread has its own. A lone shard is given all the `workers`."""
        key = 0 if workers else get_ident(), self.sharding.parity(shard)
        if key not in self._kernels:
            self._kernels[key] = BitSets(self.sharding.packing, key[1], workers or Workers(1))
        return self._kernels[key]

    def forget_kernels(self) -> None:
        self._kernels.clear()

    def seed(self, depth: int, task: tuple[int, Listed]) -> None:
        """Start a shard as the layers up to `depth` would leave it."""
        shard, (numbers, blanks, distances) = task
        flips = code(distances) ^ code(depth)
        sets = {(SEEN, self.version(depth)): np.ones(len(numbers), bool)}
        for bit in plane_bits(self.puzzle, depth) if self.labels else ():
            if version := last_flip(bit, depth):
                sets[plane_name(bit), version] = flips >> bit & 1 == 1
        for (name, version), chosen in sets.items():
            states = self.sharding.packing.empty_set()
            for cell in range(len(states)):
                self.sharding.packing.add(states, numbers[chosen & (blanks == cell)], cell)
            self.shelf.put(name, shard, version, states)

    def advance(self, depth: int, number: int, workers: Workers | None, shard: int) -> int:
        """One round. A layer's last counts the states seen, in the cells that it may change."""
        before, sets = self.version(depth, self.per_layer - number), self.kernels(shard, workers)
        seen = self.shelf.get(SEEN, shard, before)
        if number == 0 and self.labels:
            self._flip(depth, shard, seen, sets)
        pull = partial(self._pull, shard, seen, sets, before)
        if self.puzzle.metric == "single":
            # A layer reads one colour and writes the other, so it needs no frontier.
            sources = {
                cell: _beside(self.puzzle.size, cell)
                for cell in range(len(seen))
                if colour(self.puzzle, cell) == depth % 2
            }
            pull(sources)
            counted = sets.count(seen, list(sources))
        else:
            counted = self._sweep(depth, number, shard, seen, sets, pull)
        self.shelf.put(SEEN, shard, before + 1, seen)
        return counted

    def _flip(self, depth: int, shard: int, seen: Array, sets: BitSets) -> None:
        for bit in plane_bits(self.puzzle, depth):
            name, earlier = plane_name(bit), last_flip(bit, depth - 1)
            # After a restart, a plane on disk may be ahead of `seen`.
            if last_flip(bit, depth) == depth and self.shelf.newest(name, shard) < depth:
                plane = (
                    self.shelf.get(name, shard, earlier) if earlier else sets.packing.empty_set()
                )
                sets.combine(np.bitwise_xor, plane, seen)
                self.shelf.put(name, shard, depth, plane)
                if name not in self.shelf.kept:
                    self.shelf.prune(name, shard, range(depth, 256))

    def _pull(self, shard: int, seen: Array, sets: BitSets, version: int, sources: Sources) -> None:
        leaves = self.sharding.leaves_shard
        inside = {to: [c for c in cells if not leaves(to, c)] for to, cells in sources.items()}
        sets.pull(seen, seen, inside)
        for target, cells in sources.items():
            for cell in (cell for cell in cells if leaves(target, cell)):
                read = partial(self.shelf.entry, SEEN, version=version, index=cell, check=False)
                seen[target] |= self.sharding.arrivals(shard, target, cell, read)

    def _sweep(
        self,
        depth: int,
        number: int,
        shard: int,
        seen: Array,
        sets: BitSets,
        pull: Callable[[Sources], None],
    ) -> int:
        """A move takes the blank anywhere along its row or its column.

        A sweep there and back leaves each line with the states of all the lines. A step of it that
        leaves the shard is a round of its own.
        """
        size, (up, leaving, down) = self.puzzle.size, self._sweeps()
        if number == 0:
            sideways = seen.copy()
            columns = [range(col, size.cells, size.cols) for col in range(size.cols)]
            for step in _there_and_back(columns):
                sets.pull(sideways, sideways, step)
            self.shelf.put(SIDEWAYS, shard, depth, sideways)
        is_last = number == self.per_layer - 1
        for step in up if number == 0 else down if is_last else [leaving[number - 1]]:
            pull(step)
        if not is_last:
            return 0
        sets.combine(np.bitwise_or, seen, self.shelf.get(SIDEWAYS, shard, depth))
        return sets.count(seen, range(size.cells))

    def _sweeps(self) -> tuple[list[Sources], list[Sources], list[Sources]]:
        """The vertical steps: upwards within the shard, those that leave it, and down again."""
        size = self.puzzle.size
        rows = [range(at, at + size.cols) for at in range(0, size.cells, size.cols)]
        steps = _there_and_back(rows)
        inside = size.rows - 1 - min(size.rows - 1, -(-self.sharding.packing.fixed // size.cols))
        return steps[:inside], steps[inside : len(steps) - inside], steps[len(steps) - inside :]


def _there_and_back(lines: list[range]) -> list[Sources]:
    """From the last line to the first, and back."""
    pairs = list(pairwise(lines))
    return [
        {target: [cell] for target, cell in zip(targets, cells, strict=True)}
        for targets, cells in pairs[::-1] + [pair[::-1] for pair in pairs]
    ]


def _beside(size: Size, cell: int) -> list[int]:
    return [step[1] for direction in DIRECTIONS if (step := route(size, cell, direction))]
