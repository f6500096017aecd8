"""What programs get back: records, seeded boards, paths, replies and stored rows.

A recorded release names lines and probes, so change none of them, nor their inputs: add others.
"""

import csv
import dataclasses
import hashlib
import json
import os
import shlex
import subprocess
import tempfile
from functools import cache
from http.client import HTTPConnection
from itertools import islice, product
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import slidedb
from releases.surface import columns
from servers import explorer
from shell import records, run

# Sentences are for people. File sizes and the last digits of a chance follow the libraries.
FREE_TO_CHANGE = {"error", "note", "reason", "cause", "measure", "faults", "bytes", "evidence"}
ANSWERS = """\
id,board,moves,goal,distance
1,412503,L U R D R,,5
2,1 2 3/4 0 5,R U D,,
3,123405,L,first,
4,213450,no solution,,
5,112345,R,,
"""
FILES = {
    "answers.csv": ANSWERS,
    "dealt.txt": "123456780\n867254301\n123456870\n123456708\n112345678\n",
    "class.csv": "Name,Puzzle,Answer\nAnn,123405,R\nBo,412503,L U R D R\n",
    "pairs.txt": "142530\n142035\n\n412503\n142530\n",
    "scrambles.csv": "board,moves\n123450,U L\n123405,R\n123450,D\n",
    "guesses.csv": "model,board,predicted_distance,predicted_move\n"
    "a,867254301,29,U\nb,867254301,31,D\na,123456870,-1,\nb,123456708,soon,R\n",
}
# Each with its exit status.
LINES = {
    "build 2x3": 0,
    "count 2x2": 0,
    "info 2x3": 0,
    "verify 2x3": 0,
    "query distance --dataset 2x3 --set board=412503": 0,
    "check 123456870 012345678 112345678": 2,
    "check --file answers.csv --size 2x3": 2,
    "solve 123456078 123456870 112345678 --all --show --moves tile": 2,
    "solve --file answers.csv --size 2x3 --metric multi --moves number": 2,
    "sample 2x3 -n 3 --seed 1 --split a=0.5,b=0.5 --goal 102345": 0,
    "sample 7x6 -n 1 --seed 1 --unreachable": 0,
    "shuffle 4x4 -n 2 --seed 1 --goal spiral": 0,
    "audit --file dealt.txt": 1,
    "grade --file answers.csv --size 2x3": 2,
    "heuristic manhattan --size 2x2 --metric multi": 0,
    "heuristic --size 2x2 --sql 2*manhattan(board)": 1,
    "verify 2x3 --sample 20 --seed 1": 0,
    "apply R2UL2DLU2RUL --size 4x4 --moves tile --reverse": 0,
    "apply --file scrambles.csv --size 2x3": 2,
    "evaluate --file guesses.csv --by model": 0,
    "solve 867254301 123456870 --fast --with cells,optimal_moves": 1,
    "solve --file pairs.txt --size 2x3 --pairs --order columns": 1,
    "sample 3x3 --search --distance 4,12 --per-distance -n 2 --seed 1": 0,
    "sample 2x3 -n 2 --distance 3 --seed 1 --trajectories --with cells,optimal_moves": 0,
    "shuffle 3x4 -n 2 --seed 1 --walk 15 --with cells": 0,
    "grade --file class.csv --size 2x3 --column board=Puzzle --column moves=Answer": 0,
    "heuristic linear-conflict --file class.csv --size 2x3 --column board=Puzzle": 0,
}


def prepare(folder):
    """The dataset and the files that the lines and the probes use."""
    for name, text in FILES.items():
        Path(folder, name).write_text(text)
    return slidedb.build("2x3", data=Path(folder, "data"))


def in_folder(folder):
    return {"cwd": folder, "env": {**os.environ, "SLIDEDB_DATA": "data"}}


