"""The hint service, over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

import plain
import slidedb
from servers import explorer
from shell import records, run

FRIEND = "https://game.example"


@pytest.fixture(scope="module")
def address():
    with explorer("--allow-origin", FRIEND) as url:
        yield url.removeprefix("http://")


def get(address, path, status=200, headers=None, **query):
    connection = HTTPConnection(address, timeout=100)
    connection.request("GET", f"{path}?{urlencode(query)}", headers=headers or {})
    reply = connection.getresponse()
    body = reply.read().decode()
    connection.close()
    assert reply.status == status, body
    return json.loads(body) if "json" in reply.headers["content-type"] else body


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_every_move_has_its_true_value_best_first(address, metric):
    distances = plain.search((0, 1, 2, 3, 4, 5), 3, metric)
    for board in list(distances)[::17]:
        found = get(
            address, "/api/board", board=plain.key(board), size="2x3", goal="first", metric=metric
        )
        around = sorted(plain.neighbours(board, 3, metric).items(), key=lambda m: distances[m[1]])
        assert found["distance"] == distances[board]
        assert found["moves"] == [
            {
                "move": move,
                "tile": board[to.index(0)],
                "board": plain.printed(to, 3),
                "distance": distances[to],
            }
            for move, to in around
        ]


def test_the_solver_values_moves_as_a_table_does(built):
    db = slidedb.open(built("4x4", max_depth=9))
    for board in db.sample(5, distance=7, seed=1)["board"].to_pylist():
        assert slidedb.explore(board) == slidedb.explore(board, dataset=db)


def test_records_are_those_of_the_commands(address):
    assert (
        get(address, "/api/solve", board="867254301", fast="") == records("solve", "867254301")[0]
    )
    expected = records("sample", "2x3", "--distance", 9, "-n", 3, "--seed", 1)
    assert get(address, "/api/sample", size="2x3", distance=9, n=3, seed=1) == expected
    lost = get(address, "/api/board", board="123456870", goal="", size="", metric="")
    assert (lost["reachable"], lost["fix"], "1 inversion" in lost["reason"]) == (
        False,
        "1 2 3/4 5 6/7 8 0",
        True,
    )


def test_a_hard_board_gets_bounds(address):
    board = str(slidedb.shuffle("6x6", seed=1))
    with ThreadPoolExecutor(3) as pool:
        asked = [("/api/board", ""), ("/api/solve", ""), ("/api/solve", "true")]
        position, strict, fast = pool.map(
            lambda a: get(address, a[0], board=board, fast=a[1]), asked
        )
    assert (position["distance"], strict["distance"], strict["moves"], fast["optimal"]) == (
        None,
        None,
        None,
        False,
    )
    assert (
        strict["lower_bound"] == position["lower_bound"] < position["upper_bound"] == fast["length"]
    )
    assert position["moves"][0]["move"] == fast["moves"][0]


@pytest.mark.parametrize(
    ("path", "query", "cause"),
    [
        ("board", {}, "board"),
        ("board", {"board": "12305674"}, "pass size="),
        ("board", {"board": "1230", "goal": "../../etc"}, "unknown goal"),
        ("solve", {"board": "1" * 9000}, "8000"),
        ("sample", {"size": "100x100"}, "400 cells"),
        ("sample", {"n": 10**6}, "1000"),
        ("sample", {"n": 11, "search": 1}, "at most 10"),
        ("sample", {"distance": 40}, "farthest are at 31"),
    ],
)
def test_bad_input_is_status_400_with_the_cause(address, path, query, cause):
    assert cause in get(address, f"/api/{path}", 400, **query)["error"]


def test_it_is_safe_by_default(address):
    assert address.startswith("127.0.0.1:")
    assert "localhost" in get(address, "/", 400, {"Host": "evil.example"})["error"]
    assert (
        "--allow-origin"
        in get(address, "/api/shuffle", 403, {"Origin": "https://evil.example"})["error"]
    )
    assert "board" in get(address, "/api/shuffle", 200, {"Origin": FRIEND})
    assert "https://" not in get(address, "/docs")
    assert "/api/board" in get(address, "/openapi.json")["paths"]
    assert "is in use" in run("serve", "--port", address.partition(":")[2], status=2).stderr


def test_what_cannot_be_exported_is_refused(tmp_path):
    for arguments, cause in (
        (["3x4"], "10 cells"),
        (["--output", "x.txt"], ".html"),
        (["--metric", "multi"], "single"),
    ):
        assert cause in run("export", *arguments, status=2, cwd=tmp_path).stderr
    run("export", "--output", "hints.js", cwd=tmp_path)
    assert [(path.name, path.stat().st_size < 80_000) for path in tmp_path.iterdir()] == [
        ("hints.js", True)
    ]
