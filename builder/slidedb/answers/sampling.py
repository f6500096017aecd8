"""Distinct, uniform samples of states, and splits that depend on the board alone."""

import hashlib
import math
import re
from bisect import bisect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa

from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import read_questions
from slidedb.answers.solving import Solving
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.errors import BeyondDepthError, InputError
from slidedb.notation.board_columns import print_column
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import Array, stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.shuffles import random_source, uniform_boards
from slidedb.runtime.columns import by_value
from slidedb.runtime.machine import free_memory, require_room
from slidedb.wording import option

DistanceLike = int | str | range | tuple[int, int]
SplitLike = str | Mapping[str, float]

_BYTES_PER_SAMPLE = 1000
_LABELLED_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Draw:
    """Which states to draw."""

    n: int
    seed: int | None
    distance: DistanceLike | None
    unreachable: bool
    per_distance: bool
    split: SplitLike | None


def draw_sample(catalog: Catalog, settings: Settings, draw: Draw) -> pa.Table:
    """Boards drawn with whichever table is at hand, and labelled as `solve` would."""
    puzzle, source = settings.puzzle(), random_source(draw.seed)
    split_of = None if draw.split is None else _splitter(draw.split)
    span = None if draw.distance is None else _parse_distances(draw.distance)
    if draw.unreachable and (span or draw.per_distance):
        flag = option("unreachable", True)
        raise InputError(f"unreachable boards have no distance: drop {flag} or the distance")
    if draw.unreachable:
        boards = _sample_unreachable(puzzle.goal, int(draw.n), source)
    else:
        table = catalog.require(puzzle, f"sampling {puzzle.size}", span[-1] if span else None)
        boards = _sample_states(table, int(draw.n), source, span, draw.per_distance)
    solve, settled = Solving(Oracle(catalog)), replace(settings, size=puzzle.size)
    batches, splits = [], []
    for start in range(0, len(boards) or 1, _LABELLED_AT_ONCE):
        some = boards[start : start + _LABELLED_AT_ONCE]
        batches += [answers.records for answers in solve(read_questions(some, settled))]
        splits += [by_value(print_column(some, puzzle.size), split_of)] if split_of else []
    sample = pa.Table.from_batches(batches).drop_columns(["lower_bound", "error"])
    distances = sample["distance"].cast(pa.int16())
    sample = sample.set_column(sample.column_names.index("distance"), "distance", distances)
    return sample.append_column("split", pa.chunked_array(splits)) if split_of else sample


def _parse_distances(value: DistanceLike) -> range:
    """`20`, `"20-25"` or `(20, 25)`, both ends included, or a `range`."""
    if isinstance(value, range) and value.step == 1:
        value = (value.start, value.stop - 1)
    text = "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:(?:-|\u2013|\.\.)\s*([0-9]{1,9})\s*)?", text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise InputError(f"a distance is a number or a rising range such as 20-25, not {text!r}")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _sample_states(
    table: DistanceTable,
    n: int,
    source: np.random.PCG64,
    distances: range | None,
    per_distance: bool,
) -> Array:
    """The `n` states with the lowest lots, overall or at each distance.

    A state's lot comes from the seed and its rank alone, so every table gives the same sample.
    """
    span = _checked_span(table, n, distances, per_distance)
    if not n:
        return stack([], table.puzzle.size)
    expected = sum(min(n, table.layers[at]) for at in span) if per_distance else n
    _require_memory(expected, table.puzzle.size.cells)
    salts = source.random_raw(2)
    cutoffs = np.full(len(table.layers) if per_distance else 1, np.iinfo(np.uint64).max, np.uint64)
    kept: list[tuple[Array, Array, Array]] = []  # pools, lots, boards

    def keep_lowest() -> Array:
        pools, lots, boards = map(np.concatenate, zip(*kept, strict=True))
        order = np.lexsort((lots, pools))
        places = np.arange(len(order)) - pools[order].searchsorted(pools[order])
        last, order = order[places == n - 1], order[places < n]
        cutoffs[pools[last]] = lots[last]
        kept[:] = [(pools[order], lots[order], boards[order])]
        return kept[0][2]

    for batch in table.scan(span):
        lots = _scramble(_scramble(batch.ranks.view(np.uint64) + salts[0]) ^ salts[1])
        pools = batch.distances if per_distance else np.zeros(len(lots), np.int16)
        rows = np.flatnonzero(lots <= cutoffs.take(pools))
        kept.append((pools[rows], lots[rows], batch.boards(rows)))
        if sum(len(chunk[0]) for chunk in kept) > 2 * expected:
            keep_lowest()
    return keep_lowest()


