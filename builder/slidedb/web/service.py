"""The routes of the service. A request holds boards and numbers, and never SQL, a path or code."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

import slidedb
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS
from slidedb.dataset.remote import Url
from slidedb.dataset.spec import data_folder
from slidedb.errors import DamagedDatasetError, InputError, SlideDBError
from slidedb.notation.settings import Settings
from slidedb.puzzle.definition import Puzzle
from slidedb.solver.quick import MAX_QUICK_CELLS
from slidedb.version import VERSION
from slidedb.web.exporting import PAGE
from slidedb.web.guard import Guard
from slidedb.web.hard_work import BusyError, HardWork
from slidedb.web.replies import Replies

MOST_BOARDS, MOST_SEARCHED_BOARDS = 1000, 10

_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
_Board = Annotated[str, Query(max_length=8000, description="In any form that slidedb reads")]
_Goal = Annotated[str, Query(max_length=8000, description="last, first, spiral or a board")]
_Size = Annotated[str, Query(max_length=20, description="Rows x columns, such as 2x4")]
_Metric = Annotated[str, Query(max_length=20, description="single or multi")]
_Seed = Annotated[int | None, Query(description="The same seed gives the same boards")]


def create_app(
    data: str | None, hosts: Collection[str] | None, origins: Collection[str]
) -> FastAPI:
    hard_work = HardWork()
    # Unless they wait on a network, several threads would only fight over the interpreter lock.
    lookups = ThreadPoolExecutor(None if isinstance(data_folder(data), Url) else 1)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        hard_work.stop()

    app = FastAPIOffline(title="slidedb", version=VERSION, redoc_url=None, lifespan=lifespan)
    app.add_middleware(CORSMiddleware, allow_origins=list(origins))
    app.add_middleware(Guard, hosts=hosts, origins=origins)
    app.add_exception_handler(SlideDBError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.mount("/page", StaticFiles(directory=PAGE))

    def replies(size: str, goal: str, metric: str, board: str | None = None) -> tuple[Replies, Any]:
        settings = Settings.of(size or None, goal or None, metric or None)
        start, end = (None, settings.puzzle().goal) if board is None else settings.read(board)
        if end.size.cells > MAX_QUICK_CELLS:
            raise InputError(f"{end.size} is too large: the limit is {MAX_QUICK_CELLS} cells")
        return Replies(Puzzle(end, settings.metric), data), start

    async def answer(
        asked: Replies,
        task: Callable[[], Any],
        is_hard: bool = False,
        threads: ThreadPoolExecutor | None = None,
    ) -> JSONResponse:
        if is_hard or asked.puzzle.size.cells > MAX_MEMORY_CELLS:
            return JSONResponse(await hard_work.run(task))
        return JSONResponse(await asyncio.get_running_loop().run_in_executor(threads, task))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": _POLICY})

    @app.get("/api/board")
    async def board(
        board: _Board, goal: _Goal = "", size: _Size = "", metric: _Metric = ""
    ) -> JSONResponse:
        """A board's `distance`, and its legal `moves`, best first, each with its own.

        An unreachable board has a `reason` and a `fix`. One that is too hard to prove has only a
        `lower_bound` and an `upper_bound`.
        """
        asked, start = replies(size, goal, metric, board)
        return await answer(asked, partial(asked.board, start), threads=lookups)

    @app.get("/api/solve")
    async def solve(
        board: _Board,
        fast: Annotated[bool, Query(description="Accept a path that is not proven")] = False,
        goal: _Goal = "",
        size: _Size = "",
        metric: _Metric = "",
        moves: Annotated[str, Query(max_length=20, description="blank, tile or number")] = "",
    ) -> JSONResponse:
        """The record of `slidedb solve`. A hard board gets its `lower_bound`, and an `error`."""
        asked, start = replies(size, goal, metric, board)
        return await answer(asked, partial(asked.solve, start, fast, moves or "blank"))

    @app.get("/api/sample")
    async def sample(
        size: _Size = "",
        distance: Annotated[str, Query(max_length=100, description="Such as 20 or 20-25")] = "",
        n: Annotated[int, Query(ge=0, le=MOST_BOARDS)] = 10,
        seed: _Seed = None,
        goal: _Goal = "",
        metric: _Metric = "",
        unreachable: bool = False,
        search: Annotated[bool, Query(description="Draw with the solver, and no dataset")] = False,
    ) -> JSONResponse:
        """The records of `slidedb sample`: distinct uniform boards, with their solutions."""
        asked, _ = replies(size, goal, metric)
        if search and n > MOST_SEARCHED_BOARDS:
            raise InputError(f"a search draws at most {MOST_SEARCHED_BOARDS} boards")
        draw = {"n": n, "distance": distance or None, "seed": seed, "unreachable": unreachable}
        return await answer(asked, partial(asked.sample, search=search, **draw), is_hard=search)

    @app.get("/api/shuffle")
    async def shuffle(size: _Size = "", goal: _Goal = "", seed: _Seed = None) -> JSONResponse:
        """A uniformly random solvable `board`."""
        end = replies(size, goal, "")[0].puzzle.goal
        return JSONResponse({"board": str(slidedb.shuffle(goal=end, seed=seed))})

    @app.get("/api/histogram")
    async def histogram(size: _Size = "", goal: _Goal = "", metric: _Metric = "") -> JSONResponse:
        """The `layers`: how many states lie at each distance. Null where there is no table."""
        asked, _ = replies(size, goal, metric)
        return await answer(asked, asked.histogram)

    return app


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        causes = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"error": "; ".join(causes)}, 400)
    statuses: dict[type[Exception], int] = {BusyError: 503, DamagedDatasetError: 500}
    return JSONResponse({"error": str(error)}, statuses.get(type(error), 400))
