"""Small JSON files that a later run reads back, and believes only if they are as they were written.

The checksum covers a note's `subject` too, so a sound note in another's place is not believed.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from slidedb.runtime.atomic import atomic_write

Note = TypeVar("Note")


def write_note(path: Path, subject: str, note: object) -> None:
    """The note is a dataclass."""
    with atomic_write(path) as file:
        file.write(_with_checksum(subject, note))


def read_note(path: Path, subject: str, kind: type[Note]) -> Note | None:
    """None if it is missing, damaged, or on another subject."""
    with suppress(OSError, UnicodeError, RecursionError, msgspec.DecodeError):
        contents = path.read_bytes()
        note = msgspec.json.decode(contents, type=kind)
        if contents == _with_checksum(subject, note):
            return note
    return None


def _with_checksum(subject: str, note: object) -> bytes:
    checksum = hashlib.sha256(msgspec.json.encode([subject, note])).hexdigest()
    return msgspec.json.encode({**msgspec.to_builtins(note), "checksum": checksum})
