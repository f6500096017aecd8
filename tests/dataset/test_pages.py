"""The pages that slidedb writes itself hold the rows that pyarrow would write."""

import random
from dataclasses import replace

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import plain
import slidedb
from slidedb.dataset.schema import SCHEMA
from slidedb.dataset.seals import SealingFile
from slidedb.dataset.spec import Spec
from slidedb.dataset.write import block_file, pages, parts
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.search.assemble import DenseResult
from slidedb.search.dense import search_in_memory

PARTS = "states/*.parquet"


def both_writers(size, goal, metric, tmp_path, monkeypatch):
    options = {"goal": goal, "metric": metric, "encoding": "compact"}
    ours = slidedb.build(size, **options, data=tmp_path / "ours")
    with monkeypatch.context() as patch:
        patch.setattr(parts, "DenseResult", type(None))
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
def test_a_whole_dataset_of_twelve_cells(tmp_path, monkeypatch):
    both_writers("3x4", goals(12, 1)[0], "single", tmp_path, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["single", "multi"])
@pytest.mark.parametrize("size", ["3x4", "4x3", "2x6", "6x2"])
def test_the_part_of_twelve_cells_that_holds_a_shuffled_goal(size, metric, tmp_path):
    """`test_large.py` proves every part of each size, but only with the usual goal."""
    goal = slidedb.parse_board(goals(12, 1)[0], size)
    spec = Spec(ClassicPuzzle(goal, metric))
    result = DenseResult(search_in_memory(spec.puzzle, labels=True))
    part = goal.cells[0]  # at twelve cells, a part is the states that share their first cell

    def read_back(write, *arguments):
        with (tmp_path / "part").open("wb") as file:
            sealing = SealingFile(file)
            write(sealing, *arguments)
            sealing.finish()
        return pq.read_table(tmp_path / "part")

    ours = read_back(block_file.write_blocks, result.blocks(part), spec)
    tables = (parts.to_table(rows, spec.puzzle) for rows in result.groups(part))
    assert ours.equals(read_back(parts.write_tables, tables, SCHEMA, spec, "compact"))
    assert ours["parent_move"].null_count == 1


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
    def misstated_chunks(block, puzzle):
        chunks = pages.chunks_of(block, puzzle)
        least, _ = chunks[column].bounds
        chunks[column] = replace(chunks[column], bounds=(least, least))
        return chunks

    monkeypatch.setattr(block_file, "chunks_of", misstated_chunks)
    (fault,) = slidedb.verify(slidedb.build("2x3", encoding="compact", data=tmp_path)).faults
    assert f"statistics of {('board', 'rank', 'distance')[column]}" in fault.message


def test_both_writers_annotate_the_columns_alike(built, tmp_path):
    def annotations(folder):
        """DuckDB shows them as stored, where pyarrow infers one from the other."""
        columns = f"parquet_schema('{folder}/{PARTS}') WHERE type IS NOT NULL"
        return duckdb.sql(f"SELECT name, converted_type, logical_type FROM {columns}").fetchall()

    ours = slidedb.build("2x3", encoding="compact", data=tmp_path).path
    assert annotations(ours) == annotations(built("2x3"))


def test_the_row_of_a_rank_is_as_the_manual_says(built):
    for number, row in enumerate(pq.read_table(built("2x4") / "states").to_pylist()):
        six, place = divmod(row["rank"], 6)
        within = [0, 0, 1, 2, 1, 2][place] if "0" in row["board"][-3:] else place // 2
        assert 3 * six + within == number
