"""Samples with no table: uniform, truly labelled, and the same for a seed for ever."""

from collections import Counter

import numpy as np
import pytest

import plain
import slidedb
from shell import records, run
from slidedb.answers import search_draws
from slidedb.dataset.catalog import Catalog
from slidedb.notation.settings import Settings
from slidedb.puzzle.classic.shuffles import count_walks
from slidedb.runtime import threads

LAST = {"2x4": ((1, 2, 3, 4, 5, 6, 7, 0), 4), "3x3": ((1, 2, 3, 4, 5, 6, 7, 8, 0), 3)}


@pytest.fixture
def solver_alone(monkeypatch):
    monkeypatch.setattr(Catalog, "find", lambda *_: None)


def use_method(method, monkeypatch):
    monkeypatch.setattr(search_draws.SearchDraws, "_is_near", lambda *_: method == "walks")


def deviations(counts, population):
    """The chi-squared statistic, in standard deviations above what chance gives."""
    assert set(counts) <= set(population)
    expected, freedom = counts.total() / len(population), len(population) - 1
    statistic = sum((counts[board] - expected) ** 2 / expected for board in population)
    return (statistic - freedom) / (2 * freedom) ** 0.5


def layer(size, distances, metric="single"):
    return [plain.key(b) for b, d in plain.search(*LAST[size], metric).items() if d in distances]


@pytest.mark.parametrize("method", ["walks", "shuffles"])
@pytest.mark.parametrize(
    ("size", "distances", "metric"),
    [
        ("2x4", [18], "single"),
        ("2x4", [9], "multi"),
        pytest.param("3x3", [15], "single", marks=pytest.mark.more),
        pytest.param("2x4", [9, 14], "single", marks=pytest.mark.more),
    ],
)
def test_each_method_is_uniform(size, distances, metric, method, monkeypatch):
    use_method(method, monkeypatch)
    population, counts = layer(size, distances, metric), Counter()
    n = len(population) // 5
    for seed in range(40):
        drawn = slidedb.sample(size, n, distance=distances, metric=metric, search=True, seed=seed)
        counts.update(drawn["board"].to_pylist())
    # Distinct draws of a fifth vary a fifth less than independent ones.
    assert abs(deviations(counts, population) + 0.2 * (len(population) / 2) ** 0.5) < 4


@pytest.mark.parametrize(("size", "distance"), [("2x4", 18), ("3x3", 15)])
def test_walking_and_measuring_is_not_uniform(size, distance):
    population, counts = set(layer(size, [distance])), Counter()
    for board in slidedb.shuffles(size, walk=distance, seed=1):
        counts[board.key] += board.key in population
        if not counts[board.key]:
            del counts[board.key]
        if len(counts) > len(population) / 2 and counts.total() >= 8 * len(population):
            break
    assert deviations(counts, population) > 10


def test_walks_are_counted_as_the_twin_counts_them():
    goal, ends = (1, 2, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11), Counter()
    ends[None, goal] = 1
    for length in range(1, 9):
        steps = (
            (b, to, n)
            for (last, b), n in ends.items()
            for to in plain.neighbours(b, 4).values()
            if to != last
        )
        onward = Counter()
        for board, to, n in steps:
            onward[board, to] += n
        ends = onward
        assert count_walks(Settings.of("3x4", goal).puzzle(), length) == ends.total()


@pytest.mark.parametrize("options", [{"distance": "0-2,9,18,21", "per_distance": True}, {}])
@pytest.mark.parametrize("metric", ["single", pytest.param("multi", marks=pytest.mark.slow)])
def test_the_solver_draws_and_labels_as_a_table_does(options, metric, request):
    options = options | {"search": True, "seed": 4, "goal": "spiral", "extras": "optimal_moves"}
    options["metric"] = metric
    by_table = slidedb.sample("3x3", 12, **options)
    request.getfixturevalue("solver_alone")
    assert slidedb.sample("3x3", 12, **options) == by_table
    truth = {row["board"]: row for row in plain.rows((1, 2, 3, 8, 0, 4, 7, 6, 5), 3, metric)}
    for row in by_table.to_pylist():
        assert all(row[name] == truth[row["board"]][name] for name in ("distance", "optimal_moves"))


@pytest.mark.parametrize("cores", [1, 3])
def test_seeds_are_pinned_at_any_thread_count(cores, monkeypatch):
    """These values are a promise to users. A change that alters them is wrong."""
    monkeypatch.setattr(threads, "thread_count", lambda requested=None: requested or cores)
    found = slidedb.sample(
        "4x4", 1, distance="3,20,35,36,45", per_distance=True, search=True, seed=1
    )
    assert found["board"].to_pylist() == [
        "123456789abc0def",
        "182795346abcd0ef",
        "10e3682479cfda5b",
        "59a260c31e8fd74b",
        "3091574b2dcf68ea",
    ]
    assert (
        slidedb.sample("4x4", 1, distance=20, search=True, seed=1)["board"][0] == found["board"][1]
    )
    assert slidedb.sample("5x5", 1, distance="10-20", search=True, seed=1)["board"].to_pylist() == [
        "273451bd8a6i09kgchfelmnjo"
    ]


