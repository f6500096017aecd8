"""Optimal search: its answers, its time limit and its errors."""

import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import pytest

import plain
import published
import slidedb
from slidedb.puzzle.board import Board, Size
from slidedb.solver import ida, optimal, tables
from slidedb.solver.optimal import Outcome

FIFTEEN = Board(Size(4, 4), tuple(range(16)))
KORF = {
    int(row["instance"]): (
        Board(FIFTEEN.size, tuple(map(int, row["board"].split()))),
        int(row["distance"]),
    )
    for row in published.read("korf100")
}


def solve_boards(tasks, all_paths=False, **options):
    options.setdefault("listed_paths", 10_000 if all_paths else None)
    return chain.from_iterable(optimal.solve_boards(tasks, **options))


@pytest.fixture(params=["conflicts", "tables", "switching"])
def any_estimate(request, monkeypatch, rungs):
    """Each estimate alone, and a change from one to the other in mid-search."""
    rungs({"conflicts": None, "tables": 0, "switching": 60}[request.param])
    monkeypatch.setattr(optimal, "_SLICE_NODES", 997)
    monkeypatch.setattr(optimal, "_ROUND_SECONDS", 0.002)


def shuffled_goal(size, blank):
    tiles = random.Random(blank).sample(range(1, size.cells), size.cells - 1)
    return Board(size, (*tiles[:blank], 0, *tiles[blank:]))


def walk(goal, steps, seed):
    rng, cells, previous = random.Random(seed), goal.cells, None
    for _ in range(steps):
        onward = [c for c in plain.neighbours(cells, goal.size.cols).values() if c != previous]
        cells, previous = rng.choice(onward), cells
    return Board(goal.size, cells)


def optimal_paths(cells, cols, distances, metric="single"):
    if distances[cells] == 0:
        yield ()
    for move, other in plain.neighbours(cells, cols, metric).items():
        if distances.get(other) == distances[cells] - 1:
            yield from ((move, *rest) for rest in optimal_paths(other, cols, distances, metric))


def assert_solves(task, outcome, distance):
    board, goal = task
    assert len(outcome.paths[0]) == outcome.lower_bound == distance
    assert plain.play(board.cells, board.size.cols, outcome.paths[0]) == goal.cells


@pytest.mark.parametrize(
    "instances",
    [range(1, 101, 11), pytest.param(range(1, 101), marks=pytest.mark.slow)],
    ids=["some", "all"],
)
def test_korf_instances_have_their_published_lengths(instances):
    tasks = [(KORF[number][0], FIFTEEN) for number in instances]
    for number, task, outcome in zip(instances, tasks, solve_boards(tasks), strict=True):
        assert_solves(task, outcome, KORF[number][1])


@pytest.mark.usefixtures("any_estimate")
@pytest.mark.parametrize(
    ("rows", "cols", "blank", "depth"),
    [
        *((2, 2, blank, None) for blank in range(4)),
        *((3, 2, blank, None) for blank in range(6)),
        *((2, 4, blank, None) for blank in (0, 6)),
        *((4, 2, blank, None) for blank in (1, 4)),
        *((3, 3, blank, None) for blank in (2, 3, 4)),
        *((4, 3, blank, 14) for blank in (0, 3, 7, 10)),
        *((4, 4, blank, 12) for blank in (3, 8, 10)),
    ],
)
def test_every_optimal_path_agrees_with_plain_search(rows, cols, blank, depth):
    goal = shuffled_goal(Size(rows, cols), blank)
    distances = plain.search(goal.cells, cols, "single", depth)
    sample = random.Random(1).sample(list(distances), min(40, len(distances)))
    sample += [goal.cells, next(reversed(distances))]
    tasks = [(Board(goal.size, cells), goal) for cells in sample]
    outcomes = zip(solve_boards(tasks), solve_boards(tasks, all_paths=True), strict=True)
    for cells, (first, every) in zip(sample, outcomes, strict=True):
        paths = tuple(optimal_paths(cells, cols, distances))
        assert first == Outcome(paths[:1], 1, distances[cells], first.nodes)
        assert every == Outcome(paths, len(paths), distances[cells], every.nodes)


