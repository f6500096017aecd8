"""A labelled sample, drawn with whichever table is at hand."""

from dataclasses import dataclass

import pyarrow as pa

from slidedb.answers.sampling import (
    DistanceLike,
    SplitLike,
    parse_distances,
    sample_states,
    sample_unreachable,
    splitter,
)
from slidedb.api.arguments import whole_number
from slidedb.dataset.catalog import Catalog
from slidedb.errors import InputError
from slidedb.notation.one_board import parse_convention
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import stored_form
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import goal_name
from slidedb.puzzle.moves import spell
from slidedb.puzzle.shuffles import random_source


@dataclass(frozen=True)
class Draw:
    """Which states to draw, and how to label them."""

    n: int
    seed: int | None
    distance: DistanceLike | None
    unreachable: bool
    per_distance: bool
    split: SplitLike | None
    convention: str


def draw_sample(catalog: Catalog, puzzle: Puzzle, draw: Draw) -> pa.Table:
    n, source = whole_number(draw.n, "n"), random_source(draw.seed)
    convention = parse_convention(draw.convention)
    split_of = None if draw.split is None else splitter(draw.split)
    span = None if draw.distance is None else parse_distances(draw.distance)
    if draw.unreachable and (span or draw.per_distance):
        raise InputError("unreachable boards have no distance: drop --unreachable or the distance")
    paths: list[tuple[str, ...] | None]
    if draw.unreachable:
        boards = sample_unreachable(puzzle.goal, n, source)
        paths = [None] * n
    else:
        table = catalog.require(puzzle, f"sampling {puzzle.size}", span[-1] if span else None)
        boards = sample_states(table, n, source, span, draw.per_distance)
        paths = table.paths(stack(boards, puzzle.size))
    moves = [
        None if path is None else " ".join(spell(board, path, convention))
        for board, path in zip(boards, paths, strict=True)
    ]
    count = len(boards)
    columns = {
        "board": pa.array(map(stored_form, boards), pa.string()),
        "size": pa.repeat(str(puzzle.size), count),
        "goal": pa.repeat(goal_name(puzzle.goal) or stored_form(puzzle.goal), count),
        "reachable": pa.repeat(not draw.unreachable, count),
        "distance": pa.array([None if path is None else len(path) for path in paths], pa.int16()),
        "moves": pa.array(moves, pa.string()),
        "metric": pa.repeat(puzzle.metric, count),
        "convention": pa.repeat(convention, count),
    }
    if split_of:
        columns["split"] = pa.array(map(split_of, boards), pa.string())
    return pa.table(columns)
