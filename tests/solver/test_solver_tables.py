"""The solver's tables, the cache folder, and the solver as a whole process."""

import random
import signal
import subprocess
import sys
import time
from collections import deque

import numpy as np
import pytest

import plain
import slidedb
from slidedb.puzzle.board import Board, Size
from slidedb.runtime.threads import Workers
from slidedb.solver import ladder, optimal, tables
from slidedb.solver.colours import ColourTables
from slidedb.solver.patterns import views
from slidedb.solver.sums import SumTables
from slidedb.solver.walk import ESTIMATE

EIGHT = Board(Size(3, 3), plain.cells_of("123456780"))
HARDEST = Board(Size(3, 3), plain.cells_of("867254301"))

PRELUDE = """
import sys
from slidedb.puzzle.board import Board, Size
from slidedb.solver.optimal import solve_boards
assert "numba" not in sys.modules

def task(rows, cols, cells):
    return Board(Size(rows, cols), tuple(cells)), Board(Size(rows, cols), tuple(sorted(cells)))

easy = task(2, 2, (1, 0, 2, 3))
hard = task(4, 4, (14, 13, 15, 7, 11, 12, 9, 5, 6, 0, 2, 1, 4, 8, 10, 3))
endless = task(8, 8, (0, *range(61, 0, -1), 62, 63))
"""


def estimator(some_tables, blank, reports=None):
    """For boards whose tiles are named by their goal cells."""
    with Workers(2) as workers:
        guide = some_tables.fetch(workers, lambda *report: (reports or []).append(report))
    return lambda homes: guide.root(np.array(homes), homes.index(blank))[ESTIMATE]


def every_state(size, blank, metric):
    """{board: distance}, with each tile named by its goal cell."""
    goal = (*range(1, blank + 1), 0, *range(blank + 1, size.cells))
    distances = plain.search(goal, size.cols, metric, None)
    return {tuple(map(goal.index, cells)): moves for cells, moves in distances.items()}


def plain_database(size, tiles, blank, anywhere):
    """{board: moves of these tiles}, where the blank is 0, they are 1 and up, and the rest -1."""
    ends = set(range(size.cells)) - tiles if anywhere else {blank}
    homes = [cell + 1 if cell in tiles else -1 for cell in range(size.cells)]
    queue = deque((0, (*homes[:end], 0, *homes[end + 1 :])) for end in ends)
    table = {}
    while queue:
        moves, board = queue.popleft()
        if board not in table:
            table[board] = moves
            for after in plain.neighbours(board, size.cols).values():
                if after[board.index(0)] == -1:
                    queue.appendleft((moves, after))
                else:
                    queue.append((moves + 1, after))
    return table


