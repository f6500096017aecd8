"""Format version 2: the proof, damage, and reading from a URL."""

import random
import shutil
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq
import pytest

import plain_tiles
import slidedb
from planting import (
    PART,
    doubled,
    dropped,
    edit_manifest,
    faults,
    not_a_board,
    plant,
    setting,
    swapped,
    too_short,
    wrong_rank,
)
from servers import serving
from shell import run
from slidedb.dataset.verify.rules import boards_of
from slidedb.dataset.verify.tile_rules import TileRules
from slidedb.dataset.write import ranked_rows

PUZZLES = {
    "partial": ("12????", 3, "single"),
    "multi": ("11122203", 4, "multi"),
    "blanks": ("1220a0", 2, "single"),
    "ring": ("1234#1220", 3, "single"),
}


def build(data, goal, cols, metric="single", **options):
    picture = plain_tiles.printed(goal, cols)
    return slidedb.build(goal=picture, metric=metric, data=data, **options).path


def build_in_parts(data, *puzzle, **options):
    with patch.multiple(ranked_rows, _PART_ROWS=150, _GROUP_ROWS=64, _STRIDE=32):
        return build(data, *puzzle, **options)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    data = tmp_path_factory.mktemp("tiles")
    return {name: build(data, *puzzle) for name, puzzle in PUZZLES.items()}


@pytest.fixture(params=PUZZLES)
def folder(request, originals, tmp_path):
    return shutil.copytree(originals[request.param], tmp_path / originals[request.param].name)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_puzzle_is_proven(seed, tmp_path):
    puzzle = plain_tiles.random_puzzle(seed)
    folder = build_in_parts(tmp_path, *puzzle, encoding=("portable", "compact")[seed % 2])
    assert pq.read_table(folder / "states").to_pylist() == plain_tiles.rows(*puzzle)
    assert faults(folder, threads=1 + seed % 2) == []
    assert faults(folder, sample=5, seed=seed) == []


@pytest.mark.parametrize("goal", ["0" * 61 + "#12", "0123456", "00#111????"])
def test_ranks_are_places_in_key_order(goal):
    keys = np.array(plain_tiles.arrangements(goal), "S")
    rules = TileRules(len(goal), goal, goal, multi=False)
    assert rules.arrangements == len(keys)
    assert rules.ranks(boards_of(keys)).tolist() == list(range(len(keys)))


def with_list(change):
    """Change the tail of a list of two moves, so that the row still agrees with itself."""

    def fault(rows, at):
        row = next(row for row in rows if len(row["optimal_moves"].split()) == 2)
        row["optimal_moves"] = change(*row["optimal_moves"].split())
        row["parent_move"] = row["optimal_moves"].split()[0]
        return row["board"]

    return fault


def other_parent(rows, at):
    """Its distance is right, and it is no neighbour."""
    nearer = (row["board"] for row in rows if row["distance"] == 3)
    rows[at]["parent"] = next(board for board in nearer if board != rows[at]["parent"])


def at_a_goal(**values):
    def fault(rows, at):
        row = next(row for row in rows if row["distance"] == 0)
        row.update(values)
        return row["board"]

    return fault


