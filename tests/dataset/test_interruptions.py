"""Real builds that are killed, interrupted, starved of disk and raced."""

import itertools
import resource
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import slidedb
from shell import PROGRAM, files, spawn

JOBS = {
    "classic": ("--max-depth", "11"),
    "tiles": ("--goal", "1 ? ?/? ? ?/7 8 0"),
    "blocks": ("--rules", "blocks", "--board", "BAAC/BAAC/.DE./...."),
}
PARTS = {"classic": 4, "tiles": 8, "blocks": 14}
TWO_MOVES_AWAY = {"classic": "123456078", "tiles": "123456078", "blocks": "..../..BC/DEAA/DEAA"}


def build(data, *flags, mishap="SIGKILL", at=0, job="classic"):
    script = Path(__file__).with_name("interrupted_build.py")
    options = [*JOBS[job], "--threads", "1", "--data", data, *flags]
    command = [sys.executable, script, mishap, str(at), "build", *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A function that gives a job's data folder for each encoding, from builds with no mishap."""

    @cache
    def folders_of(job):
        folders = {name: tmp_path_factory.mktemp(name) for name in ("portable", "compact")}
        for encoding, data in folders.items():
            done = build(data, "--encoding", encoding, job=job)
            assert done.stderr.count("writing") == PARTS[job]
        return folders

    return folders_of


@pytest.mark.parametrize(
    ("job", "mishap", "replacing", "stride"),
    [
        pytest.param("classic", "SIGKILL", True, 1, marks=pytest.mark.slow),
        ("classic", "SIGKILL", True, 9),
        pytest.param("classic", "SIGKILL", False, 4, marks=pytest.mark.slow),
        pytest.param("classic", "SIGINT", True, 5, marks=pytest.mark.more),
        pytest.param("classic", "full", True, 5, marks=pytest.mark.more),
        pytest.param("tiles", "SIGKILL", True, 1, marks=pytest.mark.slow),
        pytest.param("tiles", "SIGKILL", True, 13, marks=pytest.mark.slow),
        pytest.param("tiles", "SIGINT", False, 11, marks=pytest.mark.slow),
        pytest.param("tiles", "full", True, 11, marks=pytest.mark.slow),
        pytest.param("blocks", "SIGKILL", True, 13, marks=pytest.mark.more),
    ],
)
def test_a_build_recovers_from_a_mishap_at_any_point(
    job, mishap, replacing, stride, undisturbed, tmp_path
):
    finished = undisturbed(job)
    (name,) = (path.name for path in finished["compact"].iterdir())
    flags = ["--encoding", "compact"]
    if replacing:
        flags.append("--force")
    old, new = (files(finished[encoding] / name) for encoding in ("portable", "compact"))
    reused, seen = set(), set()
    for at in itertools.count(1, stride):
        data = tmp_path / str(at)
        if replacing:
            shutil.copytree(finished["portable"], data)
        stopped = build(data, *flags, mishap=mishap, at=at, job=job)
        if "mishap" not in stopped.stderr:
            break
        assert "Traceback" not in stopped.stderr
        seen.add(len(list(data.glob("[!.]*"))))
        if replacing or (data / name).exists():
            assert slidedb.open(name, data=data).distance(TWO_MOVES_AWAY[job]) == 2
            assert files(data / name) in (old, new)
        else:
            assert slidedb.list_datasets(data) == []
        again = build(data, *flags, job=job)
        assert again.returncode == 0, again.stderr
        assert files(data) == files(finished["compact"])
        reused.add(PARTS[job] - again.stderr.count("writing"))
    assert at > 15
    assert len(reused) > 2
    if stride == 1:
        assert seen == {0, 1}  # one kill fell between the two renames


def test_a_torn_or_foreign_part_is_not_reused(undisturbed, tmp_path):
    finished = undisturbed("classic")
    for at in itertools.count(8):
        if build(tmp_path, at=at).returncode and list(tmp_path.glob(".*/new/states/*1.parquet")):
            break
    (first,) = tmp_path.glob(".*/new/states/*0.parquet")
    first.write_bytes(first.read_bytes()[:100])
    shutil.copytree(tmp_path, other := tmp_path.with_name("other-options"))
    assert "writing part-00000" in build(tmp_path).stderr
    assert files(tmp_path) == files(finished["portable"])
    assert build(other, "--encoding", "compact").stderr.count("writing") == 4
    assert files(other) == files(finished["compact"])


def test_a_write_that_fails_midway_keeps_the_old_dataset(copied, tmp_path):
    copied("3x3")
    before = files(tmp_path)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    failed = spawn("build", "--force", "--data", tmp_path, status=2, preexec_fn=limit_files)
    assert "File too large" in failed.stderr
    assert files(tmp_path) == before


def test_ctrl_c_stops_the_threads_quietly(tmp_path):
    command = [PROGRAM, "build", "3x4", "--data", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        while not list(tmp_path.glob(".*/new/states")):
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.stdout.read().strip() == b""
    assert process.returncode == 130
    assert files(tmp_path) == {}


def test_racing_builds_and_a_reader_do_no_harm(copied, tmp_path):
    folder = copied("3x3")
    command = [PROGRAM, "build", "--force", "--data", tmp_path, "--encoding"]
    builds = [
        subprocess.Popen([*command, encoding], stdout=subprocess.DEVNULL)
        for encoding in ("compact", "portable") * 2
    ]
    answers = []
    while any(process.poll() is None for process in builds):
        try:
            db = slidedb.open(folder)
            answers += [
                db.distance("867254301"),
                db.sql("SELECT max(distance) FROM states")[0][0].as_py(),
            ]
        except slidedb.DatasetError:
            continue
    assert [process.returncode for process in builds] == [0] * 4
    assert set(answers) == {31}
    assert [path.name for path in tmp_path.iterdir()] == ["3x3"]
    assert slidedb.verify(folder)
