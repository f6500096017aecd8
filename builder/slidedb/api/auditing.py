"""Auditing a shuffle."""

from collections.abc import Mapping

from slidedb.analysis.audit.findings import Audit, audit_deal
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.moves import Metric
from slidedb.records.read.reading import Reading
from slidedb.records.read.sources import Source, read_source


@checked
def audit(
    boards: Source,
    goal: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
) -> Audit:
    """Say whether dealt boards are all solvable, and spread as a uniform deal would be.

    `boards` is what `solve_table` takes.
    True distances count up to ten cells, and beyond that only if `dataset` names a complete one.
    A malformed board is a finding. Raises `InputError` for no boards, or boards of several sizes.

    >>> audit(shuffle("4x4", seed=seed) for seed in range(200)).verdict
    'fair'
    >>> audit(shuffle("4x4", seed=seed, walk=100) for seed in range(200)).verdict
    'biased'
    """
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, default=catalog.default_puzzle, order=order)
    settings.puzzle()  # a bad goal is an error here, or it would pass for a fault of every board
    reading = Reading.of(settings.size, columns, pairs, size=size, goal=goal, metric=metric)
    batches = read_source(boards, reading)
    return audit_deal(
        ((entries.lines, entries.questions(settings)) for entries in batches), catalog
    )
