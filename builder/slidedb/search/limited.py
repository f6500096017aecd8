"""Depth-limited searches, which refuse early what cannot fit in memory."""

from collections.abc import Callable, Iterator

from slidedb.errors import InputError
from slidedb.puzzle.board import MAX_KEY_CELLS, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.runtime.machine import require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search import sparse
from slidedb.wording import function, option

# Growth falls with depth, so a forecast from the first few layers is far too high.
_FORECAST_FROM_STATES = 200_000


def count_to_depth(
    puzzle: Puzzle, max_depth: int, workers: Workers, progress: Progress, memory: int
) -> list[int]:
    """The number of states at each distance."""
    return list(
        map(sparse.layer_size, _limited_search(puzzle, max_depth, workers, progress, memory, None))
    )


def label_to_depth(
    puzzle: Puzzle,
    max_depth: int,
    workers: Workers,
    progress: Progress,
    memory: int,
    check_rows: Callable[[int], None],
) -> sparse.SparseResult:
    """Every state with its answers. `check_rows` hears how many to expect, and may refuse."""
    layers = _limited_search(puzzle, max_depth, workers, progress, memory, check_rows)
    result = sparse.SparseResult(puzzle, list(layers))
    check_rows(sum(result.layers))
    return result


def check_size(size: Size) -> None:
    """Refuse what no machine could search."""
    if size.cells > MAX_KEY_CELLS:
        raise InputError(
            f"{size} has {size.cells:,} cells, and a search holds at most {MAX_KEY_CELLS}. "
            f"{function('check')}, `shuffle` and `solve` need no dataset."
        )


def quick_depth(puzzle: Puzzle) -> int:
    """A depth limit to suggest: one that builds in seconds."""
    narrow = puzzle.size.cells <= 16
    return {"single": 20 if narrow else 14, "multi": 12 if narrow else 7}[puzzle.metric]


def _limited_search(
    puzzle: Puzzle,
    max_depth: int,
    workers: Workers,
    progress: Progress,
    free: int,
    check_rows: Callable[[int], None] | None,
) -> Iterator[list[sparse.Run]]:
    """The layers up to the limit. Without `check_rows`, the caller keeps none of them."""
    sizes = []

    def memory(layers: list[int]) -> int:
        return sparse.search_memory(puzzle, layers, workers.count, keep=check_rows is not None)

    for layer in sparse.search(puzzle, workers):
        yield layer
        sizes.append(sparse.layer_size(layer))
        if len(sizes) > max_depth:
            return
        horizon = max_depth if sum(sizes) >= _FORECAST_FROM_STATES else len(sizes)
        expected = sparse.forecast(puzzle.size, sizes, horizon)
        if memory(expected) > free:
            fits = sum(memory(expected[:end]) <= free for end in range(2, len(expected)))
            job = f"{puzzle.size} to depth {horizon} may have {sum(expected):,} states, which"
            require_room(job, "memory", memory(expected), free, f"Try {option('max_depth', fits)}.")
        if check_rows:
            check_rows(sum(expected))
        progress("Searching", sum(sizes), sum(sparse.forecast(puzzle.size, sizes, max_depth)))
