"""Files that need an option to be read, and the notes that name it."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import slidedb
from shell import records, run
from slidedb import InputError, InputWarning

ONE, TWO, THREE = "1 2 3/4 5 6/7 0 8", "1 2 3/4 5 6/0 7 8", "1 2 3/0 5 6/4 7 8"
GRID = [[1, 2, 3], [4, 5, 6], [7, 0, 8]]
FIRST = [[0, 1, 2], [3, 4, 5], [6, 7, 8]]
# A blank, and the number of the first tile.
NUMBERINGS = [(8, 0), (-1, 0), (-1, 1), (9, 1), (99, 0), (1, 1), (5, 1), (4, 0)]


def solved(text, *options, status=0):
    """The distances, and the notes."""
    done = run("solve", "--file", "-", "--format", "jsonl", *options, input=text, status=status)
    return [json.loads(line)["distance"] for line in done.stdout.splitlines()], done.stderr


def written(board, blank, first):
    numbers = [blank, *(number for number in range(first, 20) if number != blank)]
    return [numbers[tile] for tile in board.cells]


def deals(count, size="3x3"):
    return [slidedb.shuffle(size, seed=seed) for seed in range(count)]


@pytest.mark.parametrize(("blank", "first"), NUMBERINGS)
def test_another_blank_reads_the_same_in_every_form(blank, first, tmp_path):
    boards = deals(12)
    cells = [written(board, blank, first) for board in boards]
    grids = "".join("{} {} {}\n{} {} {}\n{} {} {}\n".format(*row) for row in cells)
    (tmp_path / "grids").write_text(grids)
    texts = [" ".join(map(str, row)) for row in cells]
    mixed = [*boards[:6], *texts[6:]]
    for source in (cells, np.array(cells), texts, mixed, tmp_path / "grids"):
        keys = slidedb.read_boards(source, blank=blank)["board"].to_pylist()
        assert keys == [board.key for board in boards]
    assert slidedb.parse_board(cells[0], blank=blank) == boards[0]
    assert slidedb.is_solvable(cells[0], blank=blank)
    assert slidedb.solve(cells[0], cells[0], blank=blank).moves == ()


@pytest.mark.parametrize(("blank", "first"), NUMBERINGS)
def test_moves_name_the_users_tiles(blank, first):
    (board,) = deals(1)
    cells = written(board, blank, first)
    solution = slidedb.solve(cells, blank=blank, convention="number")
    for tile in map(int, solution.moves):
        here, there = cells.index(blank), cells.index(tile)
        assert abs(here - there) in (1, 3)
        cells[here], cells[there] = tile, blank
    assert cells == written(solution.goal, blank, first)
    assert solution.boards == slidedb.solve(board).boards
    start = written(board, blank, first)
    options = {"blank": blank, "convention": "number"}
    assert slidedb.grade(start, solution.moves, **options).verdict == "optimal"
    assert slidedb.grade(board, solution).verdict == "optimal"
    assert slidedb.apply(solution.moves, start, **options) == solution.goal


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "txt"])
@pytest.mark.parametrize("again", [[], ["--blank", "8"]])
def test_records_read_back_with_or_without_the_blank(suffix, again, tmp_path):
    boards, path = deals(6), tmp_path / f"solved.{suffix}"
    text = "".join(f"{written(board, 8, 0)}\n" for board in boards)
    run("solve", "--file", "-", "--blank", 8, "--moves", "number", "--output", path, input=text)
    found = records("check", "--file", path, *again)
    assert [record["board"] for record in found] == list(map(str, boards))
    if suffix != "txt":
        assert {row["verdict"] for row in records("grade", "--file", path, *again)} == {"optimal"}


def test_goals_and_datasets_take_the_blank(built):
    goal = "8 0 1/2 3 4/5 6 7"
    assert slidedb.shuffle(goal=goal, blank=8, seed=1) == slidedb.shuffle(goal="first", seed=1)
    assert records("solve", goal, "--goal", goal, "--blank", 8)[0]["goal"] == "first"
    db = slidedb.open(built("2x3"))
    assert db.distance("0 1 2/3 5 4", blank=5) == 1
    assert db.distances(np.array([[0, 1, 2, 3, 5, 4]] * 5), blank=5).tolist() == [1] * 5


def test_a_fault_is_told_in_the_users_numbers():
    assert "with --blank 9, 9 is missing" in run("check", ONE, "--blank", 9, status=2).stderr
    assert "pass --blank -1" in run("check", "0 1 2/3 4 5/6 7 -1", status=2).stderr
    with pytest.raises(InputError, match="whole number"):
        slidedb.parse_board(ONE, blank="x")


@pytest.mark.parametrize("command", ["audit", "check", "solve"])
def test_a_file_that_fits_the_highest_blank_names_the_option(command):
    text = "".join(f"{written(board, 8, 0)}\n" for board in deals(40))
    done = run(command, "--file", "-", input=text, status=1)
    assert " ".join((done.stdout + done.stderr).split()).count("--blank 8") == 1
    run(command, "--file", "-", "--blank", 8, input=text)

    source = random.Random(1)
    broken = "".join(f"{source.sample(range(9), 9)}\n" for _ in range(40))
    done = run(command, "--file", "-", input=broken, status=1)
    assert "--blank" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "pattern", "distances"),
    [
        (f"From: {THREE} To: {ONE}\n" * 2, "From:(?P<board>.*)To:(?P<goal>.*)", [2, 2]),
        (f"def f():\n  b = {GRID}\n  assert go(b) == 1\n  assert ok(b) == 1\n", r"\[\[.*\]\]", [1]),
        ("8\n-1\n1 2 3\n4 5 6\n0 7 8\n", r"(?:^\d \d \d\n){3}", [2]),
        ("1 | 1 2 3 |\n2 | 4 5 6 |\n3 | 7   8 |\n    1 2 3\n", r"(?:\d \|(?P<board>.*)\|\n)+", [1]),
    ],
)
def test_a_pattern_reads_what_is_refused_without_it(text, pattern, distances):
    assert solved(text, status=2)[1].count("--pattern") == 1
    assert solved(text, "--pattern", pattern) == (distances, "")


def test_groups_are_columns_and_a_fault_has_its_line(tmp_path):
    (tmp_path / "log").write_text(f"start\nAnn {ONE} R\n\nBo 1 2 3 L\n")
    pattern = r"^(?P<name>\w+) (?P<board>[\d /]+) (?P<moves>\w)$"
    table = slidedb.grade_table(tmp_path / "log", pattern=pattern)
    assert table.select(["name", "verdict", "line"]).to_pydict() == {
        "name": ["Ann", "Bo"],
        "verdict": ["optimal", None],
        "line": [None, 4],
    }


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(", "no regular expression"),
        ("z", "nothing in it matches"),
        ("((a{999}){999}){999}", "repeats too often"),
        ("(?P<start>.+)", "no column is named board"),
        ("(.{17}) or", r"\(\?P<board>"),
        ("(a|aa)+$", "takes too long"),
    ],
)
def test_a_bad_pattern_is_refused_on_any_thread(pattern, cause, tmp_path, monkeypatch):
    monkeypatch.setattr("slidedb.records.read.pattern._SECONDS", 0.2)
    (tmp_path / "log").write_text(f"{ONE} or {'a' * 80}!\n")
    with ThreadPoolExecutor() as pool, pytest.raises(InputError, match=cause):
        pool.submit(slidedb.read_boards, tmp_path / "log", pattern=pattern).result()


def test_a_path_leads_into_nested_values(tmp_path):
    rows = [{"run": 1, "obs": {"Grid": GRID, "past": [TWO, THREE]}}] * 2
    table = pa.Table.from_pylist(rows)
    pq.write_table(table, tmp_path / "rows.parquet")
    (tmp_path / "rows.json").write_text(json.dumps(rows, indent=1))
    files = [tmp_path / "rows.parquet", tmp_path / "rows.json"]
    for source in [rows, table, pd.DataFrame(rows), pl.DataFrame(rows), *files]:
        found = slidedb.solve_table(source, columns={"board": "obs.past.1", "goal": "obs.grid"})
        assert found["distance"].to_pylist() == [2, 2]
        with pytest.raises(InputError, match=r"names no column: found 'obs\.Grid'"):
            slidedb.solve_table(source, columns={"board": "obs.grd"})
    for file in files:
        assert "--column board=obs.Grid" in run("solve", "--file", file, status=2).stderr


def test_a_name_with_a_dot_wins_over_a_path():
    rows = [{"a": {"b": ONE}, "a.b": TWO}]
    for source in (rows, pa.Table.from_pylist(rows)):
        table = slidedb.solve_table(source, "last", columns={"board": "a.b"})
        assert table["distance"].to_pylist() == [2]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (json.dumps({"board": "102345678", "end": FIRST}), "--column goal=end"),
        (json.dumps({"board": "102345678", "task": {"end": FIRST}}), "--column goal=task.end"),
        ("board,wanted\n102345678,012345678\n", "--column goal=wanted"),
        ("# goal: 0 1 2 3 4 5 6 7 8\n102345678\n", "--goal"),
        ("# Solved:\n# 0 1 2\n# 3 4 5\n# 6 7 8\nboard,id\n102345678,1\n", "--goal"),
        ("// the goal has the blank first\n102345678\n", "--goal"),
        ("# w=2, h=8\n123456789abcdef0\n", "--size 8x2"),
        ("# 2 rows and 8 columns\n123456789abcdef0\n", "--size 2x8"),
        ("Hard 2x8 puzzles\n\n123456789abcdef0\n", "--size 2x8"),
        (
            "4x2: 1 2 3 4 5 6 7 0\n",
            "read as 4 rows of 2. If the width comes first, pass --size 2x4",
        ),
        ("3 2\n1 2 3 4 5 0\n1 2 3 4 0 5\n1 2 3 0 5 4\n", "--size 2x3"),
    ],
)
def test_what_is_left_over_gets_one_note(text, named):
    done = run("check", "--file", "-", input=text)
    assert done.stderr.count("note:") == 1
    assert named in done.stderr


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (json.dumps({"board": ONE, "cells": GRID, "other": "1 2/3 0", "seed": 12345}), []),
        (json.dumps({"board": ONE, "end": FIRST}), ["--goal", "last"]),
        (f"# 3x3, 20 moves from the goal\n{ONE}\n", []),
        ("# 2x8\n123456789abcdef0\n", ["--size", "2x8"]),
        ("2x3: 1 2 3/4 5 0\n", []),
        ('board,remark\n"1,2,3\n4,5,6\n7,0,8",x\n123456708,"Well,\nfirst, right"\n', []),
    ],
)
def test_what_cannot_change_an_answer_gets_none(text, options):
    assert run("check", "--file", "-", *options, input=text).stderr == ""


def test_a_row_that_a_quote_swallows_gets_a_note(tmp_path):
    rows = ["name;board;moves", f'Al;{ONE};"', "Bea;ill;", 'Cem;away;"', f"Dot;{ONE};R"]
    (tmp_path / "class.csv").write_text("\n".join(rows))
    with pytest.warns(InputWarning, match="lines 2 to 4 are one row"):
        slidedb.read_boards(tmp_path / "class.csv")


@pytest.mark.parametrize("end", ["\r\r\n", ",\n", ",,\r\n"])
def test_padding_is_no_board(end):
    rows = ["0,1,2,3,4,5,6,7,8", "1,2,3,4,5,6,7,0,8", "1,2,3,0,5,6,4,7,8", ""]
    distances, notes = solved(end.join(rows))
    assert distances == [1, 3]
    assert "pandas" in notes
    assert solved(end.join(["board", "123456708", "123056478", ""])) == ([1, 3], "")
