"""One search that settles a board and all of its neighbours, where there is no table.

It goes out from the board, to every state on a path of at most `reach` moves to a goal, and then
back from the goals that it met. Any move can be undone, so that gives those states their distances.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slidedb.puzzle.arrays import Array, found_at
from slidedb.puzzle.space import TooManyStatesError, Walker
from slidedb.runtime.progress import Progress

MOST_STATES = 2_000_000
Estimate = Callable[[Array], Array]
"""Of some states' distances. It is never too high, and a move changes it by one at most."""

_SPARE_STATES = 10_000  # so many cost little, and may answer the boards that a player strays to
_BATCH = 1 << 12
_STRIDE = 2  # from one reach that is tried to the next


@dataclass(frozen=True)
class Region:
    """Some states by their tags, which are sorted. All the neighbours of an inner one are here."""

    tags: Array
    distances: Array  # -1 where no goal can be reached
    are_inner: Array

    @property
    def bytes_held(self) -> int:
        return self.tags.nbytes + self.distances.nbytes + self.are_inner.nbytes


class _Layer(NamedTuple):
    """The states that are equally far from where a search began, in the order of their tags."""

    tags: Array
    states: Array


def region_around(
    walker: Walker, board: Array, estimate: Estimate | None, progress: Progress
) -> Region:
    """The board is an inner state, and so is each on a shortest path from it."""
    start = walker.states(board[None])
    reach = math.inf if estimate is None else int(estimate(start)[0]) + 1 + _STRIDE
    while True:
        search = _Outward(walker, start, progress, estimate, reach)
        search.run()
        if search.reach > search.distance or search.reach == math.inf:
            return _back_from_goals(walker, search.layers, search.reach, progress)
        reach += _STRIDE


class _Outward:
    """Breadth-first search, which leaves out what an estimate puts beyond its reach."""

    def __init__(
        self,
        walker: Walker,
        start: Array,
        progress: Progress,
        estimate: Estimate | None,
        reach: float,
    ) -> None:
        self._walker, self._progress, self._estimate = walker, progress, estimate
        self.layers = [_Layer(walker.tags(start), start)]
        self.reach = reach
        self.distance = math.inf  # of the nearest goal that it has met
        self._held, self._is_whole = 1, True

    def run(self) -> None:
        """Afterwards, `layers` holds every path to a goal that has at most `reach` moves."""
        while len(self.layers[-1].tags):
            depth = len(self.layers) - 1
            if self._walker.are_goals(self.layers[-1].states).any():
                self.distance = min(self.distance, depth)
            if depth >= self.distance and self._held > _SPARE_STATES:
                if depth == self.distance:  # a neighbour may be just as far, and no nearer
                    self._grow(only_goals=True)
                self.reach = min(self.reach, len(self.layers) - 1)
                return
            self._grow(only_goals=False)
        if self._is_whole:
            self.reach = math.inf

    def _grow(self, only_goals: bool) -> None:
        pieces, held = [], self._held
        for piece in self._new_states():
            kept = self._walker.are_goals(piece.states) if only_goals else self._in_reach(piece)
            pieces.append(_Layer(piece.tags[kept], piece.states[kept]))
            held += len(pieces[-1].tags)
            if held > 2 * MOST_STATES:  # many are there twice
                raise TooManyStatesError
            self._progress("Searching", self._held, None)
        self.layers.append(_merged(pieces))
        self._held += len(self.layers[-1].tags)
        if self._held > MOST_STATES:
            raise TooManyStatesError

    def _new_states(self) -> Iterator[_Layer]:
        """Any move can be undone, so an old state is in one of the last two layers."""
        latest = self.layers[-1].states
        for at in range(0, len(latest), _BATCH):
            starts, codes, ends = self._walker.links(latest[at : at + _BATCH])
            tags, firsts = np.unique(ends, return_index=True)
            for layer in self.layers[-2:]:
                is_new = found_at(layer.tags, tags) < 0
                tags, firsts = tags[is_new], firsts[is_new]
            yield _Layer(tags, self._walker.after(latest[starts[firsts] + at], codes[firsts]))

    def _in_reach(self, piece: _Layer) -> Array | slice:
        if self._estimate is None:
            return slice(None)
        kept: Array = len(self.layers) + self._estimate(piece.states) <= self.reach
        self._is_whole &= bool(kept.all())
        return kept


def _merged(pieces: list[_Layer]) -> _Layer:
    tags, states = map(np.concatenate, zip(*pieces, strict=True))
    tags, firsts = np.unique(tags, return_index=True)
    return _Layer(tags, states[firsts])


def _back_from_goals(
    walker: Walker, layers: list[_Layer], reach: float, progress: Progress
) -> Region:
    tags, states = map(np.concatenate, zip(*layers, strict=True))
    depths = np.arange(len(layers), dtype=np.int32).repeat([len(layer.tags) for layer in layers])
    order = tags.argsort(kind="stable")
    tags, states, depths = tags[order], states[order], depths[order]
    distances = np.full(len(tags), -1, np.int32)
    latest, distance = np.flatnonzero(walker.are_goals(states)), 0
    if not len(latest):  # in the whole of the board's island
        return Region(tags, distances, np.ones(len(tags), bool))
    # A neighbour of an inner state that is on no path within reach must be one move farther.
    rim: list[tuple[Array, Array]] = []
    distances[latest] = 0
    while len(latest):
        found = []
        for at in range(0, len(latest), _BATCH):
            some = latest[at : at + _BATCH]
            starts, _, ends = walker.links(states[some])
            places = found_at(tags, ends)
            is_within = (places >= 0) & (depths[places] + distance < reach)
            found.append(np.unique(places[is_within & (distances[places] < 0)]))
            distances[found[-1]] = distance + 1
            outside = np.unique(ends[~is_within & (depths[some[starts]] + distance < reach)])
            rim.append((outside, np.full(len(outside), distance + 1, np.int32)))
            progress("Searching", len(tags), None)
        latest, distance = np.concatenate(found), distance + 1
    known = distances >= 0
    are_inner = depths[known] + distances[known] < reach
    return _with_rim(Region(tags[known], distances[known], are_inner), rim)


def _with_rim(core: Region, rim: list[tuple[Array, Array]]) -> Region:
    """The rim has tags and distances, nearest first. A state keeps the first that it is given."""
    tags, distances = map(np.concatenate, zip((core.tags, core.distances), *rim, strict=True))
    are_inner = np.pad(core.are_inner, (0, len(tags) - len(core.tags)))
    tags, firsts = np.unique(tags, return_index=True)
    return Region(tags, distances[firsts], are_inner[firsts])
