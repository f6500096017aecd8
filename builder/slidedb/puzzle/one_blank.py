"""Moves where there is one blank. A move is the blank's direction: `U`, or `U2` for a run of two.

Its code is 0 to 3 for U, D, L and R, and four more for each further tile.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from slidedb.errors import IllegalMoveError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import Metric, MoveLists, Steps, Words
from slidedb.puzzle.rules import Puzzle

DIRECTIONS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
_LETTERS = "".join(DIRECTIONS)
_OPPOSITES = str.maketrans("UDLR", "DURL")
_DOWN, _RIGHT = np.array(list(DIRECTIONS.values()), np.int32).T


@dataclass(frozen=True)
class OneBlankPuzzle(Puzzle):
    """Its moves are few and the same for every board, so a set of them fits in a mask."""

    DESCRIPTION = "puzzles with one blank"

    @property
    def moves(self) -> tuple[str, ...]:
        """Every move in its fixed order. Bit `i` of a move mask stands for `moves[i]`."""
        return all_moves(self.size, self.metric)

    @property
    def walls(self) -> frozenset[int]:
        return frozenset()

    def moves_in(self, mask: int) -> list[str]:
        """The moves whose bits are set in `mask`."""
        return [move for bit, move in enumerate(self.moves) if mask >> bit & 1]

    def marks(self, masks: Array) -> Array:
        """Masks as booleans, by board and move."""
        marks: Array = masks[:, None] >> np.arange(len(self.moves)) & 1 == 1
        return marks

    def steps(self, boards: Array) -> Steps:
        return self.steps_marked(boards, self.legal_actions(boards))

    def steps_marked(self, boards: Array, marks: Array) -> Steps:
        """The moves that are marked, by board and move. They are legal."""
        rows, chosen = np.nonzero(marks)
        return Steps(rows, self.codes[chosen], self.moved(boards[rows], chosen))

    @property
    def codes(self) -> Array:
        """Those of `moves`."""
        return _codes(self.moves)

    @property
    def action_codes(self) -> Array:
        return self.codes

    def legal_actions(self, boards: Array) -> Array:
        return legal_moves(self.size, self.moves, self.walls).take(blanks(boards), axis=0)

    def act(self, boards: Array, actions: Array) -> tuple[Array, Array]:
        blank_cells = blanks(boards)
        is_legal = legal_moves(self.size, self.moves, self.walls)[blank_cells, actions]
        strides, lengths = _runs(self.size, self.moves)
        slid = self._slid(boards, blank_cells, strides[actions], lengths[actions] * is_legal)
        return slid, is_legal

    def moved(self, boards: Array, chosen: Array) -> Array:
        """Each board after `moves[chosen]`, which is legal."""
        strides, lengths = _runs(self.size, self.moves)
        return self._slid(boards, blanks(boards), strides[chosen], lengths[chosen])

    def _slid(self, boards: Array, blank_cells: Array, strides: Array, lengths: Array) -> Array:
        """Each board after its blank has taken so many strides, which may be none."""
        moved = boards.copy()
        cells = moved.reshape(-1)
        here = blank_cells + np.arange(0, moved.size, self.size.cells)
        for done in range(lengths.max(initial=0)):
            there = here + strides * (lengths > done)
            cells[here] = cells[there]
            here = there
        cells[here] = 0
        return moved

    def move_words(self, boards: Array, codes: Array) -> Words:
        return Words(list(map(move_of_code, range(int(codes.max(initial=0)) + 1))), codes)

    def counted(self, moves: MoveLists) -> MoveLists:
        return single_steps(moves) if self.metric == "single" else moves

    def legal_start(self, boards: Array, moves: MoveLists) -> MoveLists:
        directions, lengths = moves.codes & 3, _lengths(moves.codes)
        shifts = _strides(self.size).take(directions) * lengths
        # These are the blank's true cells up to the first illegal move, and no later one matters.
        before = moves.running_totals(shifts, blanks(boards)) - shifts
        room = _room(self.size, self.walls).take(4 * before + directions, mode="clip")
        illegal = np.flatnonzero(lengths > room)
        next_illegal = np.append(illegal, len(moves.codes))[illegal.searchsorted(moves.starts)]
        legal = np.minimum(moves.counts, next_illegal - moves.starts)
        return moves.part(np.arange(len(boards)), 0, legal)

    def play(self, boards: Array, moves: MoveLists) -> Array:
        return self._slide_all(boards, single_steps(moves))[0]

    def tiles_moved(self, boards: Array, moves: MoveLists) -> Array:
        """For each move of the lists, the farthest tile that it slides."""
        tiles = self._slide_all(boards, single_steps(moves))[1]
        farthest: Array = tiles[_lengths(moves.codes).cumsum() - 1]
        return farthest

    def _slide_all(self, boards: Array, steps: MoveLists) -> tuple[Array, Array]:
        """The boards after these moves of one tile each, and those tiles."""
        played = boards.copy()
        cells = played.reshape(-1)
        first_blanks = blanks(boards) + np.arange(0, played.size, self.size.cells)
        strides = _strides(self.size).take(steps.codes)
        targets = steps.running_totals(strides, first_blanks)
        sources, tiles = targets - strides, np.zeros(len(targets), boards.dtype)
        # All lists take each step together. With the longest first, those still going are a slice.
        at = steps.starts[np.argsort(-steps.counts)]
        for going in (len(boards) - np.bincount(steps.counts).cumsum()[:-1]).tolist():
            at = at[:going]
            cells[sources[at]] = tiles[at] = cells[targets[at]]
            at += 1
        last_steps = (steps.starts + steps.counts - 1)[steps.counts > 0]
        cells[targets[last_steps]] = 0
        return played, tiles


def blanks(boards: Array) -> Array:
    """The blank's cell in each board."""
    cells: Array = boards.argmin(axis=1)
    return cells


