"""The exported modules, run under Node and compared with the plain twins."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter
from itertools import islice, permutations
from pathlib import Path
from statistics import mean

import pytest

import plain
import plain_blocks
import plain_tiles
import published
import slidedb
from shell import run
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.tiles import tile_puzzle
from slidedb.web.stages import stage_goals

more, slow = pytest.mark.more, pytest.mark.slow
KLOTSKI = "BAAC/BAAC/DFFE/DGHE/I..J"
GUIDE = Path(__file__).parents[2] / "docs/games.md"
PRELUDE = """
import { readFileSync } from "node:fs";
import * as m from "./hints.mjs";

let state = 1;
Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
const given = JSON.parse(readFileSync(0, "utf8"));
const times = (length, make) => Array.from({ length }, make);
function thrown(call) {
  try { call(); } catch (error) { return `${error.name}: ${error.message}`; }
}
function hinted(cells) {
  const moves = [];
  for (let move; (move = m.hint(cells)) && moves.length < 2000; cells = m.play(cells, move)) {
    moves.push(move);
  }
  return moves;
}
"""


@pytest.fixture
def node(tmp_path):
    """Runs a script in the test's folder, and gives what it prints."""
    if not shutil.which("node"):
        pytest.skip("needs Node")

    def output(script, given=None):
        (tmp_path / "script.mjs").write_text(script)
        command = ["node", tmp_path / "script.mjs"]
        return subprocess.check_output(command, input=json.dumps(given), text=True, timeout=200)

    return output


@pytest.fixture
def exported(node, tmp_path):
    """Exports a puzzle as `m`, and gives a function for the value of an expression."""

    def export(*arguments, **options):
        slidedb.export(tmp_path / "hints.mjs", *arguments, **options)
        return lambda expression, given=None: json.loads(
            node(f"{PRELUDE}console.log(JSON.stringify({expression}));", given)
        )

    return export


def layers_of(distances):
    return [states for _, states in sorted(Counter(distances.values()).items())]


# The classic puzzle, with one table -------------------------------------------------------------


