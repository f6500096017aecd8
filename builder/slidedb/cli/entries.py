"""The entries of an input file, and how a row of named values becomes one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

from slidedb.cli.dialect import SETTINGS, unique_names
from slidedb.errors import MalformedBoardError
from slidedb.notation.board_text import excerpt
from slidedb.notation.one_board import BoardLike, parse_board
from slidedb.puzzle.board import Size

_FIELDS = (*SETTINGS, "moves")
_CELL = re.compile(r"\d(?:\.\d++)?e\+0\d|-1|\w++(?:\.0*+(?!\w))?|[*.-]")
_DIGITS = re.compile(r"[0-9]{1,6}")


@dataclass(slots=True)
class Entry:
    """One board of a file, not yet parsed, with what its row says about it."""

    line: int
    board: object
    fields: dict[str, object] = field(default_factory=dict)
    extra: dict[str, object] = field(default_factory=dict)
    error: str | None = None


class Layout:
    """The part that each column plays. `fault` says why rows like these cannot be used."""

    def __init__(self, names: Sequence[str], cells: Sequence[int] = ()) -> None:
        roles = [name.strip().lower() for name in names]
        place = {role: at for at, role in enumerate(roles)}
        self.width = len(names)
        self.board, self.error = place.get("board"), place.get("error")
        self.rows = [] if self.board is not None else [list(cells)] if cells else _cell_rows(roles)
        self.fields = [(role, place[role]) for role in _FIELDS if role in place]
        used = {self.board, *map(place.get, SETTINGS), *(at for row in self.rows for at in row)}
        labels = unique_names(name or f"column_{at}" for at, name in enumerate(names, 1))
        self.extra = [(label, at) for at, label in enumerate(labels) if at not in used]
        self.fault = None
        if twice := [role for role in ("board", *_FIELDS) if roles.count(role) > 1]:
            self.fault = f"two columns are named {twice[0]}"
        elif self.board is None and not self.rows:
            found = ", ".join(map(excerpt, names[:8])) or "nothing"
            self.fault = f"no column is named board, nor is there one for each cell: found {found}"

    def entry(self, line: int, values: Sequence[object], settings: Mapping[str, object]) -> Entry:
        """The entry for one row. Its own fields override `settings`."""
        entry = Entry(line, None, dict(settings), {name: values[at] for name, at in self.extra})
        for role, at in self.fields:
            if role == "moves" or not _is_empty(values[at]):
                entry.fields[role] = values[at]
        if self.board is not None:
            entry.board = values[self.board]
        elif self.rows:
            grid = [[values[at] for at in row] for row in self.rows]
            entry.board = grid if len(grid) > 1 else grid[0]
        if _is_empty(entry.board) and self.error is not None and values[self.error]:
            entry.error = str(values[self.error])
        else:
            entry.error = self.fault
        return entry


def entry_of_value(line: int, value: object) -> Entry:
    """The entry for a JSON value: an object with columns, or a bare board."""
    if isinstance(value, dict):
        return _layout(tuple(value)).entry(line, list(value.values()), {})
    return Entry(line, value)


def is_board(value: BoardLike, size: Size | None = None) -> bool:
    """Whether the value reads as a board."""
    try:
        parse_board(value, size)
    except MalformedBoardError:
        return False
    return True


def tiles_in(text: str) -> list[str]:
    """A rough list of the cells in some text, good enough to tell rows from whole boards."""
    words = _CELL.findall(text)
    return list(words[0].removesuffix(".0")) if len(words) == 1 else words


_layout = lru_cache(maxsize=64)(Layout)


def _is_empty(value: object) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def _cell_rows(names: list[str]) -> list[list[int]]:
    """The columns named like `c0, c1, ...` or `r1c1, r1c2, ...`, grouped by the board's rows."""
    families: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        families.setdefault(_DIGITS.sub("#", name), []).append(at)
    found = [family for pattern, family in families.items() if "#" in pattern and len(family) >= 4]
    if len(found) != 1:
        return []
    numbers = {at: list(map(int, _DIGITS.findall(names[at]))) for at in found[0]}
    if all(len(indices) == 1 for indices in numbers.values()):
        return [sorted(numbers, key=numbers.__getitem__)]
    return [list(row) for _, row in groupby(numbers, lambda at: numbers[at][:1])]