def test_small_layers_give_all_that_they_have():
    found = slidedb.sample("4x4", 30, distance="0-5", per_distance=True, search=True, seed=1)
    assert Counter(found["distance"].to_pylist()) == {0: 1, 1: 2, 2: 4, 3: 10, 4: 24, 5: 30}
    assert len(set(found["board"].to_pylist())) == len(found)


@pytest.mark.parametrize(
    ("size", "options", "message"),
    [
        ("4x4", {"distance": 2}, "only 4 states at distance 2"),
        ("4x4", {"distance": 81}, "farthest are at 80"),
        ("3x3", {"distance": 31}, "only 2 states"),
        ("4x4", {"distance": 79, "timeout": 0.3}, "79 is out of reach"),
        ("8x8", {"timeout": 0.01}, "out of reach"),
        ("5x5", {"distance": 10**8}, "out of reach"),
        ("4x4", {"per_distance": True}, "pass `distance="),
        ("4x4", {"metric": "multi", "distance": 44}, "farthest are at 43"),
    ],
)
def test_what_cannot_be_drawn_is_refused(size, options, message):
    with pytest.raises(slidedb.InputError, match=message):
        slidedb.sample(size, search=True, seed=1, **options)


def test_a_sample_with_no_dataset_offers_the_search():
    said = run("sample", "4x4", "--distance", 40, status=2).stderr
    assert ("--search" in said, "--max-depth" in said) == (True, False)


@pytest.mark.parametrize("convention", ["blank", "tile", "number"])
def test_trajectories_label_and_split_each_state_by_itself(convention):
    split = "a=0.5,b=0.5"
    options = {"split": split, "convention": convention, "extras": ["cells", "optimal_moves"]}
    every = {row["board"]: row for row in slidedb.sample("2x3", 360, **options).to_pylist()}
    rows = slidedb.sample(
        "2x3", 2, distance="3,5", per_distance=True, trajectories=True, **options
    ).to_pylist()
    steps = [(row.pop("path_id"), row.pop("step"), row["distance"]) for row in rows]
    assert steps == [(i, s, d - s) for i, d in enumerate([3, 3, 5, 5]) for s in range(d + 1)]
    assert rows == [every[row["board"]] for row in rows]
    assert all(tuple(row["cells"]) == plain.cells_of(row["board"]) for row in rows)


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_npz_and_optimal_moves_agree_with_the_twin(metric, built, tmp_path):
    run(
        "sample",
        "2x3",
        "-n",
        360,
        "--metric",
        metric,
        "--split",
        "a=1",
        "--output",
        tmp_path / "x.npz",
    )
    arrays = np.load(tmp_path / "x.npz", allow_pickle=False)
    kinds = [str(arrays[name].dtype) for name in ("cells", "distance", "optimal", "split")]
    assert kinds == ["uint8", "int16", "bool", "<U1"]
    truth = {row["board"]: row for row in plain.rows((1, 2, 3, 4, 5, 0), 3, metric)}
    for cells, distance, optimal in zip(
        arrays["cells"], arrays["distance"], arrays["optimal"], strict=True
    ):
        row = truth[plain.key(cells)]
        assert (distance, " ".join(arrays["moves"][optimal])) == (
            row["distance"],
            row["optimal_moves"],
        )
    assert (arrays["legal"].dtype, arrays["legal"].shape) == (bool, arrays["optimal"].shape)
    for cells, legal in zip(arrays["cells"].tolist(), arrays["legal"], strict=True):
        assert arrays["moves"][legal].tolist() == list(plain.neighbours(cells, 3, metric))
    db = slidedb.open(built("2x3", metric=metric))
    assert (db.optimal_moves(arrays["cells"]) == arrays["optimal"]).all()
    assert not db.optimal_moves(["213450"]).any()


def test_extra_columns_from_the_shell():
    (row,) = records(
        "solve", "1 2 3 4/5 6 7 8/9 10 0 11", "--with", "cells", "--with", "optimal_moves"
    )
    assert (row["cells"][-2:], row["optimal_moves"]) == ([0, 11], "R")
    assert (
        '"[4, 1, 5, 3, 0, 2]"'
        in run("shuffle", "2x3", "--seed", 1, "--with", "cells", "--format", "csv").stdout
    )
