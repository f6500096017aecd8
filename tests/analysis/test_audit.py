import functools
import random
from functools import cache
from itertools import islice
from statistics import fmean, pvariance

import numpy as np
import pytest

import plain
import slidedb
from shell import records, run
from slidedb.analysis.fairness import ClassicComparison
from slidedb.puzzle.kinds import puzzle_of

SQUARES = [(3, 3), (4, 4)]


def last(rows, cols):
    return (*range(1, rows * cols), 0)


def solvable(cells, cols):
    """By cycles: each move is one swap, and takes the blank one step from the last cell."""
    rest, swaps = [(tile - 1) % len(cells) for tile in cells], 0
    row, col = divmod(len(cells) - 1 - cells.index(0), cols)
    for at in range(len(rest)):
        while (home := rest[at]) != at:
            rest[at], rest[home], swaps = rest[home], home, swaps + 1
    return (swaps + row + col) % 2 == 0


def permutation(rng, rows, cols):
    return tuple(rng.sample(range(rows * cols), rows * cols))


def fair(rng, rows, cols, blank=None):
    while True:
        cells = list(permutation(rng, rows, cols))
        if blank is not None:
            cells.remove(0)
            cells.insert(blank, 0)
        if solvable(cells, cols):
            return tuple(cells)


@cache
def beside(rows, cols):
    boards = ((*range(1, at + 1), 0, *range(at + 1, rows * cols)) for at in range(rows * cols))
    return [[to.index(0) for to in plain.neighbours(board, cols).values()] for board in boards]


def walk(rng, rows, cols, steps, undoing):
    cells, blank, before, near = list(last(rows, cols)), rows * cols - 1, None, beside(rows, cols)
    while steps:
        to = near[blank][int(rng.random() * len(near[blank]))]
        if undoing or to != before:
            cells[blank], cells[to], before, blank, steps = cells[to], 0, blank, to, steps - 1
    return tuple(cells)


def audited(deal, shape, seed=0, n=2000, **options):
    rng, size = random.Random(seed), slidedb.Size(*shape)
    return slidedb.audit(slidedb.Board(size, deal(rng, *shape, **options)) for _ in range(n))


def often(quick, slow):
    return pytest.mark.parametrize("seeds", [quick, pytest.param(slow, marks=pytest.mark.slow)])


@often(20, 500)
@pytest.mark.parametrize("shape", SQUARES)
def test_a_fair_deal_is_called_biased_at_most_once_in_a_hundred(shape, seeds):
    verdicts = [audited(fair, shape, seed).verdict for seed in range(seeds)]
    assert verdicts.count("fair") >= 0.99 * seeds


@often(15, 500)
@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (4, 2), (5, 5)])
@pytest.mark.parametrize("blank", [None, 0, "last"])
def test_small_files_tiny_puzzles_and_fixed_blanks_raise_no_alarm(shape, blank, seeds):
    cell = shape[0] * shape[1] - 1 if blank == "last" else blank
    lengths = [(1, 4, 8, 35, 200)[seed % 5] for seed in range(seeds)]
    results = [audited(fair, shape, seed, n, blank=cell) for seed, n in enumerate(lengths)]
    right = [r.verdict == ("fair" if r.boards >= 100 else "too_few") for r in results]
    assert sum(right) >= 0.99 * seeds
    assert {result.fixed_blank for result in results if result.boards > 30} == {cell}


@pytest.mark.parametrize(("size", "n"), [("2x2", 20_000), ("2x3", 20_000), ("40x30", 100)])
def test_a_deal_that_holds_back_the_goal_is_fair(size, n):
    assert slidedb.audit(islice(slidedb.shuffles(size, seed=1), n)).verdict == "fair"


@pytest.mark.slow
def test_the_largest_size():
    assert slidedb.audit(islice(slidedb.shuffles("100x100", seed=1), 100)).verdict == "fair"


@often(3, 50)
@pytest.mark.parametrize("shape", SQUARES)
def test_a_free_permutation_is_caught(shape, seeds):
    for seed in range(seeds):
        result = audited(permutation, shape, seed)
        assert result.verdict == "broken"
        assert "ignores parity" in result.cause


@often(2, 50)
@pytest.mark.parametrize("shape", SQUARES)
@pytest.mark.parametrize("steps", [20, 100])
@pytest.mark.parametrize("undoing", [True, False])
def test_a_walk_is_caught(shape, steps, undoing, seeds):
    for seed in range(seeds):
        result = audited(walk, shape, seed, steps=steps, undoing=undoing)
        assert result.verdict == "biased"
        assert "walk of fixed length" in result.cause


def uneven_swaps(rng, rows, cols):
    while True:
        tiles = list(range(1, rows * cols))
        for at in range(len(tiles)):
            other = rng.randrange(len(tiles))
            tiles[at], tiles[other] = tiles[other], tiles[at]
        if solvable([*tiles, 0], cols):
            return (*tiles, 0)


def inversions_alone(rng, rows, cols):
    tiles = list(fair(rng, rows, cols, blank=rows * cols - 1)[:-1])
    tiles.insert(rng.randrange(rows * cols), 0)
    return tuple(tiles)


def for_another_goal(rng, rows, cols):
    return tuple({1: 2, 2: 1}.get(tile, tile) for tile in fair(rng, rows, cols))


