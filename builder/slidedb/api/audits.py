"""Auditing a shuffle."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from slidedb.analysis.audit.findings import Audit, audit_deal
from slidedb.api.arguments import attempt, many, parse_puzzle, question_reader
from slidedb.api.datasets import catalog_for
from slidedb.dataset.spec import PathLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.puzzle.moves import Metric

if TYPE_CHECKING:
    from slidedb.api.dataset import Dataset


def audit(
    boards: Iterable[BoardLike],
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    dataset: Dataset | PathLike | None = None,
    data: PathLike | None = None,
) -> Audit:
    """Say whether dealt boards are all solvable, and spread as a uniform deal would be.

    True distances count up to ten cells, and beyond that only if `dataset` names a complete one.
    A malformed board is a finding. Raises `InputError` for no boards, or boards of several sizes.

    >>> audit(shuffle("4x4", seed=seed) for seed in range(200)).verdict
    'fair'
    >>> audit(shuffle("4x4", seed=seed, walk=100) for seed in range(200)).verdict
    'biased'
    """
    catalog = catalog_for(dataset, data)
    # A bad argument is an error here, or else it would pass for a fault of every board.
    parse_puzzle(size, goal, metric, catalog.default_puzzle)
    read = question_reader(size, goal, metric, catalog.default_puzzle)

    return audit_deal(enumerate((attempt(read, board) for board in many(boards)), 1), catalog)
