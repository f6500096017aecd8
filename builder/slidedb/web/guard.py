"""Who may ask: other sites' pages only if allowed, and on loopback no foreign host name."""

from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


@dataclass
class Guard:
    app: ASGIApp
    hosts: Collection[str] | None  # None takes any
    origins: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            refusal = self._refusal(Headers(scope=scope))
            # `seed=` is no seed.
            given = (
                pair
                for pair in scope["query_string"].split(b"&")
                if not pair.endswith(b"=") or pair.count(b"=") > 1
            )
            scope["query_string"] = b"&".join(given)
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # A site can point its own name at 127.0.0.1, and then the browser sees no other origin.
        if self.hosts is not None and _without_port(host.lower()) not in self.hosts:
            return JSONResponse({"error": "this server answers only to localhost"}, 400)
        if "*" in self.origins or origin in self.origins:
            return None
        is_foreign = origin is not None and origin.partition("://")[2] != host
        is_embedded = (
            headers.get("sec-fetch-site") == "cross-site"
            and headers.get("sec-fetch-mode") != "navigate"
        )
        if is_foreign or is_embedded:
            return JSONResponse({"error": "other origins need --allow-origin"}, 403)
        return None


def _without_port(host: str) -> str:
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).strip("[]")
