"""What a build writes, keeps and refuses."""

import errno
import hashlib
import itertools
import json

import duckdb
import pyarrow.parquet as pq
import pytest

import plain
import slidedb
from shell import files, run
from slidedb.dataset import spec
from slidedb.dataset.write import builder, resources
from slidedb.dataset.write.staging import Staging
from slidedb.runtime import machine
from slidedb.search import assemble, sparse


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "2x3"),
        ({"goal": "123450"}, "2x3"),
        ({"goal": "1 2 3/0 5 4"}, "2x3-spiral"),
        ({"goal": "102345", "metric": "multi"}, "2x3-102345-multi"),
        ({"metric": "multi", "max_depth": 0}, "2x3-multi-depth0"),
        ({"goal": "first", "max_depth": 4}, "2x3-first-depth4"),
    ],
)
def test_folder_names(options, name, tmp_path):
    slidedb.build("2x3", data=tmp_path, **options)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert spec.spec_of_name(name).name == name


def test_the_manifest_and_the_part_describe_the_dataset(built):
    folder = built("2x3", "first")
    manifest = json.loads((folder / "manifest.json").read_text())
    (part,) = manifest["parts"]
    keys = sorted(map(plain.key, plain.search((0, 1, 2, 3, 4, 5), 3)))
    assert (manifest["format_version"], manifest["size"], manifest["goal"]) == (1, "2x3", "012345")
    assert (part["rows"], part["first_key"], part["last_key"]) == (360, keys[0], keys[-1])
    assert part["sha256"] == hashlib.sha256((folder / part["file"]).read_bytes()).hexdigest()
    metadata = pq.read_metadata(folder / part["file"]).metadata
    named = [metadata[b"slidedb." + n] for n in (b"size", b"goal", b"metric", b"convention")]
    assert named == [b"2x3", b"012345", b"single", b"blank"]


def test_an_existing_dataset_is_left_alone(copied, tmp_path):
    part = copied("2x3") / "states/part-00000.parquet"
    written = part.stat().st_mtime_ns
    assert "already built" in run("build", "2x3", "--data", tmp_path).stderr
    refusal = run("build", "2x3", "--data", tmp_path, "--encoding", "compact", status=2).stderr
    assert "portable encoding" in refusal
    assert part.stat().st_mtime_ns == written
    assert slidedb.build("2x3", data=tmp_path, encoding="compact", force=True).encoding == "compact"
    assert not slidedb.build("2x3", data=tmp_path).newly_built


def test_force_deletes_only_what_slidedb_wrote(copied, tmp_path):
    folder = copied("2x3")
    (folder / "notes.txt").write_text("mine")
    (folder / "states/mine.parquet").write_text("also mine")
    (folder / "states/part-00007.parquet").write_text("and this")
    slidedb.build("2x3", data=tmp_path, force=True)
    assert (folder / "notes.txt").read_text() == "mine"
    assert files(folder / "set-aside") == {
        "mine.parquet": b"also mine",
        "part-00007.parquet": b"and this",
    }
    assert slidedb.verify(folder)


def test_a_folder_of_someone_elses_is_never_replaced(tmp_path):
    (tmp_path / "2x3").mkdir()
    (tmp_path / "2x3/manifest.json").write_text('{"name": "my game"}')
    before = files(tmp_path)
    with pytest.raises(slidedb.DatasetError, match="not a slidedb dataset"):
        slidedb.build("2x3", data=tmp_path, force=True)
    assert files(tmp_path) == before


def test_force_through_a_link_rebuilds_its_target(copied, tmp_path):
    target = copied("2x3")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/2x3").symlink_to(target)
    slidedb.build("2x3", data=tmp_path / "data", force=True, encoding="compact")
    assert (tmp_path / "data/2x3").is_symlink()
    assert slidedb.open(target).encoding == "compact"


@pytest.mark.parametrize("options", [{"size": "5x2"}, {"size": "4x4", "max_depth": 12}])
def test_the_bytes_do_not_depend_on_the_thread_count(options, tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "_PART_ROWS", 3000)
    for threads in (1, 3):
        slidedb.build(**options, threads=threads, data=tmp_path / str(threads))
    assert files(tmp_path / "1") == files(tmp_path / "3")


def test_progress_reaches_the_end_and_nothing_is_printed(tmp_path, capfd):
    last = {}
    slidedb.build("2x3", data=tmp_path, progress=lambda task, *amount: last.update({task: amount}))
    assert last == {"Searching": (360, 360), "Writing": (360, 360)}
    assert capfd.readouterr() == ("", "")


