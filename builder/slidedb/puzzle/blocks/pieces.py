"""Boards of blocks and of cars, the pieces on them, and their goals."""

from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import ClassVar, NamedTuple

from slidedb.errors import MalformedBoardError
from slidedb.puzzle.board import MARKS, WALL, Picture, Rules, cell_name, cells_beside, wall_cells
from slidedb.wording import ask_for_goal, ask_for_rules

MAX_PIECES = 36
# In the course form, these marks may stand for many pieces: a cell, `<>`, and `^` over `v`.
_COURSE_MARKS = "2<>^v"
SINGLE, LEFT_END, RIGHT_END, TOP_END, BOTTOM_END = range(len(MARKS), len(MARKS) + 5)
COURSE_FORM = dict(zip(_COURSE_MARKS, range(SINGLE, BOTTOM_END + 1), strict=True))
_CELL_STYLE = "width:1.6em;height:1.6em;padding:0;text-align:center"
_SIDES = {"U": "top", "D": "bottom", "L": "left", "R": "right"}


class Piece(NamedTuple):
    """All that tells a piece from those that are not interchangeable with it."""

    shape: tuple[tuple[int, int], ...]  # (down, right) from its first cell
    lane: int | None  # a car's row or column
    mark: int  # 0 unless the goal shows it


@dataclass(frozen=True, slots=True, repr=False)
class Blocks(Picture):
    """A board, or a goal. In a goal an empty cell is anything, and `pieces` lists the board's."""

    rules: ClassVar[Rules] = "blocks"
    ALPHABET: ClassVar[str] = "." + MARKS[1:] + _COURSE_MARKS
    GAP: ClassVar[str] = ""

    pieces: tuple[Piece, ...] = ()

    @classmethod
    def word(cls, cell: int) -> str:
        return cls.ALPHABET[cell]

    def _repr_html_(self) -> str:
        """A table, with a line round each piece."""
        cells = [f'<td style="{_CELL_STYLE}"></td>'] * self.size.cells
        for cell in wall_cells(self):
            cells[cell] = f'<td style="{_CELL_STYLE};background:#555"></td>'
        for piece in self.cells_of_pieces():
            for cell in piece:
                beside = cells_beside(self.size)[cell]
                edges = (side for way, side in _SIDES.items() if beside.get(way) not in piece)
                lines = "".join(f";border-{side}:2px solid #555" for side in edges)
                mark = escape(self.word(self.cells[cell])) if cell == piece[0] else ""
                cells[cell] = f'<td style="{_CELL_STYLE};background:#8884{lines}">{mark}</td>'
        cols = self.size.cols
        rows = (f"<tr>{''.join(cells[at : at + cols])}</tr>" for at in range(0, len(cells), cols))
        style = "border-collapse:collapse;border:1px solid #999"
        return f'<table style="{style}">{"".join(rows)}</table>'

    def cells_of_pieces(self) -> list[list[int]]:
        """By first appearance. Raises for what is no piece."""
        return _remembered_pieces(self)

    def _find_pieces(self) -> list[list[int]]:
        by_first: dict[int, list[int]] = {}
        for cell, mark in enumerate(self.cells):
            if mark not in (0, WALL):
                by_first.setdefault(self._first_cell(cell), []).append(cell)
        if len(by_first) > MAX_PIECES:
            raise MalformedBoardError(
                f"it has {len(by_first)} pieces, and the limit is {MAX_PIECES}"
            )
        for cells in by_first.values():
            self._require_sound(cells)
        return list(by_first.values())

    def piece_on(self, cells: list[int], mark: int = 0) -> Piece:
        row, col = divmod(cells[0], self.size.cols)
        spots = (divmod(cell, self.size.cols) for cell in cells)
        return Piece(tuple((down - row, right - col) for down, right in spots), None, mark)

    def usual_goal(self) -> "Blocks":
        """The largest block at the bottom, in the middle."""
        largest, *others = sorted(self._some_pieces(), key=len, reverse=True)
        ask = ": " + ask_for_goal()
        if others and len(others[0]) == len(largest):
            raise MalformedBoardError(
                "no one block is the largest, so there is no usual goal" + ask
            )
        rows, cols = zip(*(divmod(cell, self.size.cols) for cell in largest), strict=True)
        spare = self.size.cols - (max(cols) - min(cols) + 1)
        if spare % 2:
            raise MalformedBoardError("the largest block cannot lie in the very middle" + ask)
        shift = (self.size.rows - 1 - max(rows)) * self.size.cols + spare // 2 - min(cols)
        if any(self.cells[cell + shift] == WALL for cell in largest):
            raise MalformedBoardError("a wall is in the middle of the bottom, the usual goal" + ask)
        return self._goal_with(largest, shift)

    def goal_from(self, picture: "Blocks") -> "Blocks":
        """The goal that the picture sets for this board's pieces and walls."""
        for cell, (own, shown) in enumerate(zip(self.cells, picture.cells, strict=True)):
            if shown and (shown == WALL) != (own == WALL):
                what = "a wall" if shown == WALL else f"{self.word(shown)} on a wall"
                where = cell_name(self.size, cell)
                raise MalformedBoardError(f"the goal has {what} in {where}, unlike the board")
        unshown = {cells[0]: cells for cells in self._some_pieces()}
        shown_pieces = []
        for cells in picture.cells_of_pieces():
            mark = picture.cells[cells[0]]
            own_cells = unshown.pop(self._first_of_mark(mark))
            self._require_same(own_cells, picture, cells)
            shown_pieces.append(self.piece_on(own_cells, mark))
        if not shown_pieces:
            raise MalformedBoardError("the goal shows no piece")
        others = sorted(map(self.piece_on, unshown.values()), key=lambda p: (-len(p.shape), p))
        pairs = zip(self.cells, picture.cells, strict=True)
        walled = tuple(WALL if own == WALL else shown for own, shown in pairs)
        return type(self)(self.size, walled, (*shown_pieces, *others))

    def _goal_with(self, cells: list[int], shift: int) -> "Blocks":
        shown = {cell + shift: self.cells[cell] for cell in cells}
        picture = tuple(shown.get(cell, 0) for cell in range(self.size.cells))
        return self.goal_from(type(self)(self.size, picture))

    def _some_pieces(self) -> list[list[int]]:
        if not (pieces := self.cells_of_pieces()):
            raise MalformedBoardError("the board has no pieces")
        return pieces

    def _first_of_mark(self, mark: int) -> int:
        if mark >= SINGLE or (self.word(mark) == "2" and SINGLE in self.cells):
            raise MalformedBoardError(
                f"{self.word(mark)} stands for any such piece, and a goal names its pieces: "
                "show only block 1, or give each piece a letter"
            )
        if mark not in self.cells:
            raise MalformedBoardError(f"the goal shows {self.word(mark)}, which the board lacks")
        return self.cells.index(mark)

    def _first_cell(self, cell: int) -> int:
        """Of the piece that covers this one."""
        mark = self.cells[cell]
        if mark < SINGLE:
            return self.cells.index(mark)
        ends = {LEFT_END: "R", RIGHT_END: "L", TOP_END: "D", BOTTOM_END: "U"}
        if mark == SINGLE:
            return cell
        other = cells_beside(self.size)[cell].get(ends[mark])
        wanted = mark + 1 if mark in (LEFT_END, TOP_END) else mark - 1
        if other is None or self.cells[other] != wanted:
            where = cell_name(self.size, cell)
            raise MalformedBoardError(
                f"the {self.word(mark)} in {where} has no {self.word(wanted)}"
            )
        return min(cell, other)

    def _require_sound(self, cells: list[int]) -> None:
        joined = [cells[0]]
        for cell in joined:
            joined += set(cells_beside(self.size)[cell].values()) & set(cells) - set(joined)
        if len(joined) < len(cells):
            apart = min(set(cells) - set(joined))
            raise MalformedBoardError(
                f"{self.word(self.cells[apart])} is in two parts or more, in "
                f"{cell_name(self.size, cells[0])} and in {cell_name(self.size, apart)}: "
                "give each piece a mark of its own"
            )

    def _require_same(self, cells: list[int], goal: "Blocks", goal_cells: list[int]) -> None:
        own, shown = self.piece_on(cells), goal.piece_on(goal_cells)
        name = self.word(self.cells[cells[0]])
        if own.shape != shown.shape:
            raise MalformedBoardError(f"{name} has another shape in the goal than on the board")
        if own.lane != shown.lane:
            raise MalformedBoardError(f"car {name} cannot leave its lane for its place in the goal")


