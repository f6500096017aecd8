"""The proof of blocks and cars, with their islands and unreachable states."""

import random
import shutil
from collections import Counter
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq
import pytest

import plain_blocks
import slidedb
from planting import (
    PART,
    doubled,
    dropped,
    edit_manifest,
    faults,
    plant,
    rewrite,
    setting,
    swapped,
    too_short,
    wrong_rank,
)
from servers import serving
from shell import run
from slidedb.dataset.verify import islands
from slidedb.dataset.verify.block_rules import BlockRules
from slidedb.dataset.verify.rules import boards_of, keys_of
from slidedb.dataset.write import ranked_rows

UNREACHABLE = "unreachable/part-00000.parquet"
PUZZLES = {
    "blocks": ("AABAACDD.EE.", ".......AA.AA", 3, "blocks", "piece"),
    "cars": (
        "GBB.L.GHI.LMGHIAAMCCCK.M..JKDDEEJFF.",
        "................AA..................",
        6,
        "cars",
        "single",
    ),
}


def seeds(quick, more):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.more) for n in range(quick, more))]


def build(data, board, goal, cols, rules, metric, **options):
    board, goal = plain_blocks.printed(board, cols), plain_blocks.printed(goal, cols)
    puzzle = {"board": board, "goal": goal, "rules": rules, "metric": metric}
    return slidedb.build(**puzzle, data=data, **options).path


def build_in_parts(data, *puzzle, **options):
    with patch.multiple(ranked_rows, _PART_ROWS=150, _GROUP_ROWS=64, _STRIDE=32):
        return build(data, *puzzle, **options)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    data = tmp_path_factory.mktemp("blocks")
    return {name: build(data, *puzzle) for name, puzzle in PUZZLES.items()}


@pytest.fixture(params=["blocks", pytest.param("cars", marks=pytest.mark.more)])
def folder(request, originals, tmp_path):
    return shutil.copytree(originals[request.param], tmp_path / originals[request.param].name)


def plant_in_both(folder, fault, **writing):
    """As `plant`, for a fault that takes the rows of `states` and those of `unreachable`."""
    table = pq.read_table(folder / UNREACHABLE)
    lost = table.to_pylist()
    board = plant(folder, lambda states, at: fault(states, lost))
    written = rewrite(folder / UNREACHABLE, table.schema, lost, **writing)

    def agree(manifest):
        (entry,) = manifest["unreachable"]
        entry.update(written)
        manifest["arrangements"] = manifest["states"] + len(lost)

    edit_manifest(folder, agree)
    return board


