"""Moves into boards."""

import pytest

import plain
import slidedb
from shell import records, run


@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize("convention", ["blank", "tile", "number"])
def test_solutions_lead_to_the_goal_and_back(convention, metric):
    sample = slidedb.sample("2x4", 50, seed=1, goal="spiral", metric=metric, convention=convention)
    assert set(slidedb.apply_table(sample)["board"].to_pylist()) == {"12340765"}
    back = slidedb.apply_table(sample, reverse=True)
    if convention == "number":
        assert "takes directions" in back["error"][0].as_py()
    else:
        assert back.select(["board", "moves"]) == sample.select(["board", "moves"])


def test_its_output_feeds_the_other_commands():
    scramble = ["R2D2LU", "--size", "4x4", "--moves", "tile"]
    expected = plain.play((*range(1, 16), 0), 4, ["L2", "U2", "R", "D"])
    assert records("apply", *scramble)[0]["board"] == plain.printed(expected, 4)
    assert records("solve", "--file", "-", input=run("apply", *scramble).stdout)[0]["distance"] == 6
    solved = run(
        "apply", "--file", "-", "--reverse", input="# mine\nR R\n\nUD R  # a detour\n"
    ).stdout
    assert [row["verdict"] for row in records("grade", "--file", "-", input=solved)] == [
        "optimal",
        "longer",
    ]
    assert records("audit", "--file", "-", input=solved, status=1)[0]["boards"] == 2


def test_arguments_and_tables():
    assert [row["board"] for row in records("apply", "L", "L")] == ["1 2 3/4 5 6/0 7 8"]
    assert slidedb.apply("R", "123456078") == slidedb.apply("L")
    assert slidedb.apply("R", "123456708", reverse=True).key == "123456078"
    for text in ("Who;Path\nAnn;LL\n", '{"who": "Ann", "path": "LL"}\n'):
        (row,) = records("apply", "--file", "-", "--column", "moves=path", input=text)
        assert (row["board"], "Ann" in row.values()) == ("1 2 3/4 5 6/0 7 8", True)


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ("RD", 'move 1 leaves the board. With `convention="tile"`'),
        ("LLL", "move 3"),
        ("oops", "cannot read"),
        ("1", "not in line"),
    ],
)
def test_bad_moves_name_the_cause(moves, message):
    with pytest.raises(slidedb.InputError, match=message):
        slidedb.apply(moves)
