"""`grade --exercises`: a row to a pupil, and a column to an exercise."""

import csv
import datetime
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import slidedb
from shell import files, records, run
from slidedb.answers.oracle import Oracle
from slidedb.records.read import class_files

openpyxl = pytest.importorskip("openpyxl")
pytestmark = pytest.mark.filterwarnings("error::slidedb.InputWarning")

TWO_AWAY, UNREACHABLE, SOLVED = "1 2 3/4 5 6/0 7 8", "1 2 3/4 5 6/8 7 0", "1 2 3/4 5 6/7 8 0"
BOARDS = [TWO_AWAY, UNREACHABLE, SOLVED]
CLASS = [
    ["name", "Q1", "Q2", "Q3"],
    ["Zoë", "R, R", "no solution", "-"],
    ["Zoë", "U D R R", "", ""],
    ["=SUM(A1)", "", "R", "what?"],
]
GRADES = [
    ("Zoë", "1", "optimal", True),
    ("Zoë", "2", "impossible", True),
    ("Zoë", "3", "optimal", True),
    ("Zoë", "1", "longer", True),
    ("Zoë", "2", "unanswered", False),
    ("Zoë", "3", "unanswered", False),
    ("=SUM(A1)", "1", "unanswered", False),
    ("=SUM(A1)", "2", "impossible", False),
    ("=SUM(A1)", "3", "unreadable", False),
]
COUNTS = ["correct", "optimal", "unanswered", "unreadable"]


def rows_of(table, *names):
    return [tuple(row.values()) for row in table.select(names).to_pylist()]


def grades(source, exercises=BOARDS, **options):
    graded = slidedb.grade_table(source, exercises=exercises, **options)
    return rows_of(graded, "name", "exercise", "verdict", "correct")


def as_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def as_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(path)
    return path


def as_mappings(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "boards.txt").write_text("\n".join(BOARDS))
    as_csv(tmp_path / "class.csv", CLASS)
    return tmp_path


COMMAND = "grade", "--exercises", "boards.txt", "--file", "class.csv"


def test_totals_keep_namesakes_and_empty_cells_apart(folder):
    graded = slidedb.grade_table(folder / "class.csv", exercises=BOARDS)
    totals = slidedb.marks(graded)
    assert rows_of(totals["pupils"], "line", "name", "exercises", *COUNTS, "accuracy") == [
        (2, "Zoë", 3, 3, 2, 0, 0, 1),
        (3, "Zoë", 3, 1, 0, 2, 0, 1 / 3),
        (4, "=SUM(A1)", 3, 0, 0, 1, 1, 0),
    ]
    assert rows_of(totals["exercises"], "exercise", "distance", "pupils", *COUNTS) == [
        ("1", 2, 3, 2, 1, 1, 0),
        ("2", None, 3, 1, 0, 1, 0),
        ("3", 0, 3, 1, 1, 1, 1),
    ]
    assert [each.unanswered for each in slidedb.accuracy(graded)] == [1, 1, 1]
    assert rows_of(graded, "moves", "length")[3:6] == [("U D R R", 4), (None, None), (None, None)]
    with pytest.raises(slidedb.InputError, match="exercises="):
        slidedb.marks(slidedb.grade_table({"board": [SOLVED], "moves": [""]}))


def test_totals_reach_the_user_in_every_format(folder):
    def printed(text):
        return [line.removeprefix("#").split() for line in text.splitlines()]

    wanted = [["3", "Zoë", "3", "1", "0", "2", "0", "33.3%"], ["2", "unreachable", "3", "1"]]
    for options in ([], ["--format", "json"], ["--output", "a.parquet"], ["--output", "a.xlsx"]):
        done = run(*COMMAND, *options, cwd=folder)
        lines = printed(done.stderr if options else done.stdout)
        assert wanted[0] in lines
        assert wanted[1] in [line[:4] for line in lines]
    assert ["Zoë", "6", "4", "2"] in [
        line[:4] for line in printed(run(*COMMAND, "--by", "name", cwd=folder).stdout)
    ]

    graded = slidedb.grade_table(folder / "class.csv", exercises=BOARDS)
    slidedb.write(graded, folder / "b.xlsx")
    for name in ("a.xlsx", "b.xlsx"):
        book = openpyxl.load_workbook(folder / name)
        assert book.sheetnames == ["slidedb", "pupils", "exercises"]
        assert [sheet.max_row for sheet in book] == [10, 4, 4]
        assert [cell.value for cell in book["pupils"][4]] == [4, "=SUM(A1)", 3, 0, 0, 1, 1, 0]
        assert {book["pupils"]["B4"].data_type, book["slidedb"]["A10"].data_type} == {"s"}


