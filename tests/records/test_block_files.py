"""A designer's files of blocks and cars, and the answers to them."""

import json
import random

import numpy as np
import openpyxl
import pytest

import slidedb
from shell import records, run

pytestmark = pytest.mark.filterwarnings("error::slidedb.InputWarning")

DONKEY, SOLDIERS = "BAAC/BAAC/DFFE/DGHE/I..J", "GHIJ/BAAC/BAAC/DFFE/D..E"
COURSE = "^11^/v11v/^<>^/v22v/2..2"
JAM = "IBBxooIooLDDJAALooJoKEEMFFKooMGGHHHM"
LANE, OTHER_LANE = "#AA./.XXB/...B/....", "...../AA.B./...B./CC..."
WALLED = [
    "#AA#/#AA#/#B.#/#..#",
    "######/#.AA.#/#.AA.#/#B...#/##..##",
    "=AA./xAA./#B../....",
    COURSE,
]


def grid(board, gap=""):
    return "".join(gap.join(row) + "\n" for row in board.split("/"))


def read(tmp_path, text, rules="blocks", encoding="utf-8", **options):
    path = tmp_path / "levels.txt"
    path.write_bytes(text.encode(encoding))
    return slidedb.read_boards(path, rules=rules, **options).to_pylist()


def boards(rows):
    return [row["error"] or row["board"] for row in rows]


def keys(written, rules="blocks", **options):
    rows = slidedb.read_boards([{"board": board} for board in written], rules=rules, **options)
    assert rows["error"].null_count == len(written)
    return rows["board"].to_pylist()


