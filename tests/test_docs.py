"""The manual's examples run, its links lead somewhere, and its tables agree with the code."""

import dataclasses
import inspect
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import published
import slidedb
from shell import records
from slidedb.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]
COSTLY = {"audit", "blocks", "grading", "heuristics", "plots", "queries", "tiles", "training"}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [block for kind, block in BLOCK.findall(page.read_text()) if kind == language]


def shell_script(block):
    """The fixture stands in for the setup lines. A line may say that it ends with status 1."""
    block = re.sub(r"^(make|source) .*", "", block, flags=re.MULTILINE)
    return re.sub(r"^(.*)# status 1.*", r"(\1) && exit 9 || test $? = 1", block, flags=re.MULTILINE)


@pytest.fixture
def call(built, tmp_path):
    """Runs a program as in a clone after `make build`, and gives what it prints."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/3x3").symlink_to(built("3x3"))
    (tmp_path / "queries").symlink_to(ROOT / "queries")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "SLIDEDB_DATA": ""}

    def run(*command, **options):
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=tmp_path, env=env, **options
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    return run


def pages_with_examples():
    for page in PAGES:
        if any(blocks(page, language) for language in ("sh", "sql", "python")):
            marks = [pytest.mark.more] if page.stem in COSTLY else []
            yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(pages_with_examples()))
def test_examples_run(page, call):
    """Text that follows a shell example must be among what that prints."""
    printed = None
    for language, block in BLOCK.findall(page.read_text()):
        if language == "text" and printed is not None:
            shown = {line for line in block.splitlines() if line.strip(" .")}
            assert shown <= set(printed.splitlines())
        printed = None
        if language == "sh":
            printed = call("bash", "-eo", "pipefail", "-c", shell_script(block))
        if language == "sql":
            call("duckdb", "-bail", input=block)
    if program := "".join(blocks(page, "python")):
        call(sys.executable, "-c", program)


def anchors(page):
    """The headings, as GitHub names them."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"\| \[[^]]+\]\(docs/(\w+\.md)\) \|", (ROOT / "README.md").read_text())
    assert sorted(listed) == sorted(page.name for page in ROOT.glob("docs/*.md"))


# The tables of the reference --------------------------------------------------------------------


def table_rows(page, *header):
    """The cells of each row, in the page's tables whose header starts with these."""
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", (ROOT / "docs" / page).read_text(), re.MULTILINE):
        first, _, *rows = (
            [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        if tuple(first[: len(header)]) == header:
            found += rows
    assert found, f"{page} has no table of {header}"
    return found


def names_in(cell):
    """The first word of each piece of code."""
    return [code.split()[0] for code in re.findall(r"`([^`]+)`", cell)]


def options_by_command():
    """The options that `--help` shows."""
    return {
        name: {
            flag
            for parameter in command.params
            for flag in parameter.opts
            if flag.startswith("-") and not parameter.hidden
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def test_the_tables_say_which_command_takes_which_option():
    documented = {
        names_in(command)[0]: set(names_in(own))
        for command, _, own, _ in table_rows("commands.md", "Command")
    }
    for options, _, taken_by in table_rows("commands.md", "Option"):
        commands = set(names_in(taken_by))
        assert commands <= documented.keys()
        if taken_by.startswith("All but"):
            commands = documented.keys() - commands
        for command in commands:
            documented[command].update(names_in(options))
    assert documented == options_by_command()


# Between them, a command's runs give every field. The file holds one board with its answers.
RUNS = {
    "count": ["2x2"],
    "info": ["{dataset}"],
    "verify": ["{dataset}"],
    "check": ["--file {file}"],
    "solve": ["--file {file} --all --show", "--file {file} --fast"],
    "apply": ["R --reverse"],
    "shuffle": ["2x2"],
    "audit": ["--file {file}"],
    "sample": ["2x2 --split train=1 --trajectories"],
    "grade": ["--file {file}", "--file {file} --exercises {file}"],
    "evaluate": ["--file {file}"],
    "heuristic": ["manhattan --size 2x2", "manhattan --expansions --file {file}"],
}


def test_records_have_the_fields_that_the_tables_list(built, tmp_path):
    file = tmp_path / "board.csv"
    file.write_text("board,moves,predicted_distance,Q1\n1 2/0 3,R,1,R\n")
    for command, _, _, fields in table_rows("commands.md", "Command"):
        name = names_in(command)[0]
        listed = {field for field in names_in(fields) if not field.startswith("-")}
        if not listed:
            continue
        found = set()
        for run in RUNS[name]:
            words = [word.format(file=file, dataset=built("2x3")) for word in run.split()]
            found.update(records(name, *words)[0])
        assert listed <= found, name


def public_callables():
    """The functions, and the methods of a dataset as `db.NAME`."""
    functions = {name: getattr(slidedb, name) for name in slidedb.__all__}
    methods = {f"db.{name}": value for name, value in inspect.getmembers(slidedb.Dataset)}
    return {
        name: value
        for name, value in (functions | methods).items()
        if inspect.isfunction(value) and not name.startswith("db._")
    }


def parameters_of(function):
    """The names that may be passed by position, in order, and those that need a keyword."""
    by_position, by_keyword = [], set()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY:
            by_keyword.add(name)
        elif parameter.kind != parameter.VAR_KEYWORD and name != "self":
            by_position.append(name)
    return by_position, by_keyword


def test_every_call_is_listed_with_its_real_parameters():
    documented = {}
    for calls, keywords, _ in table_rows("python.md", "Call", "Keywords"):
        for name, positional in re.findall(r"`([\w.]+)\((.*?)\)`", calls):
            documented[name] = re.findall(r"\w+", positional), set(names_in(keywords))
    assert documented == {name: parameters_of(call) for name, call in public_callables().items()}


def test_every_keyword_is_an_option_or_is_explained():
    options = set().union(*options_by_command().values())
    keywords = set().union(*(parameters_of(call)[1] for call in public_callables().values()))
    unlike_options = {name for name in keywords if f"--{name.replace('_', '-')}" not in options}
    explained = {
        names_in(keyword)[0]: names_in(option)
        for keyword, option, _ in table_rows("python.md", "Keyword", "Option")
    }
    assert explained.keys() == unlike_options
    assert set().union(*explained.values()) <= options


def test_every_class_is_listed_and_has_the_fields_given(built):
    results = table_rows("python.md", "Class", "Fields")
    errors = table_rows("python.md", "Class", "Cause")
    listed = {name for row in results + errors for name in names_in(row[0])}
    assert listed == set(slidedb.__all__) - public_callables().keys()
    for name, fields, _ in results:
        kind = getattr(slidedb, names_in(name)[0])
        if kind is slidedb.Dataset:  # it gets its fields when it is opened
            real = set(dir(slidedb.open(built("2x3"))))
        else:
            real = {*dir(kind), *(field.name for field in dataclasses.fields(kind))}
        assert set(names_in(fields)) <= real, name


def test_the_table_of_sizes_has_the_published_figures():
    expected = []
    for size in dict.fromkeys(row["size"] for row in published.read("depth_counts")):
        single, multi = published.layers(size), published.layers(size, "multi")
        cells = math.prod(map(int, size.split("x")))
        if sum(single) == sum(multi) == math.factorial(cells) // 2:
            figures = sum(single), len(single) - 1, single[-1], len(multi) - 1, multi[-1]
            expected.append([size, *(f"{figure:,}" for figure in figures)])
    assert sorted(table_rows("sizes.md", "Size")) == sorted(expected)
