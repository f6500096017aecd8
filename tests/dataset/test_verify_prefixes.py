"""The proof of whole blocks. Short tails give small puzzles the prefixes of large ones."""

from itertools import combinations, groupby, permutations

import numpy as np
import pytest

import plain
import slidedb
from planting import plant, setting
from slidedb.dataset.verify import proof, row_checks
from slidedb.dataset.verify.edge_sum import EdgeSum
from slidedb.dataset.verify.prefix_blocks import Blocks
from slidedb.dataset.verify.rules import Rules, boards_of

GOAL = (1, 2, 3, 4, 5, 0)


@pytest.fixture
def tail_of(monkeypatch):
    return lambda cells: monkeypatch.setattr(proof, "_TAIL_CELLS", cells)


@pytest.fixture
def only_whole_blocks(monkeypatch):
    """The slower checks would pass a sound dataset too, and so hide a fault of the fast ones."""

    def refuse(*arguments):
        raise AssertionError("it fell back on single rows")

    monkeypatch.setattr(proof, "check_neighbours", refuse)
    monkeypatch.setattr(row_checks._ClassicChecks, "_key_faults", refuse)


def recogniser(rules, goal, tail_cells):
    return Blocks(
        rules, int(rules.ranks_and_parities(boards_of(np.array([goal])))[1][0]), tail_cells
    )


def plain_blocks(cols, tail_cells):
    """The columns of each block, from the plain search."""
    for _, group in groupby(plain.rows(GOAL, cols), lambda row: row["board"][:-tail_cells]):
        rows = list(group)
        masks = [sum(1 << "UDLR".index(m) for m in row["optimal_moves"].split()) for row in rows]
        yield (
            np.array([row["board"] for row in rows], "S6"),
            np.array([row["rank"] for row in rows]),
            np.array([row["distance"] for row in rows], np.int16),
            np.array(masks, np.uint8),
        )


@pytest.mark.parametrize(
    ("size", "goal", "tail_cells"),
    [
        ("2x2", "last", 9),
        ("2x2", "first", 3),
        ("2x3", "last", 3),
        ("3x2", "spiral", 4),
        ("2x3", "213450", 5),
        ("2x4", "last", 5),
        ("4x2", "first", 6),
        ("3x3", "last", 7),
        ("3x3", "last", 9),
    ],
)
@pytest.mark.usefixtures("only_whole_blocks")
def test_a_sound_dataset_is_proven_by_whole_blocks(size, goal, tail_cells, built, tail_of):
    tail_of(tail_cells)
    assert slidedb.verify(built(size, goal)).faults == ()


@pytest.mark.usefixtures("only_whole_blocks")
@pytest.mark.parametrize("encoding", ["compact", "portable"])
def test_so_is_one_with_a_real_prefix(encoding, tmp_path):
    assert slidedb.verify(slidedb.build("2x5", encoding=encoding, data=tmp_path).path).faults == ()


@pytest.mark.usefixtures("only_whole_blocks")
@pytest.mark.parametrize(("memory", "rows"), [("1GB", 181_440), ("170MB", 20_160)])
def test_blocks_are_smaller_where_memory_is_short(memory, rows, built, monkeypatch):
    lengths, recognise = set(), Blocks.recognise

    def noting(blocks, keys, ranks):
        lengths.add(len(keys))
        return recognise(blocks, keys, ranks)

    monkeypatch.setattr(Blocks, "recognise", noting)
    monkeypatch.setattr(proof, "SMALL_CELLS", 0)
    assert slidedb.verify(built("3x3"), memory=memory).faults == ()
    assert lengths == {rows}


@pytest.mark.parametrize("group_rows", [10, 50], ids=["all", "some"])
def test_row_groups_that_cut_blocks_are_proven_row_by_row(group_rows, copied, tail_of):
    tail_of(4)
    folder = copied("2x3")
    plant(folder, setting(), row_group_size=group_rows)
    assert slidedb.verify(folder).faults == ()
    board = plant(folder, setting(distance=6), row_group_size=group_rows)
    assert any(board in str(fault) for fault in slidedb.verify(folder).faults)


