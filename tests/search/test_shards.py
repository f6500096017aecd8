"""A search in many shards, on disk, stopped and resumed, gives what one in memory gives."""

import errno
import itertools
import random
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import plain
import published
import slidedb
from shell import files, run
from slidedb.dataset.read.store import FileStore
from slidedb.search import assemble, dense, rounds
from slidedb.search.budget import Budget


def force(monkeypatch, fixed, kept):
    def within(memory, puzzle, labels, threads, cluster_threads=0):
        return Budget(puzzle, labels, threads, fixed, kept)

    monkeypatch.setattr(Budget, "within", within)


@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize(
    ("rows", "cols", "fixed", "kept"),
    [
        (2, 3, 1, 0),
        (3, 2, 1, 2),
        (3, 2, 2, 3),
        (2, 4, 1, 1),
        (4, 2, 1, 0),
        (2, 3, 0, 0),
        pytest.param(4, 2, 3, 2, marks=pytest.mark.slow),
        pytest.param(2, 4, 2, 2, marks=pytest.mark.slow),
    ],
)
def test_every_row_equals_the_twin(rows, cols, fixed, kept, metric, tmp_path, monkeypatch):
    force(monkeypatch, fixed, kept)
    tiles = random.Random(fixed).sample(range(1, rows * cols), rows * cols - 1)
    for blank in (0, 3, rows * cols - 2) if rows * cols == 6 else (fixed + rows,):
        goal = (*tiles[:blank], 0, *tiles[blank:])
        db = slidedb.build((rows, cols), goal=goal, metric=metric, data=tmp_path)
        assert pq.read_table(db.path / "states").to_pylist() == plain.rows(goal, cols, metric)
    assert list(tmp_path.glob(".*")) == []


@pytest.mark.parametrize(
    ("size", "metric", "memory"),
    [("3x3", "multi", "3MB"), pytest.param("5x2", "single", "9MB", marks=pytest.mark.slow)],
)
def test_a_tiny_budget_gives_the_same_bytes(size, metric, memory, built, tmp_path):
    options = [size, "--metric", metric, "--data", tmp_path]
    said = run("build", *options, "--memory", memory).stderr
    assert re.search(
        r"needs about .* of memory and .* scratch space, in \d+ shards.*will take", said
    )
    (folder,) = tmp_path.iterdir()
    assert files(folder) == files(built(size, metric=metric))
    assert slidedb.count(size, metric=metric, memory=400_000, data=tmp_path) == published.layers(
        size, metric
    )
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_a_task_that_runs_twice_harms_nothing(metric, built, tmp_path, monkeypatch):
    expected, advance = files(built("3x2", metric=metric)), rounds.Rounds.advance
    force(monkeypatch, 1, 0)

    def advance_twice(*task):
        advance(*task)
        return advance(*task)

    monkeypatch.setattr(rounds.Rounds, "advance", advance_twice)
    assert files(slidedb.build("3x2", metric=metric, data=tmp_path).path) == expected


@pytest.mark.parametrize(
    ("metric", "kept"), [("single", 0), ("single", 2), ("multi", 1), ("multi", 3)]
)
def test_a_full_disk_at_any_point_loses_nothing(metric, kept, built, tmp_path, monkeypatch):
    expected = files(built("2x3", metric=metric))
    force(monkeypatch, 1, kept)
    due = random.Random(1)  # so that planes on disk get ahead of the checkpoint
    monkeypatch.setattr(dense.DenseSearch, "_is_due", lambda search: not kept or due.random() < 0.5)

    open_file, writes = Path.open, itertools.count(1)

    def open_until_full(path, mode="r", *others, **options):
        is_saving_a_set = path.parent.parent.name == "scratch" and mode == "wb"
        if is_saving_a_set and next(writes) % 53 == 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return open_file(path, mode, *others, **options)

    monkeypatch.setattr(Path, "open", open_until_full)
    refusals = []
    while not (folders := slidedb.list_datasets(tmp_path)) and len(refusals) < 50:
        try:
            slidedb.build("2x3", metric=metric, threads=1, data=tmp_path)
        except slidedb.NoRoomError as error:
            refusals.append(str(error))
    assert "keeps the last checkpoint" in refusals[1]
    assert files(folders[0]) == expected


