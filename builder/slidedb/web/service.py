"""The routes of the service. A request holds boards and numbers, and never SQL, a path or code."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from slidedb.answers.known_paths import known_paths
from slidedb.dataset.catalog import Catalog
from slidedb.errors import (
    DamagedDatasetError,
    DatasetError,
    InputError,
    MissingDatasetError,
    SlideDBError,
    message_of,
)
from slidedb.notation.settings import Settings
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.kinds import puzzle_of
from slidedb.runtime.progress import silent
from slidedb.solver.quick import MAX_QUICK_CELLS
from slidedb.version import VERSION
from slidedb.web import schemas
from slidedb.web.answering import Answering
from slidedb.web.exporting import PAGE
from slidedb.web.hard_work import BusyError
from slidedb.web.replies import Replies, fault
from slidedb.wording import online

MOST_BOARDS = 1000
MOST_SEARCHED_BOARDS = 10

_STATUSES: dict[type[Exception], int] = {BusyError: 503, DamagedDatasetError: 500}
_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
_OUR_FAULT = "something went wrong on the server. Tell whoever runs it"
_FOREIGN = online(
    "this server does not allow requests from other origins: see its --allow-origin",
    player="this server does not answer the pages of other sites",
)
_Board = Annotated[
    str,
    Query(
        max_length=8000,
        description="In any form that slidedb reads",
        openapi_examples={"classic": {"value": "1 2 3/4 5 6/7 0 8"}},
    ),
]
_Pieces = Annotated[str, Query(max_length=8000, description="Shows the pieces, marks and walls")]
_Goal = Annotated[str, Query(max_length=8000, description="last, first, spiral or a picture")]
_Size = Annotated[str, Query(max_length=20, description="Rows x columns, such as 2x4")]
_Rules = Annotated[str, Query(max_length=20, description="tiles, blocks or cars")]
_Metric = Annotated[
    str, Query(max_length=20, description="single or multi. For blocks and cars, piece or single")
]
_Seed = Annotated[int | None, Query(description="The same seed gives the same boards")]


def create_app(
    data: str | None, hosts: Collection[str] | None, origins: Collection[str]
) -> FastAPI:
    """`hosts` are the names that it answers to, and `origins` the other sites that may call it."""
    answering = Answering(data)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        answering.stop()

    app = FastAPIOffline(title="slidedb", version=VERSION, redoc_url=None, lifespan=lifespan)
    app.add_middleware(CORSMiddleware, allow_origins=list(origins))
    app.add_middleware(Guard, hosts=hosts, origins=origins)
    for kind in (SlideDBError, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refuse)
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": _POLICY})

    @app.get("/api/board", responses=schemas.responses(schemas.Position))
    async def board(
        request: Request,
        board: _Board,
        goal: _Goal = "",
        size: _Size = "",
        metric: _Metric = "",
        rules: _Rules = "",
    ) -> JSONResponse:
        """A board's `distance`, and its legal `moves`, best first, each with its own.

        An unreachable board has a `reason`. A classic one that is too hard to prove has only a
        `lower_bound` and an `upper_bound`.
        """
        asked = _replies(board, goal, size, metric, rules)
        task = partial(asked.board, known_paths.recall(asked.puzzle, filter(None, [asked.given])))
        record, learnt = await answering.run(
            request, task, asked.puzzle, asked.given, threads=answering.lookups
        )
        known_paths.learn(asked.puzzle, learnt)
        return JSONResponse(record)

    @app.get("/api/solve", responses=schemas.responses(schemas.Solution))
    async def solve(
        request: Request,
        board: _Board,
        fast: Annotated[bool, Query(description="Accept a path that is not proven")] = False,
        goal: _Goal = "",
        size: _Size = "",
        metric: _Metric = "",
        rules: _Rules = "",
        moves: Annotated[str, Query(max_length=20, description="blank, tile or number")] = "",
    ) -> JSONResponse:
        """The record of `slidedb solve`. A hard board gets its `lower_bound`, and an `error`."""
        asked = _replies(board, goal, size, metric, rules, moves)
        task = partial(asked.solve, fast)
        return JSONResponse(await answering.run(request, task, asked.puzzle, asked.given))

    @app.get("/api/sample", responses=schemas.responses(list[schemas.Sample]))
    async def sample(
        request: Request,
        size: _Size = "",
        distance: Annotated[str, Query(max_length=100, description="Such as 20 or 20-25")] = "",
        n: Annotated[int, Query(ge=0, le=MOST_BOARDS, description="How many boards")] = 10,
        seed: _Seed = None,
        goal: _Goal = "",
        metric: _Metric = "",
        rules: _Rules = "",
        board: _Pieces = "",
        unreachable: Annotated[bool, Query(description="Draw boards that cannot be won")] = False,
        search: Annotated[bool, Query(description="Draw with the solver, and no dataset")] = False,
    ) -> JSONResponse:
        """The records of `slidedb sample`: distinct uniform boards, with their solutions."""
        asked = _replies(board or None, goal, size, metric, rules)
        search &= isinstance(asked.puzzle, ClassicPuzzle)
        if search and n > MOST_SEARCHED_BOARDS:
            raise InputError(f"a search draws at most {MOST_SEARCHED_BOARDS} boards")
        draw = {"n": n, "distance": distance or None, "seed": seed, "unreachable": unreachable}
        task = partial(asked.sample, draw | {"search": search})
        return JSONResponse(await answering.run(request, task, asked.puzzle, is_hard=search))

    @app.get("/api/shuffle", responses=schemas.responses(schemas.Deal))
    async def shuffle(
        request: Request,
        size: _Size = "",
        goal: _Goal = "",
        seed: _Seed = None,
        rules: _Rules = "",
        board: _Pieces = "",
    ) -> JSONResponse:
        """A uniformly random solvable `board`."""
        asked = _replies(board or None, goal, size, "", rules)
        task = partial(asked.shuffle, seed)
        if isinstance(asked.puzzle, ClassicPuzzle) or asked.puzzle.mixes_freely:  # with no table
            return JSONResponse(task(Catalog(data), silent))
        return JSONResponse(await answering.run(request, task, asked.puzzle))

    @app.get("/api/histogram", responses=schemas.responses(schemas.Histogram))
    async def histogram(
        request: Request,
        size: _Size = "",
        goal: _Goal = "",
        metric: _Metric = "",
        rules: _Rules = "",
        board: _Pieces = "",
    ) -> JSONResponse:
        """The `layers`: how many states lie at each distance. Null where there is no table."""
        asked = _replies(board or None, goal, size, metric, rules)
        return JSONResponse(await answering.run(request, asked.histogram, asked.puzzle))

    generate = app.openapi

    def openapi() -> dict[str, Any]:
        return schemas.without_validation_errors(generate())

    app.openapi = openapi  # type: ignore[method-assign]
    return app


def _replies(
    board: str | None, goal: str, size: str, metric: str, rules: str, moves: str = ""
) -> Replies:
    """For the puzzle that the parameters name."""
    named = size or None, goal or None, metric or None, moves or "blank"
    settings = Settings.of(*named, audience="web", rules=rules or None)
    start, end = (None, settings.puzzle().goal) if board is None else settings.read(board)
    if end.size.cells > MAX_QUICK_CELLS:
        raise InputError(f"{end.size} is too large: the limit is {MAX_QUICK_CELLS} cells")
    return Replies(settings, puzzle_of(end, settings.metric), start)


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        causes = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        kinds = {each["type"] for each in error.errors()}
        plain = "there is no board" if "missing" in kinds else "that could not be understood"
        plain = "that text is too long" if "string_too_long" in kinds else plain
        return _error(online("; ".join(causes), player=plain), 400)
    if not isinstance(error, SlideDBError):
        return _error(online("the service failed: see its log", player=_OUR_FAULT), 500)
    message = message_of(error)
    if isinstance(error, DatasetError) and not isinstance(error, MissingDatasetError):
        message = online(message, player=_OUR_FAULT)
    return _error(message, _STATUSES.get(type(error), 400))


def _error(message: str, status: int) -> JSONResponse:
    return JSONResponse(fault(message), status)


@dataclass
class Guard:
    """Refuses requests for other hosts or from other sites, and drops empty parameters."""

    app: ASGIApp
    hosts: Collection[str] | None  # None takes any
    origins: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            refusal = self._refusal(Headers(scope=scope))
            scope["query_string"] = _without_empty_values(scope["query_string"])
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # A site can point its own name at 127.0.0.1, and then the browser sees no other origin.
        if self.hosts is not None and _without_port(host.lower()) not in self.hosts:
            return _error("this server answers only to localhost", 400)
        if "*" in self.origins or origin in self.origins:
            return None
        is_foreign = origin is not None and origin.partition("://")[2] != host
        is_embedded = (
            headers.get("sec-fetch-site") == "cross-site"
            and headers.get("sec-fetch-mode") != "navigate"
        )
        if is_foreign or is_embedded:
            return _error(_FOREIGN, 403)
        return None


def _without_empty_values(query: bytes) -> bytes:
    """`seed=` is no seed."""
    given = []
    for pair in query.split(b"&"):
        _, equals, value = pair.partition(b"=")
        if value or not equals:
            given.append(pair)
    return b"&".join(given)


def _without_port(host: str) -> str:
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).strip("[]")
