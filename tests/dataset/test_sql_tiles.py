"""The query files and macros on datasets of format version 2, against the plain twin."""

import json
import re
import shutil
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from random import Random

import duckdb
import pyarrow.parquet as pq
import pytest

import plain_tiles as twin
import slidedb
from shell import in_duckdb_program, records, run
from slidedb.dataset.read.query_files import file_text, query_names, query_text
from slidedb.errors import InputError, MalformedBoardError, UnreachableBoardError

ROOT = Path(__file__).parents[2]
# Goal, columns and metric. In each, walls leave some arrangements unreachable.
ONE_BLANK = ("1a?1#????", 3, "multi")
TWO_BLANKS = ("1a0?#?01#", 3, "single")
OPEN = ("12????", 3, "single")
MORE = [OPEN, *map(twin.random_puzzle, range(20))]


class Case:
    """A dataset, with what the twin says of its puzzle."""

    def __init__(self, data, goal, cols, metric):
        self.goal, self.cols, self.metric = goal, cols, metric
        self.db = slidedb.build(goal=twin.printed(goal, cols), metric=metric, data=data)
        self.rows = {row["board"]: row for row in twin.rows(goal, cols, metric)}
        self.distances = twin.search(goal, cols, metric)
        self.unreachable = [key for key in twin.arrangements(goal) if key not in self.rows]
        self.farthest = max(self.distances, key=self.distances.get)
        self.has_one_blank = twin.pieces(goal).count("0") == 1

    def ask(self, name, **variables):
        """The rows as tuples, once the columns that describe the dataset are checked."""
        table = self.db.query(name, **variables)
        size = f"{len(self.goal) // self.cols}x{self.cols}"
        ending = {"size": size, "goal": self.goal, "metric": self.metric, "rules": "tiles"}
        if "board" not in table.column_names:
            ending = {} if name == "islands" else {"coverage": "whole puzzle"}
        own = table.num_columns - len(ending)
        assert table.column_names[own:] == list(ending)
        assert all(row.items() >= ending.items() for row in table.to_pylist())
        return [tuple(row.values())[:own] for row in table.to_pylist()]

    def grouped(self, by):
        groups = defaultdict(list)
        for board in self.rows:
            groups[by(board)].append(board)
        return sorted(groups.items())

    def around(self, board):
        return twin.neighbours(board, self.cols, self.metric)

    def in_own_marks(self, key):
        names = iter("zyxwvutsrqponm")
        marks = "".join(next(names) if mark == "?" else mark for mark in key)
        return twin.printed(marks, self.cols).replace("#", "=")

    def manhattan(self, board):
        def gap(cell, home):
            (row, col), (home_row, home_col) = divmod(cell, self.cols), divmod(home, self.cols)
            return abs(row - home_row) + abs(col - home_col)

        return sum(
            min(gap(cell, home) for home, wanted in enumerate(self.goal) if wanted == tile)
            for cell, tile in enumerate(board)
            if tile not in "0?#"
        )


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    data = tmp_path_factory.mktemp("tiles")
    return cache(lambda puzzle: Case(data, *puzzle))


@pytest.fixture(
    params=[ONE_BLANK, TWO_BLANKS, *(pytest.param(each, marks=pytest.mark.more) for each in MORE)],
    ids=lambda puzzle: "-".join(map(str, puzzle)),
)
def case(request, case_of):
    return case_of(request.param)


def test_one_board(case):
    given = case.in_own_marks(case.farthest)
    assert case.ask("distance", board=given) == [
        (case.farthest, True, case.distances[case.farthest])
    ]
    assert case.ask("reachable") == [(twin.pieces(case.goal), True)]
    for key in case.unreachable[:1]:
        assert case.ask("distance", board=key) == [(key, False, None)]
        with pytest.raises(UnreachableBoardError, match=re.escape(twin.printed(key, case.cols))):
            case.ask("path", board=key)


def test_path(case):
    expected, board = [], case.farthest
    while board:
        row = case.rows[board]
        expected.append((len(expected), board, row["distance"], row["parent_move"]))
        board = row["parent"]
    assert case.ask("path", board=case.in_own_marks(case.farthest)) == expected


def test_counts(case):
    layers = case.grouped(case.distances.get)
    assert case.ask("islands") == [(len(case.rows), len(case.unreachable))]
    assert case.ask("histogram") == [(distance, len(group)) for distance, group in layers]
    assert case.ask("hardest") == [(board, layers[-1][0]) for board in layers[-1][1]]
    choices = Counter(len(row["optimal_moves"].split()) for row in case.rows.values())
    assert case.ask("optimal_move_counts") == sorted(choices.items())


