"""Files as people bring them: no board is invented, and no row vanishes."""

import gzip
import json
import random
import re
import warnings
import zipfile

import openpyxl
import pytest

import plain
import slidedb
from shell import records, run
from slidedb.records.read import input_files

pytestmark = pytest.mark.filterwarnings("ignore::slidedb.InputWarning")

NEAR, EIGHT = "1 2 3/4 5 6/0 7 8", "2 3 6/1 5 8/4 7 0"
FIFTEEN = "1 2 3 0/5 6 7 4/9 10 11 8/13 14 15 12"


def grid(board):
    return board.replace("/", "\n") + "\n"


@pytest.fixture
def file(tmp_path):
    def save(content, name="boards"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def read(path, **options):
    rows = slidedb.read_boards(path, **options).to_pylist()
    return [row["error"] or str(slidedb.parse_board(row["board"], row["size"])) for row in rows]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (f"2\n{grid(FIFTEEN) * 2}", {}, [FIFTEEN] * 2),
        (f"3\n3\n{grid(NEAR)}4\n{grid(FIFTEEN)}3\n{grid(EIGHT)}", {}, [NEAR, FIFTEEN, EIGHT]),
        (f"# a comment\n3\n\n{grid(EIGHT)}", {}, [EIGHT]),
        ("2 4\n1 2 3 0 5 6 7 4\n1 2 3 4 5 6 7 0\n", {}, ["1 2 3 0/5 6 7 4", "1 2 3 4/5 6 7 0"]),
        ("3 2\n5 4\n0 1\n2 3\n0 5\n4 1\n", {"size": "3x2"}, ["3 2/5 4/0 1", "2 3/0 5/4 1"]),
        ("2 4\n0 1\n3 5\n7 6\n", {}, ["2 4/0 1/3 5/7 6"]),
        (
            "5\t3\t\n7\t2\t8\n6\t1\t4\n1\t4\t6\n5\t8\t\n2\t3\t7\n",
            {"size": "3x3"},
            ["5 3 0/7 2 8/6 1 4", "1 4 6/5 8 0/2 3 7"],
        ),
        ("2x3  # columns x rows\n1 2 4 5 0 3\n", {"size": "3x2"}, ["1 2/4 5/0 3"]),
        ("1 7 5 2 6 4 3 0 8\n" * 9, {"order": "columns"}, ["1 2 3/7 6 0/5 4 8"] * 9),
        (f"175264308\n{NEAR}\n" * 9, {"order": "columns"}, ["1 2 3/7 6 0/5 4 8", NEAR] * 9),
        ("r1c1,r2c1,r1c2,r2c2,r1c3,r2c3\n1,4,2,0,3,5\n", {}, ["1 2 3/4 0 5"]),
        ("#,name,0,1,2,3\n7,Ann,1,2,0,3\n", {}, ["1 2/0 3"]),
        ("c1r1,c1r2,c2r1,c2r2,c3r1,c3r2\n1,4,2,0,3,5\n", {}, ["1 2 3/4 0 5"]),
        ("1-2-3-0-5-6-7-4-9-10-11-8-13-14-15-12\n", {}, [FIFTEEN]),
        ("23615847G\n", {}, [EIGHT]),
        ("bcfaehdg.\n", {}, [EIGHT]),
        (grid(FIFTEEN).replace(" 0", " []"), {}, [FIFTEEN]),
        (
            f"(4x4){FIFTEEN.replace('/', ' ')}\n"
            "Input: board = [[1, 5, 0], [4, 3, 2]]\n初始\uff1a236158470",
            {},
            [FIFTEEN, "1 5 0/4 3 2", EIGHT],
        ),
        (f"Final boards:\n{NEAR}\n\nHard\n{EIGHT}\n", {}, [NEAR, EIGHT]),
        (f"Korf's 100 instances (1985)\n\n{NEAR}\n", {}, [NEAR]),
        ('{"ask": [[1, 2, 3], [4, 5, 6], [0, 7, 8]]}', {"columns": {"board": "Ask"}}, [NEAR]),
        (f"board,Puzzle\nred,{NEAR}\n", {"columns": {"board": "puzzle"}}, [NEAR]),
        (grid("1 2 3 4/5 6 7 8/9 10 11 12/13 14 14 0"), {}, ["14 appears twice and 15 is missing"]),
    ],
)  # fmt: skip
def test_readings(file, text, options, expected):
    assert read(file(text), **options) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"8\n0\n{grid(EIGHT)}", "no layout.*line 1, '8'"),
        (f"8\n0\n{grid(EIGHT) * 50}", "no layout.*line 1, '8'"),
        (
            "2 2\nstart cell of each tile:\n1\n0\n2\n3\ngoal cell of each tile:\n0\n1\n2\n3\n",
            "no layout",
        ),
        (f"15\n-1\n{grid(FIFTEEN)}", "no layout"),
        ("9 1 2 3 4 5 6 7 8 0\n", "numbered boards, or a board to a line: pass --size"),
        ('{"question": [[0, 5, 2], [1, 4, 3], [7, 8, 6]]}', "--column board=question"),
    ],
)
def test_one_refusal_names_the_cause(file, text, message):
    done = run("solve", "--file", file(text), "--format", "csv", status=2)
    assert re.search(message, done.stderr)
    assert len(done.stderr.splitlines()) == 1
    assert "true" not in done.stdout


