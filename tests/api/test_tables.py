"""Tables in and out of Python: every kind of source gives the command's answers."""

import copy
import os
import pickle
import random
import signal
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import plain
import slidedb
from shell import run
from slidedb.dataset.folder import Folder

GOAL = (1, 2, 3, 4, 5, 0)
TRUTH = plain.search(GOAL, 3)
BOARDS = [tuple(random.Random(seed).sample(range(6), 6)) for seed in range(200)]
KEYS = [plain.key(board) for board in BOARDS]
CELLS = {f"c{at}": [board[at] for board in BOARDS] for at in range(6)}
SOURCES = {
    "keys": KEYS,
    "tuples": BOARDS,
    "array": np.array(BOARDS),
    "floats": np.array(BOARDS, float),
    "grids": np.array(BOARDS, np.uint8).reshape(-1, 2, 3),
    "array of text": np.array(KEYS),
    "rows": [{"Board": plain.printed(board, 3)} for board in BOARDS],
    "mapping": {"board": KEYS},
    "arrow table": pa.table({"board": pa.array(KEYS).dictionary_encode()}),
    "arrow batch": pa.record_batch({"board": pa.array(KEYS, pa.large_string())}),
    "arrow lists": pa.array(BOARDS),
    "arrow chunks": pa.chunked_array([KEYS[:7], KEYS[7:]]),
    "arrow scalars": list(pa.array(KEYS)),
    "pandas": pd.DataFrame({"board": KEYS}),
    "pandas series": pd.Series(KEYS, name="puzzle"),
    "pandas of objects": pd.DataFrame({"board": [KEYS[0], *map(np.array, BOARDS[1:])]}),
    "pandas cells": pd.DataFrame(CELLS),
    "pandas of an array": pd.DataFrame(np.array(BOARDS)),
    "polars": pl.DataFrame({"board": KEYS}),
    "polars series": pl.Series(KEYS),
    "polars lists": pl.DataFrame({"board": BOARDS}),
    "polars cells": pl.DataFrame(CELLS),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_kind_of_source(name):
    table = slidedb.solve_table(SOURCES[name], size="2x3")
    assert table["board"].to_pylist() == KEYS
    assert table["distance"].to_pylist() == [TRUTH.get(board) for board in BOARDS]
    for board, moves in zip(BOARDS, table["moves"].to_pylist(), strict=True):
        assert moves is None or plain.play(board, 3, moves.split()) == GOAL
    assert slidedb.check_table(SOURCES[name], size="2x3")["reachable"] == table["reachable"]
    assert slidedb.audit(SOURCES[name], size="2x3").malformed == 0


@pytest.mark.parametrize("command", ["check", "solve", "grade"])
def test_the_functions_give_the_commands_parquet(command, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(
        "who,board,goal,metric,moves\na,123456078,,multi,R2\nb,1 0/2 3,first,,L\nc,112,,,\n"
    )
    run(command, "--file", source, "--output", tmp_path / "out.parquet", status=2)
    function = getattr(slidedb, f"{command}_table")
    assert function(source) == pq.read_table(tmp_path / "out.parquet")
    assert function(slidedb.read_boards(source)) == function(source)
    assert function(source)["line"].to_pylist() == [None, None, 4]


def test_rows_have_their_own_settings_and_columns():
    frame = pd.DataFrame(
        {
            "board": ["123456078", [[1, 0], [2, 3]], "123405", {"no": "board"}, None],
            "goal": [None, slidedb.parse_board("0123"), None, None, None],
            "size": [None, None, (3, 2), None, None],
            "convention": ["tile", None, "number", None, None],
            "score": [0.5, 1, 2, 3, 4],
        },
        index=pd.Index(list("vwxyz"), name="who"),
    )
    table = slidedb.solve_table(frame).to_pydict()
    assert table["moves"] == ["L L", "L", "5", None, None]
    assert (table["who"], table["score"]) == (list("vwxyz"), [0.5, 1, 2, 3, 4])
    assert table["line"] == [None, None, None, 4, 5]


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_fair_deal_in_a_frame_is_fair(convert):
    deck = slidedb.shuffles(seed=1)
    assert slidedb.audit(convert({"board": [next(deck).key for _ in range(500)]})).verdict == "fair"


def test_our_own_sample_scores_full_marks():
    table = slidedb.sample(n=50, seed=1)
    grades = list(slidedb.grade_many(zip(table["board"], table["moves"], strict=True)))
    assert {grade.verdict for grade in grades} == {"optimal"}
    assert slidedb.accuracy(slidedb.grade_table(table)) == slidedb.accuracy(grades)


def test_one_bad_item_ends_no_batch():
    junk = [None, 3.5, object(), {1: 2}, [[[[1]]]], 10**5000, b"\xff", "\ud800", np.zeros((2, 2))]
    answers = list(slidedb.solve_many([*junk, "123456708"]))
    assert all(isinstance(answer, slidedb.InputError) for answer in answers[:-1])
    assert answers[-1].moves == ("R",)
    pairs = [*junk, *[("123456708", item) for item in junk], ("123456708", "R")]
    grades = list(slidedb.grade_many(pairs))
    assert [getattr(grade, "correct", False) for grade in grades] == [False] * 18 + [True]


@pytest.mark.parametrize(
    "call",
    [
        lambda: slidedb.solve("123456708", timeout="1"),
        lambda: slidedb.solve("123456708", dataset=3),
        lambda: slidedb.solve("123456708", all_paths="no"),
        lambda: slidedb.solve("123456708", metric=1),
        lambda: slidedb.solve_table(7),
        lambda: slidedb.solve_table({"board": "123456708"}),
        lambda: slidedb.solve_table(pd.DataFrame({"state": ["123456708"]})),
        lambda: slidedb.sample(n=2.5),
        lambda: slidedb.sample(n=None),
        lambda: slidedb.shuffle(seed="1"),
        lambda: slidedb.count("2x2", threads="2"),
        lambda: slidedb.build("2x2", data=3),
        lambda: slidedb.open(None),
        lambda: slidedb.verify([]),
        lambda: slidedb.heuristic(sql=1),
        lambda: slidedb.accuracy(None),
        lambda: slidedb.write([1], "a.csv"),
        lambda: slidedb.write(pa.table({"a": [1]}), None),
    ],
)
def test_a_wrong_type_is_an_input_error(call):
    with pytest.raises(slidedb.InputError):
        call()


def test_python_hears_of_keywords_and_the_shell_of_flags():
    with pytest.raises(slidedb.InputError, match=r"pass `size=`$"):
        slidedb.solve("12305674")
    assert "pass --size" in run("solve", "12305674", status=2).stderr
    with pytest.raises(slidedb.MissingDatasetError, match=r'slidedb.build\("2x4", goal="first"'):
        slidedb.open("2x4-first")


def test_a_dataset_pickles(built):
    db = slidedb.open(built("2x3"))
    assert db.distance("412503") == 5
    assert len(pickle.dumps(db)) < 5000
    for other in (pickle.loads(pickle.dumps(db)), copy.deepcopy(db)):
        assert (other.distance("412503"), other.layers) == (5, db.layers)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_child_forked_during_a_lookup_answers(copied, monkeypatch):
    db, parent, read_part = slidedb.open(copied("2x3")), os.getpid(), Folder.read
    inside, forked = threading.Event(), threading.Event()

    def slow_read(*arguments):
        if os.getpid() == parent:
            inside.set()
            forked.wait()
        return read_part(*arguments)

    monkeypatch.setattr(Folder, "read", slow_read)
    lookup = threading.Thread(target=db.distance, args=["412503"])
    lookup.start()
    inside.wait()
    if not (child := os.fork()):
        signal.alarm(30)
        os._exit(db.distance("412503"))
    forked.set()
    lookup.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5


def test_sql_joins_the_users_own_table(built):
    import pandas
    import polars

    db, mine = slidedb.open(built("2x3")), {"board": ["123405", "213450"], "who": ["Ann", "Bo"]}
    for frame in (pandas.DataFrame(mine), polars.DataFrame(mine), pa.table(mine)):
        found = db.sql("SELECT who, distance FROM mine JOIN states USING (board)", mine=frame)
        assert found.to_pylist() == [{"who": "Ann", "distance": 1}]
    with pytest.raises(slidedb.InputError, match="another name"):
        db.sql("FROM states", states=frame)


def test_a_query_streams(built):
    endless = slidedb.open(built("2x2")).sql_batches("FROM range(1e15::BIGINT)")
    assert next(endless)[0][5].as_py() == 5
    endless.close()


def test_sql_files_are_copied_and_edits_are_kept(tmp_path):
    (setup, *queries) = slidedb.sql_files(tmp_path / "q")
    assert (setup.name, "path.sql" in [path.name for path in queries]) == ("setup.sql", True)
    queries[0].write_text("-- mine")
    with pytest.raises(slidedb.InputError, match="differs from ours"):
        slidedb.sql_files(tmp_path / "q")
    assert slidedb.sql_files(tmp_path / "q", force=True)[1].read_text() != "-- mine"
