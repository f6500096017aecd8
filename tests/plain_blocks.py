"""The plain twin for blocks and cars. A board is a string of `.`, `#` and pieces' marks."""

import random
from collections import deque
from functools import cache

STEPS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWYZabcdefghijk"


def printed(board, cols):
    return "/".join(board[at : at + cols] for at in range(0, len(board), cols))


def marks(board):
    return [mark for mark in dict.fromkeys(board) if mark not in ".#"]


def key(board, goal):
    order = marks(goal) + [mark for mark in marks(board) if mark not in goal]
    return board.translate(str.maketrans("".join(order), LETTERS[: len(order)]))


def is_goal(board, goal):
    return all(wanted in (".", mark) for mark, wanted in zip(board, goal, strict=True))


def spots(board, cols, mark):
    return [divmod(cell, cols) for cell, own in enumerate(board) if own == mark]


def with_piece(board, cols, mark, cells):
    """The board with the piece there, or None if it does not fit."""
    after = list(board.replace(mark, "."))
    for row, col in cells:
        if (
            not (0 <= row < len(board) // cols and 0 <= col < cols)
            or after[row * cols + col] != "."
        ):
            return None
        after[row * cols + col] = mark
    return "".join(after)


def ways_of(cells, rules):
    if rules == "blocks":
        return "UDLR"
    return "LR" if cells[0][0] == cells[1][0] else "UD"


def neighbours(board, cols, rules, metric):
    """{move: board}, in the puzzle's order."""
    found = {}
    for mark in marks(board):
        cells = spots(board, cols, mark)
        reached, queue = {(0, 0): ("", board)}, deque([(0, 0)])
        while queue:
            shift = queue.popleft()
            for way in ways_of(cells, rules):
                down, right = shift[0] + STEPS[way][0], shift[1] + STEPS[way][1]
                after = with_piece(board, cols, mark, [(r + down, c + right) for r, c in cells])
                if after and (down, right) not in reached:
                    reached[down, right] = reached[shift][0] + way, after
                    queue += [(down, right)] if metric == "piece" else []
        del reached[0, 0]
        for shift in sorted(reached, key=_order):
            found[f"{mark}:{reached[shift][0]}"] = reached[shift][1]
    return found


def _order(shift):
    down, right = shift
    way = 0 if down < 0 else 1 if down > 0 else 2 if right < 0 else 3
    return way, abs(down) + abs(right), right


@cache
def arrangements(board, goal, cols, rules):
    """The keys, in order."""
    rows, placed = len(board) // cols, {"".join(m if m == "#" else "." for m in board)}
    for mark in marks(board):
        cells = spots(board, cols, mark)
        ways = ways_of(cells, rules)
        downs = range(-rows, rows) if "U" in ways else [0]
        rights = range(-cols, cols) if "L" in ways else [0]
        options = [[(r + d, c + e) for r, c in cells] for d in downs for e in rights]
        placed = {with_piece(old, cols, mark, new) for old in placed for new in options} - {None}
    return sorted({key(each, goal) for each in placed})


@cache
def search(board, goal, cols, rules, metric):
    """By key: the distance of those that reach a goal, and the island of all."""
    every, standard = arrangements(board, goal, cols, rules), key(goal, goal)
    around = {
        each: [key(to, standard) for to in neighbours(each, cols, rules, metric).values()]
        for each in every
    }

    def flood(starts):
        distances, queue = dict.fromkeys(starts, 0), deque(starts)
        while queue:
            for other in around[each := queue.popleft()]:
                if other not in distances:
                    distances[other] = distances[each] + 1
                    queue.append(other)
        return distances

    islands = {}
    for rank, each in enumerate(every):
        if each not in islands:
            islands |= dict.fromkeys(flood([each]), rank)
    return flood([each for each in every if is_goal(each, standard)]), islands


def nearer(board, goal, cols, rules, metric, distances):
    wanted = distances[key(board, goal)] - 1
    around = neighbours(board, cols, rules, metric).items()
    return {move: to for move, to in around if distances[key(to, goal)] == wanted}


def rows(board, goal, cols, rules, metric):
    """The rows that a dataset must hold: those of `states`, and those of `unreachable`."""
    (distances, islands), standard = search(board, goal, cols, rules, metric), key(goal, goal)
    states, unreachable = [], []
    for rank, each in enumerate(arrangements(board, goal, cols, rules)):
        row = {"board": each, "rank": rank, "island": islands[each]}
        if each not in distances:
            unreachable.append(row)
            continue
        moves = nearer(each, standard, cols, rules, metric, distances)
        row |= {"distance": distances[each], "optimal_moves": " ".join(moves)}
        parent = next(iter(moves), None)
        states.append(
            row | {"parent_move": parent, "parent": parent and key(moves[parent], standard)}
        )
    return states, unreachable


BLOCKS = [
    [(0, 0)],
    [(0, 0), (0, 1)],
    [(0, 0), (1, 0)],
    [(0, 0), (1, 0), (1, 1)],
    [(0, 1), (1, 0), (1, 1)],
    [(0, 0), (0, 1), (1, 0), (1, 1)],
    [(0, 0), (0, 1), (0, 2), (1, 1)],
]
CARS = [[(0, 0), (0, 1)], [(0, 0), (1, 0)], [(0, 0), (0, 1), (0, 2)], [(0, 0), (1, 0), (2, 0)]]


def random_puzzle(seed):
    """A board, its goal, its columns, the rules and a metric. It has few enough arrangements."""
    dice = random.Random(seed)
    rules, metric = ("blocks", "cars")[seed % 2], ("piece", "single")[seed // 2 % 2]
    while True:
        height, cols = dice.choice(
            [(3, 3), (3, 4), (4, 3)] if rules == "blocks" else [(4, 5), (5, 4)]
        )
        board = "".join(dice.choices(".#", [12, 1], k=height * cols))
        for mark in dice.sample("ABQXbz37", 4 if rules == "blocks" else 7):
            shape = dice.choice(BLOCKS if rules == "blocks" else CARS)
            for _ in range(10):
                down, right = dice.randrange(height), dice.randrange(cols)
                if after := with_piece(
                    board, cols, mark, [(r + down, c + right) for r, c in shape]
                ):
                    board = after
                    break
        if len(marks(board)) < 3:
            continue
        shown = "".join(dice.sample(marks(board), dice.choice([1, 1, 2])))
        shown = "".join(sorted(shown, key=board.index))
        every = arrangements(board, shown, cols, rules)
        if 10 < len(every) < 1200:
            own = str.maketrans(LETTERS[: len(shown)], shown)
            target = dice.choice(every)
            goal = "".join(m if m in LETTERS[: len(shown)] + "#" else "." for m in target)
            return board, goal.translate(own), cols, rules, metric
