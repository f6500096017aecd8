"""Requests a second and their latency on /api/board, alone and while hard boards are solved."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import quantiles
from threading import Event, Thread

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import slidedb
from servers import explorer

CLIENTS, REQUESTS = 8, 4000
HARDEST = "0c9dfbae37254861"  # 80 moves


def ask(connection: HTTPConnection, path: str) -> float:
    start = time.perf_counter()
    connection.request("GET", path)
    if not json.loads(connection.getresponse().read())["reachable"]:
        sys.exit(f"{path} is answered wrongly")
    return time.perf_counter() - start


def load(address: str, seed: int) -> str:
    keys = [board.key for board in islice(slidedb.shuffles(seed=seed), REQUESTS)]

    def client(number: int) -> list[float]:
        connection = HTTPConnection(address)
        return [ask(connection, f"/api/board?board={key}") for key in keys[number::CLIENTS]]

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        seconds = [each for some in pool.map(client, range(CLIENTS)) for each in some]
    rate = REQUESTS / (time.perf_counter() - start)
    return f"{rate:,.0f} | {1000 * quantiles(seconds, n=100)[98]:.0f}"


def main() -> None:
    with explorer() as url:
        address, done = url.removeprefix("http://"), Event()
        ask(HTTPConnection(address), "/api/board?board=867254301")
        print(
            f"| `/api/board` on 3x3, {CLIENTS} clients | Requests a second | 99th percentile, ms |"
        )
        print(f"|---|--:|--:|\n| Alone | {load(address, 1)} |")

        def solve_hard_boards() -> None:
            while not done.is_set():
                ask(HTTPConnection(address), f"/api/solve?board={HARDEST}")

        (solver := Thread(target=solve_hard_boards)).start()
        print(f"| While an 80-move 4x4 is being solved | {load(address, 2)} |")
        done.set()
        solver.join()


if __name__ == "__main__":
    main()
