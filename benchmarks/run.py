"""Prints the tables of docs/performance.md. Name some sections to run only those.

Every time is also given as a multiple of a baseline measured in the same run.
"""

import csv
import json
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from statistics import mean

from measure import HERE, PROGRAM, WORK, Measure, once, repeated

sys.path.insert(0, str(HERE.parent / "tests"))
import published
from servers import serving

Timer = Callable[[list[object]], Measure]

TWELVE_CELLS = ("3x4", "4x3", "2x6", "6x2")
IMPORTS = "import numpy, pyarrow.parquet, duckdb, typer"
HEURISTIC = """
def manhattan(cells):
    return sum(
        abs(at // 3 - (tile - 1) // 3) + abs(at % 3 - (tile - 1) % 3)
        for at, tile in enumerate(cells) if tile
    )
"""


@dataclass
class Report:
    units: dict[str, float]

    def heading(self, title: str) -> None:
        print(f"\n### {title} (B = {self.units['B']:.1f} s)\n")
        print("| Job | Seconds | Ratio | Peak MB |\n|---|--:|--:|--:|")

    def row(self, job: str, got: Measure, unit: str = "B") -> None:
        ratio = got.seconds / self.units[unit]
        peak = f"{got.megabytes:,.0f}" if got.megabytes else ""
        print(f"| {job} | {got.seconds:.2f} | {ratio:.3f} {unit} | {peak} |", flush=True)

    def command(self, line: str, unit: str = "B") -> Measure:
        if unit == "I":
            self.units["I"] = repeated([sys.executable, "-c", IMPORTS]).seconds
        got = repeated([PROGRAM, *shlex.split(line)])
        self.row(f"`{line}`", got, unit)
        return got

    def gain(self, line: str, threaded: Measure) -> None:
        got = repeated([PROGRAM, *shlex.split(line), "--threads", 1])
        self.row(f"the same on one thread: {got.seconds / threaded.seconds:.2f} times as long", got)


def slidedb(line: str) -> str:
    return once([PROGRAM, *shlex.split(line)]).output


def probe(*arguments: str) -> list[object]:
    return [sys.executable, HERE / "probes.py", *arguments]


def count(report: Report, size: str, metric: str) -> Measure:
    got = report.command(f"count {size}" + " --metric multi" * (metric == "multi"))
    layers = [int(line.split("|")[1]) for line in got.output.splitlines()[1:]]
    if layers != published.layers(size, metric):
        sys.exit(f"the counts of {size} are not the published ones")
    return got


def counting(report: Report) -> None:
    report.row("plain Python dictionary search of 3x3", repeated(probe("dictionary_search")))
    count(report, "3x3", "single")
    report.gain("count 3x4", count(report, "3x4", "single"))
    for size in TWELVE_CELLS[1:]:
        count(report, size, "single")
    count(report, "3x4", "multi")


def building(report: Report) -> None:
    report.command("build 3x3 --force", "I")
    report.gain("build 3x4 --force", report.command("build 3x4 --force"))
    for phase, seconds in json.loads(once(probe("phases", "3x4")).output).items():
        report.row(f"alone, {phase}", Measure(seconds, 0, ""))
    for size in TWELVE_CELLS[1:]:
        report.command(f"build {size} --force")
    report.command("build 3x4 --metric multi --force")
    report.command("build 4x4 --max-depth 24 --force")
    report.command("verify 3x4")
    report.command("verify 3x4 --quick")
    print_sizes()


def print_sizes(name: str = "") -> None:
    found = map(json.loads, slidedb(f"info {name} --format jsonl").splitlines())
    sizes = (f"{db['path'].rsplit('/')[-1]} {db['bytes'] / 1e6:,.0f} MB" for db in found)
    print(f"\nOn disk: {', '.join(sizes)}.")


