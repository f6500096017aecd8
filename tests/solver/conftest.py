import pytest

from slidedb.solver import ladder, tables


@pytest.fixture
def rungs(monkeypatch):
    """A function that sets which guides every size has, as in a new process."""

    def choose(head_start=None, few=5, many=0, colours=(4, 0)):
        rows = () if head_start is None else ((49, head_start, few, many),)
        monkeypatch.setattr(ladder, "_DATABASES", rows)
        monkeypatch.setattr(ladder, "_COLOURS", ((16, *colours),))
        ladder.ladder_of.cache_clear()

    yield choose
    ladder.ladder_of.cache_clear()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache, and no tables in memory."""
    monkeypatch.setenv("SLIDEDB_CACHE", str(tmp_path / "cache"))
    tables.forget_tables()
    return tmp_path / "cache"
