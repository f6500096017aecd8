"""Scoring predictions, and testing heuristics on given boards."""

import random

import pytest

import plain
import slidedb
from shell import records, run


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_scores_agree_with_the_twin(metric):
    deal, truth = random.Random(1), plain.rows((1, 2, 3, 4, 5, 0), 3, metric)
    errors = [deal.choice([0, 0, 0.25, 2, -1]) for _ in truth]
    moves = [deal.choice(["U", "D", "L", "R", "R2"]) for _ in truth]
    given = {
        "board": [row["board"] for row in truth],
        "predicted_distance": [row["distance"] + e for row, e in zip(truth, errors, strict=True)],
        "predicted_move": moves,
    }
    table = slidedb.evaluate(given, size="2x3", metric=metric)
    optimal = [move in row["optimal_moves"].split() for move, row in zip(moves, truth, strict=True)]
    assert (table["distance_error"].to_pylist(), table["move_is_optimal"].to_pylist()) == (
        errors,
        optimal,
    )
    (total,) = slidedb.scores(table)
    assert total["mean_absolute_error"] == pytest.approx(sum(map(abs, errors)) / 360)
    assert total["exact_share"] == sum(abs(e) < 0.5 for e in errors) / 360
    assert (total["overestimates"], total["optimal_share"]) == (
        sum(e > 0 for e in errors),
        sum(optimal) / 360,
    )
    assert [row["boards"] for row in slidedb.scores(table, "distance")] == slidedb.count(
        "2x3", metric=metric
    )


def test_predictions_as_judges_and_models_write_them():
    rows = [
        ("123456078", "Answer: 2", "right", (True, True)),
        ("123456078", "2,0", "", (True, None)),
        ("123456078", "unsolvable", "7", (False, False)),
        ("123456078", "lots", "RR", (False, False)),
        ("123456870", "-1", "", (True, None)),
        ("123456870", "3", "L", (False, False)),
        ("1 2 3 4/5 6 7 8/9 10 11 12/13 14 0 15", "", "15 left", (None, True)),
    ]
    text = "model;board;predicted_distance;predicted_move\n"
    text += "".join(f"{'ab'[at % 2]};{';'.join(row[:3])}\n" for at, row in enumerate(rows))
    found = records("evaluate", "--file", "-", input=text)
    assert [(r["distance_is_exact"], r["move_is_optimal"]) for r in found] == [
        row[3] for row in rows
    ]
    assert [at for at, row in enumerate(found) if row["note"]] == [2, 3]
    summary = run("evaluate", "--file", "-", "--by", "model", input=text).stdout.splitlines()
    assert summary[-2].split() == ["#", "a", "4", "0.000", "66.7%", "0", "66.7%", "1"]
    assert (
        "--column predicted_distance="
        in run("evaluate", "--file", "-", input="123456780", status=2).stderr
    )


def test_a_heuristic_on_given_boards_is_no_proof(tmp_path):
    every = slidedb.sample("2x3", 360)
    on_all, given = (
        slidedb.heuristic(lambda c: 3 * c[0], size="2x3", boards=b) for b in (None, every)
    )
    assert {**vars(given), "exhaustive": True} == vars(on_all)
    (tmp_path / "h.py").write_text(
        "def h(cells, goal):\n    return sum(a != b for a, b in zip(cells, goal))"
    )
    text = "1 2 3 4/5 6 7 8/9 10 11 12/13 14 0 15\n"
    said = run("heuristic", tmp_path / "h.py", "--file", "-", input=text, status=1).stdout
    assert ("not a proof" in said, "distance 1, estimate 2" in said) == (True, True)
    assert (
        records("heuristic", "manhattan", "misplaced", "--file", "-", input=text)[1]["exhaustive"]
        is False
    )
