"""How long jobs report progress, and the bar that shows it on request."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

Progress = Callable[[str, int, int | None], None]
"""Called with a task's name, the amount done, and the total (None where it is unknown)."""

log = logging.getLogger("slidedb")
"""Hears what a long job needs, and where it resumes. The command prints it."""

_QUIET_SECONDS = 0.4  # a short job shows no bar, and does not pay for importing one


def silent(task: str, done: int, total: int | None) -> None:
    """Report nothing."""


@contextmanager
def reporting(progress: bool | Progress) -> Iterator[Progress]:
    """The callback given, or for True a bar on standard error that is cleared at the end."""
    if not progress:
        yield silent
        return
    if callable(progress):
        yield progress
        return
    bar = _Bar()
    try:
        yield bar.update
    finally:
        bar.close()


class _Bar:
    """Shows one task at a time, once the job has run for a while. Any thread may update it."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._display: rich.progress.Progress | None = None
        self._lock = Lock()

    def update(self, task: str, done: int, total: int | None) -> None:
        if time.monotonic() - self._started < _QUIET_SECONDS:
            return
        with self._lock:
            if self._display is None:
                self._display = _start_display()
            display = self._display
            # A job may say where it is, after the word that names it.
            shown_names = [shown.description.split()[0] for shown in display.tasks]
            if shown_names != task.split()[:1]:
                for old in display.task_ids:
                    display.remove_task(old)
                display.add_task(task, total=total, completed=done)
            display.update(display.task_ids[0], description=task, completed=done, total=total)

    def close(self) -> None:
        if self._display:
            self._display.stop()


def _start_display() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results bound for a pipe must stay on it
    )
    display.start()
    return display
