import csv
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from slidedb.cli.inputs import read_entries
from slidedb.cli.outputs import Destination, write_records, write_table
from slidedb.errors import InputError
from slidedb.notation.one_board import parse_board, parse_board_and_goal, parse_goal

EXTENSIONS = ["txt", "csv", "tsv", "jsonl", "json", "parquet"]
COLUMNS = {
    **{"board": "board", "size": "text", "goal": "goal", "metric": "text", "convention": "text"},
    **{"distance": "int", "moves": "text", "reaches": "texts", "error": "text", "line": "int"},
}
AWKWARD = ["=1+1", "'=1", "-2+3", "@x", "-5", 'a,"b";c|d', "#1", "two\nlines", "\x1b[2J", "é\\n"]


def record(text="0 1 2/3 4 5/6 7 8", goal="last", **more):
    board, goal = parse_board_and_goal(text, goal)
    settings = {"size": str(board.size), "goal": goal, "metric": "single", "convention": "blank"}
    return {"board": board, **settings, "distance": 2, "moves": "R R", **more}


def written(path, records, columns=COLUMNS, describe=None):
    write_records(iter(records), columns, Destination(None, path), describe)
    return path


def meaning(entry):
    fields = entry.fields
    board = parse_board(entry.board, fields["size"])
    return board, parse_goal(fields["goal"], board.size), fields["metric"], fields["convention"]


MIXED = [
    record(),
    record("1 2/3 4/5 6/7 0", "1 0/3 4/5 6/7 2", metric="multi", reaches=["last"]),
    record(list(range(49)), "spiral", convention="tile"),
]
MEANINGS = [(row["board"], row["goal"], row["metric"], row["convention"]) for row in MIXED]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_records_read_back(tmp_path, extension):
    path = written(tmp_path / f"a.{extension}", [{"error": "too long", "line": 9}, *MIXED])
    bad, *good = read_entries(str(path), None)
    assert bad.error == "too long"
    assert list(map(meaning, good)) == MEANINGS
    assert [entry.fields["moves"] for entry in good] == ["R R"] * 3
    assert not list(read_entries(str(written(path, [])), None))


def test_descriptions_read_back(tmp_path):
    path = written(tmp_path / "a.txt", MIXED, describe=lambda row: f"{row['board']} # \x1b\n# 1 2")
    assert list(map(meaning, read_entries(str(path), None))) == MEANINGS
    assert "\x1b" not in path.read_text()


def test_the_text_table(capsys):
    write_records([record(), record(distance=31)], COLUMNS, Destination(None, None))
    assert capsys.readouterr().out.splitlines() == [
        "# size 3x3, goal last, metric single, "
        "moves blank (letters give the way the blank travels)",
        "board             | distance | moves | reaches",
        "0 1 2/3 4 5/6 7 8 |        2 | R R   |",
        "0 1 2/3 4 5/6 7 8 |       31 | R R   |",
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_awkward_text_passes_through(tmp_path, extension):
    rows = [record(extra={"=note": text}) for text in AWKWARD]
    path = written(tmp_path / f"a.{extension}", rows)
    assert [entry.extra["=note"] for entry in read_entries(str(path), None)] == AWKWARD
    assert extension != "txt" or "\x1b" not in path.read_text()


def test_csv_holds_no_formula(tmp_path):
    rows = [record(distance=-1, extra={"=note": text}) for text in [*AWKWARD, " =1", "a\r=1"]]
    with written(tmp_path / "a.csv", rows).open(newline="") as file:
        cells = {cell.strip() for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1", "-5"}


def test_clashing_names_stay_unique(tmp_path):
    extra = {"Distance": 1, "input_distance": 2, "id": 3}
    row = json.loads(written(tmp_path / "a.jsonl", [record(extra=extra)]).read_text())
    assert list(row.items())[len(COLUMNS) :] == [
        ("input_input_Distance", 1),
        ("input_distance", 2),
        ("id", 3),
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_late_column_is_kept_or_reported(tmp_path, capsys, extension):
    rows = [record(), record(extra={"early": "a"}), *[record()] * 1000, record(extra={"late": "b"})]
    found = list(read_entries(str(written(tmp_path / f"a.{extension}", rows)), None))
    assert (len(found), found[1].extra["early"]) == (len(rows), "a")
    if extension in ("csv", "tsv"):
        assert "'late'" in capsys.readouterr().err
    else:
        assert found[-1].extra["late"] == "b"


def test_parquet_types(tmp_path):
    empty = pq.read_table(written(tmp_path / "a.parquet", []))
    assert empty.schema.field("distance").type == pa.int64()
    assert empty.schema.field("reaches").type == pa.list_(pa.string())
    rows = [
        record(distance=2**70, line=10**50, extra={"id": 1, "mixed": 1, "odd": "\ud800"}),
        record(extra={"id": 2, "mixed": {"a": []}}),
    ]
    table = pq.read_table(written(tmp_path / "a.parquet", rows)).to_pydict()
    assert table["board"] == ["012345678"] * 2
    assert (table["distance"], table["line"]) == ([2**70, 2], [str(10**50), None])
    assert (table["id"], table["mixed"]) == ([1, 2], ["1", '{"a": []}'])


QUERY = """SELECT '012345678' AS board, (1::HUGEINT << 100) AS n, 'nan'::DOUBLE AS n,
    DATE '2024-01-02' AS day, {'a': [1.5, NULL]} AS nested, 'infinity'::DATE AS never,
    MAP {1: 2} AS m"""


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_query_results(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    write_table(pa.RecordBatchReader.from_stream(duckdb.sql(QUERY)), Destination(None, path))
    (entry,) = read_entries(str(path), None)
    assert (entry.board, int(entry.extra["n"])) == ("012345678", 2**100)
    assert str(entry.extra["day"]) == "2024-01-02"
    if extension == "jsonl":
        assert (entry.extra["n"], entry.extra["n_2"]) == (2**100, None)
        assert entry.extra["nested"] == {"a": [1.5, None]}


def test_destinations_are_checked_first(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("board\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    for form, name, message in [
        *[(None, name, "also the input") for name in ("in.csv", "soft.csv", "hard.csv")],
        ("csv", "a.parquet", "clashes"),
        (None, "a.xlsx", "--format"),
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
        yield record()
        raise KeyboardInterrupt

    path = tmp_path / f"a.{extension}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        written(path, failing())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.skipif(not Path("/dev/stdout").exists(), reason="needs /dev/stdout")
def test_a_device_is_written_directly_and_nothing_heavy_is_imported():
    script = """
import sys, pathlib
import slidedb.cli.inputs
from slidedb.cli.outputs import Destination, write_records
write_records([{"n": 1}], {"n": "int"}, Destination("csv", pathlib.Path("/dev/stdout")))
print({"pyarrow", "rich", "pandas"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "n\n1\nset()\n"
