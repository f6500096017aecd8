"""Batches of input, in columns that each play a part, and the rows that are gathered into them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, groupby, islice
from types import MappingProxyType
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.answers.questions import QuestionBatch, read_questions
from slidedb.errors import InputError, MalformedBoardError
from slidedb.notation.board_columns import Column
from slidedb.notation.board_text import excerpt
from slidedb.notation.one_board import as_text
from slidedb.notation.prompts import is_our_prompt
from slidedb.notation.settings import STATED, Settings
from slidedb.notation.values import is_missing, to_text
from slidedb.puzzle.arrays import Array
from slidedb.records.column_types import as_boards, as_values
from slidedb.records.read.nested import (
    ABSENT,
    dotted_paths,
    names_within,
    path_to_board,
    value_at_path,
)
from slidedb.records.read.reading import ROLES, Reading, listing, note, role_of
from slidedb.runtime.columns import BATCH_BYTES, BATCH_ROWS, by_value, from_texts
from slidedb.wording import column_option, option

# A name like `c1r2` or `x1_y2`, in which the column's number comes before the row's.
_COLUMN_FIRST = re.compile(r"\D*?(?:c|col|column|x)_?\d++[\W_]?(?:r|row|y)_?\d")
_DIGITS = re.compile(r"[0-9]{1,6}")
_MAX_EMPTY_CELLS = 20_000_000  # in a batch of objects that lack each other's keys
_STEP = 1024  # a batch grows by this many rows, of which one is weighed

NO_SETTINGS: Mapping[str, Any] = MappingProxyType({})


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
        lacking = self.absent.get(name, ()) if name else range(len(self.lines))
        present = ["board", *(other for other in self.others if other != name)]
        found = excerpt(", ".join(present))
        fault = f"there is no moves column, only {found}: pass " + column_option("moves")
        faults = dict.fromkeys(lacking, fault) | self.faults
        if self.has_our_prompts:
            settings = replace(settings, in_tags=True)
        batch = read_questions(self.boards, settings, self.settings, faults)
        return batch, as_values(self.others.get(name, []), keep_text=True)

    @property
    def has_our_prompts(self) -> bool:
        prompts = {name: each for name, each in self.others.items() if role_of(name) == "prompt"}
        return any(map(is_our_prompt, first_row(prompts).values()))


class ColumnRoles:
    """The part that each column plays. `fault` says why rows like these cannot be used."""

    def __init__(
        self, names: Sequence[str], first_row: Callable[[], Mapping[str, Any]] = dict
    ) -> None:
        roles = list(map(role_of, names))
        self.named = dict(zip(roles, names, strict=True))
        self.cells = [] if "board" in roles else cell_rows(names)
        self.fault = None
        if twice := [role for role in ROLES if roles.count(role) > 1]:
            self.fault = f"two columns are named {twice[0]}"
        elif "board" not in roles and not self.cells:
            fault = "no column is named board, nor is there one for each cell"
            lone_name = names[0] if len(names) == 1 else "NAME"
            advice = column_option("board", path_to_board(first_row()) or lone_name)
            self.fault = f"{fault}: found {listing(names)}. Pass " + advice


def cell_rows(names: Sequence[str]) -> list[list[str]]:
    """The columns named like `c0, c1, ...` or `r1c1, r1c2, ...`, grouped by the board's rows."""
    families: dict[str, list[str]] = {}  # names that differ only in their numbers
    for name in names:
        pattern, numbers = _DIGITS.subn("#", role_of(name))
        if numbers:
            families.setdefault(pattern, []).append(name)
    large = [family for family in families.values() if len(family) >= 4]
    if len(large) != 1:
        return []
    family = large[0]
    places = {name: list(map(int, _DIGITS.findall(name))) for name in family}
    if len(places) < len(family):  # a name is repeated
        return []
    if _COLUMN_FIRST.match(role_of(family[0])):
        places = {name: place[::-1] for name, place in places.items()}
    in_order = sorted(places, key=lambda name: places[name])
    if len(places[in_order[0]]) == 1:
        return [in_order]
    return [list(row) for _, row in groupby(in_order, lambda name: places[name][0])]


