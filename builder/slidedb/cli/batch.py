"""What the commands that answer board after board share: their input, and their exit status."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import pyarrow as pa
import typer

from slidedb.api.batches import Batches
from slidedb.api.request import Request
from slidedb.cli.notes import note
from slidedb.errors import InputError
from slidedb.notation.board_lines import expected_by
from slidedb.notation.one_board import is_board, split_arguments
from slidedb.records.column_types import fitted
from slidedb.records.write.destination import Destination
from slidedb.records.write.output import Describe, write_batches
from slidedb.runtime.columns import to_numpy

_LIKE_AN_OPTION = re.compile(r"--?[a-zA-Z]{2}|-[a-z]$")


def board_arguments(words: list[str] | None, file: str | None, request: Request) -> list[str]:
    """One text for each board on the command line."""
    words = words or []
    for word in words:
        if _LIKE_AN_OPTION.match(word) and not is_board(word):
            raise InputError(f"no such option: {word[:40]}")
    if not words and file is None:
        raise InputError('give a board, such as "8 6 7/2 5 4/3 0 1", or --file')
    return split_arguments(words, expected_by(request.settings))


def arguments_then_file(
    answer: Callable[[Any, Request], Batches],
    texts: list[str],
    file: str | None,
    request: Request,
    destination: Destination,
) -> Batches:
    """The answers to both. In text, the fault of a lone argument is the command's own error."""
    if file is None:
        is_alone = len(texts) == 1 and destination.is_text
        for batch in answer(texts, request):
            if is_alone and any(batch["error"].to_pylist()):
                raise InputError(batch["error"][0].as_py())
            yield batch
    else:
        rest = answer(Path(file), request)
        first = next(rest)  # the arguments get its columns, since the first batch fixes a header
        of_arguments = replace(request, columns=None, pairs=False, pattern=None)
        given = (fitted(batch, first.schema) for batch in answer(texts, of_arguments))
        yield from chain(given, [first], rest)


def write_answers(
    batches: Batches, destination: Destination, describe: Describe | None = None
) -> "Tally":
    tally = Tally()
    write_batches(tally.counting(batches), destination, describe)
    return tally


class Tally:
    """What the exit status depends on: the entries with no answer, and any answer that is no."""

    def __init__(self, verdict: str = "reachable") -> None:
        self._verdict = verdict  # the column in which false is a no
        self._entries = 0
        self._failures = 0
        self._first_failure = ""
        self._said_no = False

    def counting(self, batches: Batches) -> Batches:
        """The batches that hold anything, each added as it passes. Raises if there is none."""
        for batch in filter(len, batches):
            self._add(batch)
            yield batch
        if not self._entries:
            raise InputError("the input holds no boards")

    def finish(self) -> NoReturn:
        if self._failures:
            share = f"{self._failures:,} of {self._entries:,} entries"
            note(f"error: no answer for {share}. The first: {self._first_failure}")
            raise typer.Exit(2)
        raise typer.Exit(1 if self._said_no else 0)

    def _add(self, batch: pa.RecordBatch) -> None:
        failed = batch.select(["line", "error"]).drop_null()
        if len(failed) and not self._failures:
            (first,) = failed[:1].to_pylist()
            self._first_failure = f"line {first['line']}: {first['error']}"
        self._entries += len(batch)
        self._failures += len(failed)
        names = batch.column_names
        ours = names[names.index("board") : names.index("error")]  # the input's lie around them
        if self._verdict in ours and not to_numpy(batch[self._verdict].drop_null()).all():
            self._said_no = True
