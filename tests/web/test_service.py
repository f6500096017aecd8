"""The hint service, over HTTP."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from http.client import HTTPConnection
from urllib.parse import urlencode

import jsonschema
import numpy as np
import pytest

import plain
import plain_blocks
import plain_tiles
import slidedb
from servers import explorer
from shell import records, run

FRIEND = "https://game.example"
KLOTSKI = {"board": "^11^/v11v/^<>^/v22v/2..2", "rules": "blocks"}
COLOURS = "1 1 1 1/2 2 2 2/3 3 3 3/4 4 4 0"
CROWD = {"board": "AABCD./AAEFG./HHIJ../K.L.M./.N.O../......", "rules": "blocks"}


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
    if "json" not in reply.headers["content-type"]:
        return body
    found = json.loads(body)
    if path.startswith("/api/"):
        published(address, path, status).validate(found)
    return found


@cache
def published(address, path, status):
    """The schema that `/docs` gives. Every reply in these tests is held to it."""
    openapi = get(address, "/openapi.json")
    described = openapi["paths"][path]["get"]["responses"][str(status)]
    schema = described["content"]["application/json"]["schema"]
    return jsonschema.Draft202012Validator(schema | {"components": openapi["components"]})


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


def check_against_twin(address, asked, cols, distances, count, twin):
    """Each route, by the twin's `printed`, `unprinted`, `key` and `neighbours`."""
    printed, unprinted, key, neighbours = twin
    layers = [list(distances.values()).count(at) for at in range(max(distances.values()) + 1)]
    lost = count - len(distances)
    assert get(address, "/api/histogram", **asked) == {"layers": layers, "unreachable": lost}
    dealt = get(address, "/api/sample", n=1, distance=len(layers) - 1, **asked)
    dealt += get(address, "/api/sample", n=1, unreachable=True, **asked) if lost else []
    assert [distances.get(key(unprinted(each["board"]))) for each in dealt] == [
        len(layers) - 1,
        *[None] * bool(lost),
    ]
    if len(layers) > 1:
        dealt.append(get(address, "/api/shuffle", **asked))
        assert distances[key(unprinted(dealt[-1]["board"]))] > 0
    for text in [asked["board"], *(each["board"] for each in dealt)]:
        board, query = unprinted(text), asked | {"board": text}
        assert sorted(board) == sorted(unprinted(asked["board"]))
        found = get(address, "/api/board", **query)
        assert get(address, "/api/board", **query | {"goal": found["goal"]}) == found
        assert (found["board"], found["distance"]) == (text, distances.get(key(board)))
        around = sorted(neighbours(board).items(), key=lambda m: distances.get(key(m[1]), 0))
        assert [(move["move"], move["board"], move["distance"]) for move in found["moves"]] == [
            (move, printed(to, cols), distances.get(key(to))) for move, to in around
        ]
        path = get(address, "/api/solve", **query)["moves"]
        for move in (path or "").split():
            board = neighbours(board)[move]
        assert found["distance"] == (None if path is None else len(path.split()))
        assert distances.get(key(board)) == (None if path is None else 0)


