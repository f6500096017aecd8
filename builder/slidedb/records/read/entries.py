"""A batch of input: the columns of a table, each with the part that it plays."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.answers.questions import QuestionBatch, read_questions
from slidedb.errors import MalformedBoardError
from slidedb.notation.board_columns import Column
from slidedb.notation.board_text import excerpt
from slidedb.notation.one_board import as_text
from slidedb.notation.settings import SETTINGS, Settings
from slidedb.notation.values import to_text
from slidedb.puzzle.arrays import Array
from slidedb.records.column_types import as_boards, as_values
from slidedb.records.read.reading import ROLES, listing, role_of
from slidedb.runtime.columns import by_value, from_texts
from slidedb.wording import column_option

_COLUMN_FIRST = re.compile(r"\D*?(?:c|col|column|x)_?\d++[\W_]?(?:r|row|y)_?\d")
_DIGITS = re.compile(r"[0-9]{1,6}")


@dataclass(frozen=True)
class Entries:
    """Boards that are not yet parsed, with what their rows say about them."""

    lines: Array
    boards: Column
    settings: dict[str, pa.Array]  # as text, and null where a row leaves one open
    others: dict[str, Column]  # the columns that pass through, the moves among them
    faults: dict[int, str]  # by row
    absent: dict[str, list[int]] = field(default_factory=dict)  # the rows that lack a JSON key

    def questions(self, settings: Settings) -> QuestionBatch:
        return read_questions(self.boards, settings, self.settings, self.faults)

    def answered(self, settings: Settings) -> tuple[QuestionBatch, Column]:
        """The questions and their moves. A row that has no such column is a fault."""
        name = next((name for name in self.others if role_of(name) == "moves"), "")
        found = excerpt(", ".join(["board", *(other for other in self.others if other != name)]))
        lacking = self.absent.get(name, ()) if name else range(len(self.lines))
        fault = f"there is no moves column, only {found}: pass {column_option('moves')}"
        faults = dict.fromkeys(lacking, fault) | self.faults
        batch = read_questions(self.boards, settings, self.settings, faults)
        return batch, as_values(self.others.get(name, []), keep_text=True)


class ColumnRoles:
    """The part that each column plays. `fault` says why rows like these cannot be used."""

    def __init__(self, names: Sequence[str]) -> None:
        roles = list(map(role_of, names))
        self.named = dict(zip(roles, names, strict=True))
        self.cells = [] if "board" in roles else _cell_rows(names)
        self.fault = None
        if twice := [role for role in ROLES if roles.count(role) > 1]:
            self.fault = f"two columns are named {twice[0]}"
        elif "board" not in roles and not self.cells:
            advice = column_option("board", names[0] if len(names) == 1 else "NAME")
            self.fault = (
                f"no column is named board, nor is there one for each cell: "
                f"found {listing(names)}. Pass {advice}"
            )

    def entries(
        self,
        lines: Array,
        columns: Mapping[str, Column],
        stated: Mapping[str, list[Any]],
        faults: dict[int, str],
    ) -> Entries:
        """`stated` has the settings from outside the rows, which a row's own override."""
        others = dict(columns)
        if self.fault:
            faults = dict.fromkeys(range(len(lines)), self.fault) | faults
        if self.cells:
            boards = _joined([[others.pop(name) for name in row] for row in self.cells])
        else:
            boards = as_boards(others.pop(self.named.get("board", "board"), [None] * len(lines)))
        settings = {name: _setting(column) for name, column in stated.items()}
        for role in self.named.keys() & SETTINGS:
            own = _setting(others.pop(self.named[role]))
            settings[role] = own.fill_null(settings[role]) if role in settings else own
        if "error" in self.named:  # our own record of an entry that had no board
            errors = enumerate(as_values(others[self.named["error"]]))
            failed = {row: error for row, error in errors if error}
            written = as_values(boards) if failed else []
            faults = faults | {r: str(e) for r, e in failed.items() if not _text(written[r])}
        return Entries(lines, boards, settings, others, faults)


def _setting(column: Column) -> pa.Array:
    column = as_values(column, keep_text=True)
    if isinstance(column, list) and not set(map(type, column)) <= {str, type(None)}:
        return from_texts(map(_text, column))
    return by_value(from_texts(column) if isinstance(column, list) else column, _text)


def _text(value: object) -> str | None:
    """A setting or a board as text, or None if the cell is empty."""
    if value is None or (isinstance(value, float) and value != value):
        return None
    try:
        return as_text(value).strip("\r\n") if as_text(value).strip() else None
    except MalformedBoardError:
        return to_text(value)


def _joined(grid: list[list[Column]]) -> Column:
    """Boards from a column for each cell. One row of columns makes flat boards."""
    cells = [as_boards(column, numbers=True) for row in grid for column in row]
    if len(grid) == 1 and all(isinstance(column, np.ndarray) for column in cells):
        return np.stack(cells, axis=1)
    rows = [list(zip(*map(as_values, row), strict=True)) for row in grid]
    return list(zip(*rows, strict=True)) if len(rows) > 1 else rows[0]


def _cell_rows(names: Sequence[str]) -> list[list[str]]:
    """The columns named like `c0, c1, ...` or `r1c1, r1c2, ...`, grouped by the board's rows."""
    families: dict[str, list[str]] = {}
    for name in names:
        families.setdefault(_DIGITS.sub("#", role_of(name)), []).append(name)
    found = [family for pattern, family in families.items() if "#" in pattern and len(family) >= 4]
    if len(found) != 1 or len(set(found[0])) < len(found[0]):
        return []
    numbers = {name: list(map(int, _DIGITS.findall(name))) for name in found[0]}
    if _COLUMN_FIRST.match(role_of(found[0][0])):
        numbers = {name: places[::-1] for name, places in numbers.items()}
    in_order = sorted(numbers, key=numbers.__getitem__)
    if len(numbers[in_order[0]]) == 1:
        return [in_order]
    return [list(row) for _, row in groupby(in_order, lambda name: numbers[name][0])]