def querying(report: Report) -> None:
    slidedb("build 3x4")
    far = json.loads(slidedb("query hardest --dataset 3x4 --format jsonl").splitlines()[0])["board"]
    queries = [
        f"reachable --set board={far}",
        f"distance --set board={far}",
        "unreachable_sample --set n=1000",
        f"path --set board={far}",
        "sample --set n=1000",
        "sample --set n=1000 --set distance=36",
        "islands",
        "histogram",
        "hardest",
    ]
    for query in queries:
        report.command(f"query {query} --dataset 3x4")
    report.command(f"solve {far} --size 3x4")
    export = "query 'FROM states' --dataset 3x4 --output all.parquet"
    report.row(f"`{export}`", once([PROGRAM, *shlex.split(export)]))
    (WORK / "all.parquet").unlink()
    with serving(WORK / "data") as server:
        for line in (f"solve {far}", f"query distance --set board={far}"):
            server.sent = 0
            got = once([PROGRAM, *line.split(), "--dataset", f"{server.url}/3x4"])
            report.row(f"`{line}` over HTTP on loopback: {server.sent / 1e6:.1f} MB", got)


def answering(report: Report) -> None:
    slidedb("build 3x3")
    slidedb("build 3x4")
    slidedb("shuffle -n 100000 --seed 1 --output 100000.txt")
    slidedb("shuffle -n 1000000 --seed 1 --output printed.txt")
    with (WORK / "printed.txt").open() as printed, (WORK / "1000000.txt").open("w") as keys:
        keys.writelines(line[::2] + "\n" for line in printed if line[0] != "#")
    slidedb("solve --file 100000.txt --output right.csv")
    # Every other answer takes a detour, so that its first wasted move has to be found.
    with (WORK / "right.csv").open() as right, (WORK / "answers.csv").open("w") as answers:
        answers.write("board,moves\n")
        for number, row in enumerate(csv.DictReader(right)):
            answers.write(f"{row['board']},{row['moves']}{' U D' * (number % 2)}\n")
    (WORK / "mine.py").write_text(HEURISTIC)
    report.command("solve 867254301", "I")
    for size in ("3x3", "3x4"):
        got = once(probe("lookups", size))
        got = replace(got, seconds=json.loads(got.output)["seconds"])
        report.row(f"opening {size} and `db.distances` of a million boards", got)
    report.units["S"] = report.command("solve --file 100000.txt --format csv").seconds
    report.command("solve --file 1000000.txt --format csv", "S")
    report.command("check --file 1000000.txt --output checked.csv")
    report.command("grade --file answers.csv --format csv")
    times = json.loads(once(probe("repeated_solve")).output)
    report.units["S"] = times["db.solve"]
    for call, seconds in times.items():
        report.row(
            f"inside a process, `{call}` of a near board 1,000 times", Measure(seconds, 0, ""), "S"
        )
    for side in (50, 100):
        report.command(f"shuffle {side} -n 200 --seed 1 --output deal{side}.txt")
        report.command(f"audit --file deal{side}.txt")
    report.command("heuristic linear-conflict")
    report.command("heuristic mine.py:manhattan")
    slidedb("shuffle -n 30 --seed 1 --output uniform30.txt")
    slidedb("sample -n 30 --distance 30-31 --seed 1 --output hardest30.csv")
    for estimate in ("manhattan", "mine.py"):
        for file in ("uniform30.txt", "hardest30.csv"):
            report.command(f"heuristic {estimate} --expansions --file {file}")


def solving(report: Report) -> None:
    shutil.rmtree(WORK / "cache", True)
    for metric in ("single", "multi"):
        once(probe("fill_cache", "2x3", metric, "small"))  # compiles
    for size, metric in (("4x4", "single"), ("4x4", "multi"), ("5x5", "single")):
        for rung in ("small", "large"):
            got = once(probe("fill_cache", size, metric, rung))
            report.row(f"filling the cache with the {rung} tables of {size}, {metric}", got)
    solve_known(report, "korf100", "--goal first")
    easiest = min(published.read("korf100"), key=lambda row: int(row["distance"]))["board"]
    report.command(f"solve '{easiest}' --goal first --data none")
    solve_known(report, "multi_tile_4x4", "--metric multi")
    slidedb("shuffle 4x4 -n 10000 --seed 1 --output uniform.txt")
    solve_file(report, "uniform.txt", "", repeated)
    solve_known(report, "korf_felner5", "--goal first", once)
    (hard,) = (row["board"] for row in published.read("korf_felner5") if row["instance"] == "38")
    solve = [PROGRAM, "solve", hard, "--goal", "first"]
    both, one = once(solve), once(["taskset", "--cpu-list", "0", *solve])
    report.row("instance 38 of these alone", both)
    report.row(f"the same on one core: {one.seconds / both.seconds:.2f} times as long", one)
    print("\n" + once([sys.executable, HERE / "solver_nodes.py"]).output, end="")