@pytest.mark.parametrize(
    ("rows", "cols", "blanks", "steps"),
    [
        (4, 4, range(16), 50),
        (5, 4, (0, 9), 44),
        *(
            pytest.param(rows, cols, (0, cols + 1, rows * cols - 2), steps, marks=pytest.mark.slow)
            for rows, cols, steps in [(3, 5, 50), (8, 2, 50), (5, 5, 44), (7, 7, 40), (2, 24, 40)]
        ),
    ],
)
def test_pattern_databases_keep_the_paths_and_save_nodes(rows, cols, blanks, steps, rungs):
    goals = [shuffled_goal(Size(rows, cols), blank) for blank in blanks]
    tasks = [(walk(goal, steps, seed), goal) for goal in goals for seed in range(3)]
    rungs(None)
    without = list(solve_boards(tasks, all_paths=True))
    rungs(0, few=4 if rows * cols > 25 else 5)
    with_tables = list(solve_boards(tasks, all_paths=True))
    assert [each.paths for each in with_tables] == [each.paths for each in without]
    assert sum(each.nodes for each in with_tables) < sum(each.nodes for each in without)


def test_large_boards_near_their_goals_need_no_tables(monkeypatch):
    monkeypatch.delattr(tables.Tables, "fetch")
    tasks, paths = [], []
    for rows, cols in [(4, 4), (5, 5), (6, 7), (10, 10), (2, 50), (50, 2)]:
        goal = shuffled_goal(Size(rows, cols), cols + 1)
        distances = plain.search(goal.cells, cols, "single", 9)
        for cells in random.Random(2).sample(list(distances), 20):
            tasks.append((Board(goal.size, cells), goal))
            paths.append(next(optimal_paths(cells, cols, distances)))
    assert [outcome.paths[0] for outcome in solve_boards(tasks)] == paths


@pytest.mark.parametrize("max_paths", [1, 7])
def test_max_paths_cuts_the_list_and_not_the_count(max_paths):
    goal = shuffled_goal(Size(3, 3), 2)
    distances = plain.search(goal.cells, 3, "single", None)
    cells = next(reversed(distances))
    paths = tuple(optimal_paths(cells, 3, distances))
    assert len(paths) > max_paths
    [outcome] = solve_boards([(Board(goal.size, cells), goal)], listed_paths=max_paths)
    assert outcome == Outcome(paths[:max_paths], len(paths), 31, outcome.nodes)


def test_threads_do_not_change_the_outcomes():
    tasks = [(walk(FIFTEEN, 20 + 5 * seed, seed), FIFTEEN) for seed in range(12)]
    with ThreadPoolExecutor(3) as callers:
        runs = list(callers.map(lambda n: list(solve_boards(tasks, threads=n)), (1, 2, 5)))
    one, two, five = ([outcome.paths for outcome in run] for run in runs)
    assert one == two == five


@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize("listed", [None, 3, 10_000])
def test_threads_that_share_one_board_find_the_first_paths(metric, listed, monkeypatch, rungs):
    rungs(100, few=3, colours=(2, 0))
    monkeypatch.setattr(ida, "_WORTH_SHARING", 0)
    monkeypatch.setattr(optimal, "_SLICE_NODES", 499)
    shared, share = [], optimal._Job.run_shared
    monkeypatch.setattr(optimal._Job, "run_shared", lambda *given: shared.append(share(*given)))
    goal = shuffled_goal(Size(2, 4), 1)
    distances = plain.search(goal.cells, 4, metric, None)
    far = list(distances)[-3000::300]
    tasks = [(Board(goal.size, cells), goal) for cells in far]
    outcomes = solve_boards(tasks, metric=metric, listed_paths=listed, threads=3)
    for cells, outcome in zip(far, outcomes, strict=True):
        paths = tuple(optimal_paths(cells, 4, distances, metric))
        count = len(paths) if listed else 1
        assert outcome == Outcome(paths[: listed or 1], count, distances[cells], outcome.nodes)
    assert shared


@pytest.mark.parametrize(
    ("rows", "cols", "blank", "depth"),
    [(2, 2, 1, None), (4, 2, 3, None), (3, 3, 1, 12), (3, 4, 6, 8), (6, 2, 2, 9), (4, 4, 7, 7)],
)
def test_multi_tile_paths_agree_with_plain_search(rows, cols, blank, depth, rungs):
    rungs(colours=(2, 0) if rows * cols > 12 else (4, 0))
    goal = shuffled_goal(Size(rows, cols), blank)
    distances = plain.search(goal.cells, cols, "multi", depth)
    sample = [goal.cells, *random.Random(1).sample(list(distances), min(30, len(distances)))]
    tasks = [(Board(goal.size, cells), goal) for cells in sample]
    first, every = (solve_boards(tasks, wanted, metric="multi") for wanted in (False, True))
    for cells, one, all_of_them in zip(sample, first, every, strict=True):
        paths = tuple(optimal_paths(cells, cols, distances, "multi"))
        assert one == Outcome(paths[:1], 1, distances[cells], one.nodes)
        assert all_of_them == Outcome(paths, len(paths), distances[cells], all_of_them.nodes)


