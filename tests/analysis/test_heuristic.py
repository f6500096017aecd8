import json
import math
import sys
from itertools import combinations

import numpy as np
import pytest

import plain
import slidedb
from shell import files, records, run, spawn
from slidedb.analysis.heuristic import estimators
from slidedb.puzzle.classic.estimates import BUILT_IN

GOAL = (1, 2, 3, 4, 5, 6, 7, 8, 0)


def misplaced(cells, goal, cols):
    return sum(0 != tile != home for tile, home in zip(cells, goal, strict=True))


def manhattan(cells, goal, cols, least=1):
    homes = ((cell, goal.index(tile)) for cell, tile in enumerate(cells) if tile >= least)
    return sum(abs(a // cols - b // cols) + abs(a % cols - b % cols) for a, b in homes)


def lines_of_homes(cells, goal, cols):
    """For each row and column, the goal cells of the tiles that are in it and belong in it."""
    rows = [range(at, at + cols) for at in range(0, len(goal), cols)]
    for line in rows + [range(at, len(goal), cols) for at in range(cols)]:
        homes = (goal.index(cells[cell]) for cell in line if cells[cell])
        yield [home for home in homes if home in line]


def linear_conflict(cells, goal, cols):
    leaving = 0
    for homes in lines_of_homes(cells, goal, cols):
        subsets = (kept for n in range(len(homes) + 1) for kept in combinations(homes, n))
        leaving += len(homes) - max(len(kept) for kept in subsets if list(kept) == sorted(kept))
    return manhattan(cells, goal, cols) + 2 * leaving


def reversed_pairs(cells):
    lines = lines_of_homes(cells, GOAL, 3)
    pairs = sum(a > b for homes in lines for a, b in combinations(homes, 2))
    return manhattan(cells, GOAL, 3) + 2 * pairs


TWINS = {"misplaced": misplaced, "manhattan": manhattan, "linear-conflict": linear_conflict}


@pytest.mark.parametrize(
    ("estimate", "count"),
    [
        ("manhattan", 0),
        (lambda cells: sum(a != b for a, b in zip(cells, GOAL, strict=True)), 78),
        (lambda cells: manhattan(cells, GOAL, 3, least=0), 4650),
        (reversed_pairs, 7),
    ],
)
def test_known_overestimate_counts(estimate, count):
    report = slidedb.heuristic(estimate)
    assert (report.states, report.overestimates) == (181_440, count)
    assert len(report.counterexamples) == min(count, 10)


@pytest.mark.parametrize(("size", "goal"), [("3x3", "last"), ("3x3", "spiral"), ("2x4", "first")])
def test_linear_conflict_never_overestimates(size, goal):
    report = slidedb.heuristic("linear-conflict", size=size, goal=goal)
    assert (report.admissible, report.consistent) == (True, True)
    assert report.mean_error < slidedb.heuristic("manhattan", size=size, goal=goal).mean_error


@pytest.mark.parametrize("name", TWINS)
@pytest.mark.parametrize(("rows", "cols"), [(2, 2), (3, 3), (3, 4), (6, 2), (2, 6)])
def test_built_ins_match_their_twins(name, rows, cols):
    boards = np.random.default_rng(1).random((300, rows * cols)).argsort().astype(np.uint8)
    goal = tuple(boards[0].tolist())
    found = BUILT_IN[name](boards, slidedb.parse_board(goal, (rows, cols)))
    assert found.tolist() == [TWINS[name](cells, goal, cols) for cells in boards.tolist()]


@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize("name", ["manhattan", "erratic"])
@pytest.mark.parametrize(
    ("goal", "cols"), [((1, 2, 3, 0), 2), ((2, 0, 1, 3, 4, 5), 3), ((5, 4, 0, 3, 2, 1), 2)]
)
def test_the_whole_report_matches_a_plain_count(goal, cols, name, metric):
    def estimate(cells):
        return manhattan(cells, goal, cols) if name == "manhattan" else plain.rank(cells) % 37 / 4

    truth = plain.search(goal, cols, metric)
    over = sorted((far, cells, estimate(cells)) for cells, far in truth.items())
    over = [row for row in over if row[2] > row[0]]
    drops = sorted(
        (far, cells, move, estimate(other))
        for cells, far in truth.items()
        for move, other in plain.neighbours(cells, cols, metric).items()
        if estimate(cells) - estimate(other) > 1
    )
    given = name if name == "manhattan" else estimate
    report = slidedb.heuristic(given, goal=plain.printed(goal, cols), metric=metric)
    assert (report.overestimates, report.inconsistent) == (len(over), len(drops))
    assert [(c.distance, c.board.cells, c.estimate) for c in report.counterexamples] == over[:10]
    assert [(d.distance, d.board.cells, d.move, d.next_estimate) for d in report.drops] == drops[
        :10
    ]
    errors = [abs(far - estimate(cells)) for cells, far in truth.items()]
    assert report.mean_error == pytest.approx(sum(errors) / len(errors))


def test_rounding_is_no_overestimate():
    truth = plain.search((1, 2, 3, 4, 5, 0), 3)
    assert any(far * 0.1 * 10 > far for far in truth.values())
    report = slidedb.heuristic(lambda cells: truth[cells] * 0.1 * 10, size="2x3")
    assert (report.overestimates, report.inconsistent, report.mean_error) == (0, 0, 0)


@pytest.mark.parametrize("value", [None, math.nan, math.inf, "3", [1], 1j, 10**400])
def test_what_is_no_number_is_refused_with_its_board(value):
    with pytest.raises(slidedb.InputError, match="for the board 1 2/0 3, and not a finite number"):
        slidedb.heuristic(lambda cells: value if cells == (1, 2, 0, 3) else 0, size="2x2")


@pytest.mark.parametrize(
    ("fail", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (sys.exit, "SystemExit")]
)
def test_a_failure_names_its_board(fail, cause):
    with pytest.raises(slidedb.InputError, match=f"on the board 1 2/0 3: {cause}"):
        slidedb.heuristic(lambda cells: fail() if cells == (1, 2, 0, 3) else 0, size="2x2")


def test_sql_has_the_macros_and_the_goal_and_writes_no_dataset(tmp_path, built, monkeypatch):
    monkeypatch.setattr(estimators, "_SQL_RANKS", 400)  # so it takes two queries
    puzzle = {"size": "2x3", "goal": "1 2 3/5 4 0", "metric": "multi"}
    expected = slidedb.heuristic("manhattan", **puzzle)
    for where in ({"data": tmp_path}, {"dataset": built("2x3", metric="multi")}):
        report = slidedb.heuristic(sql="manhattan(board) * 1.0 -- a note", **puzzle, **where)
        assert vars(report) | {"heuristic": "manhattan"} == vars(expected)
    assert files(tmp_path) == {}
    assert slidedb.heuristic(sql="distance", dataset=built("2x3")).mean_error == 0


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("if(board = '1203', NULL, 0)", "None for the board 1 2/0 3"),
        ("board", "not a finite number"),
        ("unnest([1, 2])", "one value for each board"),
        ("tiles", "tiles"),
    ],
)
def test_faulty_sql(sql, message, built):
    with pytest.raises(slidedb.SlideDBError, match=message):
        slidedb.heuristic(sql=sql, dataset=built("2x2"))


