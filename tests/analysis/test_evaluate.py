"""Scoring predictions, and testing heuristics on given boards."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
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
    assert ["#", "a", "4", "0.000", "66.7%", "0", "66.7%", "1"] in [
        line.split() for line in summary
    ]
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


@pytest.mark.parametrize("beside", ["2", "lots"])
def test_a_number_reads_the_same_whatever_is_beside_it(beside):
    texts = ["+1e1", ".5", "inf", "-inf", "nan", None, beside]
    scored = slidedb.evaluate([{"board": "123456078", "predicted_distance": t} for t in texts])
    assert scored["distance_error"].to_pylist()[:-1] == [8, -1.5, None, None, None, None]
    assert all(scored["note"].to_pylist()[2:-1])


class Tensor:
    """All that some libraries' arrays have in common with numpy's."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


class TensorWithGradient(Tensor):
    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("detach it first")

    def detach(self):
        return Tensor(self.values)

    def tolist(self):
        return self.values.tolist()


def each_form(columns, folder):
    lists = {name: column.tolist() for name, column in columns.items()}
    table = pa.table(lists)
    pq.write_table(table, folder / "output.parquet")
    yield from (columns, lists, table, pl.DataFrame(lists), folder / "output.parquet")
    yield pd.DataFrame({name: list(column) for name, column in columns.items()})
    for kind in (Tensor, TensorWithGradient):
        yield {name: kind(column) for name, column in columns.items()}
    for theirs in (table, pl.DataFrame(lists)):
        yield columns | {name: theirs[name] for name in ("predicted_move", "predicted_distance")}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("metric", "moves"), [("single", "U D L R"), ("multi", "U D L L2 R R2")])
def test_a_models_output_goes_in_as_it_is(metric, moves, tmp_path):
    truth, names = plain.rows((1, 2, 3, 4, 5, 0), 3, metric)[::9], moves.split()
    scores = np.random.default_rng(1).normal(size=(len(truth), len(names))).astype(np.float32)
    places = scores.argmax(axis=1)
    right = [names[at] in r["optimal_moves"].split() for at, r in zip(places, truth, strict=True)]
    columns = {
        "board": np.array([plain.cells_of(row["board"]) for row in truth]),
        "predicted_distance": np.array([[row["distance"] + 0.25] for row in truth], np.float32),
    }
    for output in (scores, places, places[:, None], np.eye(len(names), dtype=int)[places]):
        for source in each_form(columns | {"predicted_move": output}, tmp_path):
            scored = slidedb.evaluate(source, size="2x3", metric=metric)
            assert scored["move_is_optimal"].to_pylist() == right
            assert set(scored["distance_error"].to_pylist()) == {0.25}


@pytest.mark.parametrize(
    ("move", "keywords", "is_optimal", "note"),
    [
        ([0.0, 0.0, 1.0, 1.0], {}, False, None),  # the first of a tie
        ([0.0, 9.0, 0.0, 1.0], {}, False, None),  # illegal
        ([0.0, -np.inf, 0.0, 1.0], {}, True, None),
        ([False, False, False, True], {}, True, None),
        ([0.0, np.nan, 0.0, 1.0], {}, False, "NaN"),
        ([0.0, None, 0.0, 1.0], {}, False, "null"),
        ([-np.inf] * 4, {}, False, "minus infinity"),
        (3.0, {}, True, None),
        (-1, {}, False, "-1 is no move"),
        ("3", {}, False, "give U, D, L or R"),
        (2, {"convention": "tile"}, True, None),
        (8, {"convention": "number"}, True, None),
        (3, {"convention": "number"}, False, None),
        (1, {"directions": "0,2,3,1"}, True, None),
        ([0.0, 1.0, 0.0, 0.0], {"directions": "0,2,3,1"}, True, None),
        ([0.0, 0.0, 0.0, 1.0], {"directions": "0,2,3,1"}, False, None),
    ],
)
@pytest.mark.filterwarnings("ignore:most answers use")
def test_what_places_and_scores_mean(move, keywords, is_optimal, note):
    guess = {"board": "123456708", "predicted_move": move}
    (row,) = slidedb.evaluate([guess], **keywords).to_pylist()
    assert row["move_is_optimal"] is is_optimal
    assert note in row["note"] if note else row["note"] is None


@pytest.mark.parametrize(
    ("move", "keywords", "cause"),
    [
        (8, {}, "for a tile's number pass"),
        ([0.0, 0.0, 0.0, 1.0, 0.0], {}, "5 scores for 4 moves"),
        ([0.0, 0.0, 0.0, 1.0], {"directions": "1,2,3,4"}, "must hold 0, 1, 2 and 3"),
    ],
)
def test_numbers_that_may_be_meant_another_way_get_a_warning(move, keywords, cause):
    with pytest.warns(slidedb.InputWarning, match=cause):
        scored = slidedb.evaluate([{"board": "123456708", "predicted_move": move}], **keywords)
    assert slidedb.scores(scored)[0]["unreadable"] == 1


@pytest.mark.filterwarnings("error")
def test_a_huge_prediction_is_wrong_with_no_warning():
    evaluated = slidedb.evaluate([{"board": "123456078", "predicted_distance": 1e308}])
    assert evaluated["distance_is_exact"].to_pylist() == [False]


def test_scores_keep_their_mask_and_may_come_in_any_frame():
    scores = np.array([[9.0, 0, 0, 5]] * 4)
    masked = np.ma.masked_array(scores, scores == 9)
    frame = pytest.importorskip("pandas").DataFrame(masked.filled(0))
    for given in (masked, frame, masked.filled(0)[:, None, :]):
        scored = slidedb.evaluate({"board": ["123456708"] * 4, "predicted_move": given})
        assert scored["move_is_optimal"].to_pylist() == [True] * 4
    places = np.ma.masked_array([3], [True])
    (row,) = slidedb.evaluate({"board": ["123456708"], "predicted_move": places}).to_pylist()
    assert "null" in row["note"]
