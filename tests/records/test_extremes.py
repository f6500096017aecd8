"""Input of unusual size or type, and output that is packed twice."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import slidedb
from shell import run
from slidedb import InputError

BOARDS = ["123456708", "123456078"]


@pytest.mark.parametrize("mark", "[{")
def test_half_a_million_brackets_are_refused(mark):
    assert "fits no layout" in run("check", "--file", "-", input=mark * 500_000, status=2).stderr


def test_a_header_longer_than_a_block_is_read_whole(tmp_path):
    names = [f"answer_to_question_{at}" for at in range(16_000)]
    (tmp_path / "wide").write_text(f"{','.join(names)},board\n{'x,' * len(names)}{BOARDS[0]}\n")
    table = slidedb.check_table(tmp_path / "wide")
    assert table["board"].to_pylist() == BOARDS[:1]
    assert table.column_names[-len(names) :] == names


def test_objects_that_share_no_keys_are_refused():
    text = "\n".join(json.dumps({"board": BOARDS[0], f"k{at}": 1}) for at in range(9000))
    assert "9,001 different keys" in run("check", "--file", "-", input=text, status=2).stderr


@pytest.mark.more
def test_a_workbook_has_only_so_many_columns(tmp_path):
    table = slidedb.read_boards([{"board": BOARDS[0]} | {f"k{at}": 1 for at in range(16_400)}])
    with pytest.raises(InputError, match="16,384 columns"):
        slidedb.write(table, tmp_path / "wide.xlsx")


def test_archives_may_be_gzipped(tmp_path):
    for name in ("s.npz.gz", "s.xlsx.gz"):
        run("sample", "2x3", "-n", 3, "--distance", 5, "--output", tmp_path / name)
    arrays = np.load(io.BytesIO(gzip.decompress((tmp_path / "s.npz.gz").read_bytes())))
    assert arrays["distance"].tolist() == [5] * 3
    assert slidedb.solve_table(tmp_path / "s.xlsx.gz")["distance"].to_pylist() == [5] * 3


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pl.Series(["a", None], dtype=pl.Categorical), ["a", None]),
        (pl.Series(["b", "a"], dtype=pl.Enum(["a", "b"])), ["b", "a"]),
        (pl.Series([["b"], []], dtype=pl.List(pl.Categorical)), [["b"], []]),
        (pl.Series([1, 2], dtype=pl.Int128), [1, 2]),
        (pl.Series([1, 2**100], dtype=pl.Int128), ["1", str(2**100)]),
        (pl.Series([[1], [2]], dtype=pl.List(pl.Int128)), [[1], [2]]),
        (pd.Series(pd.arrays.SparseArray([0, 3])), [0, 3]),
        (pd.Series([1j, 2 + 1j]), ["1j", "(2+1j)"]),
    ],
)
def test_any_column_of_a_frame_is_carried_along(column, expected, tmp_path):
    library = pl if isinstance(column, pl.Series) else pd
    frame = library.DataFrame({"board": BOARDS, "extra": column})
    table = slidedb.solve_table(frame)
    assert table["distance"].to_pylist() == [1, 2]
    assert table["extra"].to_pylist() == expected
    for name in ("out.csv", "out.parquet"):
        for source in (frame, table):
            slidedb.write(source, tmp_path / name)
            assert slidedb.read_boards(tmp_path / name)["board"].to_pylist() == BOARDS


def test_boards_may_be_categories():
    series = pl.Series(BOARDS, dtype=pl.Categorical)
    assert slidedb.solve_table(series)["distance"].to_pylist() == [1, 2]


def test_a_goal_left_open_stays_out_of_the_heading(tmp_path):
    slidedb.write(slidedb.read_boards(BOARDS), tmp_path / "boards.txt")
    assert (tmp_path / "boards.txt").read_text().startswith("# size 3x3\n")
    assert slidedb.read_boards(tmp_path / "boards.txt")["board"].to_pylist() == BOARDS
