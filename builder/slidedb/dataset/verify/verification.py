"""What a verification finds."""

from dataclasses import dataclass
from typing import Any

LITTER = "it is no part of the dataset, and may confuse other programs: delete it"


@dataclass(frozen=True)
class Fault:
    """Something wrong in `file`. `board` is the key of the state at fault, where there is one."""

    file: Any  # a `Path`, or a URL as text
    message: str
    board: str | None = None

    def __str__(self) -> str:
        state = f"state {self.board}: " if self.board else ""
        return f"{self.file}: {state}{self.message}"


@dataclass(frozen=True)
class Verification:
    """The outcome of `slidedb.verify`. It is true exactly when there are no faults."""

    path: Any
    quick: bool
    states: int | None  # None if the manifest cannot be read
    depth_limit: int | None  # None unless the dataset covers only part of the puzzle
    faults: tuple[Fault, ...]  # the first few
    rebuild: str  # the command that builds the dataset again
    sample: int | None = None  # the states proven, if the proof is partial

    @property
    def ok(self) -> bool:
        """Whether the dataset passed."""
        return not self.faults

    def __bool__(self) -> bool:
        return self.ok
