"""Distinct, uniform samples of states, with their labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from slidedb.answers.layer_sizes import LayerSizes
from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import read_questions
from slidedb.answers.search_draws import FARTHEST, SearchDraws
from slidedb.answers.solving import Solving
from slidedb.answers.splits import SplitLike, splitter
from slidedb.answers.table_draws import draw_states
from slidedb.dataset.catalog import MAX_SHORT_JOB_CELLS, Catalog
from slidedb.errors import BeyondDepthError, InputError, MissingDatasetError, SolveTimeoutError
from slidedb.notation.board_columns import print_column
from slidedb.notation.move_columns import read_moves
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import Array, stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.sequences import boards_along
from slidedb.puzzle.shuffles import random_source, uniform_boards
from slidedb.runtime.cluster import Cluster
from slidedb.runtime.columns import by_value, from_numpy
from slidedb.runtime.machine import free_memory, require_room
from slidedb.runtime.progress import Progress, log, silent
from slidedb.search.limited import quick_depth
from slidedb.solver.optimal import MAX_SOLVER_CELLS
from slidedb.wording import option

DistanceLike = int | str | range | tuple[int, int] | list[int]

_BYTES_PER_SAMPLE = 1000
_LABELLED_AT_ONCE = 1 << 20
_PATIENCE_SECONDS = 60
_BEYOND_ANY = 1000  # no distance that can be stored or searched is as large


@dataclass(frozen=True)
class Draw:
    """Which states to draw, and how to label them."""

    n: int
    seed: int | None
    distance: DistanceLike | None
    unreachable: bool
    per_distance: bool
    split: SplitLike | None
    extras: tuple[str, ...]
    trajectories: bool
    search: bool = False
    timeout: float | None = None

    @property
    def patience(self) -> float:
        return _PATIENCE_SECONDS if self.timeout is None else self.timeout


def draw_sample(
    catalog: Catalog,
    settings: Settings,
    draw: Draw,
    progress: Progress = silent,
    cluster: Cluster | None = None,
) -> pa.Table:
    """Boards that are labelled as `solve` would."""
    puzzle, source, n = settings.puzzle(), random_source(draw.seed), int(draw.n)
    split_of = None if draw.split is None else splitter(draw.split)
    asked = None if draw.distance is None else _parse_distances(draw.distance)
    if draw.unreachable and (asked or draw.per_distance or draw.trajectories):
        flag = option("unreachable", True)
        raise InputError(f"unreachable boards have no distance: drop {flag} or the distance")
    oracle = Oracle(catalog, draw.patience, _only_tables(progress), cluster=cluster)
    if draw.unreachable:
        boards = _distinct_shuffles(puzzle.goal, n, source, reachable=False)
    elif draw.search:
        draws = SearchDraws(oracle, puzzle, source, draw.patience, progress)
        boards = _by_search(draws, draw, asked)
    else:
        boards = _from_table(catalog, puzzle, draw, source, asked)
    settings = replace(settings, size=puzzle.size)
    more: dict[str, pa.Array] = {}
    if draw.trajectories:
        starts = _labelled(Solving(oracle), settings, boards, progress)
        boards, more = _along_paths(boards, starts, settings)
    sample = _labelled(Solving(oracle, extras=draw.extras), settings, boards, progress)
    if split_of:
        pieces = np.array_split(boards, len(boards) // _LABELLED_AT_ONCE + 1)
        splits = [by_value(print_column(piece, puzzle.size), split_of) for piece in pieces]
        more = {"split": pa.chunked_array(splits), **more}
    for name, column in more.items():
        sample = sample.append_column(name, column)
    return sample


def _from_table(
    catalog: Catalog, puzzle: Puzzle, draw: Draw, source: np.random.PCG64, asked: list[int] | None
) -> Array:
    can_search = puzzle.metric == "single" and puzzle.size.cells <= MAX_SOLVER_CELLS
    search, is_large = option("search", True), puzzle.size.cells > MAX_SHORT_JOB_CELLS
    offer = f" Or pass {search}, which needs none." if can_search and not catalog.only else ""
    if not (table := catalog.find(puzzle)):
        depth = asked[-1] if asked else None
        advice = catalog.advice(puzzle, depth) + offer
        if can_search and is_large and (depth or _BEYOND_ANY) > quick_depth(puzzle) + 6:
            advice = f"None that large is practical: pass {search}."
        raise MissingDatasetError(f"sampling {puzzle.size} needs a dataset. {advice}")
    if (limit := table.depth_limit) is not None and (asked is None or asked[-1] > limit):
        raise BeyondDepthError(
            f"the dataset covers only the states within {limit} moves of the goal, so a sample "
            f"needs a {option('distance')} of at most {limit}, or a build with a larger "
            f"{option('max_depth')}.{offer}"
        )
    n, sizes = int(draw.n), LayerSizes(table.layers, len(table.layers) - 1)
    span = sizes.checked(asked or range(len(table.layers)), n, draw.per_distance)
    total = sum(sizes.at(at, n) for at in span) if draw.per_distance else n
    _require_memory(total, puzzle.size.cells)
    if is_large and limit is None:
        quicker = f" With {search} it reads only the boards that it tries." * can_search
        log.info(f"This sample reads all {puzzle.size.states:,} rows.{quicker}")
    return draw_states(table, n, source, span, draw.per_distance) if n else stack([], puzzle.size)


def _by_search(draws: SearchDraws, draw: Draw, asked: Sequence[int] | None) -> Array:
    puzzle, n = draws.puzzle, int(draw.n)
    if puzzle.metric != "single":
        raise InputError(f"{option('search', True)} takes only the single metric")
    table = draws.oracle.table(puzzle)
    is_tabled = table and table.depth_limit is None
    if not is_tabled and (obstacle := draws.oracle.why_no_search(puzzle)):
        raise obstacle
    if asked is None and not draw.per_distance:
        return _distinct_shuffles(puzzle.goal, n, draws.source, reachable=True)
    _require_memory(n, puzzle.size.cells)
    sizes = LayerSizes.without_table(puzzle, n)
    if asked is None and len(sizes.counted) - 1 != sizes.deepest:
        raise InputError(f"the farthest boards are out of reach: pass {option('distance', '1-50')}")
    span = sizes.checked(asked or range(len(sizes.counted)), n, draw.per_distance)
    if span[-1] > FARTHEST:
        raise InputError(f"distance {span[-1]} is out of reach: the limit is {FARTHEST}")
    quotas = [((at,), sizes.at(at, n)) for at in span] if draw.per_distance else [(tuple(span), n)]
    _require_memory(sum(count for _, count in quotas), puzzle.size.cells)
    return draws.boards(quotas)


def _labelled(solve: Solving, settings: Settings, boards: Array, progress: Progress) -> pa.Table:
    batches, done = [], 0
    for start in range(0, len(boards) or 1, _LABELLED_AT_ONCE):
        for answers in solve(read_questions(boards[start : start + _LABELLED_AT_ONCE], settings)):
            for error in answers.errors.values():
                if isinstance(error, SolveTimeoutError):
                    raise InputError(
                        f"a board of at least {error.lower_bound} moves is out of reach: "
                        f"ask for a nearer {option('distance')}, or raise {option('timeout')}"
                    )
                raise error
            batches.append(answers.records)
            progress("Labelling", done := done + len(answers.rows), len(boards))
    sample = pa.Table.from_batches(batches).drop_columns(["lower_bound", "error"])
    distances = sample["distance"].cast(pa.int16())
    return sample.set_column(sample.column_names.index("distance"), "distance", distances)


def _along_paths(
    boards: Array, solved: pa.Table, settings: Settings
) -> tuple[Array, dict[str, pa.Array]]:
    """Every board on each path, from the one drawn to the goal, with `path_id` and `step`."""
    size, paths = settings.puzzle().size, np.arange(len(boards))
    moves = read_moves(
        solved["moves"].combine_chunks(), paths, boards, size, settings.convention
    ).moves
    _require_memory(len(boards) + len(moves.codes), size.cells)
    ids = paths.repeat(moves.counts + 1)
    steps = np.arange(len(ids)) - (moves.starts + paths)[ids]
    return boards_along(boards, size, moves), {
        "path_id": from_numpy(ids),
        "step": from_numpy(steps),
    }


def _only_tables(progress: Progress) -> Progress:
    """The progress of one search among thousands would only flicker."""
    return lambda task, done, total: progress(task, done, total) if total else None


def _parse_distances(value: DistanceLike) -> list[int]:
    """`20`, `"10,20,30-40"` or `(20, 25)`, both ends included, a `range` or a list."""
    if isinstance(value, range) and value.step == 1:
        value = (value.start, value.stop - 1)
    text = "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
    if isinstance(value, list | range):
        text = ",".join(map(str, value[:_BEYOND_ANY]))
    distances: set[int] = set()
    for item in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:(?:-|\u2013|\.\.)\s*([0-9]{1,9})\s*)?", item)
        if not match or (first := int(match[1])) > (last := int(match[2] or match[1])):
            raise InputError(
                f"a distance is a number, a rising range or a list such as 10,20-25, "
                f"not {text[:80]!r}"
            )
        distances.update(range(first, min(last, first + _BEYOND_ANY) + 1))
    return sorted(distances)


def _distinct_shuffles(goal: Board, n: int, source: np.random.PCG64, reachable: bool) -> Array:
    """The first `n` distinct boards of a uniform stream over one island."""
    if n > goal.size.states:
        kind = "reachable" if reachable else "unreachable"
        raise InputError(f"{goal.size} has only {goal.size.states:,} {kind} boards, not {n:,}")
    _require_memory(n, goal.size.cells)
    found: dict[bytes, None] = {}
    for boards in uniform_boards(goal, source, reachable):
        found.update(dict.fromkeys(boards.view(f"V{boards[0].nbytes}").ravel().tolist()))
        if len(found) >= n:
            break
    distinct = np.frombuffer(b"".join(found), boards.dtype).reshape(-1, goal.size.cells)
    return distinct[:n]


def _require_memory(n: int, cells: int) -> None:
    require_room(
        f"a sample of {n:,}", "memory", n * (_BYTES_PER_SAMPLE + 40 * cells), free_memory()
    )
