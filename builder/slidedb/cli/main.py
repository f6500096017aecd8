"""The process: signals, errors and the exit status."""

import gc
import os
import signal
import sys
import warnings

from slidedb.errors import InputWarning, SlideDBError
from slidedb.wording import speak_to_shell


def run() -> None:
    """The `slidedb` command."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends it quietly
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # to clean up
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused, and its idle threads spin
    gc.set_threshold(200_000)  # batches make many objects and no cycles, so collect seldom
    speak_to_shell()
    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = lambda message, *_: print(f"note: {message}", file=sys.stderr)
    try:
        from slidedb.cli.app import app

        app(prog_name="slidedb")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (SlideDBError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # spares the collections at exit
