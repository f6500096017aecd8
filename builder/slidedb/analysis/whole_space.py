"""Questions about every state of a puzzle: going through them all, and how far walks get."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from slidedb.answers.dealing import random_walks
from slidedb.dataset.catalog import MAX_SHORT_JOB_CELLS, Catalog, is_short_job
from slidedb.dataset.read.memory import fits_in_memory, memory_table
from slidedb.dataset.read.table import Table
from slidedb.errors import BeyondDepthError, InputError, MissingDatasetError
from slidedb.puzzle.arrays import Array, random_source
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle

_SLICE = 1 << 16  # small enough for the cache
_SAMPLED_WALKS = 2000


def complete_table(catalog: Catalog, puzzle: Puzzle, purpose: str) -> Table:
    """The table of every state. One with a depth limit is never taken for it."""
    if not catalog.only and fits_in_memory(puzzle):
        return memory_table(puzzle)
    table = catalog.find(puzzle)
    if table and table.depth_limit is None:
        return table
    if table and catalog.only:
        raise BeyondDepthError(
            f"{purpose} needs every state, and the dataset covers only those within "
            f"{table.depth_limit} moves of the goal"
        )
    if isinstance(puzzle, ClassicPuzzle) and not is_short_job(puzzle):
        raise InputError(
            f"{purpose} needs every state, and {puzzle.size} has too many: "
            f"choose a size of at most {MAX_SHORT_JOB_CELLS} cells"
        )
    raise MissingDatasetError(f"{purpose} needs a complete dataset. " + catalog.advice(puzzle))


def slices(table: Table) -> Iterator[tuple[Array, Array]]:
    """The boards and distances of all states, a few at a time."""
    for batch in table.scan(lambda states: states):
        for start in range(0, len(batch.ranks), _SLICE):
            rows = slice(start, start + _SLICE)
            yield batch.boards(rows), batch.distances[rows]


@dataclass(frozen=True)
class Reach:
    """The mean and standard deviation of the distance after 0, 1, 2... moves."""

    means: Array
    deviations: Array
    sampled: int | None  # the number of walks, or None where the figures are exact


def reach(table: Table, steps: int, undoing: bool) -> Reach:
    """Each move is drawn evenly from the legal ones, less the way back unless `undoing`."""
    if table.depth_limit is None and fits_in_memory(table.puzzle):
        means, squares = np.array([(0, 0), *_exact_moments(table, steps, undoing)]).T
        return Reach(means, np.sqrt((squares - means**2).clip(0)), None)
    boards = np.concatenate(list(sample_walks(table.puzzle, _SAMPLED_WALKS, steps, undoing)))
    distances = table.distances(boards).reshape(steps + 1, -1)
    return Reach(distances.mean(axis=1), distances.std(axis=1), _SAMPLED_WALKS)


def _exact_moments(table: Table, steps: int, undoing: bool) -> Iterator[tuple[float, float]]:
    """After each move, the mean of the distance and of its square.

    It pushes the probability of every state, and of the move that led to it, along the moves.
    Arrays of two dimensions are by turn and state.
    """
    distances, neighbours = _graph(table)
    squares = distances**2
    legal = neighbours != np.arange(len(distances))
    undoers = _undoers(neighbours)
    choices = legal.sum(axis=0)
    may_undo = undoing | (choices == 1)  # a dead end leaves no other way
    barred = np.where(may_undo, 0.0, 1.0)
    onward = legal / np.where(may_undo, choices.clip(1), choices - 1)  # each move's share

    is_goal = distances == 0
    leaving = legal * (is_goal / is_goal.sum() / choices.clip(1))  # by the move about to be made
    for _ in range(steps):
        arrived = leaving.take(undoers, mode="clip")  # by the move that leads back
        arrived *= legal
        chances = arrived.sum(axis=0)
        yield np.einsum("i,i", chances, distances), np.einsum("i,i", chances, squares)
        # A move is open to all that arrived, but for those whose way back it is.
        arrived *= barred
        np.subtract(chances, arrived, out=leaving)
        leaving *= onward


def _graph(table: Table) -> tuple[Array, Array]:
    """Each state's distance, and by turn and state its neighbour, or itself where it has none."""
    states = np.arange(sum(table.layers))
    distances = np.zeros(len(states))
    neighbours = states[None].copy()
    for boards, found in slices(table):
        numbers = table.numbers(boards)
        distances[numbers] = found
        around = table.neighbours(boards, numbers)
        while len(neighbours) < len(around):  # these boards have more moves than any before
            neighbours = np.vstack([neighbours, states])
        neighbours[: len(around), numbers] = around
    return distances, neighbours


def _undoers(neighbours: Array) -> Array:
    """For each move, the one that undoes it, as a place in the flattened `neighbours`."""
    states = np.arange(neighbours.shape[1])
    turns_back = np.zeros_like(neighbours)
    for turn, ends in enumerate(neighbours):
        for back, returns in enumerate(neighbours):
            turns_back[turn, returns[ends] == states] = back
    places: Array = turns_back * len(states) + neighbours
    return places


def sample_walks(puzzle: Puzzle, count: int, steps: int, undoing: bool) -> Iterator[Array]:
    """The boards of so many walks from the goals, after 0, 1, 2... moves. They never vary."""
    goals = puzzle.goal_boards()
    starts = goals[np.arange(count) % len(goals)]
    return islice(random_walks(puzzle, starts, random_source(0), undoing), steps + 1)
