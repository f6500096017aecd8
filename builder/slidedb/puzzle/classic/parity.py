"""Which of the two islands a board lies on, and why. No move leads from one to the other."""

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import GOAL_NAMES, Size, named_goal
from slidedb.puzzle.classic.island import island
from slidedb.puzzle.one_blank import blanks
from slidedb.puzzle.rules import Explanation

_FEW_CELLS = 64  # up to here, comparing every pair of cells beats cleverer ways
_CACHED_CELLS = 1 << 17


def are_permutations(rows: Array) -> Array:
    """Whether each row of numbers holds every tile once."""
    cells = rows.shape[1]
    if cells > _FEW_CELLS or rows.dtype.kind == "f":
        in_order: Array = (np.sort(rows, axis=1) == np.arange(cells)).all(axis=1)
        return in_order
    narrow = rows.astype(np.uint8)
    seen = np.zeros(len(rows), np.min_scalar_type((1 << cells) - 1))
    for column in np.ascontiguousarray(narrow.T):
        seen |= seen.dtype.type(1) << column
    whole: Array = seen == (1 << cells) - 1
    if rows.min(initial=0) < 0 or rows.max(initial=0) >= cells:
        whole &= (narrow == rows).all(axis=1)
    return whole


def islands(boards: Array, size: Size) -> Array:
    """`island` of each board."""
    sums: Array = count_inversions(boards) + (size.cols - 1) * (blanks(boards) // size.cols)
    return sums & 1


def goals_on(side: int, size: Size) -> list[str]:
    """The named goals that lie on this island."""
    return [name for name in GOAL_NAMES if island(named_goal(name, size)) == side]


def swap_last_tiles(boards: Array) -> Array:
    """The boards with their last two tiles swapped, which pairs one island with the other."""
    swapped, rows = boards.copy(), np.arange(len(boards))
    second = boards.shape[1] - 1 - (boards[:, -1] == 0)
    first = second - 1 - (boards[rows, second - 1] == 0)
    swapped[rows, first], swapped[rows, second] = boards[rows, second], boards[rows, first]
    return swapped


def explain(boards: Array, size: Size, goals: Array, goal_of: Array) -> Explanation:
    """Each board against `goals[goal_of]`, whose blanks all lie in one cell."""
    counts, rows = count_inversions(boards), blanks(boards) // size.cols
    goal_counts, goal_row = count_inversions(goals), int(blanks(goals)[0]) // size.cols
    # A reason depends on three small numbers, so few distinct ones have to be written.
    shape = int(counts.max()) + 1, size.rows, int(goal_counts.max()) + 1
    cases = np.ravel_multi_index((counts, rows, goal_counts[goal_of]), shape)
    distinct, case_of = np.unique(cases, return_inverse=True)
    evidence = np.transpose(np.unravel_index(distinct, shape)).tolist()
    reasons = [_reason(size, (count, row), (wanted, goal_row)) for count, row, wanted in evidence]
    sides = np.array([(count + (size.cols - 1) * row) % 2 for count, row, _ in evidence])
    named_goals = [goals_on(side, size) for side in (0, 1)]
    return Explanation(
        reachable=sides[case_of] == islands(goals, size)[goal_of],
        reasons=reasons,
        reason_of=case_of,
        inversions=counts,
        fixes=swap_last_tiles(boards),
        named_goals=[named_goals[side] for side in sides],
    )


def _reason(size: Size, board: tuple[int, int], goal: tuple[int, int]) -> str:
    """The board and the goal are each given as their inversions and their blank's row."""
    evidence, parities = [], set()
    for count, row in (board, goal):
        text = "1 inversion" if count == 1 else f"{count} inversions"
        total = count
        if size.cols % 2 == 0:
            total += row + 1
            text += f" and the blank in row {row + 1} from the top, making {total}"
        evidence.append(f"{text} ({'odd' if total % 2 else 'even'})")
        parities.add(total % 2)
    number = "the inversions are" if size.cols % 2 else "this sum is"
    verdict = "agree, so the goal can" if len(parities) == 1 else "differ, so the goal cannot"
    return (
        f"The board has {evidence[0]}, and the goal has {evidence[1]}. With {size.cols} columns, "
        f"no move changes whether {number} odd or even. The two {verdict} be reached."
    )


def count_inversions(boards: Array) -> Array:
    """For each board, the pairs of tiles that are out of numeric order, without the blank."""
    count, cells = boards.shape
    if cells > _FEW_CELLS:
        step = max(1, _CACHED_CELLS // cells)
        parts = [_inversions_by_halves(boards[at : at + step]) for at in range(0, count, step)]
        total = np.concatenate([np.zeros(0, np.int64), *parts])
    else:
        columns, total = np.ascontiguousarray(boards.T), np.zeros(count, np.int16)
        for cell in range(cells - 1):
            total += (columns[cell + 1 :] < columns[cell]).view(np.uint8).sum(0, np.uint8)
    # That counted the blank as smaller than every tile before it.
    tiles_alone: Array = total - blanks(boards)
    return tiles_alone


def _inversions_by_halves(boards: Array) -> Array:
    """Part the low tiles from the high ones, count the pairs that cross, and repeat in each half.

    Tiles added in order at the end make no inversion, and let every group be halved evenly.
    """
    count, cells = boards.shape
    half = 1 << (cells - 1).bit_length()
    groups = np.tile(np.arange(half, dtype=np.uint16), (count, 1))
    groups[:, :cells] = boards
    total = np.zeros(count, np.int64)
    while half := half // 2:
        low, high = (np.flatnonzero((groups & half) == side) for side in (0, half))
        # A low tile has passed as many high ones as it lies beyond its place among the low.
        passed = (low & (2 * half - 1)).reshape(count, -1, half) - np.arange(half)
        total += passed.sum(axis=(1, 2))
        groups = np.hstack([groups.take(side).reshape(-1, half) for side in (low, high)])
    return total