def drop_a_block(rows, at):
    del rows[120:132]


def double_a_block(rows, at):
    rows[120:120] = rows[120:132]


def swap_two_blocks(rows, at):
    rows[120:144] = rows[132:144] + rows[120:132]


def shift_the_ranks_of_a_block(rows, at):
    for row in rows[120:132]:
        row["rank"] += 24


def put_the_unreachable_half(rows, at):
    """Its ranks and its order are right."""
    for row in rows[:12]:
        row["board"] = row["board"][:4] + row["board"][:3:-1]
        row["rank"] = plain.rank(plain.cells_of(row["board"]))


def put_a_foreign_tile(rows, at):
    """In the place of the highest, so the order of the tiles is as it was."""
    for row in rows[:12]:
        row["board"] = row["board"].replace("5", "6")


def exchange_the_answers_of_two_blocks(rows, at):
    """These follow one pattern, so the same claims are made, but about other moves."""
    first, second = ([row for row in rows if row["board"][:2] == p] for p in ("21", "41"))
    for one, other in zip(first, second, strict=True):
        for name in ("distance", "parent_move", "optimal_moves"):
            one[name], other[name] = other[name], one[name]


def push_a_block_farther(rows, at):
    """It agrees with itself, so only the moves that leave it can tell."""
    for row in rows[120:132]:
        row["distance"] += 2


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        (drop_a_block, "missing"),
        (double_a_block, "doubled"),
        (swap_two_blocks, "out of order"),
        (shift_the_ranks_of_a_block, "rank is wrong"),
        (put_the_unreachable_half, "cannot reach"),
        (put_a_foreign_tile, "not a board"),
        (exchange_the_answers_of_two_blocks, "neighbour"),
        (push_a_block_farther, "neighbour"),
    ],
)
def test_a_fault_of_a_whole_block_is_named(change, phrase, copied, tail_of):
    tail_of(4)
    folder = copied("2x3")
    plant(folder, change)
    assert any(phrase in fault.message for fault in slidedb.verify(folder).faults)


def test_no_block_with_a_changed_byte_or_rank_is_recognised():
    blocks = recogniser(Rules(2, 3, multi=False), b"123450", 3)
    for keys, ranks, _, _ in list(plain_blocks(3, 3))[::7]:
        assert blocks.recognise(keys, ranks)
        assert not blocks.recognise(keys[:-1], ranks[:-1])
        for one in np.eye(len(keys), dtype=int):
            assert not blocks.recognise(keys, ranks + one)
        for one in np.eye(keys.nbytes, dtype=np.uint8):
            assert not blocks.recognise((keys.view(np.uint8) ^ one).view("S6"), ranks)


def test_a_tail_is_spelled_with_digits_and_letters():
    tails = sorted("".join(order) for order in permutations("39ab"))
    boards = ["01245678" + tail for tail in tails]
    for half in (0, 1):
        kept = [board for board in boards if inversions(board) % 2 == half]
        keys = np.array(kept, "S12")
        ranks = np.array([plain.rank(plain.cells_of(board)) for board in kept])
        assert recogniser(Rules(3, 4, multi=False), keys[0], 4).recognise(keys, ranks)


def inversions(board):
    return sum(first > second for first, second in combinations(board, 2))


@pytest.mark.parametrize(("cols", "tail_cells", "deepest"), [(3, 6, 30), (3, 4, 200), (2, 3, 30)])
def test_the_sum_over_edges_notices_every_small_change(cols, tail_cells, deepest):
    rules = Rules(6 // cols, cols, multi=False)
    blocks, edges, total = recogniser(rules, b"123450", tail_cells), EdgeSum(rules, deepest), 0
    for keys, ranks, distances, masks in plain_blocks(cols, tail_cells):
        block = blocks.recognise(keys, ranks)
        share = edges.of(block, distances, masks)
        total += share
        for one in np.eye(len(keys), dtype=np.uint8):
            changes = [(distances + step * one, masks) for step in (1, 2, 128)]
            changes += [(distances, masks ^ one << bit) for bit in range(4)]
            assert all(edges.of(block, *change) != share for change in changes)
    assert total == 0