def as_entries(
    lines: Array,
    columns: Mapping[str, Column],
    stated: Mapping[str, list[Any]],
    faults: dict[int, str],
) -> Entries:
    """Give each column its part. Every kind of input comes through here.

    `stated` has the settings from outside the rows, which a row's own override.
    """
    roles = ColumnRoles(list(columns), lambda: first_row(columns))
    others = dict(columns)
    if roles.fault:
        faults = dict.fromkeys(range(len(lines)), roles.fault) | faults

    if roles.cells:
        boards = _joined([[others.pop(name) for name in row] for row in roles.cells])
    elif "board" in roles.named:
        boards = as_boards(others.pop(roles.named["board"]))
        faults = _nested_faults(boards) | faults
    else:
        boards = [None] * len(lines)

    settings = {name: _setting(column) for name, column in stated.items()}
    for role in roles.named.keys() & STATED:
        own = _setting(others.pop(roles.named[role]))
        settings[role] = own.fill_null(settings[role]) if role in settings else own

    if "error" in roles.named:
        faults = faults | _recorded_faults(others[roles.named["error"]], boards)
    return Entries(lines, boards, settings, others, faults)


def first_row(columns: Mapping[str, Column]) -> dict[str, Any]:
    return {name: as_values(column[:1])[0] for name, column in columns.items() if len(column)}


def _nested_faults(boards: Column) -> dict[int, str]:
    """Where the column of boards holds objects, the board lies within each."""
    if not isinstance(boards, list) or not boards or not isinstance(boards[0], Mapping):
        return {}
    path = path_to_board({"NAME": boards[0]}) or "NAME.KEY"
    fault = "this object is no board: with NAME for its column, pass " + column_option(
        "board", path
    )
    return {row: fault for row, board in enumerate(boards) if isinstance(board, Mapping)}


def _joined(grid: list[list[Column]]) -> Column:
    """Boards from a column for each cell. One row of columns makes flat boards."""
    cells = [as_boards(column, numbers=True) for row in grid for column in row]
    if len(grid) == 1 and all(isinstance(column, np.ndarray) for column in cells):
        return np.stack(cells, axis=1)
    rows = [list(zip(*map(as_values, row), strict=True)) for row in grid]
    return list(zip(*rows, strict=True)) if len(rows) > 1 else rows[0]


def _setting(column: Column) -> pa.Array:
    """A column of settings as text, null where a cell is empty."""
    values = as_values(column, keep_text=True)
    if not isinstance(values, list):
        return by_value(values, _text)
    if set(map(type, values)) <= {str, type(None)}:
        return by_value(from_texts(values), _text)
    return from_texts(map(_text, values))


def _text(value: object) -> str | None:
    """A setting or a board as text, or None if the cell is empty."""
    if is_missing(value):
        return None
    try:
        text = as_text(value)
    except MalformedBoardError:
        return to_text(value)
    return text.strip("\r\n") if text.strip() else None


def _recorded_faults(errors: Column, boards: Column) -> dict[int, str]:
    """In a file that slidedb wrote, an entry that was no board has an error and an empty cell."""
    failed = {row: error for row, error in enumerate(as_values(errors)) if error}
    if not failed:
        return {}
    written = as_values(boards)
    return {row: str(error) for row, error in failed.items() if not _text(written[row])}


@dataclass(slots=True)
class Row:
    """One entry from a reader that goes a row at a time. `gather` makes `Entries` of them."""

    line: int
    values: dict[str, Any]  # by column
    stated: Mapping[str, Any]  # settings from around the row, such as a heading's
    fault: str | None = None
    is_goal: bool = False  # by its caption
    has_goal: bool = False  # from another row


def row_of(line: int, value: object, stated: Mapping[str, Any] = NO_SETTINGS) -> Row:
    """The row for a value that is a bare board, or else has columns."""
    if isinstance(value, Mapping):
        return Row(line, {str(name): item for name, item in value.items()}, stated)
    return Row(line, {"board": value}, stated)


