"""Dealing, auditing, scoring and drawing tile puzzles that are not classic, against the twin."""

import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import plain_tiles as twin
import slidedb
from shell import records, run
from slidedb.analysis.state_fairness import StateComparison
from slidedb.dataset.read.memory import memory_table
from slidedb.puzzle.kinds import puzzle_of

TOP_ROW = "1 2 3/? ? ?/? ? ?"
RING = "1 2 3/4 # 5/6 7 0"
TWO_BLANKS = "1 2 3/4 0 0"
COLOURS = "1 1 1 1/2 2 2 2/3 3 3 3/4 4 4 0"  # too large for a table at once
LARGE = "1 2 3 4/5 6 7 8/9 10 11 12/13 14 0 0"
WHOLE_BOARD_TESTS = "solved", "repeats", "blank colour"


def dealt(goal, count, **options):
    return list(islice(slidedb.shuffles(goal=goal, **{"seed": 1, **options}), count))


@pytest.mark.parametrize("seed", range(20))
def test_deals_and_unreachable_samples_split_the_arrangements(seed):
    goal, cols, _ = twin.random_puzzle(seed)
    written, distances = twin.printed(goal, cols), twin.search(goal, cols)
    unsolved = {board for board, distance in distances.items() if distance}
    if unsolved:
        keys = Counter(twin.key(board.key, goal) for board in dealt(written, 15 * len(unsolved)))
        assert keys.keys() == unsolved
        assert max(keys.values()) < 45
    else:
        with pytest.raises(slidedb.InputError, match="nothing to deal"):
            slidedb.shuffle(goal=written)
    stuck = set(twin.arrangements(goal)) - distances.keys()
    if stuck:
        sample = slidedb.sample(n=len(stuck), goal=written, unreachable=True, seed=seed)
        assert sorted(sample["board"].to_pylist()) == sorted(stuck)
    with pytest.raises(slidedb.InputError, match="unreachable"):
        slidedb.sample(n=len(stuck) + 1, goal=written, unreachable=True)
    for board in dealt(written, 20, walk=3):
        assert distances[twin.key(board.key, goal)] <= 3


def test_seeds_give_the_same_boards_for_ever_and_with_a_dataset(tmp_path):
    assert [str(slidedb.shuffle(goal=goal, seed=1)) for goal in (TOP_ROW, RING)] == [
        "8 4 2/5 3 7/1 0 6",
        "1 2 3/4 # 5/0 6 7",
    ]
    assert str(dealt(TWO_BLANKS, 100, walk=5)[-1]) == "1 2 0/4 0 3"
    before = dealt(RING, 100), slidedb.sample(goal=RING, unreachable=True, seed=1)
    slidedb.build(goal=RING, data=tmp_path)
    stuck = slidedb.sample(goal=RING, unreachable=True, seed=1, data=tmp_path)
    assert (dealt(RING, 100, data=tmp_path), stuck) == before


def test_hidden_tiles_get_real_numbers():
    boards = dealt("1 ?/? ?/? ?", 20_000)
    assert len(set(boards)) == 600
    assert {tuple(sorted(board.cells)) for board in boards} == {(0, 1, 2, 3, 4, 5)}
    own = slidedb.shuffle(goal="1 ?/? ?/? ?", board="9 9/1 20/0 7")
    assert sorted(own.cells) == [0, 1, 7, 9, 9, 20]
    wide = "/".join(["1 2 ? ? ? ? ? ?", *["? ? ? ? ? ? ? ?"] * 7])
    assert slidedb.is_solvable(slidedb.shuffle(goal=wide), wide)


def test_a_deal_that_needs_too_large_a_table_is_refused():
    walled = "1 2 3 4/5 # 6 7/8 9 10 11/12 13 14 0"
    assert "1,307,674,368,000" in run("shuffle", "--goal", walled, status=2).stderr
    assert len(records("shuffle", "--goal", walled, "--walk", 9, "-n", 3)) == 3


