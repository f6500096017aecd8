"""The real program as a process: its streams, its signals, its status and what it loads."""

import os
import re
import signal
import subprocess
import sys

import pytest

from shell import PROGRAM, spawn


@pytest.mark.parametrize(
    ("board", "status", "out", "err"),
    [
        ("123456708", 0, "1 move: R", ""),
        ("123456870", 1, "unreachable", ""),
        ("12", 2, "", "error: "),
    ],
)
def test_the_status_and_the_streams(board, status, out, err):
    done = spawn("solve", board, status=status)
    assert out in done.stdout
    assert done.stderr.startswith(err)
    assert (bool(done.stdout), bool(done.stderr)) == (bool(out), bool(err))


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("solve 123456708 2>&-", 0),
        ("solve 123456870 2>&-", 1),
        ("solve 12 2>&-", 2),
        ("solve 12 2>/dev/full", 2),
        ("solve --no-such-option 2>/dev/full", 2),
        ("solve 123456708 >&-", 2),
        ("solve 123456870 >/dev/full", 2),
        ("--help >/dev/full", 2),
        ("query - <&-", 2),
        ("check --file - <&-", 2),
        ("shuffle -n 99999999999999999999999", 2),
    ],
)
def test_status_1_is_only_ever_an_answer(line, status):
    done = subprocess.run(f"{PROGRAM} {line}", shell=True, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr


def test_a_full_disk_on_standard_output_is_named():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run(
            [PROGRAM, "count", "2x2"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 2
    assert done.stderr == "error: cannot write to standard output: No space left on device\n"


def test_a_closed_pipe_ends_it_quietly():
    command = [PROGRAM, "shuffle", "-n", "100000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"# size 3x3")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


@pytest.mark.parametrize(
    "line", ["--help", "--version", "count 2x2", "shuffle --format csv --output /dev/stdout"]
)
def test_a_pipe_that_is_closed_from_the_start_ends_it_quietly(line):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([PROGRAM, *line.split()], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_a_socket_that_is_closed_is_an_error_like_any_other():
    code = (
        "import socket, slidedb.cli.main, slidedb.api.counting\n"
        "ours, theirs = socket.socketpair()\n"
        "theirs.close()\n"
        "slidedb.count = lambda *given, **named: ours.send(b'lost')\n"
        "slidedb.cli.main.run()"
    )
    done = subprocess.run([sys.executable, "-c", code, "count"], capture_output=True, text=True)
    assert (done.returncode, "Broken pipe" in done.stderr) == (2, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_during_a_users_heuristic_stops_the_command_and_is_not_its_fault(number, tmp_path):
    code = f"import os\nos.kill(os.getppid(), {number:d})\nwhile True: pass\n"
    (tmp_path / "h.py").write_text(code)
    done = spawn(
        *("heuristic", "h.py", "--size", "2x2", "--output", "marks.csv"),
        status=128 + number,
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a runner may ignore it
    )
    assert "failed" not in done.stderr
    assert not list(tmp_path.glob("*marks*"))


@pytest.mark.parametrize("line", ["--help", "count 2x2", "verify --quick {}"])
def test_quick_commands_load_nothing_heavy(line, built):
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    report = spawn(*line.format(built("2x3")).split(), env=env).stderr
    loaded = set(re.findall(r"\| +(\w+)$", report, re.MULTILINE))
    assert "typer" in loaded
    assert not loaded & {"pyarrow", "duckdb", "numba", "matplotlib", "pandas", "pydantic"}
    assert "gymnasium" not in loaded
    if line == "--help":
        assert "numpy" not in loaded
