"""The process: signals, standard streams, errors and the exit status."""

import gc
import logging
import os
import signal
import sys
import warnings
from collections import Counter
from contextlib import suppress

from slidedb.errors import InputWarning, SlideDBError
from slidedb.runtime.progress import log
from slidedb.wording import speak_to

_REPEATABLE = {"--set", "--column", "--with", "--allow-origin"}


def run() -> None:
    """The `slidedb` command. Status 1 is an answer, so no failure may end in it."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends it quietly
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # to clean up
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused, and its idle threads spin
    gc.set_threshold(200_000)  # batches make many objects and no cycles, so collect seldom
    _fill_closed_streams()
    speak_to("shell")
    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = lambda message, *_: _tell(f"note: {message}")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    flags = Counter(word.partition("=")[0] for word in sys.argv if word.startswith("--"))
    for flag in sorted(flag for flag in flags.keys() - _REPEATABLE if flags[flag] > 1):
        _tell(f"note: {flag} is given more than once, and the last counts")
    try:
        _run_command()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        is_known = isinstance(error, SlideDBError | OSError | MemoryError)
        cause = str(error) or "out of memory" if is_known else f"slidedb failed: {error!r}"
        _tell(f"error: {cause}")
        sys.stdout = sys.stderr = None  # what could not be written would fail again at exit
        sys.exit(2)
    finally:
        gc.freeze()  # spares the collections at exit


def _run_command() -> None:
    from slidedb.cli.app import app

    try:
        app(prog_name="slidedb")
    except SystemExit:
        sys.stdout.flush()
        raise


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


def _tell(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"{text}\n".encode(errors="backslashreplace"))
