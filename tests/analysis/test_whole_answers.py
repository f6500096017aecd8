"""A verdict rests on all of an answer, and totals on all of the rows."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import plain
import slidedb
from shell import records, run

BOARD = "1 2 3/4 0 5/7 8 6"  # R D, which moves the tiles 5 and 6
ON_THE_WAY = ["1 2 3/4 0 5/7 8 6", "1 2 3/4 5 0/7 8 6", "1 2 3/4 5 6/7 8 0"]
GRIDS = [[list(map(int, row.split())) for row in board.split("/")] for board in ON_THE_WAY]
WORDS = {"U": "up", "D": "down", "L": "left", "R": "right"}


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "answer",
    [
        "1. Right\nThat puts 5 in the right place.\n2. Down",
        "Steps:\nStep 1: right\n1 2 3\n4 5 0\n7 8 6\nStep 2: down\n1 2 3\n4 5 6\n7 8 0",
        "1. 5\nGood.\n2. 6",
        "1. Find the blank\n2. Think\n\n1. R\nok\n2. D",
        "Path to goal: ['Right', 'Down']\nCost of the path: 2\nNodes: 9",
        "path_to_goal: ['Right', 'Down']\ncost_of_path: 2\nsearch_depth: 2",
        *["RD (2 moves)", "2 moves: R D", "Solution: 5 6 (2 moves)", "R D, length 2", "RD (2)"],
        *["5, 6 in 2 moves", "Moves: 5 6\n2 moves", "2 moves\n5\n6", "Cost: 2\nMoves: 5 6"],
        "<action>right</action><action>down</action>",
        "<answer><action>R</action>\n<action>D</action></answer>",
        'Look.\n<move n="1">5</move>\nNow 5 is home.\n<move n="2">6</move>',
        f"<answer>{' -> '.join(ON_THE_WAY)}</answer> Done.",
        "Answer: R D\nThe second move, down, puts 6 home.",
        *["#### R D", "Up is worse.\nMoves: U or R\n#### RD\n"],
        "Up? No.\nFinal answer: R D\nThe blank ends up in the bottom right corner.",
        "Moves: R D\n\n1. The blank goes right, and 5 left.\n2. The blank goes down, and 6 up.",
        *[ON_THE_WAY, ON_THE_WAY[1:], GRIDS, GRIDS[1:], np.array(GRIDS), json.dumps(GRIDS)],
        *[" -> ".join(ON_THE_WAY), "123405786 123450786 123456780", {"moves": GRIDS}],
        "\n\n".join(board.replace("/", "\n") for board in ON_THE_WAY),
        "".join(f"Step {at}:\n{board}\n".replace("/", "\n") for at, board in enumerate(ON_THE_WAY)),
    ],
)
def test_whole_answers_are_read(answer):
    grade = slidedb.grade(BOARD, answer)
    assert (grade.verdict, grade.note) == ("optimal", None)


@pytest.mark.parametrize(
    "answer",
    [
        *[
            "1. R\nok\n2. D\nok\n3. One more",
            "1. R\nok\n3. D",
            "1. R\nOk. Go left.\n2. D",
            "1. R\n2. 6",
        ],
        *["Moves: R D\nNice.\nU", "Answer: R D\nOops, I also go up.", r"\boxed{R D} then U"],
        *["First U D.\nMoves: R D", "Moves: R D\nMore moves: R D", "Up, then: R D"],
        *[
            "```\nR\n```\nand so\n```\nR\n```",
            "#### R\n#### D",
            r"\boxed{R}, \boxed{R}",
            "Moves: 5 6\nGood. Then slide 8.",
        ],
        *["<action>R</action> then up <action>D</action>", "<move>R</move><move>jump</move>"],
        *["Cost: 5", "Cost of the path: 5\nNodes: 7", "Moves: 5", "5 moves", "right (2 steps)"],
        *["(2,3) (3,3)", "slide 2 3\nslide 3 3", "[[1, 2], [2, 2]]", "2,3 3,3", "move (2, 3)"],
        f"<answer>{' -> '.join(ON_THE_WAY)}</answer> then up",
        *["| 1 | Right |\n| 2 | Down |", "1 right\n2 down", "1 - R\n2 - D"],
        *["Answer: R D\nThe third move is up.", "Final answer: right. The 2nd move is down."],
        *["Answer: Right. Finish with a down move.", "Answer: R D. A final move up ends it."],
        *["1. (2, 3)\n2. (3, 3)", " -> ".join(ON_THE_WAY) + "\nthen up", None, float("nan")],
    ],
)
def test_a_part_or_a_figure_is_not_graded(answer):
    grade = slidedb.grade(BOARD, answer)
    assert (grade.verdict, grade.length, grade.first_wasted) == ("unreadable", None, None)
    assert grade.note


def test_every_step_of_a_list_counts():
    grade = slidedb.grade(BOARD, "1. Right\nFine.\n2. Down\nHm\n3. Up")
    assert (grade.verdict, grade.length) == ("unsolved", 3)


def test_a_list_of_boards_must_have_no_gap():
    grade = slidedb.grade(BOARD, [GRIDS[0], GRIDS[2]])
    assert (grade.verdict, grade.note) == (
        "illegal",
        "move 1: no move leads to board 2 of the list",
    )
    assert slidedb.grade(BOARD, GRIDS[:2]).verdict == "unsolved"


def test_a_doubtful_reading_stands_if_it_solves_the_board():
    assert slidedb.grade("1 2 0/3 4 5/6 7 8", "(2, 1)", "first").verdict == "optimal"
    assert slidedb.grade("012345678", "1 left, 2 left", "120345678").verdict == "optimal"
    assert slidedb.grade("123456708", "Moves: 8").verdict == "optimal"
    assert slidedb.grade("123456780", None).verdict == "optimal"  # an empty cell, read back


def test_solvable_false_claims_no_solution():
    for answer in ('{"solvable": false}', {"solvable": False}, '{"solvable":false,"moves":[]}'):
        assert slidedb.grade("213456780", answer).correct
        assert slidedb.grade(BOARD, answer).note == "the board has a solution"
    for answer in ('{"solvable": true}', '{"unsolvable": false}'):
        assert not slidedb.grade("213456780", answer).correct


def test_tiles_and_boards_are_in_the_numbers_of_their_board():
    assert slidedb.grade("8 0 1/2 3 4/5 6 7", "So.\nMoves: 0 1", blank=8).length == 2
    assert slidedb.grade("0 1 2/3 8 4/6 7 5", "4 5", blank=8).verdict == "optimal"
    on_the_way = ["0 1 2/3 4 8/6 7 5", "0 1 2/3 4 5/6 7 8"]
    assert slidedb.grade("0 1 2/3 8 4/6 7 5", on_the_way, blank=8).verdict == "optimal"


REMARKS = ["Good.", "Now 7 is home.", "That fixes the top left corner.", "Hmm", "Tile 3 is next."]
COSTS = [
    "Cost: {}",
    "Total moves: {}",
    "({} moves)",
    "Length of the path: {}",
    "Nodes seen: 4",
    "h = 3",
    "Steps: {}",
]
ADDITIONS = [
    "{}",
    "Then {}",
    "Also: {}",
    "Oops, I forgot {}.",
    "More moves: {}",
    "Finally, move {}.",
]


def written(rng, moves):
    """In one of the usual forms, as lines."""
    run_of_moves = rng.choice([" ", ", "]).join(moves)
    forms = [
        [f"{number}. {move}" for number, move in enumerate(moves, 1)],
        [f"Step {number}: {move}" for number, move in enumerate(moves, 1)],
        [f"<action>{move}</action>" for move in moves],
        [run_of_moves],
        ["```", run_of_moves, "```"],
        [
            rng.choice(["Moves: ", "Answer: ", "Solution: ", "Final answer: ", "#### "])
            + run_of_moves
        ],
        [rng.choice(["<answer>%s</answer>", r"\boxed{%s}", '{"moves": "%s"}']) % run_of_moves],
    ]
    return rng.choice(forms)


def test_remarks_change_no_verdict_and_added_moves_are_never_optimal():
    rng, goal = random.Random(19), (1, 2, 3, 4, 5, 0)
    distances = plain.search(goal, 3)
    boards = [board for board, distance in distances.items() if 0 < distance < 9]
    remarked, extended = [], []
    for _ in range(2000):
        at = board = rng.choice(boards)
        spell, moves = rng.choice(["letter", "word", "tile"]), []
        while at != goal:
            move, after = min(plain.neighbours(at, 3).items(), key=lambda step: distances[step[1]])
            moves.append({"letter": move, "word": WORDS[move], "tile": at[after.index(0)]}[spell])
            at = after
        lines = written(rng, list(map(str, moves)))
        for _ in range(rng.randint(1, 3)):
            remark = rng.choice(REMARKS + COSTS).format(len(moves))
            lines.insert(rng.randint(0, len(lines)), remark)
        remarked.append((board, "\n".join(lines)))
        choices = {"letter": "UDLR", "word": list(WORDS.values()), "tile": "12345"}[spell]
        more = " ".join(rng.choices(choices, k=rng.randint(1, 3)))
        extended.append((board, "\n".join([*lines, rng.choice(ADDITIONS).format(more)])))
    grades = list(slidedb.grade_many(remarked, size="2x3"))
    for (_, answer), grade in zip(remarked, grades, strict=True):
        assert grade.verdict == "optimal" or (grade.verdict == "unreadable" and grade.note), answer
    assert sum(grade.correct for grade in grades) > 1300
    for (_, answer), grade in zip(extended, slidedb.grade_many(extended, size="2x3"), strict=True):
        assert grade.verdict != "optimal", answer


@pytest.mark.parametrize(
    ("directions", "answers"),
    [
        ("0,2,3,1", [[1, 2], np.array([1, 2]), [1.0, 2.0], "12", "1\n2", "Actions: [1, 2]", "RD"]),
        ("0,1,2,3", ["3.0 1.0", "[3.00, 1.00]", "Actions: [3.0, 1.0]"]),
        (
            [-3, 3, -1, 1],
            [[1, 3], "1. 1\nok\n2. 3", "1 3 (2 moves)", "<action>1</action><action>3</action>"],
        ),
        ("w,s,a,d", ["ds", "D, then S", "Answer: d s", "right down"]),
        ("上,下,左,右", ["右下", "右、下。", "答案:右 下", "右1下"]),
        ("haut,bas,gauche,droite", ["Droite, bas", ["droite", "bas"], "1. droite\n2. bas"]),
        ("^,v,<,>", [">v", "> v"]),
    ],
)
def test_directions(directions, answers):
    for answer in answers:
        assert slidedb.grade(BOARD, answer, directions=directions).verdict == "optimal", answer
        assert slidedb.apply(answer, BOARD, directions=directions).key == "123456780"


def test_directions_follow_the_convention_and_leave_nothing_over():
    def verdict(answer, directions="0,1,2,3", **options):
        return slidedb.grade(BOARD, answer, directions=directions, **options).verdict

    assert verdict("3.1") == verdict([3.1]) == "unreadable"
    assert verdict([2, 0], convention="tile") == "optimal"
    assert verdict("5 west, 6 north", "north,south,west,east", convention="number") == "optimal"
    assert verdict([3, 1], convention="number") == verdict([3, 1, 5]) == "unreadable"
    assert (
        verdict("r d", "w,s,a,d") == verdict("Moves: d s\nGood. Then w", "w,s,a,d") == "unreadable"
    )
    for bad in ("0,1,2", "a,b,c,A", "a,b,,c", 5):
        with pytest.raises(slidedb.InputError, match="directions"):
            verdict("R", bad)
    guesses = {"board": [BOARD] * 2, "predicted_move": np.array([3, 0])}
    scored = slidedb.evaluate(guesses, directions="0,1,2,3")
    assert scored["move_is_optimal"].to_pylist() == [True, False]
    assert records("apply", "2", "0", "--directions", "0,1,2,3")[0]["board"] == "1 2 3/4 0 6/7 5 8"


@pytest.mark.parametrize(
    ("command", "column"), [("grade", "moves"), ("evaluate", "predicted_move"), ("apply", "moves")]
)
def test_a_file_of_codes_gets_one_note(command, column):
    def notes(answers, *options, status=0):
        text = as_jsonl({"board": BOARD, column: answer} for answer in answers)
        done = run(command, "--file", "-", *options, input=text, status=status)
        return done.stderr.count("order to --directions")

    failure = 2 if command == "apply" else 0
    assert notes([[3, 1], [3], [0, 1]], status=failure) == 1
    assert notes(["ost sued", "nord", "R"], status=failure) == 1
    assert notes(["R", "R", "pass"], status=failure) == 0
    assert notes([[3], [0]], "--directions", "0,1,2,3") == 0


def test_null_answers_and_errors_are_counted_apart():
    rows = [("213456780", None), (BOARD, None), (BOARD, "R D"), ("12", "R")]
    text = as_jsonl({"board": board, "moves": moves} for board, moves in rows)
    said = run("grade", "--file", "-", input=text, status=2).stdout
    assert said.count("the answer is null") == 2
    assert "Unreadable answers: 2." in said
    assert "Rows left out, since they have an error: 1." in said
    frame = pd.DataFrame(rows, columns=["board", "moves"])
    for grades in (slidedb.grade_many(rows), slidedb.grade_table(frame)):
        totals = [
            (a.answers, a.correct, a.unreadable, a.left_out) for a in slidedb.accuracy(grades)
        ]
        assert totals == [(2, 1, 1, 1), (1, 0, 1, 1)]


@pytest.mark.parametrize("bad", [float("nan"), float("inf"), None])
@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_a_model_that_does_not_predict_is_wrong(bad, form):
    guesses = {
        "board": [BOARD] * 10,
        "predicted_distance": [2, *[bad] * 9],
        "predicted_move": ["R", *[None] * 9],
    }
    (total,) = slidedb.scores(slidedb.evaluate(form(guesses)))
    assert (total["exact_share"], total["optimal_share"]) == (0.1, 0.1)
    assert (total["unreadable"], total["without_distance_error"]) == (9, 9)


def test_scores_say_what_they_leave_out():
    rows = [
        {"board": BOARD, "predicted_distance": 2},
        {"board": BOARD, "predicted_move": "R"},
        {"board": BOARD, "predicted_distance": ""},
        {"board": "12", "predicted_distance": 2},
    ]
    (total,) = slidedb.scores(slidedb.evaluate(rows))
    assert (total["boards"], total["exact_share"], total["optimal_share"]) == (3, 1, 1)
    assert (total["left_out"], total["without_distance"], total["without_move"]) == (2, 2, 2)
    said = run("evaluate", "--file", "-", input=as_jsonl(rows), status=2).stdout
    assert "Rows left out, with an error or no prediction: 2." in said
    assert "Boards left out of 'exact': 2." in said
