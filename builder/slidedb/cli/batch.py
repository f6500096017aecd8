"""What the commands that answer board after board share: their input, and their exit status."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import typer

from slidedb.cli.options import note
from slidedb.errors import InputError
from slidedb.notation.one_board import is_board, parse_size, split_arguments
from slidedb.records.write.changing import fitted
from slidedb.records.write.destination import Destination
from slidedb.records.write.output import Describe, write_batches
from slidedb.runtime.columns import to_numpy


def board_arguments(words: list[str] | None, file: str | None, size: str | None) -> list[str]:
    """One text for each board on the command line."""
    if unknown := [
        w for w in words or () if re.match(r"--?[a-zA-Z]{2}|-[a-z]$", w) and not is_board(w)
    ]:
        raise InputError(f"no such option: {unknown[0][:40]}")
    if not words and file is None:
        raise InputError('give a board, such as "8 6 7/2 5 4/3 0 1", or --file')
    return split_arguments(words or [], None if size is None else parse_size(size))


def arguments_then_file(
    answer: Callable[..., Iterator[pa.RecordBatch]],
    texts: list[str],
    file: str | None,
    file_options: dict[str, Any],
    destination: Destination,
) -> Iterator[pa.RecordBatch]:
    if file is None:
        for batch in answer(texts, **file_options):
            if len(texts) == 1 and destination.is_text and any(batch["error"].to_pylist()):
                raise InputError(batch["error"][0].as_py())
            yield batch
    else:
        rest = answer(Path(file), **file_options)
        first = next(rest)  # the arguments get its columns, since the first batch fixes a header
        given = (fitted(batch, first.schema) for batch in answer(texts))
        yield from chain(given, [first], rest)


class Tally:
    """Writes the answers, and keeps the exit status."""

    def __init__(self) -> None:
        self._entries = self._failures = 0
        self._first_failure, self._said_no = "", False

    def write(
        self,
        batches: Iterator[pa.RecordBatch],
        destination: Destination,
        describe: Describe | None = None,
    ) -> None:
        write_batches(self._counted(batches), destination, describe)

    def finish(self) -> None:
        if self._failures:
            share = f"{self._failures:,} of {self._entries:,} entries"
            note(f"error: no answer for {share}. The first: {self._first_failure}")
        raise typer.Exit(2 if self._failures else int(self._said_no))

    def _counted(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in filter(len, batches):
            failed = batch.select(["line", "error"]).drop_null()
            if len(failed) and not self._failures:
                self._first_failure = "line {line}: {error}".format(**failed[:1].to_pylist()[0])
            if "reachable" in batch.column_names[: batch.column_names.index("error")]:
                self._said_no |= not to_numpy(batch["reachable"].drop_null()).all()
            self._entries, self._failures = self._entries + len(batch), self._failures + len(failed)
            yield batch
        if not self._entries:
            raise InputError("the input holds no boards")
