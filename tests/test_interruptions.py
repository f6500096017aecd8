"""Real builds that are killed, interrupted, starved of disk and raced."""

import itertools
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import slidedb
from shell import PROGRAM, files, run

NAME = "3x3-depth11"
BOARD = "123456078"


def build(data, *flags, mishap="SIGKILL", at=0):
    script = Path(__file__).with_name("interrupted_build.py")
    options = ["--max-depth", "11", "--threads", "1", "--data", data, *flags]
    command = [sys.executable, script, mishap, str(at), "build", *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A data folder for each encoding, from builds that nothing disturbed."""
    folders = {name: tmp_path_factory.mktemp(name) for name in ("portable", "compact")}
    for encoding, data in folders.items():
        assert build(data, "--encoding", encoding).stderr.count("writing") == 4
    return folders


@pytest.mark.parametrize(
    ("mishap", "replacing", "stride"),
    [
        pytest.param("SIGKILL", True, 1, marks=pytest.mark.slow),
        ("SIGKILL", True, 4),
        pytest.param("SIGKILL", False, 4, marks=pytest.mark.more),
        pytest.param("SIGINT", True, 5, marks=pytest.mark.more),
        pytest.param("full", True, 5, marks=pytest.mark.more),
    ],
)
def test_a_build_recovers_from_a_mishap_at_any_point(mishap, replacing, stride, finished, tmp_path):
    flags = ["--encoding", "compact", *["--force"] * replacing]
    old, new = (files(finished[encoding] / NAME) for encoding in ("portable", "compact"))
    reused, seen = set(), set()
    for at in itertools.count(1, stride):
        data = tmp_path / str(at)
        if replacing:
            shutil.copytree(finished["portable"], data)
        stopped = build(data, *flags, mishap=mishap, at=at)
        if "mishap" not in stopped.stderr:
            break
        assert "Traceback" not in stopped.stderr
        seen.add(len(list(data.glob("[!.]*"))))
        if replacing or (data / NAME).exists():
            assert slidedb.open(NAME, data=data).distance(BOARD) == 2
            assert files(data / NAME) in (old, new)
        else:
            assert slidedb.list_datasets(data) == []
        again = build(data, *flags)
        assert again.returncode == 0, again.stderr
        assert files(data) == files(finished["compact"])
        reused.add(4 - again.stderr.count("writing"))
    assert at > 15
    assert len(reused) > 2
    if stride == 1:
        assert seen == {0, 1}  # one kill fell between the two renames


def test_a_torn_or_foreign_part_is_not_reused(finished, tmp_path):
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

    failed = run("build", "--force", "--data", tmp_path, status=2, preexec_fn=limit_files)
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
