"""The query files and macros, against the plain twin."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import permutations
from math import factorial
from pathlib import Path
from random import Random

import pytest

import plain
import published
from shell import run_sql
from slidedb.dataset.read.query_files import query_text
from slidedb.errors import BeyondDepthError, InputError, MalformedBoardError, UnreachableBoardError

KEYS = "0123456789abcdefghijklmnopqrstuvwxyz"
# Size, goal, metric and depth limit.
PUZZLES = [
    ("2x2", "1230", "single", None),
    ("2x3", "210435", "single", 40),
    ("4x2", "01234567", "multi", None),
    ("3x3", "123804765", "single", 0),
    ("2x4", "12345670", "multi", 14),
    ("3x4", "21345067a98b", "single", 13),
    ("4x5", KEYS[:20][::-1], "multi", 3),
    ("5x5", KEYS[1:25] + "0", "single", 6),
    ("6x6", KEYS[1:15] + "0" + KEYS[15:], "multi", 2),
]


def ask(folder, name, **variables):
    return run_sql(folder, query_text(name), variables).to_pylist()


def settings(case):
    return {"size": case.size, "goal": plain.key(case.goal), "metric": case.metric}


def boards(rows):
    return [row["board"] for row in rows]


@dataclass
class Case:
    folder: Path
    size: str
    goal: tuple
    metric: str
    max_depth: int | None

    def __post_init__(self):
        self.cols = int(self.size.split("x")[1])
        self.distances = plain.search(self.goal, self.cols, self.metric, self.max_depth)
        self.farthest = max(self.distances, key=self.distances.get)
        self.depth = self.distances[self.farthest]
        self.half = factorial(len(self.goal)) // 2
        self.complete = len(self.distances) == self.half

    def around(self, board):
        return plain.neighbours(board, self.cols, self.metric)

    def summary(self, name):
        """The rows as tuples, once their statement of coverage is checked."""
        rows = ask(self.folder, name)
        part = f"part of the puzzle: up to distance {self.depth}"
        assert {row.pop("coverage") for row in rows} == {"whole puzzle" if self.complete else part}
        return [tuple(row.values()) for row in rows]

    def grouped(self, by):
        groups = defaultdict(list)
        for board in self.distances:
            groups[by(board)].append(board)
        return sorted(groups.items())

    def reaches(self, board):
        """The swaps that sort the board, blank included, must match the blank's way home."""
        order = [self.goal.index(tile) for tile in board]
        swaps = sum(later < cell for at, cell in enumerate(order) for later in order[at:])
        return swaps % 2 == self.gap(board, 0) % 2

    def gap(self, board, tile):
        here, there = divmod(board.index(tile), self.cols), divmod(self.goal.index(tile), self.cols)
        return abs(here[0] - there[0]) + abs(here[1] - there[1])

    def manhattan(self, board):
        return sum(self.gap(board, tile) for tile in board if tile)


@pytest.fixture(scope="module", params=PUZZLES, ids=lambda puzzle: "-".join(map(str, puzzle)))
def case(request, built):
    size, goal, metric, max_depth = request.param
    return Case(built(*request.param), size, plain.cells_of(goal), metric, max_depth)


def swapped(board):
    return tuple({1: 2, 2: 1}.get(tile, tile) for tile in board)


def test_reachable_and_distance(case):
    key, other = plain.key(case.farthest), plain.key(swapped(case.farthest))
    printed = plain.printed(case.farthest, case.cols)
    assert ask(case.folder, "distance", board=printed) == [
        {"board": key, "reachable": True, "distance": case.depth, **settings(case)}
    ]
    assert ask(case.folder, "distance", board=other) == [
        {"board": other, "reachable": False, "distance": None, **settings(case)}
    ]
    assert ask(case.folder, "reachable") == [
        {"board": plain.key(case.goal), "reachable": True, **settings(case)}
    ]


