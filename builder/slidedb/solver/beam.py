"""Beam search: breadth first, but each layer keeps only the boards that look nearest."""

import numpy as np

from slidedb.puzzle.arrays import Array, legal_moves
from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import DIRECTIONS

_MOVES = tuple(DIRECTIONS)
_HASH_BITS = 23


def beam_path(board: Board, goal: Board, width: int, most_moves: int) -> list[str] | None:
    """A short path, or None if there is no luck. A tile is named by its goal cell."""
    size, hole = board.size, goal.blank
    legal, steps = legal_moves(size, _MOVES), np.array([-size.cols, size.cols, -1, 1])
    # For hashing, by tile and cell.
    keys = np.random.PCG64(0).random_raw((size.cells, size.cells)).view(np.int64)
    estimate = _Estimate(goal)
    homes = np.argsort(goal.cells).astype(np.int16)[np.array([board.cells])]
    blanks, scores, hashes = np.array([board.blank]), np.zeros(1, int), np.zeros(1, np.int64)
    solved = np.bitwise_xor.reduce(
        [keys[t, at] ^ keys[t, t] for at, t in enumerate(homes[0]) if t != hole]
    )
    seen, layers = np.zeros(1 << _HASH_BITS, bool), list[tuple[Array, Array]]()
    while not (hashes == solved).any():
        if len(layers) >= most_moves or not len(homes):
            return None
        parents, moves = np.nonzero(legal[blanks])
        targets = blanks[parents]
        sources = targets + steps[moves]
        tiles = homes[parents, sources]
        hashes = hashes[parents] ^ keys[tiles, sources] ^ keys[tiles, targets]
        slots = hashes & (1 << _HASH_BITS) - 1
        fresh = np.unique(slots, return_index=True)[1]
        fresh = fresh[~seen[slots[fresh]] | (hashes[fresh] == solved)]
        change = estimate.change(homes, parents[fresh], sources[fresh], targets[fresh])
        scores = scores[parents[fresh]] + change
        best = np.argsort(scores, kind="stable")[:width]
        kept, scores = fresh[best], scores[best]
        seen[slots[kept]] = True
        homes, blanks, hashes = homes[parents[kept]], sources[kept], hashes[kept]
        homes[np.arange(len(kept)), targets[kept]] = tiles[kept]
        homes[np.arange(len(kept)), blanks] = hole
        layers.append((parents[kept], moves[kept]))
    at, path = int((hashes == solved).argmax()), []
    for parents, moves in reversed(layers):
        path.append(_MOVES[moves[at]])
        at = parents[at]
    return path[::-1]


class _Estimate:
    """Manhattan distance, plus two for each pair that is reversed within its goal line."""

    def __init__(self, goal: Board) -> None:
        cells = np.arange(goal.size.cells)
        self._grid, self._hole = cells.reshape(goal.size.rows, -1), goal.blank
        self._places = np.divmod(cells, goal.size.cols)

    def change(self, homes: Array, rows: Array, sources: Array, targets: Array) -> Array:
        """What it gains as the tile of each of these rows slides from source to target."""
        tiles, total = homes[rows, sources], np.zeros(len(rows), int)
        for line_of, lines in zip(self._places, (self._grid, self._grid.T), strict=True):
            before, after = (abs(line_of[at] - line_of[tiles]) for at in (sources, targets))
            total += after - before
            crossing = np.flatnonzero(before + after == 1)  # it joins its goal line, or leaves it
            tile = tiles[crossing, None]
            cell = np.where(after == 0, targets, sources)[crossing, None]
            line = lines[line_of[tile[:, 0]]]
            others = homes[rows[crossing, None], line]
            rivals = (line_of[others] == line_of[tile]) & (others != self._hole)
            reversed_pairs = (rivals & ((others > tile) != (line > cell))).sum(axis=1)
            total[crossing] += 2 * reversed_pairs * (before - after)[crossing]
        return total
