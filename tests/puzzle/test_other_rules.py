"""A second set of rules, known only here, is searched, answered and graded like the classic one.

It breaks every classic assumption: tiles repeat, there are two blanks, many states are goals, moves
have other names, and what is unreachable has nothing to do with parity.
"""

import random
from collections import deque
from itertools import islice, permutations

import numpy as np
import pytest

import slidedb
from slidedb import Board, Size
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Links, Steps, Words
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import Space

SIZE, TILES = Size(2, 4), (0, 0, 1, 1, 2, 2, 3, 3)
EVERY = sorted(set(permutations(TILES)))
HEAVY = 3  # it moves only sideways
ARCS = [
    (a, b) for a, b in permutations(range(8), 2) if abs(a // 4 - b // 4) + abs(a % 4 - b % 4) == 1
]


class Tray(Board):
    def __post_init__(self):
        pass


class TrayPuzzle(Puzzle):
    """Bring the top row to that of the goal. A move is named by its two cells, as in `0>4`."""

    arrangements = len(EVERY)

    def goal_boards(self):
        every = np.array(EVERY, np.uint8)
        return every[self.are_goals(every)]

    def are_goals(self, boards):
        return (boards[:, :4] == self.goal.cells[:4]).all(axis=1)

    def holds(self, rows):
        return (np.sort(rows, axis=1) == TILES).all(axis=1)

    def space(self, most):
        return TraySpace(self)

    def steps(self, boards):
        sources, targets = np.array(ARCS).T
        is_free = (boards[:, sources] > 0) & (boards[:, targets] == 0)
        is_stuck = (boards[:, sources] == HEAVY) & (abs(sources - targets) == 4)
        rows, codes = np.nonzero(is_free & ~is_stuck)
        after, each = boards[rows], np.arange(len(rows))
        after[each, targets[codes]] = after[each, sources[codes]]
        after[each, sources[codes]] = 0
        return Steps(rows, codes, after)

    def is_move_word(self, word):
        return ">" in word

    def move_words(self, boards, codes):
        return Words([f"{source}>{target}" for source, target in ARCS], codes)


class TraySpace(Space):
    def __init__(self, puzzle):
        self.puzzle, self.count, self.boards = puzzle, len(EVERY), np.array(EVERY, np.uint8)

    def keys(self, ranks):
        return self.puzzle.keys(self.boards[ranks])

    def ranks(self, keys):
        return self.puzzle.keys(self.boards).searchsorted(keys)

    def goals(self):
        return np.flatnonzero(self.puzzle.are_goals(self.boards))

    def links(self, ranks):
        steps = self.puzzle.steps(self.boards[ranks])
        return Links(steps.rows, steps.codes, self.ranks(self.puzzle.keys(steps.boards)))


puzzle_of.register(Tray, TrayPuzzle)
GOAL = Tray(SIZE, (1, 1, 2, 3, 0, 0, 2, 3))


def moves_of(cells):
    """The plain twin's {move: board}."""
    found = {}
    for source, tile in enumerate(cells):
        for target in range(8):
            down, right = target // 4 - source // 4, target % 4 - source % 4
            if tile and not cells[target] and abs(down) + abs(right) == 1:
                after = list(cells)
                after[source], after[target] = 0, tile
                found |= {} if down and tile == HEAVY else {f"{source}>{target}": tuple(after)}
    return found


def plain_search():
    distances = {cells: 0 for cells in EVERY if cells[:4] == GOAL.cells[:4]}
    queue = deque(distances)
    while queue:
        cells = queue.popleft()
        for other in moves_of(cells).values():
            if other not in distances:
                distances[other] = distances[cells] + 1
                queue.append(other)
    return distances


DISTANCES = plain_search()


def nearer(cells):
    wanted = DISTANCES[cells] - 1
    return {move: to for move, to in moves_of(cells).items() if DISTANCES[to] == wanted}


def shortest_paths(cells):
    if not DISTANCES[cells]:
        return [()]
    return [(move, *rest) for move, to in nearer(cells).items() for rest in shortest_paths(to)]


def first_path(cells):
    path = []
    while DISTANCES[cells]:
        move, cells = next(iter(nearer(cells).items()))
        path.append(move)
    return path


def test_every_board_is_solved_and_checked_as_by_the_twin():
    assert 0 < len(DISTANCES) < len(EVERY)
    solved = slidedb.solve_table(np.array(EVERY), GOAL, extras="optimal_moves").to_pylist()
    for cells, row in zip(EVERY, solved, strict=True):
        assert (row["reachable"], row["distance"]) == (cells in DISTANCES, DISTANCES.get(cells))
        if cells in DISTANCES:
            assert row["moves"].split() == first_path(cells)
            assert row["optimal_moves"].split() == list(nearer(cells))
    checked = slidedb.check_table([str(Tray(SIZE, cells)) for cells in EVERY], GOAL)
    assert checked["reachable"].to_pylist() == [cells in DISTANCES for cells in EVERY]


def test_one_board_gets_its_paths_and_the_value_of_each_move():
    cells = next(cells for cells in EVERY if DISTANCES.get(cells) == 6)
    solution = slidedb.solve(cells, GOAL, all_paths=True)
    assert list(solution.paths) == shortest_paths(cells)
    assert solution.solutions == len(solution.paths) > 1
    assert [DISTANCES[board.cells] for board in solution.boards] == [6, 5, 4, 3, 2, 1, 0]
    assert slidedb.apply(solution.moves, cells, goal=GOAL) == solution.boards[-1]
    values = {move.move: move.distance for move in slidedb.explore(cells, GOAL).moves}
    assert values == {move: DISTANCES[to] for move, to in moves_of(cells).items()}
    assert slidedb.is_solvable(cells, GOAL)
    assert not slidedb.is_solvable("3 3 1 1/2 2 0 0", GOAL)
    with pytest.raises(slidedb.UnreachableBoardError):
        slidedb.solve("3 3 1 1/2 2 0 0", GOAL)
    with pytest.raises(slidedb.MalformedBoardError, match="other pieces than the goal"):
        slidedb.solve("1 2 3 4/5 6 7 0", GOAL)


def test_answers_are_graded_as_by_the_twin():
    dice, answers, expected = random.Random(1), [], []
    for start in dice.sample(sorted(DISTANCES), 200):
        cells, moves = start, []
        for _ in range(dice.randrange(3)):
            move, cells = dice.choice(list(moves_of(cells).items()))
            moves.append(move)
        ending = dice.choice(["home", "stop", "illegal"])
        moves += {"home": first_path(cells), "stop": [], "illegal": ["0>7"]}[ending]
        if ending == "illegal":
            expected.append("illegal")
        elif ending == "stop" and DISTANCES[cells]:
            expected.append("unsolved")
        else:
            expected.append("optimal" if len(moves) == DISTANCES[start] else "longer")
        answers.append((start, " ".join(moves)))
    assert len(set(expected)) == 4
    assert [grade.verdict for grade in slidedb.grade_many(answers, GOAL)] == expected
    assert slidedb.grade("3 3 1 1/2 2 0 0", "no solution", GOAL).correct


def test_samples_predictions_and_heuristics():
    rows = slidedb.sample(n=20, goal=GOAL, distance=5, seed=1).to_pylist()
    boards = {tuple(map(int, row["board"])) for row in rows}
    assert [DISTANCES[cells] for cells in boards] == [5] * 20
    guesses = [{"board": cells, "predicted_move": next(iter(moves_of(cells)))} for cells in boards]
    right = [guess["predicted_move"] in nearer(guess["board"]) for guess in guesses]
    assert slidedb.evaluate(guesses, GOAL)["move_is_optimal"].to_pylist() == right
    exact = slidedb.heuristic(DISTANCES.get, goal=GOAL)
    assert (exact.states, exact.admissible, exact.consistent) == (len(DISTANCES), True, True)
    doubled = slidedb.heuristic(lambda cells: 2 * DISTANCES[cells], goal=GOAL)
    assert doubled.overestimates == sum(map(bool, DISTANCES.values()))
    assert doubled.inconsistent == sum(len(nearer(cells)) for cells in DISTANCES)


def test_deals_are_solvable_and_pass_the_audit():
    dealt = list(islice(slidedb.shuffles(goal=GOAL, seed=1), 500))
    assert all(DISTANCES[board.cells] > 0 for board in dealt)
    assert slidedb.audit(dealt, GOAL).verdict == "fair"
    assert slidedb.audit(np.array(EVERY), GOAL).unreachable == len(EVERY) - len(DISTANCES)


def test_what_needs_rules_of_its_own_says_so(tmp_path):
    with pytest.raises(slidedb.InputError, match="is only for the classic puzzle"):
        slidedb.sample(goal=GOAL, search=True)
    with pytest.raises(slidedb.InputError, match="is only for tiles, blocks and cars"):
        slidedb.export(tmp_path / "hints.js", goal=GOAL)
