"""Datasets at a URL, and reading no more than is needed."""

import os
import pickle
import random
import shutil
from pathlib import Path

import pytest

import slidedb
from planting import PART
from servers import s3_bucket, serving
from shell import records, run, spawn


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return slidedb.build("2x5", encoding="compact", data=tmp_path_factory.mktemp("site")).path


def test_everything_works_from_a_web_server(folder):
    local = slidedb.open(folder)
    board = local.query("hardest")["board"][0].as_py()
    with serving(folder.parent) as server:
        db = pickle.loads(pickle.dumps(slidedb.open(f"{server.url}/2x5")))
        assert (db.path, db.distance(board)) == (f"{server.url}/2x5", 55)
        assert db.query("distance", board=board)["distance"].to_pylist() == [55]
        assert server.sent < db.bytes / 4
        assert slidedb.solve(board, dataset=db) == local.solve(board)
        assert db.sample(5, seed=1) == local.sample(5, seed=1)
        assert db.query("histogram") == local.query("histogram")
        assert records("info", "2x5", "--data", server.url)[0]["states"] == db.states
        assert "ok, states proven" in run("verify", f"{server.url}/2x5/").stdout
        server.requests.clear()
        solved = spawn("solve", board, "--size", "2x5", "--data", server.url)  # with no cache
        assert "55 moves" in solved.stdout
        assert any(".parquet" in path for path, _ in server.requests)
        assert "can only be read" in run("build", "--data", server.url, status=2).stderr


def test_a_dataset_of_the_first_release_opens_from_a_server():
    with serving(Path(__file__).parents[1] / "fixtures/format-1/compact") as server:
        db = slidedb.open("3x2-multi", data=server.url)
        assert (db.distance("123405"), len(db.sql("FROM states"))) == (1, 360)


@pytest.mark.more
def test_an_object_store(folder):
    with s3_bucket(folder) as settings:
        env = os.environ | settings
        assert records("info", "--data", "s3://bucket", env=env)[0]["path"] == "s3://bucket/2x5"
        found = records("query", "hardest", "--dataset", "s3://bucket/2x5", env=env)
        assert (
            records("solve", found[0]["board"], "--dataset", "s3://bucket/2x5", env=env)[0][
                "distance"
            ]
            == 55
        )
        assert "no dataset" in run("info", "s3://bucket/3x3", env=env, status=2).stderr


def test_a_server_that_ignores_ranges_sends_each_part_once(folder):
    with serving(folder.parent, "no ranges") as server:
        db = slidedb.open("2x5", data=server.url)
        assert db.sample(5, seed=1) == slidedb.open(folder).sample(5, seed=1)
        assert db.query("histogram")["states"].to_pylist() == list(db.layers)
        assert server.sent < 1.1 * db.bytes


@pytest.mark.parametrize(
    ("mood", "cause"),
    [
        ("slow", "no answer came in 0.5 seconds"),
        (404, "it is missing"),
        (500, "status 500"),
        ("flips", "checksum"),
        ("down", "cannot be reached"),
    ],
)
def test_a_bad_server_gets_a_clear_error_with_no_secret(folder, mood, cause, monkeypatch):
    monkeypatch.setenv("SLIDEDB_TIMEOUT", "0.5")
    with serving(folder.parent, mood) as server:
        url = server.url.replace("//", "//me:secret@") + "/2x5?token=secret"
        if mood == "down":
            server.shutdown()
            server.server_close()
        for ask in (lambda db: db.distance("1234567809"), lambda db: db.query("histogram")):
            with pytest.raises(slidedb.DatasetError, match=cause) as caught:
                ask(slidedb.open(url))
            assert "secret" not in str(caught.value)
        done = run("verify", url, status=1 if mood in (404, "flips") else 2)
        assert "secret" not in done.stdout + done.stderr
        assert all(path.endswith("?token=secret") and login for path, login in server.requests)


@pytest.mark.parametrize("encoding", ["compact", "portable"])
def test_a_flipped_bit_anywhere_never_becomes_an_answer(encoding, tmp_path):
    sound = slidedb.build("3x3", encoding=encoding, data=tmp_path / "sound")
    sql = "SELECT sum(hash(s)) FROM states AS s"
    questions = [lambda db: db.solve("867254301"), lambda db: db.sql(sql)]
    expected, contents = [ask(sound) for ask in questions], (sound.path / PART).read_bytes()
    refusals = []
    for at in [0, len(contents) - 9, *random.Random(1).sample(range(len(contents)), 8)]:
        copy = shutil.copytree(sound.path, tmp_path / str(at))
        (copy / PART).write_bytes(contents[:at] + bytes([contents[at] ^ 2]) + contents[at + 1 :])
        for number, ask in enumerate(questions):
            try:
                assert ask(slidedb.open(copy)) == expected[number]
            except slidedb.DamagedDatasetError:
                refusals.append(number)
    assert refusals.count(0) < refusals.count(1)  # a lookup reads less


@pytest.mark.slow
def test_twelve_cells_need_few_bytes(built):
    with serving(built("3x4").parent) as server:
        where = "--dataset", f"{server.url}/3x4"
        assert records("solve", "032187654ba9", *where)[0]["distance"] == 53
        solving, server.sent = server.sent, 0
        assert (
            records("query", "distance", "--set", "board=032187654ba9", *where)[0]["distance"] == 53
        )
        assert (solving < 15e6, server.sent < 5e6) == (True, True)
