"""One request on its way to the provider, and the answer on its way back."""

import os
import re
import time
from collections.abc import AsyncIterator

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from roost.gateway import protocols
from roost.gateway.admission import Admission
from roost.gateway.messages import BROKEN, HUNG_UP, JournalCall
from roost.gateway.protocols import Refusal
from roost.gateway.tally import READABLE, Tally

LARGEST_BODY = 64 << 20
TOO_LARGE = 413, "request_too_large", "The request is over 64 MiB."
# These concern one connection, and not the message.
HOP_BY_HOP = "connection expect host keep-alive proxy-authenticate proxy-authorization te transfer-encoding upgrade"
MODEL_IN_BODY = re.compile(rb'"model" ?: ?"([\w./:@-]{1,200})"')
MODEL_IN_PATH = re.compile(r"/models/([\w.@-]{1,200}):")


class Relay:
    def __init__(self, request: web.BaseRequest, target: str, admission: Admission) -> None:
        """`target` is the request's path and query, less the generation's secret."""
        self.request, self.target, self.admission, self.spec = request, target, admission, admission.spec
        self.protocol = protocols.protocol_of(request.method, request.path)
        self._began = time.monotonic()
        self._answer: web.StreamResponse | None = None
        self._sent = 0
        named = MODEL_IN_PATH.search(request.path)
        self.call = JournalCall(
            key=os.urandom(8).hex(),
            at=time.time(),
            session=request.headers.get(self.spec["session_header"] or "", "")[:200] or None,
            child=(self.spec["child_header"] or "") in request.headers,
            model=named[1] if named else None,
            status=None,
            usage=None,
            first_byte=None,
            seconds=None,
            resets_at=None,
            refused=False,
        )

    async def run(self, client: aiohttp.ClientSession) -> web.StreamResponse:
        """A CLI that hangs up cancels this, which closes the connection to the provider."""
        call = self.call
        try:
            await self._admit()
            return await self._forward(client)
        except Refusal as refusal:
            call["refused"] = True
            return self._fail(refusal)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            if self._sent > LARGEST_BODY:
                return self._fail(Refusal(*TOO_LARGE))
            # Other errors quote the URL or a header, which may hold a key.
            cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
            return self._fail(Refusal(BROKEN, "upstream_failed", f"The provider did not answer: {cause}."))
        finally:
            call["status"] = call["status"] or HUNG_UP
            call["seconds"] = time.monotonic() - self._began
            self._note()

    async def _admit(self) -> None:
        request, session = self.request, self.call["session"]
        if (request.content_length or 0) > LARGEST_BODY:
            raise Refusal(*TOO_LARGE)
        try:
            await self.admission.admit(session, billed=self.protocol is not None)
        finally:
            self.call["child"] |= session in self.admission.children
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    async def _forward(self, client: aiohttp.ClientSession) -> web.StreamResponse:
        request, call = self.request, self.call
        headers = _end_to_end(request.headers)
        if offered := headers.get("Accept-Encoding"):
            headers["Accept-Encoding"] = _readable(offered)
        self._note()
        async with client.request(
            request.method,
            URL(self.spec["upstream"] + self.target, encoded=True),
            headers=headers,
            data=self._body() if request.body_exists else None,
            allow_redirects=False,
        ) as upstream:
            call["first_byte"] = time.monotonic() - self._began
            if upstream.status >= 300:
                call["status"] = upstream.status
                call["resets_at"] = protocols.reset_time(upstream.headers.get("Retry-After", ""), time.time())
            self._answer = answer = web.StreamResponse(
                status=upstream.status, reason=upstream.reason, headers=_end_to_end(upstream.headers)
            )
            await answer.prepare(request)
            await self._pass_on(upstream, answer)
            return answer

    async def _pass_on(self, upstream: aiohttp.ClientResponse, answer: web.StreamResponse) -> None:
        call, encoding = self.call, upstream.headers.get("Content-Encoding", "identity").lower()
        tally = Tally(self.protocol, encoding) if self.protocol and upstream.status < 300 else None
        async for data in upstream.content.iter_any():
            if tally:
                tally.feed(data)
                call["model"] = tally.model or call["model"]
                # Noted before the CLI can read it, as it may then hang up, or make its next call.
                told = tally.failure or upstream.status, tally.usage
                if (tally.final or tally.failure) and (call["status"], call["usage"]) != told:
                    call["status"], call["usage"] = told
                    self._note()
            await answer.write(data)
        call["status"] = upstream.status
        if tally:
            tally.finish()
            call["status"] = tally.failure or upstream.status
            call["model"], call["usage"] = tally.model or call["model"], tally.usage

    async def _body(self) -> AsyncIterator[bytes]:
        async for data in self.request.content.iter_any():
            self._sent += len(data)
            if self._sent > LARGEST_BODY:
                raise ValueError
            if self.call["model"] is None and (named := MODEL_IN_BODY.search(data)):
                self.call["model"] = named[1].decode()
            yield data

    def _fail(self, refusal: Refusal) -> web.StreamResponse:
        transport = self.request.transport
        if transport and not transport.is_closing():
            self.call["status"] = self.call["status"] or refusal.status
        if self._answer is None:
            return web.json_response(refusal.body(self.protocol), status=refusal.status)
        if transport:
            transport.close()  # with no last chunk, so that the CLI cannot take a cut answer for a whole one
        return self._answer

    def _note(self) -> None:
        if self.protocol:
            self.admission.journal.call(self.call)


def _end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    dropped = f"{HOP_BY_HOP} {headers.get('Connection', '')}".lower().replace(",", " ").split()
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in dropped)


def _readable(offered: str) -> str:
    """Of the encodings that a CLI accepts, those in which the gateway can count tokens."""
    kept = (each for each in offered.split(",") if each.partition(";")[0].strip().lower() in READABLE)
    return ",".join(kept).strip() or "identity"