FAULTS = {
    "distance too far": (setting(distance=7), "its distance is 7"),
    "distance wraps in a byte": (setting(distance=260), "its distance is 260"),
    "distance negative": (setting(distance=-1), "out of range"),
    "false goal": (setting(distance=0), "only the goal"),
    "goal with a distance": (at_a_goal(distance=1), "only the goal"),
    "goal with a parent": (at_a_goal(parent=""), "parent is not"),
    "goal with a parent move": (at_a_goal(parent_move=""), "parent_move"),
    "wrong parent move": (setting(parent_move="r9c9:U"), "parent_move"),
    "no parent move": (setting(parent_move=None), "parent_move"),
    "wrong parent": (other_parent, "parent is not"),
    "no parent": (setting(parent=None), "parent is not"),
    "no optimal moves": (setting(optimal_moves="", parent_move=None), "optimal_moves"),
    "a move too few": (with_list(lambda one, two: one), "optimal_moves"),
    "a move twice": (with_list(lambda one, two: f"{one} {two} {two}"), "optimal_moves"),
    "moves out of order": (with_list(lambda one, two: f"{two} {one}"), "optimal_moves"),
    "two spaces": (with_list(lambda one, two: f"{one}  {two}"), "optimal_moves"),
    "wrong rank": (wrong_rank, "rank is wrong"),
    "no rank": (setting(rank=None), "rank is wrong"),
    "dropped": (dropped, "missing"),
    "doubled": (doubled, "doubled"),
    "swapped": (swapped, "out of order"),
    "not a board": (not_a_board, "not a board"),
    "too short": (too_short, "not a board"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_named(fault, folder):
    change, phrase = FAULTS[fault]
    board = plant(folder, change)
    found = faults(folder)
    assert any(PART in text and board in text and phrase in text for text in found), found
    assert faults(folder, sample=10**6)


def test_planting_nothing_passes(folder):
    plant(folder, setting())
    assert faults(folder) == faults(folder, memory=40) == faults(folder, sample=10**6) == []


def test_only_the_proof_sees_through_recomputed_checksums(folder):
    board = plant(folder, other_parent)
    run("verify", folder, "--quick")
    assert f"{PART}: state {board}" in run("verify", folder, status=1).stdout
    assert any(board in text for text in faults(folder, memory=40))


def test_a_move_to_the_same_distance_is_not_optimal(tmp_path):
    goal, cols, metric = PUZZLES["multi"]
    folder, distances = build(tmp_path, goal, cols, metric), plain_tiles.search(goal, cols, metric)

    def list_level_moves(rows, at):
        for row in rows:
            around = plain_tiles.neighbours(row["board"], cols, metric).items()
            moves = {move: to for move, to in around if distances[to] <= row["distance"]}
            if row["distance"] and " ".join(moves) != row["optimal_moves"]:
                first = next(iter(moves))
                row.update(optimal_moves=" ".join(moves), parent_move=first, parent=moves[first])
                return row["board"]
        raise AssertionError("no neighbours have the same distance")

    board = plant(folder, list_level_moves)
    assert faults(folder) == [
        f"{folder / PART}: state {board}: optimal_moves is not the moves that get nearer"
    ]


def test_a_whole_island_cannot_go_missing(tmp_path):
    """In a ring the tiles keep their order, so this goal has islands of its own."""
    goal, cols = "1?2?#???3", 3
    folder = build(tmp_path, goal, cols)

    def drop_an_island(rows, at):
        island = [rows[at]["board"]]
        for board in island:
            island += set(plain_tiles.neighbours(board, cols).values()) - set(island)
        rows[:] = [row for row in rows if row["board"] not in island]

    plant(folder, drop_an_island)
    for options in ({}, {"sample": 1}):
        (fault,) = faults(folder, **options)
        assert "goals, but the puzzle has 5" in fault


def test_an_island_with_no_goal_cannot_be_added(tmp_path):
    goal, cols, _ = PUZZLES["ring"]
    folder = build(tmp_path, goal, cols)
    other = "1243#1220"
    assert other not in plain_tiles.search(goal, cols)

    def add_an_island(rows, at):
        rows += plain_tiles.rows(other, cols)
        rows.sort(key=lambda row: row["board"])
        return other

    plant(folder, add_an_island)
    assert f"{other}: the goal, and only the goal" in faults(folder)[0]


def test_distances_past_a_byte(tmp_path):
    ring = "1" + "?" * 9 + ("?" + "#" * 8 + "?") * 2 + "?" * 9 + "0"
    folder = build(tmp_path, ring, 10)
    assert max(plain_tiles.search(ring, 10).values()) > 255
    assert faults(folder) == faults(folder, sample=10**6) == []

    def wrap(rows, at):
        row = next(row for row in rows if row["distance"] == 260)
        row["distance"] = 4
        return row["board"]

    board = plant(folder, wrap)
    assert any(f"{board}: its distance is 4" in text for text in faults(folder))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["layers"].insert(1, manifest["layers"].pop(4)),
        lambda manifest: manifest["parts"][0].update(last_key="12"),
        lambda manifest: manifest.update(arrangements=manifest["arrangements"] + 1),
        lambda manifest: manifest.update(max_distances=[99]),
        lambda manifest: manifest.update(goal="21????"),
        lambda manifest: manifest.update(pieces="1200??"),
        lambda manifest: manifest.update(pieces=""),
        lambda manifest: manifest.update(metric="multi"),
        lambda manifest: manifest.update(convention="tile"),
        lambda manifest: manifest.update(max_depth=len(manifest["layers"]) - 1),
        lambda manifest: manifest.update(complete=False),
        lambda manifest: manifest.update(size="3x2"),
        lambda manifest: manifest.update(format_version=1),
        lambda manifest: manifest.update(
            size="5x5", goal="123456789abcdefghijklm???", pieces="123456789abcdefghijklm0??"
        ),
    ],
)
def test_a_manifest_that_misdescribes_the_rows_fails(change, tmp_path):
    folder = build(tmp_path, *PUZZLES["partial"])
    edit_manifest(folder, change)
    assert faults(folder)


