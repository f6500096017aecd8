"""Breadth-first search from one board to the nearest goals, where there is no table.

It visits only the board's own island, and no more of it than lies as near as a goal.
"""

import math
import time

import numpy as np

from slidedb.errors import NoRoomError
from slidedb.puzzle.arrays import Array, found_at
from slidedb.puzzle.moves import Links, Paths
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import Walker

_BATCH = 1 << 16


def paths_from(
    puzzle: Puzzle,
    board: Array,
    listed_paths: int | None = None,
    ceiling: float = math.inf,
    seconds: float = math.inf,
) -> Paths:
    """The first shortest path, or with `listed_paths` so many of them and their count."""
    walker, deadline = puzzle.walker(), time.monotonic() + seconds
    states = walker.states(board[None])
    tags = before = walker.tags(states)
    layers: list[Links] = []  # between places in one layer and the next
    visited = 1
    while not (at_goal := walker.are_goals(states)).any():
        bound = len(layers) + 1
        if bound > ceiling or time.monotonic() > deadline:
            return Paths([], 0, bound)
        if visited > walker.most_states:
            return Paths([], 0, bound, obstacle=_too_large(puzzle, visited, bound))
        starts, codes, ends = _outward(walker, states, np.sort(np.concatenate([before, tags])))
        if not len(ends):
            return Paths([], 0, bound, is_unreachable=True)
        before = tags
        tags, firsts, ends = np.unique(ends, return_index=True, return_inverse=True)
        states = walker.after(states[starts[firsts]], codes[firsts])
        layers.append(Links(starts.astype(np.int32), codes, ends.astype(np.int32)))
        visited += len(tags)
    useful = _leading_to(layers, at_goal)
    if listed_paths:
        return Paths.through(useful, listed_paths)
    path, place = [], 0
    for starts, codes, ends in useful:
        first = (starts == place).argmax()
        path.append(int(codes[first]))
        place = ends[first]
    return Paths([path], 1, len(path))


def _outward(walker: Walker, states: Array, known: Array) -> Links:
    """The moves to new states. Any move can be undone, so an old one is in the last two layers."""
    pieces = []
    for at in range(0, len(states), _BATCH):
        starts, codes, ends = walker.links(states[at : at + _BATCH])
        is_new = found_at(known, ends) < 0
        pieces.append((starts[is_new] + at, codes[is_new], ends[is_new]))
    return Links(*map(np.concatenate, zip(*pieces, strict=True)))


def _leading_to(layers: list[Links], wanted: Array) -> list[Links]:
    """Only the links that lead on to a wanted state of the last layer."""
    useful = []
    for links in reversed(layers):
        kept = wanted.take(links.ends, mode="clip")
        useful.append(Links(*(column[kept] for column in links)))
        wanted = np.zeros(links.starts.max() + 2, bool)  # the last stands for all that follow
        wanted[useful[-1].starts] = True
    return useful[::-1]


def _too_large(puzzle: Puzzle, visited: int, bound: int) -> NoRoomError:
    whole = f" of {puzzle.arrangements:,}" if puzzle.arrangements else ""
    return NoRoomError(
        f"the search stopped at its limit, with {visited:,} states{whole} visited and no goal "
        f"within {bound - 1} moves."
    )