@pytest.mark.parametrize(
    ("size", "blank", "most"),
    [
        (Size(2, 2), 3, 6),
        (Size(5, 2), 2, 4),
        (Size(3, 3), 7, 5),
        pytest.param(Size(6, 6), 30, 2, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_sums_equal_those_of_plain_databases(size, blank, most):
    grouped = views(size, blank, most)[:1]
    own = SumTables(size, blank, most, pruning=2)
    own.views = grouped
    estimate = estimator(own, blank)
    twins = {
        group.tiles: plain_database(size, group.tiles, blank, group.pattern.blank < 0)
        for group in grouped[0]
    }
    rng, compared = random.Random(1), 0
    for _ in range(200):
        homes = rng.sample(range(size.cells), size.cells)
        keys = [[tile + 1 if tile in tiles else -1 for tile in homes] for tiles in twins]
        for key in keys:
            key[homes.index(blank)] = 0
        moves = [twin.get(tuple(key)) for key, twin in zip(keys, twins.values(), strict=True)]
        if None not in moves:  # or else the board is unreachable
            assert estimate(homes) == sum(moves)
            compared += 1
    assert compared > 50


@pytest.mark.parametrize(
    ("size", "blank"),
    [
        (Size(2, 3), 1),
        (Size(4, 2), 7),
        *(pytest.param(Size(3, 3), blank, marks=pytest.mark.slow) for blank in (0, 4, 5)),
        pytest.param(Size(2, 5), 3, marks=pytest.mark.slow),
    ],
    ids=str,
)
@pytest.mark.parametrize("metric", ["single", "multi"])
def test_no_estimate_exceeds_the_distance_of_any_state(size, blank, metric):
    if metric == "single":
        every = [SumTables(size, blank, most, pruning=2) for most in (4, 6, 8)]
    else:
        every = [ColourTables(size, blank, colours) for colours in (3, 4)]
    states = every_state(size, blank, metric)
    distances = np.array(list(states.values()))
    for some_tables in every:
        estimates = np.array(list(map(estimator(some_tables, blank), states)))
        assert (estimates <= distances).all()
        assert ((estimates == 0) == (distances == 0)).all()
    assert estimates.mean() > 0.6 * distances.mean()


@pytest.mark.parametrize(
    ("size", "most"), [(Size(2, 2), 6), (Size(5, 3), 8), (Size(5, 5), 6), (Size(7, 7), 4)]
)
def test_each_view_counts_each_tile_once(size, most):
    for blank in range(size.cells):
        for view in views(size, blank, most):
            tiles = [tile for group in view for tile in group.tiles]
            assert sorted([*tiles, blank]) == list(range(size.cells))
            assert max(len(group.tiles) for group in view) <= most


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_goals_that_mirror_each_other_share_a_file(metric):
    names = [ladder.ladder_of(Size(4, 4), blank, metric).large.name for blank in range(16)]
    assert len(set(names)) == 3


def fetch(most=4):
    """An estimate as a new process would get it, and whether it had to build."""
    tables.forget_tables()
    reports = [None]
    estimate = estimator(SumTables(Size(3, 3), 8, most, pruning=6), 8, reports)
    return estimate([7, 5, 6, 1, 4, 3, 2, 8, 0]), len(reports) > 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[:2],
        lambda own, other: own[:-1],
        lambda own, other: own[: len(own) // 2] + bytes(len(own) - len(own) // 2),
        lambda own, other: own[:199] + bytes([own[199] ^ 2]) + own[200:],
        lambda own, other: other,
    ],
    ids=["empty", "tiny", "short", "half-written", "flipped", "swapped"],
)
def test_tables_are_built_once_and_again_if_damaged(folder, damage):
    estimate, built = fetch()
    assert built
    assert fetch() == (estimate, False)
    (victim,) = folder.iterdir()
    fetch(most=3)
    (other,) = set(folder.iterdir()) - {victim}
    victim.write_bytes(damage(victim.read_bytes(), other.read_bytes()))
    assert fetch() == (estimate, True)
    assert fetch() == (estimate, False)


def test_a_full_disk_leaves_no_file_and_stops_nothing(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        unstored = fetch()
    assert list(folder.iterdir()) == []
    assert fetch() == unstored


def cached_after(folder, boards, **options):
    """The tiles in the databases that a new process has stored, once it has solved these."""
    tables.forget_tables()
    ladder.ladder_of.cache_clear()
    lots = optimal.solve_boards([(board, EIGHT) for board in boards], **options)
    assert {outcome.lower_bound for lot in lots for outcome in lot} == {31}
    return sorted(path.name.rsplit("-", 1)[0] for path in folder.iterdir())


def test_large_tables_wait_until_they_are_repaid_and_fit(folder, rungs, monkeypatch):
    rungs(0, few=2, many=7)
    monkeypatch.setattr(SumTables, "NODES_PER_ENTRY", 0.1)
    monkeypatch.setattr(optimal, "_ROUND_SECONDS", 0.002)
    small = cached_after(folder, [HARDEST])
    assert len(small) == 1
    assert cached_after(folder, [HARDEST] * 100, memory=100_000) == small
    assert cached_after(folder, [HARDEST] * 100, frugal=True) == small
    assert len(cached_after(folder, [HARDEST] * 100)) == 2


def test_small_tables_that_cannot_fit_are_refused(folder):
    ladder.ladder_of.cache_clear()
    with pytest.raises(slidedb.SlideDBError, match="4x4 pattern databases"):
        slidedb.solve("14 13 15 7 11 12 9 5 6 0 2 1 4 8 10 3", "first", memory="1MB")


def test_the_timeout_leaves_out_the_building_of_tables(folder, rungs, monkeypatch):
    clock, build = [0.0], SumTables.build

    def slow_build(*arguments):
        clock[0] += 100
        return build(*arguments)

    rungs(0)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(SumTables, "build", slow_build)
    monkeypatch.setattr(optimal, "_SLICE_NODES", 10)
    [[outcome]] = optimal.solve_boards([(HARDEST, EIGHT)], timeout=1)
    assert clock[0] > 0
    assert len(outcome.paths[0]) == 31


def start(script):
    command = [sys.executable, "-c", PRELUDE + script]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def run(script):
    with start(script) as process:
        try:
            output, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, errors) == (0, "")
    return output.strip()


SOLVE_WITH_TABLES = """
from slidedb.solver import ladder
ladder._DATABASES = ((9, 0, 4, 0),)
print(next(solve_boards([task(3, 3, (1, 2, 5, 3, 4, 0, 6, 7, 8))]))[0].paths[0])
"""


@pytest.mark.more
def test_kernels_are_cached_and_a_damaged_cache_is_mended(tmp_path, monkeypatch):
    def solve():
        """Whether the kernel came from the cache."""
        said = run(SOLVE_WITH_TABLES)
        assert said.endswith("('U', 'L', 'L')")
        return any(
            "data loaded" in line and "descend_by_sums" in line for line in said.splitlines()
        )

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    assert not solve()
    [kernel] = tmp_path.glob("*/sums.descend_by_sums-*.nbc")
    code = kernel.read_bytes()
    kernel.write_bytes(code[:1024] + bytes(512) + code[1536:])
    assert not solve()
    [index] = tmp_path.glob("*/sums.descend_by_sums-*.nbi")
    index.write_bytes(b"")
    assert not solve()
    assert solve()


@pytest.mark.more
def test_an_unwritable_cache_does_not_stop_a_solve(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SLIDEDB_CACHE", str(tmp_path / "file" / "cache"))
    nowhere_to_write = "from numba.core import caching; caching.CacheImpl._locator_classes = []"
    assert run(nowhere_to_write + SOLVE_WITH_TABLES) == "('U', 'L', 'L')"


def test_a_search_left_open_does_not_hold_up_the_exit():
    assert run("left = solve_boards([easy, endless]); print(next(left)[0].paths[0])") == "('L',)"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("board", "stage"), [("endless", "Searching"), ("hard", "Building")])
def test_ctrl_c_stops_the_work(folder, board, stage):
    script = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from slidedb.solver import ladder
ladder._DATABASES = ((16, 0, 8, 0),)
list(solve_boards([{board}] * 3, progress=lambda *report: print(*report, flush=True)))
"""
    with start(script) as process:
        try:
            assert any(line.startswith(stage) for line in process.stdout)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert errors.strip().endswith("KeyboardInterrupt")
    assert not list(folder.glob("*"))
