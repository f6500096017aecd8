"""Scoring a model's predictions."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from slidedb.analysis.evaluation import evaluate_batch
from slidedb.analysis.scores import ScoreCounter
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import Answers
from slidedb.api.arguments import checked
from slidedb.api.streaming import answer_source
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.moves import Convention, Metric
from slidedb.records.answered import group_column
from slidedb.records.read.entries import Entries
from slidedb.records.read.reading import Reading, listing, role_of
from slidedb.records.read.sources import Source, read_source
from slidedb.runtime.progress import Progress
from slidedb.wording import column_option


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
) -> Any:
    """Each row's `predicted_distance` and `predicted_move` against the truth, as a `pyarrow.Table`.

    `source` is what `solve_table` takes, and `scores` sums the result up.

    >>> evaluate({"board": ["123456078"], "predicted_distance": [3]})["distance_error"].to_pylist()
    [1.0]
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, convention, catalog.default_puzzle, order)
    reading = Reading.of(
        settings.size, columns, False, size=size, goal=goal, metric=metric, convention=convention
    )

    def answer(entries: Entries, report: Progress) -> list[Answers]:
        others = {role_of(name): column for name, column in entries.others.items()}
        distances, moves = others.get("predicted_distance"), others.get("predicted_move")
        if distances is None and moves is None and len(entries.lines) > len(entries.faults):
            raise InputError(
                f"no column is named predicted_distance or predicted_move: found "
                f"{listing(['board', *entries.others])}. Pass {column_option('predicted_distance')}"
            )
        oracle = Oracle(catalog, timeout, report)
        return [evaluate_batch(oracle, entries.questions(settings), distances, moves)]

    return answer_source(read_source(source, reading), settings, answer, stream, progress)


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
