"""Sizes and boards."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from math import factorial

from slidedb.errors import InputError, MalformedBoardError

KEY_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz"
MAX_KEY_CELLS = len(KEY_ALPHABET)
MAX_SIDE = 100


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
        return factorial(self.cells) // 2


@dataclass(frozen=True, slots=True, repr=False)
class Board:
    """An arrangement of tiles: `cells` row by row, with 0 for the blank.

    It prints as `1 2 3/4 5 6/7 8 0`. `slidedb.parse_board` makes one from any written form.
    """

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
        rows = ("".join(cell.format(tile or "") for tile in row) for row in self.rows)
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


def board_of_key(key: str, size: Size) -> Board:
    """The board that a well-formed key stands for."""
    return Board(size, tuple([int(character, 36) for character in key]))


def stored_form(board: Board) -> str:
    """What Parquet and Arrow hold: the key, or the printed board where it is too large for one."""
    return board.key if board.size.cells <= MAX_KEY_CELLS else str(board)


def board_of_stored(text: str, size: Size) -> Board:
    """The inverse of `stored_form`."""
    if size.cells <= MAX_KEY_CELLS:
        return board_of_key(text, size)
    return Board(size, tuple(map(int, text.replace("/", " ").split())))


def draw(board: Board) -> list[str]:
    """The board as lines of a grid, with a dot for the blank."""
    width = len(str(board.size.cells - 1))
    return [" ".join(f"{tile or '.':>{width}}" for tile in row) for row in board.rows]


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