def solve_known(report: Report, name: str, options: str, timed: Timer = repeated) -> None:
    instances = published.read(name)
    (WORK / f"{name}.txt").write_text("\n".join(row["board"] for row in instances))
    if solve_file(report, f"{name}.txt", options, timed) != [row["distance"] for row in instances]:
        sys.exit(f"the distances of {name} are not the known ones")


def solve_file(report: Report, file: str, options: str, timed: Timer) -> list[str]:
    """Gives the distances."""
    line = f"--file {file} {options} --data none --output solved.csv"
    got = timed(probe("counted_solve", *line.split()))
    nodes = json.loads(got.output)["nodes"]
    report.row(f"`solve {line}`" + (f": {nodes:,.0f} nodes a board" if nodes else ""), got)
    with (WORK / "solved.csv").open() as solved:
        return [row["distance"] for row in csv.DictReader(solved)]


def labelling(report: Report) -> None:
    slidedb("build 3x4")
    slidedb("sample 4x4 --search -n 3 --data none")  # builds the pattern databases
    deep = "--distance 1-50 --per-distance -n 100 --with optimal_moves --seed 1"
    report.command(f"sample 4x4 --search {deep} --output deep.parquet")
    report.command("sample 3x4 -n 100000 --with cells,optimal_moves --seed 1 --output wide.parquet")
    slidedb("shuffle -n 1000000 --seed 1 --output printed.txt")
    with (WORK / "printed.txt").open() as boards, (WORK / "predicted.csv").open("w") as file:
        file.write("board,predicted_distance,predicted_move\n")
        for number, line in enumerate(line for line in boards if line[0] != "#"):
            file.write(f"{line[::2]},{15 + number % 1400 / 100:.2f},{'UDLR'[number % 4]}\n")
    report.command("evaluate --file predicted.csv --output scored.csv")
    steps = "a million steps of the 3x3 environment, 1,024 at a time"
    report.row(steps, repeated(probe("environment")))
    for side, n in ((5, 20), (10, 10), (20, 1)):
        slidedb(f"shuffle {side} -n {n} --seed 1 --output large.txt")
        got = repeated([PROGRAM, "solve", "--fast", "--file", "large.txt", "--format", "csv"])
        lengths = [int(row["length"]) for row in csv.DictReader(got.output.splitlines())]
        job = f"`solve --fast`, {n} uniform {side}x{side}: mean {mean(lengths):,.0f} moves"
        report.row(job, got)


def other_puzzles(report: Report) -> None:
    pattern = "--goal '1 2 3 ?/5 6 7 ?/? ? ? ?/? ? ? ?' --data other"
    report.command(f"build {pattern} --force")
    report.command(f"verify {pattern}")
    colours = "'0 1 2 2/1 1 2 2/1 1 2 2/1 1 2 2' --goal '0 2 1 2/2 1 2 1/1 2 1 2/2 1 2 1'"
    report.command(f"solve {colours} --data none")
    report.command("build --rules blocks --board BAAC/BAAC/DFFE/DGHE/I..J --data other --force")
    solve_known(report, "rush_hour", "--rules cars")
    solve_known(report, "huarong_dao", "--rules blocks")
    print_sizes("--data other")


