"""A class's answers: a table with a row to a pupil and a column to an exercise."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa

from slidedb.errors import InputError, message_of
from slidedb.notation.board_text import excerpt
from slidedb.notation.values import is_missing, to_text
from slidedb.records.column_types import values_of
from slidedb.records.dialect import unique_names
from slidedb.records.read.delimited import DELIMITERS, Header, has_frame, read_table, split_record
from slidedb.records.read.entries import Row
from slidedb.records.read.exercise_names import ExerciseNames, label_text
from slidedb.records.read.frames import arrow_stream, is_frame, opened_parquet
from slidedb.records.read.input_files import opened_input, opened_workbook
from slidedb.records.read.json_text import OBJECT_START, read_document
from slidedb.records.read.lines import Line, Lookahead, numbered_lines, text_blocks
from slidedb.records.read.reading import Reading, listing, note, role_of
from slidedb.records.read.sources import Source, as_rows

MAX_ROWS = 100_000
MAX_ANSWERS = 1_000_000

_MAX_TITLES = 50  # rows above the header
_ANY_WIDTH = 1_000_000
_LAYOUT = "a row to a pupil and a column to an exercise"
_SUMMARIES = ("total", "totals", "sum", "average", "mean")
_KEY = re.compile(
    r"(?:answer )?key|solutions?|(?:correct |model )?answers?"
    r"|(?:max\.? |maximum )?(?:points|marks)(?: possible)?"
)
_FIGURE = re.compile(r"[\d.,% ]*+|=.*")
_ABOVE_EXERCISES = re.compile(r"(?:exercise|question|problem|puzzle)s?(?: (?:id|no\.?|number))?")


class Pupil(NamedTuple):
    """One row of a class file."""

    sheet: str | None
    line: int
    about: dict[str, Any]  # the columns that are no exercises
    answers: dict[int, Any]  # by the exercise's place, for each that has a column


@dataclass(frozen=True)
class _Table:
    """A header, and each row below it with its line."""

    names: list[str]
    rows: list[tuple[int, list[Any]]]


class _NoClassError(InputError):
    """A table that is not laid out as a class's answers. A workbook may hold others that are."""


def read_class(source: Source, exercises: ExerciseNames) -> list[Pupil]:
    """Every pupil. A row that cannot be read is an error, since it would falsify the totals."""
    if isinstance(source, str | os.PathLike):
        pupils = _read_file(os.fspath(source), exercises)
    else:
        pupils = _pupils(_table_in_memory(source), exercises)
    if not pupils:
        raise InputError("the class has no pupils: there is no row below the header")
    if sum(len(pupil.answers) for pupil in pupils) > MAX_ANSWERS:
        raise InputError(f"the class has more than {MAX_ANSWERS:,} answers, which is the limit")
    return pupils


def _read_file(path: str, exercises: ExerciseNames) -> list[Pupil]:
    with opened_input(path) as (form, file):
        if form == "workbook":
            with opened_workbook(file, keep_formulas=True) as sheets:
                return _read_sheets(sheets, exercises)
        if form == "parquet":
            with opened_parquet(file) as (schema, batches):
                return _pupils(_table_of_batches(schema, batches), exercises)
        lines = _limited(numbered_lines(text_blocks(file)))
        text = "\n".join(line.text for line in lines)
        if OBJECT_START.match(text.lstrip().removeprefix("[")):
            return _pupils(_table_of_json(text), exercises)
        return _pupils(_table_of_lines(lines, exercises), exercises)


def _read_sheets(sheets: Mapping[str, Iterator[Line]], exercises: ExerciseNames) -> list[Pupil]:
    """Every sheet that has columns for exercises, such as one for each class."""
    pupils: list[Pupil] = []
    unread: dict[str, _NoClassError] = {}
    for name, lines in sheets.items():
        try:
            filled = _limited(line for line in lines if line.text.strip())
            table = _table_of_lines(filled, exercises)
            pupils += _pupils(table, exercises, name if len(sheets) > 1 else None)
        except _NoClassError as error:
            unread[name] = error
        except InputError as error:
            raise InputError(_in_sheet(name) + message_of(error)) from None
    faults = [_in_sheet(name) + message_of(error) for name, error in unread.items()]
    if faults and not pupils:
        raise InputError(". Likewise, ".join(faults[:3]))
    for fault in faults:
        note(f"{fault}. That sheet is not marked")
    return pupils


