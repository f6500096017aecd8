"""`plot sheet`: what the PDF says, read back by another library."""

import re

import pytest

import slidedb
from shell import files, run

matplotlib = pytest.importorskip("matplotlib")
pypdf = pytest.importorskip("pypdf")

TWO_AWAY, UNREACHABLE = "1 2 3/4 5 6/0 7 8", "1 2 3/4 5 6/8 7 0"
KLOTSKI = "ABBC/ABBC/DEEF/DGHF/I..J"


def pages_of(path):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(path).pages]


def squeezed(text):
    return "".join(text.split())


def words(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_thirty_exercises_come_before_a_key_that_solves_them(tmp_path):
    sample = slidedb.sample("2x3", 29, seed=1)
    boards = [slidedb.parse_board(key, "2x3") for key in sample["board"].to_pylist()]
    typed = "\n".join(map(str, ["2 1 3/4 5 0", *boards]))
    assert run("plot", "sheet", "--file", "-", input=typed, cwd=tmp_path).stdout == "sheet.pdf\n"
    *pages, key = pages_of(tmp_path / "sheet.pdf")
    assert re.findall(r"Exercise (\d+)", " ".join(pages)) == list(map(str, range(1, 31)))
    assert "Name:" in pages[0]
    assert not re.search(r"\d moves|no solution", " ".join(pages[1:]))
    assert re.match(r"Key .* 1 no solution 2 ", key)
    answers = re.findall(r"(\d+) moves?: ([UDLR ]*)", key)
    assert [int(length) for length, _ in answers] == sample["distance"].to_pylist()
    for board, (_, moves) in zip(boards, answers, strict=True):
        assert slidedb.grade(board, moves).verdict == "optimal"
    box = pypdf.PdfReader(tmp_path / "sheet.pdf").pages[0].mediabox
    assert (round(box.width), round(box.height)) == (595, 792)  # A4's width, and Letter's height


def test_an_unsolvable_board_changes_nothing_but_its_tiles():
    pages = [slidedb.plot("sheet", [board]) for board in ("8 6 7/2 5 4/3 0 1", UNREACHABLE)]
    assert sorted(words(pages[0])) == sorted(words(pages[1]))
    assert len({len(page.axes[0].get_children()) for page in pages}) == 1


def test_tiles_are_drawn_in_their_cells_with_the_users_numbers():
    page = slidedb.plot("sheet", ["3 0 1/5 4 2"], blank=5, convention="number").axes[0]
    numbers = [text for text in page.texts if text.get_text().isdigit()]
    largest = max(text.get_size() for text in numbers)
    board = [text for text in numbers if text.get_size() == largest]
    across, down = (sorted({text.get_position()[axis] for text in board}) for axis in (0, 1))
    cells = {
        text.get_text(): (down.index(text.get_position()[1]), across.index(text.get_position()[0]))
        for text in board
    }
    assert cells == {"3": (0, 0), "0": (0, 1), "1": (0, 2), "4": (1, 1), "2": (1, 2)}
    assert [text.get_text() for text in numbers if text not in board] == list("01234")


@pytest.mark.parametrize(
    ("board", "options", "said"),
    [
        (TWO_AWAY, {}, "direction in which the empty cell goes"),
        (TWO_AWAY, {"convention": "tile", "metric": "multi"}, "U2 slides the two tiles below"),
        ("1 2 3/4 # 5/0 6 7", {"convention": "number"}, "wall.*number of the tile"),
        ("1 2 0/0 2 1", {"goal": "1 1 ?/? 0 0"}, r"A \? in a goal.*r2c1:D"),
        ("XX.B/...B/..../....", {"rules": "cars"}, "grey piece.*B:DD"),
    ],
)
def test_the_instructions_fit_the_puzzle(board, options, said):
    text = " ".join(words(slidedb.plot("sheet", [board], **options)))
    assert re.search(f'"no solution".*{said}', text)


def test_users_text_stays_text(tmp_path):
    ids = [r"$x^2$ \alpha", "Zoe\u0308 Σ Ж", "中 1"]
    with (
        matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight"}),
        pytest.warns(slidedb.InputWarning, match="font lacks '中'") as notes,
    ):
        slidedb.plot("sheet", {"id": ids, "board": [TWO_AWAY] * 3}, output=tmp_path / "a.pdf")
    assert len([note for note in notes if "font" in str(note.message)]) == 1
    for page in pages_of(tmp_path / "a.pdf"):
        assert all(text in page for text in (ids[0], "Zoë Σ Ж", "<U+4E2D> 1"))


@pytest.mark.more
def test_long_ids_and_solutions_wrap_within_the_page(tmp_path, monkeypatch):
    drawn = []
    save = pytest.importorskip("matplotlib.figure").Figure.savefig

    def saving(figure, *arguments, **options):
        drawn.append(figure)
        save(figure, *arguments, **options)

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", saving)
    large = [*range(1, 142), 143, 142, 0]
    exercises = [
        {"id": "W" * 500, "board": large},
        {"id": "a long name " * 30, "board": KLOTSKI, "rules": "blocks"},
        {"id": "course", "board": "^11^/v11v/^<>^/v22v/2..2", "rules": "blocks"},
    ]
    slidedb.plot("sheet", exercises, output=tmp_path / "a.pdf")
    *pages, key = map(squeezed, pages_of(tmp_path / "a.pdf"))
    assert squeezed(str(slidedb.solve(KLOTSKI, rules="blocks"))) in key
    assert all(squeezed(each["id"]) in text for each in exercises for text in (key, "".join(pages)))
    assert "".join(pages).count("RulesC") == 2
    for figure in drawn:
        margin = figure.bbox.padded(-0.4 * figure.dpi)
        for artist in (*figure.axes[0].texts, *figure.axes[0].lines, *figure.axes[0].patches):
            assert all(margin.contains(*corner) for corner in artist.get_window_extent().corners())


def test_a_fault_leaves_every_file_as_it_was(tmp_path):
    (tmp_path / "bad.txt").write_text(f"{TWO_AWAY}\n1 2 3/4 5 6/7 7 0\n")
    (tmp_path / "boards.pdf").write_text(TWO_AWAY)
    (tmp_path / "sheet.pdf").write_text("last week's")
    before = files(tmp_path)
    for options, typed, cause in [
        (["--file", "bad.txt"], "", "line 2 of the exercises: 7 appears twice"),
        (["--file", "boards.pdf", "--output", "boards.pdf"], "", "is also the input"),
        (["--file", "boards.pdf", "--output", "a.png"], "", "end it in .pdf"),
        ([], "", "pass --file"),
        ([TWO_AWAY], "", "from --file"),
        (["--file", "-"], "", "no boards"),
        (["--file", "-"], f"{TWO_AWAY}\n" * 1001, "more than 1,000"),
        (["--file", "-"], " ".join(map(str, range(169))), "13x13 is too large"),
        (["--file", "-"], " ".join(map(str, range(121))), "line 1 .*too large to solve"),
        (["--file", "-"], f"id,board\n{'x' * 501},{TWO_AWAY}", "line 2 .*id is too long"),
    ]:
        done = run("plot", "sheet", *options, input=typed, cwd=tmp_path, status=2)
        assert re.search(cause, done.stderr), done.stderr
    assert "plot sheet" in run("plot", "walk", "--file", "bad.txt", cwd=tmp_path, status=2).stderr
    assert files(tmp_path) == before
