"""The answers of blocks and cars. A piece's mark matters only if the goal shows it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from slidedb.errors import NoRoomError
from slidedb.puzzle.arrays import Array, stack, unspelled
from slidedb.puzzle.blocks.listed import BlockSpace
from slidedb.puzzle.blocks.pieces import BOTTOM_END, SINGLE, Blocks, Cars
from slidedb.puzzle.blocks.placements import KEY_LETTERS, Placements, piece_firsts
from slidedb.puzzle.board import ANY, MARKS, WALL, Board
from slidedb.puzzle.moves import Metric, MoveLists, Steps, Words
from slidedb.puzzle.piece_moves import SHIFTS, PieceMovesPuzzle, shift_strides
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import Space, Walker
from slidedb.runtime.machine import format_bytes, free_memory
from slidedb.runtime.memo import Memo

MAX_LISTED = 50_000_000
_NAMED_AT_ONCE = 1 << 14
_spaces = Memo(MAX_LISTED, lambda space: max(space.count, 1_000_000))


@lru_cache(maxsize=64)
def block_puzzle(goal: Blocks, metric: Metric = "piece") -> "BlockPuzzle":
    return BlockPuzzle(goal, metric)


@dataclass(frozen=True)
class BlockPuzzle(PieceMovesPuzzle):
    goal: Blocks

    def __str__(self) -> str:
        return (
            f"{self.size} {self.goal.rules} {self.pieces}, goal {self.goal}, metric {self.metric}"
        )

    @property
    def arrangements(self) -> None:
        return None

    def arrangements_in_words(self) -> str:
        count = self._placements.estimated_count()
        return f"about {round(count, 2 - len(str(count))):,}"

    def goal_boards(self) -> Array:
        space = self.space(MAX_LISTED)
        if space is None:
            raise NoRoomError(self.why_too_large())
        return self.boards_of_keys(space.keys(space.goals()))

    def are_goals(self, boards: Array) -> Array:
        goal = np.array(self.goal.cells)
        matches: Array = ((boards == goal) | (goal == 0)).all(axis=1)
        return matches

    def holds(self, rows: Array) -> Array:
        boards = rows.clip(0, BOTTOM_END).astype(np.uint8)
        same_walls = (boards == WALL) == (np.array(self.goal.cells) == WALL)
        is_sound = ((boards == rows) & (boards != ANY) & same_walls).all(axis=1)
        held: Array = is_sound & (self._placements.states(boards)[:, 0] >= 0)
        return held

    def space(self, most: int) -> Space | None:
        listed: Space | None = _spaces.peek(self.standard)
        if listed:
            return listed if listed.count <= most else None
        if not most:
            return None
        most = min(most, MAX_LISTED, free_memory() // self.bytes_per_arrangement)
        states = self._placements.every_state(most)
        if states is None:
            return None
        return _spaces.get(self.standard, lambda: BlockSpace(self._placements, states))

    @property
    def bytes_per_arrangement(self) -> int:
        """At the peak, while the keys are sorted."""
        return 2 * self.size.cells + 6 * len(self.goal.pieces) + 50

    def why_too_large(self) -> str:
        needed = format_bytes(self._placements.estimated_count() * self.bytes_per_arrangement)
        return (
            f"these pieces have {self.arrangements_in_words()} arrangements, which would take "
            f"{needed} of memory. The limit is {MAX_LISTED:,}"
        )

    def walker(self) -> Walker:
        return self._placements

    def keys(self, boards: Array) -> Array:
        return self._placements.keys(self._placements.states(boards))

    def boards_of_keys(self, keys: Array) -> Array:
        return self.standard.relabelled(unspelled(keys, self.goal.ALPHABET.encode()), self)

    def named(self, boards: Array, like: Board | None, lots: Array | None = None) -> Array:
        """Each piece gets the mark of one of its kind in `like`, in the order of appearance."""
        if like is None:
            return boards
        placements, model = self._placements, stack([like], self.size)
        marks = model[0, placements.cells(placements.states(model))]
        named = boards.copy()
        for start in range(0, len(named), _NAMED_AT_ONCE):
            some = named[start : start + _NAMED_AT_ONCE]
            rows = np.arange(len(some))[:, None, None]
            some[rows, placements.cells(placements.states(some))] = marks
        return named

    def steps(self, boards: Array) -> Steps:
        rows, codes, _ = self._placements.links(self._placements.states(boards))
        return Steps(rows, codes, self.play(boards[rows], MoveLists.singly(codes)))

    def piece_cells(self, boards: Array, cells: Array) -> Array:
        labels = boards if boards.max(initial=0) < SINGLE else piece_firsts(boards, self.size)
        own: Array = labels == labels[np.arange(len(boards)), cells][:, None]
        return own

    def directions_of(self, piece: list[int]) -> str:
        if not isinstance(self.goal, Cars):
            return "UDLR"
        return "LR" if piece[1] == piece[0] + 1 else "UD"

    def routes(self, boards: Array, codes: Array) -> Words:
        """A block takes the first of its shortest routes, in the order U, D, L, R."""
        if self.metric == "single" or isinstance(self.goal, Cars):
            return super().routes(boards, codes)
        own = self.piece_cells(boards, codes // SHIFTS)
        strides = shift_strides(self.size)[codes % SHIFTS]
        return self._placements.routes(_bits(own), _bits(own | (boards == 0)), strides)

    @cached_property
    def standard(self) -> "BlockPuzzle":
        """With the pieces that the goal shows lettered from A."""
        letters = dict(zip(self._shown, map(MARKS.index, KEY_LETTERS), strict=False))
        cells = tuple(letters.get(mark, mark) for mark in self.goal.cells)
        pieces = tuple(p._replace(mark=letters.get(p.mark, 0)) for p in self.goal.pieces)
        goal = type(self.goal)(self.size, cells, pieces)
        return self if goal == self.goal else block_puzzle(goal, self.metric)

    def labels_in(self, other: Puzzle) -> Array:
        """Any other piece that has a mark that is now needed takes one that has come free."""
        assert isinstance(other, BlockPuzzle)
        ours, theirs = self._shown, other._shown
        labels = np.arange(256, dtype=np.uint8)
        labels[ours] = theirs
        labels[sorted(set(theirs) - set(ours))] = sorted(set(ours) - set(theirs))
        return labels

    @cached_property
    def pieces(self) -> Board:
        """One arrangement, which is the same for all boards of these pieces."""
        key = self._placements.keys(self._placements.packed_state())
        return self.boards(self.boards_of_keys(key))[0]

    @property
    def estimates(self) -> Mapping[str, Callable[[Array], Array]]:
        """Of the pieces that the goal shows: how many are away, and by how many cells in all."""
        return {
            "misplaced": lambda boards: (self._gaps(boards) > 0).sum(axis=0),
            "manhattan": lambda boards: self._gaps(boards).sum(axis=0),
        }

    def _gaps(self, boards: Array) -> Array:
        firsts = np.array([(boards == mark).argmax(axis=1) for mark in self._shown])
        homes = np.array([[self.goal.cells.index(mark)] for mark in self._shown])
        cols = self.size.cols
        gaps: Array = abs(firsts // cols - homes // cols) + abs(firsts % cols - homes % cols)
        return gaps

    @property
    def _shown(self) -> list[int]:
        return [piece.mark for piece in self.goal.pieces if piece.mark]

    @cached_property
    def _placements(self) -> Placements:
        return Placements(self.goal, self.metric)


def _bits(cells: Array) -> Array:
    """Each row of booleans as a mask."""
    masks: Array = np.einsum("rc,c->r", cells, 1 << np.arange(cells.shape[1], dtype=np.uint64))
    return masks