def test_distance_by_blank(case):
    if not case.has_one_blank:
        with pytest.raises(InputError, match=f"one blank, and .* has {case.goal.count('0')}"):
            case.ask("distance_by_blank")
        return
    expected = []
    for cell, group in case.grouped(lambda board: divmod(board.index("0"), case.cols)):
        found = [case.distances[board] for board in group]
        expected.append((*cell, len(found), min(found), sum(found) / len(found), max(found)))
    assert case.ask("distance_by_blank") == expected


def test_layers_in_detail(case):
    dead_ends, estimates, solutions = [], [], {}
    for distance, group in case.grouped(case.distances.get):
        ends = []
        for board in group:
            others = case.around(board).values()
            if all(case.distances[other] <= distance for other in others):
                ends.append(board)
            nearer = [other for other in others if case.distances[other] < distance]
            solutions[board] = sum(map(solutions.get, nearer)) or 1
        dead_ends.append((distance, len(group), len(ends), min(ends, default=None)))
        found = list(map(case.manhattan, group))
        spread = (min(found), sum(found) / len(found), max(found))
        over = sum(estimate > distance for estimate in found)
        estimates.append((distance, len(group), *spread, found.count(distance), over))
    assert case.ask("dead_ends") == dead_ends
    assert case.ask("manhattan") == estimates
    assert case.ask("solution_counts") == [
        (board, case.distances[board], solutions[board]) for board in case.rows
    ]


def test_samples(case):
    distance, layer = case.grouped(case.distances.get)[-1]
    drawn = case.ask("sample", n=len(layer), distance=distance)
    assert sorted(drawn) == [(board, distance) for board in layer]
    unreachable = {(board,) for board in case.unreachable}
    for name, rows in ("sample", set(case.distances.items())), ("unreachable_sample", unreachable):
        for n in {len(rows) // 4, len(rows)}:
            drawn = case.ask(name, n=n, seed=3)
            assert len(drawn) == len(rows.intersection(drawn)) == n
        with pytest.raises(InputError, match=f"has only {len(rows)} that are"):
            case.ask(name, n=len(rows) + 1)


def test_macros(case):
    every = twin.arrangements(case.goal)
    keys = [*Random(1).choices(every, k=30), every[0], every[-1]]
    cells = [divmod(cell, case.cols) for cell in range(len(case.goal))]
    moves = ["U", "D", "L", "R", "U2", "D2", "L2", "R2", "R9"]
    if not case.has_one_blank:
        moves = [f"r{row + 1}c{col + 1}:{way}" for row, col in cells for way in "UDLR"]
    sql = """
        SELECT
            board_key(board), print_board(board), board_cells(board), manhattan(board),
            board_rank(board), board_at_rank(rank),
            list_transform(getvariable('moves'), lambda move: make_move(board, move))
        FROM (SELECT unnest(getvariable('boards')) AS board, unnest(getvariable('ranks')) AS rank)
    """
    ranks = list(map(every.index, keys))
    given = list(map(case.in_own_marks, keys))
    found = case.db.sql(sql, boards=given, ranks=ranks, moves=moves).to_pylist()
    for key, rank, row in zip(keys, ranks, found, strict=True):
        *plain, moved = row.values()
        numbers = [{"?": 63, "#": 62}[mark] if mark in "?#" else int(mark, 36) for mark in key]
        assert plain == [key, twin.printed(key, case.cols), numbers, case.manhattan(key), rank, key]
        around = twin.neighbours(key, case.cols, "multi")
        if case.has_one_blank:
            assert moved == list(map(around.get, moves))
        else:
            assert list(filter(None, moved)) == list(around.values())


def test_macros_that_need_one_tile_or_every_board_reachable(case_of):
    sql = """
        SELECT is_reachable('210345'), blank_cell('210345'), tile_cell('210345', 1),
            is_reachable(NULL), board_rank(NULL), manhattan(NULL), make_move(NULL, 'U')
    """
    [row] = case_of(OPEN).db.sql(sql).to_pylist()
    assert list(row.values()) == [True, 2, 1, None, None, None, None]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("board_parity(board)", "parity decides only the classic puzzle"),
        ("is_reachable(board)", "only the table tells"),
        ("blank_cell(board)", "needs one blank, and this puzzle has 2"),
        ("tile_cell(board, 1)", "no single tile 1"),
        ("tile_cell(board, 7)", "no single tile 7"),
        ("make_move(board, 'U')", "no move such as 12:D"),
        ("make_move(board, '1:U')", "Name its cell"),
        ("make_move(board, 'r1c4:L')", "names no single tile"),
        ("board_at_rank(630)", "has the rank 630"),
    ],
)
def test_macros_refuse_what_has_no_meaning(case_of, call, cause):
    with pytest.raises(InputError, match=cause):
        case_of(TWO_BLANKS).db.sql(f"SELECT {call} FROM states")


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("1 10 0/7 # 8/0 1 9", "does not have the goal's walls"),
        ("1 10 0/7 # 8/5 1 #", "has 1 of the blank where the goal has 2"),
        ("1 10 0/1 = 8/0 1 =", "has 3 of tile 1 where the goal has 2"),
        ("1 11 0/7 # 8/0 1 #", "has 0 of tile 10 where the goal has 1"),
        ("1 10/0 7 # 8/0 1 #", "is no 3x3 board"),
        ("1a0 # 01#", "is no 3x3 board"),
    ],
)
def test_a_board_that_does_not_fit_says_why(case_of, board, cause):
    with pytest.raises(MalformedBoardError, match=cause):
        case_of(TWO_BLANKS).ask("distance", board=board)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sample", "unreachable_sample"])