def test_every_form_of_a_class_gives_the_same_grades(tmp_path):
    titled = [
        ["Exercise 1"],
        ["Week", 3, "Due", "Monday", "Room B"],
        [],
        *CLASS[:2],
        ["", "", "", ""],
        *CLASS[2:],
        CLASS[0],
    ]
    numbered = [[*row[1:], row[0]] for row in [["name", 1.0, 2, "3"], *CLASS[1:]]]
    stamped = [["Timestamp", *CLASS[0]], *([f"2026-01-02 10:0{n}", *CLASS[n]] for n in (1, 2, 3))]
    asking = [["name", *(f"{n}. Solve this;\n1 2 3\n4 5 6" for n in (1, 2, 3))], *CLASS[1:]]
    mappings = as_mappings(CLASS)
    pq.write_table(pa.Table.from_pylist(mappings), tmp_path / "a.parquet")
    (tmp_path / "a.json").write_text(json.dumps(mappings, indent=1))
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, mappings)))
    markdown = [f"| {' | '.join(row)} |" for row in CLASS]
    (tmp_path / "a.md").write_text("\n".join([markdown[0], "|---" * 4 + "|", *markdown[1:]]))
    sources = [
        as_csv(tmp_path / "a.csv", titled, "cp1252", delimiter=";"),
        as_csv(tmp_path / "b.csv", stamped, "utf-16", delimiter="\t"),
        as_csv(tmp_path / "c.csv", asking, "utf-8-sig"),
        as_workbook(tmp_path / "a.xlsx", Class=titled),
        as_workbook(tmp_path / "b.xlsx", Class=numbered),
        *(tmp_path / f"a.{form}" for form in ("parquet", "json", "jsonl", "md")),
        mappings,
        pa.Table.from_pylist(mappings),
        pa.Table.from_pylist(mappings).to_pydict(),
    ]
    for source in sources:
        assert grades(source) == GRADES, source


@pytest.mark.parametrize(
    ("ids", "headers"),
    [
        (["1", "10"], ["1", "1.0", "01", "q1", "Q 1", "Exercise 1", "Ex. 1", "#1", "No. 1", "1)"]),
        (["1", "10"], ["1. Solve this board", "Question 1: solve it", "Q1 (easy)", "Q1 answer"]),
        (["1", "10"], ["Frage 1", "Aufgabe 1", "Exercice 1", "Ejercicio 1", "Response 1"]),
        (["A3", "A30"], ["A3", "a3", "Exercise a3", "A3. Solve this board"]),
        (["Q1", "Q2"], ["1", "Exercise 1"]),
        (["a", "A"], ["a"]),
        (["Q1", "1"], ["Q1", "q1"]),
        (["1.1", "1.10"], ["1.1", "Q1.1", "1.1. Solve"]),
        ([1.0, 2.0], ["1"]),
    ],
)
def test_a_header_finds_its_exercise(ids, headers):
    exercises = {"id": ids, "board": [TWO_AWAY, UNREACHABLE]}
    for header in headers:
        source = {"name": ["Ann"], str(ids[1]): [""], header: ["R R"]}
        assert [grade[2] for grade in grades(source, exercises)] == ["optimal", "unanswered"], (
            header
        )


