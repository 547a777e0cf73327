"""One launch's URL: a port and a secret, which lead to one upstream."""

import asyncio
import hmac
import os
import ssl
from collections.abc import Callable
from functools import cache

import aiohttp
import truststore
from aiohttp import web

from roost.gateway.admission import Admission
from roost.gateway.journal import Journal
from roost.gateway.messages import Spec
from roost.gateway.protocols import Refusal
from roost.gateway.relay import Relay

CONNECT_LIMIT = 30  # seconds; how long to wait for an answer is the CLI's choice
LAST_WORDS = 0.05  # seconds that a request gets to finish once its generation closes


class Generation:
    def __init__(self, spec: Spec, tell: Callable[[], None]) -> None:
        self.spec = spec
        trusted = _trusting(*spec["certificates"])
        self.admission = Admission(spec, Journal(spec["folder"], tell))
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=trusted),
            proxy=spec["proxy"],
            timeout=aiohttp.ClientTimeout(connect=CONNECT_LIMIT),
            auto_decompress=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            middlewares=(_once,),
        )
        self._server = web.Server(self._handle, handler_cancellation=True, auto_decompress=False, access_log=None)
        self._listener: asyncio.Server | None = None

    async def open(self) -> None:
        self._listener = await asyncio.get_running_loop().create_server(self._server, "127.0.0.1", self.spec["port"])
        self.admission.journal.event("gateway.opened")

    async def close(self) -> None:
        if self._listener:
            self._listener.close()
            self.admission.amend({**self.admission.terms, "sealed": True})
            await self._server.shutdown(LAST_WORDS)
            self.admission.journal.event("gateway.closed")
        await self._client.close()
        self.admission.journal.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        secret, _, target = request.raw_path[1:].partition("/")
        if not hmac.compare_digest(secret.encode(errors="replace"), self.spec["secret"].encode()):
            refusal = Refusal(404, "unknown_generation", "No pane has this URL.")
        elif request.headers.get("Upgrade", "").lower() == "websocket":  # on a 426, codex turns to plain HTTP
            refusal = Refusal(426, "no_websocket", "It relays only plain HTTP.")
        else:
            return await Relay(request, f"/{target}", self.admission).run(self._client)
        return web.json_response(refusal.body(None), status=refusal.status)


async def _once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """After these two errors, aiohttp would send a GET again."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise aiohttp.ClientConnectionError from None


@cache
def _trusting(*certificates: str) -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for path in certificates:
        try:
            if os.path.isdir(path):
                context.load_verify_locations(capath=path)
            else:
                context.load_verify_locations(path)
        except OSError as error:
            raise OSError(f"the certificates in {path} cannot be read ({error.strerror})") from None
    return context