@pytest.mark.parametrize("seed", seeds(8, 80))
def test_a_random_puzzle_is_proven(seed, tmp_path):
    puzzle = plain_blocks.random_puzzle(seed)
    folder = build_in_parts(tmp_path, *puzzle, encoding=("portable", "compact")[seed // 4 % 2])
    stored = [pq.read_table(folder / name).to_pylist() for name in ("states", "unreachable")]
    assert tuple(stored) == plain_blocks.rows(*puzzle)
    with patch.object(islands, "_BATCH_ROWS", 100):
        assert faults(folder, threads=1 + seed % 3 % 2) == []
    assert faults(folder, sample=3, seed=seed) == []


@pytest.mark.parametrize("seed", seeds(4, 40))
def test_the_rules_are_those_of_the_plain_twin(seed):
    board, goal, cols, kind, metric = plain_blocks.random_puzzle(seed)
    every, standard = (
        plain_blocks.arrangements(board, goal, cols, kind),
        plain_blocks.key(goal, goal),
    )
    rules = BlockRules(cols, standard, every[-1], metric, are_cars=kind == "cars")
    assert rules.is_a_puzzle
    assert rules.arrangements == len(every)
    assert rules.keys.astype(str).tolist() == every
    found = [[] for _ in every]
    for moves in rules.moves(boards_of(np.array(every, "S"))):
        for at, name, key in zip(moves.chosen, moves.named, keys_of(moves.boards), strict=True):
            found[at].append((moves.names[name], key.decode()))
    for key, moves in zip(every, found, strict=True):
        around = plain_blocks.neighbours(key, cols, kind, metric).items()
        assert moves == [(move, plain_blocks.key(to, standard)) for move, to in around]


@pytest.mark.parametrize(
    ("goal", "pieces"),
    [
        ("......", "AAB..."),
        ("....BB", "BBA..."),
        ("....AA", "AAC..."),
        ("..A..A", "AAB..."),
        ("....AA", "AAB#.."),
        ("...BAA", "AA...."),
    ],
)
def test_keys_that_make_no_puzzle(goal, pieces):
    assert not BlockRules(3, goal, pieces, "piece", are_cars=False).is_a_puzzle


def test_a_board_of_64_cells_is_proven(tmp_path):
    board, goal = "AB#" + "." * 5 + "." * 8 + "######.." * 6, "." * 63 + "A"
    assert faults(build(tmp_path, board, goal, 8, "blocks", "piece")) == []


@pytest.mark.more
def test_klotski_is_proven(tmp_path):
    db = slidedb.build(board="BAAC/BAAC/DFFE/DGHE/I..J", rules="blocks", data=tmp_path)
    assert faults(db.path) == []
    assert (
        BlockRules(4, "." * 13 + "AA..AA.", "BAACBAACDEEFDGHFI..J", "piece", False).arrangements
        == 65_880
    )


def with_moves(change):
    """The row still agrees with itself."""

    def fault(rows, at):
        row = next(row for row in rows if len(row["optimal_moves"].split()) > 1)
        moves = change(row["optimal_moves"].split())
        row.update(optimal_moves=" ".join(moves), parent_move=moves[0])
        return row["board"]

    return fault


def relettered(rows, at):
    """The same arrangement, under letters that are not those of its key."""
    rows[at]["board"] = rows[at]["board"].translate(str.maketrans("BC", "CB"))
    return rows[at]["board"]


def own_parent(rows, at):
    rows[at]["parent"] = rows[at]["board"]


def own_island(rows, at):
    row = next(row for row in rows if row["island"] != row["rank"])
    row["island"] = row["rank"]
    return row["board"]


ANY_ROW_FAULTS = {
    "wrong rank": (wrong_rank, "rank is wrong"),
    "no rank": (setting(rank=None), "rank is wrong"),
    "dropped": (dropped, "missing"),
    "doubled": (doubled, "doubled"),
    "swapped": (swapped, "out of order"),
    "too short": (too_short, "not a board"),
    "relettered": (relettered, "not a board"),
    "island cut": (own_island, "island is wrong"),
    "island negative": (setting(island=-5), "island is wrong"),
    "island past the ranks": (setting(island=1 << 40), "island is wrong"),
}
STATE_FAULTS = {
    **ANY_ROW_FAULTS,
    "distance too far": (setting(distance=7), "its distance is 7"),
    "false goal": (setting(distance=0), "only the goal"),
    "wrong parent move": (setting(parent_move="Z:U"), "parent_move"),
    "wrong parent": (own_parent, "parent is not"),
    "a move too few": (with_moves(lambda moves: moves[:-1]), "optimal_moves"),
    "moves out of order": (with_moves(lambda moves: moves[::-1]), "optimal_moves"),
    "wrong name": (with_moves(lambda moves: ["Z" + moves[0][1:], *moves[1:]]), "optimal_moves"),
    "a detour": (with_moves(lambda moves: [moves[0] + "UD", *moves[1:]]), "optimal_moves"),
}


def assert_named(found, *phrases):
    assert any(all(phrase in text for phrase in phrases) for text in found), found


@pytest.mark.parametrize("fault", STATE_FAULTS)
def test_a_fault_in_states_is_named(fault, folder):
    change, phrase = STATE_FAULTS[fault]
    board = plant(folder, change)
    assert_named(faults(folder), PART, board, phrase)
    if "island" not in fault:
        assert faults(folder, sample=10**6)


@pytest.mark.parametrize("fault", ANY_ROW_FAULTS)
def test_a_fault_in_unreachable_is_named(fault, folder):
    change, phrase = ANY_ROW_FAULTS[fault]

    def in_unreachable(states, lost):
        board = lost[1]["board"]
        return change(lost, 1) or board

    board = plant_in_both(folder, in_unreachable)
    assert faults(folder, quick=True) == []
    assert_named(faults(folder), "" if fault == "dropped" else UNREACHABLE, board, phrase)


def give_up_on(rows, lost):
    lost += [{name: row[name] for name in lost[0]} for row in rows]
    lost.sort(key=lambda row: row["rank"])
    return rows[0]["board"]


def farthest_given_up(states, lost):
    states.remove(farthest := max(states, key=lambda row: row["distance"]))
    return give_up_on([farthest], lost)


def goal_given_up(states, lost):
    states.remove(goal := min(states, key=lambda row: row["distance"]))
    return give_up_on([goal], lost)


def in_both(states, lost):
    return give_up_on([max(states, key=lambda row: row["distance"])], lost)


def islands_merged(states, lost):
    """The number is equal across every move, and is the lowest rank of the rows that have it."""
    lowest, other = sorted({row["island"] for row in states + lost})[:2]
    merged = [row for row in states + lost if row["island"] == other]
    for row in merged:
        row["island"] = lowest
    return merged[0]["board"]


def island_renumbered(states, lost):
    ((number, _),) = Counter(row["island"] for row in states).most_common(1)
    island = [row for row in states if row["island"] == number]
    for row in island:
        row["island"] = island[1]["rank"]
    return island[0]["board"]


def island_dropped(states, lost):
    first = lost[0]
    lost[:] = [row for row in lost if row["island"] != first["island"]]
    return first["board"]


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        (farthest_given_up, "moves join it to a row of states"),
        (goal_given_up, "it is a goal"),
        (in_both, "doubled"),
        (islands_merged, "island is wrong"),
        (island_renumbered, "island is wrong"),
        (island_dropped, "missing"),
    ],
)
def test_a_fault_between_rows_is_named(fault, phrase, folder):
    board = plant_in_both(folder, fault)
    assert_named(faults(folder), board, phrase)


