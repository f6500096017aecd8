"""What a sample is asked for, and how its distances and splits are written."""

import hashlib
import math
import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate
from typing import Any, Self

from slidedb.answers.questions import parse_extras
from slidedb.errors import InputError
from slidedb.notation.one_board import BoardLike

DistanceLike = int | str | range | tuple[int, int] | Sequence[int | str]
SplitLike = str | Mapping[str, float]

PATIENCE_SECONDS = 60
BEYOND_ANY = 1000  # no distance that can be stored or searched is as large


@dataclass(frozen=True)
class Draw:
    """Which states to draw, and how to label them."""

    n: int
    seed: int | None
    distance: DistanceLike | None
    unreachable: bool
    per_distance: bool
    split: SplitLike | None
    extras: tuple[str, ...]
    trajectories: bool
    search: bool = False
    timeout: float | None = None
    memory: int | str | None = None
    board: BoardLike | None = None  # which gives the pieces and the walls
    in_own_marks: bool = False  # whether tiles are dealt as a player has them, and not as keys

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From a function's arguments by name."""
        names = (field.name for field in fields(cls))
        given = {name: arguments[name] for name in names if name in arguments}
        given["extras"] = parse_extras(given["extras"])
        return cls(**given)

    @property
    def patience(self) -> float:
        return PATIENCE_SECONDS if self.timeout is None else self.timeout


def parse_distances(value: DistanceLike | None) -> tuple[list[int] | None, bool]:
    """`20`, `"10,20,30-40"` or `(20, 25)`, both ends included, a `range` or a list.

    Then whether `unreachable` is among them.
    """
    if value is None:
        return None, False
    if isinstance(value, range) and value.step == 1:
        value = (value.start, value.stop - 1)
    text = "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
    if isinstance(value, list | range):
        text = ",".join(map(str, value[:BEYOND_ANY]))
    distances: set[int] = set()
    items = text.split(",")
    numbers = [item for item in items if item.strip().lower() != "unreachable"]
    for item in numbers:
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:(?:-|\u2013|\.\.)\s*([0-9]{1,9})\s*)?", item)
        if not match or (first := int(match[1])) > (last := int(match[2] or match[1])):
            raise InputError(
                f"a distance is a number, a rising range or a list such as 10,20-25,unreachable, "
                f"not {text[:80]!r}"
            )
        distances.update(range(first, min(last, first + BEYOND_ANY) + 1))
    return sorted(distances) or None, len(numbers) < len(items)


def splitter(value: SplitLike) -> Callable[[str], str]:
    """What names a printed board's split, given shares such as `train=0.8,test=0.2`."""
    try:
        items = (
            [p.split("=") for p in value.split(",")] if isinstance(value, str) else value.items()
        )
        # In name order, so that writing the same shares another way round moves no board.
        pairs = sorted((name.strip(), float(share)) for name, share in items)
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"a split looks like train=0.8,val=0.1,test=0.1, not {value!r}") from None
    names, shares = [name for name, _ in pairs], [share for _, share in pairs]
    if "" in names or len(set(names)) < len(names):
        raise InputError("each split needs a name of its own")
    if not all(share > 0 for share in shares) or not math.isclose(sum(shares), 1, abs_tol=1e-6):
        raise InputError(f"the shares of a split must be above 0 and add up to 1, not {shares}")
    borders = list(accumulate(shares[:-1]))

    def split_of(board: str) -> str:
        lot = int.from_bytes(hashlib.sha256(board.encode()).digest()[:6]) / 2**48
        return names[bisect(borders, lot)]

    return split_of
