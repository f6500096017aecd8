"""Running SQL: variables, folders, errors, and the DuckDB command-line program."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import slidedb
from planting import PART
from shell import in_duckdb_program, run_sql
from slidedb.dataset.read.query_files import query_names, query_text, setup_for
from slidedb.dataset.read.sql import CheckedFileSystem
from slidedb.errors import (
    DamagedDatasetError,
    InputError,
    NoRoomError,
    QueryError,
)
from slidedb.puzzle.board import Board, Size

ROOT = Path(__file__).parents[2]


def ask(folder, name, **variables):
    return run_sql(folder, query_text(name), variables).to_pylist()


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built("2x3"), tmp_path / "copy")


def test_every_file_opens_with_its_question_variables_and_example():
    names = query_names()
    assert {*names, "setup"} == {path.stem for path in (ROOT / "queries").glob("*.sql")}
    manual = (ROOT / "docs/queries.md").read_text()
    for name, question in names.items():
        text = query_text(name)
        header = re.match(r"-- (.*\?)\n-- Variables:\n((?:--   .*\n)+)-- Example:\n--   ", text)
        assert header[1] == question
        listed = set(re.findall(r"--   (\w+)", header[2])) - {"none"}
        assert listed == set(re.findall(r"getvariable\('(\w+)'\)", text))
        assert f"| `{name}` |" in manual


@pytest.mark.parametrize("name", ["hardst", "setup", "../queries/path"])
def test_an_unknown_name_lists_the_queries(name):
    with pytest.raises(InputError, match="hardest, histogram"):
        query_text(name)


@pytest.mark.parametrize(
    "name", ['it\'s "a" b; --', "a[bc]", "a*", "a?", "distance=7", "{a,b} 100%é$$", "a\\b"]
)
def test_awkward_folder_names(built, tmp_path, name):
    # Read as a glob, the name would match this other dataset.
    shutil.copytree(built("2x3"), tmp_path / "ab")
    folder = shutil.copytree(built("2x2"), tmp_path / name)
    sql = "SELECT count(*) AS states, max(distance) AS farthest FROM states"
    assert run_sql(folder, sql, {}).to_pylist() == [{"states": 12, "farthest": 6}]
    stock = duckdb.connect()
    stock.execute("SET VARIABLE board = '1203'; SET VARIABLE dataset = ?", [f"{folder}/"])
    stock.execute((ROOT / "queries/setup.sql").read_text())
    assert [row[3] for row in stock.execute(query_text("path")).fetchall()] == ["R", None]


@pytest.mark.parametrize(
    "value",
    ["'); DROP VIEW states; --", "a\\'\0\n$1 é", "", "007", -(2**70), 0.1, True, None, [1, 2]],
)
def test_values_arrive_unchanged(built, value):
    [row] = run_sql(built("2x2"), "SELECT getvariable('v') AS v", {"v": value}).to_pylist()
    assert row["v"] == value


def test_numpy_values_and_boards_are_accepted(built):
    assert len(ask(built("2x2"), "sample", n=np.int64(3))) == 3
    assert ask(built("2x2"), "distance", board=Board(Size(2, 2), (1, 2, 0, 3)))[0]["distance"] == 1


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"dataset": "other"}, "dataset="),
        ({"DataSet": "other"}, "dataset="),
        ({"sed": 1}, "no variable named 'sed'. It reads distance, n, seed"),
        ({"board": "1230"}, "no variable named 'board'"),
        ({"_puzzle": 1}, "no variable named"),
        ({'n" = 1; --': 1}, "no variable named"),
        ({"n": {}}, "not dict"),
    ],
)
def test_bad_variables(built, variables, message):
    with pytest.raises(InputError, match=message):
        run_sql(built("2x2"), query_text("sample"), variables)


def test_the_last_statement_gives_the_result(built):
    create = "CREATE TABLE near AS FROM states WHERE distance < 2;"
    assert run_sql(built("2x2"), f"{create} FROM near; -- done", {}).num_rows == 3
    assert run_sql(built("2x2"), "DESCRIBE states", {}).num_rows == 5
    assert run_sql(built("2x2"), 'SELECT 1 AS "Count"', {}).to_pylist() == [{"Count": 1}]
    for sql in (create, "SET VARIABLE a = 1"):
        assert run_sql(built("2x2"), sql, {}).shape == (0, 0)
    with pytest.raises(InputError, match="no statement"):
        run_sql(built("2x2"), "-- nothing", {})


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT distanse FROM states", "distanse"),
        ("FROM variables", "variables does not exist"),
        ("SELECT error('my own')", "my own"),
    ],
)
def test_wrong_sql_is_a_short_query_error(built, sql, cause):
    with pytest.raises(QueryError, match=cause) as raised:
        run_sql(built("2x2"), sql, {})
    assert "LINE" not in str(raised.value)


def test_a_macro_is_there_however_the_sql_names_it(built):
    assert "board_key" not in setup_for("FROM states")
    for sql in ("""SELECT "BLANK_cell"('1230')""", "FROM query('SELECT blank' || '_cell(1230)')"):
        assert run_sql(built("2x2"), sql, {})[0].to_pylist() == [3]


def test_threads_that_share_a_part_keep_their_own_places(built):
    files = CheckedFileSystem(slidedb.open(built("2x2"))._store)
    part = files.open("slidedb://dataset/states/part-00000.parquet")
    part.seek(0)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (part.seek(20), part.read(4))).result()
    assert part.read(4) == b"PAR1"


def test_running_out_of_memory(built):
    with pytest.raises(NoRoomError, match="out of memory"):
        run_sql(
            built("2x2"), "SET memory_limit = '20MB'; SELECT list(range) FROM range(1e8::INT)", {}
        )


def test_calls_from_several_threads_keep_apart(built):
    folders = [built("2x2"), built("2x3")] * 3
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda folder: ask(folder, "islands")[0]["reachable"], folders)
    assert list(answers) == [12, 360] * 3


def in_stock_duckdb(folder, sql, **variables):
    """With none of the checks that slidedb adds."""
    with duckdb.connect() as db:
        for name, value in {"dataset": folder, **variables}.items():
            db.execute(f"SET VARIABLE {name} = '{value}'")
        return db.execute((ROOT / "queries/setup.sql").read_text()).execute(sql).fetchall()


def test_a_missing_dataset_is_named(tmp_path):
    with pytest.raises(duckdb.Error, match=r"Missing dataset: .*absent has no manifest\.json"):
        in_stock_duckdb(tmp_path / "absent", query_text("histogram"))


def test_a_manifest_that_cannot_be_used(copy):
    manifest = copy / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 3}))
    with pytest.raises(duckdb.Error, match=r"Unknown format: .*format version 1"):
        in_stock_duckdb(copy, query_text("histogram"))
    manifest.write_text("{")
    with pytest.raises(duckdb.Error, match=r"Damaged dataset: .*not JSON"):
        in_stock_duckdb(copy, query_text("histogram"))


@pytest.mark.parametrize(
    ("name", "variables"),
    [
        ("reachable", {"board": "123405"}),
        ("distance", {"board": "123405"}),
        ("path", {"board": "123405"}),
        ("path", {"board": "123045"}),
        ("sample", {"n": 360}),
        ("islands", {}),
    ],
)
def test_a_lost_row_is_an_error_and_never_an_answer(copy, name, variables):
    pq.write_table(pq.read_table(copy / PART).filter(pc.field("board") != "123405"), copy / PART)
    with pytest.raises(DamagedDatasetError):
        ask(copy, name, **variables)
    with pytest.raises(duckdb.Error, match="Damaged dataset"):
        in_stock_duckdb(copy, query_text(name), **variables)


def test_the_manifest_decides_which_files_are_read(copy):
    shutil.copy(copy / PART, copy / "states/stray.parquet")
    assert len(in_stock_duckdb(copy, "FROM states")) == 360
    (copy / PART).unlink()
    with pytest.raises(duckdb.Error, match="part-00000"):
        in_stock_duckdb(copy, query_text("histogram"))


def python(code, folder, cwd):
    opening = "import sys, slidedb\ndb = slidedb.open(sys.argv[1])\n"
    command = [sys.executable, "-c", opening + code, str(folder)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=30, check=True)


def test_a_query_imports_no_pandas_and_spills_elsewhere(built, tmp_path):
    code = """
