"""The public functions, against the plain twin and published answers."""

import doctest
import inspect
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest

import plain
import published
import slidedb

GOAL = (1, 2, 3, 4, 5, 6, 7, 8, 0)


@pytest.mark.parametrize("row", published.read("known_answers"), ids=lambda row: row["board"])
def test_known_answers(row, built):
    board, goal = row["board"], row["goal"]
    distance = int(row["distance"]) if row["distance"] else None
    assert slidedb.is_solvable(board, goal) == (distance is not None)
    assert slidedb.open(built(row["size"], goal)).distance(board) == distance
    if distance is None:
        with pytest.raises(slidedb.UnreachableBoardError):
            slidedb.solve(board, goal)
    else:
        solution = slidedb.solve(board, goal)
        assert solution.distance == distance
        assert solution.boards[-1] == solution.goal


@pytest.mark.more
def test_every_path_of_3x3_replays_in_exactly_its_distance(built):
    distances = plain.search(GOAL, 3)
    onward = {board: plain.neighbours(board, 3) for board in distances}
    answers = slidedb.solve_many(map(plain.key, distances), dataset=built("3x3"))
    for (board, distance), solution in zip(distances.items(), answers, strict=True):
        for move in solution.moves:
            board = onward[board][move]
        assert (board, solution.distance) == (GOAL, distance)


def test_the_optimal_solutions_of_3x3_sum_to_the_published_figure(built):
    db = slidedb.open(built("3x3"))
    ways = {GOAL: 1}
    for row in db.sql("FROM states WHERE distance > 0 ORDER BY distance").to_pylist():
        board = plain.cells_of(row["board"])
        around = plain.neighbours(board, 3)
        ways[board] = sum(ways[around[move]] for move in row["optimal_moves"].split())
    assert (sum(ways.values()), max(ways.values())) == (500_881, 64)
    for board in [GOAL, max(ways, key=ways.get), *random.Random(0).sample(list(ways), 100)]:
        solution = db.solve(board, all_paths=True)
        assert solution.solutions == len(set(solution.paths)) == ways[board]
        assert solution.paths[0] == solution.moves
        for path in solution.paths:
            assert (plain.play(board, 3, path), len(path)) == (GOAL, solution.distance)


@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize(("rows", "cols"), [(2, 2), (3, 2), (2, 4), (4, 2)])
def test_lookups_of_every_permutation_equal_the_twin(rows, cols, metric, built):
    db = slidedb.open(built(f"{rows}x{cols}", "spiral", metric))
    distances = plain.search(db.goal.cells, cols, metric)
    boards = list(permutations(range(rows * cols)))
    found = db.distances(np.array(boards))
    assert found.dtype == np.int16
    assert found.tolist() == [distances.get(board, -1) for board in boards]


def test_lookups_cross_row_groups(built):
    db = slidedb.open(built("2x5"))
    rows = db.sql("SELECT board, distance FROM states WHERE rank % 97 < 2").to_pydict()
    assert db.distances(rows["board"]).tolist() == rows["distance"]


@pytest.mark.parametrize("row", [[1, 1, 2, 3, 4, 0], [1, 2, 3, 4, 5, 256], [1, 2, 3, 4, 5, -256]])
def test_a_bad_row_among_many_is_named(row, built):
    with pytest.raises(slidedb.MalformedBoardError, match="row 1"):
        slidedb.open(built("2x3")).distances(np.array([[1, 2, 3, 4, 5, 0], row]))


def test_one_board_is_not_taken_for_many(built):
    db = slidedb.open(built("2x3"))
    assert slidedb.verify(db)
    for ask in (db.distances, slidedb.audit, lambda text: list(slidedb.solve_many(text))):
        with pytest.raises(slidedb.InputError, match="many boards"):
            ask("123450")


def test_no_boards_give_no_distances(built):
    db = slidedb.open(built("2x3"))
    assert db.distances([]).shape == db.distances(np.zeros((0, 6), int)).shape == (0,)


def test_a_dataset_serves_the_goals_that_relabel_its_own(built):
    db, goal = slidedb.open(built("2x4")), (7, 5, 6, 1, 3, 2, 4, 0)
    distances = plain.search(goal, 4)
    for board in random.Random(1).sample(list(distances), 30):
        moves = db.solve(board, goal).moves
        assert (plain.play(board, 4, moves), len(moves)) == (goal, distances[board])
    with pytest.raises(slidedb.InputError, match="blank"):
        db.solve("10234567", "first")