def test_samples_have_their_options(tmp_path):
    options = {"seed": 1, "split": "a=0.5,b=0.5", "extras": "cells,optimal_moves"}
    sample = slidedb.sample(n=2, goal=TWO_BLANKS, per_distance=True, trajectories=True, **options)
    distances = twin.search("123400", 3)
    for row in sample.to_pylist():
        assert row["distance"] == distances[row["board"]]
        assert row["optimal_moves"].split() == list(twin.nearer(row["board"], "123400", 3))
    assert set(sample["distance"].to_pylist()) == set(distances.values())
    run("sample", "--goal", RING, "--output", tmp_path / "ring.npz")
    arrays = np.load(tmp_path / "ring.npz")
    for cells, optimal, legal in zip(*map(arrays.get, ("cells", "optimal", "legal")), strict=True):
        key = "".join("#" if cell == 62 else str(cell) for cell in cells)
        assert arrays["moves"][legal].tolist() == list(twin.neighbours(key, 3))
        assert arrays["moves"][optimal].tolist() == list(twin.nearer(key, "1234#5670", 3))
    refused = run("sample", "--goal", TWO_BLANKS, "--output", tmp_path / "two.npz", status=2)
    assert "one blank" in refused.stderr
    assert "classic" in run("sample", "--goal", RING, "--search", status=2).stderr
    assert "arrangements" in run("sample", "--goal", LARGE, status=2).stderr


@pytest.mark.parametrize("goal", [TOP_ROW, RING, TWO_BLANKS, COLOURS, LARGE])
def test_fair_deals_pass_and_short_walks_do_not(goal):
    for seed in range(5):
        assert slidedb.audit(dealt(goal, 500, seed=seed), goal).verdict == "fair"
    walked = slidedb.audit(dealt(goal, 500, walk=4), goal)
    assert walked.verdict == "biased"
    assert "parity" not in str(walked)
    assert "swap two" not in str(walked)


@pytest.mark.parametrize("goal", [TWO_BLANKS, COLOURS, LARGE])
def test_a_long_walk_of_fixed_length_is_caught(goal):
    assert "fixed length" in slidedb.audit(dealt(goal, 64, walk=600), goal).cause


@pytest.mark.parametrize(
    ("rules", "board"),
    [("blocks", "ABBC/ABBC/DEEF/DGHF/I..J"), ("cars", "AA...B/C..D.B/CXXD.B/C..D../E...FF/E.GGG.")],
)
def test_blocks_and_cars_are_dealt_and_audited_too(rules, board):
    for walk, verdict in ((None, "fair"), (5, "biased")):
        deals = slidedb.shuffles(rules=rules, board=board, seed=1, walk=walk)
        boards = list(map(str, islice(deals, 150)))
        result = slidedb.audit(boards, rules=rules)
        assert result.verdict == verdict


def test_an_unchecked_shuffle_is_broken():
    boards = random.Random(1).choices(twin.arrangements("1234#5670"), k=300)
    result = slidedb.audit([twin.printed(board, 3) for board in boards], RING)
    stuck = sum(board not in twin.search("1234#5670", 3) for board in boards)
    assert (result.verdict, result.unreachable) == ("broken", stuck)
    assert result.repeated == len(boards) - len(set(boards))
    assert "parity" not in result.cause


@pytest.mark.parametrize("goal", [TOP_ROW, COLOURS])
def test_a_deal_may_keep_the_blank_in_one_cell(goal):
    result = slidedb.audit([board for board in dealt(goal, 4000) if board.blank == 4], goal)
    assert (result.verdict, result.fixed_blank) == ("fair", 4)


@pytest.mark.parametrize("goal", ["1 ? ?/? ? ?", "1 1 2/2 0 0", "1 1 2/2 2 0"])
@pytest.mark.parametrize("blanks", [range(6), [5], [0]])
def test_shares_without_a_table_are_those_that_a_table_gives(goal, blanks):
    boards = np.array([board.cells for board in dealt(goal, 600) if board.blank in blanks])
    puzzle = puzzle_of(slidedb.check(slidedb.shuffle(goal=goal), goal).goal)
    boards = boards.reshape(-1, 6).astype(np.uint8)

    def shares(table):
        comparison = StateComparison(boards, 3, puzzle, table)
        rows = [row for row in comparison.evidence() if row.test in WHOLE_BOARD_TESTS]
        return [*comparison.blank_shares, *comparison.as_in_goal[1], *(r.expected for r in rows)]

    assert shares(None) == pytest.approx(shares(memory_table(puzzle)))


