"""Web Push. A message is encrypted for one browser (RFC 8291), and signed so that its service takes it (RFC 8292)."""

import asyncio
import json
import os
import ssl
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from urllib.parse import urlsplit

import http_ece
import jwt
import truststore
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from roost.errors import Invalid
from roost.panes.context import log
from roost.panes.gateway.routing import proxy_for
from roost.records import web
from roost.records.database import Database
from roost.records.web import Subscription
from roost.text import excerpt
from roost.vendor import Unroutable
from roost.web.devices import record_push

KEPT = 12 * 3600  # seconds for which a service keeps a message for a device that is away
TIME_LIMIT = 30  # seconds
GONE = (404, 410)
# Apple refuses a token with no contact, or with one at `localhost` or `.local`, as the page's own URL may be.
CONTACT = "mailto:roost@example.com"


def new_key() -> str:
    return f"{ec.generate_private_key(ec.SECP256R1()).private_numbers().private_value:x}"


def public_key(key: str) -> str:
    point = _private(key).public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return urlsafe_b64encode(point).decode().rstrip("=")


def check(subscription: Subscription) -> None:
    try:
        service = urlsplit(subscription["endpoint"])
        _encrypted(subscription, b"")
    except (ValueError, http_ece.ECEException):
        raise Invalid("That is not a subscription that a browser made.") from None
    if service.scheme != "https" or not service.hostname:
        raise Invalid("A push service is reached by HTTPS.")


async def tell(db: Database, pane: str, kind: str, text: str) -> None:
    """Notify every device that has asked for it."""
    site, message = web.site(db), json.dumps({"pane": pane, "kind": kind, "text": text}).encode()

    async def one(device: web.Device, subscription: Subscription) -> None:
        problem, kept = None, True
        try:
            if (status := await _post(site, subscription, message)) >= 300:
                kept = status not in GONE
                answer = "refused the last notification" if kept else "has ended this browser's subscription"
                problem = f"The push service {answer} ({status})."
        except Unroutable:
            problem = "The last notification was not sent, as `https_proxy` is not an http:// or https:// address."
        except (OSError, ValueError) as error:
            problem = f"The last notification did not reach the push service: {excerpt(str(error), 200)}"
        if problem:
            log.warning("Notifying %s failed. %s", device.name, problem)
        now = web.device_with(db, device.digest)  # it may have been revoked meanwhile, or have subscribed anew
        if now and now.push == subscription and now.push_problem != problem:
            record_push(db, now, subscription if kept else None, problem)

    if site.serving:
        await asyncio.gather(*(one(device, device.push) for device in web.devices(db) if device.push))


async def _post(site: web.Site, subscription: Subscription, message: bytes) -> int:
    """The status of the answer."""
    import aiohttp

    service = urlsplit(subscription["endpoint"])
    claims = {"aud": f"https://{service.netloc}", "exp": int(time.time()) + KEPT, "sub": CONTACT}
    token = jwt.encode(claims, _private(site.push_key), "ES256")
    headers = {
        "Authorization": f"vapid t={token}, k={public_key(site.push_key)}",
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(KEPT),
        "Urgency": "high",
    }
    # Not `trust_env`, which would also take a password from ~/.netrc. `all_proxy` is often SOCKS, and is passed over.
    proxy = proxy_for(service, {name: value for name, value in os.environ.items() if name.lower() != "all_proxy"})
    connector = aiohttp.TCPConnector(ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    limit, body = aiohttp.ClientTimeout(TIME_LIMIT), _encrypted(subscription, message)
    try:
        async with (
            aiohttp.ClientSession(connector=connector, proxy=proxy, timeout=limit) as session,
            session.post(subscription["endpoint"], data=body, headers=headers, allow_redirects=False) as response,
        ):
            return response.status
    except aiohttp.ClientHttpProxyError as error:  # its own words have the proxy's URL, which may hold a password
        raise ConnectionError(f"the proxy answered {error.status}") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise ConnectionError(error if isinstance(error, aiohttp.ClientOSError) else type(error).__name__) from None


def _encrypted(subscription: Subscription, message: bytes) -> bytes:
    keys = subscription["keys"]
    theirs, secret = urlsafe_b64decode(keys["p256dh"] + "=="), urlsafe_b64decode(keys["auth"] + "==")
    once = ec.generate_private_key(ec.SECP256R1())
    return bytes(http_ece.encrypt(message, private_key=once, dh=theirs, auth_secret=secret))


def _private(key: str) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int(key, 16), ec.SECP256R1())
