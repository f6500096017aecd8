"""The SQL files, for those who have no clone."""

from pathlib import Path

from slidedb.api.arguments import checked
from slidedb.dataset.read.query_files import file_text, query_names
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError
from slidedb.wording import option


@checked
def sql_files(output: PathLike, *, force: bool = False) -> list[Path]:
    """Copy `setup.sql` and the queries into a folder. One that differs is replaced only by `force`.

    >>> sql_files("my-queries")[0].name
    'setup.sql'
    """
    folder = Path(output).expanduser()
    texts = {folder / f"{name}.sql": file_text(name).encode() for name in ("setup", *query_names())}
    try:
        changed = [path for path in texts if path.exists() and path.read_bytes() != texts[path]]
        if changed and not force:
            raise InputError(
                f"{changed[0]} differs from ours: pass {option('force', True)} to replace it"
            )
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            path.write_bytes(text)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return list(texts)