@cache  # releases share lines
def output(line, extension, status, folder):
    """The records of a command, which must end with this status."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"out.{extension}")
        run(*shlex.split(line), "--output", path, status=status, **in_folder(folder))
        found = {"status": status}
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


def as_json(value):
    """A result in JSON's types, less what is free to change."""
    if isinstance(value, slidedb.Board | slidedb.Size):
        return str(value)
    if isinstance(value, pa.Table):
        return {field.name: column_summary(value, field) for field in value.schema}
    if isinstance(value, np.ndarray):
        return {"type": value.dtype.name, "values": value.tolist()}
    if isinstance(value, np.generic):
        return as_json(value.item())
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name[0] != "_"]
        return as_json({name: getattr(value, name) for name in names})
    if isinstance(value, dict):
        return {
            str(name): bool(item) if name in FREE_TO_CHANGE else as_json(item)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, float):
        return round(value, 6)
    return value


def column_summary(table, field):
    """The place, type and values of a column, with a digest in place of many."""
    values = table[field.name].to_pylist()
    if field.name in FREE_TO_CHANGE:
        values = [bool(value) for value in values]
    values = as_json(values)
    if len(values) > 12:
        digest = hashlib.sha256(json.dumps(values).encode()).hexdigest()
        values = f"{len(values)} values, {digest[:16]}"
    return [table.schema.get_field_index(field.name), str(field.type), values]


def seeds_in_python(folder):
    found = {}
    for size, goal in product(("2x2", "3x3", "4x3", "4x4", "7x7"), ("last", "first", "spiral")):
        for walk in (None, 25):
            boards = slidedb.shuffles(size, goal=goal, seed=7, walk=walk)
            first = slidedb.shuffle(size, goal=goal, seed=8, walk=walk)
            found[f"shuffle {size} {goal} {walk}"] = [first, *islice(boards, 2)]
    draws = {
        "any": {"split": "a=0.7,b=0.3"},
        "at": {"distance": 7, "convention": "tile"},
        "each": {"distance": "2-5", "per_distance": True},
        "unreachable": {"unreachable": True},
        "search": {"search": True},
        "search at": {"search": True, "distance": "6,15"},
    }
    puzzles = [("2x3", "last", "single"), ("3x2", "spiral", "multi"), ("2x4", "first", "single")]
    for (size, goal, metric), (name, draw) in product(puzzles, draws.items()):
        if metric == "multi" and "search" in draw:
            continue  # refused
        table = slidedb.sample(size, 4, seed=3, goal=goal, metric=metric, **draw)
        found[f"sample {size} {goal} {metric} {name}"] = table
    found["dataset"] = slidedb.open(folder / "data/2x3").sample(4, seed=3)
    return found


def seeds_in_commands(folder):
    lines = [
        "shuffle 3x3 -n 3",
        "shuffle 5x4 -n 2 --goal first --walk 40",
        "sample 3x3 -n 3",
        "sample 3x3 -n 3 --distance 12 --goal spiral --metric multi",
        "sample 4x4 -n 2 --search --distance 8,20 --per-distance",
        "sample 3x4 -n 2 --search --distance 14 --goal first",
    ]
    return {line: records(*line.split(), "--seed", 5, **in_folder(folder)) for line in lines}


def arrays(folder):
    found = {}
    for options in ("--split a=0.5,b=0.5 --trajectories", "--metric multi", "--unreachable"):
        path = Path(tempfile.mkdtemp(dir=folder), "boards.npz")
        run("sample", "2x3", "-n", 2, "--seed", 1, *options.split(), "--output", path)
        with np.load(path) as stored:
            found[options] = dict(stored)
    return found


