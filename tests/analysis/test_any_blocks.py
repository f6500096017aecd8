"""The jobs of a puzzle designer, on blocks and cars: drawing, dealing, sampling and testing."""

import os
import re
from itertools import islice

import numpy as np
import pytest
from matplotlib.patches import PathPatch

import slidedb
from shell import records, run, spawn
from slidedb.analysis.shapes import outlines

BENT, BENT_GOAL = "AAb.#/A.bC./DDD../.E.FF", "...../...../...AA/...A."
COURSE = "11^/11v/<>2/2../..."
COURSE_GOAL = ".../.../.../11./11."
CARS = "..QQR./...pR./XX.p../...Z../A..Z../A.kkk#"
PUZZLES = [
    ("blocks", COURSE, COURSE_GOAL),
    ("cars", CARS, "last"),
    ("blocks", "Z.#/Zq./.7.", "..#/.Z./.Z."),
]


def shapes(board):
    """The cells of each mark, counted from its first."""
    marks, cols = str(board).replace("/", ""), str(board).index("/")
    found = {}
    for cell, mark in enumerate(marks):
        first = marks.index(mark)
        found.setdefault(mark, []).append(
            (cell // cols - first // cols, cell % cols - first % cols)
        )
    return {mark: len(spots) if mark in ".2" else spots for mark, spots in found.items()}


def test_the_terminal_outlines_each_piece():
    options = "--rules", "blocks", "--goal", BENT_GOAL, "--show"
    text = run("solve", BENT, *options, env=os.environ | {"COLUMNS": "54"}).stdout
    assert text.splitlines()[0].endswith("rules blocks, moves name a piece and the way it goes")
    assert text.splitlines()[5:15] == [
        "#   start                   1: C:U",
        "#   ┌───────┬───┬───┬───┐   ┌───────┬───┬───┬───┐",
        "#   │ A ░░░░│   │ · │███│   │ A ░░░░│   │[C]│███│",
        "#   │░░░┌───┤ b ├───┼───┤   │░░░┌───┤ b ├───┴───┤",
        "#   │░░░│ · │   │ C │ · │   │░░░│ · │   │ ·   · │",
        "#   ├───┴───┴───┼───┘   │   ├───┴───┴───┤       │",
        "#   │     D     │ ○   ○ │   │     D     │ ○   ○ │",
        "#   ├───┬───┬───┼───────┤   ├───┬───┬───┼───────┤",
        "#   │ · │ E │ · │   F   │   │ · │ E │ · │   F   │",
        "#   └───┴───┴───┴───────┘   └───┴───┴───┴───────┘",
    ]


@pytest.mark.parametrize(
    ("rules", "board", "goal"),
    [("blocks", ".<>/11^/11v/2.2/...", COURSE_GOAL), ("cars", CARS.replace("#", "."), "last")],
)
def test_a_drawn_solution_is_read_back(rules, board, goal):
    text = run("solve", board, "--rules", rules, "--goal", goal, "--show").stdout
    (again,) = records("solve", "--file", "-", input=text)
    assert again["board"] == board
    assert text.count("[") == again["distance"] + 1  # one in the legend


@pytest.mark.parametrize(
    ("picture", "loops"), [("x", 1), ("xx/x.", 1), ("xxx/x.x/xxx", 2), (".xx/x.x/xxx", 1)]
)
def test_an_outline_holds_the_cells_of_its_piece(picture, loops):
    rows = picture.split("/")
    spots = [(r, c) for r, row in enumerate(rows) for c, mark in enumerate(row) if mark == "x"]
    found = list(map(np.array, outlines(spots, 0)))
    area = sum((line[:-1, 0] * line[1:, 1] - line[1:, 0] * line[:-1, 1]).sum() for line in found)
    assert (len(found), area / 2) == (loops, len(spots))


def test_figures_draw_each_piece_once():
    def drawn(axes):
        patches = [patch for patch in axes.patches if isinstance(patch, PathPatch)]
        return sum(patch.get_fill() for patch in patches), len(patches)

    solution = slidedb.solve(BENT, BENT_GOAL, rules="blocks")
    (axes,) = slidedb.plot("path", solution).axes
    frames = solution.length + 1
    assert drawn(axes) == (6 * frames, 7 * frames)  # and the goal's place
    assert [text.get_text() for text in axes.texts[:7]] == ["start", *"AbCDEF"]
    deal = islice(slidedb.shuffles(board=CARS, rules="cars", seed=1), 20)
    figures = [slidedb.plot("audit", slidedb.audit(deal, rules="cars"))]
    figures += [slidedb.plot(kind, board=CARS, rules="cars") for kind in ("histogram", "heuristic")]
    figures += [slidedb.plot("walk", board=CARS, rules="cars", steps=3)]
    assert [drawn(figure.axes[-1]) for figure in figures] == [(7, 8)] * 4


@pytest.mark.parametrize("walk", [None, 7])
@pytest.mark.parametrize(("rules", "board", "goal"), PUZZLES)
def test_deals_have_the_marks_of_the_board(rules, board, goal, walk):
    deck = slidedb.shuffles(board=board, goal=goal, rules=rules, seed=1, walk=walk)
    dealt = list(islice(deck, 30))
    assert len(set(dealt)) > 3
    assert all(shapes(each) == shapes(board) for each in dealt)
    assert all(slidedb.check_table(dealt, goal, rules=rules)["reachable"].to_pylist())


@pytest.mark.parametrize(("rules", "board", "goal"), PUZZLES)
def test_a_level_pack_is_optimal_and_needs_no_dataset(rules, board, goal, tmp_path):
    puzzle = "--rules", rules, "--board", board, "--goal", goal
    pack = "sample", *puzzle, "--per-distance", "-n", 2, "--seed", 5, "--with", "optimal_moves"
    text = run(*pack).stdout
    db = slidedb.build(board=board, goal=goal, rules=rules, data=tmp_path)
    assert run(*pack, "--dataset", db.path).stdout == text
    graded = records("grade", "--file", "-", input=text)
    assert {row["verdict"] for row in graded} == {"optimal"}
    assert {row["distance"] for row in graded} == set(range(len(db.layers)))
    assert all(shapes(row["board"]) == shapes(board) for row in graded)


def test_a_split_depends_on_the_state_and_not_its_marks():
    def splits(board):
        split = {"a": 0.5, "b": 0.5}
        table = slidedb.sample(board=board, rules="cars", seed=1, split=split, trajectories=True)
        return table["split"].to_pylist()

    assert splits(CARS) == splits(CARS.replace("A", "w").replace("X", "A"))
    assert set(splits(CARS)) == {"a", "b"}


def test_a_dataset_estimates_boards_with_other_marks(tmp_path):
    db = slidedb.build(board=CARS, rules="cars", data=tmp_path)
    assert slidedb.heuristic(db, board=CARS, rules="cars").mean_error == 0
    by_cells = slidedb.heuristic(db, board=CARS, rules="cars", metric="single")
    assert by_cells.admissible
    assert by_cells.mean_error > 0


def test_an_audit_speaks_of_pieces():
    def audit(walk):
        deck = slidedb.shuffles(board=CARS, rules="cars", seed=1, walk=walk)
        return slidedb.audit(islice(deck, 200), rules="cars")

    assert audit(None).verdict == "fair"
    walked = audit(2)
    assert walked.cause.startswith("The boards lie too near the goal: they may come from a short")
    assert "piece X in row 3" in str(walked)


def test_apply_needs_a_board_and_cannot_reverse():
    done = run("apply", "X+1", "--rules", "cars", status=2)
    assert done.stderr == "error: the moves need a board to start from: give one with --board\n"
    (moved,) = records("apply", "X+1", "Q:LL", "--rules", "cars", "--board", CARS)
    assert moved["board"].startswith("QQ..R./...pR./.XXp../")
    with pytest.raises(slidedb.InputError, match="is not for blocks"):
        slidedb.apply("2:D", COURSE, rules="blocks", reverse=True)


def test_check_says_how_far_the_goal_is():
    reason = slidedb.check(BENT, BENT_GOAL, rules="blocks").reason
    assert reason == "A search finds a way to the goal: 9 moves, in the piece metric."


def test_a_drawing_is_plain_where_the_output_is_not_unicode():
    words = "solve", "A.B/..B", "--rules", "blocks", "--goal", ".../A..", "--show"
    shown = spawn(*words, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert "\\" not in shown
    assert "#   +---+---+---+" in shown
    assert "|[A]| . |   |" in shown


def test_a_notebook_outlines_each_piece():
    table = slidedb.check("11./11./<>#", "11./11./...", rules="blocks").board._repr_html_()
    assert re.findall(r">([^<]+)</td>", table) == ["1", "&lt;"]
    assert table.count("2px solid") == 8 + 6  # the lengths of their outlines
