"""How many states lie at the distances asked for, as far as that is known without a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

from slidedb.dataset.catalog import MAX_SHORT_JOB_CELLS
from slidedb.errors import InputError
from slidedb.puzzle.board import Size
from slidedb.puzzle.definition import Puzzle
from slidedb.runtime.threads import Workers
from slidedb.search import dense, sparse
from slidedb.wording import option

_FARTHEST_ON_4X4 = 80  # from a goal with the blank in a corner: Brüngger and others, 1999


@dataclass(frozen=True)
class LayerSizes:
    """Past the counted layers, each is taken to hold enough."""

    counted: Sequence[int]
    deepest: int | None

    @classmethod
    def without_table(cls, puzzle: Puzzle, n: int) -> "LayerSizes":
        """All of them on small boards, and otherwise those up to the first with `n` states."""
        with Workers() as workers:
            if puzzle.size.cells <= MAX_SHORT_JOB_CELLS:
                counted = dense.search_in_memory(puzzle, labels=False).layers
                return cls(counted, len(counted) - 1)
            counted, layers = [], sparse.search(puzzle, workers)
            while max(counted, default=0) < n:
                counted.append(sparse.layer_size(next(layers)))
        is_known = puzzle.size == Size(4, 4) and puzzle.goal.blank in (0, 3, 12, 15)
        return cls(counted, _FARTHEST_ON_4X4 if is_known else None)

    def at(self, distance: int, n: int) -> int:
        """`n`, or all that there are."""
        return min(n, self.counted[distance]) if distance < len(self.counted) else n

    def checked(self, asked: Sequence[int], n: int, per_distance: bool) -> list[int]:
        """The distances that hold any state. Raises if they hold too few."""
        held = [at for at in asked if self.deepest is None or at <= self.deepest]
        is_run = len(asked) == asked[-1] - asked[0] + 1
        where = f"at distance {asked[0]}" + (
            f" to {asked[-1]}" * (len(asked) > 1) if is_run else " and the others"
        )
        if not held:
            raise InputError(f"there are 0 states {where}: the farthest are at {self.deepest}")
        available = sum(self.at(distance, n) for distance in held)
        if n > available and not per_distance:
            count = "is only 1 state" if available == 1 else f"are only {available:,} states"
            raise InputError(f"there {count} {where}, not {n:,}. Lower {option('n')}.")
        return held
