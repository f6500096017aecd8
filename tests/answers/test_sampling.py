"""Samples and shuffles: uniform, distinct, and the same for a seed for ever."""

from collections import Counter
from itertools import islice

import pytest

import plain
import slidedb


def keys(table):
    return table["board"].to_pylist()


def assert_uniform(counts, population):
    """A chi-squared test, four standard deviations wide on both sides."""
    assert set(counts) == set(population)
    expected, freedom = counts.total() / len(population), len(population) - 1
    statistic = sum((count - expected) ** 2 / expected for count in counts.values())
    assert abs(statistic - freedom) < 4 * (2 * freedom) ** 0.5


def deals(count, *arguments, **options):
    return [board.key for board in islice(slidedb.shuffles(*arguments, **options), count)]


def test_seeds_are_pinned():
    """These values are a promise to users. A change that alters them is wrong."""
    assert deals(3, "3x3", seed=1) == ["481527063", "024681735", "671253048"]
    assert deals(1, "4x4", goal="first", seed=-7) == ["acb69713e5d284f0"]
    assert deals(2, "3x4", seed=2**70, walk=50) == ["14b306875a29", "25a03748169b"]
    assert slidedb.shuffle("100x100", seed=0).cells[:5] == (9002, 1966, 5329, 2218, 7429)
    assert keys(slidedb.sample("3x3", 2, seed=1)) == ["816420753", "085324617"]
    assert keys(slidedb.sample("2x4", 2, seed=1, distance=20, goal="spiral")) == [
        "64257103",
        "16754203",
    ]
    assert keys(slidedb.sample("4x4", 1, seed=1, unreachable=True)) == ["94b81df5270aec63"]
    assert slidedb.sample("2x2", 6, seed=1, split="a=0.5,b=0.5")["split"].to_pylist() == [
        "a",
        "b",
        "b",
        "b",
        "b",
        "b",
    ]


@pytest.mark.parametrize(("size", "cols"), [("2x3", 3), ("3x2", 2)])
@pytest.mark.parametrize("goal", ["123450", "201345"])
def test_shuffle_is_uniform_and_never_the_goal(size, cols, goal):
    solvable = set(map(plain.key, plain.search(plain.cells_of(goal), cols)))
    assert_uniform(Counter(deals(20_000, size, goal=goal, seed=5)), solvable - {goal})


def test_a_walk_never_undoes_its_last_move():
    distances = plain.search((1, 2, 3, 4, 5, 6, 7, 8, 0), 3)
    # No loop of moves is shorter than twelve, so short walks can only lead away.
    for steps in range(6):
        ends = set(map(plain.cells_of, deals(600, walk=steps, seed=steps)))
        assert ends == {board for board, distance in distances.items() if distance == steps}
    assert deals(2, "2x2", walk=12) == ["1230", "1230"]


def test_no_seed_means_fresh_boards():
    assert slidedb.shuffle("5x5") != slidedb.shuffle("5x5")
    assert keys(slidedb.sample()) != keys(slidedb.sample())


@pytest.mark.parametrize("options", [{}, {"distance": "10-14"}, {"unreachable": True}])
def test_samples_are_uniform(options):
    distances = plain.search(
        (2, 1, 3, 4, 5, 0) if "unreachable" in options else (1, 2, 3, 4, 5, 0), 3
    )
    span = range(10, 15) if "distance" in options else range(99)
    counts = Counter()
    for seed in range(600):
        counts.update(keys(slidedb.sample("2x3", 8, seed=seed, **options)))
    assert_uniform(counts, [plain.key(board) for board, d in distances.items() if d in span])


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_per_distance_gives_n_or_all_with_true_labels(metric):
    goal = (0, 1, 2, 3, 4, 5, 6, 7)
    distances = plain.search(goal, 2, metric)
    rows = slidedb.sample(
        "4x2", 7, goal="first", metric=metric, per_distance=True, seed=2
    ).to_pylist()
    layers = Counter(distances.values())
    assert Counter(row["distance"] for row in rows) == {d: min(7, n) for d, n in layers.items()}
    assert len({row["board"] for row in rows}) == len(rows)
    for row in rows:
        board = plain.cells_of(row["board"])
        assert distances[board] == row["distance"] == len(row["moves"].split())
        assert plain.play(board, 2, row["moves"].split()) == goal


@pytest.mark.parametrize("options", [{}, {"unreachable": True}])
def test_all_may_be_asked_for_and_no_more(options):
    assert len(set(keys(slidedb.sample("2x3", 360, **options)))) == 360
    assert len(slidedb.sample("2x3", 0, **options)) == 0
    with pytest.raises(slidedb.InputError, match="only 360"):
        slidedb.sample("2x3", 361, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"distance": 31, "n": 3}, "only 2 states at distance 31"),
        ({"distance": 40}, "farthest are at 31"),
        ({"distance": "9-3"}, "rising range"),
        ({"distance": 3, "unreachable": True}, "no distance"),
        ({"n": -1}, "0 or more"),
        ({"split": "a=0.5,b=0.6"}, "add up to 1"),
        ({"split": "a=0.5,a=0.5"}, "name of its own"),
        ({"split": "half"}, "looks like"),
    ],
)
def test_bad_requests_name_the_cause(options, message):
    with pytest.raises(slidedb.InputError, match=message):
        slidedb.sample(**options)


def test_a_sample_does_not_depend_on_which_datasets_exist(built):
    goal = "9876543210"
    options = {"n": 50, "seed": 3, "distance": (15, 20), "goal": goal, "size": "2x5"}
    in_memory = slidedb.sample(**options)
    for dataset in (built("2x5", goal), built("2x5"), built("2x5", max_depth=20)):
        assert slidedb.sample(**options, dataset=dataset) == in_memory
    assert slidedb.sample(**{**options, "n": 7}) == in_memory[:7]


def test_large_boards_sample_alike_from_any_depth_and_labelling(built):
    datasets = [built("5x5", max_depth=5), built("5x5", "213456789abcdefghijklmno0", max_depth=7)]
    one, other = (slidedb.sample(n=9, seed=1, distance=5, goal="last", dataset=d) for d in datasets)
    assert one == other
    with pytest.raises(slidedb.MissingDatasetError, match="slidedb build 5x5 --max-depth 5"):
        slidedb.sample("5x5", distance=5)


def test_a_split_depends_on_the_board_alone():
    first = slidedb.sample("2x4", 8000, seed=1, split="train=0.8,val=0.1,test=0.1")
    shares = {"test": 0.1, "train": 0.8, "val": 0.1}
    second = slidedb.sample("2x4", 20160, seed=2, split=shares, metric="multi")
    one, other = (dict(zip(keys(t), t["split"].to_pylist(), strict=True)) for t in (first, second))
    assert one.items() <= other.items()
    for name, count in Counter(other.values()).items():
        assert count / 20160 == pytest.approx(shares[name], abs=0.01)
