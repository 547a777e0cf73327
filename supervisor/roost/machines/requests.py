"""Requests to a machine's daemon, through the socket that ssh forwards."""

import asyncio
import json
import string
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import aiohttp
from aiohttp.http import HttpProcessingError
from yarl import URL

from roost.machines.replies import Lost, Reply
from roost.system import ipc

T = TypeVar("T")
PASSED_ON = ("Idempotency-Key", "Roost-Shown", "Roost-Device")


class Connector(aiohttp.UnixConnector):
    """Takes a path of any length."""

    async def _create_connection(self, *given: Any) -> Any:
        with ipc.short_address(self.path) as address:
            return await aiohttp.UnixConnector(address)._create_connection(*given)


class Requests:
    def __init__(self, socket: Path) -> None:
        self._waits: set[asyncio.Timeout] = set()
        self._closing: asyncio.Task[None] | None = None
        self._session = aiohttp.ClientSession(
            connector=Connector(str(socket), force_close=True, limit=0),
            headers={"Content-Type": "application/json", "Roost-Scope": "here"},
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=(_once,),
        )

    async def send(
        self, method: str, target: str, body: object = None, passed: Mapping[str, str] | None = None
    ) -> Reply:
        """`passed` are the headers of the request that this one stands for."""
        headers = {
            name: quote(passed[name], string.punctuation + " ") for name in PASSED_ON if passed and name in passed
        }
        url, content = URL(f"http://localhost{target}", encoded=True), None if body is None else json.dumps(body)
        response = await self._while_open(
            lambda: self._session.request(method, url, data=content, headers=headers, allow_redirects=False)
        )
        return Reply(response.status, self._chunks(response))

    def close(self) -> None:
        """Whoever waits is told here, as closing the session would leave the reader of a body waiting for good."""
        for wait in self._waits:
            wait.reschedule(0)
        self._closing = asyncio.create_task(self._session.close())

    async def _chunks(self, response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
        with closing(response):
            while chunk := await self._while_open(response.content.readany):
                yield chunk

    async def _while_open(self, step: Callable[[], Awaitable[T]]) -> T:
        wait = asyncio.timeout(None)
        try:
            if self._closing:
                raise ConnectionAbortedError
            async with wait:
                self._waits.add(wait)
                return await step()
        except (OSError, aiohttp.ClientError, HttpProcessingError):
            raise Lost("The connection has ended.") from None
        finally:
            self._waits.discard(wait)


async def _once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """After these two errors, aiohttp would send a DELETE again."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise aiohttp.ClientConnectionError from None
