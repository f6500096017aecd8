"""The words for `check` and `solve`.

Everything but the board goes behind `#`, so that the text reads back as a file of boards.
"""

import shutil
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import slidedb
from slidedb.answers.questions import EXTRAS
from slidedb.answers.results import moves_in_words
from slidedb.notation.values import to_text
from slidedb.puzzle.board import draw
from slidedb.records.dialect import table_cell
from slidedb.records.write.output import with_printed_boards
from slidedb.records.write.text_table import Columns

Record = dict[str, Any]

_wrap = lru_cache(maxsize=4096)(textwrap.wrap)


def describe_checks(columns: Columns) -> Iterator[str]:
    for record, passed in _records(columns):
        yield _failure(record) if record["error"] else _commented(_check_lines(record), passed)


def describe_solutions(columns: Columns) -> Iterator[str]:
    records = list(_records(columns))
    questions = [
        {name: record[name] for name in ("board", "goal")}
        for record, _ in records
        if record["reachable"] is False
    ]
    batches = map(with_printed_boards, slidedb.check_table(questions, stream=True))
    checks = (record for batch in batches for record in batch.to_pylist())
    for record, passed in records:
        if record["error"]:
            yield _failure(record)
        else:
            lines = _solution_lines(record) if record["reachable"] else _check_lines(next(checks))
            yield _commented(lines, passed)


def _records(columns: Columns) -> Iterator[tuple[Record, Record]]:
    """Each row's own columns, which end with `line`, and those that pass through."""
    names = list(columns)
    own = names.index("line") + 1
    for values in zip(*columns.values(), strict=True):
        yield (
            dict(zip(names[:own], values, strict=False)),
            dict(zip(names[own:], values[own:], strict=True)),
        )


def _check_lines(record: Record) -> list[str]:
    lines = [f"{record['board']}  # {'solvable' if record['reachable'] else 'unreachable'}"]
    lines += _wrap(record["reason"], 76)
    if not record["reachable"]:
        lines.append(f"Swapping two tiles makes it solvable: {record['fix']}")
        lines += [f"As it is, it can be solved with --goal {name}" for name in record["reaches"]]
    return lines


def _solution_lines(record: Record) -> list[str]:
    bound = record["lower_bound"] if record["distance"] is None else None
    lines = [f"{record['board']}  # {moves_in_words(record['moves'].split(), bound)}"]
    lines += [f"{name}: {to_text(record[name])}" for name in EXTRAS if record.get(name)]
    if count := record.get("solutions"):
        listed = "" if count == len(record["paths"]) else f", the first {len(record['paths']):,}"
        lines += [f"{count:,} optimal solution{'s' * (count > 1)}{listed}:", *record["paths"]]
    return lines + _film_strip(record) if "boards" in record else lines


def _commented(lines: list[str], passed: Record) -> str:
    """The board's line, then the columns that pass through, then the other lines."""
    cells = [
        f"{table_cell(n)}: {table_cell(to_text(v))}" for n, v in passed.items() if v is not None
    ]
    below = [", ".join(cells)] * bool(cells) + lines[1:]
    return "\n".join([lines[0], *[f"#   {line}".rstrip() for line in below]])


def _failure(record: Record) -> str:
    shown = f"{record['board']}  " if record["size"] else ""
    return f"{shown}# line {record['line']}: {record['error']}"


def _film_strip(record: Record) -> list[str]:
    """The boards side by side, each under the move that led to it."""
    captions = [
        "start",
        *(f"{step}: {move}" for step, move in enumerate(record["moves"].split(), 1)),
    ]
    boards = map(slidedb.parse_board, record["boards"])
    frames = [[text, *draw(board)] for text, board in zip(captions, boards, strict=True)]
    width = max(len(line) for frame in frames for line in frame) + 3
    across = max(1, (shutil.get_terminal_size().columns - 4) // width)
    lines = []
    for at in range(0, len(frames), across):
        rows = zip(*frames[at : at + across], strict=True)
        lines += ["", *("".join(line.ljust(width) for line in row) for row in rows)]
    return lines
