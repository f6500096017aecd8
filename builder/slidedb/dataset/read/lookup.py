"""Looking states up, many at a time, whether they are stored or worked out in memory."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from slidedb.puzzle.arrays import (
    MAX_RANK_CELLS,
    Array,
    from_keys,
    islands,
    make_moves,
    rows_by_value,
    stack,
    to_keys,
    unstack,
)
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import relabelling
from slidedb.puzzle.numbering import state_numbers
from slidedb.puzzle.parity import island
from slidedb.puzzle.ranking import rank, unrank
from slidedb.puzzle.sequences import MoveLists
from slidedb.runtime.threads import Workers

Result = TypeVar("Result")

UNREACHABLE = -1
BEYOND_DEPTH = -2


@dataclass(frozen=True)
class Span:
    """A run of rows: a part, or a row group of one."""

    rows: int
    first_key: str


class Store(Protocol):
    """Rows in key order, in parts that are made of groups. Safe to read from several threads."""

    puzzle: Puzzle
    layers: tuple[int, ...]
    parts: Sequence[Span]

    def groups(self, part: int) -> Sequence[Span]: ...

    def column(self, part: int, group: int, name: str) -> Array:
        """`board`, `rank`, `distance` or `optimal_moves`, in the form that `Rows` holds it."""


@dataclass(frozen=True)
class States:
    """Some states of a scan. Above 20 cells the ranks are modulo 2**64."""

    ranks: Array
    distances: Array
    boards: Callable[[Array | slice], Array]  # the chosen rows' boards, made only on demand


class DistanceTable:
    """The answers of a store, for its own goal or for any other with the blank in the same cell."""

    def __init__(self, store: Store, goal: Board | None = None) -> None:
        self.store = store
        self.puzzle = Puzzle(goal or store.puzzle.goal, store.puzzle.metric)
        self.layers = store.layers
        complete = sum(self.layers) == self.puzzle.size.states
        self.depth_limit = None if complete else len(self.layers) - 1
        self._relabelled = self.puzzle != store.puzzle
        self._ranked = self.puzzle.size.cells <= MAX_RANK_CELLS

    def distances(self, boards: Array) -> Array:
        """Each board's distance, or `UNREACHABLE`, or `BEYOND_DEPTH`."""
        stored = self._relabel(boards, self.puzzle, self.store.puzzle)
        reachable = islands(stored, self.puzzle.size) == island(self.store.puzzle.goal)
        distances = np.full(len(boards), UNREACHABLE, np.int16)
        distances[reachable] = self._fetch(stored[reachable], "distance", BEYOND_DEPTH)
        return distances

    def optimal_masks(self, boards: Array) -> Array:
        """For these reachable boards, a bit for each move that gets nearer, or -1 if not held."""
        return self._fetch(
            self._relabel(boards, self.puzzle, self.store.puzzle), "optimal_moves", -1
        )

    def paths(self, boards: Array) -> tuple[Array, MoveLists]:
        """Which of these reachable boards are held, and the parent moves from those to the goal."""
        size, moves = self.puzzle.size, self.puzzle.moves
        current = self._relabel(boards, self.puzzle, self.store.puzzle)
        masks = self._fetch(current, "optimal_moves", -1)
        held, walking = masks >= 0, np.arange(len(boards))
        steps = np.full((len(self.layers), len(boards)), len(moves), np.uint8)
        for step in range(len(self.layers)):
            going = masks > 0
            if not going.any():
                break
            if not going.all():
                walking, masks = walking[going], masks[going]
                current = current.compress(going, axis=0)
            steps[step][walking] = first = np.bitwise_count((masks & -masks) - 1)
            current = make_moves(current, size, moves, first)
            masks = self._fetch(current, "optimal_moves", -1)
        taken = len(moves) > steps.T
        codes = MoveLists.of([moves]).codes.take(steps.T[taken])
        return held, MoveLists(codes, taken.sum(axis=1)[held])

    def all_paths(self, board: Board, most: int) -> tuple[int, tuple[tuple[str, ...], ...]]:
        """How many shortest paths a board in the table has, and the first `most` of them."""
        size, moves = self.puzzle.size, self.puzzle.moves
        ways, paths = {board: 1}, [(board, tuple[str, ...]())]
        while self.puzzle.goal not in ways:
            layer, boards = list(ways), stack(list(ways), size)
            stored = self._relabel(boards, self.puzzle, self.store.puzzle)
            masks = self._fetch(stored, "optimal_moves", 0)
            rows, chosen = np.nonzero(masks[:, None] >> np.arange(len(moves)) & 1)
            nearer = unstack(make_moves(boards[rows], size, moves, chosen), size)
            edges: dict[Board, list[tuple[str, Board]]] = {state: [] for state in layer}
            onward = dict.fromkeys(nearer, 0)
            for row, move, state in zip(rows, chosen, nearer, strict=True):
                edges[layer[row]].append((moves[move], state))
                onward[state] += ways[layer[row]]
            paths = [(to, (*path, move)) for at, path in paths for move, to in edges[at]][:most]
            ways = onward
        return ways[self.puzzle.goal], tuple(path for _, path in paths)

    def scan(
        self, work: Callable[[States], Result], distances: Collection[int] | None = None
    ) -> Iterator[Result]:
        """What `work` makes, on several threads, of every state or of those at these distances."""
        cells, store = self.puzzle.size.cells, self.store

        is_wanted = np.array(
            [distances is None or at in distances for at in range(len(self.layers))]
        )

        def batch(place: tuple[int, int]) -> States:
            found = store.column(*place, "distance")
            wanted = slice(None) if is_wanted.all() else np.flatnonzero(is_wanted.take(found))
            if self._ranked:
                ranks = (
                    store.column(*place, "rank")[wanted] if len(found[wanted]) else np.zeros(0, int)
                )
                if not self._relabelled:
                    return States(ranks, found[wanted], lambda rows: unrank(ranks[rows], cells))
                stored = unrank(ranks, cells)
            else:
                stored = from_keys(store.column(*place, "board")[wanted])
            boards = self._relabel(stored, store.puzzle, self.puzzle)
            return States(rank(boards), found[wanted], lambda rows: boards[rows])

        parts = range(len(store.parts))
        places = ((part, group) for part in parts for group in range(len(store.groups(part))))
        with Workers() as workers:
            yield from workers.map(lambda place: work(batch(place)), places)

    def _relabel(self, boards: Array, source: Puzzle, target: Puzzle) -> Array:
        if not self._relabelled:
            return boards
        return np.array(relabelling(source.goal, target.goal), np.uint8)[boards]

    def _fetch(self, boards: Array, name: str, absent: int) -> Array:
        """A column's value for each reachable board."""
        values = np.full(len(boards), absent, np.int64)
        addresses = self._addresses(boards)
        part_starts = self._part_starts

        def fill(task: tuple[int, Array]) -> None:
            part, in_part = task
            starts = self._starts(self.store.groups(part), part_starts[part])
            for group, among in _bucket(starts, addresses[in_part]):
                asked = in_part[among]
                if self.depth_limit is None:
                    rows = addresses[asked] - starts[group]
                else:
                    present = self.store.column(part, group, "rank" if self._ranked else "board")
                    rows = present.searchsorted(addresses[asked])
                    found = present.take(rows, mode="clip") == addresses[asked]
                    asked, rows = asked[found], rows[found]
                values[asked] = self.store.column(part, group, name)[rows]

        tasks = _bucket(part_starts, addresses)
        with Workers(None if len(tasks) > 1 else 1) as workers:
            workers.run(fill, tasks)
        return values

    @cached_property
    def _part_starts(self) -> Array:
        return self._starts(self.store.parts, 0)

    def _addresses(self, boards: Array) -> Array:
        """Values that rise with the key. In a complete table they are the row numbers."""
        if not self._ranked:
            return to_keys(boards)
        return state_numbers(boards) if self.depth_limit is None else rank(boards)

    def _starts(self, spans: Sequence[Span], first_row: int) -> Array:
        """The address at which each span begins."""
        if self.depth_limit is None:
            return np.cumsum([first_row, *(span.rows for span in spans[:-1])])
        return self._addresses(from_keys(np.array([span.first_key for span in spans], "S")))


def _bucket(starts: Array, addresses: Array) -> list[tuple[int, Array]]:
    """For each span that has any, the positions of its addresses."""
    if len(starts) == 1:
        return [(0, np.arange(len(addresses)))]
    spans = starts[1:].searchsorted(addresses, "right").astype(np.min_scalar_type(len(starts)))
    return [(int(spans[positions[0]]), positions) for positions in rows_by_value(spans)]
