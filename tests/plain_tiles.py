"""The plain twin for any tile puzzle. A board is a string: `0` blank, `#` wall, `?` nameless."""

import random
from collections import deque
from functools import cache

STEPS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}


def printed(board, cols):
    words = [mark if mark in "#?" else str(int(mark, 36)) for mark in board]
    return "/".join(" ".join(words[at : at + cols]) for at in range(0, len(words), cols))


def pieces(goal):
    return goal if "0" in goal else goal.replace("?", "0", 1)


def key(board, goal):
    return "".join(mark if mark in goal + "0" else "?" for mark in board)


def is_goal(board, goal):
    return all(wanted in ("?", mark) for mark, wanted in zip(board, goal, strict=True))


def beside(board, cols, cell, way):
    row, col = cell // cols + STEPS[way][0], cell % cols + STEPS[way][1]
    inside = 0 <= row < len(board) // cols and 0 <= col < cols
    return row * cols + col if inside and board[row * cols + col] != "#" else None


def swapped(board, one, other):
    cells = list(board)
    cells[one], cells[other] = cells[other], cells[one]
    return "".join(cells)


def neighbours(board, cols, metric="single"):
    """{move: board}, in the puzzle's order."""
    found = {}
    if board.count("0") == 1:
        for way in STEPS:
            now, blank, length = board, board.index("0"), 0
            while (there := beside(board, cols, blank, way)) is not None:
                now, blank, length = swapped(now, blank, there), there, length + 1
                found[way + (str(length) if length > 1 else "")] = now
                if metric == "single":
                    break
        return found
    for cell, mark in enumerate(board):
        for way in STEPS if mark not in "0#" else ():
            there = beside(board, cols, cell, way)
            if there is not None and board[there] == "0":
                is_own = board.count(mark) == 1 and mark != "?"
                name = int(mark, 36) if is_own else f"r{cell // cols + 1}c{cell % cols + 1}"
                found[f"{name}:{way}"] = swapped(board, cell, there)
    return found


@cache
def arrangements(goal):
    """In key order."""

    def fill(start, left):
        if len(start) == len(goal):
            return [start]
        if goal[len(start)] == "#":
            return fill(start + "#", left)
        choices = sorted(set(left))
        return [end for mark in choices for end in fill(start + mark, left.replace(mark, "", 1))]

    return fill("", pieces(goal).replace("#", ""))


@cache
def search(goal, cols, metric="single"):
    distances = {board: 0 for board in arrangements(goal) if is_goal(board, goal)}
    queue = deque(distances)
    while queue:
        board = queue.popleft()
        for other in neighbours(board, cols, metric).values():
            if other not in distances:
                distances[other] = distances[board] + 1
                queue.append(other)
    return distances


def nearer(board, goal, cols, metric="single"):
    """{move: board} for a reachable board in any marks."""
    distances = search(goal, cols, metric)
    wanted = distances[key(board, goal)] - 1
    around = neighbours(board, cols, metric).items()
    return {move: to for move, to in around if distances[key(to, goal)] == wanted}


def rows(goal, cols, metric="single"):
    """The rows that a dataset must hold, in order."""
    distances, table = search(goal, cols, metric), []
    for rank, board in enumerate(arrangements(goal)):
        if board in distances:
            moves = nearer(board, goal, cols, metric)
            table.append(
                {
                    "board": board,
                    "rank": rank,
                    "distance": distances[board],
                    "parent_move": next(iter(moves), None),
                    "optimal_moves": " ".join(moves),
                    "parent": next(iter(moves.values()), None),
                }
            )
    return table


def random_puzzle(seed):
    """A goal that is not classic, its columns and a metric. It has few enough arrangements."""
    dice = random.Random(seed)
    while True:
        height, cols = dice.choice([(2, 2), (2, 3), (3, 2), (2, 4), (3, 3), (2, 5), (3, 4)])
        marks = dice.choice(["12", "123", "1?", "12a??", "1234??", "12345"]) + dice.choice(
            ["", "#"]
        )
        cells = dice.choices(marks, k=height * cols)
        for cell in dice.sample(range(len(cells)), dice.choice([0, 1, 1, 2, 3])):
            cells[cell] = "0"
        goal = "".join(cells)
        is_classic = len(set(goal)) == len(goal) and not set(goal) & set("?#")
        if set(goal) & set("0?") and not is_classic and _count(pieces(goal)) <= 4000:
            return goal, cols, dice.choice(["single", "multi"]) if goal.count("0") < 2 else "single"


def _count(marks):
    total, seen = 1, ""
    for mark in marks.replace("#", ""):
        seen += mark
        total = total * len(seen) // seen.count(mark)
    return total
