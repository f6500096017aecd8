"""The threads or the cluster, the memory and the disk of a job, settled before any work."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from slidedb.dataset.spec import Spec
from slidedb.errors import DatasetError, InputError, NoRoomError
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import Space
from slidedb.runtime.cluster import Cluster, Scheduler
from slidedb.runtime.machine import (
    format_bytes,
    free_disk,
    free_memory,
    require_room,
    thread_count,
    usable_memory,
)
from slidedb.runtime.progress import log
from slidedb.search.budget import SMALL_CELLS, Budget
from slidedb.search.labels import SHARED_BITS
from slidedb.search.ranked import search_memory
from slidedb.search.sparse import check_size, quick_depth
from slidedb.wording import function, option

_QUIET_ARRANGEMENTS = 10_000_000  # a smaller search does not state its needs
_MOST_COMPLETE_CELLS = 20  # ranks must fit in 64 bits
_PART_CELLS = 12  # the blank and the tiles whose order may vary within a part


@dataclass(frozen=True)
class Resources:
    """What the user allows. None is all that there is, on this machine."""

    threads: int | None = None
    memory: int | None = None
    scheduler: Scheduler = None

    def usable_memory(self) -> int:
        return usable_memory(self.memory)

    def require_local(self) -> None:
        if self.scheduler is not None:
            raise InputError(
                "a search to a depth limit runs on one machine: drop " + option("scheduler")
            )

    def ranked_plan(self, puzzle: Puzzle) -> tuple[Space, int]:
        """For a search over ranks: the space, and as many threads as fit. Raises if none does."""
        memory, listing = self.usable_memory(), puzzle.bytes_per_arrangement
        space = puzzle.space(memory // listing if listing else sys.maxsize)
        if space is None:
            allowed = f" arrangements, and {format_bytes(memory)} may be used" if listing else ""
            advice = function("solve") + " needs no dataset: it searches from the board."
            raise NoRoomError(f"{puzzle.why_too_large()}{allowed}. " + advice)

        def memory_of(threads: int) -> int:
            loads = 2 * threads if puzzle.metric == "piece" else threads  # it has far more moves
            return search_memory(space.count, loads) + listing * space.count

        counts = range(thread_count(self.threads), 0, -1)
        threads = next((count for count in counts if memory_of(count) <= memory), 1)
        needed = format_bytes(memory_of(threads))
        job = f"the puzzle has {space.count:,} states. To search them all"
        self._require_allowed(job, memory_of(threads), memory)
        require_room(job, "memory", memory_of(threads), memory)
        if space.count > _QUIET_ARRANGEMENTS:
            log.info(f"This needs about {needed} of memory, for {space.count:,} states.")
        return space, threads

    def budget(self, puzzle: ClassicPuzzle, labels: bool, cluster: Cluster | None) -> Budget:
        """Raises if there is too little memory even for the smallest shards."""
        job, advice = _job(puzzle, labels)
        if puzzle.size.cells > _MOST_COMPLETE_CELLS:
            raise NoRoomError(f"{job} needs more memory and disk than any machine has. " + advice)
        if cluster:
            limits = [limit for limit in (self.memory, cluster.memory) if limit is not None]
            memory = min(limits, default=free_memory())
            threads = cluster.threads_per_worker
            budget = Budget.within(memory, puzzle, labels, threads, cluster.count)
        else:
            memory = self.usable_memory()
            budget = Budget.within(memory, puzzle, labels, thread_count(self.threads))
        self._require_allowed(job, budget.memory, memory)
        if cluster and budget.memory > memory and memory == cluster.memory:
            raise NoRoomError(
                f"{job} needs about {format_bytes(budget.memory)} of memory on each worker, and "
                f"there is room for {format_bytes(memory)} before Dask would pause one. "
                "Start the workers with a higher memory limit, or with fewer threads."
            )
        require_room(job, "memory", budget.memory, memory, advice)
        return budget

    def _require_allowed(self, job: str, needed: int, memory: int) -> None:
        """Refuse a job that does not fit, if it is the user who has set the limit."""
        if needed > memory == self.memory:
            needs = f"{job} needs about {format_bytes(needed)} of memory, and "
            raise NoRoomError(needs + option("memory") + f" allows {format_bytes(memory)}.")


def check_spec(spec: Spec, resources: Resources) -> None:
    """Refuse at once what no memory or disk would help."""
    if spec.format_version == 1:
        check_size(spec.puzzle.size)
    elif resources.scheduler is not None:
        raise InputError(
            "only the classic puzzle is searched on a cluster: drop " + option("scheduler")
        )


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
        log.info(_plan(budget, stored))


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
        reason = error.strerror or str(error)
        if isinstance(error, FileExistsError | NotADirectoryError):
            reason = "a file is in the way"
        raise DatasetError(f"cannot write to {data}: {reason}") from None
    except MemoryError:
        raise NoRoomError(f"ran out of memory while working on {name}") from None


def _plan(budget: Budget, stored: int) -> str:
    scratch = format_bytes(budget.scratch) if budget.scratch else "no"
    plan = f"This needs about {format_bytes(budget.memory)} of memory and {scratch} scratch space"
    if budget.shards > 1:
        plan += f", in {budget.shards:,} shards"
    if stored:
        plan += f". The dataset will take up to {format_bytes(stored)}"
    return plan + "."


def _job(puzzle: ClassicPuzzle, labels: bool) -> tuple[str, str]:
    """How a refusal opens, and its advice."""
    command = "build" if labels else "count"
    limit = option("max_depth", quick_depth(puzzle))
    advice = "Add " + limit + f" to {command} only the states near the goal, "
    advice += "or use " + function("solve") + ", which needs no dataset."
    return f"the puzzle has {puzzle.states:,} states. To {command} them all", advice