def test_an_instance_number_passes_through(file):
    text = " 1   4 1 2 3 8 0 5 7 12 9 6 11 13 14 10 15\r\n"
    text += " 2   1 2 6 3 4 5 0 7 8 12 10 11 13 9 14 15\r\n"
    found = records("solve", "--goal", "first", "--file", file(text))
    assert [(row["id"], row["distance"]) for row in found] == [(1, 8), (2, 11)]


@pytest.mark.parametrize("first", ["\t2\t3\t1", "\t0\t2\t3\t1", "\t0 2 3 1", "\t0231"])
def test_a_second_tab_after_the_number_is_a_blank_or_padding(file, first):
    assert read(file(f"1\t{first}\n2\t2\t1\t3\t0\n"), size=(2, 2)) == ["0 2/3 1", "2 1/3 0"]


@pytest.mark.parametrize("cells", [6, 8])
@pytest.mark.parametrize(("gap", "blank"), [(" ", "0"), ("\t", "*"), ("", "0"), (",", "")])
def test_flat_pairs_are_not_the_rows_of_a_picture(file, cells, gap, blank):
    deal = random.Random(cells)
    lines = [gap.join(map(str, deal.sample(range(cells), cells))) for _ in range(2 * cells)]
    errors = read(file("\n".join(lines).replace("0", blank)), pairs=True)
    assert len(errors) == cells
    assert all(f"{cells} cells could be" in error for error in errors)


def test_stripes_in_pairs_are_a_picture_unless_they_could_be_flat_boards(file):
    goal = "1 2 3 4 5 6\n" * 5 + "1 2 3 4 5 0\n"
    far = "1 1 3 4 5 6\n2 2 3 4 5 6\n" * 2 + "1 2 3 4 5 6\n1 2 3 4 5 0\n"
    assert slidedb.read_boards(file(f"{far}\n{goal}"), pairs=True)["size"].to_pylist() == ["6x6"]
    near = file(f"{goal}\n{goal}")
    assert all("pass `size=`" in error for error in read(near, pairs=True))
    assert slidedb.read_boards(near, pairs=True, size="6x6")["error"].to_pylist() == [None]


def test_goals(file):
    pair = file("4 0 1\n2 5 6\n7 3 8\n\n4 0 1\n2 5 3\n7 8 6\n")
    assert [row["distance"] for row in records("solve", "--pairs", "--file", pair)] == [6]
    unpaired = run("check", "--file", pair, "--format", "jsonl")
    assert len(unpaired.stdout.splitlines()) == 2
    assert "--pairs" in unpaired.stderr
    assert "no goal follows" in read(file(f"{NEAR}\n" * 3), pairs=True)[1]
    for caption in ("# Goal", "Goal", "GOAL STATE:"):
        path = file(f"# Start\n1 0 2\n3 4 5\n6 7 8\n\n{caption}\n0 1 2\n3 4 5\n6 7 8\n")
        assert slidedb.solve_table(path)["distance"].to_pylist() == [1]
    row = {"board": [5, 8, 1, 4, 0, 3, 7, 6, 2], "goal_state": [5, 1, 3, 4, 8, 2, 7, 0, 6]}
    assert slidedb.solve_table(file(json.dumps(row)))["distance"].to_pylist() == [5]


