from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain
from slidedb.errors import IllegalMoveError, MalformedMovesError
from slidedb.notation.answer_text import parse_moves
from slidedb.notation.move_text import blank_move
from slidedb.puzzle.board import Size

READINGS = {
    "R R D": [
        *["RRD", "rrd", "R R D", "R,R,D", "R-R-D", "['R', 'R', 'D']", ["R", "R", "D"]],
        *["right, right, down", "Right -> Right -> Down", "Right → Right → Down", "→→↓"],
        *["→ → ↓", "Right, right and then down.", "**Answer:** `RRD`", np.array(list("RRD"))],
        *[r"\boxed{R R D}", r"So: $\boxed{\text{R, R, D}}$.", "Up? No.\n<answer>RRD</answer>"],
        *["1. R\n2. R\n3. D", "1) right 2) right 3) down", "Step 1: R\nStep 2: R\nStep 3: D"],
        *["- right\n- right\n- down", r"\boxed{\rightarrow \rightarrow \downarrow}"],
        *["\uffeb\uffeb\uffec", "3\nRRD", "3 moves:\nR R D", "Here it is. Answer: R R D. Done!"],
        *['{"why": "up is worse", "moves": ["R", "R", "D"]}', "route: ['Right', 'Right', 'Down']"],
        *["Answer: U\nNo, wait.\n**Final answer:** right, right, down", "The path is R R D."],
        *["So:\n```\n1 0\n2 3\n```\nbecomes\n```text\nRRD\n```\nEnjoy.", "Right. Right. Down."],
        *["Steps:\n1. Right\n2. Right\n3. Down\nDone!", "Number of moves: 3\nMoves: R R D"],
        *["I would go\n\n1. Move the blank right.\n2. Move right.\n3. **Down**\n\nSolved."],
        *[r"<think>\boxed{U}</think> \boxed{R R D}", "maybe U</think>RRD", "<answer>RRD</answer>"],
    ],
    "R2 D": ["R2 D", "r2d", "R2 D1", "right x2, down", "→2↓", "1. R2\n2. D"],
    "7 8 5": ["7 8 5", "[7, 8, 5]", "7→8→5", "1. 7\n2. 8\n3. 5", [7, 8, 5], "07-08-05", "3\n7 8 5"],
    "8L 6U": ["8L 6U", "8l6u", "8 left, 6 up", "8 L\n6 U", "1. Move tile 8 left\n2. Slide 6 up"],
    "1": ["1", "1.", "(1)", 1, 1.0],
    "": [None, "", " ", "[]", [], "<answer></answer>"],
}


@pytest.mark.parametrize("expected", READINGS)
def test_readings(expected):
    for value in READINGS[expected]:
        assert parse_moves(value) == tuple(expected.split()), value


def test_no_solution():
    for value in ("unsolvable", "Impossible.", "No solution", "-1", -1, r"\boxed{-1}"):
        assert parse_moves(value) is None
    for value in (
        *["No solution possible", "Unsolvable puzzle", "No valid move sequence exists."],
        *["It cannot be solved.", "This board isn't solvable", "Odd parity.\nAnswer: -1"],
        "If the count is even, it is solvable. Read left to right, it is 3. So it is impossible.",
    ):
        assert parse_moves(value) is None, value


def test_a_move_of_the_blank_is_one_under_any_convention():
    assert parse_moves("move the blank left", "tile") == ("R",)


@pytest.mark.parametrize(
    "value",
    [
        *["R 2", "1.R2.R3.D", "1. R 3. D", "R0", "R" + "9" * 50, "7 -1", "R ↓ D", "R → D D"],
        *["none", "not impossible", "R or D", r"\boxed{R} \boxed{D}", [["R"]], [None], True],
        *["this is not impossible", "It is impossible in fewer than 5 moves", "I cannot solve it"],
        *["Possible moves: U, R. Hard to say.", "Answer: R\nAnswer: D\nOr so.", "<think>R R"],
        *["Try:\n1. Right\n2. Do it again\n3. Down", "It looks impossible, but right, right works"],
        pytest.param("R" * 2**21, id="long"),
    ],
)
def test_refusals(value):
    with pytest.raises(MalformedMovesError):
        parse_moves(value)


def test_letters_are_ambiguous_among_tile_numbers():
    assert parse_moves("7 8", "tile") == parse_moves("7 8", "number") == ("7", "8")
    with pytest.raises(MalformedMovesError, match="convention="):
        parse_moves("R D", "number")


def test_tokens_become_the_moves_of_the_blank():
    size, cells = Size(3, 4), (1, 2, 3, 4, 5, 0, 6, 7, 8, 9, 10, 11)
    for move, after in plain.neighbours(cells, 4, "multi").items():
        assert blank_move(cells, size, str(cells[after.index(0)]), "number") == move
    assert [blank_move(cells, size, "R2", way) for way in ("blank", "tile")] == ["R2", "L2"]
    for token, message in (("1", "not in line"), ("12", "no tile"), ("0", "no tile")):
        with pytest.raises(IllegalMoveError, match=message):
            blank_move(cells, size, token, "number")


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.text("udlrUDLR012 .,)-→↓>{}\n²", max_size=12) | st.text() | st.lists(st.floats()))
def test_junk_is_refused_or_reads_back(value):
    moves = None
    with suppress(MalformedMovesError):
        moves = parse_moves(value)
    if moves is not None:
        assert parse_moves(" ".join(moves)) == moves
