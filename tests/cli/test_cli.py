"""The commands, called in this process."""

import csv
import io
import os
import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import slidedb
from shell import records, run
from slidedb.cli.app import app

COMMANDS = [command.name for command in app.registered_commands]


def test_a_first_build_shows_its_findings_and_queries_that_work(tmp_path):
    done = run("build", "2x3", "--data", tmp_path / "my [data]")
    assert done.stderr == ""
    assert "360 reachable" in done.stdout
    suggestions = re.findall(r"^  slidedb (query .*)", done.stdout, re.MULTILINE)
    assert ["distance" in run(*shlex.split(line)).stdout for line in suggestions] == [True, True]


def test_count_and_info(built):
    assert records("count", "2x2")[-1] == {"distance": 6, "states": 1}
    (info,) = records("info", built("3x3"))
    assert (info["states"], round(info["mean_distance"], 4)) == (181_440, 21.9724)
    limited = built("4x4", max_depth=4)
    for done in (
        run("info", limited),
        run("verify", limited),
        run("count", "4x4", "--max-depth", 4),
    ):
        assert "only part of the puzzle" in done.stdout + done.stderr


def test_query_takes_a_name_a_file_or_sql(built, tmp_path):
    data = built("2x3", "first").parent
    (tmp_path / "mine.sql").write_text("SELECT getvariable('text') AS text")
    where, text = (
        ["--dataset", "2x3", "--goal", "first", "--data", data],
        "'); DROP VIEW states; --",
    )
    assert records("query", "islands", *where)[0]["reachable"] == 360
    assert records("query", tmp_path / "mine.sql", "--set", f"text={text}", *where) == [
        {"text": text}
    ]
    assert records("query", "SELECT 1; SELECT sum(1) AS n FROM states", *where) == [{"n": 360}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("build 1x5", "each side"),
        ("build big", "not a size"),
        ("build --goal lsat", "unknown goal"),
        ("build --goal 123450/678", "goal"),
        ("build 4x4", "10,461,394,944,000 states"),
        ("build 7x7 --max-depth 2", "at most 36"),
        ("build --max-depth -1", "0 or more"),
        ("build --encoding tiny", "unknown encoding"),
        ("build --threads 0", "at least 1"),
        ("build --data file/below", "cannot write"),
        ("count 2x8", "TB of disk"),
        ("query distance", "slidedb build 3x3"),
        (
            "query distance --dataset 3x4-first-multi",
            "slidedb build 3x4 --goal first --metric multi",
        ),
        ("query distanse --dataset {}", "no query is named"),
        ("query missing.sql --dataset {}", "no file"),
        ("query 'SELEC 1' --dataset {}", "syntax error"),
        ("query 'SELECT INTERVAL 1 DAY' --output x.parquet --dataset {}", "Parquet cannot"),
        ("count 2x2 --output {}/manifest.json", "belongs to a dataset"),
        ("count 2x2 --output {}/states/more.parquet", "belongs to a dataset"),
        ("query distance --set board --dataset {}", "name=value"),
        ("query distance --set board=112345 --dataset {}", "112345"),
        ("check 12305674", "--size"),
        ("check", "give a board"),
        ("check --fiel x", "no such option"),
        ("check --file nowhere", "No such file"),
        ("check --file file", "no boards"),
        ("solve '1 2 3/4 5 5/7 8 0'", "5 appears twice and 6 is missing"),
        ("solve 123456780 --moves sideways", "blank, tile, number"),
        ("solve 123456780 --dataset {}", "2x3"),
        ("sample 3x4", "slidedb build 3x4"),
        ("shuffle 101x2", "100"),
        ("verify", "no dataset"),
    ],
)
def test_bad_input_gets_a_short_message_and_status_2(line, cause, built, tmp_path):
    (tmp_path / "file").touch()
    done = run(*shlex.split(line.format(built("2x3"))), status=2, cwd=tmp_path)
    assert cause in done.stderr
    assert len(done.stderr) < 400
    assert done.stdout == ""


def test_statuses_and_bad_lines_in_a_batch():
    run("check", *["1", "2", "3", "4", "5", "6", "7", "8", "-1"])
    assert "--goal spiral" in run("solve", "134802765", status=1).stdout
    boards = "123456708\n123456870\n112345678\n123456078\n"
    good, swapped, bad, last = records("solve", "--file", "-", input=boards, status=2)
    assert (good["moves"], swapped["reachable"], last["moves"]) == ("R", False, "R R")
    assert (bad["line"], bad["error"]) == (3, "1 appears twice and the blank is missing")


def test_each_unreachable_board_gets_its_own_reason_among_other_entries():
    rows = ["123456870,last", "11,last", "123456708,last", "123456780,spiral", "1 2/3 0,2 1/3 0"]
    boards = "\n".join(["board,goal", *rows, ""])
    solved = run("solve", "--file", "-", "--show", input=boards, status=2).stdout
    checked = run("check", "--file", "-", input=boards, status=2).stdout
    reasons = re.findall(r"^.*# unreachable\n(?:#   .*\n)+", checked, re.MULTILINE)
    assert len(reasons) == 3
    assert all(reason in solved for reason in reasons)


