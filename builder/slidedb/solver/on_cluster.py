"""Searches shared among the workers of a Dask cluster."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from slidedb.puzzle.board import Board
from slidedb.runtime.cluster import Cluster
from slidedb.runtime.progress import Progress
from slidedb.solver.optimal import Outcome, solve_boards

_MOST_TO_A_TASK = 64

_Lot = tuple[Sequence[tuple[Board, Board]], Sequence[int] | None]


def solve_on_cluster(
    cluster: Cluster,
    tasks: Sequence[tuple[Board, Board]],
    *,
    progress: Progress,
    ceilings: Sequence[int] | None = None,
    **limits: Any,
) -> Iterator[list[Outcome]]:
    """`solve_boards`, with the same outcomes in the same order."""
    step = max(1, min(_MOST_TO_A_TASK, len(tasks) // (4 * cluster.count)))
    spans = (slice(start, start + step) for start in range(0, len(tasks), step))
    lots, done = ((tasks[span], ceilings and ceilings[span]) for span in spans), 0
    for outcomes in cluster.map(partial(_solve_lot, limits), lots):
        progress("Searching", done := done + len(outcomes), None)
        yield outcomes


def _solve_lot(limits: dict[str, Any], lot: _Lot) -> list[Outcome]:
    return list(chain.from_iterable(solve_boards(lot[0], ceilings=lot[1], threads=1, **limits)))
