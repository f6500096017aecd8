"""Boards with walls, repeated tiles and `?`, in every kind of file and answer."""

import json
import random

import numpy as np
import openpyxl
import pytest

import plain_tiles as twin
import slidedb
from shell import records, run
from slidedb.notation.settings import Settings

pytestmark = pytest.mark.filterwarnings("error::slidedb.InputWarning")

CORNER, CORNER_GOAL = "# 1 2/3 4 5/6 0 7", "# 1 2/3 4 5/6 7 0"
TWO_BLANKS = "1 2 3/4 5 6/7 0 0"


def grid(board):
    return board.replace("/", "\n") + "\n"


def flat(board):
    return board.replace("/", " ")


def cells(board):
    return [int(word) if word.isdigit() else word for word in flat(board).split()]


def each(write):
    return lambda boards, goal: "".join(write(board) + "\n" for board in boards)


def heading(goal):
    size = f"{goal.count('/') + 1}x{len(goal.split('/')[0].split())}"
    return f"# size {size}, goal {goal}, metric single, rules tiles\n"


WITH_OPTION = {
    "lines": each(str),
    "commented": each(lambda board: f"# the next one\n{board}  # 3 moves"),
    "flat": each(flat),
    "commas": each(lambda board: flat(board).replace(" ", ",")),
    "equals": each(lambda board: grid(board).replace("#", "=")),
    "grids": each(grid),
    "packed grids": each(lambda board: grid(board).strip()),
    "numbered": lambda boards, goal: "".join(f"{n}. {b}\n" for n, b in enumerate(boards, 1)),
    "json": lambda boards, goal: json.dumps(list(map(cells, boards))),
    "csv": lambda boards, goal: "board,name\n" + "".join(f"{b},x\n" for b in boards),
    "cell columns": lambda boards, goal: "".join(
        ",".join(map(str, row)) + "\n"
        for row in [[f"c{at}" for at in range(len(cells(goal)))], *map(cells, boards)]
    ),
}
WITH_OWN_GOAL = {
    "heading": lambda boards, goal: heading(goal) + each(flat)(boards, goal),
    "heading and grids": lambda boards, goal: heading(goal) + each(grid)(boards, goal),
    "captions": lambda boards, goal: "".join(
        f"Start:\n{grid(board)}Goal:\n{grid(goal)}" for board in boards
    ),
    "goal first": lambda boards, goal: f"Goal: {goal}\n" + each(str)(boards, goal),
    "pairs": lambda boards, goal: "".join(f"{board}\n{goal}\n" for board in boards),
    "pairs of grids": lambda boards, goal: "".join(
        f"{grid(board)}\n{grid(goal)}\n" for board in boards
    ),
}


def asked(path, **options):
    """Each board's key, and its goal's if the file gives one."""
    rows = slidedb.read_boards(path, **options).to_pylist()
    return [row["error"] or (row["board"], row.get("goal")) for row in rows]


def drawn(seed, count=4):
    goal, cols, _ = twin.random_puzzle(seed)
    keys = random.Random(seed).choices(twin.arrangements(goal), k=count)
    return goal, cols, keys


@pytest.mark.parametrize("layout", [*WITH_OPTION, *WITH_OWN_GOAL])
def test_random_boards_read_back(layout, tmp_path):
    path = tmp_path / "boards"
    for seed in range(16):
        goal, cols, keys = drawn(seed)
        boards, picture = [twin.printed(key, cols) for key in keys], twin.printed(goal, cols)
        path.write_text((WITH_OPTION | WITH_OWN_GOAL)[layout](boards, picture))
        options = {"goal": picture} if layout in WITH_OPTION else {"pairs": "pairs" in layout}
        stated = None if layout in WITH_OPTION else goal
        assert asked(path, **options) == [(key, stated) for key in keys], path.read_text()


