"""Running the command as a user does."""

import json
import subprocess
import sys
from pathlib import Path

import slidedb

PROGRAM = str(Path(sys.executable).with_name("slidedb"))


def run(*arguments, status=0, **options):
    """The finished process, which must have this status and no traceback."""
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def records(*arguments, **options):
    lines = run(*arguments, "--format", "jsonl", **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def files(folder):
    """Every file below the folder with its bytes, and every folder with None."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def run_sql(folder, sql, variables):
    return slidedb.open(folder).sql(sql, **variables)
