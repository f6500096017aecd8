"""`heuristic --expansions`, against brute force and against a plain A*."""

import random
import zlib
from collections import Counter
from functools import cache

import pytest

import plain
import plain_blocks
import plain_tiles
import slidedb
from plain_astar import TIES, astar, depths, island, path_counts, plain_counts
from shell import records, run
from slidedb.analysis.heuristic import expansions

FIGURES = ("distance", "surely_expanded", "possibly_expanded", "at_least", "at_most")
SOLVED = (1, 2, 3, 4, 5, 0)


def noise(state, choices):
    return zlib.crc32(str(state).encode()) % choices


def heuristics(distances):
    """Of every quality, as functions of a state."""
    return {
        "zero": lambda state: 0.0,
        "perfect": lambda state: float(distances[state]),
        "capped": lambda state: float(min(distances[state], 3)),
        "tenths": lambda state: sum([0.1] * 5 * distances[state], 0.0),
        "negative": lambda state: -float(distances[state]),
        "lowered": lambda state: distances[state] - 2.0,
        "raised": lambda state: distances[state] + 1.0,
        "patchy": lambda state: float(distances[state] * noise(state, 2)),
        "weighted": lambda state: 2.5 * distances[state],
        "wild": lambda state: noise(state, 12) - 3.0,
    }


def check_against_twins(graph, goals, state_of, printed, **puzzle):
    """`state_of` turns what a function is given into the twin's state."""
    starts = random.Random(0).sample(sorted(graph), min(3, len(graph)))
    boards, distances = list(map(printed, starts)), depths(graph, goals)
    if not goals:
        table = slidedb.expansions(lambda cells: 1 / 0, boards, **puzzle)
        assert table["reachable"].to_pylist() == [False] * len(boards)
        return
    for name, h in heuristics(distances).items():
        h = {state: h(state) for state in graph}.get
        calls = Counter()

        def estimate(cells, h=h, calls=calls):
            calls[state_of(cells)] += 1
            return h(state_of(cells))

        rows = slidedb.expansions(estimate, boards, **puzzle).to_pylist()
        assert calls == Counter(graph.keys())
        admissible = all(h(state) <= distances[state] + 1e-9 for state in graph)
        consistent = all(h(a) - h(b) <= 1 + 1e-9 for a in graph for b in graph[a])
        is_sound = consistent and not any(map(h, goals))
        for start, row in zip(starts, rows, strict=True):
            expected = plain_counts(graph, goals, h, start) + path_counts(graph, goals, h, start)
            assert tuple(map(row.get, FIGURES)) == expected, name
            assert (row["admissible"], row["consistent"]) == (admissible, consistent), name
            assert row["exhaustive"]
            assert (row["note"] is None) == is_sound, name
            for tie in TIES:
                expanded, _ = astar(graph, goals, h, start, tie)
                assert row["at_least"] < len(set(expanded)) <= row["at_most"], (name, tie)
                if is_sound:
                    assert row["surely_expanded"] < len(expanded) <= row["possibly_expanded"]


def classic_graph(goal, cols, metric="single"):
    return island(goal, lambda cells: list(plain.neighbours(cells, cols, metric).values()))


@pytest.mark.parametrize(
    ("goal", "cols", "metric"), [(SOLVED, 3, "single"), ((3, 1, 0, 5, 2, 4), 2, "multi")]
)
def test_classic(goal, cols, metric):
    def printed(cells):
        return plain.printed(cells, cols)

    graph = classic_graph(goal, cols, metric)
    check_against_twins(graph, {goal}, tuple, printed, goal=printed(goal), metric=metric)


def seeded(make, quick, more):
    marked = (pytest.param(make(seed), marks=pytest.mark.more) for seed in more)
    return [*map(make, quick), *marked]


TILES = [
    ("11222100", 4, "single"),
    ("12????", 3, "multi"),
    ("1234#5670", 3, "single"),
    ("1#20#2", 3, "single"),
    *seeded(plain_tiles.random_puzzle, (), range(4)),
]