def _sample_unreachable(goal: Board, n: int, source: np.random.PCG64) -> Array:
    """The first `n` distinct boards of a uniform stream over the other island."""
    if n > goal.size.states:
        raise InputError(f"{goal.size} has only {goal.size.states:,} unreachable boards, not {n:,}")
    _require_memory(n, goal.size.cells)
    found: dict[bytes, None] = {}
    for boards in uniform_boards(goal, source, reachable=False):
        found.update(dict.fromkeys(boards.view(f"V{boards[0].nbytes}").ravel().tolist()))
        if len(found) >= n:
            break
    distinct = np.frombuffer(b"".join(found), boards.dtype).reshape(-1, goal.size.cells)
    return distinct[:n]


def _splitter(value: SplitLike) -> Callable[[str], str]:
    """What names a printed board's split, given shares such as `train=0.8,test=0.2`."""
    try:
        items = (
            [p.split("=") for p in value.split(",")] if isinstance(value, str) else value.items()
        )
        # In name order, so that writing the same shares another way round moves no board.
        pairs = sorted((name.strip(), float(share)) for name, share in items)
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"a split looks like train=0.8,val=0.1,test=0.1, not {value!r}") from None
    names, shares = [name for name, _ in pairs], [share for _, share in pairs]
    if "" in names or len(set(names)) < len(names):
        raise InputError("each split needs a name of its own")
    if not all(share > 0 for share in shares) or not math.isclose(sum(shares), 1, abs_tol=1e-6):
        raise InputError(f"the shares of a split must be above 0 and add up to 1, not {shares}")
    borders = list(accumulate(shares[:-1]))

    def split_of(board: str) -> str:
        lot = int.from_bytes(hashlib.sha256(board.encode()).digest()[:6]) / 2**48
        return names[bisect(borders, lot)]

    return split_of


def _checked_span(
    table: DistanceTable, n: int, distances: range | None, per_distance: bool
) -> range:
    limit, deepest = table.depth_limit, len(table.layers) - 1
    if limit is not None and (distances is None or distances[-1] > limit):
        raise BeyondDepthError(
            f"the dataset covers only the states within {limit} moves of the goal, so a sample "
            f"needs a {option('distance')} of at most {limit}, or a build with a larger "
            + option("max_depth")
        )
    asked = distances or range(deepest + 1)
    span = range(asked.start, min(asked.stop, deepest + 1))
    where = f"at distance {asked[0]}" + (f" to {asked[-1]}" if len(asked) > 1 else "")
    if not span:
        raise InputError(f"there are 0 states {where}: the farthest are at {deepest}")
    available = sum(table.layers[span.start : span.stop])
    if n > available and not per_distance:
        count = "is only 1 state" if available == 1 else f"are only {available:,} states"
        raise InputError(f"there {count} {where}, not {n:,}. Lower {option('n')}.")
    return span


def _require_memory(n: int, cells: int) -> None:
    require_room(
        f"a sample of {n:,}", "memory", n * (_BYTES_PER_SAMPLE + 40 * cells), free_memory()
    )


def _scramble(values: Array) -> Array:
    """The output step of SplitMix64, which is one-to-one: no two states draw the same lot."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> shift
        values *= factor
    values ^= values >> 31
    return values
