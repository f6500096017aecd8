"""A board as a whole question, for a language model or a pupil.

The words depend on the puzzle and on which marks the board has, never on where they lie, so they
cannot tell whether it can be solved. They are released: a change makes old scores incomparable.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from slidedb.errors import InputError
from slidedb.notation.numbering import OUR_NUMBERS, Numbering
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.blocks.pieces import SINGLE
from slidedb.puzzle.board import ANY, WALL, Board, Picture, Size
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Convention, Metric
from slidedb.puzzle.one_blank import OneBlankPuzzle
from slidedb.puzzle.piece_moves import PieceMovesPuzzle
from slidedb.puzzle.rules import Puzzle

_TASK = "Solve this sliding puzzle in as few moves as possible."
_TAGS = "<answer>MOVE MOVE ...</answer>"
# It shows no list of moves, so an echo of it is never a solution, nor a claim that there is none.
_FORM = (
    f"End your reply with your moves in order, separated by spaces, in this form:\n{_TAGS}\n"
    'If the goal cannot be reached from this board, put "no solution" between the tags. '
    "If the board already matches the goal, leave them empty. Only your last answer counts."
)

_LEGENDS = {
    "tiles": "Each number is a tile, and a dot is an empty cell.",
    "blocks": (
        "Cells with the same letter or digit make up one rigid block, and a dot is an empty cell."
    ),
    "cars": "Cells with the same letter or digit make up one car, and a dot is an empty cell.",
}
_COURSE_LEGEND = (
    "Each 2 is a block of one cell. Each < with the > to its right is a block of two cells, and so "
    "is each ^ with the v below it. Cells that share any other mark make up one rigid block, and a "
    "dot is an empty cell."
)
_REPEATS = "Tiles with the same number are interchangeable."
_WALLS = "A # is a wall, which never moves and which nothing can enter."
_NAMELESS = "A ? on the board is a tile with no number, which moves like any other."
_ANYTHING = "A ? in the goal is a cell that may hold anything, or be empty."

_WAYS = "U (up), D (down), L (left) or R (right)"
_ONE_BLANK_MOVE = {
    "single": (
        "A move slides one tile into the empty cell, from the cell above it, below it, to its "
        "left or to its right."
    ),
    "multi": (
        "A move takes a straight line of one or more tiles that starts next to the empty cell, in "
        "its row or its column, and slides them all one cell towards it. That counts as one move, "
        "however many tiles slide."
    ),
}
_ONE_BLANK_NOTATION = {
    ("single", "blank"): (
        f"Write a move as the direction in which the empty cell goes: {_WAYS}. For example, U "
        "swaps the empty cell with the tile above it."
    ),
    ("single", "tile"): (
        f"Write a move as the direction in which the tile goes: {_WAYS}. For example, U slides "
        "the tile below the empty cell up into it."
    ),
    ("single", "number"): "Write a move as the number of the tile that slides.",
    ("multi", "blank"): (
        f"Write a move as the direction in which the empty cell goes: {_WAYS}, followed by the "
        "number of tiles if more than one slides. For example, U swaps the empty cell with the "
        "tile above it, and U2 takes the empty cell up by two cells as two tiles slide down."
    ),
    ("multi", "tile"): (
        f"Write a move as the direction in which the tiles go: {_WAYS}, followed by the number of "
        "tiles if more than one slides. For example, U slides the tile below the empty cell up "
        "into it, and U2 slides the two tiles below the empty cell up."
    ),
    ("multi", "number"): (
        "Write a move as the number of one tile: of those that slide, the farthest from the empty "
        "cell."
    ),
}
_PIECE_MOVE = {
    ("tiles", "single"): (
        "A move slides one tile up, down, left or right by one cell, into an empty cell."
    ),
    ("blocks", "single"): (
        "A move slides one block up, down, left or right by one cell. A block cannot rotate, "
        "overlap another or push another."
    ),
    ("blocks", "piece"): (
        "A move slides one block any distance, in steps of one cell up, down, left or right, and "
        "it may change direction on the way. That counts as one move, however many steps it has. "
        "A block cannot rotate, and at no step can it overlap another or push another."
    ),
    ("cars", "single"): (
        "A move slides one car by one cell along its length: a horizontal car left or right, and "
        "a vertical car up or down. A car cannot turn, overlap another or push another."
    ),
    ("cars", "piece"): (
        "A move slides one car any distance along its length, in steps of one cell: a horizontal "
        "car left or right, and a vertical car up or down. That counts as one move, however many "
        "steps it has. A car cannot turn, and at no step can it overlap another or push another."
    ),
}
_PIECE_EXAMPLE = {
    ("tiles", "single"): "5:D would slide a tile numbered 5 down by one cell",
    ("blocks", "single"): "B:D would slide a block marked B down by one cell",
    ("blocks", "piece"): "B:DDL would slide a block marked B two cells down and one cell left",
    ("cars", "single"): "B:D would slide a vertical car marked B down by one cell",
    ("cars", "piece"): "B:DD would slide a vertical car marked B down by two cells",
}
_BY_CELL = (
    "Name {which} by a cell that it covers just before the move, as in r2c1:D for row 2, column 1. "
    "Rows count from 1 at the top, and columns from 1 at the left."
)
_ALIKE = {
    "tiles": "a tile that has no number, or the same number as another,",
    "blocks": "a block marked 2, <, >, ^ or v",
}


def prompts(
    boards: Array,
    goals: list[Board],
    metric: Metric,
    convention: Convention,
    numbering: Numbering | None,
) -> Iterator[str]:
    """For each board and its goal. Tiles have the numbers by which an answer names them."""
    rows = zip(boards.tolist(), np.sort(boards).tolist(), goals, strict=True)
    for cells, marks, goal in rows:
        template, words = _template(goal, metric, convention, numbering, tuple(marks))
        yield template % tuple(map(words.__getitem__, cells))


def is_our_prompt(text: object) -> bool:
    """It may have been put into a longer text."""
    return isinstance(text, str) and _TAGS in text


@lru_cache(maxsize=256)
def _template(
    goal: Board,
    metric: Metric,
    convention: Convention,
    numbering: Numbering | None,
    marks: tuple[int, ...],
) -> tuple[str, dict[int, str]]:
    """The question with `%s` for each cell of the board, and the word for each of its marks."""
    puzzle = puzzle_of(goal, metric)
    wanted = goal.cells if goal.rules == "tiles" else tuple(cell or ANY for cell in goal.cells)
    words = _words(goal, {*marks, *wanted}, numbering or OUR_NUMBERS)
    grid = _grid(goal.size)
    paragraphs = (
        _TASK,
        " ".join(_legend(goal, marks, wanted)),
        "Board:\n" + grid,
        "Goal:\n" + grid % tuple(map(words.__getitem__, wanted)),
        *move_rules(puzzle, convention, marks),
        _FORM,
    )
    return "\n\n".join(paragraphs), words


def _words(goal: Board, marks: set[int], numbering: Numbering) -> dict[int, str]:
    """All of one width, so that the columns line up."""
    word = goal.word if isinstance(goal, Picture) else lambda tile: str(numbering.theirs(tile))
    words = {mark: word(mark) if mark else "." for mark in marks}
    width = max(map(len, words.values()))
    return {mark: text.rjust(width) for mark, text in words.items()}


def _grid(size: Size) -> str:
    return "\n".join([" ".join(["%s"] * size.cols)] * size.rows)


def _legend(goal: Board, marks: tuple[int, ...], wanted: tuple[int, ...]) -> Iterator[str]:
    size = goal.size
    yield f"The board has {size.rows} rows and {size.cols} columns, and nothing can leave it."
    is_course_form = goal.rules != "tiles" and max(marks) >= SINGLE
    yield _COURSE_LEGEND if is_course_form else _LEGENDS[goal.rules]
    if not isinstance(goal, Picture):  # whose high tiles are no walls
        return
    if goal.rules == "tiles" and _have_repeats(marks):
        yield _REPEATS
    if WALL in marks:
        yield _WALLS
    if ANY in marks:
        yield _NAMELESS
    if ANY in wanted:
        yield _ANYTHING


def move_rules(puzzle: Puzzle, convention: Convention, marks: tuple[int, ...]) -> tuple[str, str]:
    """What a move is, and how to write one."""
    rules, metric = puzzle.goal.rules, puzzle.metric
    if isinstance(puzzle, OneBlankPuzzle):
        return _ONE_BLANK_MOVE[metric], _ONE_BLANK_NOTATION[metric, convention]
    if not isinstance(puzzle, PieceMovesPuzzle):
        raise InputError("there is no prompt for the rules of this puzzle")
    piece, mark = rules.removesuffix("s"), "number" if rules == "tiles" else "mark"
    way = "its direction" if metric == "single" else "a letter for each step"
    notation = (
        f"Write a move as the {piece}'s {mark}, a colon and {way}: {_WAYS}. "
        f"For example, {_PIECE_EXAMPLE[rules, metric]}."
    )
    if names_by_cell(puzzle, marks):
        notation += " " + _BY_CELL.format(which=_ALIKE[rules])
    return _PIECE_MOVE[rules, metric], notation


def names_by_cell(puzzle: Puzzle, marks: tuple[int, ...]) -> bool:
    """Whether some piece has no mark of its own, so that a move must name its cell."""
    if isinstance(puzzle, OneBlankPuzzle):
        return False
    return max(marks) >= ANY or (puzzle.goal.rules == "tiles" and _have_repeats(marks))


def _have_repeats(marks: tuple[int, ...]) -> bool:
    tiles = [mark for mark in marks if mark not in (0, WALL, ANY)]
    return len(set(tiles)) < len(tiles)