@pytest.mark.parametrize("seed", range(6))
def test_other_tiles_agree_with_the_twin(address, seed):
    goal, cols, metric = plain_tiles.random_puzzle(seed)
    every, names = plain_tiles.arrangements(goal), iter("mnopqrstuvwx")
    board = re.sub(r"\?", lambda _: next(names), every[len(every) // 3])
    asked = {"board": plain_tiles.printed(board, cols), "goal": plain_tiles.printed(goal, cols)}

    def unprinted(text):
        words = re.split("[ /]", text)
        return "".join(
            word if word == "#" else np.base_repr(int(word), 36) for word in words
        ).lower()

    twin = (
        plain_tiles.printed,
        unprinted,
        lambda board: plain_tiles.key(board, goal),
        lambda board: plain_tiles.neighbours(board, cols, metric),
    )
    distances = plain_tiles.search(goal, cols, metric)
    check_against_twin(address, asked | {"metric": metric}, cols, distances, len(every), twin)


@pytest.mark.parametrize("seed", range(4))
def test_blocks_and_cars_agree_with_the_twin(address, seed):
    board, goal, cols, rules, metric = plain_blocks.random_puzzle(seed)
    distances, every = plain_blocks.search(board, goal, cols, rules, metric)
    asked = {"board": plain_blocks.printed(board, cols), "goal": plain_blocks.printed(goal, cols)}
    twin = (
        plain_blocks.printed,
        lambda text: text.replace("/", ""),
        lambda board: plain_blocks.key(board, goal),
        lambda board: plain_blocks.neighbours(board, cols, rules, metric),
    )
    asked |= {"rules": rules, "metric": metric}
    check_against_twin(address, asked, cols, distances, len(every), twin)


def test_the_course_form_is_split_into_pieces(address):
    found = get(address, "/api/board", **KLOTSKI)
    assert (found["distance"], found["rules"]) == (81, "blocks")
    assert found["pieces"][:4] == [[0, 4], [1, 2, 5, 6], [3, 7], [8, 12]]
    assert sorted(get(address, "/api/shuffle", **KLOTSKI)["board"]) == sorted(KLOTSKI["board"])


def test_pieces_that_never_match_their_goal_are_lost(address):
    asked = {"board": "AAB/CCB", "rules": "cars"}
    found = get(address, "/api/board", **asked)
    assert (found["reachable"], found["moves"]) == (False, [])
    assert get(address, "/api/histogram", **asked) == {"layers": [], "unreachable": 1}
    assert get(address, "/api/sample", n=1, unreachable=True, **asked)[0]["board"] == "AAB/CCB"
    for path in ("/api/sample", "/api/shuffle"):
        assert "no arrangement" in get(address, path, 400, **asked)["plain"]


@pytest.mark.parametrize(
    "asked",
    [
        {"board": "BBCDEE/FGHIJK/.LAAM./..AA../..N.../PP..RR", "rules": "blocks"},
        pytest.param(
            {"board": "2 1 1 1/3 2 2 1/4 3 0 2/4 4 3 3", "goal": COLOURS}, marks=pytest.mark.more
        ),
    ],
)
def test_a_puzzle_with_no_table_is_searched_around_the_board(address, asked):
    assert get(address, "/api/histogram", **asked)["layers"] is None
    puzzle = {name: value for name, value in asked.items() if name != "board"}
    found = get(address, "/api/board", **asked)
    assert get(address, "/api/solve", **asked)["moves"].split() == list(
        slidedb.solve(**asked).moves
    )
    for move in found["moves"][0], found["moves"][-1]:
        assert move["distance"] == slidedb.solve(move["board"], **puzzle).distance
        assert (
            move["distance"]
            == get(address, "/api/board", board=move["board"], **puzzle)["distance"]
        )


@pytest.mark.more
def test_a_huge_layout_is_refused_and_holds_up_no_lookup(address):
    get(address, "/api/board", **KLOTSKI)
    with ThreadPoolExecutor(1) as pool:
        refusal = pool.submit(get, address, "/api/board", 400, **CROWD)
        assert get(address, "/api/board", **KLOTSKI)["distance"] == 81
        assert not refusal.done()
        assert "fewer gaps" in refusal.result()["plain"]


@pytest.mark.slow
def test_runs_of_tiles_have_their_distances_on_4x4(address):
    asked = {"size": "4x4", "metric": "multi"}
    (dealt,) = get(address, "/api/sample", distance=12, n=1, search=True, seed=1, **asked)
    found = get(address, "/api/board", board=dealt["board"], **asked)
    distances = [move["distance"] for move in found["moves"]]
    assert (found["distance"], distances[0], set(distances) - {11, 12, 13}) == (12, 11, set())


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


def test_a_hint_carries_on_the_path_of_the_last(address):
    # A fresh search finds 114 moves from here, and 115 from the next board.
    board, lengths = str(slidedb.shuffle("5x5", seed=1)), []
    for _ in range(3):
        found = get(address, "/api/board", board=board)
        board = found["moves"][0]["board"]
        lengths.append(found["upper_bound"])
    assert lengths == sorted(set(lengths), reverse=True)


def test_it_outlives_clients_that_hang_up(address):
    host, port = address.split(":")
    for path in ["/api/sample?n=1000", "/page/main.js", "/api/shuffle"] * 3:
        with socket.create_connection((host, int(port))) as client:
            client.sendall(f"GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n".encode() * 3)
        assert get(address, "/api/board", board="123456708")["distance"] == 1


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


@pytest.mark.parametrize(
    ("path", "query", "advice"),
    [
        ("board", {"board": "12305674"}, "put / between the rows"),
        ("board", {"board": "BAAC/BAAC/DFFE/DGHE/I..J"}, 'choose blocks in the "Rules" list'),
        ("board", {"board": "AAB/C..", "rules": "cars"}, 'choose blocks in the "Rules" list'),
        ("board", {"board": "AB/C.", "rules": "blocks"}, 'in the "Goal" box'),
        ("board", {"board": "0 1 2/3 4 5/6 7 -1"}, "write it as 0"),
        ("board", {"board": "1 0/0 1", "goal": "1 1/0 0", "metric": "multi"}, '"A move is"'),
        ("board", {"board": "1" * 9000}, "too long"),
        ("shuffle", {"rules": "cars"}, "paste a board"),
        ("shuffle", CROWD, "too many layouts"),
        ("sample", {"distance": 40}, "at most 31"),
        ("sample", KLOTSKI | {"distance": 500}, "choose a distance of at most"),
        ("sample", {"goal": COLOURS, "distance": 5}, '"Deal at random"'),
        ("sample", {"size": "4x4", "distance": 5}, '"Deal at random"'),
        ("sample", {"size": "5x5", "metric": "multi", "search": 1}, '"Deal at random"'),
        ("sample", {"size": "11x11", "search": 1}, '"Deal at random"'),
        ("sample", {"size": "5x5", "distance": 300, "search": 1}, "smaller distance"),
        pytest.param(
            "sample",
            {"size": "5x5", "distance": 150, "search": 1},
            "smaller distance",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_advice_is_such_as_its_reader_can_take(address, path, query, advice):
    refusal = get(address, f"/api/{path}", 400, **query)
    assert advice in refusal["plain"]
    assert not re.search("=|`|--|slidedb|dataset", refusal["plain"])
    route = get(address, "/openapi.json")["paths"][f"/api/{path}"]["get"]
    named = set(re.findall(r"(\w+)=", refusal["error"]))
    assert named <= {parameter["name"] for parameter in route["parameters"]}
    assert not re.search("`|--|slidedb", refusal["error"])


def test_the_docs_describe_the_real_replies_with_examples(address):
    openapi = get(address, "/openapi.json")
    for path, methods in openapi["paths"].items():
        responses = methods["get"]["responses"]
        assert list(responses) == ["200", "400", "403", "500", "503"]
        assert not published(address, path, 200).is_valid({"made up": 1})
        for status in (400, 403, 500, 503):
            example = responses[str(status)]["content"]["application/json"]["example"]
            published(address, path, status).validate(example)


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