FORMS = {
    "slashes": lambda board: board + "\n",
    "spaced slashes": lambda board: grid(board, " ").strip().replace("\n", " / ") + "  # a note\n",
    "named line": lambda board: f"Red Donkey: {board}\n",
    "numbered line": lambda board: f"12. {board}\n",
    "no header": lambda board: f"横刀立马,{board},81\n",
    "grid": lambda board: grid(board) + "\n",
    "spaces": lambda board: grid(board, " ") + "\n",
    "commas": lambda board: grid(board, ",") + ",,,\n",
    "tabs": lambda board: grid(board, "\t") + "\n",
    "level": lambda board: "Level 3\n" + grid(board),
    "comment": lambda board: "# Red Donkey\n" + grid(board, " "),
    "caption": lambda board: "Puzzle 1:\n\n" + grid(board) + "\n",
    "chinese": lambda board: "横刀立马\n" + grid(board) + "\n",
    "easy": lambda board: "Easy\n" + grid(board) + "\n",
    "capitals": lambda board: "HARD\n" + grid(board) + "\n",
    "number": lambda board: "7\n" + grid(board) + "\n",
    "start": lambda board: "Start: " + grid(board) + "Par: 81\n\n",
    "rules": lambda board: grid(board) + "-----\n",
    "quoted": lambda board: f'"{grid(board).strip()}"\n',
    "json rows": lambda board: json.dumps(board.split("/")) + "\n",
    "json cells": lambda board: json.dumps([list(row) for row in board.split("/")]) + "\n",
    "json object": lambda board: json.dumps({"board": board.split("/")}) + "\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_boards(tmp_path, form):
    written = [*WALLED, DONKEY, SOLDIERS, DONKEY.lower(), "2112/2112/2222/2222/2002"]
    text = "".join(map(FORMS[form], written))
    assert boards(read(tmp_path, text)) == keys(written)


def test_no_row_of_a_random_grid_is_lost(tmp_path):
    chance = random.Random(1)
    written = []
    for _ in range(150):
        marks = chance.choice(
            ["ABCDEFGHIJ", "ABCDEHIRST", "abcdehirst", "AaBbEeRrSs", "123456789Z"]
        )
        rows = chance.choice([DONKEY, SOLDIERS]).split("/")[:: chance.choice([1, -1])]
        renamed = str.maketrans("ABCDEFGHIJ", "".join(chance.sample(marks, 10)))
        written.append("/".join(rows).translate(renamed))
    text = "\n".join(map(grid, written))
    assert boards(read(tmp_path, text, size="5x4")) == keys(written)
    for got, wanted in zip(boards(read(tmp_path, text)), keys(written), strict=True):
        assert got == wanted or "may be a title or a row" in got


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_names_pass_through(tmp_path, encoding):
    text = f"My levels\n\n# Red Donkey\n{grid(DONKEY)}\n横刀立马\n{grid(DONKEY)}\nLast: {DONKEY}\n"
    rows = read(tmp_path, text.replace("\n", "\r\n"), encoding=encoding)
    assert [row["name"] for row in rows] == ["Red Donkey", "横刀立马", "Last"]


def test_database_lines(tmp_path):
    rows = read(tmp_path, f"60 {JAM} 2332\n60 {JAM}\n{JAM}\n", "cars")
    assert boards(rows) == keys([JAM] * 3, "cars")
    assert (rows[0]["distance"], rows[0]["island_states"]) == (60, 2332)


def test_a_word_that_fits_the_grid(tmp_path):
    with pytest.warns(slidedb.InputWarning, match="'Tiny', is taken for a title"):
        assert boards(read(tmp_path, "Tiny\n" + grid(DONKEY))) == keys([DONKEY])
    text = "PUNY\n" + grid(DONKEY)
    assert "may be a title or a row" in boards(read(tmp_path, text))[0]
    assert boards(read(tmp_path, text, size="5x4")) == keys([DONKEY])
    assert boards(read(tmp_path, text, size="6x4")) == keys(["PUNY/" + DONKEY])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (grid("BAA/BAAC/DFFE/DGHE/I..J"), "row 1 is short"),
        (grid("BAAC/BAAC/DFFE/DGHE/I  J"), "row 5 is short"),
        (grid("BAAC/BAAC/DFFE/DGHE/I..J exit"), "is no cell"),
        (grid("#####/#.AA.#/#.AA.#/#....#"), "row 1 is short"),
        (grid(DONKEY) + grid(SOLDIERS), "several boards.*5x4"),
        ("A,A,,B\nA,A,,B\nC,,D,E\n", "write . in them"),
        ("A,A,,.\nA,A,,B\n", "a cell has no mark"),
        ("BAAC   BAAC\nBAAC   BAAC\nD..E   E..D\n", "side by side"),
        ("BAAC .AA. GAAH\nBAAC BAAC BAAC\nDFFE BDEC BFFC\nD..E .DE. ....\n", "side by side"),
        ("BAAC/BAAC/\n", "ends with /"),
        (grid("张曹曹马/张曹曹马/赵关关黄"), "is no mark of a piece"),
        (grid("BAAC/BAAC/D..E/张曹曹马"), "is no mark of a piece"),
        ("AABB\n", "one row is no board"),
        (f"{DONKEY} {SOLDIERS}\n", "several boards"),
    ],
)
def test_a_fault_is_named_and_costs_no_other_board(tmp_path, text, cause):
    fault, *others = boards(read(tmp_path, f"{text}\n{DONKEY}\n"))
    with pytest.raises(slidedb.InputError, match=cause):
        raise slidedb.InputError(fault)
    assert others == keys([DONKEY])


def test_rows_between_spaces_are_a_board_to_a_line(tmp_path):
    for written in ([DONKEY, SOLDIERS], [DONKEY] * 3, [DONKEY, SOLDIERS, DONKEY.lower()] * 20):
        text = "\n".join(written).replace("/", " ")
        assert boards(read(tmp_path, text)) == keys(written)


def test_pieces_1_and_2_are_the_course_form_only_with_its_goal_block():
    assert slidedb.solve("1../22.", ".../1..", rules="blocks").moves == ("2:RU", "1:D")
    assert slidedb.solve("1../22.", ".../1..", rules="blocks").boards[1].key == "122..."
    assert slidedb.solve("11./11./22./..3", "11./11./.22/...", rules="blocks").moves == ("2:R",)
    with pytest.raises(slidedb.InputError, match="2 stands for any such piece"):
        slidedb.solve("11./11./22.", "11./11./.22", rules="blocks")


