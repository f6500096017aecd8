"""Tables in and tables out. The commands call these, so both give the same columns.

A `source` is a path (`-` for standard input), a pandas or Polars frame, an Arrow table, a mapping
of columns, an array with a board to a row, or any iterable of boards or of rows. A `size`, `goal`,
`metric` or `convention` column overrides the keyword for its row, and other columns pass through.
A row with no answer gets `error` and `line`, and costs no other. With `stream=True` the result is
an iterator of record batches, and the source may be larger than memory.

`columns`, such as `{"board": "Puzzle"}`, says which column holds what. With `pairs`, each board is
followed by its goal. With `order="columns"`, a flat board lists its cells column by column.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from slidedb.analysis.grading import grade_batch
from slidedb.answers.checking import check_batch
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import (
    Answers,
    parse_extras,
)
from slidedb.answers.solving import Solving
from slidedb.api.arguments import checked
from slidedb.api.streaming import answer_source, at_least_one
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.moves import Convention, Metric
from slidedb.records.answered import as_read
from slidedb.records.read.entries import Entries
from slidedb.records.read.frames import arrow_stream, is_frame
from slidedb.records.read.reading import Reading
from slidedb.records.read.sources import Source, read_source
from slidedb.records.write.changing import as_one_table
from slidedb.records.write.destination import Destination
from slidedb.records.write.output import write_batches, write_table
from slidedb.runtime.cluster import Scheduler, connect
from slidedb.runtime.progress import Progress


@checked
def read_boards(
    source: Source,
    *,
    size: SizeLike | None = None,
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
) -> pa.Table:
    """The boards as keys, with their size and whatever else the source says about them.

    >>> read_boards(["8 6 7/2 5 4/3 0 1"]).select(["board", "size"]).to_pylist()
    [{'board': '867254301', 'size': '3x3'}]
    """
    settings = Settings.of(size, order=order)
    batches = read_source(source, Reading.of(settings.size, columns, pairs, size=size))
    return as_one_table([as_read(entries, settings) for entries in at_least_one(batches)])


@checked
def check_table(
    source: Source,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
    stream: bool = False,
) -> Any:
    """`check` for each row, as a `pyarrow.Table`.

    >>> check_table(["123456708", "123456870"])["reachable"].to_pylist()
    [True, False]
    """
    settings = Settings.of(size, goal, order=order)
    reading = Reading.of(settings.size, columns, pairs, size=size, goal=goal)

    def answer(entries: Entries, report: Progress) -> list[Answers]:
        return [check_batch(entries.questions(settings))]

    return answer_source(read_source(source, reading), settings, answer, stream)


@checked
def solve_table(
    source: Source,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    all_paths: bool = False,
    show: bool = False,
    fast: bool = False,
    scheduler: Scheduler = None,
    extras: str | Iterable[str] | None = None,
    timeout: float | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
    stream: bool = False,
) -> Any:
    """`solve` for each row, as a `pyarrow.Table`. `show` adds the `boards` along the way.

    `extras` adds `cells` and `optimal_moves`. With `scheduler`, searches run on a Dask cluster.

    >>> solve_table({"id": [7], "board": ["123456078"]}).select(["id", "moves"]).to_pylist()
    [{'id': 7, 'moves': 'R R'}]
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle, order)
    reading = Reading.of(
        settings.size, columns, pairs, size=size, goal=goal, metric=metric, convention=convention
    )

    def answer(entries: Entries, report: Progress) -> Iterator[Answers]:
        with connect(scheduler) as cluster:
            oracle = Oracle(catalog, timeout, report, cluster=cluster)
            solving = Solving(oracle, all_paths, show, fast, parse_extras(extras))
            yield from solving(entries.questions(settings))

    return answer_source(read_source(source, reading), settings, answer, stream, progress)


@checked
def grade_table(
    source: Source,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    timeout: float | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
    stream: bool = False,
) -> Any:
    """`grade` for each row's `board` and `moves`, as a `pyarrow.Table`, which `accuracy` takes.

    >>> grade_table({"board": ["123456708"], "moves": ["R"]})["verdict"].to_pylist()
    ['optimal']
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle, order)
    reading = Reading.of(
        settings.size, columns, pairs, size=size, goal=goal, metric=metric, convention=convention
    )

    def answer(entries: Entries, report: Progress) -> list[Answers]:
        return [grade_batch(Oracle(catalog, timeout, report), *entries.answered(settings))]

    return answer_source(read_source(source, reading), settings, answer, stream, progress)


@checked
def write(table: Any, output: PathLike, *, format: str | None = None) -> None:
    """Write a table, a data frame or a stream of batches. The extension picks the format.

    The file appears whole or not at all. slidedb's own keys are printed as boards, except in
    Parquet.

    >>> write(solve_table(["123456078"]), "solved.csv")
    """
    destination = Destination(format, Path(output).expanduser())
    if is_frame(table):
        stream = arrow_stream(table)
        return write_table(stream.schema, stream, destination)
    first = next(table, None) if isinstance(table, Iterator) else None
    if not isinstance(first, pa.RecordBatch):
        raise InputError(f"pass a table or a data frame, and not this {type(table).__name__}")
    return write_batches(chain([first], table), destination)