def test_what_cannot_fit_is_refused_with_the_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: 100_000_000)
    with pytest.raises(slidedb.NoRoomError, match=r"239,500,800 states.*MB of memory.*100 MB is"):
        slidedb.build("3x4", data=tmp_path)
    with pytest.raises(slidedb.NoRoomError, match=r"43,589,145,600 states.*MB of memory"):
        slidedb.count("2x7")
    with pytest.raises(slidedb.NoRoomError, match=r"to depth 26 .* Try `max_depth=\d+"):
        slidedb.build("4x4", max_depth=26, data=tmp_path)
    monkeypatch.setattr(resources, "free_disk", lambda path: 1000)
    with pytest.raises(slidedb.NoRoomError, match=r"MB of disk, and 1\.0 kB is free"):
        slidedb.build("3x3", data=tmp_path)
    assert files(tmp_path) == {}


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        (
            "0::/box/inner",
            {
                "box/memory.max": "3000",
                "box/memory.current": "1500",
                "box/memory.stat": "anon 1000\ninactive_file 500",
                "box/inner/memory.max": "max",
                "box/inner/memory.current": "10",
                "box/cpu.max": "50000 100000",
            },
        ),
        (
            "4:memory:/hidden\n2:cpu,cpuacct:/",
            {
                "memory/memory.limit_in_bytes": "3000",
                "memory/memory.usage_in_bytes": "1000",
                "cpu,cpuacct/cpu.cfs_quota_us": "100000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_container_limits_count(groups, limits, tmp_path, monkeypatch):
    for name, text in {**limits, "own": groups}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    assert (machine.free_memory(), machine.thread_count()) == (2000, 1)


def with_duckdb(states):
    result = duckdb.execute("FROM read_parquet(?)", [f"{states}/*.parquet"])
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def with_pyarrow(states):
    return pq.read_table(states).to_pylist()


def of_frame(frame):
    assert frame["distance"].dtype == "int16"
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def with_pandas(states):
    import pandas

    return of_frame(pandas.read_parquet(states))


def with_fastparquet(states):
    import fastparquet

    return of_frame(fastparquet.ParquetFile(str(states)).to_pandas())


def with_polars(states):
    import polars

    return polars.read_parquet(states).to_dicts()


EVERYWHERE = [with_duckdb, with_pyarrow, with_pandas, with_polars]


@pytest.mark.parametrize(
    ("encoding", "read"),
    [*itertools.product(["portable", "compact"], EVERYWHERE), ("portable", with_fastparquet)],
)
def test_other_tools_read_the_same_values(encoding, read, tmp_path):
    for rows, cols, metric, depth in [
        (2, 4, "single", None),
        (2, 3, "multi", None),
        (5, 5, "multi", 3),
    ]:
        db = slidedb.build(
            (rows, cols), metric=metric, max_depth=depth, encoding=encoding, data=tmp_path
        )
        assert read(db.path / "states") == plain.rows(db.goal.cells, cols, metric, depth)


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_a_complete_build_of_several_parts(metric, monkeypatch, tmp_path):
    whole = slidedb.build("2x5", metric=metric, encoding="compact", data=tmp_path / "whole")
    monkeypatch.setattr(assemble, "GROUP_ROWS", 2 * 181_440)
    monkeypatch.setattr(assemble, "PART_ROWS", 4 * 181_440)
    db = slidedb.build("2x5", metric=metric, encoding="compact", data=tmp_path / "parts")
    assert len(list((db.path / "states").iterdir())) == 3
    assert slidedb.verify(db).faults == ()
    rows = pq.read_table(db.path / "states")
    assert rows == pq.read_table(whole.path / "states")
    some = rows.take(list(range(0, len(rows), 997)))
    assert db.distances(some["board"]).tolist() == some["distance"].to_pylist()
    assert (
        slidedb.solve_table(some["board"], dataset=db)["distance"].to_pylist()
        == some["distance"].to_pylist()
    )
    assert db.sample(20, seed=1) == whole.sample(20, seed=1)


def test_a_resumed_build_needs_no_room_for_the_parts_that_it_has(tmp_path, monkeypatch):
    def publish(staging, manifest):
        raise OSError(errno.ENOSPC, "No space left on device")

    puzzle = {"rules": "blocks", "board": "AAB/AAC/DD./EE.", "goal": ".../.../.AA/.AA"}
    with monkeypatch.context() as patched:
        patched.setattr(Staging, "publish", publish)
        with pytest.raises(slidedb.NoRoomError):
            slidedb.build(data=tmp_path, **puzzle)
    monkeypatch.setattr(builder, "free_disk", lambda path: 0)
    assert slidedb.verify(slidedb.build(data=tmp_path, **puzzle).path).ok
