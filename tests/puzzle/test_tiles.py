"""Repeated tiles, several blanks, walls and partial goals, against published figures and a twin."""

import random
from itertools import permutations

import numpy as np
import pyarrow.parquet as pq
import pytest

import plain_tiles as twin
import slidedb
from shell import records, run
from slidedb.puzzle.multiset import Multiset

TOP_ROW = "1 2 3/? ? ?/? ? ?"
# The first is Project Euler's problem 244.
KNOWN = [
    ("0 1 2 2/1 1 2 2/1 1 2 2/1 1 2 2", "0 2 1 2/2 1 2 1/1 2 1 2/2 1 2 1", 102_960, 32),
    ("3 2 1/3 2 1/0 2 1", "1 1 1/2 2 2/3 3 0", 5_040, 14),
    ("7 6 5/4 3 2/1 0 0", "1 2 3/4 5 6/7 0 0", 181_440, 20),
    ("8 6 7/2 5 4/3 0 1", TOP_ROW, 3_024, 21),
    ("4 1 2/6 # 3/7 5 0", "1 2 3/4 # 5/6 7 0", 56, 8),
]


@pytest.fixture(params=["table", "search"])
def means(request, monkeypatch):
    """Answers from a table in memory, or by a search from each board as for a large puzzle."""
    if request.param == "search":
        monkeypatch.setattr("slidedb.dataset.catalog.worked_out", lambda puzzle, most: None)


@pytest.mark.parametrize(("board", "goal", "island", "distance"), KNOWN)
def test_known_puzzles(board, goal, island, distance, means):
    assert sum(slidedb.count(goal=goal)) == island
    solution = slidedb.solve(board, goal)
    assert solution.distance == distance
    assert slidedb.grade(board, solution, goal).verdict == "optimal"


@pytest.mark.parametrize("counts", [[1], [1, 1], [2, 3], [1, 2, 2, 1], [1] * 7, [1, 5, 1, 1]])
def test_a_multiset_is_ranked_in_order(counts):
    symbols = [symbol for symbol, count in enumerate(counts) for _ in range(count)]
    rows, multiset = (
        np.array(sorted(set(permutations(symbols))), np.uint8),
        Multiset(counts, bytes(range(len(counts)))),
    )
    assert multiset.rank(multiset.pack(rows)).tolist() == list(range(multiset.count))
    assert multiset.rows(np.arange(len(rows))).tolist() == rows.tolist()


@pytest.mark.parametrize("counts", [[1, 1, 1, 1, 1, 1, 1, 9], [1, 1, 1, 1, 60], [17, 18], [1] * 13])
def test_large_multisets_keep_their_order(counts):
    multiset = Multiset(counts, bytes(range(len(counts))))
    ranks = np.unique([0, multiset.count - 1, *random.Random(1).sample(range(multiset.count), 500)])
    rows = multiset.rows(ranks)
    assert rows.tolist() == sorted(rows.tolist())
    assert all(np.bincount(row).tolist() == counts for row in rows)
    assert multiset.rank(multiset.pack(rows)).tolist() == ranks.tolist()
    assert multiset.rank(multiset.unrank(ranks)).tolist() == ranks.tolist()


@pytest.mark.parametrize("seed", range(40))
def test_every_row_equals_the_twin(seed, tmp_path):
    goal, cols, metric = twin.random_puzzle(seed)
    encoding = ("portable", "compact")[seed % 2]
    db = slidedb.build(
        goal=twin.printed(goal, cols), metric=metric, data=tmp_path, encoding=encoding
    )
    expected = twin.rows(goal, cols, metric)
    assert pq.read_table(db.path / "states").to_pylist() == expected
    every, distances = twin.arrangements(goal), twin.search(goal, cols, metric)
    assert db.arrangements == len(every)
    assert db.distances(every).tolist() == [distances.get(board, -1) for board in every]


def own_boards(goal, seed, count):
    """Some arrangements, with numbers for the tiles that the goal does not show."""
    dice, boards = random.Random(seed), []
    for board in dice.choices(twin.arrangements(goal), k=count):
        numbers = iter(dice.sample("bcdefghijklm", board.count("?")))
        boards.append("".join(next(numbers) if mark == "?" else mark for mark in board))
    return boards


