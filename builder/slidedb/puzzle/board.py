"""Sizes, boards and the named goals."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from math import factorial
from string import ascii_uppercase
from typing import ClassVar, Literal

from slidedb.errors import InputError, MalformedBoardError

KEY_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz"
MAX_KEY_CELLS = len(KEY_ALPHABET)
MAX_SIDE = 100
Rules = Literal["tiles", "blocks", "cars"]

# What a cell of a picture may hold, besides 0 for an empty one and the numbers of tiles.
MARKS = KEY_ALPHABET + ascii_uppercase + "#?"
WALL, ANY = MARKS.index("#"), MARKS.index("?")
MAX_PICTURE_CELLS = 64
_factorial = lru_cache(maxsize=64)(factorial)  # that of 10,000 takes milliseconds
GOAL_NAMES = ("last", "first", "spiral")


@dataclass(frozen=True, slots=True)
class Size:
    """Rows by columns: `Size(2, 4)` has two rows of four, and prints as `2x4`."""

    rows: int
    cols: int

    def __post_init__(self) -> None:
        if not (2 <= self.rows <= MAX_SIDE and 2 <= self.cols <= MAX_SIDE):
            raise InputError(f"size {self} is out of range: each side must be 2 to {MAX_SIDE}")

    def __str__(self) -> str:
        return f"{self.rows}x{self.cols}"

    @property
    def cells(self) -> int:
        """The number of cells, the blank's included."""
        return self.rows * self.cols

    @property
    def states(self) -> int:
        """The number of boards that reach any one goal: half of all arrangements."""
        return _factorial(self.cells) // 2


@dataclass(frozen=True, slots=True, repr=False)
class Board:
    """An arrangement of tiles: `cells` row by row, with 0 for the blank.

    It prints as `1 2 3/4 5 6/7 8 0`. `slidedb.parse_board` makes one from any written form.
    """

    rules: ClassVar[Rules] = "tiles"

    size: Size
    cells: tuple[int, ...]

    def __post_init__(self) -> None:
        if type(self.cells) is not tuple:
            raise MalformedBoardError("Board takes a tuple of cells; parse_board reads other forms")
        if sorted(self.cells) != _tiles(self.size.rows * self.size.cols):
            raise MalformedBoardError(_fault(self.size, self.cells))

    def __str__(self) -> str:
        return _template(self.size.rows, self.size.cols) % self.cells

    def __repr__(self) -> str:
        return f"Board('{self}')"

    def _repr_html_(self) -> str:
        cell = '<td style="border:1px solid #999;text-align:center;min-width:1.5em">{}</td>'
        rows = ("".join(map(cell.format, row)) for row in words_of(self, empty=""))
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    @property
    def blank(self) -> int:
        """The blank's cell, counted row by row from 0."""
        return self.cells.index(0)

    @property
    def rows(self) -> tuple[tuple[int, ...], ...]:
        """The cells, one tuple for each row."""
        cols = self.size.cols
        return tuple(self.cells[at : at + cols] for at in range(0, len(self.cells), cols))

    @property
    def key(self) -> str:
        """The stored form, one character a cell, as in `123456780`. Up to 36 cells."""
        if len(self.cells) > MAX_KEY_CELLS:
            raise InputError(f"a {self.size} board has no key: keys hold {MAX_KEY_CELLS} cells")
        return "".join([KEY_ALPHABET[tile] for tile in self.cells])


@dataclass(frozen=True, slots=True, repr=False)
class Picture(Board):
    """A board or a goal of any but the classic puzzle. Tiles may repeat, and so may the blank.

    A cell may also be a `WALL`, or `ANY`: in a goal anything, and on a board a nameless tile.
    """

    ALPHABET: ClassVar[str] = MARKS  # of keys
    GAP: ClassVar[str] = " "  # between printed cells

    def __post_init__(self) -> None:
        if self.size.cells > MAX_PICTURE_CELLS:
            raise MalformedBoardError(
                f"{self.size} has {self.size.cells:,} cells. Only the classic puzzle may have more "
                f"than {MAX_PICTURE_CELLS}"
            )
        if len(self.cells) != self.size.cells:
            raise MalformedBoardError(_fault(self.size, self.cells))

    def __str__(self) -> str:
        return "/".join(map(self.GAP.join, words_of(self, empty=self.word(0))))

    @property
    def key(self) -> str:
        return "".join([self.ALPHABET[cell] for cell in self.cells])

    @classmethod
    def word(cls, cell: int) -> str:
        """How the content of a cell is written."""
        return MARKS[cell] if cell in (WALL, ANY) else str(cell)


def wall_cells(board: Board) -> list[int]:
    """A classic board has none, though a large one has a tile of that number."""
    marks = board.cells if isinstance(board, Picture) else ()
    return [cell for cell, mark in enumerate(marks) if mark == WALL]