def move_name(direction: str, length: int) -> str:
    """`U` for one tile, `U2` for two."""
    return direction if length == 1 else f"{direction}{length}"


def move_length(move: str) -> int:
    """How many tiles the move slides."""
    return int(move[1:] or 1)


def opposite(move: str) -> str:
    """The move that undoes this one, which is also the way its tiles travel."""
    return move.translate(_OPPOSITES)


@lru_cache(maxsize=1024)
def move_code(move: str) -> int:
    return _LETTERS.index(move[0]) + 4 * (move_length(move) - 1)


def move_codes(moves: Iterable[str]) -> list[int]:
    return list(map(move_code, moves))


def move_of_code(code: int) -> str:
    return move_name(_LETTERS[code % 4], code // 4 + 1)


@lru_cache(maxsize=256)
def all_moves(size: Size, metric: Metric) -> tuple[str, ...]:
    """Every move of the puzzle, in the order U, D, L, R and shorter first."""
    sides = {"U": size.rows, "D": size.rows, "L": size.cols, "R": size.cols}
    return tuple(
        move_name(direction, length)
        for direction, side in sides.items()
        for length in range(1, side if metric == "multi" else 2)
    )


@lru_cache(maxsize=1 << 16)
def route(size: Size, blank: int, move: str) -> range | None:
    """The cells that the blank visits, its own first. None if it would leave the board."""
    (down, right), length = DIRECTIONS[move[0]], move_length(move)
    row, col = divmod(blank, size.cols)
    if not (0 <= row + down * length < size.rows and 0 <= col + right * length < size.cols):
        return None
    step = down * size.cols + right
    return range(blank, blank + step * (length + 1), step)


@lru_cache(maxsize=16)
def legal_moves(size: Size, moves: tuple[str, ...], walls: frozenset[int] = frozenset()) -> Array:
    """A boolean table, by blank cell and move, of the moves that there is room for."""
    legal: Array = _room(size, walls)[:, _codes(moves) & 3] >= _lengths(_codes(moves))
    return legal


@lru_cache(maxsize=16)
def _room(size: Size, walls: frozenset[int]) -> Array:
    """By cell and direction, how many cells lie before the edge or a wall."""
    row, col = np.divmod(np.arange(size.cells), size.cols)
    room = np.transpose([row, size.rows - 1 - row, col, size.cols - 1 - col]).copy()
    for wall in walls:
        down, right = row - row[wall], col - col[wall]
        gaps = down * (right == 0), -down * (right == 0), right * (down == 0), -right * (down == 0)
        for direction, gap in enumerate(gaps):
            room[gap > 0, direction] = np.minimum(room[:, direction], gap - 1)[gap > 0]
    return room


def slide(cells: list[int], size: Size, blank: int, move: str) -> int:
    """Make the move in place, and return the blank's new cell."""
    visited = route(size, blank, move)
    if visited is None:
        raise IllegalMoveError(f"{move} takes the blank off the board")
    for cell in visited[1:]:
        cells[blank], blank = cells[cell], cell
    cells[blank] = 0
    return blank


def flipped(moves: MoveLists, chosen: Array | bool = True) -> MoveLists:
    """With every direction reversed in the chosen lists."""
    flips = np.broadcast_to(chosen, len(moves.counts)).repeat(moves.counts)
    return MoveLists(moves.codes ^ flips, moves.counts)


def undone(moves: MoveLists) -> MoveLists:
    """The lists that lead back: each in reverse order, with every direction reversed."""
    first_plus_last = (2 * moves.starts + moves.counts - 1).repeat(moves.counts)
    mirrored = first_plus_last - np.arange(len(moves.codes))
    return MoveLists(moves.codes[mirrored] ^ 1, moves.counts)


def single_steps(moves: MoveLists) -> MoveLists:
    """With `R2` as `R R`."""
    if moves.codes.max(initial=0) < 4:
        return moves
    lengths = _lengths(moves.codes)
    before = np.concatenate([[0], lengths.cumsum()])
    counts = before[moves.starts + moves.counts] - before[moves.starts]
    return MoveLists((moves.codes & 3).repeat(lengths), counts)


def _lengths(codes: Array) -> Array:
    lengths: Array = (codes >> 2) + 1
    return lengths


def _strides(size: Size) -> Array:
    """By direction, how far on the next cell is."""
    strides: Array = _DOWN * size.cols + _RIGHT
    return strides


@lru_cache(maxsize=256)
def _codes(moves: Sequence[str]) -> Array:
    return np.array(move_codes(moves), np.int32)


@lru_cache(maxsize=256)
def _runs(size: Size, moves: Sequence[str]) -> tuple[Array, Array]:
    """By move, its stride and its length."""
    return _strides(size).take(_codes(moves) & 3), _lengths(_codes(moves))
