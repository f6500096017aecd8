"""The pages that slidedb writes itself hold the rows that pyarrow would write."""

import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import plain
import slidedb
from slidedb.dataset.write import block_file, part_writer

PARTS = "states/*.parquet"


def both_writers(size, goal, metric, tmp_path, monkeypatch):
    options = {"goal": goal, "metric": metric, "encoding": "compact"}
    ours = slidedb.build(size, **options, data=tmp_path / "ours")
    with monkeypatch.context() as patch:
        patch.setattr(part_writer, "DenseResult", type(None))
        theirs = slidedb.build(size, **options, data=tmp_path / "theirs")
    pairs = list(zip(*(sorted(db.path.glob(PARTS)) for db in (ours, theirs)), strict=True))
    assert [pq.read_metadata(path).created_by[:7] for path in pairs[0]] == ["slidedb", "parquet"]
    for mine, pyarrows in pairs:
        assert pq.read_table(mine).equals(pq.read_table(pyarrows))
    return ours


def goals(cells, count):
    deal = random.Random(cells)
    return [plain.key(deal.sample(range(cells), cells)) for _ in range(count)]


@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize(
    ("size", "goal"),
    [
        (f"{rows}x{cols}", goal)
        for rows, cols, count in [
            (2, 2, 3),
            (2, 3, 4),
            (3, 2, 4),
            (2, 4, 3),
            (4, 2, 3),
            (3, 3, 2),
            (5, 2, 1),
        ]
        for goal in goals(rows * cols, count)
    ],
)
def test_small_boards(size, goal, metric, tmp_path, monkeypatch):
    assert slidedb.verify(both_writers(size, goal, metric, tmp_path, monkeypatch)).faults == ()


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize("size", ["3x4", "4x3", "2x6", "6x2"])
def test_twelve_cells(size, metric, tmp_path, monkeypatch):
    both_writers(size, goals(12, 1)[0], metric, tmp_path, monkeypatch)


def with_duckdb(states):
    return duckdb.sql(f"FROM '{states}/*.parquet'").to_arrow_table()


def with_pandas(states):
    import pandas

    return pa.table(pandas.read_parquet(states))


def with_polars(states):
    import polars

    return polars.read_parquet(states).to_arrow()


@pytest.mark.parametrize("read", [with_duckdb, with_pandas, with_polars])
def test_other_tools_read_blocks_that_share_pages(read, built, tmp_path):
    expected = pq.read_table(built("2x5") / "states")
    found = read(slidedb.build("2x5", encoding="compact", data=tmp_path).path / "states")
    assert found.cast(expected.schema).equals(expected)


@pytest.mark.parametrize("column", [0, 1, 2])
def test_verify_checks_the_statistics(column, tmp_path, monkeypatch):
    write_chunk = block_file._write_chunk

    def misstate(file, described, chunk):
        written = write_chunk(file, described, chunk)
        if described is block_file._COLUMNS[column]:
            written[3][12][5] = written[3][12][6]
        return written

    monkeypatch.setattr(block_file, "_write_chunk", misstate)
    (fault,) = slidedb.verify(slidedb.build("2x3", encoding="compact", data=tmp_path)).faults
    assert f"statistics of {('board', 'rank', 'distance')[column]}" in fault.message


def test_the_row_of_a_rank_is_as_the_manual_says(built):
    for number, row in enumerate(pq.read_table(built("2x4") / "states").to_pylist()):
        six, place = divmod(row["rank"], 6)
        within = [0, 0, 1, 2, 1, 2][place] if "0" in row["board"][-3:] else place // 2
        assert 3 * six + within == number