def words_of(board: Board, empty: str) -> list[list[str]]:
    """By row, what each cell holds."""
    word = board.word if isinstance(board, Picture) else str
    return [[word(cell) if cell else empty for cell in row] for row in board.rows]


@lru_cache(maxsize=64)
def cells_beside(size: Size) -> list[dict[str, int]]:
    """For each cell, its neighbours by direction, in the order U, D, L, R."""
    strides = {"U": -size.cols, "D": size.cols, "L": -1, "R": 1}
    beside = []
    for cell in range(size.cells):
        row, col = divmod(cell, size.cols)
        room = {"U": row, "D": size.rows - 1 - row, "L": col, "R": size.cols - 1 - col}
        beside.append({way: cell + stride for way, stride in strides.items() if room[way]})
    return beside


@lru_cache(maxsize=64)
def cell_colours(size: Size, light: int = 0) -> tuple[int, ...]:
    """For each cell, 0 or 1 as on a chessboard, where the cell `light` has 0."""
    offset = sum(divmod(light, size.cols))
    return tuple((sum(divmod(cell, size.cols)) + offset) % 2 for cell in range(size.cells))


def cell_name(size: Size, cell: int) -> str:
    return f"row {cell // size.cols + 1}, column {cell % size.cols + 1}"


def board_of_key(key: str, size: Size) -> Board:
    """The board that a well-formed key stands for."""
    return Board(size, tuple([int(character, 36) for character in key]))


def stored_form(board: Board) -> str:
    """What Parquet and Arrow hold: the key, or the printed board where it is too large for one."""
    has_key = isinstance(board, Picture) or board.size.cells <= MAX_KEY_CELLS
    return board.key if has_key else str(board)


def draw(board: Board) -> list[str]:
    """The board as lines of a grid, with a dot for the blank."""
    rows = words_of(board, empty=".")
    width = max(len(word) for row in rows for word in row)
    return [" ".join(word.rjust(width) for word in row) for row in rows]


@lru_cache(maxsize=16)
def _tiles(cells: int) -> list[int]:
    return list(range(cells))


@lru_cache(maxsize=16)
def _template(rows: int, cols: int) -> str:
    return "/".join([" ".join(["%d"] * cols)] * rows)


def _fault(size: Size, cells: tuple[int, ...]) -> str:
    if len(cells) != size.cells:
        return f"a {size} board has {size.cells} cells, and this has {len(cells)}"
    counts = Counter(cells)

    def name(tile: int) -> str:
        return str(tile) if tile else "the blank"

    faults = [
        f"{name(tile)} appears {'twice' if times == 2 else f'{times} times'}"
        for tile, times in counts.items()
        if times > 1
    ]
    faults += [f"{tile} is no tile of {size}" for tile in counts if tile not in range(size.cells)]
    faults += [f"{name(tile)} is missing" for tile in range(size.cells) if tile not in counts]
    if len(faults) > 5:
        faults[4:] = [f"there are {len(faults) - 4} more faults"]
    return " and ".join(filter(None, (", ".join(faults[:-1]), faults[-1])))


@lru_cache(maxsize=256)
def named_goal(name: str, size: Size) -> Board:
    """The goal that one of `GOAL_NAMES` stands for."""
    tiles = (*range(1, size.cells), 0)
    if name == "last":
        return Board(size, tiles)
    if name == "first":
        return Board(size, tuple(range(size.cells)))
    tile_at = dict(zip(_clockwise(size), tiles, strict=True))
    return Board(size, tuple(tile_at[cell] for cell in range(size.cells)))


def named_goal_around(name: str, board: Picture) -> Picture:
    """The named goal, with the cells numbered around the board's walls."""
    order = _clockwise(board.size) if name == "spiral" else range(board.size.cells)
    open_cells = [cell for cell in order if board.cells[cell] != WALL]
    tiles = range(len(open_cells)) if name == "first" else (*range(1, len(open_cells)), 0)
    tile_at = dict(zip(open_cells, tiles, strict=False))
    return Picture(board.size, tuple(tile_at.get(cell, WALL) for cell in range(board.size.cells)))


@lru_cache(maxsize=256)
def goal_name(goal: Board) -> str | None:
    """The goal's name, if it has one."""
    return next((name for name in GOAL_NAMES if named_goal(name, goal.size) == goal), None)


def goal_label(goal: Board) -> str:
    """The goal's name, or else its printed board."""
    return goal_name(goal) or str(goal)


def _clockwise(size: Size) -> list[int]:
    grid = [tuple(range(at, at + size.cols)) for at in range(0, size.cells, size.cols)]
    cells: list[int] = []
    while grid:
        cells += grid[0]
        grid = list(zip(*grid[1:], strict=True))[::-1]
    return cells