@pytest.mark.parametrize(
    ("text", "options", "notes"),
    [
        ("0,1,2,3\n1,0,2,3\n1,2,0,3\n1,2,3,0\n", {}, ["pandas"]),
        (f"board,goal\n{NEAR},first\n{NEAR},spiral\n", {"goal": "last"}, ["line 2.*overrides"]),
        (f"board,goal\n{NEAR},123456780\n", {"goal": "last"}, []),
        (f"{NEAR}\nGoal: first\nGoal: last\n", {}, ["line 3 is skipped"]),
        ("201\n" + f"{NEAR}\n" * 200, {}, ["count 201 boards, and 200 follow"]),
    ],
)
def test_notes(file, text, options, notes):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert slidedb.check_table(file(text), **options)["error"].drop_null().to_pylist() == []
    caught = [warning for warning in caught if warning.category is slidedb.InputWarning]
    assert len(caught) == len(notes)
    assert all(re.search(n, str(w.message)) for n, w in zip(notes, caught, strict=True))


@pytest.mark.parametrize(
    ("content", "correct"),
    [
        (b"name,board,moves\r\nJos\xe9,123456078,RR\r\nAnn,123456708,R\r\n", [True, True]),
        ("id,board,moves,x\n#1,123456078,RR,ok\n#2,123456708,L\n# a, b\n", [True, False]),
        ("n\tboard\tmoves\tx\n" + 'A\t123456078\tRR\t"\nB\t123456708\tR\tok\n' * 2, [True] * 4),
        ('a\tb\tboard\tmoves\n"\t"\t123456708\tR\n', [True]),
        ('moves,board\n"R\nR",123456078\nR,123456708\n', [True, True]),
    ],
)  # fmt: skip
def test_no_answer_vanishes(file, content, correct):
    assert slidedb.grade_table(file(content))["correct"].to_pylist() == correct


def written(deal, boards, size):
    """The boards in a random layout, and the options that the layout needs."""
    rows, cols = size
    gap = deal.choice([" ", "  ", ",", ", ", ";", "\t"])
    blank = deal.choice(["0", "_", "x", "*", ".", "-", "b", "-1", "None", str(rows * cols), ""])
    blank = blank or ("" if gap in ",;\t" else "0")
    layout = deal.choice(["lines", "numbered", "grids", "sized rows", "sized flat", "sized cells"])
    between = deal.choice(["", "\n"])
    entries = []
    for number, board in enumerate(boards, 1):
        words = [str(tile) if tile else blank for tile in board]
        flat = gap.join(words)
        block = "\n".join(gap.join(words[at : at + cols]) for at in range(0, len(words), cols))
        head = deal.choice([f"{rows} {cols}", f"{rows}x{cols}", *[str(rows)] * (rows == cols)])
        entries.append(
            {
                "lines": flat,
                "numbered": f"{number}{gap}{flat}",
                "grids": block,
                "sized rows": f"{head}\n{between}{block}",
                "sized flat": f"{head}\n{flat}",
                "sized cells": "\n".join([head, *(word or "0" for word in words)]),
            }[layout]
        )
    count = deal.choice(["", "", f"{len(boards)}\n"])
    return count + f"\n{between}".join(entries) + "\n"


@pytest.mark.parametrize(
    "seed",
    [
        0,
        *(pytest.param(n, marks=pytest.mark.more) for n in range(1, 4)),
        *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 20)),
    ],
)
def test_random_files_give_their_boards_or_are_refused(file, seed):
    deal = random.Random(seed)
    for _ in range(60):
        size = deal.choice([2, 2, 3, 3, 4, 5, 9]), deal.choice([2, 2, 3, 3, 4, 4, 6, 9])
        cells, pairs = size[0] * size[1], deal.random() < 0.2
        boards = [
            deal.sample(range(cells), cells)
            for _ in range(deal.choice([1, 2, 3, 4, 9]) * (1 + pairs))
        ]
        text = written(deal, boards, size)
        expected = [plain.printed(board, size[1]) for board in boards[:: 1 + pairs]]
        assert read(file(text), size=size, pairs=pairs) == expected, text
        try:
            found = slidedb.read_boards(file(text), pairs=pairs)
        except slidedb.InputError:
            continue
        is_flat_oblong = size[0] != size[1] and cells in (16, 36)  # flat means square
        if found["size"].null_count < len(found) and not is_flat_oblong:
            assert read(file(text), pairs=pairs) == expected, text