@pytest.mark.parametrize(
    ("goal", "cols"),
    [
        ("123450", 3),
        ("302514", 2),
        pytest.param("73051624", 2, marks=more),
        pytest.param("213804765", 3, marks=slow),
    ],
)
def test_a_classic_module_agrees_with_the_twin_on_every_state(exported, goal, cols):
    ask = exported((len(goal) // cols, cols), goal=goal)
    rows = plain.rows(plain.cells_of(goal), cols)
    distances = plain.search(plain.cells_of(goal), cols)
    found = ask(
        """{
          facts: [m.optimal, m.rules, m.metric, m.board, m.layers],
          answers: given.map((cells) => [m.distance(cells), m.hint(cells)]),
          dealt: m.layers.map((_, moves) => m.deal(moves)),
        }""",
        [plain.cells_of(row["board"]) for row in rows],
    )
    assert found["facts"] == [True, "tiles", "single", None, layers_of(distances)]
    assert found["answers"] == [[row["distance"], row["parent_move"]] for row in rows]
    assert [distances[tuple(cells)] for cells in found["dealt"]] == sorted({*distances.values()})


def test_a_classic_module_gives_null_for_the_other_island(exported):
    every, distances = list(permutations(range(6))), plain.search((1, 2, 3, 4, 5, 0), 2)
    answers = "given.map((cells) => [m.solvable, m.distance, m.hint, m.solve].map((f) => f(cells)))"
    for cells, found in zip(every, exported("3x2")(answers, every), strict=True):
        assert found[0] if cells in distances else found == [False, None, None, None]


# Hints in stages --------------------------------------------------------------------------------

TARGETS = {"4x4": (300_000, 72), "5x5": (400_000, 175)}
JUMBLED = "9 2 14 7/4 0 11 1/15 6 3 12/8 13 10 5"
CENTRED = "24 2 3 4 5/6 7 8 9 10/11 12 0 13 14/15 16 17 18 19/20 21 22 23 1"


@pytest.mark.parametrize(
    ("size", "goal", "boards"),
    [
        ("4x4", "last", 1000),
        ("4x3", "spiral", 50),
        pytest.param("5x5", "last", 1000, marks=more),
        pytest.param("4x4", JUMBLED, 200, marks=more),
        pytest.param("5x5", CENTRED, 1000, marks=slow),
        *(
            pytest.param(size, goal, 1000, marks=slow)
            for size in ("4x4", "5x5", "3x4", "3x5", "4x5", "6x4", "3x8", "12x2")
            for goal in ("first", "spiral")
        ),
    ],
)
def test_hints_lead_home(exported, tmp_path, size, goal, boards):
    """From uniform boards, and from wherever a player gets to who follows some and then strays."""
    ask = exported(size, goal=goal)
    home, cols = ask("[m.goal, m.cols]")
    assert tuple(home) == slidedb.apply("", size=size, goal=goal).cells
    starts = [board.cells for board in islice(slidedb.shuffles(size, goal=goal, seed=1), boards)]
    paths = ask("given.map(hinted)", starts)
    assert {plain.play(cells, cols, path) for cells, path in zip(starts, paths, strict=True)} == {
        tuple(home)
    }
    if size in TARGETS:
        most_bytes, most_moves = TARGETS[size]
        assert (tmp_path / "hints.mjs").stat().st_size <= most_bytes
        assert mean(map(len, paths)) <= most_moves

    dice, strayed = random.Random(1), []
    for start, path in zip(starts[:200], paths, strict=False):
        cells = plain.play(start, cols, path[: dice.randrange(len(path) + 1)])
        for _ in range(dice.randrange(1, 20)):
            cells = dice.choice(list(plain.neighbours(cells, cols).values()))
        strayed.append(cells)
    found = ask("given.map((cells) => [hinted(cells), m.solve(cells)])", strayed)
    for cells, (path, solution) in zip(strayed, found, strict=True):
        assert (plain.play(cells, cols, path), solution) == (tuple(home), path)


@more
def test_no_stage_of_any_size_and_goal_can_be_stuck():
    """By Wilson's theorem: its cells stay joined with any one taken away, and are no mere ring."""

    def is_joined(cells, cols):
        reached = [min(cells)]
        for cell in reached:
            beside = {
                cell - cols,
                cell + cols,
                *(c for c in (cell - 1, cell + 1) if c // cols == cell // cols),
            }
            reached += beside & cells - set(reached)
        return len(reached) == len(cells)

    sizes = [Size(r, c) for r in range(2, 13) for c in range(2, 13) if 10 < r * c <= 25]
    for size in sizes:
        for blank in range(size.cells):
            goal = Board(size, (*range(1, blank + 1), 0, *range(blank + 1, size.cells)))
            *early, last = stages = list(stage_goals(goal))
            shown = [tile for stage in stages for tile in stage.cells if tile < 62]
            assert sorted(shown) == list(range(size.cells))
            assert 0 in last.cells
            assert all(tile_puzzle(stage).arrangements < 600_000 for stage in stages)
            for stage in early:
                free = {cell for cell, tile in enumerate(stage.cells) if tile != 62}
                assert stage.cells.count(63) > 2  # two nameless tiles undo parity
                assert len(free) > 9
                assert all(is_joined(free - {cell}, size.cols) for cell in free)


def test_a_staged_module_claims_no_distance_and_deals_fairly(exported):
    found = exported("3x4")(
        """{
          facts: [m.optimal, m.layers, "distance" in m, m.hint(m.goal), m.solve(m.goal)],
          lost: [m.solvable(given), thrown(() => m.hint(given)), thrown(() => m.solve(given))],
          uniform: times(2000, () => m.deal()),
          scrambled: times(200, (_, at) => m.deal(at % 10)),
          refused: [-1, 1.5, "3", null, 1e9].map((moves) => thrown(() => m.deal(moves))),
        }""",
        [2, 1, *range(3, 12), 0],
    )
    assert found["facts"] == [False, None, False, None, []]
    assert found["lost"][0] is False
    assert all(
        error.startswith("RangeError: this board is unsolvable") for error in found["lost"][1:]
    )
    assert all(error.startswith("RangeError: the number of moves") for error in found["refused"])
    assert slidedb.audit(found["uniform"], size="3x4").verdict == "fair"
    distances = plain.search((*range(1, 12), 0), 4, max_depth=9)
    for at, cells in enumerate(found["scrambled"]):
        # No loop is under twelve moves, so a short scramble that never turns back is exact.
        assert distances[tuple(cells)] in (range(at % 10 + 1) if at % 10 > 6 else [at % 10])


# Exact hints for other puzzles ------------------------------------------------------------------

EVERY_ANSWER = """{
  layers: m.layers,
  answers: given.map(([cells, moves]) => [
    m.solvable(cells), m.distance(cells), m.hint(cells), moves.map((move) => m.play(cells, move)),
  ]),
  solution: m.solve(m.deal(m.layers.length - 1)).length,
  dealt: m.layers.map((_, moves) => m.deal(moves)),
}"""


def assert_every_answer(ask, boards, neighbours, distance_of, distances, cells_of):
    around = [neighbours(board) for board in boards]
    given = [[cells_of(board), list(moves)] for board, moves in zip(boards, around, strict=True)]
    found = ask(EVERY_ANSWER, given)
    assert found["layers"] == layers_of(distances)
    assert found["solution"] == max(distances.values())
    for board, moves, answer in zip(boards, around, found["answers"], strict=True):
        solvable, distance, hint, played = answer
        assert (solvable, distance) == (distance_of(board) is not None, distance_of(board)), board
        assert distance_of(moves[hint]) == distance - 1 if distance else hint is None
        assert played == list(map(cells_of, moves.values()))
    return found["dealt"]


TILE_MARKS = {"#": 62, "?": 63} | {mark: int(mark, 36) for mark in "0123456789abcdefghijklmn"}


@pytest.mark.parametrize(
    ("goal", "cols", "metric"),
    [
        ("123450", 3, "multi"),
        ("302514", 2, "multi"),
        ("112220", 3, "single"),
        ("1a0?0?", 3, "single"),
        ("12??#????", 3, "multi"),
        ("1#20#2", 3, "single"),
        *(pytest.param(*plain_tiles.random_puzzle(seed), marks=slow) for seed in range(40)),
    ],
)
def test_tiles_agree_with_the_twin_on_every_state(exported, goal, cols, metric):
    ask = exported(goal=plain_tiles.printed(goal, cols), metric=metric)
    distances, dice = plain_tiles.search(goal, cols, metric), random.Random(1)

    def distance_of(board):
        return distances.get(plain_tiles.key(board, goal))

    dealt = assert_every_answer(
        ask,
        [re.sub(r"\?", lambda _: dice.choice("?klmn"), k) for k in plain_tiles.arrangements(goal)],
        lambda board: plain_tiles.neighbours(board, cols, metric),
        distance_of,
        distances,
        lambda board: [TILE_MARKS[mark] for mark in board],
    )
    marks = {tile: mark for mark, tile in TILE_MARKS.items()}
    found = [distance_of("".join(map(marks.get, cells))) for cells in dealt]
    assert found == list(range(len(dealt)))


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=slow) for seed in range(4, 40))]
)
def test_blocks_and_cars_agree_with_the_twin_on_every_state(exported, seed):
    board, goal, cols, rules, metric = plain_blocks.random_puzzle(seed)
    start, picture = (plain_blocks.printed(cells, cols) for cells in (board, goal))
    ask = exported(board=start, goal=picture, rules=rules, metric=metric)
    distances, _ = plain_blocks.search(board, goal, cols, rules, metric)
    shown, dice = plain_blocks.marks(goal), random.Random(seed)

    def in_any_marks(key):
        own = shown + dice.sample(sorted(set("ABCDEFGXYZabc123") - set(shown)), 8)
        return key.translate(str.maketrans(plain_blocks.LETTERS[: len(own)], "".join(own)))

    def distance_of(cells):
        return distances.get(plain_blocks.key(cells, goal))

    dealt = assert_every_answer(
        ask,
        list(map(in_any_marks, plain_blocks.arrangements(board, goal, cols, rules))),
        lambda cells: plain_blocks.neighbours(cells, cols, rules, metric),
        distance_of,
        distances,
        list,
    )
    assert [distance_of("".join(cells)) for cells in dealt] == list(range(len(dealt)))
    assert all(sorted(cells) == sorted(board) for cells in dealt)


