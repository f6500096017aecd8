"""The rules of blocks and cars, written a second time from the description of the format."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from slidedb.dataset.verify.block_keys import EMPTY, LETTERS, WALL, KeyIndex, Kind, Sweep, bits_of
from slidedb.dataset.verify.general_rules import GeneralRules, Moves
from slidedb.dataset.verify.rules import HEADINGS, Array, boards_of

_MARKS = LETTERS + bytes([EMPTY, WALL])
_NUMBER_OF_MARK = np.zeros(256, np.uint8)
_NUMBER_OF_MARK[list(_MARKS)] = range(len(_MARKS))
_MARK_OF_NUMBER = _MARKS.ljust(256)
_EMPTY_NUMBER = np.uint8(_MARKS.index(EMPTY))
_REVERSES = {"U": "D", "D": "U", "L": "R", "R": "L"}
_ONE = np.uint64(1)

Shift = tuple[int, int]  # down and right


class _Arrival(NamedTuple):
    """The boards on which a piece gets somewhere by one route."""

    route: str
    chosen: Array
    places: Array  # the cells that it then covers, as bits


class BlockRules(GeneralRules):
    """`goal` and `pieces` are keys, as in the manifest. A rank is a place in the list of `keys`."""

    def __init__(self, cols: int, goal: str, pieces: str, metric: str, are_cars: bool) -> None:
        self.cells, self._cols, self._are_cars = len(pieces), cols, are_cars
        self._goal, self._pieces, self._goes_on = goal.encode(), pieces.encode(), metric == "piece"
        self._bare = _without_pieces(self._pieces)
        self._shown, self._all = _cells_by_letter(self._goal), _cells_by_letter(self._pieces)
        edges = {  # by heading: the cells from which it leaves the board
            "U": range(cols),
            "D": range(self.cells - cols, self.cells),
            "L": range(0, self.cells, cols),
            "R": range(cols - 1, self.cells, cols),
        }
        self._edges = {heading: np.uint64(bits_of(list(edge))) for heading, edge in edges.items()}

    @property
    def is_a_puzzle(self) -> bool:
        """Whether `pieces` is lettered as a key, and the goal shows the first of them in places."""
        shown = list(self._shown)
        in_order = shown + [letter for letter in self._all if letter not in shown]
        return (
            bool(shown)
            and bytes(in_order) == LETTERS[: len(self._all)]
            and _without_pieces(self._goal) == self._bare
            and all(tuple(self._shown[at]) in self._places(self._all[at]) for at in shown)
        )

    @cached_property
    def arrangements(self) -> int:  # type: ignore[override]
        return self._sweep.count

    @cached_property
    def goals(self) -> int:  # type: ignore[override]
        return int(self.are_goals(self.keys.view(np.uint8).reshape(-1, self.cells).T).sum())

    @property
    def keys(self) -> Array:
        """Of all arrangements, by rank."""
        return self._listing[0]

    def are_boards(self, boards: Array) -> Array:
        listed = self.keys.take(self.ranks(boards))
        valid: Array = (boards_of(listed) == boards).all(axis=0)
        return valid

    def are_goals(self, boards: Array) -> Array:
        matches = np.ones(boards.shape[1], bool)
        for letter, cells in self._shown.items():
            for cell in cells:
                matches &= boards[cell] == letter
        return matches

    def ranks(self, boards: Array) -> Array:
        return self._listing[1].ranks(boards)

    def moves(self, boards: Array) -> Iterator[Moves]:
        return self._moves(boards, "UDLR", self._goes_on)

    def steps(self, boards: Array) -> Iterator[Moves]:
        """Those by one cell, down or right. With their reverses, they join what any moves join."""
        return self._moves(boards, "DR", goes_on=False)

    @cached_property
    def _listing(self) -> tuple[Array, KeyIndex]:
        keys = self._sweep.keys()
        return keys, KeyIndex(keys)

    @cached_property
    def _sweep(self) -> Sweep:
        counts = Counter(
            (self._places(cells), letter if letter in self._shown else None)
            for letter, cells in self._all.items()
        )
        kinds = [
            Kind({cells[0]: list(cells) for cells in places}, count, letter)
            for (places, letter), count in counts.items()
        ]
        return Sweep(self._bare, kinds)

    def _places(self, cells: list[int]) -> tuple[tuple[int, ...], ...]:
        """Where the piece on these cells fits on the bare board. A car keeps to its lane."""
        height, width = self.cells // self._cols, self._cols
        rows, cols = np.divmod(cells, width)
        downs = range(-rows.min(), height - rows.max())
        rights = range(-cols.min(), width - cols.max())
        if self._are_cars and rows.min() == rows.max():
            downs = range(1)
        elif self._are_cars:
            rights = range(1)
        strides = (down * width + right for down, right in product(downs, rights))
        shifted = (tuple(cell + stride for cell in cells) for stride in strides)
        return tuple(place for place in shifted if all(self._bare[at] == EMPTY for at in place))

    def _moves(self, boards: Array, headings: str, goes_on: bool) -> Iterator[Moves]:
        numbered, each = _NUMBER_OF_MARK.take(boards), np.arange(boards.shape[1])
        letters = LETTERS[: len(self._all)].decode()
        covers = np.stack([_bits_where(numbered == number) for number in range(len(letters))])
        firsts = np.bitwise_count(_lowest_bits(covers) - _ONE)  # by piece and board: a cell
        empty = _bits_where(numbered == _EMPTY_NUMBER)
        for movers in firsts.argsort(axis=0):  # on each board the first piece, then the second...
            places, numbers = covers[movers, each], movers.astype(np.uint8)
            reached = self._reach(places, places | empty, headings, goes_on)
            for shift in sorted(reached, key=_order_of_shift):
                routes, groups, arrived = zip(*reached[shift], strict=True)
                chosen = np.concatenate(groups)
                names = [f"{letter}:{route}" for route in routes for letter in letters]
                by_route = np.arange(len(routes)).repeat(list(map(len, groups)))
                before, own = numbered.take(chosen, axis=1), numbers.take(chosen)
                after = self._moved(
                    before, firsts.take(chosen, axis=1), own, np.concatenate(arrived)
                )
                yield Moves(chosen, names, by_route * len(letters) + own, after)

    def _reach(
        self, places: Array, room: Array, headings: str, goes_on: bool
    ) -> dict[Shift, list[_Arrival]]:
        """Routes are tried shortest first and then in U, D, L, R, each on all boards at once."""
        reached: dict[Shift, list[_Arrival]] = defaultdict(list)
        visited = _lowest_bits(places)  # by board: where the piece's first cell has been
        queue = deque([((0, 0), _Arrival("", np.arange(len(places)), places))])
        while queue:
            shift, last = queue.popleft()
            blocked, seen = ~room.take(last.chosen), visited.take(last.chosen)
            for heading, down, right in HEADINGS:
                if heading not in headings or last.route.endswith(_REVERSES[heading]):
                    continue
                ahead, fits = self._step(last.places, heading, down * self._cols + right)
                first = _lowest_bits(ahead)
                fits &= ahead & blocked | first & seen == 0
                going = np.flatnonzero(fits)
                if not len(going):
                    continue
                arrival = _Arrival(last.route + heading, last.chosen.take(going), ahead.take(going))
                visited[arrival.chosen] |= first.take(going)
                further = shift[0] + down, shift[1] + right
                reached[further].append(arrival)
                if goes_on:
                    queue.append((further, arrival))
        return reached

    def _step(self, places: Array, heading: str, stride: int) -> tuple[Array, Array]:
        """The pieces one cell on, and whether each may go there on a bare board with no walls."""
        may_go = places & self._edges[heading] == 0
        if self._are_cars:
            lies_across = places & (places >> _ONE) != 0
            may_go &= lies_across == (heading in "LR")
        distance = np.uint64(abs(stride))
        return (places << distance if stride > 0 else places >> distance), may_go

    def _moved(self, numbered: Array, firsts: Array, old: Array, places: Array) -> Array:
        """The keys, in which a piece that the goal does not show may have passed others.

        Cells change by sums that wrap round, which is far quicker than picking them out.
        """
        shown, first = len(self._shown), np.bitwise_count(_lowest_bits(places) - _ONE)
        unshown = np.arange(shown, len(firsts), dtype=np.uint8)[:, None]
        passed = ((firsts[shown:] < first) & (unshown != old)).sum(axis=0, dtype=np.uint8)
        new = np.where(old < shown, old, shown + passed)
        after = numbered - ((old < numbered) & (numbered <= new)).view(np.uint8)
        after += ((new <= numbered) & (numbered < old)).view(np.uint8)
        after += (numbered == old).view(np.uint8) * (_EMPTY_NUMBER - old)
        after += _cells_of_bits(places, self.cells) * (new - _EMPTY_NUMBER)
        marks = after.tobytes().translate(_MARK_OF_NUMBER)
        return np.frombuffer(marks, np.uint8).reshape(after.shape)


def _bits_where(holds: Array) -> Array:
    """From a truth for each cell and board, to a mask for each board."""
    octets = np.zeros((8, holds.shape[1]), np.uint8)
    for cell, truths in enumerate(holds.view(np.uint8)):
        octets[cell // 8] |= truths * np.uint8(1 << cell % 8)
    return np.ascontiguousarray(octets.T).view("<u8").ravel()


def _cells_of_bits(masks: Array, cells: int) -> Array:
    """The inverse of `_bits_where`, as ones and zeros."""
    octets = np.stack([(masks >> first).astype(np.uint8) for first in range(0, cells, 8)])
    bits = np.uint8(1) << np.arange(8, dtype=np.uint8)[:, None]
    are_set = (octets[:, None] & bits).reshape(-1, len(masks))[:cells] != 0
    ones: Array = are_set.view(np.uint8)
    return ones


def _cells_by_letter(key: bytes) -> dict[int, list[int]]:
    """By first appearance."""
    letters = (mark for mark in dict.fromkeys(key) if mark not in (EMPTY, WALL))
    return {mark: [cell for cell, own in enumerate(key) if own == mark] for mark in letters}


def _without_pieces(key: bytes) -> bytes:
    return bytes(WALL if mark == WALL else EMPTY for mark in key)


def _lowest_bits(masks: Array) -> Array:
    lowest: Array = masks & (~masks + _ONE)
    return lowest


def _order_of_shift(shift: Shift) -> tuple[int, int, int]:
    """Up, down, left, right; shorter first; then by column."""
    down, right = shift
    way = [down < 0, down > 0, right < 0, right > 0].index(True)
    return way, abs(down) + abs(right), right
