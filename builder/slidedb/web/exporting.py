"""A whole table inside a JavaScript module, or inside the page."""

import base64
import json
import re
from pathlib import Path

import numpy as np

from slidedb.api.arguments import checked
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS, memory_table
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import blanks
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import goal_label
from slidedb.records.write.destination import Destination

PAGE = Path(__file__).parent / "page"


@checked
def export(output: PathLike, size: SizeLike | None = None, *, goal: BoardLike = "last") -> None:
    """Write `hints.js` or `.mjs`, a module with every answer, or `play.html`, a page that has it.

    For up to ten cells, in the single metric.

    >>> export("hints.js", "2x3")
    """
    path, puzzle = Path(output).expanduser(), Settings.of(size, goal).puzzle()
    if (kind := path.suffix.lower()) not in (".js", ".mjs", ".html"):
        raise InputError(f"{path} names nothing to export: end it in .html, .js or .mjs")
    if puzzle.size.cells > MAX_MEMORY_CELLS:
        raise InputError(
            f"{puzzle.size} is too large to export: the limit is {MAX_MEMORY_CELLS} cells. "
            "`slidedb serve` takes larger boards"
        )
    destination, module = Destination("text", path), _module(puzzle)
    destination.write([_page(module) if kind == ".html" else module])


def _module(puzzle: Puzzle) -> str:
    """Each distance modulo 3, which tells the nearer neighbours from the farther."""
    table = memory_table(puzzle)
    (states,) = table.scan(lambda states: states)
    order = np.lexsort((states.ranks, blanks(states.boards(slice(None)))))
    quarters = (states.distances[order] % 3).astype(np.uint8).reshape(-1, 4)
    packed = quarters @ np.array([1, 4, 16, 64], np.uint8)
    contents = {
        "rows": puzzle.size.rows,
        "cols": puzzle.size.cols,
        "goal": puzzle.goal.cells,
        "name": goal_label(puzzle.goal),
        "layers": table.layers,
        "bits": base64.b64encode(packed.tobytes()).decode(),
    }
    return _text("hints.js").replace("const TABLE = {};", f"const TABLE = {json.dumps(contents)};")


def _page(module: str) -> str:
    """The served page, with its modules as data URLs and the table in place of the service."""
    scripts = {path.name: _text(path.name) for path in sorted(PAGE.glob("*.js"))}
    scripts |= {"hints.js": module, "source.js": scripts.pop("offline.js")}
    imports = {
        name: "data:text/javascript;base64,"
        + base64.b64encode(text.replace('from "./', 'from "').encode()).decode()
        for name, text in scripts.items()
    }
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


def _text(name: str) -> str:
    return (PAGE / name).read_text(encoding="utf-8")
