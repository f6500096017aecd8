"""Prompts are whole questions, and the replies to them are what `grade` scores."""

import csv
import json
import re
import warnings
from collections import deque
from functools import cache
from pathlib import Path

import pyarrow as pa
import pytest

import slidedb
from shell import records, run

WORDING = Path(__file__).with_name("prompts.txt")
CARS = {"rules": "cars", "board": "AA..B./ZZXXB./C..DD./C.EE.."}
BLOCKS = {"rules": "blocks", "board": "QQz/QQ./D.R/.7R", "goal": ".../.../.QQ/.QQ"}
KINDS = {
    "classic": {"size": "2x3"},
    "tile": {"size": "3x2", "convention": "tile", "goal": "first"},
    "number": {"size": "2x3", "convention": "number"},
    "multi": {"size": "2x3", "metric": "multi"},
    "multi tile": {"size": "3x2", "metric": "multi", "convention": "tile"},
    "multi number": {"size": "2x3", "metric": "multi", "convention": "number"},
    "another blank": {"goal": "0 1 2/3 4 5", "blank": 5, "convention": "number"},
    "colours": {"goal": "1 1 12/12 3 0"},
    "walls": {"goal": "# 1 2/3 4 5/# 0 #", "metric": "multi"},
    "partial": {"goal": "1 2 ?/? ? ?"},
    "two blanks": {"goal": "1 2 3/4 0 0"},
    "two blanks, colours": {"goal": "1 1 2/? 0 0"},
    "blocks": BLOCKS,
    "blocks single": BLOCKS | {"metric": "single"},
    "course form": {"rules": "blocks", "board": "^11^/v11v/<>22/22.."},
    "cars": CARS,
    "cars single, walls": CARS | {"board": "#AA.B./ZZXXB./C..DD./C.EE..", "metric": "single"},
}
WAYS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}


# A solver that knows only what the prompt says ---------------------------------------------------


def drawn(prompt, title):
    lines = re.search(rf"{title}:\n(.*?)\n\n", prompt, re.DOTALL)[1].splitlines()
    return {(r, c): mark for r, line in enumerate(lines) for c, mark in enumerate(line.split())}


def beyond(cell, way):
    return cell[0] + WAYS[way][0], cell[1] + WAYS[way][1]


def blank_moves(prompt, board):
    for way in WAYS:
        (empty,) = (cell for cell, mark in board.items() if mark == ".")
        after, count = dict(board), 0
        while after.get(source := beyond(empty, way), "#") != "#":
            tile, count = after[source], count + 1
            after[empty], after[source], empty = tile, ".", source
            run_length = str(count) if count > 1 else ""
            if "direction in which the empty cell goes" in prompt:
                yield way + run_length, dict(after)
            elif "direction in which the tile" in prompt:
                yield "DURL"["UDLR".index(way)] + run_length, dict(after)
            else:
                assert re.search("number of the tile that slides|farthest from the empty", prompt)
                yield tile, dict(after)
            if "however many tiles slide" not in prompt:
                break


def pieces(prompt, board):
    found = {}
    for cell, mark in board.items():
        if "Each number is a tile" in prompt or ("Each 2 is a block" in prompt and mark in "2<^"):
            name = cell
        elif "Each 2 is a block" in prompt and mark in ">v":
            name = beyond(cell, "L" if mark == ">" else "U")
        else:
            name = mark
        if mark not in ".#":
            found.setdefault(name, []).append(cell)
    return found.values()


def piece_moves(prompt, board):
    for cells in pieces(prompt, board):
        name, ways = board[cells[0]], "UDLR"
        if list(board.values()).count(name) > len(cells) or not name.isalnum() or name == "v":
            assert "as in r2c1:D for row 2, column 1" in prompt
            name = f"r{cells[-1][0] + 1}c{cells[-1][1] + 1}"
        if "along its length" in prompt:
            ways = "LR" if cells[0][0] == cells[1][0] else "UD"
        without = board | dict.fromkeys(cells, ".")
        routes, seen = [("", cells)], [cells]
        for route, here in routes:
            for way in ways if not route or "any distance" in prompt else "":
                there = [beyond(cell, way) for cell in here]
                if there not in seen and all(without.get(cell) == "." for cell in there):
                    seen.append(there)
                    routes.append((route + way, there))
                    moved = dict(zip(there, map(board.get, cells), strict=True))
                    yield f"{name}:{route}{way}", without | moved