@pytest.mark.parametrize(
    ("deal", "cause"),
    [
        (uneven_swaps, "Fisher-Yates"),
        (inversions_alone, "must add the blank's row"),
        (for_another_goal, "they all reach first"),
        (lambda rng, *shape: fair(random.Random(rng.randrange(65536)), *shape), "reused seed"),
        (lambda rng, *shape: fair(rng, *shape) if rng.random() > 0.01 else last(*shape), "solved"),
        (lambda rng, *shape: walk(rng, *shape, rng.randrange(40, 80), False), "too near the goal"),
    ],
)
def test_it_names_the_cause(deal, cause):
    assert cause in audited(deal, (4, 4)).cause


def test_true_distances_show_a_deal_without_easy_boards():
    boards = slidedb.sample("3x3", 2000, distance="16-31", seed=1)["board"]
    assert "distance" in [row.test for row in slidedb.audit(boards).evidence if row.suspect]


@pytest.mark.parametrize("blank", [None, 1, 4])
def test_the_uniform_figures_are_those_of_a_plain_count(blank):
    goal = (2, 0, 1, 5, 4, 3)
    truth = plain.search(goal, 3)
    boards = [cells for cells in truth if cells != goal and blank in (None, cells.index(0))]
    result = slidedb.audit(boards, plain.printed(goal, 3))
    means = {row.test: row for row in result.evidence}
    assert means["distance"].expected == pytest.approx(fmean(map(truth.get, boards)))
    for test in means.keys() - {"solved", "repeats", "tile spread"}:
        assert means[test].observed == pytest.approx(means[test].expected), test
    comparison = ClassicComparison(np.array(boards, np.uint8), 0, puzzle_of(result.goal), None)
    values = comparison.manhattans.tolist()
    assert comparison.manhattan_moments == pytest.approx((fmean(values), pvariance(values)))


def test_datasets_count_only_when_named_and_complete(built):
    boards, partial = list(islice(slidedb.shuffles("3x4", seed=1), 100)), built("3x4", max_depth=3)
    assert slidedb.audit(boards, data=partial.parent) == slidedb.audit(boards)
    with pytest.raises(slidedb.BeyondDepthError):
        slidedb.audit(boards, dataset=partial)


@pytest.mark.parametrize(
    ("boards", "options", "message"),
    [
        ([], {}, "no boards"),
        ("123456780", {}, "many boards"),
        (["123456780", "1230"], {}, "mixes puzzles: line 2 is 2x2"),
        (["123456780"], {"goal": "123456788"}, "no empty cell"),
    ],
)
def test_bad_arguments(boards, options, message):
    with pytest.raises(slidedb.InputError, match=message):
        slidedb.audit(boards, **options)


def test_command_counts_the_faults():
    text = "1 2 3/4 5 6/7 8 0\n1 2 3/4 5 6/8 7 0\n1 2 3/4 5 6/7 7 0\n1 2 3/4 5 6/7 8 0\n"
    (record,) = records("audit", "--file", "-", input=text, status=1)
    counts = {"boards": 4, "malformed": 1, "unreachable": 1, "solved": 2, "repeated": 1}
    assert record.items() >= {**counts, "verdict": "broken", "size": "3x3", "goal": "last"}.items()
    assert [fault[:6] for fault in record["faults"]] == ["line 3", "line 2"]
    assert "No entry is a board" in run("audit", "--file", "-", input="1 1/1 1\n", status=1).stdout


def test_command_honours_the_columns_and_refuses_a_mixture(tmp_path):
    dealt = tmp_path / "dealt.csv"
    run("shuffle", "2x4", "--goal", "spiral", "-n", 300, "--seed", 1, "--output", dealt)
    done = run("audit", "--file", dealt, "--plot", tmp_path / "audit.svg")
    assert done.stdout.startswith("fair")
    assert "2x4, goal spiral" in done.stdout
    assert "Verdict on the shuffle: fair" in (tmp_path / "audit.svg").read_text()
    mixed = dealt.read_text() + "1 2 3 4/5 6 7 0,2x4,last\n"
    assert "line 302 is 2x4, goal last" in run("audit", "--file", "-", input=mixed, status=2).stderr


def test_sorting_by_coin_tosses_is_named_and_its_plot_has_true_ticks():
    toss = random.Random(1)
    by_chance = functools.cmp_to_key(lambda a, b: toss.random() - 0.5)
    dealt = (sorted([*range(1, 9), 0], key=by_chance) for _ in range(4000))
    result = slidedb.audit(list(filter(slidedb.is_solvable, dealt)))
    assert "sort(() => Math.random() - 0.5). Use the Fisher-Yates" in str(result)
    assert slidedb.plot("audit", result).axes[0].yaxis.get_major_formatter()(0.025, 0) == "2.5%"


def test_a_fault_is_plain_text_in_the_callers_words():
    (fault,) = slidedb.audit(["1 2 3 4 5 0"]).faults
    assert type(fault) is str  # encoders refuse a subclass
    assert fault.endswith("pass `size=`")
    (record,) = records("audit", "--file", "-", input='board\n"1 2 3 4 5 0"\n', status=1)
    assert record["faults"][0].endswith("pass --size")
