"""A request with an `Idempotency-Key` is carried out once. A repeat gets the first one's answer."""

import asyncio
import hashlib
import time
from contextlib import suppress
from weakref import WeakValueDictionary

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from roost.daemon.api import failures
from roost.errors import Conflict, Invalid, TimedOut, Unavailable
from roost.panes.queue.messages import LONGEST_KEY
from roost.records import keyed_requests
from roost.records.database import Database


class Once:
    """It lies inside `BodyLimit`, which hands on the body in one piece."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._locks = WeakValueDictionary[str, asyncio.Lock]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("Idempotency-Key")
        # A prompt's key is stored with the prompt, in one transaction, so a crash leaves no doubt about it.
        if not given or scope["method"] not in ("POST", "DELETE") or _sends_a_prompt(scope["path"]):
            return await self._app(scope, receive, send)
        response = await self._answer(scope, (await receive())["body"], given)
        return await response(scope, receive, send)

    async def _answer(self, scope: Scope, body: bytes, given: str) -> Response:
        if len(given) > LONGEST_KEY:
            return failures.response(Invalid(f"An idempotency key has at most {LONGEST_KEY} characters."))
        db: Database = scope["app"].state.fleet.db
        # Neither the key nor the body is stored. A body may hold an environment, or a password that is typed.
        key = _digest(given, scope["agent"], scope["method"], scope["path"], scope["query_string"])
        digest = _digest(given, body)
        async with self._locks.setdefault(key, asyncio.Lock()):
            if earlier := keyed_requests.find(db, key):
                return _again(earlier, digest)
            with suppress(Unavailable):  # on a full disk, a pane can still be answered and stopped
                keyed_requests.begin(db, key, digest, time.time())
            status, answer = await self._carry_out(scope, body)
            with suppress(Unavailable):
                if status < 300:
                    keyed_requests.finish(db, key, status, answer)
                elif status != TimedOut.status:  # it was refused, so it may be tried again
                    keyed_requests.forget(db, key)
        return Response(answer, status, media_type="application/json")

    async def _carry_out(self, scope: Scope, body: bytes) -> tuple[int, bytes]:
        """To its end, even if the client goes: that is who will ask again."""
        unread, sent = asyncio.Queue[Message](), list[Message]()
        unread.put_nowait({"type": "http.request", "body": body})

        async def keep(message: Message) -> None:
            sent.append(message)

        await self._app(scope, unread.get, keep)
        return sent[0]["status"], b"".join(each.get("body", b"") for each in sent)


def _again(earlier: keyed_requests.Earlier, digest: str) -> Response:
    if earlier.digest != digest:
        error = Conflict("That idempotency key was used for another request.", "Give each a key of its own.")
    elif earlier.status is None:
        error = Conflict("This was begun before, and was cut off.", "See whether it took effect.")
    else:
        return Response(earlier.answer, earlier.status, media_type="application/json")
    return failures.response(error)


def _sends_a_prompt(path: str) -> bool:
    return path.split("/")[4:] == ["prompts"]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
