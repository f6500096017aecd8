"""Whatever happens to the files of a stopped job, it ends right or refuses, and then ends right."""

import random
import re
import shutil
from functools import partial

import pytest

import published
import slidedb
from shell import files
from slidedb.dataset.write.staging import Staging
from slidedb.runtime.shelf import Shelf
from slidedb.search import assemble, dense, rounds, sparse
from slidedb.search.budget import Budget


class StoppedError(Exception):
    pass


def stop(*arguments):
    raise StoppedError


@pytest.fixture(autouse=True)
def shards_on_disk(monkeypatch):
    def within(memory, puzzle, labels, threads, cluster_threads=0):
        return Budget(puzzle, labels, threads, fixed=1, kept=0)

    monkeypatch.setattr(Budget, "within", within)
    monkeypatch.setattr(dense.DenseSearch, "_is_due", lambda search: True)


def flip_a_bit(contents, deal):
    contents[deal.randrange(len(contents))] ^= 1 << deal.randrange(8)


def swap_two_runs(contents, deal):
    length = deal.choice([8, 16])
    starts = range(0, len(contents) - length + 1, length)
    first, second = (slice(start, start + length) for start in deal.choices(starts, k=2))
    contents[first], contents[second] = contents[second], contents[first]


def cut_short(contents, deal):
    del contents[deal.randrange(len(contents)) :]


def fill_with_zeros(contents, deal):
    contents[:] = bytes(len(contents))


def change_a_number(contents, deal):
    """JSON stays valid."""
    digits = [match.start() for match in re.finditer(rb"(?<=[ :,\[])[1-8]", contents)]
    if digits:
        contents[deal.choice(digits)] += 1


EDITS = [flip_a_bit, swap_two_runs, cut_short, fill_with_zeros, change_a_number]


def damage(path, deal, spares):
    """Edit or delete it, or put a sound file of its kind in its place."""
    way = deal.choice([*EDITS, "delete", "replace", "replace", "replace", "copy"])
    if way == "delete":
        path.unlink()
    elif way == "copy":
        shutil.copy(path, path.with_suffix(deal.choice([".bak", ".99"])))
    elif way == "replace":
        kind = path.name.partition(".")[0].strip("0123456789")
        shutil.copy(deal.choice([spare for spare in spares if spare.name.startswith(kind)]), path)
    else:
        contents = bytearray(path.read_bytes())
        way(contents, deal)
        path.write_bytes(contents)
    return way


def leftovers(data):
    return sorted(path for path in data.glob(".*.build/**/*") if path.is_file())


def stopped(job, data, stage, monkeypatch, **options):
    """Stop it at a layer, or at "Writing", or at "Publishing"."""

    def progress(task, done, total):
        if task == stage or task.startswith(f"Searching layer {stage} "):
            stop()

    with monkeypatch.context() as patch:
        patch.setattr(Staging, "publish", stop)
        with pytest.raises(StoppedError):
            job(data=data, progress=progress, **options)
    return data


def finished(job, data):
    """Its result, and whether it first refused."""
    try:
        return job(data=data), False
    except slidedb.DatasetError as error:
        refusal = str(error)
    assert "Run the same again" in refusal
    assert slidedb.list_datasets(data) == []
    return job(data=data), True


@pytest.mark.parametrize(
    ("command", "metric", "stage", "on_dask", "trials"),
    [
        ("build", "single", 17, False, 8),
        pytest.param("build", "single", "Writing", False, 6, marks=pytest.mark.more),
        ("build", "single", "Publishing", False, 10),
        pytest.param("count", "single", 17, False, 8, marks=pytest.mark.slow),
        ("count", "single", 19, True, 2),
        pytest.param("build", "multi", 17, False, 10, marks=pytest.mark.slow),
        pytest.param("build", "single", 19, True, 3, marks=pytest.mark.more),
        pytest.param("build", "single", 18, False, 200, marks=pytest.mark.slow),
        pytest.param("build", "multi", "Writing", True, 20, marks=pytest.mark.slow),
        pytest.param("count", "multi", 17, True, 20, marks=pytest.mark.slow),
    ],
)
def test_any_damage(command, metric, stage, on_dask, trials, request, tmp_path, monkeypatch):
    job = partial(getattr(slidedb, command), "3x2", metric=metric, threads=2)
    expected = files(slidedb.build("3x2", metric=metric, data=tmp_path / "sound").path)
    sound = stopped(job, tmp_path / "stopped", stage, monkeypatch)
    older = stopped(job, tmp_path / "older", 14, monkeypatch)
    foreign = stopped(job, tmp_path / "foreign", stage, monkeypatch, goal="first")
    spares = [*leftovers(sound), *leftovers(older), *leftovers(foreign)]
    if on_dask:
        job = partial(job, scheduler=request.getfixturevalue("client"))
    refusals = 0
    for seed in range(trials):
        deal = random.Random(f"{command} {metric} {stage} {seed}")
        data = shutil.copytree(sound, tmp_path / str(seed))
        folder = deal.choice(sorted({path.parent for path in leftovers(data)}))
        path = deal.choice([path for path in leftovers(data) if path.parent == folder])
        way = damage(path, deal, spares)
        result, refused = finished(job, data)
        refusals += refused
        if command == "build":
            assert files(result.path) == expected, (path, way)
        else:
            assert result == published.layers("3x2", metric), (path, way)
    assert refusals > 0 or stage == "Publishing"  # by then, a part can be written again


