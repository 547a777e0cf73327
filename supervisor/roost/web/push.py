"""Web Push. A message is encrypted for one browser (RFC 8291), and signed so that its service takes it (RFC 8292)."""

import asyncio
import json
import ssl
import time
import urllib.request
from base64 import urlsafe_b64decode, urlsafe_b64encode
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlsplit

import http_ece
import jwt
import truststore
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from roost.errors import Invalid
from roost.panes.context import log
from roost.records import web
from roost.records.database import Database
from roost.records.web import Subscription
from roost.text import excerpt
from roost.web.devices import record_push

KEPT = 12 * 3600  # seconds for which a service keeps a message for a device that is away
TIME_LIMIT = 10
GONE = (404, 410)
# Apple refuses a token with no contact, or with one at `localhost` or `.local`, as the page's own URL may be.
CONTACT = "mailto:roost@example.com"


class NoRedirect(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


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
            await asyncio.to_thread(_post, site, subscription, message)
        except HTTPError as error:
            kept = error.code not in GONE
            answer = "refused the last notification" if kept else "has ended this browser's subscription"
            problem = f"The push service {answer} ({error.code})."
        except (OSError, HTTPException, ValueError) as error:
            problem = f"The last notification did not reach the push service: {excerpt(str(error), 200)}"
        if problem:
            log.warning("Notifying %s failed. %s", device.name, problem)
        now = web.device_with(db, device.digest)  # it may have been revoked meanwhile, or have subscribed anew
        if now and now.push == subscription and now.push_problem != problem:
            record_push(db, now, subscription if kept else None, problem)

    if site.serving:
        await asyncio.gather(*(one(device, device.push) for device in web.devices(db) if device.push))


def _post(site: web.Site, subscription: Subscription, message: bytes) -> None:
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
    request = urllib.request.Request(subscription["endpoint"], _encrypted(subscription, message), headers)
    proxies = urllib.request.ProxyHandler(urllib.request.getproxies_environment())  # as the gateway, and the CLIs
    secure = urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    urllib.request.build_opener(NoRedirect, proxies, secure).open(request, timeout=TIME_LIMIT).close()


def _encrypted(subscription: Subscription, message: bytes) -> bytes:
    keys = subscription["keys"]
    theirs, secret = urlsafe_b64decode(keys["p256dh"] + "=="), urlsafe_b64decode(keys["auth"] + "==")
    once = ec.generate_private_key(ec.SECP256R1())
    return bytes(http_ece.encrypt(message, private_key=once, dh=theirs, auth_secret=secret))


def _private(key: str) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int(key, 16), ec.SECP256R1())
