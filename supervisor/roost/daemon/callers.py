"""Finding out who has sent a request, from the process at the other end of its connection."""

import asyncio
import socket
from functools import lru_cache
from urllib.parse import unquote

import psutil
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from roost.daemon import gate
from roost.daemon.serving import Connection
from roost.errors import Forbidden, RoostError
from roost.panes import agents
from roost.panes.fleet import Fleet
from roost.system import peers, tcp_peers

REMEMBERED = 100  # processes
Traced = tuple[peers.Origin, list[str]]  # with the values of `ROOST_LAUNCH` along it


class Callers:
    """Gives the routes `scope["agent"]`, which is None for the user, and `scope["inside"]`: it calls from a pane."""

    def __init__(self, app: ASGIApp, fleet: Fleet) -> None:
        self._app, self._fleet = app, fleet
        self._last_by_tcp: list[int] = []
        self._origin_of = lru_cache(REMEMBERED)(self._trace)  # a process is known by its pid and its start

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            origin, tags = await self._origin(scope["connection"])
            claimed = unquote(Headers(scope=scope).get("Roost-Launch", ""))
            stated = self._fleet.launch_of(claimed) if claimed else None
            scope["agent"] = agents.identify(self._fleet, origin, tags, stated)
            scope["inside"] = origin.inside or stated is not None
        except psutil.NoSuchProcess:
            return await gate.refuse(_gone(), receive, send)
        except OSError as error:
            return await gate.refuse(Forbidden(f"roost cannot tell who is calling: {error.strerror}."), receive, send)
        except RoostError as error:
            return await gate.refuse(error, receive, send)
        return await self._app(scope, receive, send)

    async def _origin(self, connection: Connection | None) -> Traced:
        if connection is None or connection.fileno() < 0:
            raise _gone()
        if connection.family == socket.AF_UNIX:
            pid: int | None = peers.pid_of(connection)
        else:
            ends = connection.address, connection.getsockname()
            if pid := await asyncio.to_thread(tcp_peers.pid_of, *ends, self._last_by_tcp):
                self._last_by_tcp = [pid]
        if pid:
            return self._origin_of(psutil.Process(pid))
        if connection.has_hung_up():
            raise _gone()
        return peers.Origin([]), []  # no process of the user's has it, as when sshd forwards the port

    def _trace(self, process: psutil.Process) -> Traced:
        origin = peers.origin(process.pid, str(self._fleet.context.paths.state))
        return origin, agents.tags_of(origin)


def _gone() -> Forbidden:
    return Forbidden("The caller left before roost could tell who it was.", "Wait for the answer to a request.")