@pytest.mark.parametrize("farthest", [27, pytest.param(43, marks=pytest.mark.slow)])
def test_multi_tile_4x4_boards_have_their_known_lengths(farthest):
    rows = [row for row in published.read("multi_tile_4x4") if int(row["distance"]) <= farthest]
    solved = slidedb.solve_table([row["board"] for row in rows], metric="multi")
    assert solved["distance"].to_pylist() == [int(row["distance"]) for row in rows]
    for record in solved.to_pylist():
        end = plain.play(plain.cells_of(record["board"]), 4, record["moves"].split())
        assert end == (*range(1, 16), 0)


@pytest.mark.slow
def test_a_random_24_puzzle_has_its_published_length():
    (row,) = (row for row in published.read("korf_felner5") if row["instance"] == "40")
    solution = slidedb.solve(row["board"], "first")
    assert len(solution.moves) == int(row["distance"])
    assert plain.play(solution.board.cells, 5, solution.moves) == tuple(range(25))


def test_other_jobs_gain_the_multi_tile_search():
    board, asked = "1 2 3 4/5 6 7 8/0 9 10 11/13 14 15 12", {"metric": "multi"}
    assert slidedb.grade(board, "R3 D", **asked).verdict == "optimal"
    assert slidedb.grade(board, "R R2 D", **asked).verdict == "longer"
    assert slidedb.solve(board, fast=True, **asked).optimal
    around = {move.move: move.distance for move in slidedb.explore(board, **asked).moves}
    assert around == {"R3": 1, "R": 2, "R2": 2, "U": 3, "U2": 3, "D": 3}


@pytest.mark.parametrize("all_paths", [False, True])
def test_running_out_of_time_gives_a_proven_bound(all_paths):
    hard, distance = KORF[88]
    tasks = [(hard, FIFTEEN), (FIFTEEN, FIFTEEN)]
    late, solved = solve_boards(tasks, timeout=0, all_paths=all_paths)
    assert (late.solutions, late.paths) == (0, ())
    assert late.lower_bound in range(45, distance + 1, 2)
    assert solved.paths == ((),)


def test_a_count_cut_short_is_not_reported(monkeypatch):
    task = (walk(FIFTEEN, 30, 1), FIFTEEN)
    [first] = solve_boards([task])
    monkeypatch.setattr(optimal, "_SLICE_NODES", first.nodes)
    assert list(solve_boards([task], timeout=0)) == [first]
    [late] = solve_boards([task], timeout=0, all_paths=True)
    assert late == Outcome((), 0, first.lower_bound, first.nodes)


def endless_task():
    goal = shuffled_goal(Size(8, 8), 0)
    return walk(goal, 5000, 0), goal


def test_a_long_search_reports_its_rising_bound_to_the_calling_thread():
    bounds, threads_before = [], threading.active_count()

    def progress(task, done, total):
        assert threading.current_thread() is threading.main_thread()
        assert (done > 0, total) == (True, None)
        bounds.append(int(task.removeprefix("Searching, at least ").removesuffix(" moves")))
        if len(bounds) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(solve_boards([endless_task()], progress=progress))
    assert bounds == sorted(bounds)
    assert threading.active_count() == threads_before


def test_outcomes_come_when_ready_and_closing_stops_the_rest():
    threads_before = threading.active_count()
    outcomes = solve_boards([(FIFTEEN, FIFTEEN), endless_task(), endless_task()], threads=2)
    assert [outcome.paths[0] for outcome in islice(outcomes, 1)] == [()]
    del outcomes
    assert threading.active_count() == threads_before


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [("10x11", {}, "the limit is 100 cells"), ("4x4", {"timeout": float("nan")}, "timeout")],
)
def test_bad_input_is_refused(size, options, message):
    with pytest.raises(slidedb.InputError, match=message):
        slidedb.solve(slidedb.shuffle(size, seed=1), **options)


def test_without_numba_the_error_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(slidedb.MissingExtraError, match="pip install numba"):
        slidedb.solve(FIFTEEN, "first")
