"""The threads or the cluster, the memory and the disk of a job, settled before any work."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from slidedb.errors import DatasetError, InputError, NoRoomError
from slidedb.puzzle.definition import Puzzle
from slidedb.runtime.cluster import Cluster, Scheduler
from slidedb.runtime.machine import format_bytes, free_disk, free_memory, require_room, thread_count
from slidedb.runtime.progress import log
from slidedb.search.budget import SMALL_CELLS, Budget
from slidedb.search.labels import SHARED_BITS
from slidedb.search.limited import quick_depth
from slidedb.wording import function, option

_MOST_COMPLETE_CELLS = 20  # ranks must fit in 64 bits
_PART_CELLS = 12  # the blank and the tiles whose order may vary within a part


@dataclass(frozen=True)
class Resources:
    """What the user allows. None is all that there is, on this machine."""

    threads: int | None = None
    memory: int | None = None
    scheduler: Scheduler = None

    def usable_memory(self) -> int:
        return min(free_memory(), self.memory or 1 << 62)

    def require_local(self) -> None:
        if self.scheduler is not None:
            raise InputError(
                f"a search to a depth limit runs on one machine: drop {option('scheduler')}"
            )

    def budget(self, puzzle: Puzzle, labels: bool, cluster: Cluster | None) -> Budget:
        """Raises if there is too little memory even for the smallest shards."""
        job, advice = _job(puzzle, labels)
        if puzzle.size.cells > _MOST_COMPLETE_CELLS:
            raise NoRoomError(f"{job} needs more memory and disk than any machine has. {advice}")
        if cluster:
            memory = self.memory or cluster.memory or free_memory()
            threads = cluster.threads_per_worker
            budget = Budget.within(memory, puzzle, labels, threads, cluster.count)
        else:
            memory = self.usable_memory()
            budget = Budget.within(memory, puzzle, labels, thread_count(self.threads))
        if budget.memory > memory == self.memory:
            needed = f"{job} needs about {format_bytes(budget.memory)} of memory"
            raise NoRoomError(f"{needed}, and {option('memory')} allows {format_bytes(memory)}.")
        require_room(job, "memory", budget.memory, memory, advice)
        return budget


def require_disk(budget: Budget, stored: int, folder: Path, already_there: int) -> None:
    """State the plan of a large job, and refuse one that cannot fit. `stored` is its final size."""
    beside_parts = budget.scratch
    if budget.puzzle.size.cells - _PART_CELLS >= budget.fixed:
        # Each part lies in one shard, so all but the low planes go as the parts are written.
        beside_parts = min(beside_parts, (SHARED_BITS + 1) * budget.set_bytes)
    if needed := max(budget.scratch, stored + beside_parts):
        job, advice = _job(budget.puzzle, budget.labels)
        require_room(job, "disk", needed - already_there, free_disk(folder), advice)
    if budget.puzzle.size.cells > SMALL_CELLS or not budget.is_in_memory:
        scratch = format_bytes(budget.scratch) if budget.scratch else "no"
        shards = f", in {budget.shards:,} shards" * (budget.shards > 1)
        final = f" The dataset will take up to {format_bytes(stored)}." * bool(stored)
        memory = format_bytes(budget.memory)
        log.info(f"This needs about {memory} of memory and {scratch} scratch space{shards}.{final}")


@contextmanager
def explained(data: Path, name: str) -> Iterator[None]:
    """With the errors of the disk and of memory turned into ours."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NoRoomError(
                f"the disk that holds {data} is full. Free some space and run the same command: "
                "it keeps the last checkpoint and the parts already written."
            ) from None
        blocked = isinstance(error, FileExistsError | NotADirectoryError)
        reason = "a file is in the way" if blocked else error.strerror or error
        raise DatasetError(f"cannot write to {data}: {reason}") from None
    except MemoryError:
        raise NoRoomError(f"ran out of memory while working on {name}") from None


def _job(puzzle: Puzzle, labels: bool) -> tuple[str, str]:
    """How a refusal opens, and its advice."""
    command = "build" if labels else "count"
    advice = (
        f"Add {option('max_depth', quick_depth(puzzle))} to {command} only the states near the "
        f"goal, or use {function('solve')}, which needs no dataset."
    )
    return f"the puzzle has {puzzle.size.states:,} states. To {command} them all", advice
