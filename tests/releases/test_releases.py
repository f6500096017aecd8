"""What was released keeps working. The fixtures stand for what users have: never remake them."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import plain
import plain_blocks
import plain_tiles
import slidedb
from releases import behaviour, surface

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = {path.stem: json.loads(path.read_text()) for path in FIXTURES.glob("releases/*.json")}
QUICK_RESULTS = {"seeds_in_python", "sql_files", "python_results", "exported_module"}


@pytest.fixture(params=RELEASES)
def released(request):
    return RELEASES[request.param]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surface")
    return folder, behaviour.prepare(folder)


def assert_calls_still_fit(old, new, name):
    """Positions and defaults stay, and whatever is new is optional."""
    positional = [parameter for parameter in old if parameter[1].startswith("POSITIONAL")]
    assert new[: len(positional)] == positional, name
    assert [parameter for parameter in old if parameter not in new] == [], name
    assert [p for p in new if p not in old and "_empty" in p[2] and "VAR" not in p[1]] == [], name


def assert_kept(old, new, where):
    """Every value stays. Only a mapping may gain entries."""
    if isinstance(old, dict):
        assert isinstance(new, dict), where
        for name, value in old.items():
            assert name in new, f"{where} has lost {name}"
            assert_kept(value, new[name], f"{where} > {name}")
    elif isinstance(old, list):
        assert isinstance(new, list), where
        assert len(new) == len(old), where
        for at, value in enumerate(old):
            assert_kept(value, new[at], f"{where} > {at}")
    else:
        assert (new, type(new)) == (old, type(old)), where


def test_functions_and_classes(released, workplace):
    now = surface.python_names()
    assert set(released.get("names", ())) <= set(now["names"])
    for name, parameters in released["functions"].items():
        assert_calls_still_fit(parameters, now["functions"][name], name)
    for name, old in released["classes"].items():
        new = now["classes"][name]
        assert new["fields"][: len(old["fields"])] == old["fields"], name
        assert {*old["bases"], *old["properties"]} <= {*new["bases"], *new["properties"]}, name
        assert set(old.get("protocols", ())) <= set(new["protocols"]), name
        for method, parameters in old["methods"].items():
            assert_calls_still_fit(parameters, new["methods"][method], method)
    assert set(released["dataset"]) <= set(dir(workplace[1]))
    assert surface.columns(slidedb.sample("2x2", 1, split="a=1").schema) == released["sample"]


def test_commands_and_flags(released):
    now = surface.flags()
    for command, flags in released["flags"].items():
        assert set(flags) <= set(now[command]), command


@pytest.mark.parametrize("release", [name for name in RELEASES if "commands" in RELEASES[name]])
def test_command_lines_still_fit(release):
    now = surface.command_parameters()
    for command, old in RELEASES[release]["commands"].items():
        arguments, options = now[command]["arguments"], now[command]["options"]
        assert arguments[: len(old["arguments"])] == old["arguments"], command
        assert_kept(old["options"], options, command)
        added = arguments[len(old["arguments"]) :]
        added += [options[flag] for flag in options if flag not in old["options"]]
        assert not any(parameter["required"] for parameter in added), command


def test_sql_files_and_macros(released, workplace):
    old, now = released["sql"], surface.sql(workplace[1])
    assert now["states"] == old["states"]
    assert old["macros"].items() <= now["macros"].items()
    assert old["queries"] == {name: now["queries"][name] for name in old["queries"]}


def output_cases():
    for release, recorded in RELEASES.items():
        for line, formats in recorded["outputs"].items():
            for extension in formats:
                is_quick = extension == "parquet" and line in RELEASES["b87b165"]["outputs"]
                yield pytest.param(
                    release, line, extension, marks=() if is_quick else pytest.mark.more
                )


@pytest.mark.parametrize(("release", "line", "extension"), list(output_cases()))
def test_statuses_columns_and_values(release, line, extension, workplace):
    old = RELEASES[release]["outputs"][line][extension]
    now = behaviour.output(line, extension, old["status"], workplace[0])
    assert now["columns"][: len(old["columns"])] == old["columns"]
    assert_kept(old["rows"], now["rows"], line)


@pytest.mark.parametrize(
    ("release", "name"),
    [
        pytest.param(release, name, marks=() if name in QUICK_RESULTS else pytest.mark.more)
        for release, recorded in RELEASES.items()
        for name in recorded.get("results", ())
    ],
)
def test_results(release, name, workplace):
    if name == "exported_module" and not shutil.which("node"):
        pytest.skip("needs Node")
    assert_kept(RELEASES[release]["results"][name], behaviour.result(name, workplace[0]), name)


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


@pytest.mark.parametrize(
    ("name", "goal", "cols", "metric"),
    [
        ("portable/colours", "112230", 3, "single"),
        ("portable/two-blanks", "1220a0", 2, "single"),
        ("portable/wall", "1234#1220", 3, "single"),
        ("compact/top-row", "12???????", 3, "single"),
        ("compact/multi", "11112220", 4, "multi"),
        ("compact/blanks-and-wall", "1?#?0?02", 4, "single"),
    ],
)
def test_datasets_of_format_version_2_open_whole(name, goal, cols, metric, tmp_path):
    folder = shutil.copytree(FIXTURES / "format-2" / name, tmp_path / name)
    db, expected = slidedb.open(folder), plain_tiles.rows(goal, cols, metric)
    assert slidedb.verify(folder).faults == ()
    assert db.sql("FROM states ORDER BY board").to_pylist() == expected
    boards = [plain_tiles.printed(row["board"], cols) for row in expected]
    distances = [row["distance"] for row in expected]
    assert db.distances(boards).tolist() == distances
    assert db.solve(boards[distances.index(max(distances))]).distance == max(distances)


@pytest.mark.parametrize(
    ("name", "board", "goal", "cols", "metric"),
    [
        ("portable/blocks", "AABAC..D.#..", ".......AA#A.", 3, "piece"),
        ("compact/blocks", "AABAABC..DD.", ".......AA.AA", 3, "single"),
        ("portable/cars", "BBC..AAC.D.EFFD.E.GG", "........AA..........", 5, "piece"),
        ("compact/cars", "#.B.AAB.......CC", "#.....AA........", 4, "single"),
    ],
)
def test_datasets_of_blocks_and_cars_open_whole(name, board, goal, cols, metric, tmp_path):
    folder = shutil.copytree(FIXTURES / "format-2" / name, tmp_path / name)
    states, unreachable = plain_blocks.rows(board, goal, cols, folder.name, metric)
    assert slidedb.verify(folder).faults == ()
    assert pq.read_table(folder / "states").to_pylist() == states
    assert pq.read_table(folder / "unreachable").to_pylist() == unreachable
    db = slidedb.open(folder)
    boards = [plain_blocks.printed(row["board"], cols) for row in states]
    distances = [row["distance"] for row in states]
    assert db.distances(boards).tolist() == distances
    assert db.solve(boards[distances.index(max(distances))]).distance == max(distances)
