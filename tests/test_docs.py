"""The manual's examples run, and it names the whole public surface."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import slidedb
from slidedb.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def shell_script(block):
    """The fixture stands in for the setup lines. A line may say that it ends with status 1."""
    block = re.sub(r"^(make|source) .*", "", block, flags=re.MULTILINE)
    return re.sub(r"^(.*)# status 1.*", r"(\1) && exit 9 || test $? = 1", block, flags=re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, built, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/3x3").symlink_to(built("3x3"))
    (tmp_path / "queries").symlink_to(ROOT / "queries")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def call(*command, **options):
        env = {**os.environ, "PATH": path, "SLIDEDB_DATA": ""}
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, env=env, **options
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    text, printed, program = page.read_text(), None, ""
    for language, block in BLOCK.findall(text):
        if language == "text" and printed is not None:
            shown = {line for line in block.splitlines() if line.strip(" .")}
            assert shown <= set(printed.splitlines())
        printed = (
            call("bash", "-eo", "pipefail", "-c", shell_script(block)) if language == "sh" else None
        )
        if language == "sql":
            call("duckdb", "-bail", input=block)
        if language == "python":
            program += block
    call(sys.executable, "-c", program)
    for target in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_every_command_and_option_is_documented():
    text = "".join((ROOT / "docs" / name).read_text() for name in ("commands.md", "plots.md"))
    for name, command in typer.main.get_command(app).commands.items():
        assert f"| `{name}" in text
        for option in (option for parameter in command.params for option in parameter.opts):
            assert not option.startswith("-") or re.search(rf"`{option}[` ]", text), option


def test_every_public_name_is_documented():
    text = (ROOT / "docs/python.md").read_text()
    assert [name for name in slidedb.__all__ if not re.search(rf"`{name}\b", text)] == []