def test_path_takes_the_first_optimal_move(case):
    expected, board = [], case.farthest
    for step, distance in enumerate(range(case.depth, -1, -1)):
        around = case.around(board)
        move = next((m for m in around if case.distances.get(around[m]) == distance - 1), None)
        expected.append((step, plain.key(board), distance, move, *settings(case).values()))
        board = around.get(move)
    rows = ask(case.folder, "path", board=plain.key(case.farthest))
    assert [tuple(row.values()) for row in rows] == expected
    assert list(rows[0]) == ["step", "board", "distance", "move", "size", "goal", "metric"]


def test_islands(case):
    half = case.half if len(case.goal) <= 33 else pytest.approx(case.half, rel=1e-14)
    assert ask(case.folder, "islands") == [{"reachable": half, "unreachable": half}]


def test_histogram(case):
    assert case.summary("histogram") == sorted(Counter(case.distances.values()).items())


def test_hardest(case):
    if case.complete:
        farthest = sorted(case.grouped(case.distances.get)[-1][1])
        assert ask(case.folder, "hardest") == [
            {"board": plain.key(board), "distance": case.depth, **settings(case)}
            for board in farthest
        ]
    else:
        with pytest.raises(BeyondDepthError, match=f"stops at distance {case.depth}"):
            ask(case.folder, "hardest")


def test_distance_by_blank(case):
    expected = []
    for cell, group in case.grouped(lambda board: divmod(board.index(0), case.cols)):
        found = [case.distances[board] for board in group]
        expected.append((*cell, len(found), min(found), sum(found) / len(found), max(found)))
    assert case.summary("distance_by_blank") == expected


def test_optimal_move_counts(case):
    counts = Counter(
        sum(case.distances.get(other) == distance - 1 for other in case.around(board).values())
        for board, distance in case.distances.items()
    )
    assert case.summary("optimal_move_counts") == sorted(counts.items())


def test_dead_ends(case):
    expected = []
    for distance, group in case.grouped(case.distances.get):
        # A neighbour that the search did not reach lies past the limit.
        ends = [
            plain.key(board)
            for board in group
            if all(
                case.distances.get(other, 999) <= distance for other in case.around(board).values()
            )
        ]
        expected.append((distance, len(group), len(ends), min(ends, default=None)))
    assert case.summary("dead_ends") == expected


def test_manhattan(case):
    expected = []
    for distance, group in case.grouped(case.distances.get):
        found = [case.manhattan(board) for board in group]
        spread = (min(found), sum(found) / len(found), max(found))
        over = sum(estimate > distance for estimate in found)
        expected.append((distance, len(found), *spread, found.count(distance), over))
    assert case.summary("manhattan") == expected


def test_sample_of_a_whole_layer(case):
    layer = case.grouped(case.distances.get)[-1][1]
    rows = ask(case.folder, "sample", n=len(layer), distance=case.depth)
    assert sorted(boards(rows)) == sorted(map(plain.key, layer))
    assert {(row["distance"], row["size"]) for row in rows} == {(case.depth, case.size)}


def test_sample_at_any_distance(case):
    if case.complete:
        rows = ask(case.folder, "sample")
        assert len(set(boards(rows))) == len(rows) == 10
        assert all(row["distance"] == case.distances[plain.cells_of(row["board"])] for row in rows)
    else:
        with pytest.raises(BeyondDepthError, match="needs a distance"):
            ask(case.folder, "sample")


def test_unreachable_sample(case):
    n = min(case.half, 80)
    drawn = [plain.cells_of(key) for key in boards(ask(case.folder, "unreachable_sample", n=n))]
    assert len(set(drawn)) == len(drawn) == n
    assert all(sorted(board) == sorted(case.goal) for board in drawn)
    assert not any(board in case.distances or case.reaches(board) for board in drawn)