def _in_sheet(name: str | None) -> str:
    return "" if name is None else f"in the sheet {excerpt(name)}, "


def _limited(rows: Iterable[Any]) -> list[Any]:
    first = list(islice(rows, MAX_ROWS + 1))
    if len(first) > MAX_ROWS:
        raise InputError(f"the class has more than {MAX_ROWS:,} rows, which is the limit")
    return first


# Tables whose columns have names ----------------------------------------------------------------


def _table_in_memory(source: Source) -> _Table:
    if is_frame(source):
        stream = arrow_stream(source)
        return _table_of_batches(stream.schema, stream)
    if isinstance(source, Mapping):
        source = as_rows(source)
    rows = _limited(source) if isinstance(source, Iterable) else [source]
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError(f"pass a path, a table or a list of mappings, with {_LAYOUT}")
    return _table_of_mappings(list(enumerate(rows, 1)))


def _table_of_json(text: str) -> _Table:
    rows = read_document(text, Reading())
    if rows is None:
        raise InputError("it starts as JSON, and is broken further on")
    return _table_of_mappings([(row.line, row.values) for row in rows])


def _table_of_mappings(rows: Sequence[tuple[int, Mapping[Any, Any]]]) -> _Table:
    keys = list(dict.fromkeys(chain.from_iterable(row for _, row in rows)))
    if len(keys) * len(rows) > 10 * MAX_ANSWERS:
        raise InputError(f"{len(rows):,} rows have {len(keys):,} different keys: too many")
    cells = [(line, [row.get(key) for key in keys]) for line, row in rows]
    return _Table(list(map(label_text, keys)), cells)