def test_klotski_has_the_published_figures(exported):
    across = re.compile(r"([B-Z])\1")  # Klotski has one such block, and other layouts more
    layouts = [
        row for row in published.read("huarong_dao") if len(across.findall(row["board"])) == 1
    ]
    assert len(layouts) > 3
    found = exported(rules="blocks", board=KLOTSKI)(
        "[m.board.join(''), m.goal.join(''), m.metric, m.layers, given.map(m.distance)]",
        [row["board"] for row in layouts],
    )
    assert found[:3] == [KLOTSKI.replace("/", ""), ".............AA..AA.", "piece"]
    assert sum(found[3]) == 53_954
    assert found[4] == [int(row["distance"]) for row in layouts]


@more
def test_the_course_form_is_given_letters(exported):
    ask = exported(rules="blocks", board="^11^/v11v/^<>^/v22v/2..2", metric="single")
    assert ask("[new Set(m.board).size, m.board[1], m.distance(m.board)]") == [11, "1", 116]


def test_the_hardest_card_of_cars_has_its_published_distance(exported):
    card = published.read("rush_hour")[0]
    ask = exported(rules="cars", board=card["board"])
    assert ask("hinted(m.board).length") == int(card["distance"])


@more
def test_deals_are_uniform_whether_a_distance_is_rare_or_common(exported):
    goal = "111222330"
    distances = plain_tiles.search(goal, 3)
    layers = layers_of(distances)
    rare, common = 4, min(range(len(layers)), key=lambda at: abs(layers[at] - 150))
    assert layers[rare] * 50 < len(distances) < layers[common] * 50
    draws = [[distance, 8 * layers[distance]] for distance in (rare, common)]
    ask = exported(goal=plain_tiles.printed(goal, 3))
    found = ask("given.map(([moves, n]) => times(n, () => m.deal(moves).join('')))", draws)
    for distance, dealt in zip((rare, common), found, strict=True):
        counts, size = Counter(dealt), layers[distance]
        assert {distances[board] for board in counts} == {distance}
        chi_squared = sum((n - 8) ** 2 / 8 for n in counts.values()) + 8 * (size - len(counts))
        assert chi_squared < size + 4 * (2 * size) ** 0.5


