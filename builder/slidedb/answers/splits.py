"""Splits that depend on the board alone."""

import hashlib
import math
from bisect import bisect
from collections.abc import Callable, Mapping
from itertools import accumulate

from slidedb.errors import InputError

SplitLike = str | Mapping[str, float]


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
