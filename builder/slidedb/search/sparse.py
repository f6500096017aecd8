"""Breadth-first search to a depth limit, over sorted arrays of the states found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from slidedb.errors import InputError
from slidedb.puzzle.arrays import MAX_RANK_CELLS, Array, found_at, from_keys, stack, to_keys
from slidedb.puzzle.board import MAX_KEY_CELLS, Size
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.one_blank import opposite, route
from slidedb.puzzle.ranking import rank
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.machine import require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search.rows import GROUP_ROWS, Rows, mask_type
from slidedb.wording import function, option

_NIBBLE_CELLS = 16
_PART_ROWS = 4 * GROUP_ROWS  # a part is sorted in memory
_BATCH = 1 << 15
# Growth falls with depth, so a forecast from the first few layers is far too high.
_FORECAST_FROM_STATES = 200_000


@dataclass(frozen=True)
class Run:
    """The states of one layer that share a blank cell."""

    distance: int
    blank: int
    codes: Array  # sorted
    optimal: Array

    def boards(self, size: Size) -> Iterator[Array]:
        return (_decode(batch, size.cells) for batch in _batches(self.codes))


class SparseResult:
    """A `SearchResult` that holds the states within a depth limit."""

    def __init__(self, puzzle: ClassicPuzzle, layers: list[list[Run]]) -> None:
        self.layers = [layer_size(layer) for layer in layers]
        self.parts = -(-sum(self.layers) // _PART_ROWS)
        self._cells = puzzle.size.cells
        self._runs = [run for layer in layers for run in layer]
        # A sample of the keys tells where to cut each run, so that parts are about equal.
        sample = np.sort(np.concatenate([run.codes[::64] for run in self._runs]))
        borders = sample[np.arange(1, self.parts) * len(sample) // self.parts]
        self._cuts = [[0, *run.codes.searchsorted(borders), len(run.codes)] for run in self._runs]

    def groups(self, part: int) -> Iterator[Rows]:
        spans = [
            (run, slice(cuts[part], cuts[part + 1]))
            for run, cuts in zip(self._runs, self._cuts, strict=True)
        ]
        codes = np.concatenate([run.codes[span] for run, span in spans])
        optimal = np.concatenate([run.optimal[span] for run, span in spans])
        distances = np.concatenate(
            [np.full(span.stop - span.start, run.distance, np.int16) for run, span in spans]
        )
        order = np.argsort(codes, kind="stable")  # merges the sorted runs
        for group in np.array_split(order, -(-len(order) // GROUP_ROWS)):
            batches = [_decode(batch, self._cells) for batch in _batches(codes[group])]
            keys = np.concatenate([to_keys(boards) for boards in batches])
            ranked = self._cells <= MAX_RANK_CELLS
            ranks = np.concatenate([rank(boards) for boards in batches]) if ranked else None
            yield Rows(keys, ranks, distances[group], optimal[group])


def count_to_depth(
    puzzle: ClassicPuzzle, max_depth: int, workers: Workers, progress: Progress, memory: int
) -> list[int]:
    """The number of states at each distance."""
    layers = _limited_search(puzzle, max_depth, workers, progress, memory, check_rows=None)
    return [layer_size(layer) for layer in layers]


def label_to_depth(
    puzzle: ClassicPuzzle,
    max_depth: int,
    workers: Workers,
    progress: Progress,
    memory: int,
    check_rows: Callable[[int], None],
) -> SparseResult:
    """Every state with its answers. `check_rows` hears how many to expect, and may refuse."""
    layers = _limited_search(puzzle, max_depth, workers, progress, memory, check_rows)
    result = SparseResult(puzzle, list(layers))
    check_rows(sum(result.layers))
    return result


def check_size(size: Size) -> None:
    """Refuse what no machine could search."""
    if size.cells > MAX_KEY_CELLS:
        raise InputError(
            f"{size} has {size.cells:,} cells, and a search holds at most {MAX_KEY_CELLS}. "
            + function("check")
            + ", `shuffle` and `solve` need no dataset."
        )


def quick_depth(puzzle: Puzzle) -> int:
    """A depth limit to suggest: one that builds in seconds."""
    if puzzle.size.cells <= 16:
        return 20 if puzzle.metric == "single" else 12
    return 14 if puzzle.metric == "single" else 7


def search(puzzle: ClassicPuzzle, workers: Workers) -> Iterator[list[Run]]:
    """Each layer in turn, for as long as the caller asks for more."""
    start = _encode(stack([puzzle.goal], puzzle.size))
    layer = [Run(0, puzzle.goal.blank, start, np.zeros(1, mask_type(puzzle)))]
    while layer:
        yield layer
        expand = partial(_next_run, puzzle, {run.blank: run for run in layer})
        layer = list(filter(None, workers.run(expand, range(puzzle.size.cells))))


def layer_size(layer: list[Run]) -> int:
    return sum(len(run.codes) for run in layer)


def _limited_search(
    puzzle: ClassicPuzzle,
    max_depth: int,
    workers: Workers,
    progress: Progress,
    free: int,
    check_rows: Callable[[int], None] | None,
) -> Iterator[list[Run]]:
    """The layers up to the limit. Without `check_rows`, the caller keeps none of them."""
    sizes = []

    def memory(layers: list[int]) -> int:
        return search_memory(puzzle, layers, workers.count, keep=check_rows is not None)

    for layer in search(puzzle, workers):
        yield layer
        sizes.append(layer_size(layer))
        if len(sizes) > max_depth:
            return
        horizon = max_depth if sum(sizes) >= _FORECAST_FROM_STATES else len(sizes)
        expected = forecast(puzzle.size, sizes, horizon)
        if memory(expected) > free:
            fits = sum(memory(expected[:end]) <= free for end in range(2, len(expected)))
            job = f"{puzzle.size} to depth {horizon} may have {sum(expected):,} states, which"
            advice = "Try " + option("max_depth", fits) + "."
            require_room(job, "memory", memory(expected), free, advice)
        if check_rows:
            check_rows(sum(expected))
        progress("Searching", sum(sizes), sum(forecast(puzzle.size, sizes, max_depth)))


def forecast(size: Size, layers: list[int], max_depth: int) -> list[int]:
    """The layer sizes, carried on to `max_depth` at their latest rate of growth."""
    # Growth is measured over two layers, since odd and even ones grow differently.
    growth = (layers[-1] / layers[-3]) ** 0.5 if len(layers) > 2 else 1
    sizes, left = list(layers), size.states - sum(layers)
    while len(sizes) <= max_depth and left and sizes[-1] and len(sizes) < 1000:
        sizes.append(min(left, int(sizes[-1] * growth)))
        left -= sizes[-1]
    return sizes


def search_memory(puzzle: ClassicPuzzle, layers: list[int], threads: int, keep: bool) -> int:
    """The bytes that a search needs, where all layers are kept for writing or only two."""
    cells = puzzle.size.cells
    state = (8 if cells <= _NIBBLE_CELLS else cells) + mask_type(puzzle).itemsize
    kept = sum(layers) if keep else 2 * max(layers)
    sorting = max(layers) * min(1, 4 * threads / cells)
    if keep:
        sorting = max(sorting, min(kept, threads * _PART_ROWS))
    return int(kept * state + sorting * (3 * state + 16))


def _next_run(puzzle: ClassicPuzzle, layer: dict[int, Run], blank: int) -> Run | None:
    """The states one move farther than `layer` that have their blank in this cell."""
    found, ways_back = [], []
    for bit, back in enumerate(puzzle.moves):
        cells = route(puzzle.size, blank, back)
        if not cells or cells[-1] not in layer:
            continue
        run = layer[cells[-1]]
        # Only a state's optimal moves lead to the layer before, so the others need no check there.
        way_here = 1 << puzzle.moves.index(opposite(back))
        leads_outward = (run.optimal & way_here) == 0
        for batch in _batches(run.codes[leads_outward]):
            boards = _decode(batch, puzzle.size.cells)
            boards[:, cells[1:]] = boards[:, cells[:-1]]
            boards[:, blank] = 0
            found.append(_encode(boards))
            ways_back.append(np.full(len(batch), 1 << bit, run.optimal.dtype))
    if not found:
        return None
    codes, optimal = _distinct(found, ways_back)
    if level := layer.get(blank):  # a multi-tile move can stay in its layer
        is_new = found_at(level.codes, codes) < 0
        codes, optimal = codes[is_new], optimal[is_new]
    distance = next(iter(layer.values())).distance + 1
    return Run(distance, blank, codes, optimal) if len(codes) else None


def _distinct(found: list[Array], ways_back: list[Array]) -> tuple[Array, Array]:
    """The codes, sorted and once each, with all the ways back that were found for each."""
    codes = np.concatenate(found)
    order = np.argsort(codes, kind="stable")
    codes = codes[order]
    firsts = np.flatnonzero(np.concatenate([[True], codes[1:] != codes[:-1]]))
    return codes[firsts], np.bitwise_or.reduceat(np.concatenate(ways_back)[order], firsts)


def _batches(codes: Array) -> Iterator[Array]:
    return (codes[at : at + _BATCH] for at in range(0, len(codes), _BATCH))


def _encode(boards: Array) -> Array:
    """Codes that sort as keys do. Integers sort far faster than text, so use them if they fit."""
    if boards.shape[1] > _NIBBLE_CELLS:
        return to_keys(boards)
    padded = np.zeros((len(boards), _NIBBLE_CELLS), np.uint8)
    padded[:, : boards.shape[1]] = boards
    # Each two cells become one byte, and the eight bytes one big-endian number.
    pairs = padded.view("<u2")
    packed: Array = ((pairs << 4) | (pairs >> 8)).astype(np.uint8)
    return packed.view(">u8")[:, 0].astype(np.uint64)


def _decode(codes: Array, cells: int) -> Array:
    if cells > _NIBBLE_CELLS:
        return from_keys(codes)
    pairs = codes.astype(">u8").view(np.uint8).astype("<u2")
    spread: Array = (pairs >> 4) | ((pairs & 15) << 8)
    return spread.view(np.uint8).reshape(-1, _NIBBLE_CELLS)[:, :cells]
