"""Sliding blocks and cars, against published figures and a twin."""

import random

import numpy as np
import pyarrow.parquet as pq
import pytest

import plain_blocks as twin
import published
import slidedb
from shell import records, run
from slidedb.puzzle import piece_moves
from slidedb.puzzle.board import Size
from slidedb.puzzle.kinds import puzzle_of, stored_goal

KLOTSKI = "BAAC/BAAC/DFFE/DGHE/I..J"
RUSH_HOUR = "GBBoLoGHIoLMGHIAAMCCCKoMooJKDDEEJFFo"
KNOWN = [
    ("blocks", KLOTSKI, None, 25_955, 116, 81),
    ("blocks", "AABB/AACC/DE../FGHH/FGII", "..../..../..../AA../AA..", 1_398, 83, 59),
    ("cars", RUSH_HOUR, None, 4_780, 81, 51),
]


def island_of(db, board):
    key = slidedb.solve(board, dataset=db).board  # in the user's marks
    keys = pq.read_table(db.path / "states", columns=["board", "island"]).to_pydict()
    own = keys["island"][keys["board"].index(twin.key(key.key, db.goal.key))]
    return keys["island"].count(own)


@pytest.mark.parametrize(("rules", "board", "goal", "island", "single", "piece"), KNOWN)
def test_known_puzzles(rules, board, goal, island, single, piece, tmp_path):
    for metric, distance in ((None, piece), ("single", single)):
        solution = slidedb.solve(board, goal, rules=rules, metric=metric)
        assert solution.distance == distance
        graded = slidedb.grade(board, solution, goal, rules=rules, metric=metric)
        assert graded.verdict == "optimal"
    db = slidedb.build(board=board, goal=goal or "last", rules=rules, data=tmp_path)
    assert (db.metric, db.distance(board), island_of(db, board)) == ("piece", piece, island)
    assert db.solve(board) == slidedb.solve(board, goal, rules=rules)


def test_klotski_as_a_whole(tmp_path):
    db = slidedb.build(board=KLOTSKI, rules="blocks", metric="single", data=tmp_path)
    assert (db.arrangements, db.layers[0], db.states) == (65_880, 6_795, 53_954)
    assert len(db.layers) - 1 == 126
    assert pq.read_table(db.path / "unreachable").num_rows == 65_880 - 53_954


@pytest.mark.parametrize("step", [25, pytest.param(1, marks=pytest.mark.more)])
@pytest.mark.parametrize(("name", "rules"), [("rush_hour", "cars"), ("huarong_dao", "blocks")])
def test_published_distances(name, rules, step):
    rows = published.read(name)[::step]
    solved = slidedb.solve_table([row["board"] for row in rows], rules=rules)
    assert solved["distance"].to_pylist() == [int(row["distance"]) for row in rows]
    assert set(slidedb.grade_table(solved[:60])["verdict"].to_pylist()) == {"optimal"}


@pytest.mark.parametrize("step", [100, pytest.param(1, marks=pytest.mark.slow)])
def test_published_islands(step, tmp_path):
    for row in published.read("rush_hour")[::step]:
        db = slidedb.build(board=row["board"], rules="cars", data=tmp_path)
        assert island_of(db, row["board"]) == int(row["island_states"])


