"""What the listener of `roost web` serves: the page's files, its own routes, and some of the daemon's."""

from urllib.parse import quote

from fastapi import FastAPI, Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from roost.daemon.api import failures
from roost.daemon.api.body_size import BodyLimit
from roost.daemon.gate import refuse
from roost.errors import RoostError, TooLarge
from roost.records import web
from roost.records.database import Database
from roost.routing.common import Ascii
from roost.web import access, projects
from roost.web.devices import Devices
from roost.web.routes import FILES, build_router

LONGEST_UNPAIRED = 1000  # bytes of a body


class Page:
    def __init__(self, api: ASGIApp, db: Database, devices: Devices) -> None:
        self._api, self._db, self._devices = api, db, devices
        self._own = FastAPI(openapi_url=None, redirect_slashes=False, default_response_class=Ascii)
        failures.install(self._own)
        self._own.include_router(build_router(api, db, devices))
        self._own.mount("/", StaticFiles(directory=FILES, html=True))
        self._serve = GZipMiddleware(BodyLimit(self._route), compresslevel=3)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"cache-control": "no-cache" if access.is_file(scope["path"]) else "no-store"}
                MutableHeaders(scope=message).update(access.HEADERS | caching)
            await send(message)

        try:
            scope["agent"] = None  # only the user can pair a device
            device = scope["device"] = self._admit(scope)
        except RoostError as error:
            return await refuse(error, receive, guarded)
        if not device or scope["method"] != "GET":  # a change that has begun is finished
            return await self._serve(scope, receive, guarded)
        try:
            async with self._devices.while_paired(device):
                return await self._serve(scope, receive, guarded)
        except TimeoutError:
            return None  # uvicorn hangs up on an unfinished response

    def _admit(self, scope: Scope) -> web.Device | None:
        path, headers = scope["path"], Headers(scope=scope)
        access.check_source(web.site(self._db), path, headers)
        if access.is_file(path) or path == "/web/pair":
            if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LONGEST_UNPAIRED:
                raise TooLarge(f"Before pairing, a request states its length, of at most {LONGEST_UNPAIRED} bytes.")
            return None
        device = self._devices.identify(headers.get("authorization", ""))
        if path.startswith("/v1/"):
            access.check_shared(scope["method"], path, read_only=device.read_only)
        return device

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/v1/"):
            return await self._own(scope, receive, send)
        MutableHeaders(scope=scope)["Roost-Device"] = quote(scope["device"].name)  # it goes on to other machines too
        if (scope["method"], scope["path"]) != ("POST", "/v1/panes"):
            return await self._api(scope, receive, send)
        body = await Request(scope, receive).body()
        try:
            await projects.check_start(self._api, scope, self._db, body)
        except RoostError as error:
            return await refuse(error, receive, send, unread=False)
        held: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return held.pop() if held else await receive()

        return await self._api(scope, replay, send)
