"""Commands that answer board after board, where a bad entry costs no other answer."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

import typer

from slidedb.api.arguments import around_errors, attempt, in_batches, parse_puzzle, question_reader
from slidedb.cli.dialect import SETTINGS
from slidedb.cli.inputs import Entry, read_entries
from slidedb.cli.options import note
from slidedb.cli.outputs import Kind
from slidedb.errors import InputError, SlideDBError
from slidedb.notation.one_board import parse_convention, parse_size, split_arguments
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Convention

Item = TypeVar("Item")
Result = TypeVar("Result")
Record = dict[str, Any]

BOARD_COLUMNS: dict[str, Kind] = {"board": "board", "size": "text", "goal": "goal"}
MOVES_COLUMNS: dict[str, Kind] = {"moves": "text", "metric": "text", "convention": "text"}
ERROR_COLUMNS: dict[str, Kind] = {"error": "text", "line": "int"}


class Settings:
    """The command's options, which each entry's own columns override."""

    def __init__(
        self,
        size: str | None,
        goal: str | None,
        metric: str | None = None,
        convention: str = "blank",
        default: Puzzle | None = None,
    ) -> None:
        self._options = (size, goal, metric, convention)
        self._default = default
        self._size = parse_size(size) if size is not None else default.size if default else None
        # A bad option is one error here, and not one for each board.
        self._use(self._options)
        if goal is not None and (size or not re.search(r"\d", goal)):
            parse_puzzle(size, goal, None)  # a flat goal may need its board's size

    def entries(self, boards: list[str] | None, file: str | None) -> Iterator[Entry]:
        """The boards given as arguments, and then those of the file."""
        if unknown := [word for word in boards or () if re.match(r"--?[a-zA-Z]{2}|-[a-z]$", word)]:
            raise InputError(f"no such option: {unknown[0][:40]}")
        if not boards and file is None:
            raise InputError('give a board, such as "8 6 7/2 5 4/3 0 1", or --file')
        texts = split_arguments(boards or [], self._size)
        given = (Entry(number, text) for number, text in enumerate(texts, 1))
        return chain(given, () if file is None else read_entries(file, self._size))

    def read(self, entry: Entry) -> tuple[Board, Puzzle, Convention]:
        if entry.error:
            raise InputError(entry.error)
        settings = tuple(map(entry.fields.get, SETTINGS, self._options))
        if settings != self._in_use:
            self._use(settings)
        written: Any = entry.board
        board, puzzle = self._question(written)
        return board, puzzle, self._convention

    def _use(self, settings: tuple[Any, ...]) -> None:
        size, goal, metric, convention = settings
        both = question_reader(size, goal, metric, self._default), parse_convention(convention)
        self._question, self._convention = both
        self._in_use = settings


class Batch:
    """Turns entries into records, and keeps the exit status."""

    def __init__(self, file: str | None, is_text: bool) -> None:
        self.said_no = False
        self._from_file = file is not None
        self._is_text = is_text
        self._entries = self._failures = 0
        self._first_failure = ""

    def records(
        self,
        entries: Iterable[Entry],
        read: Callable[[Entry], Item],
        answer: Callable[[list[Item]], Iterable[Result | SlideDBError]],
        to_record: Callable[[Item, Result | SlideDBError], Record],
    ) -> Iterator[Record]:
        """`to_record` sees what was read and its answer, and sets `error` if that is a failure."""
        for batch in in_batches(entries):
            items = [attempt(read, entry) for entry in batch]
            for entry, item, result in zip(batch, items, around_errors(items, answer), strict=True):
                self._entries += 1
                if isinstance(item, SlideDBError):
                    record: Record = {"board": entry.board, "error": str(item)}
                else:
                    record = to_record(item, result)
                if "error" in record:
                    if self._is_text and len(batch) == 1 and not self._from_file:
                        raise InputError(record["error"])
                    record["line"] = entry.line
                    self._failures += 1
                    self._first_failure = self._first_failure or describe_failure(record)
                record["extra"] = entry.extra
                yield record
        if not self._entries:
            raise InputError("the input holds no boards")

    def finish(self) -> None:
        if self._failures:
            share = f"{self._failures:,} of {self._entries:,} entries"
            note(f"error: no answer for {share}. The first: {self._first_failure}")
        raise typer.Exit(2 if self._failures else int(self.said_no))


def describe_failure(record: Record) -> str:
    return f"line {record['line']}: {record['error']}"


def board_record(board: Board, goal: Board) -> Record:
    return {"board": board, "size": str(board.size), "goal": goal}


def moves_record(board: Board, puzzle: Puzzle, convention: Convention) -> Record:
    record = board_record(board, puzzle.goal)
    record["metric"], record["convention"] = puzzle.metric, convention
    return record