def faulty_row(line: int, fault: str) -> Row:
    return Row(line, {}, NO_SETTINGS, fault)


def with_goals(rows: Iterable[Row], pairs: bool) -> Iterator[Row]:
    """Each goal joins the board above it. If a goal comes first, each joins the boards below."""
    waiting: Row | None = None  # the latest board, which a goal may yet follow
    goal_above: Row | None = None
    for row in rows:
        is_second_of_pair = pairs and not goal_above
        if row.is_goal and (goal_above or not waiting):
            goal_above = row
        elif waiting and not waiting.has_goal and (row.is_goal or is_second_of_pair):
            _set_goal(waiting, row)
        elif row.is_goal:
            note(f"line {row.line} is skipped: the board above it has a goal already")
        else:
            if waiting:
                yield waiting
            waiting = row
            if goal_above:
                _set_goal(waiting, goal_above)
    if waiting:
        if pairs and not waiting.has_goal and not waiting.fault:
            waiting.fault = "no goal follows, as " + option("pairs", True) + " requires"
        yield waiting


def _set_goal(row: Row, goal: Row) -> None:
    row.stated = {**row.stated, "goal": goal.values.get("board", "?")}
    row.has_goal = True


def named_rows(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    """Rows that each have their own keys, as in JSON, under the names that `reading` gives."""
    renamed = lru_cache(maxsize=64)(reading.renamed)
    paths = dotted_paths(reading, [])
    for number, row in enumerate(rows):
        for path in paths:
            found = value_at_path(row.values, path)
            if found is not ABSENT and path not in map(role_of, row.values):
                row.values[path] = found
        if number == 0 and not row.fault:
            reading.require_columns(names_within(row.values, paths))
        if reading.columns or reading.of_moves or len(row.values) > 1:
            names = renamed(tuple(row.values))
            row.values = dict(zip(names, row.values.values(), strict=True))
        yield row


def gather(rows: Iterable[Row]) -> Iterator[Entries]:
    """The rows in batches, each of a bounded length and weight."""
    rest = iter(rows)
    batch: list[Row] = []
    weight = 0
    while more := list(islice(rest, _STEP)):
        batch += more
        weight += _STEP * len(to_text(more[-1].values))
        if len(batch) >= BATCH_ROWS or weight >= BATCH_BYTES:
            yield _entries(batch)
            batch, weight = [], 0
    if batch:
        yield _entries(batch)


def _entries(rows: list[Row]) -> Entries:
    _match_names(rows)
    lines = np.array([row.line for row in rows])
    values = _columns([row.values for row in rows])
    stated = _columns([row.stated for row in rows])
    faults = {at: row.fault for at, row in enumerate(rows) if row.fault}
    absent = {}
    for name in values:
        if role_of(name) in ("moves", "predicted_distance", "predicted_move"):
            absent[name] = [at for at, row in enumerate(rows) if name not in row.values]
    return replace(as_entries(lines, values, stated, faults), absent=absent)


def _columns(rows: list[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(filter(None, rows)))
    cells = len(names) * len(rows)
    if cells > _MAX_EMPTY_CELLS and cells - sum(map(len, rows)) > _MAX_EMPTY_CELLS:
        keys = f"{len(rows):,} objects have {len(names):,} different keys"
        raise InputError(f"{keys}, too many for a table: put those that vary in a nested object")
    return {name: [row.get(name) for row in rows] for name in names}


def _match_names(rows: list[Row]) -> None:
    """Where one object says `board` and another `Board`, make them one column."""
    first_of_role: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for name in dict.fromkeys(chain.from_iterable([row.values for row in rows])):
        if role_of(name) in ROLES:
            spelling[name] = first_of_role.setdefault(role_of(name), name)
    if len(spelling) == len(first_of_role):
        return
    for row in rows:
        renamed = {spelling.get(name, name): value for name, value in row.values.items()}
        if len(renamed) < len(row.values):  # this object says both
            row.fault = ColumnRoles(list(row.values)).fault
        row.values = renamed