def test_conventions_and_metrics():
    board = "1 2 3/4 5 6/0 7 8"
    assert slidedb.solve(board, convention="tile").moves == ("L", "L")
    assert slidedb.solve(board, convention="number").moves == ("7", "8")
    assert slidedb.solve(board, metric="multi").moves == ("R2",)
    assert slidedb.solve(board, metric="multi", convention="number").moves == ("8",)
    assert slidedb.solve("147208365", metric="multi").distance == 24


def test_too_far_is_never_unreachable(built):
    db = slidedb.open(built("4x4", max_depth=4))
    far, swapped = slidedb.shuffle("4x4", seed=1, walk=9), "123456789abcdfe0"
    assert db.distances([far, swapped, db.goal]).tolist() == [-2, -1, 0]
    assert db.distance(swapped) is None
    for ask in (
        db.distance,
        db.solve,
        lambda board: db.sample(1),
        lambda board: db.sample(1, distance=5),
    ):
        with pytest.raises(slidedb.BeyondDepthError):
            ask(far)
    assert "only part of the puzzle" in repr(db)
    assert slidedb.solve(far, data=db.path.parent).distance == 9


@pytest.mark.parametrize("size", ["3x4", "5x4"])
def test_the_multi_metric_needs_a_dataset_without_the_solver(size, built, monkeypatch):
    if size == "3x4":
        monkeypatch.setitem(sys.modules, "numba", None)
    board = slidedb.apply("L3", size=size)
    with pytest.raises(slidedb.MissingDatasetError, match=f"slidedb build {size} --metric multi"):
        slidedb.solve(board, metric="multi")
    data = built(size, metric="multi", max_depth=2).parent
    assert slidedb.solve(board, metric="multi", data=data).moves == ("R3",)


def test_a_timeout_gives_a_proven_bound():
    hard = slidedb.shuffle("8x8", seed=1)
    with pytest.raises(slidedb.SolveTimeoutError) as caught:
        slidedb.solve(hard, timeout=0)
    assert caught.value.lower_bound > 100


@pytest.mark.parametrize("size", ["2x2", "3x4", "4x3", "7x7", "100x100"])
def test_a_fix_swaps_two_tiles_and_is_solvable(size):
    for seed in range(4):
        board = slidedb.shuffle(size, seed=seed)
        cells = [{1: 2, 2: 1}.get(tile, tile) for tile in board.cells]
        result = slidedb.check(cells, size=size)
        changed = [
            tile for tile, fixed in zip(cells, result.fix.cells, strict=True) if tile != fixed
        ]
        assert (result.reachable, len(changed), 0 in changed) == (False, 2, False)
        assert slidedb.check(result.fix).fix is None
        assert ("row" in result.reason) == (board.size.cols % 2 == 0)


def test_inversions_leave_out_the_blank():
    assert slidedb.check("1 0 3/2 4 5/6 7 8").inversions == 1
    assert slidedb.check("8 7 6/5 4 3/2 1 0").inversions == 28


def test_threads_may_share_a_dataset(built):
    db = slidedb.open(built("2x5"))
    boards = [slidedb.shuffle("2x5", seed=seed) for seed in range(24)]

    def ask(board):
        by_sql = db.query("distance", board=board)["distance"][0].as_py()
        return {db.distance(board), db.solve(board).distance, by_sql}

    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(ask, boards))
    assert found == [{slidedb.solve(board).distance} for board in boards]


def test_dealing_a_board_imports_only_numpy():
    code = "import slidedb, sys; slidedb.shuffle('4x4'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyarrow", "duckdb", "typer"} & set(loaded)


def test_checking_a_board_imports_nothing_heavy():
    code = "import slidedb, sys; slidedb.is_solvable('1230'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "duckdb", "typer"} & set(loaded)


@pytest.mark.parametrize("name", slidedb.__all__)
def test_every_public_name_is_documented_and_its_examples_run(name, copied, tmp_path, monkeypatch):
    monkeypatch.setenv("SLIDEDB_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    subject = getattr(slidedb, name)
    scope = {public: getattr(slidedb, public) for public in slidedb.__all__}
    scope.update(db=slidedb.open(copied("3x3")), slidedb=slidedb)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(subject, name, globs=scope):
        runner.run(test)
    assert subject.__doc__
    assert runner.failures == 0
    assert runner.tries or not inspect.isfunction(subject)


def test_options_that_clash_are_refused_even_with_no_boards():
    with pytest.raises(slidedb.InputError, match="gives one path"):
        list(slidedb.solve_many([], fast=True, all_paths=True))
