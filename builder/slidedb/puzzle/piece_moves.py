"""Moves that name a piece and the way that it goes, as in `B:DDL` or `r2c1:D`.

A move's code is the piece's first cell, times `SHIFTS`, plus the place of its shift in `shifts`.
Moves are in the order of their codes.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from slidedb.errors import IllegalMoveError
from slidedb.puzzle.arrays import Array, distinct, places
from slidedb.puzzle.board import ANY, WALL, Picture, Size, cells_beside
from slidedb.puzzle.moves import WAY_WORDS, MoveLists, Words
from slidedb.puzzle.one_blank import DIRECTIONS
from slidedb.puzzle.rules import Puzzle

SHIFTS = 256  # no board of 64 cells has more
_BATCH = 1 << 15
_MOVE = re.compile(
    r"(?P<piece>[rR]\d\d?[cC]\d\d?|\d\d|\w)"
    r"(?::(?P<route>(?:[UDLRudlr](?:[1-9]\d?)?){1,200})|(?P<along>[-+][1-9]\d?))"
)
_CELL = re.compile(r"r(\d+)c(\d+)", re.IGNORECASE)
_RUN = re.compile(r"([UDLR])(\d*)")


@dataclass(frozen=True)
class PieceMovesPuzzle(Puzzle):
    """Any piece may move that has room. The kind says which cells make up a piece."""

    goal: Picture

    @abstractmethod
    def piece_cells(self, boards: Array, cells: Array) -> Array:
        """By board and cell, whether it is part of the piece that covers the cell given."""

    def directions_of(self, piece: list[int]) -> str:
        """The ways in which the piece on these cells may go."""
        return "UDLR"

    def routes(self, boards: Array, codes: Array) -> Words:
        """The steps of each move. Unless a piece can turn corners, its shift tells."""
        texts = [_straight(down, right) for down, right in shifts(self.size)]
        return Words(texts, codes % SHIFTS)

    @property
    def action_codes(self) -> Array:
        """By a piece's first cell, and then by its way, or by the cell that this one goes to."""
        if self.metric != "single":
            return move_code_table(self.size).ravel()
        ways = [shifts(self.size).index(way) for way in DIRECTIONS.values()]
        return np.add.outer(SHIFTS * np.arange(self.size.cells), ways).ravel()

    def legal_start(self, boards: Array, moves: MoveLists) -> MoveLists:
        return moves  # only `steps` and `make_named_move` make codes, and only legal ones

    def play(self, boards: Array, moves: MoveLists) -> Array:
        played = boards.copy()
        for done in range(moves.counts.max(initial=0)):
            going = np.flatnonzero(moves.counts > done)
            firsts, chosen = np.divmod(moves.codes[moves.starts[going] + done], SHIFTS)
            among, cells = np.nonzero(self.piece_cells(played[going], firsts))
            rows, marks = going[among], played[going[among], cells]
            played[rows, cells] = 0
            played[rows, cells + shift_strides(self.size)[chosen[among]]] = marks
        return played

    def move_words(self, boards: Array, codes: Array) -> Words:
        pieces, taken = np.empty((2, len(codes)), np.int64)
        place_of: dict[str, int] = {}  # of each route
        for start in range(0, len(codes), _BATCH):
            some = slice(start, start + _BATCH)
            pieces[some] = self._names(boards[some], codes[some] // SHIFTS)
            found = self.routes(boards[some], codes[some])
            own_places = [place_of.setdefault(text, len(place_of)) for text in found.texts]
            taken[some] = np.take(own_places, found.chosen)
        routes, texts = list(place_of), []
        pairs, chosen = distinct(pieces * len(routes) + taken)
        for piece, route in (divmod(pair, len(routes)) for pair in pairs):
            name = self.goal.word(piece) if piece < ANY else self._cell_word(piece - ANY)
            texts.append(f"{name}:{routes[route]}")
        return Words(texts, chosen)

    def is_move_word(self, word: str) -> bool:
        return bool(_MOVE.fullmatch(word))

    def make_named_move(self, board: Array, word: str) -> Iterator[int]:
        """In the single metric each step is a move. Otherwise the whole route is one."""
        move = _MOVE.fullmatch(word)
        assert move
        name, piece = move["piece"], self._piece_named(board, move["piece"])
        start = piece[0]
        for way in self._route_of(move, piece):
            before, piece = piece[0], self._step(board, piece, way, name)
            if self.metric == "single":
                yield self._code(before, piece[0])
        if self.metric != "single":
            yield self._code(start, piece[0])

    def _names(self, boards: Array, firsts: Array) -> Array:
        """A piece goes by its mark, or where that does not tell which, by `ANY` plus its cell."""
        marks = boards[np.arange(len(boards)), firsts]
        is_shared = ((boards == marks[:, None]) & ~self.piece_cells(boards, firsts)).any(axis=1)
        return np.where(is_shared | (marks >= ANY), ANY + firsts, marks)

    def _cell_word(self, cell: int) -> str:
        return f"r{cell // self.size.cols + 1}c{cell % self.size.cols + 1}"

    def _piece_named(self, board: Array, name: str) -> list[int]:
        """The cells of the piece with this mark, or of the one that covers the cell named."""
        size, held = self.size, board.tolist()
        if place := _CELL.fullmatch(name):
            row, col = int(place[1]) - 1, int(place[2]) - 1
            is_inside = 0 <= row < size.rows and 0 <= col < size.cols
            cells = [row * size.cols + col] if is_inside else []
        else:
            cells = [cell for cell, mark in enumerate(held) if self.goal.word(mark) == name]
        if not cells or held[cells[0]] in (0, WALL):
            is_miscased = not place and name.swapcase() in set(map(self.goal.word, held)) - {name}
            advice = f": marks are case-sensitive, so write {name.swapcase()}" * is_miscased
            raise IllegalMoveError(f"there is no piece {name}{advice}")
        piece = places(self.piece_cells(board[None], np.array(cells[:1]))[0])
        if len(cells) > len(piece):
            example = self._cell_word(cells[0])
            raise IllegalMoveError(f"several pieces are {name}: name one by its cell, as {example}")
        return piece

    def _route_of(self, move: re.Match[str], piece: list[int]) -> str:
        if move["route"]:
            runs = _RUN.findall(move["route"].upper())
            return "".join(way * int(count or 1) for way, count in runs)
        ways, count = self.directions_of(piece), int(move["along"])
        if len(ways) != 2:
            raise IllegalMoveError(f"{move[0]} says no direction: write {move['piece']}:R, say")
        return ways[1] * count if count > 0 else ways[0] * -count

    def _step(self, board: Array, piece: list[int], way: str, name: str) -> list[int]:
        """Move the piece by one cell, and give its new cells."""
        if way not in self.directions_of(piece):
            raise IllegalMoveError(f"{name} moves only along its length, and not {WAY_WORDS[way]}")
        targets = [cells_beside(self.size)[cell].get(way, -1) for cell in piece]
        if any(cell < 0 or (board[cell] and cell not in piece) for cell in targets):
            raise IllegalMoveError(f"{name} has no room to go {WAY_WORDS[way]}")
        marks = board[piece]
        board[piece] = 0
        board[targets] = marks
        return targets

    def _code(self, start: int, end: int) -> int:
        return int(move_code_table(self.size)[start, end])


@lru_cache(maxsize=64)
def shifts(size: Size) -> list[tuple[int, int]]:
    """Every (down, right) that a piece can move by: up, down, left, right, and shorter first."""

    def order(shift: tuple[int, int]) -> tuple[bool, bool, int, int]:
        down, right = shift
        return down == 0, (down or right) > 0, abs(down) + abs(right), right

    downs, rights = range(1 - size.rows, size.rows), range(1 - size.cols, size.cols)
    return sorted(product(downs, rights), key=order)


@lru_cache(maxsize=64)
def shift_strides(size: Size) -> Array:
    """For each of `shifts`, how many cells on it leads."""
    strides: Array = np.array(shifts(size)) @ (size.cols, 1)
    return strides


@lru_cache(maxsize=64)
def move_code_table(size: Size) -> Array:
    """By a piece's first cell before and after, the code of the move."""
    place_of = {shift: place for place, shift in enumerate(shifts(size))}
    spots = [divmod(cell, size.cols) for cell in range(size.cells)]
    table = [[place_of[to[0] - at[0], to[1] - at[1]] for to in spots] for at in spots]
    return np.array(table, np.int32) + SHIFTS * np.arange(size.cells, dtype=np.int32)[:, None]


def _straight(down: int, right: int) -> str:
    return "U" * -down + "D" * down + "L" * -right + "R" * right
