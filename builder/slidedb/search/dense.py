"""Breadth-first search over every state, one bit a state."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import DIRECTIONS, move_length, route
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search import sparse
from slidedb.search.bitsets import BitSets, Sources
from slidedb.search.packing import Packing

_LISTED_SHARE = 6000  # listing a layer with this share of all states costs about one pass


@dataclass(frozen=True)
class Planes:
    """Every state's answers as bit sets in rank order: one set for each bit, lowest first."""

    layers: list[int]
    distance: list[Array]
    optimal: list[Array]  # one for each of `Puzzle.moves`


def count_layers(puzzle: Puzzle, workers: Workers, progress: Progress) -> list[int]:
    """The number of states at each distance."""
    upright = _upright(puzzle)
    return _search(BitSets(upright.goal, workers), upright, progress, lambda depth, seen: None)


def count_memory(puzzle: Puzzle) -> int:
    """The bytes that `count_layers` needs."""
    packing = Packing(_upright(puzzle).size)
    sets = 1 if puzzle.metric == "single" else 2
    cells = sets * puzzle.size.cells + packing.size.cols
    listed = 100 * puzzle.size.states // _LISTED_SHARE
    return cells * packing.cell_bytes + packing.table_bytes() + listed


def label_states(puzzle: Puzzle, workers: Workers, progress: Progress) -> Planes:
    """Every state's distance and optimal moves."""
    sets = BitSets(puzzle.goal, workers)
    planes: list[Array] = []

    # One bit of a Gray code changes from each depth to the next, so a layer costs one XOR.
    def flip_unseen(depth: int, seen: Array) -> None:
        bit = (depth & -depth).bit_length() - 1
        if bit == len(planes):
            planes.append(sets.packing.empty_set())
        sets.combine(np.bitwise_xor, planes[bit], seen)

    layers = _search(sets, puzzle, progress, flip_unseen)
    # That flipped the seen states. It is the unseen that should flip: the same but for a constant.
    last = len(layers) - 1
    for bit in reversed(range(len(planes))):
        if (last ^ last >> 1) >> bit & 1:
            np.invert(planes[bit], out=planes[bit])
        if bit + 1 < len(planes):
            planes[bit] ^= planes[bit + 1]  # from Gray code to binary
    optimal = list(_optimal_moves(sets, puzzle, planes[0], planes[1]))
    for plane in planes + optimal:
        sets.to_rank_order(plane)
    return Planes(layers, planes, optimal)


def label_memory(puzzle: Puzzle) -> int:
    """The bytes that `label_states` needs."""
    packing = Packing(puzzle.size)
    sets = 7 + len(puzzle.moves) + 4  # distance bits, moves, and sets in transit
    return sets * puzzle.size.cells * packing.cell_bytes + packing.table_bytes()


def _search(
    sets: BitSets, puzzle: Puzzle, progress: Progress, before_layer: Callable[[int, Array], None]
) -> list[int]:
    size, seen = puzzle.size, sets.packing.empty_set()
    layers: list[int] = []
    # A pass over the bits costs the same however few are set, so small layers are listed instead.
    with Workers(1) as workers:
        for runs in sparse.search(puzzle, workers):
            if layers:
                before_layer(len(layers), seen)
            for run in runs:
                for boards in run.boards(size):
                    sets.packing.add(seen, boards, run.blank)
            layers.append(sparse.layer_size(runs))
            if layers[-1] > size.states // _LISTED_SHARE:
                break
    if puzzle.metric == "single":
        totals = _single_layers(sets, puzzle, seen, tuple(layers))
    else:
        totals = _multi_layers(sets, puzzle, seen)
    while sum(layers) < size.states:
        before_layer(len(layers), seen)
        layers.append(next(totals) - sum(layers))
        assert layers[-1] > 0, "the search lost states"
        progress("Searching", sum(layers), size.states)
    return layers


def _single_layers(
    sets: BitSets, puzzle: Puzzle, seen: Array, layers: tuple[int, ...]
) -> Iterator[int]:
    """Grow `seen` by one layer at each step, and yield its size.

    A move changes the colour of the blank's cell on a chessboard. So a layer reads one colour and
    writes the other, and needs no frontier.
    """
    size = puzzle.size
    colours = [sum(divmod(cell, size.cols)) % 2 for cell in range(size.cells)]
    steps = [_neighbours(size, direction) for direction in DIRECTIONS]
    other_colour = sum(layers[::-2])
    for depth in count(len(layers)):
        sources = {
            cell: [source for step in steps for source in step.get(cell, ())]
            for cell in range(size.cells)
            if colours[cell] == (colours[puzzle.goal.blank] + depth) % 2
        }
        sets.pull(seen, seen, sources)
        this_colour = sets.count(seen, list(sources))
        yield this_colour + other_colour
        other_colour = this_colour


def _multi_layers(sets: BitSets, puzzle: Puzzle, seen: Array) -> Iterator[int]:
    """Likewise, where one move takes the blank anywhere along its row or its column."""
    size = puzzle.size
    rows = [range(row * size.cols, (row + 1) * size.cols) for row in range(size.rows)]
    columns = [range(col, size.cells, size.cols) for col in range(size.cols)]
    sideways = sets.packing.empty_set()
    while True:
        np.copyto(sideways, seen)
        for states, lines in ((seen, rows), (sideways, columns)):
            # A sweep there and back leaves each line with the states of all the lines.
            there = list(zip(lines[1:], lines, strict=False))
            for targets, cells in there + [pair[::-1] for pair in reversed(there)]:
                sets.pull(states, states, {t: [c] for t, c in zip(targets, cells, strict=True)})
        sets.combine(np.bitwise_or, seen, sideways)
        yield sets.count(seen, range(size.cells))


def _optimal_moves(sets: BitSets, puzzle: Puzzle, ones: Array, twos: Array) -> Iterator[Array]:
    """For each move, the states that it brings nearer, from the two low bits of the distance.

    Neighbours' distances differ by at most one, so two bits tell which way.
    """
    size = puzzle.size
    ahead = [ones, twos]  # the low bits of the state that the move leads to
    for move in puzzle.moves:
        if move_length(move) == 1:
            ahead = [ones, twos]
        for bit, plane in enumerate(ahead):
            ahead[bit] = sets.packing.empty_set()
            sets.pull(ahead[bit], plane, _neighbours(size, move[0]))
        nearer = sets.packing.empty_set()
        for cell in range(size.cells):
            if route(size, cell, move):
                changed = ones[cell] ^ ahead[0][cell]
                nearer[cell] = changed & (ones[cell] ^ twos[cell] ^ ahead[1][cell])
        yield nearer


def _neighbours(size: Size, direction: str) -> Sources:
    routes = (route(size, cell, direction) for cell in range(size.cells))
    return {cells[0]: cells[1:] for cells in routes if cells}


def _upright(puzzle: Puzzle) -> Puzzle:
    """The puzzle, transposed if it is wide: the counts are the same, and tall boards pack best."""
    goal = puzzle.goal
    if goal.size.cols <= goal.size.rows:
        return puzzle
    cells = tuple(tile for column in zip(*goal.rows, strict=True) for tile in column)
    return Puzzle(Board(Size(goal.size.cols, goal.size.rows), cells), puzzle.metric)