def test_macros(case):
    random, cells = Random(1), len(case.goal)
    given = [tuple(random.sample(range(cells), cells)) for _ in range(20)]
    given += [tuple(range(cells)), tuple(reversed(range(cells)))]
    moves = ["U", "D", "L", "R", "U2", "D2", "L3", "R2", "R5"]
    made = ", ".join(f"make_move(board, '{move}')" for move in moves)
    sql = f"""
        SELECT
            board_key(board), print_board(board), blank_cell(board), is_reachable(board),
            board_parity(board) = board_parity(puzzle().goal), manhattan(board), board_rank(board),
            board_at_rank(board_rank(board)), [{made}]
        FROM (SELECT unnest(getvariable('boards')) AS board)
    """
    expected = []
    for board in given:
        key, around = plain.key(board), plain.neighbours(board, case.cols, "multi")
        expected.append(
            (
                *(key, plain.printed(board, case.cols), board.index(0)),
                *(case.reaches(board), case.reaches(board), case.manhattan(board)),
                *((plain.rank(board), key) if cells <= 20 else (None, None)),
                [plain.key(around[move]) if move in around else None for move in moves],
            )
        )
    written = [plain.key(board).upper() for board in given]
    written += [plain.printed(board, case.cols) for board in given]
    rows = run_sql(case.folder, sql, {"boards": written}).to_pylist()
    assert [tuple(row.values()) for row in rows] == expected * 2


def test_macros_pass_null_through(built):
    sql = """
        SELECT board_key(NULL), print_board(NULL), is_reachable(NULL), board_rank(NULL),
            board_at_rank(NULL), manhattan(NULL), make_move(NULL, 'U'), make_move('1230', NULL)
    """
    assert set(run_sql(built("2x2"), sql, {}).to_pylist()[0].values()) == {None}


def test_macros_work_on_the_columns_of_states(built):
    sql = """
        SELECT count(*) AS steps
        FROM states AS child
        JOIN states AS parent ON parent.board = make_move(child.board, child.parent_move)
        WHERE parent.distance = child.distance - 1 AND board_at_rank(child.rank) = child.board
    """
    assert run_sql(built("2x3", metric="multi"), sql, {}).to_pylist() == [{"steps": 359}]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("is_reachable('1233')", MalformedBoardError),
        ("manhattan('123')", MalformedBoardError),
        ("make_move('1230', 'up')", InputError),
        ("make_move('1230', 'U0')", InputError),
        ("board_at_rank(24)", InputError),
        ("board_at_rank(-1)", InputError),
        ("board_at_rank(1.5)", InputError),
    ],
)
def test_macros_refuse_bad_arguments(built, call, error):
    with pytest.raises(error):
        run_sql(built("2x2"), f"SELECT {call}", {})


@pytest.mark.parametrize("known", published.read("known_answers"), ids=lambda row: row["board"])
def test_known_answers(built, known):
    folder = built(known["size"], known["goal"].replace(" ", "").replace("/", ""))
    [row] = ask(folder, "distance", board=known["board"])
    distance = int(known["distance"]) if known["distance"] else None
    assert (row["reachable"], row["distance"]) == (distance is not None, distance)


def test_the_eight_puzzle(built):
    folder = built("3x3")
    assert ask(folder, "islands") == [{"reachable": 181_440, "unreachable": 181_440}]
    assert [row["states"] for row in ask(folder, "histogram")] == published.layers("3x3")
    assert boards(ask(folder, "hardest")) == ["647850321", "867254301"]
    assert len(ask(folder, "path", board=867254301)) == 32
    assert ask(folder, "reachable", board="1 2 3/4 5 6/8 7 0")[0]["reachable"] is False


@pytest.mark.parametrize(("size", "cells"), [("3x11", 33), ("2x17", 34)])
def test_islands_are_exact_up_to_33_cells(built, size, cells):
    count = ask(built(size, max_depth=1), "islands")[0]["reachable"]
    assert isinstance(count, float) == (cells > 33)
    half = factorial(cells) // 2
    assert count == (pytest.approx(half, rel=1e-14) if cells > 33 else half)


def test_a_board_past_the_limit_is_not_unreachable(built):
    folder = built("3x3", max_depth=5)
    [row] = ask(folder, "distance", board="867254301")
    assert (row["reachable"], row["distance"]) == (True, None)
    assert ask(folder, "reachable", board="867254301")[0]["reachable"] is True
    with pytest.raises(BeyondDepthError, match="is reachable but lies farther"):
        ask(folder, "path", board="867254301")
    with pytest.raises(BeyondDepthError):
        ask(folder, "sample", distance=6)


