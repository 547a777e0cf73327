"""Serving an app on a socket, so that it knows the connection behind each request."""

import itertools
import socket
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any
from weakref import WeakValueDictionary

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send


class Connection(socket.socket):
    """ASGI gives an app only a client's address, and a unix socket's has none. So a number stands for it."""

    def __init__(self, accepted: socket.socket, address: Any, number: int) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        self.address, self._number = address, number

    def getpeername(self) -> tuple[str, int]:
        return "", self._number

    def has_hung_up(self) -> bool:
        try:
            return not self.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)


class _Listening(socket.socket):
    def __init__(self, bound: socket.socket) -> None:
        super().__init__(bound.family, bound.type, bound.proto, bound.detach())
        self.connections = WeakValueDictionary[int, Connection]()
        self._numbers = itertools.count()

    def accept(self) -> tuple[Connection, Any]:
        number = next(self._numbers)
        connection = self.connections[number] = Connection(*super().accept(), number)
        return connection, connection.address


class _Server(uvicorn.Server):
    """Its `serve` returns once it listens. uvicorn's own takes the signals, and wakes ten times a second."""

    def capture_signals(self) -> Any:
        return nullcontext()

    async def main_loop(self) -> None:
        pass

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        pass


async def listen(app: ASGIApp, bound: socket.socket) -> Callable[[], None]:
    """Takes the socket over, and returns the function that closes it and all its connections.

    A request's `scope["connection"]` is its `Connection`, or None if that has gone.
    """
    listening = _Listening(bound)

    async def knowing_connection(scope: Scope, receive: Receive, send: Send) -> None:
        scope["connection"] = listening.connections.get(scope.pop("client")[1])
        await app(scope, receive, send)

    server = _Server(
        uvicorn.Config(
            knowing_connection,
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
        )
    )
    await server.serve([listening])

    def hang_up() -> None:
        for each in server.servers:
            each.close()
        for connection in listening.connections.values():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    return hang_up