@cache
def solved(prompt):
    """The words of a shortest answer."""
    board, goal = drawn(prompt, "Board"), drawn(prompt, "Goal")
    moves = piece_moves if "a colon" in prompt else blank_moves
    anything = "?" if "A ? in the goal is a cell that may hold anything" in prompt else None
    waiting, seen = deque([(board, [])]), {tuple(board.values())}
    while waiting:
        board, path = waiting.popleft()
        if all(goal[cell] in (mark, anything) for cell, mark in board.items()):
            return path
        for word, after in moves(prompt, board):
            if tuple(after.values()) not in seen:
                seen.add(tuple(after.values()))
                waiting.append((after, [*path, word]))
    return ["no solution"]


def in_tags(prompt):
    return f"<answer>{' '.join(solved(prompt))}</answer>"


@cache
def sample_of(kind, distance="0-4"):
    keywords = {"n": 2, "per_distance": True, "seed": 1, "extras": "prompt"}
    return slidedb.sample(distance=distance, **keywords, **KINDS[kind])


def graded(table, replies):
    with warnings.catch_warnings(action="ignore"):
        return slidedb.grade_table(table.append_column("reply", pa.array(replies))).to_pylist()


def graded_as_asked(table):
    return graded(table, list(map(in_tags, table["prompt"].to_pylist())))


# The questions -----------------------------------------------------------------------------------


@pytest.mark.parametrize("kind", KINDS)
def test_a_shortest_path_written_as_the_prompt_asks_is_optimal(kind):
    grades = graded_as_asked(sample_of(kind))
    assert len(grades) > 4
    assert {grade["verdict"] for grade in grades} == {"optimal"}


def test_each_row_of_a_trajectory_has_its_own_question():
    table = slidedb.sample("2x3", 2, distance=5, seed=1, trajectories=True, extras="prompt")
    assert [grade["length"] for grade in graded_as_asked(table)] == [5, 4, 3, 2, 1, 0] * 2


def test_solve_asks_in_the_numbers_and_for_the_goal_of_each_row():
    boards = {
        "board": ["0 1 2/5 3 4", "1 5 2/0 3 4", "1 0 2/3 4 5"],
        "goal": ["0 1 2/3 4 5", "0 1 2/3 5 4", "0 1 2/3 4 5"],
    }
    table = slidedb.solve_table(boards, blank=5, convention="number", extras="prompt")
    assert "Board:\n0 1 2\n. 3 4\n" in table["prompt"][0].as_py()
    verdicts = [(grade["verdict"], grade["correct"]) for grade in graded_as_asked(table)]
    assert verdicts == [("optimal", True), ("optimal", True), ("impossible", True)]


def test_tiles_62_and_63_of_a_large_board_are_no_marks():
    table = slidedb.solve_table([[*range(1, 80), 0, 80]], fast=True, extras="prompt")
    (prompt,) = table["prompt"].to_pylist()
    assert "\n55 56 57 58 59 60 61 62 63\n" in prompt
    assert not set(prompt) & set("#?")
    assert solved(prompt) == ["R"]


def wording():
    prompts = {kind: sample_of(kind)["prompt"][-1].as_py() for kind in KINDS}
    return "".join(f"=== {kind}\n{prompt}\n" for kind, prompt in prompts.items())


def test_the_wording_is_as_released():
    assert wording() == WORDING.read_text()


def test_numbers_cannot_name_tiles_that_look_alike():
    for goal in ("1 2 ?/? ? ?", "1 1 2/2 3 0"):
        with pytest.raises(slidedb.InputError, match="a number names no move"):
            slidedb.sample(goal=goal, convention="number", extras="prompt")


def test_arrays_refuse_a_prompt(tmp_path):
    done = run("sample", "2x2", "--with", "prompt", "--output", tmp_path / "x.npz", status=2)
    assert "no prompts" in done.stderr


# Unreachable boards among the others -------------------------------------------------------------


@pytest.mark.parametrize("kind", ["classic", "walls", "blocks", "course form", "cars"])
def test_only_the_board_tells_an_unreachable_one(kind):
    table = sample_of(kind, "1-4,unreachable")
    prompts = table["prompt"].to_pylist()
    assert table["reachable"].to_pylist().count(False) == 2
    assert len({re.sub(r"Board:.*?\n\n", "", each, flags=re.DOTALL) for each in prompts}) == 1
    assert len({"".join(sorted(drawn(each, "Board").values())) for each in prompts}) == 1
    assert all(grade["correct"] for grade in graded_as_asked(table))


