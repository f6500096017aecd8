"""The package as users install it, each way into a fresh environment."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import urlopen

import pytest

from servers import explorer

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[1]


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment(folder, *requirements):
    call(sys.executable, "-m", "venv", folder / "env")
    call(folder / "env/bin/pip", "install", "--no-compile", *requirements)
    return folder / "env/bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_builds_and_queries_outside_the_checkout(source, tmp_path):
    if source == "wheel":
        call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        requirement = f"git+{ROOT.as_uri()}"
    program = environment(tmp_path, requirement) / "slidedb"
    here = {"cwd": tmp_path, "env": {**os.environ, "SLIDEDB_DATA": ""}}
    call(program, "build", **here)
    assert ",31" in call(program, "query", "hardest", "--format", "csv", **here)
    assert list(tmp_path.glob("env/lib/*/site-packages/slidedb/py.typed"))
    command = [program, "solve", "1 2 3 4/5 6 7 8/9 10 0 11"]
    assert "pip install numba" in subprocess.run(command, capture_output=True, text=True).stderr
    call(program, "export", **here)
    assert "importmap" in (tmp_path / "play.html").read_text()
    if source == "wheel":
        call(program.with_name("pip"), "install", "--no-compile", f"{requirement}[web]")
        with explorer(program=program, **here) as address:
            for path in ("", "page/main.js", "api/board?board=867254301"):
                assert urlopen(f"{address}/{path}").status == 200


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="the oldest versions have no wheels here")
def test_the_oldest_dependencies_that_are_allowed_work(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    oldest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    python = environment(tmp_path, ROOT, "pytest", *oldest) / "python"
    tests = [
        *(
            ROOT / f"tests/dataset/test_{name}.py"
            for name in ("sql", "sql_running", "build", "pages")
        ),
        ROOT / "tests/cli/test_cli.py",
        f"{ROOT}/tests/cli/test_process.py::test_a_closed_pipe_ends_it_quietly",
        f"{ROOT}/tests/search/test_shards.py::test_among_many_parts_only_those_needed_are_read",
        f"{ROOT}/tests/puzzle/test_blocks.py::test_known_puzzles",
        f"{ROOT}/tests/dataset/test_verify_blocks.py",
    ]
    needs_more = "pandas or polars or fastparquet or timeout or bad_input or feeds or at_a_url"
    call(
        python, "-m", "pytest", "-x", "-p", "no:cacheprovider", "-k", f"not ({needs_more})", *tests
    )


def is_usable(python):
    check = [python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
    return Path(python).exists() and subprocess.run(check, check=False).returncode == 0


@pytest.mark.skipif(not is_usable("/usr/bin/python3"), reason="the system has no Python 3.11")
def test_notation_under_the_python_of_the_system(tmp_path):
    """Debian 12's is 3.11.2, whose regular expressions differ."""
    call("/usr/bin/python3", "-m", "venv", "--without-pip", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    call(*pip, f"{ROOT}[excel,solver]", "pytest", "hypothesis")
    names = "inputs", "file_layouts", "block_files"
    tests = [ROOT / "tests/notation", *(ROOT / f"tests/records/test_{name}.py" for name in names)]
    call(python, "-m", "pytest", "-x", "-p", "no:cacheprovider", *tests)