def _table_of_batches(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> _Table:
    parts = (zip(*map(values_of, schema, batch.columns), strict=True) for batch in batches)
    rows = _limited(map(list, chain.from_iterable(parts)))
    return _Table(schema.names, list(enumerate(rows, 1)))


# Lines of text or of a sheet, in which the header must be found ---------------------------------


class _Candidate(NamedTuple):
    """A row near the top, as one delimiter divides it."""

    line: Line
    last_line: int  # a quoted cell may run on
    delimiter: str
    cells: list[str]
    named: list[int]  # the places of the cells that name an exercise

    @property
    def width(self) -> int:
        return max(at for at, cell in enumerate(self.cells, 1) if cell)

    @property
    def names_by_number(self) -> bool:
        """As a pupil's row may, with a class, a length or a tile."""
        return all(self.cells[at].strip().isdigit() for at in self.named)


def _table_of_lines(lines: list[Line], exercises: ExerciseNames) -> _Table:
    top = _find_header(lines, exercises)
    if top.line.error:
        raise InputError(f"line {top.line.number}: {top.line.error}")
    is_framed = has_frame(top.line.text, top.delimiter)
    names = top.cells[1:] if is_framed else top.cells
    header = Header(0, top.line.text, top.delimiter, [str(at) for at in range(len(names))])
    below = (_never_a_comment(line, top.delimiter) for line in lines if line.number > top.last_line)
    rows = read_table(Lookahead(below), header, {}, Reading())
    return _Table(names, list(map(_cells_of, rows)))


def _never_a_comment(line: Line, delimiter: str) -> Line:
    """`#12,R R` is a pupil, even where the last cells are left off."""
    is_row = line.text.startswith("#") and not line.text.startswith("# ") and delimiter in line.text
    return replace(line, text=f" {line.text}") if is_row else line


def _cells_of(row: Row) -> tuple[int, list[Any]]:
    if row.fault:
        raise InputError(f"line {row.line}: " + row.fault)
    return row.line, list(row.values.values())


def _find_header(lines: list[Line], exercises: ExerciseNames) -> _Candidate:
    """The first row that names an exercise and is no title."""
    ways = [list(_top_rows(lines, delimiter, exercises)) for delimiter in DELIMITERS]
    rows = max(ways, key=lambda way: max([(len(row.named), row.width) for row in way] or [(0, 0)]))
    naming = [row for row in rows if row.named]
    if not naming:
        widest = max(rows, key=lambda row: row.width, default=None)
        raise _no_exercise_among(widest.cells if widest else [], exercises)
    header = naming[0]
    for row in naming:
        if row.names_by_number and not header.names_by_number and len(header.named) > 1:
            continue
        is_wider = row.width > header.width and len(row.named) >= len(header.named)
        names_most = len(header.named) <= len(exercises.ids) / 2 < len(row.named)
        if is_wider or (names_most and not _list_exercises(row.cells[:1], exercises)):
            header = row  # the other was a title, such as `Exercise 1` or `Week,3`

    # Under a header that names no exercise, a row's number would pass for one.
    at, column = rows.index(header), header.named[0]
    full = (row for row in rows[:at] if sum(map(bool, row.cells)) >= header.width - 1)
    if above := next((row for row in full if row.width >= header.width), None):
        below = [cell for row in rows[at + 1 :] for cell in row.cells[column : column + 1]]
        if _list_exercises(below, exercises):
            raise _no_exercise_among(above.cells, exercises, above.cells[column])
        names_few = len(header.named) < min(len(exercises.ids), header.width / 2)
        if header.named == [0] or (names_few and header.names_by_number):
            raise _no_exercise_among(above.cells, exercises)
    return header


def _top_rows(lines: list[Line], delimiter: str, exercises: ExerciseNames) -> Iterator[_Candidate]:
    rest = Lookahead(line for line in lines if line.text.strip())
    for line in islice(rest, _MAX_TITLES):
        cells, more = split_record(line, rest, delimiter, _ANY_WIDTH)
        if cells and any(cells):
            named = [at for at, cell in enumerate(cells) if exercises.meant_by(cell)]
            yield _Candidate(line, [line, *more][-1].number, delimiter, cells, named)


def _list_exercises(cells: Iterable[Any], exercises: ExerciseNames) -> bool:
    """Whether most of these cells name an exercise."""
    labels = [label for label in map(label_text, islice(cells, _MAX_TITLES)) if label]
    return 2 * sum(bool(exercises.meant_by(label)) for label in labels) > len(labels)


def _no_exercise_among(
    names: list[str], exercises: ExerciseNames, listed_in: str | None = None
) -> _NoClassError:
    found = listing([name for name in names if name])
    fault = f"no column is named for an exercise, such as {listing(exercises.ids[:3])}"
    are_numbered = sum(name[-1:].isdigit() for name in names) > 1  # so that column counts pupils
    if listed_in is None or are_numbered:
        return _NoClassError(f"{fault}: found {found}")
    return _other_way_round(listed_in, f"{fault}. ")


def _other_way_round(column: str, lead: str = "") -> _NoClassError:
    where = f"the column {excerpt(column)}" if column else "a column"
    return _NoClassError(
        f"{lead}{'The' if lead else 'the'} exercises seem to run down {where}: "
        f"turn the table the other way round, to have {_LAYOUT}"
    )


# From a table to pupils -------------------------------------------------------------------------


def _pupils(table: _Table, exercises: ExerciseNames, sheet: str | None = None) -> list[Pupil]:
    rows = [(line, cells) for line, cells in table.rows if not all(map(is_empty, cells))]
    column_of = exercises.columns_among(table.names)
    others = [at for at in range(len(table.names)) if at not in column_of.values()]
    for at in others:
        name = table.names[at]
        is_suspect = not column_of or (at == 0 and _ABOVE_EXERCISES.fullmatch(role_of(name)))
        if is_suspect and _list_exercises((cells[at] for _, cells in rows), exercises):
            if column_of:
                raise _other_way_round(name)
            raise _no_exercise_among(table.names, exercises, name)
    if not column_of:
        raise _no_exercise_among(table.names, exercises)

    others = [at for at in others if table.names[at] or _is_used(at, rows)]
    _check_first_row(rows, table.names, column_of, sheet)
    names = unique_names(table.names[at] or f"column_{at + 1}" for at in others)
    _note_mismatches([table.names[at] for at in others], column_of, exercises, sheet)
    pupils, in_order = [], sorted(column_of.items())
    for line, cells in rows:
        if _is_header_again(cells, table.names, others):
            if exercises.columns_among(list(map(label_text, cells))) != column_of:
                raise InputError(f"line {line} starts another table: give it a sheet of its own")
            continue
        about = dict(zip(names, (cells[at] for at in others), strict=True))
        pupil = Pupil(sheet, line, about, {place: cells[at] for place, at in in_order})
        if _is_summary(pupil):
            note(_in_sheet(sheet) + f"line {line} seems to hold totals, and is not marked")
        elif _is_key(pupil):
            note(_in_sheet(sheet) + f"line {line} seems to hold a key or points, and is not marked")
        else:
            pupils.append(pupil)
    return pupils


def is_empty(cell: Any) -> bool:
    return is_missing(cell) or (isinstance(cell, str) and not cell.strip())


def _is_summary(row: Pupil) -> bool:
    """A last row of `Total` and figures would count as a pupil who got nothing right."""
    if not any(role_of(to_text(cell)).rstrip(":") in _SUMMARIES for cell in row.about.values()):
        return False
    return all(_FIGURE.fullmatch(label_text(cell)) for cell in row.answers.values())


def _is_key(row: Pupil) -> bool:
    labels = [role_of(to_text(cell)) for cell in row.about.values() if not is_empty(cell)]
    return len(labels) == 1 and bool(_KEY.fullmatch(labels[0].rstrip(":").replace("_", " ")))


def _check_first_row(
    rows: list[tuple[int, list[Any]]],
    names: list[str],
    column_of: Mapping[int, int],
    sheet: str | None,
) -> None:
    """If it alone says nothing of a pupil, it may be more of the header, such as units."""
    about = [at for at, name in enumerate(names) if name and at not in column_of.values()]
    nameless = [row for row in rows if all(is_empty(row[1][at]) for at in about)]
    if len(rows) < 2 or nameless != rows[:1]:
        return
    line, cells = rows[0]
    beside = (at + 1 for at in column_of.values() if at + 1 < len(names))
    if any(not names[at] and not is_empty(cells[at]) for at in beside):
        raise InputError(
            f"line {line} seems to divide an exercise into several columns: keep one row as the "
            "header, and put each exercise's name above its moves"
        )
    note(_in_sheet(sheet) + f"line {line} has no name, and is marked: delete it if it is no pupil")


def _is_used(column: int, rows: list[tuple[int, list[Any]]]) -> bool:
    return not all(is_empty(cells[column]) for _, cells in rows)


def _is_header_again(cells: list[Any], names: list[str], others: list[int]) -> bool:
    named = [at for at in others if names[at]]
    return bool(named) and all(role_of(to_text(cells[at])) == role_of(names[at]) for at in named)


def _note_mismatches(
    others: list[str], column_of: Mapping[int, int], exercises: ExerciseNames, sheet: str | None
) -> None:
    if strays := [name for name in others if exercises.resembles_one(name)]:
        fault = f"no exercise matches {_counted('column', strays)}"
        note(_in_sheet(sheet) + f"{fault}: carried along, and not marked")
    if lacking := [name for at, name in enumerate(exercises.ids) if at not in column_of]:
        fault = f"no column matches {_counted('exercise', lacking)}"
        note(_in_sheet(sheet) + f"{fault}: left out of the marks and the totals")


def _counted(what: str, names: list[str]) -> str:
    """All of the names, since each may be a slip."""
    return f"the {what}{'s' * (len(names) > 1)} " + ", ".join(map(excerpt, names))
