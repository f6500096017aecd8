"""Describes what programs can rely on, in the slidedb that is installed.

At a release, `python tests/surface.py > tests/fixtures/releases/COMMIT.json` records it.
"""

import csv
import dataclasses
import inspect
import json
import os
import shlex
import subprocess
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import typer

import slidedb
from shell import PROGRAM
from slidedb.cli.app import app

QUERIES = Path(__file__).parents[1] / "queries"
# Sentences are for people. File sizes and the last digits of a chance follow the libraries.
FREE_TO_CHANGE = {"error", "note", "reason", "cause", "faults", "bytes", "evidence"}
ANSWERS = """\
id,board,moves,goal,distance
1,412503,L U R D R,,5
2,1 2 3/4 0 5,R U D,,
3,123405,L,first,
4,213450,no solution,,
5,112345,R,,
"""
LINES = [
    "build 2x3",
    "count 2x2",
    "info 2x3",
    "verify 2x3",
    "query distance --dataset 2x3 --set board=412503",
    "check 123456870 012345678 112345678",
    "check --file answers.csv --size 2x3",
    "solve 123456078 123456870 112345678 --all --show --moves tile",
    "solve --file answers.csv --size 2x3 --metric multi --moves number",
    "sample 2x3 -n 3 --seed 1 --split a=0.5,b=0.5 --goal 102345",
    "sample 7x6 -n 1 --seed 1 --unreachable",
    "shuffle 4x4 -n 2 --seed 1 --goal spiral",
    "audit --file dealt.txt",
    "grade --file answers.csv --size 2x3",
    "heuristic manhattan --size 2x2 --metric multi",
    "heuristic --size 2x2 --sql 2*manhattan(board)",
]


def parameters(function):
    return [
        [name, parameter.kind.name, repr(parameter.default)]
        for name, parameter in inspect.signature(function).parameters.items()
    ]


def describe_class(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    members = {name: member for name, member in vars(kind).items() if not name.startswith("_")}
    return {
        "bases": [base.__name__ for base in kind.__mro__ if issubclass(base, Exception)],
        "fields": [field.name for field in fields if not field.name.startswith("_")],
        "properties": sorted(name for name in members if isinstance(members[name], property)),
        "methods": {n: parameters(m) for n, m in members.items() if inspect.isfunction(m)},
    }


def python_names():
    public = {name: getattr(slidedb, name) for name in slidedb.__all__}
    # These were reached through results before they were exported.
    public["Evidence"] = type(slidedb.audit(["1203"]).evidence[0])
    report = slidedb.heuristic(lambda cells: 9 * cells[0], size="2x2")
    public["Counterexample"], public["Drop"] = (
        type(report.counterexamples[0]),
        type(report.drops[0]),
    )
    return {
        "functions": {n: parameters(f) for n, f in public.items() if inspect.isfunction(f)},
        "classes": {n: describe_class(c) for n, c in public.items() if inspect.isclass(c)},
    }


def flags():
    return {
        name: sorted(flag for option in command.params for flag in option.opts if flag[0] == "-")
        for name, command in typer.main.get_command(app).commands.items()
    }


def sql(db):
    macros = "SELECT function_name, parameters FROM duckdb_functions() WHERE NOT internal"
    names = sorted(path.stem for path in QUERIES.glob("*.sql") if path.stem != "setup")
    return {
        "macros": {
            name: len(arguments)
            for name, arguments in zip(*db.sql(macros).to_pydict().values(), strict=True)
            if not name.startswith("_")
        },
        "states": columns(db.sql("FROM states LIMIT 1").schema),
        "queries": {name: columns(db.query(name).schema) for name in names},
    }


def columns(schema):
    return [f"{field.name}: {field.type}" for field in schema]


def output(line, extension, folder):
    """The command's exit status and records."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"out.{extension}")
        command = [PROGRAM, *shlex.split(line), "--output", path]
        env = {**os.environ, "SLIDEDB_DATA": "data"}
        found = {
            "status": subprocess.run(command, cwd=folder, env=env, capture_output=True).returncode
        }
        if extension == "parquet":
            found["columns"] = columns(pq.read_schema(path))
            rows = pq.read_table(path).to_pylist()
        else:
            lines = path.read_text().splitlines()
            rows = list(csv.DictReader(lines) if extension == "csv" else map(json.loads, lines))
            found["columns"] = list(rows[0])
    found["rows"] = [
        {name: bool(value) if name in FREE_TO_CHANGE else value for name, value in row.items()}
        for row in rows
    ]
    return found


def prepare(folder):
    """The dataset and the files that `LINES` use."""
    Path(folder, "answers.csv").write_text(ANSWERS)
    Path(folder, "dealt.txt").write_text("123456780\n867254301\n123456870\n123456708\n112345678\n")
    return slidedb.build("2x3", data=Path(folder, "data"))


def record():
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        db, formats = prepare(folder), ("csv", "jsonl", "parquet")
        outputs = pool.map(lambda line: {f: output(line, f, folder) for f in formats}, LINES)
        return {
            **python_names(),
            "dataset": sorted(name for name in vars(db) if not name.startswith("_")),
            "sample": columns(slidedb.sample("2x2", 1, split="a=1").schema),
            "flags": flags(),
            "sql": sql(db),
            "outputs": dict(zip(LINES, outputs, strict=True)),
        }


def laid_out(value, depth):
    """JSON with a line for each entry down to that depth, so that a difference is easy to read."""
    if not depth or not isinstance(value, dict):
        return json.dumps(value)
    entries = (f"{json.dumps(name)}: {laid_out(item, depth - 1)}" for name, item in value.items())
    return "{\n" + textwrap.indent(",\n".join(entries), "  ") + "\n}"


if __name__ == "__main__":
    print(laid_out(record(), 3))
