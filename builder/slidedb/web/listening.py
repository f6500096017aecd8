"""Starting the service."""

import errno
import ipaddress
import socket
from collections.abc import Callable, Collection

import uvicorn

from slidedb.errors import InputError
from slidedb.web.service import create_app


def listen(
    host: str,
    port: int,
    origins: Collection[str],
    data: str | None,
    announce: Callable[[str], None],
) -> None:
    """Serve until stopped. `announce` hears the address once requests can be made."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use: pass another --port, or 0 for any") from None
        cause = error.strerror or error
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    address, port = listener.getsockname()[:2]
    is_local = ipaddress.ip_address(address).is_loopback
    hosts = {"localhost", "127.0.0.1", "::1", address, host.lower()} if is_local else None
    app = create_app(data, hosts, [origin.rstrip("/") for origin in origins])
    announce(f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}")
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])
