"""Running the command as a user does."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

import slidedb
from slidedb.cli.main import execute

PROGRAM = str(Path(sys.executable).with_name("slidedb"))
_PYTHON_WORDS = re.compile(r"`\w+=[^`]*`|`slidedb\.\w+\(\)`|or in a shell: ")


def run(*arguments, status=0, input="", cwd=None, env=None):
    """The command, in this process. It must end with this status, and speak the shell's words."""
    words = list(map(str, arguments))
    with ExitStack() as stack:
        out, err, typed = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        typed.write(input.encode())
        typed.seek(0)
        for number, name, file in ((0, "stdin", typed), (1, "stdout", out), (2, "stderr", err)):
            stack.enter_context(_standard_stream(number, name, file))
        stack.enter_context(chdir(cwd or "."))
        stack.enter_context(patch.dict(os.environ, env or {}, clear=env is not None))
        returned = execute(words)
        done = subprocess.CompletedProcess(words, returned, _text_of(out), _text_of(err))
    return _checked(done, status)


def spawn(*arguments, status=0, **options):
    """The same through the real program, for where the process itself is the subject."""
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    return _checked(done, status)


def _checked(done, status):
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    assert not _PYTHON_WORDS.search(done.stdout + done.stderr), done.stdout + done.stderr
    return done


@contextmanager
def _standard_stream(number, name, file):
    saved = os.dup(number)
    os.dup2(file.fileno(), number)
    try:
        mode = "w" if number else "r"
        stream = open(number, mode, 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        with stream, patch.object(sys, name, stream):
            yield
    finally:
        os.dup2(saved, number)
        os.close(saved)


def _text_of(file):
    sys.stdout.flush()
    file.seek(0)
    return io.TextIOWrapper(io.BytesIO(file.read()), "utf-8").read()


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


def in_duckdb_program(script, cwd):
    """The rows that the DuckDB program prints, and its errors."""
    program = shutil.which("duckdb", path=Path(sys.executable).parent) or shutil.which("duckdb")
    if program is None:
        pytest.skip("the DuckDB command-line program is not installed")
    command = [program, "-init", os.devnull, "-jsonlines"]
    done = subprocess.run(command, input=script, cwd=cwd, capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines() if line], done.stderr