def test_a_number_after_each_board_invents_none(file):
    assert "/" not in "".join(read(file("8 6 7 2 5 4 3 0 1 31\n1 2 3 4 5 6 7 0 8 1\n")))


@pytest.mark.parametrize(
    ("head", "row", "odd"),
    [
        ("", "123456078\n", "Goal: first\n\n1 2 3\n"),
        ("# size 3x3, goal first\nboard;n\n", "123456078 ; é\n", '\n;\n"1 2 3";x\n# c\n'),
        pytest.param("c0,c1,c2,c3\n", "1,2,,3\n", "c0,c1,c2,c3\n1,2\n", marks=pytest.mark.more),
    ],
)
def test_long_files_read_the_same_by_blocks_and_by_lines(file, head, row, odd):
    body = row * 40_000 + odd + row * 10
    by_blocks = slidedb.read_boards(file(head + body))
    # After a comment, the rest of a file is read a line at a time.
    by_lines = slidedb.read_boards(file(head + "# a comment\n" + body))
    assert by_blocks.drop_columns("line") == by_lines.drop_columns("line")
    assert [line + 1 for line in by_blocks["line"].to_pylist()] == by_lines["line"].to_pylist()
    assert len(by_blocks) == 40_011


def test_fair_grids_with_empty_cells_audit_as_fair(file):
    deck = slidedb.shuffles(seed=1)
    text = "".join(grid(str(next(deck))).replace(" ", "\t").replace("0", "") for _ in range(2000))
    result = slidedb.audit(file(text))
    assert (result.verdict, result.boards, result.malformed) == ("fair", 2000, 0)


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv.gz", "out.json.gz", "out.parquet.gz"])
def test_what_is_written_reads_back_as_text(tmp_path, name):
    names = ["=1+1", "#N/A", "007", "José\x1b", "two\nlines", "_x0041_"]
    given = {"name": names, "board": ["012345678"] * 6, "moves": ["R"] * 6}
    slidedb.write(slidedb.grade_table(given), tmp_path / name)
    again = slidedb.read_boards(tmp_path / name)
    assert (again["name"].to_pylist(), set(again["board"].to_pylist())) == (names, {"012345678"})
    if name == "out.xlsx":
        cells = [cell for row in openpyxl.load_workbook(tmp_path / name).active for cell in row]
        assert {cell.data_type for cell in cells} == {"s", "n", "b"}


def test_a_workbook_as_a_teacher_keeps_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Class")
    for row in (["Week 2"], [], ["Name", "Puzzle"], ["Ann", 123456078], [], ["Bo", 12345678]):
        sheet.append([None, *row])
    sheet["C6"].number_format = "000000000"
    book.save(path := tmp_path / "class.xlsx")
    with pytest.warns(slidedb.InputWarning, match="'Class' is read, and not 'Sheet'"):
        found = slidedb.read_boards(path, columns={"board": "Puzzle"})
    assert found.select(["board", "line"]).to_pydict() == {
        "board": ["123456078", "012345678"],
        "line": [4, 6],
    }
    grids = openpyxl.Workbook()
    for row in ([1, 2, 3], [4, 5], [7, 8, 6]):
        grids.active.append(row)
    grids.save(path)
    assert read(path) == ["1 2 3/4 5 0/7 8 6"]


def test_the_cells_of_a_sheet_may_hold_tabs_quotes_and_line_ends(tmp_path):
    names = ['"', "a\tb", '5" tall\nand "more"', "#1"]
    book = openpyxl.Workbook()
    for row in [["Ann's\nclass"], ["name", "board"], *([name, grid(NEAR)] for name in names)]:
        book.active.append(row)
    book.save(path := tmp_path / "cells.xlsx")
    assert read(path) == [NEAR] * 4
    assert slidedb.read_boards(path)["name"].to_pylist() == names


def test_what_unpacks_past_the_limit_or_is_cut_short_is_refused(file, tmp_path, monkeypatch):
    monkeypatch.setattr(input_files, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(10**7))
    for path in (tmp_path / "big.xlsx", file(gzip.compress(b"\n" * 10**7))):
        with pytest.raises(slidedb.InputError, match="unpacks to more than"):
            read(path)
    with pytest.raises(slidedb.InputError, match="ended before"):
        read(file(gzip.compress(f"{NEAR}\n".encode())[:-5]))