@pytest.mark.parametrize("seed", range(40, 60))
def test_paths_are_the_twins_in_the_users_marks(seed, means):
    goal, cols, metric = twin.random_puzzle(seed)
    boards, distances = own_boards(goal, seed, 8), twin.search(goal, cols, metric)
    asked = {"goal": twin.printed(goal, cols), "metric": metric}
    written = [twin.printed(board, cols) for board in boards]
    solved = slidedb.solve_table(written, extras="optimal_moves", **asked)
    checked = slidedb.check_table(written, asked["goal"])["reachable"].to_pylist()
    for board, row, reachable in zip(boards, solved.to_pylist(), checked, strict=True):
        assert (row["board"], row["rules"], row["error"]) == (board, "tiles", None)
        assert row["distance"] == distances.get(twin.key(board, goal))
        assert row["reachable"] == reachable == (row["distance"] is not None)
        if reachable:
            assert row["optimal_moves"].split() == list(twin.nearer(board, goal, cols, metric))
            for move in row["moves"].split():
                first, board = next(iter(twin.nearer(board, goal, cols, metric).items()))
                assert move == first
            assert twin.is_goal(board, goal)
    verdicts = slidedb.grade_table(solved)["verdict"].to_pylist()
    assert verdicts == ["optimal" if reachable else "impossible" for reachable in checked]


def test_all_paths_are_counted(means):
    goal, board = "11?0?0", "0011??"

    def count(board):
        return sum(map(count, twin.nearer(board, goal, 3).values())) or 1

    solution = slidedb.solve(twin.printed(board, 3), twin.printed(goal, 3), all_paths=True)
    assert solution.solutions == len(set(solution.paths)) == count(board) > 1


