"""The files of `queries/`."""

import re
from pathlib import Path

from slidedb.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the files inside the package. An editable install uses the repository's.
_QUERIES = _PACKAGE / "queries" if (_PACKAGE / "queries").is_dir() else _PACKAGE / "../../queries"
_COMMENT = re.compile(r"^ *--.*", re.MULTILINE)
_MACRO = re.compile(r"^CREATE OR REPLACE TEMP MACRO (\w+).*?;$", re.MULTILINE | re.DOTALL)
_RULES_OF_PREFIX = {"_tiles_": ("tiles",), "_blocks_": ("blocks", "cars")}
_FOR_SOME_RULES = re.compile(
    r"^(?:CREATE OR REPLACE TEMP MACRO |SET VARIABLE |(?:CREATE TEMP|DROP) [^\n]*?)"
    r"(?P<prefix>_tiles_|_blocks_).*?;$",
    re.MULTILINE | re.DOTALL,
)
# SQL that lists macros, or runs SQL from elsewhere, may use one that it does not name.
_INDIRECT = re.compile(r"function|pg_proc|query|serialized|attach|import", re.IGNORECASE)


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


def setup_for(sql: str, rules: str | None = None) -> str:
    """`setup.sql` without what `sql` cannot use, which takes longer than a lookup.

    The `rules` are the manifest's: None for the classic puzzle.
    """
    setup = _COMMENT.sub("", file_text("setup"))
    setup = _FOR_SOME_RULES.sub(lambda statement: _under(rules, statement), setup)
    if _INDIRECT.search(sql) and sql not in map(file_text, query_names()):
        return setup
    unused = {macro[1]: macro[0] for macro in _MACRO.finditer(setup)}
    unread = [sql, _MACRO.sub("", setup)]
    while unread:
        names = unused.keys() & re.findall(r"\w+", unread.pop().lower())
        unread += [unused.pop(name) for name in names]
    return _MACRO.sub(lambda macro: "" if macro[1] in unused else macro[0], setup)


def _under(rules: str | None, statement: re.Match[str]) -> str:
    """The statement, if it serves these rules. If not, a macro stays for others to name."""
    if rules in _RULES_OF_PREFIX[statement["prefix"]]:
        return statement[0]
    if _MACRO.match(statement[0]):
        return statement[0].partition(" AS")[0] + " AS NULL;"
    return ""


def file_text(name: str) -> str:
    return (_QUERIES / f"{name}.sql").read_text(encoding="utf-8")
