"""Which moves are worth making after which: a table that keeps a search off its own tracks.

A sequence is *needless* if a shorter one, or one as long but earlier in order, does the same. The
first shortest path has none in it. This is Taylor and Korf's pruning of duplicate nodes (1993).
"""

from functools import lru_cache

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.one_blank import all_moves, move_code, route
from slidedb.solver.walk import ARC_FIELD

_Track = tuple[int, ...]  # the cells where the blank starts and stops
_Ways = list[list[tuple[int, range]]]  # by cell: each move's code, and the cells that it visits


@lru_cache(maxsize=256)
def every_path_arcs(size: Size, metric: Metric) -> Array:
    """Two moves are needless only if fewer do the same, so these keep every shortest path."""
    return pruned_arcs(size, metric, 2)


def pruned_arcs(size: Size, metric: Metric, longest: int) -> Array:
    """As `Walk` has them, for needless sequences up to so long. A board's history is its blank."""
    ways = _ways(size, metric)
    needless = _needless(ways, longest)
    starts = {track[:length] for track in needless for length in range(1, len(track))}
    histories = {track: at for at, track in enumerate(sorted(starts, key=lambda t: (len(t), t)))}
    arcs = np.full((len(histories), max(map(len, ways)) + 1), -1, np.int64)
    for track, history in histories.items():
        onward = []
        for code, visited in reversed(ways[track[-1]]):
            endings = _endings((*track, visited[-1]))
            if needless.isdisjoint(endings):
                following = next(histories[ending] for ending in endings if ending in histories)
                onward.append((following << ARC_FIELD | visited[-1]) << ARC_FIELD | code)
        arcs[history, : len(onward)] = onward
    arcs.flags.writeable = False  # like those from the cache, so that one compiled kernel serves
    return arcs


def _ways(size: Size, metric: Metric) -> _Ways:
    moves = all_moves(size, metric)
    return [
        [(move_code(move), visited) for move in moves if (visited := route(size, cell, move))]
        for cell in range(size.cells)
    ]


def _needless(ways: _Ways, longest: int) -> set[_Track]:
    """Breadth first from each cell of the blank, in order, with every tile named by its start."""
    unmoved = bytes(range(len(ways)))
    layer: list[tuple[_Track, bytes]] = [((cell,), unmoved) for cell in range(len(ways))]
    seen = {(track[0], board) for track, board in layer}
    needless: set[_Track] = set()
    for _ in range(longest):
        before, layer = layer, []
        for track, board in before:
            for _code, visited in ways[track[-1]]:
                longer = (*track, visited[-1])
                if not needless.isdisjoint(_endings(longer)):
                    continue
                after = _slid(board, visited)
                if (track[0], after) in seen:
                    needless.add(longer)
                else:
                    seen.add((track[0], after))
                    layer.append((longer, after))
    return needless


def _slid(board: bytes, visited: range) -> bytes:
    cells = bytearray(board)
    for cell, following in zip(visited, [*visited[1:], visited[0]], strict=True):
        cells[cell] = board[following]
    return bytes(cells)


def _endings(track: _Track) -> list[_Track]:
    """The longest first."""
    return [track[start:] for start in range(len(track))]
