"""A sheet of exercises to print in black and white, and its key.

Only the key is given the solutions, so the other pages cannot tell which boards have none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any
from warnings import warn

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, PathPatch, Rectangle
from matplotlib.transforms import Affine2D

from slidedb.analysis.exercises import Exercises, fault_in_exercises
from slidedb.analysis.figures import outline_path
from slidedb.analysis.paper import (
    WIDTH,
    Block,
    Type,
    gap,
    page_figure,
    paginated,
    printable,
    together,
)
from slidedb.analysis.shapes import Shape, shapes_of
from slidedb.answers.results import moves_in_words
from slidedb.errors import InputWarning
from slidedb.notation.numbering import OUR_NUMBERS, Numbering
from slidedb.notation.prompts import move_rules, names_by_cell
from slidedb.puzzle.board import ANY, WALL, Board, Picture
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Convention
from slidedb.puzzle.one_blank import OneBlankPuzzle
from slidedb.puzzle.rules import Puzzle

MAX_SIDE = 12
MAX_ID_CHARACTERS = 500

_TITLE, _HEADING, _BODY, _SMALL = Type(16, "bold"), Type(11, "bold"), Type(9.5), Type(7.5)
_KEY_NUMBER = Type(9.5, "bold")
_CELL, _WIDEST_BOARD, _GOAL_SCALE = 0.3, 3.1, 0.75
_GAP = 0.3  # between a board, its goal and the lines
_RULE = 0.3  # between the lines for an answer
_SHORTEST_LINE = 1.5
# Inches of line for an answer: for each cell where a move is a letter, and else by the rules.
_ROOM_FOR_A_CELL = 1.0
_ROOM = {"tiles": 20.0, "cars": 17.0, "blocks": 45.0}
_KEY_INDENT = 0.55

_TASK = (
    "Take each board to its goal in as few moves as you can. Write your moves in order, with "
    'spaces between them. If a goal cannot be reached, write "no solution". If a board already '
    'matches its goal, write a dash, "-".'
)


@dataclass(frozen=True)
class Exercise:
    name: str
    board: Board
    puzzle: Puzzle
    convention: Convention
    numbering: Numbering  # the tiles are drawn with the numbers by which an answer names them

    @property
    def marks(self) -> tuple[int, ...]:
        return tuple(sorted(self.board.cells))

    @property
    def room(self) -> float:
        if isinstance(self.puzzle, OneBlankPuzzle):
            return min(_ROOM_FOR_A_CELL * self.board.size.cells, max(_ROOM.values()))
        return _ROOM[self.board.rules]


def printable_exercises(exercises: Exercises) -> list[Exercise]:
    """Raises for one that no page can hold."""
    found = []
    lacking: list[str] = []
    asked = exercises.batch().asked
    group_of = {row: group for group in exercises.groups for row in group.rows.tolist()}
    for row, (written, line) in enumerate(zip(exercises.ids, exercises.lines, strict=True)):
        (board, goal), group = asked[row], group_of[row]
        name, missing = printable(written, _HEADING.weight)
        lacking += missing
        if max(board.size.rows, board.size.cols) > MAX_SIDE:
            limit = f"a sheet takes {MAX_SIDE} cells a side"
            raise fault_in_exercises(line, f"{board.size} is too large to print: {limit}")
        if len(name) > MAX_ID_CHARACTERS:
            limit = f"a sheet takes {MAX_ID_CHARACTERS:,} characters"
            raise fault_in_exercises(line, f"the id is too long to print: {limit}")
        puzzle = puzzle_of(goal, group.metric)
        numbering = group.numbering or OUR_NUMBERS
        found.append(Exercise(name, board, puzzle, group.convention, numbering))
    if lacking:
        some = ", ".join(map(repr, list(dict.fromkeys(lacking))[:8]))
        instead = f"An id has the code of each in its place, such as <U+{ord(lacking[0]):04X}>"
        warn(f"the sheet's font lacks {some}. {instead}", InputWarning, stacklevel=2)
    return found


def sheet_figures(exercises: list[Exercise], solutions: Sequence[str | None]) -> Iterator[Figure]:
    """The pages of exercises, and then those of the key."""
    parts = {"Page": _exercise_pages(exercises), "Key, page": _key_pages(exercises, solutions)}
    for part, blocks in parts.items():
        pages = paginated(blocks)
        for number, page in enumerate(pages, 1):
            yield page_figure(page, f"{part} {number} of {len(pages)}")


def _exercise_pages(exercises: list[Exercise]) -> Iterator[Block]:
    yield Block(0.5, _draw_title)
    yield from _BODY.paragraph(" ".join([_TASK, *_legend(exercises)]))

    # Each set of rules is stated once. Where there are several, an exercise names its own.
    rules = [" ".join(move_rules(one.puzzle, one.convention, one.marks)) for one in exercises]
    labels = {text: f"Rules {chr(ord('A') + at)}" for at, text in enumerate(dict.fromkeys(rules))}
    for text, label in labels.items():
        heading = [_KEY_NUMBER.block(label)] if len(labels) > 1 else []
        yield together([gap(0.08), *heading, *_BODY.paragraph(text)])

    for exercise, text in zip(exercises, rules, strict=True):
        heading = _HEADING.paragraph(f"Exercise {exercise.name}")
        label = labels[text] if len(labels) > 1 else ""
        yield together([gap(0.15), *heading, _boards_and_lines(exercise, label)])


def _draw_title(page: Axes, top: float) -> None:
    _TITLE.write(page, 0, top + 0.15, "Sliding puzzles")
    _BODY.write(page, 3.1, top + 0.2, "Name:")
    _draw_line(page, 3.6, top + 0.27)


def _legend(exercises: list[Exercise]) -> Iterator[str]:
    """What the pictures on this sheet need explained."""
    pictured = [each for each in exercises if isinstance(each.puzzle.goal, Picture)]
    yield "A dot is an empty cell."
    if any(WALL in each.marks for each in pictured):
        yield "A black cell is a wall, which never moves."
    if any(ANY in each.puzzle.goal.cells for each in pictured):
        yield "A ? in a goal may be any tile, or empty."
    if any(each.board.rules != "tiles" for each in pictured):
        yield "Each grey piece must reach its place in the goal, and the others may end anywhere."


def _boards_and_lines(exercise: Exercise, label: str) -> Block:
    """The board, its goal, and lines for the answer: beside them, and then below."""
    size = exercise.board.size
    cell = min(_CELL, _WIDEST_BOARD / size.cols)
    has_ruler = names_by_cell(exercise.puzzle, exercise.marks)
    left, above = (0.17, 0.2) if has_ruler else (0.0, 0.06)
    goal_left = left + size.cols * cell + _GAP
    lines_left = goal_left + size.cols * cell * _GOAL_SCALE + _GAP
    rows = round(size.rows * cell / _RULE + 0.4)
    beside = rows if WIDTH - lines_left >= _SHORTEST_LINE else 0
    below = max(0, ceil((exercise.room - beside * (WIDTH - lines_left)) / WIDTH))

    def draw(page: Axes, top: float) -> None:
        top += above
        _draw_board(_Grid(page, left, top, cell), exercise, exercise.board)
        if has_ruler:
            _draw_ruler(_Grid(page, left, top, cell), exercise.board)
        goal_top = top + size.rows * cell * (1 - _GOAL_SCALE)
        _SMALL.write(page, goal_left, goal_top - 0.09, "Goal")
        _draw_board(_Grid(page, goal_left, goal_top, cell * _GOAL_SCALE), exercise, None)
        if label:
            _SMALL.write(page, WIDTH, top, label, ha="right")
        for line in range(beside):
            _draw_line(page, lines_left, top + (line + 1) * _RULE)
        for line in range(rows, rows + below):
            _draw_line(page, 0, top + (line + 1) * _RULE)

    return Block(above + (rows + below) * _RULE, draw)


def _draw_line(page: Axes, left: float, y: float) -> None:
    page.add_artist(Line2D([left, WIDTH], [y, y], color="0.4", lw=0.5))


@dataclass(frozen=True)
class _Grid:
    """A place on a page, in which lengths are in cells."""

    page: Axes
    left: float
    top: float
    cell: float

    def add(self, patch: Patch) -> None:
        scaled = Affine2D().scale(self.cell).translate(self.left, self.top)
        patch.set_transform(scaled + self.page.transData)
        self.page.add_artist(patch)

    def write(self, row: float, col: float, text: str, style: Type) -> None:
        x, y = self.left + (col + 0.5) * self.cell, self.top + (row + 0.5) * self.cell
        style.write(self.page, x, y, text, ha="center")


def _draw_board(grid: _Grid, exercise: Exercise, board: Board | None) -> None:
    """With no board, the goal."""
    goal = exercise.puzzle.goal
    shown = board or goal
    has_tiles, cols = goal.rules == "tiles", goal.size.cols
    pen: dict[str, Any] = {"ec": "black", "joinstyle": "round"}
    grid.add(Rectangle((0, 0), cols, goal.size.rows, fill=False, lw=1.2, **pen))
    write = partial(grid.write, style=Type(grid.cell * (28 if goal.size.cells > 100 else 36)))

    shapes = [] if has_tiles else shapes_of(shown, goal)
    for cell, mark in enumerate(shown.cells):
        row, col = divmod(cell, cols)
        is_sign = isinstance(goal, Picture) and mark in (WALL, ANY)
        if is_sign and mark == WALL:
            grid.add(Rectangle((col, row), 1, 1, fc="black", lw=0))
        elif is_sign and board is None:
            write(row, col, "?")
        elif mark and has_tiles:
            number = "" if is_sign else str(exercise.numbering.theirs(mark))
            shapes.append(Shape([(row, col)], number, is_in_goal=False, has_moved=False))
        elif not mark and (has_tiles or board):
            grid.add(Circle((col + 0.5, row + 0.5), 0.05, fc="black", lw=0))
        elif not mark:  # it may hold anything. Its outline shows where the pieces lie
            grid.add(Rectangle((col, row), 1, 1, fill=False, ec="0.6", lw=0.3, zorder=0))
    for shape in shapes:
        fill = "0.8" if shape.is_in_goal else "white"
        grid.add(PathPatch(outline_path(shape.spots, 0.07), fc=fill, lw=0.7, **pen))
        write(*shape.centre, shape.mark)


def _draw_ruler(grid: _Grid, board: Board) -> None:
    """The numbers of the rows and columns, for moves that name a cell."""
    outside = -0.5 - 0.1 / grid.cell
    for row in range(board.size.rows):
        grid.write(row, outside, str(row + 1), _SMALL)
    for col in range(board.size.cols):
        grid.write(outside, col, str(col + 1), _SMALL)


def _key_pages(exercises: list[Exercise], solutions: Sequence[str | None]) -> Iterator[Block]:
    yield _TITLE.block("Key")
    yield from _BODY.paragraph("One shortest solution of each exercise. Others may be as short.")
    for exercise, moves in zip(exercises, solutions, strict=True):
        answer = "no solution" if moves is None else moves_in_words(moves.split())
        first, *rest = _BODY.paragraph(answer, _KEY_INDENT)
        number = _KEY_NUMBER.paragraph(exercise.name)
        if _KEY_NUMBER.width(exercise.name) < _KEY_INDENT - 0.1:  # the answer goes beside it
            number = [number[0]._replace(height=0)]
        yield together([gap(0.08), *number, first])
        yield from rest
