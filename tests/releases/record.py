"""Records what programs can rely on, in the slidedb that is installed. At a release:

PYTHONPATH=tests python -m releases.record > tests/fixtures/releases/COMMIT.json
"""

import json
import os
import tempfile
import textwrap
from pathlib import Path

import slidedb
from releases import behaviour, surface


def record(folder):
    db = behaviour.prepare(folder)
    return {
        **surface.python_names(),
        "dataset": sorted(name for name in vars(db) if not name.startswith("_")),
        "sample": surface.columns(slidedb.sample("2x2", 1, split="a=1").schema),
        "flags": surface.flags(),
        "commands": surface.command_parameters(),
        "sql": surface.sql(db),
        "outputs": {
            line: {
                extension: behaviour.output(line, extension, status, folder)
                for extension in ("csv", "jsonl", "parquet")
            }
            for line, status in behaviour.LINES.items()
        },
        "results": {name: behaviour.result(name, folder) for name in behaviour.PROBES},
    }


def laid_out(value, depth):
    """JSON with a line for each entry down to that depth, so that a difference is easy to read."""
    if not depth or not isinstance(value, dict):
        return json.dumps(value)
    entries = (f"{json.dumps(name)}: {laid_out(item, depth - 1)}" for name, item in value.items())
    return "{\n" + textwrap.indent(",\n".join(entries), "  ") + "\n}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SLIDEDB_DATA"] = str(Path(scratch, "no-data"))
        print(laid_out(record(Path(scratch)), 3))
