"""Pattern databases, the cache folder, and the solver as a whole process."""

import signal
import subprocess
import sys
import time
from collections import deque

import numpy as np
import pytest

import plain
from slidedb.errors import NoRoomError
from slidedb.puzzle.board import Board, Size
from slidedb.solver import databases as tables
from slidedb.solver import optimal
from slidedb.solver.patterns import Pattern, views

PATTERNS = (Pattern(Size(3, 3), (0, 1, 2), None), Pattern(Size(3, 3), (3, 4, 5), None))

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


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache, and no tables in memory."""
    monkeypatch.setenv("SLIDEDB_CACHE", str(tmp_path / "cache"))
    tables._in_memory.clear()
    return tmp_path / "cache"


def fetch():
    """The tables as a new process would get them, and whether it had to build any."""
    tables._in_memory.clear()
    reports = []
    joined = tables.joined_tables(PATTERNS, 2, lambda *report: reports.append(report))
    return joined.tobytes(), bool(reports)


def plain_table(pattern):
    """{cells of the tiles: moves}, over boards on which all other tiles look alike."""
    cells, cols, other = pattern.size.cells, pattern.size.cols, -1
    numbers = {home: number for number, home in enumerate(pattern.homes, 1)}
    queue = deque(
        (0, tuple(0 if cell == blank else numbers.get(cell, other) for cell in range(cells)))
        for blank in range(cells)
        if blank not in numbers and pattern.blank in (None, blank)
    )
    seen, table = set(), {}
    while queue:
        moves, board = queue.popleft()
        if board not in seen:
            seen.add(board)
            table.setdefault(tuple(map(board.index, numbers.values())), moves)
            for after in plain.neighbours(board, cols).values():
                if after[board.index(0)] == other:
                    queue.appendleft((moves, after))
                else:
                    queue.append((moves + 1, after))
    return table


@pytest.mark.parametrize(
    "pattern",
    [
        Pattern(Size(2, 2), (0, 1, 2), 3),
        Pattern(Size(2, 5), (0, 1, 5, 6), None),
        Pattern(Size(3, 3), (0, 1, 3, 4, 6), 7),
        Pattern(Size(4, 4), (8, 9, 13), 12),
        Pattern(Size(2, 24), (23, 47), None),
        Pattern(Size(7, 7), (), 48),
    ],
    ids=lambda pattern: str(pattern.size),
)
def test_a_table_equals_its_plain_twin(pattern):
    cells = pattern.size.cells
    expected = np.full(cells ** len(pattern.homes), 255)
    for places, moves in plain_table(pattern).items():
        expected[sum(place * cells**tile for tile, place in enumerate(places))] = moves
    assert np.array_equal(tables.build_table(pattern, id), expected)


@pytest.mark.parametrize("size", [Size(2, 2), Size(5, 3), Size(4, 4), Size(5, 5), Size(7, 7)])
def test_each_view_counts_each_tile_once(size):
    for blank in range(size.cells):
        for view in views(size, blank):
            homes = [home for pattern in view.patterns for home in pattern.homes]
            assert sorted([*homes, view.images[blank]]) == list(range(size.cells))


def test_all_goals_of_the_15_puzzle_share_two_large_tables():
    every = [view for blank in range(16) for view in views(Size(4, 4), blank)]
    assert len({each for view in every for each in view.patterns if len(each.homes) == 6}) == 2
    for blank in range(16):
        assert sorted(len(each.homes) for each in views(Size(4, 4), blank)[0].patterns) == [3, 6, 6]


def test_tables_are_built_once(folder):
    content, built = fetch()
    assert built
    assert fetch() == (content, False)
    assert len(list(folder.glob("*.pdb"))) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[:-1],
        lambda own, other: own[:99] + bytes([own[99] ^ 2]) + own[100:],
        lambda own, other: other,
    ],
    ids=["empty", "short", "flipped", "swapped"],
)
def test_a_damaged_table_is_rebuilt(folder, damage):
    content, _ = fetch()
    victim, other = sorted(folder.glob("*.pdb"))
    victim.write_bytes(damage(victim.read_bytes(), other.read_bytes()))
    assert fetch() == (content, True)
    assert fetch() == (content, False)


def test_a_full_disk_leaves_no_file_and_stops_nothing(folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    content, _ = fetch()
    assert content == b"".join(tables.build_table(each, id).tobytes() for each in PATTERNS)
    assert list(folder.iterdir()) == []


def test_a_build_that_cannot_fit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(tables, "free_memory", lambda: 1000)
    with pytest.raises(NoRoomError, match="3x3 pattern databases"):
        fetch()


def test_the_timeout_leaves_out_the_building_of_tables(folder, monkeypatch):
    clock, build = [0.0], tables.build_table

    def slow_build(pattern, progress):
        clock[0] += 100
        return build(pattern, progress)

    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(tables, "build_table", slow_build)
    monkeypatch.setattr(optimal, "_HEAD_STARTS", ((9, 0),))
    monkeypatch.setattr(optimal, "_SLICE_NODES", 10)
    task = (
        Board(Size(3, 3), plain.cells_of("867254301")),
        Board(Size(3, 3), plain.cells_of("123456780")),
    )
    [[outcome]] = optimal.solve_boards([task], timeout=1)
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
from slidedb.solver import optimal
optimal._HEAD_STARTS = ((9, 0),)
print(next(solve_boards([task(3, 3, (1, 2, 5, 3, 4, 0, 6, 7, 8))]))[0].paths[0])
"""


@pytest.mark.more
def test_kernels_are_cached_and_a_damaged_cache_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert run(SOLVE_WITH_TABLES) == "('U', 'L', 'L')"
    [kernel] = tmp_path.glob("*/kernels.descend-*.nbc")
    kernel.write_bytes(kernel.read_bytes()[:-50])
    assert run(SOLVE_WITH_TABLES) == "('U', 'L', 'L')"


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
    assert all(path.stat().st_size < 16**6 for path in folder.glob("*"))
