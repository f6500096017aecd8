"""Moves to and from text, a column at a time.

With one blank there are many ways to write a move, and only unusual ones take the general reader.
Any other puzzle's moves go by the names that it gives them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.errors import IllegalMoveError, MalformedBoardError, MalformedMovesError, message_of
from slidedb.notation.answer_text import MovesLike, may_state_length, parse_moves, parse_words
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_columns import Column, value_at
from slidedb.notation.board_paths import block_boards, follow_boards, listed_boards
from slidedb.notation.board_text import MAX_TEXT
from slidedb.notation.misreadings import why_not_tiles
from slidedb.notation.move_text import Tokens, blank_move
from slidedb.notation.numbering import OUR_NUMBERS, Numbering
from slidedb.notation.one_board import read_board
from slidedb.notation.settings import Settings
from slidedb.notation.values import is_missing
from slidedb.puzzle.arrays import Array, places
from slidedb.puzzle.board import MARKS, Size
from slidedb.puzzle.moves import Convention, MoveLists, Steps
from slidedb.puzzle.one_blank import OneBlankPuzzle, flipped, move_codes, move_of_code, slide
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.columns import from_lists, from_texts, take, text_bytes, text_scalar, to_numpy
from slidedb.wording import option

# The meaning of each byte in a plain answer. A direction is its own code, from 0 to 3.
_COUNT, _GAP, _OTHER = 4, 5, 6
_MEANINGS = np.full(256, _OTHER, np.uint8)
_MEANINGS[list(b"UDLRudlr")] = [0, 1, 2, 3] * 2
_MEANINGS[list(b"123456789")] = _COUNT
_MEANINGS[list(b" ,")] = _GAP


@dataclass
class WrittenMoves:
    """What a column of answers says. Arrays have an entry for each row, and mappings for some."""

    moves: MoveLists  # none where the answer is no list of moves
    other_way: MoveLists  # the same, if their letters were meant to point the other way
    by_direction: Array  # whether the answer depends on which way its letters point
    no_solution: Array
    unreadable: dict[int, str] = field(default_factory=dict)  # why
    stuck: dict[int, str] = field(default_factory=dict)  # why the move after `moves` is illegal
    lone_numbers: dict[int, int] = field(default_factory=dict)  # which may be meant as a length
    doubts: dict[int, str] = field(default_factory=dict)  # why numbers may be no tiles
    nulls: list[int] = field(default_factory=list)  # which have no moves here


def spell_moves(
    puzzle: Puzzle,
    boards: Array,
    moves: MoveLists,
    way: Convention,
    numbering: Numbering | None = None,
) -> pa.Array:
    """Each board's moves as text."""
    return _joined(_words(puzzle, boards, moves, way, numbering), moves.counts)


def spell_choices(
    puzzle: Puzzle,
    boards: Array,
    choices: Steps,
    way: Convention,
    numbering: Numbering | None = None,
) -> pa.Array:
    """For each board, these moves, each of which is made from the board itself."""
    words = _words(puzzle, boards[choices.rows], MoveLists.singly(choices.codes), way, numbering)
    return _joined(words, np.bincount(choices.rows, minlength=len(boards)))


def other_convention(way: Convention) -> str:
    """The option that makes letters point the other way."""
    return option("convention", "tile" if way == "blank" else "blank")


def read_moves(
    puzzle: Puzzle, column: Column, rows: Array, boards: Array, settings: Settings
) -> WrittenMoves:
    """The answers in these rows, which belong to these boards."""
    if isinstance(puzzle, OneBlankPuzzle):
        written = _read_blank_moves(column, rows, boards, puzzle, settings)
    else:
        written = _read_named_moves(puzzle, column, rows, boards, settings)
    written.nulls = _nulls(column, rows)
    return written


