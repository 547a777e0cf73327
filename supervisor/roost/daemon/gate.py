"""Who may use the TCP listener. Any local user can connect to it, and so can any page in a browser."""

import asyncio
import hmac
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from starlette.types import Receive, Send

from roost.errors import Forbidden, RoostError, Unauthorized

# Any port, so that a forwarded one works. The name is what a rebound domain cannot fake.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
LINGER = 2  # seconds


def objection(path: str, headers: Mapping[str, str], token: str) -> RoostError | None:
    host = headers.get("host", "")
    if not LOOPBACK.fullmatch(host):
        return Forbidden("The Host is not this machine.", "Use the URL that `roost serve` prints.")
    if headers.get("origin") not in (None, f"http://{host}"):
        return Forbidden("Pages of another origin may not use this API.", "Call it from a program.")
    if path == "/health":
        return None
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
        fix = "Send `Authorization: Bearer TOKEN`, from the file that `roost serve` names."
        return Unauthorized("The token is missing or wrong.", fix)
    if path.startswith(("/v1/listener", "/v1/web")):
        return Forbidden("Listeners are set over the unix socket alone.", "Use `roost serve` or `roost web`.")
    return None


def error_body(error: RoostError) -> bytes:
    reason = {"code": error.code, "message": error.message, "fix": error.fix, "actions": error.actions}
    return json.dumps({"error": reason}).encode()


async def refuse(error: RoostError, receive: Receive, send: Send, *, unread: bool = True) -> None:
    """Answer at once, then let an `unread` body drain: a client that is cut off as it writes never sees why."""
    body = error_body(error)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if isinstance(error, Unauthorized):
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER):
            while unread:
                unread = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})
