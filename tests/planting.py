"""Faults for the verifier to find, under checksums that agree with them."""

import hashlib
import json

import pyarrow as pa
import pyarrow.parquet as pq

import slidedb
from slidedb.dataset.manifest import checksum

PART = "states/part-00000.parquet"


def edit_manifest(folder, change, reseal=True):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    if reseal:
        manifest["checksum"] = checksum(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def faults(folder, **options):
    return [str(fault) for fault in slidedb.verify(folder, **options).faults]


def rewrite(path, schema, rows, **writing):
    """Write the rows over a part, and return what the manifest must say of it."""
    schema = schema.with_metadata(pq.read_metadata(path).metadata)
    pq.write_table(pa.Table.from_pylist(rows, schema), path, **writing)
    contents = path.read_bytes()
    return {
        "first_key": rows[0]["board"],
        "last_key": rows[-1]["board"],
        "rows": len(rows),
        "bytes": len(contents),
        "sha256": hashlib.sha256(contents).hexdigest(),
    }


def plant(folder, fault, **writing):
    """Change the rows, make the manifest agree with them, and return the faulty state."""
    table = pq.read_table(folder / PART)
    rows = table.to_pylist()
    at = next(i for i, row in enumerate(rows) if row["distance"] == 4 and 0 < i < len(rows) - 2)
    board = rows[at]["board"]
    board = fault(rows, at) or board
    written = rewrite(folder / PART, table.schema, rows, **writing)

    def agree(manifest):
        manifest["parts"][0].update(written)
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


def dropped(rows, at):
    del rows[at]


def doubled(rows, at):
    rows.insert(at, rows[at])


def swapped(rows, at):
    rows[at], rows[at + 1] = rows[at + 1], rows[at]


def not_a_board(rows, at):
    rows[at]["board"] = rows[at]["board"].replace("1", "2")
    return rows[at]["board"]


def too_short(rows, at):
    rows[at]["board"] = rows[at]["board"][:-1]
    return rows[at]["board"]


def flip_bit(path):
    contents = bytearray(path.read_bytes())
    contents[len(contents) // 2] ^= 4
    path.write_bytes(contents)