def hints(report: Report) -> None:
    klotski = "--rules blocks --board BAAC/BAAC/DFFE/DGHE/I..J"
    modules = {"3x3": "3x3", "4x4": "4x4", "5x5": "5x5", "Klotski": klotski}
    for name, puzzle in modules.items():
        report.command(f"export {puzzle} --output {name}.mjs")
    if shutil.which("node"):
        print("\n" + once(["node", HERE / "exported_hints.mjs", *modules]).output, end="")
    else:
        print("\nThe exported modules are not measured: that needs Node.")
    print("\n" + once([sys.executable, HERE / "service_load.py"]).output, end="")


def sharding(report: Report) -> None:
    report.command("build 4x3 --memory 300MB --force")
    report.command("verify 4x3 --memory 300MB")
    with dask_cluster() as address:
        got = repeated([PROGRAM, "build", "4x3", "--force", "--scheduler", address])
    report.row("`build 4x3` on two Dask workers of one thread", replace(got, megabytes=0))
    layer = json.loads(once(probe("exchange", "4x3")).output)
    print(
        f"\nWith those {layer['shards']} shards, {layer['crossing'] / 1e6:.1f} MB cross between "
        f"shards in a layer. It also reads {layer['read'] / 1e6:.0f} MB of their own sets from the "
        f"shared folder, and writes {layer['written'] / 1e6:.0f} MB."
    )


@contextmanager
def dask_cluster() -> Iterator[str]:
    dask, file = PROGRAM.with_name("dask"), WORK / "scheduler.json"
    file.unlink(missing_ok=True)
    shared = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        file,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    roles = ["scheduler", "--port", "0"], ["worker", "--nworkers", "2", "--nthreads", "1"]
    processes = [
        subprocess.Popen([dask, *role, *shared], stderr=subprocess.DEVNULL) for role in roles
    ]
    try:
        time.sleep(6)  # for both workers to join
        yield json.loads(file.read_text())["address"]
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def fourteen_cells(report: Report) -> None:
    """Needs 60 GB of disk, and deletes the dataset afterwards."""
    count(report, "7x2", "single")
    try:
        report.command("build 7x2 --memory 16GB")
        check_fourteen_cells(report)
        print_sizes("7x2")
    finally:
        shutil.rmtree(WORK / "data/7x2", ignore_errors=True)


def check_fourteen_cells(report: Report) -> None:
    histogram = slidedb("query histogram --dataset 7x2 --format csv").splitlines()
    if [int(row["states"]) for row in csv.DictReader(histogram)] != published.layers("7x2"):
        sys.exit("the layers of 7x2 are not the published ones")
    report.command("verify 7x2 --sample 1000000")
    slidedb("shuffle 7x2 -n 100 --seed 1 --output narrow.txt")
    solve = "solve --file narrow.txt --format csv"
    if slidedb(solve) != slidedb(f"{solve} --data none"):
        sys.exit("the table and the solver disagree")
    far = json.loads(slidedb("query hardest --dataset 7x2 --format jsonl").splitlines()[0])["board"]
    report.command(f"solve {far} --size 7x2")
    report.command("info 7x2")
    for query in ("distance", "path"):
        report.command(f"query {query} --set board={far} --dataset 7x2")
    for query in ("histogram", "hardest", "unreachable_sample"):
        report.command(f"query {query} --dataset 7x2")


SECTIONS = {
    "counting": counting,
    "building": building,
    "querying": querying,
    "answering": answering,
    "solving": solving,
    "labelling": labelling,
    "puzzles": other_puzzles,
    "hints": hints,
    "sharding": sharding,
    "7x2": fourteen_cells,
}


def main() -> None:
    names = sys.argv[1:] or [name for name in SECTIONS if name != "7x2"]
    if not set(names) <= set(SECTIONS):
        sys.exit(f"the sections are {', '.join(SECTIONS)}")
    WORK.mkdir(exist_ok=True)
    baseline = WORK / "textbook_bfs"
    subprocess.run(
        ["cc", "-O3", "-march=native", "-o", baseline, HERE / "textbook_bfs.c"], check=True
    )
    for name in names:
        # Shared machines change speed from minute to minute, so each section has its own B.
        report = Report({"B": once([baseline, 3, 4]).seconds})
        report.heading(name.capitalize())
        SECTIONS[name](report)


if __name__ == "__main__":
    main()
