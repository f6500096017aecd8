"""How far from the goal a random walk gets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slidedb.analysis.whole_space import slices
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS
from slidedb.puzzle.arrays import Array, blanks, legal_moves, make_moves, stack
from slidedb.puzzle.moves import opposite
from slidedb.puzzle.numbering import neighbour_numbers, state_numbers
from slidedb.puzzle.shuffles import random_source

_SAMPLED_WALKS = 2000


@dataclass(frozen=True)
class Reach:
    """The mean and standard deviation of the distance after 0, 1, 2... moves."""

    means: Array
    deviations: Array
    sampled: int | None  # the number of walks, or None where the figures are exact


def reach(table: DistanceTable, steps: int, undoing: bool) -> Reach:
    """Each move is drawn evenly from the legal ones, less the way back unless `undoing`."""
    if table.depth_limit is None and table.puzzle.size.cells <= MAX_MEMORY_CELLS:
        means, squares = np.array([(0, 0), *_exact_moments(table, steps, undoing)]).T
        return Reach(means, np.sqrt((squares - means**2).clip(0)), None)
    boards = np.concatenate(list(_sampled_boards(table, steps, undoing)))
    distances = table.distances(boards).reshape(steps + 1, -1)
    return Reach(distances.mean(axis=1), distances.std(axis=1), _SAMPLED_WALKS)


def _exact_moments(
    table: DistanceTable, steps: int, undoing: bool
) -> Iterator[tuple[float, float]]:
    """Push the probability of every state, and of the move that led to it, along the moves."""
    size, moves = table.puzzle.size, table.puzzle.moves
    distances = np.zeros(size.states)
    neighbours = np.zeros((len(moves), size.states), np.intp)
    for boards, found in slices(table):
        states = state_numbers(boards)
        distances[states] = found
        neighbours[:, states] = neighbour_numbers(boards, states, table.puzzle)
    legal = neighbours != np.arange(size.states)
    choices, squares = legal.sum(axis=0), distances**2
    opposites = [moves.index(opposite(move)) for move in moves]
    leaving = legal * ((distances == 0) / choices)  # by the move about to be made
    onward = legal / (choices if undoing else choices - 1)
    arrived = np.zeros_like(leaving)  # by the move that leads back
    for _ in range(steps):
        for back, move in enumerate(opposites):
            leaving[move].take(neighbours[back], out=arrived[back], mode="clip")
        arrived *= legal
        chances = arrived.sum(axis=0)
        yield np.einsum("i,i", chances, distances), np.einsum("i,i", chances, squares)
        np.subtract(chances, 0 if undoing else arrived, out=leaving)
        leaving *= onward


def _sampled_boards(table: DistanceTable, steps: int, undoing: bool) -> Iterator[Array]:
    size, moves, source = table.puzzle.size, table.puzzle.moves, random_source(0)
    opposites = np.array([moves.index(opposite(move)) for move in moves])
    boards, chosen = stack([table.puzzle.goal], size).repeat(_SAMPLED_WALKS, axis=0), None
    yield boards
    for _ in range(steps):
        allowed = legal_moves(size, moves)[blanks(boards)]
        if chosen is not None and not undoing:
            allowed[np.arange(len(boards)), opposites[chosen]] = False
        chosen = (source.random_raw(allowed.shape) * allowed).argmax(axis=1)
        boards = make_moves(boards, size, moves, chosen)
        yield boards