@pytest.mark.parametrize("case", TILES, ids=str)
def test_other_tiles(case):
    goal, cols, metric = case

    def printed(board):
        return plain_tiles.printed(board, cols)

    @cache
    def state_of(cells):
        return "".join({62: "#", 63: "?"}.get(cell) or plain.key([cell]) for cell in cells)

    def neighbours(board):
        return list(plain_tiles.neighbours(board, cols, metric).values())

    every = plain_tiles.arrangements(goal)
    for start in {next(iter(plain_tiles.search(goal, cols, metric))), every[-1]}:
        graph = island(start, neighbours)
        goals = {board for board in graph if plain_tiles.is_goal(board, goal)}
        check_against_twins(graph, goals, state_of, printed, goal=printed(goal), metric=metric)


@pytest.mark.parametrize("case", seeded(plain_blocks.random_puzzle, range(4), range(4, 8)), ids=str)
def test_blocks_and_cars(case):
    board, goal, cols, rules, metric = case
    standard = plain_blocks.key(goal, goal)
    shown = plain_blocks.marks(goal)
    marks = shown + [mark for mark in "CDEFGHIJ" if mark not in shown]
    own_marks = str.maketrans(plain_blocks.LETTERS[: len(marks)], "".join(marks))
    kind = type(
        slidedb.check(
            plain_blocks.printed(board, cols), plain_blocks.printed(goal, cols), rules=rules
        ).board
    )
    size = slidedb.Size(len(board) // cols, cols)

    def printed(state):
        return plain_blocks.printed(state.translate(own_marks), cols)

    @cache
    def state_of(cells):
        return plain_blocks.key(str(kind(size, cells)).replace("/", ""), goal)

    def neighbours(state):
        around = plain_blocks.neighbours(state, cols, rules, metric).values()
        return [plain_blocks.key(other, standard) for other in around]

    distances, _ = plain_blocks.search(board, goal, cols, rules, metric)
    puzzle = {"goal": plain_blocks.printed(goal, cols), "rules": rules, "metric": metric}
    for start in {max(distances, key=distances.get), plain_blocks.key(board, goal)}:
        graph = island(start, neighbours)
        goals = {state for state in graph if plain_blocks.is_goal(state, standard)}
        check_against_twins(graph, goals, state_of, printed, **puzzle)


def manhattan(cells, cols):
    homes = ((cell, tile - 1) for cell, tile in enumerate(cells) if tile)
    return float(sum(abs(a // cols - b // cols) + abs(a % cols - b % cols) for a, b in homes))


@pytest.mark.more
def test_the_hardest_8_puzzle():
    goal, start = (*range(1, 9), 0), plain.cells_of("867254301")
    graph, h = classic_graph(goal, 3), cache(lambda cells: manhattan(cells, 3))
    (row,) = slidedb.expansions("manhattan", [start]).to_pylist()
    assert tuple(map(row.get, FIGURES[:3])) == plain_counts(graph, {goal}, h, start)
    for tie in TIES:
        assert (
            row["surely_expanded"]
            < len(astar(graph, {goal}, h, start, tie)[0])
            <= row["possibly_expanded"]
        )


def test_what_an_inconsistent_heuristic_does_to_the_plain_counts():
    graph = classic_graph(SOLVED, 3)
    h = heuristics(depths(graph, [SOLVED]))["patchy"]
    starts = sorted(graph)[::6]
    rows = slidedb.expansions(h, starts, size="2x3").to_pylist()
    fewer_than_surely = more_than_at_most = 0
    for start, row in zip(starts, rows, strict=True):
        assert row["admissible"]
        assert "is not consistent, so surely_expanded and possibly_expanded are no" in row["note"]
        expanded, length = astar(graph, {SOLVED}, h, start, "first in")
        assert length == row["distance"]
        assert row["at_least"] < len(set(expanded)) <= row["at_most"] <= row["possibly_expanded"]
        fewer_than_surely += len(expanded) < row["surely_expanded"]
        more_than_at_most += len(expanded) > row["at_most"]
    assert fewer_than_surely
    assert more_than_at_most


def test_an_inadmissible_heuristic_may_end_with_a_longer_path():
    graph = classic_graph(SOLVED, 3)

    def h(cells):
        return 5 * manhattan(cells, 3)

    starts = sorted(graph)[::12]
    rows = slidedb.expansions(h, starts, size="2x3").to_pylist()
    lengths = [astar(graph, {SOLVED}, h, start, "first in")[1] for start in starts]
    assert any(length > row["distance"] for length, row in zip(lengths, rows, strict=True))
    assert all("may not be a shortest one" in row["note"] for row in rows)


class Unlisted(dict):
    """The graph of 4x4, as far as it is asked for."""

    def __missing__(self, cells):
        return list(plain.neighbours(cells, 4).values())


@pytest.mark.parametrize("name", ["manhattan", "half", "patchy", "raised", "weighted"])
def test_a_puzzle_too_large_to_list(name, built):
    goal = (*range(1, 16), 0)
    h = {
        "manhattan": lambda cells: manhattan(cells, 4),
        "half": lambda cells: manhattan(cells, 4) / 2,
        "patchy": lambda cells: manhattan(cells, 4) * noise(cells, 2),
        "raised": lambda cells: manhattan(cells, 4) + 1,
        "weighted": lambda cells: manhattan(cells, 4) * 1.5,
    }[name]
    start = plain.play(goal, 4, "ULDRULULDR")
    (row,) = slidedb.expansions(h, [start], dataset=built("4x4", max_depth=10)).to_pylist()
    g = plain.search(start, 4, max_depth=10)
    sums = [depth + h(cells) for cells, depth in g.items()]
    surely, possibly = sum(f < g[goal] for f in sums), sum(f <= g[goal] for f in sums)
    assert (row["distance"], row["exhaustive"]) == (g[goal], False)
    assert row["consistent"] == (name not in ("patchy", "weighted"))
    assert row["admissible"] == (name not in ("raised", "weighted"))
    if row["consistent"]:
        assert (row["surely_expanded"], row["possibly_expanded"]) == (surely, possibly)
        assert "exact only if" in row["note"]
    else:
        assert row["surely_expanded"] <= surely
        assert row["possibly_expanded"] <= possibly
        assert "may be too low" in row["note"]
    assert (row["at_least"], row["at_most"]) == path_counts(Unlisted(), {goal}, h, start)
    for tie in TIES:
        expanded, _ = astar(Unlisted(), {goal}, h, start, tie)
        assert row["at_least"] < len(set(expanded)) <= row["at_most"]


def test_an_island_past_the_limit_is_searched_near_the_board(monkeypatch):
    boards = ["1 2 3/4 5 6/0 7 8", "8 6 7/2 5 4/3 0 1", "0 1 3/4 2 5/7 8 6"]
    whole = slidedb.expansions("manhattan", boards).to_pylist()
    monkeypatch.setattr(expansions, "MOST_STATES", 1000)
    near, far, other = slidedb.expansions("manhattan", boards).to_pylist()
    assert "more than 1,000 states" in far["error"]
    for row, exact in ((near, whole[0]), (other, whole[2])):
        assert not row["exhaustive"]
        assert list(map(row.get, FIGURES)) == list(map(exact.get, FIGURES))


@pytest.mark.parametrize(
    ("board", "puzzle"),
    [
        ("4 1 3/0 2 5/6 7 8", {"goal": "1 2 3/? ? ?/? ? ?"}),
        ("BCDE/BCDE/FAAG/HAAI/J..K", {"rules": "blocks", "goal": "..../..../..../AA../AA.."}),
    ],
)
def test_other_puzzles_are_searched_near_the_board_too(board, puzzle, monkeypatch):
    (whole,) = slidedb.expansions("misplaced", [board], **puzzle).to_pylist()
    monkeypatch.setattr(expansions, "MOST_STATES", 1500)
    (near,) = slidedb.expansions("misplaced", [board], **puzzle).to_pylist()
    assert (whole["exhaustive"], near["exhaustive"]) == (True, False)
    assert list(map(near.get, FIGURES)) == list(map(whole.get, FIGURES))


def test_each_row_has_its_own_record(tmp_path):
    file = tmp_path / "nodes.csv"
    huge = " ".join(map(str, [*range(1, 120), 0, 120]))
    file.write_text(
        "who,board,goal,nodes\n"
        "=Ann,4 1 2/0 5 3,,5\n"
        "Bo,2 1 3/4 5 0,,360\n"
        "Cy,1 2 x,,7\n"
        "Di,1 2 0/3 4 5,first,3\n"
        "Ed,1 2/3 0,,1\n"
        "Flo,1 0 2/4 5 3,1 2 0/4 5 3,2\n"
        f"Gus,{huge},,2\n"
    )
    rows = records("heuristic", "manhattan", "--expansions", "--file", file, status=2)
    found = [(row["who"], row["reachable"], *map(row.get, FIGURES[:3])) for row in rows]
    assert found == [
        ("=Ann", True, 4, 0, 5),
        ("Bo", False, None, None, None),
        ("Cy", None, None, None, None),
        ("Di", True, 2, 0, 3),
        ("Ed", True, 0, 0, 1),
        ("Flo", True, 1, 0, 2),
        ("Gus", None, None, None, None),
    ]
    assert [row["line"] for row in rows if row["error"]] == [4, 8]
    assert "11x11 is too large" in rows[-1]["error"]
    table = slidedb.expansions("manhattan", file)
    assert table.column_names == list(rows[0])
    assert table["nodes"].to_pylist() == [row["nodes"] for row in rows]


@pytest.fixture
def submitted(tmp_path):
    sources = {
        "good.py": "def h(rows, goal):\n    print('hi')\n    return rows != goal",
        "high.py": "def h(rows): return 9 * (rows[0][0] != 1)",
        "fails.py": "def h(rows): return rows[7]",
        "exits.py": "import os\nos._exit(3)",
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    options = ["--expansions", "--as", "grid", "--file", "-"]
    return sources, options, {"input": "3 1/0 2\n2 1/3 0\n", "cwd": tmp_path}


@pytest.mark.more
def test_a_class_of_files(submitted):
    sources, options, given = submitted
    rows = records("heuristic", *sources, *options, status=2, **given)
    assert [row["heuristic"] for row in rows] == [name for name in sources for _ in range(2)]
    good, high, fails, exits = rows[::2]
    assert tuple(map(good.get, FIGURES)) == (3, 3, 6, 3, 6)
    assert (high["admissible"], high["consistent"]) == (False, False)
    assert "IndexError" in fails["error"]
    assert "status 3" in exits["error"]


def test_one_file_as_it_is_printed(submitted, tmp_path):
    _, options, given = submitted
    assert "at_least" not in run("heuristic", "good.py", *options, **given).stdout
    printed = run("heuristic", "high.py", *options, status=1, **given).stdout
    assert "at_least" in printed
    assert "# high.py: The heuristic is not admissible and not consistent" in printed
    (tmp_path / "loops.py").write_text("while True: pass")
    late = run("heuristic", "loops.py", *options, "--timeout", 0.2, status=2, **given)
    assert "did not finish in 0.2 seconds" in late.stderr


def test_a_dataset_as_the_heuristic(tmp_path):
    pattern = slidedb.build(goal="1 2 3/? ? ?", data=tmp_path)
    distances, graph = plain_tiles.search("123???", 3), classic_graph(SOLVED, 3)

    def h(cells):
        return distances[plain_tiles.key(plain.key(cells), "123???")]

    starts = sorted(graph)[::40]
    rows = slidedb.expansions(pattern, starts, size="2x3").to_pylist()
    found = [tuple(map(row.get, FIGURES[:3])) for row in rows]
    assert found == [plain_counts(graph, {SOLVED}, h, start) for start in starts]
    misfit, fit = slidedb.expansions(pattern, ["1 2/0 3", "1 2 3/4 0 5"]).to_pylist()
    assert "cannot estimate 2x2" in misfit["error"]
    assert fit["distance"] == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("manhattan", "give --file"),
        ("--file -", "give a heuristic"),
        ("--sql 0 --file -", "--sql reads a dataset"),
        ("manhatan --file -", "unknown heuristic"),
        ("manhattan misplaced --as rows --file -", "form"),
    ],
)
def test_refusals(words, cause):
    done = run("heuristic", "--expansions", *words.split(), input="1 2/0 3\n", status=2)
    assert cause in done.stderr
    assert not done.stdout


def test_python_names_arguments_in_the_wrong_order():
    with pytest.raises(slidedb.InputError, match="give a heuristic first"):
        slidedb.expansions(["1 2/0 3"], "manhattan")
