"""The files of `queries/`."""

from pathlib import Path

from slidedb.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the files inside the package. An editable install uses the repository's.
_QUERIES = _PACKAGE / "queries" if (_PACKAGE / "queries").is_dir() else _PACKAGE / "../../queries"


def query_names() -> dict[str, str]:
    """The question that each query file answers, by name."""
    return {
        path.stem: file_text(path.stem).partition("\n")[0].removeprefix("-- ")
        for path in sorted(_QUERIES.iterdir())
        if path.suffix == ".sql" and path.stem != "setup"
    }


def query_text(name: str) -> str:
    """The SQL of the query with this name."""
    names = query_names()
    if not isinstance(name, str) or name not in names:
        raise InputError(f"no query is named {name!r}. The queries are {', '.join(names)}")
    return file_text(name)


def file_text(name: str) -> str:
    return (_QUERIES / f"{name}.sql").read_text(encoding="utf-8")
