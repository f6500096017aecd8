"""The result of a query never takes the place of a file that it reads."""

import gzip
import os

import pytest

from shell import files, run


@pytest.fixture
def query(built, tmp_path):
    (tmp_path / "mine.csv").write_text("a\n1\n2\n")
    (tmp_path / "other.csv").write_text("a\n3\n")
    (tmp_path / "mine.csv.gz").write_bytes(gzip.compress(b"a\n1\n"))
    (tmp_path / "mine.json").write_text('[{"a": 1}]')
    (tmp_path / 'it "is" \\.csv').symlink_to("mine.csv")
    (tmp_path / "count.sql").write_text("SELECT count(*) FROM 'mine.csv'")

    def ask(*arguments, status=0):
        where = {"cwd": tmp_path, "env": os.environ | {"HOME": str(tmp_path)}}
        return run("query", *arguments, "--dataset", built("2x2"), status=status, **where)

    ask("SELECT 1 AS a", "--output", "mine.parquet")
    return ask


@pytest.mark.parametrize(
    ("output", "arguments"),
    [
        ("mine.csv", ["SELECT count(*) FROM 'mine.csv'"]),
        ("mine.csv", ["FROM read_text('mi' || 'ne.csv')"]),
        ("mine.csv", ["FROM '[mo]*.csv' WHERE a > 5"]),
        ("mine.csv", ["FROM read_csv(getvariable('f'))", "--set", "f=./mine.csv"]),
        ("mine.csv", ["count.sql"]),
        ("mine.csv", ["CREATE TABLE t (a INT); COPY t FROM 'mine.csv' (HEADER)"]),
        ("mine.csv", ["FROM read_csv('it \"is\" \\.csv')"]),
        ("mine.csv", ["FROM '~/mine.csv'"]),
        ("mine.csv", ["FROM 'file://{}/mine.csv'"]),
        ("mine.csv.gz", ["FROM 'mine.csv.gz'"]),
        ("mine.json", ["FROM 'mine.json'"]),
        ("mine.parquet", ["SELECT count(*) FROM 'mine.parquet'"]),
    ],
)
def test_an_input_is_refused_as_the_output(query, output, arguments, tmp_path):
    before = files(tmp_path)
    arguments = [word.format(tmp_path) for word in arguments]
    assert "is also the input" in query(*arguments, "--output", output, status=2).stderr
    assert files(tmp_path) == before


def test_a_file_that_is_only_mentioned_is_replaced(query, tmp_path):
    query("SELECT a, 'mine.csv' AS b FROM 'other.csv', states LIMIT 1", "--output", "mine.csv")
    assert (tmp_path / "mine.csv").read_text().split() == ["a,b", "3,mine.csv"]
