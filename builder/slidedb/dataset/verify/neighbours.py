"""Each row against its neighbours, through an index of the distances.

It serves any dataset, and names a fault. The sum in `edge_sum` needs no memory, and says only
whether there is one.

The keys and ranks that go into an index must have been checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from slidedb.dataset.verify.general_rules import GeneralRules, Moves
from slidedb.dataset.verify.part_rows import FAULTS_PER_CHECK, PartRows, masks, numbers
from slidedb.dataset.verify.rules import Array, Rules, boards_of, keys_of

# Gives the distances of any boards, with the `marks` of their type where it has none.
Find = Callable[[Array], Array]

DEEPEST_IN_A_BYTE = 252  # so that no distance is within one of a mark
_BATCH_ROWS = 1 << 17
_COMPARED = ("distance", "optimal_moves", "parent")
_MISLISTED = "optimal_moves is not the moves that get nearer"
_END_OF_LIST, _NEVER_LISTED = -1, -2


def distance_type(deepest: int) -> np.dtype[Any]:
    return np.dtype(np.uint8 if deepest <= DEEPEST_IN_A_BYTE else np.uint16)


def marks(kind: np.dtype[Any]) -> tuple[int, int]:
    """What stands for a state that is absent, and for one that lies elsewhere than in an index."""
    highest = int(np.iinfo(kind).max)
    return highest, highest - 1


class RankWindow:
    """A distance for each arrangement in a range of ranks."""

    def __init__(self, rules: Rules | GeneralRules, window: range, kind: np.dtype[Any]) -> None:
        self._rules = rules
        absent, elsewhere = marks(kind)
        # An entry at each end stands for all the ranks on that side of the window.
        self._before = window.start - 1
        self._distances = np.full(len(window) + 2, absent, kind)
        self._distances[[0, -1]] = elsewhere

    def add(self, part: int, file: pq.ParquetFile) -> None:
        for batch in file.iter_batches(_BATCH_ROWS, None, ["rank", "distance"], False):
            places = numbers(batch["rank"]) - self._before
            inside = slice(*places.searchsorted([1, len(self._distances) - 1]))
            self._distances[places[inside]] = numbers(batch["distance"])[inside]

    def find(self, boards: Array) -> Array:
        return self._distances.take(self._rules.ranks(boards) - self._before, mode="clip")


class PartialIndex:
    """The states in their stored order."""

    def __init__(
        self, rules: Rules | GeneralRules, part_rows: list[int], kind: np.dtype[Any]
    ) -> None:
        self._rules, self._ranked = rules, rules.is_ranked
        self._starts = np.cumsum([0, *part_rows])
        self._states = np.empty(sum(part_rows), "i8" if self._ranked else f"S{rules.cells}")
        self._distances = np.empty(sum(part_rows), kind)
        self._absent = kind.type(marks(kind)[0])

    @staticmethod
    def memory(rules: Rules | GeneralRules, rows: int, kind: np.dtype[Any]) -> int:
        return rows * (kind.itemsize + (8 if rules.is_ranked else rules.cells))

    def add(self, part: int, file: pq.ParquetFile) -> None:
        name = "rank" if self._ranked else "board"
        row = self._starts[part]
        for batch in file.iter_batches(_BATCH_ROWS, None, [name, "distance"], False):
            span = slice(row, row + len(batch))
            stored = batch[name].buffers()[-1]
            self._states[span] = np.frombuffer(stored, self._states.dtype, len(batch))
            self._distances[span] = numbers(batch["distance"])
            row = span.stop

    def find(self, boards: Array) -> Array:
        wanted = self._rules.ranks(boards) if self._ranked else keys_of(boards)
        rows = self._states.searchsorted(wanted).clip(max=len(self._states) - 1)
        found: Array = np.where(self._states[rows] == wanted, self._distances[rows], self._absent)
        return found


def check_neighbours(rows: PartRows, part_rows: list[int], deepest: int, memory: int) -> None:
    """With the smaller index. One by rank that would not fit holds a window of them at a time."""
    rules, kind = rows.rules, distance_type(deepest)
    window_length = max(1, min(rules.arrangements, memory // kind.itemsize))
    is_sparse = PartialIndex.memory(rules, sum(part_rows), kind) <= window_length * kind.itemsize
    if is_sparse or not rules.is_ranked or not rows.manifest.complete:
        _check_against(PartialIndex(rules, part_rows, kind), rows)
        return
    for start in range(0, rules.arrangements, window_length):
        if not rows.faults:
            window = range(start, min(start + window_length, rules.arrangements))
            _check_against(RankWindow(rules, window, kind), rows)


def compare(rows: PartRows, part: int, keys: Array, batch: pa.RecordBatch, find: Find) -> None:
    """Check these rows, which are sound by themselves, against all their neighbours."""
    comparison = _Comparison(rows, part, keys, batch, find)
    if isinstance(rows.rules, Rules):
        comparison.by_masks(rows.rules)
    else:
        comparison.by_names(rows.rules)


class _Comparison:
    """A batch of rows against their neighbours. The format versions differ in naming moves."""

    def __init__(
        self, rows: PartRows, part: int, keys: Array, batch: pa.RecordBatch, find: Find
    ) -> None:
        self._rows, self._part, self._keys, self._batch, self._find = rows, part, keys, batch, find
        self._boards, self._distances = boards_of(keys), numbers(batch["distance"])

    def by_masks(self, rules: Rules) -> None:
        listed = masks(rules, self._batch["optimal_moves"])
        mislisted = np.zeros(len(self._keys), bool)
        for blank, chosen in rules.by_blank(self._boards):
            own = self._distances[chosen]
            unmatched = listed[chosen].astype(np.int64)  # each move that gets nearer flips its bit
            for move, moved in rules.neighbours(self._boards.take(chosen, axis=1), blank):
                is_nearer, is_unknown = self._check_distances(chosen, own, moved)
                bit = 1 << move
                unmatched ^= np.where(is_unknown, unmatched & bit, np.where(is_nearer, bit, 0))
            mislisted[chosen] = unmatched != 0
        self._rows.check(self._part, self._keys, mislisted, _MISLISTED)

    def by_names(self, rules: GeneralRules) -> None:
        lists = _MoveLists(self._batch["optimal_moves"])
        mislisted = np.zeros(len(self._keys), bool)
        parents = np.zeros_like(self._keys)  # where each row's first listed move leads
        for moves in rules.moves(self._boards):
            chosen = moves.chosen
            own = self._distances.take(chosen)
            is_nearer, is_unknown = self._check_distances(chosen, own, moves.boards)
            is_listed, is_first = lists.tick_off(moves)
            mislisted[chosen[(is_listed != is_nearer) & ~is_unknown]] = True
            firsts = np.flatnonzero(is_first)
            parents[chosen.take(firsts)] = keys_of(moves.boards.take(firsts, axis=1))
        mislisted |= lists.have_more()
        if not self._rows.check(self._part, self._keys, mislisted, _MISLISTED):
            is_wrong = _differ(self._batch["parent"], parents, self._distances > 0)
            self._rows.check(
                self._part, self._keys, is_wrong, "parent is not where parent_move leads"
            )

    def _check_distances(self, chosen: Array, own: Array, moved: Array) -> tuple[Array, Array]:
        """Note neighbours that are missing or too far off. Say which are nearer, and unknown."""
        rows, theirs = self._rows, self._find(moved)
        absent, elsewhere = marks(theirs.dtype)
        step, is_unknown = own - theirs, theirs == elsewhere
        is_wrong = (np.abs(step) > 1) & ~is_unknown
        depth = rows.manifest.spec.max_depth
        if depth is not None:  # a neighbour of the last layer may be absent
            is_wrong &= (theirs != absent) | (own < depth)
        for at in np.flatnonzero(is_wrong)[:FAULTS_PER_CHECK]:
            other = keys_of(moved[:, [at]])[0].decode()
            if theirs[at] == absent:
                rows.fault(rows.part_of(other), "it is missing", other)
            else:
                gap = f"its distance is {own[at]}, but its neighbour {other} has {theirs[at]}"
                rows.fault(self._part, gap, self._keys[chosen[at]].decode())
        return step == 1, is_unknown


class _MoveLists:
    """Each row's list of moves, with a place in it that advances as its legal moves go by."""

    def __init__(self, column: pa.DictionaryArray) -> None:
        lists = pc.split_pattern(column.dictionary, " ")
        words = lists.flatten().dictionary_encode()
        self._numbers = {name: at for at, name in enumerate(words.dictionary.to_pylist())}
        borders = numbers(lists.offsets)
        self._words = np.insert(numbers(words.indices), borders[1:], _END_OF_LIST)
        starts = borders[:-1] + np.arange(len(lists))
        starts += numbers(pc.binary_length(column.dictionary)) == 0  # "" splits into one word
        self._starts = starts.take(numbers(column.indices))
        self._places = self._starts.copy()

    def tick_off(self, moves: Moves) -> tuple[Array, Array]:
        """Whether each move is the next in its row's list, and whether it is the first."""
        named = np.array([self._numbers.get(name, _NEVER_LISTED) for name in moves.names])
        places = self._places.take(moves.chosen)
        is_listed = self._words.take(places) == named[moves.named]
        self._places[moves.chosen] = places + is_listed
        return is_listed, is_listed & (places == self._starts.take(moves.chosen))

    def have_more(self) -> Array:
        """At the end, whether each lists a move that is illegal, doubled or out of order."""
        more: Array = self._words.take(self._places) != _END_OF_LIST
        return more


def _differ(column: pa.Array, keys: Array, is_present: Array) -> Array:
    """Whether each text is other than its key, or than null where there is none."""
    offsets = np.arange(len(keys) + 1, dtype=np.int32) * np.int32(keys.itemsize)
    buffers = [np.packbits(is_present, bitorder="little"), offsets, keys.view(np.uint8)]
    wanted = pa.Array.from_buffers(pa.string(), len(keys), list(map(pa.py_buffer, buffers)))
    if column.equals(wanted):
        return np.zeros(len(keys), bool)
    pairs = zip(column.to_pylist(), wanted.to_pylist(), strict=True)
    return np.array([stored != right for stored, right in pairs])


def _check_against(index: RankWindow | PartialIndex, rows: PartRows) -> None:
    def check(part: int, file: pq.ParquetFile) -> None:
        columns = [name for name in file.schema.names if name in _COMPARED]
        for _, keys, batch in rows.batches(part, file, columns):
            compare(rows, part, keys, batch, index.find)

    rows.each_part("Indexing", index.add)
    rows.each_part("Comparing neighbours", check)