@pytest.mark.parametrize("seed", range(32))
def test_every_row_and_path_equals_the_twin(seed, tmp_path):
    board, goal, cols, rules, metric = twin.random_puzzle(seed)
    asked = {"goal": twin.printed(goal, cols), "rules": rules, "metric": metric}
    encoding = ("portable", "compact")[seed // 4 % 2]
    db = slidedb.build(board=twin.printed(board, cols), data=tmp_path, encoding=encoding, **asked)
    states, unreachable = twin.rows(board, goal, cols, rules, metric)
    assert pq.read_table(db.path / "states").to_pylist() == states
    assert pq.read_table(db.path / "unreachable").to_pylist() == unreachable

    distances, _ = twin.search(board, goal, cols, rules, metric)
    spare = [mark for mark in "qrstuvw" if mark not in goal]
    own = str.maketrans(twin.LETTERS[:7], "".join([*twin.marks(goal), *spare][:7]))
    keys = random.Random(seed).sample(twin.arrangements(board, goal, cols, rules), 3)
    for start in [board, *(key.translate(own) for key in keys)]:
        written = [twin.printed(start, cols)]
        searched = slidedb.solve_table(written, extras="optimal_moves", **asked)
        assert (
            slidedb.solve_table(written, extras="optimal_moves", data=tmp_path, **asked) == searched
        )
        (row,) = searched.to_pylist()
        assert (row["board"], row["distance"]) == (start, distances.get(twin.key(start, goal)))
        if row["reachable"]:
            moves = twin.nearer(start, goal, cols, rules, metric, distances)
            assert row["optimal_moves"].split() == list(moves)
            for move in row["moves"].split():
                moves = twin.nearer(start, goal, cols, rules, metric, distances)
                first, start = next(iter(moves.items()))
                assert move == first
            assert slidedb.grade_table(searched)["verdict"].to_pylist() == ["optimal"]


def test_moves_on_an_open_board_equal_the_twin(monkeypatch):
    """With so many routes that a piece and its route pass 16 bits, in several batches."""
    monkeypatch.setattr(piece_moves, "_BATCH", 1000)
    dice, goal = random.Random(0), "A" + "." * 63
    keys = ["".join(dice.sample("Amnopqrstuvw" + "." * 52, 64)) for _ in range(6)]
    puzzle = puzzle_of(stored_goal("blocks", Size(8, 8), goal, "ABCDEFGHIJKL" + "." * 52), "piece")
    boards = puzzle.boards_of_keys(np.array(keys, "S"))
    steps = puzzle.steps(boards)
    words = puzzle.move_words(boards[steps.rows], steps.codes)
    expected = [move for key in keys for move in twin.neighbours(key, 8, "blocks", "piece")]
    assert [words.texts[at] for at in words.chosen] == expected


def test_states_that_need_more_than_a_word():
    board = "AB.CD/E#F#G/HH.II/J#K#L/MN.OP"
    goal = "..A../.#.#./...../.#.#./....."
    wide = "A" + "." * 7 + "/BB....CC/DD....EE/F......G/F......G/H......I/J......K/LLL..MMM"
    assert slidedb.solve(wide, ".......A" + "/........" * 7, rules="blocks").moves == ("A:RRRRRRR",)
    solution = slidedb.solve(board, goal, rules="blocks", metric="single")
    assert twin.is_goal(solution.boards[-1].key, goal.replace("/", ""))


@pytest.mark.parametrize(
    ("rules", "board", "printed"),
    [
        ("blocks", "BAAC\nBAAC\nDFFE\nDGHE\nI__J  # the classic", KLOTSKI),
        ("blocks", "B A A C/B A A C/D F F E/D G H E/I 0 0 J", KLOTSKI),
        ("blocks", [list(row) for row in KLOTSKI.split("/")], KLOTSKI),
        ("blocks", "^11^/v11v/^<>^/v22v/2..2", "^11^/v11v/^<>^/v22v/2..2"),
        ("blocks", "#AA#\n#AA.\n=..x", "#AA#/#AA./#..#"),
        ("blocks", "aAAb/aAAb/....", "aAAb/aAAb/...."),
        ("cars", "60 IBBxooIooLDDJAALooJoKEEMFFKooMGGHHHM 2332", None),
    ],
)
def test_boards_as_published(rules, board, printed):
    solution = slidedb.solve(board, rules=rules)
    assert str(solution.board) == (printed or "IBB#../I..LDD/JAAL../J.KEEM/FFK..M/GGHHHM")
    assert slidedb.grade(board, str(solution).partition(": ")[2], rules=rules).verdict == "optimal"


def test_the_course_form_names_its_pieces_by_cell():
    solution = slidedb.solve("^11^/v11v/^<>^/v22v/2..2", rules="blocks")
    assert solution.distance == 81
    assert {move[0] for move in solution.moves} == {"1", "r"}
    assert str(solution.boards[-1]).count("<>") == 1


@pytest.mark.parametrize(
    ("moves", "metric", "verdict"),
    [
        ("B:D X:RR", "piece", "optimal"),
        ("B+1, X+2", "piece", "optimal"),
        ("B:D X:R X:R", "piece", "longer"),
        ("B:D X:RR", "single", "optimal"),
        ("r1c3:D r1c1:R2", "piece", "optimal"),
        ("X+1", "piece", "illegal"),
        ("B:L", "piece", "illegal"),
        ("b:D", "piece", "illegal"),
        ("B-1", "piece", "illegal"),
    ],
)
def test_moves_of_cars(moves, metric, verdict):
    assert slidedb.grade("XXB./..B./AA..", moves, rules="cars", metric=metric).verdict == verdict


@pytest.mark.parametrize(
    ("board", "options", "cause"),
    [
        (KLOTSKI, [], "pass --rules blocks"),
        (RUSH_HOUR, [], "pass --rules cars"),
        ("AAB/AA./B..", ["--rules", "blocks"], "B is in two parts"),
        ("AAB/.BB/...", ["--rules", "cars"], "car B is not straight"),
        ("AAB/.../...", ["--rules", "cars"], "car B has one cell"),
        ("A../A../BB.", ["--rules", "cars"], "is upright"),
        ("AAx/.../BB.", ["--rules", "cars"], "a wall keeps the target car"),
        ("BB./.../CC.", ["--rules", "cars"], "no car is X or A"),
        ("AABB/..../....", ["--rules", "blocks"], "no one block is the largest"),
        ("AA./AA./...", ["--rules", "blocks"], "cannot lie in the very middle"),
        ("AA./...", ["--rules", "blocks", "--goal", ".../.ZZ"], "Z, which the board lacks"),
        ("AA./...", ["--rules", "blocks", "--goal", "..A/..A"], "another shape"),
        ("AA./...", ["--rules", "cars", "--goal", ".../.AA"], "cannot leave its lane"),
        ("11../<...", ["--rules", "blocks"], "has no >"),
        ("AA../..\u66f9.", ["--rules", "blocks"], "is no mark of a piece"),
        (KLOTSKI, ["--rules", "blocks", "--metric", "multi"], "choose from piece, single"),
        (KLOTSKI, ["--rules", "blocks", "--goal", "first"], "no goal named first"),
    ],
)
def test_each_fault_has_its_own_message(board, options, cause):
    assert cause in run("solve", board, *options, status=2).stderr


def test_a_space_past_the_limit_is_refused(tmp_path):
    loose = "AA....../AA....../B.C.D.E./......../FF..GG../......../H.I.J.K./H.I.J.K."
    done = run("build", "--rules", "blocks", "--board", loose, "--data", tmp_path, status=2)
    assert "these pieces have about" in done.stderr
    done = run("count", "--rules", "blocks", "--board", KLOTSKI, "--memory", "2MB", status=2)
    assert "2.0 MB may be used" in done.stderr
    assert "need a --board" in run("build", "--rules", "cars", status=2).stderr


def test_commands_find_the_dataset_whatever_the_marks(tmp_path):
    (built,) = records("build", "--rules", "blocks", "--board", KLOTSKI, "--data", tmp_path)
    other = "pZZq/pZZq/rsst/ruvt/w..y"
    assert records("info", "--rules", "blocks", "--board", other, "--data", tmp_path) == [built]
    (solved,) = records("solve", other, "--dataset", built["path"])
    assert (solved["board"], solved["goal"]) == (other, "..../..../..../.ZZ./.ZZ.")
    assert (solved["distance"], solved["rules"], solved["metric"]) == (81, "blocks", "piece")


def test_pieces_that_match_no_goal_are_unreachable_in_a_batch_too():
    boards = [".CCC/XX.A/...A/.#BB"] * 3
    answers = slidedb.solve_many(boards, rules="cars")
    assert [type(answer) for answer in answers] == [slidedb.UnreachableBoardError] * 3
    with pytest.raises(slidedb.InputError, match="no arrangement"):
        slidedb.count(rules="cars", board=boards[0])
