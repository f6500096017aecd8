"""From a finished search over ranks to the rows of format version 2."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.dataset.manifest import STATES, UNREACHABLE_FOLDER, part_file
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.moves import Links, Words
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.columns import (
    from_choices,
    from_lists,
    from_numpy,
    from_texts,
    take,
    text_scalar,
    to_numpy,
)
from slidedb.search.ranked import Distances, batch_length

_PART_ROWS = 1 << 22
_GROUP_ROWS = 1 << 17
_STRIDE = 1 << 16  # the ranks that are counted together, to find where the parts end


class RankedRows:
    """Each part is a range of ranks, and stands alone. Those of unreachable states come last."""

    def __init__(self, puzzle: Puzzle, found: Distances, islands: Array | None) -> None:
        self._puzzle, self._found, self._space, self._islands = puzzle, found, found.space, islands
        self.layers = found.layers
        self._batch = batch_length(found.space)
        self._spans = [(STATES, span) for span in self._cut(STATES)]
        self.files = [part_file(number) for number in range(len(self._spans))]
        if islands is not None:
            spans = self._cut(UNREACHABLE_FOLDER) or [range(0)]  # an empty file has the columns
            self._spans += [(UNREACHABLE_FOLDER, span) for span in spans]
            self.files += [part_file(number, UNREACHABLE_FOLDER) for number in range(len(spans))]
        self.parts = len(self.files)

    def tables(self, part: int) -> Iterator[pa.Table]:
        """The part's row groups, with the moves as dictionaries."""
        folder, starts = self._spans[part]
        ranks = np.concatenate([np.zeros(0, int), *(self._ranks(folder, at) for at in starts)])
        for start in range(0, len(ranks), _GROUP_ROWS):
            some = ranks[start : start + _GROUP_ROWS]
            if folder == STATES:
                columns = self._columns(some)
            else:
                columns = {"board": from_numpy(self._space.keys(some)), "rank": from_numpy(some)}
            if self._islands is not None:
                columns["island"] = from_numpy(self._islands[some])
            yield pa.table(columns)

    def _ranks(self, folder: str, start: int) -> Array:
        """Those of one stride that belong in the folder."""
        is_reached = self._found.by_rank[start : start + _STRIDE] != self._found.unreached
        ranks: Array = np.flatnonzero(is_reached == (folder == STATES)) + start
        return ranks

    def _cut(self, folder: str) -> list[range]:
        """For each of its parts, where the strides start."""
        starts = range(0, self._space.count, _STRIDE)
        counts = np.array([len(self._ranks(folder, start)) for start in starts])
        rows_before = counts.cumsum() - counts
        # A part begins with the first stride that holds any row past a multiple of its length.
        _, firsts = np.unique(rows_before[counts > 0] // _PART_ROWS, return_index=True)
        borders = [*np.flatnonzero(counts)[firsts].tolist(), len(starts)]
        return [starts[first:past] for first, past in pairwise(borders)]

    def _columns(self, ranks: Array) -> dict[str, pa.Array]:
        keys, distances = self._space.keys(ranks), self._found.by_rank.take(ranks)
        rows, codes, ends = self._nearer(ranks, distances)
        boards = self._puzzle.boards_of_keys(keys).take(rows, axis=0)
        words = self._puzzle.move_words(boards, codes)
        counts = np.bincount(rows, minlength=len(ranks))
        firsts, has_parent = counts.cumsum() - counts, counts > 0
        parents, parent_moves = ranks.copy(), np.zeros(len(ranks), np.int32)
        parents[has_parent] = ends[firsts[has_parent]]
        parent_moves[has_parent] = words.chosen[firsts[has_parent]]
        lists = _joined(words, counts)
        return {
            "board": from_numpy(keys),
            "rank": from_numpy(ranks),
            "distance": from_numpy(distances.astype(np.int16)),
            "parent_move": from_choices(parent_moves, words.texts or [""], has_parent),
            "optimal_moves": from_choices(lists.chosen, lists.texts),
            "parent": from_numpy(self._space.keys(parents), has_parent),
        }

    def _nearer(self, ranks: Array, distances: Array) -> Links:
        """The moves that get nearer, by row and then in the puzzle's order."""
        found = []
        for at in range(0, len(ranks), self._batch):
            starts, codes, ends = self._space.links(ranks[at : at + self._batch])
            own = distances[at:].take(starts)
            nearer = np.flatnonzero(self._found.by_rank.take(ends) < own)
            order = nearer.take(starts.take(nearer).argsort(kind="stable"))
            found.append((starts.take(order) + at, codes.take(order), ends.take(order)))
        return Links(*map(np.concatenate, zip(*found, strict=True)))


def _joined(words: Words, counts: Array) -> Words:
    """For each row, so many of the words, in turn."""
    items = take(from_texts(words.texts), words.chosen)
    lists = pc.binary_join(from_lists(items, counts), text_scalar(" ")).dictionary_encode()
    return Words(lists.dictionary.to_pylist(), to_numpy(lists.indices))
