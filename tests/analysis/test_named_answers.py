"""The text around moves that name a piece is read alike for tiles, blocks and cars."""

import pytest

import slidedb

# A board, its options, its two moves, and a board that cannot be solved.
PUZZLES = {
    "tiles": ("0 1 2/3 # 0", {"goal": "1 2 0/3 # 0"}, "1:L", "2:L", "0 2 1/3 # 0"),
    "cars": ("..1./XX1./..../....", {"rules": "cars"}, "1:DD", "X:RR", "..1./XX1./..1./...."),
    "blocks": ("A1/..", {"rules": "blocks", "goal": "1./.A"}, "A:DR", "1:L", None),
}


def verdicts(kind, forms, column="moves", **others):
    board, options, a, b, _ = PUZZLES[kind]
    rows = [{"board": board, column: form.format(a=a, b=b), **others} for form in forms]
    found = slidedb.grade_table(rows, **options)["verdict"].to_pylist()
    return dict(zip(forms, found, strict=True))


@pytest.mark.parametrize("kind", PUZZLES)
def test_a_right_answer_stays_right_in_any_wrapping(kind):
    forms = [
        "2 moves: {a} {b}",
        "{a} {b} (2 moves)",
        "2\n{a} {b}",
        "2 moves\r\n{a}\r\n{b}",
        "2\nSolution: {a} {b}",
        "My 3rd try.\nSolution: {a} {b}\nThis solves the puzzle.",
        "Here you are:\n```\n{a} {b}\n```",
        "<action>{a}</action><action>{b}</action>",
        "Let me try.\n1. {a}\n2. {b}",
        "<answer>{a} {b}</answer> I began with {a}, and then came {b}.",
    ]
    assert verdicts(kind, forms) == dict.fromkeys(forms, "optimal")


@pytest.mark.parametrize("kind", PUZZLES)
def test_what_could_be_more_of_the_answer_makes_it_unreadable(kind):
    forms = [
        "3 moves: {a} {b}",
        "3\n{a} {b}",
        "2\n",
        "1D\nSolution: {a} {b}",
        "1 d\nSolution: {a} {b}",
        "{a} {b}\nThen move it back again.",
        "I have no idea. Solution:",
        "<answer>{a} {b}</answer> then {b}",
        "<answer>{a} {b}</answer>\n{a}",
        "<answer>{a} {b}</answer> Finally we play {a}.",
    ]
    assert verdicts(kind, forms) == dict.fromkeys(forms, "unreadable")


@pytest.mark.parametrize("kind", PUZZLES)
def test_a_reply_to_a_prompt_with_no_final_answer_may_be_cut_off(kind):
    prompt = slidedb.sample(n=1, seed=1, extras="prompt")["prompt"][0].as_py()
    working = ["Let me try.\nPath: {a}", "Let me try.\n1. {a}\n2. {b}", "So far:\n```\n{a}\n```"]
    final = ["{a} {b}", "Let me try.\nAnswer: {a} {b}", '{{"why": "easy", "moves": "{a} {b}"}}']
    expected = dict.fromkeys(working, "unreadable") | dict.fromkeys(final, "optimal")
    assert verdicts(kind, working + final, "reply", prompt=prompt) == expected


@pytest.mark.parametrize("kind", ["tiles", "cars"])
@pytest.mark.parametrize(
    "answer", ['{"solvable": false, "moves": []}', "No solution:", "Unsolvable.\nMoves:"]
)
def test_a_label_with_no_moves_does_not_hide_the_claim_before_it(kind, answer):
    _, options, _, _, unsolvable = PUZZLES[kind]
    grade = slidedb.grade(unsolvable, answer, **options)
    assert (grade.verdict, grade.correct) == ("impossible", True)


def test_a_length_is_checked_beside_the_users_own_codes():
    board, options, *_ = PUZZLES["tiles"]
    answers = ["2 moves: 1:w 2:w", "3 moves: 1:w 2:w", "3:n. Solution: 1:w 2:w"]
    found = [slidedb.grade(board, a, directions="n,s,w,e", **options).verdict for a in answers]
    assert found == ["optimal", "unreadable", "unreadable"]