def test_any_deal_is_solvable_and_no_goal(exported):
    goal = "1???#????"
    dealt = exported(goal=plain_tiles.printed(goal, 3))("times(900, () => m.deal())")
    boards = ["".join({62: "#"}.get(tile, str(tile)) for tile in cells) for cells in dealt]
    wanted = {board for board, distance in plain_tiles.search(goal, 3).items() if distance}
    assert {plain_tiles.key(board, goal) for board in boards} == wanted
    assert {"".join(sorted(board)) for board in boards} == {"#01234567"}


def test_a_block_may_take_any_route(exported):
    ask = exported(rules="blocks", board="A../..B", goal="..A/...")
    assert ask("['A:DR', 'A:RD', 'A:RDLU'].map((move) => m.play(m.board, move).join(''))") == [
        "....AB",
        "....AB",
        "A....B",
    ]
    refused = ask(
        "given.map((move) => thrown(() => m.play(m.board, move)))", ["A:DRRU", "A:UD", "Z:D", ".:D"]
    )
    assert all("is not one of the board's moves: A:D" in error for error in refused)


# Bad input --------------------------------------------------------------------------------------

CLASSIC_FAULTS = {
    "[1, 1, ...m.goal.slice(2)]": "this has a second 1, and no 2",
    "m.goal.map(String)": 'this has "1", and no 1',
    "[99, ...m.goal.slice(1)]": "this has 99, and no 1",
    "[m.goal.slice(0, 1), m.goal.slice(1)]": "rows of",
}