@pytest.mark.parametrize("max_depth", [None, 5])
def test_an_unreachable_board_has_no_path(built, max_depth):
    with pytest.raises(UnreachableBoardError, match="from 1 2 3/4 5 6/8 7 0 to 1 2 3/4 5 6/7 8 0"):
        ask(built("3x3", max_depth=max_depth), "path", board="123456870")


@pytest.mark.parametrize(
    "board",
    [
        "1 2/3 4/5 6/7 0",
        "1 2 3/4 5 6 7 0",
        "1 2 3 4/5 6 7 7",
        "1 2 3 4/5 6 7 0/",
        "1 2 3 4/5 6 99 0",
        "12345678",
        "123456700",
        "1234567é",
        "",
        "'; DROP VIEW states; --",
        "{} {0}",
    ],
)
def test_malformed_boards(built, board):
    with pytest.raises(MalformedBoardError, match="is no 2x4 board") as raised:
        ask(built("2x4"), "reachable", board=board)
    assert f'"{board}"' in str(raised.value)


@pytest.mark.parametrize("name", ["reachable", "distance", "path"])
def test_a_lost_leading_zero_is_named(built, name):
    with pytest.raises(MalformedBoardError, match="leading 0"):
        ask(built("2x3"), name, board=12345)


@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [
        ("sample", "n", -1),
        ("sample", "n", 1.5),
        ("sample", "seed", "abc"),
        ("sample", "distance", "20-25"),
        ("sample", "distance", ""),
        ("unreachable_sample", "n", "ten"),
        ("unreachable_sample", "seed", True),
    ],
)
def test_bad_numbers(built, name, variable, value):
    with pytest.raises(InputError, match=f"{variable} must be a whole number"):
        ask(built("2x3"), name, **{variable: value})


@pytest.mark.parametrize(
    ("name", "variables", "message"),
    [
        ("sample", {"n": 361}, "only 360 that are reachable"),
        ("sample", {"n": 10**30}, "only 360 that are reachable"),
        ("sample", {"n": 2, "distance": 21}, "only 1 at distance 21"),
        ("sample", {"distance": 10**6}, "only 0 at distance 1000000"),
        ("unreachable_sample", {"n": 361}, "only 360 that are unreachable"),
    ],
)
def test_asking_for_more_than_exist_gives_the_count(built, name, variables, message):
    with pytest.raises(InputError, match=message):
        ask(built("2x3"), name, **variables)


SAMPLES = [("unreachable_sample", {}), ("sample", {}), ("sample", {"distance": 12})]


@pytest.mark.parametrize(("name", "variables"), SAMPLES)
def test_text_and_numbers_give_the_same_sample(built, name, variables):
    as_text = {variable: str(value) for variable, value in variables.items()}
    sample = ask(built("2x4"), name, n=7, seed=3, **variables)
    assert sample == ask(built("2x4"), name, n=7.0, seed="03", **as_text)
    assert sample != ask(built("2x4"), name, n="7", seed=4, **variables)
    assert ask(built("2x4"), name, n=0, **variables) == []


PINNED = [
    ("unreachable_sample", {}, "3x3", 12, "754860321 627581043"),
    ("unreachable_sample", {}, "2x2", None, "0312 0231"),
    ("sample", {}, "3x3", None, "628453017 762403518"),
    ("sample", {"distance": 12}, "3x3", 12, "273815046 412875063"),
    ("sample", {"distance": 4}, "5x5", 6, "123456789abcdefghnijlm0ok 123456789abcdf0ghiejlmnok"),
]


@pytest.mark.parametrize(("name", "variables", "size", "max_depth", "first"), PINNED)
def test_a_seed_always_gives_the_same_boards(built, name, variables, size, max_depth, first):
    for threads, depth in ((1, max_depth), (4, 5 if size == "5x5" else None)):
        sql = f"SET threads = {threads}; {query_text(name)}"
        table = run_sql(built(size, max_depth=depth), sql, {"n": 4, "seed": 1, **variables})
        assert " ".join(table["board"].to_pylist()[:2]) == first


