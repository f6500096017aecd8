"""What is written reads back, and text stays text."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import slidedb
from shell import run
from slidedb.errors import InputError
from slidedb.records.write.destination import Destination

EXTENSIONS = ["txt", "csv", "tsv", "jsonl", "json", "parquet"]
AWKWARD = ["=1+1", "'=1", "-2+3", "@x", "-5", 'a,"b";c|d', "#1", "two\nlines", "\x1b[2J", "é\\n"]
NEAR = "123456078"
SETTINGS = ["board", "size", "goal", "metric", "convention"]
MIXED = [
    {"board": NEAR},
    {"board": "1 2/3 4/5 6/7 0", "goal": "1 0/3 4/5 6/7 2", "metric": "multi"},
    {"board": [0, 2, 1, *range(3, 49)], "goal": "first", "convention": "tile"},
]


def written(path, rows):
    slidedb.write(slidedb.solve_table(rows, stream=True), path)
    return path


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_records_read_back(tmp_path, extension):
    path = written(tmp_path / f"a.{extension}", [{"board": "oops"}, *MIXED])
    found, expected = slidedb.read_boards(path), slidedb.solve_table(MIXED)
    assert "'oops' is not a board" in found["error"][0].as_py()
    assert found.select(SETTINGS)[1:].to_pylist() == expected.select(SETTINGS).to_pylist()
    assert found["moves"][1].as_py() == "R R"
    assert not slidedb.read_boards(written(path, []))


def test_descriptions_read_back(tmp_path):
    rows = "".join(json.dumps(row | {"who": "\x1b"}) + "\n" for row in MIXED)
    run("solve", "--file", "-", "--output", tmp_path / "a.txt", input=rows, status=1)
    found = slidedb.read_boards(tmp_path / "a.txt").select(SETTINGS)
    assert found.to_pylist() == slidedb.solve_table(MIXED).select(SETTINGS).to_pylist()
    assert "\x1b" not in (tmp_path / "a.txt").read_text()


def test_the_text_table(tmp_path):
    table = slidedb.solve_table([NEAR, "123456708"]).drop_columns(["reachable", "lower_bound"])
    slidedb.write(table, tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text().splitlines() == [
        "# size 3x3, goal last, metric single, "
        "moves blank (letters give the way the blank travels)",
        "board             | distance | moves",
        "1 2 3/4 5 6/0 7 8 |        2 | R R",
        "1 2 3/4 5 6/7 0 8 |        1 | R",
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_awkward_text_passes_through(tmp_path, extension):
    path = written(tmp_path / f"a.{extension}", [{"board": NEAR, "=note": t} for t in AWKWARD])
    assert slidedb.read_boards(path)["=note"].to_pylist() == AWKWARD
    assert extension != "txt" or "\x1b" not in path.read_text()


def test_csv_holds_no_formula(tmp_path):
    rows = [{"board": NEAR, "n": -1, "=note": text} for text in [*AWKWARD, " =1", "a\r=1"]]
    with written(tmp_path / "a.csv", rows).open(newline="") as file:
        cells = {cell.strip() for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1", "-5"}


def test_clashing_names_stay_unique():
    row = {"board": NEAR, "Distance": 1, "input_distance": 2, "id": 3}
    assert list(slidedb.solve_table([row]).to_pylist()[0].items())[-3:] == [
        ("input_input_Distance", 1),
        ("input_distance", 2),
        ("id", 3),
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_late_column_is_kept_or_reported(tmp_path, recwarn, extension):
    rows = [{"board": "1203", "id": 1}] * 33_000 + [{"board": "1203", "late": "b", "id": "x"}]
    rows[1] = {"board": "1203", "early": "a"}
    found = slidedb.read_boards(written(tmp_path / f"a.{extension}", rows))
    assert (len(found), found["early"][1].as_py()) == (len(rows), "a")
    assert (found["id"][0].as_py(), found["id"][-1].as_py()) == ("1", "x")
    if extension in ("csv", "tsv"):
        assert "'late'" in str(recwarn.pop(slidedb.InputWarning).message)
    else:
        assert found["late"][-1].as_py() == "b"


def test_values_keep_their_types(tmp_path):
    rows = [
        {"board": NEAR, "id": 1, "mixed": 1, "odd": "\ud800", "huge": 2**70, "list": [1]},
        {"board": NEAR, "id": 2, "mixed": {"a": []}, "huge": 2, "list": []},
    ]
    table = pq.read_table(written(tmp_path / "a.parquet", rows)).to_pydict()
    assert (table["board"], table["id"], table["list"]) == ([NEAR] * 2, [1, 2], [[1], []])
    assert (table["mixed"], table["huge"]) == (["1", '{"a": []}'], [str(2**70), "2"])
    again = json.loads(written(tmp_path / "a.json", rows).read_text())
    assert [(row["mixed"], row["huge"]) for row in again] == [(1, 2**70), ({"a": []}, 2)]
    assert pq.read_schema(written(tmp_path / "a.parquet", [])).field("distance").type == pa.int64()


QUERY = """SELECT '012345678' AS board, (1::HUGEINT << 100) AS n, 'nan'::DOUBLE AS n,
    DATE '2024-01-02' AS day, {'a': [1.5, NULL]} AS nested, MAP {1: 2} AS m"""


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_query_results(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    slidedb.write(duckdb.sql(QUERY), path)
    (row,) = slidedb.read_boards(path).to_pylist()
    assert (row["board"], int(row["n"]), str(row["day"])) == ("012345678", 2**100, "2024-01-02")
    if extension == "jsonl":
        row = json.loads(path.read_text())
        assert (row["n"], row["n_2"], row["nested"]) == (2**100, None, {"a": [1.5, None]})


def test_destinations_are_checked_first(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("board\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    for form, name, message in [
        *[(None, name, "also the input") for name in ("in.csv", "soft.csv", "hard.csv")],
        ("csv", "a.parquet", "clashes"),
        (None, "a.doc", "format="),
        ("xml", "a", "text, csv, jsonl"),
        (None, "absent/a.csv", "absent"),
        (None, "folder.csv", "a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            Destination(form, tmp_path / name, (str(source),))
    assert Destination(None, None).is_text
    assert not Destination("csv", tmp_path / "a.out").is_text


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_failure_leaves_the_old_file(tmp_path, extension):
    def failing():
        yield from [NEAR] * 40_000
        raise KeyboardInterrupt

    path = tmp_path / f"a.{extension}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        written(path, failing())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.skipif(not Path("/dev/stdout").exists(), reason="needs /dev/stdout")
def test_a_device_is_written_directly():
    done = run("count", "2x2", "--format", "csv", "--output", "/dev/stdout")
    assert done.stdout.startswith("distance,states\n0,1\n")


def test_a_time_that_python_cannot_hold(tmp_path):
    slidedb.write(duckdb.sql("SELECT 'infinity'::DATE AS never, 1 AS n"), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().endswith(",1\n")


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("count 2x2", "pyarrow pandas rich"),
        ("solve 123456078 123456870 --show", "pandas rich duckdb numba"),
        ("check 123456078 123456870 --format jsonl", "pandas"),
        ("sample --format csv", "pandas"),
    ],
)
def test_a_small_command_loads_only_what_it_needs(line, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "slidedb", *line.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert loaded & {"numpy", *unwanted.split()} == {"numpy"}