def test_planting_nothing_passes(folder):
    plant_in_both(folder, lambda states, lost: None)
    assert faults(folder) == faults(folder, sample=10**6) == []


def test_unreachable_needs_its_statistics(folder):
    plant_in_both(folder, lambda states, lost: None, write_statistics=["rank"])
    assert_named(faults(folder), UNREACHABLE, "statistics of board")


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(goal="AA.AA......."),
        lambda manifest: manifest.update(goal=".......QQ.QQ"),
        lambda manifest: manifest.update(pieces="AA.AA......."),
        lambda manifest: manifest.update(pieces="AABAACDEF..."),
        lambda manifest: manifest.update(pieces=""),
        lambda manifest: manifest.update(metric="single"),
        lambda manifest: manifest.update(rules="cars"),
        lambda manifest: manifest.update(arrangements=manifest["arrangements"] + 1),
        lambda manifest: manifest.update(unreachable=[]),
        lambda manifest: manifest["unreachable"][0].update(last_key="A"),
    ],
)
def test_a_manifest_that_misdescribes_the_rows_fails(change, originals, tmp_path):
    folder = shutil.copytree(originals["blocks"], tmp_path / "copy")
    edit_manifest(folder, change)
    assert faults(folder)


def test_a_flipped_bit_in_unreachable_is_found(folder):
    sound, dice = (folder / UNREACHABLE).read_bytes(), random.Random(1)
    for _ in range(8):
        contents = bytearray(sound)
        contents[dice.randrange(len(contents))] ^= 1 << dice.randrange(8)
        (folder / UNREACHABLE).write_bytes(contents)
        for options in ({}, {"quick": True}):
            assert slidedb.verify(folder, **options).faults[0].file == folder / UNREACHABLE
    (folder / UNREACHABLE).unlink()
    assert f"{UNREACHABLE}: it is missing" in run("verify", folder, "--quick", status=1).stdout


@pytest.mark.parametrize("options", [{}, {"sample": 5}])
def test_too_little_memory_is_refused(options, folder):
    with pytest.raises(slidedb.SlideDBError, match=r"this proof needs about .* of memory"):
        slidedb.verify(folder, memory="50MB", **options)


def test_a_dataset_at_a_url(folder):
    with serving(folder.parent) as server:
        url = f"{server.url}/{folder.name}"
        assert faults(url) == faults(url, quick=True) == faults(url, sample=5) == []
        board = plant_in_both(folder, islands_merged)
        assert_named(faults(url), board, "island is wrong")