@pytest.mark.parametrize("n", [90, 91, 360])
def test_samples_reach_every_count_up_to_the_whole_island(built, n):
    reachable = set(map(plain.key, plain.search((1, 2, 3, 4, 5, 0), 3)))
    others = set(map("".join, permutations("012345"))) - reachable
    for name, island in (("sample", reachable), ("unreachable_sample", others)):
        drawn = boards(ask(built("2x3"), name, n=n))
        assert len(drawn) == len(island.intersection(drawn)) == n


def assert_uniform(counts, outcomes):
    """Pearson's statistic must stay within four standard deviations of its mean."""
    assert len(counts) == outcomes
    expected = counts.total() / outcomes
    statistic = sum((count - expected) ** 2 / expected for count in counts.values())
    assert statistic < outcomes - 1 + 4 * (2 * (outcomes - 1)) ** 0.5


@pytest.mark.parametrize(
    ("name", "variables", "outcomes"),
    [
        ("unreachable_sample", {"n": 90}, 360),
        ("unreachable_sample", {"n": 100}, 360),
        ("sample", {"n": 10, "distance": 14}, published.layers("2x3")[14]),
    ],
)
def test_every_board_is_equally_likely(built, name, variables, outcomes):
    # One connection for all seeds, to keep this quick.
    draws = "".join(
        f"SET VARIABLE seed = {seed}; INSERT INTO seen BY NAME {query_text(name)}"
        for seed in range(40)
    )
    columns = "board TEXT, distance INT, size TEXT, goal TEXT, metric TEXT"
    sql = f"CREATE TABLE seen ({columns}); {draws} FROM seen"
    assert_uniform(Counter(run_sql(built("2x3"), sql, variables)["board"].to_pylist()), outcomes)


def test_a_large_unreachable_sample_is_absent_from_the_table_and_uniform(built):
    drawn = boards(ask(built("3x3"), "unreachable_sample", n=9000, seed=5))
    assert len(set(drawn)) == 9000
    stored = run_sql(built("3x3"), "SELECT board FROM states", {})["board"].to_pylist()
    assert set(drawn).isdisjoint(stored)
    for cell in range(8):
        assert_uniform(Counter(board[cell : cell + 2] for board in drawn), 9 * 8)


def test_solution_counts(case):
    counts = {}
    for board, distance in sorted(case.distances.items(), key=lambda item: item[1]):
        around = plain.neighbours(board, case.cols, case.metric).values()
        counts[board] = sum(counts[b] for b in around if case.distances.get(b) == distance - 1) or 1
    found = {row["board"]: row["solutions"] for row in ask(case.folder, "solution_counts")}
    assert found == {plain.key(board): count for board, count in counts.items()}


def test_the_eight_puzzle_has_500_881_optimal_solutions(built):
    assert sum(row["solutions"] for row in ask(built("3x3"), "solution_counts")) == 500_881


def test_macros_for_your_own_boards(built):
    forms = ["4,1,2,5,0,3", "[[4, 1, 2], [5, 0, 3]]", "(4 1 2 5 0 3)", " 412503 ", "4,1,2/5,0,3"]
    wrong = ["[[4, 1], [2, 5], [0, 3]]", "4,1,2,5,0,0", "4,1,2,5,0", "41250", "4,1,2,5,0,3x", ""]
    sql = "SELECT try_board_key(unnest(getvariable('all')))"
    assert (
        run_sql(built("2x3"), sql, {"all": forms + wrong})[0].to_pylist()
        == ["412503"] * 5 + [None] * 6
    )
    sql = "SELECT board_cells([4, 1, 2, 5, 0, 3]) AS cells, tile_cell('412503', 5) AS cell"
    assert run_sql(built("2x3"), sql, {}).to_pylist() == [{"cells": [4, 1, 2, 5, 0, 3], "cell": 3}]
    with pytest.raises(InputError, match="2x3 has no tile 6"):
        run_sql(built("2x3"), "SELECT tile_cell('412503', 6)", {})