@pytest.mark.parametrize(("depth", "is_partial"), [(5, True), (6, False), (7, False)])
def test_count_says_so_only_where_the_limit_leaves_states_out(depth, is_partial):
    assert ("only part" in run("count", "2x2", "--max-depth", depth).stderr) == is_partial


def test_other_columns_pass_through_to_text():
    for command in ("check", "solve"):
        assert "#   id: 7" in run(command, "--file", "-", input="id,board\n7,1203\n").stdout


def test_a_timeout_gives_the_bound_and_no_path():
    (record,) = records("solve", slidedb.shuffle("8x8", seed=1), "--timeout", 0, status=2)
    assert (record["reachable"], record["distance"], record["moves"]) == (True, None, None)
    assert record["lower_bound"] > 100


def test_solve_text_says_which_way_letters_point_and_draws():
    text = run("solve", "123456078", "--show", "--all", "--moves", "tile").stdout
    for expected in ("the way the tile travels", "2 moves: L L", "1 optimal solution", "7 . 8"):
        assert expected in text


@pytest.mark.parametrize(
    "extension",
    [
        "csv",
        pytest.param("txt", marks=pytest.mark.more),
        pytest.param("jsonl", marks=pytest.mark.more),
        pytest.param("parquet", marks=pytest.mark.more),
    ],
)
def test_each_command_feeds_the_others(extension, tmp_path):
    """A flat size, a goal with no name and both move options must all survive every hop."""
    puzzle = ["--goal", "0 2 1 3/4 5 6 7"]
    moves = ["--metric", "multi", "--moves", "tile"]
    sample, dealt, checked, solved, graded = (tmp_path / f"{n}.{extension}" for n in "abcde")
    run("sample", "2x4", "--seed", 1, *puzzle, *moves, "--output", sample)
    expected = records("sample", "2x4", "--seed", 1, *puzzle, *moves)
    run("solve", "--file", sample, "--output", solved)
    run("grade", "--file", sample if extension == "txt" else solved, "--output", graded)
    again = records("solve", "--file", graded)
    assert [{name: row[name] for name in expected[0]} for row in again] == expected
    assert {row["verdict"] for row in records("grade", "--file", graded)} == {"optimal"}

    run("shuffle", "2x4", "-n", 5, "--seed", 1, *puzzle, "--output", dealt)
    run("check", "--file", dealt, "--output", checked)
    boards = records("shuffle", "2x4", "-n", 5, "--seed", 1, *puzzle)
    assert [
        {name: row[name] for name in boards[0]} for row in records("solve", "--file", checked)
    ] == boards


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet", "txt"])
def test_query_output_feeds_the_others(extension, built, tmp_path):
    path = tmp_path / f"hardest.{extension}"
    run("query", "hardest", "--dataset", built("3x2", "first", "multi"), "--output", path)
    assert {row["distance"] for row in records("solve", "--file", path)} == {20}


def test_parquet_holds_keys_and_csv_holds_printed_boards(tmp_path):
    run("check", "012345678", "--output", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["board"].to_pylist() == ["012345678"]
    assert "\n0 1 2/3 4 5/6 7 8," in run("check", "012345678", "--format", "csv").stdout


def test_echoed_text_is_no_formula_and_the_input_is_safe(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(text := "board,name\n123456780,=1+1\n@SUM(A1),x\n")
    output = run("check", "--file", source, "--format", "csv", status=2).stdout
    assert not any(
        cell[:1] in tuple("=+@") for row in csv.reader(io.StringIO(output)) for cell in row
    )
    assert "also the input" in run("check", "--file", source, "--output", source, status=2).stderr
    assert source.read_text() == text


def test_grading_wrong_answers_is_a_success():
    answers = "board,moves\n123456078,L L\n123456078,R R\n123456870,unsolvable\n"
    text = run("grade", "--file", "-", input=answers).stdout
    assert re.search(r"\b2 +2 +1 +1 +50.0%", text)
    assert "directions reversed: 1" in text


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = run(command, "--help").stdout
    assert re.search(rf"Examples?:\n(.*\|\n)?.*slidedb {command}", text)
    assert max(map(len, text.splitlines())) <= 80


def test_help_groups_the_commands_as_the_manual_does(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = run("--help").stdout
    shown = {
        job: re.findall(r"^  (\S+) ", rows, re.MULTILINE)
        for job, rows in re.findall(r"^(\w.*):\n((?:  .*\n)+)", text, re.MULTILINE)
        if job != "Options"
    }
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    documented = {
        section.partition("\n")[0]: re.findall(r"^\| `([\w-]+)", section, re.MULTILINE)
        for section in manual.split("\n## ")
        if "\n| Command |" in section
    }
    assert list(shown.items()) == list(documented.items())
    assert [name for names in shown.values() for name in names] == COMMANDS
    for name in COMMANDS:  # a whole sentence, on one line
        assert re.search(rf"^  {name} +[A-Z].*[^.]\.$", text, re.MULTILINE)
    assert max(map(len, text.splitlines())) <= 80


def test_version_and_completion():
    assert run("--version").stdout == f"slidedb {slidedb.__version__}\n"
    words = {"_SLIDEDB_COMPLETE": "complete_bash", "COMP_WORDS": "slidedb so", "COMP_CWORD": "1"}
    assert run(env={**os.environ, **words}).stdout.split() == ["solve"]
