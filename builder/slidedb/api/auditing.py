"""Auditing a game's deals."""

from collections.abc import Mapping
from dataclasses import replace

from slidedb.analysis.auditing import Audit, audit_deal
from slidedb.api.arguments import checked
from slidedb.api.request import Request
from slidedb.dataset.spec import PathLike
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.puzzle.board import Rules
from slidedb.puzzle.moves import Metric
from slidedb.records.read.leftovers import HighestAsBlank
from slidedb.records.read.sources import Source
from slidedb.wording import worded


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
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
) -> Audit:
    """Say whether dealt boards are all solvable, and spread as a uniform deal would be.

    `boards` is what `solve_table` takes.
    True distances count up to ten cells, and beyond that only if `dataset` names a complete one,
    or if walls make a table necessary.
    A malformed board is a finding. Raises `InputError` for no boards, or boards of several sizes.

    >>> audit(shuffle("4x4", seed=seed) for seed in range(200)).verdict
    'fair'
    >>> audit(shuffle("4x4", seed=seed, walk=100) for seed in range(200)).verdict
    'biased'
    """
    return audit_source(boards, Request.of(locals()))


def audit_source(boards: Source, request: Request) -> Audit:
    # A bad goal is one error, or it would be a fault of every board.
    request.settings.check_goal()
    if request.settings.rules == "tiles":  # whose goal needs no board to be read
        request.settings.puzzle()
    other_blank = HighestAsBlank(request.settings)
    watched = other_blank.watching(request.entries(boards))
    batches = ((entries.lines, entries.questions(request.settings)) for entries in watched)
    result = audit_deal(batches, request.catalog)
    advice = other_blank.advice()
    if advice is None:
        return result
    cause = "Some boards are unreachable as read. " + advice + f" If not: {result.cause}"
    return replace(result, cause=worded(cause, request.audience))
