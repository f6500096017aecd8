"""The words for `check`, `solve` and `shuffle`.

Everything but the board goes behind `#`, so that the text reads back as a file of boards. Each
describer gets a batch twice: as columns to print, and as it is stored, with keys for boards.
"""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from slidedb.analysis.shapes import IN_ASCII, LEGEND, boxed
from slidedb.answers.checking import NO_WAY
from slidedb.answers.questions import EXTRAS, read_questions
from slidedb.answers.results import moves_in_words
from slidedb.api.batches import check_rows
from slidedb.api.request import Request
from slidedb.notation.settings import Settings
from slidedb.notation.values import to_text
from slidedb.puzzle.board import draw
from slidedb.records.dialect import table_cell
from slidedb.records.write.output import with_printed_boards
from slidedb.records.write.text_table import Columns

Record = dict[str, Any]

_wrap = lru_cache(maxsize=4096)(textwrap.wrap)


def describe_deals(columns: Columns, stored: pa.RecordBatch) -> list[str]:
    return columns["board"]


def describe_checks(columns: Columns, stored: pa.RecordBatch) -> Iterator[str]:
    for record, passed in _records(columns):
        yield _failure(record) if record["error"] else _commented(_check_lines(record), passed)


def describe_solutions(columns: Columns, stored: pa.RecordBatch) -> Iterator[str]:
    checks = _checks_of_unreachable(stored)
    for row, (record, passed) in enumerate(_records(columns)):
        if record["error"]:
            yield _failure(record)
        elif not record["reachable"] and record.get("rules"):  # only a search could have told
            lines = [f"{record['board']}  # unreachable", NO_WAY]
            yield _commented(lines + _extra_lines(record), passed)
        elif not record["reachable"]:
            yield _commented(_check_lines(next(checks)) + _extra_lines(record), passed)
        else:
            lines = _solution_lines(record)
            if "boards" in record:
                lines += _film_strip(*_drawings(stored, row), record["moves"].split())
            yield _commented(lines, passed)


def _checks_of_unreachable(solved: pa.RecordBatch) -> Iterator[Record]:
    """Why each classic board that has neither a path nor an error cannot be solved."""
    chosen = pc.and_(pc.invert(solved["reachable"]), solved["error"].is_null())
    if "rules" in solved.column_names:
        chosen = pc.and_(chosen, solved["rules"].is_null())
    questions = solved.select(["board", "size", "goal"]).filter(chosen)
    for batch in check_rows(pa.Table.from_batches([questions]), Request(audience="shell")):
        yield from with_printed_boards(batch).to_pylist()


def _drawings(solved: pa.RecordBatch, row: int) -> tuple[list[list[str]], list[str]]:
    """The lines of each board along the way, and those of a legend."""
    names = {"size", "goal", "rules"} & set(solved.column_names)
    settings = Settings.of(**{name: solved[name][row].as_py() for name in names})
    along = read_questions(solved["boards"][row].values, settings).only()
    boards, goal = along.puzzle.boards(along.boards), along.puzzle.goal
    if goal.rules == "tiles":
        return list(map(draw, boards)), []
    pairs = pairwise([boards[0], *boards])
    drawings = [list(map(_printable, boxed(board, goal, before))) for before, board in pairs]
    return drawings, ["", _printable(LEGEND)]


def _printable(line: str) -> str:
    """Escapes would pull a drawing apart, so only a terminal of Unicode gets its lines."""
    is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    return line if is_unicode else line.translate(IN_ASCII)


def _records(columns: Columns) -> Iterator[tuple[Record, Record]]:
    """Each row's own columns, which end with `line`, and those that pass through."""
    names = list(columns)
    end = names.index("line") + 1
    for values in zip(*columns.values(), strict=True):
        own = dict(zip(names[:end], values[:end], strict=True))
        passed = dict(zip(names[end:], values[end:], strict=True))
        yield own, passed


def _check_lines(record: Record) -> list[str]:
    verdict = "solvable" if record["reachable"] else "unreachable"
    lines = [f"{record['board']}  # {verdict}", *_wrap(record["reason"], 76)]
    if record["fix"]:
        lines.append(f"Swapping two tiles makes it solvable: {record['fix']}")
    if not record["reachable"]:
        lines += [f"As it is, it can be solved with --goal {name}" for name in record["reaches"]]
    return lines


def _extra_lines(record: Record) -> list[str]:
    """A prompt stays on one line, since a drawn row behind `#` could be read as a walled one."""
    return [f"{name}: {table_cell(to_text(record[name]))}" for name in EXTRAS if record.get(name)]


def _solution_lines(record: Record) -> list[str]:
    bound = record["lower_bound"] if record["distance"] is None else None
    lines = [f"{record['board']}  # {moves_in_words(record['moves'].split(), bound)}"]
    lines += _extra_lines(record)
    count = record.get("solutions")
    if count:
        heading = "1 optimal solution" if count == 1 else f"{count:,} optimal solutions"
        if count != len(record["paths"]):
            heading += f", the first {len(record['paths']):,}"
        lines += [f"{heading}:", *record["paths"]]
    return lines


def _film_strip(drawings: list[list[str]], legend: list[str], moves: list[str]) -> list[str]:
    """The boards side by side, each under the move that led to it."""
    captions = ["start", *(f"{step}: {move}" for step, move in enumerate(moves, 1))]
    frames = [[text, *drawing] for text, drawing in zip(captions, drawings, strict=True)]
    width = max(len(line) for frame in frames for line in frame) + 3
    across = max(1, (shutil.get_terminal_size().columns - 4) // width)
    lines = list(legend)
    for at in range(0, len(frames), across):
        rows = zip(*frames[at : at + across], strict=True)
        lines += ["", *("".join(line.ljust(width) for line in row) for row in rows)]
    return lines


def _commented(lines: list[str], passed: Record) -> str:
    """The board's line, then the columns that pass through, then the other lines."""
    first, *below = lines
    cells = [
        f"{table_cell(name)}: {table_cell(to_text(value))}"
        for name, value in passed.items()
        if value is not None
    ]
    if cells:
        below.insert(0, ", ".join(cells))
    return "\n".join([first, *[f"#   {line}".rstrip() for line in below]])


def _failure(record: Record) -> str:
    shown = f"{record['board']}  " if record["size"] else ""
    return f"{shown}# line {record['line']}: {record['error']}"