def test_a_part_needs_its_statistics(folder):
    plant(folder, setting(), write_statistics=["board", "rank"])
    assert "statistics of distance" in faults(folder)[0]


@pytest.mark.parametrize("encoding", ["portable", "compact"])
def test_a_flipped_bit_never_becomes_an_answer(encoding, tmp_path):
    goal, cols = "12???????", 3
    original = build_in_parts(tmp_path, goal, cols, encoding=encoding)
    rows, dice = plain_tiles.rows(goal, cols), random.Random(encoding)
    boards = [plain_tiles.printed(row["board"], cols) for row in rows]
    for trial in range(8):
        folder = shutil.copytree(original, tmp_path / str(trial) / original.name)
        part = dice.choice(sorted(folder.glob("states/*")))
        contents = bytearray(part.read_bytes())
        contents[dice.randrange(len(contents))] ^= 1 << dice.randrange(8)
        part.write_bytes(contents)
        for options in ({}, {"quick": True}, {"sample": 10**6}):
            assert slidedb.verify(folder, **options).faults[0].file == part
        with pytest.raises(slidedb.DamagedDatasetError, match=f"{part.name}.*--force"):
            slidedb.open(folder).distances(boards)
        with pytest.raises(slidedb.DamagedDatasetError, match=f"{part.name}.*--force"):
            slidedb.open(folder).sql("FROM states")


@pytest.mark.parametrize("listing", [200, 404])
def test_a_dataset_at_a_url(listing, tmp_path):
    goal, cols = "12???????", 3
    folder, rows = build_in_parts(tmp_path, goal, cols), plain_tiles.rows(goal, cols)
    farthest = max(rows, key=lambda row: row["distance"])
    board, picture = plain_tiles.printed(farthest["board"], cols), plain_tiles.printed(goal, cols)
    with serving(tmp_path, listing=listing) as server:
        url = f"{server.url}/{folder.name}"
        solved = slidedb.solve(board, goal=picture, data=server.url)
        assert solved.distance == farthest["distance"]
        assert any(".parquet" in path for path, _ in server.requests)
        assert slidedb.open(url).sql("FROM states ORDER BY board").to_pylist() == rows
        assert faults(url) == faults(url, quick=True) == faults(url, sample=20) == []
        assert "ok, states proven" in run("verify", folder.name, "--data", server.url).stdout
        server.mood = "flips"
        assert "checksum" in faults(url)[0]
