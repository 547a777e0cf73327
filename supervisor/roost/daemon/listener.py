"""The loopback TCP listener that `roost serve` turns on."""

import asyncio
import os
import secrets
import socket
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from roost import shapes
from roost.daemon import gate
from roost.daemon.serving import listen
from roost.errors import Conflict, RoostError, Unavailable
from roost.system.paths import Paths

ADDRESS = "127.0.0.1"


class Listener:
    """Its port and token are files, so that it outlasts the daemon until it is turned off."""

    def __init__(self, app: ASGIApp, paths: Paths) -> None:
        self.problem: str | None = None  # why it did not come back after a restart
        self._app, self._port_file, self._token_file = app, paths.state / "port", paths.state / "token"
        self._port: int | None = None
        self._token = ""
        self._hang_up: Callable[[], None] = lambda: None
        self._changing = asyncio.Lock()

    def view(self) -> shapes.Listener | None:
        return self._view() if self._port else None

    async def reopen(self) -> None:
        try:
            if self._port_file.exists():
                await self.open(int(self._port_file.read_text()))
        except (RoostError, OSError, ValueError, OverflowError) as error:
            self._token_file.unlink(missing_ok=True)  # clients may by now have shown it to whoever has the port
            self.problem = f"The listener did not come back. {error}"

    async def open(self, port: int | None) -> shapes.Listener:
        async with self._changing:
            return await self._open(port)

    async def close(self) -> None:
        async with self._changing:
            self._port_file.unlink(missing_ok=True)
            self._token_file.unlink(missing_ok=True)
            self._hang_up()
            self._port = self.problem = None

    async def _open(self, port: int | None) -> shapes.Listener:
        listening = None if self._port and port in (None, 0, self._port) else _bound(port or 0)
        port = listening.getsockname()[1] if listening else self._port
        try:
            self._token = self._keep_token()
            self._port_file.write_text(str(port))
        except OSError as error:
            raise Unavailable(f"Cannot write {error.filename or self._token_file}: {error.strerror}.") from None
        if listening:
            self._port, self.problem = port, None
            hang_up = await listen(self._admit, listening)
            self._hang_up()
            self._hang_up = hang_up
        return self._view()

    def _view(self) -> shapes.Listener:
        return shapes.Listener(url=f"http://{ADDRESS}:{self._port}", token_file=str(self._token_file))

    def _keep_token(self) -> str:
        self._token_file.touch(0o600)
        self._token_file.chmod(0o600)
        if not (token := self._token_file.read_text("utf-8-sig", "replace").strip()):
            self._token_file.write_text(token := secrets.token_urlsafe(32))
        return token

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if error := gate.objection(scope["path"], Headers(scope=scope), self._token):
            await gate.refuse(error, receive, send)
        else:
            await self._app(scope, receive, send)


def _bound(port: int) -> socket.socket:
    try:
        listening = socket.create_server((ADDRESS, port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise Conflict(f"Cannot listen on port {port}: {why}.", "`roost serve --port P` takes another.") from None
    # Its connections inherit this. asyncio would leave them to wait 40 ms between a response's head and its body.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