@pytest.mark.parametrize(
    ("ids", "text", "cause"),
    [
        ("12", "name,1,Q1\nAnn,R,R", "columns '1' and 'Q1' could both be exercise '1'"),
        ("12", "name,1,1\nAnn,R,R", "could both be"),
        (["1", "Q1"], "name,Ex. 1\nAnn,R", "could be any of the exercises '1', 'Q1'"),
        (["a1", "A1"], "name,Ex A1\nAnn,R", "could be any"),
        ("12", "exercise,Ann,Bo\n1,R R,U\n2,,R", "other way round"),
        ("12", ",Ann,Bo\nQ1,8,1\nQ2,2,", "other way round"),
        ("12", "Exercise,1,2\n1,R,R\n2,R,R", "other way round"),
        ("12", "name,exercise,moves\nAnn,1,R\nAnn,2,R\nBo,1,R", "run down the column 'exercise'"),
        ("12", "no,name,first\n1,Ann,R", "no column is named for an exercise.*found 'no', 'name'"),
        ("12", "No.,name,A1,A2\n1,Ann,R,R\n2,Bo,R,R", "named for an exercise.*found 'No.'"),
        ("12", "name,year,A1,A2\nAnn,7,R,\nBo,2,R,R\nCy,7,R,R", "named for.*found 'name'"),
        ("12", "name,Q1,,Q2,\n,length,moves,length,moves\nAnn,1,R,2,R R", "line 2 seems to divide"),
        ("12", "name,1,2\nAnn,R, R,U", "line 2: the row has more columns"),
        ("12", "name,1,2\nAnn,R,R\n\nname,2,1\nBo,R,R", "line 4 starts another table"),
        ("12", "name,1,2\n", "no pupils"),
        ("12", "", "no column is named"),
        ("11", "name,1\nAnn,R", "line 2 of the exercises: line 1 has the id '1' too"),
        (["1", ""], "name,1\nAnn,R", "line 2 of the exercises: it has no id"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, ids, text, cause):
    (tmp_path / "class.csv").write_text(text)
    with pytest.raises(slidedb.InputError, match=cause):
        grades(tmp_path / "class.csv", {"id": list(ids), "board": [TWO_AWAY] * 2})


def test_other_columns_are_carried_and_mismatches_noted(folder):
    names = ["distance", "note", "size", "exercise", "line", "optimal", "reachable", "Q1 score"]
    as_csv(
        folder / "class.csv",
        [["id", *names, "Q1", "Q31", "Q3"], ["#7", *"abcdefgh", "RR", "U"], ["Total", *[1] * 9]],
    )
    first, last = records(*COMMAND, cwd=folder)
    carried = ["id", *(f"input_{name}" for name in names[:5]), *names[5:], "Q31"]
    assert [first[name] for name in carried] == ["#7", *"abcdefgh", "U"]
    assert (first["distance"], first["size"], first["verdict"]) == (2, "3x3", "optimal")
    assert (last["exercise"], last["verdict"]) == ("3", "unanswered")
    notes = run(*COMMAND, cwd=folder).stderr.splitlines()
    assert len(notes) == 3
    assert "line 3 seems to hold totals" in notes[2]
    assert "the column 'Q31'" in notes[0]
    assert "the exercise '2'" in notes[1]


def test_rows_under_the_header_that_are_no_pupils_are_noted(tmp_path):
    for label in ("Answer key", "Max. points", "Points Possible"):
        path = as_csv(tmp_path / "a.csv", [CLASS[0], [label, "R R", 2, 1], *CLASS[1:]])
        with pytest.warns(slidedb.InputWarning, match="line 2 seems to hold a key"):
            assert grades(path) == GRADES
    as_csv(path, [CLASS[0], ["", *["(moves)"] * 3], *CLASS[1:]])
    with pytest.warns(slidedb.InputWarning, match="line 2 has no name"):
        assert grades(path)[3:] == GRADES
    assert len(grades([{"name": "Key", "first": "Ann", "1": "R R"}], [TWO_AWAY])) == 1


def test_a_decimal_is_a_tile_only_if_it_is_whole():
    answers = {"name": ["Ann"], "1": ["8.0"], "2": ["7.8"]}
    assert [grade[2] for grade in grades(answers, ["123456708", SOLVED])] == [
        "optimal",
        "unreadable",
    ]


def test_every_sheet_is_marked_or_named(tmp_path):
    other = [["Q3", "name", "Q2", "Q1"], ["", "Cy", "", "R R"]]
    path = as_workbook(tmp_path / "a.xlsx", Notes=[["Due", "Monday"]], A=CLASS, B=other)
    with pytest.warns(slidedb.InputWarning, match="sheet 'Notes'.*not marked"):
        graded = slidedb.grade_table(path, exercises=BOARDS)
    assert rows_of(slidedb.marks(graded)["pupils"], "sheet", "line", "correct") == [
        ("A", 2, 3),
        ("A", 3, 1),
        ("A", 4, 0),
        ("B", 2, 1),
    ]


def test_an_answer_that_became_a_date_or_a_number_is_not_called_wrong(tmp_path):
    changed = [datetime.datetime(2026, 7, 8), datetime.time(7, 8), 7.8, 78, "8-Jul", "07/08/2026"]
    rows = [["name", "1"], *(["Ann", answer] for answer in [*changed, 8, 8.0, "8-7-7"])]
    path = as_workbook(tmp_path / "a.xlsx", Class=rows)
    graded = slidedb.grade_table(path, exercises=["123456708"], convention="number")
    assert graded["verdict"].to_pylist() == [*["unreadable"] * 6, "optimal", "optimal", "unsolved"]
    assert all("spreadsheet" in note for note in graded["note"].to_pylist()[:6])


def test_every_kind_is_graded_as_without_a_class():
    exercises = [
        {"board": TWO_AWAY},
        {"board": "1 0 2/3 4 5", "goal": "first", "convention": "tile"},
        {"board": "1 2 1/0 2 1", "goal": "1 1 1/2 2 0", "metric": "multi"},
        {"board": "1 2 3/4 # 5/0 6 7"},
        {"board": "1 2 0/0 2 1", "goal": "1 1 0/2 2 0"},
        {"board": "AAB./AAC./....", "rules": "blocks"},
        {"board": "XX.B/...B/..../....", "rules": "cars"},
        {"board": "2 1/3 0"},
    ]
    solutions = slidedb.solve_table(exercises)["moves"].to_pylist()
    right = [moves or "no solution" for moves in solutions]
    pupils = [right, right[::-1], [moves.split()[0] for moves in right], [[]] * len(right)]
    graded = slidedb.grade_table([dict(enumerate(row, 1)) for row in pupils], exercises=exercises)
    alone = slidedb.grade_table(
        {**board, "moves": moves}
        for row in pupils
        for board, moves in zip(exercises, row)  # noqa: B905
    )
    shared = [name for name in alone.column_names if name != "line"]
    assert graded.select(shared).to_pylist() == alone.select(shared).to_pylist()
    assert all(graded["correct"].to_pylist()[: len(right)])
    dashes = slidedb.grade_table([dict.fromkeys(range(1, 9), "-")], exercises=exercises)
    assert dashes["length"].to_pylist() == [0] * 8


def test_each_exercise_is_solved_once(monkeypatch):
    asked = []
    distances = Oracle.distances

    def counting(self, puzzle, boards, ceilings=None):
        asked.extend(boards)
        return distances(self, puzzle, boards, ceilings)

    monkeypatch.setattr(Oracle, "distances", counting)
    assert len(grades(as_mappings(CLASS)[:1] * 40)) == 120
    assert len(asked) == 3


def test_faults_leave_every_file_as_it_was(folder, monkeypatch):
    (folder / "bad.csv").write_text(f"board\n{SOLVED}\n1 2 3/4 5 6/7 7 0\n")
    before = files(folder)
    for options, cause in [
        (["--exercises", "bad.csv", "--output", "a.csv"], "line 3 of the exercises: 7 appears"),
        (["--output", "boards.txt"], "is also the input"),
        (["--output", "class.csv"], "is also the input"),
        (["--exercises", "-", "--file", "-"], "cannot both be -"),
        (["--by", "class", "--output", "a.csv"], "the input has 'name'"),
    ]:
        assert cause in run(*COMMAND, *options, cwd=folder, status=2).stderr
    assert files(folder) == before
    with pytest.raises(slidedb.InputError, match="more than 1,000 exercises"):
        grades(folder / "class.csv", [SOLVED] * 1001)
    monkeypatch.setattr(class_files, "MAX_ANSWERS", 8)
    with pytest.raises(slidedb.InputError, match="more than 8 answers"):
        grades(folder / "class.csv")