@pytest.mark.parametrize(
    ("puzzle", "faults"),
    [
        ({"size": "2x3"}, CLASSIC_FAULTS),
        ({"size": "2x6"}, CLASSIC_FAULTS),
        (
            {"goal": "1 1 2/# 2 0"},
            {
                "[1, 1, 1, 62, 2, 0]": "3 of tile 1 where the puzzle has 2",
                "[1, 1, 2, 62, 7, 0]": "1 of unnamed tile where the puzzle has 0",
                "[1, 1, 2, 2, 62, 0]": "has a wall in row 2, column 1",
                "[1, 1, 2, 62, 2, 0.5]": "row 2, column 3 holds 0.5",
                "'1 1 2/# 2 x'": 'holds "x"',
            },
        ),
        (
            {"board": "XX.B/...B/CC..", "rules": "cars"},
            {
                "'XX.B/CC.B/....'": "0 of a piece shaped ** in row 3 where the puzzle has 1",
                "'AA.B/...B/CC..'": "0 of X shaped ** in row 1",
                "'X.XB/...B/CC..'": "1 of X shaped *.*",
                "'XX#B/...B/CC..'": "has no wall in row 1, column 3",
                "'XX./B../.BC/C..'": "3 rows of 4 cells",
                "times(12, () => 0)": "holds 0: a cell is one character",
            },
        ),
    ],
)
def test_what_is_no_board_throws_a_range_error_with_the_cause(exported, puzzle, faults):
    faults = faults | {"null": "not null", "undefined": "not undefined", "{}": "not an object"}
    faults |= {"7": "not 7", "[]": "this has 0", "Array(m.goal.length)": "undefined"}
    boards, moves = exported(**puzzle)(
        f"""[
          [{", ".join(faults)}].map((cells) =>
            [m.hint, m.solve, m.solvable, m.play, m.distance ?? m.hint].map((call) =>
              thrown(() => call(cells, "U")))),
          ["D", "X:L", "", null, Symbol()].map((move) =>
            thrown(() => m.play(m.board ?? m.goal, move))),
        ]"""
    )
    for cause, errors in zip(faults.values(), boards, strict=True):
        assert all(error.startswith("RangeError") and cause in error for error in errors), errors
    assert all(re.match("RangeError: .* is not one of the board's moves", each) for each in moves)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("6x6", "36 cells, and the limit is 25"),
        ("--output x.txt", ".html"),
        ("3x4 --metric multi", "479,001,600 arrangements, and the limit is 6,000,000"),
        ("--goal 1,2,3,4/5,6,?,?/?,?,?,?/?,?,?,?", "57,657,600 arrangements"),
        ("--rules blocks --board AABCD./AAEFG./HHII../JK..../JK..../......", "it has about"),
        ("--rules cars", "--board"),
        ("--rules cars --board XX../..BB --metric multi", "choose from piece, single"),
    ],
)
def test_what_cannot_be_exported_is_refused(tmp_path, arguments, cause):
    assert cause in run("export", *arguments.split(), status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_the_command_writes_one_small_file(tmp_path):
    run("export", "--output", "hints.js", cwd=tmp_path)
    assert [(path.name, path.stat().st_size < 80_000) for path in tmp_path.iterdir()] == [
        ("hints.js", True)
    ]


# The guide --------------------------------------------------------------------------------------


def example(language):
    (found,) = re.findall(
        rf"^```{language}\n(.*?)^```", GUIDE.read_text(), re.MULTILINE | re.DOTALL
    )
    return found


def test_the_guides_script_prints_what_it_says(node, tmp_path):
    slidedb.export(tmp_path / "klotski.js", rules="blocks", board=KLOTSKI)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    assert node(example("js")).split() == re.findall(r"// (\d+)", example("js"))


@more
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_guides_game_is_won_by_its_hint_button(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    slidedb.export(tmp_path / "hints.js", "4x4")
    (tmp_path / "index.html").write_text(example("html"))
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route("**", lambda route: route.fulfill(path=tmp_path / Path(route.request.url).name))
        page.goto("http://127.0.0.1/index.html")
        assert page.inner_text("#status") == ""
        page.evaluate(
            """() => {
              for (let made = 0; made < 200; made++) {
                document.querySelector("#hint").click();
                document.querySelector(".hinted")?.click();
              }
            }"""
        )
        assert page.locator("#board button").all_inner_texts() == [*map(str, range(1, 16)), ""]
        assert page.inner_text("#status") == "Solved!"
