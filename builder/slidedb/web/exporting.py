"""Hints with no server: a JavaScript module, or the page with that module inside it."""

import base64
import json
import re
from pathlib import Path

from slidedb.api.arguments import checked
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.board import Rules
from slidedb.puzzle.moves import Metric
from slidedb.records.write.destination import Destination
from slidedb.web.modules import module_of

PAGE = Path(__file__).parent / "page"


@checked
def export(
    output: PathLike,
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    metric: Metric | None = None,
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
) -> None:
    """Write `hints.js` or `.mjs`, a module that gives hints, or `play.html`, a page that has it.

    The classic puzzle gets optimal hints up to ten cells, and valid ones up to 25. Any other gets
    optimal hints, up to six million arrangements.

    >>> export("hints.js", "2x3")
    """
    path = Path(output).expanduser()
    settings = Settings.of(size, goal, metric, blank=blank, rules=rules)
    puzzle = settings.puzzle(board)
    kind = path.suffix.lower()
    if kind not in (".js", ".mjs", ".html"):
        raise InputError(f"{path} names nothing to export: end it in .html, .js or .mjs")
    destination = Destination("text", path)
    module = module_of(puzzle, None if board is None else settings.read(board)[0])
    destination.write([_page(module) if kind == ".html" else module])


def _page(module: str) -> str:
    """The served page, with its modules as data URLs and the table in place of the service."""
    scripts = {path.name: _text(path.name) for path in sorted(PAGE.glob("*.js"))}
    scripts["hints.js"] = module
    scripts["source.js"] = scripts.pop("offline.js")
    imports = {name: _data_url(script) for name, script in scripts.items()}
    inline = (
        f"<style>\n{_text('style.css')}</style>\n"
        f'<script type="importmap">{json.dumps({"imports": imports})}</script>\n'
        '<script type="module">import "main.js";</script>'
    )
    return re.sub(
        r'<link rel="stylesheet".*?</script>',
        lambda _: inline,
        _text("index.html"),
        flags=re.DOTALL,
    )


def _data_url(script: str) -> str:
    # A data URL has no folder, so it imports the others by their names in the import map.
    script = script.replace('from "./', 'from "')
    return "data:text/javascript;base64," + base64.b64encode(script.encode()).decode()


def _text(name: str) -> str:
    return (PAGE / name).read_text(encoding="utf-8")
