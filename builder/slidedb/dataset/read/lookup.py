"""Looking states up in the rows of a dataset, or in rows like them that are held in memory."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from slidedb.dataset.read.table import BEYOND_DEPTH, UNREACHABLE, States, Table
from slidedb.puzzle.arrays import MAX_RANK_CELLS, Array, from_keys, rows_by_value, stack
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.moves import MoveLists, Steps
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import Space
from slidedb.runtime.threads import Workers

Result = TypeVar("Result")
_ROW = "row"  # no column, but each row's own number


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


def stored_table(store: Store, puzzle: Puzzle | None = None) -> "StoredTable":
    """The answers of a store, for its own puzzle or for any other of the same standard."""
    puzzle = puzzle or store.puzzle
    if isinstance(puzzle, ClassicPuzzle):
        return RankedTable(store, puzzle)
    return StoredTable(store, puzzle)


class StoredTable(Table):
    """For any rules. A row is found by its *address*, which rises with its key.

    That is its rank where the puzzle can work ranks out, and otherwise the key itself.
    """

    def __init__(self, store: Store, puzzle: Puzzle) -> None:
        self.store, self.puzzle, self.layers = store, puzzle, store.layers
        self.depth_limit = None
        self._by_row = False  # whether an address is the row's own number, and needs no search

    def distances(self, boards: Array) -> Array:
        return self._fetch(boards, "distance", UNREACHABLE).astype(np.int16)

    def numbers(self, boards: Array) -> Array:
        return self._fetch(boards, _ROW, -1)

    def scan(
        self, work: Callable[[States], Result], distances: Collection[int] | None = None
    ) -> Iterator[Result]:
        depths = range(len(self.layers))
        is_wanted = np.array([distances is None or depth in distances for depth in depths])
        parts = range(len(self.store.parts))
        groups = ((part, group) for part in parts for group in range(len(self.store.groups(part))))
        with Workers() as workers:
            yield from workers.map(lambda at: work(self._states(*at, is_wanted)), groups)

    def _states(self, part: int, group: int, is_wanted: Array) -> States:
        """A row group's states at the distances that are wanted."""
        distances = self.store.column(part, group, "distance")
        rows = np.flatnonzero(is_wanted.take(distances))

        def boards(chosen: Array | slice) -> Array:
            if not len(rows[chosen]):  # which spares reading the keys
                return stack([], self.puzzle.size)
            return self.puzzle.boards_of_keys(self.store.column(part, group, "board")[rows[chosen]])

        return States(self.store.column(part, group, "rank")[rows], distances[rows], boards)

    def _fetch(self, boards: Array, name: str, absent: int) -> Array:
        """A column's value for each board. A part is a task, and reads a group once."""
        values = np.full(len(boards), absent, np.int64)
        addresses = self._addresses(boards)

        def fill(task: tuple[int, Array]) -> None:
            part, in_part = task
            starts = self._starts(self.store.groups(part), self._part_starts[part])
            for group, among_those in _bucket(starts, addresses[in_part]):
                asked = in_part[among_those]
                rows, is_held = self._rows(part, group, starts[group], addresses[asked])
                values[asked[is_held]] = self._column(part, group, name)[rows[is_held]]

        tasks = _bucket(self._part_starts, addresses) if len(boards) else []
        if len(tasks) > 1:
            with Workers() as workers:
                workers.run(fill, tasks)
        elif tasks:
            fill(tasks[0])
        return values

    def _column(self, part: int, group: int, name: str) -> Array:
        if name != _ROW:
            return self.store.column(part, group, name)
        groups = self.store.groups(part)
        first = sum(span.rows for span in (*self.store.parts[:part], *groups[:group]))
        return np.arange(first, first + groups[group].rows)

    def _rows(
        self, part: int, group: int, start: Array, addresses: Array
    ) -> tuple[Array, Array | slice]:
        """Where these addresses would lie in a row group, and which of them it holds."""
        if self._by_row:
            return addresses - start, slice(None)
        present = self.store.column(part, group, "rank" if self._has_ranks else "board")
        rows = present.searchsorted(addresses)
        return rows, present.take(rows, mode="clip") == addresses

    @cached_property
    def _part_starts(self) -> Array:
        return self._starts(self.store.parts, 0)

    def _starts(self, spans: Sequence[Span], first_row: int) -> Array:
        """The address at which each span begins."""
        if self._by_row:
            return np.cumsum([first_row, *(span.rows for span in spans[:-1])])
        return self._addresses_of_keys(np.array([span.first_key for span in spans], "S"))

    def _addresses(self, boards: Array) -> Array:
        return self._addresses_of_keys(self.puzzle.keys(boards))

    def _addresses_of_keys(self, keys: Array) -> Array:
        return self._space.ranks(keys) if self._space else keys

    @property
    def _has_ranks(self) -> bool:
        return self._space is not None

    @cached_property
    def _space(self) -> Space | None:
        count = self.puzzle.arrangements
        return None if count is None else self.puzzle.space(count)


