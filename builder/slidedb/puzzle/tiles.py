"""Tiles of one cell each, whose goal is a picture: with repeats, several blanks, walls or `?`.

The goal settles the pieces. It has one blank unless it shows more, and its other `?` are nameless
tiles. In a key, every tile that the goal does not show is nameless.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from slidedb.errors import InputError, MalformedBoardError
from slidedb.puzzle.arrays import Array, spelled, stack, unspelled
from slidedb.puzzle.board import (
    ANY,
    MARKS,
    MAX_KEY_CELLS,
    WALL,
    Board,
    Picture,
    cell_name,
    cells_beside,
    wall_cells,
)
from slidedb.puzzle.moves import Links, Metric, Steps
from slidedb.puzzle.multiset import Multiset, count_arrangements
from slidedb.puzzle.one_blank import OneBlankPuzzle, legal_moves, route
from slidedb.puzzle.piece_moves import PieceMovesPuzzle, move_code_table
from slidedb.puzzle.rules import Explanation, Puzzle
from slidedb.puzzle.space import Space
from slidedb.wording import online, option

MAX_ARRANGEMENTS = 10**10
_ALPHABET = MARKS.encode()


class Arc(NamedTuple):
    """A move, where the first of its cells is empty: each of the others' tiles goes one back."""

    code: int
    cells: Sequence[int]


@lru_cache(maxsize=256)
def tile_puzzle(goal: Picture, metric: Metric = "single") -> Puzzle:
    if 0 not in goal.cells and ANY not in goal.cells:
        raise MalformedBoardError(f"the goal {goal} has no empty cell: write it as 0")
    if goal.cells.count(0) <= 1:
        return OneBlankTiles(goal, metric)
    if metric == "multi":
        one_blank = "the multi-tile metric needs one blank: drop " + option("metric")
        plain = 'with several blanks, tiles move one at a time: change the "A move is" list'
        raise InputError(online(one_blank, player=plain))
    return ManyBlankTiles(goal, metric)


