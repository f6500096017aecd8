"""Where people run it: notebooks, containers and odd folders."""

import errno
import os
from decimal import Decimal
from pathlib import Path

import pytest
from jupyter_client.manager import KernelManager

import slidedb
from shell import files, records, run, spawn
from slidedb.runtime import machine


def test_a_real_kernel_runs_sql_and_shows_a_plot(built, tmp_path):
    manager = KernelManager(transport="ipc", ip=str(tmp_path / "k"))
    manager.start_kernel()
    client, shown = manager.blocking_client(), []
    try:
        client.start_channels()
        client.wait_for_ready(60)
        for code in (
            f"import slidedb; db = slidedb.open({str(built('2x3'))!r})",
            "sum(db.query('histogram')['states'].to_pylist())",
            "slidedb.plot('histogram', size='2x3')",
        ):
            reply = client.execute_interactive(code, timeout=60, output_hook=shown.append)
            assert reply["content"]["status"] == "ok", reply["content"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    total, picture = (m["content"]["data"] for m in shown if m["msg_type"] == "execute_result")
    assert total["text/plain"] == "360"
    assert picture["image/png"].startswith("iVBOR")


@pytest.mark.parametrize("name", ["._part-00000.parquet", "Thumbs.db"])
def test_litter_does_not_stop_lookups(copied, name):
    folder = copied("2x3")
    (folder / "states" / name).write_bytes(b"\0\5\26\7")
    db = slidedb.open(folder)
    assert (db.distance("123405"), len(db.sql("FROM states"))) == (1, 360)
    said = run("verify", folder, status=1).stdout
    assert f"{name}: it is no part of the dataset" in said
    assert "delete it" in said
    assert "Rebuild" not in said


@pytest.mark.parametrize(("code", "advice"), [(errno.EXDEV, "Delete it"), (errno.EBUSY, "Mount")])
def test_a_folder_that_cannot_be_renamed_is_refused_first(copied, monkeypatch, code, advice):
    folder = copied("2x3")
    before, reports = files(folder.parent), []

    def rename(path, target):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(slidedb.DatasetError, match=advice):
        slidedb.build("2x3", force=True, data=folder.parent, progress=lambda *a: reports.append(a))
    assert (files(folder.parent), reports) == (before, [])


def test_the_page_cache_is_free_memory_and_duckdb_keeps_within_it(built, tmp_path, monkeypatch):
    stat = "anon 1\nactive_file 400000000\ninactive_file 200000000"
    for name, text in {
        "own": "0::/",
        "memory.max": 10**9,
        "memory.current": 10**9,
        "memory.stat": stat,
    }.items():
        (tmp_path / name).write_text(str(text))
    db = slidedb.open(built("2x3"))
    monkeypatch.setattr(machine, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    assert machine.free_memory() == 600_000_000
    assert db.sql("SELECT current_setting('memory_limit')")[0][0].as_py() == "429.1 MiB"


def test_the_solver_ignores_numba_disable_jit():
    board, env = "1 2 3 4/5 6 7 8/9 10 0 11/13 14 15 12", {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    assert "2 moves: R D" in spawn("solve", board, env=env).stdout  # numba reads it on import


def test_types_that_arrow_would_get_wrong(built):
    db = slidedb.open(built("2x3"))
    (row,) = db.sql(
        "SELECT md5_number('867254301') AS n, n::VARCHAR AS text, [n] AS nested, "
        "'12:00:00+02'::TIMETZ AS time, '-123456789012345678901'::VARINT AS big"
    ).to_pylist()
    assert (row["n"], row["nested"]) == (Decimal(row["text"]), [row["text"]])
    assert (row["time"], row["big"]) == ("12:00:00+02", "-123456789012345678901")


def test_output_keeps_a_private_file_private(tmp_path):
    (path := tmp_path / "deal.csv").touch(0o600)
    run("shuffle", "--output", path)
    assert (path.stat().st_mode & 0o777, path.read_text()[:5]) == (0o600, "board")


def test_a_repeated_option_gets_a_note(built):
    done = run("solve", "123405", "--dataset", "other", "--dataset", built("2x3"))
    assert "--dataset is given more than once" in done.stderr


def test_query_in_a_folder_whose_name_is_not_utf_8(tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    run("build", "2x2", "--data", "data", cwd=folder)
    assert len(records("query", "FROM states", "--dataset", "data/2x2", cwd=folder)) == 12


def test_advice_works_when_followed(tmp_path):
    assert "write 012345678 or 123456780" in run("check", "12345678", status=2).stderr
    assert (
        "write 0987654321 or 9876543210 with --size 2x5"
        in run("check", "987654321", status=2).stderr
    )
    assert slidedb.parse_board("0987654321", "2x5").blank == 0
    assert "audit" not in run("plot", "pie", status=2, cwd=tmp_path).stderr
    assert "--plot" in run("plot", "audit", status=2, cwd=tmp_path).stderr