@pytest.mark.parametrize("layout", WITH_OPTION)
@pytest.mark.parametrize(
    "board", [CORNER, "1 2 3/4 # 5/6 0 7", "1 2 3/4 0 5/# # #", "1 2 0/3 4 5/6 7 #"]
)
def test_walls_with_a_named_goal(layout, board, tmp_path):
    (tmp_path / "boards").write_text(WITH_OPTION[layout]([board] * 3, board))
    assert [key for key, _ in asked(tmp_path / "boards")] == ["".join(flat(board).split())] * 3


@pytest.mark.parametrize(
    "text",
    [
        "# 1 2 3/4 5 6/0 7 8\n1 2 3/4 5 6/7 0 8 # 1\n",
        "# 1\n1 2 3 # 1\n4 5 6 # 2\n7 0 8 # 3\n",
        "###\n123\n456\n708\n###\n",
        "=====\n1 2 3\n4 5 6\n7 0 8\n=====\n",
        "#run10\n123456708 #2\n",
    ],
)
def test_comments_stay_comments(text):
    assert [row["board"] for row in records("check", "--file", "-", input=text)] == [
        "1 2 3/4 5 6/7 0 8"
    ]


def test_a_grid_that_may_be_commented_out_gets_a_note():
    done = run("check", "--file", "-", input="# 1 2\n# 3 0\n\n1 2 3/4 5 6/7 0 8\n")
    assert "line 1: # is taken to start a comment" in done.stderr


def test_a_faulty_board_that_starts_with_a_wall_is_reported():
    rows = records("check", "--file", "-", input=f"{CORNER}\n# 1 2/3 4 4/6 7 0\n", status=2)
    assert [bool(row["error"]) for row in rows] == [False, True]


def test_a_goal_below_a_size_line_is_classic():
    assert slidedb.solve("1 2 3/4 5 6/7 0 8", "3\n1 2 3\n4 5 6\n7 8 0").goal.key == "123456780"


def test_arguments():
    classic = "1 2 3/4 5 6/7 0 8"
    assert [row["board"] for row in records("check", classic, CORNER)] == [classic, CORNER]
    assert [row["board"] for row in records("check", *flat(CORNER).split())] == [CORNER]
    rows = records("check", "1 1 2 2", "1 2 0 2", "--goal", "1 1 1 0/2 2 2 2")
    assert [row["board"] for row in rows] == ["1 1 2 2/1 2 0 2"]


@pytest.mark.parametrize("goal", [CORNER_GOAL, "1 2 3/4 0 0", "# 1 ?/# ? ?/# 2 ?", "1 1 2/2 0 #"])
@pytest.mark.parametrize("suffix", ["txt", "csv", "xlsx"])
def test_what_is_written_reads_back(goal, suffix, tmp_path):
    first, second = tmp_path / f"first.{suffix}", tmp_path / f"second.{suffix}"
    sample = "sample", "--goal", goal, "-n", 4, "--seed", 1
    run(*sample, "--output", first)
    keys = ["".join(flat(row["board"]).split()) for row in records(*sample)]
    expected = [(key, "".join(flat(goal).split())) for key in keys]
    assert asked(first) == expected
    for command in (["check"], ["solve", "--show", "--all"], ["grade"]):
        assert not run(*command, "--file", first, "--output", second).stderr.count("note")
        assert asked(second) == expected


def test_a_workbook_grid_and_a_pattern(tmp_path):
    book = openpyxl.Workbook()
    for row in (["=", 1, 2], [3, 4, 5], [6, 0, 7]):
        book.active.append(row)
    book.save(tmp_path / "grid.xlsx")
    assert asked(tmp_path / "grid.xlsx") == [("#12345607", None)]
    (tmp_path / "log").write_text(f"run 1 S0: {CORNER}\n")
    assert asked(tmp_path / "log", pattern="S0:(?P<board>.*)") == [("#12345607", None)]


@pytest.mark.parametrize("seed", range(6))
def test_a_datasets_part_and_arrays(seed, tmp_path):
    goal, cols, metric = twin.random_puzzle(seed)
    db = slidedb.build(goal=twin.printed(goal, cols), metric=metric, data=tmp_path)
    distances = twin.search(goal, cols, metric)
    (part,) = (db.path / "states").glob("*.parquet")
    assert sorted(asked(part)) == sorted((key, goal) for key in distances)
    assert db.distances(np.array(list(distances))).tolist() == list(distances.values())