def python_results(folder):
    db = slidedb.open(folder / "data/2x3")
    boards = np.array([[4, 1, 2, 5, 0, 3], [2, 1, 3, 4, 5, 0]])
    grades = list(slidedb.grade_many([("412503", "LURDR"), ("123405", "L")], size="2x3"))
    evaluated = slidedb.evaluate(folder / "guesses.csv")
    dealt = list(islice(slidedb.shuffles("2x3", seed=1, walk=6), 300))
    return {
        "board": slidedb.Board(slidedb.Size(2, 3), (1, 2, 3, 4, 0, 5)).key,
        "check": slidedb.check("123456870"),
        "solve": slidedb.solve("4 5 0/1 2 3", all_paths=True),
        "explore": slidedb.explore("4 1 2/5 0 3", metric="multi"),
        "apply": slidedb.apply("ULD", size="2x3"),
        "grades": grades,
        "accuracy": slidedb.accuracy(grades),
        "scores": slidedb.scores(evaluated, "model"),
        "audit": slidedb.audit(dealt).evidence,
        "count": slidedb.count("2x3", metric="multi"),
        "distances": db.distances(boards),
        "optimal_moves": db.optimal_moves(boards),
        "evaluate": evaluated,
        "apply_table": slidedb.apply_table(folder / "scrambles.csv", size="2x3"),
        "read_boards": slidedb.read_boards(folder / "answers.csv", size="2x3"),
        "check_table": slidedb.check_table(folder / "answers.csv", size="2x3"),
        "solve_table": slidedb.solve_table(folder / "answers.csv", size="2x3"),
        "grade_table": slidedb.grade_table(folder / "answers.csv", size="2x3"),
    }


def sql_files(folder):
    """The copied files with their variables, and the macros, in a DuckDB of the user's own."""
    scratch = Path(tempfile.mkdtemp(dir=folder))
    texts = {path.stem: path.read_text() for path in slidedb.sql_files(scratch / "queries")}
    setup = texts.pop("setup")
    macros = """
        SELECT puzzle().size, puzzle().rows, puzzle().cols, puzzle().cells, puzzle().goal,
            puzzle().metric, puzzle().complete, puzzle().max_distance, puzzle().dataset = '',
            board_key(b), try_board_key('1'), board_cells(b), tile_cell(b, 5), print_board(b),
            blank_cell(b), board_parity(b), is_reachable(b), board_rank(b), board_at_rank(99),
            make_move(b, 'U'), manhattan(b)
        FROM (SELECT '412503' AS b)
    """
    other = slidedb.build("3x2", goal="first", metric="multi", data=scratch).path
    asked = [
        (folder / "data/2x3", {"board": "412503", "n": 4, "seed": 2}, sorted(texts)),
        (folder / "data/2x3", {"distance": 10}, ["sample"]),
        (other, {"n": 3, "seed": 9, "distance": 6}, ["sample", "unreachable_sample"]),
    ]
    found = {}
    for dataset, variables, names in asked:
        with duckdb.connect() as connection:
            for name, value in {"dataset": str(dataset), **variables}.items():
                connection.execute(f"SET VARIABLE {name} = ?", [value]).fetchall()
            connection.execute(setup).fetchall()
            found[f"{dataset.name} macros"] = connection.execute(macros).fetchall()
            for name in names:
                table = connection.sql(texts[name]).to_arrow_table()
                found[f"{dataset.name} {name} {variables}"] = table
    return found


def solver_paths(folder):
    found = {}
    for size, goal in product(("4x4", "3x4", "5x3", "2x6", "5x5"), ("last", "first", "spiral")):
        board = slidedb.shuffle(size, goal=goal, seed=1, walk=24)
        found[f"{size} {goal}"] = slidedb.solve(board, goal)
        found[f"{size} {goal} all"] = slidedb.solve(board, goal, all_paths=True).paths
    hard = slidedb.shuffle("3x4", seed=1)
    found["with pattern databases"] = slidedb.solve(hard, all_paths=True)
    found["command"] = records("solve", slidedb.shuffle("4x4", seed=2, walk=26), "--all")
    return found


def fast_paths(folder):
    """In `single` alone: in `multi`, a fast path is not always the same."""
    found = {}
    for size, goal in [("5x5", "last"), ("5x5", "spiral"), ("4x7", "first"), ("10x10", "last")]:
        solution = slidedb.solve(slidedb.shuffle(size, goal=goal, seed=1), goal, fast=True)
        found[f"{size} {goal}"] = [" ".join(solution.moves), solution.optimal]
    found["command"] = records("solve", slidedb.shuffle("6x6", seed=2), "--fast")
    return found