@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize("fixed", [0, 1])
def test_a_count_resumes_from_memory_saved_at_any_layer(fixed, metric, tmp_path, monkeypatch):
    """In the single metric, its checkpoint leaves out the cells that the next layer fills."""
    force(monkeypatch, fixed, kept=2)
    monkeypatch.setattr(dense.DenseSearch, "_is_due", lambda search: True)
    next_layer, calls, depths = dense.DenseSearch._next_layer, itertools.count(), []

    def stop_at_every_other_call(search, layers):
        if next(calls) % 2:
            raise KeyboardInterrupt
        depths.append(len(layers))
        return next_layer(search, layers)

    monkeypatch.setattr(dense.DenseSearch, "_next_layer", stop_at_every_other_call)
    expected, counted = published.layers("2x3", metric), None
    for _ in expected:
        with suppress(KeyboardInterrupt):
            counted = slidedb.count("2x3", metric=metric, data=tmp_path)
            break
    assert counted == expected
    assert depths == list(range(depths[0], len(expected)))


KILLED_AT_LAYER_20 = """
import os, sys, slidedb
def progress(task, done, total):
    if task.startswith("Searching layer 20 of about"):
        os.kill(os.getpid(), 9)
slidedb.build("2x4", memory="600kB", data=sys.argv[1], progress=progress)
"""


@pytest.mark.parametrize("damaged", [False, True])
def test_a_killed_search_resumes_and_trusts_no_damaged_file(damaged, built, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_LAYER_20, tmp_path], check=False)
    assert killed.returncode == -signal.SIGKILL
    command = "build", "2x4", "--memory", "600kB", "--data", tmp_path
    if damaged:
        plane = next(tmp_path.glob(".*/scratch/0/bit3.*"))
        plane.write_bytes(b"\xaa" + plane.read_bytes()[1:])
        assert "start afresh" in run(*command, status=2).stderr
    resumed = re.search("Resuming the search after layer 1[0-9]", run(*command).stderr)
    assert bool(resumed) != damaged
    assert files(tmp_path / "2x4") == files(built("2x4"))
    assert [path.name for path in tmp_path.iterdir()] == ["2x4"]


def test_a_plane_that_changes_after_its_own_parts_is_noticed(tmp_path, monkeypatch):
    force(monkeypatch, 1, 0)
    monkeypatch.setattr(assemble, "PART_ROWS", 181_440)

    def damage_the_first_shard(task, done, total):
        if task == "Writing" and done == total // 2:
            (plane,) = tmp_path.glob(".*/scratch/0/bit1.*")
            plane.write_bytes(bytes(plane.stat().st_size))

    with pytest.raises(slidedb.DatasetError, match="start afresh"):
        slidedb.build(
            "5x2", encoding="compact", threads=1, data=tmp_path, progress=damage_the_first_shard
        )
    assert slidedb.list_datasets(tmp_path) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["build", "3x4", "--memory", "20MB"], "of memory, and --memory allows 20 MB"),
        (["build", "4x4"], "TB of disk"),
        (["count", "5x5"], "than any machine has"),
        (["build", "--memory", "lots"], "such as 2GB"),
    ],
)
def test_what_cannot_fit_is_refused_before_any_work(arguments, cause, tmp_path):
    assert cause in run(*arguments, "--data", tmp_path, status=2).stderr
    assert files(tmp_path) == {}


def test_among_many_parts_only_those_needed_are_read(built, tmp_path, monkeypatch):
    whole = slidedb.open(built("2x5"))
    monkeypatch.setattr(assemble, "PART_ROWS", 181_440)
    db = slidedb.build("2x5", encoding="compact", data=tmp_path)
    opened, open_part = set(), FileStore.open
    near = slidedb.shuffle("2x5", walk=3, seed=1)
    asked = [
        ("distance", {"board": near}),
        ("path", {"board": near}),
        ("hardest", {}),
        ("unreachable_sample", {}),
    ]
    expected = [whole.query(name, **variables) for name, variables in asked]
    monkeypatch.setattr(
        FileStore, "open", lambda store, part: opened.add(part) or open_part(store, part)
    )
    for (name, variables), table in zip(asked, expected, strict=True):
        opened.clear()
        assert (db.query(name, **variables), len(opened) <= 3) == (table, True), name


def test_the_histogram_of_a_large_dataset_comes_from_its_manifest(built, tmp_path, monkeypatch):
    expected = slidedb.open(built("2x3")).query("histogram")
    monkeypatch.setattr("slidedb.search.sparse._PART_ROWS", 20)
    db = slidedb.build("2x3", max_depth=99, data=tmp_path)
    (db.path / "states/part-00005.parquet").write_bytes(
        bytes((db.path / "states/part-00005.parquet").stat().st_size)
    )
    assert db.query("histogram") == expected