@pytest.mark.parametrize("command", ["build", "count"])
def test_a_changed_count_in_the_checkpoint(command, tmp_path, monkeypatch):
    job = partial(getattr(slidedb, command), "3x2")
    (checkpoint,) = stopped(job, tmp_path, 12, monkeypatch).glob(".*/scratch/checkpoint.json")
    text, changes = re.subn(r"\[1, ?2, ?3, ?5,", "[1,3,3,4,", checkpoint.read_text())
    checkpoint.write_text(text)
    result = job(data=tmp_path)
    assert changes == 1
    if command == "build":
        assert slidedb.verify(result).faults == ()
    else:
        assert result == published.layers("3x2")


@pytest.mark.parametrize("name", ["seen", "bit1"])
def test_a_file_that_is_wrong_only_while_another_shard_reads_it(name, tmp_path, monkeypatch):
    entry = Shelf.entry

    def misread(shelf, wanted, shard, version, *others, **options):
        path = shelf.folder / str(shard) / f"{wanted}.{version}"
        sound = path.read_bytes()
        if wanted == name:
            path.write_bytes(sound[::-1])
        try:
            return entry(shelf, wanted, shard, version, *others, **options).copy()
        finally:
            path.write_bytes(sound)

    monkeypatch.setattr(Shelf, "entry", misread)
    with pytest.raises(slidedb.DatasetError, match=rf"{name}\.\d+ is missing or damaged"):
        slidedb.build("3x2", threads=1, data=tmp_path)


def test_receipts_and_parts_are_believed_only_in_their_own_place(tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "_PART_ROWS", 100)
    job = partial(slidedb.build, "3x2", max_depth=30)
    expected = files(job(data=tmp_path / "sound").path)
    (work,) = stopped(job, tmp_path / "ours", "Publishing", monkeypatch).glob(".*.build")
    (foreign,) = stopped(job, tmp_path / "other", "Publishing", monkeypatch, goal="first").glob(
        ".*.build"
    )
    for file in ("notes/0.json", "new/states/part-00000.parquet"):
        shutil.copy(foreign / file, work / file)
    receipt = work / "notes/1.json"
    receipt.write_text(receipt.read_text().replace('"max_distance":', '"max_distance":1'))
    shutil.copy(work / "notes/3.json", work / "notes/2.json")
    shutil.copy(work / "new/states/part-00003.parquet", work / "new/states/part-00009.parquet")
    assert files(job(data=tmp_path / "ours").path) == expected


def test_a_part_that_changes_before_it_is_published(tmp_path, monkeypatch):
    record = Staging.record

    def record_and_damage(staging, number, receipt):
        record(staging, number, receipt)
        (staging.new / "states/part-00000.parquet").write_bytes(b"PAR1")

    monkeypatch.setattr(Staging, "record", record_and_damage)
    with pytest.raises(slidedb.DatasetError, match="has changed"):
        slidedb.build("3x2", data=tmp_path)
    monkeypatch.setattr(Staging, "record", record)
    assert slidedb.verify(slidedb.build("3x2", data=tmp_path)).faults == ()


@pytest.mark.parametrize("encoding", ["portable", "compact"])
def test_rows_that_disagree_with_the_layers_are_not_published(encoding, tmp_path, monkeypatch):
    blocks = assemble.DenseResult.blocks

    def with_a_wrong_distance(result, part):
        for block in blocks(result, part):
            block.distances[block.distances == 7] = 9
            yield block

    monkeypatch.setattr(assemble.DenseResult, "blocks", with_a_wrong_distance)
    with pytest.raises(slidedb.DatasetError, match="do not add up"):
        slidedb.build("3x2", encoding=encoding, data=tmp_path)
    assert files(tmp_path) == {}


@pytest.mark.parametrize("counted", [0, 100])
def test_a_search_with_too_few_or_too_many_states_is_refused(counted, tmp_path, monkeypatch):
    monkeypatch.setattr(rounds.Rounds, "advance", lambda *task: counted)
    with pytest.raises(slidedb.DatasetError, match="does not add up"):
        slidedb.count("3x2", data=tmp_path)
    assert files(tmp_path) == {}