def test_predictions_are_scored():
    guesses = [
        {"board": "0 0 2/1 1 1", "predicted_distance": 2, "predicted_move": move}
        for move in ("2:L", "r2c1:U", "2:LL", "2:D")
    ]
    scored = slidedb.evaluate(guesses, "2 0 0/1 1 1")
    assert scored["move_is_optimal"].to_pylist() == [True, False, False, False]
    assert scored["distance_error"].to_pylist() == [0] * 4


@pytest.mark.parametrize("goal", [TOP_ROW, RING, TWO_BLANKS])
def test_built_in_heuristics_are_admissible(goal):
    states = sum(slidedb.count(goal=goal))
    for name in ("misplaced", "manhattan"):
        report = slidedb.heuristic(name, goal=goal)
        assert (report.states, report.admissible, report.consistent) == (states, True, True)


def test_a_function_gets_numbers_for_walls_and_nameless_tiles(tmp_path):
    seen = set()
    slidedb.heuristic(lambda cells, goal: seen.add((cells, goal)) or 0, goal="1 ?/# ?")
    assert ((1, 0, 62, 63), (1, 63, 62, 63)) in seen
    (tmp_path / "mine.py").write_text("def h(cells):\n    return 2 * (cells[0] != 1)\n")
    done = run("heuristic", tmp_path / "mine.py", "--goal", TWO_BLANKS)
    assert "the move is 1:" in done.stdout


def test_a_dataset_is_a_pattern_database(tmp_path):
    db = slidedb.build(goal="1 2 ?/? ? ?", data=tmp_path)
    distances = twin.search("12????", 3)

    def plain(cells):
        return distances[twin.key("".join(map(str, cells)), "12????")]

    report = slidedb.heuristic(db, size="2x3")
    assert report.admissible
    assert report.consistent
    assert report.counts == slidedb.heuristic(plain, size="2x3").counts
    assert not slidedb.heuristic(db, size="2x3", goal="first").admissible
    assert slidedb.heuristic(db, boards=["4 1 2/5 0 3"]).mean_error == 5 - distances["?12?0?"]
    (record,) = records("heuristic", db.path.name, "--size", "2x3", "--data", tmp_path)
    assert (record["heuristic"], record["mean_error"]) == (db.path.name, report.mean_error)
    for options, cause in [
        ([], "--size 2x3"),
        (["--goal", TWO_BLANKS], "2 of the blank"),
        (["--goal", "1 2 3/4 # 0"], "has a wall"),
    ]:
        assert cause in run("heuristic", db.path, *options, status=2).stderr
    with pytest.raises(slidedb.InputError, match="cannot reach its goal"):
        slidedb.heuristic(slidedb.build(goal="2 1/3 0", data=tmp_path), size="2x2")


def test_estimates_may_be_larger_than_a_byte(tmp_path):
    ring = "1 2 3 4 5 5 5 5/" + "5 # # # # # # 5/" * 4 + "5 5 5 5 5 5 5 0"
    db = slidedb.build(goal=ring, data=tmp_path)
    report = slidedb.heuristic(db, goal=ring)
    assert len(db.layers) > 256
    assert (report.mean_error, report.consistent) == (0, True)


def test_pictures_show_walls_and_nameless_tiles():
    pytest.importorskip("matplotlib")
    (axes,) = slidedb.plot("path", "? 1/# 0/? ?", goal="? ?/# 1/? ?").axes
    assert [text.get_text() for text in axes.texts if text.get_text()] == [
        "start",
        "1",
        "1: U",
        "1",
    ]
    assert sum(bool(patch.get_hatch()) for patch in axes.patches) == 2
    assert len(slidedb.plot("histogram", goal=RING).axes[0].patches) == 29
    for kind in ("walk", "heuristic"):
        assert slidedb.plot(kind, goal=TWO_BLANKS).axes[0].lines
    for goal in (RING, COLOURS):
        assert slidedb.plot("audit", slidedb.audit(dealt(goal, 100), goal)).axes[0].patches
