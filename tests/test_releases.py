"""What was released keeps working. The fixtures stand for what users have: never remake them."""

import json
import shutil
from pathlib import Path

import pytest

import plain
import slidedb
import surface

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = {path.stem: json.loads(path.read_text()) for path in FIXTURES.glob("releases/*.json")}


@pytest.fixture(params=RELEASES)
def released(request):
    return RELEASES[request.param]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surface")
    return folder, surface.prepare(folder)


def assert_calls_still_fit(old, new, name):
    """Positions and defaults stay, and whatever is new is optional."""
    positional = [parameter for parameter in old if parameter[1].startswith("POSITIONAL")]
    assert new[: len(positional)] == positional, name
    assert [parameter for parameter in old if parameter not in new] == [], name
    assert [p for p in new if p not in old and "_empty" in p[2] and "VAR" not in p[1]] == [], name


def test_functions_and_classes(released, workplace):
    now = surface.python_names()
    for name, parameters in released["functions"].items():
        assert_calls_still_fit(parameters, now["functions"][name], name)
    for name, old in released["classes"].items():
        new = now["classes"][name]
        assert new["fields"][: len(old["fields"])] == old["fields"], name
        assert {*old["bases"], *old["properties"]} <= {*new["bases"], *new["properties"]}, name
        for method, parameters in old["methods"].items():
            assert_calls_still_fit(parameters, new["methods"][method], method)
    assert set(released["dataset"]) <= set(dir(workplace[1]))
    assert surface.columns(slidedb.sample("2x2", 1, split="a=1").schema) == released["sample"]


def test_commands_and_flags(released):
    now = surface.flags()
    for command, flags in released["flags"].items():
        assert set(flags) <= set(now[command]), command


def test_sql_files_and_macros(released, workplace):
    old, now = released["sql"], surface.sql(workplace[1])
    assert now["states"] == old["states"]
    assert old["macros"].items() <= now["macros"].items()
    assert old["queries"] == {name: now["queries"][name] for name in old["queries"]}


@pytest.mark.parametrize(
    "extension",
    [
        "parquet",
        pytest.param("csv", marks=pytest.mark.more),
        pytest.param("jsonl", marks=pytest.mark.more),
    ],
)
@pytest.mark.parametrize(
    ("release", "line"), [(name, line) for name in RELEASES for line in RELEASES[name]["outputs"]]
)
def test_statuses_columns_and_values(release, line, extension, workplace):
    old = RELEASES[release]["outputs"][line][extension]
    now = surface.output(line, extension, workplace[0])
    assert now["status"] == old["status"]
    assert now["columns"][: len(old["columns"])] == old["columns"]
    for old_row, row in zip(old["rows"], now["rows"], strict=True):
        assert {name: row[name] for name in old_row} == old_row


@pytest.mark.parametrize(
    ("name", "board", "distance"),
    [
        ("2x3", "450123", 21),
        ("2x3-first-multi", "120345", 1),
        ("5x5-depth3", "123456789abcdefghijkl0mno", 3),
        ("compact/2x4-spiral", "12345670", None),
        ("compact/3x2-multi", "123405", 1),
        ("compact/4x4-first-depth6", "1237456089abcdef", 4),
        ("compact/5x5-multi-depth2", "123456789abcdefghijk0lmno", 1),
        # With checksums in their footers, and the complete compact ones in our own pages.
        ("sealed/2x3-spiral", "123045", None),
        ("sealed/2x4-first", "10234567", 1),
        ("sealed/3x2-multi", "123405", 1),
        ("sealed/4x4-depth5", "123456789abc0def", 3),
    ],
)
def test_datasets_of_format_version_1_open_whole(name, board, distance, tmp_path):
    folder = shutil.copytree(FIXTURES / "format-1" / name, tmp_path / name)
    db = slidedb.open(folder)
    assert slidedb.verify(folder).faults == ()
    assert db.distance(board) == distance
    expected = plain.rows(db.goal.cells, db.size.cols, db.metric, db.max_depth)
    assert db.sql("FROM states ORDER BY board").to_pylist() == expected
    assert db.distances([row["board"] for row in expected]).tolist() == [
        row["distance"] for row in expected
    ]
    farthest = max(expected, key=lambda row: row["distance"])
    assert db.solve(farthest["board"]).distance == farthest["distance"]
