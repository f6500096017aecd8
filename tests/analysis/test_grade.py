"""Grading, against a plain replay."""

import random

import pytest

import plain
import slidedb
from shell import run

REVERSED = str.maketrans("UDLR", "DURL")


def plain_grade(board, moves, goal, cols, metric):
    """The verdict, the distance and the first wasted move."""
    distances = plain.search(goal, cols, metric)
    if board not in distances:
        return "impossible", None, None
    if metric == "single":
        moves = [move[0] for move in moves for _ in range(int(move[1:] or 1))]
    at, wasted = board, None
    for number, move in enumerate(moves, 1):
        after = plain.neighbours(at, cols, metric).get(move)
        if wasted is None and (after is None or distances[after] >= distances[at]):
            wasted = number
        if after is None:
            return "illegal", distances[board], wasted
        at = after
    verdict = "unsolved" if at != goal else "longer" if len(moves) > distances[board] else "optimal"
    return verdict, distances[board], wasted


def random_answer(rng, goal, cols, metric):
    """A board, and moves that mostly head for the goal."""
    distances = plain.search(goal, cols, metric)
    at = board = tuple(rng.sample(goal, len(goal)))
    moves, sloppiness = [], rng.choice([0, 0.05, 0.3])
    while at != goal and rng.random() > 0.02:
        if rng.random() < sloppiness / 8:
            return board, [*moves, rng.choice("UDLR")]
        around = plain.neighbours(at, cols, "multi" if rng.random() < sloppiness else metric)
        best = min(around, key=lambda move: (distances.get(around[move], 0), rng.random()))
        moves.append(rng.choice(list(around)) if rng.random() < sloppiness else best)
        at = around[moves[-1]]
    return board, moves


@pytest.mark.parametrize("convention", ["blank", "tile"])
@pytest.mark.parametrize("metric", ["single", "multi"])
def test_every_verdict_equals_a_plain_replay(metric, convention):
    rng, goal, cols = random.Random(7), (3, 0, 1, 2, 7, 4, 6, 5), 4
    answers = [random_answer(rng, goal, cols, metric) for _ in range(1500)]
    flip = REVERSED if convention == "tile" else {}
    written = [(board, " ".join(moves).translate(flip)) for board, moves in answers]
    options = {"size": "2x4", "metric": metric, "convention": convention}
    grades = list(slidedb.grade_many(written, goal, **options))
    for (board, moves), grade in zip(answers, grades, strict=True):
        expected = plain_grade(board, moves, goal, cols, metric)
        assert (grade.verdict, grade.distance, grade.first_wasted) == expected
        assert grade.correct == (expected[0] in ("optimal", "longer"))
    assert len({grade.verdict for grade in grades}) == 5
    rows = slidedb.accuracy(grades)
    assert sum(row.answers for row in rows) == 1500
    assert sum(row.correct for row in rows) == sum(grade.correct for grade in grades)


def test_all_64_optimal_solutions_are_optimal():
    goal = (1, 2, 3, 4, 5, 6, 7, 8, 0)
    distances, paths = plain.search(goal, 3), {goal: [""]}
    for board, distance in distances.items():
        for move, other in plain.neighbours(board, 3).items():
            if distances[other] < distance:
                paths.setdefault(board, []).extend(move + path for path in paths[other])
    board = max(paths, key=lambda board: len(paths[board]))
    grades = slidedb.grade_many((board, path) for path in paths[board])
    assert [grade.verdict for grade in grades] == ["optimal"] * 64


@pytest.mark.parametrize(
    ("board", "moves", "expected"),
    [
        ("123456780", "", ("optimal", True, 0, None)),
        ("123456780", "U D", ("longer", True, 2, 1)),
        ("123456078", "", ("unsolved", False, 0, None)),
        ("123456078", "R R U", ("unsolved", False, 3, 3)),
        ("123456078", "R2", ("optimal", True, 2, None)),
        ("123456078", "7 8", ("optimal", True, 2, None)),
        ("123456078", "7 1", ("illegal", False, None, 2)),
        ("123456078", "no solution", ("unsolved", False, None, None)),
        ("123456078", "banana", ("unreadable", False, None, None)),
        ("123456870", "no solution", ("impossible", True, None, None)),
        ("123456870", "banana", ("impossible", False, None, None)),
    ],
)
def test_edge_cases(board, moves, expected):
    grade = slidedb.grade(board, moves)
    assert (grade.verdict, grade.correct, grade.length, grade.first_wasted) == expected


def test_a_solution_is_an_answer():
    solution = slidedb.solve("867254301", convention="tile")
    assert slidedb.grade("867254301", solution).verdict == "optimal"


def test_a_reversed_answer_is_pointed_out_and_stays_wrong():
    grade = slidedb.grade("123456078", "left left")
    assert (grade.verdict, grade.correct, grade.works_reversed) == ("illegal", False, True)
    assert 'convention="tile"' in grade.note
    assert not slidedb.grade("123456078", "left").works_reversed


def test_4x4_is_graded_by_the_solver_as_by_a_table(built):
    board = slidedb.shuffle("4x4", seed=4, walk=8)
    moves = slidedb.solve(board).moves
    detour = (*moves[:5], moves[4].translate(REVERSED), *moves[4:])
    for dataset in (None, built("4x4", max_depth=8)):
        grade = slidedb.grade(board, detour, dataset=dataset)
        assert (grade.verdict, grade.length, grade.distance, grade.first_wasted) == (
            "longer",
            10,
            8,
            6,
        )


@pytest.mark.parametrize("convention", ["blank", "tile", "number"])
def test_a_tile_and_its_direction_must_agree_with_the_board(convention):
    def grade(moves):
        return slidedb.grade("2 0 3/1 5 6/4 7 8", moves, convention=convention)

    for moves in ("2R 1U 4U 7L 8L", "2 R\n1 U\n4 U\n7 L\n8 L", "5\n2\n1\n4\n7\n8", "2\n1\n4\n7\n8"):
        assert grade(moves).verdict == "optimal", moves
    assert grade("2 right, 1 down").note == "move 2: tile 1 can go up, and not down"


def test_a_lone_length_gets_a_note():
    result = slidedb.grade("1 3 6/4 2 8/7 0 5", "7")
    assert result.verdict == "unsolved"
    assert "7 is read as a tile, but it is the distance: `slidedb.evaluate()`" in result.note


def test_unreadable_answers_are_counted_apart_and_by_student():
    text = "Name,board,moves\nAnn,123456708,R\nBo,123456870,who knows\nBo,123456708,pass\n"
    lines = run("grade", "--file", "-", "--by", "name", input=text).stdout.splitlines()
    assert "cannot read 'who knows'" in next(line for line in lines if "impossible" in line)
    rows = [line.split()[1:] for line in lines]
    assert ["all", "3", "1", "1", "33.3%", "2"] in rows
    assert ["Ann", "1", "1", "1", "100.0%", "0"] in rows
    assert ["Bo", "2", "0", "0", "0.0%", "2"] in rows
    assert "'Name'" in run("grade", "--file", "-", "--by", "model", input=text, status=2).stderr