def _nulls(column: Column, rows: Array) -> list[int]:
    """The places among the rows that hold None or NaN."""
    if isinstance(column, pa.Array):
        return places(to_numpy(column.is_null())[rows]) if column.null_count else []
    values = map(column.__getitem__, rows.tolist())
    return [at for at, value in enumerate(values) if type(value) is not str and is_missing(value)]


def _words(
    puzzle: Puzzle,
    boards: Array,
    moves: MoveLists,
    way: Convention,
    numbering: Numbering | None = None,
) -> pa.Array:
    """A word for each move. By number, a run names its farthest tile."""
    if not isinstance(puzzle, OneBlankPuzzle):
        along = puzzle.boards_along(boards, moves)
        before_each = np.delete(along, (moves.counts + 1).cumsum() - 1, axis=0)
        words = puzzle.move_words(before_each, moves.codes)
        return take(from_texts(words.texts), words.chosen)
    if way == "number":
        tiles = map((numbering or OUR_NUMBERS).theirs, range(max(puzzle.size.cells, len(MARKS))))
        return take(from_texts(map(str, tiles)), puzzle.tiles_moved(boards, moves))
    words = puzzle.move_words(boards, flipped(moves, way == "tile").codes)
    return take(from_texts(words.texts), words.chosen)


def _joined(words: pa.Array, counts: Array) -> pa.Array:
    return pc.binary_join(from_lists(words, counts), text_scalar(" "))


def _read_named_moves(
    puzzle: Puzzle, column: Column, rows: Array, boards: Array, settings: Settings
) -> WrittenMoves:
    """For a puzzle that names its own moves. Each answer is played as it is read."""
    none = MoveLists.of([()] * len(rows))
    written = WrittenMoves(none, none, np.zeros(len(rows), bool), np.zeros(len(rows), bool))
    made: list[list[int]] = [[] for _ in rows]
    for at, (row, board) in enumerate(zip(rows, boards.copy(), strict=True)):
        value = value_at(column, row)
        path = _follow_listed(value, board, puzzle, settings, written, at)
        if path is not None:
            made[at] = path
            continue
        try:
            of_blocks = puzzle.goal.rules != "tiles"
            words = parse_words(
                value, puzzle.is_move_word, settings.directions, of_blocks, settings.in_tags
            )
            written.no_solution[at] = words is None
            for word in words or ():
                made[at].extend(puzzle.make_named_move(board, word))
        except MalformedMovesError as error:
            written.unreadable[at] = message_of(error)
        except IllegalMoveError as error:
            written.stuck[at] = message_of(error)
    written.moves = written.other_way = MoveLists.of(made)
    return written


def _read_blank_moves(
    column: Column, rows: Array, boards: Array, puzzle: Puzzle, settings: Settings
) -> WrittenMoves:
    way = settings.convention
    if isinstance(column, pa.Array):
        texts = take(column, rows)
    else:
        given = (column[row] for row in rows.tolist())
        texts = from_texts(map(_plain_text, given))
    is_plain, plain = _read_plain(texts)
    is_plain &= way != "number" and not settings.directions
    written = WrittenMoves(plain, plain, is_plain.copy(), np.zeros(len(rows), bool))
    unusual = np.flatnonzero(~is_plain)
    lists = [
        _read_unusual(value_at(column, rows[at]), boards[at], puzzle, settings, written, at)
        for at in unusual.tolist()
    ]
    moves = plain.replacing(unusual, MoveLists.of(map(move_codes, lists)))
    written.moves = flipped(moves, written.by_direction) if way == "tile" else moves
    written.other_way = flipped(written.moves)
    return written


def _plain_text(value: object) -> str:
    """Text, or a list of it. Anything else is left to the general reader."""
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    return value if isinstance(value, str) else "?"


