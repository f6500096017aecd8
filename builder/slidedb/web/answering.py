"""Where a reply is worked out: on a thread if it is a lookup, and else by a worker."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from starlette.requests import Request

from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.memory import fits_in_memory
from slidedb.dataset.remote import Url
from slidedb.dataset.spec import data_folder
from slidedb.puzzle.board import Board
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.progress import Progress, silent
from slidedb.web.findings import Finder, Finding, Findings
from slidedb.web.hard_work import BusyError, HardWork

Result = TypeVar("Result")
Task = Callable[[Catalog, Progress], Result]


class Answering:
    """The threads, the workers and the findings of one service, over the datasets in `data`."""

    def __init__(self, data: str | None) -> None:
        self._data, self._hard_work, self._findings = data, HardWork(), Findings()
        # Unless they wait on a network, several threads would only fight over the interpreter lock.
        self.lookups = ThreadPoolExecutor(None if isinstance(data_folder(data), Url) else 1)

    async def run(
        self,
        request: Request,
        task: Task[Result],
        puzzle: Puzzle,
        board: Board | None = None,
        is_hard: bool = False,
        threads: ThreadPoolExecutor | None = None,
    ) -> Result:
        """The task is about the `board`, or with none about the whole puzzle."""
        on_thread = partial(asyncio.get_running_loop().run_in_executor, threads)
        topic = puzzle.standard, board is None
        if isinstance(puzzle, ClassicPuzzle):
            with_datasets = partial(task, Catalog(self._data))
            if fits_in_memory(puzzle) and not is_hard:
                return await on_thread(partial(with_datasets, silent))
            return await _while_connected(request, self._hard_work.run(with_datasets, topic))
        if catalog := self._findings.catalog(puzzle, board):
            return await on_thread(partial(task, catalog, silent))
        work = self._hard_work.run(partial(_with_finding, task, self._data, board), topic)
        result, finding = await _while_connected(request, work)
        if finding:
            self._findings.keep(puzzle, finding)
        return result

    def stop(self) -> None:
        self._hard_work.stop()


def _with_finding(
    task: Task[Result], data: str | None, board: Board | None, progress: Progress
) -> tuple[Result, Finding | None]:
    finder = Finder(data, board, progress)
    return task(finder, progress), finder.finding


async def _while_connected(request: Request, work: Coroutine[Any, Any, Result]) -> Result:
    """The work is cancelled if the client hangs up."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, listening = asyncio.create_task(work), asyncio.create_task(hang_up())
    try:
        await asyncio.wait([working, listening], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise BusyError("the client has hung up")
        return working.result()
    finally:
        working.cancel()
        listening.cancel()
