"""Both searches against published counts and the plain twin."""

import itertools
import random

import numpy as np
import pyarrow.parquet as pq
import pytest

import plain
import published
import slidedb
from slidedb.puzzle import ranking
from slidedb.puzzle.classic import parity
from slidedb.search import bitsets, packing, sparse

METRICS = ["single", "multi"]


def stored(folder):
    return pq.read_table(folder / "states").to_pylist()


def random_goal(cells, seed):
    return tuple(random.Random(seed).sample(range(cells), cells))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("size", ["2x2", "2x3", "3x2", "2x4", "4x2", "3x3", "2x5", "5x2", "3x4"])
def test_counts_are_the_published_ones(size, metric):
    assert slidedb.count(size, metric=metric) == published.layers(size, metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("size", ["2x5", "5x2"])
def test_ten_cell_datasets_are_proven(size, metric, built):
    folder = built(size, metric=metric)
    assert list(slidedb.open(folder).layers) == published.layers(size, metric)
    assert slidedb.verify(folder).faults == ()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("rows", "cols"), [(2, 2), (2, 3), (3, 2), (2, 4), (4, 2)])
def test_every_row_equals_the_twin(rows, cols, metric, built):
    for seed in range(3 if rows * cols == 8 else 12):
        goal = random_goal(rows * cols, seed)
        folder = built(f"{rows}x{cols}", plain.key(goal), metric)
        expected = plain.rows(goal, cols, metric)
        assert stored(folder) == expected
        distances = [row["distance"] for row in expected]
        counted = slidedb.count((rows, cols), goal=goal, metric=metric)
        assert counted == np.bincount(distances).tolist()


@pytest.mark.parametrize(
    ("goal", "metric"),
    [
        ("123456780", "single"),
        pytest.param("123804765", "single", marks=pytest.mark.slow),
        pytest.param("201345678", "single", marks=pytest.mark.slow),
        pytest.param("123456780", "multi", marks=pytest.mark.more),
    ],
)
def test_every_row_of_3x3_equals_the_twin(goal, metric, built):
    assert stored(built("3x3", goal, metric)) == plain.rows(plain.cells_of(goal), 3, metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("rows", "cols"), [(2, 4), (4, 2)])
def test_both_packings_on_a_board_small_enough_for_the_twin(
    rows, cols, metric, tmp_path, monkeypatch
):
    # Real boards have a head only from ten cells up. A smaller block gives one to eight cells.
    monkeypatch.setattr(packing, "_BLOCK_TILES", 5)
    monkeypatch.setattr(bitsets, "_CHUNK_BYTES", 1)
    goal = random_goal(8, 1)
    db = slidedb.build((rows, cols), goal=goal, metric=metric, data=tmp_path)
    assert stored(db.path) == plain.rows(goal, cols, metric)


@pytest.mark.parametrize("size", ["6x2", "4x3"])
def test_a_full_chunk_is_left_alone(size, monkeypatch):
    found, count_bits = [], bitsets._count_bits

    def noting(blocks):
        count = count_bits(blocks)
        found.append((blocks.ctypes.data, count))
        return count

    monkeypatch.setattr(bitsets, "_CHUNK_BYTES", 1)
    monkeypatch.setattr(bitsets, "_count_bits", noting)
    layers = slidedb.count(size)
    assert layers == published.layers(size)
    final = dict(found)
    assert sum(final.values()) == sum(layers)
    assert sum(count == final[chunk] for chunk, count in found) == len(final) > 100


@pytest.mark.parametrize(
    ("size", "metric", "depth"),
    [("4x4", "single", 17), ("4x4", "multi", 12), ("5x5", "single", 14)],
)
def test_limited_counts_are_the_published_ones(size, metric, depth):
    expected = published.layers(size, metric)[: depth + 1]
    assert slidedb.count(size, metric=metric, max_depth=depth) == expected


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("depth", [0, 1, 14, 99])
def test_a_limited_dataset_is_the_complete_one_cut(depth, metric, built):
    whole = stored(built("2x4", "spiral", metric))
    folder = built("2x4", "spiral", metric, depth)
    assert stored(folder) == [row for row in whole if row["distance"] <= depth]
    assert slidedb.open(folder).complete == (depth == 99)


@pytest.mark.parametrize(("metric", "depth"), [("single", 7), ("multi", 3)])
@pytest.mark.parametrize(("rows", "cols"), [(4, 4), (3, 5), (4, 5), (7, 3), (6, 6), (2, 18)])
def test_limited_rows_equal_the_twin(rows, cols, metric, depth, tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "_PART_ROWS", 100)
    monkeypatch.setattr(sparse, "GROUP_ROWS", 30)
    goal = random_goal(rows * cols, rows)
    db = slidedb.build((rows, cols), goal=goal, metric=metric, max_depth=depth, data=tmp_path)
    expected = plain.rows(goal, cols, metric, depth)
    assert stored(db.path) == expected
    assert slidedb.verify(db.path).faults == ()
    beyond = plain.search(goal, cols, metric, depth + 1)
    assert db.distances(list(beyond)).tolist() == [d if d <= depth else -2 for d in beyond.values()]


@pytest.mark.parametrize("items", [1, 2, 5, 7])
def test_ranking_follows_lexicographic_order(items):
    orders = np.array(list(itertools.permutations(range(items))), np.uint8)
    assert ranking.rank(orders).tolist() == list(range(len(orders)))
    assert (ranking.unrank(np.arange(len(orders)), items) == orders).all()
    assert (ranking.draws(items, items) == orders).all()


def test_ranks_of_twenty_cells_do_not_overflow():
    orders = [random_goal(20, seed) for seed in range(50)] + [tuple(range(19, -1, -1))]
    ranks = ranking.rank(np.array(orders))
    assert ranks.tolist() == [plain.rank(order) for order in orders]
    assert ranking.unrank(ranks, 20).tolist() == [list(order) for order in orders]


@pytest.mark.parametrize(
    ("rows", "cols"),
    [(2, 2), (2, 3), (3, 2), (2, 4), (4, 2), pytest.param(3, 3, marks=pytest.mark.more)],
)
def test_parity_agrees_with_the_search_on_every_permutation(rows, cols, built):
    size, cells = slidedb.Size(rows, cols), rows * cols
    orders = np.array(list(itertools.permutations(range(cells))), np.uint8)
    boards = [slidedb.Board(size, tuple(cells)) for cells in orders.tolist()]
    one_by_one = np.array([slidedb.is_solvable(board) for board in boards])
    together = parity.islands(orders, size)
    for blank in range(cells):
        goal = list(random_goal(cells, blank))
        goal.insert(blank, goal.pop(goal.index(0)))
        # A depth limit picks the search that knows nothing of parity.
        folder = built(str(size), plain.key(goal), max_depth=99)
        found = np.zeros(len(orders), bool)
        found[pq.read_table(folder / "states")["rank"].to_numpy()] = True
        assert (found == (one_by_one == one_by_one[plain.rank(goal)])).all()
        assert (found == (together == together[plain.rank(goal)])).all()
        for at in random.Random(blank).sample(range(len(boards)), 20):
            assert slidedb.check(boards[at], goal).reachable == found[at]