def test_words_alone_are_refused(tmp_path):
    with pytest.raises(slidedb.InputError, match="only words"):
        read(tmp_path, "Hello world\n")


def test_a_size_cuts_grids_that_touch(tmp_path):
    text = grid(DONKEY) + grid(SOLDIERS)
    assert boards(read(tmp_path, text, size="5x4")) == keys([DONKEY, SOLDIERS])
    (fault,) = boards(read(tmp_path, text + "BAAC\n", size="5x4"))
    assert "11 rows make no whole number" in fault
    unmarked = grid(DONKEY, ",").replace(".", "")
    assert boards(read(tmp_path, unmarked, size="5x4")) == keys([DONKEY])


def test_goals_by_caption_and_in_pairs():
    board, goal = "AA./B../...", ".../.../B.."
    for text, options in (
        (f"Start:\n{grid(board)}Goal:\n{grid(goal)}", []),
        (f"Goal: {goal}\n# Goal: be quick\n{board}\n", []),
        (f"{grid(board)}\n{grid(goal.replace('.', '?'))}", ["--pairs"]),
        (grid(board) + grid(goal), ["--pairs", "--size", "3x3"]),
    ):
        (row,) = records("solve", "--file", "-", "--rules", "blocks", *options, input=text)
        assert (row["goal"], row["moves"]) == (goal, "B:D")


def test_tables_and_workbooks(tmp_path):
    names = [f"r{row}c{col}" for row in range(1, 5) for col in range(1, 5)]
    cells = ",".join(LANE.replace("/", "")).replace(".", "")
    for text in (
        f"{','.join(names)}\n{cells}\n",
        f"Good\nboard,name,par\n{LANE}\n",
        f'name,board\na,"{grid(LANE, ",").strip()}"\n',
        json.dumps([LANE.split("/")], indent=1),
        json.dumps(LANE.split("/"), indent=1),
    ):
        assert boards(read(tmp_path, text, "cars")) == keys([LANE], "cars")
    for rows in (
        [["name", "board"], ["a", grid(LANE)]],
        [["a", grid(LANE)]],
        [[grid(LANE)]],
        [["Level 1"], *map(list, LANE.split("/"))],
    ):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "levels.xlsx")
        found = slidedb.read_boards(tmp_path / "levels.xlsx", rules="cars").to_pylist()
        assert boards(found) == keys([LANE], "cars")


def test_unquoted_arguments():
    def given(*words):
        return [row["board"] for row in records("check", "--rules", "cars", *words)]

    assert given(*LANE.split("/")) == given(*grid(LANE, " ").replace("\n", "/").split()) == [LANE]
    assert given(LANE, OTHER_LANE) == [LANE, OTHER_LANE]
    assert given("60", JAM, "2332") == given(JAM)


@pytest.mark.parametrize("ending", ["txt", "csv", "jsonl", "xlsx", "parquet"])
def test_own_output_reads_back_with_no_option(tmp_path, ending):
    source = [{"board": LANE, "rules": "cars"}, {"board": "123456708", "rules": "tiles"}]
    source += [
        {"board": OTHER_LANE, "rules": "cars"},
        {"board": COURSE[:9] + "/.22./....", "rules": "blocks"},
    ]
    text, path = "\n".join(map(json.dumps, source)), tmp_path / f"out.{ending}"
    solved = records("solve", "--file", "-", input=text)
    show = ["--show"] if ending == "txt" else []
    for command in (["check"], ["solve", *show]):
        run(*command, "--file", "-", "--output", path, input=text)
        again = records("solve", "--file", path)
        assert [(row["goal"], row["moves"]) for row in again] == [
            (row["goal"], row["moves"]) for row in solved
        ]
    if ending != "txt":
        graded = tmp_path / "graded.txt"
        run("grade", "--file", path, "--output", graded)
        assert [row["verdict"] for row in records("grade", "--file", graded)] == ["optimal"] * 4


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (grid(DONKEY), "blocks"),
        ("Level 1\n" + grid(COURSE, " "), "blocks"),
        (grid("2113/2113/4556/4786/9000"), "blocks"),
        (f"60 {JAM} 2332\n", "cars"),
        (f"{LANE}\n", "cars"),
        (json.dumps({"board": DONKEY.split("/")}), "blocks"),
    ],
)
def test_with_no_rules_the_option_is_named(text, rules):
    assert f"--rules {rules}" in run("solve", "--file", "-", input=text, status=2).stderr


