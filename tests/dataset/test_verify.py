"""Planted faults, with the checksums recomputed, and damage, without."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain
import slidedb
from planting import (
    PART,
    doubled,
    dropped,
    edit_manifest,
    flip_bit,
    not_a_board,
    plant,
    setting,
    swapped,
    too_short,
    wrong_rank,
)
from shell import run
from slidedb.dataset.verify import proof
from slidedb.search import sparse


def wrong_parent(rows, at):
    rows[at]["parent_move"] = "U" if rows[at]["parent_move"] != "U" else "D"


def one_more_move(rows, at):
    """The row agrees with itself, so only its neighbours can tell."""
    row = next(row for row in rows if row["board"][0] == "0" and row["optimal_moves"] == "D")
    row["optimal_moves"] = "D R"
    return row["board"]


def unreachable(rows, at):
    board = rows[at]["board"].translate(str.maketrans("12", "21"))
    rank = None if rows[at]["rank"] is None else plain.rank(plain.cells_of(board))
    rows.append({**rows[at], "board": board, "rank": rank})
    rows.sort(key=lambda row: row["board"])
    return board


FAULTS = {
    "distance too far": (setting(distance=6), "its distance is 6"),
    "distance one off": (setting(distance=3), "neighbour"),
    "distance negative": (setting(distance=-1), "out of range"),
    "second goal": (setting(distance=0), "only the goal"),
    "wrong parent": (wrong_parent, "parent_move"),
    "no parent": (setting(parent_move=None), "parent_move"),
    "extra optimal moves": (setting(optimal_moves="U D L R"), "optimal_moves"),
    "no optimal moves": (setting(optimal_moves=""), "optimal_moves"),
    "a move too many": (one_more_move, "optimal_moves"),
    "wrong rank": (wrong_rank, "rank is wrong"),
    "dropped": (dropped, "missing"),
    "doubled": (doubled, "doubled"),
    "swapped": (swapped, "out of order"),
    "unreachable": (unreachable, "cannot reach"),
    "not a board": (not_a_board, "not a board"),
    "too short": (too_short, "not a board"),
}
DATASETS = [
    ("2x3",),
    ("3x2", "spiral", "multi"),
    ("4x4", "last", "single", 7),
    ("5x5", "first", "single", 7),
]


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("dataset", DATASETS, ids=lambda dataset: dataset[0])
def test_a_planted_fault_is_named(dataset, fault, copied):
    folder = copied(*dataset)
    change, phrase = FAULTS[fault]
    board = plant(folder, change)
    found = [str(fault) for fault in slidedb.verify(folder).faults]
    assert any(PART in text and board in text and phrase in text for text in found), found


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("tail_cells", [3, 4])
@pytest.mark.parametrize("dataset", DATASETS[:2], ids=lambda dataset: dataset[0])
def test_a_planted_fault_is_named_among_many_blocks(
    dataset, tail_cells, fault, copied, monkeypatch
):
    monkeypatch.setattr(proof, "_TAIL_CELLS", tail_cells)
    test_a_planted_fault_is_named(dataset, fault, copied)


@pytest.mark.parametrize("dataset", DATASETS, ids=lambda dataset: dataset[0])
def test_planting_nothing_passes(dataset, copied):
    folder = copied(*dataset)
    plant(folder, setting())
    assert slidedb.verify(folder).faults == ()


@pytest.mark.parametrize("dataset", DATASETS[:2], ids=lambda dataset: dataset[0])
def test_an_index_in_several_windows_proves_the_same(dataset, copied):
    folder = copied(*dataset)
    assert slidedb.verify(folder, memory=100).faults == ()
    board = plant(folder, setting(distance=6))
    assert any(board in str(fault) for fault in slidedb.verify(folder, memory=100).faults)


@pytest.mark.parametrize("dataset", DATASETS, ids=lambda dataset: dataset[0])
def test_a_sample_is_a_partial_proof(dataset, copied):
    folder = copied(*dataset)
    assert "a partial proof of 50 of the" in run("verify", folder, "--sample", 50).stdout
    board = plant(folder, setting(distance=6))
    found = slidedb.verify(folder, sample=10**6)
    assert (found.sample, any(board in str(fault) for fault in found.faults)) == (
        found.states,
        True,
    )
    flip_bit(folder / PART)
    assert "checksum" in slidedb.verify(folder, sample=1).faults[0].message


def test_only_the_proof_sees_through_recomputed_checksums(copied):
    folder = copied("2x3")
    board = plant(folder, wrong_parent)
    run("verify", folder, "--quick")
    assert f"{PART}: state {board}" in run("verify", folder, status=1).stdout


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["layers"].reverse(),
        lambda manifest: manifest["parts"][0].update(last_key="123450"),
        lambda manifest: manifest.update(goal="231450"),
        lambda manifest: manifest.update(metric="multi"),
        lambda manifest: manifest.update(max_depth=30),
    ],
)
def test_a_manifest_that_misdescribes_the_rows_fails(change, copied):
    folder = copied("2x3")
    edit_manifest(folder, change)
    assert not slidedb.verify(folder)


DAMAGE = {
    "flipped": (PART, lambda path, other: flip_bit(path)),
    "cut short": (PART, lambda path, other: path.write_bytes(path.read_bytes()[:-9])),
    "missing": (PART, lambda path, other: path.unlink()),
    "foreign": (PART, lambda path, other: shutil.copy(other / PART, path)),
    "added": ("states/part-00001.parquet", lambda path, other: shutil.copy(other / PART, path)),
    "no manifest": ("manifest.json", lambda path, other: path.unlink()),
    "cut manifest": ("manifest.json", lambda path, other: path.write_text("{")),
    "edited goal": (
        "manifest.json",
        lambda path, other: edit_manifest(path.parent, lambda m: m.update(goal="213450"), False),
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_never_becomes_an_answer(kind, copied, built, tmp_path):
    folder, (file, damage) = copied("2x3"), DAMAGE[kind]
    damage(folder / file, built("2x3", "first"))
    questions = [
        lambda: slidedb.open(folder).distance("412503"),
        lambda: slidedb.open(folder).query("histogram"),
        lambda: slidedb.solve("412/503", data=tmp_path),
        lambda: slidedb.grade("412/503", "", data=tmp_path),
        lambda: slidedb.sample("2x3", data=tmp_path),
        lambda: slidedb.build("2x3", data=tmp_path),
    ]
    for ask in questions:
        with pytest.raises(
            slidedb.DamagedDatasetError, match=f"{file}.*slidedb build 2x3.*--force"
        ):
            ask()
    for quick in (True, False):
        assert slidedb.verify(folder, quick=quick).faults[0].file == folder / file
    assert slidedb.verify(slidedb.build("2x3", data=tmp_path, force=True).path)


def test_damage_after_opening_is_noticed(copied):
    db = slidedb.open(copied("2x3"))
    assert db.sql("SELECT count(*) AS n FROM states").to_pylist() == [{"n": 360}]
    flip_bit(db.path / PART)
    for ask in (lambda: db.sql("FROM states"), lambda: db.distance("412503")):
        with pytest.raises(slidedb.DamagedDatasetError):
            ask()


def test_parts_that_changed_places_fail_the_proof(tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "_PART_ROWS", 200)
    folder = slidedb.build("2x3", max_depth=99, data=tmp_path).path
    first, second = sorted((folder / "states").iterdir())
    contents = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(contents)

    def swap(manifest):
        one, two = manifest["parts"]
        manifest["parts"] = [{**two, "file": one["file"]}, {**one, "file": two["file"]}]

    edit_manifest(folder, swap)
    assert "out of order" in slidedb.verify(folder).faults[0].message


def test_a_newer_format_is_refused_by_name(copied):
    folder = copied("2x3")
    edit_manifest(folder, lambda manifest: manifest.update(format_version=3))
    for command in ("info", "verify"):
        assert "format version 3" in run(command, folder, status=2).stderr


@pytest.mark.parametrize("file", ["../outside.parquet", "/outside.parquet", "states/../../x"])
def test_a_manifest_cannot_point_outside_its_folder(file, copied):
    folder = copied("2x3")
    edit_manifest(folder, lambda manifest: manifest["parts"][0].update(file=file))
    with pytest.raises(slidedb.DamagedDatasetError, match="outside"):
        slidedb.open(folder)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=4,
) | st.sampled_from(["3x2", "2x2", "100x100", "123450", "12345A", "multi", [360], 0, 21, 361])


@pytest.mark.more
def test_junk_in_a_manifest_gives_only_our_errors(copied):
    folder = copied("2x3")
    path = folder / "manifest.json"
    sound = path.read_bytes()
    document = json.loads(sound)
    fields = [*document, *document["parts"][0]]

    def opens_rightly_or_not_at_all():
        try:
            distance = slidedb.open(folder).distance("412503")
        except slidedb.DatasetError as error:
            refusal = str(error)
        else:
            assert distance == 5
            return
        assert "Upgrade" in refusal or slidedb.verify(folder).faults

    @settings(derandomize=True, deadline=None, max_examples=200, database=None)
    @given(st.sampled_from(fields), JUNK, st.integers(0, len(sound)), st.binary(max_size=3))
    def check(field, value, at, noise):
        path.write_bytes(sound[:at] + noise + sound[at + 1 :])
        opens_rightly_or_not_at_all()
        path.write_bytes(sound)
        edit_manifest(folder, lambda m: (m if field in m else m["parts"][0]).update({field: value}))
        opens_rightly_or_not_at_all()

    check()


def test_counting_and_a_quick_check_load_no_heavy_library(built):
    script = (
        "import slidedb, sys; slidedb.count('2x3'); assert slidedb.verify(sys.argv[1], quick=True);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, built("2x3")], text=True)
    assert {"pyarrow", "numba", "duckdb"}.isdisjoint(loaded.split())