def test_it_needs_every_state(built):
    with pytest.raises(slidedb.BeyondDepthError, match="within 5 moves"):
        slidedb.heuristic("manhattan", dataset=built("3x3", max_depth=5))
    with pytest.raises(slidedb.MissingDatasetError, match="slidedb build 3x4"):
        slidedb.heuristic("manhattan", size="3x4", data=built("3x4", max_depth=3).parent)
    with pytest.raises(slidedb.InputError, match="4x4 has too many"):
        slidedb.heuristic("manhattan", size="4x4")


def test_command_with_a_noisy_file_that_imports_its_neighbour(tmp_path):
    (tmp_path / "weights.py").write_text("FLAT = 1.5\n")
    (tmp_path / "mine.py").write_text(
        "import os\nprint('loading')\n"
        "def flat(cells):\n"
        "    from weights import FLAT\n"
        "    print(cells)\n    os.write(1, b'raw')\n    return FLAT\n"
        "def broken(cells):\n    return {}[cells]\n"
    )
    mine = tmp_path / "mine.py"
    (record,) = records("heuristic", f"{mine}:flat", "--size", "2x2", status=1)
    expected = {"size": "2x2", "goal": "last", "states": 12, "overestimates": 3, "inconsistent": 0}
    assert record.items() >= expected.items()
    assert record["counterexamples"][0] == {"board": "1 2/3 0", "distance": 0, "estimate": 1.5}
    assert "KeyError" in run("heuristic", f"{mine}:broken", status=2).stderr
    assert "It has: flat, broken" in run("heuristic", f"{mine}:other", status=2).stderr