@dataclass(frozen=True)
class Tiles(Puzzle):
    """All but the moves, which are written one way with one blank and another with more."""

    goal: Picture

    @property
    @abstractmethod
    def arcs(self) -> list[Arc]:
        """Every move that any board may have, in the puzzle's order."""

    @cached_property
    def counts(self) -> dict[int, int]:
        """How many there are of the blank and of each kind of tile, in the order of keys."""
        counts = Counter(self.goal.cells)
        if not counts[0]:
            counts.update({0: 1, ANY: -1})
        kinds = sorted(set(+counts) - {WALL}, key=MARKS.__getitem__)
        return {kind: counts[kind] for kind in kinds}

    @cached_property
    def walls(self) -> frozenset[int]:
        return frozenset(wall_cells(self.goal))

    @cached_property
    def arrangements(self) -> int:
        return count_arrangements(list(self.counts.values()))

    def goal_boards(self) -> Array:
        goal = stack([self.goal], self.size)
        if 0 in self.goal.cells:
            return goal
        free = np.flatnonzero(goal[0] == ANY)
        boards = goal.repeat(len(free), axis=0)
        boards[np.arange(len(free)), free] = 0
        return boards

    def are_goals(self, boards: Array) -> Array:
        goal = np.array(self.goal.cells)
        matches: Array = ((boards == goal) | (goal == ANY)).all(axis=1)
        return matches

    def holds(self, rows: Array) -> Array:
        cells = rows.clip(0, 255).astype(np.uint8)
        is_mark = (cells == rows) & ((cells < MAX_KEY_CELLS) | (cells == WALL) | (cells == ANY))
        same_walls = (cells == WALL) == (np.array(self.goal.cells) == WALL)
        same_tiles = np.sort(self._kinds[cells], axis=1) == np.sort(self.goal_boards()[0])
        held: Array = (is_mark & same_walls & same_tiles).all(axis=1)
        return held

    def misfit(self, board: Board) -> str:
        for cell, (own, wanted) in enumerate(zip(board.cells, self.goal.cells, strict=True)):
            if (own == WALL) != (wanted == WALL):
                has, lacks = ("board", "goal") if own == WALL else ("goal", "board")
                return f"the {has} has a wall in {cell_name(self.size, cell)}, and the {lacks} none"
        own_counts = Counter(board.cells)
        if ANY not in self.counts:
            strays = set(own_counts) - set(self.counts) - {WALL}
            wanted_counts = self.counts | dict.fromkeys(sorted(strays), 0)
        else:
            wanted_counts = {kind: count for kind, count in self.counts.items() if kind != ANY}
        faults = [
            f"{own_counts[kind]} of {self._called(kind)} where the goal has {count}"
            for kind, count in wanted_counts.items()
            if own_counts[kind] != count
        ]
        return f"the board's pieces are not the goal's: it has {', and '.join(faults[:3])}"

    @property
    def mixes_freely(self) -> bool:
        """On an open board, two tiles that may change places undo parity, as does a second blank.

        That is by Wilson (1974), and Kornhauser, Miller and Spirakis (1984). 2x2 is a mere ring.
        """
        is_open = not self.walls and self.size.cells > 4
        return is_open and max(self.counts.values()) > 1

    def reachable(self, boards: Array) -> Array | None:
        return np.ones(len(boards), bool) if self.mixes_freely else None

    def explain(self, boards: Array, goals: Array, goal_of: Array) -> Explanation | None:
        reachable = self.reachable(boards)
        if reachable is None:
            return None
        freedom = "a second blank" if self.counts[0] > 1 else "tiles that are interchangeable"
        reason = f"With no wall and {freedom}, every board of these pieces can reach the goal."
        return Explanation(reachable, np.zeros(len(boards), np.intp), [reason], [()])

    def space(self, most: int) -> Space | None:
        return self._space if self.arrangements <= min(most, MAX_ARRANGEMENTS) else None

    def why_too_large(self) -> str:
        return (
            f"the puzzle has {self.arrangements:,} states, and the limit is {MAX_ARRANGEMENTS:,}. "
            "A goal that shows fewer tiles has fewer"
        )

    def keys(self, boards: Array) -> Array:
        return spelled(boards, self._key_alphabet)

    @cached_property
    def _key_alphabet(self) -> bytes:
        return bytes(_ALPHABET[kind] for kind in self._kinds.tolist())

    def boards_of_keys(self, keys: Array) -> Array:
        return unspelled(keys, _ALPHABET)

    def named(self, boards: Array, like: Board | None, lots: Array | None = None) -> Array:
        """Nameless tiles get the numbers that `like` has for them, or else the lowest unused."""
        offered = like.cells if like else range(1, MAX_KEY_CELLS)
        unused = sorted(tile for tile in offered if self._kinds[tile] == ANY)
        count = self.counts.get(ANY, 0)
        names = np.array([*unused, *[ANY] * count][:count], np.uint8)
        lots = np.zeros_like(boards) if lots is None else lots
        named = boards.copy()
        named[boards == ANY] = names[lots[:, :count].argsort(axis=1, kind="stable")].ravel()
        return named

    @property
    def estimates(self) -> Mapping[str, Callable[[Array], Array]]:
        """Each counts only the tiles that the goal shows, and any of a tile's cells will do."""
        return {"misplaced": partial(self._gaps, 1), "manhattan": partial(self._gaps, 255)}

    def relaxations(self, most: int) -> list[Puzzle]:
        """Each goal shows some kinds of tile, as many as fit, and no two show the same."""
        groups: list[list[int]] = [[]]
        for kind in dict.fromkeys(self.goal.cells):
            if kind in (0, WALL, ANY) or self._showing([kind]).arrangements > most:
                continue
            if self._showing([*groups[-1], kind]).arrangements > most:
                groups.append([])
            groups[-1].append(kind)
        return [self._showing(group) for group in groups if group]

    def _showing(self, kinds: list[int]) -> Self:
        cells = (cell if cell in (0, WALL, *kinds) else ANY for cell in self.goal.cells)
        return replace(self, goal=Picture(self.size, tuple(cells)))

    def _gaps(self, most: int, boards: Array) -> Array:
        """The sum of each tile's way to the nearest of its goal cells, counted up to `most`."""
        row, col = np.divmod(np.arange(self.size.cells), self.size.cols)
        apart = abs(row[:, None] - row) + abs(col[:, None] - col)
        gaps = np.zeros((256, self.size.cells), np.int32)  # by tile and cell
        for tile in set(self.counts) - {0, ANY}:
            gaps[tile] = apart[np.equal(self.goal.cells, tile)].min(axis=0).clip(max=most)
        total: Array = gaps[boards, np.arange(self.size.cells)].sum(axis=1)
        return total

    @cached_property
    def _kinds(self) -> Array:
        """By what a cell holds, what its key holds."""
        kinds = np.full(256, ANY, np.uint8)
        kinds[[WALL, *self.counts]] = [WALL, *self.counts]
        return kinds

    @cached_property
    def _space(self) -> Space:
        return _TileSpace(self)

    def _called(self, kind: int) -> str:
        return f"tile {self.goal.word(kind)}" if kind else "the blank"