class RankedTable(StoredTable):
    """For the classic puzzle. Parity spares lookups, and the stored moves lead straight home."""

    puzzle: ClassicPuzzle

    def __init__(self, store: Store, puzzle: ClassicPuzzle) -> None:
        super().__init__(store, puzzle)
        self._by_row = sum(self.layers) == puzzle.states
        self.depth_limit = None if self._by_row else len(self.layers) - 1

    @property
    def _has_ranks(self) -> bool:
        return self.puzzle.size.cells <= MAX_RANK_CELLS

    def distances(self, boards: Array) -> Array:
        reachable = self.puzzle.reachable(boards)
        distances = np.full(len(boards), UNREACHABLE, np.int16)
        stored = self._as_stored(boards[reachable])
        distances[reachable] = self._fetch(stored, "distance", BEYOND_DEPTH)
        return distances

    def optimal_masks(self, boards: Array) -> Array:
        """For these reachable boards, a bit for each move that gets nearer, or -1 if not held."""
        return self._fetch(self._as_stored(boards), "optimal_moves", -1)

    def numbers(self, boards: Array) -> Array:
        return self.puzzle.numbers(boards)

    def neighbours(self, boards: Array, numbers: Array) -> Array:
        return self.puzzle.neighbour_numbers(boards, numbers)

    def nearer(self, boards: Array) -> Steps:
        return self.puzzle.steps_marked(boards, self.nearer_actions(boards))

    def nearer_actions(self, boards: Array) -> Array:
        return self.puzzle.marks(self.optimal_masks(boards))

    def paths(self, boards: Array) -> tuple[Array, MoveLists]:
        """The stored moves lead home, so this reads one column, and one row of it for each move."""
        puzzle, reachable = self.puzzle, self.puzzle.reachable(boards)
        walking = np.flatnonzero(reachable)
        current = self._as_stored(boards[walking])
        masks = self._fetch(current, "optimal_moves", -1)
        beyond = walking[masks < 0]
        no_move = len(puzzle.moves)
        chosen = np.full((len(self.layers), len(boards)), no_move, np.uint8)  # by step and board
        for step in chosen:
            going = masks > 0
            if not going.any():
                break
            if not going.all():
                walking, masks = walking[going], masks[going]
                current = current.compress(going, axis=0)
            first_moves = np.bitwise_count((masks & -masks) - 1)  # the place of the lowest bit
            step[walking] = first_moves
            current = puzzle.moved(current, first_moves)
            masks = self._fetch(current, "optimal_moves", -1)
        is_taken = np.not_equal(chosen.T, no_move)
        lengths = is_taken.sum(axis=1)
        distances = np.where(reachable, lengths, UNREACHABLE)
        distances[beyond] = BEYOND_DEPTH
        return distances, MoveLists(puzzle.codes.take(chosen.T[is_taken]), lengths)

    def _states(self, part: int, group: int, is_wanted: Array) -> States:
        """A row group's states at the distances that are wanted."""
        store, puzzle = self.store, self.puzzle
        distances = store.column(part, group, "distance")
        rows = slice(None) if is_wanted.all() else np.flatnonzero(is_wanted.take(distances))
        distances = distances[rows]
        if not self._has_ranks:
            stored = from_keys(store.column(part, group, "board")[rows])
        else:
            ranks = store.column(part, group, "rank")[rows] if len(distances) else np.zeros(0, int)
            if puzzle == store.puzzle:
                return States(ranks, distances, lambda some: puzzle.boards_of_ranks(ranks[some]))
            stored = puzzle.boards_of_ranks(ranks)
        boards = store.puzzle.relabelled(stored, puzzle)
        return States(puzzle.ranks(boards), distances, lambda some: boards[some])

    def _addresses_of_keys(self, keys: Array) -> Array:
        return self._addresses(from_keys(keys))

    def _as_stored(self, boards: Array) -> Array:
        return self.puzzle.relabelled(boards, self.store.puzzle)

    def _addresses(self, boards: Array) -> Array:
        if not self._has_ranks:
            return self.puzzle.keys(boards)
        if self._by_row:
            return self.puzzle.numbers(boards)
        return self.puzzle.ranks(boards)


def _bucket(starts: Array, addresses: Array) -> list[tuple[int, Array]]:
    """For each span that has any, the positions of its addresses."""
    if len(starts) == 1:
        return [(0, np.arange(len(addresses)))]
    spans = starts[1:].searchsorted(addresses, "right").astype(np.min_scalar_type(len(starts)))
    return [(int(spans[positions[0]]), positions) for positions in rows_by_value(spans)]
