"""`solve --fast` always gives a valid path, and claims no more than is proven."""

import random
import sys

import pytest

import plain
import slidedb
from shell import run

SIZES = [(2, 6), (7, 2), (2, 20), (19, 2), (3, 4), (4, 4), (3, 9), (8, 3), (5, 5), (6, 7), (20, 20)]


def replayed(cells, cols, moves):
    cells, at = list(cells), cells.index(0)
    for move in moves:
        down, right = plain.STEPS[move[0]]
        for _ in range(int(move[1:] or 1)):
            assert (0 <= at // cols + down < len(cells) // cols) and 0 <= at % cols + right < cols  # noqa: PT018
            cells[at], at = cells[at + down * cols + right], at + down * cols + right
        cells[at] = 0
    return tuple(cells)


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_paths_replay_for_any_goal_without_numba(size, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.setattr("slidedb.solver.quick._BEAM_WIDTH", 40)
    deal, cells = random.Random(str(size)), size[0] * size[1]
    for seed in range(12 if cells < 100 else 1):
        goal, metric = deal.sample(range(cells), cells), deal.choice(["single", "multi"])
        board = slidedb.shuffle(size, goal=goal, seed=seed, walk=deal.choice([None, None, 1, 30]))
        found = slidedb.solve(board, goal, metric=metric, fast=True)
        assert replayed(board.cells, size[1], found.moves) == tuple(goal)
        assert found.lower_bound <= found.length
        assert found.distance == (found.length if found.lower_bound == found.length else None)


def test_bounds_hold_and_cheap_boards_are_proven(monkeypatch):
    boards = [slidedb.shuffle("3x4", seed=seed) for seed in range(8)] + [
        slidedb.shuffle(7, walk=20, seed=1)
    ]
    exact = list(slidedb.solve_many(boards))
    assert [(s.moves, s.optimal) for s in slidedb.solve_many(boards, fast=True)] == [
        (s.moves, True) for s in exact
    ]
    monkeypatch.setitem(sys.modules, "numba", None)
    for quick, best in zip(slidedb.solve_many(boards, fast=True), exact, strict=True):
        assert quick.lower_bound <= best.distance <= quick.length


def test_a_longer_path_is_never_called_the_distance():
    board = str(slidedb.shuffle("5x5", seed=1))
    (row,) = slidedb.solve_table([board], fast=True, extras="optimal_moves").to_pylist()
    assert (row["distance"], row["optimal"], row["optimal_moves"]) == (None, False, None)
    assert row["lower_bound"] < row["length"] == len(row["moves"].split()) <= 150
    assert "not proven shortest" in run("solve", board, "--fast").stdout
    assert "--fast" in run("solve", board, "--timeout", 0, status=2).stderr
    with pytest.raises(slidedb.InputError, match="400 cells"):
        slidedb.solve(slidedb.shuffle(21), fast=True)