def test_a_long_way_does_not_overflow():
    ring = (
        "1 2 3 4 5 5 5 5/5 # # # # # # 5/"
        + "5 # # # # # # 5/" * 4
        + "5 # # # # # # 5/5 5 5 5 5 5 5 0"
    )
    layers = slidedb.count(goal=ring)
    assert (sum(layers), len(layers)) == (28 * 27, 28 * 27 // 2 + 1)


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(("board", "goal", "_", "distance"), KNOWN[1:])
def test_records_read_back(board, goal, _, distance, form, tmp_path):
    run("solve", board, "--goal", goal, "--output", tmp_path / f"solved.{form}")
    (graded,) = records("grade", "--file", tmp_path / f"solved.{form}")
    assert (graded["board"], graded["goal"], graded["rules"]) == (board, goal, "tiles")
    assert (graded["verdict"], graded["distance"]) == ("optimal", distance)


@pytest.mark.parametrize(
    ("board", "goal"),
    [
        ("4 1 2/6 # 3/7 5 0", "last"),
        ("4 1 2/6 = 3/7 5 0  # from a book", "last"),
        ("4 1 2\n6 # 3\n7 5 _", "1 2 3/4 = 5/6 7 0"),
        ("# A ring\n412\n6#3\n750", "1234#5670"),
        ([[4, 1, 2], [6, "#", 3], [7, 5, 0]], "1 2 3/4 ? 5/6 7 0"),
    ],
)
def test_a_wall_is_no_comment(board, goal):
    solution = slidedb.solve(board, goal)
    assert (str(solution.board), str(solution.goal)) == (KNOWN[4][0], KNOWN[4][1])


def test_a_comment_is_no_wall():
    for board in ("1 2 3/4 5 0 # 6 7", "1 2 3/4 5 0 # 1 2 3/4 5 0", "# 1\n1 2 3\n4 5 0"):
        assert slidedb.parse_board(board) == slidedb.parse_board("123/450")
    assert str(slidedb.solve("1 2 3/4 5 0/# 6 7", "first").goal) == "0 1 2/3 4 5/# 6 7"
    with pytest.raises(slidedb.MalformedBoardError, match="once each"):
        slidedb.parse_board("1 2 3/4 5 0/# 6 6")


@pytest.mark.parametrize(
    ("board", "goal", "cause"),
    [
        ("1 2 3/4 5 5/7 8 0", "last", "5 appears twice"),
        ("1 2 3/4 5 6/7 0 0", "last", "the blank appears twice"),
        ("1 2 3/4 5 6/7 0 0", TOP_ROW, "2 of the blank where the goal has 1"),
        ("1 1 2/2 2 0", "1 1 1/2 2 0", "2 of tile 1 where the goal has 3, and 3 of tile 2"),
        ("1 1 3/2 2 0", "1 1 1/2 2 0", "1 of tile 3 where the goal has 0"),
        ("1 # 2/3 4 0", "1 2 #/3 4 0", "the board has a wall in row 1, column 2"),
        ("1 # 2/3 4 0", "1 2 3/4 5 0", "the board has walls"),
        ("1 1/2 0", "1 1/2 2", "no empty cell"),
        ("1 40/2 0", "1 ?/? ?", "from 1 to 35"),
    ],
)
def test_a_board_that_does_not_fit_says_why(board, goal, cause):
    with pytest.raises(slidedb.MalformedBoardError, match=cause):
        slidedb.solve(board, goal)


@pytest.mark.parametrize(
    ("moves", "verdict", "note"),
    [
        ("2:L, 2:L", "optimal", None),
        ("<answer>1. 2:LL</answer>", "optimal", None),
        ("r1c3:L2", "optimal", None),
        ("2:LLR 2:L", "longer", None),
        ("2:L", "unsolved", None),
        ("2:L 2:D", "illegal", "move 2: 2 has no room to go down"),
        ("1:U", "illegal", "several pieces are 1"),
        ("7:U", "illegal", "there is no piece 7"),
        ("L L", "unreadable", "such as B:D"),
        ("2:L then a pause 2:L", "unreadable", "'a'"),
    ],
)
def test_moves_name_a_tile_where_there_are_more_blanks(moves, verdict, note):
    grade = slidedb.grade("0 0 2/1 1 1", moves, "2 0 0/1 1 1")
    assert grade.verdict == verdict
    assert note in grade.note if note else grade.note is None


def test_a_wall_stops_the_blank():
    assert slidedb.grade(KNOWN[4][0], "L U").note == "move 2: there is no room for U"


def test_check_never_gives_parity_for_a_reason():
    assert slidedb.is_solvable("2 1 3/4 5 6/7 8 0", TOP_ROW)
    assert "interchangeable" in slidedb.check("2 1 3/4 5 6/7 8 0", TOP_ROW).reason
    stuck = slidedb.check("2 3 1/4 # 5/6 7 0")  # an even permutation
    assert (stuck.reachable, stuck.inversions, stuck.fix) == (False, None, None)
    assert "search" in stuck.reason


def test_what_is_too_large_or_has_no_meaning_is_refused(tmp_path):
    huge = "1 2 3 4/5 6 7 8/9 10 11 12/13 14 0 0"
    assert "10,461,394,944,000 states" in run("build", "--goal", huge, status=2).stderr
    assert slidedb.solve("1 2 3 4/5 6 7 8/9 10 0 11/13 14 0 12", huge).moves == ("11:L", "12:U")
    for options, cause in [
        (["--memory", "1MB"], "--memory allows 1.0 MB"),
        (["--scheduler", "tcp://127.0.0.1:1"], "drop --scheduler"),
        (["--max-depth", "3"], "drop --max-depth"),
    ]:
        done = run("build", "--goal", TOP_ROW, "--data", tmp_path, *options, status=2)
        assert cause in done.stderr
    assert (
        "needs one blank" in run("count", "--goal", "11/00", "--metric", "multi", status=2).stderr
    )
    assert slidedb.count(goal=TOP_ROW, max_depth=2) == slidedb.count(goal=TOP_ROW)[:3]


def test_commands_find_the_dataset_from_the_goal(tmp_path, monkeypatch):
    (built,) = records("build", "--goal", TOP_ROW, "--data", tmp_path)
    assert built["rules"] == "tiles"
    assert records("info", "--goal", TOP_ROW, "--data", tmp_path) == [built]
    sampled = slidedb.sample(n=5, goal=TOP_ROW, seed=1)
    monkeypatch.setattr("slidedb.dataset.catalog.worked_out", lambda *_: pytest.fail("it is built"))
    assert slidedb.solve(KNOWN[3][0], TOP_ROW, data=tmp_path).distance == 21
    assert slidedb.sample(n=5, goal=TOP_ROW, seed=1, data=tmp_path) == sampled
    assert slidedb.open(built["path"]).distance(KNOWN[3][0]) == 21
