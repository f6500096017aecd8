"""The workers, with tasks that go on until they are told to stop."""

import asyncio
import os
import time
from functools import partial
from pathlib import Path

import pytest

from slidedb.web import hard_work
from slidedb.web.hard_work import BusyError, HardWork


def work_until(started, finish, task, progress):
    started.touch()
    while not finish.exists():
        progress(task, 0, None)
        time.sleep(0.01)
    started.write_text("finished")


def process_id(progress):
    return os.getpid()


def crash(progress):
    os._exit(1)


def run(scenario, monkeypatch):
    """With one worker, so that whatever it is left with holds up the next task."""

    monkeypatch.syspath_prepend(Path(__file__).parents[2])  # where a worker finds this module

    async def main():
        work = HardWork()
        monkeypatch.setattr(work, "_most_busy", 1)
        try:
            await asyncio.wait_for(scenario(work), 100)
        finally:
            work.stop()

    asyncio.run(main())


async def appearance(path):
    while not path.exists():
        await asyncio.sleep(0.01)


def test_abandoned_work_is_dropped_or_stopped_but_for_tables(tmp_path, monkeypatch):
    finish = tmp_path / "finish"

    def start(work, name, task):
        job = partial(work_until, tmp_path / name, finish, task)
        return asyncio.create_task(work.run(job, name))

    async def scenario(work):
        worker = await work.run(process_id, "first")
        jobs = [start(work, str(number), "Searching") for number in range(32)]
        await appearance(tmp_path / "0")
        with pytest.raises(BusyError, match="too many"):
            await work.run(process_id, "one more")
        for job in jobs:
            job.cancel()
        await asyncio.wait(jobs)
        assert await work.run(process_id, "next") == worker
        assert [path.name for path in tmp_path.iterdir()] == ["0"]

        building = start(work, "tables", "Building the 4x4 pattern databases")
        await appearance(tmp_path / "tables")
        building.cancel()
        await asyncio.sleep(0.1)
        finish.touch()
        await work.run(process_id, "tables")
        assert (tmp_path / "tables").read_text() == "finished"

    run(scenario, monkeypatch)


@pytest.mark.more
def test_a_worker_that_dies_or_grows_is_replaced(monkeypatch):
    async def scenario(work):
        with pytest.raises(BusyError, match="was stopped"):
            await work.run(crash, "any")
        monkeypatch.setattr(hard_work, "_MOST_BYTES", 0)
        assert await work.run(process_id, "any") != await work.run(process_id, "any")

    run(scenario, monkeypatch)