def verdicts(answers, board="AA../XX.B/...B/...."):
    rows = [{"board": board, "moves": answer} for answer in answers]
    return slidedb.grade_table(rows, rules="cars")["verdict"].to_pylist()


def test_answers_as_people_write_them():
    answers = [
        "B:D X:RR",
        "B+1, X+2",
        "BD1 XR2",
        "B down 1, X right 2.",
        "Move car B down, then move X to the right by two cells.",
        "1. B down\n2. X right 2",
        "1. B down 2. X right 2",
        "Let me see. <answer>BD XRR</answer>",
        "The way is blocked.\nSolution: B:D X:R2 (2 moves)\nThis frees the car.",
        "<action>B down</action><action>X right 2</action>",
        "Here you are:\n```\nB+1\nX+2\n```",
        '{"moves": ["BD1", "XR2"]}',
        "AA../XX.B/...B/.... -> AA../XX../...B/...B -> AA../..XX/...B/...B",
    ]
    assert dict(zip(answers, verdicts(answers), strict=True)) == dict.fromkeys(answers, "optimal")
    assert verdicts(["b:D X:RR"]) == ["illegal"]


def test_no_answer_is_graded_in_part():
    answers = [
        "B:D X:RR B",
        "B down, X right 2 left 1",
        "B:D X:R 2.",
        "B:D X:RR (3 moves)",
        "A:R. Solution: B:D X:RR",
        "B:D X:RR\nThen move it back again.",
        "<answer>B:D X:RR</answer> and XL1",
        "RRD",
    ]
    assert dict(zip(answers, verdicts(answers), strict=True)) == dict.fromkeys(
        answers, "unreadable"
    )


def test_a_dict_is_graded_as_its_json_is():
    answers = [{"moves": ["R"], "extra": ["U"]}, {"moves": ["R"], "model": "small", "id": 3}]
    rows = [{"board": "123456708", "moves": a} for a in [*answers, *map(json.dumps, answers)]]
    assert slidedb.grade_table(rows)["verdict"].to_pylist() == ["unreadable", "optimal"] * 2


def test_the_cells_that_come_out_go_back_in():
    for written in ("#AA./.xxb/...b", "^11./v11./2..."):
        goal = written.translate(str.maketrans("b^v2", "...."))
        board = slidedb.check(written, goal, rules="blocks").board
        for cells in (board.cells, board.rows, np.array(board.rows)):
            assert slidedb.check(cells, goal, size="3x4", rules="blocks").board == board
    with pytest.raises(slidedb.InputError, match='rules="blocks"'):
        slidedb.solve(board)
    drawn = slidedb.sample(n=5, rules="cars", board=OTHER_LANE, extras="cells").to_pydict()
    solved = slidedb.solve_table(np.array(drawn["cells"]), size="4x5", rules="cars")
    assert solved["distance"].to_pylist() == drawn["distance"]


def test_pieces_may_be_numbered_past_9_in_an_array():
    assert str(slidedb.check([[0, 11, 11, 0], [10, 0, 0, 9]], rules="blocks").board) == ".bb./a..9"
    with pytest.raises(slidedb.InputError, match="'24' is no cell"):
        slidedb.check([[0, 11, 11, 0], [24, 0, 0, 9]], rules="blocks")


def test_another_number_for_an_empty_cell_is_refused():
    done = run("solve", "3113/3993", "--rules", "blocks", "--blank", "9", status=2)
    assert "drop --blank" in done.stderr