@pytest.mark.parametrize("style", [str, flat, lambda board: board.replace("#", "=")])
@pytest.mark.parametrize("goal", ["#12?0??3", "#1a?0?b3"])
def test_many_boards_are_read_a_column_at_a_time(style, goal, tmp_path, monkeypatch):
    keys = list(twin.arrangements(goal))[:800]
    lines = [style(twin.printed(key, 4)) for key in keys]
    lines.append(lines[-1].replace("?", "63"))
    (tmp_path / "boards").write_text("\n".join(lines))
    read, calls = Settings.read, []
    monkeypatch.setattr(Settings, "read", lambda *both: calls.append(1) or read(*both))
    *found, fault = asked(tmp_path / "boards", goal=twin.printed(goal, 4))
    assert found == [(key, None) for key in keys]
    assert "63 is no tile" in fault
    assert len(calls) < 20


@pytest.mark.parametrize("seed", range(20))
def test_an_answer_may_list_the_boards(seed):
    goal, cols, metric = twin.random_puzzle(seed)
    distances = twin.search(goal, cols, metric)
    path = [max(distances, key=distances.get)]
    while distances[path[-1]]:
        path.append(next(iter(twin.nearer(path[-1], goal, cols, metric).values())))
    boards = [twin.printed(key, cols) for key in path]
    for answer in (boards, "\n".join(boards), " -> ".join(boards))[: 3 if len(path) > 1 else 1]:
        graded = slidedb.grade(boards[0], answer, twin.printed(goal, cols), metric=metric)
        assert graded.verdict == "optimal"


@pytest.mark.parametrize(
    ("answer", "directions", "verdict"),
    [
        ("7:L 6:U", None, "optimal"),
        ("r3c2:L, 6U", None, "optimal"),
        ("1. Move tile 7 left\n2. Move tile 6 up.", None, "optimal"),
        ("Perhaps 5:R first? No.\nFinal answer: 7:L 6:U", None, "optimal"),
        ("7:west 6:north", "north,south,west,east", "optimal"),
        ("7:2 6:0", "0,1,2,3", "optimal"),
        ("7:2 6:5", "0,1,2,3", "unreadable"),
        ("Answer: 7:L\nAnswer: 6:U", None, "unreadable"),
        ("L U", None, "unreadable"),
        ("Step 1: 7 left\nStep 2: 6 up", None, "optimal"),
        ("Move 7 left. Move 6 up 2.", None, "unreadable"),  # a count, and no number of a step
        ("1. 7:L\n3. 6:U", None, "unreadable"),
    ],
)
def test_answers_with_two_blanks(answer, directions, verdict):
    graded = slidedb.grade("1 2 3/4 5 0/0 7 6", answer, TWO_BLANKS, directions=directions)
    assert graded.verdict == verdict


def test_apply_refuses_with_the_cause():
    with pytest.raises(slidedb.InputError, match="a wall lies between"):
        slidedb.apply("4", "1 2 3/4 # 0/5 6 7")
    for reverse in (False, True):
        with pytest.raises(slidedb.InputError, match="does not show the blank"):
            slidedb.apply("L", goal="1 2 3/? ? ?/? ? ?", reverse=reverse)
    with pytest.raises(slidedb.InputError, match="one blank"):
        slidedb.apply("7:L", goal=TWO_BLANKS, reverse=True)
    assert str(slidedb.apply("R", goal="1 2 3/? ? ?/? ? 0", reverse=True)) == "1 2 3/? ? ?/? 0 ?"


def test_dots_that_run_together_are_a_row_of_blanks(tmp_path):
    (path := tmp_path / "board.txt").write_text("11.\n...\n333\n")
    (found,) = records("solve", "--file", path, "--goal", "1.1\n...\n333")
    assert (found["board"], found["distance"]) == ("1 1 0/0 0 0/3 3 3", 1)
