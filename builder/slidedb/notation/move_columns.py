"""Moves to and from text, a column at a time. Only unusual spellings take the general reader."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.errors import IllegalMoveError, MalformedMovesError
from slidedb.notation.answer_text import may_state_length, parse_moves
from slidedb.notation.board_columns import Column, value_at
from slidedb.notation.board_text import MAX_TEXT
from slidedb.notation.move_text import Tokens, blank_move
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Convention, slide
from slidedb.puzzle.sequences import MoveLists, move_of_code, play
from slidedb.runtime.columns import from_lists, from_texts, take, text_bytes, text_scalar

# The meaning of each byte in a plain answer. A direction is its own code, from 0 to 3.
_COUNT, _GAP, _OTHER = 4, 5, 6
_MEANINGS = np.full(256, _OTHER, np.uint8)
_MEANINGS[list(b"UDLRudlr")] = [0, 1, 2, 3] * 2
_MEANINGS[list(b"123456789")] = _COUNT
_MEANINGS[list(b" ,")] = _GAP


@dataclass(frozen=True)
class WrittenMoves:
    """What a column of answers says. The arrays have an entry for each row."""

    moves: MoveLists  # of the blank; none where the answer is no list of moves
    by_direction: Array  # whether the answer depends on which way its letters point
    no_solution: Array
    unreadable: dict[int, str]  # why
    stuck: dict[int, str]  # why the tile named after `moves` cannot move
    lone_numbers: dict[int, int]  # answers that may be meant as a length


def spell_moves(boards: Array, size: Size, moves: MoveLists, convention: Convention) -> pa.Array:
    """Each board's moves as text. By number, a run names its farthest tile."""
    name: Callable[[int], str]
    if convention == "number":
        codes, name = play(boards, size, moves)[1], str
    else:
        codes, name = (moves.opposite() if convention == "tile" else moves).codes, move_of_code
    words = take(from_texts(map(name, range(int(codes.max(initial=0)) + 1))), codes)
    return pc.binary_join(from_lists(words, moves.counts), text_scalar(" "))


def spell_choices(boards: Array, puzzle: Puzzle, chosen: Array, convention: Convention) -> pa.Array:
    """For each board, the moves that its row of `chosen` marks, each made from the board itself."""
    rows, places = np.nonzero(chosen)
    singly = MoveLists(MoveLists.of([puzzle.moves]).codes[places], np.ones(len(rows), np.int64))
    words = spell_moves(boards[rows], puzzle.size, singly, convention)
    return pc.binary_join(from_lists(words, chosen.sum(axis=1)), text_scalar(" "))


def read_moves(
    column: Column, rows: Array, boards: Array, size: Size, convention: Convention
) -> WrittenMoves:
    """The answers in these rows, which belong to these boards."""
    if isinstance(column, pa.Array):
        texts = take(column, rows)
    else:
        given = (column[row] for row in rows.tolist())
        texts = from_texts(value if isinstance(value, str) else "?" for value in given)
    is_plain, plain = _read_plain(texts)
    is_plain &= convention != "number"
    by_direction, no_solution = is_plain.copy(), np.zeros(len(rows), bool)
    unreadable: dict[int, str] = {}
    stuck: dict[int, str] = {}
    lone_numbers: dict[int, int] = {}
    lists: dict[int, list[str]] = {}
    for at in np.flatnonzero(~is_plain).tolist():
        lists[at] = []
        try:
            tokens = parse_moves(value := value_at(column, rows[at]), convention)
            if tokens is None:
                no_solution[at] = True
            elif tokens and tokens[0][0].isdigit():
                if len(tokens) == 1 and tokens[0].isdigit():
                    lone_numbers[at] = int(tokens[0])
                lists[at], why = _follow_tiles(boards[at], size, tokens)
                if why and may_state_length(value, tokens):
                    lists[at], why = _follow_tiles(boards[at], size, tokens[1:])
                stuck |= {at: why} if why else {}
            else:
                lists[at], by_direction[at] = list(tokens), True
        except MalformedMovesError as error:
            unreadable[at] = str(error)
    others = MoveLists.of(lists.values())
    both = MoveLists(np.append(plain.codes, others.codes), np.append(plain.counts, others.counts))
    moves = both.part(
        np.where(is_plain, np.arange(len(rows)), len(rows) + (~is_plain).cumsum() - 1)
    )
    if convention == "tile":
        moves = moves.opposite(by_direction)
    return WrittenMoves(moves, by_direction, no_solution, unreadable, stuck, lone_numbers)


def _read_plain(texts: pa.Array) -> tuple[Array, MoveLists]:
    """Which answers are like `R R D`, `rrd` or `R2,D`, and the moves of those that are."""
    characters, ends = text_bytes(texts)
    meanings = _MEANINGS.take(characters)
    letters = np.flatnonzero(meanings < _COUNT)
    follows_letter = np.zeros(len(characters) + 1, bool)
    follows_letter[letters + 1] = True
    follows_letter[ends] = False  # an answer does not go on into the next
    is_count = np.append(meanings == _COUNT, False) & follows_letter
    odd = np.flatnonzero((meanings == _OTHER) | ((meanings == _COUNT) & ~is_count[:-1]))
    codes, counted = meanings[letters].astype(np.int32), is_count[letters + 1]
    codes[counted] += 4 * (characters[letters[counted] + 1] - ord("1"))
    is_plain = (np.diff(odd.searchsorted(ends)) == 0) & (np.diff(ends) <= MAX_TEXT)
    return is_plain, MoveLists(codes, np.diff(letters.searchsorted(ends)))


def _follow_tiles(board: Array, size: Size, tiles: Tokens) -> tuple[list[str], str | None]:
    """The blank's move for each tile in turn, up to one that cannot move, and why it cannot."""
    cells, moves = board.tolist(), list[str]()
    blank = cells.index(0)
    for tile in tiles:
        try:
            moves.append(blank_move(cells, size, tile, "number"))
        except IllegalMoveError as error:
            return moves, str(error)
        blank = slide(cells, size, blank, moves[-1])
    return moves, None
