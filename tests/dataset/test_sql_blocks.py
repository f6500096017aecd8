"""The query files and macros on datasets of blocks and cars, against the plain twin."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from random import Random

import duckdb
import pyarrow as pa
import pytest

import plain_blocks as twin
import slidedb
from servers import serving
from shell import in_duckdb_program, records, run
from slidedb.dataset.read.query_files import file_text, query_names, query_text
from slidedb.errors import InputError, MalformedBoardError, QueryError, UnreachableBoardError

ROOT = Path(__file__).parents[2]
# Board, goal, columns, rules and metric. The first two have the usual goal.
BLOCKS = ("qZZrqZZsTT..", ".....ZZ..ZZ.", 4, "blocks", "piece")
CARS = ("...b.XX.b.#AA.d.cc.d", "........XX#.........", 5, "cars", "single")
TWO_SHOWN = ("QQ.BBz#..", "BB....#QQ", 3, "blocks", "single")
CARS_THAT_JAM = ("..b..XXb.d#.AAdcc...", "........XX#.........", 5, "cars", "piece")
MORE = [CARS, TWO_SHOWN, CARS_THAT_JAM, *map(twin.random_puzzle, range(16))]


class Case:
    """A dataset, with what the twin says of its puzzle."""

    def __init__(self, data, board, goal, cols, rules, metric):
        self.board, self.cols, self.rules, self.metric = board, cols, rules, metric
        self.goal = twin.key(goal, goal)
        printed = {"board": twin.printed(board, cols), "goal": twin.printed(goal, cols)}
        self.db = slidedb.build(**printed, rules=rules, metric=metric, data=data)
        states, self.unreachable = twin.rows(board, goal, cols, rules, metric)
        self.rows = {row["board"]: row for row in states}
        self.distances = {row["board"]: row["distance"] for row in states}
        self.farthest = max(self.distances, key=self.distances.get)

    def ask(self, name, **variables):
        """The rows as tuples, without the columns that describe the dataset."""
        table = self.db.query(name, **variables)
        if "board" in table.column_names:
            assert set(table["rules"].to_pylist()) <= {self.rules}
        own = [c for c in table.column_names if c not in ("size", "goal", "metric", "rules")]
        return [tuple(row.values()) for row in table.select(own).to_pylist()]

    def around(self, board):
        return twin.neighbours(board, self.cols, self.rules, self.metric)

    def disguised(self, key, seed=0):
        """With other marks for the pieces that the goal does not show."""
        others = "".join(mark for mark in twin.marks(key) if mark not in self.goal)
        return key.translate(
            str.maketrans(others, "".join(Random(seed).sample("pqrsKLM34", len(others))))
        )

    def written(self, board):
        return twin.printed(board, self.cols).replace("#", "x").replace(".", "o")


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    data = tmp_path_factory.mktemp("blocks")
    return cache(lambda puzzle: Case(data, *puzzle))


@pytest.fixture(
    params=[BLOCKS, *(pytest.param(each, marks=pytest.mark.more) for each in MORE)],
    ids=lambda puzzle: "-".join(map(str, puzzle)),
)
def case(request, case_of):
    return case_of(request.param)


def keys_of(db, boards):
    sql = "SELECT try_board_key(unnest) AS key FROM unnest(getvariable('boards'))"
    return db.sql(sql, boards=boards)["key"].to_pylist()


def test_one_board(case):
    first_goal = min(board for board, distance in case.distances.items() if distance == 0)
    assert case.ask("distance") == [(first_goal, True, 0)]
    for row in case.unreachable[:1]:
        given = case.written(case.disguised(row["board"]))
        assert case.ask("reachable", board=given) == [(row["board"], False)]
        with pytest.raises(UnreachableBoardError):
            case.ask("path", board=given)


def test_path(case):
    own = case.disguised(case.farthest)
    found = case.ask("path", board=case.written(own))
    expected, key = [], case.farthest
    while key:
        row = case.rows[key]
        move = row["parent_move"]
        own_move = move and own[key.index(move[0])] + move[1:]
        printed = twin.printed(own, case.cols)
        expected.append((len(expected), key, row["distance"], move, printed, own_move))
        key, own = row["parent"], case.around(own).get(own_move)
    assert found == expected


def test_islands_and_the_unreachable(case):
    assert case.db.sql("FROM unreachable").to_pylist() == case.unreachable
    islands = defaultdict(list)
    for row in [*case.rows.values(), *case.unreachable]:
        islands[row["island"]].append(row)
    expected = []
    for island, rows in islands.items():
        hardest = max(rows, key=lambda row: row.get("distance", 0))
        counts = (len(rows), 0) if "distance" in hardest else (0, len(rows))
        expected.append((*counts, island, len(rows), hardest["board"], hardest.get("distance")))
    expected.sort(key=lambda row: (row[5] is None, -(row[5] or 0), -row[3], row[2]))
    assert case.ask("islands") == expected
    drawn = case.ask("unreachable_sample", n=len(case.unreachable))
    assert sorted(drawn) == [
        (row["board"], row["island"], len(islands[row["island"]])) for row in case.unreachable
    ]


@pytest.mark.more
def test_layers(case):
    layers, solutions, dead_ends = sorted(Counter(case.distances.values()).items()), {}, []
    for board in sorted(case.rows, key=case.distances.get):
        others = [twin.key(other, case.goal) for other in case.around(board).values()]
        gains = [case.distances[board] - case.distances[other] for other in others]
        nearer = [other for other, gain in zip(others, gains, strict=True) if gain > 0]
        solutions[board] = sum(map(solutions.get, nearer)) or 1
        if -1 not in gains:
            dead_ends.append(case.distances[board])
    assert [row[:3] for row in case.ask("dead_ends")] == [
        (distance, states, dead_ends.count(distance)) for distance, states in layers
    ]
    assert case.ask("solution_counts") == [
        (board, distance, solutions[board]) for board, distance in case.distances.items()
    ]
    assert sorted(case.ask("sample", n=len(case.rows))) == list(case.distances.items())


def test_macros(case):
    keys = Random(1).choices([*case.rows, *(row["board"] for row in case.unreachable)], k=12)
    given = [case.disguised(key, seed) for seed, key in enumerate(keys)]
    sql = """
        SELECT
            board_key(board), print_board(board), board_cells(board), manhattan(board),
            list_transform(moves, lambda move: make_move(board, move))
        FROM mine
    """
    around = [twin.neighbours(board, case.cols, case.rules, "piece") for board in given]
    moves = [
        [*legal, *(f"{mark}:{way}" for mark in twin.marks(board) for way in "UDLR")]
        for board, legal in zip(given, around, strict=True)
    ]
    mine = pa.table({"board": list(map(case.written, given)), "moves": moves})
    found = case.db.sql(sql, mine=mine).to_pylist()
    for key, legal, tried, row in zip(keys, around, moves, found, strict=True):
        cells = [{".": 0, "#": 62}.get(mark, ord(mark) - ord("A") + 36) for mark in key]
        estimate = sum(
            abs(here - there)
            for mark in twin.marks(case.goal)
            for here, there in zip(
                twin.spots(key, case.cols, mark)[0],
                twin.spots(case.goal, case.cols, mark)[0],
                strict=True,
            )
        )
        after = [twin.key(legal[move], case.goal) if move in legal else None for move in tried]
        assert list(row.values()) == [key, twin.printed(key, case.cols), cells, estimate, after]


def test_a_car_named_x_is_the_target(case_of):
    boards = ["...b./XX.b./#AA.d/.cc.d", "...b./AA.b./#XX.d/.cc.d"]
    assert keys_of(case_of(CARS).db, boards) == ["...B.AA.B.#CC.D.EE.D"] * 2


def test_a_changed_board_is_read_as_python_reads_it(case):
    dice, boards = Random(2), []
    for key in dice.choices(list(case.rows), k=60):
        marks = "".join(twin.marks(key))
        cells = list(
            key.translate(str.maketrans(marks, "".join(dice.sample("ABXCDEF", len(marks)))))
        )
        if dice.random() < 0.5:
            one, other = dice.sample(range(len(cells)), 2)
            cells[one], cells[other] = cells[other], cells[one]
        boards.append(twin.printed("".join(cells), case.cols))
    every = case.distances | dict.fromkeys(row["board"] for row in case.unreachable)
    for board, key in zip(boards, keys_of(case.db, boards), strict=True):
        if key is None:
            with pytest.raises(InputError):
                case.db.distance(board)
        else:
            assert case.db.distance(board) == every[key]


def test_boards_as_published(case_of):
    forms = [
        "qZZr\nqZZs\r\nTT_0\n",
        "qZZr qZZs TToo",
        "q Z Z r / q Z Z s / T T . .",
        "^112/v112/<>00",
    ]
    assert keys_of(case_of(BLOCKS).db, forms) == ["BAACBAADEE.."] * len(forms)
    [(*_, own_board, own_move), *_] = case_of(BLOCKS).ask("path", board="11<>/11^0/22v0")
    assert own_board == "11<>/11^./22v."
    assert own_move == "r2c3:R"


@pytest.mark.more
def test_a_line_of_a_database(tmp_path):
    board = "GBBoLoGHIoLMGHIAAMCCCKoMooJKDDEEJFFo"
    db = slidedb.build(board=board, rules="cars", data=tmp_path)
    assert db.query("distance", board=f"51 {board} 4780")["distance"].to_pylist() == [51]


@pytest.mark.parametrize(
    ("puzzle", "board", "cause"),
    [
        (BLOCKS, "qZZ/rqZ/ZsT/T..", "is no 3x4 board of blocks"),
        (BLOCKS, "qZZT/TZZs/qr..", "has q in two parts"),
        (BLOCKS, "qZZr/qZZs/TTx.", "does not have the goal's walls"),
        (BLOCKS, "qZZr/qZZr/TT..", "has other blocks"),
        (BLOCKS, "^112/v112/2>..", "no half of a block"),
        (CARS, "..b../XXb../#AA.d/.cc.d", "other cars or lanes"),
        (CARS, "...b./YY.b./#AA.d/.cc.d", "does not mark the goal's pieces"),
    ],
)
def test_a_board_that_does_not_fit_says_why(case_of, puzzle, board, cause):
    with pytest.raises(MalformedBoardError, match=cause):
        case_of(puzzle).ask("reachable", board=board)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (query_text("distance_by_blank"), "has blocks, not tiles"),
        ("SELECT tile_cell(board, 1) FROM states", "needs tiles, not blocks"),
        ("SELECT board_rank(board) FROM states", "only the tables tell"),
        ("SELECT board_at_rank(0)", "only the tables tell"),
        ("SELECT make_move(board, 'U') FROM states", "no move such as B:D"),
        ("SELECT make_move(board, 'z:U') FROM states", "names no single piece"),
    ],
    ids=range(6),
)
def test_what_has_no_meaning_is_refused(case_of, sql, cause):
    with pytest.raises(InputError, match=cause):
        case_of(BLOCKS).db.sql(sql)


@pytest.mark.more
@pytest.mark.parametrize("name", ["hardest", "islands", "sample", "path", "unreachable_sample"])
@pytest.mark.parametrize("puzzle", [BLOCKS, CARS_THAT_JAM])
def test_a_result_feeds_solve(case_of, puzzle, name):
    case = case_of(puzzle)
    fewer = ["--set", "n=2"] if "sample" in name else []
    rows = run("query", name, *fewer, "--dataset", case.db.path, "--format", "csv").stdout
    is_solvable = name not in ("islands", "unreachable_sample")
    solved = records("solve", "--file", "-", input=rows, status=0 if is_solvable else 1)
    assert len(solved) == len(rows.splitlines()) - 1
    for row in solved:
        assert row["distance"] == case.distances.get(row["board"].replace("/", ""))


@pytest.mark.more
def test_a_url_gives_the_same_rows(case_of):
    db = case_of(BLOCKS).db
    with serving(Path(db.path).parent) as server:
        remote = slidedb.open(f"{server.url}/{Path(db.path).name}")
        assert remote.query("islands") == db.query("islands")


def set_up(db, folder):
    db.execute("SET VARIABLE dataset = ?", [str(folder)]).execute(file_text("setup"))


@pytest.mark.parametrize("kind", ["TABLE", "TEMP TABLE"])
def test_a_table_of_your_own_may_be_named_unreachable(case_of, built, kind):
    with duckdb.connect() as db:
        set_up(db, built("2x2"))
        db.execute(f"CREATE {kind} unreachable AS SELECT 7")
        set_up(db, case_of(BLOCKS).db.path)
        assert db.sql("FROM unreachable").fetchall() == [(7,)]


def test_setup_runs_in_a_transaction_that_writes_and_on_a_read_only_database(
    case_of, built, tmp_path
):
    case = case_of(BLOCKS)
    with duckdb.connect(tmp_path / "mine.db") as db:
        db.execute("BEGIN; CREATE TABLE kept (board VARCHAR)")
        set_up(db, built("2x2"))
        db.execute("INSERT INTO kept SELECT board FROM states")
        set_up(db, case.db.path)
        db.execute("INSERT INTO kept SELECT board FROM unreachable; COMMIT")
    with duckdb.connect(tmp_path / "mine.db", read_only=True) as db:
        set_up(db, case.db.path)
        assert len(db.sql("FROM kept ANTI JOIN unreachable USING (board)")) == 12
        assert len(db.sql("FROM kept")) == 12 + len(case.unreachable)
        set_up(db, built("2x2"))
        with pytest.raises(duckdb.InvalidInputException, match="only for blocks and cars"):
            db.sql("FROM unreachable").fetchall()


def test_tiles_have_no_view_of_the_unreachable(built):
    with pytest.raises(QueryError, match="unreachable does not exist"):
        slidedb.open(built("2x2")).sql("FROM unreachable")


def test_the_duckdb_program_gives_the_same_rows(case_of):
    case = case_of(BLOCKS)
    board = case.written(case.disguised(case.farthest))
    # The first is refused, and the program prints the second's HUGEINT as text.
    names = [name for name in query_names() if name not in ("distance_by_blank", "solution_counts")]
    script = f"SET VARIABLE dataset = '{case.db.path}'; SET VARIABLE board = '{board}';\n"
    script += "".join(f".read queries/{name}.sql\n" for name in ["setup", *names])
    printed, errors = in_duckdb_program(script, ROOT)
    assert "Error" not in errors
    expected = []
    for name in names:
        variables = {"board": board} if name in ("distance", "path", "reachable") else {}
        expected += case.db.query(name, **variables).to_pylist()
    assert printed == expected