def stored_rows(folder):
    """Through the view, and as any reader of Parquet sees them."""
    puzzles = [
        ("2x2", "last", "single", None),
        ("3x3", "last", "single", None),
        ("2x4", "spiral", "multi", None),
        ("3x2", "first", "single", None),
        ("4x4", "first", "single", 9),
        ("3x4", "last", "multi", 6),
        ("5x5", "spiral", "single", 5),
    ]
    found = {}
    for (size, goal, metric, depth), encoding in product(puzzles, ("portable", "compact")):
        options = {"goal": goal, "metric": metric, "max_depth": depth, "encoding": encoding}
        with slidedb.build(size, data=tempfile.mkdtemp(dir=folder), **options) as db:
            parts = [pq.read_table(path) for path in sorted(db.path.rglob("*.parquet"))]
            found[f"{db.path.name} {encoding}"] = {
                "layers": list(db.layers),
                "view": db.sql("FROM states ORDER BY board"),
                "parts": pa.concat_tables(parts),
            }
    return found


REQUESTS = [
    "/api/board?board=867254301",
    "/api/board?board=123456870",
    "/api/board?board=412503&size=2x3&goal=first&metric=multi",
    "/api/board?board=123456789abc0def",
    "/api/board?board=112345678",
    "/api/board",
    "/api/solve?board=867254301&moves=tile",
    "/api/solve?board=123456870&fast=true",
    "/api/sample?size=2x3&distance=9&n=2&seed=1&metric=multi&goal=first",
    "/api/sample?n=2&seed=1&unreachable=true",
    "/api/sample?n=2&seed=1&distance=10&search=true",
    "/api/sample?n=1001",
    "/api/shuffle?size=4x4&goal=spiral&seed=1",
    "/api/histogram?size=2x3&metric=multi",
    "/api/histogram?size=4x4",
    "/",
    "/docs",
]


def get(address, path):
    connection = HTTPConnection(address, timeout=100)
    connection.request("GET", path)
    reply = connection.getresponse()
    body = reply.read()
    connection.close()
    kind = reply.headers.get_content_type()
    found = {"status": reply.status, "type": kind}
    if kind == "application/json":
        found["reply"] = json.loads(body)
    return found


def service(folder):
    with explorer(**in_folder(folder)) as url:
        address = url.removeprefix("http://").rstrip("/")
        found = {path: get(address, path) for path in REQUESTS}
        routes = get(address, "/openapi.json")["reply"]["paths"]
    for route, methods in routes.items():
        parameters = methods["get"]["parameters"]
        found[f"parameters of {route}"] = {
            parameter["name"]: {"in": parameter["in"], "required": parameter["required"]}
            for parameter in parameters
        }
    return found


# `deal` takes no seed, so a game that wants one replaces Math.random.
GAME = """
import * as hints from "./hints.mjs";

let state = 1;
Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
function thrown(call) {
  try { call(); } catch (error) { return error.name; }
}
const { rows, cols, goal, goalName, layers, deal, distance, hint, solve } = hints;
const dealt = [deal(), deal(), deal(0), deal(5), deal(12)];
const unreachable = goal.map((tile) => ({ 1: 2, 2: 1 })[tile] ?? tile);
console.log(JSON.stringify({
  exports: Object.fromEntries(Object.entries(hints).map(([name, it]) => [name, typeof it])),
  rows, cols, goal, goalName, layers, dealt,
  answers: [...dealt, unreachable].map((cells) => [distance(cells), hint(cells), solve(cells)]),
  errors: [thrown(() => solve([1, 1])), thrown(() => deal(99))],
}));
"""


def exported_module(folder):
    found = {}
    for size, goal in [("2x3", "last"), ("4x2", "spiral")]:
        scratch = Path(tempfile.mkdtemp(dir=folder))
        slidedb.export(scratch / "hints.mjs", size, goal=goal)
        (scratch / "game.mjs").write_text(GAME)
        printed = subprocess.check_output(["node", scratch / "game.mjs"])
        found[f"{size} {goal}"] = json.loads(printed)
    return found


PROBES = {
    probe.__name__: probe
    for probe in (
        seeds_in_python,
        seeds_in_commands,
        arrays,
        python_results,
        sql_files,
        solver_paths,
        fast_paths,
        stored_rows,
        service,
        exported_module,
    )
}


@cache
def result(name, folder):
    return as_json(PROBES[name](folder))
