"""Tables in and tables out. The commands print the same batches, so the columns agree.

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

from slidedb.analysis.evaluation import ScoreCounter
from slidedb.answers.sample_options import DistanceLike, Draw, SplitLike
from slidedb.answers.sampling import draw_sample
from slidedb.api.arguments import checked
from slidedb.api.batches import (
    Batches,
    apply_one,
    apply_rows,
    check_rows,
    evaluate_rows,
    grade_rows,
    read_rows,
    solve_rows,
)
from slidedb.api.classes import grade_class, is_of_class, marks
from slidedb.api.request import Request
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError
from slidedb.notation.answer_text import MovesLike
from slidedb.notation.board_cells import Order
from slidedb.notation.directions import DirectionsLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.puzzle.board import Board, Rules
from slidedb.puzzle.moves import Convention, Metric
from slidedb.records.answered import group_column
from slidedb.records.column_types import as_one_table
from slidedb.records.read.frames import arrow_stream, is_frame
from slidedb.records.read.sources import Source
from slidedb.records.write.destination import Destination
from slidedb.records.write.output import write_batches, write_table, write_with_sheets
from slidedb.runtime.cluster import Scheduler, connect
from slidedb.runtime.progress import Progress, reporting


@checked
def read_boards(
    source: Source,
    *,
    size: SizeLike | None = None,
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
    goal: BoardLike | None = None,
) -> pa.Table:
    """The boards as keys, with their size and whatever else the source says about them.

    Boards with repeated tiles need a `goal`, unless the source gives one.

    >>> read_boards(["8 6 7/2 5 4/3 0 1"]).select(["board", "size"]).to_pylist()
    [{'board': '867254301', 'size': '3x3'}]
    """
    return read_rows(source, Request.of(locals()))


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
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
) -> Any:
    """`check` for each row, as a `pyarrow.Table`.

    >>> check_table(["123456708", "123456870"])["reachable"].to_pylist()
    [True, False]
    """
    return _delivered(check_rows(source, Request.of(locals())), stream)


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
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
    memory: int | str | None = None,
) -> Any:
    """`solve` for each row, as a `pyarrow.Table`. `show` adds the `boards` along the way.

    `extras` adds `cells`, `optimal_moves` and `prompt`. With `scheduler`, searches run on Dask.

    >>> solve_table({"id": [7], "board": ["123456078"]}).select(["id", "moves"]).to_pylist()
    [{'id': 7, 'moves': 'R R'}]
    """
    return _delivered(solve_rows(source, Request.of(locals())), stream)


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
    directions: DirectionsLike | None = None,
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
    memory: int | str | None = None,
    exercises: Source | None = None,
) -> Any:
    """`grade` for each row's `board` and `moves`, as a `pyarrow.Table`, which `accuracy` takes.

    With `exercises`, a source of boards, `source` has a row to a pupil and a column to an
    exercise. Each of its answers gets a record, and `marks` gives the totals.

    >>> grade_table({"board": ["123456708"], "moves": ["R"]})["verdict"].to_pylist()
    ['optimal']
    """
    request = Request.of(locals())
    if exercises is None:
        return _delivered(grade_rows(source, request), stream)
    return _delivered(iter([grade_class(source, exercises, request)]), stream)


@checked
def write(table: Any, output: PathLike, *, format: str | None = None) -> None:
    """Write a table, a data frame or a stream of batches. The extension picks the format.

    The file appears whole or not at all. slidedb's own keys are printed as boards, except in
    Parquet. In a workbook, the grades of a class are followed by a sheet for each of its `marks`.

    >>> write(solve_table(["123456078"]), "solved.csv")
    """
    destination = Destination(format, Path(output).expanduser())
    if destination.resolved_format == "xlsx" and is_of_class(table) and len(table):
        return write_with_sheets(table, marks(table), destination)
    if is_frame(table):
        stream = arrow_stream(table)
        return write_table(stream.schema, stream, destination)
    first = next(table, None) if isinstance(table, Iterator) else None
    if not isinstance(first, pa.RecordBatch):
        raise InputError(f"pass a table or a data frame, and not this {type(table).__name__}")
    return write_batches(chain([first], table), destination)


@checked
def apply(
    moves: MovesLike,
    board: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    goal: BoardLike | None = None,
    convention: Convention = "blank",
    reverse: bool = False,
    directions: DirectionsLike | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
) -> Board:
    """Where the moves lead from `board`, or else from the goal. With `reverse`, what they solve.

    Raises `InputError` for a move that cannot be read or made.

    >>> apply("L U")
    Board('1 2 3/4 0 6/7 5 8')
    """
    return apply_one(moves, Request.of(locals()), board, reverse)


@checked
def apply_table(
    source: Source,
    board: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    reverse: bool = False,
    columns: Mapping[str, str] | None = None,
    order: Order = "rows",
    stream: bool = False,
    directions: DirectionsLike | None = None,
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
) -> Any:
    """`apply` for each row's `moves`, or each line. A row's own `board` is where it starts.

    >>> apply_table(["R R"], reverse=True).select(["board", "moves"]).to_pylist()
    [{'board': '123456078', 'moves': 'R R'}]
    """
    return _delivered(apply_rows(source, Request.of(locals()), board, reverse), stream)


@checked
def evaluate(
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
    order: Order = "rows",
    stream: bool = False,
    directions: DirectionsLike | None = None,
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
    memory: int | str | None = None,
) -> Any:
    """Each row's `predicted_distance` and `predicted_move` against the truth, as a `pyarrow.Table`.

    `source` is what `solve_table` takes, and `scores` sums the result up.

    >>> evaluate({"board": ["123456078"], "predicted_distance": [3]})["distance_error"].to_pylist()
    [1.0]
    """
    return _delivered(evaluate_rows(source, Request.of(locals())), stream)


@checked
def scores(evaluated: pa.Table, by: str | None = None) -> list[dict[str, Any]]:
    """The totals of `evaluate`'s table: one dictionary, or one for each value of the column `by`.

    >>> table = evaluate({"board": ["123456078", "123456708"], "predicted_distance": [3, 1]})
    >>> scores(table)[0]["mean_absolute_error"]
    0.5
    """
    if not isinstance(evaluated, pa.Table) or "distance_error" not in evaluated.column_names:
        raise InputError("pass the table that `slidedb.evaluate()` gives")
    counter = ScoreCounter()
    for batch in evaluated.to_batches():
        counter.add(batch, batch["size"] if by is None else group_column(batch, by))
    if by is None:
        return [counter.overall()]
    groups = sorted(counter.scores().items(), key=lambda item: (item[0] is None, item[0]))
    return [{by: key, **totals} for key, totals in groups]


@checked
def sample(
    size: SizeLike | None = None,
    n: int = 10,
    *,
    seed: int | None = None,
    distance: DistanceLike | None = None,
    unreachable: bool = False,
    per_distance: bool = False,
    split: SplitLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    search: bool = False,
    extras: str | Iterable[str] | None = None,
    trajectories: bool = False,
    timeout: float | None = None,
    progress: bool | Progress = False,
    scheduler: Scheduler = None,
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
    memory: int | str | None = None,
) -> pa.Table:
    """`n` distinct boards, drawn uniformly, each with its distance and a shortest path.

    `distance` is a number, a list, or text such as `"10,20-25"`. `per_distance` draws `n` at each
    distance, or all where there are fewer. `split`, such as `{"train": 0.9, "test": 0.1}`, adds a
    column that depends on the board alone. `extras` adds `cells`, `optimal_moves` and `prompt`,
    and `trajectories` gives a row for each state on each path.

    `"unreachable"` among the distances mixes such boards in, in a random order: half of `n`, or
    with `per_distance`, `n` more.

    `search` draws with the solver, and needs no dataset. It gives up after `timeout` seconds, by
    default 60, with no new board. Raises `InputError` then, or if fewer than `n` exist.
    With `scheduler`, the address of a Dask scheduler or a client, the searches run there.

    >>> sample("3x3", 2, distance=20, seed=1)["board"].to_pylist()
    ['083267514', '438561027']
    """
    request, draw = Request.of(locals()), Draw.of(locals())
    settings = request.settings
    with reporting(progress) as report, connect(scheduler) as cluster:
        return draw_sample(request.catalog, settings, draw, report, cluster)


def _delivered(batches: Batches, stream: bool) -> pa.Table | Batches:
    return batches if stream else as_one_table(list(batches))
