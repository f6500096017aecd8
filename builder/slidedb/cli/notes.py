"""What the user is told beside the results. It goes to standard error, in the shell's words."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

from slidedb.wording import worded


def for_shell(text: str) -> str:
    """With flags wherever it names an option."""
    return worded(text, "shell")


def note(text: str) -> None:
    print(for_shell(text), file=sys.stderr)


def note_if_possible(text: str) -> None:
    """For errors and warnings: where standard error is closed or full, it fails in silence."""
    with suppress(OSError):
        os.write(2, f"{for_shell(text)}\n".encode(errors="backslashreplace"))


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
