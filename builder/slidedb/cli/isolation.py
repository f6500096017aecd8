"""Running other people's code, so that what it prints, breaks or never finishes harms nothing."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from multiprocessing.connection import Connection
from threading import Event
from time import monotonic
from typing import TypeVar

from slidedb.errors import InputError, SlideDBError
from slidedb.wording import speak_to

Result = TypeVar("Result")


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep what the user's code prints out of the results, even from a child process."""
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)


def in_own_process(
    task: Callable[[], Result], seconds: float, stop: Event
) -> Result | SlideDBError:
    """The task's result, or why there is none."""
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(task, outbox))
    child.start()
    outbox.close()
    deadline = monotonic() + seconds
    try:
        while not inbox.poll(0.1):
            if stop.is_set() or monotonic() > deadline:
                return InputError(f"it did not finish in {seconds:g} seconds: raise --timeout")
        result: Result | SlideDBError = inbox.recv()
        return result
    except EOFError:
        child.join(1)
        return InputError(f"it ended its process, with status {child.exitcode}")
    finally:
        child.kill()
        child.join()


def _serve(task: Callable[[], object], outbox: Connection) -> None:
    speak_to("shell")
    os.dup2(2, 1)
    try:
        result = task()
    except SlideDBError as error:
        result = error
    except BaseException as error:
        result = InputError(f"it raised {type(error).__name__}")
    sys.stdout.flush()
    outbox.send(result)
