"""The first move of `explore`, where no complete table has the answer."""

import pytest

import plain
import slidedb
from slidedb.answers import known_paths, oracle, positions
from slidedb.errors import MissingExtraError
from slidedb.solver import quick

PROVEN_ONLY_JUST = "1,8,14,10,20/0,9,15,17,5/6,16,13,19,4/21,11,7,18,24/22,3,12,2,23"


@pytest.fixture(autouse=True)
def no_earlier_hints(monkeypatch):
    monkeypatch.setattr(positions, "known_paths", known_paths.KnownPaths())


def follow(board, **where):
    """The positions on the way to the goal, each with a shorter path than the last."""
    way = [slidedb.explore(board, **where)]
    while way[-1].distance != 0:
        way.append(slidedb.explore(way[-1].moves[0].board, **where))
        assert way[-1].upper_bound < way[-2].upper_bound
    return way


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_the_edge_of_a_table_gives_all_that_it_knows(built, metric):
    distances = plain.search((1, 2, 3, 4, 5, 0), 3, metric)
    where = {"size": "2x3", "dataset": built("2x3", metric=metric, max_depth=8)}
    for board in (board for board, distance in distances.items() if distance in (8, 9)):
        found = slidedb.explore(plain.key(board), **where)
        assert (found.distance, found.moves[0].distance) == (distances[board], distances[board] - 1)
        for move in found.moves:
            may_be_unknown = metric == "multi" and distances[board] == 9
            if move.distance is not None or not may_be_unknown:
                assert move.distance == distances[move.board.cells]


def test_a_proven_move_leads_though_its_board_is_harder_to_prove():
    found = slidedb.explore(PROVEN_ONLY_JUST)
    assert (found.distance, found.moves[0].move, found.moves[0].distance) == (65, "D", 64)
    assert slidedb.explore(found.moves[0].board).distance == 64


@pytest.mark.more
def test_proven_hints_take_the_fewest_moves():
    assert [found.distance for found in follow(PROVEN_ONLY_JUST)] == list(range(65, -1, -1))


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_unproven_hints_reach_the_goal(metric, monkeypatch):
    def no_numba():
        raise MissingExtraError("solving", "numba", "solver")

    monkeypatch.setattr(oracle, "require_numba", no_numba)
    monkeypatch.setattr(quick, "_BEAM_WIDTH", 40)  # quick, and fresh searches go in circles
    way = follow(slidedb.shuffle("4x4", seed=3), metric=metric)
    assert way[0].distance is None