@dataclass(frozen=True, slots=True, repr=False)
class Cars(Blocks):
    rules: ClassVar[Rules] = "cars"

    def piece_on(self, cells: list[int], mark: int = 0) -> Piece:
        row, col = divmod(cells[0], self.size.cols)
        piece = Blocks.piece_on(self, cells, mark)
        return piece._replace(lane=row if is_across(piece) else col)

    def usual_goal(self) -> "Blocks":
        """Car X, or else car A, at the right edge."""
        by_name = {self.word(self.cells[cells[0]]): cells for cells in self._some_pieces()}
        name = "X" if "X" in by_name else "A"
        ask = ask_for_goal()
        if name not in by_name:
            raise MalformedBoardError("no car is X or A, the usual targets: " + ask)
        cells = by_name[name]
        if not is_across(self.piece_on(cells)):
            raise MalformedBoardError(
                f"the target car, {name}, is upright, and cannot reach the right edge: " + ask
            )
        shift = self.size.cols - 1 - cells[-1] % self.size.cols
        if WALL in self.cells[cells[-1] : cells[-1] + shift + 1]:
            raise MalformedBoardError(f"a wall keeps the target car, {name}, from the right edge")
        return self._goal_with(cells, shift)

    def _require_sound(self, cells: list[int]) -> None:
        Blocks._require_sound(self, cells)
        name = self.word(self.cells[cells[0]])
        if len(cells) == 1:
            raise MalformedBoardError(
                f"car {name} has one cell, and so no length to move along. "
                "Write a wall as x, or " + ask_for_rules("blocks")
            )
        rows, cols = zip(*(divmod(cell, self.size.cols) for cell in cells), strict=True)
        if len(set(rows)) > 1 and len(set(cols)) > 1:
            raise MalformedBoardError(
                f"car {name} is not straight: for other shapes, " + ask_for_rules("blocks")
            )


# Reading a board, choosing its goal and matching the two all ask for the same pieces.
_remembered_pieces = lru_cache(maxsize=4096)(Blocks._find_pieces)


def is_across(car: Piece) -> bool:
    """Whether it lies along a row."""
    return car.shape[1] == (0, 1)