def test_every_board_is_equally_likely(case_of, name):
    case = case_of(TWO_BLANKS)
    outcomes = len(case.rows if name == "sample" else case.unreachable)
    counts = Counter()
    for seed in range(40):
        counts.update(case.ask(name, n=outcomes // 4, seed=seed))
    assert len(counts) == outcomes
    expected = counts.total() / outcomes
    statistic = sum((count - expected) ** 2 / expected for count in counts.values())
    assert statistic < outcomes - 1 + 4 * (2 * (outcomes - 1)) ** 0.5


def test_a_result_feeds_solve(case):
    rows = run("query", "hardest", "--dataset", case.db.path, "--format", "csv").stdout
    solved = records("solve", "--file", "-", input=rows)
    assert {row["distance"] for row in solved} == {case.distances[case.farthest]}


@pytest.fixture
def edited(case_of, tmp_path):
    """A copy of a dataset, and a function that changes its manifest and opens it in DuckDB."""
    folder = shutil.copytree(case_of(ONE_BLANK).db.path, tmp_path / "copy")
    manifest = json.loads((folder / "manifest.json").read_text())
    with duckdb.connect() as db:

        def reopen(**fields):
            (folder / "manifest.json").write_text(json.dumps(manifest | fields))
            return db.execute("SET VARIABLE dataset = ?", [str(folder)]).execute(file_text("setup"))

        yield folder, reopen


def test_several_parts_give_the_same_answers(case_of, edited):
    (folder, reopen), case, parts = edited, case_of(ONE_BLANK), []
    table = pq.read_table(folder / "states")
    for start in range(0, len(table), 100):
        rows, file = table.slice(start, 100), f"states/{start}.parquet"
        pq.write_table(rows, folder / file)
        parts.append({"file": file, "rows": len(rows), "first_key": rows["board"][0].as_py()})
    db = reopen(parts=parts, max_distances=None)
    for name, variable, value in ("path", "board", case.farthest), ("sample", "n", len(table)):
        db.execute(f"SET VARIABLE {variable} = ?", [value])
        rows = db.execute(query_text(name)).fetchall()
        assert [row[:-4] for row in rows] == case.ask(name, **{variable: value})


def test_unknown_rules_are_refused(edited):
    with pytest.raises(duckdb.Error, match="Unknown format"):
        edited[1](rules="hexagons")


@pytest.mark.parametrize("name", ["dead_ends", "solution_counts"])
def test_too_many_states_are_refused(edited, name):
    with pytest.raises(duckdb.Error, match=f"{name} takes up to 2,000,000 states, not 2,000,001"):
        edited[1](layers=[2_000_001]).execute(query_text(name))


def test_the_duckdb_program_gives_the_same_rows(case_of):
    case = case_of(ONE_BLANK)
    script = f"SET VARIABLE dataset = '{case.db.path}'; SET VARIABLE board = '{case.farthest}';\n"
    script += "".join(f".read queries/{name}.sql\n" for name in ["setup", *query_names()])
    printed, errors = in_duckdb_program(script, ROOT)
    assert "Error" not in errors
    expected = []
    for name in query_names():
        variables = {"board": case.farthest} if name in ("distance", "path", "reachable") else {}
        expected += case.db.query(name, **variables).to_pylist()
    assert printed == expected
