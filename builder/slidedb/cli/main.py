"""The process: signals, standard streams, errors and the exit status."""

import gc
import logging
import os
import select
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from slidedb.cli.notes import note_if_possible
from slidedb.errors import InputWarning, SlideDBError, message_of
from slidedb.runtime.progress import log

_REPEATABLE = {"--set", "--column", "--with", "--allow-origin"}
_CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def run() -> None:
    """The `slidedb` command."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # to clean up
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused, and its idle threads spin
    gc.set_threshold(200_000)  # batches make many objects and no cycles, so collect seldom
    _fill_closed_streams()
    status = execute(sys.argv[1:])
    if status == _CLOSED_PIPE:
        # Until now SIGPIPE was ignored, or the other end of any socket could have ended us.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    if status in (2, _CLOSED_PIPE):
        sys.stdout = sys.stderr = None  # what could not be written would fail again at exit
    gc.freeze()  # spares the collections at exit
    sys.exit(status)


def execute(arguments: list[str]) -> int:
    """Run one command, and give its status. Status 1 is an answer, so no failure may end in it."""
    for flag in _repeated_flags(arguments):
        note_if_possible(f"note: {flag} is given more than once, and the last counts")
    try:
        with _notes_shown():
            status = _run_command(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (SlideDBError, OSError, MemoryError) as error:
        if _comes_of_broken_pipe(error) and _has_lost_reader():
            return _CLOSED_PIPE
        note_if_possible("error: " + (message_of(error) or "out of memory"))
    except Exception as error:
        note_if_possible(f"error: slidedb failed: {error!r}")
    return 2


def _comes_of_broken_pipe(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, BrokenPipeError):
        error = error.__context__
    return error is not None


def _has_lost_reader() -> bool:
    """Whether standard output or standard error is a pipe that was closed at its other end."""
    if not hasattr(select, "poll"):
        return False
    streams = select.poll()
    for number in (1, 2):
        streams.register(number, select.POLLERR | select.POLLHUP)
    return bool(streams.poll(0))


def _repeated_flags(arguments: list[str]) -> list[str]:
    """Those that take one value, and are given more."""
    counts = Counter(word.partition("=")[0] for word in arguments if word.startswith("--"))
    return sorted(flag for flag, times in counts.items() if times > 1 and flag not in _REPEATABLE)


def _run_command(arguments: list[str]) -> int:
    from slidedb.cli.app import app

    try:
        app(arguments, prog_name="slidedb")
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # which typer turns into status 1
            raise ending.__context__ from None
        return int(ending.code or 0)
    return 0


@contextmanager
def _notes_shown() -> Iterator[None]:
    """Warnings and the log go to standard error, in the shell's words."""
    handler, level = _LogAsNotes(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = _show_warning
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _show_warning(message: Warning | str, *where: object, **more: object) -> None:
    note_if_possible("note: " + message_of(message))


class _LogAsNotes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Formatting would flatten the options that a message names.
        note_if_possible(record.getMessage() if record.args else record.msg)


def _fill_closed_streams() -> None:
    """Otherwise the next file opened would take a closed one's place.

    Notes are dropped. The other two are opened the wrong way round, so that using them fails.
    """
    streams = (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    )
    for name, mode, access in streams:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))