@dataclass(frozen=True)
class OneBlankTiles(Tiles, OneBlankPuzzle):
    @cached_property
    def arcs(self) -> list[Arc]:
        cells, chosen = np.nonzero(legal_moves(self.size, self.moves, self.walls))
        return [
            Arc(int(self.codes[place]), route(self.size, cell, self.moves[place]) or ())
            for cell, place in zip(cells.tolist(), chosen.tolist(), strict=True)
            if cell not in self.walls
        ]


@dataclass(frozen=True)
class ManyBlankTiles(Tiles, PieceMovesPuzzle):
    @cached_property
    def arcs(self) -> list[Arc]:
        return [
            Arc(int(move_code_table(self.size)[source, target]), (target, source))
            for source, ways in enumerate(cells_beside(self.size))
            for target in ways.values()
            if not {source, target} & self.walls
        ]

    def piece_cells(self, boards: Array, cells: Array) -> Array:
        own: Array = np.arange(self.size.cells) == cells[:, None]
        return own

    @cached_property
    def _arc_table(self) -> Array:
        return np.array([(arc.code, *arc.cells) for arc in self.arcs], np.int32).reshape(-1, 3)

    def steps(self, boards: Array) -> Steps:
        codes, targets, sources = self._arc_table.T
        rows, chosen = np.nonzero((boards[:, targets] == 0) & (boards[:, sources] != 0))
        after, each = boards[rows], np.arange(len(rows))
        after[each, targets[chosen]] = after[each, sources[chosen]]
        after[each, sources[chosen]] = 0
        return Steps(rows, codes[chosen], after)


class _TileSpace(Space):
    """A state is a row of symbols, one for each cell but the walls. The blank is symbol 0."""

    def __init__(self, puzzle: Tiles) -> None:
        self._puzzle = puzzle
        self._alphabet = bytes(_ALPHABET[kind] for kind in puzzle.counts)
        self._multiset = Multiset(list(puzzle.counts.values()), self._alphabet)
        self.count = self._multiset.count
        self._open = [cell for cell in range(puzzle.size.cells) if cell not in puzzle.walls]
        self._spots = {cell: self._multiset.spot(place) for place, cell in enumerate(self._open)}
        self._mask = (1 << self._multiset.bits) - 1

    def keys(self, ranks: Array) -> Array:
        characters = self._multiset.rows(ranks)
        if self._puzzle.walls:
            walled = np.full((len(ranks), self._puzzle.size.cells), _ALPHABET[WALL], np.uint8)
            walled[:, self._open] = characters
            characters = walled
        return characters.view(f"S{characters.shape[1]}")[:, 0]

    def ranks(self, keys: Array) -> Array:
        symbols = unspelled(keys, self._alphabet)[:, self._open]
        return self._multiset.rank(self._multiset.pack(symbols)).astype(np.int64)

    def goals(self) -> Array:
        return self.ranks(self._puzzle.keys(self._puzzle.goal_boards()))

    def links(self, ranks: Array) -> Links:
        packed = self._multiset.unrank(ranks)
        by_blank = {}  # for each cell, the states that have it empty
        for cell, (chunk, shift) in self._spots.items():
            rows = np.flatnonzero(packed[chunk] & self._mask << shift == 0)
            by_blank[cell] = rows, [numbers.take(rows) for numbers in packed]
        starts, moved = [ranks[:0]], [[numbers[:0] for numbers in packed]]
        for arc in self._puzzle.arcs:
            rows, states = self._slide(*by_blank[arc.cells[0]], arc)
            starts.append(rows)
            moved.append(states)
        codes = np.array([0, *(arc.code for arc in self._puzzle.arcs)], np.int16)
        ends = self._multiset.rank(list(map(np.concatenate, zip(*moved, strict=True))))
        return Links(np.concatenate(starts), codes.repeat(list(map(len, starts))), ends)

    def _slide(self, rows: Array, packed: list[Array], arc: Arc) -> tuple[Array, list[Array]]:
        """Those of the rows that have a tile to move, and their states afterwards."""
        packed = list(packed)
        for empty, source in pairwise(arc.cells):
            (to_chunk, to_shift), (chunk, shift) = self._spots[empty], self._spots[source]
            tiles = packed[chunk] >> shift & self._mask
            packed[chunk] = packed[chunk] & ~(self._mask << shift)
            packed[to_chunk] = packed[to_chunk] | tiles << to_shift
        if self._puzzle.counts[0] == 1:
            return rows, packed
        is_tile = tiles > 0
        return rows[is_tile], [numbers[is_tile] for numbers in packed]
