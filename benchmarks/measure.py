"""Timing whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
WORK = HERE / "work"
PROGRAM = Path(sys.executable).with_name("slidedb")


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float
    output: str


def once(command: Sequence[object]) -> Measure:
    """The wall time and peak memory of a command, which must succeed."""
    folders = {"SLIDEDB_DATA": str(WORK / "data"), "SLIDEDB_CACHE": str(WORK / "cache")}
    with (WORK / "stdout").open("wb") as stdout, (WORK / "stderr").open("wb") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=stdout,
            stderr=stderr,
            env=os.environ | folders,
            cwd=WORK,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{command} failed: {(WORK / 'stderr').read_text()}")
    unit = 1 if sys.platform == "darwin" else 1024
    # Only the start: a child's peak memory counts this process's, so that must stay small.
    with (WORK / "stdout").open() as stdout:
        return Measure(seconds, usage.ru_maxrss * unit / 1e6, stdout.read(100_000))


def repeated(command: Sequence[object]) -> Measure:
    """The median of five runs, or of fewer once they have taken ten seconds."""
    runs: list[Measure] = []
    while len(runs) < 5 and sum(run.seconds for run in runs) < 10:
        runs.append(once(command))
    seconds = median(run.seconds for run in runs)
    return Measure(seconds, max(run.megabytes for run in runs), runs[-1].output)
