"""Running other people's code, so that what it prints, breaks or never finishes harms nothing."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable
from functools import partial
from multiprocessing.connection import Connection
from threading import Event, active_count
from time import monotonic
from typing import TypeVar

from slidedb.errors import InputError, SlideDBError
from slidedb.runtime.threads import Workers
from slidedb.wording import option

Result = TypeVar("Result")


def in_own_processes(
    tasks: Iterable[Callable[[], Result]], seconds: float
) -> list[Result | SlideDBError]:
    """Each task's result, or why there is none. Each has so long, and they run side by side."""
    with Workers() as workers:
        run = partial(_in_own_process, seconds=seconds, stop=workers.stopping)
        return workers.run(run, tasks)


def _in_own_process(
    task: Callable[[], Result], seconds: float, stop: Event
) -> Result | SlideDBError:
    # A fork has our modules and tables ready, but would also copy a lock that another thread holds.
    can_fork = sys.platform == "linux" and active_count() == 1
    context = (
        multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
    )
    inbox, outbox = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(task, outbox))
    child.start()
    outbox.close()
    deadline = monotonic() + seconds
    try:
        while not inbox.poll(0.1):
            if stop.is_set() or monotonic() > deadline:
                late = f"it did not finish in {seconds:g} seconds"
                return InputError(late + ": raise " + option("timeout"))
        result: Result | SlideDBError = inbox.recv()
        return result
    except EOFError:
        child.join(1)
        return InputError(_ending(child.exitcode))
    finally:
        child.kill()
        child.join()


def _ending(status: int | None) -> str:
    if status is not None and status < 0:
        return f"its process was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"it ended its process, with status {status}"


def _serve(task: Callable[[], object], outbox: Connection) -> None:
    """What the child process does."""
    os.dup2(2, 1)  # what the task prints is no result
    try:
        result = task()
    except SlideDBError as error:
        result = error
    except BaseException as error:
        result = InputError(f"it raised {type(error).__name__}")
    sys.stdout.flush()
    outbox.send(result)
