"""Twelve cells and beyond, against published counts, the verifier and the solver."""

import random
from functools import cache
from itertools import chain

import pytest

import plain
import published
import slidedb
from slidedb.solver import ladder, optimal

slow = pytest.mark.slow


@slow
@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize("size", ["3x4", "4x3", "2x6", "6x2"])
def test_twelve_cells_are_counted_built_and_proven(size, metric, built):
    expected = published.layers(size, metric)
    assert slidedb.count(size, metric=metric) == expected
    db = slidedb.open(built(size, metric=metric))
    assert db.query("histogram")["states"].to_pylist() == expected
    assert slidedb.verify(db.path).faults == ()


@slow
def test_a_twelve_cell_goal_on_the_other_island_is_proven(built):
    goal = "b3715084a269"
    assert not slidedb.is_solvable(goal, size="3x4")
    assert slidedb.verify(built("3x4", goal)).faults == ()


@slow
@pytest.mark.parametrize(
    ("size", "metric", "depth"),
    [("4x4", "single", 24), ("4x4", "multi", 12), ("5x5", "single", 20)],
)
def test_deep_limited_datasets(size, metric, depth, built):
    db = slidedb.open(built(size, metric=metric, max_depth=depth))
    assert list(db.layers) == published.layers(size, metric)[: depth + 1]
    assert slidedb.verify(db.path).faults == ()


@pytest.mark.parametrize(
    ("size", "blank"),
    [
        *[("3x3", blank) for blank in (8, 1, 4)],
        pytest.param("2x5", 7, marks=pytest.mark.more),
        *[pytest.param("2x5", blank, marks=slow) for blank in (9, 1)],
        *[pytest.param("3x4", blank, marks=slow) for blank in (11, 1, 4, 5)],
    ],
)
@pytest.mark.parametrize("metric", ["single", "multi"])
def test_the_solver_agrees_with_complete_tables(size, blank, metric, built, monkeypatch):
    monkeypatch.setattr(ladder, "_DATABASES", ((49, 0, 8, 0),))  # the largest, from the start
    monkeypatch.setattr(optimal, "ladder_of", cache(ladder.ladder_of.__wrapped__))
    rows, cols = map(int, size.split("x"))
    tiles = random.Random(blank).sample(range(1, rows * cols), rows * cols - 1)
    db = slidedb.open(built(size, plain.key([*tiles[:blank], 0, *tiles[blank:]]), metric))
    sample = db.sample(60, seed=blank).to_pylist()
    tasks = [(slidedb.parse_board(row["board"], size), db.goal) for row in sample]
    outcomes = chain.from_iterable(optimal.solve_boards(tasks, metric=metric, listed_paths=10_000))
    for row, outcome in zip(sample, outcomes, strict=True):
        assert len(outcome.paths[0]) == row["distance"]
        assert outcome.paths == db.solve(row["board"], all_paths=True).paths