def test_like_pieces_are_lettered_in_one_order_in_both_kinds():
    puzzle = {"rules": "blocks", "board": "ZQQ/ADE/FB.", "goal": ".../.../QQ."}
    table = slidedb.sample(n=8, distance="1-99,unreachable", seed=1, **puzzle)
    assert {re.sub("[Q.]", "", board) for board in table["board"].to_pylist()} == {"ZADEFB"}


def test_a_mix_is_seeded_and_holds_the_usual_boards_in_no_order():
    mixed = slidedb.sample("2x3", 101, distance="5-15,unreachable", seed=3)
    assert mixed == slidedb.sample("2x3", 101, distance=["Unreachable", "5-15"], seed=3)
    rows = mixed.to_pylist()
    usual = slidedb.sample("2x3", 51, distance="5-15", seed=3)["board"].to_pylist()
    assert {row["board"] for row in rows if row["reachable"]} == set(usual)
    assert len({row["board"] for row in rows}) == 101
    kinds = "".join("ur"[row["reachable"]] for row in rows)
    assert 15 < kinds.count("ur") < 35


def test_a_mix_takes_all_where_there_are_fewer_and_works_by_search():
    small = slidedb.sample("2x2", 20, distance="0-6,unreachable", per_distance=True)
    assert len(set(small["board"].to_pylist())) == len(small) == 24
    searched = slidedb.sample("2x3", 4, distance="3,unreachable", search=True, seed=1)
    assert searched["distance"].sort().to_pylist() == [3, 3, None, None]
    assert slidedb.sample("2x3", 3, distance="unreachable")["distance"].null_count == 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--trajectories"], "no path"),
        (["--unreachable"], "--distance 10-20,unreachable"),
        (["--goal", "1 1/2 2/3 0"], "none is unreachable"),
    ],
)
def test_a_mix_that_cannot_be_is_refused(flags, cause):
    assert cause in run("sample", "--distance", "3,unreachable", *flags, status=2).stderr


# The replies -------------------------------------------------------------------------------------

WORKING = "Start:\n{board}\nMoves: {wrong}\nThat fails, so maybe it is unsolvable. Path: {right}\n"
ANSWERED = [
    WORKING + "\n<answer>{right}</answer>",
    "<think>Try <answer>{wrong}</answer>. No.</think>\n<answer>\n{right}\n</answer>",
    "{prompt}\n\n<answer>{right}</answer>",
    "I must use <answer></answer> tags, as in `<answer>MOVE MOVE ...</answer>`.\n"
    "If there is none I write <answer>no solution</answer>.\n<answer>{right}</answer>",
    "<answer>{right}</answer>\nIf it had none, I would write <answer>no solution</answer>.",
    "<answer>{right}</answer>\n\nIt is between <answer> and </answer>, as you asked.",
    "<answer>{wrong}</answer>\n\nWait, that is wrong.\n\n<answer>{right}</answer>",
    "<answer>{right}</answer>\n\nChecked. So:\n\n<ANSWER>{right}</ANSWER>",
    "## Solution\n\n**<answer>{right}</answer>**\n\nThis reaches the goal, and is optimal.",
    "```xml\n<answer>{right}</answer>\n```",
    "<answer>**{right}**</answer>",
    "<answer>`{right}`</answer>",
    "<answer>\n```text\n{right}\n```\n</answer>",
    "<answer>\n{lines}\n</answer>",
    "<answer>\r\n{bullets}\r\n</answer>",
    "<answer>\n{numbered}\n</answer>",
    "<answer>{commas}.</answer>",
    WORKING + "\n**Final answer:** {right}",
    "{right}",
]
UNANSWERED = [
    WORKING,
    WORKING + "Let me check that the",
    WORKING + "<answer>{right}",
    "<answer>{right}</answer> No, wait. <answer>{wrong}",
    "<think>It is <answer>{right}</answer>, or",
    "A board is unsolvable when its parity is odd. Counting, we have",
    "{prompt}",
    "<answer>MOVE MOVE ...</answer>",
    "If there is none I write <answer>no solution</answer>. Now, the first",
    "<answer>{wrong}</answer> or <answer>{right}</answer>",
    None,
]
REPLIED_TO = ["classic", "multi tile", "number", "partial", "two blanks", "two blanks, colours"]
REPLIED_TO += ["blocks", "course form", "cars"]