db.query('sample', n=2, seed='1')
db.sql('SET VARIABLE a = 1')
setting = db.sql("SELECT current_setting('temp_directory')")
print('pandas' in sys.modules, setting[0][0])
"""
    imported, spill_folder = python(code, built("2x2"), tmp_path).stdout.strip().split(" ", 1)
    assert imported == "False"
    assert Path(spill_folder).is_absolute()
    assert not Path(spill_folder).exists()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_query(built, tmp_path):
    code = """
import os, signal, threading, time
def press_ctrl_c():
    while not os.path.exists('started.csv'):
        time.sleep(0.01)
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=press_ctrl_c, daemon=True).start()
try:
    endless = 'SELECT max(md5(range::TEXT)) FROM range(1e15::BIGINT)'
    db.sql(f"COPY (SELECT 1) TO 'started.csv'; {endless}")
except KeyboardInterrupt:
    print('stopped')
"""
    assert python(code, built("2x2"), tmp_path).stdout == "stopped\n"


@pytest.fixture
def shell(built, tmp_path):
    """Feeds the DuckDB program, in a folder laid out like the repository with data/3x3 built."""
    shutil.copytree(ROOT / "queries", tmp_path / "queries")
    shutil.copytree(built("3x3"), tmp_path / "data/3x3")
    return lambda script: in_duckdb_program(script, tmp_path)


@pytest.mark.parametrize("name", query_names())
def test_each_example_gives_the_same_rows_in_the_duckdb_program(shell, built, name):
    example = query_text(name).partition("-- Example:\n")[2].partition("\n\n")[0]
    script = re.sub(r"(?m)^--   ", "", example)
    variables = dict(re.findall(r"SET VARIABLE (\w+) = '?(.*?)'?;", script))
    rows, errors = shell(script + "\n")
    assert "Error" not in errors
    assert rows == ask(built("3x3"), name, **variables)


def test_the_manual_runs_in_the_duckdb_program(shell):
    blocks = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/queries.md").read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        rows, errors = shell(block)
        assert rows
        assert "Error" not in errors


@pytest.mark.parametrize("then", ["", ".read queries/setup.sql"])
def test_the_program_never_answers_from_the_previous_dataset(shell, then):
    reads = "".join(f".read queries/{name}.sql\n" for name in query_names())
    rows, errors = shell(
        f".bail off\n.read queries/setup.sql\nSET VARIABLE dataset = 'absent';\n{then}\n{reads}"
    )
    assert rows == []
    assert "Missing dataset: absent" in errors