def test_command_with_a_built_in():
    assert run("heuristic", "manhattan").stdout.startswith("manhattan: admissible, consistent")
    assert "linear-conflict" in run("heuristic", "euclid", status=2).stderr
    assert "give one heuristic" in run("heuristic", status=2).stderr
    assert "cannot read absent.py" in run("heuristic", "absent.py:h", status=2).stderr


SUBMISSIONS = {
    "list": "def h(s):\n    return int(s != [1, 2, 3, 4, 5, 0])",
    "array": "def h(s, goal):\n    import numpy as np\n"
    "    return np.sum((np.array(s) != goal) & (s != 0))",
    "grid": "def h(s, goal):\n    return int(s[0][0] != goal[0][0] and s[0][0] > 0)",
    "matrix": "def main(): pass\ndef h(s):\n    return int(s[1, 2] != 0)",
}  # fmt: skip


@pytest.mark.parametrize("form", SUBMISSIONS)
def test_a_function_gets_the_form_that_it_expects_or_advice(form, tmp_path):
    (path := tmp_path / "h.py").write_text(SUBMISSIONS[form])
    assert slidedb.heuristic(path, size="2x3", form=form).admissible
    try:
        said = slidedb.heuristic(path, size="2x3").note
    except slidedb.InputError as error:
        said = str(error)
    assert f'does better with `form="{form}"`' in said


@pytest.mark.more
def test_one_bad_submission_costs_no_other(tmp_path):
    sources = {
        "loops": "def h(s):\n    while True: pass",
        "exits": "import os\nos._exit(3)",
        "asks": "input()",
        "two": "def f(s): return 0\ndef g(s): return 0",
        "sound": "print('hello')\ndef h(s): return 0",
        "high": "def h(s): return 1",
    }
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    arguments = [
        "heuristic",
        "--size",
        "2x3",
        "--timeout",
        "8",
        *(f"{name}.py" for name in sources),
    ]
    found = records(*arguments, cwd=tmp_path, status=2)
    assert [row["admissible"] for row in found] == [None] * 4 + [True, False]
    for row, cause in zip(found, ["8 seconds", "status 3", "EOFError", "two.py:g"], strict=False):
        assert cause in row["error"]


@pytest.mark.parametrize(
    ("source", "limit", "cause"),
    [
        ("import os\ndef h(s): os._exit(0)", [], "status 0"),
        ("import os\nos.kill(os.getpid(), 9)", [], "signal 9"),
        ("def h(s):\n    while True: pass", ["--timeout", 0.5], "0.5 seconds"),
    ],
)
def test_a_single_file_cannot_end_or_hold_the_command(source, limit, cause, tmp_path):
    (tmp_path / "h.py").write_text(source)
    arguments = ["heuristic", "h.py", "--size", "2x2", *limit]
    marked = spawn(*arguments, "--format", "json", cwd=tmp_path, status=2)
    (record,) = json.loads(marked.stdout)
    assert (record["admissible"], cause in record["error"]) == (None, True)
    assert cause in run("plot", *arguments, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.glob("*.png"))


def test_the_note_is_plain_text_in_the_callers_words(tmp_path):
    (path := tmp_path / "h.py").write_text(SUBMISSIONS["list"])
    assert type(slidedb.heuristic(path, size="2x3").note) is str  # encoders refuse a subclass
    (record,) = records("heuristic", path, "--size", "2x3", status=1)
    assert "does better with --as list" in record["note"]