def grades_of_forms(row, forms):
    words = solved(row["prompt"])
    parts = {
        "prompt": row["prompt"],
        "board": re.search(r"Board:\n(.*?)\n\n", row["prompt"], re.DOTALL)[1],
        "right": " ".join(words),
        "wrong": " ".join(words[:-1]) or "U",
        "commas": ", ".join(words),
        "lines": "\n".join(words),
        "bullets": "\r\n".join(f"- {word}" for word in words),
        "numbered": "\n".join(f"{step}. {word}" for step, word in enumerate(words, 1)),
    }
    replies = [form and form.format(**parts) for form in forms]
    return zip(replies, graded(pa.Table.from_pylist([row] * len(forms)), replies), strict=True)


@pytest.mark.parametrize("kind", REPLIED_TO)
def test_a_reply_is_graded_by_its_answer_alone(kind):
    row = sample_of(kind).to_pylist()[-1]
    for reply, grade in grades_of_forms(row, ANSWERED):
        assert grade["verdict"] == "optimal", (reply, grade["note"])
    for reply, grade in grades_of_forms(row, UNANSWERED):
        assert grade["verdict"] == "unreadable", reply
    for reply, grade in grades_of_forms(row, ["", "<answer>No solution.</answer>"]):
        assert grade["verdict"] == "unsolved", reply


@pytest.mark.parametrize("kind", ["classic", "number", "cars"])
def test_no_solution_must_be_the_answer_and_not_a_thought(kind):
    row = sample_of(kind, "unreachable").to_pylist()[0]
    forms = [form for form in ANSWERED if "numbered" not in form and "bullets" not in form]
    forms += ['<answer>"No solution"</answer>', "If so, I write <answer>no solution</answer>."]
    for reply, grade in grades_of_forms(row, forms):
        assert grade["correct"], (reply, grade["note"])
    for reply, grade in grades_of_forms(row, [*UNANSWERED, "", "<answer></answer>"]):
        assert not grade["correct"], reply


def test_with_no_prompt_two_answers_stay_unreadable():
    reply = "<answer>U</answer> No, wait. <answer>R</answer>"
    assert slidedb.grade("1 2/0 3", reply).verdict == "unreadable"


# The file with its key ---------------------------------------------------------------------------


def with_columns(table, **columns):
    for name, value in columns.items():
        table = table.append_column(name, pa.array([value] * len(table)))
    return table


@pytest.mark.parametrize("kind", ["walls", "cars single, walls"])
@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "parquet", "xlsx", "txt"])
def test_the_replies_are_graded_and_the_prompt_comes_through(kind, suffix, tmp_path):
    table, file = sample_of(kind, "2-3,unreachable"), tmp_path / f"replies.{suffix}"
    prompts = table["prompt"].to_pylist()
    replies = ["# Plan\n\n1 2\n3 0\n\n<answer></answer>", *map(in_tags, prompts[1:])]
    slidedb.write(table.append_column("reply", pa.array(replies)), file)
    grades = records("grade", "--file", file)
    assert [grade["correct"] for grade in grades] == [False] + [True] * (len(table) - 1)
    assert [grade["prompt"] for grade in grades] == prompts


@pytest.mark.parametrize("name", ["reply", "Response", "completion", "output", "answer"])
@pytest.mark.parametrize("dropped", [[], ["prompt"], ["distance", "reachable"], ["moves"]])
def test_a_column_of_replies_goes_before_the_key(name, dropped):
    is_plain_name = name in ("output", "answer") and dropped == ["prompt"]
    reply = "<answer>U D</answer>" if is_plain_name else "U D"
    table = with_columns(sample_of("classic", "3").drop_columns(dropped), **{name: reply})
    with warnings.catch_warnings(action="ignore"):
        assert slidedb.grade_table(table)["correct"].to_pylist() == [False, False]
        assert [grade.correct for grade in slidedb.grade_many(table)] == [False, False]