def _follow_listed(
    value: MovesLike,
    board: Array,
    puzzle: Puzzle,
    settings: Settings,
    written: WrittenMoves,
    at: int,
) -> list[int] | None:
    """The codes of the moves, if the answer lists the boards on the way."""
    kind = type(puzzle.goal)
    expected = Expected(puzzle.size, order=settings.order, kind=kind, blank=settings.blank)

    def cells_of(listed: Any) -> list[int]:
        cells = read_board(listed, expected).cells
        if 0 not in cells:
            raise MalformedBoardError("it has no empty cell")
        return list(cells)

    if puzzle.goal.rules != "tiles" and isinstance(value, str) and "/" in value:
        value = block_boards(value)
    path = listed_boards(value, puzzle.size, cells_of)
    if not path:
        return None
    codes, obstacle = follow_boards(board.tolist(), puzzle, path)
    if obstacle:
        written.stuck[at] = obstacle
    return codes


def _read_unusual(
    value: MovesLike,
    board: Array,
    puzzle: Puzzle,
    settings: Settings,
    written: WrittenMoves,
    at: int,
) -> Sequence[str]:
    """One answer's moves. What else there is to say of it goes into `written`."""
    size, numbering = puzzle.size, settings.renumbered or OUR_NUMBERS
    path = _follow_listed(value, board, puzzle, settings, written, at)
    if path is not None:
        return list(map(move_of_code, path))
    try:
        tokens = parse_moves(
            value, settings.convention, settings.directions, numbering.blank, settings.in_tags
        )
    except MalformedMovesError as error:
        written.unreadable[at] = message_of(error)
        return ()
    if tokens is None:
        written.no_solution[at] = True
        return ()
    if not tokens or not tokens[0][0].isdigit():
        written.by_direction[at] = True
        return tokens
    if len(tokens) == 1 and tokens[0].isdigit():
        written.lone_numbers[at] = int(tokens[0])
    if doubt := why_not_tiles(value, tokens, size, settings.convention, settings.in_tags):
        written.doubts[at] = doubt
    moves, obstacle = _follow_tiles(board, size, tokens, numbering)
    if obstacle and may_state_length(value, tokens):
        moves, obstacle = _follow_tiles(board, size, tokens[1:], numbering)
    if obstacle:
        written.stuck[at] = obstacle
    return moves


def _read_plain(texts: pa.Array) -> tuple[Array, MoveLists]:
    """Which answers are like `R R D`, `rrd` or `R2,D`, and the moves of those that are.

    The bytes of all the answers are taken as one array, which `ends` divides.
    """
    characters, ends = text_bytes(texts)
    meanings = _MEANINGS.take(characters)
    letters = np.flatnonzero(meanings < _COUNT)

    # A digit is a count only just after a letter. One more place lets the last letter look ahead.
    follows_letter = np.zeros(len(characters) + 1, bool)
    follows_letter[letters + 1] = True
    follows_letter[ends] = False  # an answer does not go on into the next
    is_digit = meanings == _COUNT
    is_count = np.append(is_digit, False) & follows_letter

    # A move's code is its direction, and four more for each tile after the first.
    codes = meanings[letters].astype(np.int32)
    has_count = is_count[letters + 1]
    codes[has_count] += 4 * (characters[letters[has_count] + 1] - ord("1"))
    moves_in_answer = np.diff(letters.searchsorted(ends))

    is_odd = (meanings == _OTHER) | (is_digit & ~is_count[:-1])
    odd_in_answer = np.diff(np.flatnonzero(is_odd).searchsorted(ends))
    is_plain = (odd_in_answer == 0) & (np.diff(ends) <= MAX_TEXT)
    return is_plain, MoveLists(codes, moves_in_answer)


def _follow_tiles(
    board: Array, size: Size, tiles: Tokens, numbering: Numbering
) -> tuple[list[str], str | None]:
    """The blank's move for each tile in turn, up to one that cannot move, and why it cannot."""
    cells = board.tolist()
    moves: list[str] = []
    blank = cells.index(0)
    for tile in tiles:
        try:
            moves.append(blank_move(cells, size, tile, "number", numbering))
        except IllegalMoveError as error:
            return moves, message_of(error)
        blank = slide(cells, size, blank, moves[-1])
    return moves, None
