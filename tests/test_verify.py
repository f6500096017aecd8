"""Planted faults, with the checksums recomputed, and damage, without."""

import hashlib
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain
import slidedb
from shell import run
from slidedb.dataset.manifest import checksum
from slidedb.dataset.verify.edges import EdgeSum
from slidedb.dataset.verify.rules import Rules
from slidedb.search import sparse

PART = "states/part-00000.parquet"


def edit_manifest(folder, change, reseal=True):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    if reseal:
        manifest["checksum"] = checksum(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def plant(folder, fault):
    """Change the rows, make the manifest agree with them, and return the faulty state."""
    table = pq.read_table(folder / PART)
    rows = table.to_pylist()
    at = next(i for i, row in enumerate(rows) if row["distance"] == 4 and 0 < i < len(rows) - 2)
    board = rows[at]["board"]
    board = fault(rows, at) or board
    schema = table.schema.with_metadata(pq.read_metadata(folder / PART).metadata)
    pq.write_table(pa.Table.from_pylist(rows, schema), folder / PART)
    contents = (folder / PART).read_bytes()

    def agree(manifest):
        digest = hashlib.sha256(contents).hexdigest()
        manifest["parts"][0].update(rows=len(rows), bytes=len(contents), sha256=digest)
        distances = [row["distance"] for row in rows]
        manifest["layers"] = [
            distances.count(d) for d in range(max(distances) + 1) if d in distances
        ]
        manifest.update(states=len(rows), max_distances=[max(distances)])

    edit_manifest(folder, agree)
    return board


def setting(**values):
    return lambda rows, at: rows[at].update(values)


def wrong_rank(rows, at):
    rows[at]["rank"] = (rows[at]["rank"] or 0) + 1


def wrong_parent(rows, at):
    rows[at]["parent_move"] = "U" if rows[at]["parent_move"] != "U" else "D"


def one_more_move(rows, at):
    """The row agrees with itself, so only its neighbours can tell."""
    row = next(row for row in rows if row["board"][0] == "0" and row["optimal_moves"] == "D")
    row["optimal_moves"] = "D R"
    return row["board"]


def dropped(rows, at):
    del rows[at]


def doubled(rows, at):
    rows.insert(at, rows[at])


def swapped(rows, at):
    rows[at], rows[at + 1] = rows[at + 1], rows[at]


def unreachable(rows, at):
    board = rows[at]["board"].translate(str.maketrans("12", "21"))
    rank = None if rows[at]["rank"] is None else plain.rank(plain.cells_of(board))
    rows.append({**rows[at], "board": board, "rank": rank})
    rows.sort(key=lambda row: row["board"])
    return board


def not_a_board(rows, at):
    rows[at]["board"] = rows[at]["board"].replace("1", "2")
    return rows[at]["board"]


def too_short(rows, at):
    rows[at]["board"] = rows[at]["board"][:-1]
    return rows[at]["board"]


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


def test_the_sum_over_edges_notices_every_small_change():
    rows = plain.rows((1, 2, 3, 4, 5, 0), 3)
    tiles = np.array([plain.cells_of(row["board"]) for row in rows], np.uint8).T
    distances = np.array([row["distance"] for row in rows], np.int16)
    masks = np.array(
        [sum(1 << "UDLR".index(m) for m in row["optimal_moves"].split()) for row in rows], np.uint8
    )
    edges = EdgeSum(Rules(2, 3, multi=False))
    assert edges.of(tiles, distances, masks) % 2**64 == 0
    for one in np.eye(len(rows), dtype=np.uint8):
        changes = [
            (distances + 2 * one, masks),
            *((distances, masks ^ one << bit) for bit in range(4)),
        ]
        assert all(
            total is None or total % 2**64 for total in (edges.of(tiles, *c) for c in changes)
        )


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


def flip_bit(path):
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 4
    path.write_bytes(contents)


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
    edit_manifest(folder, lambda manifest: manifest.update(format_version=2))
    for command in ("info", "verify"):
        assert "format version 2" in run(command, folder, status=2).stderr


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