@pytest.mark.parametrize(
    "columns", [{"reply": "U", "answer": "U"}, {"gpt": "<answer>U</answer>"}, {"my_output": "U"}]
)
def test_a_doubt_names_the_option(columns, tmp_path):
    table, file = with_columns(sample_of("classic", "3"), **columns), tmp_path / "replies.csv"
    slidedb.write(table, file)
    name = next(iter(columns))
    assert f"--column moves={name}" in run("grade", "--file", file, status=2).stderr
    for column, correct in ((name, False), ("moves", True)):
        grades = records("grade", "--file", file, "--column", f"moves={column}")
        assert [grade["correct"] for grade in grades] == [correct] * 2


def test_a_solvers_own_results_are_graded_whatever_else_they_hold():
    results = {"board": ["1 2/0 3"], "distance": [1], "moves": ["R"], "generated": [3]}
    assert slidedb.grade_table(results)["verdict"].to_pylist() == ["optimal"]
    for other in ({"output": ["ok"]}, {"response": ["<answer>U</answer>, or rather R"]}):
        with pytest.warns(slidedb.InputWarning, match="the column moves is graded"):
            grades = slidedb.grade_table(results | other)
        assert grades["verdict"].to_pylist() == ["optimal"]


def test_the_note_on_which_column_is_graded_comes_once_in_a_long_file():
    text = "board,moves,reply\n" + "123456708,R,R\n" * 40_000
    assert run("grade", "--file", "-", input=text).stderr.count("moves is graded") == 1


@pytest.mark.parametrize("move", ["R", "8"])
def test_with_no_prompt_an_open_tag_after_the_answer_costs_no_row(move):
    answers = {"board": ["123456708"] * 2, "moves": ["R", f"<answer>{move}</answer>\n<answer>"]}
    assert slidedb.grade_table(answers)["verdict"].to_pylist() == ["optimal"] * 2


def test_a_row_with_no_reply_does_not_get_its_key():
    rows = sample_of("classic", "3").to_pylist()
    rows[1]["reply"] = in_tags(rows[1]["prompt"])
    grades = records("grade", "--file", "-", input="\n".join(map(json.dumps, rows)))
    assert [grade["verdict"] for grade in grades] == ["unreadable", "optimal"]


def test_answers_put_in_place_of_the_key_are_graded_as_before():
    text = "board,distance,moves,response\n1 2/0 3,1,U D R,I tried\n"
    done = run("grade", "--file", "-", "--format", "csv", input=text)
    assert next(csv.DictReader(done.stdout.splitlines()))["verdict"] == "longer"
    assert "--column moves=response" in done.stderr
    own = {"board": ["1 2/0 3"], "prompt": ["Use <answer>"], "moves": ["R"], "response": ["U"]}
    with pytest.warns(slidedb.InputWarning, match="moves is graded"):
        assert slidedb.grade_table(own)["verdict"].to_pylist() == ["optimal"]


@pytest.mark.parametrize("form", ["text", "csv", "jsonl"])
def test_a_sample_alone_is_graded_by_its_key_and_says_so(form):
    sample = run("sample", "2x3", "--with", "prompt", "--format", form).stdout
    done = run("grade", "--file", "-", "--format", "jsonl", input=sample)
    assert done.stdout.count('"verdict": "optimal"') == 10
    assert "holds the key" in done.stderr


def test_the_text_of_solve_reads_back_as_its_boards():
    boards = ["# 1 2/3 4 5/# 0 #", "# 2 1/3 4 5/# 0 #"]
    text = run("solve", *boards, "--goal", boards[0], "--with", "prompt", status=1).stdout
    assert text.count("prompt: ") == 2
    found = records("check", "--file", "-", input=text, status=1)
    assert [record["board"] for record in found] == boards


@pytest.mark.parametrize(
    ("board", "reply", "is_correct"),
    [
        ("123456078", "<answer>R R</answer>\n<answer>R R</answer>", True),
        ("123456708", "So: <answer>R</answer>\n<answer>R</answer>", False),
        ("123456078", "<answer>R R</answer>, then <answer>R R</answer>", False),
        ("123456870", "<answer>no solution</answer> if I am right", True),
    ],
)
def test_a_repeat_or_a_flourish_spoils_no_answer(board, reply, is_correct):
    (grade,) = slidedb.grade_table({"board": [board], "moves": [reply]}).to_pylist()
    assert grade["correct"] is is_correct


def test_named_moves_may_be_boxed_as_text():
    answers = {"board": ["1 2 3/0 4 0"], "moves": [r"$\boxed{\text{4:L}}$"]}
    assert slidedb.grade_table(answers, "1 2 3/4 0 0")["verdict"].to_pylist() == ["optimal"]
