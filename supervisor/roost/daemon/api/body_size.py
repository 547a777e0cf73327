"""The limit on a request's body, for the unix socket and the TCP listener alike."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from roost.daemon.gate import refuse
from roost.errors import TooLarge
from roost.shapes import LONGEST_BODY


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size, body, more = int(Headers(scope=scope).get("Content-Length", 0)), bytearray(), True
        while more and size <= LONGEST_BODY:  # a chunked body declares no length
            part = await receive()
            if part["type"] == "http.disconnect":
                return None
            body += part.get("body", b"")
            size, more = max(size, len(body)), part.get("more_body", False)
        if size > LONGEST_BODY:
            error = TooLarge(f"The request is over {LONGEST_BODY >> 20} MiB.", "Put long text in a file, and name it.")
            return await refuse(error, receive, send, unread=more)
        held: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return held.pop() if held else await receive()

        return await self.app(scope, replay, send)
